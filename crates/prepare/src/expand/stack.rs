//! Expands an `alloca` that cannot have a fixed place in the frame into moves of the stack pointer.
//!
//! A wave has one stack pointer, so it moves as far as any active lane needs. Afterwards a function
//! has a `stackrestore` only if it really moves the pointer.

use wavec_ir::analysis::Flow;
use wavec_ir::*;

use crate::edit::expand_each;

const STACK_ALIGN: u64 = wavec_target::abi::STACK_ALIGNMENT as u64;

/// Returns whether anything changed.
pub fn dynamic_allocas(module: &mut Module, id: FuncId, flow: &Flow) -> bool {
    let function = &module[id];
    let is_restore = |function: &Function, inst: Inst| {
        function[inst].op == Op::Intrinsic(Intrinsic::Stackrestore)
    };
    let is_dynamic = |&inst: &Inst| {
        matches!(function[inst].op, Op::Alloca(..))
            && (module.const_u64(function.operands(inst)[0]).is_none()
                || flow.loops.innermost(function[inst].block).is_some())
    };
    let is_computed = |value: Value| {
        value.as_inst().is_some_and(|it| function[it].op == Op::Cast(CastOp::IntToPtr))
    };
    let mut dynamic: Vec<Inst> = function.all_insts().filter(is_dynamic).collect();
    dynamic.sort_unstable();
    let moves = !dynamic.is_empty()
        || (function.all_insts())
            .any(|it| is_restore(function, it) && is_computed(function.operands(it)[0]));
    let is_wanted = |module: &Module, inst| {
        is_restore(&module[id], inst) || dynamic.binary_search(&inst).is_ok()
    };
    expand_each(module, id, is_wanted, |b, inst| {
        let operand = b.func().operands(inst)[0];
        if let Op::Alloca(ty, align) = b.func()[inst].op {
            return Some(allocate(b, ty, align, operand));
        } else if moves {
            let top = b.cast(CastOp::PtrToInt, operand, Type::I32);
            move_top(b, top);
        }
        None
    })
}

fn allocate(b: &mut Builder, ty: Type, align: Align, count: Value) -> Value {
    let top = b.intrinsic(Intrinsic::Stacksave, Type::PRIVATE_PTR, &[]);
    let mut start = b.cast(CastOp::PtrToInt, top, Type::I32);
    if align.bytes() > STACK_ALIGN {
        start = round_up(b, start, align.bytes());
    }
    let size = b.module().types.alloc_size(ty);
    let (count, size) = (b.resize(count, Type::I32), b.int(Type::I32, size.into()));
    let bytes = b.mul(count, size);
    let end = b.add(start, bytes);
    let end = round_up(b, end, STACK_ALIGN);
    move_top(b, end);
    b.cast(CastOp::IntToPtr, start, Type::PRIVATE_PTR)
}

fn round_up(b: &mut Builder, value: Value, align: u64) -> Value {
    let [slack, mask] = [i128::from(align) - 1, -i128::from(align)].map(|it| b.int(Type::I32, it));
    let raised = b.add(value, slack);
    b.and(raised, mask)
}

fn move_top(b: &mut Builder, top: Value) {
    let any_strategy = b.i32(0);
    let most = b.intrinsic_named("amdgcn.wave.reduce.umax.i32", Type::I32, &[top, any_strategy]);
    let most = b.cast(CastOp::IntToPtr, most, Type::PRIVATE_PTR);
    b.intrinsic(Intrinsic::Stackrestore, Type::VOID, &[most]);
}
