//! Intrinsics of older LLVMs that have since become `atomicrmw`.

use crate::*;

fn operation(name: &str) -> Option<RmwOp> {
    let name = name.strip_prefix("amdgcn.")?;
    let families = ["ds.", "atomic.", "global.atomic.", "flat.atomic."];
    let rest = families.iter().find_map(|family| name.strip_prefix(family))?;
    Some(match rest.split('.').next()? {
        "inc" => RmwOp::UIncWrap,
        "dec" => RmwOp::UDecWrap,
        "cond" => RmwOp::USubCond,
        "csub" => RmwOp::USubSat,
        "fadd" => RmwOp::FAdd,
        "fmin" => RmwOp::FMin,
        "fmax" => RmwOp::FMax,
        _ => return None,
    })
}

/// Rewrites a call of one, whose operands are a pointer and a value, and perhaps an ordering, a
/// scope that never had an effect, and whether it is volatile.
pub(super) fn old_atomic(module: &Module, function: &mut Function, call: Inst) -> Option<()> {
    let (op, ty) = (operation(module.intrinsic_name(&function[call]))?, function[call].ty);
    let (&[pointer, value], options) = function.operands(call).split_first_chunk()?;
    let space = module.value_type(function, pointer).addr_space()?;
    if op.is_float() != module.types.scalar(ty).is_float() {
        return None;
    }
    let option = |index: usize| module.const_u64(*options.get(index)?);
    let ordering = match option(0) {
        Some(2) => Ordering::Monotonic,
        Some(4) => Ordering::Acquire,
        Some(5) => Ordering::Release,
        Some(6) => Ordering::AcqRel,
        _ => Ordering::SeqCst,
    };
    // Each always meant the processor's own instruction, with all that that assumes.
    let mut flags = MemFlags::empty();
    flags.set(MemFlags::VOLATILE, option(2).is_some_and(|volatile| volatile != 0));
    flags.set(MemFlags::NOT_PRIVATE, space == AddrSpace::FLAT);
    if space != AddrSpace::LOCAL {
        flags |= MemFlags::NO_FINE_GRAINED_MEMORY;
        flags.set(MemFlags::IGNORE_DENORMAL_MODE, (op, ty) == (RmwOp::FAdd, Type::F32));
    }
    let access = MemAccess { align: module.types.align(ty), ordering, scope: Scope::Agent, flags };
    function.rewrite(call, Op::AtomicRmw(op, access), &[pointer, value], &[]);
    Some(())
}
