//! Copies a phi's source before the branch, where the source outlives the phi.
//!
//! The two cannot share a register, so a copy is certain. On the edge it would need a jump, or exec
//! narrowed and restored around it.

use wavec_mir::{Function, Inst, Operand};
use wavec_target::op;

pub fn hoist(function: &mut Function) {
    let mut spans = None;
    for join in function.block_ids() {
        if function.block(join).phis().is_empty() {
            continue;
        }
        for position in 0..function.block(join).logical_preds.len() {
            let edge = function.block(join).logical_preds[position];
            let (&[branch], depth) =
                (&function.block(edge).logical_preds[..], function.block(join).loop_depth)
            else {
                continue;
            };
            let is_bare = function.block(edge).insts.iter().all(|inst| {
                matches!(inst.opcode, op::P_EDGE_BEGIN | op::P_EDGE_END | op::P_BRANCH)
            });
            if !is_bare || edge > join || function.block(branch).loop_depth != depth {
                continue;
            }
            for phi in 0..function.block(join).phis().len() {
                let inst = &function.block(join).insts[phi];
                let source = inst.srcs.get(position).filter(|_| inst.opcode == op::P_PHI);
                let Some(temp) = source.and_then(Operand::temp) else { continue };
                let (def_depth, last_reader) =
                    spans.get_or_insert_with(|| find_spans(function))[temp.index()];
                if last_reader >= join.index() || def_depth < depth {
                    let (source, loc) = (inst.srcs[position], inst.loc);
                    let copy = function.new_def(function.class(temp));
                    function.block_mut(join).insts[phi].srcs[position] = copy.operand();
                    let branch = function.block_mut(branch);
                    let copy = Inst { loc, ..Inst::new(op::P_PARALLELCOPY, &[copy], &[source]) };
                    branch.insts.insert(branch.end_of_body(), copy);
                }
            }
        }
    }
}

/// For each temporary: the depth of its definition, and the last block that reads it.
fn find_spans(function: &Function) -> Vec<(u32, usize)> {
    let mut spans = vec![(0, 0); function.temps.len()];
    for (index, block) in function.blocks.iter().enumerate() {
        for inst in &block.insts {
            for temp in inst.defs.iter().filter_map(|def| def.temp()) {
                spans[temp.index()].0 = block.loop_depth;
            }
            for (position, source) in inst.srcs.iter().enumerate() {
                let Some(temp) = source.temp() else { continue };
                let reader = match inst.opcode {
                    op::P_PHI => block.logical_preds[position].index(),
                    _ => index,
                };
                spans[temp.index()].1 = reader.max(spans[temp.index()].1);
            }
        }
    }
    spans
}
