//! Removes writes to exec that nothing reads.

use wavec_mir::{Function, Inst};
use wavec_target::{PhysReg, Unit, op};

use crate::registers::reads_exec;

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
    }
}
