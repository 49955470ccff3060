//! How long a function may be, to be inlined.

fn prepared(text: &str) -> String {
    let mut options = wavec::Options::new("gfx1100");
    options.file_type = wavec::FileType::Object;
    (options.verify, options.stop_after) = (true, Some("shape-cfg".into()));
    let printed =
        String::from_utf8(wavec::compile_text(text, &options).expect(text).bytes).unwrap();
    wavec_prepare::check_prepared(&wavec::parse(&printed).unwrap()).expect(text);
    printed
}

#[test]
fn a_long_function_is_inlined_only_at_its_one_call() {
    let steps: String =
        (0..320).map(|it| format!("%v{} = mul i32 %v{it}, %v0\n", it + 1)).collect();
    for (attribute, calls, left) in [("", 1, 0), ("", 2, 2), ("alwaysinline", 2, 0)] {
        let text = format!(
            "define internal i32 @long(i32 %v0) {attribute} {{\n{steps}ret i32 %v320\n}}
            define void @caller(i32 %x) {{\n{}ret void\n}}",
            "call i32 @long(i32 %x)\n".repeat(calls)
        );
        assert_eq!(prepared(&text).matches("call i32 @long").count(), left, "{text}");
    }
}

#[test]
fn inlined_frames_share_their_memory() {
    let helper = |name: usize| {
        format!(
            "define internal void @f{name}(i32 %at, ptr addrspace(5) byval([256 x i32]) %given) alwaysinline {{
              %table = alloca [768 x i32], addrspace(5)
              %own = getelementptr i32, ptr addrspace(5) %table, i32 %at
              %place = getelementptr i32, ptr addrspace(5) %given, i32 %at
              store volatile i32 1, ptr addrspace(5) %own
              store volatile i32 2, ptr addrspace(5) %place
              ret void
            }}\n"
        )
    };
    let call = |at: usize| {
        format!("call void @f{}(i32 %at, ptr addrspace(5) byval([256 x i32]) %mine)\n", at % 20)
    };
    let (helpers, calls): (String, String) =
        ((0..20).map(helper).collect(), (0..200).map(call).collect());
    let text = format!(
        "{helpers}define amdgpu_kernel void @k(i32 %at) {{ %mine = alloca [256 x i32], addrspace(5)\n{calls}ret void }}"
    );
    let mut options = wavec::Options::new("gfx942");
    options.file_type = wavec::FileType::Assembly;
    let assembly = String::from_utf8(wavec::compile_text(text, &options).unwrap().bytes).unwrap();
    let frame = assembly.split_once(".amdhsa_private_segment_fixed_size ").unwrap().1;
    let frame: u32 = frame.lines().next().unwrap().parse().unwrap();
    assert!((4096..=5120).contains(&frame), "{frame}");
}
