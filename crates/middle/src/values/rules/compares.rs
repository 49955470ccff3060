//! Decides comparisons, and simplifies selects.

use wavec_ir::IntPredicate::*;
use wavec_ir::*;

use super::super::facts::Facts;
use super::{Sweep, rule};

/// Whether the predicate holds of all such numbers.
fn always_holds(predicate: IntPredicate, a: Facts, b: Facts) -> bool {
    let have_one_sign = a.is_natural() && b.is_natural() || a.max < 0 && b.max < 0;
    let sets_a_clear_bit = |a: Facts, b: Facts| a.single().is_some_and(|it| it & b.zeros != 0);
    match predicate {
        Eq => a.single().is_some() && a.single() == b.single(),
        Ne => a.max < b.min || b.max < a.min || sets_a_clear_bit(a, b) || sets_a_clear_bit(b, a),
        Slt => a.max < b.min,
        Sle => a.max <= b.min,
        Ult | Ule if a.is_natural() && b.max < 0 => true,
        Ult => have_one_sign && a.max < b.min,
        Ule => have_one_sign && a.max <= b.min,
        _ => always_holds(predicate.swapped(), b, a),
    }
}

impl Sweep<'_> {
    pub(super) fn truth(&mut self, holds: bool) -> Value {
        self.module.consts.bool(holds).into()
    }

    fn not(&mut self, condition: Value) -> Value {
        self.with_constant(BinaryOp::Xor, condition, -1, Flags::empty())
    }

    pub(super) fn rewrite_compare(
        &mut self,
        predicate: IntPredicate,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        self.width(self.type_of(a))?;
        if a.as_const().is_some() && b.as_const().is_none() {
            return rule!(
                self,
                "constant-last",
                self.make(Op::ICmp(predicate.swapped()), Type::I1, &[b, a])
            );
        }
        let (of_a, of_b) = (self.facts_of(a), self.facts_of(b));
        for (predicate, holds) in [(predicate, true), (predicate.negated(), false)] {
            if always_holds(predicate, of_a, of_b) {
                return rule!(self, "compare-by-bounds", self.truth(holds));
            }
        }
        if !self.conditions.is_empty()
            && let Some(opposite) = self.find(Op::ICmp(predicate.negated()), Type::I1, [a, b])
            && let Some(known) = self.facts_of(opposite).single()
        {
            return rule!(self, "opposite-is-known", self.truth(known == 0));
        } else if predicate == Ult
            && let Some(truth) = self.is_among_whole_groups(a, b)
        {
            return Some(truth);
        } else if matches!(predicate, Slt | Ult | Sge | Uge)
            && let Some(truth) = self.is_in_same_group(a, b)
        {
            return Some(if matches!(predicate, Slt | Ult) { truth } else { self.truth(false) });
        }
        let Some(k) = self.constant(b) else {
            return self
                .compare_sums(predicate, a, b)
                .or_else(|| self.compare_extended(predicate, a, b));
        };
        if let Some([condition]) = self.operands_of(a, Op::Cast(CastOp::ZExt))
            && self.type_of(condition) == Type::I1
            && matches!((predicate, k), (Eq | Ne, 0 | 1))
        {
            let is_itself = (predicate == Eq) == (k == 1);
            return rule!(
                self,
                "compare-truth-value",
                if is_itself { condition } else { self.not(condition) }
            );
        }
        let [condition, x, y] = self.operands_of(a, Op::Select)?;
        self.constant(x).and(self.constant(y))?;
        let [x, y] = [x, y].map(|arm| self.make(Op::ICmp(predicate), Type::I1, &[arm, b]));
        rule!(self, "compare-constant-arms", self.make(Op::Select, Type::I1, &[condition, x, y]))
    }

    /// C++ widens what is narrower than `int` before it compares.
    fn compare_extended(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
        let ([x], [y]) = (
            self.operands_of(a, Op::Cast(CastOp::SExt))?,
            self.operands_of(b, Op::Cast(CastOp::SExt))?,
        );
        (self.type_of(x) == self.type_of(y) && self.type_of(x) != Type::I1).then_some(())?;
        rule!(self, "compare-before-extension", self.make(Op::ICmp(predicate), Type::I1, &[x, y]))
    }

    /// A term that both sides have does not change their order, unless a sum wraps.
    fn compare_sums(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
        let needed = match predicate {
            Eq | Ne => Flags::empty(),
            Slt | Sle | Sgt | Sge => Flags::NSW,
            _ => Flags::NUW,
        };
        let terms = |sum: Value| {
            self.operands_of::<2>(sum, Op::Binary(BinaryOp::Add)).filter(|_| {
                sum.as_inst().is_some_and(|it| self.function[it].flags.contains(needed))
            })
        };
        let (left, right) = (terms(a)?, terms(b)?);
        let (x, y) = [(0, 0), (0, 1), (1, 0), (1, 1)]
            .into_iter()
            .find(|&(x, y)| left[x] == right[y] && left[x].as_const().is_none())?;
        rule!(
            self,
            "compare-without-shared-term",
            self.make(Op::ICmp(predicate), Type::I1, &[left[1 - x], right[1 - y]])
        )
    }

    /// Whether `phi` is `other` wherever a branch on `condition` has not gone to its target number `side`.
    fn is_otherwise(&self, phi: Value, other: Value, condition: Value, side: usize) -> Option<()> {
        let (function, phi) = (&*self.function, phi.as_inst()?);
        let merge = (function[phi].op == Op::Phi).then_some(function[phi].block)?;
        let head = self.flow.dominators.idom(merge)?;
        let branch = function.terminator(head);
        let is_the_branch =
            function[branch].op == Op::CondBr && function.operands(branch) == [condition];
        let (&arm, &bypass) =
            (function.targets(branch).get(side)?, function.targets(branch).get(1 - side)?);
        let is_from_arm = |from: Block| {
            self.flow.cfg.predecessors(arm) == [head] && self.flow.dominators.dominates(arm, from)
        };
        let agrees =
            |(value, from): (Value, Block)| value == other || arm != merge && is_from_arm(from);
        let is_in_step = self.flow.loops.innermost(head) == self.flow.loops.innermost(merge)
            && function.operands(phi).len() == 2;
        (is_the_branch && bypass == merge && is_in_step && function.incoming(phi).all(agrees))
            .then_some(())
    }

    pub(super) fn rewrite_select(
        &mut self,
        condition: Value,
        a: Value,
        b: Value,
        flags: Flags,
    ) -> Option<Value> {
        if let Some((positive, -1)) = self.as_op_with_constant(condition, BinaryOp::Xor) {
            let swapped = self.make_with(Op::Select, self.type_of(a), &[positive, b, a], flags);
            return rule!(self, "select-by-negation", swapped);
        }
        if let Some(phi) = [(a, b, 0), (b, a, 1)]
            .into_iter()
            .find(|&(phi, other, side)| self.is_otherwise(phi, other, condition, side).is_some())
        {
            return rule!(self, "choice-made-by-branch", phi.0);
        }
        if let Some((Op::ICmp(predicate), compared)) = self.defined::<2>(condition)
            && (compared == [a, b] || compared == [b, a])
            && self.type_of(a) == Type::I32
        {
            let extremum = match if compared[0] == a { predicate } else { predicate.swapped() } {
                Slt | Sle => Intrinsic::Smin,
                Sgt | Sge => Intrinsic::Smax,
                Ult | Ule => Intrinsic::Umin,
                Ugt | Uge => Intrinsic::Umax,
                Eq | Ne => return None,
            };
            return rule!(
                self,
                "choice-of-extremum",
                self.make(Op::Intrinsic(extremum), Type::I32, &[a, b])
            );
        }
        match (self.type_of(a), self.constant(a)?, self.constant(b)?) {
            (Type::I1, first, _) => {
                rule!(
                    self,
                    "select-truth-values",
                    if first == 0 { self.not(condition) } else { condition }
                )
            }
            _ => None,
        }
    }
}
