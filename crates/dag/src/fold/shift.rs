//! Folds of shifts and bit fields.

use crate::{Dag, Op, Ty, Value, low_bits};

pub(super) fn shift(dag: &mut Dag, op: Op, ty: Ty, value: Value, amount: Value) -> Option<Value> {
    let bits = ty.bits();
    if op == Op::Ashr && dag.is_non_negative(value) {
        return Some(dag.lshr(value, amount));
    }
    if dag.is_constant(value, 0) || op == Op::Ashr && dag.sign_bits(value) == bits {
        return Some(value);
    }
    let k = dag.as_constant(amount)?;
    if k >= bits.into() {
        let amount = dag.i32(k as u32 & (bits - 1));
        return Some(dag.make(op, ty, (value, amount)));
    }
    let k = k as u32;
    if k == 0 {
        return Some(value);
    }
    if let Some((source, inner)) = dag.as_op_with_constant(value, op) {
        let total = inner as u32 + k;
        if total >= bits && op != Op::Ashr {
            return Some(dag.constant(ty, 0));
        }
        let amount = dag.i32(total.min(bits - 1));
        return Some(dag.make(op, ty, (source, amount)));
    }
    if ty == Ty::I64
        && let Some(halves) = by_halves(dag, op, value, k)
    {
        return Some(halves);
    }
    match (op, dag.op(value), dag.args(value)) {
        (Op::Shl, Op::Lshr | Op::Ashr, &[source, inner]) if inner == amount => {
            Some(dag.and(source, u64::MAX << k))
        }
        (Op::Lshr | Op::Ashr, Op::Shl, &[source, inner]) if inner == amount => {
            Some(dag.extend_in_reg(source, bits - k, op == Op::Ashr))
        }
        (Op::Ashr, Op::Shl, &[source, inner]) if ty == Ty::I32 => {
            let offset = k.checked_sub(dag.as_constant(inner)? as u32)?;
            Some(dag.make(Op::BfeS, ty, (source, offset, 32 - k)))
        }
        (Op::Shl, Op::Mul, &[source, factor]) => {
            let factor = dag.as_constant(factor)?;
            // A factor that outgrows 24 bits would need the slow multiplier.
            (factor <= 0x7f_ffff >> k.min(31)).then(|| dag.mul(source, factor << k))
        }
        (Op::Lshr, Op::Pack, &[_, high]) if k == 16 => Some(dag.and(high, 0xffff)),
        (Op::Lshr, Op::And, &[source, mask]) if ty == Ty::I32 => {
            // Shifting first is the form that bit-field patterns look for.
            let mask = dag.as_constant(mask)? >> k;
            let shifted = (mask + 1).is_power_of_two().then(|| dag.lshr(source, k))?;
            Some(dag.and(shifted, mask))
        }
        _ => None,
    }
}

/// A 64-bit shift by `k` that one 32-bit shift can do.
fn by_halves(dag: &mut Dag, op: Op, value: Value, k: u32) -> Option<Value> {
    let (active, signed) = (dag.active_bits(value), op == Op::Ashr);
    if op == Op::Shl && k >= 32 {
        let (low, zero) = (dag.low(value), dag.i32(0));
        let high = dag.shl(low, k - 32);
        return Some(dag.pair(zero, high));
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
    Some(dag.widen(low, signed))
}

pub(super) fn signed_field(dag: &mut Dag, value: Value, offset: u64, width: u64) -> Option<Value> {
    let end = (offset + width) as u32;
    if dag.signed_bits(value) <= end {
        return Some(dag.ashr(value, offset));
    }
    if dag.known(value).zeros >> (end - 1) & 1 == 1 {
        let shifted = dag.lshr(value, offset);
        return Some(dag.and(shifted, low_bits(width as u32)));
    }
    let (source, offset) = match (dag.op(value), dag.args(value)) {
        (Op::Lshr | Op::Ashr, &[source, amount]) => (source, offset + dag.as_constant(amount)?),
        (Op::And, &[source, mask]) if !dag.as_constant(mask)? & low_bits(end) == 0 => {
            (source, offset)
        }
        _ => return None,
    };
    (offset + width <= 32).then(|| dag.make(Op::BfeS, Ty::I32, (source, offset, width)))
}

pub(super) fn funnel(dag: &mut Dag, high: Value, low: Value, amount: Value) -> Option<Value> {
    if dag.is_constant(high, 0) {
        return Some(dag.lshr(low, amount));
    }
    match dag.as_constant(amount)? & 31 {
        0 => Some(low),
        k if dag.is_constant(low, 0) => Some(dag.shl(high, 32 - k)),
        _ => None,
    }
}
