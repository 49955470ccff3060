//! Reads the YAML of an `.amdgpu_metadata` block.

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{Marker, TScalarStyle};

use super::lexer::{Parsed, fault};
use crate::metadata::Value;

const MAX_DEPTH: usize = 32;
/// Keys whose values are strings even where they look like numbers or truth values.
const TEXT_KEYS: [&str; 4] = [".name", ".symbol", ".type_name", ".language"];
const REQUIRED: [&str; 2] = ["amdhsa.version", "amdhsa.kernels"];

/// `start` is where `text` is in the source.
pub fn parse(text: &str, start: usize) -> Parsed<Value> {
    let refuse = |mark: &Marker, message: &str| {
        let line: usize =
            text.split_inclusive('\n').take(mark.line().saturating_sub(1)).map(str::len).sum();
        let at =
            start + line + text[line..].chars().take(mark.col()).map(char::len_utf8).sum::<usize>();
        fault(at..at, format!("invalid metadata: {message}"))
    };
    let mut parser = Parser::new_from_str(text);
    // The open collections: whether each is a map, and its items, or its keys and values in turn.
    let mut open: Vec<(bool, Vec<Value>)> = Vec::new();
    loop {
        let (event, mark) = match parser.next_token() {
            Ok(next) => next,
            Err(error) => return refuse(error.marker(), error.info()),
        };
        let value = match event {
            Event::MappingStart(..) | Event::SequenceStart(..) if open.len() < MAX_DEPTH => {
                open.push((matches!(event, Event::MappingStart(..)), Vec::new()));
                continue;
            }
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                return refuse(&mark, "it is nested too deeply");
            }
            Event::SequenceEnd => Value::List(open.pop().unwrap_or_default().1),
            Event::MappingEnd => {
                let (mut items, mut entries) =
                    (open.pop().unwrap_or_default().1.into_iter(), Vec::new());
                while let Some(key) = items.next() {
                    let (Value::Text(key), Some(value)) = (key, items.next()) else {
                        return refuse(&mark, "a key must be a string");
                    };
                    entries.push((key, value));
                }
                Value::map(entries)
            }
            Event::Scalar(scalar, style, _, tag) => {
                let wants_text = open.last().is_some_and(|(is_map, items)| match items.last() {
                    Some(Value::Text(key)) if items.len() % 2 == 1 => {
                        *is_map && TEXT_KEYS.contains(&&**key)
                    }
                    _ => *is_map && items.len() % 2 == 0,
                });
                let is_text = wants_text
                    || style != TScalarStyle::Plain
                    || tag.is_some_and(|tag| tag.suffix == "str");
                if is_text { scalar.into() } else { Value::from_scalar(&scalar) }
            }
            Event::Alias(_) => return refuse(&mark, "aliases are not supported"),
            Event::StreamEnd => return refuse(&mark, "it is empty"),
            _ => continue,
        };
        match (open.last_mut(), REQUIRED.iter().find(|key| value.get(key).is_none())) {
            (Some((_, items)), _) => items.push(value),
            (None, Some(key)) => {
                return fault(start..start, format!("invalid metadata: `{key}` is missing"));
            }
            (None, None) => return Ok(value),
        }
    }
}
