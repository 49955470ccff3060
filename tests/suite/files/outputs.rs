//! Compares what passes make of each case with the `.expected` file beside it.

use std::fmt::Write;
use std::{env, fs};

use wavec::{FileType, Options};

use super::directives::{self, Directive};
use super::{Kind, Language, TestFile, assembly, difference, paths};

struct Case<'a> {
    language: Language,
    text: &'a str,
    /// Those at the head of the file, and then its own.
    directives: Vec<Directive<'a>>,
}

/// Blank lines part the cases. A first paragraph of comments alone speaks for them all.
fn cases(file: &TestFile) -> Vec<Case<'_>> {
    let Kind::Outputs(language) = file.kind else { unreachable!() };
    let is_comment = |text: &&str| text.lines().all(|line| line.starts_with(';'));
    let mut paragraphs = file.text.trim_end().split("\n\n").peekable();
    let head = paragraphs.next_if(is_comment).unwrap_or_default();
    let case = |text| {
        assert!(!is_comment(&text), "{}: no code follows\n{text}", file.path.display());
        Case { language, text, directives: [head, text].map(Directive::all_in).concat() }
    };
    let cases: Vec<_> = paragraphs.map(case).collect();
    assert!(!cases.is_empty(), "{} has no case", file.path.display());
    cases
}

impl<'a> Case<'a> {
    fn get(&self, word: &str) -> Option<&'a str> {
        directives::last(&self.directives, word)
    }

    /// The name of its last function, or for assembly its first line.
    fn title(&self) -> &'a str {
        let name = |line: &'a str| match self.language {
            Language::Ir => line.strip_prefix("define")?.split('@').nth(1)?.split('(').next(),
            Language::MachineIr => line.split('"').nth(1).filter(|_| !line.starts_with([';', ' '])),
            Language::Assembly => None,
        };
        let first = self.text.lines().next().unwrap().trim_start_matches("; ");
        self.text.lines().rev().find_map(name).unwrap_or(first)
    }

    /// The pass that is under test, and whether it must change the case.
    fn subject(&self) -> Option<(&'a str, bool)> {
        let found = self.directives.iter().rfind(|it| matches!(it.word, "changes" | "keeps"));
        found.map(|it| (it.rest, it.word == "changes"))
    }

    fn passes(&self) -> Vec<&'a str> {
        let mut passes = self.get("passes").map_or(Vec::new(), |it| it.split(' ').collect());
        passes.extend(self.subject().map(|it| it.0).filter(|it| !passes.contains(it)));
        passes
    }

    fn passes_without(&self, subject: &str) -> Vec<&'a str> {
        let mut passes = self.passes();
        passes.retain(|&pass| pass != subject);
        // IR must still come as far.
        let earlier = wavec::passes().take_while(|pass| pass.name != subject);
        let needed = earlier.filter(|pass| !pass.is_optional).last().map(|pass| pass.name);
        passes.extend(needed.filter(|_| self.language == Language::Ir));
        passes
    }

    fn output(&self, passes: &[&str], options: &Options) -> Result<String, wavec::Error> {
        let text = match self.language {
            Language::Assembly => assembly::through(self.text, passes, options)?,
            Language::Ir if passes.is_empty() => self.compiled(options)?,
            Language::MachineIr if passes.is_empty() => {
                let functions = wavec_mir::Function::parse(self.text).unwrap();
                functions.iter().map(ToString::to_string).collect()
            }
            _ => wavec::run_pass(&passes.join(","), self.text.as_bytes(), options)?,
        };
        // A DAG's heading names the pass, so every pass would seem to change it.
        let lines = text.lines().filter(|it| !it.is_empty() && !it.starts_with("; DAG of "));
        Ok(lines.flat_map(|line| [line.trim_end(), "\n"]).collect())
    }

    fn compiled(&self, options: &Options) -> Result<String, wavec::Error> {
        let mut options = options.clone();
        options.file_type = FileType::Assembly;
        let text = String::from_utf8(wavec::compile_text(self.text, &options)?.bytes).unwrap();
        match options.stop_after.as_deref() {
            None => return Ok(code_of(self.title(), &text)),
            Some("shape-cfg") => wavec_prepare::check_prepared(&wavec::parse(&text)?)?,
            Some(_) => {}
        }
        Ok(text)
    }

    /// Gives its part of the `.expected` file, and notes each directive that does not hold.
    fn run(&self, options: &Options, faults: &mut Vec<String>) -> Result<String, wavec::Error> {
        let (passes, title) = (self.passes(), self.title());
        assert!(self.language == Language::Ir || !passes.is_empty(), "`{title}` names no pass");
        assert!(passes.is_empty() || options.stop_after.is_none(), "`{title}` has two ends");
        let output = self.output(&passes, options)?;
        for Directive { word, rest } in &self.directives {
            let count = output.matches(&rest.replace("\\n", "\n")).count();
            let holds = match *word {
                "has" => count > 0,
                "once" => count == 1,
                "lacks" => count == 0,
                _ => word.parse().ok().is_none_or(|wanted: usize| count == wanted),
            };
            faults.extend((!holds).then(|| format!("{title}: not `{word}: {rest}` in\n{output}")));
        }
        let mut before = None;
        if let Some((subject, changes)) = self.subject() {
            let without = self.output(&self.passes_without(subject), options)?;
            if changes == (without == output) {
                let verb = if changes { "keeps" } else { "changes" };
                let marked = difference::marked(&without, &output);
                faults.push(format!("{title}: `{subject}` {verb}\n{marked}"));
            }
            before = Some(without);
        }
        if self.language == Language::Assembly {
            before = Some(assembly::as_printed(self.text));
        }
        Ok(before.map_or(output.clone(), |before| difference::marked(&before, &output)))
    }
}

/// The instructions and block labels of one function of an assembly file.
fn code_of(function: &str, assembly: &str) -> String {
    let lines = assembly.split_once(&format!("\n{function}:\n")).unwrap().1.lines();
    let body = lines.take_while(|it| !it.contains(".size") && !it.contains(".amdhsa_kernel"));
    let code = body.filter(|line| !line.starts_with("\t."));
    code.map(|line| line.replace('\t', "  ") + "\n").collect()
}

#[test]
fn passes_give_the_expected_output() {
    let mut failures = String::new();
    for file in TestFile::all(|kind| matches!(kind, Kind::Outputs(_))) {
        let (mut parts, mut faults) = (Vec::new(), Vec::new());
        for case in cases(&file) {
            for options in directives::options(&case.directives, "gfx1100") {
                let Options { processor, features, .. } = &options;
                let target = case.get("processors").map(|_| format!(" ({processor}{features})"));
                let title = case.title().to_owned() + &target.unwrap_or_default();
                match case.run(&options, &mut faults) {
                    Ok(output) => parts.push(format!("== {title}\n{output}")),
                    Err(error) => faults.push(error.render(&title, case.text.as_bytes())),
                }
            }
        }
        let (path, output) = (file.path.with_extension("expected"), parts.join("\n"));
        let expected = fs::read_to_string(&path).unwrap_or_default();
        if faults.is_empty() && output != expected {
            if env::var("REFRESH").is_ok_and(|it| it == "1") {
                fs::write(path, output).unwrap();
            } else {
                let marked = difference::marked(&expected, &output);
                let shown = marked
                    .lines()
                    .filter(|it| it.starts_with(['+', '-']) || it.starts_with("  =="));
                let shown = Vec::from_iter(shown).join("\n");
                faults.push(format!("the output differs; REFRESH=1 accepts it\n{shown}"));
            }
        }
        for fault in faults {
            writeln!(failures, "{}: {fault}", file.path.display()).unwrap();
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn every_optional_pass_has_a_case_that_it_changes() {
    let files = TestFile::all(|kind| matches!(kind, Kind::Outputs(_)));
    let subjects: Vec<_> = files.iter().flat_map(cases).filter_map(|it| it.subject()).collect();
    let optional = wavec::passes().filter(|pass| pass.is_optional).map(|pass| pass.name);
    let untested: Vec<_> = optional.filter(|&name| !subjects.contains(&(name, true))).collect();
    assert!(untested.is_empty(), "these passes need a `; changes:` case: {untested:?}");
}

#[test]
fn each_expected_file_has_one_test() {
    let files = TestFile::all(|kind| matches!(kind, Kind::Outputs(_)));
    for path in paths().iter().filter(|it| it.extension().is_some_and(|it| it == "expected")) {
        let tests = files.iter().filter(|file| file.path.with_extension("expected") == *path);
        assert_eq!(tests.count(), 1, "{}", path.display());
    }
}
