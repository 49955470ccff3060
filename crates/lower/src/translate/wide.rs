//! Integers of more than 64 bits, as tuples of 64-bit limbs. Operands arrive extended to fill them.

use wavec_dag::{Dag, Op, Ty, Value};

use super::Parts;

fn limbs(b: &mut Dag, number: Value) -> Parts {
    b.dwords(number).chunks(2).map(|pair| b.build(pair)).collect()
}

fn join(b: &mut Dag, limbs: &[Value]) -> Value {
    let dwords: Parts = limbs.iter().flat_map(|&limb| b.dwords(limb)).collect();
    b.build(&dwords)
}

/// The low `bits` of `number`, extended or cut to `ty`.
pub(super) fn resize(b: &mut Dag, number: Value, bits: u32, ty: Ty, signed: bool) -> Value {
    let mut dwords = b.dwords(number);
    let last = (bits as usize - 1) / 32;
    dwords[last] = b.extend_in_reg(dwords[last], bits - 32 * last as u32, signed);
    let fill = if signed { b.sign_mask(dwords[last]) } else { b.i32(0) };
    dwords.truncate(last + 1);
    dwords.resize(ty.dword_count() as usize, fill);
    b.build(&dwords)
}

fn constant(b: &mut Dag, ty: Ty, value: u32) -> Value {
    let low = b.i32(value);
    resize(b, low, 32, ty, false)
}

fn choose(b: &mut Dag, condition: Value, x: Value, y: Value) -> Value {
    let pairs = limbs(b, x).into_iter().zip(limbs(b, y));
    let chosen: Parts = pairs.map(|(x, y)| b.select(Ty::I64, condition, x, y)).collect();
    join(b, &chosen)
}

/// For a shift, `y` is a dword.
pub(super) fn binary(b: &mut Dag, op: Op, x: Value, y: Value) -> Value {
    if matches!(op, Op::UDiv | Op::URem | Op::SDiv | Op::SRem)
        && let Some(exponent) = exponent_of(b, y)
    {
        return divide_by_power(b, op, x, exponent);
    }
    match op {
        Op::Add | Op::Sub if super::carries::suits_chain(b, x, y) => {
            super::carries::chain(b, op, x, y)
        }
        Op::Shl | Op::Lshr | Op::Ashr => shift(b, op, x, y),
        Op::UDiv => udivrem(b, x, y).0,
        Op::URem => udivrem(b, x, y).1,
        Op::SDiv | Op::SRem => {
            let (x_negative, y_negative) = (is_negative(b, x), is_negative(b, y));
            let (x, y) = (negate_if(b, x, x_negative), negate_if(b, y, y_negative));
            let ((q, r), signs_differ) = (udivrem(b, x, y), b.xor(x_negative, y_negative));
            if op == Op::SDiv { negate_if(b, q, signs_differ) } else { negate_if(b, r, x_negative) }
        }
        Op::SMin | Op::SMax | Op::UMin | Op::UMax => {
            let less =
                compare(b, if matches!(op, Op::SMin | Op::SMax) { Op::Slt } else { Op::Ult }, x, y);
            if matches!(op, Op::SMin | Op::UMin) {
                choose(b, less, x, y)
            } else {
                choose(b, less, y, x)
            }
        }
        _ => {
            let (x, y) = (limbs(b, x), limbs(b, y));
            let result = match op {
                Op::Add | Op::Sub => add(b, op, &x, &y),
                Op::Mul => multiply(b, &x, &y),
                _ => x.iter().zip(&y).map(|(&x, &y)| b.make(op, Ty::I64, (x, y))).collect(),
            };
            join(b, &result)
        }
    }
}

/// Of a constant power of two, other than the sign bit.
fn exponent_of(b: &mut Dag, number: Value) -> Option<u32> {
    let dwords: Vec<u64> =
        b.dwords(number).iter().map(|&it| b.as_constant(it)).collect::<Option<_>>()?;
    let place = dwords.iter().position(|&it| it != 0)?;
    let exponent = 32 * place as u32 + dwords[place].trailing_zeros();
    let ones: u32 = dwords.iter().map(|it| it.count_ones()).sum();
    (ones == 1 && exponent + 1 < b.ty(number).bits()).then_some(exponent)
}

fn divide_by_power(b: &mut Dag, op: Op, x: Value, exponent: u32) -> Value {
    let (ty, amount) = (b.ty(x), b.i32(exponent));
    let quotient = if matches!(op, Op::UDiv | Op::URem) || exponent == 0 {
        shift(b, Op::Lshr, x, amount)
    } else {
        // A negative number rounds up.
        let top = b.extract(x, ty.dword_count() - 1);
        let signs = Parts::from_elem(b.sign_mask(top), ty.dword_count() as usize);
        let signs = b.build(&signs);
        let bias = resize(b, signs, exponent, ty, false);
        let biased = binary(b, Op::Add, x, bias);
        shift(b, Op::Ashr, biased, amount)
    };
    if matches!(op, Op::UDiv | Op::SDiv) {
        return quotient;
    }
    let multiple = shift(b, Op::Shl, quotient, amount);
    binary(b, Op::Sub, x, multiple)
}

fn add(b: &mut Dag, op: Op, x: &[Value], y: &[Value]) -> Parts {
    let mut carry = b.boolean(false);
    let step = |(&x, &y): (&Value, &Value)| {
        let (partial, carried) = (b.make(op, Ty::I64, (x, y)), b.select(Ty::I64, carry, 1, 0));
        let result = b.make(op, Ty::I64, (partial, carried));
        let wraps = [(x, partial), (partial, result)].map(|(before, after)| {
            if op == Op::Add { b.ult(after, before) } else { b.ult(before, after) }
        });
        carry = b.or(wraps[0], wraps[1]);
        result
    };
    x.iter().zip(y).map(step).collect()
}

fn multiply(b: &mut Dag, x: &[Value], y: &[Value]) -> Parts {
    let mut sum = Parts::from_elem(b.constant(Ty::I64, 0), x.len());
    for (row, &factor) in y.iter().enumerate() {
        for (op, first) in [(Op::Mul, row), (Op::MulHiU, row + 1)] {
            let terms = x[..x.len() - first].iter();
            let terms: Parts = terms.map(|&x| b.make(op, Ty::I64, (x, factor))).collect();
            let added = add(b, Op::Add, &sum[first..], &terms);
            sum[first..].copy_from_slice(&added);
        }
    }
    sum
}

/// Moves whole dwords by each bit of the amount from bit 5 on, then the rest with funnel shifts.
fn shift(b: &mut Dag, op: Op, x: Value, amount: Value) -> Value {
    let mut dwords = b.dwords(x);
    let fill = if op == Op::Ashr { b.sign_mask(dwords[dwords.len() - 1]) } else { b.i32(0) };
    if op == Op::Shl {
        dwords.reverse();
    }
    for distance in (0..dwords.len().next_power_of_two().ilog2()).map(|bit| 1 << bit) {
        let bit = b.and(amount, 32 * distance as u32);
        let moves = b.ne(bit, 0);
        for index in 0..dwords.len() {
            let source = dwords.get(index + distance).copied().unwrap_or(fill);
            dwords[index] = b.select(Ty::I32, moves, source, dwords[index]);
        }
    }
    for index in 0..dwords.len() {
        let (own, next) = (dwords[index], dwords.get(index + 1).copied().unwrap_or(fill));
        dwords[index] = match op {
            Op::Shl => funnel_left(b, own, next, amount),
            _ => b.make(Op::Fshr, Ty::I32, (next, own, amount)),
        };
    }
    if op == Op::Shl {
        dwords.reverse();
    }
    b.build(&dwords)
}

/// The high dword of a pair that is shifted left by `amount` modulo 32.
pub(super) fn funnel_left(b: &mut Dag, high: Value, low: Value, amount: Value) -> Value {
    match b.as_constant(amount).map(|amount| amount % 32) {
        Some(0) => high,
        Some(amount) => b.make(Op::Fshr, Ty::I32, (high, low, 32 - amount)),
        None if high == low => {
            let rightwards = b.neg(amount);
            b.make(Op::Fshr, Ty::I32, (high, low, rightwards))
        }
        None => {
            // Right by one, and then by 31 - amount.
            let (top, rest) = (b.lshr(high, 1), b.make(Op::Fshr, Ty::I32, (high, low, 1)));
            let remaining = b.not(amount);
            b.make(Op::Fshr, Ty::I32, (top, rest, remaining))
        }
    }
}

pub(super) fn compare(b: &mut Dag, op: Op, x: Value, y: Value) -> Value {
    let pairs: Vec<_> = limbs(b, x).into_iter().zip(limbs(b, y)).collect();
    let mut holds = b.boolean(matches!(op, Op::Eq | Op::Ule | Op::Sle));
    for (index, &(x, y)) in pairs.iter().enumerate() {
        let decides = match op {
            Op::Eq | Op::Ne => b.boolean(op == Op::Ne),
            Op::Slt | Op::Sle if index + 1 == pairs.len() => b.slt(x, y),
            _ => b.ult(x, y),
        };
        let equal = b.eq(x, y);
        holds = b.select(Ty::I1, equal, holds, decides);
    }
    holds
}

pub(super) fn is_negative(b: &mut Dag, x: Value) -> Value {
    let top = b.extract(x, b.ty(x).dword_count() - 1);
    b.slt(top, 0)
}

pub(super) fn negate_if(b: &mut Dag, x: Value, condition: Value) -> Value {
    let zero = constant(b, b.ty(x), 0);
    let negated = binary(b, Op::Sub, zero, x);
    choose(b, condition, negated, x)
}

/// Each estimate in doubles is too small by less than one part in 2^47, plus one.
fn udivrem(b: &mut Dag, n: Value, d: Value) -> (Value, Value) {
    let (ty, divisor) = (b.ty(n), approximate(b, d));
    let inverse = b.make(Op::FDiv, Ty::F64, (1.0 - 2f64.powi(-48), divisor));
    let (mut q, mut r) = (constant(b, ty, 0), n);
    for _ in 0..(ty.bits() + 1).div_ceil(47) {
        let rest = approximate(b, r);
        let ratio = b.make(Op::FMul, Ty::F64, (rest, inverse));
        let estimate = from_double(b, ratio, ty);
        let product = binary(b, Op::Mul, estimate, d);
        (q, r) = (binary(b, Op::Add, q, estimate), binary(b, Op::Sub, r, product));
    }
    let (is_short, one) = (compare(b, Op::Ule, d, r), constant(b, ty, 1));
    let (next_q, next_r) = (binary(b, Op::Add, q, one), binary(b, Op::Sub, r, d));
    (choose(b, is_short, next_q, q), choose(b, is_short, next_r, r))
}

/// An unsigned number as a double, within one part in 2^51.
fn approximate(b: &mut Dag, x: Value) -> Value {
    let zero = b.constant(Ty::F64, 0);
    b.dwords(x).into_iter().rfold(zero, |sum, dword| {
        let dword = b.make(Op::UiToF, Ty::F64, dword);
        b.make(Op::Fma, Ty::F64, (sum, 2f64.powi(32), dword))
    })
}

/// The integer part of a double that is not negative.
pub(super) fn from_double(b: &mut Dag, x: Value, ty: Ty) -> Value {
    let mut rest = b.make(Op::FTrunc, Ty::F64, x);
    let take_low = |_| {
        let scaled = b.make(Op::FMul, Ty::F64, (rest, 2f64.powi(-32)));
        let above = b.make(Op::FFloor, Ty::F64, scaled);
        let low = b.make(Op::Fma, Ty::F64, (above, -(2f64.powi(32)), rest));
        rest = above;
        b.make(Op::FToUi, Ty::F64, low)
    };
    let dwords: Parts = (0..ty.dword_count()).map(take_low).collect();
    b.build(&dwords)
}

/// The number of leading zeros of a tuple, or of trailing ones if `op` is `Ctz`; all ones for zero.
pub(super) fn count_zeros(b: &mut Dag, op: Op, x: Value) -> Value {
    let mut dwords = b.dwords(x);
    if op == Op::Clz {
        dwords.reverse();
    }
    let none = b.i32(u32::MAX);
    (0u32..).zip(dwords).fold(none, |least, (index, dword)| {
        let own = b.make(op, Ty::I32, dword);
        let count = b.or(own, 32 * index);
        b.umin(least, count)
    })
}

/// An unsigned number as `(top, exponent)`: its first `kept` bits from the leading one on, with the
/// last set if any later bit is, and the power of two that they are to be multiplied by.
pub(super) fn leading_bits(b: &mut Dag, x: Value, kept: u32) -> (Value, Value) {
    let (bits, zeros) = (b.ty(x).bits(), count_zeros(b, Op::Clz, x));
    let zeros = b.umin(zeros, bits - 1);
    let normalised = shift(b, Op::Shl, x, zeros);
    let mut limbs = limbs(b, normalised);
    let first = limbs.pop().unwrap_or(normalised);
    let (top, dropped) = (b.lshr(first, 64 - kept), b.and(first, wavec_dag::low_bits(64 - kept)));
    let dropped = limbs.into_iter().fold(dropped, |any, limb| b.or(any, limb));
    let is_inexact = b.ne(dropped, 0);
    let sticky = b.select(Ty::I64, is_inexact, 1, 0);
    (b.or(top, sticky), b.make(Op::Sub, Ty::I32, (bits - kept, zeros)))
}
