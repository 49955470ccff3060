//! Small assembled kernels: what they compute, and what strict mode and the static check say.

use wavec_mc::asm::{Echo, assemble};
use wavec_sim::{Argument, Fault, FaultKind, Launch, Options, Simulator, check};
use wavec_target::{Generation, Subtarget};

/// A kernel with 16 VGPRs, 64 bytes of LDS and 16 of scratch. `body` (instructions between
/// semicolons) starts with the work-item's id in v0, four times that in v15, and a buffer's address
/// in s[2:3]; it ends by storing v1 to the buffer.
fn object(cpu: &str, body: &str, linked: bool) -> Vec<u8> {
    let (cpu, features) = cpu.split_once(' ').unwrap_or((cpu, ""));
    let subtarget = Subtarget::new(cpu, features).unwrap();
    let (load, wait, store) = match subtarget.generation() {
        Generation::Gfx12 => ("s_load_b64", "s_wait_kmcnt 0", "global_store_b32"),
        Generation::Gfx11 => ("s_load_b64", "s_waitcnt lgkmcnt(0)", "global_store_b32"),
        _ => ("s_load_dwordx2", "s_waitcnt lgkmcnt(0)", "global_store_dword"),
    };
    let own = match subtarget.is_rdna() {
        true => format!(".amdhsa_wavefront_size32 {}", u8::from(!subtarget.is_wave64())),
        false => ".amdhsa_accum_offset 16".to_owned(),
    };
    let body = body.replace(';', "\n");
    let source = format!(
        ".text\n.globl k\n.p2align 8\n.type k,@function\nk:
        {load} s[2:3], s[0:1], 0\n v_lshlrev_b32 v15, 2, v0\n {wait}
        {body}
        {store} v15, v1, s[2:3]\n s_endpgm\n.Lend:\n.size k, .Lend-k
        .rodata\n.p2align 6\n.amdhsa_kernel k
        .amdhsa_next_free_vgpr 16\n.amdhsa_next_free_sgpr 32\n.amdhsa_user_sgpr_count 15
        .amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_group_segment_fixed_size 64
        .amdhsa_private_segment_fixed_size 16\n.amdhsa_enable_private_segment 1\n{own}
        .end_amdhsa_kernel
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
    .group_segment_fixed_size: 64
    .private_segment_fixed_size: 16
    .wavefront_size: 32
    .sgpr_count: 32
    .vgpr_count: 16
    .max_flat_workgroup_size: 64
    .args:
      - .offset: 0
        .size: 8
        .value_kind: global_buffer
...
.end_amdgpu_metadata
"
    );
    let assembly = assemble(&source, subtarget, 6, Echo::Nothing);
    assert!(
        assembly.faults.is_empty() && assembly.unresolved.is_empty(),
        "{:?} in {body}",
        assembly.faults
    );
    if linked { assembly.object.loadable() } else { assembly.object.relocatable() }.unwrap()
}

/// 64 work-items, and a buffer whose word `i` is `100 + i`.
fn launch() -> Launch {
    Launch::new(
        "k",
        1,
        64,
        vec![Argument::buffer((100..164u32).flat_map(u32::to_le_bytes).collect())],
    )
}

fn run(object: &[u8], strict: bool) -> Result<Vec<u32>, Fault> {
    let options = Options { strict, step_limit: 10_000, ..Options::default() };
    let buffer = Simulator::load(object).unwrap().run(&launch(), &options)?.buffers.0.remove(0);
    Ok((0..64).map(|item| buffer.read(4 * item, 4).unwrap().value as u32).collect())
}

#[test]
fn instructions_give_their_documented_results() {
    // The results of work-items 0, 17 and 63.
    for (cpu, body, expected) in [
        ("gfx1100", "global_load_b32 v1, v15, s[2:3]; s_waitcnt vmcnt(0)", [100, 117, 163]),
        ("gfx1100", "v_mov_b32 v1, 7; v_add_nc_u32_dpp v1, v0, v0 row_shr:1", [7, 33, 125]),
        ("gfx1100", "v_permlanex16_b32 v1, v0, 0, 0", [16, 0, 32]),
        (
            "gfx1100",
            "v_mov_b32 v1, -1; v_add_nc_u16 v1.h, v0.l, 2",
            [0x2_ffff, 0x13_ffff, 0x41_ffff],
        ),
        ("gfx1100", "v_pk_sub_u16 v1, v0, 20 op_sel_hi:[0,1] clamp", [0, 0x11_0000, 0x3f_002b]),
        (
            "gfx1100",
            "v_mov_b32 v2, 5; v_mov_b32 v1, v0; v_dual_mov_b32 v2, v1 :: v_dual_mov_b32 v1, v2",
            [5; 3],
        ),
        (
            "gfx1100",
            "v_mov_b32 v1, 1; v_cmpx_eq_u32 17, v0; v_mov_b32 v1, 2; s_mov_b32 exec_lo, -1",
            [1, 2, 1],
        ),
        (
            "gfx1100",
            "scratch_store_b32 off, v0, off offset:12; scratch_load_u8 v1, off, off offset:12; s_waitcnt vmcnt(0)",
            [0, 17, 63],
        ),
        ("gfx1100", "v_and_b32 v1, 0xff, v9; v_lshrrev_b32 v1, 8, v1", [0; 3]),
        ("gfx1100 +wavefrontsize64", "v_permlane64_b32 v1, v0", [32, 49, 31]),
        (
            "gfx942",
            "v_mov_b32 v1, -1; v_mov_b32_sdwa v1, v0 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE; s_nop 0",
            [0xffff_00ff, 0xffff_11ff, 0xffff_3fff],
        ),
    ] {
        for linked in [false, true] {
            let words = run(&object(cpu, body, linked), true)
                .unwrap_or_else(|fault| panic!("{body}: {fault}"));
            assert_eq!([words[0], words[17], words[63]], expected, "{body}");
        }
    }
}

/// A processor, and a body whose part in angle brackets it needs.
const REMEDIES: [(&str, FaultKind, &str); 21] = {
    use FaultKind::{Hazard, MissingWait};
    [
        ("gfx1100", MissingWait, "global_load_b32 v1, v15, s[2:3]; <s_waitcnt vmcnt(0)>"),
        (
            "gfx1100",
            MissingWait,
            "global_load_b32 v2, v15, s[2:3]; <s_waitcnt vmcnt(0)>; v_mov_b32 v2, 0; v_mov_b32 v1, 0",
        ),
        (
            "gfx1100",
            MissingWait,
            "global_load_b32 v1, v15, s[2:3]; <global_load_b32 v2, v15, s[2:3]>; s_waitcnt vmcnt(1)",
        ),
        (
            "gfx1100",
            MissingWait,
            "s_load_b32 s4, s[2:3], 0; s_load_b32 s5, s[2:3], 0; s_waitcnt lgkmcnt(1); <s_waitcnt lgkmcnt(0)>; v_mov_b32 v1, s4",
        ),
        (
            "gfx1100",
            MissingWait,
            "ds_swizzle_b32 v1, v0; s_load_b32 s4, s[2:3], 0; s_waitcnt lgkmcnt(1); <s_waitcnt lgkmcnt(0)>",
        ),
        ("gfx1100", Hazard, "v_rcp_f32 v2, v0; <s_waitcnt_depctr 0xfff>; v_mov_b32 v1, v2"),
        (
            "gfx1100",
            Hazard,
            "v_cmpx_ne_u32 99, v0; v_nop; <v_mov_b32 v0, v0>; v_permlane16_b32 v1, v0, 0, 0",
        ),
        (
            "gfx1100",
            Hazard,
            "global_store_b32 v15, v0, s[2:3]; <s_nop 0>; s_sendmsg sendmsg(MSG_DEALLOC_VGPRS); s_endpgm",
        ),
        (
            "gfx1100 +wavefrontsize64",
            Hazard,
            "s_mov_b64 vcc, 0; v_cndmask_b32 v1, 0, v0, vcc; s_mov_b64 vcc, 1; <s_waitcnt_depctr 0xfffe>; s_mov_b64 s[4:5], vcc",
        ),
        (
            "gfx1100 +wavefrontsize64",
            Hazard,
            "s_mov_b64 vcc, 0; v_cndmask_b32 v1, 0, v0, vcc; v_cmp_eq_u32 vcc, 0, v0; <s_waitcnt_depctr 0xfffd>; s_not_b64 vcc, vcc; v_cndmask_b32 v1, 0, v0, vcc",
        ),
        (
            "gfx1100 +wavefrontsize64",
            Hazard,
            "v_mov_b32 v2, 1; s_mov_b64 exec, -1; v_mov_b32 v3, 2; <s_waitcnt_depctr 0xfff>; v_or_b32 v1, v2, v3",
        ),
        (
            "gfx1200",
            MissingWait,
            "global_load_b32 v1, v15, s[2:3]; <s_wait_loadcnt 0>; global_load_b32 v1, v15, s[2:3]; s_wait_loadcnt 0",
        ),
        (
            "gfx1200",
            Hazard,
            "s_mov_b32 s4, 1; v_mov_b32 v1, s4; s_mov_b32 s5, 2; <s_wait_alu 0xfffe>; v_mov_b32 v1, s5",
        ),
        ("gfx942", MissingWait, "global_load_dword v1, v15, s[2:3]; <s_waitcnt vmcnt(0)>; s_nop 0"),
        ("gfx942", Hazard, "v_mov_b32 v2, v0; s_nop 0; <s_nop 0>; v_mov_b32_dpp v1, v2 row_mirror"),
        ("gfx942", Hazard, "v_cmp_eq_u32 vcc, 0, v0; <s_nop 1>; v_cndmask_b32 v1, 0, v0, vcc"),
        ("gfx942", Hazard, "v_rcp_f32 v2, v0; <s_nop 0>; v_mov_b32 v1, v2"),
        (
            "gfx942",
            Hazard,
            "v_mov_b32 v2, s2; s_nop 0; v_readfirstlane_b32 s2, v2; v_mov_b32 v1, 0; s_nop 2; <s_nop 0>",
        ),
        (
            "gfx942",
            Hazard,
            "v_mfma_f32_16x16x4_f32 v[4:7], v0, v0, 0; s_nop 8; <s_nop 0>; v_mov_b32 v1, v4",
        ),
        (
            "gfx942",
            Hazard,
            "global_store_dword v15, v0, s[2:3]; global_load_dword v0, v15, s[2:3]; <s_nop 0>; global_load_dword v1, v15, s[2:3]; s_waitcnt vmcnt(0)",
        ),
        ("gfx950", Hazard, "v_mov_b32 v1, v0; <s_nop 1>; v_permlane32_swap_b32 v1, v0"),
    ]
};

#[test]
fn a_missing_wait_or_wait_state_is_reported_and_its_remedy_accepted() {
    for (cpu, kind, body) in REMEDIES {
        let right = object(cpu, &body.replace(['<', '>'], ""), false);
        assert_eq!((run(&right, true).err(), check(&right).unwrap()), (None, Vec::new()), "{body}");
        let wrong = object(
            cpu,
            &format!("{}{}", body.split('<').next().unwrap(), body.split('>').nth(1).unwrap()),
            false,
        );
        assert_eq!(run(&wrong, true).map_err(|fault| fault.kind), Err(kind), "{body}");
        assert_eq!(check(&wrong).unwrap().first().map(|fault| fault.kind), Some(kind), "{body}");
        assert_eq!(run(&wrong, false).err(), None, "{body}");
    }
}

#[test]
fn a_lane_mask_that_the_callee_read_races_only_with_the_salu() {
    let after_call = |write: &str| {
        let body = format!(
            "s_call_b64 s[30:31], callee; {write}; v_cndmask_b32 v1, 0, v0, vcc; s_branch done
            callee: s_mov_b64 vcc, 0; v_cndmask_b32 v1, 0, v0, vcc; s_setpc_b64 s[30:31]; done:"
        );
        run(&object("gfx1100 +wavefrontsize64", &body, false), true).err().map(|fault| fault.kind)
    };
    assert_eq!(after_call("v_cmp_eq_u32 vcc, 0, v0"), None);
    assert_eq!(after_call("s_mov_b64 vcc, 1"), Some(FaultKind::Hazard));
}

#[test]
fn strict_mode_names_the_instruction_and_the_lane() {
    use FaultKind::*;
    for (body, kind, instruction, lane) in [
        ("v_add_nc_u32 v1, v9, v0", UndefinedValue, "global_store_b32", Some(0)),
        (
            "v_cmp_lt_u32 vcc_lo, 4, v0; v_cndmask_b32 v15, v15, v9, vcc_lo",
            UndefinedValue,
            "global_store_b32",
            Some(5),
        ),
        ("s_cmp_eq_u32 s20, 0; s_cbranch_scc1 .Lend", UndefinedValue, "s_cbranch_scc1", None),
        ("v_cmpx_eq_u32 v9, v0", UndefinedValue, "v_cmpx_eq_u32", Some(0)),
        ("v_mov_b32 v16, 0", BeyondDescriptor, "v_mov_b32", None),
        ("ds_store_b32 v15, v0", BeyondDescriptor, "ds_store_b32", Some(16)),
        ("scratch_store_b32 v15, v0, off", BeyondDescriptor, "scratch_store_b32", Some(4)),
        (
            "global_store_b32 v15, v0, s[2:3] offset:4; v_mov_b32 v1, 0",
            OutOfBounds,
            "global_store_b32",
            Some(31),
        ),
        (
            "v_mov_b32 v1, 0; v_cmp_eq_u32 vcc_lo, 0, v0; s_cbranch_vccz 1; s_barrier",
            Barrier,
            "s_barrier",
            None,
        ),
        ("v_mad_u64_u32 v[0:1], null, v0, v0, 0", IllegalInstruction, "v_mad_u64_u32", None),
        ("v_mullit_f32 v1, v0, v0, v0", Unsupported, "v_mullit_f32", None),
        ("s_trap 2", Trap, "s_trap", None),
        ("s_branch -1", StepLimit, "s_branch", None),
    ] {
        let fault = run(&object("gfx1100", body, false), true).unwrap_err();
        assert_eq!((fault.kind, fault.lane, &*fault.kernel), (kind, lane, "k"), "{body}: {fault}");
        assert!(fault.site.unwrap().instruction.starts_with(instruction), "{body}");
    }
}

#[test]
fn the_static_check_sees_a_back_edge_that_no_launch_takes() {
    let body = "v_mov_b32 v2, 0; .Lloop:; v_mov_b32 v1, v2; global_load_b32 v2, v15, s[2:3]; s_cbranch_execz .Lloop";
    let object = object("gfx1100", body, false);
    assert_eq!(run(&object, true), Ok(vec![0; 64]));
    let faults = check(&object).unwrap();
    assert!(
        matches!(&faults[..], [fault] if fault.message.starts_with("v2 is read before a wait")),
        "{faults:?}"
    );
}

#[test]
fn statistics_count_the_stall_for_a_load() {
    let stats = |body| {
        Simulator::load(&object("gfx1100", body, false))
            .unwrap()
            .run(&launch(), &Options::default())
            .unwrap()
            .stats
    };
    let (moved, loaded) = (
        stats("v_mov_b32 v1, 0; s_nop 0"),
        stats("global_load_b32 v1, v15, s[2:3]; s_waitcnt vmcnt(0)"),
    );
    assert_eq!((moved.waves, moved.instructions, loaded.instructions), (2, 14, 14));
    assert!(loaded.cycles > moved.cycles + 600);
}

#[test]
fn a_damaged_object_is_refused_or_faults_but_never_panics() {
    for linked in [false, true] {
        let whole =
            object("gfx1100", "global_load_b32 v1, v15, s[2:3]; s_waitcnt vmcnt(0)", linked);
        let mut refused = 0;
        for at in (0..whole.len()).filter(|&at| whole[at] != 0) {
            let mut damaged = whole.clone();
            damaged[at] ^= 1 << (at % 8);
            let options = Options { step_limit: 100, ..Options::default() };
            let ran = Simulator::load(&damaged)
                .is_ok_and(|mut simulator| simulator.run(&launch(), &options).is_ok());
            refused += usize::from(!(check(&damaged).is_ok() && ran));
        }
        assert!(refused > 100, "{refused}");
    }
}

#[test]
fn a_small_file_cannot_ask_for_a_huge_image() {
    let mut bytes = object("gfx1100", "v_mov_b32 v1, 0", true);
    let word = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize;
    let load = (word(0x20)..).step_by(56).find(|&header| word(header) == 1).unwrap();
    bytes[load + 40..load + 48].copy_from_slice(&(1000u64 << 20).to_le_bytes());
    assert!(check(&bytes).unwrap_err().to_string().contains("exceed 320 MiB"));
}
