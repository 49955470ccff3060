//! Small assembled shaders: what they export, and what strict mode and the static check say.

use wavec_mc::asm::{Echo, assemble};
use wavec_sim::{
    Fault, FaultKind, Launch, LaunchFile, Options, Outcome, Rule, Rules, Simulator, check,
};
use wavec_target::Subtarget;

/// The weights at the centre in `v[0:1]`, and the position in whole pixels in `v2`.
const INPUTS: u32 = 0x8002;

/// A pixel shader with 32 VGPRs, 40 SGPRs and scratch. `body` has semicolons between its instructions.
fn object(cpu: &str, body: &str, inputs: u32) -> Vec<u8> {
    let subtarget = Subtarget::new(cpu, "+wavefrontsize64").unwrap();
    let source = format!(
        ".section .AMDGPU.config,\"\",@progbits
        .long 0xb028, 0x107, 0x286e8, 0x4000, 0x286cc, {inputs}, 0x286d0, {inputs}
        .text; .globl main; .p2align 8; .type main,@function; main:; {body}; .Lend:; .size main, .Lend-main"
    );
    let assembly = assemble(&source.replace(';', "\n"), subtarget, 6, Echo::Nothing);
    assert!(assembly.faults.is_empty(), "{:?} in {body}", assembly.faults);
    assembly.object.relocatable().unwrap()
}

/// A row of three pixels, so that the wave has five helpers. Attribute 0 is x, 10 x, 1 and 2. The
/// texture in `s[4:11]` has levels of all 1 and all 2, and its sampler is in `s[12:15]`. `s[16:19]`
/// is a buffer of two bytes for each pixel.
fn launch() -> Launch {
    let text = r#"{"launches": [{
        "kernel": "main",
        "shader": {"returns": [1, 1], "pixels": {"size": [3, 1], "triangles": [{
            "corners": [[0, 0, 0, 1], [8, 0, 0, 1], [0, 8, 0, 1]],
            "attributes": [{"smooth": [[0, 0, 1, 2], [8, 80, 1, 2], [0, 0, 1, 2]]},
                           {"halves": [[0, 1, 0, 0, 0, 0, 0, 0], [0, 2, 0, 0, 0, 0, 0, 0], [0, 1, 0, 0, 0, 0, 0, 0]]}]
        }]}},
        "args": [{"primitives": true}, {"value": "BwAAAA=="},
                 {"value": "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=="}],
        "memory": [{"buffer": 5, "init": "AQEBAQI="}, {"buffer": 8}],
        "descriptors": [
            {"in": 2, "of": 3, "image": {"size": [2, 2, 1], "format": "8_uscaled", "levels": 2}},
            {"in": 2, "at": 32, "sampler": {"between_levels": "nearest"}},
            {"in": 2, "at": 48, "of": 4, "view": {"stride": 2, "format": "8_8_uscaled"}}]
    }]}"#;
    LaunchFile::parse(text).unwrap().launches.remove(0)
}

fn run(cpu: &str, body: &str) -> Result<Outcome, Fault> {
    Simulator::load(&object(cpu, body, INPUTS)).unwrap().run(&launch(), &Options::default())
}

/// Runs `body`, exports `v3`, and gives that for each pixel.
fn red(cpu: &str, body: &str) -> Result<Vec<f32>, Fault> {
    let export = if cpu == "gfx1200" { "export" } else { "exp" };
    let exports =
        run(cpu, &format!("{body}; {export} mrt0 v3, off, off, off done; s_endpgm"))?.exports;
    Ok((0..3)
        .map(|pixel| f32::from_bits(exports.read("mrt0", 16 * pixel, 4).value as u32))
        .collect())
}

#[track_caller]
fn assert_faults<T: std::fmt::Debug>(result: Result<T, Fault>, kind: FaultKind, words: &str) {
    let fault = result.unwrap_err();
    assert!(fault.kind == kind && fault.message.contains(words), "{fault}");
}

#[test]
fn each_generation_interpolates_the_same_attribute() {
    let from_lds = "s_mov_b32 m0, s2; s_nop 0; v_interp_p1_f32 v3, v0, attr0.y; v_interp_p2_f32 v3, v1, attr0.y";
    let from_quad = "s_mov_b32 m0, s2; lds_param_load v4, attr0.y wait_vdst:15
        v_interp_p10_f32 v3, v4, v0, v4 wait_exp:0; v_interp_p2_f32 v3, v4, v1, v3 wait_exp:7";
    for (cpu, body) in [("gfx803", from_lds), ("gfx1030", from_lds), ("gfx1100", from_quad)] {
        assert_eq!(red(cpu, body).unwrap(), [5.0, 15.0, 25.0], "{cpu}");
    }
}

#[test]
fn a_half_is_interpolated_in_the_rounding_mode_of_halves() {
    let with = |mode: u32| {
        let body = format!(
            "s_mov_b32 m0, s2; s_round_mode {mode}; v_mov_b32 v5, 0x3f7fffff; v_mov_b32 v3, 0
            v_interp_p1ll_f16 v4, v5, attr1.x high; v_interp_p2_f16 v3, v1, attr1.x, v4 high; v_cvt_f32_f16 v3, v3"
        );
        red("gfx1030", &body).unwrap()[0]
    };
    assert_eq!([with(0), with(12)], [2.0, 2.0 - 1.0 / 1024.0]);
}

/// Samples at coordinates that move by `STEP` from pixel to pixel, with `MODE` in front.
const SAMPLE: &str = "s_mov_b64 s[20:21], exec; MODE; v_mul_f32 v4, STEP, v0; v_mov_b32 v5, 0
    s_mov_b64 exec, s[20:21]; image_sample v3, v[4:5], s[4:11], s[12:15] dmask:1 dim:SQ_RSRC_IMG_2D
    s_waitcnt vmcnt(0)";

#[test]
fn a_sample_takes_its_level_from_the_helpers() {
    let whole = SAMPLE.replace("MODE", "s_wqm_b64 exec, exec");
    assert_eq!(red("gfx1030", &whole.replace("STEP", "1.0")).unwrap(), [1.0; 3]);
    assert_eq!(red("gfx1030", &whole.replace("STEP", "8.0")).unwrap(), [2.0; 3]);
    let exact = SAMPLE.replace("MODE", "s_nop 0").replace("STEP", "8.0");
    assert_faults(
        red("gfx1030", &exact),
        FaultKind::UndefinedValue,
        "a lane that was not computed",
    );
}

#[test]
fn helpers_neither_store_nor_export() {
    let store = "v_and_b32 v4, 3, v2; v_mov_b32 v5, 4.0; v_mov_b32 v6, 0x43960000
        buffer_store_format_xy v[5:6], v4, s[16:19], 0 idxen; exp null off, off, off, off done; s_endpgm";
    assert_eq!(run("gfx900", store).unwrap().buffers.0[4].data, [4, 255, 4, 255, 4, 255, 0, 0]);
    assert_faults(
        run("gfx900", &format!("s_wqm_b64 exec, exec; {store}")),
        FaultKind::HelperLane,
        "stores",
    );
    assert_faults(
        red("gfx900", "s_wqm_b64 exec, exec; v_mov_b32 v3, 0"),
        FaultKind::HelperLane,
        "exports",
    );
}

#[test]
fn a_helper_that_stores_through_a_plain_pointer_breaks_a_rule_with_a_name() {
    let body = "s_wqm_b64 exec, exec; s_and_b32 s17, s17, 0xffff; v_mov_b32 v4, 0
        global_store_byte v4, v4, s[16:17]; s_mov_b64 exec, 0; exp null off, off, off, off done; s_endpgm";
    assert_eq!(run("gfx1030", body).unwrap_err().rule, Some(Rule::HelperStore));
    let options = Options { allowed: Rules::of_llvm_22(), ..Options::default() };
    Simulator::load(&object("gfx1030", body, INPUTS)).unwrap().run(&launch(), &options).unwrap();
}

#[test]
fn a_pixel_wave_ends_with_one_last_export_which_says_who_survives() {
    let body = "exp mrt1 v0, off, off, off; s_waitcnt expcnt(0); v_cmpx_ne_u32 vcc, 1, v2; exp null off, off, off, off done vm";
    let exports = run("gfx900", &format!("{body}; s_endpgm")).unwrap().exports;
    assert_eq!(exports.0["mrt1.mask"].data, [1, 0, 1]);
    assert_faults(run("gfx900", "s_mov_b64 exec, 0; s_endpgm"), FaultKind::Export, "ends without");
    assert_faults(red("gfx900", body), FaultKind::Export, "follows");
}

#[test]
fn an_epilogue_gets_the_registers_once_they_are_loaded() {
    let body = "s_mov_b32 s0, s3; scratch_store_b32 off, v2, off; scratch_load_b32 v0, off, off";
    let exports = run("gfx1100", &format!("{body}; s_waitcnt vmcnt(0)")).unwrap().exports;
    assert_eq!([16, 20].map(|at| exports.read("returned", at, 4).value), [7, 2]);
    assert_faults(run("gfx1100", body), FaultKind::MissingWait, "epilogue");
    assert_eq!(check(&object("gfx1100", body, INPUTS)).unwrap().len(), 1);
}

#[test]
fn gds_keeps_counts_and_messages_keep_m0() {
    let body = "s_mov_b32 m0, 0x100; v_mov_b32 v4, 8; v_mov_b32 v5, 1.0; ds_add_f32 v4, v5 gds
        ds_read_b32 v3, v4 gds; s_waitcnt lgkmcnt(0) expcnt(0)";
    assert_eq!(red("gfx900", body).unwrap(), [3.0; 3]);
    assert_faults(
        red("gfx900", &body.replace("0x100", "8")),
        FaultKind::OutOfBounds,
        "m0 allows 8",
    );
    let sends = "s_mov_b32 m0, 5; s_sendmsg sendmsg(MSG_GS_ALLOC_REQ); exp null off, off, off, off done; s_endpgm";
    let exports = run("gfx1030", sends).unwrap().exports;
    assert_eq!([4, 8].map(|at| exports.read("messages", at, 4).value), [9, 5]);
}

#[test]
fn only_the_descriptor_shows_the_whole_address_before_gfx10() {
    let body = "v_mov_b32 v4, 0; buffer_load_ubyte v5, off, s[16:19], 0; WAIT
        image_load v3, v[4:5], s[4:11] dmask:1; s_waitcnt vmcnt(0)";
    assert_eq!(red("gfx803", &body.replace("WAIT", "s_waitcnt vmcnt(0)")).unwrap(), [1.0; 3]);
    assert_faults(
        red("gfx803", &body.replace("WAIT", "s_nop 0")),
        FaultKind::MissingWait,
        "v5 is read",
    );
}

#[test]
fn the_settings_must_allocate_a_pair_of_weights() {
    let faults = check(&object("gfx900", "s_endpgm", 0x8000)).unwrap();
    assert!(faults[0].message.contains("barycentric"), "{faults:?}");
}

const LOAD: &str = "image_load v3, [v4, v5], s[4:11] dmask:1 dim:SQ_RSRC_IMG_2D";
const SAMPLE_LZ: &str =
    "image_sample_lz v3, [v4, v5], s[4:11], s[12:15] dmask:1 dim:SQ_RSRC_IMG_2D";

/// A processor, a sequence with a gap, what breaks and what keeps a rule there, and the report.
#[rustfmt::skip]
const CASES: &[(&str, &str, &str, &str, &str)] = &[
    ("gfx900", "exp mrt0 v0, off, off, off; #; v_mov_b32 v0, 0", "s_nop 0", "s_waitcnt expcnt(0)", "expcnt(0)"),
    ("gfx900", "exp mrt0 v0, off, off, off; #; s_mov_b64 exec, 0", "s_nop 0", "s_waitcnt expcnt(0)", "export has read"),
    ("gfx1030", "exp pos0 v0, off, off, off; exp # v1, off, off, off; s_waitcnt expcnt(1); v_mov_b32 v0, 0", "param0", "pos1", "expcnt(0)"),
    ("gfx900", "ds_add_u32 v0, v1 gds; #; v_mov_b32 v1, 0", "s_nop 0", "s_waitcnt expcnt(0)", "expcnt(0)"),
    ("gfx900", "s_mov_b32 m0, s2; #; v_interp_mov_f32 v3, p0, attr0.x", "", "s_nop 0", "m0 is read"),
    ("gfx900", "s_mov_b32 m0, s2; #; v_interp_p1ll_f16 v3, v0, attr0.x", "", "s_nop 0", "half-interpolation-m0"),
    ("gfx1100", "lds_param_load v4, attr0.x; lds_param_load v5, attr0.y; v_interp_p10_f32 v3, v4, v0, v4 wait_exp:#", "2", "1", "expcnt(1)"),
    ("gfx1100", "v_mov_b32 v3, v4; v_mov_b32 v5, 0; lds_param_load v4, attr0.x wait_vdst:#", "2", "1", "wait_vdst:1"),
    ("gfx1100", "v_mov_b32 v3, v4; v_rcp_f32 v5, v0; lds_direct_load v4 wait_vdst:#", "1", "0", "wait_vdst:0"),
    ("gfx1100", "ds_store_b32 v0, v4; #; lds_param_load v4, attr0.x", "s_nop 0", "s_waitcnt_depctr 0xffe3", "vm_vsrc"),
    ("gfx1200", "ds_store_b32 v0, v4; ds_param_load v4, attr0.x wait_vm_vsrc:#", "1", "0", "vm_vsrc"),
    ("gfx1200", "SAMPLE; #; v_mov_b32 v0, v3", "s_wait_loadcnt 0", "s_wait_samplecnt 0", "samplecnt(0)"),
    ("gfx1030", "SAMPLE; #", LOAD, SAMPLE_LZ, "v3 is overwritten"),
    ("gfx1030", "buffer_load_dword v5, off, s[16:19], 0; #; SAMPLE", "s_nop 0", "s_waitcnt vmcnt(0)", "v5 is read"),
    ("gfx1030", "exp mrt0 v0, off, off, off; #; s_mov_b64 exec, 0", "", "s_waitcnt expcnt(0)", "export-before-exit"),
    ("gfx1150", "exp mrt0 v0, off, off, off; #; s_nop 0", "", "s_setprio 0", "export-priority"),
];

#[test]
fn the_static_check_knows_the_waits_and_hazards_of_shaders() {
    for (cpu, sequence, breaks, keeps, words) in CASES {
        let faults = |gap| {
            let body = sequence.replace("SAMPLE", SAMPLE_LZ).replace('#', gap) + "; s_endpgm";
            check(&object(cpu, &body, INPUTS)).unwrap()
        };
        assert!(
            faults(breaks).iter().any(|it| it.to_string().contains(words)),
            "{sequence}: {:?}",
            faults(breaks)
        );
        assert_eq!(faults(keeps), [], "{sequence}");
    }
}
