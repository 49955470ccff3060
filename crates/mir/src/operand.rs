//! Temporaries, their register classes, and the operands that name them.

use wavec_target::{Bank, PhysReg};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Temp(pub u32);

impl Temp {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegClass {
    pub bank: Bank,
    /// Whole dwords for scalars; a vector temporary may be one or two bytes.
    pub bytes: u8,
    /// A vector register that keeps all of its lanes, whatever exec is.
    pub linear_vgpr: bool,
}

impl RegClass {
    pub const S1: Self = Self::new(Bank::Scalar, 4);
    pub const S2: Self = Self::new(Bank::Scalar, 8);
    pub const V1: Self = Self::new(Bank::Vector, 4);
    pub const V2: Self = Self::new(Bank::Vector, 8);

    pub const fn new(bank: Bank, bytes: u32) -> Self {
        Self { bank, bytes: bytes as u8, linear_vgpr: false }
    }

    pub const fn dwords(self) -> u32 {
        (self.bytes as u32).div_ceil(4)
    }

    pub fn is_scalar(self) -> bool {
        self.bank == Bank::Scalar
    }

    /// Whether temporaries of this class live on the linear CFG.
    pub fn is_linear(self) -> bool {
        self.is_scalar() || self.linear_vgpr
    }

    /// What the first register's byte address must be a multiple of.
    pub fn alignment(self, subtarget: &wavec_target::Subtarget) -> u32 {
        match (self.bank, self.bytes) {
            (_, bytes @ (1 | 2)) => bytes.into(),
            (_, ..=4) => 4,
            (Bank::Scalar, 8) => 8,
            (Bank::Scalar, _) => 16,
            _ if subtarget.needs_aligned_vgprs() => 8,
            _ => 4,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperandKind {
    /// A role that the instruction leaves out.
    Off,
    /// Any bits will do. Only for pseudo-instructions.
    Undef,
    Temp,
    /// The register `reg`, outside SSA and allocation: exec, for one.
    Reg,
    /// `value`, with its sign extended if the operand has eight bytes.
    Const,
    /// An eight-byte constant whose high dword is `value` and whose low dword is zero.
    ConstHigh,
}

/// A source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub kind: OperandKind,
    /// How many bytes are read.
    pub bytes: u8,
    /// The first byte of the temporary that is read.
    pub offset: u8,
    /// The temporary must be in `reg` here.
    pub fixed: bool,
    /// Set by liveness: the temporary is dead after this instruction.
    pub kill: bool,
    /// After allocation, the first byte that is read, `offset` included.
    pub reg: PhysReg,
    value: u32,
}

impl Operand {
    pub const OFF: Self = Self::of(OperandKind::Off, 0, 0);

    const fn of(kind: OperandKind, bytes: u32, value: u32) -> Self {
        let reg = PhysReg::NULL;
        Self { kind, bytes: bytes as u8, offset: 0, fixed: false, kill: false, reg, value }
    }

    pub const fn undef(bytes: u32) -> Self {
        Self::of(OperandKind::Undef, bytes, 0)
    }

    /// The first `bytes` of a temporary.
    pub const fn from_temp(temp: Temp, bytes: u32) -> Self {
        Self::of(OperandKind::Temp, bytes, temp.0)
    }

    pub const fn from_reg(reg: PhysReg, bytes: u32) -> Self {
        Self { reg, ..Self::of(OperandKind::Reg, bytes, 0) }
    }

    pub const fn c32(bits: u32) -> Self {
        Self::of(OperandKind::Const, 4, bits)
    }

    /// The low `bytes` of `bits`. Of eight-byte constants, only those that one dword describes.
    pub fn from_constant(bits: u64, bytes: u32) -> Option<Self> {
        match bytes {
            ..=4 => Some(Self::of(OperandKind::Const, bytes, (bits % (1 << (8 * bytes))) as u32)),
            8 if bits as i32 as u64 == bits => Some(Self::of(OperandKind::Const, 8, bits as u32)),
            8 if bits as u32 == 0 => Some(Self::of(OperandKind::ConstHigh, 8, (bits >> 32) as u32)),
            _ => None,
        }
    }

    pub const fn fixed_to(self, reg: PhysReg) -> Self {
        Self { fixed: true, reg, ..self }
    }

    /// `bytes` bytes of this operand, from `offset` on.
    pub fn slice(self, offset: u32, bytes: u32) -> Self {
        match self.kind {
            OperandKind::Off => self,
            OperandKind::Undef => Self::undef(bytes),
            OperandKind::Const | OperandKind::ConstHigh => (self.constant())
                .and_then(|bits| Self::from_constant(bits >> (8 * offset), bytes))
                .unwrap_or(self),
            OperandKind::Temp | OperandKind::Reg => Self {
                bytes: bytes as u8,
                offset: self.offset + if self.temp().is_some() { offset as u8 } else { 0 },
                reg: if self.reg == PhysReg::NULL { self.reg } else { self.reg.advance(offset) },
                ..self
            },
        }
    }

    #[inline]
    pub fn temp(&self) -> Option<Temp> {
        (self.kind == OperandKind::Temp).then_some(Temp(self.value))
    }

    /// Reads the same part of another temporary.
    pub fn set_temp(&mut self, temp: Temp) {
        self.value = temp.0;
    }

    #[inline]
    pub fn constant(&self) -> Option<u64> {
        match self.kind {
            OperandKind::Const if self.bytes == 8 => Some(self.value as i32 as u64),
            OperandKind::Const => Some(self.value.into()),
            OperandKind::ConstHigh => Some(u64::from(self.value) << 32),
            _ => None,
        }
    }

    /// The register that is read, once there is one.
    #[inline]
    pub fn register(&self) -> Option<PhysReg> {
        matches!(self.kind, OperandKind::Temp | OperandKind::Reg).then_some(self.reg)
    }
}

/// A result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Def {
    temp: u32,
    pub reg: PhysReg,
    pub bytes: u8,
    /// The result must be written to `reg`.
    pub fixed: bool,
    /// Set by liveness: nothing reads the result.
    pub dead: bool,
    /// A result below dword size leaves the rest of its dword as it was.
    pub keeps_rest: bool,
    /// The result must not overlap a source, although the table does not say so.
    pub early_clobber: bool,
    tied_to: u8,
}

impl Def {
    pub const fn from_temp(temp: Temp, bytes: u32) -> Self {
        let (reg, bytes) = (PhysReg::NULL, bytes as u8);
        Self {
            temp: temp.0,
            reg,
            bytes,
            fixed: false,
            dead: false,
            keeps_rest: false,
            early_clobber: false,
            tied_to: u8::MAX,
        }
    }

    /// Shares a register with source `source`, although the table does not say so. That source may
    /// also be a constant, undefined, or in another bank: the allocator then makes the copy.
    pub const fn tie_to(self, source: u8) -> Self {
        Self { tied_to: source, ..self }
    }

    #[inline]
    pub fn tied_to(&self) -> Option<u8> {
        (self.tied_to != u8::MAX).then_some(self.tied_to)
    }

    /// Whether it is fixed, tied or early-clobber, apart from what the table says.
    #[inline]
    pub fn is_constrained(&self) -> bool {
        self.fixed | self.early_clobber | (self.tied_to != u8::MAX)
    }

    /// A write outside SSA and allocation: to exec or the null register, for two.
    pub const fn from_reg(reg: PhysReg, bytes: u32) -> Self {
        Self::from_temp(Temp(u32::MAX), bytes).fixed_to(reg)
    }

    pub const fn fixed_to(self, reg: PhysReg) -> Self {
        Self { fixed: true, reg, ..self }
    }

    #[inline]
    pub fn temp(&self) -> Option<Temp> {
        (self.temp != u32::MAX).then_some(Temp(self.temp))
    }

    pub fn set_temp(&mut self, temp: Temp) {
        self.temp = temp.0;
    }

    /// A source that reads all of this result.
    pub fn operand(&self) -> Operand {
        match self.temp() {
            Some(temp) => Operand::from_temp(temp, self.bytes.into()),
            None => Operand::from_reg(self.reg, self.bytes.into()),
        }
    }
}
