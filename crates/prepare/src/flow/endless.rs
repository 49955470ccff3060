//! Gives each loop that has no exit one that is never taken, so that every block leads to the return
//! and the return can come last.

use wavec_ir::analysis::{Flow, Loop};
use wavec_ir::*;

/// Needs every loop to have a latch. Returns whether an exit was added; it ends in `unreachable`.
pub fn add_exits(module: &mut Module, id: FuncId, flow: &Flow) -> bool {
    let (function, loops) = (&module[id], &flow.loops);
    if loops.is_empty() {
        return false;
    }
    // An inner loop always has an exit, so only the outermost ones count.
    let mut outermost = Vec::with_capacity(loops.len());
    for it in loops.ids() {
        outermost.push(loops[it].parent.map_or(it, |parent| outermost[parent.index()]));
    }
    let mut is_endless: Vec<bool> = loops.ids().map(|it| loops[it].parent.is_none()).collect();
    let mut ends = 0;
    for block in function.blocks() {
        let successors = function.successors(block);
        ends += usize::from(successors.is_empty());
        if let Some(outer) = loops.innermost(block).map(|inner| outermost[inner.index()]) {
            is_endless[outer.index()] &= successors.iter().all(|&to| loops.contains(outer, to));
        }
    }
    let endless: Vec<_> = loops.ids().filter(|it| is_endless[it.index()]).collect();
    if ends + endless.len() <= 1 {
        return false;
    }
    let always = Value::from(module.consts.bool(true));
    let function = &mut module[id];
    for Loop { header, latch, .. } in endless.iter().map(|&it| loops[it]) {
        let (branch, exit) = (function.terminator(latch), function.add_block());
        let loc = function[branch].loc;
        let end = function.create(Op::Unreachable, Type::VOID, &[], loc);
        function.append(exit, end);
        function.rewrite(branch, Op::CondBr, &[always], &[header, exit]);
    }
    !endless.is_empty()
}
