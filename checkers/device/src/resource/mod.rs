//! Images, samplers and buffers with a format, and the descriptors that stand for them.
//!
//! A launch describes each in words, and [`bind`] writes it in the bits of the processor. Shaders
//! then pass those bits around like any others, and an access decodes them again.

mod filter;
mod format;
mod image;
mod sampler;
mod view;

use serde::{Deserialize, Serialize};
use wavec_target::Generation;

pub use filter::{Level, Lookup};
pub use format::{Element, Texel, TexelFormat, UNDEFINED_TEXEL};
pub use image::{Dimension, Image, Texture};
pub use sampler::{Border, Comparison, Filter, Sampler, Wrap};
pub use view::{View, element_of_buffer};

use crate::launch::{Argument, Launch};
use crate::low_mask;
use crate::memory::{Bytes, Memory, Slot};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ResourceError {
    /// What the hardware has and this model lacks.
    Unmodelled(String),
    Misuse(String),
}

type Result<T> = std::result::Result<T, ResourceError>;

fn unmodelled<T>(what: impl Into<String>) -> Result<T> {
    Err(ResourceError::Unmodelled(what.into()))
}

/// A descriptor that a launch writes into an argument or a buffer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    /// The argument or buffer that holds it.
    #[serde(rename = "in")]
    pub holder: usize,
    #[serde(default)]
    pub at: usize,
    /// The buffer that it describes. A sampler has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<usize>,
    #[serde(flatten)]
    pub descriptor: Descriptor,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Descriptor {
    Image(Image),
    Sampler(Sampler),
    View(View),
    /// A pointer to this byte of the buffer.
    Address(u32),
}

impl Placement {
    fn dwords(
        &self,
        launch: &Launch,
        generation: Generation,
    ) -> std::result::Result<Vec<u32>, String> {
        let buffer = || match self.of.and_then(|of| Some((of, launch.buffers().nth(of)?))) {
            Some((of, &Argument::Buffer { size, .. })) => {
                Ok((Slot::Argument(of).base(size as usize), size))
            }
            _ => Err("`of` must be the number of a buffer".to_owned()),
        };
        Ok(match &self.descriptor {
            Descriptor::Image(image) => {
                let (base, size) = buffer()?;
                image.validate(size)?;
                image.encode(base, generation)?.into()
            }
            Descriptor::Sampler(sampler) => sampler.encode(generation).into(),
            Descriptor::View(view) => {
                let (base, size) = buffer()?;
                view.encode(base, size, generation)?.into()
            }
            Descriptor::Address(offset) => {
                let address = buffer()?.0 + u64::from(*offset);
                vec![address as u32, (address >> 32) as u32]
            }
        })
    }
}

/// Maps the launch's buffers, with its descriptors in them. Returns the bytes of each argument,
/// which for a buffer are its address; those that depend on the wave are left empty.
pub(crate) fn bind(
    memory: &mut Memory,
    launch: &Launch,
    generation: Generation,
) -> std::result::Result<Vec<Vec<u8>>, String> {
    let mut contents: Vec<_> = launch.buffers().map(Argument::contents).collect();
    for (index, placement) in launch.descriptors.iter().enumerate() {
        let complain = |problem| format!("descriptor {index}: {problem}");
        let dwords = placement.dwords(launch, generation).map_err(complain)?;
        let bytes: Vec<_> = dwords.into_iter().flat_map(u32::to_le_bytes).collect();
        let holder = contents.get_mut(placement.holder);
        let place = holder.and_then(|it| it.get_mut(placement.at..)?.get_mut(..bytes.len()));
        let no_room = || complain(format!("argument {} has no room for it", placement.holder));
        place.ok_or_else(no_room)?.copy_from_slice(&bytes);
    }
    let high = launch.shader.as_ref().map_or(0, |shader| shader.address_high);
    let arguments =
        launch.buffers().zip(contents).enumerate().map(
            |(index, (argument, bytes))| match argument {
                Argument::Buffer { .. } => {
                    memory.map(Slot::Argument(index), Bytes::defined(bytes)).to_le_bytes().to_vec()
                }
                Argument::Table { .. } => {
                    memory.map_table(index, high, Bytes::defined(bytes)).to_le_bytes().to_vec()
                }
                _ => bytes,
            },
        );
    Ok(arguments.collect())
}

/// The first bit and the width of a descriptor's field.
#[derive(Clone, Copy)]
struct Field(usize, u32);

impl Field {
    fn get(self, dwords: &[u32]) -> u32 {
        let dword = |index: usize| u64::from(dwords.get(index).copied().unwrap_or(0));
        let pair = dword(self.0 / 32) | dword(self.0 / 32 + 1) << 32;
        (pair >> (self.0 % 32) & low_mask(self.1)) as u32
    }

    /// The field must still be zero.
    fn set(self, dwords: &mut [u32], value: u32) {
        let pair = (u64::from(value) & low_mask(self.1)) << (self.0 % 32);
        for (dword, part) in dwords[self.0 / 32..].iter_mut().zip([pair, pair >> 32]) {
            *dword |= part as u32;
        }
    }
}

/// The four channel selects, which images and buffers keep in the same place.
const SWIZZLE: Field = Field(96, 12);

#[cfg(test)]
mod tests;
