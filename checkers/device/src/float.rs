//! Floating-point formats up to 64 bits, with exact rounding in every mode.
//!
//! Values travel as `f64`, which holds every narrower format exactly. An operation on a narrower
//! format is computed in `f64` and rounded to odd, so that its final rounding is the only one.

use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use crate::low_mask;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub exponent_bits: u8,
    pub fraction_bits: u8,
}

/// In the order of the MODE register's encoding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    #[default]
    NearestEven,
    Up,
    Down,
    TowardZero,
}

impl Rounding {
    pub fn from_bits(bits: u32) -> Self {
        [Self::NearestEven, Self::Up, Self::Down, Self::TowardZero][bits as usize & 3]
    }

    fn apfloat(self) -> Round {
        match self {
            Self::NearestEven => Round::NearestTiesToEven,
            Self::Up => Round::TowardPositive,
            Self::Down => Round::TowardNegative,
            Self::TowardZero => Round::TowardZero,
        }
    }
}

/// 2^`exponent`, for exponents of normal `f64`s.
#[inline]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Format {
    pub const F16: Self = Self { exponent_bits: 5, fraction_bits: 10 };
    pub const BF16: Self = Self { exponent_bits: 8, fraction_bits: 7 };
    pub const F32: Self = Self { exponent_bits: 8, fraction_bits: 23 };
    pub const F64: Self = Self { exponent_bits: 11, fraction_bits: 52 };

    #[inline]
    pub const fn bits(self) -> u32 {
        1 + self.exponent_bits as u32 + self.fraction_bits as u32
    }

    #[inline]
    pub const fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    #[inline]
    pub const fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    #[inline]
    pub const fn infinity(self) -> u64 {
        low_mask(self.exponent_bits as u32) << self.fraction_bits
    }

    #[inline]
    pub const fn quiet_bit(self) -> u64 {
        1 << (self.fraction_bits - 1)
    }

    pub const fn nan(self) -> u64 {
        self.infinity() | self.quiet_bit()
    }

    pub const fn one(self) -> u64 {
        (self.bias() as u64) << self.fraction_bits
    }

    pub fn smallest_normal(self) -> f64 {
        power_of_two(1 - self.bias())
    }

    #[inline]
    pub const fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign_bit() - 1)
    }

    /// The biased exponent field.
    #[inline]
    pub const fn exponent(self, bits: u64) -> i32 {
        (self.magnitude(bits) >> self.fraction_bits) as i32
    }

    #[inline]
    pub const fn is_nan(self, bits: u64) -> bool {
        self.magnitude(bits) > self.infinity()
    }

    pub const fn is_signalling(self, bits: u64) -> bool {
        self.is_nan(bits) && bits & self.quiet_bit() == 0
    }

    /// A denormal becomes the zero of its sign.
    #[inline]
    pub const fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign_bit() } else { bits }
    }

    /// Numbers the values in order, with both zeros at 0.
    pub const fn ordinal(self, bits: u64) -> i64 {
        let magnitude = self.magnitude(bits) as i64;
        if bits & self.sign_bit() != 0 { -magnitude } else { magnitude }
    }

    /// The value's bit in a `v_cmp_class` or `llvm.is.fpclass` mask.
    pub fn class(self, bits: u64) -> u32 {
        let distance_from_zero = match self.magnitude(bits) {
            _ if self.is_nan(bits) => return u32::from(!self.is_signalling(bits)),
            0 => 0,
            magnitude if magnitude == self.infinity() => 3,
            _ if self.exponent(bits) == 0 => 1,
            _ => 2,
        };
        if bits & self.sign_bit() != 0 { 5 - distance_from_zero } else { 6 + distance_from_zero }
    }

    /// The exact value. A NaN keeps its sign and payload.
    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        if self == Self::F64 {
            return f64::from_bits(bits);
        }
        if self == Self::F32 {
            return f32::from_bits(bits as u32).into();
        }
        let fraction_bits = u32::from(self.fraction_bits);
        let fraction = bits & low_mask(fraction_bits);
        let magnitude = match self.exponent(bits) {
            0 => fraction as f64 * power_of_two(1 - self.bias() - fraction_bits as i32),
            _ if self.magnitude(bits) >= self.infinity() => {
                f64::from_bits(0x7ff << 52 | fraction << (52 - fraction_bits))
            }
            exponent => {
                (fraction | 1 << fraction_bits) as f64
                    * power_of_two(exponent - self.bias() - fraction_bits as i32)
            }
        };
        if bits & self.sign_bit() != 0 { -magnitude } else { magnitude }
    }

    #[inline]
    pub fn nearest(self, x: f64) -> u64 {
        self.round(x, Rounding::NearestEven)
    }

    /// Rounds to this format. A NaN comes out quiet.
    #[inline]
    pub fn round(self, x: f64, rounding: Rounding) -> u64 {
        if x.is_nan() {
            let sign = if x.is_sign_negative() { self.sign_bit() } else { 0 };
            sign | self.nan() | (x.to_bits() & low_mask(52)) >> (52 - self.fraction_bits)
        } else if self == Self::F64 {
            x.to_bits()
        } else if self == Self::F32 && rounding == Rounding::NearestEven {
            (x as f32).to_bits().into()
        } else {
            self.round_narrow(x, rounding)
        }
    }

    fn round_narrow(self, x: f64, rounding: Rounding) -> u64 {
        let negative = x.is_sign_negative();
        let sign = if negative { self.sign_bit() } else { 0 };
        if x.is_infinite() {
            return sign | self.infinity();
        }
        let away = rounding == if negative { Rounding::Down } else { Rounding::Up };
        let exponent = (Self::F64.exponent(x.to_bits()) - 1023).max(1 - self.bias());
        let in_ulps = x.abs() * power_of_two(i32::from(self.fraction_bits) - exponent);
        let significand = match rounding {
            Rounding::NearestEven => in_ulps.round_ties_even(),
            _ if away => in_ulps.ceil(),
            _ => in_ulps.floor(),
        };
        // The leading one of the significand, or a carry out of it, adds to the exponent field.
        let magnitude =
            (((exponent + self.bias() - 1) as u64) << self.fraction_bits) + significand as u64;
        let reaches_infinity = away || rounding == Rounding::NearestEven;
        sign | magnitude.min(self.infinity() - u64::from(!reaches_infinity))
    }

    /// Rounds an integer, given as sign and magnitude, once.
    pub fn from_integer(self, negative: bool, magnitude: u128, rounding: Rounding) -> u64 {
        if self == Self::F64 && rounding == Rounding::NearestEven {
            return if negative { -(magnitude as f64) } else { magnitude as f64 }.to_bits();
        }
        let dropped = (128 - magnitude.leading_zeros()).saturating_sub(53);
        let odd = magnitude >> dropped | u128::from(magnitude & ((1 << dropped) - 1) != 0);
        let value = odd as u64 as f64 * power_of_two(dropped as i32);
        self.round(if negative { -value } else { value }, rounding)
    }

    /// `(a * b + c) * 2^scale`, rounded once, for operands of this format or of `F32`.
    #[inline]
    pub fn fused(self, [a, b, c]: [f64; 3], scale: i32, rounding: Rounding) -> u64 {
        if self != Self::F64 {
            return self.round(sum_to_odd(a * b, c, rounding) * power_of_two(scale), rounding);
        }
        let plain = a.mul_add(b, c);
        if (rounding == Rounding::NearestEven && scale == 0)
            || ![a, b, c].iter().all(|x| x.is_finite())
        {
            self.nearest(plain)
        } else {
            fused_in_quad([a, b, c], scale, rounding)
        }
    }

    #[inline]
    pub fn sum(self, a: f64, b: f64, rounding: Rounding) -> u64 {
        match rounding {
            Rounding::NearestEven => self.nearest(a + b),
            _ => self.fused([a, 1.0, b], 0, rounding),
        }
    }

    #[inline]
    pub fn product(self, a: f64, b: f64, rounding: Rounding) -> u64 {
        if self != Self::F64 || rounding == Rounding::NearestEven || a == 0.0 || b == 0.0 {
            self.round(a * b, rounding)
        } else {
            self.fused([a, b, 0.0], 0, rounding)
        }
    }

    /// `x * 2^exponent`, rounded once.
    pub fn scaled(self, x: f64, exponent: i64, rounding: Rounding) -> u64 {
        if self != Self::F64 {
            self.round(x * power_of_two(exponent.clamp(-400, 400) as i32), rounding)
        } else if x == 0.0 || !x.is_finite() {
            self.nearest(x)
        } else {
            fused_in_quad([x, 1.0, 0.0], exponent.clamp(-3000, 3000) as i32, rounding)
        }
    }
}

/// `a + b`, with the last bit set if the sum is inexact.
#[inline]
fn sum_to_odd(a: f64, b: f64, rounding: Rounding) -> f64 {
    let sum = a + b;
    if sum == 0.0 && rounding == Rounding::Down {
        return -(-a - b);
    }
    let b_part = sum - a;
    let error = (a - (sum - b_part)) + (b - b_part);
    if error == 0.0 || !sum.is_finite() {
        return sum;
    }
    let toward_zero = sum.to_bits() - u64::from((error < 0.0) != (sum < 0.0));
    f64::from_bits(toward_zero | 1)
}

#[cold]
fn fused_in_quad(operands: [f64; 3], scale: i32, rounding: Rounding) -> u64 {
    let [a, b, c]: [Quad; 3] =
        operands.map(|x| Double::from_bits(x.to_bits().into()).convert(&mut false).value);
    let product = (a * b).value;
    let truncated = product.add_r(c, Round::TowardZero);
    let odd = match truncated.value.is_zero() {
        true => product.add_r(c, rounding.apfloat()).value,
        false => Quad::from_bits(
            truncated.value.to_bits() | u128::from(truncated.status.contains(Status::INEXACT)),
        ),
    };
    let rounded: Double = odd.scalbn(scale).convert_r(rounding.apfloat(), &mut false).value;
    rounded.to_bits() as u64
}

/// Splits `x` into a fraction of magnitude in [0.5, 1) and an exponent. Zeros, infinities and NaNs
/// stay, with exponent 0.
pub fn split_exponent(x: f64) -> (f64, i32) {
    if x == 0.0 || !x.is_finite() {
        return (x, 0);
    }
    let (normal, adjust) = if x.is_normal() { (x, 0) } else { (x * power_of_two(64), -64) };
    let fraction = f64::from_bits(normal.to_bits() & !Format::F64.infinity() | 1022 << 52);
    (fraction, Format::F64.exponent(normal.to_bits()) - 1022 + adjust)
}

/// An 8-bit float: E4M3 ("fp8") or E5M2 ("bf8").
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Byte {
    pub wide_exponent: bool,
    /// gfx942's variant: a bias greater by one, no infinity, and the only NaN where -0 would be.
    pub unsigned_zero: bool,
}

impl Byte {
    fn fraction_bits(self) -> i32 {
        if self.wide_exponent { 2 } else { 3 }
    }

    fn lowest_exponent(self) -> i32 {
        (if self.wide_exponent { -14 } else { -6 }) - i32::from(self.unsigned_zero)
    }

    fn largest(self) -> u64 {
        match (self.unsigned_zero, self.wide_exponent) {
            (true, _) => 0x7f,
            (false, true) => 0x7b,
            (false, false) => 0x7e,
        }
    }

    pub fn value(self, bits: u64) -> f64 {
        let (magnitude, fraction_bits) = (bits & 0x7f, self.fraction_bits());
        let value = if self.wide_exponent && !self.unsigned_zero && magnitude == 0x7c {
            f64::INFINITY
        } else if magnitude > self.largest() || (self.unsigned_zero && bits & 0xff == 0x80) {
            f64::NAN
        } else {
            let steps = (magnitude >> fraction_bits).saturating_sub(1);
            let significand = magnitude - (steps << fraction_bits);
            significand as f64 * power_of_two(self.lowest_exponent() + steps as i32 - fraction_bits)
        };
        if bits & 0x80 != 0 { -value } else { value }
    }

    /// Rounds to nearest, or with `noise` in [0, 1) stochastically. With `saturate`, a finite
    /// value that is too large becomes the largest one.
    pub fn round(self, x: f64, noise: Option<f64>, saturate: bool) -> u64 {
        let sign = if x.is_sign_negative() { 0x80 } else { 0 };
        let overflow = if self.unsigned_zero { 0x80 } else { sign | (self.largest() + 1) };
        if !x.is_finite() {
            return if x.is_nan() && !self.unsigned_zero { sign | 0x7f } else { overflow };
        }
        let exponent = (Format::F64.exponent(x.to_bits()) - 1023).max(self.lowest_exponent());
        let in_ulps = x.abs() * power_of_two(self.fraction_bits() - exponent);
        let significand =
            noise.map_or(in_ulps.round_ties_even(), |noise| (in_ulps + noise).floor());
        match (((exponent - self.lowest_exponent()) as u64) << self.fraction_bits())
            + significand as u64
        {
            0 if self.unsigned_zero => 0,
            magnitude if magnitude <= self.largest() => sign | magnitude,
            _ if saturate => sign | self.largest(),
            _ => overflow,
        }
    }
}

/// A float of six or four bits. It has neither infinity nor NaN, so conversions saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiny {
    exponent_bits: u32,
    fraction_bits: u32,
}

impl Tiny {
    /// `fp6`, `bf6` or `fp4`.
    pub fn named(name: &str) -> Option<Self> {
        let (exponent_bits, fraction_bits) = match name {
            "fp6" => (2, 3),
            "bf6" => (3, 2),
            "fp4" => (2, 1),
            _ => return None,
        };
        Some(Self { exponent_bits, fraction_bits })
    }

    pub fn bits(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    fn lowest_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1))
    }

    pub fn value(self, bits: u64) -> f64 {
        let magnitude = bits & low_mask(self.bits() - 1);
        let steps = (magnitude >> self.fraction_bits).saturating_sub(1);
        let unit = self.lowest_exponent() + steps as i32 - self.fraction_bits as i32;
        let value = (magnitude - (steps << self.fraction_bits)) as f64 * power_of_two(unit);
        if bits >> (self.bits() - 1) & 1 != 0 { -value } else { value }
    }

    /// Rounds to nearest, or with `noise` in [0, 1) stochastically.
    pub fn round(self, x: f64, noise: Option<f64>) -> u64 {
        let largest = low_mask(self.bits() - 1);
        let size = x.abs().min(self.value(largest));
        let exponent = (Format::F64.exponent(size.to_bits()) - 1023).max(self.lowest_exponent());
        let in_ulps = size * power_of_two(self.fraction_bits as i32 - exponent);
        let significand =
            noise.map_or(in_ulps.round_ties_even(), |noise| (in_ulps + noise).floor());
        let steps = (exponent - self.lowest_exponent()) as u64;
        u64::from(x.is_sign_negative()) << (self.bits() - 1)
            | ((steps << self.fraction_bits) + significand as u64).min(largest)
    }
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::ieee::{Half, Single};

    use super::*;
    use crate::scramble;

    fn fused_agrees_with_apfloat<F: Float>(format: Format) {
        for seed in 0..20_000u64 {
            let bits = [0, 1, 2].map(|i| scramble(seed * 3 + i) & low_mask(format.bits()));
            let rounding = Rounding::from_bits(seed as u32);
            let [a, b, c] = bits.map(|x| F::from_bits(x.into()));
            let expected = a.mul_add_r(b, c, rounding.apfloat()).value;
            let found = format.fused(bits.map(|x| format.value(x)), 0, rounding);
            let both_nan = expected.is_nan() && format.is_nan(found);
            assert!(
                both_nan || u128::from(found) == expected.to_bits(),
                "{bits:x?} {rounding:?}: {found:x}"
            );
        }
    }

    #[test]
    fn fused_rounds_once_in_every_mode() {
        fused_agrees_with_apfloat::<Half>(Format::F16);
        fused_agrees_with_apfloat::<Single>(Format::F32);
        fused_agrees_with_apfloat::<Double>(Format::F64);
    }

    #[test]
    fn tiny_formats_have_their_published_values() {
        let [fp4, fp6, bf6] = ["fp4", "fp6", "bf6"].map(|name| Tiny::named(name).unwrap());
        let values: Vec<_> = (0..8).map(|bits| fp4.value(bits)).collect();
        assert_eq!(values, [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0]);
        assert_eq!(
            [fp6.value(1), fp6.value(31), bf6.value(1), bf6.value(63)],
            [0.125, 7.5, 0.0625, -28.0]
        );
        for format in [fp4, fp6, bf6] {
            assert!(
                (0..1 << format.bits()).all(|bits| format.round(format.value(bits), None) == bits)
            );
        }
        assert_eq!([2.5, 3.5, 5.1, 99.0].map(|x| fp4.round(x, None)), [4, 6, 7, 7]);
        assert_eq!([0.7, 0.8].map(|noise| fp4.round(2.25, Some(noise))), [4, 5]);
    }

    #[test]
    fn an_integer_just_past_a_tie_rounds_up() {
        let just_past = (1u128 << 63) + (1 << 39) + 1;
        assert_eq!(Format::F32.from_integer(false, just_past, Rounding::NearestEven), 0x5f00_0001);
    }

    #[test]
    fn every_byte_float_round_trips() {
        for (wide_exponent, unsigned_zero, largest) in [
            (false, false, 448.0),
            (true, false, 57344.0),
            (false, true, 240.0),
            (true, true, 57344.0),
        ] {
            let format = Byte { wide_exponent, unsigned_zero };
            assert_eq!(format.value(format.round(1e9, None, true)), largest);
            for bits in (0..256).filter(|&bits| !format.value(bits).is_nan()) {
                assert_eq!(format.round(format.value(bits), None, false), bits);
            }
        }
    }
}
