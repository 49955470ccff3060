//! Tokens, taken straight from the bytes. Every method that consumes also skips the white space
//! and comments that follow.

use std::borrow::Cow;

use super::{Name, Reader, Result};
use crate::{Error, Loc};

const WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-');
        byte += 1;
    }
    table
};

#[inline]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[usize::from(byte)]
}

/// The value of a non-empty run of at most 19 decimal digits.
#[inline]
pub(super) fn decimal(digits: &[u8]) -> Option<u64> {
    if !(1..=19).contains(&digits.len()) {
        return None;
    }
    digits.iter().try_fold(0, |value, byte| {
        byte.is_ascii_digit().then(|| value * 10 + u64::from(byte - b'0'))
    })
}

fn unescape(mut rest: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(rest.len());
    let hex = |byte: u8| char::from(byte).to_digit(16);
    loop {
        let (byte, len) = match *rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => match (hex(high), hex(low)) {
                (Some(high), Some(low)) => ((high * 16 + low) as u8, 3),
                _ => (b'\\', 1),
            },
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[len..];
    }
}

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn loc(&self) -> Loc {
        Loc(self.pos as u32)
    }

    #[cold]
    pub(super) fn fail<T>(&self, message: impl Into<Box<str>>) -> Result<T> {
        Err(Error::new(self.loc(), message))
    }

    #[inline]
    pub(super) fn rest(&self) -> &'a [u8] {
        self.text.get(self.pos..).unwrap_or_default()
    }

    /// The next byte, or 0 at the end.
    #[inline]
    pub(super) fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub(super) fn peek_at(&self, ahead: usize) -> u8 {
        self.text.get(self.pos + ahead).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(super) fn advance(&mut self, bytes: usize) {
        self.pos += bytes;
        // Nearly always, one space or none comes between tokens.
        self.pos += usize::from(self.peek() == b' ');
        if matches!(self.peek(), 0..=b' ' | b';' | b'/') {
            self.skip_space();
        }
    }

    #[inline(never)]
    pub(super) fn skip_space(&mut self) {
        loop {
            match self.peek() {
                b' ' | b'\t' | b'\n' | b'\r' => self.pos += 1,
                b';' => self.skip_comment(),
                b'/' if self.peek_at(1) == b'*' => {
                    let body = &self.rest()[2..];
                    match body.windows(2).position(|pair| pair == b"*/") {
                        Some(len) => self.pos += len + 4,
                        None => return,
                    }
                }
                _ => return,
            }
        }
    }

    /// How far ahead `byte` is, or else the end.
    fn distance_to(&self, byte: u8) -> usize {
        let rest = self.rest();
        memchr::memchr(byte, rest).unwrap_or(rest.len())
    }

    fn skip_comment(&mut self) {
        self.pos += memchr::memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len());
    }

    pub(super) fn skip_line(&mut self) {
        self.advance(self.distance_to(b'\n'));
    }

    /// Whether the next token starts a line or the input has ended.
    pub(super) fn at_line_start(&self) -> bool {
        let mut before = self.text[..self.pos].iter().rev();
        self.pos == self.text.len() || before.find(|&&b| b != b' ' && b != b'\t') == Some(&b'\n')
    }

    #[inline(always)]
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { self.expected(&[byte]) }
    }

    #[cold]
    fn expected(&self, token: &[u8]) -> Result<()> {
        self.fail(format!("expected '{}'", token.escape_ascii()))
    }

    /// The keyword, number or bare name that comes next; empty if something else does.
    #[inline(always)]
    pub(super) fn peek_word(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..rest.iter().position(|&byte| !is_word_byte(byte)).unwrap_or(rest.len())]
    }

    #[inline(always)]
    pub(super) fn word(&mut self) -> &'a [u8] {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    #[inline(always)]
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let found =
            self.rest().starts_with(word.as_bytes()) && !is_word_byte(self.peek_at(word.len()));
        if found {
            self.advance(word.len());
        }
        found
    }

    #[inline]
    pub(super) fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(word.as_bytes()) }
    }

    /// Consumes the next word if `recognise` knows it.
    #[inline]
    pub(super) fn eat_keyword<T>(&mut self, recognise: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let keyword = recognise(word)?;
        self.advance(word.len());
        Some(keyword)
    }

    #[inline]
    pub(super) fn number(&mut self) -> Result<u64> {
        self.eat_keyword(decimal).map_or_else(|| self.fail("expected a number"), Ok)
    }

    /// A number in parentheses.
    pub(super) fn number_argument(&mut self) -> Result<u64> {
        self.expect(b'(')?;
        let number = self.number()?;
        self.expect(b')')?;
        Ok(number)
    }

    pub(super) fn string(&mut self) -> Result<Name<'a>> {
        let Some(rest) = self.rest().strip_prefix(b"\"") else {
            return self.fail("expected a string");
        };
        let Some(len) = memchr::memchr(b'"', rest) else {
            return self.fail("this string has no closing quote");
        };
        self.advance(len + 2);
        let raw = &rest[..len];
        Ok(if raw.contains(&b'\\') { Cow::Owned(unescape(raw)) } else { Cow::Borrowed(raw) })
    }

    /// The name after the sigil that comes next.
    #[inline(always)]
    pub(super) fn name(&mut self) -> Result<Name<'a>> {
        self.pos += 1;
        match self.peek_word() {
            [] if self.peek() == b'"' => self.string(),
            [] => self.fail("expected a name"),
            word => {
                self.advance(word.len());
                Ok(Cow::Borrowed(word))
            }
        }
    }

    /// Skips from an opening bracket of any kind to its partner.
    pub(super) fn skip_brackets(&mut self) -> Result<()> {
        let start = self.loc();
        let mut open = 0u32;
        while let Some(&byte) = self.text.get(self.pos) {
            self.pos += 1;
            match byte {
                b'(' | b'[' | b'{' => open += 1,
                b')' | b']' | b'}' if open <= 1 => {
                    self.skip_space();
                    return Ok(());
                }
                b')' | b']' | b'}' => open -= 1,
                b'"' => self.pos += self.distance_to(b'"') + 1,
                b';' => self.skip_comment(),
                _ => {}
            }
        }
        self.pos = self.text.len();
        Err(Error::new(start, "this bracket is never closed"))
    }
}
