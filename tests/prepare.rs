//! Prepares each module of `prepare/*.ll`. Blank lines part the modules, and `; N: text` says how many
//! times the result holds the text. What the results compute is tested by running them, in
//! `run/`.

use std::path::Path;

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
fn modules_are_prepared_as_they_say() {
    let mut failures = Vec::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/prepare").read_dir().unwrap() {
        for case in std::fs::read_to_string(entry.unwrap().path()).unwrap().split("\n\n") {
            let printed = prepared(case);
            let directives =
                case.lines().filter_map(|line| line.strip_prefix("; ")?.split_once(": "));
            let counts: Vec<_> = directives
                .filter_map(|(count, text)| Some((count.parse::<usize>().ok()?, text)))
                .collect();
            assert!(!counts.is_empty(), "nothing is expected of\n{case}");
            for (count, text) in counts {
                if printed.matches(&text.replace("\\n", "\n")).count() != count {
                    failures.push(format!("expected `{text}` {count} times in\n{printed}"));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_long_function_is_inlined_only_at_its_one_call() {
    let steps: String =
        (0..120).map(|it| format!("%v{} = mul i32 %v{it}, %v0\n", it + 1)).collect();
    for (attribute, calls, left) in [("", 1, 0), ("", 2, 2), ("alwaysinline", 2, 0)] {
        let text = format!(
            "define internal i32 @long(i32 %v0) {attribute} {{\n{steps}ret i32 %v120\n}}
            define void @caller(i32 %x) {{\n{}ret void\n}}",
            "call i32 @long(i32 %x)\n".repeat(calls)
        );
        assert_eq!(prepared(&text).matches("call i32 @long").count(), left, "{text}");
    }
}
