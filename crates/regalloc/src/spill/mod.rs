//! Brings demand within the budget by keeping values in memory.
//!
//! Each file is spilled on its own: scalars first, because the lanes that they go to take VGPRs.
//! A walk over the blocks keeps a set of values in registers, and evicts the one whose next use is
//! furthest away. A constant is made again and never stored. Any other value is stored either once,
//! after its definition, or wherever it is evicted, whichever runs less often. So a live value that
//! is not in a register is always in its slot.

mod blocks;
mod next_use;
mod slots;
mod victims;
mod walk;

pub use slots::Area;
use wavec_mir::*;

use crate::budget::Budget;
use crate::linear::LinearRange;
use crate::{Error, Spill};

const LEAST_TO_RELOAD_EARLY: i32 = 16;

/// What spilling needs beyond the registers of temporaries.
#[derive(Debug, Default)]
pub struct Spills {
    /// The dwords of each [`Area`].
    pub dwords: [u32; 3],
    /// The first lane of the VGPR through which scalars go to scratch, if any do.
    pub staging_lane: u32,
    pub records: Vec<Spill>,
    /// The phis that became stores on their edges, for the checker.
    pub memory_phis: Vec<(BlockId, Inst)>,
}

/// Leaves `liveness` up to date.
pub fn run(
    function: &mut Function,
    liveness: &mut Liveness,
    budget: &mut Budget,
) -> Result<Spills, Error> {
    let mut spills = Spills::default();
    let mut changed = false;
    for file in [File::Scalar, File::Accumulator, File::Vector] {
        let range = (file == File::Vector).then(|| LinearRange::new(function, liveness, budget));
        let demand = match &range {
            Some(range) => range.net_demand(function, liveness)[file],
            None => liveness.max_demand()[file],
        };
        if demand <= budget.spill_limit(file).max(0) && (!budget.traits.has_calls || demand == 0) {
            continue;
        }
        let least = least_registers(function, file);
        budget.make_room(file, least)?;
        let limit = match file {
            File::Vector if demand > budget.spill_limit(file) => budget.roomy_limit().max(least),
            _ => budget.spill_limit(file),
        };
        let reloads_early = file == File::Vector
            && limit >= LEAST_TO_RELOAD_EARLY
            && !budget.traits.has_calls
            && demand - limit > budget.spare_accumulators() as i32;
        let limits = walk::Limits {
            reloads_early,
            base: limit,
            across_calls: budget.call_limit(file),
            range,
        };
        let first_record = spills.records.len();
        changed |= walk::spill_file(function, liveness, limits, file, &mut spills);
        slots::lay_out(function, file, budget, &mut spills, first_record);
        if file == File::Scalar {
            let (wave_size, [lanes, _, scratch]) =
                (function.subtarget.wave_size(), &mut spills.dwords);
            if *scratch != 0 {
                spills.staging_lane = lanes.next_multiple_of(wave_size);
                *lanes = spills.staging_lane + wave_size;
            }
            budget.linear_vgprs += lanes.div_ceil(wave_size);
        }
    }
    if changed {
        *liveness = Liveness::new(function);
    }
    Ok(spills)
}

/// The weight in `file` of the different temporaries that an instruction reads.
fn source_weight(function: &Function, inst: &Inst, file: File) -> i32 {
    let is_first =
        |index: usize| inst.srcs[..index].iter().all(|it| it.temp() != inst.srcs[index].temp());
    let temps = (0..inst.srcs.len())
        .filter(|&index| is_first(index))
        .filter_map(|index| inst.srcs[index].temp());
    temps.map(|temp| Demand::of(function.class(temp), &function.subtarget)[file]).sum()
}

/// The most that one instruction needs of `file` with everything else spilled.
fn least_registers(function: &Function, file: File) -> i32 {
    let needs = |inst: &Inst| match inst.is_phi() {
        true => function.result_demand(inst)[file],
        false => {
            let reading =
                source_weight(function, inst, file) + function.demand_before_reading(inst)[file];
            reading.max(function.result_demand(inst)[file])
        }
    };
    // Whether it plainly needs no more than `most`: each operand takes one dword at most.
    let is_small = |inst: &Inst, most: i32| {
        let is_single = |temp: Option<Temp>| temp.is_none_or(|it| function.class(it).bytes <= 4);
        (inst.srcs.len() + inst.defs.len()) as i32 <= most
            && inst.defs.iter().all(|def| def.bytes <= 4 && is_single(def.temp()))
            && inst.srcs.iter().all(|source| !source.fixed && is_single(source.temp()))
    };
    let insts = function.blocks.iter().flat_map(|block| &block.insts);
    insts.fold(0, |most, inst| if is_small(inst, most) { most } else { most.max(needs(inst)) })
}
