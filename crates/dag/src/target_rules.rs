//! The few facts about a processor that folds, combines and legalisation depend on.

use std::ops::RangeInclusive;

use wavec_target::access::{Access, AddressSpace, Ordering};
use wavec_target::{Format, Opcode, Subtarget, op};

use crate::Memory;

#[derive(Clone, Debug)]
pub struct TargetRules {
    pub has_select_16: bool,
    pub has_shift_add_64: bool,
    pub has_signed_saturation: bool,
    pub narrows_to_bfloat: bool,
    /// The dot product of four unsigned bytes, and of four signed ones with its `neg` bits.
    pub byte_dots: [Option<(Opcode, u8)>; 2],
    has_wide_flat_scratch: bool,
    has_architected_scratch: bool,
    has_unaligned_lds: bool,
    /// Of scalar, flat, global, LDS and scratch accesses.
    offsets: [RangeInclusive<i32>; 5],
}

impl TargetRules {
    pub fn new(subtarget: &Subtarget) -> Self {
        let first_available = |choices: &[(Opcode, u8)]| {
            choices.iter().copied().find(|(opcode, _)| opcode.is_available(subtarget))
        };
        let formats = [Format::Smem, Format::Flat, Format::Global, Format::Ds, Format::Scratch];
        Self {
            has_select_16: op::V_CNDMASK_B16.is_available(subtarget),
            has_shift_add_64: op::V_LSHL_ADD_U64.is_available(subtarget),
            has_signed_saturation: op::V_ADD_NC_I32.is_available(subtarget),
            narrows_to_bfloat: op::V_CVT_PK_BF16_F32.is_available(subtarget),
            byte_dots: [
                first_available(&[(op::V_DOT4_U32_U8, 0)]),
                first_available(&[(op::V_DOT4_I32_IU8, 0b11), (op::V_DOT4_I32_I8, 0)]),
            ],
            has_wide_flat_scratch: subtarget.has_wide_flat_scratch(),
            has_architected_scratch: subtarget.has_architected_scratch(),
            has_unaligned_lds: subtarget.has_unaligned_lds(),
            // Negative scalar and scratch offsets fault or misbehave on several processors.
            offsets: formats.map(|format| match subtarget.offset_range(format) {
                range if format == Format::Global => range,
                range => 0..=*range.end(),
            }),
        }
    }

    /// The offsets that the instruction for an access can encode.
    pub fn offset_range(&self, memory: Memory) -> RangeInclusive<i32> {
        let [scalar, flat, global, lds, scratch] = &self.offsets;
        match memory.access.space {
            _ if memory.scalar => scalar,
            AddressSpace::Flat => flat,
            AddressSpace::Global => global,
            AddressSpace::Lds => lds,
            AddressSpace::Scratch => scratch,
        }
        .clone()
    }

    /// The most bytes that one vector-memory or LDS instruction should move at this alignment.
    pub fn widest_access(&self, access: Access) -> u32 {
        let alignment = 1 << access.align_log2.min(4);
        match access.space {
            AddressSpace::Global => 16,
            AddressSpace::Flat if !self.has_wide_flat_scratch => {
                // An atomic access cannot be split, and is not meant for scratch.
                alignment.min(if access.ordering == Ordering::NotAtomic { 4 } else { 8 })
            }
            // A wide flat access that lands in LDS must be aligned.
            AddressSpace::Flat if alignment >= 4 => 16,
            AddressSpace::Flat if self.has_architected_scratch => 4,
            AddressSpace::Flat => alignment,
            AddressSpace::Lds if self.has_unaligned_lds => 16,
            AddressSpace::Scratch if self.has_architected_scratch => 16,
            AddressSpace::Lds => alignment,
            // As a buffer, scratch interleaves the lanes dword by dword.
            AddressSpace::Scratch => alignment.min(4),
        }
    }
}
