//! What the IR leaves to the compiler or to the wave's mode, and what it does not.

use wavec_device::launch::{Argument, Launch};
use wavec_interp::{FaultKind, Interpreter, Options};
use wavec_target::Subtarget;

/// Runs `body`, which defines the `i32` `%r`, in one work-item of a kernel with the attributes `#0`
/// from `rest`. A result with undefined bits is `None`.
fn run_with(rest: &str, body: &str, frozen: Option<u64>) -> Result<Option<u32>, FaultKind> {
    let text = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out) #0 {{
          {body}; store i32 %r, ptr addrspace(1) %out; ret void
        }}
        {rest}"
    );
    let module = wavec_ir::parse(text.replace(';', "\n").as_bytes()).unwrap();
    wavec_ir::verify(&module).unwrap();
    let subtarget = Subtarget::new("gfx1100", "").unwrap();
    let options = Options { open_choices: true, frozen, ..Options::new(subtarget) };
    let launch = Launch::new("k", 1, 1, vec![Argument::buffer(vec![0; 4])]);
    let outcome =
        Interpreter::new(&module).unwrap().run(&launch, &options).map_err(|fault| fault.kind)?;
    let word = outcome.buffers.0[0].read(0, 4).unwrap();
    Ok((word.undefined == 0).then_some(word.value as u32))
}

const PLAIN: &str = "attributes #0 = { nounwind }";

fn run(body: &str) -> Result<Option<u32>, FaultKind> {
    run_with(PLAIN, body, None)
}

#[test]
fn frozen_poison_is_one_value_that_the_seed_picks() {
    let frozen = |seed| run_with(PLAIN, "%r = freeze i32 poison", seed).unwrap();
    assert_eq!([None, Some(0), Some(1)].map(frozen), [None, Some(0), Some(!0)]);
    assert_ne!(frozen(Some(2)), frozen(Some(3)));
    let difference = "%f = freeze i32 poison; %r = sub i32 %f, %f";
    assert_eq!(run_with(PLAIN, difference, Some(2)), Ok(Some(0)));
}

#[test]
fn a_negative_number_wraps_where_llc_converts_with_the_sign() {
    for (number, ty, expected) in [
        ("-3.0", "i8", Some(253)),
        ("-0.5", "i8", Some(0)),
        ("-1.0", "i24", Some(0xff_ffff)),
        ("-3.0", "i16", None),
        ("-1000.0", "i8", None),
        ("256.0", "i8", None),
    ] {
        let body = format!("%n = fptoui float {number} to {ty}; %r = zext {ty} %n to i32");
        assert_eq!(run(&body), Ok(expected), "{body}");
    }
}

#[test]
fn a_dynamic_callee_flushes_as_its_kernel_does_and_only_canonicalize_must() {
    for (mode, operation, expected) in [
        ("ieee", "call float @llvm.canonicalize.f32(float %x)", Some(1)),
        ("ieee", "fmul float %x, 1.0", Some(1)),
        ("preserve-sign", "call float @llvm.canonicalize.f32(float %x)", Some(0)),
        ("preserve-sign", "fmul float %x, 1.0", None),
    ] {
        let rest = format!(
            r#"define float @f(float %x) "denormal-fp-math"="dynamic" {{ %y = {operation}; ret float %y }}
            attributes #0 = {{ "denormal-fp-math"="{mode}" }}"#
        );
        let body = "%x = bitcast i32 1 to float; %y = call float @f(float %x); %r = bitcast float %y to i32";
        assert_eq!(run_with(&rest, body, None), Ok(expected), "{mode}: {operation}");
    }
}

#[test]
fn attributes_of_functions_and_parameters_make_poison() {
    let is_nan = "%c = fcmp uno float 0x7FF8000000000000, 0.0; %r = zext i1 %c to i32";
    assert_eq!(run(is_nan), Ok(Some(1)));
    assert_eq!(run_with(r#"attributes #0 = { "no-nans-fp-math"="true" }"#, is_nan, None), Ok(None));
    let rest = format!("define i32 @f(i32 range(i32 0, 4) %x) {{ ret i32 %x }}; {PLAIN}");
    let passed = |x| run_with(&rest, &format!("%r = call i32 @f(i32 {x})"), None).unwrap();
    assert_eq!([3, 4].map(passed), [Some(3), None]);
}

#[test]
fn sums_follow_the_rounding_mode_and_quotients_are_refused() {
    let rounded = |mode: u32, op: &str| {
        run(&format!(
            "call void @llvm.amdgcn.s.setreg(i32 2049, i32 {mode})
            %x = {op} float 1.0, 0x3E00000000000000; %r = bitcast float %x to i32"
        ))
    };
    assert_eq!(rounded(0, "fadd"), Ok(Some(0x3f80_0000)));
    assert_eq!(rounded(1, "fadd"), Ok(Some(0x3f80_0001)));
    assert_eq!(rounded(2, "fsub"), Ok(Some(0x3f7f_ffff)));
    assert_eq!(rounded(1, "fdiv"), Err(FaultKind::Unsupported));
}

#[test]
fn musttail_recursion_takes_no_stack() {
    let summed = |marker: &str| {
        let rest = format!(
            "define i32 @sum(i32 %n, i32 %so_far) {{
              %own = alloca i32, addrspace(5); %end = icmp eq i32 %n, 0; br i1 %end, label %done, label %more
              done:; ret i32 %so_far
              more:; %m = add i32 %n, -1; %s = add i32 %so_far, %n
              %r = {marker} call i32 @sum(i32 %m, i32 %s); ret i32 %r
            }}; {PLAIN}"
        );
        run_with(&rest, "%r = call i32 @sum(i32 10000, i32 0)", None)
    };
    assert_eq!(summed("musttail"), Ok(Some(50_005_000)));
    assert_eq!(summed(""), Err(FaultKind::Unsupported));
}

#[test]
fn inline_assembly_reads_its_operands_as_the_constraints_say() {
    for (call, expected) in [
        (r#""v_and_b32 $0, $2, $1", "=v,v,n"(i32 -1, i16 -16)"#, Ok(Some(!15))),
        (r#""v_mov_b32 $0, $1", "=v,v"(i16 5)"#, Ok(None)),
        (r#""v_and_b32 $0, 0xffff, $1", "=v,v"(i16 5)"#, Ok(Some(5))),
        (r#""", "=v,0"(i32 7)"#, Ok(Some(7))),
        (r#""v_not_b32 v1, v0\0Av_xor_b32 $0, 1, v1", "=v,{v0},~{v1}"(i32 -1)"#, Ok(Some(1))),
        (r#""v_and_b32 $0, 1, $1", "=v,v"(i1 true)"#, Ok(Some(1))),
        (r#""v_mov_b32 v1, 0", "=v"()"#, Err(FaultKind::Unsupported)),
    ] {
        assert_eq!(run(&format!("%r = call i32 asm {call}")), expected, "{call}");
    }
}
