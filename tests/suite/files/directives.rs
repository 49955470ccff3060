//! A directive is a comment line whose first word ends in a colon.

use wavec::Options;

use super::{Kind, Language};

#[derive(Clone, Copy)]
pub struct Directive<'a> {
    pub word: &'a str,
    pub rest: &'a str,
}

impl<'a> Directive<'a> {
    pub fn on(line: &'a str) -> Option<Self> {
        let (word, rest) = line.trim_start().strip_prefix(';')?.trim_start().split_once(':')?;
        let is_word = word.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
        is_word.then(|| Self { word, rest: rest.strip_prefix(' ').unwrap_or(rest) })
    }

    pub fn all_in(text: &'a str) -> Vec<Self> {
        text.lines().filter_map(Self::on).collect()
    }

    fn suits(self, kind: Kind) -> bool {
        let Kind::Outputs(language) = kind else {
            return match self.word {
                "processors" | "launch" | "in" | "out" | "value" => kind == Kind::Kernels,
                word => word == "error" && kind == Kind::Refusals,
            };
        };
        match self.word {
            "passes" | "changes" | "keeps" | "has" | "once" | "lacks" => true,
            "processors" => language != Language::MachineIr,
            "max-vgprs" | "max-sgprs" => language != Language::Assembly,
            "stop-after" => language == Language::Ir,
            count => count.parse::<usize>().is_ok(),
        }
    }
}

/// The line and the word of a directive that a file of this kind would ignore.
pub fn first_unknown(text: &str, kind: Kind) -> Option<(usize, &str)> {
    let mut found = (1..).zip(text.lines()).filter_map(|(at, it)| Some((at, Directive::on(it)?)));
    found.find(|(_, it)| !it.suits(kind)).map(|(line, it)| (line, it.word))
}

/// What the last directive with this word says.
pub fn last<'a>(directives: &[Directive<'a>], word: &str) -> Option<&'a str> {
    directives.iter().rfind(|it| it.word == word).map(|it| it.rest)
}

/// The options for each processor that the directives name, or else that `default` does.
pub fn options(directives: &[Directive], default: &str) -> Vec<Options> {
    let number = |word| last(directives, word).map(|it| it.parse().expect(word));
    let options = |target: &str| {
        let (processor, features) = target.split_once(',').unwrap_or((target, ""));
        let mut options = Options::new(processor);
        (options.features, options.verify) = (features.to_owned(), true);
        (options.max_vgprs, options.max_sgprs) = (number("max-vgprs"), number("max-sgprs"));
        options.stop_after = last(directives, "stop-after").map(Into::into);
        options
    };
    last(directives, "processors").unwrap_or(default).split(' ').map(options).collect()
}

#[test]
fn a_misspelt_or_misplaced_directive_is_found() {
    let outputs = Kind::Outputs(Language::Ir);
    assert_eq!(first_unknown("; Prose with a colon: yes\n; has: a\n; 2: b", outputs), None);
    assert_eq!(first_unknown("; has: a\n  ;lakcs:b", outputs), Some((2, "lakcs")));
    assert_eq!(first_unknown("; out: i32 1", outputs), Some((1, "out")));
    assert_eq!(first_unknown("; out: i32 1\n; has: a", Kind::Kernels), Some((2, "has")));
}
