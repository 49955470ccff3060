//! `wavec-mc` as a user runs it.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use wavec_sim::{Argument, Launch, Simulator};

fn mc(flags: &[&str], input: &[u8]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavec-mc"));
    command.args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // A run that refuses its flags closes the pipe.
    _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[test]
fn the_example_assembles_runs_and_disassembles() {
    for kind in ["-filetype=obj", "--filetype=hsaco"] {
        let object = mc(&[kind], include_bytes!("../../examples/answer.s")).stdout;
        let launch = Launch::new("answer", 1, 2, vec![Argument::buffer(vec![0; 8])]);
        let outcome = Simulator::load(&object).unwrap().run(&launch, &Default::default()).unwrap();
        assert_eq!(outcome.buffers.0[0].data, [42, 0, 0, 0, 43, 0, 0, 0]);
        let listing = mc(&["-disassemble"], &object).stdout;
        assert!(text(&listing).contains("allocates 8 VGPRs"));
        assert!(text(&listing).contains("answer:\n\ts_load_b64 s[0:1], s[0:1], 0x0\n"));
    }
}

#[test]
fn encodings_are_shown_both_ways() {
    let line = "\tv_add_u32_e32 v0, s1, v2                ; encoding: [0x01,0x04,0x00,0x68]\n";
    let flags = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-show-encoding", "-disassemble"];
    assert_eq!(text(&mc(&flags[..3], b"v_add_u32 v0, s1, v2").stdout), line);
    assert_eq!(text(&mc(&flags, b"[0x01,0x04,0x00,0x68]").stdout), line);
}

#[test]
fn bad_lines_are_placed_and_the_rest_still_checked() {
    let source = b"v_add_f32 v0, s0, s1\ns_endpgm\n  v_add_nc_u32 v0, v1, v2\n";
    let output = mc(&["-mcpu", "gfx900"], source);
    let expected = "<stdin>:1:19: error: two scalar operands exceed the constant bus\n\
        v_add_f32 v0, s0, s1\n                  ^~\n\
        <stdin>:3:3: error: `v_add_nc_u32` needs gfx10 or later; gfx900 calls it `v_add_u32`\n  \
        v_add_nc_u32 v0, v1, v2\n  ^~~~~~~~~~~~\n";
    assert_eq!(
        (output.status.code(), text(&output.stdout), text(&output.stderr)),
        (Some(1), "\ts_endpgm\n", expected)
    );
}

#[test]
fn a_failure_leaves_the_output_file_alone() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("kept.o");
    fs::write(&path, "old").unwrap();
    for kind in ["-filetype=asm", "-filetype=obj"] {
        assert_eq!(mc(&[kind, "-o", path.to_str().unwrap()], b"s_nop").status.code(), Some(1));
        assert_eq!(fs::read(&path).unwrap(), b"old");
    }
}
