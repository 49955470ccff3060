//! Moves what a loop does not change to its preheader: computations, and loads that every iteration
//! makes from memory that the loop does not write.

use wavec_ir::analysis::{Flow, LoopId, Loops};
use wavec_ir::*;

use wavec_ir::analysis::alias::{Location, Writes};
use wavec_ir::analysis::induction::is_invariant;
use wavec_prepare::edit::{insert_all, is_speculatable};

/// How many loops an instruction may leave.
const MAX_LEVELS: usize = 8;
/// How many may leave a block that some trips skip, since all trips may skip it.
const MAX_SPECULATED: u32 = 48;

/// Whether each loop can be left other than at its latch.
fn early_exits(function: &Function, loops: &Loops) -> Vec<bool> {
    let mut has_one = vec![false; loops.len()];
    for block in function.blocks() {
        for left in function.successors(block).iter().flat_map(|&to| loops.left_between(block, to))
        {
            has_one[left.index()] |= block != loops[left].latch;
        }
    }
    has_one
}

pub fn hoist(module: &mut Module, id: FuncId, flow: &Flow) {
    let Flow { cfg, dominators, loops } = flow;
    if loops.is_empty() {
        return;
    }
    let (writes, mut moved) = (Writes::of_loops(module, &module[id], loops), Vec::new());
    let early_exits = early_exits(&module[id], loops);
    for &home in cfg.rpo().iter().filter(|&&block| loops.innermost(block).is_some()) {
        let mut speculated = 0;
        for index in 0..module[id].insts(home).len() {
            let function = &module[id];
            let inst = function.insts(home)[index];
            let always_runs = |found: LoopId, block: Block| {
                block == loops[found].header
                    || !early_exits[found.index()]
                        && dominators.dominates(block, loops[found].latch)
            };
            let is_speculated = std::cell::Cell::new(false);
            let can_leave = |found: LoopId, block: Block| {
                let (writes, always_runs) = (&writes[found.index()], always_runs(found, block));
                let is_steady_load = || {
                    matches!(function[inst].op, Op::Load(_))
                        && !writes.is_opaque
                        && Location::of(module, function, inst)
                            .is_some_and(|place| !writes.may_change(&place))
                };
                let can = function
                    .operands(inst)
                    .iter()
                    .all(|&it| is_invariant(function, loops, found, it))
                    && (is_speculatable(function, inst) || always_runs && is_steady_load());
                is_speculated.set(is_speculated.get() || can && !always_runs);
                can && (always_runs || speculated < MAX_SPECULATED)
            };
            let outward = |&block: &Block| {
                loops
                    .innermost(block)
                    .filter(|&it| can_leave(it, block))
                    .map(|it| loops[it].preheader)
            };
            let target = std::iter::successors(outward(&home), outward).take(MAX_LEVELS).last();
            let end = function.terminator(target.unwrap_or(home));
            if is_speculated.get() && speculated >= MAX_SPECULATED {
                module[id][end].flags |= Flags::RARE;
            }
            speculated += u32::from(is_speculated.get());
            if let Some(target) = target {
                moved.push((end, inst));
                module[id][inst].block = target;
            }
        }
    }
    let function = &mut module[id];
    if !moved.is_empty() {
        function.blocks().for_each(|block| function.retain_insts(block, |_, it| it.block == block));
        insert_all(function, moved);
    }
}
