//! The helpers of correctly rounded division, and of trigonometric range reduction.
//!
//! The published pseudo-code has slips here (a scale of 2^32, a wrong direction, a test of the
//! wrong operand). These definitions are those under which the documented division sequence is
//! correctly rounded, which a test shows.

use super::{Lane, Name, Operation, Type};
use crate::float::{Format, Rounding};

/// The first 1201 bits of the fraction of 2/pi.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_0000,
];

fn scale_step(format: Format) -> i32 {
    if format == Format::F64 { 128 } else { 64 }
}

/// The power of two that the first source is scaled by, and whether the quotient changes.
/// The second source is the denominator, the third the numerator, and the first one of the two.
fn scaling(x: &Lane<'_>) -> (i32, bool) {
    let format = x.format();
    let (step, tiny) = (scale_step(format), format.smallest_normal());
    let (denominator, numerator) = (x.float(1).abs(), x.float(2).abs());
    let only =
        |source: usize, scale: i32| (if x.float(0) == x.float(source) { scale } else { 0 }, true);
    let (huge_gap, tiny_numerator) = if format == Format::F64 { (768, 53) } else { (96, 23) };
    let (tiny_reciprocal, tiny_quotient) =
        (denominator > tiny.recip(), numerator / denominator < tiny);
    if format.exponent(x.c) - format.exponent(x.b) >= huge_gap {
        only(1, step)
    } else if denominator < tiny {
        (step, false)
    } else if tiny_reciprocal && tiny_quotient {
        only(1, -step)
    } else if tiny_reciprocal {
        (-step, false)
    } else if tiny_quotient {
        only(2, step)
    } else if format.exponent(x.c) <= tiny_numerator {
        (step, false)
    } else {
        (0, false)
    }
}

fn has_zero(x: &Lane<'_>) -> bool {
    x.float(1) == 0.0 || x.float(2) == 0.0
}

fn scale(x: &Lane<'_>) -> u64 {
    if has_zero(x) {
        x.format().nan()
    } else {
        x.format().scaled(x.float(0), scaling(x).0.into(), x.rounding())
    }
}

/// The last step of the iteration, which undoes the scaling. Its sources are never flushed.
fn fused_and_unscaled(x: &Lane<'_>) -> u64 {
    let format = x.format();
    let direction = if format.exponent(x.c) > format.bias() { 1 } else { -1 };
    let scale = if x.carry { direction * scale_step(format) } else { 0 };
    format.fused([x.a, x.b, x.c].map(|bits| format.value(bits)), scale, x.rounding())
}

/// Puts right the special cases of a quotient, given the denominator and the numerator.
fn fix_up(x: &Lane<'_>) -> u64 {
    let format = x.format();
    let (denominator, numerator) = (x.float(1), x.float(2));
    let is_special = |value: f64| value == 0.0 || !value.is_finite();
    let vanishes = format.exponent(x.c) - format.exponent(x.b)
        < -format.bias() - i32::from(format.fraction_bits);
    let magnitude = if numerator.is_nan() || denominator.is_nan() {
        return x.round(if numerator.is_nan() { numerator } else { denominator });
    } else if is_special(numerator) || is_special(denominator) {
        return x.round(numerator / denominator);
    } else if vanishes {
        0
    } else {
        format.magnitude(x.a).min(format.infinity())
    };
    (x.b ^ x.c) & format.sign_bit() | magnitude
}

/// A 53-bit segment of 2/pi, chosen by the second source and the first's exponent.
fn two_over_pi_segment(x: &Lane<'_>) -> u64 {
    let exponent = Format::F64.exponent(x.a);
    let shift = (x.b & 31) as i32 * 53 + (exponent - 1077).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let segment = (word(shift / 64) << 64 | word(shift / 64 + 1)) << (shift % 64) >> (128 - 53);
    let scale = -53 - shift + if exponent >= 1968 { 128 } else { 0 };
    Format::F64.scaled(segment as f64, scale.into(), Rounding::TowardZero)
}

pub(super) fn lookup(name: Name<'_>) -> Option<Operation> {
    Some(match name.stem {
        "div_scale" => name.op(3, scale).flag(|x| !has_zero(x) && scaling(x).1),
        "div_fmas" => name.op(3, fused_and_unscaled).with_carry(),
        "div_fixup" | "div_fixup_legacy" => name.op(3, fix_up),
        "trig_preop" => name.op(2, two_over_pi_segment).source(1, Type::U32),
        _ => return None,
    })
}
