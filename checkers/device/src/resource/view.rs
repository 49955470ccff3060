//! Buffer descriptors.

use serde::{Deserialize, Serialize};
use wavec_target::Generation;

use super::format::{Element, TexelFormat};
use super::{Field, Result, SWIZZLE};

/// How a descriptor presents a whole buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    /// The bytes from one record to the next, or 0 for a buffer without records.
    pub stride: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<TexelFormat>,
}

const STRIDE: Field = Field(48, 14);
const RANGE_CHECK: Field = Field(124, 2);
const CHECK_INDEX: u32 = 1;
const CHECK_BYTES: u32 = 3;

fn format_field(generation: Generation) -> Field {
    Field(108, if generation < Generation::Gfx11 { 7 } else { 6 })
}

impl View {
    pub(super) fn encode(
        &self,
        base: u64,
        bytes: u64,
        generation: Generation,
    ) -> std::result::Result<[u32; 4], String> {
        if self.stride >= 1 << STRIDE.1 {
            return Err(format!("a stride is less than {}", 1 << STRIDE.1));
        }
        let records = bytes / u64::from(self.stride.max(1));
        let mut dwords = [base as u32, (base >> 32) as u32, records as u32, 0];
        let (field, format) =
            (format_field(generation), self.format.unwrap_or(TexelFormat::UINT_32));
        let mut number = format.encode(generation, 4)?;
        if number >> field.1 != 0 {
            return Err(format!("a buffer cannot have the format `{format}`"));
        } else if generation < Generation::Gfx10 {
            // Here the number format comes first.
            number = number >> 4 | (number & 15) << 3;
        } else {
            RANGE_CHECK.set(&mut dwords, if self.stride == 0 { CHECK_BYTES } else { CHECK_INDEX });
        }
        field.set(&mut dwords, number);
        STRIDE.set(&mut dwords, self.stride);
        SWIZZLE.set(&mut dwords, Element::IN_ORDER);
        Ok(dwords)
    }
}

/// The elements of the buffer that `descriptor` stands for. Without a format it is not bound.
pub fn element_of_buffer(descriptor: u128, generation: Generation) -> Result<Option<Element>> {
    let dwords = [0, 32, 64, 96].map(|at| (descriptor >> at) as u32);
    let mut number = format_field(generation).get(&dwords);
    if generation < Generation::Gfx10 {
        number = number >> 3 | (number & 7) << 4;
    }
    let element = Element::of_instruction(number, generation)?;
    Ok(element.map(|element| Element { swizzle: SWIZZLE.get(&dwords), ..element }))
}
