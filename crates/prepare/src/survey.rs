//! One look at a function, so that passes with nothing to do are not run.

use wavec_ir::*;

use crate::expand::{is_block_memory, scalar_operands};

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Contents: u8 {
        const FLAT_POINTERS = 1;
        const ALLOCAS = 1 << 1;
        const BLOCK_MEMORY = 1 << 2;
        const ATOMICS = 1 << 3;
        const FLOAT_REMAINDER = 1 << 4;
        /// Operands that the hardware takes from scalar registers only.
        const SCALAR_OPERANDS = 1 << 5;
        const WAVE_SIZE = 1 << 6;
        const FREEZE = 1 << 7;
    }
}

impl Contents {
    pub fn of(module: &Module, id: FuncId) -> Contents {
        let function = &module[id];
        let mut contents = Contents::empty();
        let is_flat = |&value: &Value| module.value_type(function, value) == Type::FLAT_PTR;
        for inst in function.all_insts() {
            let (data, operands) = (&function[inst], || function.operands(inst).iter());
            let (found, pointers) = match data.op {
                Op::Load(_) | Op::Store(_) => (Contents::empty(), 1),
                Op::AtomicRmw(..) | Op::CmpXchg(..) => (Contents::ATOMICS, 1),
                Op::Freeze => (Contents::FREEZE, 0),
                Op::Alloca(..) => (Contents::ALLOCAS, 0),
                Op::Binary(BinaryOp::FRem) => (Contents::FLOAT_REMAINDER, 0),
                Op::Intrinsic(Intrinsic::Wavefrontsize) => (Contents::WAVE_SIZE, 0),
                op if is_block_memory(op) => (Contents::BLOCK_MEMORY, 2),
                Op::Call(_) | Op::Intrinsic(_)
                    if scalar_operands(function, inst).next().is_some() =>
                {
                    (Contents::SCALAR_OPERANDS, 0)
                }
                _ => (Contents::empty(), 0),
            };
            contents |= found;
            if data.ty == Type::FLAT_PTR || pointers != 0 && operands().take(pointers).any(is_flat)
            {
                contents |= Contents::FLAT_POINTERS;
            }
        }
        contents
    }
}
