//! Rounding away from zero, exponentials and logarithms.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use wavec_dag::{Dag, Flags, Op, Ty, Value};

const F32: Ty = Ty::F32;

pub(crate) fn copy_sign(b: &mut Dag, ty: Ty, magnitude: Value, sign: Value) -> Value {
    if ty != Ty::F64 {
        return b.blend(ty.sign_mask(), sign, magnitude);
    }
    let ((low, high), sign) = (b.halves(magnitude), b.extract(sign, 1));
    let high = copy_sign(b, F32, high, sign);
    b.pair(low, high)
}

pub(crate) fn round(b: &mut Dag, _: Op, ty: Ty, args: &[Value], _: Flags) -> Option<Value> {
    let whole = b.make(Op::FTrunc, ty, args[0]);
    let fraction = difference(b, ty, args[0], whole);
    let distance = b.make(Op::FAbs, ty, fraction);
    let rounds_away = b.make(Op::FOle, ty, (0.5, distance));
    let step = b.select(ty, rounds_away, 1.0, 0.0);
    let step = copy_sign(b, ty, step, args[0]);
    Some(b.make(Op::FAdd, ty, (whole, step)))
}

fn difference(b: &mut Dag, ty: Ty, x: Value, y: Value) -> Value {
    let minus_y = b.make(Op::FNeg, ty, y);
    b.make(Op::FAdd, ty, (x, minus_y))
}

/// `x * k` as a rounded product and what the rounding, of the product and of `k`, lost.
fn long_product(b: &mut Dag, x: Value, k: f64) -> (Value, Value) {
    let head = f64::from(k as f32);
    let product = b.make(Op::FMul, F32, (x, head));
    let minus_product = b.make(Op::FNeg, F32, product);
    let lost = b.make(Op::Fma, F32, (x, head, minus_product));
    (product, b.make(Op::Fma, F32, (x, k - head, lost)))
}

pub(crate) fn exponential(
    b: &mut Dag,
    op: Op,
    ty: Ty,
    args: &[Value],
    flags: Flags,
) -> Option<Value> {
    let x = args[0];
    if op != Op::FExp2 {
        let log2_of_base = if op == Op::FExp { LOG2_E } else { LOG2_10 };
        if !flags.contains(Flags::APPROX) {
            return Some(accurate_power(b, x, log2_of_base));
        }
        let exponent = b.make(Op::FMul, ty, (x, log2_of_base));
        return Some(b.make(Op::FExp2, ty, exponent));
    }
    if ty == Ty::F16 || b.float_mode.flushes_denormals() {
        return Some(b.make(Op::Exp2Approx, ty, x));
    }
    // The instruction flushes, so a denormal result is computed 2^64 too large.
    let is_tiny = b.make(Op::FOlt, ty, (x, -126.0));
    let (raise, lower) = (b.select(ty, is_tiny, 64.0, 0.0), b.select(Ty::I32, is_tiny, -64, 0));
    let raised = b.make(Op::FAdd, ty, (x, raise));
    let power = b.make(Op::Exp2Approx, ty, raised);
    Some(b.make(Op::FLdexp, ty, (power, lower)))
}

/// A power or logarithm for a half, whose operand and result are never denormal in `F32`.
pub(crate) fn of_half(b: &mut Dag, op: Op, x: Value) -> Value {
    if matches!(op, Op::FLog | Op::FLog10) {
        let log2 = b.make(Op::Log2Approx, F32, x);
        return b.make(Op::FMul, F32, (log2, if op == Op::FLog { LN_2 } else { LOG10_2 }));
    }
    let exponent = b.make(Op::FMul, F32, (x, if op == Op::FExp { LOG2_E } else { LOG2_10 }));
    b.make(Op::Exp2Approx, F32, exponent)
}

/// Splits the exponent into an integer and a fraction that keeps all its bits.
fn accurate_power(b: &mut Dag, x: Value, log2_of_base: f64) -> Value {
    let (head, tail) = long_product(b, x, log2_of_base);
    let whole = b.make(Op::FRoundEven, F32, head);
    let fraction = difference(b, F32, head, whole);
    let fraction = b.make(Op::FAdd, F32, (fraction, tail));
    let (mantissa, exponent) =
        (b.make(Op::Exp2Approx, F32, fraction), b.make(Op::FToSi, F32, whole));
    let power = b.make(Op::FLdexp, F32, (mantissa, exponent));
    // Far out of range the fraction is meaningless; nearer, scaling gives the right limit.
    let (vanishes, overflows) =
        (b.make(Op::FOlt, F32, (x, -128.0)), b.make(Op::FOlt, F32, (128.0, x)));
    let power = b.select(F32, vanishes, 0.0, power);
    b.select(F32, overflows, f64::INFINITY, power)
}

pub(crate) fn logarithm(
    b: &mut Dag,
    op: Op,
    ty: Ty,
    args: &[Value],
    flags: Flags,
) -> Option<Value> {
    let x = args[0];
    if op != Op::FLog2 {
        let (log2, scale) = (b.make(Op::FLog2, ty, x), if op == Op::FLog { LN_2 } else { LOG10_2 });
        if flags.contains(Flags::APPROX) {
            return Some(b.make(Op::FMul, ty, (log2, scale)));
        }
        let (head, tail) = long_product(b, log2, scale);
        let (sum, size) = (b.make(Op::FAdd, ty, (head, tail)), b.make(Op::FAbs, ty, log2));
        let is_finite = b.make(Op::FOlt, ty, (size, f64::INFINITY));
        return Some(b.select(ty, is_finite, sum, log2));
    }
    if ty == Ty::F16 || b.float_mode.flushes_denormals() {
        return Some(b.make(Op::Log2Approx, ty, x));
    }
    // The instruction flushes, so a denormal operand is made 2^32 larger first.
    let is_tiny = b.make(Op::FOlt, ty, (x, f64::from(f32::MIN_POSITIVE)));
    let (raise, excess) = (b.select(Ty::I32, is_tiny, 32, 0), b.select(ty, is_tiny, 32.0, 0.0));
    let raised = b.make(Op::FLdexp, ty, (x, raise));
    let log2 = b.make(Op::Log2Approx, ty, raised);
    Some(difference(b, ty, log2, excess))
}
