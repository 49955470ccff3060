//! Expands an `alloca` that cannot have a fixed place in the frame into moves of the stack pointer.
//!
//! Each lane keeps the top of its own stack in a variable. A wave has one stack pointer, which only
//! rises, so that it stays above the variables of lanes that are not active. Afterwards a function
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
    let is_wanted = |module: &Module, inst: Inst| {
        let data = &module[id][inst];
        let is_save =
            (data.op, data.ty) == (Op::Intrinsic(Intrinsic::Stacksave), Type::PRIVATE_PTR);
        is_restore(&module[id], inst) || dynamic.binary_search(&inst).is_ok() || moves && is_save
    };
    if !moves {
        return expand_each(module, id, is_wanted, |_, _| None);
    }
    // Where nothing is freed, the wave's pointer serves every lane.
    let frees = module[id].all_insts().any(|it| is_restore(&module[id], it));
    let old_insts = module[id].inst_count();
    let top = frees.then(|| top_of_lane(module, id));
    let is_wanted =
        |module: &Module, inst: Inst| inst.index() < old_insts && is_wanted(module, inst);
    expand_each(module, id, is_wanted, |b, inst| {
        let address = match (b.func()[inst].op, b.func().operands(inst).first().copied()) {
            (Op::Alloca(ty, align), Some(count)) => allocate(b, top, (ty, align), count),
            (_, Some(restored)) => {
                let restored = b.cast(CastOp::PtrToInt, restored, Type::I32);
                move_top(b, top, restored);
                return None;
            }
            _ => read_top(b, top),
        };
        Some(b.cast(CastOp::IntToPtr, address, Type::PRIVATE_PTR))
    })
}

fn top_of_lane(module: &mut Module, id: FuncId) -> Value {
    let entry = module[id].take_insts(Block::ENTRY);
    let mut b = Builder::at_end_of(module, id, Block::ENTRY);
    let (one, first) = (b.i32(1), stack_pointer(&mut b));
    let top = b.inst(Op::Alloca(Type::I32, Align::new(4)), Type::PRIVATE_PTR, &[one]);
    b.store(top, first);
    entry.into_iter().for_each(|inst| b.func_mut().append(Block::ENTRY, inst));
    top
}

fn read_top(b: &mut Builder, top: Option<Value>) -> Value {
    match top {
        Some(top) => b.load_with(Type::I32, top, MemAccess::aligned(Align::new(4))),
        None => stack_pointer(b),
    }
}

fn stack_pointer(b: &mut Builder) -> Value {
    let pointer = b.intrinsic(Intrinsic::Stacksave, Type::PRIVATE_PTR, &[]);
    b.cast(CastOp::PtrToInt, pointer, Type::I32)
}

fn allocate(
    b: &mut Builder,
    top: Option<Value>,
    (ty, align): (Type, Align),
    count: Value,
) -> Value {
    let mut start = read_top(b, top);
    if align.bytes() > STACK_ALIGN {
        start = round_up(b, start, align.bytes());
    }
    let size = b.module().types.alloc_size(ty);
    let (count, size) = (b.resize(count, Type::I32), b.int(Type::I32, size.into()));
    let bytes = b.mul(count, size);
    let end = b.add(start, bytes);
    let end = round_up(b, end, STACK_ALIGN);
    move_top(b, top, end);
    start
}

fn round_up(b: &mut Builder, value: Value, align: u64) -> Value {
    let [slack, mask] = [i128::from(align) - 1, -i128::from(align)].map(|it| b.int(Type::I32, it));
    let raised = b.add(value, slack);
    b.and(raised, mask)
}

fn move_top(b: &mut Builder, top: Option<Value>, end: Value) {
    if let Some(top) = top {
        b.store(top, end);
    }
    let (any_strategy, before) = (b.i32(0), stack_pointer(b));
    let most = b.intrinsic_named("amdgcn.wave.reduce.umax.i32", Type::I32, &[end, any_strategy]);
    let most = b.intrinsic(Intrinsic::Umax, Type::I32, &[most, before]);
    let most = b.cast(CastOp::IntToPtr, most, Type::PRIVATE_PTR);
    b.intrinsic(Intrinsic::Stackrestore, Type::VOID, &[most]);
}
