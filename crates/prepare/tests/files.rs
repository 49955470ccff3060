//! Prepares each module of `files/*.ll`. Blank lines part the modules, and `; N: text` says how many
//! times the result holds the text. What the results compute is tested by running them, in the
//! project's `tests/run`.

use std::path::Path;

#[test]
fn modules_are_prepared_as_they_say() {
    let subtarget = wavec_target::Subtarget::new("gfx1100", "").unwrap();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").read_dir().unwrap() {
        for case in std::fs::read_to_string(entry.unwrap().path()).unwrap().split("\n\n") {
            let mut module = wavec_ir::parse(case.as_bytes()).expect(case);
            wavec_ir::verify(&module).expect(case);
            let check = |pass, module: &_, _| {
                wavec_ir::verify(module)
                    .unwrap_or_else(|error| panic!("{pass}: {error} in\n{module}"))
            };
            wavec_prepare::prepare(&mut module, &subtarget, &|_| true, &mut { check });
            wavec_prepare::check_prepared(&module).expect(case);
            let directives =
                case.lines().filter_map(|line| line.strip_prefix("; ")?.split_once(": "));
            let counts: Vec<_> = directives
                .filter_map(|(count, text)| Some((count.parse::<usize>().ok()?, text)))
                .collect();
            assert!(!counts.is_empty(), "nothing is expected of\n{case}");
            for (count, text) in counts {
                assert_eq!(
                    module.to_string().matches(text).count(),
                    count,
                    "`{text}` in\n{module}"
                );
            }
        }
    }
}
