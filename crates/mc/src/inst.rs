//! One machine instruction, independent of its encoding.

use wavec_target::{Bank, Form, Modifiers, OpInfo, Opcode, OperandInfo, PhysReg, Type};

/// A def or a source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Operand {
    /// Absent: `off` in assembly, or a role that the instruction lacks.
    #[default]
    Off,
    /// A register or tuple, and its size in bytes. A 16-bit VALU operand has two bytes.
    Reg(PhysReg, u8),
    /// The bits that the instruction sees (see [`wavec_target::literal_value`]), encoded inline
    /// where possible.
    Const(u64),
    /// The same, but in a literal dword even where an inline constant exists.
    Literal(u64),
    /// An image address whose registers are listed.
    Scattered(Scattered),
}

/// VGPRs in any order. The last may start a tuple.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scattered {
    registers: [u8; Scattered::MOST],
    count: u8,
    last_dwords: u8,
}

impl Scattered {
    pub const MOST: usize = 13;

    /// Adds a VGPR or a tuple of them. It fails after a tuple, or if the list is full.
    pub fn with(mut self, reg: PhysReg, bytes: u32) -> Option<Self> {
        let is_vgpr = reg.bank() == Bank::Vector && reg.byte() == 0 && bytes.is_multiple_of(4);
        (is_vgpr && self.last_dwords <= 1 && reg.index() + bytes / 4 <= 256).then_some(())?;
        *self.registers.get_mut(usize::from(self.count))? = reg.index() as u8;
        Some(Self { count: self.count + 1, last_dwords: (bytes / 4) as u8, ..self })
    }

    /// Each entry, and its size in bytes.
    pub fn entries(self) -> impl Iterator<Item = (PhysReg, u8)> {
        (1..=self.count).zip(self.registers).map(move |(place, index)| {
            let dwords = if place == self.count { self.last_dwords } else { 1 };
            (PhysReg::vgpr(index.into()), 4 * dwords)
        })
    }
}

impl Operand {
    pub const fn reg(self) -> Option<PhysReg> {
        match self {
            Operand::Reg(reg, _) => Some(reg),
            _ => None,
        }
    }

    pub const fn constant(self) -> Option<u64> {
        match self {
            Operand::Const(value) | Operand::Literal(value) => Some(value),
            _ => None,
        }
    }

    /// Each register or tuple that it names, with its size in bytes.
    pub fn entries(self) -> impl Iterator<Item = (PhysReg, u8)> {
        let (one, many) = match self {
            Operand::Reg(reg, bytes) => (Some((reg, bytes)), Scattered::default()),
            Operand::Scattered(list) => (None, list),
            _ => (None, Scattered::default()),
        };
        one.into_iter().chain(many.entries())
    }

    pub const fn is_off(self) -> bool {
        matches!(self, Operand::Off)
    }
}

/// An instruction, with its operands in the table's order (see `opcode.rs` in `wavec-target`).
///
/// The VCC of a 32-bit form and a tied source are listed like any other operand. A branch keeps
/// its distance in dwords, from the next instruction, in `mods.imm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub opcode: Opcode,
    pub form: Form,
    pub defs: [Operand; Inst::MAX_DEFS],
    pub srcs: [Operand; Inst::MAX_SRCS],
    pub mods: Modifiers,
}

impl Inst {
    pub const MAX_DEFS: usize = 2;
    pub const MAX_SRCS: usize = 5;

    /// An instruction in its full form, without modifiers. The operands left out are `Off`.
    #[inline]
    pub fn new(opcode: Opcode, defs: &[Operand], srcs: &[Operand]) -> Self {
        Self {
            opcode,
            form: Form::Full,
            defs: std::array::from_fn(|i| defs.get(i).copied().unwrap_or_default()),
            srcs: std::array::from_fn(|i| srcs.get(i).copied().unwrap_or_default()),
            mods: Modifiers::default(),
        }
    }

    /// An instruction whose only operand is its 16-bit immediate.
    pub fn with_imm(opcode: Opcode, imm: u16) -> Self {
        Self { mods: Modifiers::with_imm(imm), ..Self::new(opcode, &[], &[]) }
    }
}

/// What one encoding holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub inst: Inst,
    /// The second half of a VOPD pair. Both halves read their sources before either writes.
    pub dual: Option<Inst>,
    /// The length of the encoding in bytes.
    pub size: usize,
}

/// The place of an operand in an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Def(usize),
    Src(usize),
}

impl std::ops::Index<Slot> for Inst {
    type Output = Operand;

    fn index(&self, slot: Slot) -> &Operand {
        match slot {
            Slot::Def(index) => &self.defs[index],
            Slot::Src(index) => &self.srcs[index],
        }
    }
}

impl std::ops::IndexMut<Slot> for Inst {
    fn index_mut(&mut self, slot: Slot) -> &mut Operand {
        match slot {
            Slot::Def(index) => &mut self.defs[index],
            Slot::Src(index) => &mut self.srcs[index],
        }
    }
}

impl Slot {
    /// What the table says about this operand, if the operation has it.
    pub fn info(self, info: &OpInfo) -> Option<&'static OperandInfo> {
        let found = match self {
            Slot::Def(index) => info.defs().get(index),
            Slot::Src(index) => info.srcs().get(index),
        };
        found.filter(|operand| operand.ty != Type::Absent)
    }
}

impl std::fmt::Display for Slot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Slot::Def(index) => write!(f, "result {index}"),
            Slot::Src(index) => write!(f, "source {index}"),
        }
    }
}
