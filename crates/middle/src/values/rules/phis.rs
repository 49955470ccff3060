//! Finds the variables of a loop that never change, or that repeat another.

use wavec_ir::*;

use super::{Sweep, rule};
use crate::suppose::evaluate;

/// How many of a loop's other phis a counter is compared with.
const MAX_COUNTERS: usize = 16;

impl Sweep<'_> {
    pub(super) fn rewrite_phi(&mut self, phi: Inst) -> Option<Value> {
        self.flow.loops.headed_by(self.block)?;
        self.width(self.function[phi].ty)?;
        self.same_counter(phi).or_else(|| self.steady_value(phi))
    }

    /// Such is the index into a ring of one buffer.
    fn steady_value(&mut self, phi: Inst) -> Option<Value> {
        let values = self.function.operands(phi);
        let start = *values.iter().find(|&&it| self.constant(it).is_some())?;
        let Module { types, consts, .. } = &mut *self.module;
        let comes_back = |&it: &Value| {
            evaluate(types, consts, self.function, &[(phi, start)], it) == Some(start)
        };
        values.iter().all(comes_back).then_some(())?;
        rule!(self, "steady-variable", start)
    }

    /// An earlier phi that starts and steps as this one does, and is no more often poison.
    fn same_counter(&mut self, phi: Inst) -> Option<Value> {
        let (start, next, step) = self.as_counter(phi)?;
        let is_same = |&other: &Inst| {
            let found = self.as_counter(other).filter(|it| (it.0, it.2) == (start, step))?;
            self.function[next].flags.contains(self.function[found.1].flags).then_some(other)
        };
        let other = self.function.insts(self.block).iter().take(MAX_COUNTERS).find_map(is_same)?;
        rule!(self, "same-counter", other.into())
    }
}
