//! The first 256 bytes of a kernel with preloaded arguments. Firmware that preloads them starts
//! past these; other firmware runs them, and they load the same registers.

use wavec_lower::InitialRegisters;
use wavec_mc::{CodeBuilder, EncodeError, Inst, Operand};
use wavec_target::inputs::{Inputs, PRELOAD_ENTRY_BYTES};
use wavec_target::wait::{Counter, Wait};
use wavec_target::{Modifiers, PhysReg, Subtarget, op};

/// `body` is the label that will follow.
pub fn emit(
    builder: &mut CodeBuilder,
    registers: InitialRegisters,
    body: u32,
    subtarget: &Subtarget,
) -> Result<(), EncodeError> {
    if registers.preloaded_dwords == 0 {
        return Ok(());
    }
    let segment = Operand::Reg(registers.place(Inputs::KERNARG_PTR, subtarget), 8);
    let (first, mut done) = (registers.enabled.user_input_sgprs(), 0);
    while done < registers.preloaded_dwords {
        let (sgpr, left) = (first + done, registers.preloaded_dwords - done);
        let size_log2 = left.ilog2().min(sgpr.trailing_zeros()).min(3);
        let opcode =
            [op::S_LOAD_B32, op::S_LOAD_B64, op::S_LOAD_B128, op::S_LOAD_B256][size_log2 as usize];
        let result = Operand::Reg(PhysReg::sgpr(sgpr), 4 << size_log2);
        let mods = Modifiers::with_offset(4 * done as i32);
        builder.push(&Inst { mods, ..Inst::new(opcode, &[result], &[segment]) })?;
        done += 1 << size_log2;
    }
    let mut wait = Wait::NONE;
    wait.require(Counter::Scalar.on(subtarget), 0);
    builder.push(&Inst::with_imm(op::S_WAITCNT, wait.waitcnt(subtarget)))?;
    builder.push_branch(op::S_BRANCH, body)?;
    while builder.position() < PRELOAD_ENTRY_BYTES {
        builder.push(&Inst::with_imm(op::S_NOP, 0))?;
    }
    Ok(())
}
