//! Turns rules into a `match` on the root, with each rule's tests nested inside its arm.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::parse::{Rule, Tree};

/// The code of one rule: each test opens a brace.
#[derive(Default)]
struct Code {
    tests: Vec<String>,
    values: Vec<String>,
    constants: Vec<String>,
    instructions: Vec<String>,
    /// Whether anything is asked of the operands.
    is_special: bool,
}

pub fn tree(rules: &[Rule]) -> String {
    let mut arms = BTreeMap::<String, String>::new();
    let mut scalar_forms = BTreeMap::<String, Vec<String>>::new();
    for rule in rules {
        let (op, ty, _) = head(&rule.shape, "");
        let mut code = Code::default();
        code.operands(&rule.shape, "root", &ty);
        code.tests.extend(rule.condition.iter().map(|condition| format!("if {condition}")));
        let action = code.action(&rule.result, "Some(def)");
        let available: Vec<_> =
            code.instructions.iter().map(|name| format!("op::{name}.is_available(st)")).collect();
        let available = if available.is_empty() { "true".into() } else { available.join(" && ") };
        if rule.scalar && !code.is_special && rule.condition.is_none() {
            scalar_forms
                .entry(format!("(Op::{op}, Ty::{ty})"))
                .or_default()
                .push(available.clone());
        }
        let arm = arms.entry(format!("({}, Op::{op}, Ty::{ty})", rule.scalar)).or_default();
        code.tests.push(format!("if {available}"));
        code.tests.iter().for_each(|test| _ = writeln!(arm, "{test} {{"));
        _ = writeln!(arm, "{action}; return Some({:?});", rule.origin);
        _ = writeln!(arm, "{}", "}".repeat(code.tests.len()));
    }
    let mut out = String::from(
        "pub(crate) fn select(s: &mut Selector, root: Value, scalar: bool, def: Def)\
         -> Option<&'static str> {\n\
         let (dag, st) = (s.dag, s.subtarget);\n\
         match (scalar, dag.op(root), dag.node(root).ty) {\n",
    );
    arms.iter().for_each(|(key, arm)| _ = writeln!(out, "{key} => {{\n{arm}}}"));
    out += "_ => {}\n}\nNone\n}\n";
    out += "pub(crate) fn has_scalar_form(op: Op, ty: Ty, st: &Subtarget) -> bool {\n";
    out += "match (op, ty) {\n";
    scalar_forms.iter().for_each(|(key, any)| _ = writeln!(out, "{key} => {},", any.join(" || ")));
    out + "_ => false,\n}\n}\n"
}

/// The operation, type and tests of a node in a shape.
fn head<'a>(shape: &'a [Tree], outer_type: &str) -> (&'a str, String, Vec<&'a str>) {
    let Some(Tree::Word(word)) = shape.first() else { panic!("a node starts with its operation") };
    let mut parts = word.split(':');
    let name = parts.next().unwrap_or_default();
    let (op, ty) = name.split_once('.').unwrap_or((name, outer_type));
    (op, ty.to_uppercase(), parts.collect())
}

fn is_number(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit() || first == '-')
}

fn number_bits(word: &str, ty: &str) -> String {
    if word.contains('.') {
        format!("float_bits(Ty::{ty}, {word})")
    } else {
        format!("{word}_i64 as u64 & Ty::{ty}.mask()")
    }
}

impl Code {
    fn operands(&mut self, shape: &[Tree], node: &str, ty: &str) {
        let names: Vec<_> = (1..shape.len()).map(|index| format!("{node}_{index}")).collect();
        let is_name = |tree: &Tree| matches!(tree, Tree::Word(word) if word.chars().all(|c| c.is_ascii_alphabetic()));
        let names_only = shape[1..].iter().take(2).all(is_name) && node == "root";
        self.tests.push(format!(
            "for [{}] in orders(dag, {node}, {})",
            names.join(", "),
            !names_only
        ));
        for (operand, name) in shape[1..].iter().zip(&names) {
            self.is_special |= !is_name(operand);
            self.operand(operand, name, ty);
        }
    }

    fn operand(&mut self, operand: &Tree, value: &str, ty: &str) {
        let tests = match operand {
            Tree::List(shape) => {
                let (op, ty, tests) = head(shape, ty);
                self.tests.push(format!("if is(dag, {value}, Op::{op}, Ty::{ty})"));
                self.operands(shape, value, &ty);
                tests
            }
            Tree::Word(word) => {
                let mut parts = word.split(':');
                let test = self.leaf(parts.next().unwrap_or_default(), value, ty);
                self.tests.push(test);
                parts.collect()
            }
            Tree::Expression(text) => panic!("`{{{text}}}` is no shape"),
        };
        self.tests.extend(tests.iter().map(|test| format!("if s.{test}({value})")));
    }

    fn leaf(&mut self, name: &str, value: &str, ty: &str) -> String {
        if is_number(name) {
            format!("if dag.is_constant({value}, {})", number_bits(name, ty))
        } else if let Some(name) = name.strip_prefix('#') {
            self.constants.push(name.to_owned());
            format!("if let Some({name}) = dag.as_constant({value})")
        } else if self.values.iter().any(|known| known == name) {
            format!("if {name} == {value}")
        } else {
            self.values.push(name.to_owned());
            format!("if let {name} = {value}")
        }
    }

    fn action(&mut self, result: &[Tree], def: &str) -> String {
        let Some(Tree::Word(name)) = result.first() else { panic!("a result starts with a name") };
        let (mut sources, mut changes) = (Vec::new(), String::new());
        for tree in &result[1..] {
            match tree {
                Tree::Word(word) if word.starts_with('+') => {
                    let (field, value) = word[1..].split_once('=').unwrap_or((&word[1..], "true"));
                    _ = write!(changes, "mods.{field} = {value}; ");
                }
                _ => sources.push(self.source(tree)),
            }
        }
        let sources = format!("let sources = [{}];", sources.join(", "));
        if let Some(method) = name.strip_prefix('@') {
            return format!("{{ {sources} s.{method}(def, sources) }}");
        }
        let name = name.to_uppercase();
        self.instructions.push(name.clone());
        format!(
            "{{ {sources} let mut mods = plain(op::{name}); {changes}\
             s.instruction(op::{name}, mods, {def}, &sources) }}"
        )
    }

    fn source(&mut self, tree: &Tree) -> String {
        match tree {
            Tree::List(inner) => format!("Source::Operand({})", self.action(inner, "None")),
            Tree::Expression(text) => format!("Source::Bits(({text}) as u64)"),
            Tree::Word(word) if is_number(word) => format!("Source::Bits({word}_i64 as u64)"),
            Tree::Word(word) if self.constants.contains(word) => format!("Source::Bits({word})"),
            Tree::Word(word) => match word.split_once('.') {
                Some((value, half)) => {
                    format!("s.dword(Source::Value({value}), {})", u32::from(half == "hi"))
                }
                None => format!("Source::Value({word})"),
            },
        }
    }
}
