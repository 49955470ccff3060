//! What is known of the bits of a loop's counters: the low ones that no step changes, and the high
//! ones that the exit test keeps clear.

use wavec_dag::{Known, low_bits};
use wavec_ir::{self as ir, BinaryOp, Block, Inst, IntPredicate, Op, Type};

use super::Translator;

/// How many additions may lie between a counter and a value that is derived from it.
const LONGEST_CHAIN: usize = 32;

/// A counter plus a constant.
#[derive(Clone, Copy)]
struct Ahead {
    by: u64,
    /// Signed overflow on the way would make it poison.
    is_promised: bool,
}

impl Translator<'_> {
    /// The facts about a phi, if it is in a loop header and counts up by a constant.
    pub(super) fn counter_facts(&mut self, phi: Inst) -> Option<Known> {
        let bits = match self.function[phi].ty {
            Type::I32 => 32,
            Type::I64 => 64,
            _ => return None,
        };
        let inner = self.dag.cfg.inner_loop(self.dag.block)?;
        let [preheader, latch] =
            [inner.preheader, inner.latch].map(|block| self.order.blocks()[block.index()]);
        let is_header = inner.header == self.dag.block;
        let start = self.function.incoming_from(phi, preheader).filter(|_| is_header)?;
        let (start, next) = (self.facts(start)?, self.function.incoming_from(phi, latch)?);
        let Some(step) = self.ahead_of(phi, next) else {
            // It may trail a counter that has been seen already.
            return Some(start.either(self.facts(next)?));
        };
        let steady = low_bits(step.by.trailing_zeros());
        let low = Known { zeros: start.zeros & steady, ones: start.ones & steady };
        let signed_max = low_bits(bits - 1);
        let largest = self.largest_next(phi, latch, start, step, signed_max);
        Some(largest.map_or(low, |largest| low.both(Known::at_most(largest.max(start.max())))))
    }

    /// The known bits of a value, if it has been translated.
    fn facts(&mut self, value: ir::Value) -> Option<Known> {
        let value = match self.defined(value) {
            Some(parts) => *parts.first()?,
            None => self.scalar(value).ok()?,
        };
        Some(self.dag.known(value))
    }

    fn ahead_of(&self, phi: Inst, mut value: ir::Value) -> Option<Ahead> {
        let mut ahead = Ahead { by: 0, is_promised: true };
        for _ in 0..LONGEST_CHAIN {
            let inst = value.as_inst()?;
            if inst == phi {
                return Some(ahead);
            }
            let data = &self.function[inst];
            match data.op {
                Op::Binary(BinaryOp::Add) => {
                    ahead.is_promised &= data.flags.contains(ir::Flags::NSW);
                }
                Op::Binary(BinaryOp::Or) if data.flags.contains(ir::Flags::DISJOINT) => {}
                _ => return None,
            }
            let &[term, constant] = self.function.operands(inst) else { return None };
            ahead.by += self.module.const_u64(constant).filter(|&it| it < 1 << 24)?;
            value = term;
        }
        None
    }

    /// The most that the back edge brings to a counter that stays non-negative.
    fn largest_next(
        &mut self,
        phi: Inst,
        latch: Block,
        start: Known,
        step: Ahead,
        signed_max: u64,
    ) -> Option<u64> {
        use IntPredicate::*;
        let (predicate, [tested, bound]) = self.condition_to_repeat(latch)?;
        let tested = self.ahead_of(phi, tested).filter(|it| it.by <= step.by)?;
        let bound = self.facts(bound)?;
        if start.max() > signed_max - step.by || step.by == 0 {
            return None;
        }
        let last_tested = match predicate {
            Ult | Slt => bound.max().checked_sub(1),
            Ule | Sle => Some(bound.max()),
            Ne => {
                let distance = bound.as_constant().zip(start.as_constant());
                let distance = distance.and_then(|(end, first)| end.checked_sub(first + tested.by));
                distance.filter(|it| it % step.by == 0).map(|_| bound.max().saturating_sub(step.by))
            }
            _ => None,
        };
        let largest = last_tested.map(|last| last.saturating_add(step.by - tested.by));
        // A branch on poison is undefined, so a step that is tested keeps its promise.
        let cannot_wrap = tested.is_promised && tested.by == step.by;
        largest.filter(|&it| it <= signed_max - step.by).or(cannot_wrap.then_some(signed_max))
    }

    /// The comparison that holds whenever the loop goes round again.
    fn condition_to_repeat(&self, latch: Block) -> Option<(IntPredicate, [ir::Value; 2])> {
        use IntPredicate::*;
        let (test, onward) =
            match (self.function.successors(latch), self.flow.cfg.predecessors(latch)) {
                ([_], &[before]) => (before, latch),
                _ => (latch, self.order.blocks()[self.dag.block.index()]),
            };
        let branch = self.function.terminator(test);
        let &[if_true, if_false] = self.function.targets(branch) else { return None };
        let compare =
            self.function.operands(branch)[0].as_inst().filter(|_| if_true != if_false)?;
        let Op::ICmp(predicate) = self.function[compare].op else { return None };
        let predicate = match (if_true == onward, predicate) {
            (true, _) => predicate,
            (_, Eq) => Ne,
            (_, Uge) => Ult,
            (_, Ugt) => Ule,
            (_, Sge) => Slt,
            (_, Sgt) => Sle,
            _ => return None,
        };
        Some((predicate, self.function.operands(compare).try_into().ok()?))
    }
}
