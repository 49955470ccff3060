//! What gfx6 lacks or gets wrong: rounding a `double` to a whole number, and taking floats apart.

use wavec_dag::{Dag, Flags, Op, Ty, Value, float_bits};
use wavec_target::op;

use super::math::copy_sign;

const F64: Ty = Ty::F64;
const FRACTION_BITS: u32 = 52;
/// From here on every `double` is whole.
const ALL_WHOLE: f64 = (1u64 << FRACTION_BITS) as f64;

pub(crate) fn to_whole(b: &mut Dag, op: Op, _: Ty, args: &[Value], _: Flags) -> Option<Value> {
    let x = args[0];
    let rounded = match op {
        Op::FTrunc => without_fraction(b, x),
        Op::FRoundEven if b.float_mode.rounds_to_nearest => nearest(b, x),
        Op::FRoundEven => nearest_in_any_mode(b, x),
        // Selecting, and not adding zero, keeps the sign of a zero.
        _ => {
            let whole = b.make(Op::FTrunc, F64, x);
            let (order, step) =
                if op == Op::FFloor { ((x, whole), -1.0) } else { ((whole, x), 1.0) };
            let (is_short, next) =
                (b.make(Op::FOlt, F64, order), b.make(Op::FAdd, F64, (whole, step)));
            return Some(b.select(F64, is_short, next, whole));
        }
    };
    let size = b.make(Op::FAbs, F64, x);
    let (is_small, quiet) =
        (b.make(Op::FOlt, F64, (size, ALL_WHOLE)), b.make(Op::FCanonicalize, F64, x));
    Some(b.select(F64, is_small, rounded, quiet))
}

/// Clears the bits after the point, of a number below [`ALL_WHOLE`].
fn without_fraction(b: &mut Dag, x: Value) -> Value {
    const BIAS: i32 = 1023;
    let high = b.extract(x, 1);
    let shifted = b.lshr(high, FRACTION_BITS - 32);
    let biased = b.and(shifted, 0x7ff);
    let (exponent, kept) = (b.add(biased, -BIAS), b.constant(Ty::I64, u64::MAX << FRACTION_BITS));
    let (kept, is_below_one) = (b.ashr(kept, exponent), b.slt(exponent, 0));
    let kept = b.select(Ty::I64, is_below_one, F64.sign_mask(), kept);
    b.and(x, kept)
}

/// A sum of at least [`ALL_WHOLE`] has no bits after the point, so the addition does the rounding.
fn nearest(b: &mut Dag, x: Value) -> Value {
    let size = b.make(Op::FAbs, F64, x);
    let raised = b.make(Op::FAdd, F64, (size, ALL_WHOLE));
    let whole = b.make(Op::FAdd, F64, (raised, -ALL_WHOLE));
    copy_sign(b, F64, whole, x)
}

/// Every step is exact.
fn nearest_in_any_mode(b: &mut Dag, x: Value) -> Value {
    let size = b.make(Op::FAbs, F64, x);
    let whole = without_fraction(b, size);
    let (negated, halved) = (b.make(Op::FNeg, F64, whole), b.make(Op::FMul, F64, (whole, 0.5)));
    let (fraction, pairs) = (b.make(Op::FAdd, F64, (size, negated)), without_fraction(b, halved));
    let is_even = b.make(Op::FOeq, F64, (pairs, halved));
    let most_to_drop = b.select(F64, is_even, 0.5, float_bits(F64, 0.5) - 1);
    let goes_up = b.make(Op::FOlt, F64, (most_to_drop, fraction));
    let next = b.make(Op::FAdd, F64, (whole, 1.0));
    let rounded = b.select(F64, goes_up, next, whole);
    copy_sign(b, F64, rounded, x)
}

/// See [`wavec_target::Subtarget::has_fraction_bugs`].
pub(crate) fn mend_parts(b: &mut Dag, op: Op, ty: Ty, args: &[Value], _: Flags) -> Option<Value> {
    let x = args[0];
    let opcodes = match op {
        Op::FFract => [op::V_FRACT_F32, op::V_FRACT_F64],
        Op::FrexpMant => [op::V_FREXP_MANT_F32, op::V_FREXP_MANT_F64],
        _ => [op::V_FREXP_EXP_I32_F32, op::V_FREXP_EXP_I32_F64],
    };
    let part = b.instruction(opcodes[usize::from(ty == F64)], op.result_type(ty), x);
    if op == Op::FFract {
        return Some(below_one(b, ty, part, float_bits(ty, 1.0) - 1));
    }
    let size = b.make(Op::FAbs, ty, x);
    let is_finite = b.make(Op::FOlt, ty, (size, f64::INFINITY));
    let otherwise = if op == Op::FrexpMant { b.make(Op::FCanonicalize, ty, x) } else { b.i32(0) };
    Some(b.select(op.result_type(ty), is_finite, part, otherwise))
}

/// Limits a fraction to the float with the bits `largest`. A NaN stays.
pub(super) fn below_one(b: &mut Dag, ty: Ty, fraction: Value, largest: u64) -> Value {
    let is_over = b.make(Op::FOlt, ty, (largest, fraction));
    b.select(ty, is_over, largest, fraction)
}
