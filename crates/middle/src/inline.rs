//! Decides which calls it pays to inline.
//!
//! A callee is inlined if it asks to be, if it is short, or if its only call can take its place. One
//! that is handed a private variable may be longer, because the variable can then leave memory. The
//! limits are below an optimiser's, so the calls that one has left stay.

use wavec_ir::analysis::{Object, underlying_object};
use wavec_ir::*;
use wavec_prepare::{CallSite, inline_where};

/// The size up to which a callee is always inlined, and up to which it is for a private variable.
const SHORT: usize = 100;
const SHORT_FOR_VARIABLE: usize = 600;

pub fn inline(module: &mut Module) -> Result<(), Error> {
    let mut sizes = vec![None; module.functions.len()];
    inline_where(module, &mut |module, CallSite { caller, call, callee: id, calls }| {
        let callee = &module[id];
        let size = *sizes[id.index()].get_or_insert_with(|| size_of(callee));
        let is_variable = |&arg: &Value| {
            module.value_type(caller, arg).addr_space().is_some()
                && matches!(underlying_object(module, caller, arg), Object::Alloca(_))
        };
        size <= SHORT
            || calls == 1 && callee.linkage.is_discardable()
            || size <= SHORT_FOR_VARIABLE && caller.operands(call)[1..].iter().any(is_variable)
    });
    Ok(())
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
