//! Removes the instructions that have no effect and whose results nothing needs.

use wavec_mir::{Def, Function, Inst, Operand};
use wavec_target::op;

pub fn remove(function: &mut Function) {
    let mut definitions: Vec<Option<&Inst>> = vec![None; function.temps.len()];
    let mut pending = Vec::new();
    for inst in function.blocks.iter().flat_map(|block| &block.insts) {
        if inst.has_effects() {
            pending.push(inst);
        } else {
            inst.defs
                .iter()
                .filter_map(Def::temp)
                .for_each(|it| definitions[it.index()] = Some(inst));
        }
    }
    let mut needed = vec![false; function.temps.len()];
    while let Some(inst) = pending.pop() {
        for temp in inst.srcs.iter().filter_map(Operand::temp) {
            if !std::mem::replace(&mut needed[temp.index()], true) {
                pending.extend(definitions[temp.index()]);
            }
        }
    }
    let is_needed = |def: &Def| def.temp().is_some_and(|temp| needed[temp.index()]);
    for block in &mut function.blocks {
        block.insts.retain_mut(|inst| {
            if inst.opcode == op::P_STARTPGM {
                inst.defs.retain(|def| is_needed(def));
            }
            inst.defs.iter().any(is_needed) || inst.has_effects()
        });
    }
}
