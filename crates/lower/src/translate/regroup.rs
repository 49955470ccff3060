//! Sorts the terms of a 32-bit index into a constant, a small part and the rest. The three add up to
//! the index modulo 2^32, whatever the flags say.

use wavec_dag::{Dag, Op, Value};

/// The widest value that counts as small.
pub(super) const SMALL_BITS: u32 = 28;

/// Which small terms to take out of the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Take {
    Nothing,
    /// Those that change in the current loop.
    Moving,
    MovingOrDivergent,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Groups {
    pub rest: Option<Value>,
    pub small: Option<Value>,
    pub constant: u32,
}

pub(super) fn is_moving(dag: &Dag, value: Value) -> bool {
    dag.cfg.inner_loop(dag.block).is_some_and(|inner| dag.node(value).block >= inner.header)
}

pub(super) fn is_small(dag: &Dag, value: Value) -> bool {
    dag.active_bits(value) <= SMALL_BITS
}

/// A sum that falls into one group stays the node that it is.
pub(super) fn regroup(dag: &mut Dag, value: Value, take: Take, depth: u32) -> Groups {
    if let Some(bits) = dag.as_constant(value) {
        return Groups { constant: bits as u32, ..Groups::default() };
    }
    let is_wanted = take != Take::Nothing && is_moving(dag, value)
        || take == Take::MovingOrDivergent && dag.is_divergent(value);
    let whole = match is_wanted && is_small(dag, value) {
        true => Groups { small: Some(value), ..Groups::default() },
        false => Groups { rest: Some(value), ..Groups::default() },
    };
    // Only the constant leaves a small sum.
    let take = if whole.small.is_some() { Take::Nothing } else { take };
    let is_mixed = |it: &Groups| it.small.is_some() || it.constant != 0;
    let groups = match (dag.op(value), dag.args(value)) {
        _ if depth == 0 => return whole,
        (Op::Add, &[a, b]) => {
            let [a, b] = [a, b].map(|term| regroup(dag, term, take, depth - 1));
            if !is_mixed(&a) && !is_mixed(&b) {
                return whole;
            }
            let constant = a.constant.wrapping_add(b.constant);
            Groups { rest: sum(dag, a.rest, b.rest), small: sum(dag, a.small, b.small), constant }
        }
        (op @ (Op::Shl | Op::Mul), &[term, factor]) if dag.op(factor) == Op::Const => {
            let factor = dag.node(factor).imm as u32;
            let factor = if op == Op::Shl { 1 << (factor & 31) } else { factor };
            let inner = regroup(dag, term, take, depth - 1);
            if !is_mixed(&inner) {
                return whole;
            }
            let [rest, small] = [inner.rest, inner.small].map(|it| Some(dag.mul(it?, factor)));
            Groups { rest, small, constant: inner.constant.wrapping_mul(factor) }
        }
        _ => return whole,
    };
    match whole.small {
        Some(_) if groups.rest.is_some_and(|rest| !is_small(dag, rest)) => whole,
        Some(_) => Groups { rest: None, small: groups.rest, ..groups },
        None => groups,
    }
}

pub(super) fn sum(dag: &mut Dag, a: Option<Value>, b: Option<Value>) -> Option<Value> {
    match (a, b) {
        (Some(a), Some(b)) => Some(dag.add(a, b)),
        _ => a.or(b),
    }
}
