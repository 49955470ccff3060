//! `wavec-llc` as a user runs it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

const SAXPY: &str = include_str!("../examples/saxpy.ll");

fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn llc_in(folder: &Path, flags: &str, input: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavec-llc"));
    command.current_dir(folder).args(flags.split_whitespace());
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A run that reads a file, or refuses its flags, closes the pipe.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.wait_with_output().unwrap()
}

fn llc(flags: &str, input: &str) -> (String, String) {
    let output = llc_in(Path::new("."), flags, input);
    let [out, errors] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(output.status.success(), "{errors}");
    (out, errors)
}

#[test]
fn the_example_compiles_to_each_kind_of_object_and_runs() {
    let folder = folder("example");
    fs::write(folder.join("saxpy.ll"), SAXPY).unwrap();
    for (kind, file) in [("obj", "saxpy.o"), ("hsaco", "saxpy.hsaco")] {
        assert!(
            llc_in(&folder, &format!("saxpy.ll -filetype={kind} -verify-machineinstrs"), "")
                .status
                .success()
        );
        let launches = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/saxpy.json");
        let run = Command::new(env!("CARGO_BIN_EXE_wavec-sim"))
            .arg(folder.join(file))
            .arg(launches)
            .status();
        assert!(run.unwrap().success());
    }
    assert!(llc_in(&folder, "saxpy.ll -filetype=null", "").status.success());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}

#[test]
fn flags_take_one_dash_or_two_and_features_add_up() {
    let one = llc(
        "-mtriple=amdgcn-amd-amdhsa -mcpu gfx1100 -mattr=+cumode -mattr +wavefrontsize64 -O3 - -o -",
        SAXPY,
    );
    let two = llc("--mcpu=gfx1100 --mattr=+cumode,+wavefrontsize64 --filetype asm", SAXPY);
    assert_eq!(one, two);
    assert!(
        one.0.contains(".amdhsa_workgroup_processor_mode 0")
            && one.0.contains(".amdhsa_wavefront_size32 0")
    );
}

#[test]
fn the_code_object_version_is_the_flags_or_else_the_modules() {
    let five = format!(
        "{SAXPY}!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 500}}\n"
    );
    for (flags, input, version) in
        [("", SAXPY, 6), ("", &five, 5), ("-amdhsa-code-object-version=6", &five, 6)]
    {
        assert!(llc(flags, input).0.contains(&format!(".amdhsa_code_object_version {version}")));
    }
}

#[test]
fn an_empty_input_is_an_empty_module() {
    assert!(llc("-filetype=obj", "").0.starts_with("\x7fELF"));
}

#[test]
fn bad_input_is_shown_in_place_and_leaves_the_old_output() {
    let folder = folder("bad");
    fs::write(folder.join("bad.ll"), SAXPY.replace("zext i32 %i", "zext i32 %typo")).unwrap();
    fs::write(folder.join("bad.s"), "old").unwrap();
    let output = llc_in(&folder, "bad.ll", "");
    let errors = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        errors.starts_with("bad.ll:14:21: error: ") && errors.contains("%index = zext i32 %typo"),
        "{errors}"
    );
    assert_eq!(fs::read_to_string(folder.join("bad.s")).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn bad_flags_and_paths_are_named() {
    for (flags, cause) in [
        ("-mcpu=gfx9999", "gfx9999"),
        ("-mattr=+warp", "warp"),
        ("-mtriple=x86_64", "x86_64"),
        ("missing.ll", "missing.ll"),
        ("-o no/such.s", "no/such.s"),
    ] {
        let output = llc_in(&folder("flags"), flags, SAXPY);
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{flags}");
    }
}

#[test]
fn dags_are_dumped_at_each_stage_for_the_chosen_function() {
    let module =
        format!("{SAXPY}define i32 @third(i32 %n) {{\n%q = udiv i32 %n, 3\nret i32 %q\n}}\n");
    let dump = |flags: &str| llc(&format!("-filter-print-funcs=third {flags}"), &module).1;
    for (stage, shows) in [
        ("built", "udiv.i32"),
        ("combined", "udiv.i32"),
        ("lowered", "mulhu.i32"),
        ("selected", "=> v_mul_hi_u32"),
    ] {
        let text = dump(&format!("-dump-dag={stage}"));
        assert!(text.contains(shows) && !text.contains("saxpy"), "{text}");
    }
    let graph = dump("-dump-dag=lowered -dag-format=dot");
    assert!(
        graph.starts_with("digraph") && graph.contains("->") && !graph.contains("udiv"),
        "{graph}"
    );
}

#[test]
fn passes_are_printed_and_timed() {
    assert!(llc("-print-after-all", SAXPY).1.contains("; saxpy after regalloc"));
    assert!(llc("-time-passes", SAXPY).1.lines().any(|line| line.starts_with("regalloc")));
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let kernel = &SAXPY[SAXPY.find("define").unwrap()..SAXPY.find("declare").unwrap()];
    let copies: String =
        (0..200).map(|index| kernel.replace("@saxpy", &format!("@copy{index}"))).collect();
    let module = copies + &SAXPY[SAXPY.find("declare").unwrap()..];
    let object =
        |threads| llc_in(Path::new("."), &format!("-filetype=obj -j {threads}"), &module).stdout;
    assert!(!object(1).is_empty() && object(1) == object(3));
}

#[test]
fn products_fuse_without_flags_only_on_request() {
    let module = "define float @f(float %a, float %b) {\n%p = fmul float %a, %a\n%r = fadd float %p, %b\nret float %r\n}";
    assert!(llc("-fp-contract=fast", module).0.contains("v_fma"));
    assert!(!llc("", module).0.contains("v_fma"));
}
