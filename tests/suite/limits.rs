//! Input that is very deep, long or large compiles on a small stack, or is refused by name.

use std::fmt::Write;

use wavec::{Error, Options};

fn compile_on_small_stack(text: String) -> Result<(), Error> {
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    let work = move || wavec::compile_text(text, &Options::new("gfx1100")).map(drop);
    thread.spawn(work).unwrap().join().unwrap()
}

fn kernel(body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p0, i32 %n) {{
        entry:
          %v0 = call i32 @llvm.amdgcn.workitem.id.x()
          {body}
          ret void
        }}"
    )
}

/// `line` for each `#` from 1 to `count`, with `^` as the number before.
fn repeat(count: usize, line: &str) -> String {
    (1..=count).fold(String::new(), |mut text, index| {
        let line = line.replace('#', &index.to_string()).replace('^', &(index - 1).to_string());
        _ = writeln!(text, "{line}");
        text
    })
}

fn nest(depth: usize, open: &str, middle: &str, close: &str) -> String {
    [&open.repeat(depth), middle, &close.repeat(depth)].concat()
}

#[test]
fn long_chains_need_no_deep_stack() {
    const LAST: &str = "store i32 %v3000, ptr addrspace(1) %p0";
    for (line, end) in [
        ("%v# = add i32 %v^, %n", LAST),
        ("%v# = xor i32 %v^, #", LAST),
        ("%s# = shl i32 %v^, 1\n%v# = or i32 %s#, 1", LAST),
        ("%c# = icmp ult i32 %v^, #\n%v# = select i1 %c#, i32 %n, i32 %v^", LAST),
        ("br label %b#\nb#:\n%v# = mul i32 %v^, %n", LAST),
        (
            "%p# = getelementptr i8, ptr addrspace(1) %p^, i32 %v0",
            "store i8 0, ptr addrspace(1) %p3000",
        ),
    ] {
        compile_on_small_stack(kernel(&(repeat(3000, line) + end))).unwrap();
    }
    let calls = repeat(1000, "define void @f#() noinline { call void @f^()  ret void }");
    let text = calls + "define void @f0() { ret void }" + &kernel("call void @f1000()");
    compile_on_small_stack(text).unwrap();
}

#[test]
fn threading_a_chain_of_flags_adds_phis_linearly() {
    let phis = |count: usize| {
        let tests = repeat(
            count,
            "%c# = icmp eq i32 %v^, 0\nbr i1 %c#, label %a#, label %b#\na#: store volatile i32 1, ptr addrspace(1) %p0\nbr label %m#\nb#: %l# = load volatile i32, ptr addrspace(1) %p0\nbr label %m#\nm#: %v# = phi i32 [ 0, %a# ], [ %l#, %b# ]",
        );
        let text =
            kernel(&(tests + &repeat(count, "store volatile i32 %v#, ptr addrspace(1) %p0")));
        let mut options = Options::new("gfx1100");
        options.stop_after = Some("shape-cfg".into());
        String::from_utf8(wavec::compile_text(text, &options).unwrap().bytes)
            .unwrap()
            .matches(" = phi ")
            .count()
    };
    assert!(phis(800) < 3 * phis(400));
}

#[test]
fn deep_control_flow_needs_no_deep_stack() {
    let store = "store volatile i32 #, ptr addrspace(1) %p0";
    let branches =
        repeat(1000, "%c# = icmp ugt i32 %v0, #\nbr i1 %c#, label %in#, label %out#\nin#:");
    let joins = repeat(1000, &format!("out#:\n{store}\nbr label %out^"));
    compile_on_small_stack(kernel(&format!("{branches}br label %out1000\n{joins}out0:"))).unwrap();
    let headers = repeat(300, "br label %in#\nin#:");
    let test = "%x# = load volatile i32, ptr addrspace(1) %p0\n%c# = icmp ugt i32 %x#, %n";
    let latches = repeat(300, &format!("out#:\n{test}\nbr i1 %c#, label %in#, label %out^"));
    compile_on_small_stack(kernel(&format!("{headers}br label %out300\n{latches}out0:"))).unwrap();
}

#[test]
fn nesting_up_to_the_limit_compiles() {
    let ty = nest(60, "[1 x ", "i32", "]");
    let copy = format!(
        "%x = load {ty}, ptr addrspace(1) %p0\nstore volatile {ty} %x, ptr addrspace(1) %p0"
    );
    compile_on_small_stack(kernel(&copy)).unwrap();
    let sum = nest(60, "add (i64 ", "ptrtoint (ptr @k to i64)", ", i64 1)");
    compile_on_small_stack(kernel(&format!("store i64 {sum}, ptr addrspace(1) %p0"))).unwrap();
}

#[test]
fn what_is_past_a_limit_is_refused_by_name() {
    let copy = |ty: &str| {
        kernel(&format!(
            "%x = load {ty}, ptr addrspace(1) %p0\nstore volatile {ty} %x, ptr addrspace(1) %p0"
        ))
    };
    let doubling = "%t0 = type {}\n".to_owned() + &repeat(60, "%t# = type { %t^, %t^ }");
    for (text, expected) in [
        (copy(&nest(100_000, "[1 x ", "i8", "]")), "deeper than 64"),
        (format!("@g = global i8 {}", nest(100_000, "add (i8 ", "1", ", i8 1)")), "deeper than 64"),
        (copy("i8388608"), "1 to 4096 bits"),
        (copy("<4000000000 x i8>"), "1 to 4096 elements"),
        (copy("[4000000000 x [4000000000 x i8]]"), "larger than 2^48"),
        (copy("[4000000000 x i8]"), "elements"),
        (repeat(99, "@g# = addrspace(1) global i8 1, align 16777216"), "over 256 MiB"),
        (
            kernel(
                "%x = load <64 x i512>, ptr addrspace(1) %p0\n%y = udiv <64 x i512> %x, splat (i512 7)\nstore <64 x i512> %y, ptr addrspace(1) %p0",
            ),
            "16384 bits",
        ),
        (
            kernel(
                "%c = icmp eq i32 %n, 0\n%x = select i1 %c, [200 x [200 x [200 x i8]]] zeroinitializer, [200 x [200 x [200 x i8]]] undef\n%y = extractvalue [200 x [200 x [200 x i8]]] %x, 1, 2, 3\nstore i8 %y, ptr addrspace(1) %p0",
            ),
            "elements",
        ),
        (doubling, "more than 65536 fields"),
        ("@g = addrspace(1) constant [4000000000 x i8] zeroinitializer".to_owned(), "over 256 MiB"),
        (
            "@g = addrspace(1) global { i8, [2000000000 x i8] } { i8 1, [2000000000 x i8] undef }"
                .to_owned(),
            "over 256 MiB",
        ),
    ] {
        let error = compile_on_small_stack(text).unwrap_err();
        assert!(error.message().contains(expected), "`{error}` should say `{expected}`");
    }
}
