//! Sampling: the level of detail, and the weighted sum of the texels around a point.
//!
//! Weights have eight bits of fraction, as the hardware's do. Filters stop at the edge of a cube's face.

use super::Result;
use super::format::{Texel, UNDEFINED_TEXEL};
use super::image::{Dimension, Texture};
use super::sampler::{Border, Filter, Sampler, Wrap};
use crate::float::Format;
use crate::memory::{Bits, Memory};
use crate::sign_extend;

/// What chooses the level of detail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Given(f64),
    /// How the coordinates change from pixel to pixel, along x and along y.
    Gradients([[f64; 3]; 2]),
    /// It depends on undefined values.
    Unknown,
}

impl Level {
    /// From the coordinates in the first three lanes of a quad, which serve all four.
    pub fn of_quad(coordinates: impl Fn(usize) -> Option<[f64; 4]>) -> Self {
        let [Some(corner), Some(right), Some(below)] = [0, 1, 2].map(coordinates) else {
            return Self::Unknown;
        };
        Self::Gradients(
            [right, below].map(|far| std::array::from_fn(|axis| far[axis] - corner[axis])),
        )
    }
}

/// One lane's operands of a sample or a gather.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lookup {
    pub dimension: Dimension,
    /// The axes, and then the layer or the face.
    pub coordinates: [f64; 4],
    pub level: Level,
    pub bias: f64,
    pub least_level: f64,
    /// Whole texels for each axis, six bits in each byte.
    pub offsets: u32,
    pub reference: Option<f64>,
    pub unnormalized: bool,
}

fn with_eight_bits(x: f64) -> f64 {
    (x * 256.0).round_ties_even() / 256.0
}

fn float(x: f64) -> Bits {
    Bits::known(Format::F32.nearest(x))
}

/// A texel's index along each axis before wrapping, and its weight.
type Tap = ([i64; 3], f64);

impl Lookup {
    /// What a coordinate along `axis` is multiplied by, to count the texels of a level.
    fn scale(&self, texture: &Texture, sampler: &Sampler, level: u32, axis: usize) -> f64 {
        let counts_texels = self.unnormalized || sampler.unnormalized;
        if counts_texels { 1.0 } else { texture.image.extent(level)[axis].into() }
    }

    /// The level of detail as it is computed, and within all its limits.
    fn detail(&self, texture: &Texture, sampler: &Sampler) -> Option<(f64, f64)> {
        let computed = match self.level {
            Level::Given(level) => level,
            Level::Gradients(gradients) => {
                let squared = |gradient: [f64; 3]| {
                    let texels = |axis| gradient[axis] * self.scale(texture, sampler, 0, axis);
                    (0..self.dimension.axes()).map(|axis| texels(axis).powi(2)).sum::<f64>()
                };
                squared(gradients[0]).max(squared(gradients[1])).log2() / 2.0 + self.bias
            }
            Level::Unknown => return None,
        };
        // `max` also turns a NaN into a number.
        let computed = with_eight_bits((computed + sampler.level_bias).max(-128.0)).min(128.0);
        let [least, most] = sampler.level_range;
        Some((computed, computed.max(self.least_level).max(least).min(most)))
    }

    /// The filter, a level, and the weight of the level after it. `None` if those are unknown.
    fn levels(&self, texture: &Texture, sampler: &Sampler) -> Option<(Filter, u32, f64)> {
        let last = f64::from(texture.image.levels - 1);
        let has_choice =
            sampler.minify != sampler.magnify || sampler.between_levels.is_some() && last > 0.0;
        let detail = if has_choice { self.detail(texture, sampler)?.1 } else { 0.0 };
        let level = match sampler.between_levels {
            None => 0.0,
            Some(Filter::Linear) if !texture.image.format.is_integer() => detail.min(last),
            Some(_) => (detail.min(last) + 0.5).floor(),
        };
        let filter = if detail > 0.0 { sampler.minify } else { sampler.magnify };
        Some((filter, level as u32, level.fract()))
    }

    /// The texels around the point, x fastest.
    fn taps(&self, texture: &Texture, sampler: &Sampler, filter: Filter, level: u32) -> Vec<Tap> {
        const FARTHEST: f64 = (1u64 << 40) as f64;
        let mut taps = vec![([0; 3], 1.0)];
        for axis in 0..self.dimension.axes() {
            // A cube's coordinates run from 1 to 2.
            let origin = if self.dimension == Dimension::Cube { 1.0 } else { 0.0 };
            let position =
                (self.coordinates[axis] - origin) * self.scale(texture, sampler, level, axis);
            let position =
                if position.is_nan() { 0.0 } else { position.clamp(-FARTHEST, FARTHEST) };
            let start = if filter == Filter::Linear {
                with_eight_bits(position - 0.5)
            } else {
                position.floor()
            };
            let first = start.floor() as i64 + sign_extend((self.offsets >> (8 * axis)).into(), 6);
            let weights = [1.0 - (start - start.floor()), start - start.floor()];
            let steps = (first..).zip(weights).take(1 + usize::from(filter == Filter::Linear));
            let moved = |(index, weight): (i64, f64)| {
                taps.iter().map(move |&(mut tap, so_far): &Tap| {
                    tap[axis] = index;
                    (tap, so_far * weight)
                })
            };
            taps = steps.flat_map(moved).collect();
        }
        taps
    }

    /// A texel after wrapping and any comparison.
    fn fetch(
        &self,
        memory: &mut Memory,
        (texture, sampler): (&Texture, &Sampler),
        tap: [i64; 3],
        level: u32,
    ) -> Result<Texel> {
        let (extent, axes) = (texture.image.extent(level), self.dimension.axes());
        let is_cube = self.dimension == Dimension::Cube;
        let mut position = [Some(0); 3];
        for axis in 0..axes {
            let wrap = if is_cube { Wrap::Clamp } else { sampler.wrap[axis] };
            position[axis] = wrap.apply(tap[axis], extent[axis]);
        }
        if self.dimension.has_layers() {
            // Each cube of an array takes eight numbers for its six faces.
            let layer = self.coordinates[axes].round_ties_even() as u32;
            let layer = if is_cube { layer / 8 * 6 + (layer % 8).min(5) } else { layer };
            position[2] = Some(layer.min(extent[2] - 1));
        }
        let texel = match position {
            [Some(x), Some(y), Some(z)] => {
                texture.element.load(memory, texture.address([x, y, z], 0, level))?
            }
            _ => {
                let is_set = |channel| match sampler.border {
                    Border::Transparent => false,
                    Border::Black => channel == 3,
                    Border::White => true,
                };
                let one =
                    if texture.image.format.is_integer() { Bits::known(1) } else { float(1.0) };
                std::array::from_fn(|channel| if is_set(channel) { one } else { Bits::default() })
            }
        };
        Ok(match self.reference {
            None => texel,
            Some(_) if texel[0].undefined != 0 => UNDEFINED_TEXEL,
            Some(reference) => {
                let order = reference.partial_cmp(&Format::F32.value(texel[0].value));
                let holds =
                    order.is_some_and(|order| sampler.compare as u8 >> (order as i8 + 1) & 1 != 0);
                [float(f64::from(u8::from(holds))); 4]
            }
        })
    }

    /// Whether the result depends on a level of detail that is unknown.
    pub fn lacks_level(&self, texture: &Texture, sampler: &Sampler) -> bool {
        texture.is_bound() && self.levels(texture, sampler).is_none()
    }

    pub fn sample(
        &self,
        memory: &mut Memory,
        texture: &Texture,
        sampler: &Sampler,
    ) -> Result<Texel> {
        if !texture.is_bound() {
            return Ok(Texel::default());
        }
        let Some((filter, first, second_weight)) = self.levels(texture, sampler) else {
            return Ok(UNDEFINED_TEXEL);
        };
        let filter = if texture.image.format.is_integer() { Filter::Nearest } else { filter };
        let mut terms = Vec::new();
        for (level, share) in [(first, 1.0 - second_weight), (first + 1, second_weight)] {
            for (tap, weight) in self.taps(texture, sampler, filter, level) {
                if share * weight > 0.0 {
                    terms.push((
                        self.fetch(memory, (texture, sampler), tap, level)?,
                        share * weight,
                    ));
                }
            }
        }
        Ok(std::array::from_fn(|channel| match terms[..] {
            [(only, _)] => only[channel],
            _ if terms.iter().any(|(texel, _)| texel[channel].undefined != 0) => UNDEFINED_TEXEL[0],
            _ => float(
                terms
                    .iter()
                    .map(|(texel, weight)| Format::F32.value(texel[channel].value) * weight)
                    .sum(),
            ),
        }))
    }

    /// One channel of the four texels that a bilinear filter would read, counter-clockwise from
    /// the lower left.
    pub fn gather(
        &self,
        memory: &mut Memory,
        texture: &Texture,
        sampler: &Sampler,
        channel: usize,
    ) -> Result<Texel> {
        let mut gathered = Texel::default();
        if !texture.is_bound() {
            return Ok(gathered);
        }
        let Some((_, level, _)) = self.levels(texture, sampler) else { return Ok(UNDEFINED_TEXEL) };
        let taps = self.taps(texture, sampler, Filter::Linear, level);
        for (result, corner) in gathered.iter_mut().zip([2, 3, 1, 0]) {
            *result = self.fetch(memory, (texture, sampler), taps[corner % taps.len()].0, level)?
                [channel];
        }
        Ok(gathered)
    }

    /// The level that a sample would read, and the level of detail before any limit.
    pub fn level_of_detail(&self, texture: &Texture, sampler: &Sampler) -> Texel {
        let last = texture.image.levels.saturating_sub(1).into();
        self.detail(texture, sampler).map_or(UNDEFINED_TEXEL, |(computed, limited)| {
            [limited.min(last), computed, 0.0, 0.0].map(float)
        })
    }
}
