//! `wavec-llc` as a user runs it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

const SAXPY: &str = include_str!("../../examples/saxpy.ll");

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
    let four = five.replace("i32 500", "i32 400");
    let implicit = four.replace("  ret void", "%p = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()\nload volatile i8, ptr addrspace(4) %p\nret void");
    let errors = llc_in(Path::new("."), "", &implicit).stderr;
    assert!(String::from_utf8_lossy(&errors).contains("version 4 is not supported"));
    for (flags, input, version) in [
        ("", SAXPY, 6),
        ("", &five, 5),
        ("", &four, 5),
        ("-amdhsa-code-object-version=6", &five, 6),
    ] {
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
fn a_node_with_no_instruction_is_shown_with_its_operands_and_line() {
    let call = "call double @llvm.amdgcn.raw.buffer.atomic.fadd.f64\
                (double %x, <4 x i32> %buffer, i32 %offset, i32 0, i32 0)";
    let input = format!(
        "define double @f(<4 x i32> inreg %buffer, double %x, i32 %a, i32 %b) {{
           %offset = xor i32 %a, %b
           %old = {call}
           ret double %old
         }}"
    );
    let output = llc_in(Path::new("."), "-mcpu=gfx1100", &input);
    let errors = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    for part in ["<stdin>:3:", "cannot select `buffer_atomic.f64", ": xor.i32", call] {
        assert!(errors.contains(part), "{errors}");
    }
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
        ("combined", "mulhu.i32"),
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
fn what_passes_add_to_a_large_module_is_what_they_add_to_a_small_one() {
    // Each kernel makes passes intern types, constants and intrinsics, some of them its own.
    let kernel = |index: usize| {
        let (bytes, factor, lanes) = (40 + 4 * (index % 7), 1000 + index, 2 + index % 5);
        let register = ["m0", "exec_lo"][index % 2];
        format!(
            "define amdgpu_kernel void @k{index}(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %x) {{
  call void @llvm.memset.p1.i32(ptr addrspace(1) align 16 %p, i8 {index}, i32 {bytes}, i1 false)
  %product = mul i32 {factor}, 77
  %sum = atomicrmw add ptr addrspace(1) %q, i32 %product monotonic
  %v = load <{lanes} x float>, ptr addrspace(1) %q
  %r = frem <{lanes} x float> %v, splat (float 3.0)
  store <{lanes} x float> %r, ptr addrspace(1) %q
  call void @llvm.write_register.i32(metadata !{{!\"{register}\"}}, i32 %x)
  {}
  ret void
}}
",
            "store volatile i32 %x, ptr addrspace(1) %q\n".repeat(70)
        )
    };
    let prepared = |module: &str, threads| {
        let flags = format!("-verify-machineinstrs -stop-after=shape-cfg -j {threads}");
        let text = llc(&flags, module).0;
        let bodies = text.split("\ndefine ").flat_map(|it| it.split_once("\n}")).map(|it| it.0);
        bodies.map(|body| body.replace("define ", "").trim().to_owned()).collect::<Vec<_>>()
    };
    let whole: String = (0..30).map(kernel).collect();
    let alone: Vec<_> = (0..30).flat_map(|index| prepared(&kernel(index), 1)).collect();
    assert_eq!(alone.len(), 30);
    assert_eq!([prepared(&whole, 1), prepared(&whole, 3)], [alone.clone(), alone]);
}

#[test]
fn products_fuse_without_flags_only_on_request() {
    let module = "define float @f(float %a, float %b) {\n%p = fmul float %a, %a\n%r = fadd float %p, %b\nret float %r\n}";
    assert!(llc("-fp-contract=fast", module).0.contains("v_fma"));
    assert!(!llc("", module).0.contains("v_fma"));
}

#[test]
fn a_stop_gives_machine_ir_that_the_next_pass_takes_up() {
    let (stopped, _) = llc("-stop-after=split-tuples", SAXPY);
    let (scheduled, printed) = llc("-stop-after=schedule -print-after=split-tuples", SAXPY);
    assert_eq!(printed.trim_end(), format!("; saxpy after split-tuples\n{stopped}").trim_end());
    assert_eq!(llc("-run-pass=schedule", &stopped).0, scheduled);
    for pass in wavec::passes() {
        let (text, _) = llc(&format!("-stop-after={}", pass.name), SAXPY);
        assert!(text.contains("saxpy") && !text.contains(".amdhsa_kernel"), "{}", pass.name);
    }
}

#[test]
fn code_is_right_without_any_optional_pass_and_with_forced_waits() {
    let launches = wavec_sim::LaunchFile::parse(include_str!("../../examples/saxpy.json")).unwrap();
    let optional = wavec::passes().filter(|pass| pass.is_optional);
    let flags = optional.map(|pass| format!("-disable-pass={}", pass.name));
    for flag in flags.chain(["-force-waits".into(), "-force-waits -mcpu=gfx1200".into()]) {
        let code = llc_in(Path::new("."), &format!("-filetype=hsaco {flag}"), SAXPY).stdout;
        wavec_sim::verify(&code, &launches.launches, &Default::default()).expect(&flag);
    }
    assert!(llc("", SAXPY).0.contains("s_delay_alu"));
    assert!(!llc("-disable-pass=hint-delays", SAXPY).0.contains("s_delay_alu"));
    let (forced, _) = llc("-force-waits", SAXPY);
    let lines: Vec<_> = forced.lines().collect();
    let loads: Vec<_> = lines.windows(2).filter(|pair| pair[0].contains("_load_b")).collect();
    assert!(loads.len() > 2 && loads.iter().all(|pair| pair[1].contains("s_waitcnt")), "{forced}");
    for (flag, expected) in
        [("disable-pass=insert-waits", "needs"), ("stop-after=x", "no pass `x`")]
    {
        let errors = llc_in(Path::new("."), &format!("-{flag}"), SAXPY).stderr;
        assert!(String::from_utf8_lossy(&errors).contains(expected));
    }
}

#[test]
fn the_trace_names_the_rule_for_each_node() {
    let (_, trace) = llc("-trace-rules", SAXPY);
    let has = |parts: [&str; 2]| trace.lines().any(|it| parts.iter().all(|part| it.contains(part)));
    assert!(has(["merge-loads: ", "load.i"]), "{trace}");
    assert!(has(["fma.f32", "(float.txt:"]), "{trace}");
}

#[test]
fn files_as_people_save_them_give_the_same_bytes() {
    let folder = folder("saved");
    let (assembly, _) = llc("", SAXPY);
    let run = |program: &str, arguments: &str| {
        let output = Command::new(program).current_dir(&folder).args(arguments.split(' ')).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    let ways: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{}", text.trim_end()).into(),
        |text| text.replace(" = ", "\t=\t").replace(", v", ",\tv").replace("\": ", "\":\t").into(),
        |text| {
            let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        },
    ];
    let results = ways.map(|save| {
        let launches = include_str!("../../examples/saxpy.json");
        for (name, text) in [("k.ll", SAXPY), ("k.s", &assembly), ("k.json", launches)] {
            fs::write(folder.join(name), save(text)).unwrap();
        }
        run(env!("CARGO_BIN_EXE_wavec-llc"), "k.ll -filetype=hsaco -o compiled");
        run(env!("CARGO_BIN_EXE_wavec-mc"), "k.s -mcpu=gfx1100 -filetype=hsaco -o assembled");
        run(env!("CARGO_BIN_EXE_wavec-sim"), "compiled k.json");
        run(env!("CARGO_BIN_EXE_wavec-sim"), "k.ll k.json");
        ["compiled", "assembled"].map(|name| fs::read(folder.join(name)).unwrap())
    });
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_a_clean_error() {
    let folder = folder("unwritable");
    fs::write(folder.join("k.ll"), SAXPY).unwrap();
    fs::write(folder.join("k.s"), "old").unwrap();
    let fails = |mut command: Command, cause: &str| {
        let output = command.current_dir(&folder).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && errors.contains(cause), "{errors}");
    };
    let shell = |script: &str| {
        let mut command = Command::new("sh");
        command.args(["-c", script, env!("CARGO_BIN_EXE_wavec-llc")]);
        command
    };
    fails(shell(r#""$0" k.ll -o - > /dev/full"#), "No space left");
    // The limit on a file's size stands in for a disk that fills half way.
    fails(shell(r#"trap '' XFSZ; ulimit -f 1; "$0" k.ll"#), "k.s: error: File too large");
    assert_eq!(fs::read_to_string(folder.join("k.s")).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    let (mut closed, (reader, writer)) = (shell(r#""$0" k.ll -o -"#), std::io::pipe().unwrap());
    drop(reader);
    closed.stdout(writer);
    fails(closed, "Broken pipe");
}

#[test]
fn a_carriage_return_ends_a_comment() {
    assert!(llc("", "; old Mac\rdefine void @kept() { ret void }\n").0.contains("kept:"));
}

#[test]
fn a_huge_file_is_refused_unread() {
    let path = folder("huge").join("k.ll");
    fs::File::create(&path).unwrap().set_len(1 << 30).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_wavec-llc")).arg(&path).output().unwrap();
    fs::remove_file(path).unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("larger than 512 MiB"));
}
