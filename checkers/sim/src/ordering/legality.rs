//! Operand rules that an encoding can break: the hardware then computes something else.

use wavec_mc::{Inst, Operand};
use wavec_target::{Flags, Format, PhysReg, Subtarget, Type, Unit, op};

use super::effects::{Effects, Registers};

/// The different scalar registers and literals that a VALU instruction or pair reads.
fn scalar_values(effects: &Effects, subtarget: &Subtarget) -> u32 {
    let (mut registers, mut has_literal) = (Vec::new(), false);
    for inst in effects.instructions() {
        for (index, (operand, info)) in inst.srcs.iter().zip(inst.opcode.info().srcs()).enumerate()
        {
            match *operand {
                // `v_writelane` takes its lane from M0 for free.
                Operand::Reg(PhysReg::M0, _) if inst.opcode == op::V_WRITELANE_B32 => {}
                Operand::Reg(reg, _)
                    if reg.is_scalar()
                        && reg != PhysReg::NULL
                        && !registers.contains(&reg.whole()) =>
                {
                    registers.push(reg.whole());
                }
                Operand::Literal(_) => has_literal = true,
                Operand::Const(value) if info.ty != Type::Absent => {
                    let ty = inst.opcode.info().src_type(index, &inst.mods);
                    has_literal |= !subtarget.is_inline_constant(value, ty)
                }
                _ => {}
            }
        }
    }
    registers.len() as u32 + u32::from(has_literal)
}

/// The VGPR that a half of a VOPD pair reads through each of the three ports.
fn ports(inst: &Inst) -> [Option<u32>; 3] {
    std::array::from_fn(|port| {
        inst.srcs[port].reg().filter(|reg| !reg.is_scalar()).map(PhysReg::index)
    })
}

fn has_bank_conflict(x: &Inst, y: &Inst, subtarget: &Subtarget) -> bool {
    // On gfx12 the second of two moves reads through another port.
    let is_exempt =
        subtarget.has_split_counters() && x.opcode == op::V_MOV_B32 && y.opcode == op::V_MOV_B32;
    let clashes = |(port, pair)| match pair {
        (Some(a), Some(b)) => {
            (a ^ b) & if port == 2 { 1u32 } else { 3 } == 0
                && !(a == b && subtarget.has_split_counters())
        }
        _ => false,
    };
    !is_exempt && ports(x).into_iter().zip(ports(y)).enumerate().any(clashes)
}

pub(super) fn problem(effects: &Effects, subtarget: &Subtarget) -> Option<&'static str> {
    let inst = effects.inst();
    let overwrites = |sources: usize| {
        Registers::of([inst.defs[0]]).meets(&Registers::of(inst.srcs[..sources].iter().copied()))
    };
    let is_odd_tuple = |operand: &Operand| matches!(*operand, Operand::Reg(reg, 8..) if !reg.is_scalar() && reg.index() % 2 == 1);
    // LLVM lets the result share the addend's high half where it needs only the low result.
    let overwrites_low_addend =
        inst.srcs[2].reg().is_some_and(|addend| Registers::of([inst.defs[0]]).holds(addend));
    let is_wide_mad = matches!(inst.opcode, op::V_MAD_U64_U32 | op::V_MAD_I64_I32);
    let bus_limit =
        if inst.opcode.has(Flags::NARROW_BUS) { 1 } else { subtarget.constant_bus_limit() };
    Some(match () {
        () if effects.is_valu() && scalar_values(effects, subtarget) > bus_limit => {
            "it reads more scalar values than the constant bus carries"
        }
        () if effects
            .decoded
            .dual
            .is_some_and(|second| has_bank_conflict(inst, &second, subtarget)) =>
        {
            "the two halves of the pair read VGPRs of one bank"
        }
        () if is_wide_mad
            && subtarget.has_mad64_overlap_bug()
            && (overwrites(2) || overwrites_low_addend) =>
        {
            "on this processor the result must not overlap a source"
        }
        () if effects.unit == Unit::Matrix && subtarget.is_rdna() && overwrites(2) => {
            "the result must not overlap a factor"
        }
        () if subtarget.needs_aligned_vgprs()
            && inst.opcode != op::DS_READ_B96_TR_B6
            && inst.defs.iter().chain(&inst.srcs).any(is_odd_tuple) =>
        {
            "a tuple of vector registers must start at an even register"
        }
        () if inst.opcode.info().format == Format::Smem
            && matches!(inst.defs[0], Operand::Reg(_, 4..))
            && is_dword_load(effects)
            && inst.mods.offset % 4 != 0 =>
        {
            "a scalar load drops the low two bits of its offset"
        }
        () if inst.opcode == op::V_INTERP_P1_F32
            && has_16_lds_banks(subtarget)
            && overwrites(1) =>
        {
            "with 16 banks of LDS the result must not overlap the weight"
        }
        () if inst.opcode == op::V_INTERP_P1LL_F16 && has_16_lds_banks(subtarget) => {
            "this interpolation needs 32 banks of LDS"
        }
        () => return None,
    })
}

fn is_dword_load(effects: &Effects) -> bool {
    effects.name().contains("load_b")
}

fn has_16_lds_banks(subtarget: &Subtarget) -> bool {
    matches!(subtarget.name(), "gfx702" | "gfx703" | "gfx705" | "gfx810")
}
