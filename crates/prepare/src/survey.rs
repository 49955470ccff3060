//! One look at a function, so that passes with nothing to do are not run.

use wavec_ir::*;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Contents: u8 {
        const FLAT_POINTERS = 1;
    }
}

impl Contents {
    pub fn of(module: &Module, id: FuncId) -> Contents {
        let function = &module[id];
        let mut contents = Contents::empty();
        let is_flat = |&value: &Value| module.value_type(function, value) == Type::FLAT_PTR;
        for inst in function.all_insts() {
            let data = &function[inst];
            let pointers = match data.op {
                Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) => 1,
                Op::Intrinsic(intrinsic) if intrinsic.writes_memory() => 2,
                _ => 0,
            };
            if data.ty == Type::FLAT_PTR
                || function.operands(inst).iter().take(pointers).any(is_flat)
            {
                contents |= Contents::FLAT_POINTERS;
            }
        }
        contents
    }
}
