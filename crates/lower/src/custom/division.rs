//! Integer division and remainder of 32 and 64 bits.
//!
//! Each expansion gives both results, so a `div` and a `rem` of the same operands share it. Each is
//! exact for any reciprocal within one unit in the last place, which is all the hardware promises.

use wavec_dag::{Dag, Flags, Known, Op, Ty, Value, sign_extend};

pub(crate) fn lower(b: &mut Dag, op: Op, _: Ty, args: &[Value], _: Flags) -> Option<Value> {
    let divrem = if matches!(op, Op::SDiv | Op::SRem) { sdivrem } else { udivrem };
    let (quotient, remainder) = divrem(b, args[0], args[1]);
    Some(if matches!(op, Op::UDiv | Op::SDiv) { quotient } else { remainder })
}

/// Signed from unsigned: the quotient of the magnitudes gets the sign of `n ^ d`, and the remainder
/// that of `n`.
fn sdivrem(b: &mut Dag, n: Value, d: Value) -> (Value, Value) {
    if let Some(divisor) = b.as_signed(d).filter(|&divisor| divisor != 0) {
        let quotient = signed_by_constant(b, n, divisor.unsigned_abs());
        let quotient = if divisor < 0 { b.neg(quotient) } else { quotient };
        return with_remainder(b, n, d, quotient);
    }
    let (n_sign, d_sign) = (b.sign_mask(n), b.sign_mask(d));
    let (n, d) = (magnitude(b, n, n_sign), magnitude(b, d, d_sign));
    let (q, r) = udivrem(b, n, d);
    let q_sign = b.xor(n_sign, d_sign);
    (b.negate_if(q, q_sign), b.negate_if(r, n_sign))
}

fn magnitude(b: &mut Dag, value: Value, sign: Value) -> Value {
    let bits = b.signed_bits(value);
    let magnitude = if b.ty(value) == Ty::I32 && !b.is_non_negative(value) {
        let negated = b.neg(value);
        b.smax(value, negated)
    } else {
        b.negate_if(value, sign)
    };
    // Saying how small it is lets the unsigned expansion be a short one.
    if bits <= FLOAT_EXACT_BITS { b.extend_in_reg(magnitude, bits, false) } else { magnitude }
}

fn with_remainder(b: &mut Dag, n: Value, d: Value, quotient: Value) -> (Value, Value) {
    let product = b.mul(quotient, d);
    (quotient, b.sub(n, product))
}

/// `(n + 1/2) / d` is at least `1 / 2d` from an integer, and computing it errs by less than
/// `n * 2^-22 / d`. So below this many bits, truncating it needs no correction.
const FLOAT_EXACT_BITS: u32 = 20;

fn udivrem(b: &mut Dag, n: Value, d: Value) -> (Value, Value) {
    let ty = b.ty(n);
    if let Some(divisor) = b.as_constant(d).filter(|&divisor| divisor != 0) {
        let quotient = unsigned_by_constant(b, n, divisor);
        let (_, remainder) = with_remainder(b, n, d, quotient);
        b.assume(remainder, Known::at_most(divisor - 1));
        return (quotient, remainder);
    }
    if ty == Ty::I32 && b.active_bits(n) <= FLOAT_EXACT_BITS && b.active_bits(d) <= 24 {
        let (numerator, denominator) =
            (b.make(Op::UiToF, Ty::F32, n), b.make(Op::UiToF, Ty::F32, d));
        let centred = b.make(Op::FAdd, Ty::F32, (numerator, 0.5));
        let reciprocal = b.make(Op::Rcp, Ty::F32, denominator);
        let ratio = b.make(Op::FMul, Ty::F32, (centred, reciprocal));
        let quotient = to_integer(b, ratio);
        let quotient = b.extend_in_reg(quotient, FLOAT_EXACT_BITS, false);
        return with_remainder(b, n, d, quotient);
    }
    // Newton's steps keep `inverse` below 2^bits / d, and end within 2 of it.
    let (mut inverse, steps) =
        if ty == Ty::I32 { (inverse32(b, d), 1) } else { (inverse64(b, d), 2) };
    let minus_d = b.neg(d);
    for _ in 0..steps {
        let error = b.mul(minus_d, inverse);
        let correction = b.mulhu(inverse, error);
        inverse = b.add(inverse, correction);
    }
    let estimate = b.mulhu(n, inverse);
    let (mut q, mut r) = with_remainder(b, n, d, estimate);
    for _ in 0..2 {
        let (is_short, next_r) = (b.ule(d, r), b.sub(r, d));
        let [one, zero] = [1, 0].map(|it| b.constant(ty, it));
        let step = b.select(ty, is_short, one, zero);
        q = b.add(q, step);
        // A subtraction that wraps gives more than it started from.
        r = if ty == Ty::I32 { b.umin(r, next_r) } else { b.select(ty, is_short, next_r, r) };
    }
    (q, r)
}

/// A uniform result goes back to the scalar unit, which multiplies faster.
fn to_integer(b: &mut Dag, float: Value) -> Value {
    let integer = b.make(Op::FToUi, Ty::F32, float);
    if b.is_divergent(integer) { integer } else { b.make(Op::Uniform, Ty::I32, integer) }
}

/// Scales a reciprocal to a little under 2^32 / d: the margin exceeds all the rounding errors.
const SCALE: f64 = 4294967296.0 * (1.0 - 1.0 / (1 << 21) as f64);
const TWO_TO_32: f64 = 4294967296.0;

fn inverse32(b: &mut Dag, d: Value) -> Value {
    let float = b.make(Op::UiToF, Ty::F32, d);
    let reciprocal = b.make(Op::Rcp, Ty::F32, float);
    let scaled = b.make(Op::FMul, Ty::F32, (reciprocal, SCALE));
    to_integer(b, scaled)
}

fn inverse64(b: &mut Dag, d: Value) -> Value {
    let (low, high) = b.halves(d);
    let (low, high) = (b.make(Op::UiToF, Ty::F32, low), b.make(Op::UiToF, Ty::F32, high));
    let float = b.make(Op::Fma, Ty::F32, (high, TWO_TO_32, low));
    let reciprocal = b.make(Op::Rcp, Ty::F32, float);
    let scaled = b.make(Op::FMul, Ty::F32, (reciprocal, SCALE));
    let high = b.make(Op::FTrunc, Ty::F32, scaled);
    let minus_high = b.make(Op::FNeg, Ty::F32, high);
    let fraction = b.make(Op::FAdd, Ty::F32, (scaled, minus_high));
    let low = b.make(Op::FMul, Ty::F32, (fraction, TWO_TO_32));
    let (low, high) = (to_integer(b, low), to_integer(b, high));
    b.pair(low, high)
}

/// The least `shift`, from `first` on, and `ceil(2^shift / d)`, such that multiplying by the one
/// and shifting by the other divides every number up to `largest` by `d`.
///
/// The multiplier is too large by `excess / d`. That cannot carry `n / d` over an integer while
/// `n * excess < 2^shift`.
fn magic(d: u64, largest: u64, first: u32) -> (u128, u32) {
    let d = u128::from(d);
    let (mut quotient, mut remainder) = ((1 << first) / d, (1 << first) % d);
    let mut shift = first;
    while (u128::from(largest) * (d - remainder)).checked_shr(shift).unwrap_or(0) != 0 {
        let overflows = 2 * remainder >= d;
        (quotient, remainder) = (2 * quotient + u128::from(overflows), 2 * remainder % d);
        shift += 1;
    }
    (quotient + 1, shift)
}

fn unsigned_by_constant(b: &mut Dag, n: Value, d: u64) -> Value {
    let (ty, largest) = (b.ty(n), b.known(n).max());
    if d.is_power_of_two() {
        return b.lshr(n, d.trailing_zeros());
    }
    if d > largest / 2 {
        let fits = b.make(Op::Ule, ty, (d, n));
        return b.select(ty, fits, 1, 0);
    }
    let (multiplier, shift) = magic(d, largest, 0);
    if multiplier.saturating_mul(largest.into()) <= ty.mask().into() && shift < ty.bits() {
        let product = b.mul(n, multiplier as u64);
        return b.lshr(product, shift);
    }
    let (multiplier, shift) = magic(d, largest, ty.bits());
    if multiplier > ty.mask().into() && d.is_multiple_of(2) {
        let halved = b.lshr(n, d.trailing_zeros());
        return unsigned_by_constant(b, halved, d >> d.trailing_zeros());
    }
    let high = b.mulhu(n, multiplier as u64);
    if multiplier <= ty.mask().into() {
        return b.lshr(high, shift - ty.bits());
    }
    // The multiplier's top bit adds `n`. Halving the difference first keeps the sum in range.
    let difference = b.sub(n, high);
    let half = b.lshr(difference, 1);
    let mean = b.add(half, high);
    b.lshr(mean, shift - ty.bits() - 1)
}

/// `n / d` rounded towards zero, for a positive `d`.
fn signed_by_constant(b: &mut Dag, n: Value, d: u64) -> Value {
    let (ty, bits) = (b.ty(n), b.ty(n).bits());
    if d == 1 {
        return n;
    }
    if d.is_power_of_two() {
        let sign = b.sign_mask(n);
        let bias = b.lshr(sign, bits - d.trailing_zeros());
        let biased = b.add(n, bias);
        return b.ashr(biased, d.trailing_zeros());
    }
    let (multiplier, shift) = magic(d, 1 << (b.signed_bits(n) - 1), bits);
    let mut high = b.mulhs(n, multiplier as u64);
    if sign_extend(multiplier as u64 & ty.mask(), bits) < 0 {
        high = b.add(high, n);
    }
    // The product rounds down, so a negative quotient is one too small.
    let (floor, negative) = (b.ashr(high, shift - bits), b.lshr(n, bits - 1));
    b.add(floor, negative)
}
