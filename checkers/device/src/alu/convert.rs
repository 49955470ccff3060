//! Conversions, and the few operations whose mnemonic does not end in plain types.

use super::{Kind, Lane, Mode, Name, Operation, Type, ValueFn};
use crate::float::{Byte, Format, Rounding, power_of_two};
use crate::{low_mask, sign_extend};

/// One source converted to `to`. Floats become integers by truncation; integers saturate.
fn convert(x: &Lane<'_>, source: usize, to: Type) -> u64 {
    match (x.operation.sources[source].is_float(), to.kind) {
        (true, Kind::Float(Format::BF16)) => Format::BF16.nearest(x.float(source)),
        (true, Kind::Float(format)) => {
            let (value, mode) = (x.float(source), x.settings.mode);
            let bits = format.round(value, mode.rounding(format));
            let overflowed = value.is_finite() && format.magnitude(bits) == format.infinity();
            bits - u64::from(
                overflowed && format == Format::F16 && mode.has(Mode::CLAMP_F16_OVERFLOW),
            )
        }
        (true, _) => to.saturate(x.float(source) as i128),
        (false, Kind::Float(format)) => {
            format.from_integer(x.int(source) < 0, x.int(source).unsigned_abs(), x.rounding())
        }
        (false, _) => to.saturate(x.int(source)),
    }
}

/// The step of the hardware's shift register, which `v_prng_b32` exposes.
pub fn next_random(state: u32) -> u32 {
    (state << 1) ^ (197 * (state >> 31))
}

const I16: Type = Type { kind: Kind::Signed, bits: 16 };

fn normalised(x: &Lane<'_>, source: usize, to: Type) -> u64 {
    let (lowest, scale) = if to.kind == Kind::Signed { (-1.0, 32767.0) } else { (0.0, 65535.0) };
    to.saturate((x.float(source).clamp(lowest, 1.0) * scale).round_ties_even() as i128)
}

fn pair(half: impl Fn(usize) -> u64) -> u64 {
    half(0) | half(1) << 16
}

fn toward_zero(x: &Lane<'_>, source: usize) -> u64 {
    x.settings.mode.output(Format::F16, Format::F16.round(x.float(source), Rounding::TowardZero))
}

pub(super) fn lookup(name: Name<'_>) -> Option<Operation> {
    let packing = |value| name.op(2, value).giving(Type::U32);
    Some(match (name.stem, name.result) {
        ("cvt", _) => name.op(1, |x| convert(x, 0, x.operation.result)),
        ("cvt_hi", _) => name.op(1, |x| x.round(Format::F16.value(x.a >> 16))).source(0, Type::U32),
        ("cvt_nearest" | "cvt_rpi", _) => {
            name.op(1, |x| Type::I32.saturate((x.float(0) + 0.5).floor() as i128))
        }
        ("cvt_floor" | "cvt_flr", _) => {
            name.op(1, |x| Type::I32.saturate(x.float(0).floor() as i128))
        }
        ("cvt_off", _) => name.op(1, |x| x.round(sign_extend(x.a, 4) as f64 / 16.0)),
        ("cvt_norm", _) => name.op(1, |x| normalised(x, 0, x.operation.result)),
        ("cvt_pk_norm" | "cvt_pknorm", I16) => {
            packing(|x| pair(|source| normalised(x, source, I16)))
        }
        ("cvt_pk_norm" | "cvt_pknorm", _) => {
            packing(|x| pair(|source| normalised(x, source, Type::U16)))
        }
        ("cvt_pk_rtz" | "cvt_pkrtz", _) => packing(|x| pair(|source| toward_zero(x, source))),
        ("cvt_pk", I16) => packing(|x| pair(|source| convert(x, source, I16))),
        ("cvt_pk", Type::U16) => packing(|x| pair(|source| convert(x, source, Type::U16))),
        ("cvt_pk", Type::F16) => packing(|x| pair(|source| convert(x, source, Type::F16))),
        ("cvt_pk", Type { kind: Kind::Float(Format::BF16), .. }) => {
            packing(|x| pair(|source| Format::BF16.nearest(x.float(source))))
        }
        ("cvt_pk", Type { bits: 8, .. }) => {
            Operation::new(Type::U32, [Type::F32, Type::U32, Type::U32], 3, |x| {
                let shift = 8 * (x.b & 3);
                x.c & !(0xff << shift)
                    | Type::unsigned(8).saturate(x.float(0).round_ties_even() as i128) << shift
            })
        }
        _ => return None,
    })
}

fn byte_format<const WIDE: bool>(x: &Lane<'_>) -> Byte {
    Byte { wide_exponent: WIDE, unsigned_zero: x.settings.unsigned_zero_fp8 }
}

fn from_byte<const WIDE: bool>(x: &Lane<'_>, shift: u32) -> u64 {
    Format::F32.nearest(byte_format::<WIDE>(x).value(x.a >> shift & 0xff))
}

fn to_byte<const WIDE: bool>(x: &Lane<'_>, value: f64, noise: Option<f64>) -> u64 {
    byte_format::<WIDE>(x).round(value, noise, x.settings.mode.has(Mode::CLAMP_F16_OVERFLOW))
}

/// The conversions to and from one 8-bit float format, with `FORMAT` in place of its name.
fn byte_conversion<const WIDE: bool>(name: &str) -> Option<Operation> {
    let op =
        |result, source, arity, value: ValueFn| Operation::new(result, [source; 3], arity, value);
    Some(match name {
        "cvt_f32_FORMAT" => op(Type::F32, Type::U32, 1, |x| from_byte::<WIDE>(x, 0)),
        "cvt_pk_f32_FORMAT" => {
            op(Type::U64, Type::U16, 1, |x| from_byte::<WIDE>(x, 0) | from_byte::<WIDE>(x, 8) << 32)
        }
        "cvt_pk_FORMAT_f32" => op(Type::U16, Type::F32, 2, |x| {
            to_byte::<WIDE>(x, x.float(0), None) | to_byte::<WIDE>(x, x.float(1), None) << 8
        }),
        "cvt_sr_FORMAT_f32" => op(Type::unsigned(8), Type::F32, 2, |x| {
            let dropped = if WIDE { 21 } else { 20 };
            let noise = (x.b >> (32 - dropped) & low_mask(dropped)) as f64
                * power_of_two(-(dropped as i32));
            to_byte::<WIDE>(x, x.float(0), Some(noise))
        })
        .source(1, Type::U32),
        _ => return None,
    })
}

/// Mixed-precision multiply-add. The caller narrows the sources that are f16.
fn mixed(x: &Lane<'_>, fused: bool) -> u64 {
    let [a, b, c] = [0, 1, 2].map(|source| x.float(source));
    let rounding = x.settings.mode.rounding(Format::F32);
    let single = match fused {
        true => Format::F32.fused([a, b, c], 0, rounding),
        false => {
            let product = Format::F32.flush(Format::F32.product(a, b, rounding));
            Format::F32.flush(Format::F32.sum(Format::F32.value(product), c, rounding))
        }
    };
    x.round(Format::F32.value(single))
}

/// Adds random bits below the result's last place, and truncates.
fn stochastic(x: &Lane<'_>) -> u64 {
    let dropped = if x.format() == Format::F16 { 13 } else { 16 };
    let noisy = if x.float(0).is_finite() { x.a + (x.b >> (32 - dropped)) } else { x.a };
    x.format().round(Format::F32.value(noisy), Rounding::TowardZero)
}

fn byte_dot_product<const A_WIDE: bool, const B_WIDE: bool>(x: &Lane<'_>) -> u64 {
    let product = |at: u32| {
        byte_format::<A_WIDE>(x).value(x.a >> at & 0xff)
            * byte_format::<B_WIDE>(x).value(x.b >> at & 0xff)
    };
    x.round(x.float(2) + [0, 8, 16, 24].map(product).iter().sum::<f64>())
}

/// Two words shifted right, each saturated to a byte.
fn shifted_bytes(x: &Lane<'_>, kind: Kind) -> u64 {
    let byte = |source| Type { kind, bits: 8 }.saturate(x.int(source) >> (x.c & 31));
    byte(0) | byte(1) << 8
}

pub(super) fn by_full_name(name: &str) -> Option<Operation> {
    let from_word = |value| Operation::new(Type::F32, [Type::U32; 3], 1, value);
    let shifting = |value| Operation::new(Type::U16, [Type::I32; 3], 3, value);
    let dot = |value| Operation::new(Type::F32, [Type::U32, Type::U32, Type::F32], 3, value);
    let mix = |result, value| Operation::new(result, [Type::F32; 3], 3, value);
    Some(match name {
        "cvt_f32_ubyte0" => from_word(|x| x.round((x.a & 0xff) as f64)),
        "cvt_f32_ubyte1" => from_word(|x| x.round((x.a >> 8 & 0xff) as f64)),
        "cvt_f32_ubyte2" => from_word(|x| x.round((x.a >> 16 & 0xff) as f64)),
        "cvt_f32_ubyte3" => from_word(|x| x.round((x.a >> 24) as f64)),
        "fma_mix_f32" => mix(Type::F32, |x| mixed(x, true)),
        "fma_mixlo_f16" | "fma_mixhi_f16" => mix(Type::F16, |x| mixed(x, true)),
        "mad_mix_f32" => mix(Type::F32, |x| mixed(x, false)),
        "mad_mixlo_f16" | "mad_mixhi_f16" => mix(Type::F16, |x| mixed(x, false)),
        "cvt_sr_f16_f32" => {
            Operation::new(Type::F16, [Type::F32, Type::U32, Type::U32], 2, stochastic)
        }
        "cvt_sr_bf16_f32" => Operation::new(
            Type::float(Format::BF16),
            [Type::F32, Type::U32, Type::U32],
            2,
            stochastic,
        ),
        "prng_b32" => {
            Operation::new(Type::U32, [Type::U32; 3], 1, |x| next_random(x.a as u32).into())
        }
        "ashr_pk_i8_i32" => shifting(|x| shifted_bytes(x, Kind::Signed)),
        "ashr_pk_u8_i32" => shifting(|x| shifted_bytes(x, Kind::Unsigned)),
        "dot4_f32_fp8_fp8" => dot(byte_dot_product::<false, false>),
        "dot4_f32_fp8_bf8" => dot(byte_dot_product::<false, true>),
        "dot4_f32_bf8_fp8" => dot(byte_dot_product::<true, false>),
        "dot4_f32_bf8_bf8" => dot(byte_dot_product::<true, true>),
        // The caller makes the sources signed as the instruction's modifiers say.
        "dot4_i32_iu8" => return Operation::vector("dot4_i32_u8"),
        "dot8_i32_iu4" => return Operation::vector("dot8_i32_u4"),
        _ if name.contains("fp8") => {
            return byte_conversion::<false>(&name.replace("fp8", "FORMAT"));
        }
        _ if name.contains("bf8") => {
            return byte_conversion::<true>(&name.replace("bf8", "FORMAT"));
        }
        _ => return None,
    })
}
