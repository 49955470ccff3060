//! Moves a computation down into the one conditional block that uses it.
//!
//! Only what makes no more values live is moved, and nothing goes into or out of a loop.

use wavec_ir::analysis::Flow;
use wavec_ir::*;

/// Stands for more than one block.
const SEVERAL: Block = Block::new(u32::MAX as usize - 1);

pub fn run(module: &mut Module, id: FuncId, flow: &Flow) {
    let function = &mut module[id];
    let mut used_in = vec![Block::NONE; function.inst_count()];
    let note = |used_in: &mut [Block], value: Value, block: Block| {
        if let Some(inst) = value.as_inst() {
            let only = &mut used_in[inst.index()];
            *only = if *only == Block::NONE || *only == block { block } else { SEVERAL };
        }
    };
    for &phi in function.blocks().flat_map(|block| function.phis(block)) {
        function.incoming(phi).for_each(|(value, from)| note(&mut used_in, value, from));
    }
    // Latest first.
    let mut moved = Vec::new();
    for &block in flow.cfg.rpo().iter().rev() {
        let is_target = |target: Block| {
            target != block
                && target.index() < function.block_count()
                && flow.loops.innermost(target) == flow.loops.innermost(block)
                && matches!(flow.cfg.predecessors(target), &[only] if flow.loops.depth(only) == flow.loops.depth(block))
        };
        for &inst in
            function.insts(block).iter().rev().take_while(|&&it| function[it].op != Op::Phi)
        {
            let (operands, target) = (function.operands(inst), used_in[inst.index()]);
            let sinks = is_target(target)
                && function[inst].op.is_pure()
                && operands.iter().filter(|it| it.as_inst().is_some()).count() <= 1
                && !matches!(function[inst].op, Op::ExtractElement | Op::ExtractValue);
            moved.extend(sinks.then_some((target, inst)));
            operands
                .iter()
                .for_each(|&it| note(&mut used_in, it, if sinks { target } else { block }));
        }
    }
    moved.reverse();
    wavec_prepare::edit::move_to_starts(function, moved);
}
