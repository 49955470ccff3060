//! Gives integer arithmetic one form, so that equal values are numbered alike.

use wavec_ir::BinaryOp::*;
use wavec_ir::*;

use super::super::facts::{Facts, low_bits};
use super::{Sweep, rule};

impl Sweep<'_> {
    pub(super) fn binary(&mut self, op: BinaryOp, a: Value, b: Value, flags: Flags) -> Value {
        self.make_with(Op::Binary(op), self.type_of(a), &[a, b], flags)
    }

    pub(super) fn with_constant(&mut self, op: BinaryOp, a: Value, k: i64, flags: Flags) -> Value {
        let k = self.int(self.type_of(a), k);
        self.binary(op, a, k, flags)
    }

    pub(super) fn as_op_with_constant(&self, value: Value, op: BinaryOp) -> Option<(Value, i64)> {
        let [a, b] = self.operands_of(value, Op::Binary(op))?;
        Some((a, self.constant(b)?))
    }

    pub(super) fn rewrite_integers(
        &mut self,
        op: BinaryOp,
        bits: u32,
        [a, b]: [Value; 2],
        flags: Flags,
    ) -> Option<Value> {
        let is_natural = |value| self.facts_of(value).is_natural();
        match op {
            SDiv | SRem if is_natural(a) && is_natural(b) => {
                let unsigned = if op == SDiv { UDiv } else { URem };
                rule!(self, "unsigned-division", self.binary(unsigned, a, b, flags))
            }
            SDiv | SRem | UDiv | URem if bits > 32 && self.divides_in_dwords(op, a, b) => {
                let ty = self.type_of(a);
                let [a, b] = [a, b].map(|it| self.make(Op::Cast(CastOp::Trunc), Type::I32, &[it]));
                let (result, extension) = (
                    self.binary(op, a, b, flags),
                    if matches!(op, SDiv | SRem) { CastOp::SExt } else { CastOp::ZExt },
                );
                rule!(self, "short-division", self.make(Op::Cast(extension), ty, &[result]))
            }
            And | Or | Xor if b.as_const().is_none() => {
                let [[x], [y]] = [a, b].map(|it| {
                    self.operands_of(it, Op::Cast(CastOp::ZExt)).map_or([it], |narrow| narrow)
                });
                (bits > 1 && [x, y].map(|it| self.type_of(it)) == [Type::I1; 2]).then_some(())?;
                let truth = self.binary(op, x, y, Flags::empty());
                rule!(
                    self,
                    "logic-of-truth-values",
                    self.make(Op::Cast(CastOp::ZExt), self.type_of(a), &[truth])
                )
            }
            AShr if is_natural(a) => rule!(self, "unsigned-shift", self.binary(LShr, a, b, flags)),
            _ => self.rewrite_with_constant(op, bits, a, self.constant(b)?, flags),
        }
    }

    fn divides_in_dwords(&self, op: BinaryOp, a: Value, b: Value) -> bool {
        let (a, b) = (self.facts_of(a), self.facts_of(b));
        match op {
            // The least dword over -1 is no dword.
            SDiv | SRem => a.fits(32) && a.min > i32::MIN.into() && b.fits(32),
            _ => [a, b].iter().all(|it| it.is_natural() && it.max <= u32::MAX.into()),
        }
    }

    fn rewrite_with_constant(
        &mut self,
        op: BinaryOp,
        bits: u32,
        a: Value,
        k: i64,
        flags: Flags,
    ) -> Option<Value> {
        let (none, power) = (Flags::empty(), (k > 0 && k & (k - 1) == 0).then(|| k.ilog2().into()));
        match op {
            // The most negative number is its own negation, which turns the overflow around.
            Sub if k != Facts::any(bits).min => {
                rule!(self, "subtract-constant", self.with_constant(Add, a, -k, flags & Flags::NSW))
            }
            Mul => rule!(self, "multiply-by-shift", self.with_constant(Shl, a, power?, flags)),
            UDiv => rule!(self, "divide-by-shift", self.with_constant(LShr, a, power?, flags)),
            URem => rule!(
                self,
                "remainder-by-mask",
                self.with_constant(And, a, low_bits(power? as u32), none)
            ),
            And | Or | Xor => self.rewrite_logic(op, a, k),
            LShr if self.as_op_with_constant(a, Shl).is_some_and(|it| it.1 == k) => {
                let (source, _) = self.as_op_with_constant(a, Shl)?;
                let facts = self.facts_of(source);
                let is_whole = (1..bits.into()).contains(&k)
                    && facts.is_natural()
                    && facts.max >> (i64::from(bits) - k) == 0;
                is_whole.then_some(())?;
                rule!(self, "shift-back", source)
            }
            // Copies of an unrolled body then share one shift. Flags would be lost.
            Shl if flags.is_empty()
                && (1..bits.into()).contains(&k)
                && self.as_op_with_constant(a, Add).is_some() =>
            {
                let ((base, addend), ty) = (self.as_op_with_constant(a, Add)?, self.type_of(a));
                let amount = self.int(ty, k);
                self.find(Op::Binary(Shl), ty, [base, amount])?;
                let shifted = self.binary(Shl, base, amount, none);
                rule!(self, "share-shift", self.with_constant(Add, shifted, addend << k, none))
            }
            Shl | LShr => {
                let (source, first) = self.as_op_with_constant(a, op)?;
                let total =
                    first.checked_add(k).filter(|&it| first.min(k) > 0 && it < bits.into())?;
                rule!(self, "two-shifts", self.with_constant(op, source, total, none))
            }
            _ => None,
        }
    }

    fn rewrite_logic(&mut self, op: BinaryOp, a: Value, k: i64) -> Option<Value> {
        let (none, zeros, ty) = (Flags::empty(), self.facts_of(a).zeros, self.type_of(a));
        if op == And && zeros | k == -1 {
            return rule!(self, "mask-that-keeps-all", a);
        } else if let Some((source, first)) = self.as_op_with_constant(a, op) {
            let k = match op {
                And => first & k,
                Or => first | k,
                _ => first ^ k,
            };
            return rule!(self, "two-masks", self.with_constant(op, source, k, none));
        }
        match op {
            And => {
                let (Op::Binary(Or | Xor), [x, y]) = self.defined(a)? else { return None };
                let is_masked_out = |value| self.facts_of(value).zeros & k == k;
                let (kept, _) = [(x, y), (y, x)].into_iter().find(|it| is_masked_out(it.1))?;
                rule!(self, "mask-of-one-side", self.with_constant(And, kept, k, none))
            }
            // An address can take a constant that is added as its offset.
            Xor if k & zeros == k => {
                rule!(self, "flip-clear-bits", self.with_constant(Or, a, k, none))
            }
            Xor if k & zeros != 0 && k > 0 => {
                let flipped = self.int(ty, k & !zeros);
                self.find(Op::Binary(Xor), ty, [a, flipped])?;
                let shared = self.binary(Xor, a, flipped, none);
                rule!(self, "share-flipped-bits", self.with_constant(Or, shared, k & zeros, none))
            }
            _ => None,
        }
    }
}
