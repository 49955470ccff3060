//! Settles the order of the blocks, and gives each the real branches that it needs in that order.

use wavec_mir::{BlockId, Function, Inst};
use wavec_target::{Opcode, op};

/// A conditional branch, and the real ones for its condition and for the opposite.
const CONDITIONS: [(Opcode, Opcode, Opcode); 5] = [
    (op::P_CBRANCH_SCC, op::S_CBRANCH_SCC1, op::S_CBRANCH_SCC0),
    (op::P_CBRANCH_EXECZ, op::S_CBRANCH_EXECZ, op::S_CBRANCH_EXECNZ),
    (op::P_CBRANCH_EXECNZ, op::S_CBRANCH_EXECNZ, op::S_CBRANCH_EXECZ),
    (op::S_CBRANCH_VCCZ, op::S_CBRANCH_VCCZ, op::S_CBRANCH_VCCNZ),
    (op::S_CBRANCH_VCCNZ, op::S_CBRANCH_VCCNZ, op::S_CBRANCH_VCCZ),
];

pub fn run(function: &mut Function) {
    rotate_loops(function);
    for id in function.block_ids() {
        let (block, next) = (function.block_mut(id), BlockId(id.0 + 1));
        let condition = |inst: &Inst| CONDITIONS.iter().find(|row| row.0 == inst.opcode);
        let is_branch = |inst: &mut Inst| inst.opcode == op::P_BRANCH || condition(inst).is_some();
        let Some(pseudo) = block.insts.pop_if(is_branch) else { continue };
        let mut push = |opcode, target: BlockId| {
            let mut branch = Inst { loc: pseudo.loc, ..Inst::new(opcode, &[], &[]) };
            branch.payload = wavec_mir::Payload::Target(target);
            block.insts.push(branch);
        };
        let last = match (condition(&pseudo), &block.linear_succs[..]) {
            // Test for the edge that the loop takes, or that cannot fall through.
            (Some(&(_, _, opposite)), &[taken, other])
                if taken == next || other <= id && taken > id =>
            {
                push(opposite, other);
                taken
            }
            (Some(&(_, same, _)), &[taken, other]) => {
                push(same, taken);
                other
            }
            (_, &[.., only]) => only,
            (_, []) => next,
        };
        if last != next {
            push(op::S_BRANCH, last);
        }
    }
    crate::endings::add_blocks(function);
}

/// Moves a latch that only the exit test leads to in front of its header, so that a trip round
/// the loop takes one branch and not two.
fn rotate_loops(function: &mut Function) {
    let blocks = &function.blocks;
    let mut latch_before = vec![None; blocks.len()];
    let mut is_moved = vec![false; blocks.len()];
    for (index, block) in blocks.iter().enumerate().skip(1) {
        if let (&[test], &[header]) = (&block.linear_preds[..], &block.linear_succs[..])
            && test.index() == index - 1
            && (1..index).contains(&header.index())
            && blocks[test.index()].linear_succs.contains(&BlockId(index as u32 + 1))
            && latch_before[header.index()].is_none()
        {
            (latch_before[header.index()], is_moved[index]) = (Some(index), true);
        }
    }
    if !is_moved.contains(&true) {
        return;
    }
    let staying = (0..blocks.len()).filter(|&index| !is_moved[index]);
    let order: Vec<_> =
        staying.flat_map(|index| latch_before[index].into_iter().chain([index])).collect();
    let mut renamed = vec![BlockId(0); order.len()];
    (0..).zip(&order).for_each(|(new, &old)| renamed[old] = BlockId(new));
    function.blocks = order.iter().map(|&old| std::mem::take(&mut function.blocks[old])).collect();
    for block in &mut function.blocks {
        let edges = [
            &mut block.linear_preds,
            &mut block.linear_succs,
            &mut block.logical_preds,
            &mut block.logical_succs,
        ];
        edges.into_iter().flatten().for_each(|id| *id = renamed[id.index()]);
    }
}
