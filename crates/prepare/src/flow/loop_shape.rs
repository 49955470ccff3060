//! Gives every loop a preheader, and a single latch that is in no inner loop.

use wavec_ir::analysis::Flow;
use wavec_ir::*;

use crate::edit::{append_branch, new_phi};

/// Returns whether a block was added.
pub fn add_preheaders_and_latches(function: &mut Function, flow: &Flow) -> bool {
    let block_count = function.block_count();
    for id in flow.loops.ids() {
        let found = flow.loops[id];
        // Blocks added here are preheaders, which are outside.
        let is_inside = |from: Block| from.index() < block_count && flow.loops.contains(id, from);
        let predecessors = flow.cfg.predecessors(found.header);
        if found.preheader == Block::NONE {
            funnel(function, found.header, predecessors, |from| !is_inside(from));
        }
        if found.latch == Block::NONE {
            funnel(function, found.header, predecessors, is_inside);
        }
    }
    function.block_count() != block_count
}

/// Sends the edges into `target` from the chosen predecessors through one new block.
fn funnel(
    function: &mut Function,
    target: Block,
    predecessors: &[Block],
    is_chosen: impl Fn(Block) -> bool,
) {
    let block = function.add_block();
    for &from in predecessors.iter().filter(|&&from| is_chosen(from)) {
        let targets = function.targets_mut(function.terminator(from));
        targets.iter_mut().filter(|to| **to == target).for_each(|to| *to = block);
    }
    let mut incoming = Vec::new();
    for index in 0..function.phis(target).len() {
        let phi = function.insts(target)[index];
        incoming.clear();
        incoming.extend(function.incoming(phi).filter(|&(_, from)| is_chosen(from)));
        let mut value = incoming[0].0;
        if incoming.iter().any(|&(other, _)| other != value) {
            let merged = new_phi(function, function[phi].ty, &incoming, function[phi].loc);
            function.append(block, merged);
            value = merged.into();
        }
        function.retain_incoming(phi, |_, from| !is_chosen(from));
        function.add_incoming(phi, value, block);
    }
    append_branch(function, block, target, function[function.terminator(target)].loc);
}
