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
