//! Folds of integer comparisons and of selects.

use smallvec::SmallVec;

use super::{constant, float};
use crate::rule::{Rewrite, rule};
use crate::{Dag, Flags, Op, Ty, Value};

pub(super) fn integers(dag: &mut Dag, op: Op, ty: Ty, a: Value, b: Value) -> Option<Rewrite> {
    if a == b {
        return rule!("compare-with-itself", dag.boolean(matches!(op, Op::Eq | Op::Ule | Op::Sle)));
    }
    if let Some(holds) = by_known_bits(dag, op, a, b) {
        return rule!("compare-by-known-bits", dag.boolean(holds));
    }
    // Neighbours of a scaled index share their comparisons. A counter is left to die at its step.
    if let (Op::Eq, Some((scaled, added)), Some(k)) =
        (op, dag.as_op_with_constant(a, Op::Add), dag.as_constant(b))
        && dag.op(scaled) == Op::Shl
    {
        return rule!("compare-scaled-index", dag.eq(scaled, k.wrapping_sub(added)));
    }
    if ty != Ty::I64 {
        return None;
    }
    let narrow = if dag.active_bits(a).max(dag.active_bits(b)) <= 32 {
        let unsigned = match op {
            Op::Slt => Op::Ult,
            Op::Sle => Op::Ule,
            _ => op,
        };
        rule!("compare-zero-extended", unsigned)?
    } else if dag.signed_bits(a).max(dag.signed_bits(b)) <= 32 {
        rule!("compare-sign-extended", op)?
    } else if op == Op::Slt && dag.is_constant(b, 0) {
        let high = dag.extract(a, 1);
        return rule!("compare-high-sign", dag.slt(high, 0));
    } else {
        return None;
    };
    let (a, b) = (dag.low(a), dag.low(b));
    narrow.giving(dag.make(narrow.result, Ty::I32, (a, b)))
}

fn by_known_bits(dag: &Dag, op: Op, a: Value, b: Value) -> Option<bool> {
    if matches!(op, Op::Slt | Op::Sle) && !(dag.is_non_negative(a) && dag.is_non_negative(b)) {
        return None;
    }
    let (a, b) = (dag.known(a), dag.known(b));
    let (holds, fails) = match op {
        Op::Eq => (false, a.ones & b.zeros | a.zeros & b.ones != 0),
        Op::Ne => (a.ones & b.zeros | a.zeros & b.ones != 0, false),
        Op::Ult | Op::Slt => (a.max() < b.min(), a.min() >= b.max()),
        _ => (a.max() <= b.min(), a.min() > b.max()),
    };
    (holds || fails).then_some(holds)
}

pub(super) fn select(
    dag: &mut Dag,
    ty: Ty,
    condition: Value,
    a: Value,
    b: Value,
    flags: Flags,
) -> Option<Rewrite> {
    if ty == Ty::F16 {
        let extremum = extremum(dag, ty, condition, a, b, flags);
        return extremum.or_else(|| {
            rule!("select-halves", dag.make_with(Op::Select, Ty::I32, (condition, a, b), flags))
        });
    }
    if a == b || dag.op(b) == Op::Undef || dag.is_constant(condition, 1) {
        return rule!("select-first", a);
    }
    if dag.op(a) == Op::Undef || matches!(dag.op(condition), Op::Const | Op::Undef) {
        return rule!("select-second", b);
    }
    if let Some((negated, 1)) = dag.as_op_with_constant(condition, Op::Xor) {
        return rule!("select-negated", dag.make_with(Op::Select, ty, (negated, b, a), flags));
    }
    if ty == Ty::I1 {
        return select_booleans(dag, condition, a, b);
    }
    for (arm, inner_arm) in [(a, 1), (b, 2)] {
        if let Some(inner) = dag.as_op::<3>(arm, Op::Select).filter(|inner| inner[0] == condition) {
            let mut args = [condition, a, b];
            args[inner_arm] = inner[inner_arm];
            return rule!("select-nested", dag.get_node(Op::Select, ty, &args, 0, Flags::empty()));
        }
    }
    extremum(dag, ty, condition, a, b, flags)
}

/// A select of the two values that its condition compares.
fn extremum(
    dag: &mut Dag,
    ty: Ty,
    condition: Value,
    a: Value,
    b: Value,
    flags: Flags,
) -> Option<Rewrite> {
    let compare = *dag.node(condition);
    // An extremum of halves has no high half, which a select of dwords must keep.
    let compared = if compare.ty == Ty::F16 { Ty::F16 } else { compare.ty.storage() };
    let is_extremum = compare.op.is_compare() && compared == ty;
    if is_extremum && (dag.args(condition) == [a, b] || dag.args(condition) == [b, a]) {
        let picks_less = dag.arg(condition, 0) == a;
        let (min, max) = match compare.op {
            Op::Ult | Op::Ule => (Op::UMin, Op::UMax),
            Op::Slt | Op::Sle => (Op::SMin, Op::SMax),
            _ => return float::extremum(dag, compare, picks_less, a, b, flags),
        };
        if ty == Ty::I32 {
            return rule!(
                "select-integer-extremum",
                dag.make(if picks_less { min } else { max }, ty, (a, b))
            );
        }
    }
    None
}

fn select_booleans(dag: &mut Dag, condition: Value, a: Value, b: Value) -> Option<Rewrite> {
    match (dag.as_constant(a), dag.as_constant(b)) {
        (Some(1), _) => rule!("select-true-or", dag.or(condition, b)),
        (_, Some(0)) => rule!("select-or-false", dag.and(condition, a)),
        (_, Some(_)) => {
            let fails = dag.not(condition);
            rule!("select-or-true", dag.or(fails, a))
        }
        _ => {
            let fails = dag.not(condition);
            let (a, b) = (dag.and(condition, a), dag.and(fails, b));
            rule!("select-booleans", dag.or(a, b))
        }
    }
}

/// An operation on constants and one select of two constants is a select of two constants.
pub(super) fn into_constant_arms(dag: &mut Dag, op: Op, ty: Ty, args: &[Value]) -> Option<Rewrite> {
    let position = args.iter().position(|&arg| dag.op(arg) == Op::Select)?;
    let [condition, a, b] = dag.as_op(args[position], Op::Select)?;
    let mut bits: SmallVec<[u64; 4]> = args.iter().map(|&arg| dag.node(arg).imm).collect();
    let mut with = |arm| {
        bits[position] = dag.as_constant(arm)?;
        constant::evaluate(op, ty, &bits).map(|rule| rule.result)
    };
    let (a, b) = (with(a)?, with(b)?);
    let result = op.result_type(ty);
    if result == Ty::I64 {
        return None;
    }
    rule!("into-constant-arms", dag.select(result, condition, a, b))
}
