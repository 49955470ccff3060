//! Orders each block for latency, without giving up an occupancy step.
//!
//! Where a block needs more registers than full occupancy allows, it is first put in an order that
//! needs fewer. The registers that the resulting occupancy leaves free are then spent on issuing
//! loads early, and on interleaving independent ALU work.

mod early_loads;
mod interleave;
mod region;
mod thrift;

use wavec_mir::{Demand, File, Function, Liveness};

use self::region::{Region, Scratch};

/// Left free for what demand does not count: alignment, and the copies of allocation.
const VECTOR_MARGIN: i32 = 4;
const SCALAR_MARGIN: i32 = 16;
/// A shorter block has nothing to interleave.
const LEAST_TO_INTERLEAVE: usize = 5;
const ROOM_WHEN_SPILLING: i32 = 28;

/// Needs tuples to have been split, so that demand is exact.
pub fn schedule(function: &mut Function) {
    let (subtarget, liveness) = (function.subtarget, Liveness::new(function));
    let mut scratch = Scratch::new(function);
    let limits = |waves: u32| {
        let mut limits = Demand::default();
        limits[File::Vector] =
            subtarget.vgpr_budget(waves).min(subtarget.addressable_vgprs()) as i32;
        limits[File::Scalar] = subtarget.sgpr_budget(waves) as i32;
        limits
    };
    let (ample, mut most) = (limits(function.max_waves), 0);
    for id in function.block_ids() {
        let demand = liveness.demand(id);
        let mut peak = demand.max[File::Vector];
        if peak + VECTOR_MARGIN > ample[File::Vector]
            || demand.max[File::Scalar] > ample[File::Scalar]
        {
            let region = Region::new(function, id, demand.start, &mut scratch);
            let order = thrift::order(&region, ample);
            peak = region.peak(&order)[File::Vector];
            region.apply(&order, function, id);
        }
        most = most.max(peak);
    }
    let waves =
        subtarget.occupancy_with_vgprs(most as u32).clamp(function.min_waves, function.max_waves);
    let mut budget = limits(waves);
    // Where values spill anyway, a few more are a small price for loads that do not stall.
    if most > budget[File::Vector] {
        budget[File::Vector] = most + ROOM_WHEN_SPILLING;
    }
    budget[File::Vector] -= VECTOR_MARGIN;
    budget[File::Scalar] -= SCALAR_MARGIN;
    for id in function.block_ids() {
        let insts = &function.block(id).insts;
        let has_loads = insts.iter().skip(1).any(region::is_movable_load);
        if has_loads || insts.len() >= LEAST_TO_INTERLEAVE {
            let region = Region::new(function, id, liveness.demand(id).start, &mut scratch);
            let order = match has_loads {
                true => early_loads::order(&region, budget),
                false => (0..region.nodes.len() as u32).collect(),
            };
            region.apply(
                &interleave::order(&region, order, insts, budget, &subtarget),
                function,
                id,
            );
        }
    }
}
