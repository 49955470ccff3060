//! Computes cheap values again at their uses, where keeping them would spill.
//!
//! A tiled kernel holds dozens of addresses that are each one operation away from a common base.
//! Keeping only the base frees a register for each, at one instruction per use.

use wavec_mir::*;
use wavec_target::{Bank, Flags, Form, op};

use super::profile::Profile;
use crate::budget::Budget;
use crate::edit::{Point, insert_all};
use crate::{Spill, SpillPlace};

/// A source's life is made longer only if so many values can share it.
const LEAST_SHARERS: u32 = 3;
/// Uses this close together read one copy.
const REUSE_DISTANCE: u32 = 12;

struct Candidate {
    temp: Temp,
    def: Point,
    /// How often it is used; none if some use cannot have a copy of its own.
    cost: Option<u64>,
    is_taken: bool,
    /// The latest copy, and where it is.
    copy: Option<(Temp, Point)>,
    copies: u32,
}

/// Whether the instruction is one integer operation on whole dwords.
fn is_cheap(function: &Function, inst: &Inst) -> bool {
    use op::*;
    let is_plain = |source: &Operand| match source.temp() {
        Some(temp) => [RegClass::V1, RegClass::S1].contains(&function.class(temp)),
        None => source.constant().is_some(),
    };
    let is_arithmetic = matches!(
        inst.opcode,
        V_ADD_NC_U32 | V_SUB_NC_U32 | V_ADD3_U32 | V_LSHL_ADD_U32 | V_ADD_LSHL_U32 | V_MAD_U32_U24
    );
    let is_logic = matches!(
        inst.opcode,
        V_AND_B32 | V_OR_B32 | V_XOR_B32 | V_OR3_B32 | V_AND_OR_B32 | V_LSHL_OR_B32 | V_XAD_U32
    );
    (is_arithmetic || is_logic || matches!(inst.opcode, V_LSHLREV_B32 | V_LSHRREV_B32 | V_BFE_U32))
        && inst.form == Form::Full
        && inst.defs[0].temp().is_some_and(|temp| function.class(temp) == RegClass::V1)
        && !inst.has_constraints(&function.subtarget)
        && inst.srcs.iter().all(is_plain)
}

fn definition(function: &Function, point: Point) -> &Inst {
    &function.block(point.block).insts[point.index as usize]
}

/// The candidates, and each temporary's place among them.
fn find(function: &Function, profile: &Profile) -> (Vec<Candidate>, Vec<u32>) {
    let (mut candidates, mut places) = (Vec::new(), vec![u32::MAX; function.temps.len()]);
    let insts = || {
        function.block_ids().flat_map(|id| {
            function.block(id).insts.iter().enumerate().map(move |(i, it)| (Point::new(id, i), it))
        })
    };
    for (def, inst) in insts().filter(|(_, inst)| is_cheap(function, inst)) {
        let Some(temp) = inst.defs[0].temp() else { continue };
        places[temp.index()] = candidates.len() as u32;
        let (cost, copy) = (Some(0), None);
        candidates.push(Candidate { temp, def, cost, is_taken: false, copy, copies: 0 });
    }
    for (point, inst) in insts() {
        for temp in inst.srcs.iter().filter_map(Operand::temp) {
            let Some(candidate) = candidates.get_mut(places[temp.index()] as usize) else {
                continue;
            };
            // After its loop, a scalar source has moved on from where some lanes left it.
            let home = profile.loops.around(candidate.def.block);
            let has_left = home.is_some_and(|it| point.block > profile.loops.all[it].latch);
            let reads_other_lanes = inst.opcode.has(Flags::CROSS_LANE)
                || inst.form.is_dpp()
                || inst.own_lanes().is_some();
            let block = function.block(point.block);
            let can_copy = block.logical && !(inst.is_phi() || has_left || reads_other_lanes);
            candidate.cost = candidate.cost.filter(|_| can_copy).map(|it| it + block.frequency());
        }
    }
    (candidates, places)
}

fn choose(
    function: &Function,
    budget: &Budget,
    profile: &mut Profile,
    candidates: &mut [Candidate],
    places: &[u32],
) {
    let limit = budget.roomy_limit() + budget.spare_accumulators() as i32;
    let helps = |profile: &Profile, temp: Temp| {
        profile.most(profile.covered(profile.lives[temp.index()]), File::Vector) > limit
    };
    let sources = |def| definition(function, def).srcs.iter().filter_map(Operand::temp);
    let mut order: Vec<usize> = (0..candidates.len())
        .filter(|&it| candidates[it].cost.is_some() && helps(profile, candidates[it].temp))
        .collect();
    let mut sharers = vec![0; places.len()];
    order
        .iter()
        .flat_map(|&it| sources(candidates[it].def))
        .for_each(|it| sharers[it.index()] += 1);
    order.sort_by_key(|&it| (sharers[candidates[it].temp.index()], candidates[it].cost));
    for index in order {
        let Candidate { temp, def, cost, .. } = candidates[index];
        let life = profile.lives[temp.index()];
        let extension = |profile: &Profile, source: Temp| {
            let end = profile.lives[source.index()].1;
            (end < life.1).then(|| profile.touched((end, life.1)))
        };
        let can_stay = |source: Temp| {
            let is_gone =
                candidates.get(places[source.index()] as usize).is_some_and(|it| it.is_taken);
            !is_gone
                && extension(profile, source).is_none_or(|more| match function.class(source).bank {
                    Bank::Scalar => {
                        profile.most(more, File::Scalar) + 8 < budget.spill_limit(File::Scalar)
                    }
                    _ => sharers[source.index()] >= LEAST_SHARERS,
                })
        };
        if cost.is_none() || !helps(profile, temp) || !sources(def).all(can_stay) {
            continue;
        }
        candidates[index].is_taken = true;
        profile.add(profile.covered(life), File::Vector, -1);
        for source in sources(def) {
            if let Some(more) = extension(profile, source) {
                profile.add(more, function.class(source).file(), 1);
                profile.lives[source.index()].1 = life.1;
            }
            if let Some(base) = candidates.get_mut(places[source.index()] as usize) {
                base.cost = None;
            }
        }
    }
}

pub fn at_uses(function: &mut Function, liveness: &Liveness, budget: &Budget) -> Vec<Spill> {
    let mut profile = Profile::new(function, liveness);
    let (mut candidates, places) = find(function, &profile);
    choose(function, budget, &mut profile, &mut candidates, &places);
    if !candidates.iter().any(|it| it.is_taken) {
        return Vec::new();
    }
    let mut insertions = Vec::new();
    for id in function.block_ids() {
        for index in 0..function.block(id).insts.len() {
            let point = Point::new(id, index);
            for operand in 0..definition(function, point).srcs.len() {
                let source = definition(function, point).srcs[operand].temp();
                let candidate =
                    source.and_then(|it| candidates.get_mut(places[it.index()] as usize));
                let Some(candidate) = candidate.filter(|it| it.is_taken) else { continue };
                let is_near = |&(_, at): &(Temp, Point)| {
                    at.block == id && at.index + REUSE_DISTANCE > point.index
                };
                let (copy, _) = candidate.copy.filter(is_near).unwrap_or_else(|| {
                    let mut inst = definition(function, candidate.def).clone();
                    let copy = function.new_temp(RegClass::V1);
                    inst.defs[0].set_temp(copy);
                    insertions.push((point, inst));
                    candidate.copies += 1;
                    *candidate.copy.insert((copy, point))
                });
                function.block_mut(id).insts[index].srcs[operand].set_temp(copy);
            }
        }
    }
    let record = |it: &Candidate| Spill {
        temp: it.temp,
        loc: definition(function, it.def).loc,
        bank: Bank::Vector,
        bytes: 4,
        place: SpillPlace::Remade,
        stores: 0,
        reloads: it.copies,
    };
    let records = candidates.iter().filter(|it| it.is_taken).map(record).collect();
    insert_all(function, insertions);
    let is_gone = |def: &Def| {
        let place = def.temp().and_then(|temp| places.get(temp.index()));
        place.and_then(|&it| candidates.get(it as usize)).is_some_and(|it| it.is_taken)
    };
    for block in &mut function.blocks {
        block.insts.retain(|inst| !inst.defs.first().is_some_and(is_gone));
    }
    records
}
