//! Orders each block for latency.
//!
//! Where a block needs more registers than full occupancy allows, it is first put in an order that
//! needs fewer. The registers that the resulting occupancy leaves free are then spent on issuing
//! loads early, and on interleaving independent ALU work.

mod budget;
mod early_loads;
mod fewer_registers;
mod groups;
mod interleave;
mod region;
mod replay;

use wavec_mir::{BlockId, File, Function, Liveness};

use self::budget::{Plan, VECTOR_MARGIN};
use self::region::{Region, Scratch};

/// A shorter block has nothing to interleave.
const LEAST_TO_INTERLEAVE: usize = 5;

/// Needs tuples to have been split, so that demand is exact. Leaves `liveness` up to date.
pub fn schedule(function: &mut Function, liveness: &mut Liveness) {
    let subtarget = function.subtarget;
    let mut has_changed = vec![false; function.blocks.len()];
    let mut scratch = Scratch::new(function);
    let (ample, mut most) = (budget::limits(function, function.max_waves), 0);
    let mut is_grouped = vec![false; function.blocks.len()];
    function.follows_groups = true;
    for id in function.block_ids() {
        let demand = liveness.demand(id);
        let mut peak = demand.max[File::Vector];
        if function.block(id).insts.iter().any(groups::is_hint) {
            let region = Region::new(function, id, demand.start, &mut scratch);
            let asked = order_as_asked(function, id, &region);
            is_grouped[id.index()] = asked.is_some();
            function.follows_groups &= asked.is_some();
            if let Some(order) = asked {
                has_changed[id.index()] = region.apply(&order, function, id);
                most = most.max(region.peak(&order)[File::Vector]);
                continue;
            }
        }
        if peak + VECTOR_MARGIN > ample[File::Vector]
            || demand.max[File::Scalar] > ample[File::Scalar]
        {
            let region = Region::new(function, id, demand.start, &mut scratch);
            let (order, its_peak) = fewer_registers::order(&region, ample);
            peak = its_peak[File::Vector];
            has_changed[id.index()] = region.apply(&order, function, id);
        }
        most = most.max(peak);
    }
    let waves =
        subtarget.occupancy_with_vgprs(most as u32).clamp(function.min_waves, function.max_waves);
    let has_loads = |function: &Function, id| {
        function
            .block(id)
            .insts
            .iter()
            .skip(1)
            .any(|it| region::is_movable_load(it) || region::needs_own_rounding(it))
    };
    let first_budget = budget::for_waves(function, waves, most);
    let plan = |block| {
        let region = Region::new(function, block, liveness.demand(block).start, &mut scratch);
        Plan { block, order: early_loads::order(&region, first_budget), region }
    };
    let mut plans: Vec<_> = function
        .block_ids()
        .filter(|&id| !is_grouped[id.index()] && has_loads(function, id))
        .map(plan)
        .collect();
    // Allocation may use all that this occupancy leaves, rather than move a load's result.
    function.max_waves = budget::trade(function, &mut plans, waves, most);
    let budget = budget::for_waves(function, function.max_waves, most);
    let mut plans = plans.into_iter().peekable();
    for id in function.block_ids() {
        let insts = &function.block(id).insts;
        let (region, order) = match plans.next_if(|plan| plan.block == id) {
            Some(plan) => (plan.region, plan.order.nodes),
            None if insts.len() < LEAST_TO_INTERLEAVE || is_grouped[id.index()] => continue,
            None => {
                let region = Region::new(function, id, liveness.demand(id).start, &mut scratch);
                let order = (0..region.nodes.len() as u32).collect();
                (region, order)
            }
        };
        let order = interleave::order(&region, order, insts, budget, &subtarget);
        has_changed[id.index()] |= region.apply(&order, function, id);
    }
    if subtarget.may_replay() {
        replay::keep_addresses(function, &mut has_changed);
    }
    liveness.revisit(function, function.block_ids().filter(|id| has_changed[id.index()]));
}

/// The order that a block's hints ask for, unless it would spill.
fn order_as_asked(function: &Function, id: BlockId, region: &Region) -> Option<Vec<u32>> {
    let subtarget = function.subtarget;
    let most = subtarget.vgpr_budget(function.min_waves) as i32 - VECTOR_MARGIN;
    groups::order(region, &function.block(id).insts)
        .filter(|it| region.peak(it)[File::Vector] <= most)
}
