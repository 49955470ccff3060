//! `wavec-sim` from the command line.

use std::path::{Path, PathBuf};
use std::process::Command;

const KERNEL: &str = "define amdgpu_kernel void @double(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i8, ptr addrspace(1) %data, i32 %id
  %x = load i8, ptr addrspace(1) %p
  %y = add nsw i8 %x, %x
  store i8 %y, ptr addrspace(1) %p
  ret void
}";

/// A folder with the kernel as `k.ll` and `k.hsaco`, and `k.json`.
fn folder(name: &str, launches: &str) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(&folder).unwrap();
    let object = wavec::compile_text(KERNEL, &wavec::Options::new("gfx1100")).unwrap().bytes;
    for (file, bytes) in
        [("k.ll", KERNEL.as_bytes()), ("k.hsaco", &object), ("k.json", launches.as_bytes())]
    {
        std::fs::write(folder.join(file), bytes).unwrap();
    }
    folder
}

/// Three bytes, in base64, and what they should become.
fn launch(items: u32, init: &str, expected: &str) -> String {
    let buffer = format!(
        r#"{{"buffer": 3, "init": "{init}", "expect": {{"type": "u8", "data": "{expected}"}}}}"#
    );
    format!(
        r#"{{"launches": [{{"kernel": "double", "groups": [1,1,1], "group_size": [{items},1,1], "args": [{buffer}]}}]}}"#
    )
}

/// The exit status, and all that was printed.
fn sim(folder: &Path, arguments: &str) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_wavec-sim"))
        .args(arguments.split(' '))
        .current_dir(folder)
        .output()
        .unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn assert_says(folder: &Path, arguments: &str, status: i32, words: &str) {
    let (found, said) = sim(folder, arguments);
    assert!(found == Some(status) && said.contains(words), "{found:?}: {said}");
}

#[test]
fn met_expectations_exit_with_zero_and_say_nothing() {
    let folder = folder("sim-right", &launch(3, "AQID", "AgQG"));
    for arguments in
        ["k.hsaco k.json", "k.ll k.json", "--check k.hsaco", "--lenient --perturb 1 k.hsaco k.json"]
    {
        assert_eq!(sim(&folder, arguments), (Some(0), String::new()), "{arguments}");
    }
    assert_says(&folder, "--stats k.hsaco k.json", 0, "2    vector memory");
    assert_says(&folder, "--trace k.hsaco k.json", 0, "=00000001,00000002,00000003");
}

#[test]
fn a_wrong_element_is_named() {
    let folder = folder("sim-wrong", &launch(3, "AQID", "AgQH"));
    for arguments in ["k.hsaco k.json", "k.ll k.json"] {
        assert_says(
            &folder,
            arguments,
            1,
            "argument 0, element 2: found 6 (0x6), expected 7 (0x7)",
        );
    }
}

#[test]
fn an_overrun_is_located() {
    let folder = folder("sim-overrun", &launch(4, "AQID", "AgQG"));
    assert_says(
        &folder,
        "k.hsaco k.json",
        1,
        "kernel double, work-group (0, 0, 0), wave 0, lane 3",
    );
    assert_says(&folder, "k.ll k.json", 1, "at k.ll:4:3");
}

#[test]
fn an_expectation_that_rests_on_overflow_gets_a_warning() {
    assert_says(
        &folder("sim-poison", &launch(3, "fwID", "/gQG")),
        "k.ll k.json",
        0,
        "warning: launch 0 (double): poison",
    );
}

#[test]
fn bad_files_are_refused() {
    let folder = folder("sim-bad", r#"{"version": 2, "launches": []}"#);
    assert_says(
        &folder,
        "k.hsaco k.json",
        1,
        "k.json: error: launch file version 2 is not supported",
    );
    std::fs::write(folder.join("empty.o"), "").unwrap();
    assert_says(&folder, "--check empty.o", 1, "empty.o: error: not a valid code object");
    assert_says(&folder, "k.hsaco", 2, "LAUNCHES");
}
