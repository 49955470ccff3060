//! A processor with its options, and what follows from the two together.

use std::ops::RangeInclusive;

use crate::processors::{OTHER_NAMES, PROCESSORS, Processor, quirk};
use crate::{Format, Generation, Isa, PhysReg};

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

/// A processor with its options settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subtarget {
    processor: u8,
    isa: Isa,
    generation: Generation,
    wave64: bool,
    cumode: bool,
    splits_groups: bool,
    half_register_names: bool,
    xnack: Setting,
    sramecc: Setting,
}

impl Subtarget {
    /// `cpu` is a processor or a target id such as `gfx942:sramecc+:xnack-`. `features` is a list
    /// such as `+wavefrontsize64,-cumode`, and may be empty.
    pub fn new(cpu: &str, features: &str) -> Result<Self, TargetError> {
        let mut parts = cpu.split(':');
        let name = Self::canonical_name(parts.next().unwrap_or_default());
        let index = PROCESSORS.iter().position(|processor| processor.name == name);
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

    /// The `gfx` name for a product's, such as `fiji`. Any other name stays as it is.
    pub fn canonical_name(name: &str) -> &str {
        OTHER_NAMES.iter().find(|row| row.0 == name).map_or(name, |row| row.1)
    }

    fn plain(index: usize) -> Self {
        let isa = PROCESSORS[index].isa;
        let bare = Self {
            processor: index as u8,
            isa,
            generation: isa.generation(),
            wave64: true,
            cumode: true,
            splits_groups: false,
            half_register_names: false,
            xnack: Setting::Unsupported,
            sramecc: Setting::Unsupported,
        };
        let setting = |supported| if supported { Setting::Any } else { Setting::Unsupported };
        Self {
            wave64: !bare.has_wave32(),
            cumode: !bare.has_group_processors(),
            half_register_names: bare.names_halves_by_default(),
            xnack: setting(bare.has_xnack() || bare.has_quirk(quirk::XNACK)),
            sramecc: setting(bare.has_sramecc()),
            ..bare
        }
    }

    pub(crate) const fn row(&self) -> &'static Processor {
        &PROCESSORS[self.processor as usize]
    }

    const fn has_quirk(&self, quirk: u8) -> bool {
        self.row().quirks & quirk != 0
    }

    /// Applies one feature, named without its sign.
    pub fn set_feature(&mut self, name: &str, on: bool) -> Result<(), TargetError> {
        let setting = if on { Setting::On } else { Setting::Off };
        match name {
            "wavefrontsize64" if self.has_wave32() => self.wave64 = on,
            "wavefrontsize32" if self.has_wave32() => self.wave64 &= !on,
            "cumode" if self.has_group_processors() => self.cumode = on,
            "tgsplit" if self.has_group_splitting() => self.splits_groups = on,
            "real-true16" if self.has_true16() => self.half_register_names = on,
            "xnack" if self.xnack != Setting::Unsupported => self.xnack = setting,
            "sramecc" if self.sramecc != Setting::Unsupported => self.sramecc = setting,
            "wavefrontsize64" | "cumode" | "tgsplit" => {}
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
        let plain = Self::plain(PROCESSORS.iter().position(|row| row.machine == flags as u8)?);
        let (xnack, sramecc) = (flags as usize >> 8 & 3, flags as usize >> 10 & 3);
        Some(Self { xnack: settings[xnack], sramecc: settings[sramecc], ..plain })
    }

    pub fn elf_flags(&self) -> u32 {
        // Every generic target is at its first version.
        let version = u32::from(self.is_generic()) << 24;
        let settings = (self.xnack as u32) << 8 | (self.sramecc as u32) << 10;
        u32::from(self.row().machine) | settings | version
    }

    /// The same outside `amdhsa`, where one bit says whether a setting may be on.
    pub fn shader_elf_flags(&self) -> u32 {
        let bit = |setting| u32::from(matches!(setting, Setting::On | Setting::Any));
        u32::from(self.row().machine) | bit(self.xnack) << 8 | bit(self.sramecc) << 9
    }

    /// The same processor in the given wave size, if it has a choice.
    pub fn with_wave64(self, wave64: bool) -> Self {
        Self { wave64: wave64 || !self.has_wave32(), ..self }
    }

    /// The processor's name, for messages and output.
    pub fn name(&self) -> &'static str {
        self.row().name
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

    /// Whether instructions are encoded and spelled as from gfx10 on. It stands for no feature.
    pub const fn is_rdna(&self) -> bool {
        self.generation as u8 >= Generation::Gfx10 as u8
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

    /// `tgsplit`: the waves of a work-group may run on different compute units, and so have no LDS.
    pub const fn splits_groups(&self) -> bool {
        self.splits_groups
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
        self.has_d16_loads() && matches!(self.sramecc, Setting::Unsupported | Setting::Off)
    }

    /// Whether that holds on every processor that the code may run on.
    pub fn can_rely_on_d16_loads(&self) -> bool {
        self.d16_loads_preserve() && !self.has_quirk(quirk::HIDDEN_ECC)
    }

    /// Whether assembly names the halves of a VGPR, as in `v1.h`.
    pub const fn names_half_registers(&self) -> bool {
        self.half_register_names
    }

    /// Whether a kernel must ask for at least 16 initial SGPRs.
    pub const fn has_sgpr_init_bug(&self) -> bool {
        self.has_quirk(quirk::PADDED_SGPRS) && !self.wave64
    }

    /// Whether the code is for a family of processors. That needs code object version 6.
    pub const fn is_generic(&self) -> bool {
        self.has_quirk(quirk::GENERIC)
    }

    /// The SGPRs that every wave must ask for, special ones included, if the hardware allows no other count.
    pub const fn fixed_sgprs(&self) -> Option<u32> {
        if self.has_quirk(quirk::FIXED_SGPRS) { Some(96) } else { None }
    }

    /// With 16 banks of LDS, the first step of an interpolation reads its weight twice, and has no form
    /// that takes two halves from LDS.
    pub const fn has_narrow_lds(&self) -> bool {
        self.has_quirk(quirk::NARROW_LDS)
    }

    /// A wave must lower its priority after its exports, or they may be stuck behind others.
    pub const fn needs_export_priority(&self) -> bool {
        self.has_quirk(quirk::EXPORT_PRIORITY)
    }

    /// A `d16` gather must have as many registers as one without `d16`.
    pub const fn miscounts_d16_gathers(&self) -> bool {
        self.has_quirk(quirk::WIDE_GATHERS)
    }

    /// Whether the sum of an MFMA must be in accumulator registers, which nothing but moves can reach.
    pub const fn has_separate_accumulators(&self) -> bool {
        self.has_accumulators() && !self.has_general_accumulators()
    }

    /// The pair after the numbered SGPRs, where [`Subtarget::has_flat_scratch_sgprs`].
    pub const fn flat_scratch(&self) -> PhysReg {
        PhysReg::sgpr(self.addressable_sgprs())
    }

    /// The immediate byte offsets that an access of this format can encode. Those of a scalar load
    /// before gfx8 are multiples of four.
    pub fn offset_range(&self, format: Format) -> RangeInclusive<i32> {
        use Generation::*;
        let signed = |bits: u32| -(1 << (bits - 1))..=(1 << (bits - 1)) - 1;
        let unsigned = |bits: u32| 0..=(1 << bits) - 1;
        match (format, self.generation) {
            (Format::Ds, _) => unsigned(16),
            (Format::Smem, Gfx6) => unsigned(10),
            (Format::Smem, Gfx7) => unsigned(30),
            // Global memory is a buffer there.
            (Format::Global, Gfx6) => unsigned(12),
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

    /// Whether the two halves of a wave can see stale VGPRs and lane masks.
    pub const fn has_wave64_hazards(&self) -> bool {
        self.has_half_wave_hazards() && self.wave64
    }

    /// Whether a VALU instruction may run as two passes of 32 lanes.
    pub const fn issues_wave_in_halves(&self) -> bool {
        self.has_wave32() && self.wave64
    }

    /// The power of two by which the stack and frame pointers exceed a lane's address. As offsets
    /// into a buffer, they count the bytes of the whole wave.
    pub const fn stack_scale_log2(&self) -> u32 {
        if self.has_architected_scratch() { 0 } else { self.wave_size().ilog2() }
    }

    /// Whether `ds_bpermute` and `ds_permute` reach every lane.
    pub const fn permutes_span_wave(&self) -> bool {
        !self.wave64 || !self.permutes_in_halves()
    }

    /// Whether two VALU operations can issue as one instruction.
    pub const fn has_vopd(&self) -> bool {
        self.has_dual_issue() && !self.wave64
    }
}
