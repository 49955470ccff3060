//! Points FLAT_SCRATCH at a wave's scratch, on processors whose hardware does not.
//!
//! It runs after allocation, which settles whether there is a frame. The instructions go first in
//! the kernel, where the initial registers are still intact.

use wavec_mir::{Def, Function, FunctionKind, Inst, Operand};
use wavec_target::inputs::Inputs;
use wavec_target::{Modifiers, PhysReg, op};

/// `hwreg(HW_REG_FLAT_SCR_LO)`, all 32 bits. The high half is the next register.
const FLAT_SCRATCH_LOW: u16 = 20 | 31 << 11;

/// `inputs` are the kernel's. Says whether it now reads its scratch wave offset.
pub fn run(function: &mut Function, inputs: Inputs) -> bool {
    let subtarget = function.subtarget;
    let calls = || {
        function.blocks.iter().flat_map(|block| &block.insts).any(|inst| inst.opcode == op::P_CALL)
    };
    if function.kind != FunctionKind::Kernel
        || subtarget.has_architected_scratch()
        || function.frame_bytes == 0 && !calls()
    {
        return false;
    }
    let place = |input| (inputs | input).register(input, 0, &subtarget);
    let (base, wave_offset) =
        (place(Inputs::FLAT_SCRATCH_INIT), place(Inputs::SCRATCH_WAVE_OFFSET));
    // From gfx10 on it is a hardware register, and the sum is made in place.
    let target = if subtarget.is_rdna() { base } else { PhysReg::FLAT_SCRATCH };
    let halves = [0, 4].map(|byte| Def::from_reg(target.advance(byte), 4));
    let mut setup = vec![
        Inst::new(
            op::S_ADD_U32,
            &halves[..1],
            &[Operand::from_reg(base, 4), Operand::from_reg(wave_offset, 4)],
        ),
        Inst::new(
            op::S_ADDC_U32,
            &halves[1..],
            &[Operand::from_reg(base.advance(4), 4), Operand::c32(0)],
        ),
    ];
    for (register, half) in (FLAT_SCRATCH_LOW..).zip(halves).filter(|_| subtarget.is_rdna()) {
        setup.push(Inst {
            mods: Modifiers::with_imm(register),
            ..Inst::new(op::S_SETREG_B32, &[], &[half.operand()])
        });
    }
    function.blocks[0].insts.splice(0..0, setup);
    true
}
