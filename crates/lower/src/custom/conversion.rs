//! Conversions that no instruction does. Each rounds once.

use wavec_dag::{Dag, Flags, Op, Ty, Value};
use wavec_target::op;

const TWO_TO_32: f64 = 4294967296.0;

pub(crate) fn from_64_bits(b: &mut Dag, op: Op, ty: Ty, args: &[Value], _: Flags) -> Option<Value> {
    let (x, signed) = (args[0], op == Op::Si64ToF);
    Some(match ty {
        // An integer that f32 must round is too large for f16 either way.
        Ty::F16 => {
            let float = b.make(op, Ty::F32, x);
            b.make(Op::FNarrow, ty, float)
        }
        Ty::F64 => {
            let (low, high) = b.halves(x);
            let high = b.make(if signed { Op::SiToF } else { Op::UiToF }, ty, high);
            let low = b.make(Op::UiToF, ty, low);
            b.make(Op::Fma, ty, (high, TWO_TO_32, low))
        }
        _ => {
            // The top 32 bits, with the last one set if any bit below them is, round alike.
            let (low, high) = b.halves(x);
            let shift = if signed {
                // One sign bit must stay, and the low dword's top bit is one only if it is the same.
                let (sign, differing) = (b.sign_mask(high), b.xor(low, high));
                let (magnitude, room) = (b.xor(high, sign), b.sign_mask(differing));
                let signs = b.make(Op::Clz, Ty::I32, magnitude);
                let (spare, most) = (b.add(signs, -1), b.add(room, 32));
                b.umin(spare, most)
            } else {
                let zeros = b.make(Op::Clz, Ty::I32, high);
                b.umin(zeros, 32)
            };
            let normalised = b.shl(x, shift);
            let (rest, top) = b.halves(normalised);
            let sticky = b.umin(rest, 1);
            let top = b.or(top, sticky);
            let (float, exponent) = (
                b.make(if signed { Op::SiToF } else { Op::UiToF }, ty, top),
                b.make(Op::Sub, Ty::I32, (32, shift)),
            );
            b.make(Op::FLdexp, ty, (float, exponent))
        }
    })
}

pub(crate) fn to_64_bits(b: &mut Dag, op: Op, ty: Ty, args: &[Value], _: Flags) -> Option<Value> {
    let (x, signed) = (args[0], op == Op::FToSi64);
    let to_dword = if signed { Op::FToSi } else { Op::FToUi };
    if ty == Ty::F16 {
        let low = b.make(to_dword, ty, x);
        return Some(b.widen(low, signed));
    }
    if ty == Ty::F32 && signed {
        // The low dword of a negative number has more bits than f32 holds.
        let (size, sign) = (b.make(Op::FAbs, ty, x), b.sign_mask(x));
        let (magnitude, sign) = (b.make(Op::FToUi64, ty, size), b.pair(sign, sign));
        return Some(b.negate_if(magnitude, sign));
    }
    let whole = b.make(Op::FTrunc, ty, x);
    let scaled = b.make(Op::FMul, ty, (whole, 1.0 / TWO_TO_32));
    let high = b.make(Op::FFloor, ty, scaled);
    let low = b.make(Op::Fma, ty, (high, -TWO_TO_32, whole));
    let (low, high) = (b.make(Op::FToUi, ty, low), b.make(to_dword, ty, high));
    Some(b.pair(low, high))
}

/// The f32 next to a double whose last bit is set, unless one equals it. Rounding that to a
/// shorter format gives what rounding the double would.
pub(crate) fn narrow_to_odd(b: &mut Dag, double: Value) -> Value {
    let nearest = b.make(Op::FNarrow, Ty::F32, double);
    let back = b.make(Op::FExtend, Ty::F32, nearest);
    let [size, rounded_size] = [double, back].map(|it| b.make(Op::FAbs, Ty::F64, it));
    let went_out = b.make(Op::FOlt, Ty::F64, (size, rounded_size));
    let step = b.select(Ty::I32, went_out, -1, 0);
    let truncated = b.add(nearest, step);
    let is_inexact = b.make(Op::FOne, Ty::F64, (double, back));
    let sticky = b.select(Ty::I32, is_inexact, 1, 0);
    b.or(truncated, sticky)
}

/// `x * y + z` for widened bfloats, as an f32 that rounds to bfloat as the exact value would.
///
/// The product is exact in f64, and may be a tie. An addend too small to change it there must still
/// break the tie, so the product is nudged towards it.
pub(crate) fn fma_to_odd(b: &mut Dag, operands: [Value; 3]) -> Value {
    const NUDGE: f64 = 1.0 / 1048576.0;
    let [x, y, z] = operands.map(|it| b.make(Op::FExtend, Ty::F32, it));
    let product = b.make(Op::FMul, Ty::F64, (x, y));
    let sum = b.make(Op::FAdd, Ty::F64, (product, z));
    let signs = b.make(Op::FMul, Ty::F64, (product, z));
    let (is_unchanged, has_addend) =
        (b.make(Op::FOeq, Ty::F64, (sum, product)), b.make(Op::FOne, Ty::F64, (z, 0.0)));
    let (is_lost, opposes) = (
        b.make(Op::And, Ty::I1, (is_unchanged, has_addend)),
        b.make(Op::FOlt, Ty::F64, (signs, 0.0)),
    );
    let factor = b.select(Ty::F64, opposes, 1.0 - NUDGE, 1.0 + NUDGE);
    let nudged = b.make(Op::FMul, Ty::F64, (product, factor));
    let result = b.select(Ty::F64, is_lost, nudged, sum);
    narrow_to_odd(b, result)
}

pub(crate) fn narrow_to_bfloat(b: &mut Dag, float: Value) -> Value {
    if b.target.narrows_to_bfloat {
        return b.instruction(op::V_CVT_PK_BF16_F32, Ty::F32, (float, 0));
    }
    // Adding just under a half, and one more to an odd result, rounds to even.
    let kept = b.lshr(float, 16);
    let odd = b.and(kept, 1);
    let biased = b.add(float, odd);
    let rounded = b.add(biased, 0x7fff);
    let (is_nan, quiet) = (b.make(Op::FUno, Ty::F32, (float, float)), b.or(float, 0x40_0000));
    let result = b.select(Ty::I32, is_nan, quiet, rounded);
    b.lshr(result, 16)
}
