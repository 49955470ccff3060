//! One look at a function, so that passes with nothing to do are not run.

use wavec_ir::*;

use crate::expand::{is_block_memory, is_fat, is_special, scalar_operands};
use crate::inline::is_static_alloca;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Contents: u16 {
        const FLAT_POINTERS = 1;
        const ALLOCAS = 1 << 1;
        const BLOCK_MEMORY = 1 << 2;
        const ATOMICS = 1 << 3;
        const FLOAT_REMAINDER = 1 << 4;
        /// Operands that the hardware takes from scalar registers only.
        const SCALAR_OPERANDS = 1 << 5;
        const WAVE_SIZE = 1 << 6;
        const FREEZE = 1 << 7;
        const FAT_POINTERS = 1 << 8;
        const SPECIAL_REGISTERS = 1 << 9;
        /// A `stackrestore`, or an `alloca` that may have no fixed place.
        const STACK_MOVES = 1 << 10;
        /// It may have helper lanes, or lanes that are killed.
        const QUADS = 1 << 11;
        const LONG_DIVISIONS = 1 << 12;
        /// A phi or a select of a struct or an array.
        const AGGREGATE_CHOICES = 1 << 13;
    }
}

impl Contents {
    pub fn of(module: &Module, id: FuncId) -> Contents {
        let function = &module[id];
        let mut contents = Contents::empty();
        contents.set(Contents::QUADS, function.is_shader());
        let of_type = |ty: Type| match ty {
            Type::FLAT_PTR => Contents::FLAT_POINTERS,
            // The types that are interned first are never fat.
            _ if ty > Type::PRIVATE_PTR && is_fat(&module.types, ty) => Contents::FAT_POINTERS,
            _ => Contents::empty(),
        };
        let of_value = |&value: &Value| of_type(module.value_type(function, value));
        let signature = function.params.iter().map(|it| it.ty).chain([function.result]);
        contents |= signature.map(of_type).collect::<Contents>() & Contents::FAT_POINTERS;
        for inst in function.all_insts() {
            let (data, operands) = (&function[inst], || function.operands(inst).iter());
            let (found, pointers) =
                match data.op {
                    Op::Load(_) | Op::Store(_) => (Contents::empty(), 1),
                    Op::AtomicRmw(..) | Op::CmpXchg(..) => (Contents::ATOMICS, 1),
                    Op::Intrinsic(Intrinsic::ImageAtomic) => {
                        (Contents::ATOMICS | Contents::SCALAR_OPERANDS, 0)
                    }
                    Op::Phi | Op::Select if module.types.is_aggregate(data.ty) => {
                        (Contents::AGGREGATE_CHOICES, 0)
                    }
                    Op::Freeze => (Contents::FREEZE, 0),
                    Op::Alloca(..) if is_static_alloca(function, inst) => (Contents::ALLOCAS, 0),
                    Op::Alloca(..) => (Contents::ALLOCAS | Contents::STACK_MOVES, 0),
                    Op::Intrinsic(Intrinsic::Stackrestore) => (Contents::STACK_MOVES, 0),
                    Op::Intrinsic(Intrinsic::Kill | Intrinsic::WqmDemote | Intrinsic::Wqm) => {
                        (Contents::QUADS, 0)
                    }
                    op if is_special(op) => (Contents::SPECIAL_REGISTERS, 0),
                    Op::Binary(
                        BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem,
                    ) if data.ty == Type::I64 => (Contents::LONG_DIVISIONS, 0),
                    Op::Binary(BinaryOp::FRem) => (Contents::FLOAT_REMAINDER, 0),
                    Op::Intrinsic(Intrinsic::Wavefrontsize) => (Contents::WAVE_SIZE, 0),
                    op if is_block_memory(op) => (Contents::BLOCK_MEMORY, 2),
                    Op::Call(_) | Op::Intrinsic(_)
                        if scalar_operands(module, function, inst).next().is_some() =>
                    {
                        (Contents::SCALAR_OPERANDS, 0)
                    }
                    _ => (Contents::empty(), 0),
                };
            contents |= found | of_type(data.ty);
            if pointers != 0 {
                contents.extend(operands().take(pointers).map(of_value));
            } else if matches!(data.op, Op::Call(_)) {
                contents |= operands().map(of_value).collect::<Contents>() & Contents::FAT_POINTERS;
            }
        }
        contents
    }
}
