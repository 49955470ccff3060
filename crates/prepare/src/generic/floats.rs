//! Powers, directed rounding, and float functions that are two others.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use wavec_ir::FloatPredicate::{Oeq, Ogt, Olt, Une};
use wavec_ir::*;

use super::{Call, structure};
use crate::edit::repeat;

/// The type of `value`'s elements, if they are floats.
fn element(b: &mut Builder, value: Value) -> Option<Type> {
    let ty = b.type_of(value);
    Some(b.module().types.scalar(ty)).filter(|it| it.is_float())
}

/// The type with `value`'s shape and these elements.
fn shaped(b: &mut Builder, value: Value, element: Type) -> Type {
    let shape = b.type_of(value);
    b.module().types.with_scalar(shape, element)
}

fn apply(b: &mut Builder, intrinsic: Intrinsic, args: &[Value]) -> Value {
    b.intrinsic(intrinsic, b.type_of(args[0]), args)
}

fn compare(b: &mut Builder, predicate: FloatPredicate, value: Value, bound: f64) -> Value {
    let bound = b.float(b.type_of(value), bound);
    b.fcmp(predicate, value, bound)
}

/// `number` where `condition` holds, and `value` elsewhere.
fn replace(b: &mut Builder, value: Value, condition: Value, number: f64) -> Value {
    let number = b.float(b.type_of(value), number);
    b.select(condition, number, value)
}

fn convert(b: &mut Builder, value: Value, to: Type) -> Value {
    let (from, to) = (b.type_of(value), shaped(b, value, to));
    let narrows = b.module().types.bits(to) < b.module().types.bits(from);
    b.cast(if narrows { CastOp::FpTrunc } else { CastOp::FpExt }, value, to)
}

/// The coefficients go from the lowest power up.
fn polynomial(b: &mut Builder, x: Value, coefficients: &[f64]) -> Value {
    let ty = b.type_of(x);
    let terms: Vec<Value> = coefficients.iter().map(|&it| b.float(ty, it)).collect();
    let step = |sum, term| apply(b, Intrinsic::Fma, &[sum, x, term]);
    terms.into_iter().rev().reduce(step).unwrap_or(x)
}

pub(super) fn from_half_bits(b: &mut Builder, call: Call) -> Option<Value> {
    let half = b.cast(CastOp::Bitcast, *call.args.first()?, Type::F16);
    Some(b.cast(CastOp::FpExt, half, call.data.ty))
}

pub(super) fn to_half_bits(b: &mut Builder, call: Call) -> Option<Value> {
    let half = b.cast(CastOp::FpTrunc, *call.args.first()?, Type::F16);
    Some(b.cast(CastOp::Bitcast, half, Type::I16))
}

pub(super) fn sine_and_cosine(b: &mut Builder, call: Call) -> Option<Value> {
    let &[angle] = call.args else { return None };
    let both = [Intrinsic::Sin, Intrinsic::Cos].map(|it| {
        let result = apply(b, it, &[angle]);
        b.with_flags(result, call.data.flags)
    });
    Some(structure(b, call.data.ty, &both))
}

pub(super) fn split_at_point(b: &mut Builder, call: Call) -> Option<Value> {
    let &[x] = call.args else { return None };
    element(b, x)?;
    let whole = apply(b, Intrinsic::Trunc, &[x]);
    let (rest, is_whole) = (b.fsub(x, whole), b.fcmp(Oeq, x, whole));
    let rest = replace(b, rest, is_whole, 0.0);
    let rest = apply(b, Intrinsic::Copysign, &[rest, x]);
    Some(structure(b, call.data.ty, &[rest, whole]))
}

/// Rounds to nearest, and takes one step in the bits if that went the wrong way.
pub(super) fn narrow_directed(b: &mut Builder, call: Call) -> Option<Value> {
    let (&[exact, mode], ty) = (call.args, call.data.ty) else { return None };
    let (source, mode) = (element(b, exact)?, b.module().metadata_text(mode)?);
    let near = b.cast(CastOp::FpTrunc, exact, ty);
    let bits = element(b, near).map(|it| b.module().types.bits(it))?;
    let number = b.module().types.int(bits);
    let (number, back) = (shaped(b, near, number), convert(b, near, source));
    let sizes = [back, exact].map(|it| apply(b, Intrinsic::Fabs, &[it]));
    let grew = b.fcmp(Ogt, sizes[0], sizes[1]);
    let is_wrong = match &*mode {
        "round.tonearest" => return Some(near),
        "round.upward" => b.fcmp(Olt, back, exact),
        "round.downward" => b.fcmp(Ogt, back, exact),
        "round.towardzero" => grew,
        _ => return None,
    };
    let (down, up) = (b.int(number, -1), b.int(number, 1));
    let (step, pattern) = (b.select(grew, down, up), b.cast(CastOp::Bitcast, near, number));
    let other = b.add(pattern, step);
    let other = b.cast(CastOp::Bitcast, other, ty);
    Some(b.select(is_wrong, other, near))
}

/// By repeated squaring.
pub(super) fn integer_power(b: &mut Builder, call: Call) -> Option<Value> {
    let &[base, exponent] = call.args else { return None };
    element(b, base)?;
    let (number, one) = (b.type_of(exponent), b.float(b.type_of(base), 1.0));
    b.module().types.is_int(number).then_some(())?;
    let Module { types, consts, .. } = &*b.module();
    if let Some(known) = exponent.as_const().and_then(|it| consts.as_int(types, it)) {
        let (mut product, mut square, mut left) = (None, base, known.unsigned_abs());
        while left != 0 {
            if left & 1 != 0 {
                product = Some(product.map_or(square, |product| b.fmul(product, square)));
            }
            (square, left) = (b.fmul(square, square), left >> 1);
        }
        let product = product.unwrap_or(one);
        return Some(if known < 0 { b.fdiv(one, product) } else { product });
    }
    let (zero, unit, no) = (b.int(number, 0), b.int(number, 1), b.bool(false));
    let count = apply(b, Intrinsic::Abs, &[exponent, no]);
    let [product, ..] = repeat(b, [one, base, count], |b, [product, square, left]| {
        let (is_odd, more) = (b.cast(CastOp::Trunc, left, Type::I1), b.fmul(product, square));
        let next = [b.select(is_odd, more, product), b.fmul(square, square), b.lshr(left, unit)];
        (next, b.icmp(IntPredicate::Ne, next[2], zero))
    });
    let (is_negative, inverse) = (b.icmp(IntPredicate::Slt, exponent, zero), b.fdiv(one, product));
    Some(b.select(is_negative, inverse, product))
}

/// `2^(y log2 |x|)`, with C's signs and special cases.
pub(super) fn power(b: &mut Builder, call: Call) -> Option<Value> {
    let &[x, y] = call.args else { return None };
    let own = element(b, x).filter(|&it| it != Type::F64 && b.type_of(x) == b.type_of(y))?;
    let [x, y] = [x, y].map(|it| convert(b, it, Type::F32));
    let size = apply(b, Intrinsic::Fabs, &[x]);
    let logarithm = apply(b, Intrinsic::Log2, &[size]);
    let result = if own == Type::F32 && !call.data.flags.contains(Flags::AFN) {
        let [size, y, rough] = [size, y, logarithm].map(|it| convert(b, it, Type::F64));
        let logarithm = precise_log2(b, size, rough);
        let exponent = b.fmul(y, logarithm);
        let result = precise_exp2(b, exponent);
        convert(b, result, Type::F32)
    } else {
        let exponent = b.fmul(y, logarithm);
        apply(b, Intrinsic::Exp2, &[exponent])
    };
    let (is_unit, is_zeroth) = (compare(b, Oeq, size, 1.0), compare(b, Oeq, y, 0.0));
    let is_one = b.or(is_unit, is_zeroth);
    let result = replace(b, result, is_one, 1.0);

    let (whole, half) = (apply(b, Intrinsic::Trunc, &[y]), b.float(b.type_of(y), 0.5));
    let halved = b.fmul(whole, half);
    let halved_whole = apply(b, Intrinsic::Trunc, &[halved]);
    let (is_fraction, is_uneven) = (b.fcmp(Une, whole, y), b.fcmp(Une, halved_whole, halved));
    let is_odd = b.icmp(IntPredicate::Ugt, is_uneven, is_fraction);
    let signed = apply(b, Intrinsic::Copysign, &[result, x]);
    let result = b.select(is_odd, signed, result);

    let (is_negative, is_finite) = (compare(b, Olt, x, 0.0), compare(b, Olt, size, f64::INFINITY));
    let has_no_root = b.and(is_negative, is_finite);
    let is_invalid = b.and(has_no_root, is_fraction);
    let result = replace(b, result, is_invalid, f64::NAN);
    Some(convert(b, result, own))
}

/// To about 40 bits, by `ln m = 2 atanh((m - 1) / (m + 1))`. Where `rough` is not finite, it is right.
fn precise_log2(b: &mut Builder, x: Value, rough: Value) -> Value {
    let (ty, integers) = (b.type_of(x), shaped(b, x, Type::I32));
    let pair = b.module().types.structure(&[ty, integers], false);
    // Splitting `x / sqrt 2` puts the mantissa on both sides of one.
    let (root, one, zero) = (b.float(ty, FRAC_1_SQRT_2), b.float(ty, 1.0), b.zero(integers));
    let scaled = b.fmul(x, root);
    let split = b.intrinsic(Intrinsic::Frexp, pair, &[scaled]);
    let exponent = b.extract_value(split, &[1]);
    let negated = b.sub(zero, exponent);
    let mantissa = apply(b, Intrinsic::Ldexp, &[x, negated]);
    let (below, above) = (b.fsub(mantissa, one), b.fadd(mantissa, one));
    let ratio = b.fdiv(below, above);
    let square = b.fmul(ratio, ratio);
    let series: [f64; 8] = std::array::from_fn(|it| 2.0 / LN_2 / (2 * it + 1) as f64);
    let (sum, whole) = (polynomial(b, square, &series), b.cast(CastOp::SiToFp, exponent, ty));
    let precise = apply(b, Intrinsic::Fma, &[ratio, sum, whole]);
    let size = apply(b, Intrinsic::Fabs, &[rough]);
    let is_finite = compare(b, Olt, size, f64::INFINITY);
    b.select(is_finite, precise, rough)
}

/// To about 40 bits, within the range of `float`.
fn precise_exp2(b: &mut Builder, x: Value) -> Value {
    const BEYOND_FLOAT: f64 = 200.0;
    let (is_huge, is_tiny) = (compare(b, Ogt, x, BEYOND_FLOAT), compare(b, Olt, x, -BEYOND_FLOAT));
    let x = replace(b, x, is_huge, BEYOND_FLOAT);
    let x = replace(b, x, is_tiny, -BEYOND_FLOAT);
    let whole = apply(b, Intrinsic::Rint, &[x]);
    let mut series = [1.0; 11];
    (1..series.len()).for_each(|it| series[it] = series[it - 1] * LN_2 / it as f64);
    let (rest, integers) = (b.fsub(x, whole), shaped(b, x, Type::I32));
    let exponent = b.intrinsic(Intrinsic::FptosiSat, integers, &[whole]);
    let mantissa = polynomial(b, rest, &series);
    apply(b, Intrinsic::Ldexp, &[mantissa, exponent])
}
