//! The scalar instructions on lane masks, in the width of the wave.

use wavec_target::{Bank, Opcode, PhysReg, Subtarget, op};

use crate::{Def, Operand, RegClass};

#[derive(Clone, Copy)]
pub struct Masks {
    pub class: RegClass,
    pub mov: Opcode,
    pub and: Opcode,
    pub or: Opcode,
    pub xor: Opcode,
    /// `a & !b`
    pub and_not: Opcode,
    pub or_not: Opcode,
    pub select: Opcode,
    pub and_save_exec: Opcode,
    pub whole_quads: Opcode,
}

impl Masks {
    pub fn new(subtarget: &Subtarget) -> Self {
        let sized = |narrow, wide| if subtarget.is_wave64() { wide } else { narrow };
        Self {
            class: RegClass::new(Bank::Scalar, subtarget.mask_bytes()),
            mov: sized(op::S_MOV_B32, op::S_MOV_B64),
            and: sized(op::S_AND_B32, op::S_AND_B64),
            or: sized(op::S_OR_B32, op::S_OR_B64),
            xor: sized(op::S_XOR_B32, op::S_XOR_B64),
            and_not: sized(op::S_AND_NOT1_B32, op::S_AND_NOT1_B64),
            or_not: sized(op::S_OR_NOT1_B32, op::S_OR_NOT1_B64),
            select: sized(op::S_CSELECT_B32, op::S_CSELECT_B64),
            whole_quads: sized(op::S_WQM_B32, op::S_WQM_B64),
            and_save_exec: sized(op::S_AND_SAVEEXEC_B32, op::S_AND_SAVEEXEC_B64),
        }
    }

    pub fn exec(self) -> Operand {
        self.exec_def().operand()
    }

    pub fn exec_def(self) -> Def {
        Def::from_reg(PhysReg::EXEC, self.class.bytes.into())
    }

    /// Every lane, or none.
    pub fn constant(self, all: bool) -> Operand {
        let mut operand = Operand::c32(if all { u32::MAX } else { 0 });
        operand.bytes = self.class.bytes;
        operand
    }
}
