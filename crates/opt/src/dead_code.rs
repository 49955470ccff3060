//! Removes the instructions that have no effect and whose results nothing needs.

use wavec_mir::{Def, Function, Inst, Operand};
use wavec_target::op;

pub fn remove(function: &mut Function) {
    let mut needed = vec![false; function.temps.len()];
    // The instructions that nothing later needs. A loop's phi still may.
    let mut idle = Vec::new();
    for (index, block) in function.blocks.iter().enumerate().rev() {
        for inst in block.insts.iter().rev() {
            if is_needed(inst, &needed) {
                inst.srcs.iter().filter_map(Operand::temp).for_each(|it| needed[it.index()] = true);
            } else {
                idle.push((index, inst));
            }
        }
    }
    revive(&idle, &mut needed);
    let mut blocks: Vec<usize> =
        idle.iter().filter(|it| !is_needed(it.1, &needed)).map(|it| it.0).collect();
    blocks.dedup();
    for block in blocks {
        function.blocks[block].insts.retain(|inst| is_needed(inst, &needed));
    }
    if let Some(start) =
        function.blocks[0].insts.first_mut().filter(|it| it.opcode == op::P_STARTPGM)
    {
        start.defs.retain(|def| def.temp().is_some_and(|temp| needed[temp.index()]));
    }
}

#[inline]
fn is_needed(inst: &Inst, needed: &[bool]) -> bool {
    inst.defs.iter().filter_map(Def::temp).any(|temp| needed[temp.index()]) || inst.has_effects()
}

/// Marks the sources of the idle instructions that turned out to be needed, and theirs in turn.
fn revive(idle: &[(usize, &Inst)], needed: &mut [bool]) {
    let mut pending: Vec<&Inst> =
        idle.iter().map(|it| it.1).filter(|inst| is_needed(inst, needed)).collect();
    if pending.is_empty() {
        return;
    }
    let mut definitions = vec![None; needed.len()];
    for &(_, inst) in idle {
        inst.defs.iter().filter_map(Def::temp).for_each(|it| definitions[it.index()] = Some(inst));
    }
    while let Some(inst) = pending.pop() {
        for temp in inst.srcs.iter().filter_map(Operand::temp) {
            if !std::mem::replace(&mut needed[temp.index()], true) {
                pending.extend(definitions[temp.index()]);
            }
        }
    }
}
