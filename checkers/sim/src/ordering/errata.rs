//! Single instructions that encode, but that some processor is known or reported to get wrong.

use wavec_mc::{Inst, Operand};
use wavec_target::{Flags, Form, Generation, Isa, PhysReg, Sdwa, Select, Type, Unit, op};

use super::effects::Registers;
use super::{Position, Violation};
use crate::fault::FaultKind;
use crate::rules::Rule;

type Test = fn(Position<'_>) -> bool;

const ERRATA: [(Rule, Test, &str); 7] = [
    (
        Rule::VopdParity,
        shares_parity,
        "the halves of the pair read two even or two odd VGPRs in one port, and one may be stale",
    ),
    (
        Rule::ConversionOverlap,
        converts_in_place,
        "a conversion of several passes overwrites its own source",
    ),
    (
        Rule::PackedF32Select,
        selects_late_high_dword,
        "with this op_sel the low half of the result can be wrong",
    ),
    (
        Rule::UnsureConstant,
        reads_unsure_constant,
        "the hardware reads this inline constant as another value",
    ),
    (
        Rule::MaskOverScalar,
        overwrites_scalar_between_passes,
        "the mask of the first 32 lanes overwrites a scalar that the other lanes read",
    ),
    (Rule::Fp8Widening, widens_without_sdwa, "only the SDWA form of this conversion is reliable"),
    (
        Rule::Fp8Selector,
        has_foreign_selector,
        "one 8-bit float takes a byte selector, and two take a word selector, without sext",
    ),
];

pub(super) fn check(at: Position<'_>) -> Option<Violation> {
    let mut broken = ERRATA.iter().filter(|(_, applies, _)| at.this.is_valu() && applies(at));
    broken.find_map(|&(rule, _, message)| at.breaks(rule, FaultKind::Hazard, message, None))
}

fn shares_parity(at: Position<'_>) -> bool {
    let vgpr = |half: &Inst, port: usize| half.srcs[port].reg().filter(|reg| !reg.is_scalar());
    let clashes = |y: Inst| {
        let mut pairs = (0..2).filter_map(|port| vgpr(at.this.inst(), port).zip(vgpr(&y, port)));
        pairs.any(|(a, b)| a != b && a.index().abs_diff(b.index()).is_multiple_of(2))
    };
    at.subtarget.generation() == Generation::Gfx11 && at.this.decoded.dual.is_some_and(clashes)
}

/// Outside the matrix core, only the conversions of 32 values have results of six dwords or more.
fn converts_in_place(at: Position<'_>) -> bool {
    at.this.unit != Unit::Matrix
        && matches!(at.this.inst().defs[0], Operand::Reg(_, 24..))
        && at.this.writes.meets(&at.this.reads)
}

fn selects_late_high_dword(at: Position<'_>) -> bool {
    let inst = at.this.inst();
    let is_high = |source: u8| inst.mods.op_sel >> source & 1 != 0;
    matches!(at.subtarget.isa(), Isa::Gfx950 | Isa::Gfx94)
        && match inst.opcode {
            op::V_PK_ADD_F32 | op::V_PK_MUL_F32 => is_high(1) && !is_high(0),
            op::V_PK_FMA_F32 => is_high(1) || is_high(2),
            _ => false,
        }
}

fn reads_unsure_constant(at: Position<'_>) -> bool {
    let is_unsure = |inst: Inst| {
        let info = inst.opcode.info();
        let is_float_dot = info.has(Flags::DOT) && info.defs()[0].ty.is_float();
        let is_scalar_half = info.unit == Unit::Trans
            && inst.defs[0].reg().is_some_and(PhysReg::is_scalar)
            && info.srcs()[0].ty == Type::F16;
        let mut sources = info.srcs().iter().zip(inst.srcs).take(2).enumerate();
        (is_float_dot || is_scalar_half)
            && sources.any(|(index, (shape, source))| {
                // What the high half holds does not matter if both elements come from the low one.
                let reads_low_only = info.has(Flags::PACKED)
                    && (inst.mods.op_sel | inst.mods.op_sel_hi) >> index & 1 == 0;
                matches!(source, Operand::Const(value @ 1..)
                    if at.subtarget.is_inline_constant(value, shape.ty) && !reads_low_only)
            })
    };
    at.subtarget.generation() >= Generation::Gfx11 && at.this.instructions().any(is_unsure)
}

fn overwrites_scalar_between_passes(at: Position<'_>) -> bool {
    let (inst, info) = (at.this.inst(), at.this.inst().opcode.info());
    let masks = inst.defs.iter().zip(info.defs()).filter(|(_, shape)| shape.ty == Type::Mask);
    let exec = info.has(Flags::WRITES_EXEC).then_some(PhysReg::EXEC);
    let mut first_halves = masks.filter_map(|(mask, _)| mask.reg()).chain(exec);
    let values = inst.srcs.iter().zip(info.srcs()).filter(|(_, shape)| shape.ty != Type::Mask);
    let values = Registers::of(values.map(|(&source, _)| source));
    at.subtarget.is_rdna() && at.subtarget.is_wave64() && first_halves.any(|reg| values.holds(reg))
}

fn widens_without_sdwa(at: Position<'_>) -> bool {
    let inst = at.this.inst();
    at.subtarget.isa() == Isa::Gfx942
        && matches!(inst.opcode, op::V_CVT_F32_FP8 | op::V_CVT_F32_BF8)
        && inst.form != Form::Sdwa
}

fn has_foreign_selector(at: Position<'_>) -> bool {
    let inst = at.this.inst();
    let Sdwa { src: [select, _], sign_extend: [extends, _], .. } = Sdwa::unpack(inst.mods.control);
    let is_foreign = match inst.opcode {
        op::V_CVT_F32_FP8 | op::V_CVT_F32_BF8 => select == Select::Word1,
        op::V_CVT_PK_F32_FP8 | op::V_CVT_PK_F32_BF8 => {
            matches!(select, Select::Byte0 | Select::Byte1 | Select::Byte2 | Select::Byte3)
        }
        _ => return false,
    };
    inst.form == Form::Sdwa && (is_foreign || extends)
}
