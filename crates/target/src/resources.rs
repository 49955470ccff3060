//! The sizes of the register files and of LDS, and the occupancy that follows from using them.
//!
//! Occupancy is waves per SIMD. A VGPR count includes the accumulator registers where both come from one
//! file, and is otherwise the larger of the two.

use crate::Subtarget;

impl Subtarget {
    /// The VGPRs that code may name. CDNA has as many accumulator registers again.
    pub const fn addressable_vgprs(&self) -> u32 {
        256
    }

    /// The SGPRs that a wave holds beyond those it names.
    pub fn extra_sgprs(&self, uses_vcc: bool, uses_flat_scratch: bool) -> u32 {
        match () {
            _ if !self.shares_sgprs() => 2 * u32::from(uses_vcc),
            _ if uses_flat_scratch && self.has_small_sgpr_file() => 4,
            _ if uses_flat_scratch || self.has_architected_scratch() => 6,
            _ if self.may_replay() => 4,
            _ => 2 * u32::from(uses_vcc),
        }
    }

    /// The SGPRs of one SIMD and the step in which it hands them out, before gfx10 gave every wave a full set.
    const fn shared_sgprs(&self) -> (u32, u32) {
        if self.has_small_sgpr_file() { (512, 8) } else { (800, 16) }
    }

    /// The most SGPRs that a wave can name while it has `extra` special ones.
    pub fn most_sgprs(&self, extra: u32) -> u32 {
        match self.fixed_sgprs() {
            Some(all) => all - extra,
            None if self.has_small_sgpr_file() => self.addressable_sgprs() - extra,
            None => self.addressable_sgprs(),
        }
    }

    /// The VGPRs of one SIMD, shared between its waves.
    pub const fn total_vgprs(&self) -> u32 {
        self.row().vgprs << !self.is_wave64() as u32
    }

    /// The step in which the hardware hands out VGPRs.
    pub const fn vgpr_granule(&self) -> u32 {
        self.row().vgpr_granule << !self.is_wave64() as u32
    }

    /// The step in which the kernel descriptor counts VGPRs.
    pub const fn vgpr_encoding_granule(&self) -> u32 {
        self.wave64_encoding_granule() << !self.is_wave64() as u32
    }

    /// The LDS bytes that one work-group may have.
    pub const fn max_lds_bytes(&self) -> u32 {
        self.lds_kibibytes() << 10
    }

    /// The scratch that one work-item may have.
    pub const fn max_scratch_bytes(&self) -> u32 {
        ((1 << self.scratch_size_bits()) - 1) * (1 << self.scratch_size_unit_log2())
            / self.wave_size()
    }

    /// A wave's scratch in the units that a register counts, from the bytes of each lane.
    pub const fn scratch_units(&self, bytes: u32) -> u32 {
        (bytes * self.wave_size()).div_ceil(1 << self.scratch_size_unit_log2())
    }

    /// The SIMDs that share one LDS, over which a work-group spreads.
    pub const fn simds_per_group(&self) -> u32 {
        if self.has_group_processors() && self.cumode() { 2 } else { 4 }
    }

    pub fn occupancy_with_vgprs(&self, vgprs: u32) -> u32 {
        let granules = vgprs.max(1).div_ceil(self.vgpr_granule());
        (self.total_vgprs() / self.vgpr_granule() / granules).clamp(1, self.max_waves())
    }

    /// `sgprs` includes [`Subtarget::extra_sgprs`].
    pub fn occupancy_with_sgprs(&self, sgprs: u32) -> u32 {
        let sgprs = self.fixed_sgprs().unwrap_or(sgprs);
        match self.shares_sgprs() {
            true => (self.shared_sgprs().0 / sgprs.max(1)).clamp(1, self.max_waves()),
            false => self.max_waves(),
        }
    }

    /// For work-groups of `group_size` work-items that each use `bytes` of LDS.
    pub fn occupancy_with_lds(&self, bytes: u32, group_size: u32) -> u32 {
        // A compute unit has 64 KiB even where a work-group can have only half.
        let shared = self.max_lds_bytes().max(64 << 10) << u32::from(!self.cumode());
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
        let addressable = self.addressable_vgprs() << u32::from(self.has_unified_vgpr_file());
        (share - share % self.vgpr_granule()).min(addressable)
    }

    /// The most named SGPRs that still allow `waves`, whichever special ones are used.
    pub fn sgpr_budget(&self, waves: u32) -> u32 {
        if !self.shares_sgprs() {
            return self.addressable_sgprs();
        }
        let ((total, step), extra) = (self.shared_sgprs(), self.extra_sgprs(true, true));
        let share = self.fixed_sgprs().unwrap_or(total / waves.clamp(1, self.max_waves()));
        (share - share % step - extra).min(self.most_sgprs(extra))
    }
}
