//! The types and flags of nodes.
//!
//! A type says how an operation reads its operands. Values themselves are only bits, so there is
//! no bit cast: a float result feeds an integer operation directly. Values narrower than 32 bits
//! live in the low bits of 32, and an `F16` operation neither reads nor defines the high half.

use std::fmt;

/// The low six bits count the dwords.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty(u8);

impl Ty {
    /// A position in the order of memory, with no value.
    pub const TOKEN: Self = Self(0);
    pub const I32: Self = Self(1);
    pub const I64: Self = Self(2);
    pub const I1: Self = Self(64);
    pub const F16: Self = Self(64 | 1);
    pub const F32: Self = Self(128 | 1);
    pub const F64: Self = Self(128 | 2);
    pub const V2F16: Self = Self(192 | 1);
    pub const V2F32: Self = Self(192 | 2);

    pub const MAX_DWORDS: u32 = 32;

    /// `count` dwords with no further meaning: `I32`, `I64`, or a longer tuple.
    pub fn dwords(count: u32) -> Self {
        debug_assert!(count <= Self::MAX_DWORDS);
        Self(count as u8)
    }

    pub fn dword_count(self) -> u32 {
        u32::from(self.0 & 63)
    }

    pub fn bits(self) -> u32 {
        if self == Self::I1 { 1 } else { 32 * self.dword_count() }
    }

    /// All ones over the type's width, or over the first 64 bits of a tuple.
    pub fn mask(self) -> u64 {
        low_bits(self.bits())
    }

    /// The integer type of the same size, in which values are moved and selected.
    pub fn storage(self) -> Self {
        if self == Self::I1 { self } else { Self::dwords(self.dword_count()) }
    }

    pub fn is_float(self) -> bool {
        self.0 > Self::I1.0
    }

    pub fn is_tuple(self) -> bool {
        self.dword_count() > 2
    }

    /// The sign bit of each element of a float type.
    pub fn sign_mask(self) -> u64 {
        match self {
            Self::F16 => 0x8000,
            Self::V2F16 => 0x8000_8000,
            Self::V2F32 => 0x8000_0000_8000_0000,
            _ => 1 << (self.bits() - 1),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match *self {
            Self::TOKEN => "token",
            Self::I1 => "i1",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F16 => "f16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::V2F16 => "v2f16",
            Self::V2F32 => "v2f32",
            Self(count) => return write!(f, "v{count}i32"),
        })
    }
}

impl fmt::Debug for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// `count` ones from bit 0 up.
pub fn low_bits(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The low `bits` bits of `value` as a signed number.
pub fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

bitflags::bitflags! {
    /// Promises about a node. Two requests for one node leave it the promises that both make.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u8 {
        const NUW = 1;
        const NSW = 1 << 1;
        /// An address addition that stays inside one object.
        const INBOUNDS = 1 << 2;
        const NNAN = 1 << 3;
        const NSZ = 1 << 4;
        const CONTRACT = 1 << 5;
        /// The result may be about one unit in the last place off, and ignore denormals.
        const APPROX = 1 << 6;
        /// The result may be 2.5 units in the last place off (`!fpmath`).
        const RELAXED = 1 << 7;
    }
}

impl Flags {
    pub const WRAP: Self = Self::NUW.union(Self::NSW).union(Self::INBOUNDS);
}
