//! The formats of texels and buffer elements, and their conversion to and from registers.

use std::fmt;

use serde::{Deserialize, Serialize};
use wavec_target::Generation;

use super::{ResourceError, Result, unmodelled};
use crate::float::Format;
use crate::memory::{Bits, Memory};
use crate::{low_mask, sign_extend};

/// Four channels as registers hold them: 32-bit integers or floats.
pub type Texel = [Bits; 4];

const UNDEFINED: Bits = Bits { value: 0x7fba_d0ba, undefined: 0xffff_ffff };
pub const UNDEFINED_TEXEL: Texel = [UNDEFINED; 4];

/// The widths of the channels from the lowest bits up, by the number of the data format.
const LAYOUTS: [&[u32]; 15] = [
    &[],
    &[8],
    &[16],
    &[8, 8],
    &[32],
    &[16, 16],
    &[11, 11, 10],
    &[10, 11, 11],
    &[2, 10, 10, 10],
    &[10, 10, 10, 2],
    &[8; 4],
    &[32; 2],
    &[16; 4],
    &[32; 3],
    &[32; 4],
];

/// With the numbers that gfx8 and gfx9 give them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Number {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Float = 7,
    Srgb = 9,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TexelFormat {
    layout: u8,
    number: Number,
}

impl TexelFormat {
    pub const UINT_32: Self = Self { layout: 4, number: Number::Uint };

    fn widths(self) -> &'static [u32] {
        LAYOUTS[usize::from(self.layout)]
    }

    pub fn bytes(self) -> u32 {
        self.widths().iter().sum::<u32>() / 8
    }

    pub fn is_integer(self) -> bool {
        matches!(self.number, Number::Uint | Number::Sint)
    }

    fn exists(self, generation: Generation) -> bool {
        use Number::*;
        let is_trimmed = generation >= Generation::Gfx11;
        match (self.widths(), self.number) {
            (widths, Srgb) => widths[0] == 8,
            ([32, ..], number) => matches!(number, Uint | Sint | Float),
            ([_, 11, _], number) => number == Float || !is_trimmed,
            (widths, Float) => widths[0] == 16,
            ([2, ..], Uscaled | Sscaled) => !is_trimmed,
            _ => true,
        }
    }

    /// Each format, with its number in a descriptor or an instruction. Before gfx10 that is the
    /// data format, with the number format from bit `split` on.
    fn numbered(generation: Generation, split: u32) -> impl Iterator<Item = (Self, u32)> {
        use Number::*;
        let with = move |numbers: &'static [Number]| {
            let all = (1..15)
                .flat_map(move |layout| numbers.iter().map(move |&number| Self { layout, number }));
            all.filter(move |format| format.exists(generation))
        };
        let first_srgb = if generation == Generation::Gfx10 { 128 } else { 64 };
        let linear = with(&[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float]).zip(1..);
        linear.chain(with(&[Srgb]).zip(first_srgb..)).map(move |(format, unified)| {
            let pair = u32::from(format.layout) | (format.number as u32) << split;
            (format, if generation < Generation::Gfx10 { pair } else { unified })
        })
    }

    pub(super) fn decode(number: u32, generation: Generation, split: u32) -> Result<Self> {
        let found = Self::numbered(generation, split).find(|it| it.1 == number);
        found.map_or_else(|| unmodelled(format!("the texel format {number}")), |it| Ok(it.0))
    }

    pub(super) fn encode(
        self,
        generation: Generation,
        split: u32,
    ) -> std::result::Result<u32, String> {
        let found = Self::numbered(generation, split).find(|it| it.0 == self);
        found.map(|it| it.1).ok_or_else(|| format!("the processor lacks the format `{self}`"))
    }

    /// What a typed buffer access gives as its format.
    pub fn in_instruction(self, generation: Generation) -> Option<u32> {
        self.encode(generation, 4).ok()
    }

    fn one(self) -> Bits {
        Bits::known(if self.is_integer() { 1 } else { Format::F32.one() })
    }

    /// A channel's value in a register.
    fn expand(self, channel: usize, bits: Bits) -> Bits {
        let width = self.widths()[channel];
        let (unsigned, signed) = (bits.value as f64, sign_extend(bits.value, width) as f64);
        let value = match self.number {
            _ if width == 32 => return bits,
            Number::Uint => return bits,
            Number::Sint => return bits.map(|it| sign_extend(it, width) as u64).field(0, 32),
            _ if bits.undefined != 0 => return UNDEFINED,
            Number::Srgb if channel < 3 => match unsigned / 255.0 {
                dark @ ..=0.04045 => dark / 12.92,
                bright => ((bright + 0.055) / 1.055).powf(2.4),
            },
            Number::Unorm | Number::Srgb => unsigned / low_mask(width) as f64,
            Number::Snorm => (signed / low_mask(width - 1) as f64).max(-1.0),
            Number::Uscaled => unsigned,
            Number::Sscaled => signed,
            Number::Float => small_float(width).value(bits.value),
        };
        Bits::known(Format::F32.nearest(value))
    }

    /// A register's value in a channel. What does not fit saturates.
    fn reduce(self, channel: usize, bits: Bits) -> Bits {
        let width = self.widths()[channel];
        let (most, most_signed) = (low_mask(width) as f64, low_mask(width - 1) as f64);
        let unsigned = |x: f64| x.clamp(0.0, most).round_ties_even() as u64;
        let signed =
            |x: f64| x.clamp(-most_signed - 1.0, most_signed).round_ties_even() as i64 as u64;
        let float = Format::F32.value(bits.value);
        let value = match self.number {
            _ if width == 32 => return bits,
            _ if bits.undefined != 0 => return UNDEFINED.field(0, width),
            Number::Uint => unsigned(bits.value as f64),
            Number::Sint => signed(sign_extend(bits.value, 32) as f64),
            Number::Srgb if channel < 3 => unsigned(
                most * match float {
                    dark @ ..=0.003_130_8 => dark * 12.92,
                    bright => 1.055 * bright.powf(2.4f64.recip()) - 0.055,
                },
            ),
            Number::Unorm | Number::Srgb => unsigned(float * most),
            Number::Snorm => signed(float.clamp(-1.0, 1.0) * most_signed),
            Number::Uscaled => unsigned(float),
            Number::Sscaled => signed(float),
            Number::Float if width < 16 && float <= 0.0 => 0,
            Number::Float => small_float(width).nearest(float),
        };
        Bits::known(value).field(0, width)
    }

    /// A channel as a `d16` load gives it.
    pub fn to_half(self, bits: Bits) -> Bits {
        match bits.undefined {
            _ if self.is_integer() => bits.field(0, 16),
            0 => Bits::known(Format::F16.nearest(Format::F32.value(bits.value))),
            _ => UNDEFINED.field(0, 16),
        }
    }

    /// A channel that a `d16` store was given.
    pub fn of_half(self, half: Bits) -> Bits {
        let number = if self.is_integer() { self.number } else { Number::Float };
        Self { layout: 2, number }.expand(0, half.field(0, 16))
    }

    /// The bytes of a texel in memory.
    pub fn pack(self, texel: Texel) -> impl Iterator<Item = Bits> {
        let (mut value, mut undefined, mut at) = (0u128, 0u128, 0);
        for (channel, &width) in self.widths().iter().enumerate() {
            let bits = self.reduce(channel, texel[channel].field(0, 32));
            value |= u128::from(bits.value) << at;
            undefined |= u128::from(bits.undefined) << at;
            at += width;
        }
        let bytes = value.to_le_bytes().into_iter().zip(undefined.to_le_bytes());
        bytes
            .take(self.bytes() as usize)
            .map(|(value, undefined)| Bits { value: value.into(), undefined: undefined.into() })
    }
}

/// Those of 10 and 11 bits are halves without the sign and the last places.
fn small_float(width: u32) -> Format {
    Format { exponent_bits: 5, fraction_bits: (width as u8 - 5).min(10) }
}

/// The widths from the highest bits down, as in AMD's manuals: `2_10_10_10_unorm`.
impl fmt::Display for TexelFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.widths().iter().rev().try_for_each(|width| write!(f, "{width}_"))?;
        f.write_str(&format!("{:?}", self.number).to_lowercase())
    }
}

impl std::str::FromStr for TexelFormat {
    type Err = String;

    fn from_str(name: &str) -> std::result::Result<Self, String> {
        let mut all = Self::numbered(Generation::Gfx10, 0).map(|it| it.0);
        all.find(|format| format.to_string() == name)
            .ok_or_else(|| format!("`{name}` is no format such as `8_8_8_8_unorm` or `32_float`"))
    }
}

impl TryFrom<String> for TexelFormat {
    type Error = String;

    fn try_from(name: String) -> std::result::Result<Self, String> {
        name.parse()
    }
}

impl From<TexelFormat> for String {
    fn from(format: TexelFormat) -> Self {
        format.to_string()
    }
}

/// A format, and which of its channels goes to each register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub format: TexelFormat,
    /// Three bits each: 0 and 1 are those numbers, and 4 to 7 the channels.
    pub(super) swizzle: u32,
}

impl Element {
    pub(super) const IN_ORDER: u32 = 0o7654;

    /// That of a typed buffer access. With the invalid format, the buffer counts as not bound.
    pub fn of_instruction(number: u32, generation: Generation) -> Result<Option<Self>> {
        let layout = if generation < Generation::Gfx10 { number & 15 } else { number };
        let format =
            (layout != 0).then(|| TexelFormat::decode(number, generation, 4)).transpose()?;
        Ok(format.map(|format| Self { format, swizzle: Self::IN_ORDER }))
    }

    /// Reads the texel at `address`. Without one, the access is out of range and gives zeros.
    pub fn load(self, memory: &mut Memory, address: Option<u64>) -> Result<Texel> {
        let Some(address) = address else { return Ok(Texel::default()) };
        let zero = Bits::default();
        let (mut stored, mut at) = ([zero, zero, zero, self.format.one()], 0);
        for (channel, &width) in self.format.widths().iter().enumerate() {
            let (start, size) =
                (address + u64::from(at / 8), (at % 8 + width).div_ceil(8) as usize);
            let region = memory.near(start);
            let Some(bits) = region.and_then(|it| it.bytes.read(start.wrapping_sub(it.base), size))
            else {
                return Err(ResourceError::Misuse(memory.describe_miss(start, size)));
            };
            stored[channel] = self.format.expand(channel, bits.field(at % 8, width));
            at += width;
        }
        Ok(std::array::from_fn(|channel| match self.swizzle >> (3 * channel) & 7 {
            0 => zero,
            1 => self.format.one(),
            select => stored[select as usize & 3],
        }))
    }
}
