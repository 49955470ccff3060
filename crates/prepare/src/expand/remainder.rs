//! Expands `frem` exactly, as a long division of the significands.
//!
//! With `x = mx * 2^ex` and `y = my * 2^ey`, the remainder is `((mx << (ex - ey)) % my) * 2^ey`. The
//! shift is taken a few bits at a time, as many as the integer has to spare.

use wavec_ir::*;

use crate::edit::{expand_each, repeat};

pub fn float_remainders(module: &mut Module, id: FuncId) {
    expand_each(
        module,
        id,
        |module, inst| module[id][inst].op == Op::Binary(BinaryOp::FRem),
        |b, inst| {
            let (InstData { ty, flags, .. }, &[x, y]) = (b.func()[inst], b.func().operands(inst))
            else {
                return None;
            };
            let Some(len) = b.module().types.vector_len(ty) else {
                return Some(scalar(b, x, y, flags));
            };
            let start = b.poison(ty);
            Some((0..len as i32).fold(start, |vector, lane| {
                let lane = b.i32(lane);
                let [x, y] = [x, y].map(|it| b.extract_element(it, lane));
                let remainder = scalar(b, x, y, flags);
                b.insert_element(vector, remainder, lane)
            }))
        },
    );
}

fn scalar(b: &mut Builder, x: Value, y: Value, flags: Flags) -> Value {
    let ty = b.type_of(x);
    let wide = if ty == Type::F64 { ty } else { Type::F32 };
    let [x, y] = [x, y].map(|it| b.cast(CastOp::FpExt, it, wide));
    let remainder =
        if flags.contains(Flags::AFN) { approximate(b, x, y, flags) } else { exact(b, x, y) };
    b.cast(CastOp::FpTrunc, remainder, ty)
}

fn approximate(b: &mut Builder, x: Value, y: Value, flags: Flags) -> Value {
    let (ty, quotient) = (b.type_of(x), b.fdiv(x, y));
    b.with_flags(quotient, flags);
    let whole = b.intrinsic(Intrinsic::Trunc, ty, &[quotient]);
    let negated = b.fneg(whole);
    b.intrinsic(Intrinsic::Fma, ty, &[negated, y, x])
}

fn exact(b: &mut Builder, x: Value, y: Value) -> Value {
    use IntPredicate::*;
    let ty = b.type_of(x);
    let (int, bits, fraction, bias) =
        if ty == Type::F64 { (Type::I64, 64, 52, 1023) } else { (Type::I32, 32, 23, 127) };
    let [zero, one, shift] = [0, 1, fraction].map(|it| b.int(int, it));
    let [zero_32, one_32, spare] = [0, 1, bits - 1 - fraction as i32].map(|it| b.i32(it));
    // The bits of the magnitude, the significand, and the biased exponent less one.
    let [(ax, mx, ex), (ay, my, ey)] = [x, y].map(|value| {
        let magnitude = b.intrinsic(Intrinsic::Fabs, ty, &[value]);
        let magnitude = b.cast(CastOp::Bitcast, magnitude, int);
        let field = b.lshr(magnitude, shift);
        let field = b.resize(field, Type::I32);
        let exponent = b.intrinsic(Intrinsic::UsubSat, Type::I32, &[field, one_32]);
        let above = b.resize(exponent, int);
        let above = b.shl(above, shift);
        (magnitude, b.sub(magnitude, above), exponent)
    });
    let divisor = b.intrinsic(Intrinsic::Umax, int, &[my, one]);
    let distance = b.intrinsic(Intrinsic::UsubSat, Type::I32, &[ex, ey]);
    let [significand, _] = repeat(b, [mx, distance], |b, [significand, distance]| {
        let step = b.intrinsic(Intrinsic::Umin, Type::I32, &[distance, spare]);
        let wide_step = b.resize(step, int);
        let shifted = b.shl(significand, wide_step);
        let next = [b.urem(shifted, divisor), b.sub(distance, step)];
        (next, b.icmp(Ne, next[1], zero_32))
    });

    let (magnitude, unbias) =
        (b.cast(CastOp::UiToFp, significand, ty), b.i32(1 - bias - fraction as i32));
    let exponent = b.add(ey, unbias);
    let magnitude = b.intrinsic(Intrinsic::Ldexp, ty, &[magnitude, exponent]);
    let remainder = b.intrinsic(Intrinsic::Copysign, ty, &[magnitude, x]);
    let is_smaller = b.icmp(Ult, ax, ay);
    let remainder = b.select(is_smaller, x, remainder);

    let (infinity, nan) = (b.int(int, i128::from(2 * bias + 1) << fraction), b.float(ty, f64::NAN));
    let faults = [b.icmp(Eq, ay, zero), b.icmp(Uge, ax, infinity), b.icmp(Ugt, ay, infinity)];
    faults.into_iter().fold(remainder, |value, is_fault| b.select(is_fault, nan, value))
}
