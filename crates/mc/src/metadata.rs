//! The metadata note: a tree that is MessagePack in an object and YAML in assembly.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};

use rmp::encode::{self, ByteBuf};

pub type Text = Cow<'static, str>;

/// Readers bound a tree's depth, so walking one may recurse.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Number(i128),
    Text(Text),
    List(Vec<Value>),
    /// Sorted by key: see [`Value::map`].
    Map(Vec<(Text, Value)>),
}

impl Value {
    pub fn map(mut entries: Vec<(Text, Value)>) -> Self {
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Self::Map(entries)
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        let Self::Map(entries) = self else { return None };
        entries.iter().find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    /// What an untagged YAML scalar means.
    pub fn from_scalar(text: &str) -> Self {
        let hex =
            text.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16).map(i128::from));
        let fits = |number: &i128| (i64::MIN.into()..=u64::MAX.into()).contains(number);
        match (text, hex.unwrap_or_else(|| text.parse()).ok().filter(fits)) {
            (
                "true" | "True" | "TRUE" | "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON",
                _,
            ) => Self::Bool(true),
            (
                "false" | "False" | "FALSE" | "n" | "N" | "no" | "No" | "NO" | "off" | "Off"
                | "OFF",
                _,
            ) => Self::Bool(false),
            (_, Some(number)) => Self::Number(number),
            (_, None) => Self::Text(text.to_owned().into()),
        }
    }

    pub fn to_message_pack(&self) -> Vec<u8> {
        let mut out = ByteBuf::with_capacity(1024);
        self.pack(&mut out);
        out.into_vec()
    }

    fn pack(&self, out: &mut ByteBuf) {
        // Writing to a `ByteBuf` cannot fail.
        match self {
            Self::Bool(value) => encode::write_bool(out, *value).ok(),
            Self::Number(value @ 0..) => encode::write_uint(out, *value as u64).ok().map(drop),
            Self::Number(value) => encode::write_sint(out, *value as i64).ok().map(drop),
            Self::Text(text) => encode::write_str(out, text).ok(),
            Self::List(items) => encode::write_array_len(out, items.len() as u32).ok().map(|_| {
                items.iter().for_each(|item| item.pack(out));
            }),
            Self::Map(entries) => encode::write_map_len(out, entries.len() as u32).ok().map(|_| {
                for (key, value) in entries {
                    encode::write_str(out, key).ok();
                    value.pack(out);
                }
            }),
        };
    }

    /// Writes the value from the current column on. Its further lines start with `indent` spaces.
    fn write_yaml(&self, f: &mut Formatter, indent: usize) -> fmt::Result {
        let margin = |index: usize| if index == 0 { 0 } else { indent };
        match self {
            Self::Bool(value) => writeln!(f, "{value}"),
            Self::Number(value) => writeln!(f, "{value}"),
            Self::Text(text) => writeln!(f, "{}", Scalar(text)),
            Self::List(items) if items.is_empty() => writeln!(f, "[]"),
            Self::Map(entries) if entries.is_empty() => writeln!(f, "{{}}"),
            Self::List(items) => items.iter().enumerate().try_for_each(|(index, item)| {
                write!(f, "{:1$}- ", "", margin(index))?;
                item.write_yaml(f, indent + 2)
            }),
            Self::Map(entries) => {
                entries.iter().enumerate().try_for_each(|(index, (key, value))| {
                    write!(f, "{:1$}{2}:", "", margin(index), Scalar(key))?;
                    match value {
                        Self::List(items) if !items.is_empty() => {
                            write!(f, "\n{:1$}", "", indent + 2)
                        }
                        Self::Map(inner) if !inner.is_empty() => {
                            write!(f, "\n{:1$}", "", indent + 2)
                        }
                        _ => write!(f, "{:1$}", "", 16usize.saturating_sub(key.len()).max(1)),
                    }?;
                    value.write_yaml(f, indent + 2)
                })
            }
        }
    }
}

/// A YAML document.
impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "---")?;
        self.write_yaml(f, 0)?;
        writeln!(f, "...")
    }
}

/// A string in YAML, tagged if it could pass for something else.
struct Scalar<'a>(&'a str);

impl Display for Scalar<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let text = self.0;
        let is_numeric = text.parse::<f64>().is_ok()
            || text.starts_with(|c: char| c.is_ascii_digit()) && !text.contains(':');
        if is_numeric || text.is_empty() || !matches!(Value::from_scalar(text), Value::Text(_)) {
            f.write_str("!str ")?;
        }
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        if !text.is_empty() && !text.starts_with('-') && text.chars().all(is_plain) {
            return f.write_str(text);
        }
        // The assembler's lexer sees these lines first, so comment characters are escaped too.
        f.write_str("\"")?;
        for c in text.chars() {
            match c {
                '"' | '\\' | ';' | '/' | '#' | ..' ' | '\x7f' => {
                    write!(f, "\\x{:02x}", u32::from(c))
                }
                _ => write!(f, "{c}"),
            }?;
        }
        f.write_str("\"")
    }
}

impl From<u32> for Value {
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<&'static str> for Value {
    fn from(text: &'static str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
