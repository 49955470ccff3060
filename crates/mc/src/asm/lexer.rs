//! Splits one statement into tokens, and reads them one at a time.

use std::ops::Range;

/// A fault, and the bytes of the source that it is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub span: Range<usize>,
    pub message: String,
}

pub type Parsed<T> = Result<T, Fault>;

pub fn fault<T>(span: Range<usize>, message: impl Into<String>) -> Parsed<T> {
    Err(Fault { span, message: message.into() })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Name,
    Integer(u64),
    Float(f64),
    /// A reference such as `1b` or `1f`: the number, and whether it looks forward.
    NumberedLabel(u64, bool),
    /// With its quotes.
    Text,
    Punctuation,
    Invalid,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

const TWO_CHARACTERS: [&str; 9] = ["<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "::"];

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.$".contains(&byte)
}

/// Replaces `tokens` with those of the line at `start`, ending in `End`. Gives the next line's start.
pub fn split_line<'a>(source: &'a str, mut start: usize, tokens: &mut Vec<Token<'a>>) -> usize {
    tokens.clear();
    loop {
        let rest = &source[start..];
        let line_end = || rest.find('\n').map_or(source.len(), |at| start + at + 1);
        let (kind, length) = match rest.as_bytes() {
            [b' ' | b'\t' | b'\r', ..] => {
                start += 1;
                continue;
            }
            [b'/', b'*', ..] => match rest[2..].find("*/") {
                Some(at) => {
                    start += at + 4;
                    continue;
                }
                None => (Kind::Invalid, rest.len()),
            },
            [] | [b'\n' | b';', ..] | [b'/', b'/', ..] => (Kind::End, 0),
            [b'#', ..] if tokens.is_empty() => (Kind::End, 0),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(rest),
            [b'"', ..] => string(rest.as_bytes()),
            [b'\'', byte @ ..0x80, b'\'', ..] => (Kind::Integer((*byte).into()), 3),
            [first, ..] if is_name_byte(*first) => {
                (Kind::Name, rest.bytes().take_while(|&byte| is_name_byte(byte)).count())
            }
            [first, ..] if first.is_ascii_punctuation() => (
                Kind::Punctuation,
                1 + usize::from(TWO_CHARACTERS.iter().any(|pair| rest.starts_with(pair))),
            ),
            _ => (Kind::Invalid, rest.chars().next().map_or(1, char::len_utf8)),
        };
        tokens.push(Token { kind, text: &rest[..length], start });
        if kind == Kind::End {
            return line_end();
        }
        start += length;
    }
}

fn string(bytes: &[u8]) -> (Kind, usize) {
    let mut index = 1;
    loop {
        match bytes[index..] {
            [b'"', ..] => return (Kind::Text, index + 1),
            [] | [b'\n', ..] => return (Kind::Invalid, index),
            [b'\\', b'"' | b'\\', ..] => index += 2,
            _ => index += 1,
        }
    }
}

fn number(rest: &str) -> (Kind, usize) {
    let word_end =
        |from: usize| from + rest[from..].bytes().take_while(|&byte| is_name_byte(byte)).count();
    let mut length = word_end(0);
    if rest[..length].ends_with(['e', 'E'])
        && rest[length..].starts_with(['+', '-'])
        && !rest.starts_with("0x")
    {
        length = word_end(length + 1);
    }
    let word = &rest[..length];
    let integer = |digits: &str, radix| {
        u64::from_str_radix(digits, radix).map_or(Kind::Invalid, Kind::Integer)
    };
    let kind = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => integer(&word[2..], 16),
        [b'0', b'b' | b'B', _, ..] => integer(&word[2..], 2),
        [.., last @ (b'b' | b'f')] => word[..length - 1]
            .parse()
            .map_or(Kind::Invalid, |label| Kind::NumberedLabel(label, *last == b'f')),
        _ if word.contains(['.', 'e', 'E']) => word.parse().map_or(Kind::Invalid, Kind::Float),
        [b'0', ..] => integer(word, 8),
        _ => integer(word, 10),
    };
    (kind, length)
}

/// The bytes that a `Text` token stands for.
pub fn unescape(token: Token) -> Parsed<Vec<u8>> {
    let (mut rest, mut bytes) = (&token.text.as_bytes()[1..token.text.len() - 1], Vec::new());
    while let [first, tail @ ..] = rest {
        let digits = |from: &[u8], radix: u32, most: usize| {
            let values = from.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
            values.fold((0u32, 0), |(value, count), digit| {
                (value.wrapping_mul(radix).wrapping_add(digit), count + 1)
            })
        };
        let (value, used) = match (first, tail) {
            (b'\\', [b'0'..=b'7', ..]) => digits(tail, 8, 3),
            (b'\\', [b'x', more @ ..]) => {
                let (value, count) = digits(more, 16, usize::MAX);
                (value, count + 1)
            }
            (b'\\', [letter, ..]) => match b"bfnrt\"\\".iter().position(|known| known == letter) {
                Some(index) => (b"\x08\x0c\n\r\t\"\\"[index].into(), 1),
                None => return fault(token.span(), "unknown escape sequence"),
            },
            _ => ((*first).into(), 0),
        };
        bytes.push(value as u8);
        rest = &tail[used..];
    }
    Ok(bytes)
}

/// A position among the tokens of one statement.
#[derive(Clone, Copy)]
pub struct Cursor<'t, 'a> {
    tokens: &'t [Token<'a>],
    position: usize,
}

impl<'t, 'a> Cursor<'t, 'a> {
    /// The last of `tokens` is `End`.
    pub fn new(tokens: &'t [Token<'a>]) -> Self {
        Self { tokens, position: 0 }
    }

    pub fn ahead(&self, count: usize) -> Token<'a> {
        self.tokens[(self.position + count).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += usize::from(token.kind != Kind::End);
        token
    }

    pub fn is_at_end(&self) -> bool {
        self.peek().kind == Kind::End
    }

    /// From `start` to the end of the last token taken.
    pub fn span_from(&self, start: usize) -> Range<usize> {
        start..self.tokens[self.position.saturating_sub(1)].span().end.max(start)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let matches = self.peek().text == text;
        self.position += usize::from(matches);
        matches
    }

    /// Takes `name(`.
    pub fn eat_call(&mut self, name: &str) -> bool {
        self.ahead(1).text == "(" && self.eat(name) && self.eat("(")
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        let token = self.peek();
        let shown: String = token.text.chars().take(40).take_while(|&c| c != '\n').collect();
        match token.kind {
            Kind::End => fault(token.span(), format!("expected {what}")),
            _ => fault(
                token.start..token.start + shown.len(),
                format!("expected {what}, found `{shown}`"),
            ),
        }
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub fn finish(&self) -> Parsed<()> {
        if self.is_at_end() { Ok(()) } else { self.expected("the end of the line") }
    }

    /// Takes a name that `lookup` knows.
    pub fn keyword<T>(&mut self, what: &str, lookup: impl FnOnce(&str) -> Option<T>) -> Parsed<T> {
        let found = lookup(self.peek().text).map_or_else(|| self.expected(what), Ok)?;
        self.advance();
        Ok(found)
    }

    /// Takes one of `names`, and gives its index.
    pub fn one_of(&mut self, what: &str, names: &[&str]) -> Parsed<u16> {
        self.keyword(what, |text| {
            names.iter().position(|&name| name == text).map(|index| index as u16)
        })
    }

    pub fn string(&mut self) -> Parsed<Vec<u8>> {
        if self.peek().kind == Kind::Text {
            unescape(self.advance())
        } else {
            self.expected("a string")
        }
    }

    /// Takes the name of a symbol, which may be in quotes.
    pub fn symbol_name(&mut self) -> Parsed<String> {
        match self.peek().kind {
            Kind::Name => Ok(self.advance().text.into()),
            Kind::Text => Ok(String::from_utf8_lossy(&self.string()?).into()),
            _ => self.expected("a name"),
        }
    }

    /// Skips what is left of the statement.
    pub fn skip_rest(&mut self) {
        self.position = self.tokens.len() - 1;
    }
}
