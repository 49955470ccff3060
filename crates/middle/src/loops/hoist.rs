//! Moves what a loop does not change to its preheader: computations, and loads that every iteration
//! makes from memory that the loop does not write.

use wavec_ir::analysis::{Flow, LoopId};
use wavec_ir::*;

use wavec_ir::analysis::alias::{Location, Writes};
use wavec_ir::analysis::induction::is_invariant;
use wavec_prepare::edit::{insert_all, is_speculatable};

/// How many loops an instruction may leave.
const MAX_LEVELS: usize = 8;

#[derive(Clone, Default)]
struct Summary {
    writes: Writes,
    has_early_exit: bool,
}

fn summarize(module: &Module, function: &Function, flow: &Flow) -> Vec<Summary> {
    let loops = &flow.loops;
    let mut summaries = vec![Summary::default(); loops.len()];
    for (block, id) in function.blocks().filter_map(|it| Some((it, loops.innermost(it)?))) {
        function
            .insts(block)
            .iter()
            .for_each(|&it| summaries[id.index()].writes.note(module, function, it));
        for left in function.successors(block).iter().flat_map(|&to| loops.left_between(block, to))
        {
            summaries[left.index()].has_early_exit |= block != loops[left].latch;
        }
    }
    for (id, parent) in loops.ids().rev().filter_map(|id| Some((id, loops[id].parent?))) {
        let inner = summaries[id.index()].writes.clone();
        summaries[parent.index()].writes.include(&inner);
    }
    summaries
}

pub fn hoist(module: &mut Module, id: FuncId, flow: &Flow) {
    let Flow { cfg, dominators, loops } = flow;
    if loops.is_empty() {
        return;
    }
    let (summaries, mut moved) = (summarize(module, &module[id], flow), Vec::new());
    for &home in cfg.rpo().iter().filter(|&&block| loops.innermost(block).is_some()) {
        for index in 0..module[id].insts(home).len() {
            let function = &module[id];
            let inst = function.insts(home)[index];
            let can_leave = |found: LoopId, block: Block| {
                let Summary { writes, has_early_exit } = &summaries[found.index()];
                let always_runs = block == loops[found].header
                    || !has_early_exit && dominators.dominates(block, loops[found].latch);
                let is_steady_load = || {
                    matches!(function[inst].op, Op::Load(_))
                        && !writes.is_opaque
                        && Location::of(module, function, inst)
                            .is_some_and(|place| !writes.may_change(&place))
                };
                function.operands(inst).iter().all(|&it| is_invariant(function, loops, found, it))
                    && (is_speculatable(function, inst) || always_runs && is_steady_load())
            };
            let outward = |&block: &Block| {
                loops
                    .innermost(block)
                    .filter(|&it| can_leave(it, block))
                    .map(|it| loops[it].preheader)
            };
            let target = std::iter::successors(outward(&home), outward).take(MAX_LEVELS).last();
            if let Some(target) = target {
                moved.push((function.terminator(target), inst));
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
