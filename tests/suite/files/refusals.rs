//! Compiles the modules of `tests/refuse`, each of which must fail as it says.

use wavec::Options;

use super::directives::Directive;
use super::{Kind, TestFile};

/// A file holds several modules, each after the `; error:` line that describes its refusal.
#[test]
fn bad_input_is_refused_by_name_at_its_line() {
    for file in TestFile::all(|kind| kind == Kind::Refusals) {
        let count = Directive::all_in(&file.text).len();
        assert!(count > 0 && count == file.text.matches("; error: ").count(), "{:?}", file.path);
        for module in file.text.split("; error: ").skip(1) {
            let (expected, text) = module.split_once('\n').unwrap();
            let error = wavec::compile_text(text, &Options::new("gfx1100")).expect_err(expected);
            assert!(error.message().contains(expected), "`{error}` should say `{expected}`");
            let marked = text
                .lines()
                .position(|line| line.ends_with("; here"))
                .map(|index| index as u32 + 1);
            assert_eq!(
                error.line_column(text.as_bytes()).map(|place| place.0),
                marked,
                "{expected}"
            );
        }
    }
}

#[test]
fn assembly_that_overwrites_the_scratch_resource_is_refused() {
    let text = r#"define void @f() {
        call void asm sideeffect "s_mov_b64 s[2:3], 0", "~{s2},~{s3}"()
        ret void
    }"#;
    let error = wavec::compile_text(text, &Options::new("gfx900")).unwrap_err();
    assert!(error.message().contains("scratch resource"), "{error}");
}
