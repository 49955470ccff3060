//! The rules that span several operands of an instruction whose fields all fit.

use wavec_target::{
    Bank, Dpp16, Flags, Form, Generation, Immediate, Kinds, PhysReg, Subtarget, Switches, Type,
    Unit, op,
};

use super::{Cause, EncodeError};
use crate::{Inst, Operand, Slot};

/// The different scalar values that one or two instructions read.
#[derive(Default)]
struct Bus {
    registers: [Operand; 2 * Inst::MAX_SRCS],
    count: usize,
    has_literal: bool,
}

impl Bus {
    fn load(&self) -> u32 {
        self.count as u32 + u32::from(self.has_literal)
    }

    fn add_register(&mut self, reg: PhysReg, bytes: u8) {
        let operand = Operand::Reg(reg.whole(), bytes.max(4));
        let is_free = reg == PhysReg::NULL || reg == PhysReg::LDS_DIRECT;
        if !is_free && !self.registers[..self.count].contains(&operand) {
            self.registers[self.count] = operand;
            self.count += 1;
        }
    }

    /// Adds what `inst` reads, and fails at the operand that goes over `limit`.
    #[inline]
    fn add(&mut self, inst: &Inst, limit: u32, subtarget: &Subtarget) -> Result<(), EncodeError> {
        let info = inst.opcode.info();
        for (index, (source, shape)) in inst.srcs.iter().zip(info.srcs()).enumerate() {
            match *source {
                Operand::Reg(reg, bytes) if reg.is_scalar() => self.add_register(reg, bytes),
                Operand::Const(value) => {
                    self.has_literal |= !shape.accepts(Kinds::INLINE)
                        || !subtarget.is_inline_constant(value, info.src_type(index, &inst.mods));
                }
                Operand::Literal(_) => self.has_literal = true,
                _ => continue,
            }
            if self.load() > limit {
                return Err(error(inst, Some(index), Cause::ConstantBus(self.load())));
            }
        }
        Ok(())
    }
}

fn error(inst: &Inst, source: Option<usize>, cause: Cause) -> EncodeError {
    EncodeError { opcode: inst.opcode, slot: source.map(Slot::Src), cause }
}

#[inline]
pub fn check(inst: &Inst, subtarget: &Subtarget) -> Result<(), EncodeError> {
    let info = inst.opcode.info();
    check_tie(inst)?;
    check_immediate(inst)?;
    if !info.unit.is_vector_alu() {
        return check_memory(inst, subtarget);
    }
    if inst.opcode == op::V_ACCVGPR_WRITE_B32
        && subtarget.has_separate_accumulators()
        && inst.srcs[0].reg().is_some_and(PhysReg::is_scalar)
    {
        return Err(error(inst, Some(0), Cause::Expected("a VGPR or a constant")));
    }
    // The lane select of v_writelane may be M0 on top of a scalar value.
    let is_exempt = inst.opcode == op::V_WRITELANE_B32 && inst.srcs[1].reg() == Some(PhysReg::M0);
    let mut bus = Bus::default();
    if info.has(Flags::READS_M0) {
        bus.add_register(PhysReg::M0, 4);
    }
    bus.add(inst, inst.opcode.constant_bus_limit(subtarget) + u32::from(is_exempt), subtarget)?;
    if matches!(inst.form, Form::Dpp16 | Form::FullDpp16) {
        check_dpp(inst, subtarget)?;
    }
    if info.unit == Unit::Matrix && subtarget.has_mfma() && info.tied.is_none() {
        check_accumulator(inst)?;
    }
    Ok(())
}

#[inline]
fn check_tie(inst: &Inst) -> Result<(), EncodeError> {
    let Some(tied) = inst.opcode.info().tied.map(usize::from) else { return Ok(()) };
    match (inst.defs[0].reg(), inst.srcs[tied]) {
        (Some(def), Operand::Reg(source, _)) if def.whole() != source.whole() => {
            Err(error(inst, Some(tied), Cause::Expected("the register of the result")))
        }
        (Some(_), Operand::Const(_) | Operand::Literal(_)) => {
            Err(error(inst, Some(tied), Cause::Expected("the register of the result")))
        }
        _ => Ok(()),
    }
}

#[inline]
fn check_immediate(inst: &Inst) -> Result<(), EncodeError> {
    let is_known = match inst.opcode.info().immediate {
        Immediate::GprIndex => inst.mods.imm < 16,
        Immediate::Attribute => inst.srcs[0].constant().is_none_or(|parameter| parameter < 3),
        _ => true,
    };
    if is_known { Ok(()) } else { Err(error(inst, None, Cause::Range("the immediate"))) }
}

fn check_memory(inst: &Inst, subtarget: &Subtarget) -> Result<(), EncodeError> {
    if !subtarget.returns_float_sums()
        && inst.opcode.has(Flags::FLOAT_ATOMIC)
        && !inst.defs[0].is_off()
    {
        return Err(error(inst, None, Cause::Rule("this atomic cannot return its old value")));
    }
    let is_special =
        matches!(inst.defs[0].reg(), Some(PhysReg::M0 | PhysReg::EXEC | PhysReg::EXEC_HI));
    if inst.opcode.info().unit == Unit::Smem && is_special {
        let cause = Cause::Rule("a scalar load cannot write M0 or exec");
        return Err(EncodeError { opcode: inst.opcode, slot: Some(Slot::Def(0)), cause });
    }
    if inst.mods.switches.contains(Switches::GDS) && inst.opcode.has(Flags::CROSS_LANE) {
        let is_permute = inst.opcode.info().srcs().len() == 2;
        return if is_permute { Err(error(inst, None, Cause::Modifier("gds"))) } else { Ok(()) };
    }
    Ok(())
}

fn check_dpp(inst: &Inst, subtarget: &Subtarget) -> Result<(), EncodeError> {
    let pattern = Dpp16::unpack(inst.mods.control).pattern;
    let exists = match pattern {
        0..=0xff | 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x12f | 0x140 | 0x141 => true,
        0x130 | 0x134 | 0x138 | 0x13c | 0x142 | 0x143 => subtarget.has_dpp_across_rows(),
        0x150..=0x15f => subtarget.has_dpp_row_share(),
        0x160..=0x16f => subtarget.has_dpp_row_xmask(),
        _ => false,
    };
    let info = inst.opcode.info();
    let mut operands = info.defs().iter().chain(info.srcs());
    let is_wide = operands.any(|operand| operand.ty != Type::Mask && operand.bytes(subtarget) > 4);
    let rule = match () {
        _ if !exists => "the processor lacks this DPP pattern",
        _ if is_wide && pattern >> 4 != 0x15 => "a 64-bit operation takes only `row_newbcast`",
        _ => return Ok(()),
    };
    Err(error(inst, None, Cause::Rule(rule)))
}

/// A large MFMA's accumulator is either its result or apart from it.
fn check_accumulator(inst: &Inst) -> Result<(), EncodeError> {
    if let (Operand::Reg(def, bytes), Operand::Reg(source, _)) = (inst.defs[0], inst.srcs[2])
        && bytes > 16
        && (1..usize::from(bytes) / 4).contains(&def.dword().abs_diff(source.dword()))
    {
        return Err(error(
            inst,
            Some(2),
            Cause::Rule("the accumulator partly overlaps the result"),
        ));
    }
    Ok(())
}

pub fn check_dual(x: &Inst, y: &Inst, subtarget: &Subtarget) -> Result<(), EncodeError> {
    let mut bus = Bus::default();
    for half in [x, y] {
        check_tie(half)?;
        bus.add(half, subtarget.constant_bus_limit(), subtarget)?;
    }
    // From gfx12 on, the second of two moves reads through the third port.
    let are_moves = (x.opcode, y.opcode) == (op::V_MOV_B32, op::V_MOV_B32);
    if are_moves && subtarget.generation() >= Generation::Gfx12 {
        return Ok(());
    }
    for (index, banks) in [4, 4, 2].into_iter().enumerate() {
        let bank = |inst: &Inst| {
            let vgpr = inst.srcs[index].reg().filter(|reg| reg.bank() == Bank::Vector);
            vgpr.map(|reg| reg.index() % banks)
        };
        if bank(x).is_some() && bank(x) == bank(y) {
            let cause = Cause::Rule("the two halves read the same VGPR bank through one port");
            return Err(error(y, Some(index), cause));
        }
    }
    Ok(())
}
