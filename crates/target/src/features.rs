//! What each column of the instruction table can do. A line has a cell for every column, so a new
//! column does not compile until each question is answered for it.
//!
//! The cells are in the order of [`Isa`]:
//!
//! ```text
//! [6 7  8 810  9 900 904 906  908 90a 94 942 950  10 1011 1013 103  11 115 12]
//! ```
//!
//! Whether one instruction exists is not a feature: ask [`crate::Opcode::is_available`]. What differs
//! within a column is in `processors.rs`.

use crate::{Isa, Subtarget};

const fn mask(cells: [bool; Isa::COUNT]) -> u32 {
    let (mut mask, mut column) = (0, 0);
    while column < Isa::COUNT {
        mask |= (cells[column] as u32) << column;
        column += 1;
    }
    mask
}

macro_rules! features {
    (@ Y) => { true };
    (@ -) => { false };
    ($($(#[$doc:meta])* [$($cell:tt)*] $name:ident)*) => {
        impl Subtarget {
            $($(#[$doc])*
            #[inline]
            pub const fn $name(&self) -> bool {
                (const { mask([$(features!(@ $cell)),*]) }) >> self.isa() as u32 & 1 != 0
            })*
        }
    };
}

macro_rules! numbers {
    ($($(#[$doc:meta])* [$($cell:literal)*] $visibility:vis fn $name:ident)*) => {
        impl Subtarget {
            $($(#[$doc])*
            #[inline]
            $visibility const fn $name(&self) -> u32 {
                const CELLS: &[u32; Isa::COUNT] = &[$($cell),*];
                CELLS[self.isa() as usize]
            })*
        }
    };
}

// Waves and registers.
features! {
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] has_wave32
    /// A work-group may spread over two compute units.
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] has_group_processors
    /// `tg_split`: a work-group may spread over compute units.
    [- -  - -  - - - -  - Y Y Y Y  - - - -  - - -] has_group_splitting
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] has_null_register
    /// The waves of a SIMD divide one file of SGPRs, which holds the special ones too.
    [Y Y  Y Y  Y Y Y Y  Y Y Y Y Y  - - - -  - - -] shares_sgprs
    /// That file has 512 of them, and the special ones count against the most that a wave can have.
    [Y Y  - -  - - - -  - - - - -  - - - -  - - -] has_small_sgpr_file
    [- -  - -  - - - -  Y Y Y Y Y  - - - -  - - -] has_accumulators
    /// VGPRs and accumulator registers come from one file, divided at `accum_offset`.
    [- -  - -  - - - -  - Y Y Y Y  - - - -  - - -] has_unified_vgpr_file
    /// Memory instructions can use accumulator registers, and the sum of an MFMA can be in VGPRs.
    [- -  - -  - - - -  - Y Y Y Y  - - - -  - - -] has_general_accumulators
    /// The halves of a wave64 can have VGPRs in common.
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y -] has_shared_vgprs
    /// Tuples of vector registers start at an even register.
    [- -  - -  - - - -  - Y Y Y Y  - - - -  - - -] needs_aligned_vgprs
    /// 16-bit operations address either half of a VGPR, and keep the other half.
    [- -  - -  - - - -  - - - - -  - - - -  Y Y Y] has_true16
    /// Assembly is as with `+real-true16`.
    [- -  - -  - - - -  - - - - -  - - - -  Y Y -] names_halves_by_default
    /// A wave can give back its VGPRs before it ends.
    [- -  - -  - - - -  - - - - -  - - - -  Y Y Y] can_release_vgprs
}

// What a kernel starts with.
features! {
    /// The first kernel arguments can arrive in SGPRs.
    [- -  - -  - - - -  - Y Y Y Y  - - - -  - - -] has_kernarg_preload
    /// The hardware sets up scratch, and `scratch_*` instructions reach it. Elsewhere it is a buffer
    /// whose resource stays in [`crate::abi::SCRATCH_RESOURCE`].
    [- -  - -  - - - -  - - Y Y Y  - - - -  Y Y Y] has_architected_scratch
    /// `flat_scratch` is a pair of SGPRs, and not a hardware register.
    [- Y  Y Y  Y Y Y Y  Y Y Y Y Y  - - - -  - - -] has_flat_scratch_sgprs
    /// The bases of the LDS and scratch apertures are in registers.
    [- -  - -  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] has_aperture_registers
    /// The three work-item ids arrive in v0, ten bits each.
    [- -  - -  - - - -  - Y Y Y Y  - - - -  Y Y Y] has_packed_work_item_ids
    /// Work-group ids arrive in ttmp9 and ttmp7.
    [- -  - -  - - - -  - - - - -  - - - -  - - Y] has_group_ids_in_ttmps
    /// The `ieee` and `dx10_clamp` modes can be chosen.
    [Y Y  Y Y  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y -] has_ieee_mode
    [- -  - -  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] has_fp16_overflow_mode
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] has_memory_ordered_mode
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] has_forward_progress_mode
    [- -  - -  - - - -  - - - - -  - - - -  - - Y] has_round_robin_mode
}

// The ALUs.
features! {
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] has_vop3_literal
    /// There are inline constants for 1/(2 pi), and for floats of 16 bits.
    [- -  Y Y  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] has_late_inline_constants
    /// `clamp` saturates an integer result.
    [- -  Y Y  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] clamps_integers
    [- -  Y Y  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] has_dpp
    [- -  Y Y  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  - - -] has_sdwa
    /// SDWA sources may be SGPRs and inline constants, and a compare may write any SGPR.
    [- -  - -  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  - - -] has_sdwa_scalars
    /// `v_mac` has an SDWA form.
    [- -  Y Y  - - - -  - - - - -  - - - -  - - -] has_accumulating_sdwa
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] has_dpp8
    [- -  - -  - - - -  - - - - -  - - - -  Y Y Y] has_vop3_dpp
    /// The second source of a 64-bit DPP form may be an SGPR.
    [- -  - -  - - - -  - - - - -  - - - -  - Y Y] has_dpp_scalar_src1
    /// A 32-bit encoding with 64-bit operands has a DPP form.
    [- -  - -  - - - -  - Y Y Y Y  - - - -  - - -] has_wide_dpp
    /// DPP has `wave_shl` and its like, and `row_bcast`.
    [- -  Y Y  Y Y Y Y  Y Y Y Y Y  - - - -  - - -] has_dpp_across_rows
    /// DPP has `row_share`, which CDNA calls `row_newbcast`.
    [- -  - -  - - - -  - Y Y Y Y  Y Y Y Y  Y Y Y] has_dpp_row_share
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] has_dpp_row_xmask
    [- -  - -  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] has_packed_16
    /// An 8-bit float is chosen by `byte_sel`, and not by `op_sel`.
    [- -  - -  - - - -  - - - - -  - - - -  - - Y] has_byte_select
    [- -  - -  - - - -  - - - - -  - - - -  Y Y Y] has_dual_issue
    /// The X half of a VOPD pair must not overwrite what Y reads.
    [- -  - -  - - - -  - - - - -  - - - -  - - Y] vopd_writes_x_first
    /// Two moves make a VOPD pair whichever banks they read.
    [- -  - -  - - - -  - - - - -  - - - -  - - Y] vopd_moves_share_banks
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] cmpx_writes_only_exec
    /// `v_sin` and `v_cos` take at most 256 turns.
    [Y Y  Y Y  - - - -  - - - - -  - - - -  - - -] has_short_trig_range
    /// A minimum or maximum flushes denormals when the mode says so.
    [- -  - -  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] extremes_flush_denormals
    /// The matrix instructions are MFMAs, which run beside the VALU.
    [- -  - -  - - - -  Y Y Y Y Y  - - - -  - - -] has_mfma
    /// An MFMA takes the passes that its row gives, and floats have a core of their own.
    [- -  - -  - - - -  - - Y Y Y  - - - -  - - -] has_cdna3_matrix_core
    /// An instruction that reads an ALU result too soon stalls its wave.
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] exposes_alu_latency
    [- -  - -  - - - -  - - - - -  - - - -  Y Y Y] has_delay_alu
}

// Memory.
features! {
    [- -  - Y  Y Y Y Y  Y Y Y Y Y  Y Y Y -  - - -] has_xnack
    [- -  - -  - - - Y  Y Y Y Y Y  - - - -  - - -] has_sramecc
    [- -  - -  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] has_global_instructions
    /// An atomic addition of floats in global memory, if there is one, can give the old value.
    [Y Y  Y Y  Y Y Y Y  - Y Y Y Y  Y Y Y Y  Y Y Y] returns_float_sums
    /// A scalar load has cache bits.
    [- -  Y Y  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] has_scalar_cache_policy
    /// Global and buffer accesses of any size work at any address.
    [- Y  Y Y  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] has_unaligned_global
    /// Without them, global memory is reached through buffers with 64-bit addresses.
    [- Y  Y Y  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] has_flat_addresses
    /// A flat access of several dwords works in scratch.
    [- -  - -  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] has_wide_flat_scratch
    /// A scalar load may add both a register and a constant to its base.
    [- -  - -  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] has_two_scalar_offsets
    /// A buffer access's scalar offset may be an inline constant other than zero.
    [Y Y  Y Y  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y -] has_inline_buffer_offset
    [- -  - -  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] has_d16_loads
    /// A vector load can write LDS in place of a register.
    [Y Y  Y Y  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  - - -] has_loads_to_lds
    /// LDS accesses of any size work at any address.
    [- -  - -  - - - -  - Y Y Y Y  - - - -  Y Y Y] has_unaligned_lds
    /// DS instructions check their address against M0.
    [Y Y  Y Y  - - - -  - - - - -  - - - -  - - -] lds_needs_m0
    /// `ds_bpermute` and `ds_permute` serve each half of a wave64 apart.
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y -] permutes_in_halves
    [Y Y  Y Y  Y Y Y Y  Y - - - -  Y Y Y Y  Y Y -] has_gds
    /// A global wave sync operation that is interrupted starts again by itself.
    [- -  - -  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y -] replays_global_wave_sync
    /// The `dlc` cache bit.
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y -] has_device_coherence_bit
    /// Below system scope, every atomic works on fine-grained memory, wherever that is.
    [- -  - -  - - - -  - - Y Y Y  - - - -  - - Y] has_fine_grained_atomics
    /// An atomic addition of floats in global memory does not flush denormals.
    [- -  - -  - - - -  - - Y Y Y  - - - -  Y Y Y] float_atomics_keep_denormals
    /// The `scc` cache bit, or `sc1` in its place.
    [- -  - -  - - - -  - Y Y Y Y  - - - -  - - -] has_system_coherence_bit
    /// The cache bits are `sc0`, `sc1` and `nt`.
    [- -  - -  - - - -  - - Y Y Y  - - - -  - - -] has_scope_bits
    /// The cache policy is a temporal hint and a scope.
    [- -  - -  - - - -  - - - - -  - - - -  - - Y] has_temporal_hints
    /// The waves of a work-group see its vector accesses in order, with no wait.
    [Y Y  Y Y  Y Y Y Y  Y Y Y Y Y  - - - -  - - -] has_coherent_groups
    /// A store of system scope can overtake the wave's earlier accesses.
    [- -  - -  - - - -  - - - - -  - - - -  - - Y] system_stores_overtake
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] has_clauses
    [- -  - -  - - - -  - - - - -  - - - -  Y Y Y] has_store_clauses
}

// Shaders.
features! {
    /// Geometry and hull shaders run in one wave with the stage before them.
    [- -  - -  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] merges_stages
    /// A pixel shader without outputs still ends with an export.
    [Y Y  Y Y  Y Y Y Y  Y Y Y Y Y  - - - -  - - -] always_exports
    /// Exports have a null target, a valid mask and a compressed form. Later ones have rows instead.
    [Y Y  Y Y  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  - - -] has_null_export
    /// The message that ends a geometry shader must follow its vector accesses.
    [Y Y  Y Y  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  - - -] has_legacy_geometry
    /// `ds_ordered_count` can add to several counters.
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] counts_ordered_dwords
    /// A load of parameters can itself wait for vector memory to have read its sources.
    [- -  - -  - - - -  - - - - -  - - - -  - - Y] parameter_loads_await_memory
    /// A pixel shader's extra LDS is counted in kibibytes, and not in halves of one.
    [- -  - -  - - - -  - - - - -  - - - -  Y Y Y] has_coarse_pixel_lds
}

// Images.
features! {
    /// A `d16` access has two halves in each dword, and not one.
    [- -  - Y  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] packs_d16
    /// A `d16` image store must have as many registers as one without `d16`.
    [- -  - Y  - - - -  - - - - -  - - - -  - - -] miscounts_d16_stores
    [- -  Y Y  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y Y] has_d16_images
    /// An image address may be made of 16-bit values.
    [- -  - -  Y Y Y Y  Y Y - - -  Y Y Y Y  Y Y Y] has_a16
    /// Gradients can be halves, or not, whatever the coordinates are.
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] has_g16
    /// An image instruction names its dimension. Elsewhere it says only whether there are layers.
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] names_image_dimension
    /// A load can say whether its texels were resident.
    [Y Y  Y Y  Y Y Y Y  Y - - - -  Y Y Y Y  Y Y Y] has_fetch_status
    /// The last register of a scattered address may start a tuple that holds all the rest.
    [- -  - -  - - - -  - - - - -  - - - -  Y Y Y] has_partly_scattered_addresses
    /// Every image address is a list of registers.
    [- -  - -  - - - -  - - - - -  - - - -  - - Y] scatters_all_addresses
}

// Waits and control.
features! {
    /// Stores have a wait counter of their own.
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] has_store_counter
    /// Each wait counter has its own instruction.
    [- -  - -  - - - -  - - - - -  - - - -  - - Y] has_split_counters
    /// A cache invalidation counts as a load until it has finished.
    [- -  - -  - - - -  - - Y Y Y  - - - -  - - Y] counts_invalidations
    /// Two vector loads of one register write it in the order of their issue.
    [Y Y  Y Y  Y Y Y Y  Y Y Y Y Y  Y Y Y Y  Y Y -] loads_write_in_order
    [- -  - -  - - - -  - - - - -  - - - -  - - Y] has_split_barriers
    /// A barrier does not need the wave's memory accesses to have finished.
    [- -  - -  - - - -  - Y Y Y Y  Y Y Y Y  Y Y Y] has_back_off_barrier
    /// `s_waitcnt_depctr` has the field `hold_cnt`.
    [- -  - -  - - - -  - - - - -  - - - Y  Y Y Y] has_hold_counter
    /// A store reads its data only as an export does, and counts in `expcnt` until then.
    [Y -  - -  - - - -  - - - - -  - - - -  - - -] stores_count_as_exports
    [- -  - -  - - - -  - - - - -  - - - -  - - Y] has_64_bit_cycle_counter
    /// `s_getpc_b64` gives 48 bits without their sign.
    [- -  - -  - - - -  - - - - -  - - - -  - - Y] getpc_extends_with_zeros
    /// `s_trap 2` does nothing in a wave that runs with privileges, as these may.
    [- -  - -  - - - -  - - - - -  - - - -  Y - -] may_ignore_traps
    /// The trap handler takes the address of the queue from `s[0:1]`.
    [Y Y  Y Y  - - - -  - - - - -  - - - -  - - -] trap_needs_queue
    /// `s_code_end`, and not `s_nop`, fills what is fetched past the last function.
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] pads_with_code_end
}

// Hazards and errata.
features! {
    /// The hardware waits for most results itself. Elsewhere code counts wait states.
    [- -  - -  - - - -  - - - - -  Y Y Y Y  Y Y Y] has_interlocks
    /// A 64-bit shift goes wrong if its count is in the wave's last VGPR.
    [- -  - -  - - - -  - Y Y Y Y  - - - -  - - -] misreads_last_shift_count
    /// The result of `v_mad_u64_u32` and `v_mad_i64_i32` must not overlap their sources.
    [- -  - -  - - - -  - - - - -  - - - -  Y - -] has_mad64_overlap_bug
    /// A VALU instruction must not read a transcendental result too soon.
    [- -  - -  - - - -  - - - - -  - - - -  Y - -] has_trans_use_hazard
    /// An SGPR that the VALU has read needs a wait between a later write and read.
    [- -  - -  - - - -  - - - - -  - - - -  - - Y] has_sgpr_read_hazard
    /// Some VALU results reach the next VALU instruction late.
    [- -  - -  - - - -  - - Y Y Y  - - - -  - - -] has_forwarding_hazards
    /// An MFMA's result takes a wait state longer, and one of doubles twice as long.
    [- -  - -  - - - -  - - Y - Y  - - - -  - - -] has_slower_matrix_results
    /// A VOPD pair can read a stale value if the two VGPRs in one port have the same parity.
    [- -  - -  - - - -  - - - - -  - - - -  Y Y -] has_vopd_parity_hazard
    /// Only the SDWA form widens one 8-bit float reliably.
    [- -  - -  - - - -  - - Y Y -  - - - -  - - -] widens_fp8_only_in_sdwa
    /// Packed `f32` arithmetic can go wrong if its low result reads a high dword: of the second
    /// source but not the first, or in a multiply-add of any but the first.
    [- -  - -  - - - -  - - Y - Y  - - - -  - - -] has_packed_f32_select_bug
    /// A wide buffer store reads its data late even if it has an offset register.
    [- -  - -  - - - -  - - Y Y Y  - - - -  - - -] reads_all_wide_store_data_late
    /// An MFMA hands its sum on without delay only to the same operation. Elsewhere it is enough
    /// that both take as many passes.
    [- -  - -  - - - -  - - Y Y Y  - - - -  - - -] chains_only_equal_mfmas
    /// `s_getreg` directly after `s_setprio` or `s_sethalt` reads the old state.
    [- -  - -  - - - -  - - - - -  - - - -  - - Y] has_stale_state_read
    /// A dot product's result reaches other instructions late.
    [- -  - -  - - - -  - Y Y Y Y  - - - -  - - -] has_dot_hazard
    /// `v_permlane` must not follow a compare that writes exec.
    [- -  - -  - - - -  - - - - -  Y Y Y -  Y Y Y] has_permlane_exec_hazard
    /// `s_denorm_mode` must not follow a float atomic too soon.
    [- -  - -  - - - -  - - - - -  Y Y Y Y  - - -] has_atomic_denorm_hazard
    /// The condition that `v_div_scale_f64` gives is unusable.
    [Y -  - -  - - - -  - - - - -  - - - -  - - -] has_division_scale_bug
    /// `v_fract` can give 1, and `v_frexp` is wrong for infinities and NaNs.
    [Y -  - -  - - - -  - - - - -  - - - -  - - -] has_fraction_bugs
    /// An LDS access with an offset is out of range if its address register is negative.
    [Y -  - -  - - - -  - - - - -  - - - -  - - -] needs_positive_lds_base
    /// A lane must not be read from the result of an interpolation at once.
    [Y -  - -  - - - -  - - - - -  - - - -  - - -] has_interpolation_lane_hazard
    /// A scalar load can miss a recent write of its operands.
    [Y -  - -  - - - -  - - - - -  - - - -  - - -] has_scalar_load_hazards
    /// A scalar load can spoil `vccz`.
    [Y Y  - -  - - - -  - - - - -  - - - -  - - -] has_stale_vccz
    /// One unit can overwrite a scalar register before another has read it.
    [- -  - -  - - - -  - - - - -  Y Y Y -  - - -] has_overwrite_hazards
    /// LDS and vector memory accesses on either side of a branch need a wait between them.
    [- -  - -  - - - -  - - - - -  Y Y Y -  - - -] has_lds_branch_hazard
    /// An image address that lists its registers is unsafe beyond five of them, in a clause, and
    /// beside some other instructions.
    [- -  - -  - - - -  - - - - -  Y Y Y -  - - -] has_scattered_address_bugs
    /// A branch of exactly 0x3f dwords goes wrong.
    [- -  - -  - - - -  - - - - -  Y Y Y -  - - -] has_branch_offset_bug
    /// The offset of a flat access is dropped if its address is global.
    [- -  - -  - - - -  - - - - -  Y Y Y -  - - -] ignores_flat_offsets
    /// Outside CU mode, a flat access of several dwords that lands in LDS needs its natural alignment.
    [- -  - -  - - - -  - - - - -  Y Y Y -  - - -] has_misaligned_lds_bug
    /// See [`Subtarget::has_wave64_hazards`].
    [- -  - -  - - - -  - - - - -  - - - -  Y Y -] has_half_wave_hazards
}

numbers! {
    /// The waves that one SIMD holds.
    [10 10  10 10  10 10 10 10  10 8 8 8 8  20 20 20 16  16 16 16] pub fn max_waves
    /// The SGPRs that code may name as `s0` and up: VCC and the other special ones come on top.
    [104 104  102 102  102 102 102 102  102 102 102 102 102  106 106 106 106  106 106 106]
    pub fn addressable_sgprs
    /// The step in which the descriptor counts a wave64's VGPRs.
    [4 4  4 4  4 4 4 4  4 8 8 8 8  4 4 4 4  4 4 4] pub(crate) fn wave64_encoding_granule
    [32 64  64 64  64 64 64 64  64 64 64 64 160  64 64 64 64  64 64 64] pub(crate) fn lds_kibibytes
    /// The step in which a shader's LDS is counted.
    [256 512  512 512  512 512 512 512  512 512 512 512 512  512 512 512 512  512 512 512]
    pub fn lds_block_bytes
    /// The width of the field in which the runtime gives a wave's scratch.
    [13 13  13 13  13 13 13 13  13 13 13 13 13  13 13 13 13  15 15 18]
    pub(crate) fn scratch_size_bits
    /// The power of two of the bytes that this field counts in.
    [10 10  10 10  10 10 10 10  10 10 10 10 10  10 10 10 10  8 8 8]
    pub(crate) fn scratch_size_unit_log2
    /// How many different SGPRs and literals one VALU instruction may read. The 64-bit shifts
    /// take only one: see [`crate::Opcode::constant_bus_limit`].
    [1 1  1 1  1 1 1 1  1 1 1 1 1  2 2 2 2  2 2 2] pub fn constant_bus_limit
    [15 15  15 15  63 63 63 63  63 63 63 63 63  63 63 63 63  63 63 63] pub(crate) fn max_load_count
    [15 15  15 15  15 15 15 15  15 15 15 15 15  63 63 63 63  63 63 63] pub(crate) fn max_lds_count
    /// The size of a line of the instruction cache.
    [64 64  64 64  64 64 64 64  64 64 64 64 64  64 64 64 64  128 128 128] pub fn code_line_bytes
    /// How many lines past the last instruction must be readable.
    [0 0  0 0  0 0 0 0  0 16 16 16 16  3 3 3 3  3 3 3] pub fn lines_fetched_ahead
    /// The most of a kernel's code that its descriptor can ask to have fetched.
    [0 0  0 0  0 0 0 0  0 0 0 0 0  0 0 0 0  63 63 255] pub fn max_prefetch_lines
}
