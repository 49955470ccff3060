//! Samplers and their descriptors. Each enum is in the order of the hardware's numbers.

use serde::{Deserialize, Serialize};
use wavec_target::Generation;

use super::{Field, Result, unmodelled};
use crate::sign_extend;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    #[default]
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wrap {
    #[default]
    Repeat,
    Mirror,
    Clamp,
    MirrorOnce,
    Border = 6,
}

/// A bit each for a reference that is less than the texel, equal to it and greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Comparison {
    #[default]
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Border {
    #[default]
    Transparent,
    Black,
    White,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sampler {
    pub magnify: Filter,
    pub minify: Filter,
    /// Without one, only the first level is read.
    pub between_levels: Option<Filter>,
    pub wrap: [Wrap; 3],
    pub border: Border,
    pub compare: Comparison,
    /// Coordinates count texels, and do not run from 0 to 1.
    pub unnormalized: bool,
    pub level_range: [f64; 2],
    pub level_bias: f64,
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            magnify: Filter::Nearest,
            minify: Filter::Nearest,
            between_levels: None,
            wrap: [Wrap::Repeat; 3],
            border: Border::Transparent,
            compare: Comparison::Never,
            unnormalized: false,
            level_range: [0.0, 15.0],
            level_bias: 0.0,
        }
    }
}

const WRAP: [Field; 3] = [Field(0, 3), Field(3, 3), Field(6, 3)];
const COMPARE: Field = Field(12, 3);
const UNNORMALIZED: Field = Field(15, 1);
const REDUCTION: Field = Field(29, 2);
const BIAS: Field = Field(64, 14);
const MAGNIFY: Field = Field(84, 2);
const MINIFY: Field = Field(86, 2);
const BETWEEN_LEVELS: Field = Field(90, 2);
const BORDER: Field = Field(126, 2);
/// Levels have eight bits of fraction.
const LEVEL_UNIT: f64 = 256.0;

fn level_range(generation: Generation) -> [Field; 2] {
    let bits = if generation == Generation::Gfx12 { 13 } else { 12 };
    [Field(32, bits), Field(32 + bits as usize, bits)]
}

impl Sampler {
    pub(super) fn encode(&self, generation: Generation) -> [u32; 4] {
        let fixed = |level: f64, least: f64| (level.clamp(least, 15.0) * LEVEL_UNIT) as i32 as u32;
        let fields = [
            (COMPARE, self.compare as u32),
            (UNNORMALIZED, self.unnormalized.into()),
            (BIAS, fixed(self.level_bias, -15.0)),
            (MAGNIFY, self.magnify as u32),
            (MINIFY, self.minify as u32),
            (BETWEEN_LEVELS, self.between_levels.map_or(0, |filter| 1 + filter as u32)),
            (BORDER, self.border as u32),
        ];
        let range =
            level_range(generation).into_iter().zip(self.level_range.map(|it| fixed(it, 0.0)));
        let wraps = WRAP.into_iter().zip(self.wrap.map(|wrap| wrap as u32));
        let mut dwords = [0; 4];
        fields
            .into_iter()
            .chain(range)
            .chain(wraps)
            .for_each(|(field, value)| field.set(&mut dwords, value));
        dwords
    }

    pub fn decode(dwords: &[u32], generation: Generation) -> Result<Self> {
        use Comparison::*;
        let get = |field: Field| field.get(dwords);
        let filter = |number: u32| match number {
            0 => Ok(Filter::Nearest),
            1 => Ok(Filter::Linear),
            _ => unmodelled("anisotropic filters"),
        };
        let wrap = |axis: usize| match get(WRAP[axis]) {
            number @ 0..4 => {
                Ok([Wrap::Repeat, Wrap::Mirror, Wrap::Clamp, Wrap::MirrorOnce][number as usize])
            }
            6 => Ok(Wrap::Border),
            number => unmodelled(format!("the wrap mode {number}")),
        };
        let borders = [Border::Transparent, Border::Black, Border::White];
        let Some(&border) = borders.get(get(BORDER) as usize) else {
            return unmodelled("tables of border colours");
        };
        if get(REDUCTION) != 0 {
            return unmodelled("filters that take a minimum or maximum");
        }
        let comparisons =
            [Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always];
        Ok(Self {
            magnify: filter(get(MAGNIFY))?,
            minify: filter(get(MINIFY))?,
            between_levels: get(BETWEEN_LEVELS).checked_sub(1).map(filter).transpose()?,
            wrap: [wrap(0)?, wrap(1)?, wrap(2)?],
            border,
            compare: comparisons[get(COMPARE) as usize],
            unnormalized: get(UNNORMALIZED) != 0,
            level_range: level_range(generation).map(|field| f64::from(get(field)) / LEVEL_UNIT),
            level_bias: sign_extend(get(BIAS).into(), BIAS.1) as f64 / LEVEL_UNIT,
        })
    }
}

impl Wrap {
    /// The texel that stands for the one at `index`, or none for the border.
    pub(super) fn apply(self, index: i64, size: u32) -> Option<u32> {
        let size = i64::from(size);
        let wrapped = match self {
            Self::Repeat => index.rem_euclid(size),
            Self::Mirror => index.rem_euclid(2 * size).min((!index).rem_euclid(2 * size)),
            Self::Clamp => index.clamp(0, size - 1),
            Self::MirrorOnce => index.max(!index).min(size - 1),
            Self::Border => Some(index).filter(|index| (0..size).contains(index))?,
        };
        Some(wrapped as u32)
    }
}
