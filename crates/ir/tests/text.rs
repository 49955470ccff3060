//! The reader, the printer and the verifier.

use wavec_ir::*;

const SAMPLE: &str = include_str!("every_construct.ll");

fn read(text: &[u8]) -> Result<Module, Error> {
    let module = parse(&decode_text(text))?;
    verify(&module).map(|()| module)
}

#[test]
fn facts_survive_reading_and_printing() {
    let printed = read(SAMPLE.as_bytes()).unwrap().to_string();
    for expected in [
        r#"{ ptr @"later one", [3 x i8] [i8 97, i8 0, i8 98], i256 u0xFFFF"#,
        "alloca { { i16, [2 x float] }, ptr, <{ i8, i32 }> }",
        "fdiv nnan arcp float %1, 0x3FF7154760000000, !fpmath !{float 2.5}",
        r#"syncscope("agent-one-as") acq_rel, align 4, !amdgpu.no.remote.memory"#,
        "getelementptr (i8, ptr addrspace(3) @shared, i64 4)",
        r#"!"amdgpu-synchronize-as", !"local""#,
        "<bfloat 0xRFF80, bfloat 0xRFF80>",
        "!range !{i32 0, i32 64}",
        "(ptr addrspace(1) align 16 %out, ptr %typed, i64 4, i1 false)",
        r#""amdgpu-waves-per-eu"="2" "denormal-fp-math-f32"="preserve-sign,preserve-sign""#,
        "!reqd_work_group_size !{i32 64, i32 1, i32 1}",
        "i32 500}",
    ] {
        assert!(printed.contains(expected), "no `{expected}` in\n{printed}");
    }
    assert_eq!(read(printed.as_bytes()).unwrap().to_string(), printed);
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let utf16 = "\u{feff}".encode_utf16().chain(SAMPLE.encode_utf16()).flat_map(u16::to_le_bytes);
    let expected = read(SAMPLE.as_bytes()).unwrap().to_string();
    for saved in [
        SAMPLE.replace('\n', "\r\n").into_bytes(),
        SAMPLE.replace("  ", "\t").trim_end().into(),
        format!("\u{feff}{SAMPLE}").into_bytes(),
        utf16.collect(),
    ] {
        assert_eq!(read(&saved).unwrap().to_string(), expected);
    }
}

#[test]
fn old_atomic_intrinsics_are_read_as_instructions() {
    let text = "define void @f(i32* %p, float addrspace(3)* %q) {
      %a = call i32 @llvm.amdgcn.atomic.inc.i32.p0i32(i32* %p, i32 9, i32 4, i32 0, i1 true)
      %b = call float @llvm.amdgcn.ds.fmin.f32(float addrspace(3)* %q, float 1.0, i32 0, i32 0, i1 false)
      ret void
    }";
    let printed = read(text.as_bytes()).unwrap().to_string();
    for expected in [
        r#"atomicrmw volatile uinc_wrap ptr %p, i32 9 syncscope("agent") acquire, align 4, !amdgpu.no"#,
        "atomicrmw fmin ptr addrspace(3) %q, float ",
    ] {
        assert!(printed.contains(expected), "no `{expected}` in\n{printed}");
    }
}

/// Each body has a `^` where its error must point.
#[test]
fn faults_are_named_and_placed() {
    let deep = format!("%x = alloca {}^[1 x [1 x i8", "[1 x ".repeat(64));
    for (body, expected) in [
        ("%x = add i32 ^%y, 1\nret void", "'%y' is not defined"),
        ("%x = add i64 ^%a, 1\nret void", "has type 'i32', not 'i64'"),
        ("^%a = add i32 1, 1\nret void", "already defined"),
        ("call void ^@g()\nret void", "'@g' is not defined"),
        ("%x = ^va_arg ptr null, i32", "'va_arg' is not supported"),
        ("%x = alloca ^fp128", "'fp128' is not supported"),
        ("%x = alloca ^<5000 x i8>", "1 to 4096 elements"),
        (&deep, "deeper than 64"),
        ("^%x = fadd i32 %a, %a\nret void", "'fadd' on (i32, i32)"),
        ("^%x = call i32 @llvm.ctlz.i32(i32 %a)\nret void", "'llvm.ctlz.i32'"),
        ("^%x = add i32 %x, 1\nret void", "not defined on every path"),
        ("br label %b\nb:\n^%x = phi i32 [ 0, %b ]\nret void", "one value for each edge"),
        ("e:\n^br label %e", "other than the entry"),
    ] {
        let marked = format!("define void @f(i32 %a) {{\n{body}\n}}");
        let error = read(marked.replace('^', "").as_bytes()).unwrap_err();
        assert!(error.message.contains(expected), "`{error}` should say `{expected}`");
        assert_eq!(Some(error.loc.0 as usize), marked.find('^'), "{error}");
    }
}

#[test]
fn damaged_text_is_read_or_refused_but_never_panics() {
    let mut refused = 0;
    for at in (0..SAMPLE.len()).step_by(5) {
        let (before, after) = SAMPLE.as_bytes().split_at(at);
        let inserted = [before, &b"(\"%0!<*-"[at % 8..][..1], after].concat();
        for damaged in [before, &[before, &after[1..]].concat(), &inserted] {
            match read(damaged) {
                Ok(module) => assert!(read(module.to_string().as_bytes()).is_ok(), "{module}"),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > SAMPLE.len() / 5);
}

#[test]
fn a_builder_mistake_is_an_error() {
    let mut module = Module::new();
    let mut b = Builder::kernel(&mut module, "k", &[Type::F32]);
    b.add(b.arg(0), b.arg(3));
    b.ret(None);
    assert_eq!(&*verify(&module).unwrap_err().message, "an operand is not a value");
}
