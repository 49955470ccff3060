//! What is known of an integer wherever it is not poison, and the arithmetic on that.

use wavec_ir::{BinaryOp, Flags};

/// Bounds and clear bits of a number that is sign-extended to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    pub min: i64,
    pub max: i64,
    pub zeros: i64,
}

fn extend(value: i64, bits: u32) -> i64 {
    value << (64 - bits) >> (64 - bits)
}

/// The low `count` bits, for a count below 64.
pub fn low_bits(count: u32) -> i64 {
    !(-1 << count)
}

impl Facts {
    /// Says nothing of a number of any width.
    pub const UNSEEN: Facts = Facts { min: i64::MIN, max: i64::MAX, zeros: 0 };

    pub fn any(bits: u32) -> Facts {
        Facts { min: -1 << (bits - 1), max: low_bits(bits - 1), zeros: 0 }
    }

    pub fn exactly(value: i64) -> Facts {
        Facts { min: value, max: value, zeros: !value }
    }

    pub fn between(min: i64, max: i64) -> Facts {
        Facts { min, max, zeros: 0 }.tightened()
    }

    pub fn single(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn is_natural(self) -> bool {
        self.min >= 0
    }

    pub fn fits(self, bits: u32) -> bool {
        self.min >= Facts::any(bits).min && self.max <= Facts::any(bits).max
    }

    pub fn is_disjoint_from(self, other: Facts) -> bool {
        self.zeros | other.zeros == -1
    }

    pub fn either(self, other: Facts) -> Facts {
        let zeros = self.zeros & other.zeros;
        Facts { min: self.min.min(other.min), max: self.max.max(other.max), zeros }
    }

    /// Facts that contradict each other are of poison or of dead code, and are then not joined.
    pub fn both(self, other: Facts) -> Facts {
        let zeros = self.zeros | other.zeros;
        let met = Facts { min: self.min.max(other.min), max: self.max.min(other.max), zeros };
        Some(met.tightened()).filter(|it| it.min <= it.max).unwrap_or(self)
    }

    /// Lets the bounds and the bits inform each other.
    fn tightened(mut self) -> Facts {
        if self.zeros < 0 {
            (self.min, self.max) = (self.min.max(0), self.max.min(!self.zeros));
        }
        if self.min >= 0 && self.max >= 0 {
            self.max &= !low_bits(self.zeros.trailing_ones().min(63));
            self.zeros |= !low_bits(64 - self.max.leading_zeros());
        }
        self
    }

    fn with_zeros(bits: u32, zeros: i64) -> Facts {
        Facts { zeros: extend(zeros, bits), ..Facts::any(bits) }.tightened()
    }

    pub fn zero_extended(self, from: u32) -> Facts {
        match self.is_natural() {
            true => self,
            false => Facts::with_zeros(64, self.zeros | !low_bits(from)),
        }
    }

    pub fn truncated(self, to: u32) -> Facts {
        if self.fits(to) { self } else { Facts::with_zeros(to, self.zeros) }
    }

    /// The facts about `self op other`, and the flags that cannot fail to hold.
    pub fn binary(self, op: BinaryOp, other: Facts, flags: Flags, bits: u32) -> (Facts, Flags) {
        use BinaryOp::*;
        let (a, b, any) = (self, other, Facts::any(bits));
        let amount = b.single().and_then(|it| u32::try_from(it).ok()).filter(|&it| it < bits);
        let naturals = a.is_natural() && b.is_natural();
        let facts = match (op, amount) {
            (Add | Sub | Mul, _) | (Shl, Some(..63)) => return a.arithmetic(op, b, flags, bits),
            (Or | Xor, _) if a.is_disjoint_from(b) => {
                let sum = a.arithmetic(Add, b, Flags::empty(), bits).0;
                // Between variables, the flag would hide rotations and bit fields from selection.
                return (
                    sum,
                    if op == Or && b.single().is_some() { Flags::DISJOINT } else { Flags::empty() },
                );
            }
            (Or | Xor, _) => Facts::with_zeros(bits, a.zeros & b.zeros),
            (And, _) => {
                let bound =
                    |it: Facts| if it.is_natural() { Facts::between(0, it.max) } else { any };
                Facts::with_zeros(bits, a.zeros | b.zeros).both(bound(a)).both(bound(b))
            }
            (LShr, Some(by @ 1..)) if !a.is_natural() => {
                Facts::with_zeros(bits, a.zeros >> by | !low_bits(bits - by))
            }
            (LShr | AShr, Some(by)) => {
                Facts { min: a.min >> by, max: a.max >> by, zeros: a.zeros >> by }
            }
            (LShr | AShr, None) if a.is_natural() => Facts::between(0, a.max),
            (UDiv, _) if naturals => Facts::between(0, a.max / b.min.max(1)),
            (UDiv, _) if a.is_natural() => Facts::between(0, a.max),
            (UDiv, _) if b.min > 1 => Facts::between(0, any.max / (b.min / 2)),
            (SDiv, _) if b.min > 0 => Facts::between(a.min.min(0) / b.min, a.max.max(0) / b.min),
            (SDiv, _) if a.min > any.min => {
                let most = a.max.max(-a.min);
                Facts::between(-most, most)
            }
            (URem, _) if naturals => Facts::between(0, a.max.min((b.max - 1).max(0))),
            (URem, _) if b.is_natural() => Facts::between(0, (b.max - 1).max(0)),
            (URem | SRem, _) if a.is_natural() => Facts::between(0, a.max),
            (SRem, _) if b.min > 0 => Facts::between(1 - b.max, b.max - 1),
            _ => any,
        };
        (facts, Flags::empty())
    }

    fn arithmetic(self, op: BinaryOp, other: Facts, flags: Flags, bits: u32) -> (Facts, Flags) {
        let (a, any) = (self, Facts::any(bits));
        let b = if op == BinaryOp::Shl { Facts::exactly(1 << other.min) } else { other };
        let ([a_min, a_max], [b_min, b_max]) =
            ([a.min, a.max].map(i128::from), [b.min, b.max].map(i128::from));
        let (a_low, b_low) = (a.zeros.trailing_ones(), b.zeros.trailing_ones());
        let (min, max, zeros) = match op {
            BinaryOp::Add if a.is_disjoint_from(b) => {
                (a_min + b_min, a_max + b_max, a.zeros & b.zeros)
            }
            BinaryOp::Add => (a_min + b_min, a_max + b_max, low_bits(a_low.min(b_low).min(63))),
            BinaryOp::Sub => (a_min - b_max, a_max - b_min, low_bits(a_low.min(b_low).min(63))),
            _ => {
                let mut ends = [a_min * b_min, a_min * b_max, a_max * b_min, a_max * b_max];
                ends.sort_unstable();
                let shifted = if op == BinaryOp::Shl { a.zeros << other.min } else { 0 };
                (ends[0], ends[3], shifted | low_bits((a_low + b_low).min(63)))
            }
        };
        let (mut facts, limits) = (Facts::with_zeros(bits, zeros), any.min.into()..=any.max.into());
        if !(flags.contains(Flags::NSW) || limits.contains(&min) && limits.contains(&max)) {
            return (facts, Flags::empty());
        }
        let [low, high] = [min, max].map(|it| it.clamp(*limits.start(), *limits.end()) as i64);
        facts = facts.both(Facts { min: low, max: high, zeros: 0 });
        let is_unsigned = a.is_natural() && b.is_natural() && min >= 0;
        (facts, if is_unsigned { Flags::NSW | Flags::NUW } else { Flags::NSW })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BITS: u32 = 4;

    /// The result, and the flags that hold; nothing for poison or undefined behaviour.
    fn evaluate(op: BinaryOp, a: i64, b: i64) -> Option<(i64, Flags)> {
        use BinaryOp::*;
        let (x, y) = (a & 15, b & 15);
        let (signed, unsigned) = match op {
            Shl | LShr | AShr if y >= BITS.into() => return None,
            Add => (a + b, x + y),
            Sub => (a - b, x - y),
            Mul => (a * b, x * y),
            Shl => (a << y, x << y),
            LShr => (x >> y, 0),
            AShr => (a >> y, 0),
            And => (a & b, 0),
            Or => (a | b, 0),
            Xor => (a ^ b, 0),
            UDiv => (x.checked_div(y)?, 0),
            URem => (x.checked_rem(y)?, 0),
            SDiv => (a.checked_div(b).filter(|&it| it != 8)?, 0),
            _ => (a.checked_rem(b)?, 0),
        };
        let mut flags = Flags::empty();
        flags.set(Flags::NSW, extend(signed, BITS) == signed);
        flags.set(Flags::NUW, (0..16).contains(&unsigned));
        flags.set(Flags::DISJOINT, a & b == 0);
        Some((extend(signed, BITS), flags))
    }

    fn holds(facts: Facts, value: i64) -> bool {
        (facts.min..=facts.max).contains(&value) && facts.zeros & value == 0
    }

    #[test]
    fn what_is_derived_holds_of_every_pair_of_small_numbers() {
        let sets = (-8..8).flat_map(|a| (a..8).map(move |b| [a, b]));
        let facts = |[a, b]: [i64; 2]| Facts::exactly(a).either(Facts::exactly(b)).tightened();
        let sets: Vec<_> = sets.map(facts).chain([Facts::any(BITS)]).collect();
        let members = |facts: Facts| (-8..8).filter(move |&it| holds(facts, it));
        let ops = BinaryOp::ALL.iter().filter(|it| !it.is_float());
        for (&op, given) in ops.flat_map(|op| [(op, Flags::empty()), (op, Flags::NSW)]) {
            for (&a, &b) in sets.iter().flat_map(|a| sets.iter().map(move |b| (a, b))) {
                let (found, inferred) = a.binary(op, b, given, BITS);
                for (x, y) in members(a).flat_map(|x| members(b).map(move |y| (x, y))) {
                    if let Some((value, flags)) =
                        evaluate(op, x, y).filter(|it| it.1.contains(given))
                    {
                        assert!(
                            holds(found, value) && flags.contains(inferred),
                            "{op:?} {x} {y}: {a:?} {b:?}"
                        );
                    }
                }
            }
        }
    }
}
