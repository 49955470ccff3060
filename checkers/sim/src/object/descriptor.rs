//! The 64-byte kernel descriptor, read here on its own so that a slip in the writer shows.

use wavec_device::alu::Mode;
use wavec_target::{Generation, Subtarget};

use crate::wave::RegisterCounts;

#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub entry_offset: u64,
    rsrc1: u32,
    rsrc2: u32,
    rsrc3: u32,
    properties: u32,
}

fn field(word: u32, at: u32, bits: u32) -> u32 {
    word >> at & ((1 << bits) - 1)
}

impl Descriptor {
    pub fn parse(bytes: &[u8; 64]) -> Self {
        let word = |at: usize| u32::from_le_bytes(std::array::from_fn(|i| bytes[at + i]));
        Self {
            lds_bytes: word(0),
            scratch_bytes: word(4),
            entry_offset: u64::from(word(16)) | u64::from(word(20)) << 32,
            rsrc3: word(44),
            rsrc1: word(48),
            rsrc2: word(52),
            properties: word(56),
        }
    }

    pub fn is_wave64(&self) -> bool {
        field(self.properties, 10, 1) == 0
    }

    pub fn has_dynamic_stack(&self) -> bool {
        field(self.properties, 11, 1) != 0
    }

    /// Whether the `index`th of the seven kinds of user SGPR is asked for.
    pub fn wants_user_input(&self, index: u32) -> bool {
        field(self.properties, index, 1) != 0
    }

    /// The dwords of the argument segment that arrive in SGPRs.
    pub fn preloaded_dwords(&self) -> std::ops::Range<u32> {
        let first = field(self.properties, 23, 9);
        first..first + field(self.properties, 16, 7)
    }

    pub fn has_scratch(&self) -> bool {
        field(self.rsrc2, 0, 1) != 0
    }

    pub fn user_sgprs(&self) -> u32 {
        field(self.rsrc2, 1, 5)
    }

    pub fn wants_group_id(&self, dimension: usize) -> bool {
        field(self.rsrc2, 7 + dimension as u32, 1) != 0
    }

    pub fn wants_group_info(&self) -> bool {
        field(self.rsrc2, 10, 1) != 0
    }

    pub fn item_id_dimensions(&self) -> usize {
        (field(self.rsrc2, 11, 2) as usize + 1).min(3)
    }

    pub fn mode(&self, subtarget: &Subtarget) -> Mode {
        let optional = match subtarget.generation() {
            Generation::Gfx12 => Mode::CLAMP_NAN_TO_ZERO,
            _ => {
                field(self.rsrc1, 21, 1) * Mode::CLAMP_NAN_TO_ZERO
                    + field(self.rsrc1, 23, 1) * Mode::IEEE
            }
        };
        Mode(
            field(self.rsrc1, 12, 8)
                | optional
                | (field(self.rsrc1, 26, 1) * Mode::CLAMP_F16_OVERFLOW),
        )
    }

    /// All the vector registers of a wave, accumulators included.
    pub fn total_vgprs(&self, subtarget: &Subtarget) -> u32 {
        (field(self.rsrc1, 0, 6) + 1) * subtarget.vgpr_encoding_granule()
    }

    /// With the special ones. Only the generations before gfx10 state it.
    pub fn total_sgprs(&self) -> u32 {
        (field(self.rsrc1, 6, 4) + 1) * 8
    }

    pub fn stays_on_one_unit(&self) -> bool {
        field(self.rsrc1, 29, 1) == 0
    }

    pub fn registers(&self, subtarget: &Subtarget) -> RegisterCounts {
        let total = self.total_vgprs(subtarget);
        let vgprs =
            if subtarget.has_unified_vgpr_file() { (field(self.rsrc3, 0, 6) + 1) * 4 } else { 256 }
                .min(total);
        let sgprs = match subtarget.is_rdna() {
            true => subtarget.addressable_sgprs(),
            false => self.total_sgprs() - subtarget.extra_sgprs(false, false),
        };
        let accumulators =
            if subtarget.isa() == wavec_target::Isa::Gfx908 { total } else { total - vgprs };
        RegisterCounts([sgprs, vgprs, accumulators.min(256)])
    }
}
