//! What allocation tells its caller.

use rustc_hash::FxHashSet;
use wavec_mir::*;
use wavec_target::Bank;

/// The registers that a function uses, and what did not fit in them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Allocation {
    /// One more than the highest numbered SGPR.
    pub sgprs: u32,
    pub vgprs: u32,
    pub accumulators: u32,
    pub uses_vcc: bool,
    /// One instruction needed more registers than a cap allowed, so the cap was raised.
    pub raised_cap: bool,
    pub spills: Vec<Spill>,
    /// One per bank in use, if the options ask for them.
    pub peaks: Vec<Peak>,
}

impl Allocation {
    /// What was stored from some of the banks. A value that is made again is not.
    pub fn spilled_dwords(&self, is_counted: impl Fn(Bank) -> bool) -> u32 {
        let stored = self.spills.iter().filter(|spill| spill.place != SpillPlace::Remade);
        stored.filter(|spill| is_counted(spill.bank)).map(|spill| spill.bytes.div_ceil(4)).sum()
    }
}

/// Where a spilled value waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpillPlace {
    /// Nowhere: it is a constant or one cheap operation, and is made again.
    Remade,
    /// In lanes of a VGPR.
    Lanes,
    Accumulators,
    Scratch,
}

/// A value that left its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spill {
    /// The temporary that its slot is named for.
    pub temp: Temp,
    /// The source-location id of its definition.
    pub loc: u32,
    pub bank: Bank,
    pub bytes: u32,
    pub place: SpillPlace,
    /// Counts of instructions in the code, not of executions.
    pub stores: u32,
    pub reloads: u32,
}

/// The point that wants the most registers of one bank, before any spilling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Peak {
    pub bank: Bank,
    pub registers: u32,
    /// The source-location id of the instruction there.
    pub loc: u32,
    /// For each value that is live there: the source-location id of its definition, and its bytes.
    pub live: Vec<(u32, u32)>,
}

pub fn find_peaks(function: &Function, liveness: &Liveness) -> Vec<Peak> {
    let mut locs = vec![0; function.temps.len()];
    for inst in function.blocks.iter().flat_map(|block| &block.insts) {
        inst.defs.iter().filter_map(Def::temp).for_each(|temp| locs[temp.index()] = inst.loc);
    }
    let peak = |file: File| {
        let most = Some(liveness.max_demand()[file]).filter(|&most| most != 0)?;
        let id = function.block_ids().find(|&id| liveness.demand(id).max[file] == most)?;
        let mut live: FxHashSet<Temp> = liveness.live_in(id).collect();
        let mut demand = liveness.demand(id).start[file];
        let reaches_peak = |inst: &&Inst| {
            if !inst.is_phi() {
                let effect = function.inst_demand(inst);
                if demand + effect.peak[file] == most {
                    return true;
                }
                demand += effect.change[file];
                inst.srcs
                    .iter()
                    .filter(|it| it.kill)
                    .filter_map(Operand::temp)
                    .for_each(|it| _ = live.remove(&it));
            }
            live.extend(inst.defs.iter().filter(|def| !def.dead).filter_map(Def::temp));
            false
        };
        let loc = function.block(id).insts.iter().find(reaches_peak)?.loc;
        let live = live.into_iter().filter(|&temp| function.class(temp).file() == file);
        let mut live: Vec<_> =
            live.map(|it| (locs[it.index()], function.class(it).bytes.into())).collect();
        live.sort_unstable();
        Some(Peak { bank: file.bank(), registers: most as u32, loc, live })
    };
    [File::Scalar, File::Vector, File::Accumulator].into_iter().filter_map(peak).collect()
}
