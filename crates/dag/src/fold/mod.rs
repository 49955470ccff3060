//! The folds of `get_node`: those that hold whatever uses the node.
//!
//! Commutative operands arrive with any constant last. A fold never makes more work than the
//! node that it replaces, even when the operands that it looks through stay alive.

mod compare;
mod constant;
mod float;
mod integer;
mod shift;
mod tuple;

use smallvec::SmallVec;

use crate::rule::{Rewrite, rule};
use crate::{Dag, Flags, Op, Ty, Value};

pub(crate) fn fold(
    dag: &mut Dag,
    op: Op,
    ty: Ty,
    args: &[Value],
    imm: u64,
    flags: Flags,
) -> Option<Rewrite> {
    match op {
        Op::Build => return tuple::build(dag, ty, args),
        Op::Extract => return tuple::extract(dag, args[0], imm as u32),
        Op::Pack => return tuple::pack(dag, args[0], args[1]),
        Op::Select => return compare::select(dag, ty, args[0], args[1], args[2], flags),
        Op::TokenFactor => return rule!("lone-chain", args[0]).filter(|_| args.len() == 1),
        Op::ReadFirstLane | Op::Uniform => {
            let is_scalar = matches!(dag.op(args[0]), Op::Const | Op::ReadFirstLane | Op::Ballot);
            return rule!("already-scalar", args[0]).filter(|_| is_scalar);
        }
        Op::Machine | Op::InverseBallot => return None,
        _ if op.is_pinned() => return None,
        _ => {}
    }
    let mut constants = 0;
    for (index, &arg) in args.iter().enumerate() {
        match dag.op(arg) {
            Op::Const => constants += 1,
            // Zero is one of the things that an undefined value may be.
            Op::Undef => {
                let mut args = SmallVec::<[Value; 4]>::from_slice(args);
                args[index] = dag.constant(dag.ty(arg), 0);
                return rule!("undefined-operand", dag.get_node(op, ty, &args, imm, flags));
            }
            _ => {}
        }
    }
    if constants == args.len() {
        let bits: SmallVec<[u64; 4]> = args.iter().map(|&arg| dag.node(arg).imm).collect();
        if let Some(rule) = constant::evaluate(op, ty, &bits) {
            return rule.giving(dag.constant(op.result_type(ty), rule.result));
        }
    } else if constants + 1 == args.len()
        && let Some(rewrite) = compare::into_constant_arms(dag, op, ty, args)
    {
        return Some(rewrite);
    }
    match (op, args) {
        _ if ty.is_float() => float::fold(dag, op, ty, args, flags),
        (Op::Shl | Op::Lshr | Op::Ashr, &[value, amount]) => {
            shift::shift(dag, op, ty, value, amount)
        }
        (Op::BfeS, &[value, offset, width]) => {
            shift::signed_field(dag, value, dag.as_constant(offset)?, dag.as_constant(width)?)
        }
        (Op::Fshr, &[high, low, amount]) => shift::funnel(dag, high, low, amount),
        (_, &[a, b]) if op.is_compare() => compare::integers(dag, op, ty, a, b),
        (_, &[a, b]) => integer::binary(dag, op, ty, a, b, flags),
        _ => None,
    }
}
