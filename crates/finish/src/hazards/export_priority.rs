//! gfx115x can hang if a wave keeps its priority while its exports wait. So a shader runs above the
//! lowest priority, and drops to it after each run of exports.

use wavec_mir::{Function, Inst, Operand};
use wavec_target::{PhysReg, op};

use crate::edits::Edits;

const USUAL: u16 = 2;
const HIGHEST: u16 = 3;

pub fn run(function: &mut Function) {
    let is_export = |inst: &Inst| inst.opcode == op::EXP;
    let may_export = |inst: &Inst| {
        is_export(inst) || function.shader.is_some() && inst.opcode == op::S_SWAPPC_B64
    };
    if !function.subtarget.needs_export_priority()
        || !function.blocks.iter().flat_map(|it| &it.insts).any(may_export)
    {
        return;
    }
    let mut edits = Edits::default();
    if function.shader.is_some() {
        edits.insert(0, Inst::with_imm(op::S_SETPRIO, USUAL));
    }
    for block in &mut function.blocks {
        for index in 0..block.insts.len() {
            let next = block.insts.get(index + 1).map(|it| it.opcode);
            let inst = &mut block.insts[index];
            if inst.opcode == op::S_SETPRIO {
                inst.mods.imm = HIGHEST.min((inst.mods.imm & HIGHEST) + USUAL);
            } else if is_export(inst) && next != Some(op::EXP) {
                let goes_on = next != Some(op::S_ENDPGM);
                let wait =
                    Inst::new(op::S_WAITCNT_EXPCNT, &[], &[Operand::from_reg(PhysReg::NULL, 4)]);
                let steps = [
                    Some(Inst::with_imm(op::S_SETPRIO, 0)),
                    goes_on.then_some(wait),
                    Some(Inst::with_imm(op::S_NOP, 0)),
                    Some(Inst::with_imm(op::S_NOP, 0)),
                    goes_on.then(|| Inst::with_imm(op::S_SETPRIO, USUAL)),
                ];
                steps
                    .into_iter()
                    .flatten()
                    .for_each(|it| edits.insert(index + 1, Inst { loc: inst.loc, ..it }));
            }
        }
        edits.apply(&mut block.insts);
    }
}
