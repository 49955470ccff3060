//! Floating-point literals: decimal, the bits of a double, the type's own bits, and special values.

use super::{Reader, Result};
use crate::{Error, Type};

/// The widths of the exponent and the fraction.
fn format(ty: Type) -> (u32, u32) {
    match ty {
        Type::F16 => (5, 10),
        Type::BF16 => (8, 7),
        Type::F32 => (8, 23),
        _ => (11, 52),
    }
}

/// Rounds a double to `ty`. A NaN keeps the top of its payload, and stays signalling if it was.
fn from_double(ty: Type, value: f64) -> u64 {
    let (exponent, fraction) = format(ty);
    if value.is_nan() {
        let payload = (value.to_bits() & ((1 << 52) - 1)) >> (52 - fraction);
        let sign_and_exponent = (value.to_bits() >> 63) << exponent | ((1 << exponent) - 1);
        return sign_and_exponent << fraction | payload.max(1);
    }
    match ty {
        Type::F16 => half::f16::from_f64(value).to_bits().into(),
        Type::BF16 => half::bf16::from_f64(value).to_bits().into(),
        Type::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}

/// A C hexadecimal float without its `0x`, such as `1.8p+3`.
fn c_hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = hex(&format!("{whole}{fraction}"))?;
    let scale = i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len().min(4096) as i32;
    // Two steps, because the whole power of two may be out of range when the result is not.
    Some(significand as f64 * 2f64.powi(scale / 2) * 2f64.powi(scale - scale / 2))
}

fn literal_bits(ty: Type, text: &str) -> Option<u64> {
    let (exponent, fraction) = format(ty);
    let sign = u64::from(text.starts_with('-')) << (exponent + fraction);
    let infinity = ((1 << exponent) - 1) << fraction;
    let quiet = 1 << (fraction - 1);
    let text = text.strip_prefix(['-', '+']).unwrap_or(text);
    let payload = |prefix| hex(text.strip_prefix(prefix)?.strip_suffix(')')?);
    let own_bits = |digits| hex(digits).filter(|bits| bits >> (exponent + fraction) <= 1);
    let magnitude = match text.as_bytes() {
        [b'f', b'0', b'x', ..] => own_bits(&text[3..])?,
        [b'0', b'x', b'H', ..] if ty == Type::F16 => own_bits(&text[3..])?,
        [b'0', b'x', b'R', ..] if ty == Type::BF16 => own_bits(&text[3..])?,
        [b'0', b'x', ..] => {
            let double = hex(&text[2..]).map(f64::from_bits).or_else(|| c_hex_float(&text[2..]))?;
            from_double(ty, double)
        }
        [b'0'..=b'9', ..] if ty == Type::F32 => text.parse::<f32>().ok()?.to_bits().into(),
        [b'0'..=b'9', ..] => from_double(ty, text.parse().ok()?),
        b"inf" => infinity,
        b"qnan" => infinity | quiet,
        [b'n', ..] => infinity | quiet | payload("nan(0x").filter(|&bits| bits < quiet * 2)?,
        _ => infinity | payload("snan(0x").filter(|bits| (1..quiet).contains(bits))?,
    };
    Some(sign | magnitude)
}

impl Reader<'_> {
    pub(super) fn float_bits(&mut self, ty: Type) -> Result<u64> {
        let rest = self.rest();
        let in_literal = |byte: &u8| byte.is_ascii_alphanumeric() || b".+-".contains(byte);
        let mut len = rest.iter().take_while(|byte| in_literal(byte)).count();
        if rest[..len].ends_with(b"nan") && rest.get(len) == Some(&b'(') {
            len += rest[len..].iter().position(|&byte| byte == b')').map_or(0, |close| close + 1);
        }
        let text = std::str::from_utf8(&rest[..len]).ok();
        let bits = text.and_then(|text| literal_bits(ty, text));
        let bits = bits.ok_or_else(|| Error::new(self.loc(), "expected a floating-point value"))?;
        self.advance(len);
        Ok(bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_bits() {
        for text in ["1.5", "1.500000e+00", "0x3FF8000000000000", "f0x3FC00000", "0x1.8p+0"] {
            assert_eq!(literal_bits(Type::F32, text), Some(0x3fc0_0000), "{text}");
        }
        assert_eq!(literal_bits(Type::F16, "-inf"), Some(0xfc00));
        assert_eq!(literal_bits(Type::BF16, "+nan(0x3F)"), Some(0x7fff));
        assert_eq!(literal_bits(Type::F32, "0x7FF0000020000000"), Some(0x7f80_0001));
        assert_eq!(literal_bits(Type::F16, "f0x10000"), None);
    }
}
