//! The types of random programs, and the values at their edges.

use std::fmt;

use wavec_device::float::Format;
use wavec_device::low_mask;

use crate::random::Random;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Int(u32),
    Float(Format),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty {
    pub element: Element,
    /// 0 for a scalar.
    pub len: u32,
}

impl Ty {
    pub const I1: Self = Self::int(1);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const F32: Self = Self::float(Format::F32);

    pub const fn int(width: u32) -> Self {
        Self { element: Element::Int(width), len: 0 }
    }

    pub const fn float(format: Format) -> Self {
        Self { element: Element::Float(format), len: 0 }
    }

    pub fn with_len(self, len: u32) -> Self {
        Self { len, ..self }
    }

    /// Integers of `width` bits in this shape.
    pub fn with_int(self, width: u32) -> Self {
        Self::int(width).with_len(self.len)
    }

    pub fn format(self) -> Option<Format> {
        if let Element::Float(format) = self.element { Some(format) } else { None }
    }

    /// The width of one element.
    pub fn width(self) -> u32 {
        match self.element {
            Element::Int(width) => width,
            Element::Float(format) => format.bits(),
        }
    }

    pub fn bits(self) -> u32 {
        self.width() * self.len.max(1)
    }

    /// Whether every element fills its own bytes in memory.
    pub fn is_storable(self) -> bool {
        self.width().is_multiple_of(8) && (self.len == 0 || self.width().is_power_of_two())
    }

    /// As it is spelled in an intrinsic's name.
    pub fn suffix(self) -> String {
        let kind = match self.element {
            Element::Int(_) => "i",
            Element::Float(Format::BF16) => "bf",
            Element::Float(_) => "f",
        };
        if self.len == 0 {
            format!("{kind}{}", self.width())
        } else {
            format!("v{}{kind}{}", self.len, self.width())
        }
    }

    /// The text of one element with these bits.
    pub fn literal(self, bits: u128) -> String {
        match self.element {
            Element::Int(1) => (bits & 1 != 0).to_string(),
            Element::Int(width) => ((bits << (128 - width)) as i128 >> (128 - width)).to_string(),
            Element::Float(Format::F16) => format!("0xH{bits:04X}"),
            Element::Float(Format::BF16) => format!("0xR{bits:04X}"),
            Element::Float(format) => format!("0x{:016X}", format.value(bits as u64).to_bits()),
        }
    }

    /// The bits of one element, more often than not at an edge.
    pub fn sample(self, random: &mut Random) -> u128 {
        match self.element {
            Element::Int(width) => sample_integer(width, random) & u128::MAX >> (128 - width),
            Element::Float(format) => sample_float(format, random).into(),
        }
    }
}

fn sample_integer(width: u32, random: &mut Random) -> u128 {
    let noise = u128::from(random.bits()) << 64 | u128::from(random.bits());
    let anywhere = random.below(width);
    let power = 1u128 << random.of(&[anywhere, anywhere, width - 1, 8, 16, 23, 24, 31, 32]);
    let magnitude = match random.below(10) {
        0 | 1 => random.below(4).into(),
        2 => random.below(70).into(),
        3 => power,
        4 => power - 1,
        5 => power + 1,
        6 => noise & (power - 1),
        7 => (0..16).fold(0, |bytes, at| bytes | ((noise >> at & 1) * 0xff) << (8 * at)),
        _ => noise,
    };
    if random.percent(25) { magnitude.wrapping_neg() } else { magnitude }
}

fn sample_float(format: Format, random: &mut Random) -> u64 {
    let smallest_normal = 1 << format.fraction_bits;
    let nudged =
        |bits: u64, random: &mut Random| (bits + u64::from(random.below(3))).saturating_sub(1);
    let magnitude = match random.below(12) {
        0 => random.of(&[
            0,
            0,
            format.infinity(),
            format.nan(),
            format.infinity() - 1,
            1,
            smallest_normal,
            smallest_normal - 1,
        ]),
        1 | 2 => format.nearest(random.of(&[0.0, 0.5, 1.0, 1.0, 2.0, 4.0, 255.0])),
        3 | 4 => format.nearest(f64::from(random.below(40)) / 2.0),
        5 => nudged(
            format.nearest(
                2f64.powi(random.of(&[-1, 0, 7, 8, 11, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64])),
            ),
            random,
        ),
        6 | 7 => random.bits() & low_mask(format.bits() - 1),
        _ => format.nearest(random.bits() as f64 * 2f64.powi(random.below(16) as i32 - 70)),
    };
    magnitude | if random.percent(35) { format.sign_bit() } else { 0 }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.element {
            _ if self.len > 0 => write!(f, "<{} x {}>", self.len, self.with_len(0)),
            Element::Int(width) => write!(f, "i{width}"),
            Element::Float(Format::F16) => f.write_str("half"),
            Element::Float(Format::BF16) => f.write_str("bfloat"),
            Element::Float(Format::F32) => f.write_str("float"),
            Element::Float(_) => f.write_str("double"),
        }
    }
}
