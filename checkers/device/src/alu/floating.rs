//! Float operations whose result is exactly specified.

use super::{Kind, Lane, Mode, Name, Operation, Type};
use crate::float::{Format, split_exponent};

fn fused(x: &Lane<'_>) -> u64 {
    x.format().fused([x.float(0), x.float(1), x.float(2)], 0, x.rounding())
}

/// The old multiply-add: two roundings, and no denormals whatever the mode.
fn unfused(x: &Lane<'_>) -> u64 {
    let format = x.format();
    let flushed = |bits| format.value(format.flush(bits));
    let product = format.product(flushed(x.a), flushed(x.b), x.rounding());
    format.flush(format.sum(flushed(product), flushed(x.c), x.rounding()))
}

fn product(x: &Lane<'_>) -> u64 {
    x.format().product(x.float(0), x.float(1), x.rounding())
}

fn has_zero_factor(x: &Lane<'_>) -> bool {
    x.float(0) == 0.0 || x.float(1) == 0.0
}

/// What a minimum or maximum makes of a NaN.
const BY_MODE: u8 = 0;
const IGNORE_NAN: u8 = 1;
const KEEP_NAN: u8 = 2;

fn extreme<const NAN: u8>(x: &Lane<'_>, a: u64, b: u64, greater: bool) -> u64 {
    let format = x.format();
    let wins = |bits| match NAN {
        BY_MODE => x.settings.mode.has(Mode::IEEE) && format.is_signalling(bits),
        IGNORE_NAN => format.is_nan(a) && format.is_nan(b),
        _ => format.is_nan(bits),
    };
    match [a, b].into_iter().find(|&bits| wins(bits)) {
        Some(nan) => nan | format.quiet_bit(),
        None if format.is_nan(b) => a,
        None if format.is_nan(a) => b,
        None if format.value(a).total_cmp(&format.value(b)).is_gt() == greater => a,
        None => b,
    }
}

fn of_two<const NAN: u8, const GREATER: bool>(x: &Lane<'_>) -> u64 {
    extreme::<NAN>(x, x.flushed(0), x.flushed(1), GREATER)
}

fn of_three<const NAN: u8, const FIRST: bool, const SECOND: bool>(x: &Lane<'_>) -> u64 {
    extreme::<NAN>(x, of_two::<NAN, FIRST>(x), x.flushed(2), SECOND)
}

fn median<const NAN: u8>(x: &Lane<'_>) -> u64 {
    if (0..3).any(|source| x.float(source).is_nan()) {
        return of_three::<NAN, false, false>(x);
    }
    let greatest = x.format().value(of_three::<NAN, true, true>(x));
    let (a, b) = match greatest {
        _ if greatest == x.float(0) => (1, 2),
        _ if greatest == x.float(1) => (0, 2),
        _ => (0, 1),
    };
    extreme::<NAN>(x, x.flushed(a), x.flushed(b), true)
}

fn extremes<const NAN: u8>(name: Name<'_>, stem: &str) -> Option<Operation> {
    Some(match stem {
        "min" => name.op(2, of_two::<NAN, false>),
        "max" => name.op(2, of_two::<NAN, true>),
        "min3" => name.op(3, of_three::<NAN, false, false>),
        "max3" => name.op(3, of_three::<NAN, true, true>),
        "minmax" => name.op(3, of_three::<NAN, false, true>),
        "maxmin" => name.op(3, of_three::<NAN, true, false>),
        "med3" => name.op(3, median::<NAN>),
        _ => return None,
    })
}

fn fraction(x: &Lane<'_>) -> u64 {
    let (format, value) = (x.format(), x.float(0));
    let bits = format.sum(value, -value.floor(), x.rounding());
    if format.is_nan(bits) { bits } else { format.magnitude(bits).min(format.one() - 1) }
}

fn dot(x: &Lane<'_>, format: Format) -> u64 {
    let half = |word: u64, shift: u32| format.value(word >> shift & 0xffff);
    x.round(half(x.a, 0) * half(x.b, 0) + half(x.a, 16) * half(x.b, 16) + x.float(2))
}

/// A cube map's face, its two coordinates, and twice the major axis.
fn cube<const PART: usize>(lane: &Lane<'_>) -> u64 {
    let [x, y, z] = [0, 1, 2].map(|source| lane.float(source));
    let parts = if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [5.0, -x, -y, 2.0 * z] } else { [4.0, x, -y, 2.0 * z] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [3.0, x, -z, 2.0 * y] } else { [2.0, x, z, 2.0 * y] }
    } else if x < 0.0 {
        [1.0, z, -y, 2.0 * x]
    } else {
        [0.0, -z, -y, 2.0 * x]
    };
    lane.round(parts[PART])
}

pub(super) fn lookup(name: Name<'_>) -> Option<Operation> {
    let exponent = Type { kind: Kind::Signed, bits: name.source.bits.min(32) };
    let dot_product = || {
        let of_halves = name.source == Type::F16;
        let value = if of_halves {
            |x: &Lane<'_>| dot(x, Format::F16)
        } else {
            |x: &Lane<'_>| dot(x, Format::BF16)
        };
        Operation::new(name.result, [Type::U32, Type::U32, name.result], 3, value)
    };
    let unfused_zero_wins = name.op(3, |x| if has_zero_factor(x) { x.c } else { unfused(x) });
    let zero_wins = name.op(3, |x| if has_zero_factor(x) { x.c } else { fused(x) });
    Some(match name.stem {
        "add" => name.op(2, |x| x.format().sum(x.float(0), x.float(1), x.rounding())),
        "sub" => name.op(2, |x| x.format().sum(x.float(0), -x.float(1), x.rounding())),
        "subrev" => name.op(2, |x| x.format().sum(x.float(1), -x.float(0), x.rounding())),
        "mul" => name.op(2, product),
        "mul_dx9_zero" | "mul_legacy" => {
            name.op(2, |x| if has_zero_factor(x) { 0 } else { product(x) })
        }
        "fma" | "fmaak" | "fmamk" => name.op(3, fused),
        "fmac" => name.op(3, fused).accumulating(),
        "fma_legacy" if name.source == Type::F16 => name.op(3, fused),
        "mad_legacy" if name.source == Type::F16 => name.op(3, unfused),
        "fma_dx9_zero" | "fma_legacy" => zero_wins,
        "fmac_dx9_zero" | "fmac_legacy" => zero_wins.accumulating(),
        "mad" | "madak" | "madmk" => name.op(3, unfused),
        "mac" => name.op(3, unfused).accumulating(),
        "mad_legacy" => unfused_zero_wins,
        "mac_legacy" => unfused_zero_wins.accumulating(),
        "min_legacy" => name.op(2, |x| if x.float(0) < x.float(1) { x.a } else { x.b }),
        "max_legacy" => name.op(2, |x| if x.float(0) >= x.float(1) { x.a } else { x.b }),
        "trunc" => name.op(1, |x| x.round(x.float(0).trunc())),
        "ceil" => name.op(1, |x| x.round(x.float(0).ceil())),
        "floor" => name.op(1, |x| x.round(x.float(0).floor())),
        "rndne" => name.op(1, |x| x.round(x.float(0).round_ties_even())),
        "fract" => name.op(1, fraction),
        "ldexp" => name
            .op(2, |x| x.format().scaled(x.float(0), x.int(1) as i64, x.rounding()))
            .source(1, exponent),
        "frexp_mant" => name.op(1, |x| x.round(split_exponent(x.float(0)).0)),
        "frexp_exp" => name.op(1, |x| split_exponent(x.float(0)).1 as u64),
        "pack" => name.op(2, |x| x.flushed(0) | x.flushed(1) << 16),
        "dot2" => dot_product(),
        "dot2acc" | "dot2c" => dot_product().accumulating(),
        "cubeid" => name.op(3, cube::<0>),
        "cubesc" => name.op(3, cube::<1>),
        "cubetc" => name.op(3, cube::<2>),
        "cubema" => name.op(3, cube::<3>),
        stem if stem.contains("imum") => {
            return extremes::<KEEP_NAN>(name, &stem.replace("imum", ""));
        }
        stem => match stem.strip_suffix("_num") {
            Some(stem) => return extremes::<IGNORE_NAN>(name, stem),
            None => return extremes::<BY_MODE>(name, stem),
        },
    })
}
