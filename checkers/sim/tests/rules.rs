//! Each named rule: the faulty sequence is reported with its source, and the mended one is not.

use wavec_mc::asm::{Echo, assemble};
use wavec_sim::{
    Argument, Fault, FaultKind, Launch, Options, Rule, Rules, Simulator, check, check_allowing,
};
use wavec_target::Subtarget;

/// A kernel with 48 VGPRs and one buffer. `body` has semicolons between its instructions, and any
/// further lines of the descriptor after a `|`.
fn object(target: &str, body: &str) -> Vec<u8> {
    let (cpu, features) = target.split_once(' ').unwrap_or((target, ""));
    let subtarget = Subtarget::new(cpu, features).unwrap();
    let (body, given) = body.split_once('|').unwrap_or((body, ""));
    let scratch = given.split_once("fixed_size ").map_or("0", |(_, size)| size);
    let own = match () {
        () if subtarget.is_rdna() => {
            format!(".amdhsa_wavefront_size32 {}", u8::from(!subtarget.is_wave64()))
        }
        () if subtarget.has_unified_vgpr_file() => ".amdhsa_accum_offset 48".to_owned(),
        () => String::new(),
    };
    let source = format!(
        ".text; .globl k; .p2align 8; .type k,@function; k:; {body}; s_endpgm; .Lend:
        .size k, .Lend-k; .rodata; .p2align 6; .amdhsa_kernel k
        .amdhsa_next_free_vgpr 48; .amdhsa_next_free_sgpr 32; .amdhsa_user_sgpr_count 15
        .amdhsa_user_sgpr_kernarg_segment_ptr 1; {own}; {given}; .end_amdhsa_kernel
.amdgpu_metadata
---
amdhsa.version:
  - 1
  - 2
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: {scratch}
    .wavefront_size: 32
    .sgpr_count: 32
    .vgpr_count: 48
    .max_flat_workgroup_size: 64
    .args:
      - .offset: 0
        .size: 8
        .value_kind: global_buffer
...
.end_amdgpu_metadata
"
    );
    let assembly = assemble(&source.replace(';', "\n"), subtarget, 6, Echo::Nothing);
    assert!(assembly.faults.is_empty(), "{:?} in {body}", assembly.faults);
    assembly.object.relocatable().unwrap()
}

/// The first word of the buffer after one work-item has run.
fn run(object: &[u8], allowed: Rules) -> Result<u32, Fault> {
    let launch = Launch::new("k", 1, 1, vec![Argument::buffer(vec![0; 16])]);
    let options = Options { allowed, step_limit: 1000, ..Options::default() };
    let outcome = Simulator::load(object).unwrap().run(&launch, &options)?;
    Ok(outcome.buffers.0[0].read(0, 4).unwrap().value as u32)
}

/// A resource of no bytes in `s[4:7]`, through which accesses do nothing.
const EMPTY_BUFFER: &str = "s_mov_b64 s[4:5], 0; s_mov_b32 s6, 0; s_mov_b32 s7, 0x30020000";

/// A rule, a processor, a sequence with a gap, and what breaks and what keeps the rule there.
#[rustfmt::skip]
const CASES: &[(Rule, &str, &str, &str, &str)] = &[
    (Rule::VopdParity, "gfx1100", "v_dual_mov_b32 v4, v0 :: v_dual_mov_b32 v5, _", "v2", "v3"),
    (Rule::VopdParity, "gfx1151", "v_dual_add_f32 v4, 1.0, v1 :: v_dual_mul_f32 v5, v0, _", "v3", "v2"),
    (Rule::WideStoreOffset, "gfx942", "BUFFER; buffer_store_dwordx4 v[0:3], off, s[4:7], s6; _; v_mov_b32 v2, 0", "", "s_nop 0"),
    (Rule::MixedMfmaChain, "gfx950", "v_mfma_f32_16x16x32_f16 v[8:11], v[0:3], v[0:3], 0; _; v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[0:1], v[8:11]", "s_nop 4", "s_nop 5"),
    (Rule::MixedMfmaChain, "gfx942", "v_mfma_f32_16x16x4_f32 v[8:11], v0, v0, 0; _; v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[0:1], v[8:11]", "s_nop 6", "s_nop 7"),
    (Rule::MixedMfmaChain, "gfx90a", "v_mfma_f32_16x16x4f32 v[8:11], v0, v0, 0; _ v[8:11], v[0:1], v[0:1], v[8:11]", "v_mfma_f32_4x4x4f16", "v_mfma_f32_16x16x16f16"),
    (Rule::ConversionOverlap, "gfx950", "v_cvt_scalef32_2xpk16_bf6_f32 _, v[0:15], v[16:31], 1.0", "v[30:35]", "v[32:37]"),
    (Rule::PackedF32Select, "gfx950", "v_pk_fma_f32 v[0:1], v[2:3], v[4:5], v[6:7] op_sel:_", "[0,1,0]", "[1,0,0]"),
    (Rule::PackedF32Select, "gfx950", "v_pk_fma_f32 v[0:1], v[2:3], v[4:5], v[6:7] op_sel:_", "[0,0,1]", "[1,0,0]"),
    (Rule::PackedF32Select, "gfx950", "v_pk_mul_f32 v[0:1], v[2:3], v[4:5] op_sel:_", "[0,1]", "[1,1]"),
    (Rule::UnsureConstant, "gfx1100", "v_dot2_f16_f16 v1.l, v0, _, 0", "1.0", "s0"),
    (Rule::UnsureConstant, "gfx1200", "v_dot2_f32_bf16 v1, _, v0, 1.0", "2.0", "0"),
    (Rule::UnsureConstant, "gfx1200", "v_dot4_f32_fp8_bf8 v1, v0, _, 0", "7", "0x70"),
    (Rule::UnsureConstant, "gfx1200", "v_s_rcp_f16 s4, _", "2.0", "s0"),
    (Rule::MaskOverScalar, "gfx1030 +wavefrontsize64", "v_cmp_lt_u32 s[0:1], _, v0", "s0", "s1"),
    (Rule::MaskOverScalar, "gfx1200 +wavefrontsize64", "v_add_co_ci_u32 v1, s[0:1], _, v0, s[0:1]", "s0", "v0"),
    (Rule::LastShiftCount, "gfx942", "v_lshlrev_b64 v[0:1], _, v[0:1]", "v47", "v39"),
    (Rule::VskipDelay, "gfx900", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 28, 1), 0; _; v_mov_b32 v1, 0", "s_nop 0", "s_nop 1"),
    (Rule::EarlyScalarRead, "gfx701", "BUFFER; v_readfirstlane_b32 s8, v0; _; buffer_load_dword v1, off, s[4:7], s8", "s_nop 3", "s_nop 4"),
    (Rule::StaleState, "gfx1200", "s_setprio 1; _; s_getreg_b32 s4, hwreg(4)", "", "s_nop 0"),
    (Rule::InvalidationAtBarrier, "gfx1200", "global_inv scope:SCOPE_DEV; _; s_barrier_signal -1; s_barrier_wait -1", "s_wait_loadcnt 1", "s_wait_loadcnt 0"),
    (Rule::SystemStoreOrder, "gfx1201", "BUFFER; buffer_store_b32 v0, off, s[4:7], null; _; buffer_store_b32 v0, off, s[4:7], null scope:SCOPE_SYS", "", "s_wait_storecnt 0"),
    (Rule::SystemStoreOrder, "gfx1200", "BUFFER; s_load_b32 s8, s[0:1], 0; _; buffer_store_b32 v0, off, s[4:7], null scope:SCOPE_SYS", "", "s_wait_kmcnt 0"),
    (Rule::IgnoredTrap, "gfx1100", "s_trap 2; _", "v_mov_b32 v1, 0", ".Lhalt:; s_sethalt 5; s_branch .Lhalt"),
    (Rule::TrapQueue, "gfx803", "_; s_trap 2 | .amdhsa_user_sgpr_dispatch_ptr 1; .amdhsa_user_sgpr_queue_ptr 1", "", "s_mov_b64 s[0:1], s[2:3]"),
    (Rule::TrapQueue, "gfx803", "s_mov_b64 s[0:1], s[0:1]; s_trap 2 | .amdhsa_user_sgpr_queue_ptr _", "0", "1"),
    (Rule::Fp8Widening, "gfx942", "_", "v_cvt_f32_bf8_e32 v1, v0", "v_cvt_f32_bf8_sdwa v1, v0 src0_sel:BYTE_0"),
    (Rule::Fp8Selector, "gfx950", "v_cvt_f32_fp8_sdwa v1, v0 src0_sel:_", "WORD_1", "BYTE_2"),
    (Rule::Fp8Selector, "gfx942", "v_cvt_pk_f32_fp8_sdwa v[2:3], v0 src0_sel:_", "BYTE_2", "WORD_1"),
    (Rule::ScratchLimit, "gfx942", "| .amdhsa_enable_private_segment 1; .amdhsa_private_segment_fixed_size _", "131060", "131056"),
    (Rule::ScratchLimit, "gfx1100", "| .amdhsa_enable_private_segment 1; .amdhsa_private_segment_fixed_size _", "262140", "262136"),
];

/// Like `CASES`, with part of the report in the rule's place.
#[rustfmt::skip]
const OLDER_CASES: &[(&str, &str, &str, &str, &str)] = &[
    ("vm_vsrc(0)", "gfx1010", "BUFFER; buffer_store_dword v0, off, s[4:7], 0; _; s_mov_b32 s5, 0", "s_nop 7", "s_waitcnt_depctr depctr_vm_vsrc(0)"),
    ("needs a SALU", "gfx1012", "s_load_dword s8, s[0:1], 0; _; v_readfirstlane_b32 s1, v0", "s_nop 7", "s_mov_b32 null, 0"),
    ("sa_sdst(0)", "gfx1010", "s_mov_b32 s8, exec_lo; _; v_cmpx_eq_u32 v0, v0", "v_mov_b32 v1, 0", "v_cmp_eq_u32 s9, v0, v0"),
    ("vscnt(0)", "gfx1013", "BUFFER; ds_write_b32 v0, v0; s_branch 0; _; buffer_store_dword v0, off, s[4:7], 0", "s_waitcnt 0", "s_waitcnt_vscnt null, 0"),
    ("permlane", "gfx1010", "v_cmpx_eq_u32 v0, v0; _; v_permlane16_b32 v1, v0, s0, s1", "v_nop", "v_mov_b32 v0, v0"),
    ("0x3f", "gfx1010", "s_cbranch_scc1 _; .fill 64, 4, 0xbf800000", "0x3f", "0x40"),
    ("can hang", "gfx10-1-generic", "_", "s_inst_prefetch 1", "s_nop 0"),
    ("list-after-lane", "gfx1010", "v_writelane_b32 v1, s0, 0; _; image_load v4, [v0, v2, v1], s[8:15] dmask:1 dim:3D", "", "s_nop 0"),
    ("in a clause", "gfx1010", "s_clause 1; image_load v4, _, s[8:15] dmask:1 dim:3D; image_load v5, v0, s[8:15] dmask:1 dim:1D", "[v0, v2, v1]", "v[0:2]"),
    ("lane-of-interpolation", "gfx600", "v_interp_mov_f32 v1, p0, attr0.x; _; v_readfirstlane_b32 s8, v1", "", "s_nop 0"),
    ("scalar load reads", "gfx600", "v_readfirstlane_b32 s1, v0; _; s_load_dword s8, s[0:1], 0", "s_nop 2", "s_nop 3"),
    ("scalar buffer load", "gfx601", "BUFFER; _; s_buffer_load_dword s8, s[4:7], 0", "s_nop 2", "s_nop 3"),
    ("expcnt(0)", "gfx600", "BUFFER; buffer_store_dword v0, off, s[4:7], 0; _; v_mov_b32 v0, 0", "s_nop 7", "s_waitcnt expcnt(0)"),
    ("vccz", "gfx701", "s_load_dword s8, s[0:1], 0; _; v_cmp_eq_u32 vcc, v0, v0; s_cbranch_vccnz 0", "", "s_waitcnt lgkmcnt(0)"),
    ("16 banks", "gfx703", "v_interp_p1_f32 _, v0, attr0.x", "v0", "v1"),
    ("MFMA result is read", "gfx908", "v_mfma_f32_16x16x4f32 a[0:3], v0, v0, a[0:3]; _; v_accvgpr_read_b32 v1, a0", "s_nop 8", "s_nop 9"),
    ("after a move", "gfx908", "v_accvgpr_write_b32 a0, 0; _; v_accvgpr_read_b32 v1, a0", "s_nop 1", "s_nop 2"),
    ("came from an accumulator", "gfx908", "v_accvgpr_read_b32 v1, a0; _; ds_write_b32 v0, v1", "s_nop 0", "s_nop 1"),
];

fn filled(target: &str, sequence: &str, gap: &str) -> Vec<u8> {
    // The gap is the one underscore that is no part of a name.
    let is_gap = |at: usize| !sequence[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
    let at = sequence.match_indices('_').map(|found| found.0).find(|&at| is_gap(at)).unwrap();
    let body = [&sequence[..at], gap, &sequence[at + 1..]].concat();
    object(target, &body.replace("BUFFER", EMPTY_BUFFER))
}

#[test]
fn the_static_check_reports_each_rule_with_its_source() {
    for &(rule, target, sequence, breaking, keeping) in CASES {
        let faulty = filled(target, sequence, breaking);
        let faults = check(&faulty).unwrap();
        let [fault] = &faults[..] else { panic!("{faults:?} in {sequence}") };
        assert_eq!(fault.rule, Some(rule), "{sequence}: {fault}");
        let report = fault.to_string();
        assert!(report.contains(rule.name()) && report.contains(rule.source()), "{report}");
        assert_eq!(check(&filled(target, sequence, keeping)).unwrap(), [], "{sequence}");

        let others = Rule::ALL.iter().copied().filter(|&other| other != rule).collect();
        assert_eq!(check_allowing(&faulty, others).unwrap(), faults);
        assert_eq!(check_allowing(&faulty, [rule].into_iter().collect()).unwrap(), []);
    }
    // These need a shader, and are in `shaders.rs` or in the next test.
    let of_shaders = [
        Rule::HelperStore,
        Rule::HalfInterpolationM0,
        Rule::ExportBeforeExit,
        Rule::LaneOfInterpolation,
        Rule::ListAfterLane,
        Rule::ExportPriority,
    ];
    let is_tested = |rule| of_shaders.contains(rule) || CASES.iter().any(|case| case.0 == *rule);
    assert!(Rule::ALL.iter().all(is_tested));
}

#[test]
fn strict_mode_reports_them_too() {
    // The simulator stops at a trap, so it never sees what follows one.
    for &(rule, target, sequence, breaking, keeping) in
        CASES.iter().filter(|case| case.0 != Rule::IgnoredTrap)
    {
        let broken = |gap, allowed| run(&filled(target, sequence, gap), allowed).err()?.rule;
        assert_eq!(broken(breaking, Rules::default()), Some(rule), "{sequence}");
        assert_eq!(broken(keeping, Rules::default()), None, "{sequence}");
        assert_eq!(broken(breaking, [rule].into_iter().collect()), None, "{sequence}");
    }
}

#[test]
fn an_allowed_rule_hides_no_other_fault_of_its_instruction() {
    let body = "ds_load_b32 v2, v0; v_dual_mov_b32 v4, v0 :: v_dual_mov_b32 v5, v2";
    let faults = check_allowing(&object("gfx1100", body), "llvm-22".parse().unwrap()).unwrap();
    assert!(matches!(&faults[..], [fault] if fault.kind == FaultKind::MissingWait), "{faults:?}");
}

#[test]
fn rules_are_read_by_name() {
    let rules: Rules = "llvm-22,trap-queue".parse().unwrap();
    assert!(rules.contains(Rule::VopdParity) && rules.contains(Rule::TrapQueue));
    assert!(!rules.contains(Rule::IgnoredTrap));
    assert!("vopd".parse::<Rules>().unwrap_err().contains("vopd-parity"));
}

#[test]
fn less_common_instructions_give_their_documented_results() {
    let denormal = "v_mov_b32 v1, 1; v_max_f32 v1, v1, v1";
    let indexed = "v_mov_b32 v1, 3; v_mov_b32 v2, 9; s_mov_b32 m0, 1; s_nop 0";
    let dot = "v_mov_b32 v2, 0; v_mov_b32 v1, -2.0; v_dot4_f32_fp8_bf8 v1, v2, v2, v1";
    for (cpu, body, expected) in [
        // A descriptor flushes `f32` denormals unless it says otherwise.
        ("gfx803", denormal, 1),
        ("gfx900", denormal, 0),
        ("gfx803", &format!("{indexed}; v_movreld_b32 v0, v2"), 9),
        ("gfx1100", &format!("{indexed}; v_movreld_b32 v0, v2"), 9),
        ("gfx1030", &format!("{indexed}; v_movrelsd_b32 v0, v1"), 9),
        ("gfx1200", &format!("{dot} neg_hi:[0,0,1]"), 2f32.to_bits()),
        ("gfx1200", &format!("{dot} neg_lo:[0,0,1] neg_hi:[0,0,1]"), (-2f32).to_bits()),
        ("gfx1200", "v_mov_b32 v1, 5; v_mov_b16 v1.h, v1.l; v_mov_b16 v1.l, 7", 0x5_0007),
        ("gfx1200", "v_mov_b32 v1, 5; v_swap_b16 v1.h, v1.l", 0x5_0000),
    ] {
        let store = "s_load_dwordx2 s[2:3], s[0:1], 0; s_waitcnt lgkmcnt(0)
            v_mov_b32 v4, s2; v_mov_b32 v5, s3; flat_store_dword v[4:5], v1";
        let result = run(&object(cpu, &format!("{body}; {store}")), Rules::default());
        assert_eq!(result, Ok(expected), "{cpu}: {body}");
    }
}

#[test]
fn the_static_check_knows_the_hazards_of_older_processors() {
    for &(report, target, sequence, breaking, keeping) in OLDER_CASES {
        let faults = check(&filled(target, sequence, breaking)).unwrap();
        assert!(
            matches!(&faults[..], [fault] if fault.to_string().contains(report)),
            "{faults:?} in {sequence}"
        );
        assert_eq!(check(&filled(target, sequence, keeping)).unwrap(), [], "{sequence}");
    }
}
