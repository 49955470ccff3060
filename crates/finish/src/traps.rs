//! Makes sure that a trap stops the queue. It leaves no `p_trap_with_queue`.
//!
//! Nothing runs after a trap, so what is added here may overwrite any register.

use smallvec::smallvec;
use wavec_mir::{Block, BlockId, Def, Function, Inst, Operand};
use wavec_target::{PhysReg, op};

use crate::edits::Edits;
use crate::peephole::blocks;

/// The number of the trap that aborts the queue.
const ABORT: u16 = 2;
const MSG_INTERRUPT: u16 = 1;
const MSG_RTN_GET_DOORBELL: u16 = 0x80;
/// An interrupt has the queue's doorbell in its low bits, and above them what has happened.
const DOORBELL_MASK: u32 = 0x3ff;
const WAVE_ABORTED: u32 = 0x400;
/// Halts the wave, and marks the halt as fatal.
const FATAL_HALT: u16 = 5;

pub fn run(function: &mut Function) {
    if function.subtarget.trap_needs_queue() {
        pass_queue(function);
    }
    if function.subtarget.may_ignore_traps() {
        abort_after_traps(function);
    }
}

fn pass_queue(function: &mut Function) {
    let mut edits = Edits::default();
    for block in &mut function.blocks {
        for (index, inst) in block.insts.iter_mut().enumerate() {
            if inst.opcode == op::P_TRAP_WITH_QUEUE {
                let (loc, place) = (inst.loc, Def::from_reg(PhysReg::sgpr(0), 8));
                edits.insert(index, Inst { loc, ..Inst::new(op::S_MOV_B64, &[place], &inst.srcs) });
                *inst = Inst { loc, ..Inst::with_imm(op::S_TRAP, ABORT) };
            }
        }
        edits.apply(&mut block.insts);
    }
}

/// Follows each trap with a jump to code that does the handler's work.
fn abort_after_traps(function: &mut Function) {
    let abort = BlockId(function.blocks.len() as u32);
    let (halt, mut trap_loc) = (BlockId(abort.0 + 1), None);
    let jump = |loc| Inst { loc, ..Inst::new(op::P_BRANCH, &[], &[]) };
    for block in &mut function.blocks {
        let is_trap = |inst: &Inst| (inst.opcode, inst.mods.imm) == (op::S_TRAP, ABORT);
        if let Some(index) = block.insts.iter().position(is_trap) {
            let loc = *trap_loc.insert(block.insts[index].loc);
            block.insts.truncate(index + 1);
            block.insts.push(jump(loc));
            block.linear_succs = smallvec![abort];
        }
    }
    let Some(loc) = trap_loc else { return };
    // The wave halts again whenever something resumes it.
    for insts in [&interrupt()[..], &[Inst::with_imm(op::S_SETHALT, FATAL_HALT)]] {
        let insts = insts.iter().map(|inst| Inst { loc, ..inst.clone() }).chain([jump(loc)]);
        let linear_succs = smallvec![halt];
        function.blocks.push(Block { insts: insts.collect(), linear_succs, ..Block::default() });
    }
    blocks::compact(function);
}

/// Tells the driver that a wave of this queue has aborted, and leaves M0 as a debugger expects it.
fn interrupt() -> [Inst; 6] {
    let [doorbell, m0, saved] =
        [PhysReg::sgpr(0), PhysReg::M0, PhysReg::ttmp(2)].map(|reg| Def::from_reg(reg, 4));
    let mut ask = Inst::with_imm(op::S_SENDMSG_RTN_B32, MSG_RTN_GET_DOORBELL);
    ask.defs.push(doorbell);
    [
        ask,
        Inst::new(op::S_MOV_B32, &[saved], &[m0.operand()]),
        Inst::new(op::S_AND_B32, &[doorbell], &[doorbell.operand(), Operand::c32(DOORBELL_MASK)]),
        Inst::new(op::S_OR_B32, &[m0], &[doorbell.operand(), Operand::c32(WAVE_ABORTED)]),
        Inst::with_imm(op::S_SENDMSG, MSG_INTERRUPT),
        Inst::new(op::S_MOV_B32, &[m0], &[saved.operand()]),
    ]
}
