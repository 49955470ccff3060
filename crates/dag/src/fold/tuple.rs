//! Folds that take apart what was just put together, and the reverse.

use crate::rule::{Rewrite, rule};
use crate::{Dag, Op, Ty, Value};

pub(super) fn build(dag: &mut Dag, ty: Ty, dwords: &[Value]) -> Option<Rewrite> {
    if let [only] = *dwords {
        return rule!("build-one-dword", only);
    }
    if dwords.iter().all(|&dword| dag.op(dword) == Op::Undef) {
        return rule!("build-undefined", dag.undef(ty));
    }
    let [source] = dag.as_op(dwords[0], Op::Extract)?;
    let in_place = |(index, &dword): (usize, &Value)| {
        dag.as_op(dword, Op::Extract) == Some([source]) && dag.node(dword).imm == index as u64
    };
    let is_whole = dag.ty(source) == ty && dwords.iter().enumerate().all(in_place);
    rule!("build-extracted", source).filter(|_| is_whole)
}

pub(super) fn extract(dag: &mut Dag, tuple: Value, dword: u32) -> Option<Rewrite> {
    match dag.op(tuple) {
        _ if dag.ty(tuple) == Ty::I32 => rule!("extract-only-dword", tuple),
        Op::Build => rule!("extract-built", dag.arg(tuple, dword as usize)),
        Op::Undef => rule!("extract-undefined", dag.undef(Ty::I32)),
        _ => None,
    }
}

pub(super) fn pack(dag: &mut Dag, low: Value, high: Value) -> Option<Rewrite> {
    let (bare_low, bare_high) = (low_half(dag, low), low_half(dag, high));
    if (bare_low, bare_high) != (low, high) {
        return rule!("pack-bare-halves", dag.make(Op::Pack, Ty::I32, (bare_low, bare_high)));
    }
    if let (Some([condition, new_low, old]), Some([other, new_high, old_high])) =
        (dag.as_op(low, Op::Select), dag.as_op(high, Op::Select))
        && condition == other
        && dag.as_op_with_constant(old_high, Op::Lshr) == Some((old, 16))
    {
        let new = dag.make(Op::Pack, Ty::I32, (new_low, new_high));
        return rule!("pack-selects", dag.select(Ty::I32, condition, new, old));
    }
    let is_zero = |dag: &Dag, half| dag.known(half).max() as u16 == 0;
    if dag.op(high) == Op::Undef || dag.as_op_with_constant(high, Op::Lshr) == Some((low, 16)) {
        rule!("pack-in-place", low)
    } else if dag.op(low) == Op::Undef || is_zero(dag, low) {
        rule!("pack-high-alone", dag.shl(high, 16))
    } else if is_zero(dag, high) {
        rule!("pack-low-alone", dag.and(low, 0xffff))
    } else {
        None
    }
}

/// The simplest value with the same low 16 bits.
fn low_half(dag: &Dag, value: Value) -> Value {
    match (dag.op(value), dag.args(value)) {
        (Op::And, &[source, mask]) if dag.known(mask).ones as u16 == u16::MAX => source,
        (Op::Pack, &[low, _]) => low,
        _ => value,
    }
}
