//! Variables that step evenly, and the trip counts that follow from them.

use crate::analysis::{LoopId, Loops};
use crate::*;

/// A header's phi that is `start`, and grows by `step` in each iteration.
#[derive(Clone, Copy)]
pub struct Induction {
    pub start: Value,
    pub step: Value,
    /// The addition.
    pub next: Inst,
}

pub fn is_invariant(function: &Function, loops: &Loops, id: LoopId, value: Value) -> bool {
    value.as_inst().is_none_or(|inst| !loops.contains(id, function[inst].block))
}

impl Induction {
    pub fn of(function: &Function, loops: &Loops, id: LoopId, phi: Inst) -> Option<Induction> {
        let found = loops[id];
        (function[phi].op == Op::Phi && function[phi].block == found.header).then_some(())?;
        let next = function.incoming_from(phi, found.latch)?.as_inst()?;
        let step = match (function[next].op, function.operands(next)) {
            (Op::Binary(BinaryOp::Add), &[a, b]) if a == phi.into() => b,
            (Op::Binary(BinaryOp::Add), &[a, b]) if b == phi.into() => a,
            _ => return None,
        };
        let start = function.incoming_from(phi, found.preheader)?;
        is_invariant(function, loops, id, step).then_some(Induction { start, step, next })
    }
}

/// How often the body runs, if the latch decides that by a count between constants. Other exits
/// may end the loop sooner.
pub fn trip_count(module: &Module, function: &Function, loops: &Loops, id: LoopId) -> Option<u64> {
    use IntPredicate::*;
    let branch = function.terminator(loops[id].latch);
    let test = function.operands(branch).first()?.as_inst()?;
    let (Op::ICmp(predicate), &[tested, bound]) = (function[test].op, function.operands(test))
    else {
        return None;
    };
    let tested = tested.as_inst()?;
    let phi = match function[tested].op {
        Op::Phi => tested,
        _ => function.operands(tested).iter().find_map(|it| it.as_inst())?,
    };
    let counter =
        Induction::of(function, loops, id, phi).filter(|it| [phi, it.next].contains(&tested))?;
    let bits = Some(module.types.bits(function[phi].ty)).filter(|&bits| bits <= 64)?;
    let number = |value: Value| module.consts.as_int(&module.types, value.as_const()?);
    let (start, step, bound) = (number(counter.start)?, number(counter.step)?, number(bound)?);
    let first = if tested == phi { start } else { start + step };
    // Within this range, nothing wraps and the order is that of the numbers.
    let is_signed = !matches!(predicate, Ult | Ule | Ugt | Uge);
    let range = if is_signed { -(1i128 << (bits - 1)) } else { 0 }..1 << (bits - 1);
    let goes_on = |trips: i128| {
        let value = first + step * (trips - 1);
        let holds = predicate.holds(value.cmp(&bound));
        (range.contains(&value) && range.contains(&bound))
            .then(|| holds == (function.targets(branch)[0] == loops[id].header))
    };
    if !goes_on(1)? {
        return Some(1);
    }
    // The outcome changes only at or just after the bound.
    let reached = (bound - first).checked_div(step).filter(|&steps| steps >= 0)? + 1;
    (reached..=reached + 1).find(|&trips| goes_on(trips) == Some(false))?.try_into().ok()
}
