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
    pub has_unsigned_saturation: bool,
    pub has_byte_permute: bool,
    pub has_wide_multiply_add: bool,
    pub has_half_arithmetic: bool,
    pub rounds_doubles: bool,
    pub has_fraction_bugs: bool,
    pub has_division_scale_bug: bool,
    /// One instruction can move three dwords.
    pub moves_triples: bool,
    pub(crate) needs_positive_lds_base: bool,
    has_unaligned_global: bool,
    has_misaligned_lds_bug: bool,
    widest_lds: u32,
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
            has_unsigned_saturation: subtarget.clamps_integers(),
            has_byte_permute: op::V_PERM_B32.is_available(subtarget),
            has_wide_multiply_add: op::V_MAD_U64_U32.is_available(subtarget),
            has_half_arithmetic: op::V_ADD_F16.is_available(subtarget),
            rounds_doubles: op::V_TRUNC_F64.is_available(subtarget),
            has_fraction_bugs: subtarget.has_fraction_bugs(),
            has_division_scale_bug: subtarget.has_division_scale_bug(),
            moves_triples: op::BUFFER_LOAD_B96.is_available(subtarget),
            needs_positive_lds_base: subtarget.needs_positive_lds_base(),
            has_unaligned_global: subtarget.has_unaligned_global(),
            has_misaligned_lds_bug: subtarget.has_misaligned_lds_bug() && !subtarget.cumode(),
            widest_lds: if op::DS_LOAD_B128.is_available(subtarget) { 16 } else { 8 },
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
                _ if format == Format::Flat && subtarget.ignores_flat_offsets() => 0..=0,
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
            AddressSpace::Global if self.has_unaligned_global || alignment >= 4 => 16,
            AddressSpace::Global => alignment,
            AddressSpace::Flat if !self.has_wide_flat_scratch => {
                // An atomic access cannot be split, and is not meant for scratch.
                alignment.min(if access.ordering == Ordering::NotAtomic { 4 } else { 8 })
            }
            // A wide flat access that lands in LDS must be aligned.
            AddressSpace::Flat if alignment >= 4 && !self.has_misaligned_lds_bug => 16,
            AddressSpace::Flat if self.has_architected_scratch => 4,
            AddressSpace::Flat => alignment,
            AddressSpace::Lds if self.has_unaligned_lds => 16,
            AddressSpace::Scratch if self.has_architected_scratch => 16,
            AddressSpace::Lds => alignment.min(self.widest_lds),
            // As a buffer, scratch interleaves the lanes dword by dword.
            AddressSpace::Scratch => alignment.min(4),
        }
    }
}
