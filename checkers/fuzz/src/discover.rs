//! Finds where code looks for its descriptors, and puts some there.
//!
//! The launch's arguments start as random bytes. The interpreter tells which dwords an access took
//! for a descriptor, and those are looked for among the arguments. That follows any address
//! arithmetic, at the cost of one short run for each descriptor.

use wavec_device::launch::{Argument, Launch};
use wavec_device::resource::{Descriptor, View};
use wavec_interp::{DescriptorUse, Interpreter, Options, Purpose};

use crate::random::Random;
use crate::scene;

const MOST_DESCRIPTORS: usize = 96;
const RECORD_BYTES: u32 = 16;

/// The holder and the byte at which all of `dwords` lie, but for one that the code may have changed.
fn origin(contents: &[Vec<u8>], dwords: &[u32]) -> Option<(usize, usize)> {
    contents.iter().enumerate().find_map(|(holder, bytes)| {
        let matches = |window: &[u8]| {
            let pairs = window.chunks(4).zip(dwords);
            pairs.filter(|(bytes, dword)| **bytes != dword.to_le_bytes()).count() <= 1
        };
        let index = bytes.windows(4 * dwords.len().max(1)).step_by(16).position(matches)?;
        Some((holder, 16 * index))
    })
}

/// `fresh_buffer` gives the contents of a buffer without a fixed format.
pub fn add_descriptors(
    interpreter: &Interpreter<'_>,
    launch: &mut Launch,
    options: &Options,
    random: &mut Random,
    fresh_buffer: impl Fn(&mut Random) -> Argument,
) {
    let contents: Vec<_> = launch.buffers().map(Argument::contents).collect();
    while launch.descriptors.len() < MOST_DESCRIPTORS {
        let mut noting = interpreter.clone();
        noting.descriptor_uses = Some(Vec::new());
        // Only the uses matter, and they are there after a fault too.
        let _ = noting.run(launch, options);
        let known = launch.descriptors.len();
        for DescriptorUse { dwords, purpose } in noting.descriptor_uses.unwrap_or_default() {
            let is_free = |place: &(usize, usize)| {
                launch.descriptors.iter().all(|it| (it.holder, it.at) != *place)
            };
            let Some(place) = origin(&contents, &dwords).filter(is_free) else { continue };
            let (descriptor, buffer) = match purpose {
                Purpose::Sampler => (Descriptor::Sampler(scene::sampler(random)), None),
                Purpose::Image { dimension, atomic_bytes } => {
                    let format = scene::format(match atomic_bytes {
                        0 => {
                            random.of(&["8_8_8_8_unorm", "16_16_16_16_float", "32_32_32_32_float"])
                        }
                        4 => "32_uint",
                        _ => "32_32_uint",
                    });
                    let image = scene::image(dimension, format);
                    (Descriptor::Image(image), Some(scene::texels(random, format, image.bytes())))
                }
                Purpose::Buffer { has_records } => {
                    let format =
                        Some(scene::format(random.of(&["8_8_8_8_snorm", "32_32_32_32_float"])));
                    (
                        Descriptor::View(View {
                            stride: RECORD_BYTES * u32::from(has_records),
                            format,
                        }),
                        Some(fresh_buffer(random)),
                    )
                }
            };
            scene::place(launch, place, descriptor, buffer);
        }
        if launch.descriptors.len() == known {
            return;
        }
    }
}
