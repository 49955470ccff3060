//! Moves a computation down to its users: into the conditional block that has them, if that makes no
//! more values live, and past a loop, whose registers it would hold.
//!
//! A load goes into a successor that alone needs it. Nothing goes into or out of a loop.

use wavec_ir::analysis::{BlockOrder, Flow};
use wavec_ir::*;

/// How far up the dominators a place for two users is looked for.
const MAX_STEPS: usize = 8;

pub fn run(module: &mut Module, id: FuncId, flow: &Flow) {
    let (Module { functions, types, consts, .. }, Flow { cfg, dominators, loops }) = (module, flow);
    let function = &mut functions[id.index()];
    // A narrow one holds few registers, and is better issued early.
    let is_wide_load = |function: &Function, inst: Inst| {
        matches!(function[inst].op, Op::Load(access) if access.is_simple())
            && types.is_vector(function[inst].ty)
            && function
                .value_type(consts, function.operands(inst)[0])
                .addr_space()
                .is_some_and(|it| !it.is_constant())
    };
    let above = |block: Block| {
        std::iter::successors(Some(block), |&it| dominators.idom(it)).take(MAX_STEPS)
    };
    // A block that dominates each instruction's users.
    let mut used_in = vec![Block::NONE; function.inst_count()];
    let note = |used_in: &mut [Block], value: Value, block: Block| {
        if let Some(inst) = value.as_inst() {
            let common = &mut used_in[inst.index()];
            *common = match *common {
                Block::NONE => block,
                other => {
                    above(block).find(|&it| dominators.dominates(it, other)).unwrap_or(Block::ENTRY)
                }
            };
        }
    };
    for &phi in function.blocks().flat_map(|block| function.phis(block)) {
        function.incoming(phi).for_each(|(value, from)| note(&mut used_in, value, from));
    }
    let mut loops_before = vec![0; function.block_count()];
    if !loops.is_empty() {
        BlockOrder::new(flow).blocks().iter().fold(0, |count, &block| {
            loops_before[block.index()] = count;
            count + u32::from(loops.headed_by(block).is_some())
        });
    }
    // Latest first.
    let mut moved = Vec::new();
    for &block in cfg.rpo().iter().rev() {
        let mut has_effect_below = false;
        for &inst in
            function.insts(block).iter().rev().take_while(|&&it| function[it].op != Op::Phi)
        {
            let (op, operands, mut target) =
                (function[inst].op, function.operands(inst), used_in[inst.index()]);
            if ![block, Block::NONE, Block::ENTRY].contains(&target) {
                let entered = loops.left_between(target, block).take(MAX_STEPS).last();
                target = entered.map_or(target, |it| loops[it].preheader);
            }
            let can_sink = ![block, Block::NONE, Block::ENTRY].contains(&target)
                && loops.innermost(target) == loops.innermost(block)
                && match op {
                    Op::Load(_) => {
                        !has_effect_below
                            && is_wide_load(function, inst)
                            && cfg.predecessors(target) == [block]
                    }
                    // Its vector would stay whole.
                    Op::ExtractElement => {
                        operands[0].as_inst().is_some_and(|it| is_wide_load(function, it))
                    }
                    _ => op.is_pure() && op != Op::ExtractValue,
                };
            has_effect_below |= op.has_side_effects() && !op.is_terminator();
            let sinks = can_sink
                && match cfg.predecessors(target) {
                    _ if loops_before[target.index()] > loops_before[block.index()] => true,
                    &[only] if loops.depth(only) == loops.depth(block) => {
                        operands.iter().filter(|it| it.as_inst().is_some()).count() <= 1
                    }
                    _ => false,
                };
            moved.extend(sinks.then_some((target, inst)));
            operands
                .iter()
                .for_each(|&it| note(&mut used_in, it, if sinks { target } else { block }));
        }
    }
    moved.reverse();
    wavec_prepare::edit::move_to_starts(function, moved);
}
