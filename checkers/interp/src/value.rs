//! Values as lists of scalars, and their bytes in memory.

use smallvec::SmallVec;
use wavec_device::float::Format;
use wavec_device::memory::{Bits, Bytes};
use wavec_ir::{AddrSpace, Type, Types};

use crate::{Fault, Result};

/// The most scalars in one value.
const MAX_LEAVES: usize = 1 << 14;

/// An integer, float or pointer of up to 128 bits, zero-extended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scalar {
    pub bits: u128,
    /// The bits that are `undef`. All 128 set, whatever the width, mean poison.
    pub undefined: u128,
}

pub type Scalars = SmallVec<[Scalar; 4]>;

pub fn mask(width: u32) -> u128 {
    u128::MAX.checked_shr(128 - width.min(128)).unwrap_or(0)
}

/// Of a fat pointer only the low 128 bits are kept. The rest are flags that plain accesses ignore.
pub fn kept_width(types: &Types, scalar: Type) -> u32 {
    if scalar.addr_space() == Some(AddrSpace::BUFFER_FAT) { 128 } else { types.bits(scalar) }
}

pub fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

impl Scalar {
    pub const POISON: Self = Self { bits: 0, undefined: u128::MAX };

    #[inline]
    pub fn known(bits: impl Into<u128>) -> Self {
        Self { bits: bits.into(), undefined: 0 }
    }

    /// `bits` cut to `width`, or poison if there are none.
    #[inline]
    pub fn or_poison(bits: Option<u128>, width: u32) -> Self {
        bits.map_or(Self::POISON, |bits| Self::known(bits & mask(width)))
    }

    pub fn undef(width: u32) -> Self {
        Self { bits: 0, undefined: mask(width) }
    }

    #[inline]
    pub fn is_poison(self) -> bool {
        self.undefined == u128::MAX
    }

    #[inline]
    pub fn get(self) -> Option<u128> {
        (self.undefined == 0).then_some(self.bits)
    }

    /// The value, which must be defined because it is `what`.
    #[inline]
    pub fn need(self, what: &str) -> Result<u128> {
        self.get().ok_or_else(|| {
            Fault::undefined(format!(
                "{what} is {}",
                if self.is_poison() { "poison" } else { "undefined" }
            ))
        })
    }

    /// Applies a function that only moves, copies or clears bits.
    #[inline]
    pub fn map(self, rearrange: impl Fn(u128) -> u128) -> Self {
        if self.is_poison() {
            self
        } else {
            Self { bits: rearrange(self.bits), undefined: rearrange(self.undefined) }
        }
    }

    pub fn narrow(self, width: u32) -> Bits {
        Bits { value: self.bits as u64, undefined: (self.undefined & mask(width)) as u64 }
    }

    pub fn widen(bits: Bits) -> Self {
        Self { bits: bits.value.into(), undefined: bits.undefined.into() }
    }

    /// What an operation gives that needs every bit of `operands`, if they lack some.
    #[inline]
    pub fn spoiled(operands: &[Self], width: u32) -> Option<Self> {
        match operands.iter().fold(0, |all, operand| all | operand.undefined) {
            0 => None,
            u128::MAX => Some(Self::POISON),
            _ => Some(Self::undef(width)),
        }
    }
}

pub fn float_format(ty: Type) -> Option<Format> {
    match ty {
        Type::F16 => Some(Format::F16),
        Type::BF16 => Some(Format::BF16),
        Type::F32 => Some(Format::F32),
        Type::F64 => Some(Format::F64),
        _ => None,
    }
}

/// One scalar of a type.
#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    pub ty: Type,
    pub width: u32,
    /// Its first bit in memory.
    pub at: u64,
    /// Its index, if it is a vector's element.
    pub in_vector_at: Option<u64>,
}

/// The scalars of a type, in order.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub leaves: Vec<Leaf>,
    pub bytes: usize,
}

impl Layout {
    /// `None` for a type that is too large, or has a scalar of over 128 bits.
    pub fn new(types: &Types, ty: Type) -> Option<Self> {
        let mut layout = Self { leaves: Vec::new(), bytes: types.store_size(ty) as usize };
        layout.add(types, ty, 0).map(|()| layout)
    }

    fn add(&mut self, types: &Types, ty: Type, at: u64) -> Option<()> {
        if !types.is_vector(ty) && !types.is_aggregate(ty) {
            let width = kept_width(types, ty);
            self.leaves.extend((ty != Type::VOID).then_some(Leaf {
                ty,
                width,
                at,
                in_vector_at: None,
            }));
            return (width <= 128 && self.leaves.len() <= MAX_LEAVES).then_some(());
        }
        let count = Some(types.member_count(ty)).filter(|&count| count <= MAX_LEAVES as u64)?;
        (0..count).try_for_each(|index| {
            let (member, offset) = types.member(ty, index)?;
            // A vector's elements are packed bit by bit.
            self.add(
                types,
                member,
                at + if types.is_vector(ty) {
                    index * u64::from(types.bits(member))
                } else {
                    8 * offset
                },
            )?;
            if types.is_vector(ty) {
                self.leaves.last_mut()?.in_vector_at = Some(index);
            }
            Some(())
        })
    }

    /// Padding bytes come out undefined, and the spare bits of a scalar's last byte zero.
    pub fn pack(&self, value: &[Scalar], out: &mut Bytes) {
        out.data.clear();
        out.data.resize(self.bytes, 0);
        out.undefined.clear();
        out.undefined.resize(self.bytes, 0xff);
        for (leaf, scalar) in self.leaves.iter().zip(value) {
            let step = leaf.step();
            for bit in (0..leaf.width).step_by(step as usize) {
                let (byte, shift) =
                    ((leaf.at + u64::from(bit)) as usize / 8, (leaf.at + u64::from(bit)) % 8);
                let part = |bits: u128| ((bits >> bit & mask(step)) as u8) << shift;
                out.data[byte] |= part(scalar.bits);
                out.undefined[byte] =
                    part(scalar.undefined) | if shift == 0 { 0 } else { out.undefined[byte] };
            }
        }
    }

    pub fn unpack(&self, bytes: &Bytes) -> Scalars {
        let gather = |leaf: &Leaf, bytes: &[u8]| {
            (0..leaf.width).step_by(leaf.step() as usize).fold(0, |bits, bit| {
                let at = leaf.at + u64::from(bit);
                bits | (u128::from(bytes[at as usize / 8] >> (at % 8)) & mask(leaf.step())) << bit
            })
        };
        self.leaves
            .iter()
            .map(|leaf| Scalar {
                bits: gather(leaf, &bytes.data),
                undefined: gather(leaf, &bytes.undefined),
            })
            .collect()
    }
}

impl Leaf {
    /// How many bits can be moved at a time.
    fn step(&self) -> u32 {
        if self.width.is_multiple_of(8) { 8 } else { 1 }
    }
}
