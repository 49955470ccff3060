//! Reads the cases that are written for the rules.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use crate::names::files;
use crate::parse::{self, Tree};

pub struct Case {
    /// The rule as the trace names it.
    pub rule: String,
    /// Whether the rule must fire or must not; either will do if this is nothing.
    pub fires: Option<bool>,
    pub text: String,
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// `text` once for each choice from its lists in braces.
fn alternatives(text: &str) -> Vec<String> {
    let Some((before, rest)) = text.split_once('{') else { return vec![text.to_owned()] };
    let (choices, after) = rest.split_once('}').expect("a brace is not closed");
    choices.split(',').flat_map(|it| alternatives(&format!("{before}{it}{after}"))).collect()
}

/// The cases of a line that starts with `fires` or `misses`.
fn cases_of(rule: &str, line: &str) -> Vec<Case> {
    assert!(parse::is_case(line), "{rule}: expected `fires` or `misses` in `{line}`");
    let (verb, text) = line.split_once(' ').unwrap();
    let case = |text| Case { rule: rule.to_owned(), fires: Some(verb == "fires"), text };
    alternatives(text.trim()).into_iter().map(case).collect()
}

pub fn in_folder(folder: &str) -> Vec<Case> {
    let files = files(folder, "txt");
    let cases = |line: &str| {
        let (rule, rest) = line.split_once(' ').unwrap_or((line, ""));
        cases_of(rule, rest.trim())
    };
    files.iter().flat_map(|(_, text)| lines(text)).flat_map(cases).collect()
}

/// The cases of one bank's patterns. A pattern without a `fires` line is its own case. One with
/// conditions also runs on operands that are not made to meet them.
pub fn of_patterns(scalar: bool) -> Vec<Case> {
    let mut cases = Vec::new();
    for (path, text) in files("crates/isel/patterns", "txt") {
        let rules = parse::file(&path.file_name().unwrap().to_string_lossy(), &text).unwrap();
        for rule in rules.into_iter().filter(|rule| rule.scalar == scalar) {
            let (number, ty) = rule.origin.split_once(':').unwrap().1.split_once('.').unwrap();
            let below = text.lines().skip(number.parse().unwrap()).map(str::trim);
            let own = below.take_while(|line| parse::is_case(line));
            let own: Vec<_> =
                own.flat_map(|line| cases_of(&rule.origin, &line.replace('$', ty))).collect();
            let shape = Tree::List(rule.shape);
            let case = |fires, test: fn(&str) -> Option<String>| Case {
                rule: rule.origin.clone(),
                fires,
                text: written(&shape, test),
            };
            let exact = case(Some(true), |test| Some(test.to_owned()));
            let probe = case(None, one_bit_wider);
            let is_own_case = !own.iter().any(|case| case.fires == Some(true));
            if probe.text != exact.text || rule.condition.is_some() && !is_own_case {
                cases.push(probe);
            }
            cases.extend(is_own_case.then_some(exact));
            cases.extend(own);
        }
    }
    cases
}

/// The range just beyond one such as `fits_u16`; nothing for any other test.
fn one_bit_wider(test: &str) -> Option<String> {
    let (sign, bits) = test.strip_prefix("fits_")?.split_at(1);
    Some(format!("{sign}{}", bits.parse::<u32>().ok()? + 1))
}

/// A pattern's left side as a case, with what `test` makes of each predicate.
fn written(tree: &Tree, test: fn(&str) -> Option<String>) -> String {
    match tree {
        Tree::Word(text) | Tree::Expression(text) => {
            let mut parts = text.split(':').filter(|&part| part != "once");
            let name = parts.next().unwrap().to_lowercase();
            parts.filter_map(test).fold(name, |word, test| format!("{word}:{test}"))
        }
        Tree::List(items) => {
            format!("({})", items.iter().map(|it| written(it, test)).collect::<Vec<_>>().join(" "))
        }
    }
}

/// The operations that `forms.txt` defines by others: their parameters and their meaning.
pub struct Forms(HashMap<String, (Vec<String>, String)>);

impl Forms {
    pub fn read() -> Self {
        let form = |line: &str| {
            let (head, meaning) = line.split_once(" = ").expect("a form needs ` = `");
            let mut words = head.trim().trim_matches(['(', ')']).split(' ').map(str::to_owned);
            (words.next().unwrap(), (words.collect(), meaning.to_owned()))
        };
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rules/forms.txt");
        Self(lines(&fs::read_to_string(path).unwrap()).map(form).collect())
    }

    /// What `name` in the type `ty` stands for, if it is a form.
    pub fn expand(&self, name: &str, ty: &str, operands: &[Tree]) -> Option<Tree> {
        let (parameters, meaning) = self.0.get(&format!("{name}.{ty}")).or(self.0.get(name))?;
        assert_eq!(parameters.len(), operands.len(), "operands of `{name}`");
        let mut tree = parse::trees(&mut meaning.replace('$', ty).as_str()).unwrap().remove(0);
        let mut pending = vec![&mut tree];
        while let Some(tree) = pending.pop() {
            let is_it = |name: &String| matches!(tree, Tree::Word(word) if word == name);
            match (parameters.iter().position(is_it), tree) {
                (Some(index), tree) => *tree = operands[index].clone(),
                (None, Tree::List(items)) => pending.extend(&mut items[1..]),
                _ => {}
            }
        }
        Some(tree)
    }
}
