//! A short way through encoding, for the ALU instructions on whole registers that make up most code.
//!
//! It gives nothing where an instruction is unusual or may break a rule. The general layouts then
//! encode it, or say what is wrong.

use wavec_target::{
    Bank, Flags, Form, Format, Generation, Immediate, Kinds, Modifiers, OpInfo, OperandInfo,
    PhysReg, Subtarget, Type,
};

use super::wire::{FIRST_VGPR, LITERAL};
use super::{Encoded, header};
use crate::{Inst, Operand};

struct Fields<'a> {
    inst: &'a Inst,
    info: &'static OpInfo,
    subtarget: &'a Subtarget,
    literal: Option<u32>,
    /// The scalar registers among the sources so far, repeats included.
    scalars: u32,
}

#[inline]
pub fn encode(inst: &Inst, format: Format, number: u16, subtarget: &Subtarget) -> Option<Encoded> {
    let (info, Modifiers { neg, abs, imm, .. }) = (inst.opcode.info(), inst.mods);
    let is_vector = info.unit.is_vector_alu();
    let is_usual = matches!(inst.form, Form::Full | Form::E32)
        && inst.mods == Modifiers { neg, abs, imm, ..Modifiers::default() }
        && (neg | abs == 0 || format == Format::Vop3)
        && (imm == 0 && info.immediate == Immediate::None || format == Format::Sopp)
        && !(is_vector && info.has(Flags::WRITES_EXEC | Flags::READS_M0 | Flags::MIX));
    is_usual.then_some(())?;
    let mut fields = Fields { inst, info, subtarget, literal: None, scalars: 0 };
    let operands = match format {
        Format::Sopp => fields.control(),
        Format::Sop1 | Format::Sop2 | Format::Sopc => fields.scalar_alu(),
        Format::Vop1 | Format::Vop2 | Format::Vopc => fields.short_alu(format),
        Format::Vop3 => fields.long_alu(),
        _ => None,
    }?;
    let load = fields.scalars + u32::from(fields.literal.is_some());
    (!is_vector || load <= inst.opcode.constant_bus_limit(subtarget)).then_some(())?;
    let (first_dword, dwords) = header::start(format, number, subtarget.generation())?;
    let literal = u128::from(fields.literal.unwrap_or(0)) << (32 * dwords);
    let bits = u128::from(operands | u64::from(first_dword)) | literal;
    let size = 4 * (dwords + u32::from(fields.literal.is_some())) as u8;
    Some(Encoded::new(bits, 0, size))
}

impl Fields<'_> {
    #[inline]
    fn control(&self) -> Option<u64> {
        let fits = match self.info.immediate {
            Immediate::None => self.inst.mods.imm == 0,
            kind => kind != Immediate::GprIndex,
        };
        let is_bare = self.info.defs().is_empty() && self.info.srcs().is_empty();
        (fits && is_bare).then_some(self.inst.mods.imm.into())
    }

    #[inline]
    fn scalar_alu(&mut self) -> Option<u64> {
        let mut bits = match self.info.defs() {
            [] => 0,
            [def] => self.register(self.inst.defs[0], def, Kinds::SGPR)? << 16,
            _ => return None,
        };
        (self.info.srcs().len() <= 2 && self.info.tied.is_none()).then_some(())?;
        for (index, shape) in self.info.srcs().iter().enumerate() {
            bits |= self.source(index, shape, Kinds::all() - Kinds::VGPR)? << (8 * index);
        }
        Some(bits)
    }

    #[inline]
    fn short_alu(&mut self, format: Format) -> Option<u64> {
        let vcc = Operand::Reg(PhysReg::VCC, self.subtarget.mask_bytes() as u8);
        let [first, second] = self.inst.defs;
        let mut bits = match self.info.defs() {
            [_] if format == Format::Vopc => (first == vcc).then_some(0)?,
            [_, carry] if carry.ty != Type::Mask || second != vcc => return None,
            [def, ..] => (self.register(first, def, Kinds::VGPR)? & 0xff) << 17,
            [] => return None,
        };
        for (index, shape) in self.info.srcs().iter().enumerate() {
            match index {
                _ if self.info.tied == Some(index as u8) => self.tied(index)?,
                0 => bits |= self.source(index, shape, Kinds::all())?,
                _ if format == Format::Vop1 => return None,
                _ if shape.ty == Type::Mask && self.inst.srcs[index] == vcc => self.scalars += 1,
                1 => bits |= (self.register(self.inst.srcs[1], shape, Kinds::VGPR)? & 0xff) << 9,
                _ => return None,
            }
        }
        Some(bits)
    }

    #[inline]
    fn long_alu(&mut self) -> Option<u64> {
        let ([first, second], Modifiers { neg, abs, .. }) = (self.inst.defs, self.inst.mods);
        let (def, others) = self.info.defs().split_first()?;
        let bank = if def.accepts(Kinds::SGPR) { Kinds::SGPR } else { Kinds::VGPR };
        let mut bits = self.register(first, def, bank)? & 0xff;
        if let [mask, ..] = others {
            (mask.ty == Type::Mask && abs == 0).then_some(())?;
            bits |= self.register(second, mask, Kinds::SGPR)? << 8;
        }
        let (mut kinds, mut takes_neg, mut takes_abs) = (Kinds::all(), 0, 0);
        kinds.set(Kinds::LITERAL, self.subtarget.has_vop3_literal());
        (self.info.srcs().len() <= 3).then_some(())?;
        for (index, shape) in self.info.srcs().iter().enumerate() {
            if self.info.tied == Some(index as u8) {
                self.tied(index)?;
                continue;
            }
            takes_neg |= u8::from(shape.accepts(Kinds::NEG)) << index;
            takes_abs |= u8::from(shape.accepts(Kinds::ABS)) << index;
            bits |= self.source(index, shape, kinds)? << (32 + 9 * index);
        }
        (neg & !takes_neg | abs & !takes_abs == 0)
            .then_some(bits | u64::from(abs) << 8 | u64::from(neg) << 61)
    }

    #[inline]
    fn tied(&self, index: usize) -> Option<()> {
        let source = self.inst.srcs[index].reg().filter(|reg| !reg.is_scalar());
        (source? == self.inst.defs[0].reg()?).then_some(())
    }

    #[inline(always)]
    fn source(&mut self, index: usize, shape: &OperandInfo, allowed: Kinds) -> Option<u64> {
        let (operand, kinds) = (self.inst.srcs[index], shape.kinds & allowed);
        let Operand::Const(value) = operand else {
            let number = self.register(operand, shape, allowed)?;
            self.scalars += u32::from(number < FIRST_VGPR.into());
            return Some(number);
        };
        kinds.contains(Kinds::INLINE).then_some(())?;
        if let Some(code) = self.subtarget.inline_code(value, shape.ty) {
            return Some(code.into());
        }
        let bits = self.subtarget.literal_bits(value, shape.ty)?;
        let fits = kinds.contains(Kinds::LITERAL) && *self.literal.get_or_insert(bits) == bits;
        fits.then_some(LITERAL.into())
    }

    #[inline(always)]
    fn register(&self, operand: Operand, shape: &OperandInfo, allowed: Kinds) -> Option<u64> {
        let Operand::Reg(reg, bytes) = operand else { return None };
        let (subtarget, kinds) = (self.subtarget, shape.kinds & allowed);
        let (index, dwords) = (reg.index(), u32::from(bytes) / 4);
        let is_whole = u32::from(bytes) == shape.bytes(subtarget) && reg.byte() == 0;
        (is_whole && matches!(bytes, 4 | 8)).then_some(())?;
        let is_aligned = index & (dwords - 1) == 0;
        let number = match reg.bank() {
            Bank::Vector if kinds.contains(Kinds::VGPR) && index + dwords <= 256 => {
                (is_aligned || !subtarget.needs_aligned_vgprs()).then_some(FIRST_VGPR + index)
            }
            Bank::Scalar if kinds.contains(Kinds::SGPR) && is_aligned => {
                let exists = index + dwords <= subtarget.addressable_sgprs()
                    || matches!(reg, PhysReg::VCC | PhysReg::EXEC)
                    || reg == PhysReg::NULL && subtarget.generation() >= Generation::Gfx11;
                exists.then_some(index)
            }
            _ => None,
        };
        number.map(u64::from)
    }
}
