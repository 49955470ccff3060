//! Makes two loops of a short one whose header branches on what the loop does not change, where that
//! is its only branch. Each is then one block, in which loads can overlap.

use rustc_hash::FxHashMap;
use wavec_ir::analysis::induction::is_invariant;
use wavec_ir::analysis::{BlockOrder, Flow, LoopId, Uniformity};
use wavec_ir::*;

const MAX_SIZE: usize = 128;

/// Returns whether there was such a loop. The function then needs tidying.
pub fn unswitch(module: &mut Module, id: FuncId, flow: &Flow) -> bool {
    let mut plans: Vec<_> = flow.loops.ids().filter_map(|it| plan(&module[id], flow, it)).collect();
    if !plans.is_empty() {
        // Lanes that disagree would run the two loops in turn.
        let uniformity = Uniformity::new(module, &module[id], flow, &BlockOrder::new(flow));
        plans.retain(|(_, blocks)| !uniformity.is_divergent_branch(&module[id], blocks[0]));
    }
    plans.iter().for_each(|(found, blocks)| split(&mut module[id], flow, *found, blocks));
    !plans.is_empty()
}

/// The loop's blocks, header first.
fn plan(function: &Function, flow: &Flow, id: LoopId) -> Option<(LoopId, Vec<Block>)> {
    let (header, latch) = (flow.loops[id].header, flow.loops[id].latch);
    let &[condition] = function.operands(function.terminator(header)) else { return None };
    (header != latch && is_invariant(function, &flow.loops, id, condition)).then_some(())?;
    let arms = function.successors(header).iter().copied().filter(|&it| it != latch);
    arms.clone().all(|arm| function.successors(arm) == [latch]).then_some(())?;
    let blocks: Vec<Block> = [header].into_iter().chain(arms).chain([latch]).collect();
    let ops = || blocks.iter().flat_map(|&it| function.insts(it)).map(|&it| function[it].op);
    let is_plain = |op: Op| {
        op.is_pure()
            || op == Op::Phi
            || op.is_terminator()
            || matches!(op, Op::Load(it) | Op::Store(it) if it.is_simple())
    };
    let pays = ops().nth(MAX_SIZE).is_none()
        && ops().all(is_plain)
        && ops().any(|it| matches!(it, Op::Load(_)));
    pays.then_some((id, blocks))
}

fn split(function: &mut Function, flow: &Flow, id: LoopId, blocks: &[Block]) {
    let found = flow.loops[id];
    let twins: FxHashMap<Block, Block> =
        blocks.iter().map(|&it| (it, function.add_block())).collect();
    let mut copies = FxHashMap::<Value, Inst>::default();
    for block in blocks {
        for inst in function.insts(*block).to_vec() {
            let copy = function.duplicate(inst);
            function.append(twins[block], copy);
            copies.insert(inst.into(), copy);
        }
    }
    let copy_of = |value: Value| copies.get(&value).map_or(value, |&it| it.into());
    for &copy in copies.values() {
        function.operands_mut(copy).iter_mut().for_each(|it| *it = copy_of(*it));
        function.targets_mut(copy).iter_mut().for_each(|it| *it = *twins.get(it).unwrap_or(it));
    }
    let exit = function.successors(found.latch).iter().copied().find(|&it| it != found.header);
    for phi in exit.map(|it| function.phis(it).to_vec()).unwrap_or_default() {
        if let Some(value) = function.incoming_from(phi, found.latch) {
            function.add_incoming(phi, copy_of(value), twins[&found.latch]);
        }
    }
    let headers = [found.header, twins[&found.header]];
    let condition = function.operands(function.terminator(found.header))[0];
    function.rewrite(function.terminator(found.preheader), Op::CondBr, &[condition], &headers);
    for (side, header) in headers.into_iter().enumerate() {
        let [taken, other] = [side, 1 - side].map(|it| function.successors(header)[it]);
        function.rewrite(function.terminator(header), Op::Br, &[], &[taken]);
        function
            .phis(other)
            .to_vec()
            .into_iter()
            .for_each(|it| function.retain_incoming(it, |_, from| from != header));
    }
}
