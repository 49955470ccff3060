//! Linear images: their descriptors, and where each texel lies.
//!
//! Levels follow one another, each with all its layers. Rows are not padded, and the samples of a
//! pixel are adjacent.

use serde::{Deserialize, Serialize};
use wavec_target::Generation;

use super::format::{Element, Texel, TexelFormat};
use super::{Field, ResourceError, Result, SWIZZLE, unmodelled};
use crate::memory::{Bits, Memory};

/// In the order of the hardware's numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Dimension {
    #[serde(rename = "1d")]
    D1,
    #[default]
    #[serde(rename = "2d")]
    D2,
    #[serde(rename = "3d")]
    D3,
    #[serde(rename = "cube")]
    Cube,
    #[serde(rename = "1darray")]
    D1Array,
    #[serde(rename = "2darray")]
    D2Array,
    #[serde(rename = "2dmsaa")]
    D2Msaa,
    #[serde(rename = "2darraymsaa")]
    D2MsaaArray,
}

impl Dimension {
    pub fn numbered(number: u32) -> Self {
        use Dimension::*;
        [D1, D2, D3, Cube, D1Array, D2Array, D2Msaa, D2MsaaArray][number as usize & 7]
    }

    /// The axes along which texels are filtered.
    pub fn axes(self) -> usize {
        match self {
            Self::D1 | Self::D1Array => 1,
            Self::D3 => 3,
            _ => 2,
        }
    }

    pub fn has_layers(self) -> bool {
        matches!(self, Self::Cube | Self::D1Array | Self::D2Array | Self::D2MsaaArray)
    }

    pub fn has_samples(self) -> bool {
        matches!(self, Self::D2Msaa | Self::D2MsaaArray)
    }

    /// The axes, then the layer, then the sample.
    pub fn coordinates(self) -> usize {
        self.axes() + usize::from(self.has_layers()) + usize::from(self.has_samples())
    }

    /// The like dimension with or without layers.
    pub fn with_layers(self, has_layers: bool) -> Self {
        use Dimension::*;
        let pair = match self {
            D1 | D1Array => [D1, D1Array],
            D2 | D2Array => [D2, D2Array],
            D2Msaa | D2MsaaArray => [D2Msaa, D2MsaaArray],
            Cube => [D2, Cube],
            D3 => [D3, D3],
        };
        pair[usize::from(has_layers)]
    }
}

fn one() -> u32 {
    1
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    #[serde(default)]
    pub dimension: Dimension,
    /// The width, the height, and the depth or the number of layers. A cube has six layers.
    pub size: [u32; 3],
    pub format: TexelFormat,
    #[serde(default = "one")]
    pub levels: u32,
    #[serde(default = "one")]
    pub samples: u32,
}

/// Where a generation keeps the fields that have moved.
struct Layout {
    format: Field,
    width: Field,
    height: Field,
    first_level: Field,
    last_level: Field,
    first_layer: Field,
}

const BASE: [Field; 2] = [Field(0, 32), Field(32, 8)];
const TILING: Field = Field(116, 5);
const TYPE: Field = Field(124, 4);
const DEPTH: Field = Field(128, 13);
/// Only the generations before gfx10 always state it.
const PITCH: Field = Field(141, 14);
const FORMAT_SPLIT: u32 = 6;

impl Layout {
    fn of(generation: Generation) -> Self {
        let rdna = Self {
            format: Field(52, 9),
            width: Field(62, 14),
            height: Field(78, 14),
            first_level: Field(108, 4),
            last_level: Field(112, 4),
            first_layer: Field(144, 13),
        };
        match generation {
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx9 => Self {
                format: Field(52, 10),
                width: Field(64, 14),
                first_layer: Field(160, 13),
                ..rdna
            },
            Generation::Gfx10 => rdna,
            Generation::Gfx11 => Self { format: Field(52, 8), ..rdna },
            Generation::Gfx12 => Self {
                format: Field(49, 8),
                first_level: Field(57, 5),
                last_level: Field(111, 5),
                ..rdna
            },
        }
    }
}

/// Up to gfx8 it is an index into the driver's table of tilings.
fn linear_tiling(generation: Generation) -> u32 {
    if generation <= Generation::Gfx8 { 8 } else { 0 }
}

impl Image {
    /// The size of a level. Layers do not shrink.
    pub(super) fn extent(&self, level: u32) -> [u32; 3] {
        let is_halved = |axis| axis < self.dimension.axes() && self.size[axis] > 0;
        std::array::from_fn(|axis| match is_halved(axis) {
            true => self.size[axis].checked_shr(level).unwrap_or(0).max(1),
            false => self.size[axis],
        })
    }

    fn texels_before(&self, level: u32) -> u64 {
        let texels = |level| self.extent(level).map(u64::from).into_iter().product::<u64>();
        (0..level).map(texels).sum::<u64>() * u64::from(self.samples)
    }

    pub fn bytes(&self) -> u64 {
        self.texels_before(self.levels) * u64::from(self.format.bytes())
    }

    pub(super) fn validate(&self, buffer_bytes: u64) -> std::result::Result<(), String> {
        let Self { dimension, size, levels, samples, .. } = *self;
        let has_third = dimension.has_layers() || dimension.axes() == 3;
        let most = [
            1 << 14,
            1 << if dimension.axes() > 1 { 14 } else { 0 },
            1 << (13 * u32::from(has_third)),
        ];
        let (most_levels, most_samples) = if dimension.has_samples() { (1, 16) } else { (15, 1) };
        if (0..3).any(|axis| !(1..=most[axis]).contains(&size[axis])) {
            Err(format!("this dimension takes sizes from 1 to {most:?}"))
        } else if !(1..=most_levels).contains(&levels) {
            Err(format!("this dimension takes 1 to {most_levels} levels"))
        } else if !samples.is_power_of_two() || samples > most_samples {
            Err(format!("this dimension takes a power of two of samples, up to {most_samples}"))
        } else if self.bytes() > buffer_bytes {
            Err(format!("the image has {} bytes, but its buffer has {buffer_bytes}", self.bytes()))
        } else {
            Ok(())
        }
    }

    pub(super) fn encode(
        &self,
        base: u64,
        generation: Generation,
    ) -> std::result::Result<[u32; 8], String> {
        let (layout, mut dwords) = (Layout::of(generation), [0; 8]);
        for (field, value) in [
            (BASE[0], (base >> 8) as u32),
            (BASE[1], (base >> 40) as u32),
            (layout.format, self.format.encode(generation, FORMAT_SPLIT)?),
            (layout.width, self.size[0] - 1),
            (layout.height, self.size[1] - 1),
            (DEPTH, self.size[2] - 1),
            (PITCH, if generation < Generation::Gfx10 { self.size[0] - 1 } else { 0 }),
            (SWIZZLE, Element::IN_ORDER),
            (layout.last_level, self.levels - 1 + self.samples.ilog2()),
            (TILING, linear_tiling(generation)),
            (TYPE, 8 + self.dimension as u32),
        ] {
            field.set(&mut dwords, value);
        }
        Ok(dwords)
    }
}

/// An image in memory, as its descriptor gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texture {
    pub image: Image,
    pub element: Element,
    base: u64,
}

impl Texture {
    /// `dwords` are eight, or the first four. All zeros stand for no image, which reads as zeros.
    pub fn decode(dwords: &[u32], generation: Generation) -> Result<Self> {
        let (layout, get) = (Layout::of(generation), |field: Field| field.get(dwords));
        let dimension = Dimension::numbered(get(TYPE));
        if dwords.iter().all(|&dword| dword == 0) {
            let format = TexelFormat::UINT_32;
            let image = Image { dimension, size: [0; 3], format, levels: 0, samples: 1 };
            return Ok(Self { image, element: Element { format, swizzle: 0 }, base: 0 });
        } else if get(TYPE) < 8 {
            return Err(ResourceError::Misuse("the descriptor is not that of an image".into()));
        } else if get(TILING) != linear_tiling(generation) {
            return unmodelled("tiled images");
        } else if get(layout.first_level) != 0 || get(layout.first_layer) != 0 {
            return unmodelled("views that start at a later level or layer");
        }
        let has_third = dimension.has_layers() || dimension.axes() == 3;
        let pitch = if generation < Generation::Gfx10 {
            get(PITCH)
        } else {
            get(DEPTH) * u32::from(!has_third)
        };
        if pitch > get(layout.width) {
            return unmodelled("images with padded rows");
        }
        let format = TexelFormat::decode(get(layout.format), generation, FORMAT_SPLIT)?;
        let size = [get(layout.width), get(layout.height), get(DEPTH) * u32::from(has_third)];
        let (levels, samples) = match get(layout.last_level) {
            last if dimension.has_samples() => (1, 1 << last.min(4)),
            last => (last + 1, 1),
        };
        Ok(Self {
            image: Image { dimension, size: size.map(|last| last + 1), format, levels, samples },
            element: Element { format, swizzle: get(SWIZZLE) },
            base: u64::from(get(BASE[0])) << 8 | u64::from(get(BASE[1])) << 40,
        })
    }

    pub(super) fn is_bound(&self) -> bool {
        self.image.levels > 0
    }

    /// Refuses an access whose coordinates do not suit the image. Layers may come or go.
    pub fn suits(&self, access: Dimension) -> Result<()> {
        let own = self.image.dimension;
        if self.is_bound() && own.with_layers(false) != access.with_layers(false) {
            let problem = format!("an image of dimension {own:?} is accessed as {access:?}");
            return Err(ResourceError::Misuse(problem));
        }
        Ok(())
    }

    /// The address of a sample of the texel at x, y and a depth or layer, if the image has it.
    pub(super) fn address(&self, position: [u32; 3], sample: u32, level: u32) -> Option<u64> {
        let (image, extent) = (&self.image, self.image.extent(level));
        let is_inside = (0..3).all(|axis| position[axis] < extent[axis]);
        (is_inside && level < image.levels && sample < image.samples).then(|| {
            let ([x, y, z], [width, height, _]) = (position.map(u64::from), extent.map(u64::from));
            let pixel = (z * height + y) * width + x;
            let texel =
                image.texels_before(level) + pixel * u64::from(image.samples) + u64::from(sample);
            self.base + texel * u64::from(image.format.bytes())
        })
    }

    /// The address that the whole-number coordinates of a load, store or atomic give.
    pub fn locate(&self, access: Dimension, coordinates: [u32; 4], level: u32) -> Option<u64> {
        let mut position = [0; 3];
        position[..access.axes()].copy_from_slice(&coordinates[..access.axes()]);
        if access.has_layers() {
            position[2] = coordinates[access.axes()];
        }
        let sample = if access.has_samples() { coordinates[access.coordinates() - 1] } else { 0 };
        self.address(position, sample, level)
    }

    /// One channel of the four samples around the one that `coordinates` name.
    pub fn four_samples(
        &self,
        memory: &mut Memory,
        access: Dimension,
        mut coordinates: [u32; 4],
        channel: usize,
    ) -> Result<Texel> {
        let (mut samples, last) = (Texel::default(), access.coordinates() - 1);
        for (index, sample) in (0..).zip(&mut samples) {
            coordinates[last] = coordinates[last] & !3 | index;
            *sample = self.element.load(memory, self.locate(access, coordinates, 0))?[channel];
        }
        Ok(samples)
    }

    /// The size of a level, and the number of levels.
    pub fn info(&self, level: u32) -> Texel {
        let size = if level < self.image.levels { self.image.extent(level) } else { [0; 3] };
        [size[0], size[1], size[2], self.image.levels].map(|it| Bits::known(it.into()))
    }
}
