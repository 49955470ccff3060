//! Folds of shifts and bit fields.

use crate::rule::{Rewrite, rule};
use crate::{Dag, Op, Ty, Value, low_bits};

pub(super) fn shift(dag: &mut Dag, op: Op, ty: Ty, value: Value, amount: Value) -> Option<Rewrite> {
    let bits = ty.bits();
    if op == Op::Ashr && dag.is_non_negative(value) {
        return rule!("ashr-without-sign", dag.lshr(value, amount));
    }
    if dag.is_constant(value, 0) || op == Op::Ashr && dag.sign_bits(value) == bits {
        return rule!("shift-changes-nothing", value);
    }
    let k = dag.as_constant(amount)?;
    if k >= bits.into() {
        let amount = dag.i32(k as u32 & (bits - 1));
        return rule!("shift-modulo-width", dag.make(op, ty, (value, amount)));
    }
    let k = k as u32;
    if k == 0 {
        return rule!("shift-by-zero", value);
    }
    if let Some((source, inner)) = dag.as_op_with_constant(value, op) {
        let total = inner as u32 + k;
        if total >= bits && op != Op::Ashr {
            return rule!("shift-everything-out", dag.constant(ty, 0));
        }
        let amount = dag.i32(total.min(bits - 1));
        return rule!("shift-twice", dag.make(op, ty, (source, amount)));
    }
    if ty == Ty::I64
        && let Some(halves) = by_halves(dag, op, value, k)
    {
        return Some(halves);
    }
    match (op, dag.op(value), dag.args(value)) {
        (Op::Shl, Op::Lshr | Op::Ashr, &[source, inner]) if inner == amount => {
            rule!("shift-down-and-up", dag.and(source, u64::MAX << k))
        }
        (Op::Lshr | Op::Ashr, Op::Shl, &[source, inner]) if inner == amount => {
            rule!("shift-up-and-down", dag.extend_in_reg(source, bits - k, op == Op::Ashr))
        }
        (Op::Ashr, Op::Shl, &[source, inner]) if ty == Ty::I32 => {
            let offset = k.checked_sub(dag.as_constant(inner)? as u32)?;
            rule!("shifts-to-field", dag.make(Op::BfeS, ty, (source, offset, 32 - k)))
        }
        (Op::Shl, Op::Mul, &[source, factor]) => {
            // A factor that outgrows 24 bits would need the slow multiplier.
            let factor = dag.as_constant(factor).filter(|&it| it <= 0x7f_ffff >> k.min(31))?;
            rule!("shift-into-factor", dag.mul(source, factor << k))
        }
        (Op::Lshr, Op::Pack, &[_, high]) if k == 16 => rule!("shift-pack", dag.and(high, 0xffff)),
        (Op::Lshr, Op::And, &[source, mask]) if ty == Ty::I32 => {
            // Shifting first is the form that bit-field patterns look for.
            let mask = dag.as_constant(mask)? >> k;
            let shifted = (mask + 1).is_power_of_two().then(|| dag.lshr(source, k))?;
            rule!("shift-before-mask", dag.and(shifted, mask))
        }
        _ => None,
    }
}

/// A 64-bit shift by `k` that one 32-bit shift can do.
fn by_halves(dag: &mut Dag, op: Op, value: Value, k: u32) -> Option<Rewrite> {
    let (active, signed) = (dag.active_bits(value), op == Op::Ashr);
    if op == Op::Shl && k >= 32 {
        let (low, zero) = (dag.low(value), dag.i32(0));
        let high = dag.shl(low, k - 32);
        return rule!("shift-into-high-dword", dag.pair(zero, high));
    }
    let fits = match op {
        Op::Shl => active + k <= 32,
        Op::Lshr => active <= 32,
        _ => dag.signed_bits(value) <= 32,
    };
    if k < 32 && !fits {
        return None;
    }
    let source = dag.extract(value, k / 32);
    let low = dag.make(op, Ty::I32, (source, k % 32));
    rule!("shift-one-dword", dag.widen(low, signed))
}

pub(super) fn signed_field(
    dag: &mut Dag,
    value: Value,
    offset: u64,
    width: u64,
) -> Option<Rewrite> {
    let end = (offset + width) as u32;
    if dag.signed_bits(value) <= end {
        return rule!("field-already-extended", dag.ashr(value, offset));
    }
    if dag.known(value).zeros >> (end - 1) & 1 == 1 {
        let shifted = dag.lshr(value, offset);
        return rule!("field-without-sign", dag.and(shifted, low_bits(width as u32)));
    }
    let seen = match (dag.op(value), dag.args(value)) {
        (Op::Lshr | Op::Ashr, &[source, amount]) => {
            rule!("field-past-shift", (source, offset + dag.as_constant(amount)?))
        }
        (Op::And, &[source, mask]) if !dag.as_constant(mask)? & low_bits(end) == 0 => {
            rule!("field-past-mask", (source, offset))
        }
        _ => None,
    }?;
    let (source, offset) = seen.result;
    if offset + width > 32 {
        return None;
    }
    seen.giving(dag.make(Op::BfeS, Ty::I32, (source, offset, width)))
}

pub(super) fn funnel(dag: &mut Dag, high: Value, low: Value, amount: Value) -> Option<Rewrite> {
    if dag.is_constant(high, 0) {
        return rule!("funnel-without-high", dag.lshr(low, amount));
    }
    match dag.as_constant(amount)? & 31 {
        0 => rule!("funnel-by-zero", low),
        k if dag.is_constant(low, 0) => rule!("funnel-without-low", dag.shl(high, 32 - k)),
        _ => None,
    }
}
