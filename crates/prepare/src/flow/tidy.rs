//! Folds branches whose outcome is known, drops unreachable blocks, and joins a block to its only
//! predecessor. Afterwards a block with one predecessor has no phi.

use rustc_hash::FxHashMap;
use wavec_ir::*;

use crate::edit::Replacements;

/// Returns whether an edge was removed.
pub fn tidy(module: &mut Module, id: FuncId) -> bool {
    let function = &mut module.functions[id.index()];
    if function.block_count() == 1 {
        return false;
    }
    // Blocks that lost edges from blocks that may stay.
    let mut losers = Vec::new();
    let mut edge_counts = vec![0u32; function.block_count()];
    let mut pending = vec![Block::ENTRY];
    while let Some(block) = pending.pop() {
        if let Some(target) = known_target(&module.consts, function, block) {
            losers.extend_from_slice(function.successors(block));
            function.rewrite(function.terminator(block), Op::Br, &[], &[target]);
        }
        for &next in function.successors(block) {
            edge_counts[next.index()] += 1;
            if edge_counts[next.index()] == 1 {
                pending.push(next);
            }
        }
    }
    let mut kept: Vec<bool> = edge_counts.iter().map(|&count| count != 0).collect();
    kept[0] = true;
    let lost_edges = !losers.is_empty() || kept.contains(&false);
    if lost_edges {
        losers.extend(
            function.blocks().filter(|it| !kept[it.index()]).flat_map(|it| function.successors(it)),
        );
        losers.sort_unstable();
        losers.dedup();
        losers.iter().for_each(|&block| drop_stale_incoming(function, block, &kept));
    }
    let replacements = merge_chains(function, &edge_counts, &mut kept);
    if kept.contains(&false) {
        let order: Vec<Block> = function.blocks().filter(|block| kept[block.index()]).collect();
        function.renumber_blocks(&order);
    }
    let may_decide_branches = !replacements.is_empty();
    replacements.apply(function);
    lost_edges || may_decide_branches
}

/// Freezes the constant conditions that are left: expressions, and what the last round exposed.
pub(super) fn hide_constant_conditions(module: &mut Module, id: FuncId) {
    let function = &mut module[id];
    for block in function.blocks() {
        let branch = function.terminator(block);
        if let (Op::CondBr, &[condition]) = (function[branch].op, function.operands(branch))
            && condition.as_const().is_some()
        {
            let frozen = function.create(Op::Freeze, Type::I1, &[condition], function[branch].loc);
            function.insert(block, function.insts(block).len() - 1, frozen);
            function.operands_mut(branch)[0] = frozen.into();
        }
    }
}

pub(super) fn is_dead_end(function: &Function, block: Block) -> bool {
    function[function.insts(block)[0]].op == Op::Unreachable
}

fn known_target(consts: &Constants, function: &Function, block: Block) -> Option<Block> {
    let branch = function.terminator(block);
    let (targets, operands) = (function.targets(branch), function.operands(branch));
    let (&first, &tested) = (targets.first()?, operands.first()?);
    let mut live_targets = targets.iter().copied().filter(|&it| !is_dead_end(function, it));
    let live = live_targets.next().unwrap_or(first);
    if live_targets.all(|target| target == live) {
        return Some(live);
    }
    match consts.kind(tested.as_const()?) {
        ConstKind::Undef | ConstKind::Poison => Some(live),
        ConstKind::Int(value) if function[branch].op == Op::CondBr => {
            Some(targets[usize::from(*value == 0)])
        }
        ConstKind::Int(_) | ConstKind::WideInt(_) => {
            let case = operands[1..].iter().position(|&case| case == tested);
            Some(case.map_or(first, |index| targets[index + 1]))
        }
        _ => None,
    }
}

/// Leaves each phi of `block` one value per edge that still exists.
fn drop_stale_incoming(function: &mut Function, block: Block, kept: &[bool]) {
    for phi in function.phis(block).to_vec() {
        // How many edges are left from each block that has lost some.
        let mut edges_left = FxHashMap::default();
        for &from in function.targets(phi) {
            match function.successors(from) {
                _ if !kept[from.index()] => edges_left.insert(from, 0),
                &[only] => edges_left.insert(from, u32::from(only == block)),
                _ => None,
            };
        }
        function.retain_incoming(phi, |_, from| {
            edges_left.get_mut(&from).is_none_or(|left| std::mem::take(left) != 0)
        });
    }
}

fn merge_chains(function: &mut Function, edge_counts: &[u32], kept: &mut [bool]) -> Replacements {
    let mut replacements = Replacements::default();
    let mut is_absorbed = vec![false; kept.len()];
    for block in function.blocks().filter(|block| kept[block.index()]) {
        if let &[next] = function.successors(block) {
            let is_plain = function[function.terminator(block)].op == Op::Br;
            is_absorbed[next.index()] |= is_plain && edge_counts[next.index()] == 1;
        }
        if edge_counts[block.index()] == 1 {
            function
                .phis(block)
                .iter()
                .for_each(|&phi| replacements.set(phi, function.operands(phi)[0]));
        }
    }
    if !is_absorbed.contains(&true) {
        return replacements;
    }
    let mut heads: Vec<Block> = function.blocks().collect();
    for head in function.blocks() {
        if !kept[head.index()] || is_absorbed[head.index()] {
            continue;
        }
        while let &[next] = function.successors(head)
            && is_absorbed[next.index()]
        {
            function.pop_inst(head);
            function.move_insts(next, head);
            (kept[next.index()], heads[next.index()]) = (false, head);
        }
    }
    for block in function.blocks().filter(|block| kept[block.index()]) {
        for index in 0..function.phis(block).len() {
            let sources = function.targets_mut(function.insts(block)[index]);
            sources.iter_mut().for_each(|from| *from = heads[from.index()]);
        }
    }
    replacements
}
