//! What the branches on the way to a block say of values.

use rustc_hash::FxHashMap;
use wavec_ir::*;

use super::Sweep;
use super::facts::Facts;

/// How deeply a condition is taken apart.
const MAX_DEPTH: u32 = 3;

#[derive(Default)]
pub struct Conditions {
    facts: FxHashMap<Value, Facts>,
    /// What each block on the way has overwritten.
    undo: Vec<(Block, Value, Option<Facts>)>,
}

impl Conditions {
    pub fn is_empty(&self) -> bool {
        self.undo.is_empty()
    }

    pub fn about(&self, value: Value) -> Option<Facts> {
        if self.is_empty() || value.as_const().is_some() {
            return None;
        }
        self.facts.get(&value).copied()
    }
}

impl Sweep<'_> {
    pub(super) fn enter_conditions(&mut self) {
        let (Conditions { facts, undo }, block) = (&mut self.conditions, self.block);
        while let Some((_, value, old)) =
            undo.pop_if(|it| !self.flow.dominators.dominates(it.0, block))
        {
            match old {
                Some(old) => facts.insert(value, old),
                None => facts.remove(&value),
            };
        }
        let &[from] = self.flow.cfg.predecessors(block) else { return };
        let branch = self.function.terminator(from);
        if self.function[branch].op == Op::CondBr {
            let holds = self.function.targets(branch)[0] == block;
            self.suppose(self.function.operands(branch)[0], holds, 0);
        }
    }

    /// The constant that the conditions make of `value`.
    pub(super) fn decided_value(&mut self, value: Value) -> Option<Value> {
        let only = self.conditions.about(value)?.single()?;
        Some(self.int(self.type_of(value), only))
    }

    fn narrow(&mut self, value: Value, facts: Facts) {
        let before = self.facts_of(value);
        if value.as_const().is_none() && before.both(facts) != before {
            let old = self.conditions.facts.insert(value, before.both(facts));
            self.conditions.undo.push((self.block, value, old));
            if let Some((Op::Cast(CastOp::ZExt | CastOp::SExt), [source])) = self.defined(value)
                && self
                    .width(self.type_of(source))
                    .is_some_and(|bits| before.both(facts).fits(bits))
            {
                self.narrow(source, before.both(facts));
            }
        }
    }

    fn suppose(&mut self, condition: Value, holds: bool, depth: u32) {
        self.narrow(condition, Facts::exactly(-i64::from(holds)));
        let Some(inst) = condition.as_inst().filter(|_| depth < MAX_DEPTH) else { return };
        let is = |value: Value, truth: bool| self.constant(value) == Some(-i64::from(truth));
        let parts = match (self.function[inst].op, self.function.operands(inst)) {
            (Op::ICmp(predicate), &[a, b]) if self.width(self.type_of(a)).is_some() => {
                let predicate = if holds { predicate } else { predicate.negated() };
                self.suppose_order(predicate, a, b);
                return self.suppose_order(predicate.swapped(), b, a);
            }
            (Op::Binary(BinaryOp::Xor), &[a, b]) if is(b, true) => {
                return self.suppose(a, !holds, depth + 1);
            }
            (Op::Binary(BinaryOp::And), &[a, b]) if holds => [a, b],
            (Op::Binary(BinaryOp::Or), &[a, b]) if !holds => [a, b],
            (Op::Select, &[a, b, otherwise]) if holds && is(otherwise, false) => [a, b],
            (Op::Select, &[a, then, b]) if !holds && is(then, true) => [a, b],
            _ => return,
        };
        parts.into_iter().for_each(|part| self.suppose(part, holds, depth + 1));
    }

    /// Narrows `a`, of which `a predicate b` holds.
    fn suppose_order(&mut self, predicate: IntPredicate, a: Value, b: Value) {
        use IntPredicate::*;
        let (own, other) = (self.facts_of(a), self.facts_of(b));
        let (min, max) = match predicate {
            Eq => return self.narrow(a, other),
            Ne if other.single() == Some(own.min) => (own.min.saturating_add(1), own.max),
            Slt => (own.min, other.max.saturating_sub(1)),
            Sle => (own.min, other.max),
            Ult if other.is_natural() => (0, other.max - 1),
            Ule if other.is_natural() => (0, other.max),
            Ugt | Uge if !own.is_natural() => return,
            Sgt | Ugt => (other.min.saturating_add(1), own.max),
            Sge | Uge => (other.min, own.max),
            _ => return,
        };
        self.narrow(a, Facts { min, max, zeros: 0 });
    }
}
