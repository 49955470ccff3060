//! Conditions, repetitions and macros.
//!
//! An expansion is a text of its own, read by the same assembler. A fault in one is reported at the
//! outermost line that asked for it.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::lexer::{Cursor, Kind, Parsed, fault, split_line};
use super::{Assembler, Text};

const MAX_DEPTH: usize = 32;
/// The most text that all expansions together may make.
const MAX_EXPANDED_BYTES: usize = 1 << 26;

const CONDITIONS: [&str; 5] = [".if", ".ifdef", ".ifndef", ".ifeq", ".ifne"];
const REPETITIONS: [&str; 3] = [".rept", ".rep", ".irp"];

struct Macro {
    /// Each parameter's name and default.
    parameters: Vec<(String, String)>,
    body: String,
}

#[derive(Default)]
pub struct Macros {
    defined: FxHashMap<String, Rc<Macro>>,
    /// For each open condition, whether one of its arms has been taken, and where it starts.
    conditions: Vec<(bool, Range<usize>)>,
    depth: usize,
    expansions: usize,
    expanded_bytes: usize,
}

impl Macros {
    /// Reports the conditions that are still open, beyond the first `outer`.
    pub fn close(&mut self, outer: usize) -> Parsed<()> {
        let first = self.conditions.drain(outer.min(self.conditions.len())..).next();
        first.map_or(Ok(()), |(_, span)| fault(span, "`.endif` is missing"))
    }
}

impl Assembler {
    /// Handles the statement if it is a condition, a repetition or a macro, and says whether it was.
    pub(super) fn expands(&mut self, cursor: &mut Cursor) -> Parsed<bool> {
        let mut rest = *cursor;
        let token = rest.advance();
        match token.text {
            name if CONDITIONS.contains(&name) => {
                self.macros.conditions.push((false, self.locate(token.span())));
                self.choose_arm(name, &mut rest)?;
            }
            ".elseif" | ".else" | ".endif" if self.macros.conditions.is_empty() => {
                return fault(token.span(), "no `.if` is open");
            }
            ".elseif" | ".else" => self.choose_arm(token.text, &mut rest)?,
            ".endif" => drop(self.macros.conditions.pop()),
            ".error" => return fault(token.span(), String::from_utf8_lossy(&rest.string()?)),
            ".macro" => {
                let body = self.block(token.span(), &[".macro"], &[".endm", ".endmacro"])?;
                let name = rest.symbol_name()?;
                let parameters = self.arguments(&mut rest).into_iter().map(|parameter| {
                    let (name, default) = parameter.split_once('=').unwrap_or((&parameter, ""));
                    (name.trim_end_matches(":req").trim().to_owned(), default.trim().to_owned())
                });
                if self
                    .macros
                    .defined
                    .insert(name, Rc::new(Macro { parameters: parameters.collect(), body }))
                    .is_some()
                {
                    return fault(token.span(), "the macro is already defined");
                }
            }
            ".purgem" => drop(self.macros.defined.remove(&rest.symbol_name()?)),
            ".rept" | ".rep" => {
                let body = self.block(token.span(), &REPETITIONS, &[".endr"])?;
                let count = self.symbols.bounded(&mut rest, 0, MAX_EXPANDED_BYTES as i64)?;
                (0..count).try_for_each(|_| self.expand(&body, &[], token.span()))?;
            }
            ".irp" => {
                let body = self.block(token.span(), &REPETITIONS, &[".endr"])?;
                let name = rest.symbol_name()?;
                for value in self.arguments(&mut rest) {
                    self.expand(&body, &[(name.clone(), value)], token.span())?;
                }
            }
            name => match self.macros.defined.get(name).cloned() {
                Some(called) => self.call(&called, &mut rest, token.span())?,
                None => return Ok(false),
            },
        }
        rest.finish().map(|()| true)
    }

    /// Enters the arm that `directive` starts, or else skips to the next arm.
    fn choose_arm(&mut self, directive: &str, cursor: &mut Cursor) -> Parsed<()> {
        let holds = match directive {
            _ if self.macros.conditions.last().is_some_and(|condition| condition.0) => Ok(false),
            ".else" => Ok(true),
            ".ifdef" | ".ifndef" => cursor.symbol_name().map(|name| {
                let index = self.symbols.named(&name) as usize;
                self.symbols.entries[index].is_defined() == (directive == ".ifdef")
            }),
            _ => self.symbols.number(cursor).map(|value| (value == 0) == (directive == ".ifeq")),
        };
        match (&holds, self.macros.conditions.last_mut()) {
            (Ok(true), Some(condition)) => condition.0 = true,
            _ => {
                cursor.skip_rest();
                self.text.next_line = self
                    .find(&CONDITIONS, &[".endif"], &[".else", ".elseif"])
                    .map_or(self.text.source.len(), |line| line.start);
            }
        }
        holds.map(drop)
    }

    /// The next line that starts with one of `closers` or `stops`, outside nested blocks.
    fn find(&self, openers: &[&str], closers: &[&str], stops: &[&str]) -> Option<Range<usize>> {
        let (mut start, mut depth, mut tokens) = (self.text.next_line, 0, Vec::new());
        while start < self.text.source.len() {
            let end = split_line(&self.text.source, start, &mut tokens);
            match tokens[0].text {
                first if depth == 0 && (closers.contains(&first) || stops.contains(&first)) => {
                    return Some(start..end);
                }
                first if closers.contains(&first) => depth -= 1,
                first => depth += usize::from(openers.contains(&first)),
            }
            start = end;
        }
        None
    }

    /// Takes the lines up to the one that closes a block.
    fn block(&mut self, span: Range<usize>, openers: &[&str], closers: &[&str]) -> Parsed<String> {
        let (start, last) = (self.text.next_line, self.find(openers, closers, &[]));
        self.text.next_line = last.as_ref().map_or(self.text.source.len(), |line| line.end);
        last.map_or_else(
            || fault(span, format!("`{}` is missing", closers[0])),
            |line| Ok(self.text.source[start..line.start].into()),
        )
    }

    /// The rest of the statement, split at commas, and at spaces that no operator is next to.
    fn arguments(&self, cursor: &mut Cursor) -> Vec<String> {
        let (mut arguments, mut depth, mut previous) = (Vec::<Range<usize>>::new(), 0usize, None);
        cursor.eat(",");
        while !cursor.is_at_end() {
            let token = cursor.advance();
            let is_operator = |text: &str| text.starts_with(|c| "+-*/%<>=!&|^".contains(c));
            let is_apart = |(end, text): (usize, &str)| {
                end < token.start && !is_operator(text) && !is_operator(token.text)
            };
            match (token.text, arguments.last_mut()) {
                (",", _) if depth == 0 => {
                    arguments.extend(previous.take().is_none().then_some(0..0))
                }
                (_, Some(last))
                    if previous.is_some_and(|previous| depth > 0 || !is_apart(previous)) =>
                {
                    last.end = token.span().end
                }
                _ => arguments.push(token.span()),
            }
            if token.kind == Kind::Punctuation {
                depth = (depth + usize::from("([".contains(token.text)))
                    .saturating_sub(")]".contains(token.text).into());
            }
            if token.text != "," || depth > 0 {
                previous = Some((token.span().end, token.text));
            }
        }
        arguments
            .into_iter()
            .map(|span| self.text.source[span].trim_matches('"').to_owned())
            .collect()
    }

    fn call(&mut self, called: &Macro, cursor: &mut Cursor, span: Range<usize>) -> Parsed<()> {
        let mut values = called.parameters.clone();
        for (position, argument) in self.arguments(cursor).into_iter().enumerate() {
            let named = argument.split_once('=').and_then(|(name, value)| {
                Some((values.iter().position(|known| known.0 == name.trim())?, value))
            });
            let (index, value) = named.unwrap_or((position, &argument));
            match values.get_mut(index) {
                Some(_) if value.is_empty() => {}
                Some(parameter) => parameter.1 = value.trim().to_owned(),
                None => return fault(span, "the macro has fewer parameters than this"),
            }
        }
        self.macros.expansions += 1;
        self.expand(&called.body, &values, span)
    }

    /// Reads `body`, with `\name` replaced by its value, `\@` by a number and `\()` by nothing.
    fn expand(
        &mut self,
        body: &str,
        values: &[(String, String)],
        span: Range<usize>,
    ) -> Parsed<()> {
        let (mut source, mut rest, serial) =
            (String::new(), body, self.macros.expansions.saturating_sub(1).to_string());
        while let Some((before, after)) =
            rest.split_once('\\').filter(|_| source.len() <= MAX_EXPANDED_BYTES)
        {
            let name = after
                .split(|c: char| !c.is_ascii_alphanumeric() && !"_$.".contains(c))
                .next()
                .unwrap_or_default();
            let (replacement, used) = match values.iter().find(|value| value.0 == name) {
                Some((_, value)) => (value.as_str(), name.len()),
                None if after.starts_with("()") => ("", 2),
                None if after.starts_with('@') => (serial.as_str(), 1),
                None => ("\\", 0),
            };
            source.extend([before, replacement]);
            rest = &after[used..];
        }
        source += rest;
        self.macros.expanded_bytes += source.len() + 1;
        if self.macros.depth >= MAX_DEPTH || self.macros.expanded_bytes > MAX_EXPANDED_BYTES {
            return fault(span, "the expansion is nested too deeply, or too long");
        }
        let inner = Text { source: source.into(), next_line: 0, origin: Some(self.locate(span)) };
        let (outer, open) =
            (std::mem::replace(&mut self.text, inner), self.macros.conditions.len());
        self.macros.depth += 1;
        // One fault ends every expansion around it, which would only repeat it.
        let result = self.read(|_, failure| Err(failure));
        self.macros.depth -= 1;
        self.text = outer;
        let closed = self.macros.close(open);
        result.and(closed)
    }
}
