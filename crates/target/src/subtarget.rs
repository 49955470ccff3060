//! The processors, and the features that code may ask them for.

use std::ops::RangeInclusive;

use crate::Format;

/// A family of processors that share their instruction formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Generation {
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// A column of the instruction table: processors with the same instructions and opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Isa {
    Gfx8,
    Gfx9,
    Gfx906,
    Gfx90a,
    Gfx942,
    Gfx950,
    Gfx10,
    Gfx11,
    Gfx115,
    Gfx12,
}

impl Isa {
    pub const ALL: [Self; 10] = {
        use Isa::*;
        [Gfx8, Gfx9, Gfx906, Gfx90a, Gfx942, Gfx950, Gfx10, Gfx11, Gfx115, Gfx12]
    };

    /// The column's name in the table.
    pub const fn name(self) -> &'static str {
        [
            "gfx8", "gfx9", "gfx906", "gfx90a", "gfx942", "gfx950", "gfx10", "gfx11", "gfx115",
            "gfx12",
        ][self as usize]
    }

    pub const fn generation(self) -> Generation {
        match self {
            Isa::Gfx8 => Generation::Gfx8,
            Isa::Gfx9 | Isa::Gfx906 | Isa::Gfx90a | Isa::Gfx942 | Isa::Gfx950 => Generation::Gfx9,
            Isa::Gfx10 => Generation::Gfx10,
            Isa::Gfx11 | Isa::Gfx115 => Generation::Gfx11,
            Isa::Gfx12 => Generation::Gfx12,
        }
    }
}

/// The state of `xnack` or `sramecc`, numbered as in the ELF header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    Unsupported,
    /// The code runs with the feature on or off.
    Any,
    Off,
    On,
}

/// Why a processor name or feature list was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    #[error("unknown processor `{0}`")]
    UnknownProcessor(String),
    #[error("unknown feature `{0}`")]
    UnknownFeature(String),
    #[error("{processor} does not support `{feature}`")]
    UnsupportedFeature { processor: &'static str, feature: String },
}

/// One and a half times the usual vector register file.
const LARGE_FILE: u8 = 1;
/// Wave32 kernels must ask for at least 16 initial SGPRs.
const SGPR_INIT_BUG: u8 = 2;

/// Name, column, machine number in the ELF header, and traits.
const PROCESSORS: [(&str, Isa, u8, u8); 23] = [
    ("gfx803", Isa::Gfx8, 0x2a, 0),
    ("gfx900", Isa::Gfx9, 0x2c, 0),
    ("gfx906", Isa::Gfx906, 0x2f, 0),
    ("gfx90a", Isa::Gfx90a, 0x3f, 0),
    ("gfx942", Isa::Gfx942, 0x4c, 0),
    ("gfx950", Isa::Gfx950, 0x4f, 0),
    ("gfx1030", Isa::Gfx10, 0x36, 0),
    ("gfx1031", Isa::Gfx10, 0x37, 0),
    ("gfx1032", Isa::Gfx10, 0x38, 0),
    ("gfx1033", Isa::Gfx10, 0x39, 0),
    ("gfx1034", Isa::Gfx10, 0x3e, 0),
    ("gfx1035", Isa::Gfx10, 0x3d, 0),
    ("gfx1036", Isa::Gfx10, 0x45, 0),
    ("gfx1100", Isa::Gfx11, 0x41, LARGE_FILE | SGPR_INIT_BUG),
    ("gfx1101", Isa::Gfx11, 0x46, LARGE_FILE),
    ("gfx1102", Isa::Gfx11, 0x47, SGPR_INIT_BUG),
    ("gfx1103", Isa::Gfx11, 0x44, 0),
    ("gfx1150", Isa::Gfx115, 0x43, 0),
    ("gfx1151", Isa::Gfx115, 0x4a, LARGE_FILE),
    ("gfx1152", Isa::Gfx115, 0x55, 0),
    ("gfx1153", Isa::Gfx115, 0x58, 0),
    ("gfx1200", Isa::Gfx12, 0x48, LARGE_FILE),
    ("gfx1201", Isa::Gfx12, 0x4e, LARGE_FILE),
];

/// A processor with its options settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subtarget {
    processor: u8,
    isa: Isa,
    generation: Generation,
    traits: u8,
    wave64: bool,
    cumode: bool,
    half_register_names: bool,
    xnack: Setting,
    sramecc: Setting,
}

impl Subtarget {
    /// `cpu` is a processor or a target id such as `gfx942:sramecc+:xnack-`. `features` is a list
    /// such as `+wavefrontsize64,-cumode`, and may be empty.
    pub fn new(cpu: &str, features: &str) -> Result<Self, TargetError> {
        let mut parts = cpu.split(':');
        let name = parts.next().unwrap_or_default();
        let index = PROCESSORS.iter().position(|processor| processor.0 == name);
        let mut subtarget =
            Self::plain(index.ok_or_else(|| TargetError::UnknownProcessor(name.into()))?);
        for part in parts {
            match (part.strip_suffix(['+', '-']), part.ends_with('+')) {
                (Some(name @ ("xnack" | "sramecc")), on) => subtarget.set_feature(name, on)?,
                _ => return Err(TargetError::UnknownFeature(part.into())),
            }
        }
        for feature in features.split(',').map(str::trim).filter(|feature| !feature.is_empty()) {
            let name = feature.strip_prefix(['+', '-']).unwrap_or(feature);
            subtarget.set_feature(name, !feature.starts_with('-'))?;
        }
        Ok(subtarget)
    }

    fn plain(index: usize) -> Self {
        let (_, isa, _, traits) = PROCESSORS[index];
        let generation = isa.generation();
        let setting = |supported| if supported { Setting::Any } else { Setting::Unsupported };
        Self {
            processor: index as u8,
            isa,
            generation,
            traits,
            wave64: generation < Generation::Gfx10,
            cumode: generation < Generation::Gfx10,
            half_register_names: generation == Generation::Gfx11,
            xnack: setting(generation == Generation::Gfx9),
            sramecc: setting(generation == Generation::Gfx9 && isa != Isa::Gfx9),
        }
    }

    /// Applies one feature, named without its sign.
    pub fn set_feature(&mut self, name: &str, on: bool) -> Result<(), TargetError> {
        let is_rdna = self.is_rdna();
        let setting = if on { Setting::On } else { Setting::Off };
        match name {
            "wavefrontsize64" if is_rdna => self.wave64 = on,
            "wavefrontsize32" if is_rdna => self.wave64 &= !on,
            "cumode" if is_rdna => self.cumode = on,
            "real-true16" if self.has_true16() => self.half_register_names = on,
            "xnack" if self.xnack != Setting::Unsupported => self.xnack = setting,
            "sramecc" if self.sramecc != Setting::Unsupported => self.sramecc = setting,
            "wavefrontsize64" | "cumode" => {}
            "wavefrontsize32" | "real-true16" | "xnack" | "sramecc" if !on => {}
            "wavefrontsize32" | "real-true16" | "xnack" | "sramecc" => {
                let (processor, feature) = (self.name(), name.into());
                return Err(TargetError::UnsupportedFeature { processor, feature });
            }
            _ => return Err(TargetError::UnknownFeature(name.into())),
        }
        Ok(())
    }

    /// Every processor, with its default options.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..PROCESSORS.len()).map(Self::plain)
    }

    /// The processor that an ELF header's `e_flags` names, in its default wave size.
    pub fn from_elf_flags(flags: u32) -> Option<Self> {
        let settings = [Setting::Unsupported, Setting::Any, Setting::Off, Setting::On];
        let plain = Self::plain(PROCESSORS.iter().position(|row| row.2 == flags as u8)?);
        let (xnack, sramecc) = (flags as usize >> 8 & 3, flags as usize >> 10 & 3);
        Some(Self { xnack: settings[xnack], sramecc: settings[sramecc], ..plain })
    }

    pub fn elf_flags(&self) -> u32 {
        u32::from(PROCESSORS[usize::from(self.processor)].2)
            | (self.xnack as u32) << 8
            | (self.sramecc as u32) << 10
    }

    /// The same processor in the given wave size, if it has a choice.
    pub fn with_wave64(self, wave64: bool) -> Self {
        Self { wave64: wave64 || !self.is_rdna(), ..self }
    }

    /// The processor's name, for messages and output.
    pub fn name(&self) -> &'static str {
        PROCESSORS[usize::from(self.processor)].0
    }

    /// The name with its settings, such as `gfx942:sramecc+:xnack-`.
    pub fn target_id(&self) -> String {
        let mut id = self.name().to_owned();
        for (name, setting) in [(":sramecc", self.sramecc), (":xnack", self.xnack)] {
            match setting {
                Setting::On => id.extend([name, "+"]),
                Setting::Off => id.extend([name, "-"]),
                Setting::Any | Setting::Unsupported => {}
            }
        }
        id
    }

    pub const fn isa(&self) -> Isa {
        self.isa
    }

    pub const fn generation(&self) -> Generation {
        self.generation
    }

    pub const fn is_wave64(&self) -> bool {
        self.wave64
    }

    pub const fn wave_size(&self) -> u32 {
        if self.wave64 { 64 } else { 32 }
    }

    /// The size of a lane mask in bytes.
    pub const fn mask_bytes(&self) -> u32 {
        self.wave_size() / 8
    }

    /// Whether a work-group stays on one compute unit. Always so before gfx10.
    pub const fn cumode(&self) -> bool {
        self.cumode
    }

    pub const fn xnack(&self) -> Setting {
        self.xnack
    }

    pub const fn sramecc(&self) -> Setting {
        self.sramecc
    }

    /// Whether a memory instruction may be replayed, and so must keep its sources intact.
    pub const fn may_replay(&self) -> bool {
        matches!(self.xnack, Setting::Any | Setting::On)
    }

    /// Whether a `d16` load keeps the other half of its register. With ECC on, it does not.
    pub fn d16_loads_preserve(&self) -> bool {
        self.generation >= Generation::Gfx9
            && matches!(self.sramecc, Setting::Unsupported | Setting::Off)
    }

    /// Whether assembly names the halves of a VGPR, as in `v1.h`.
    pub const fn names_half_registers(&self) -> bool {
        self.half_register_names
    }

    pub const fn has_large_vgpr_file(&self) -> bool {
        self.traits & LARGE_FILE != 0
    }

    /// Whether a kernel must ask for at least 16 initial SGPRs.
    pub const fn has_sgpr_init_bug(&self) -> bool {
        self.traits & SGPR_INIT_BUG != 0 && !self.wave64
    }

    /// How many different SGPRs and literals one VALU instruction may read. The 64-bit shifts
    /// take only one: see [`crate::Opcode::constant_bus_limit`].
    pub const fn constant_bus_limit(&self) -> u32 {
        if self.is_rdna() { 2 } else { 1 }
    }

    /// The immediate byte offsets that an access of this format can encode and rely on.
    pub fn offset_range(&self, format: Format) -> RangeInclusive<i32> {
        use Generation::*;
        let signed = |bits: u32| -(1 << (bits - 1))..=(1 << (bits - 1)) - 1;
        let unsigned = |bits: u32| 0..=(1 << bits) - 1;
        match (format, self.generation) {
            (Format::Ds, _) => unsigned(16),
            (Format::Smem, Gfx8) => unsigned(20),
            (Format::Smem, Gfx9 | Gfx10 | Gfx11) => signed(21),
            (Format::Smem | Format::Flat | Format::Global | Format::Scratch, Gfx12) => signed(24),
            (Format::Mubuf | Format::Mtbuf, Gfx12) => unsigned(23),
            (Format::Mubuf | Format::Mtbuf, _) | (Format::Flat, Gfx9 | Gfx11) => unsigned(12),
            (Format::Flat, Gfx10) => unsigned(11),
            // Scratch is a buffer there.
            (Format::Scratch, _) if !self.has_architected_scratch() => unsigned(12),
            (Format::Global | Format::Scratch, Gfx9 | Gfx11) => signed(13),
            (Format::Global, Gfx10) => signed(12),
            _ => 0..=0,
        }
    }
}

/// Defines each feature as a query over the table's columns.
macro_rules! features {
    ($($(#[$doc:meta])* $name:ident: $columns:pat,)*) => {
        impl Subtarget {
            $($(#[$doc])*
            pub const fn $name(&self) -> bool {
                use Isa::*;
                matches!(self.isa, $columns)
            })*
        }
    };
}

// Whether one instruction exists is not a feature: ask `Opcode::is_available`.
features! {
    /// Wave32, work-group processors and the null register.
    is_rdna: Gfx10 | Gfx11 | Gfx115 | Gfx12,
    has_vop3_literal: Gfx10 | Gfx11 | Gfx115 | Gfx12,
    has_sdwa: Gfx8 | Gfx9 | Gfx906 | Gfx90a | Gfx942 | Gfx950 | Gfx10,
    /// SDWA sources may be SGPRs and inline constants, and a compare may write any SGPR.
    has_sdwa_scalars: Gfx9 | Gfx906 | Gfx90a | Gfx942 | Gfx950 | Gfx10,
    has_dpp8: Gfx10 | Gfx11 | Gfx115 | Gfx12,
    has_vop3_dpp: Gfx11 | Gfx115 | Gfx12,
    /// The second source of a 64-bit DPP form may be an SGPR.
    has_dpp_scalar_src1: Gfx115 | Gfx12,
    /// 16-bit operations address either half of a VGPR, and keep the other half.
    has_true16: Gfx11 | Gfx115 | Gfx12,
    /// LDS accesses of any size work at any address.
    has_unaligned_lds: Gfx90a | Gfx942 | Gfx950 | Gfx11 | Gfx115 | Gfx12,
    has_packed_16: Gfx9 | Gfx906 | Gfx90a | Gfx942 | Gfx950 | Gfx10 | Gfx11 | Gfx115 | Gfx12,
    has_accumulators: Gfx90a | Gfx942 | Gfx950,
    /// A 64-bit shift goes wrong if its count is in the wave's last VGPR.
    misreads_last_shift_count: Gfx90a | Gfx942 | Gfx950,
    /// Tuples of vector registers start at an even register.
    needs_aligned_vgprs: Gfx90a | Gfx942 | Gfx950,
    has_global_instructions:
        Gfx9 | Gfx906 | Gfx90a | Gfx942 | Gfx950 | Gfx10 | Gfx11 | Gfx115 | Gfx12,
    /// The bases of the LDS and scratch apertures are in registers.
    has_aperture_registers:
        Gfx9 | Gfx906 | Gfx90a | Gfx942 | Gfx950 | Gfx10 | Gfx11 | Gfx115 | Gfx12,
    /// A flat access of several dwords works in scratch.
    has_wide_flat_scratch:
        Gfx9 | Gfx906 | Gfx90a | Gfx942 | Gfx950 | Gfx10 | Gfx11 | Gfx115 | Gfx12,
    /// A scalar load may add both a register and a constant to its base.
    has_two_scalar_offsets:
        Gfx9 | Gfx906 | Gfx90a | Gfx942 | Gfx950 | Gfx10 | Gfx11 | Gfx115 | Gfx12,
    /// The first kernel arguments can arrive in SGPRs.
    has_kernarg_preload: Gfx90a | Gfx942 | Gfx950,
    /// The hardware sets up scratch, and `scratch_*` instructions reach it. Elsewhere it is a buffer
    /// whose resource stays in [`crate::PhysReg::SCRATCH_RESOURCE`].
    has_architected_scratch: Gfx942 | Gfx950 | Gfx11 | Gfx115 | Gfx12,
    /// The three work-item ids arrive in v0, ten bits each.
    has_packed_work_item_ids: Gfx90a | Gfx942 | Gfx950 | Gfx11 | Gfx115 | Gfx12,
    /// Work-group ids arrive in ttmp9 and ttmp7.
    has_group_ids_in_ttmps: Gfx12,
    /// Below system scope, every atomic works on fine-grained memory, wherever that is.
    has_fine_grained_atomics: Gfx942 | Gfx950 | Gfx12,
    /// An atomic addition of floats in global memory does not flush denormals.
    float_atomics_keep_denormals: Gfx942 | Gfx950 | Gfx11 | Gfx115 | Gfx12,
    /// DS instructions check their address against M0.
    lds_needs_m0: Gfx8,
    /// `v_sin` and `v_cos` take at most 256 turns.
    has_short_trig_range: Gfx8,
    /// Stores have a wait counter of their own.
    has_store_counter: Gfx10 | Gfx11 | Gfx115 | Gfx12,
    /// Each wait counter has its own instruction.
    has_split_counters: Gfx12,
    has_split_barriers: Gfx12,
    /// A buffer access's scalar offset may be an inline constant other than zero.
    has_inline_buffer_offset:
        Gfx8 | Gfx9 | Gfx906 | Gfx90a | Gfx942 | Gfx950 | Gfx10 | Gfx11 | Gfx115,
    has_64_bit_cycle_counter: Gfx12,
    /// A barrier does not need the wave's memory accesses to have finished.
    has_back_off_barrier: Gfx90a | Gfx942 | Gfx950 | Gfx10 | Gfx11 | Gfx115 | Gfx12,
    has_clauses: Gfx10 | Gfx11 | Gfx115 | Gfx12,
    has_delay_alu: Gfx11 | Gfx115 | Gfx12,
    /// The cache bits are `sc0`, `sc1` and `nt`.
    has_scope_bits: Gfx942 | Gfx950,
    /// The cache policy is a temporal hint and a scope.
    has_temporal_hints: Gfx12,
    /// The result of `v_mad_u64_u32` and `v_mad_i64_i32` must not overlap their sources.
    has_mad64_overlap_bug: Gfx11,
    /// A VALU instruction must not read a transcendental result too soon.
    has_trans_use_hazard: Gfx11,
    /// An SGPR that the VALU has read needs a wait between a later write and read.
    has_sgpr_read_hazard: Gfx12,
    /// Some VALU results reach the next VALU instruction late.
    has_forwarding_hazards: Gfx942 | Gfx950,
    /// An MFMA's result takes a wait state longer, and one of doubles twice as long.
    has_slower_matrix_results: Gfx950,
    /// A wave can give back its VGPRs before it ends.
    can_release_vgprs: Gfx11 | Gfx115 | Gfx12,
    /// `s_getpc_b64` gives 48 bits without their sign.
    getpc_extends_with_zeros: Gfx12,
    /// A VOPD pair can read a stale value if the two VGPRs in one port have the same parity.
    has_vopd_parity_hazard: Gfx11 | Gfx115,
    /// `s_trap 2` does nothing in a wave that runs with privileges, as these may.
    may_ignore_traps: Gfx11,
    /// The trap handler takes the address of the queue from `s[0:1]`.
    trap_needs_queue: Gfx8,
    /// Only the SDWA form widens one 8-bit float reliably.
    widens_fp8_only_in_sdwa: Gfx942,
    /// Packed `f32` arithmetic can go wrong if its low result reads a high dword: of the second
    /// source but not the first, or in a multiply-add of any but the first.
    has_packed_f32_select_bug: Gfx950,
    /// A minimum or maximum flushes denormals when the mode says so.
    extremes_flush_denormals:
        Gfx9 | Gfx906 | Gfx90a | Gfx942 | Gfx950 | Gfx10 | Gfx11 | Gfx115 | Gfx12,
    /// A cache invalidation counts as a load until it has finished.
    counts_invalidations: Gfx942 | Gfx950 | Gfx12,
    /// A store of system scope can overtake the wave's earlier accesses.
    system_stores_overtake: Gfx12,
    /// A wide buffer store reads its data late even if it has an offset register.
    reads_all_wide_store_data_late: Gfx942 | Gfx950,
    /// An MFMA hands its sum on without delay only to the same operation. Elsewhere it is enough
    /// that both take as many passes.
    chains_only_equal_mfmas: Gfx942 | Gfx950,
    /// `s_getreg` directly after `s_setprio` or `s_sethalt` reads the old state.
    has_stale_state_read: Gfx12,
    /// Two vector loads of one register write it in the order of their issue.
    loads_write_in_order: Gfx8 | Gfx9 | Gfx906 | Gfx90a | Gfx942 | Gfx950 | Gfx10 | Gfx11 | Gfx115,
}

impl Subtarget {
    /// Whether the two halves of a wave can see stale VGPRs and lane masks.
    pub const fn has_wave64_hazards(&self) -> bool {
        matches!(self.generation, Generation::Gfx11) && self.wave64
    }

    /// Whether a VALU instruction may run as two passes of 32 lanes.
    pub const fn issues_wave_in_halves(&self) -> bool {
        self.is_rdna() && self.wave64
    }

    /// The power of two by which the stack and frame pointers exceed a lane's address. As offsets
    /// into a buffer, they count the bytes of the whole wave.
    pub const fn stack_scale_log2(&self) -> u32 {
        if self.has_architected_scratch() { 0 } else { self.wave_size().ilog2() }
    }

    /// Whether `ds_bpermute` and `ds_permute` reach every lane. On gfx10 and gfx11 they serve each
    /// half of a wave64 apart.
    pub const fn permutes_span_wave(&self) -> bool {
        !self.wave64 || !matches!(self.generation, Generation::Gfx10 | Generation::Gfx11)
    }

    /// Whether two VALU operations can issue as one instruction.
    pub const fn has_vopd(&self) -> bool {
        self.has_delay_alu() && !self.wave64
    }
}
