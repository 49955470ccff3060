//! Reads the lines of a pattern file into trees.

#[derive(Clone)]
pub enum Tree {
    Word(String),
    /// Rust text that stood in braces.
    Expression(String),
    List(Vec<Tree>),
}

pub struct Rule {
    /// The file, line and type.
    pub origin: String,
    pub scalar: bool,
    pub shape: Vec<Tree>,
    pub condition: Option<String>,
    pub result: Vec<Tree>,
}

pub fn file(name: &str, text: &str) -> Result<Vec<Rule>, String> {
    let (mut rules, mut scalar) = (Vec::new(), false);
    for (index, line) in text.lines().map(str::trim).enumerate() {
        let origin = format!("{name}:{}", index + 1);
        match line {
            "[scalar]" | "[vector]" => scalar = line == "[scalar]",
            _ if line.is_empty() || line.starts_with('#') || is_case(line) => {}
            _ => {
                let root = line.split([' ', ')']).next().unwrap_or_default();
                let (_, types) = root.split_once('.').ok_or(format!("{origin}: no type"))?;
                for ty in types.split('|') {
                    let line = line.replacen(types, ty, 1).replace('$', ty);
                    let rule = rule(&format!("{origin}.{ty}"), scalar, &line);
                    rules.push(rule.ok_or(format!("{origin}: expected `(shape) => result`"))?);
                }
            }
        }
    }
    Ok(rules)
}

/// Whether a line tests the pattern above it. `tests/rules` reads those.
pub fn is_case(line: &str) -> bool {
    line.starts_with("fires ") || line.starts_with("misses ")
}

fn rule(origin: &str, scalar: bool, line: &str) -> Option<Rule> {
    let (mut left, mut right) = line.split_once("=>")?;
    let mut left = trees(&mut left)?.into_iter();
    let Tree::List(shape) = left.next()? else { return None };
    let condition = match (left.next(), left.next()) {
        (None, _) => None,
        (Some(Tree::Word(word)), Some(Tree::Expression(text))) if word == "if" => Some(text),
        _ => return None,
    };
    Some(Rule { origin: origin.to_owned(), scalar, shape, condition, result: trees(&mut right)? })
}

/// Reads up to a closing parenthesis or the end.
pub fn trees(text: &mut &str) -> Option<Vec<Tree>> {
    let mut items = Vec::new();
    loop {
        *text = text.trim_start();
        if text.is_empty() || text.starts_with(')') {
            return Some(items);
        } else if let Some(rest) = text.strip_prefix('(') {
            *text = rest;
            items.push(Tree::List(trees(text)?));
            *text = text.strip_prefix(')')?;
        } else if let Some(rest) = text.strip_prefix('{') {
            let (expression, rest) = rest.split_once('}')?;
            items.push(Tree::Expression(expression.to_owned()));
            *text = rest;
        } else {
            let (word, rest) = text.split_at(text.find([' ', ')']).unwrap_or(text.len()));
            items.push(Tree::Word(word.to_owned()));
            *text = rest;
        }
    }
}
