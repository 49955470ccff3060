//! Removes writes to exec that nothing reads, or that change nothing.

use wavec_mir::{Function, Inst, Operand};
use wavec_target::{PhysReg, Unit, op};

use crate::registers::{overlap, read_by, reads_exec, writes, writes_exec};

pub fn run(function: &mut Function) {
    let mask_bytes = function.subtarget.mask_bytes();
    let replaces_exec = |inst: &Inst| {
        inst.defs
            .first()
            .is_some_and(|def| def.reg == PhysReg::EXEC && u32::from(def.bytes) == mask_bytes)
    };
    // Loop headers count as needing exec until they have been seen.
    let mut is_needed_at = vec![true; function.blocks.len()];
    for (index, block) in function.blocks.iter_mut().enumerate().rev() {
        let mut is_needed = block.linear_succs.iter().any(|id| is_needed_at[id.index()]);
        for position in (0..block.insts.len()).rev() {
            let inst = &block.insts[position];
            let is_alone = || {
                inst.opcode.info().unit == Unit::Salu && inst.defs[1..].iter().all(|def| def.dead)
            };
            if !is_needed && replaces_exec(inst) && is_alone() {
                block.insts.remove(position);
            } else if matches!(inst.opcode, op::S_SETPC_B64 | op::S_SWAPPC_B64) || reads_exec(inst)
            {
                is_needed = true;
            } else if replaces_exec(inst) {
                is_needed = false;
            }
        }
        is_needed_at[index] = is_needed;
        remove_repeats(&mut block.insts, mask_bytes);
    }
}

/// Neighbouring instructions with lanes of their own each ask for the same mask.
fn remove_repeats(insts: &mut Vec<Inst>, mask_bytes: u32) {
    let mut held: Option<Operand> = None;
    let is_same =
        |a: Operand, b: Operand| (a.constant(), a.register()) == (b.constant(), b.register());
    insts.retain(|inst| {
        if !writes_exec(inst) {
            let is_opaque = matches!(inst.opcode, op::S_SWAPPC_B64 | op::P_INLINE_ASM);
            held.take_if(|mask| is_opaque || writes(inst).any(|it| overlap(&it, &read_by(mask))));
            return true;
        }
        let is_move = matches!(inst.opcode, op::S_MOV_B32 | op::S_MOV_B64)
            && u32::from(inst.defs[0].bytes) == mask_bytes;
        let mask = is_move.then(|| inst.srcs[0]);
        !std::mem::replace(&mut held, mask).zip(mask).is_some_and(|(old, new)| is_same(old, new))
    });
}
