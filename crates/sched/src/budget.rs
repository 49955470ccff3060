//! Chooses how many registers to spend on early loads.
//!
//! A SIMD hides latency with all of its waves. So an occupancy step is given up only where each wave
//! gets faster by more than the share of the waves that is lost, or where those that are left still
//! keep CDNA's matrix unit busy.

use wavec_mir::{BlockId, Demand, File, Function};
use wavec_target::Unit;

use super::region::{Kind, Region};
use super::{early_loads, replay};

/// Left free for what demand does not count: alignment, and the copies of allocation.
pub(super) const VECTOR_MARGIN: i32 = 4;
const SCALAR_MARGIN: i32 = 16;
const ROOM_WHEN_SPILLING: i32 = 44;
/// How many lower occupancies are tried.
const MOST_STEPS: usize = 4;

/// The registers of each file that still allow `waves`.
pub(super) fn limits(function: &Function, waves: u32) -> Demand {
    let (subtarget, mut limits) = (&function.subtarget, Demand::default());
    limits[File::Vector] = subtarget.vgpr_budget(waves).min(subtarget.addressable_vgprs()) as i32;
    limits[File::Scalar] = subtarget.sgpr_budget(waves) as i32;
    limits
}

/// What a block may use at `waves`, in a function that needs `most` vector registers in any order.
pub(super) fn for_waves(function: &Function, waves: u32, most: i32) -> Demand {
    let mut budget = limits(function, waves);
    // Where values spill anyway, a few more are a small price for loads that do not stall.
    // The price is smaller still where they spill to accumulator registers.
    if most > budget[File::Vector] {
        budget[File::Vector] =
            most + ROOM_WHEN_SPILLING * if function.subtarget.has_accumulators() { 2 } else { 1 };
    }
    let kept = if function.subtarget.may_replay() { replay::MOST_KEPT as i32 / 2 } else { 0 };
    budget[File::Vector] -= VECTOR_MARGIN + kept;
    budget[File::Scalar] -= SCALAR_MARGIN;
    budget
}

/// A block with loads, and its order for the occupancy chosen so far.
pub(super) struct Plan {
    pub block: BlockId,
    pub region: Region,
    pub order: early_loads::Order,
}

/// Lowers `waves` where that pays, and gives the plans the orders that go with the result.
pub(super) fn trade(function: &Function, plans: &mut [Plan], waves: u32, most: i32) -> u32 {
    if !plans.iter().any(|plan| plan.order.was_cramped) {
        return waves;
    }
    let weight = |block| 8u64.pow(function.block(block).loop_depth.min(4));
    let time = |plan: &Plan, order: &early_loads::Order| {
        weight(plan.block) * waits(&plan.region, &order.nodes).sum::<u64>()
    };
    let issue: u64 =
        function.block_ids().map(|it| weight(it) * function.block(it).insts.len() as u64).sum();
    let mut times: Vec<u64> = plans.iter().map(|plan| time(plan, &plan.order)).collect();
    let (mut best, mut best_time) = (waves, issue + times.iter().sum::<u64>());
    // More registers cannot remove a cramped block's first wait.
    let least = |(plan, &time): (&Plan, &u64)| match plan.order.was_cramped {
        true => weight(plan.block) * first_stall(&plan.region, &plan.order.nodes),
        false => time,
    };
    let least_time = issue + plans.iter().zip(&times).map(least).sum::<u64>();
    let mut insts = function.blocks.iter().flat_map(|block| &block.insts);
    let has_matrices =
        function.subtarget.has_mfma() && insts.any(|inst| inst.opcode.info().unit == Unit::Matrix);
    // What a shader takes is also lost to the other stages that share its SIMD.
    let fewest = function.min_waves.max(if function.shader.is_some() { waves * 3 / 4 } else { 0 });
    let step_down = |&waves: &u32| {
        let own = limits(function, waves)[File::Vector];
        (fewest..waves).rev().find(|&it| limits(function, it)[File::Vector] > own + own / 9)
    };
    for fewer in std::iter::successors(Some(waves), step_down).skip(1).take(MOST_STEPS) {
        let pays = |time: u64| {
            let lost = if has_matrices && issue * u64::from(fewer) >= time { fewer } else { best };
            time * u64::from(lost) * 21 < best_time * u64::from(fewer) * 20
        };
        if !pays(least_time) {
            break;
        }
        let budget = for_waves(function, fewer, most);
        let orders: Vec<_> = (plans.iter())
            .map(|plan| plan.order.was_cramped.then(|| early_loads::order(&plan.region, budget)))
            .collect();
        for (index, order) in orders.iter().enumerate() {
            times[index] = order.as_ref().map_or(times[index], |order| time(&plans[index], order));
        }
        let total = issue + times.iter().sum::<u64>();
        if pays(total) {
            (best, best_time) = (fewer, total);
            for (plan, order) in plans.iter_mut().zip(orders) {
                order.into_iter().for_each(|order| plan.order = order);
            }
        }
    }
    best
}

fn latency(unit: Unit) -> u64 {
    match unit {
        Unit::Vmem => 300,
        _ => 40,
    }
}

fn first_stall(region: &Region, order: &[u32]) -> u64 {
    waits(region, order).find(|&cycles| cycles != 0).unwrap_or(0)
}

/// The cycles that one wave waits for loads before each node, at one instruction a cycle.
fn waits(region: &Region, order: &[u32]) -> impl Iterator<Item = u64> {
    let (mut ready, mut clock) = (vec![0; region.nodes.len()], 0);
    order.iter().map(move |&node| {
        let producers = region.producers(node).filter(|_| !region.fills_in(node));
        let wait = producers.map(|it| ready[it as usize]).fold(clock, u64::max) - clock;
        clock += wait + 1;
        if let Kind::Load(_, unit) = region.nodes[node as usize].kind {
            ready[node as usize] = clock + latency(unit);
        }
        wait
    })
}
