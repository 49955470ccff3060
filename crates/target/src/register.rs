//! Physical registers, addressed by the byte and numbered alike on every generation.

use std::fmt;

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Bank {
    /// SGPRs, and the special registers that share their operand numbers.
    Scalar,
    /// VGPRs.
    Vector,
    /// The accumulator registers of CDNA.
    Accumulator,
}

/// The first byte of a register or tuple. Its size is kept by whoever uses it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PhysReg(u16);

impl PhysReg {
    /// The number of values that [`PhysReg::dword`] takes.
    pub const DWORDS: usize = 768;

    /// On gfx8 and gfx9 only: see [`crate::Subtarget::flat_scratch`].
    pub const FLAT_SCRATCH: Self = Self::sgpr(102);
    /// On gfx8 and gfx9 only.
    pub const XNACK_MASK: Self = Self::sgpr(104);
    pub const VCC: Self = Self::sgpr(106);
    pub const VCC_HI: Self = Self::sgpr(107);
    pub const NULL: Self = Self::sgpr(124);
    pub const M0: Self = Self::sgpr(125);
    pub const EXEC: Self = Self::sgpr(126);
    pub const EXEC_HI: Self = Self::sgpr(127);
    pub const SHARED_BASE: Self = Self::sgpr(235);
    pub const SHARED_LIMIT: Self = Self::sgpr(236);
    pub const PRIVATE_BASE: Self = Self::sgpr(237);
    pub const PRIVATE_LIMIT: Self = Self::sgpr(238);
    pub const POPS_EXITING_WAVE_ID: Self = Self::sgpr(239);
    pub const VCCZ: Self = Self::sgpr(251);
    pub const EXECZ: Self = Self::sgpr(252);
    pub const SCC: Self = Self::sgpr(253);
    pub const LDS_DIRECT: Self = Self::sgpr(254);

    /// Register `index` (below 256) of `bank`.
    pub const fn new(bank: Bank, index: u32) -> Self {
        Self((bank as u16) << 10 | (index as u16 & 0xff) << 2)
    }

    /// The register that holds byte `byte_address` (below 1024) of `bank`.
    pub const fn from_byte_address(bank: Bank, byte_address: u32) -> Self {
        Self((bank as u16) << 10 | byte_address as u16 & 0x3ff)
    }

    pub const fn sgpr(index: u32) -> Self {
        Self::new(Bank::Scalar, index)
    }

    pub const fn vgpr(index: u32) -> Self {
        Self::new(Bank::Vector, index)
    }

    pub const fn agpr(index: u32) -> Self {
        Self::new(Bank::Accumulator, index)
    }

    /// Trap register `index` (below 16).
    pub const fn ttmp(index: u32) -> Self {
        Self::sgpr(108 + index)
    }

    pub const fn bank(self) -> Bank {
        match self.0 >> 10 {
            0 => Bank::Scalar,
            1 => Bank::Vector,
            _ => Bank::Accumulator,
        }
    }

    pub const fn is_scalar(self) -> bool {
        self.0 < 1024
    }

    /// The register's number within its bank.
    pub const fn index(self) -> u32 {
        (self.0 as u32 >> 2) & 0xff
    }

    /// The byte within the register: 2 for a high half.
    pub const fn byte(self) -> u32 {
        self.0 as u32 & 3
    }

    /// The byte within the bank.
    pub const fn byte_address(self) -> u32 {
        self.0 as u32 & 0x3ff
    }

    /// A dense number for the whole register, distinct across banks.
    pub const fn dword(self) -> usize {
        self.0 as usize >> 2
    }

    /// The [`PhysReg::dword`] numbers that `bytes` bytes from here touch.
    pub const fn dwords(self, bytes: u32) -> std::ops::Range<usize> {
        self.dword()..(self.0 as usize + bytes as usize).div_ceil(4)
    }

    /// The address `bytes` further on.
    pub const fn advance(self, bytes: u32) -> Self {
        Self(self.0.wrapping_add(bytes as u16))
    }

    /// The start of the register that holds this byte.
    pub const fn whole(self) -> Self {
        Self(self.0 & !3)
    }
}

impl fmt::Debug for PhysReg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.whole() {
            Self::VCC => f.write_str("vcc"),
            Self::VCC_HI => f.write_str("vcc_hi"),
            Self::NULL => f.write_str("null"),
            Self::M0 => f.write_str("m0"),
            Self::EXEC => f.write_str("exec"),
            Self::EXEC_HI => f.write_str("exec_hi"),
            Self::SCC => f.write_str("scc"),
            _ => write!(f, "{}{}", ["s", "v", "a"][self.bank() as usize], self.index()),
        }?;
        match self.byte() {
            0 => Ok(()),
            byte => write!(f, ".b{byte}"),
        }
    }
}
