//! Random surroundings for a shader: triangles, images and samplers.

use wavec_device::launch::{Argument, Launch};
use wavec_device::memory::Bits;
use wavec_device::resource::{
    Comparison, Descriptor, Dimension, Filter, Image, Placement, Sampler, TexelFormat, Wrap,
};
use wavec_device::shader::{Attribute, Pixels, Triangle};

use crate::random::Random;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeKind {
    Smooth,
    Halves,
    /// Whole numbers below 4.
    Flat,
}

/// A four-sided shape in two triangles. Its slanted edges and its diagonal cut through quads.
pub fn pixels(random: &mut Random, size: [u32; 2], kinds: &[AttributeKind]) -> Pixels {
    let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(|at: [f32; 2]| {
        let [x, y] = [0, 1].map(|axis| size[axis] as f32 * (at[axis] + random.float(-0.15, 0.15)));
        [x, y, random.float(0.0, 1.0), random.float(1.0, 1.3)]
    });
    let triangles = [[0, 1, 2], [0, 3, 2]].map(|which| {
        let attribute = |kind: &AttributeKind| match kind {
            AttributeKind::Smooth => {
                Attribute::Smooth([(); 3].map(|()| [(); 4].map(|()| random.float(-0.5, 1.5))))
            }
            AttributeKind::Halves => {
                Attribute::Halves([(); 3].map(|()| [(); 8].map(|()| random.float(0.0, 1.0))))
            }
            AttributeKind::Flat => Attribute::Flat([(); 4].map(|()| random.below(4))),
        };
        Triangle {
            corners: which.map(|at| corners[at]),
            attributes: kinds.iter().map(attribute).collect(),
        }
    });
    Pixels { triangles: triangles.into(), sample_at: [0.375, 0.125], ..Pixels::new(size) }
}

pub fn format(name: &str) -> TexelFormat {
    name.parse().unwrap_or(TexelFormat::UINT_32)
}

/// A small image, with several levels or samples.
pub fn image(dimension: Dimension, format: TexelFormat) -> Image {
    let third = if dimension == Dimension::Cube {
        6
    } else if dimension.has_layers() || dimension.axes() == 3 {
        4
    } else {
        1
    };
    let size = [16, if dimension.axes() > 1 { 8 } else { 1 }, third];
    let (levels, samples) = if dimension.has_samples() { (1, 4) } else { (3, 1) };
    Image { dimension, size, format, levels, samples }
}

/// A buffer of `bytes` bytes of texels, with channels from 0 to 1, or small integers.
pub fn texels(random: &mut Random, format: TexelFormat, bytes: u64) -> Argument {
    let mut channel = |()| match format.is_integer() {
        true => Bits::known(random.below(100).into()),
        false => Bits::known(random.float(0.0, 1.0).to_bits().into()),
    };
    let all =
        (0..bytes / u64::from(format.bytes())).flat_map(|_| format.pack([(); 4].map(&mut channel)));
    Argument::buffer(all.map(|byte| byte.value as u8).collect())
}

/// Every one that this gives depends on the level of detail.
pub fn sampler(random: &mut Random) -> Sampler {
    Sampler {
        magnify: Filter::Linear,
        minify: random.of(&[Filter::Linear, Filter::Nearest]),
        between_levels: Some(random.of(&[Filter::Linear, Filter::Linear, Filter::Nearest])),
        wrap: [(); 3].map(|()| random.of(&[Wrap::Repeat, Wrap::Repeat, Wrap::Mirror, Wrap::Clamp])),
        compare: Comparison::Less,
        ..Sampler::default()
    }
}

/// Adds a descriptor at a byte of `holder`, and the buffer that it describes.
pub fn place(
    launch: &mut Launch,
    (holder, at): (usize, usize),
    descriptor: Descriptor,
    buffer: Option<Argument>,
) {
    let of = buffer.is_some().then(|| launch.buffers().count());
    launch.memory.extend(buffer);
    launch.descriptors.push(Placement { holder, at, of, descriptor });
}
