//! The launch of a random pixel shader, and where its table keeps each descriptor.

use wavec_device::launch::{Argument, Launch};
use wavec_device::resource::{Descriptor, Dimension, Image, View};
use wavec_device::shader::Shader;

use crate::random::Random;
use crate::scene::{self, AttributeKind};

/// Attributes 0 and 1 are smooth.
pub const HALF_ATTRIBUTE: u32 = 2;
pub const FLAT_ATTRIBUTE: u32 = 3;

/// No picture is larger.
pub const COLUMNS: u32 = 16;
const ROWS: u32 = 8;
/// The dwords that each pixel may store to.
pub const SLOTS: u32 = 16;
pub const CONSTANTS: u32 = 256;

/// The images that are only read, in the order of their descriptors. The first two are alike, so
/// that a lane can choose between them.
pub const TEXTURES: [(Dimension, &str); 6] = [
    (Dimension::D2, "2d"),
    (Dimension::D2, "2d"),
    (Dimension::D1, "1d"),
    (Dimension::D3, "3d"),
    (Dimension::Cube, "cube"),
    (Dimension::D2Array, "2darray"),
];
pub const IMAGE_BYTES: u32 = 32;
pub const STORAGE_IMAGE: u32 = 192;
pub const ATOMIC_IMAGE: u32 = 224;
/// Two, of 16 bytes each.
pub const SAMPLERS: u32 = 256;
pub const CONSTANT_BUFFER: u32 = 288;
pub const FORMAT_BUFFER: u32 = 304;
pub const SLOT_BUFFER: u32 = 320;
pub const COUNTER_BUFFER: u32 = 336;
const TABLE_BYTES: u64 = 352;

fn zeros(size: u32) -> Argument {
    Argument::Buffer { size: size.into(), init: Vec::new(), expect: None }
}

/// `text` is the shader's. Images take time to fill, so they are left out if it has no use for them.
pub fn launch(random: &mut Random, shader: Shader, text: &str) -> Launch {
    use AttributeKind::*;
    let size = [random.between(3, 12), random.between(3, ROWS - 1)];
    let pixels = Some(scene::pixels(random, size, &[Smooth, Smooth, Halves, Flat]));
    let [u0, u1] = [(); 2].map(|()| Argument::Value((random.bits() as u32).to_le_bytes().into()));
    let (table, slot_bytes) =
        (Argument::Table { size: TABLE_BYTES, init: Vec::new() }, 4 * SLOTS * COLUMNS * ROWS);
    let arguments = vec![table, zeros(slot_bytes), u0, u1, Argument::Primitives];
    let mut launch = Launch::of_shader("main", Shader { pixels, ..shader }, arguments);
    let mut place = |at: u32, descriptor, buffer| {
        scene::place(&mut launch, (0, at as usize), descriptor, buffer)
    };

    let formats =
        ["8_8_8_8_unorm", "16_16_16_16_float", "2_10_10_10_unorm", "8_8_8_8_snorm", "16_16_unorm"];
    if text.contains(".image.") {
        for (index, (dimension, _)) in (0..).zip(TEXTURES) {
            let image = scene::image(dimension, scene::format(random.of(&formats)));
            place(
                IMAGE_BYTES * index,
                Descriptor::Image(image),
                Some(scene::texels(random, image.format, image.bytes())),
            );
        }
        for (at, format) in [(STORAGE_IMAGE, "32_32_32_32_float"), (ATOMIC_IMAGE, "32_uint")] {
            let image = Image {
                size: [COLUMNS, ROWS, 1],
                levels: 1,
                ..scene::image(Dimension::D2, scene::format(format))
            };
            place(
                at,
                Descriptor::Image(image),
                Some(scene::texels(random, image.format, image.bytes())),
            );
        }
        (0..2).for_each(|index| {
            place(SAMPLERS + 16 * index, Descriptor::Sampler(scene::sampler(random)), None)
        });
    }
    let (raw, format) = (Descriptor::View(View::default()), scene::format(random.of(&formats)));
    let constants = (0..CONSTANTS).flat_map(|_| (random.bits() as u32).to_le_bytes()).collect();
    place(CONSTANT_BUFFER, raw.clone(), Some(Argument::buffer(constants)));
    place(
        FORMAT_BUFFER,
        Descriptor::View(View { stride: 8, format: Some(format) }),
        Some(scene::texels(random, format, 96)),
    );
    place(SLOT_BUFFER, raw.clone(), Some(zeros(slot_bytes)));
    place(COUNTER_BUFFER, raw, Some(zeros(16)));
    launch
}
