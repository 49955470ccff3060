//! What one operand of an instruction is: its type, its size and where it may live.

use crate::Subtarget;

/// How an instruction reads an operand. It decides which constants are inline.
///
/// Wider tuples have the type of their elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The instruction has no operand in this role.
    Absent,
    I16,
    F16,
    Bf16,
    I32,
    F32,
    /// A 64-bit integer whose literal is extended with zeros.
    U64,
    /// A 64-bit integer whose literal is extended with its sign.
    I64,
    /// A double, whose literal is the high dword.
    F64,
    PackedI16,
    PackedF16,
    PackedBf16,
    /// Two dwords; a constant is one dword.
    PackedI32,
    /// Two floats; a constant is one float.
    PackedF32,
    /// One bit for each lane of the wave.
    Mask,
}

impl Type {
    pub const fn is_float(self) -> bool {
        use Type::*;
        matches!(self, F16 | Bf16 | F32 | F64 | PackedF16 | PackedBf16 | PackedF32)
    }

    pub const fn is_16_bit(self) -> bool {
        matches!(self, Type::I16 | Type::F16 | Type::Bf16)
    }
}

bitflags::bitflags! {
    /// What an operand accepts in the instruction's most general form.
    ///
    /// The other forms narrow it: see [`crate::Form`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Kinds: u16 {
        const SGPR = 1;
        const VGPR = 1 << 1;
        /// Only where [`Subtarget::has_accumulators`].
        const AGPR = 1 << 2;
        const INLINE = 1 << 3;
        /// In the 64-bit VALU forms, only where [`Subtarget::has_vop3_literal`].
        const LITERAL = 1 << 4;
        /// May be left out.
        const OFF = 1 << 5;
        /// Must be VCC, and is not written in assembly.
        const IMPLICIT_VCC = 1 << 6;
        /// Takes `neg`.
        const NEG = 1 << 7;
        /// Takes `abs`.
        const ABS = 1 << 8;
        /// A dword of which only the low bits matter, and which true16 assembly names as a half.
        const HALF = 1 << 9;
        /// The hardware does not read an inline constant other than zero as its type suggests, so
        /// the compiler puts constants in registers.
        const UNSURE_INLINE = 1 << 10;
    }
}

/// One def or source in a row of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandInfo {
    pub ty: Type,
    pub kinds: Kinds,
    /// The size in wave32 and in wave64.
    pub(crate) bytes: [u8; 2],
}

impl OperandInfo {
    /// The size in bytes. For the vector address of a memory instruction it is the largest.
    pub const fn bytes(&self, subtarget: &Subtarget) -> u32 {
        self.bytes[subtarget.is_wave64() as usize] as u32
    }

    pub const fn accepts(&self, kinds: Kinds) -> bool {
        self.kinds.intersects(kinds)
    }
}
