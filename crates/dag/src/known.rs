//! Which bits of a value are known, computed once when its node is made.
//!
//! They are facts of the bits that the code computes, so they hold for every user and across `freeze`.
//! Flags play no part: they only say when a value is poison, and a shared node may lose them later.

use crate::types::low_bits;
use crate::{Dag, Op, Ty, Value};

/// The selector with which `Perm` gives a zero byte.
pub(crate) const PICK_ZERO: u8 = 0x0c;

/// Facts about the low 64 bits of a value. Bits above its width are known zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    pub zeros: u64,
    pub ones: u64,
}

impl Known {
    pub fn nothing(ty: Ty) -> Self {
        Self { zeros: !ty.mask(), ones: 0 }
    }

    pub fn constant(bits: u64) -> Self {
        Self { zeros: !bits, ones: bits }
    }

    pub fn at_most(limit: u64) -> Self {
        Self { zeros: !low_bits(64 - limit.leading_zeros()), ones: 0 }
    }

    pub fn max(self) -> u64 {
        !self.zeros
    }

    pub fn min(self) -> u64 {
        self.ones
    }

    /// How many low bits hold every one that the value may have.
    pub fn active_bits(self) -> u32 {
        64 - self.zeros.leading_ones()
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    pub fn as_constant(self) -> Option<u64> {
        (self.zeros | self.ones == u64::MAX).then_some(self.ones)
    }

    /// What holds for a value that is one of two.
    pub fn either(self, other: Self) -> Self {
        Self { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    /// What holds when both descriptions do.
    pub fn both(self, other: Self) -> Self {
        Self { zeros: self.zeros | other.zeros, ones: self.ones | other.ones }
    }

    fn not(self) -> Self {
        Self { zeros: self.ones, ones: self.zeros }
    }

    fn truncated(self, bits: u32) -> Self {
        Self { zeros: self.zeros | !low_bits(bits), ones: self.ones & low_bits(bits) }
    }

    fn sign_extended(self, bits: u32) -> Self {
        let extend = |half| crate::sign_extend(half, bits) as u64;
        Self { zeros: extend(self.zeros), ones: extend(self.ones) }
    }

    fn shl(self, amount: u32) -> Self {
        Self { zeros: self.zeros << amount | low_bits(amount), ones: self.ones << amount }
    }

    fn lshr(self, amount: u32) -> Self {
        Self { zeros: !(!self.zeros >> amount), ones: self.ones >> amount }
    }

    fn or(self, other: Self) -> Self {
        Self { zeros: self.zeros & other.zeros, ones: self.ones | other.ones }
    }

    /// A bit of a sum is known where both operands' bits and the carry into it are. The carry is
    /// known where the smallest and the largest possible sums agree on it.
    fn add(self, other: Self, carry: u64) -> Self {
        let largest = self.max().wrapping_add(other.max()).wrapping_add(carry);
        let smallest = self.min().wrapping_add(other.min()).wrapping_add(carry);
        let carries_differ =
            (largest ^ self.max() ^ other.max()) ^ (smallest ^ self.min() ^ other.min());
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & !carries_differ;
        Self { zeros: !smallest & known, ones: smallest & known }
    }

    fn mul(self, other: Self) -> Self {
        let low = low_bits(self.trailing_zeros() + other.trailing_zeros());
        let bound = Self::at_most(self.max().saturating_mul(other.max()));
        Self { zeros: bound.zeros | low, ones: 0 }
    }
}

/// The known bits of a new node, and how many of its top bits equal its sign bit.
pub(crate) fn analyse(dag: &Dag, op: Op, ty: Ty, args: &[Value], imm: u64) -> (Known, u8) {
    let result = op.result_type(ty);
    if op != Op::Const && (result != Ty::I32 && result != Ty::I64 || ty != result) {
        return (Known::nothing(result), 1);
    }
    let bits = result.bits();
    let known = known_bits(dag, op, ty, args, imm).truncated(bits);
    let top = |half: u64| (half << (64 - bits)).leading_ones();
    let signs = sign_bits(dag, op, ty, args, imm).max(top(known.zeros)).max(top(known.ones));
    (known, signs.clamp(1, bits) as u8)
}

fn known_bits(dag: &Dag, op: Op, ty: Ty, args: &[Value], imm: u64) -> Known {
    let bits = ty.bits();
    let of = |index: usize| dag.known(args[index]);
    let amount = |index: usize| dag.as_constant(args[index]).map(|k| k as u32 & (bits - 1));
    let unknown = Known { zeros: 0, ones: 0 };
    match op {
        Op::Const => Known::constant(imm),
        Op::And => of(0).not().or(of(1).not()).not(),
        Op::Or => of(0).or(of(1)),
        Op::Xor => {
            let (a, b) = (of(0), of(1));
            Known {
                zeros: a.zeros & b.zeros | a.ones & b.ones,
                ones: a.zeros & b.ones | a.ones & b.zeros,
            }
        }
        Op::Add => of(0).add(of(1), 0),
        Op::Sub => of(0).add(of(1).not(), 1),
        Op::Mul => of(0).mul(of(1)),
        Op::MulU24 => of(0).truncated(24).mul(of(1).truncated(24)),
        Op::MulI24 => of(0).sign_extended(24).mul(of(1).sign_extended(24)),
        Op::MadU64 => of(0).mul(of(1)).add(of(2), 0),
        Op::MulHiU => {
            Known::at_most(((u128::from(of(0).max()) * u128::from(of(1).max())) >> bits) as u64)
        }
        Op::UDiv => Known::at_most(of(0).max() / of(1).min().max(1)),
        Op::URem => Known::at_most(of(0).max().min(of(1).max().saturating_sub(1))),
        Op::Shl => match amount(1) {
            Some(amount) => of(0).shl(amount),
            None if of(1).max() < u64::from(bits) => of(0).mul(Known::at_most(1 << of(1).max())),
            None => of(0).mul(unknown),
        },
        Op::Lshr => amount(1).map_or(Known::at_most(of(0).max()), |amount| of(0).lshr(amount)),
        Op::Ashr => {
            amount(1).map_or(unknown, |amount| of(0).lshr(amount).sign_extended(bits - amount))
        }
        Op::Fshr => amount(2).map_or(unknown, |amount| of(0).shl(32).or(of(1)).lshr(amount)),
        Op::BfeS => match (amount(1), amount(2)) {
            (Some(offset), Some(width)) => of(0).lshr(offset).sign_extended(width),
            _ => unknown,
        },
        Op::Pack => of(0).truncated(16).or(of(1).shl(16)),
        Op::Perm => dag.as_constant(args[2]).map_or(unknown, |picks| {
            let zeros = (of(0).zeros << 32 | of(1).zeros & low_bits(32)).to_le_bytes();
            let picked = |pick: u8| match pick {
                PICK_ZERO => u8::MAX,
                _ => zeros.get(usize::from(pick)).copied().unwrap_or(0),
            };
            Known { zeros: u64::from_le_bytes(picks.to_le_bytes().map(picked)), ones: 0 }
        }),
        Op::Select => of(1).either(of(2)),
        Op::UMin => of(0).either(of(1)).both(Known::at_most(of(0).max().min(of(1).max()))),
        Op::SMax if (of(0).zeros | of(1).zeros) >> (bits - 1) & 1 == 1 => {
            of(0).either(of(1)).both(Known::at_most(ty.mask() >> 1))
        }
        Op::UMax | Op::SMin | Op::SMax => of(0).either(of(1)),
        Op::USubSat => Known::at_most(of(0).max()),
        Op::Ctpop => Known::at_most(of(0).max().count_ones().into()),
        Op::ReadFirstLane | Op::Freeze => of(0),
        Op::Build => of(0).or(of(1).shl(32)),
        Op::Extract if dag.ty(args[0]) == Ty::I64 => of(0).lshr(32 * imm as u32),
        Op::Load | Op::BufferLoad => match dag.memory_at(imm) {
            memory if memory.access.bytes < 4 && !memory.signed => {
                Known::at_most(low_bits(8 * u32::from(memory.access.bytes)))
            }
            _ => unknown,
        },
        _ => unknown,
    }
}

fn sign_bits(dag: &Dag, op: Op, ty: Ty, args: &[Value], imm: u64) -> u32 {
    let bits = ty.bits();
    let of = |index: usize| dag.sign_bits(args[index]);
    let amount = |index: usize| dag.as_constant(args[index]).map(|k| k as u32 & (bits - 1));
    let product = |a: u32, b: u32| (bits + 1).saturating_sub(a + b);
    let width = |index: usize| dag.signed_bits(args[index]);
    match op {
        Op::And | Op::Or | Op::Xor | Op::SMin | Op::SMax | Op::UMin | Op::UMax => of(0).min(of(1)),
        Op::Add | Op::Sub => of(0).min(of(1)) - 1,
        Op::Mul => product(width(0), width(1)),
        Op::MulI24 => product(width(0).min(24), width(1).min(24)),
        Op::SDiv => of(0) - 1,
        Op::SRem => of(0).max(of(1)),
        Op::Select => of(1).min(of(2)),
        Op::Ashr => of(0) + amount(1).unwrap_or(0),
        Op::Shl => amount(1).map_or(1, |amount| of(0).saturating_sub(amount)),
        Op::BfeS => amount(2).map_or(1, |width| 33 - width),
        Op::ReadFirstLane | Op::Freeze => of(0),
        Op::Build if dag.is_sign_of(args[1], args[0]) => 32 + of(0),
        Op::Build => of(1),
        Op::Extract if dag.ty(args[0]) == Ty::I64 && imm == 1 => of(0),
        Op::Extract if dag.ty(args[0]) == Ty::I64 => of(0).saturating_sub(32),
        Op::Load | Op::BufferLoad if dag.memory_at(imm).signed => {
            33 - 8 * u32::from(dag.memory_at(imm).access.bytes)
        }
        _ => 1,
    }
}
