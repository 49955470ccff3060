//! Moves fields and operands between an instruction and its bits, in either direction.
//!
//! A position is a bit number in the whole encoding. After the first failure the rest of a layout
//! still runs, harmlessly, and [`Wire::finish`] reports that failure.

use wavec_target::{
    Bank, Generation, Kinds, OpInfo, Opcode, PhysReg, Subtarget, Switches, Type, inline_constant,
    literal_value,
};

use super::{Cause, EncodeError, Encoded};
use crate::syntax::names::REGISTERS;
use crate::{Inst, Operand, Slot};

pub const LITERAL: u32 = 255;
pub const FIRST_VGPR: u32 = 256;

/// What one field accepts.
#[derive(Clone, Copy)]
pub struct Shape {
    pub slot: Slot,
    pub ty: Type,
    pub bytes: u32,
    pub kinds: Kinds,
}

impl Shape {
    pub fn only(self, kinds: Kinds) -> Self {
        Self { kinds: self.kinds & kinds, ..self }
    }

    pub fn sized(self, bytes: u32) -> Self {
        Self { bytes, ..self }
    }

    /// Settles which vector bank the field names.
    pub fn in_bank(self, accumulator: bool) -> Self {
        Self { kinds: self.kinds - if accumulator { Kinds::VGPR } else { Kinds::AGPR }, ..self }
    }

    fn wanted(self) -> &'static str {
        let has = |kinds| self.kinds.intersects(kinds);
        match (has(Kinds::SGPR), has(Kinds::VGPR), has(Kinds::INLINE | Kinds::LITERAL)) {
            _ if has(Kinds::AGPR) && !has(Kinds::VGPR) => "an accumulator register",
            (true, true, _) => "an SGPR, a VGPR or a constant",
            (true, false, true) => "an SGPR or a constant",
            (true, false, false) => "an SGPR",
            (false, true, true) => "a VGPR or a constant",
            (false, true, false) => "a VGPR",
            (false, false, true) => "a constant",
            (false, false, false) => "`off`",
        }
    }
}

/// A modifier that a field can hold.
pub trait Field: Copy + Default + Into<u32> {
    fn from_bits(bits: u32) -> Self;
}

impl Field for bool {
    fn from_bits(bits: u32) -> Self {
        bits != 0
    }
}

impl Field for u8 {
    fn from_bits(bits: u32) -> Self {
        bits as u8
    }
}

impl Field for u16 {
    fn from_bits(bits: u32) -> Self {
        bits as u16
    }
}

/// An encoding being written (`ENCODE`) or read.
pub struct Wire<const ENCODE: bool> {
    pub subtarget: Subtarget,
    pub opcode: Opcode,
    pub info: &'static OpInfo,
    /// The length without a literal. It is final before any operand moves.
    pub dwords: u32,
    /// Added to every position.
    pub origin: u32,
    /// Only the longest image addresses of gfx10 reach it.
    pub fifth_dword: u32,
    bits: u128,
    literal: Option<u32>,
    error: Option<EncodeError>,
}

impl<const ENCODE: bool> Wire<ENCODE> {
    pub fn new(subtarget: Subtarget, opcode: Opcode, bits: u128) -> Self {
        let info = opcode.info();
        Self {
            subtarget,
            opcode,
            info,
            dwords: 2,
            origin: 0,
            fifth_dword: 0,
            bits,
            literal: None,
            error: None,
        }
    }

    #[cold]
    pub fn fail(&mut self, slot: Option<Slot>, cause: Cause) {
        self.error.get_or_insert(EncodeError { opcode: self.opcode, slot, cause });
    }

    pub fn finish(mut self) -> Result<Encoded, EncodeError> {
        if let Some(literal) = self.literal.filter(|_| self.error.is_none()) {
            self.bits |= u128::from(literal) << (32 * self.dwords);
            self.dwords += 1;
        }
        let encoded = Encoded::new(self.bits, self.fifth_dword, 4 * self.dwords as u8);
        self.error.map_or(Ok(encoded), Err)
    }

    /// Sets bits that the decoder does not look at.
    #[inline]
    pub fn fixed(&mut self, at: u32, value: u32) {
        if ENCODE {
            self.bits |= u128::from(value) << (self.origin + at);
        }
    }

    /// Takes back the header, for an encoding that starts with another instruction's.
    pub fn replace_first_dword(&mut self, dword: u32) {
        if ENCODE {
            self.bits = dword.into();
        }
    }

    /// Writes `value` or ignores it, and gives the field's content either way.
    #[inline]
    pub fn value(&mut self, at: u32, width: u32, value: u32) -> u32 {
        if !ENCODE {
            return (self.bits >> (self.origin + at)) as u32 & u32::MAX >> (32 - width);
        }
        if u64::from(value) >> width != 0 {
            self.fail(None, Cause::Range("a modifier"));
        }
        self.fixed(at, value);
        value
    }

    #[inline]
    pub fn flag(&mut self, at: u32, value: bool) -> bool {
        self.value(at, 1, value.into()) != 0
    }

    /// Moves a whole modifier.
    #[inline]
    pub fn field<T: Field>(&mut self, at: u32, width: u32, modifier: &mut T) {
        let bits = self.value(at, width, (*modifier).into());
        *modifier = if ENCODE { T::default() } else { T::from_bits(bits) };
    }

    /// Moves the bits `mask` of a modifier. The lowest of them is at `at`.
    #[inline]
    pub fn part<T: Field>(&mut self, at: u32, mask: u32, modifier: &mut T) {
        let (whole, shift) = ((*modifier).into(), mask.trailing_zeros() % 32);
        let bits = self.value(at, 32 - shift, (whole & mask) >> shift) << shift & mask;
        *modifier = T::from_bits(if ENCODE { whole & !mask } else { whole | bits });
    }

    /// Moves the bits `mask` of a set with one bit for each source. Bit 0 is at `at`.
    #[inline]
    pub fn per_source(&mut self, at: u32, mask: u32, modifier: &mut u8) {
        self.part(at + mask.trailing_zeros() % 32, mask, modifier);
    }

    /// Moves one switch, and says whether it is set.
    pub fn switch(&mut self, at: u32, switch: Switches, switches: &mut Switches) -> bool {
        let is_set = self.flag(at, switches.contains(switch));
        switches.set(switch, is_set && !ENCODE);
        is_set
    }

    /// Moves a byte offset.
    pub fn offset(&mut self, at: u32, width: u32, signed: bool, offset: &mut i32) {
        let unused = 32 - width;
        let extend =
            |bits: u32| if signed { (bits << unused) as i32 >> unused } else { bits as i32 };
        let bits = self.value(at, width, *offset as u32 & u32::MAX >> unused);
        if ENCODE && extend(bits) != *offset {
            self.fail(None, Cause::Range("the offset"));
        }
        *offset = if ENCODE { 0 } else { extend(bits) };
    }

    /// What the table says of an operand, if the operation has it.
    #[inline]
    pub fn shape(&self, slot: Slot) -> Option<Shape> {
        let operand = slot.info(self.info)?;
        let (ty, bytes) = (operand.ty.resolve(&self.subtarget), operand.bytes(&self.subtarget));
        Some(Shape { slot, ty, bytes, kinds: operand.kinds })
    }

    /// The same for a source that has a field of its own.
    #[inline]
    pub fn source(&self, index: usize) -> Option<Shape> {
        let is_tied = self.info.tied == Some(index as u8);
        self.shape(Slot::Src(index)).filter(|_| !is_tied)
    }

    /// Moves an operand whose field holds an operand number: nine bits, or fewer for scalars.
    #[inline]
    pub fn operand(&mut self, at: u32, width: u32, shape: Shape, inst: &mut Inst) {
        self.biased(at, width, 0, shape, inst);
    }

    /// Moves an operand whose field holds the index of a vector register.
    #[inline]
    pub fn vector(&mut self, at: u32, shape: Shape, inst: &mut Inst) {
        self.biased(at, 8, FIRST_VGPR, shape.only(Kinds::VGPR | Kinds::AGPR), inst);
    }

    #[inline]
    fn biased(&mut self, at: u32, width: u32, bias: u32, shape: Shape, inst: &mut Inst) {
        if ENCODE {
            let number = self.number(inst[shape.slot], shape);
            if number >> width != bias >> width {
                self.fail(Some(shape.slot), Cause::Expected("an ordinary register"));
            }
            self.fixed(at, number & ((1 << width) - 1));
        } else {
            let number = self.value(at, width, 0) | bias;
            inst[shape.slot] = self.numbered(number, shape);
        }
    }

    /// Moves an SGPR tuple whose field drops `shift` low bits of its number.
    pub fn aligned(&mut self, at: u32, shift: u32, shape: Shape, inst: &mut Inst) {
        let number = if ENCODE { self.number(inst[shape.slot], shape) } else { 0 };
        if number & ((1 << shift) - 1) != 0 {
            self.fail(Some(shape.slot), Cause::Alignment(1 << shift));
        }
        let number = self.value(at, 7 - shift, number >> shift) << shift;
        if !ENCODE {
            inst[shape.slot] = self.numbered(number, shape);
        }
    }

    /// Moves a scalar operand whose field holds `off` for none. Says whether there is one.
    pub fn optional(&mut self, at: u32, off: u32, shape: Shape, inst: &mut Inst) -> bool {
        let is_off = if ENCODE { inst[shape.slot].is_off() } else { self.value(at, 7, 0) == off };
        match is_off {
            true => self.fixed(at, off),
            false => self.operand(at, 7, shape, inst),
        }
        !is_off
    }

    /// An operand without a field, which must be `operand`.
    pub fn implied(&mut self, slot: Slot, operand: Operand, name: &'static str, inst: &mut Inst) {
        if ENCODE && inst[slot] != operand {
            self.fail(Some(slot), Cause::Expected(name));
        }
        inst[slot] = operand;
    }

    pub fn implied_vcc(&mut self, slot: Slot, inst: &mut Inst) {
        let name = if self.subtarget.is_wave64() { "`vcc`" } else { "`vcc_lo`" };
        self.implied(
            slot,
            Operand::Reg(PhysReg::VCC, self.subtarget.mask_bytes() as u8),
            name,
            inst,
        );
    }

    pub fn absent(&mut self, slot: Slot, inst: &mut Inst) {
        self.implied(slot, Operand::Off, "`off`", inst);
    }

    /// Moves an operand that is always the literal.
    pub fn literal_operand(&mut self, shape: Shape, inst: &mut Inst) {
        match inst[shape.slot].constant() {
            Some(value) => drop(self.number(Operand::Literal(value), shape)),
            None if ENCODE => self.fail(Some(shape.slot), Cause::Expected("a constant")),
            None => inst[shape.slot] = Operand::Const(self.read_literal(shape)),
        }
    }

    /// The operand number of the null register.
    pub fn null(&self) -> u32 {
        self.renumber(PhysReg::NULL.index())
    }

    /// M0 and the null register changed places in gfx11.
    #[inline]
    fn renumber(&self, index: u32) -> u32 {
        let exchanged = index | 1 == 125 && self.subtarget.generation() < Generation::Gfx11;
        index ^ u32::from(exchanged)
    }

    #[inline]
    pub fn number(&mut self, operand: Operand, shape: Shape) -> u32 {
        let found = match operand {
            Operand::Reg(reg, bytes) => self.register_number(reg, bytes.into(), shape),
            Operand::Const(value) => match self.subtarget.inline_code(value, shape.ty) {
                Some(code) if shape.kinds.contains(Kinds::INLINE) => Ok(code.into()),
                _ => self.place_literal(value, shape),
            },
            // The bits above a 16-bit value go into the literal as they are.
            Operand::Literal(value) if shape.ty == Type::I16 => {
                self.place_literal(value, Shape { ty: Type::I32, ..shape })
            }
            Operand::Literal(value) => self.place_literal(value, shape),
            Operand::Off | Operand::Scattered(_) => Err(Cause::Expected(shape.wanted())),
        };
        found.unwrap_or_else(|cause| {
            self.fail(Some(shape.slot), cause);
            0
        })
    }

    fn place_literal(&mut self, value: u64, shape: Shape) -> Result<u32, Cause> {
        if !shape.kinds.contains(Kinds::LITERAL) {
            let takes_inline = shape.kinds.contains(Kinds::INLINE);
            return Err(if takes_inline {
                Cause::Literal
            } else {
                Cause::Expected(shape.wanted())
            });
        }
        let bits = self.subtarget.literal_bits(value, shape.ty).ok_or(Cause::WideConstant)?;
        if *self.literal.get_or_insert(bits) == bits {
            Ok(LITERAL)
        } else {
            Err(Cause::TwoLiterals)
        }
    }

    #[inline]
    fn register_number(&self, reg: PhysReg, bytes: u32, shape: Shape) -> Result<u32, Cause> {
        let (index, dwords) = (reg.index(), shape.bytes.div_ceil(4));
        let kind = [Kinds::SGPR, Kinds::VGPR, Kinds::AGPR][reg.bank() as usize];
        // These stand for a value of any width.
        let is_value = reg.is_scalar() && (reg == PhysReg::NULL || index >= 128);
        if !shape.kinds.contains(kind) {
            return Err(Cause::Expected(shape.wanted()));
        }
        if bytes.div_ceil(4) != dwords && !is_value {
            return Err(Cause::Width(8 * shape.bytes));
        }
        if reg.byte() != 0 {
            return Err(Cause::Rule("this form cannot address part of a register"));
        }
        let (alignment, end) = match reg.bank() {
            Bank::Scalar if is_value => {
                (1, REGISTERS.name(index as u16, self.subtarget.isa()).map_or(0, |_| 512))
            }
            Bank::Scalar => (dwords.next_power_of_two().min(4), self.scalar_run_end(index)),
            Bank::Accumulator if !self.subtarget.has_accumulators() => (1, 0),
            _ => (1 + u32::from(dwords > 1 && self.aligns_vgprs(dwords)), 256),
        };
        if index + dwords > end {
            return Err(Cause::NoSuchRegister);
        }
        if index & (alignment - 1) != 0 {
            return Err(Cause::Alignment(alignment));
        }
        Ok(if reg.is_scalar() { self.renumber(index) } else { FIRST_VGPR + index })
    }

    fn aligns_vgprs(&self, dwords: u32) -> bool {
        let is_exempt = dwords == 3 && self.opcode == wavec_target::op::DS_READ_B96_TR_B6;
        self.subtarget.needs_aligned_vgprs() && !is_exempt
    }

    /// The end of the run of scalar registers that `index` is in: a tuple cannot cross it.
    fn scalar_run_end(&self, index: u32) -> u32 {
        match index {
            _ if index < self.subtarget.addressable_sgprs() => self.subtarget.addressable_sgprs(),
            104 | 105 if !self.subtarget.has_flat_scratch_sgprs() => 0,
            // `tba` and `tma`.
            108..112 if self.subtarget.generation() <= Generation::Gfx8 => (index | 1) + 1,
            108..=124 => 124,
            125 => 126,
            _ => (index | 1) + 1,
        }
    }

    fn read_literal(&mut self, shape: Shape) -> u64 {
        let bits = self.bits.checked_shr(32 * self.dwords).unwrap_or(0) as u32;
        self.literal = Some(bits);
        shape.ty.truncate(literal_value(bits, shape.ty))
    }

    /// The operand with this number.
    pub fn numbered(&mut self, number: u32, shape: Shape) -> Operand {
        let is_accumulator =
            shape.kinds.contains(Kinds::AGPR) && !shape.kinds.contains(Kinds::VGPR);
        let reg = match number {
            FIRST_VGPR.. if is_accumulator => PhysReg::agpr(number),
            FIRST_VGPR.. => PhysReg::vgpr(number),
            LITERAL if shape.kinds.contains(Kinds::LITERAL) => {
                let value = self.read_literal(shape);
                let is_inline = self.subtarget.is_inline_constant(value, shape.ty);
                return if is_inline { Operand::Literal(value) } else { Operand::Const(value) };
            }
            0..128 | 235..240 | 251..255 => PhysReg::sgpr(self.renumber(number)),
            _ => {
                const INVERSE_TWO_PI: u32 = 248;
                let exists = number != INVERSE_TWO_PI || self.subtarget.has_late_inline_constants();
                let value = inline_constant(number as u8, shape.ty).filter(|_| exists);
                if value.is_none() || !shape.kinds.contains(Kinds::INLINE) {
                    self.fail(Some(shape.slot), Cause::Expected(shape.wanted()));
                }
                return Operand::Const(value.unwrap_or(0));
            }
        };
        if let Err(cause) = self.register_number(reg, shape.bytes, shape) {
            self.fail(Some(shape.slot), cause);
        }
        Operand::Reg(reg, shape.bytes as u8)
    }
}

pub fn is_accumulator(operand: Operand) -> bool {
    operand.reg().is_some_and(|reg| reg.bank() == Bank::Accumulator)
}
