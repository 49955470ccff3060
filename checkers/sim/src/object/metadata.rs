//! The part of the MessagePack metadata that a launch needs.

use serde::Deserialize;
use wavec_device::dispatch::{ArgumentSlot, Interface};

use super::{Descriptor, Kernel, image_base};

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<KernelMetadata>,
}

#[derive(Deserialize)]
pub struct KernelMetadata {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".symbol")]
    pub symbol: String,
    #[serde(rename = ".args", default)]
    arguments: Vec<ArgumentMetadata>,
    #[serde(rename = ".kernarg_segment_size")]
    kernarg_bytes: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    lds_bytes: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    scratch_bytes: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_group_size: Option<u32>,
    #[serde(rename = ".reqd_workgroup_size")]
    required_group_size: Option<[u32; 3]>,
}

#[derive(Deserialize)]
struct ArgumentMetadata {
    #[serde(rename = ".value_kind")]
    kind: String,
    #[serde(rename = ".offset")]
    offset: usize,
    #[serde(rename = ".size")]
    size: usize,
}

pub fn kernels(note: &[u8]) -> Result<Vec<KernelMetadata>, rmp_serde::decode::Error> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(note);
    reader.set_max_depth(32);
    Ok(Metadata::deserialize(&mut reader)?.kernels)
}

impl KernelMetadata {
    /// `offset` is the descriptor's, in the image.
    pub fn with_descriptor(self, descriptor: Descriptor, offset: u64) -> Result<Kernel, String> {
        if (self.lds_bytes, self.scratch_bytes) != (descriptor.lds_bytes, descriptor.scratch_bytes)
        {
            return Err(format!(
                "the metadata and the descriptor of `{}` disagree on LDS or scratch",
                self.name
            ));
        }
        let slot = |ArgumentMetadata { kind, offset, size }| ArgumentSlot { kind, offset, size };
        let interface = Interface {
            arguments: self.arguments.into_iter().map(slot).collect(),
            kernarg_bytes: self.kernarg_bytes as usize,
            static_lds_bytes: self.lds_bytes,
            scratch_bytes: self.scratch_bytes,
            descriptor_address: image_base() + offset,
        };
        Ok(Kernel {
            name: self.name,
            entry: offset.wrapping_add(descriptor.entry_offset),
            descriptor,
            interface,
            max_group_size: self.max_group_size,
            required_group_size: self.required_group_size,
        })
    }
}
