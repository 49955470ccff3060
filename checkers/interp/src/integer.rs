//! Integer operations on one scalar, with the poison that their flags allow.

use wavec_ir::{BinaryOp, Flags, IntPredicate, Intrinsic};

use crate::value::{Scalar, mask, signed};
use crate::{Fault, Result};

fn fits_signed(value: Option<i128>, width: u32) -> bool {
    value.is_some_and(|value| signed(value as u128, width) == value)
}

/// The wrapped result of `add`, `sub` or `mul`, and whether it overflows unsigned and signed.
fn wrapping(op: BinaryOp, width: u32, a: u128, b: u128) -> (u128, bool, bool) {
    let (x, y) = (signed(a, width), signed(b, width));
    let ((result, carry), exact) = match op {
        BinaryOp::Add => (a.overflowing_add(b), x.checked_add(y)),
        BinaryOp::Sub => (a.overflowing_sub(b), x.checked_sub(y)),
        _ => (a.overflowing_mul(b), x.checked_mul(y)),
    };
    (result & mask(width), carry || result > mask(width), !fits_signed(exact, width))
}

fn shift(op: BinaryOp, flags: Flags, width: u32, a: Scalar, b: Scalar) -> Scalar {
    let Some(count) = b.get().filter(|&count| count < width.into()) else { return Scalar::POISON };
    let result = a.map(|bits| {
        mask(width)
            & match op {
                BinaryOp::Shl => bits << count,
                BinaryOp::LShr => bits >> count,
                _ => (signed(bits, width) >> count) as u128,
            }
    });
    let loses = match op {
        BinaryOp::Shl => {
            (flags.contains(Flags::NUW) && result.bits >> count != a.bits)
                || (flags.contains(Flags::NSW)
                    && signed(result.bits, width) >> count != signed(a.bits, width))
        }
        _ => flags.contains(Flags::EXACT) && a.bits & mask(count as u32) != 0,
    };
    if loses && a.undefined == 0 { Scalar::POISON } else { result }
}

fn divide(op: BinaryOp, flags: Flags, width: u32, a: Scalar, b: Scalar) -> Result<Scalar> {
    let divisor = b.need("the divisor")?;
    let is_signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
    if divisor == 0
        || (is_signed && divisor == mask(width) && a.get().is_none_or(|a| a == 1 << (width - 1)))
    {
        return Err(Fault::undefined("a division by zero, or one that overflows"));
    }
    let (x, y) = (signed(a.bits, width), signed(divisor, width));
    let (quotient, remainder) = if is_signed {
        ((x / y) as u128, (x % y) as u128)
    } else {
        (a.bits / divisor, a.bits % divisor)
    };
    let result = match op {
        BinaryOp::URem | BinaryOp::SRem => Some(remainder),
        _ => (remainder == 0 || !flags.contains(Flags::EXACT)).then_some(quotient),
    };
    Ok(Scalar::spoiled(&[a], width).unwrap_or(Scalar::or_poison(result, width)))
}

pub fn binary(op: BinaryOp, flags: Flags, width: u32, a: Scalar, b: Scalar) -> Result<Scalar> {
    let open = a.undefined | b.undefined;
    let (may_be_set, may_be_clear) =
        (|x: Scalar| x.bits | x.undefined, |x: Scalar| !x.bits | x.undefined);
    Ok(match op {
        BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem => {
            divide(op, flags, width, a, b)?
        }
        _ if a.is_poison() || b.is_poison() => Scalar::POISON,
        BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => shift(op, flags, width, a, b),
        BinaryOp::And => {
            Scalar { bits: a.bits & b.bits, undefined: open & may_be_set(a) & may_be_set(b) }
        }
        BinaryOp::Or if flags.contains(Flags::DISJOINT) && a.bits & b.bits & !open != 0 => {
            Scalar::POISON
        }
        BinaryOp::Or => {
            Scalar { bits: a.bits | b.bits, undefined: open & may_be_clear(a) & may_be_clear(b) }
        }
        BinaryOp::Xor => Scalar { bits: a.bits ^ b.bits, undefined: open },
        _ => {
            let (bits, unsigned, signed) = wrapping(op, width, a.bits, b.bits);
            match open == 0
                && (flags.contains(Flags::NUW) && unsigned || flags.contains(Flags::NSW) && signed)
            {
                true => Scalar::POISON,
                // An undefined bit can carry into every higher one.
                false => Scalar { bits, undefined: (open | open.wrapping_neg()) & mask(width) },
            }
        }
    })
}

pub fn compare(predicate: IntPredicate, flags: Flags, width: u32, a: Scalar, b: Scalar) -> Scalar {
    use IntPredicate::*;
    let (open, sign) = (a.undefined | b.undefined, 1 << (width - 1));
    if a.is_poison()
        || b.is_poison()
        || (flags.contains(Flags::SAMESIGN) && (a.bits ^ b.bits) & sign & !open != 0)
    {
        return Scalar::POISON;
    }
    let bias = if matches!(predicate, Sgt | Sge | Slt | Sle) { sign } else { 0 };
    let bounds = |x: Scalar| ((x.bits ^ bias) & !x.undefined, (x.bits ^ bias) | x.undefined);
    let ((a_low, a_high), (b_low, b_high)) = (bounds(a), bounds(b));
    let differ = (a.bits ^ b.bits) & !open != 0;
    // The outcome at the two extremes of the undefined bits.
    let (one, other) = match predicate {
        Eq => (!differ, !differ && open == 0),
        Ne => (differ, differ || open != 0),
        Ugt | Sgt => (a_low > b_high, a_high > b_low),
        Uge | Sge => (a_low >= b_high, a_high >= b_low),
        Ult | Slt => (a_low < b_high, a_high < b_low),
        Ule | Sle => (a_low <= b_high, a_high <= b_low),
    };
    Scalar { bits: one.into(), undefined: (one != other).into() }
}

/// The value and the overflow bit of an `*.with.overflow` intrinsic.
pub fn with_overflow(
    intrinsic: Intrinsic,
    width: u32,
    a: Scalar,
    b: Scalar,
) -> Option<(Scalar, Scalar)> {
    use Intrinsic::*;
    let op = match intrinsic {
        SaddWithOverflow | UaddWithOverflow => BinaryOp::Add,
        SsubWithOverflow | UsubWithOverflow => BinaryOp::Sub,
        SmulWithOverflow | UmulWithOverflow => BinaryOp::Mul,
        _ => return None,
    };
    let (bits, unsigned, signed) = wrapping(op, width, a.bits, b.bits);
    let overflows = if matches!(intrinsic, SaddWithOverflow | SsubWithOverflow | SmulWithOverflow) {
        signed
    } else {
        unsigned
    };
    Some(
        Scalar::spoiled(&[a, b], width)
            .zip(Scalar::spoiled(&[a, b], 1))
            .unwrap_or((Scalar::known(bits), Scalar::known(overflows))),
    )
}

/// `width` is that of the first operand. `None` if this is no integer intrinsic.
pub fn intrinsic(
    intrinsic: Intrinsic,
    width: u32,
    result_width: u32,
    operands: &[Scalar],
) -> Option<Scalar> {
    use Intrinsic::*;
    let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).map_or(0, |operand| operand.bits));
    let (x, y) = (signed(a, width), signed(b, width));
    let (lowest, highest) = (-1i128 << (width - 1), (mask(width) >> 1) as i128);
    let shifted = || (b < width.into()).then(|| (a << b) & mask(width));
    let funnel = |count: u32| {
        (a.checked_shl(count).unwrap_or(0) | b.checked_shr(width - count).unwrap_or(0))
            & mask(width)
    };
    let result = match intrinsic {
        Expect | LaunderInvariantGroup | StripInvariantGroup => return Some(operands[0]),
        Bswap => return Some(operands[0].map(|bits| bits.swap_bytes() >> (128 - width))),
        Bitreverse => return Some(operands[0].map(|bits| bits.reverse_bits() >> (128 - width))),
        IsConstant => return Some(Scalar::known(false)),
        Objectsize => Some(if b == 0 { !0 } else { 0 }),
        Abs => (b == 0 || x != lowest).then_some(x.unsigned_abs()),
        Ctlz => (b == 0 || a != 0).then(|| (a.leading_zeros() + width - 128).into()),
        Cttz => (b == 0 || a != 0).then(|| a.trailing_zeros().min(width).into()),
        Ctpop => Some(a.count_ones().into()),
        Smin => Some(x.min(y) as u128),
        Smax => Some(x.max(y) as u128),
        Umin => Some(a.min(b)),
        Umax => Some(a.max(b)),
        SaddSat => Some(x.saturating_add(y).clamp(lowest, highest) as u128),
        SsubSat => Some(x.saturating_sub(y).clamp(lowest, highest) as u128),
        UaddSat => Some(a.saturating_add(b).min(mask(width))),
        UsubSat => Some(a.saturating_sub(b)),
        UshlSat => shifted().map(|bits| if bits >> b == a { bits } else { !0 }),
        SshlSat => shifted().map(|bits| {
            if signed(bits, width) >> b == x {
                bits
            } else {
                (if x < 0 { lowest } else { highest }) as u128
            }
        }),
        Fshl => Some(funnel((c % u128::from(width)) as u32)),
        Fshr => Some(funnel(width - (c % u128::from(width)) as u32)),
        Scmp => Some(x.cmp(&y) as i128 as u128),
        Ucmp => Some(a.cmp(&b) as i128 as u128),
        Ptrmask => Some(a & b),
        _ => return None,
    };
    Some(Scalar::spoiled(operands, result_width).unwrap_or(Scalar::or_poison(result, result_width)))
}
