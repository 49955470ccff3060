//! Simplifies the linear CFG: threads jumps through empty blocks, stops skipping short regions,
//! drops what is unreachable and merges chains. Blocks keep their order.

use smallvec::SmallVec;
use wavec_mir::{Block, BlockId, Function, Inst};
use wavec_target::{Flags, Unit, op};

use crate::registers::writes_exec;

/// The most that running a region with no lanes may cost, in ordinary instructions. A skip branch
/// costs about as much when it is taken, and something every time.
const SKIP_BUDGET: u32 = 12;

pub fn run(function: &mut Function) {
    if function.blocks.len() > 1 {
        thread_jumps(&mut function.blocks);
        drop_skips(&mut function.blocks);
        compact(function);
    }
}

fn make_jump(block: &mut Block, target: BlockId) {
    block.linear_succs = SmallVec::from_slice(&[target]);
    if let Some(branch) = block.insts.last_mut() {
        *branch = Inst { loc: branch.loc, ..Inst::new(op::P_BRANCH, &[], &[]) };
    }
}

fn thread_jumps(blocks: &mut [Block]) {
    // Where a jump to each block ends up. A loop header stays, so that no cycle vanishes.
    let mut ends: Vec<_> = (0..blocks.len() as u32).map(BlockId).collect();
    for (index, block) in blocks.iter_mut().enumerate().rev() {
        block.linear_succs.iter_mut().for_each(|target| *target = ends[target.index()]);
        if let [first, second] = block.linear_succs[..]
            && first == second
        {
            make_jump(block, first);
        }
        let is_header = block.linear_preds.iter().any(|from| from.index() >= index);
        if let ([jump], &[target]) = (&block.insts[..], &block.linear_succs[..])
            && jump.opcode == op::P_BRANCH
            && !is_header
        {
            ends[index] = target;
        }
    }
}

/// What an instruction costs with no lane active, or `None` if it must not run then.
fn idle_cost(inst: &Inst) -> Option<u32> {
    let info = inst.opcode.info();
    let is_simple = inst.access().is_none_or(|access| access.is_simple());
    match info.unit {
        _ if inst.opcode == op::P_BRANCH => Some(0),
        _ if info.has(Flags::NEEDS_LANES | Flags::SIDE_EFFECTS | Flags::BRANCH) || !is_simple => {
            None
        }
        _ if writes_exec(inst) => None,
        // Its result would be waited for.
        Unit::Vmem if !inst.defs.is_empty() => None,
        Unit::Salu | Unit::Valu if !info.has(Flags::DOUBLE) => Some(1),
        Unit::Salu | Unit::Valu | Unit::Trans | Unit::Lds | Unit::Vmem => Some(4),
        _ => None,
    }
}

fn drop_skips(blocks: &mut [Block]) {
    for index in (0..blocks.len()).rev() {
        let block = &blocks[index];
        let may_go = |branch: &Inst| branch.opcode == op::P_CBRANCH_EXECZ && branch.mods.imm == 0;
        if let (true, &[join, body]) =
            (block.insts.last().is_some_and(may_go), &block.linear_succs[..])
            && is_cheap_path(blocks, BlockId(index as u32), body, join)
        {
            make_jump(&mut blocks[index], body);
        }
    }
}

/// Whether the blocks from `next` on run straight to `join`, and are cheap without lanes.
fn is_cheap_path(blocks: &[Block], mut from: BlockId, mut next: BlockId, join: BlockId) -> bool {
    let mut spent = 0;
    while next != join {
        let block = &blocks[next.index()];
        let add =
            |sum, inst| idle_cost(inst).map(|cost| sum + cost).filter(|&sum| sum <= SKIP_BUDGET);
        match (block.insts.iter().try_fold(spent, add), &block.linear_succs[..]) {
            (Some(sum), &[successor]) if next > from => {
                (spent, from, next) = (sum, next, successor)
            }
            _ => return false,
        }
    }
    next > from
}

/// Keeps the reachable blocks, joining each to the one before it where nothing else leads in.
pub fn compact(function: &mut Function) {
    let mut entries = vec![0u32; function.blocks.len()];
    let mut pending = vec![BlockId(0)];
    entries[0] = 1;
    while let Some(id) = pending.pop() {
        for &successor in &function.block(id).linear_succs {
            entries[successor.index()] += 1;
            pending.extend((entries[successor.index()] == 1).then_some(successor));
        }
    }
    let mut renamed = vec![BlockId(0); entries.len()];
    let mut kept: Vec<Block> = Vec::with_capacity(entries.len());
    for (index, mut block) in std::mem::take(&mut function.blocks).into_iter().enumerate() {
        renamed[index] = BlockId(kept.len() as u32);
        match (entries[index], kept.last_mut()) {
            (0, _) => {}
            (1, Some(last)) if last.linear_succs[..] == [BlockId(index as u32)] => {
                last.insts.pop_if(|inst| inst.opcode == op::P_BRANCH);
                last.insts.append(&mut block.insts);
                last.linear_succs = block.linear_succs;
            }
            _ => {
                let Block { insts, loop_depth, linear_succs, .. } = block;
                kept.push(Block { insts, loop_depth, linear_succs, ..Block::default() });
            }
        }
    }
    function.blocks = kept;
    for id in function.block_ids() {
        for target in std::mem::take(&mut function.block_mut(id).linear_succs) {
            function.add_linear_edge(id, renamed[target.index()]);
        }
    }
}
