//! Decides which calls it pays to inline.
//!
//! A callee is inlined if it asks to be, if it is short, or if its only call can take its place. One
//! that is handed a flat or private pointer may be longer: the pointer's space may then be known, and a
//! variable can leave memory. The
//! limits are below an optimiser's, so the calls that one has left stay. A callee is cleaned up
//! before it is measured.

use wavec_ir::*;
use wavec_prepare::{CallSite, CleanUp, inline_where};

/// The size up to which a callee is always inlined, and up to which it is for such a pointer.
const SHORT: usize = 300;
const SHORT_FOR_POINTER: usize = 1000;

pub fn inline(module: &mut Module, clean_up: CleanUp) {
    let mut sizes = vec![None; module.functions.len()];
    inline_where(module, clean_up, &mut |module, CallSite { caller, call, callee: id, calls }| {
        let callee = &module[id];
        let size = *sizes[id.index()].get_or_insert_with(|| size_of(callee));
        let is_vague = |&arg: &Value| {
            matches!(module.value_type(caller, arg), Type::FLAT_PTR | Type::PRIVATE_PTR)
        };
        size <= SHORT
            || calls == 1 && callee.linkage.is_discardable()
            || size <= SHORT_FOR_POINTER && caller.operands(call)[1..].iter().any(is_vague)
    });
}

/// The instructions that are likely to be left once variables are in registers.
fn size_of(function: &Function) -> usize {
    let is_variable = |value: Value| {
        let mut casts = std::iter::successors(value.as_inst(), |&it| match function[it].op {
            Op::Cast(_) | Op::Gep(_) => function.operands(it)[0].as_inst(),
            _ => None,
        });
        casts.by_ref().take(4).any(|it| matches!(function[it].op, Op::Alloca(..)))
    };
    let counts = |&inst: &Inst| match function[inst].op {
        Op::Alloca(..) | Op::Phi | Op::Br | Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast) => {
            false
        }
        Op::Load(_) | Op::Store(_) => !is_variable(function.operands(inst)[0]),
        _ => true,
    };
    function.all_insts().filter(counts).count()
}
