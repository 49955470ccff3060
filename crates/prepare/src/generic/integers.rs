//! Carry-less and fixed-point arithmetic.

use wavec_ir::*;

use super::Call;

/// The width of the result's elements, if they are integers.
fn width(b: &mut Builder, call: Call) -> Option<u32> {
    let types = &b.module().types;
    let element = types.scalar(call.data.ty);
    types.is_int(element).then(|| types.bits(element))
}

pub(super) fn carryless_product(b: &mut Builder, call: Call) -> Option<Value> {
    let (&[left, right], ty) = (call.args, call.data.ty) else { return None };
    let (bits, one, zero) = (width(b, call)?, b.int(ty, 1), b.zero(ty));
    Some((0..bits).fold(zero, |sum, bit| {
        let count = b.int(ty, bit.into());
        let (place, shifted) = (b.shl(one, count), b.shl(left, count));
        let digit = b.and(right, place);
        let is_set = b.icmp(IntPredicate::Ne, digit, zero);
        let term = b.select(is_set, shifted, zero);
        b.xor(sum, term)
    }))
}

/// Computes in twice the width. Like llc, it rounds down.
pub(super) fn fixed_point(
    b: &mut Builder,
    call: Call,
    op: BinaryOp,
    signed: bool,
) -> Option<Value> {
    let &[left, right, scale] = call.args else { return None };
    let bits = width(b, call).filter(|&bits| bits <= MAX_INT_BITS / 4)?;
    let scale = b.module().const_u64(scale).filter(|&it| it <= bits.into())?;
    // One more bit holds the quotient of the least number and minus one.
    let spare = u32::from(op == BinaryOp::SDiv && scale == u64::from(bits));
    let element = b.module().types.int(2 * bits + spare);
    let wide = b.module().types.with_scalar(call.data.ty, element);
    let (extend, shift) =
        if signed { (CastOp::SExt, BinaryOp::AShr) } else { (CastOp::ZExt, BinaryOp::LShr) };
    let [left, right] = [left, right].map(|it| b.cast(extend, it, wide));
    let scale = b.int(wide, scale.into());
    let mut result = if op == BinaryOp::Mul {
        let product = b.mul(left, right);
        b.binary(shift, product, scale)
    } else {
        let dividend = b.shl(left, scale);
        let quotient = b.binary(op, dividend, right);
        if signed { round_down(b, quotient, dividend, right) } else { quotient }
    };
    if call.rest.starts_with("sat.") {
        let (one, count) = (b.int(wide, 1), b.int(wide, (bits - u32::from(signed)).into()));
        let limit = b.shl(one, count);
        let most = b.sub(limit, one);
        let minimum = if signed { Intrinsic::Smin } else { Intrinsic::Umin };
        result = b.intrinsic(minimum, wide, &[result, most]);
        if signed {
            let ones = b.int(wide, -1);
            let least = b.xor(most, ones);
            result = b.intrinsic(Intrinsic::Smax, wide, &[result, least]);
        }
    }
    Some(b.cast(CastOp::Trunc, result, call.data.ty))
}

/// Turns a quotient that was rounded toward zero into the floor.
fn round_down(b: &mut Builder, quotient: Value, dividend: Value, divisor: Value) -> Value {
    let ty = b.type_of(quotient);
    let (back, signs, zero) = (b.mul(quotient, divisor), b.xor(dividend, divisor), b.zero(ty));
    let is_inexact = b.icmp(IntPredicate::Ne, back, dividend);
    let is_negative = b.icmp(IntPredicate::Slt, signs, zero);
    let was_raised = b.and(is_inexact, is_negative);
    let excess = b.cast(CastOp::ZExt, was_raised, ty);
    b.sub(quotient, excess)
}
