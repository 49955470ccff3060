//! The 64-byte kernel descriptor, as the `.amdhsa_*` directives describe it.

use std::ops::{Index, IndexMut};

use wavec_target::Subtarget;

pub const SIZE: usize = 64;
/// Where the distance from the descriptor to the code is.
pub const ENTRY_OFFSET: u64 = 16;

// The bit at which each word starts.
const RSRC3: u32 = 8 * 44;
const RSRC1: u32 = 8 * 48;
const RSRC2: u32 = 8 * 52;
const PROPERTIES: u32 = 8 * 56;
const PRELOAD: u32 = 8 * 58;
/// For a directive that has no field of its own.
const DERIVED: u32 = u32::MAX;

fn always(_: &Subtarget) -> bool {
    true
}

fn has_scratch_buffer(subtarget: &Subtarget) -> bool {
    !subtarget.has_architected_scratch()
}

fn can_reserve_flat_scratch(subtarget: &Subtarget) -> bool {
    has_scratch_buffer(subtarget) && subtarget.has_flat_addresses()
}

fn can_prefetch(subtarget: &Subtarget) -> bool {
    subtarget.max_prefetch_lines() > 0
}

macro_rules! directives {
    ($($variant:ident $name:literal $at:expr, $width:literal, $default:literal, $exists:path;)*) => {
        /// One setting of a descriptor.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Directive { $($variant,)* }

        impl Directive {
            pub const ALL: [Self; [$($name,)*].len()] = [$(Self::$variant,)*];

            /// The name after `.amdhsa_`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// First bit, width and default.
            fn field(self) -> (u32, u32, u32) {
                match self { $(Self::$variant => ($at, $width, $default),)* }
            }

            pub fn exists(self, subtarget: &Subtarget) -> bool {
                match self { $(Self::$variant => $exists(subtarget),)* }
            }
        }
    };
}

directives! {
    LdsBytes "group_segment_fixed_size" 0, 32, 0, always;
    ScratchBytes "private_segment_fixed_size" 32, 32, 0, always;
    KernargBytes "kernarg_size" 64, 32, 0, always;
    UserSgprCount "user_sgpr_count" RSRC2 + 1, 5, 0, always;
    PrivateSegmentBuffer "user_sgpr_private_segment_buffer" PROPERTIES, 1, 0, has_scratch_buffer;
    DispatchPtr "user_sgpr_dispatch_ptr" PROPERTIES + 1, 1, 0, always;
    QueuePtr "user_sgpr_queue_ptr" PROPERTIES + 2, 1, 0, always;
    KernargPtr "user_sgpr_kernarg_segment_ptr" PROPERTIES + 3, 1, 0, always;
    DispatchId "user_sgpr_dispatch_id" PROPERTIES + 4, 1, 0, always;
    FlatScratchInit "user_sgpr_flat_scratch_init" PROPERTIES + 5, 1, 0, has_scratch_buffer;
    PreloadLength "user_sgpr_kernarg_preload_length" PRELOAD, 7, 0, Subtarget::has_kernarg_preload;
    PreloadOffset "user_sgpr_kernarg_preload_offset" PRELOAD + 7, 9, 0, Subtarget::has_kernarg_preload;
    PrivateSegmentSize "user_sgpr_private_segment_size" PROPERTIES + 6, 1, 0, always;
    Wave32 "wavefront_size32" PROPERTIES + 10, 1, 0, Subtarget::has_wave32;
    DynamicStack "uses_dynamic_stack" PROPERTIES + 11, 1, 0, always;
    EnableScratch "enable_private_segment" RSRC2, 1, 0, Subtarget::has_architected_scratch;
    ScratchWaveOffset "system_sgpr_private_segment_wavefront_offset" RSRC2, 1, 0, has_scratch_buffer;
    GroupIdX "system_sgpr_workgroup_id_x" RSRC2 + 7, 1, 1, always;
    GroupIdY "system_sgpr_workgroup_id_y" RSRC2 + 8, 1, 0, always;
    GroupIdZ "system_sgpr_workgroup_id_z" RSRC2 + 9, 1, 0, always;
    GroupInfo "system_sgpr_workgroup_info" RSRC2 + 10, 1, 0, always;
    LastItemId "system_vgpr_workitem_id" RSRC2 + 11, 2, 0, always;
    NextFreeVgpr "next_free_vgpr" DERIVED, 10, 0, always;
    NextFreeSgpr "next_free_sgpr" DERIVED, 8, 0, always;
    AccumOffset "accum_offset" DERIVED, 9, 4, Subtarget::has_unified_vgpr_file;
    ReserveVcc "reserve_vcc" DERIVED, 1, 1, always;
    ReserveFlatScratch "reserve_flat_scratch" DERIVED, 1, 1, can_reserve_flat_scratch;
    ReserveXnackMask "reserve_xnack_mask" DERIVED, 1, 0, always;
    RoundMode32 "float_round_mode_32" RSRC1 + 12, 2, 0, always;
    RoundMode16And64 "float_round_mode_16_64" RSRC1 + 14, 2, 0, always;
    DenormMode32 "float_denorm_mode_32" RSRC1 + 16, 2, 0, always;
    DenormMode16And64 "float_denorm_mode_16_64" RSRC1 + 18, 2, 3, always;
    Dx10Clamp "dx10_clamp" RSRC1 + 21, 1, 1, Subtarget::has_ieee_mode;
    IeeeMode "ieee_mode" RSRC1 + 23, 1, 1, Subtarget::has_ieee_mode;
    Fp16Overflow "fp16_overflow" RSRC1 + 26, 1, 0, Subtarget::has_fp16_overflow_mode;
    TgSplit "tg_split" RSRC3 + 16, 1, 0, Subtarget::has_group_splitting;
    WgpMode "workgroup_processor_mode" RSRC1 + 29, 1, 0, Subtarget::has_group_processors;
    MemoryOrdered "memory_ordered" RSRC1 + 30, 1, 1, Subtarget::has_memory_ordered_mode;
    ForwardProgress "forward_progress" RSRC1 + 31, 1, 1, Subtarget::has_forward_progress_mode;
    SharedVgprs "shared_vgpr_count" RSRC3, 4, 0, Subtarget::has_shared_vgprs;
    PrefetchLines "inst_pref_size" RSRC3 + 4, 8, 0, can_prefetch;
    RoundRobin "round_robin_scheduling" RSRC1 + 21, 1, 0, Subtarget::has_round_robin_mode;
    TrapInvalid "exception_fp_ieee_invalid_op" RSRC2 + 24, 1, 0, always;
    TrapDenormal "exception_fp_denorm_src" RSRC2 + 25, 1, 0, always;
    TrapDivideByZero "exception_fp_ieee_div_zero" RSRC2 + 26, 1, 0, always;
    TrapOverflow "exception_fp_ieee_overflow" RSRC2 + 27, 1, 0, always;
    TrapUnderflow "exception_fp_ieee_underflow" RSRC2 + 28, 1, 0, always;
    TrapInexact "exception_fp_ieee_inexact" RSRC2 + 29, 1, 0, always;
    TrapIntegerDivideByZero "exception_int_div_zero" RSRC2 + 30, 1, 0, always;
}

impl Directive {
    /// The largest value that the directive takes.
    pub fn max(self, subtarget: &Subtarget) -> u32 {
        match self {
            Self::NextFreeVgpr => {
                subtarget.addressable_vgprs() << u32::from(subtarget.has_unified_vgpr_file())
            }
            Self::NextFreeSgpr => subtarget.addressable_sgprs(),
            Self::AccumOffset => 256,
            Self::UserSgprCount => 16,
            Self::PrefetchLines => subtarget.max_prefetch_lines(),
            _ => u32::MAX >> (32 - self.field().1),
        }
    }
}

/// A setting that does not fit its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`.amdhsa_{}` is {value}, and at most {max} fits", directive.name())]
pub struct DescriptorError {
    pub directive: Directive,
    pub value: u32,
    pub max: u32,
}

/// The value of every directive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Descriptor([u32; Directive::ALL.len()]);

impl Descriptor {
    /// What an `.amdhsa_kernel` block without directives describes.
    pub fn new(subtarget: &Subtarget) -> Self {
        let mut descriptor = Self(Directive::ALL.map(|directive| directive.field().2));
        descriptor[Directive::Wave32] = (!subtarget.is_wave64()).into();
        descriptor[Directive::WgpMode] = (!subtarget.cumode()).into();
        descriptor[Directive::TgSplit] = subtarget.splits_groups().into();
        descriptor[Directive::ReserveXnackMask] = subtarget.may_replay().into();
        descriptor
    }

    /// The user SGPRs that the enabled inputs and the preloaded arguments fill.
    pub fn implied_user_sgprs(&self) -> u32 {
        use Directive::*;
        let pairs = [DispatchPtr, QueuePtr, KernargPtr, DispatchId, FlatScratchInit];
        let sizes = [(PrivateSegmentBuffer, 4), (PrivateSegmentSize, 1), (PreloadLength, 1)];
        let all = pairs.map(|pair| (pair, 2)).into_iter().chain(sizes);
        all.fold(0, |sum, (input, size)| sum.saturating_add(self[input].saturating_mul(size)))
    }

    /// The descriptor's bytes, with zero for the distance to the code.
    pub fn bytes(&self, subtarget: &Subtarget) -> Result<[u8; SIZE], DescriptorError> {
        let subtarget = &subtarget.with_wave64(self[Directive::Wave32] == 0);
        let mut words = [0u32; SIZE / 4];
        let mut put = |at: u32, value: u32| words[at as usize / 32] |= value << (at % 32);
        for directive in Directive::ALL.into_iter().filter(|directive| directive.exists(subtarget))
        {
            let (value, max) = (self[directive], directive.max(subtarget));
            match directive.field().0 {
                _ if value > max => return Err(DescriptorError { directive, value, max }),
                DERIVED => {}
                at => put(at, value),
            }
        }
        let blocks = |count: u32, granule: u32| count.max(1).div_ceil(granule) - 1;
        put(RSRC1, blocks(self[Directive::NextFreeVgpr], subtarget.vgpr_encoding_granule()));
        if subtarget.shares_sgprs() {
            let (vcc, flat_scratch) =
                (self[Directive::ReserveVcc], self[Directive::ReserveFlatScratch]);
            // Where no directive can say otherwise, llvm-mc reserves it.
            let extra = subtarget
                .extra_sgprs(vcc != 0, flat_scratch != 0 || !can_reserve_flat_scratch(subtarget));
            let (directive, max) = (Directive::NextFreeSgpr, subtarget.most_sgprs(extra));
            let value = self[directive];
            if value > max {
                return Err(DescriptorError { directive, value, max });
            }
            put(RSRC1 + 6, blocks(subtarget.fixed_sgprs().unwrap_or(value + extra), 8));
        }
        if subtarget.has_unified_vgpr_file() {
            put(RSRC3, blocks(self[Directive::AccumOffset], 4));
        }
        Ok(std::array::from_fn(|index| words[index / 4].to_le_bytes()[index % 4]))
    }

    /// Reads a descriptor. The register counts come back rounded up to their granules.
    pub fn from_bytes(bytes: &[u8; SIZE], subtarget: &Subtarget) -> Self {
        let get = |at: u32, width: u32| {
            let word = u32::from_le_bytes(std::array::from_fn(|index| {
                bytes[at as usize / 32 * 4 + index]
            }));
            word >> (at % 32) & u32::MAX >> (32 - width)
        };
        let mut descriptor = Self(Directive::ALL.map(|directive| match directive.field() {
            (at, width, _) if at != DERIVED && directive.exists(subtarget) => get(at, width),
            _ => 0,
        }));
        let granule =
            subtarget.with_wave64(descriptor[Directive::Wave32] == 0).vgpr_encoding_granule();
        descriptor[Directive::NextFreeVgpr] = (get(RSRC1, 6) + 1) * granule;
        descriptor[Directive::NextFreeSgpr] = (get(RSRC1 + 6, 4) + 1) * 8;
        descriptor[Directive::AccumOffset] = (get(RSRC3, 6) + 1) * 4;
        descriptor
    }
}

impl Index<Directive> for Descriptor {
    type Output = u32;

    fn index(&self, directive: Directive) -> &u32 {
        &self.0[directive as usize]
    }
}

impl IndexMut<Directive> for Descriptor {
    fn index_mut(&mut self, directive: Directive) -> &mut u32 {
        &mut self.0[directive as usize]
    }
}
