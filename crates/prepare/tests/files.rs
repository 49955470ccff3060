//! Prepares each module of `files/*.ll`. Blank lines part the modules, and `; N: text` says how many
//! times the result holds the text. What the results compute is tested by running them, in the
//! project's `tests/run`.

use std::path::Path;

#[test]
fn modules_are_prepared_as_they_say() {
    let subtarget = wavec_target::Subtarget::new("gfx1100", "").unwrap();
    let mut failures = Vec::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").read_dir().unwrap() {
        for case in std::fs::read_to_string(entry.unwrap().path()).unwrap().split("\n\n") {
            let mut module = wavec_ir::parse(case.as_bytes()).expect(case);
            wavec_ir::verify(&module).expect(case);
            let check = |pass, module: &_, _| {
                wavec_ir::verify(module)
                    .unwrap_or_else(|error| panic!("{pass}: {error} in\n{module}"))
            };
            wavec_prepare::prepare(&mut module, &subtarget, &|_| true, &mut { check }).unwrap();
            wavec_prepare::check_prepared(&module).expect(case);
            let directives =
                case.lines().filter_map(|line| line.strip_prefix("; ")?.split_once(": "));
            let counts: Vec<_> = directives
                .filter_map(|(count, text)| Some((count.parse::<usize>().ok()?, text)))
                .collect();
            assert!(!counts.is_empty(), "nothing is expected of\n{case}");
            for (count, text) in counts {
                let printed = module.to_string();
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
    let subtarget = wavec_target::Subtarget::new("gfx1100", "").unwrap();
    for (attribute, calls, left) in [("", 1, 0), ("", 2, 2), ("alwaysinline", 2, 0)] {
        let text = format!(
            "define internal i32 @long(i32 %v0) {attribute} {{\n{steps}ret i32 %v120\n}}
            define void @caller(i32 %x) {{\n{}ret void\n}}",
            "call i32 @long(i32 %x)\n".repeat(calls)
        );
        let mut module = wavec_ir::parse(text.as_bytes()).unwrap();
        wavec_prepare::prepare(&mut module, &subtarget, &|_| true, &mut |_, _, _| ()).unwrap();
        assert_eq!(module.to_string().matches("call i32 @long").count(), left, "{text}");
    }
}
