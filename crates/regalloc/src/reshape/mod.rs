//! Rewrites on SSA that make a function easier to allocate.

mod accumulators;
mod arguments;
mod halves;
mod profile;
mod recompute;
mod tuple_phis;
mod tuples;

use wavec_mir::{File, Function, Liveness};
use wavec_target::op;

use crate::budget::{Budget, Traits};
use crate::{Error, Options, Spill};

/// What is known of a function whose operands are in the form that allocation needs. It holds for
/// as long as instructions only move within their blocks, and `liveness` follows them.
pub struct Survey {
    pub(crate) traits: Traits,
    pub liveness: Liveness,
}

impl Survey {
    /// Brings the operands into that form.
    pub fn new(function: &mut Function) -> Self {
        Survey { traits: tuples::normalize(function), liveness: Liveness::new(function) }
    }

    /// A split that has moved above another reader of its tuple would have to copy the parts.
    pub(crate) fn still_suits(&self, function: &Function) -> bool {
        let mut insts = function.blocks.iter().flat_map(|block| &block.insts);
        !insts.any(|inst| inst.opcode == op::P_SPLIT_VECTOR && !inst.srcs[0].kill)
    }

    pub(crate) fn check(&self, function: &Function) -> Result<(), Error> {
        let mut copy = function.clone();
        let fresh = Liveness::new(&mut copy);
        let is_same = |id| fresh.demand(id) == self.liveness.demand(id);
        match copy == *function && function.block_ids().all(is_same) {
            true => Ok(()),
            false => Err(Error::new("internal error: liveness is out of date")),
        }
    }
}

/// Reads parts of tuples in place, and splits tuples whose parts die at different times. Allocation
/// does this itself; doing it earlier makes demand exact. First, matrix results that phis carry in
/// pieces are joined up, and halves that are packed are written in place.
pub fn split_tuples(function: &mut Function) -> Survey {
    tuple_phis::join(function);
    halves::write_in_place(function);
    Survey::new(function)
}

/// Lowers a demand for VGPRs that is above the budget, in the ways that cost less than spilling.
/// Leaves `liveness` and `traits` up to date, and returns what is now computed again at its uses.
pub fn relieve(
    function: &mut Function,
    liveness: &mut Liveness,
    traits: &mut Traits,
    options: &Options,
) -> Vec<Spill> {
    let mut budget = Budget::new(function, options, traits, 0);
    let is_over = |budget: &Budget, spare: u32| {
        budget.traits.demand[File::Vector] > budget.spill_limit(File::Vector) + spare as i32
    };
    if budget.follows_convention && arguments::copy_crowded(function, &budget) {
        *liveness = Liveness::new(function);
        traits.demand = liveness.max_demand();
        budget = Budget::new(function, options, traits, 0);
    }
    let has_moved = match function.subtarget.has_separate_accumulators() {
        true => accumulators::take_sums(function, liveness, traits.has_calls),
        false => is_over(&budget, 0) && accumulators::take_matrices(function, liveness, &budget),
    };
    if has_moved {
        *liveness = Liveness::new(function);
        (traits.demand, traits.needs_scratch_vgpr) = (liveness.max_demand(), true);
        budget = Budget::new(function, options, traits, 0);
    }
    if !is_over(&budget, budget.spare_accumulators()) {
        return Vec::new();
    }
    let remade = recompute::at_uses(function, liveness, &budget);
    if !remade.is_empty() {
        *liveness = Liveness::new(function);
        traits.demand = liveness.max_demand();
    }
    remade
}
