//! The sizes of the register files and of LDS, and the occupancy that follows from using them.
//!
//! Occupancy is waves per SIMD. On CDNA a VGPR count includes the accumulator registers.

use crate::{Generation, Isa, Subtarget};

/// The SGPRs of one SIMD, before gfx10 gave every wave a full set.
const SHARED_SGPRS: u32 = 800;

impl Subtarget {
    pub const fn max_waves(&self) -> u32 {
        match (self.is_rdna(), self.has_accumulators()) {
            (true, _) => 16,
            (_, true) => 8,
            _ => 10,
        }
    }

    /// The SGPRs that code may name as `s0` and up: VCC and the other special ones come on top.
    pub const fn addressable_sgprs(&self) -> u32 {
        if self.is_rdna() { 106 } else { 102 }
    }

    /// The VGPRs that code may name. CDNA has as many accumulator registers again.
    pub const fn addressable_vgprs(&self) -> u32 {
        256
    }

    /// The SGPRs that a wave holds beyond those it names.
    pub fn extra_sgprs(&self, uses_vcc: bool, uses_flat_scratch: bool) -> u32 {
        match () {
            _ if self.is_rdna() => 2 * u32::from(uses_vcc),
            _ if uses_flat_scratch || self.has_architected_scratch() => 6,
            _ if self.may_replay() => 4,
            _ => 2 * u32::from(uses_vcc),
        }
    }

    /// The VGPRs of one SIMD, shared between its waves.
    pub const fn total_vgprs(&self) -> u32 {
        match self.is_rdna() {
            true => self.vgpr_granule() * 64,
            false if self.has_accumulators() => 512,
            false => 256,
        }
    }

    /// The step in which the hardware hands out VGPRs.
    pub const fn vgpr_granule(&self) -> u32 {
        match self.is_rdna() {
            true => (if self.has_large_vgpr_file() { 24 } else { 16 }) >> self.is_wave64() as u32,
            false => self.vgpr_encoding_granule(),
        }
    }

    /// The step in which the kernel descriptor counts VGPRs.
    pub const fn vgpr_encoding_granule(&self) -> u32 {
        if self.has_accumulators() || !self.is_wave64() { 8 } else { 4 }
    }

    /// The LDS bytes that one work-group may have.
    pub const fn max_lds_bytes(&self) -> u32 {
        if matches!(self.isa(), Isa::Gfx950) { 160 << 10 } else { 64 << 10 }
    }

    /// The scratch that one work-item may have: the runtime gives a wave's size in a field of so
    /// many bits, in units of so many bytes.
    pub const fn max_scratch_bytes(&self) -> u32 {
        let (bits, unit) = match self.generation() {
            Generation::Gfx8 | Generation::Gfx9 | Generation::Gfx10 => (13, 1024),
            Generation::Gfx11 => (15, 256),
            Generation::Gfx12 => (18, 256),
        };
        ((1 << bits) - 1) * unit / self.wave_size()
    }

    /// The SIMDs that share one LDS, over which a work-group spreads.
    pub const fn simds_per_group(&self) -> u32 {
        if self.is_rdna() && self.cumode() { 2 } else { 4 }
    }

    pub fn occupancy_with_vgprs(&self, vgprs: u32) -> u32 {
        let granules = vgprs.max(1).div_ceil(self.vgpr_granule());
        (self.total_vgprs() / self.vgpr_granule() / granules).clamp(1, self.max_waves())
    }

    /// `sgprs` includes [`Subtarget::extra_sgprs`].
    pub fn occupancy_with_sgprs(&self, sgprs: u32) -> u32 {
        match self.generation() {
            Generation::Gfx8 | Generation::Gfx9 => {
                (SHARED_SGPRS / sgprs.max(1)).clamp(1, self.max_waves())
            }
            _ => self.max_waves(),
        }
    }

    /// For work-groups of `group_size` work-items that each use `bytes` of LDS.
    pub fn occupancy_with_lds(&self, bytes: u32, group_size: u32) -> u32 {
        let shared = self.max_lds_bytes() << u32::from(!self.cumode());
        let groups = (shared / bytes.max(1)).clamp(1, 64);
        let waves = groups.saturating_mul(group_size.div_ceil(self.wave_size()));
        waves.div_ceil(self.simds_per_group()).clamp(1, self.max_waves())
    }

    /// The occupancy without which a work-group of `group_size` work-items cannot start.
    pub fn min_occupancy(&self, group_size: u32) -> u32 {
        group_size.div_ceil(self.wave_size()).div_ceil(self.simds_per_group()).max(1)
    }

    /// The most VGPRs that still allow `waves`.
    pub fn vgpr_budget(&self, waves: u32) -> u32 {
        let share = self.total_vgprs() / waves.clamp(1, self.max_waves());
        let addressable = self.addressable_vgprs() << u32::from(self.has_accumulators());
        (share - share % self.vgpr_granule()).min(addressable)
    }

    /// The most named SGPRs that still allow `waves`, whichever special ones are used.
    pub fn sgpr_budget(&self, waves: u32) -> u32 {
        if self.is_rdna() {
            return self.addressable_sgprs();
        }
        let share = SHARED_SGPRS / waves.clamp(1, self.max_waves());
        (share - share % 16 - self.extra_sgprs(true, true)).min(self.addressable_sgprs())
    }
}
