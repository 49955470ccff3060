//! The text being listed, and how names and strings are spelled in it.

use crate::Flags;
use crate::reader::is_word_byte;

/// Most of a listing is numbers, and this is several times quicker than formatting.
#[inline]
pub(super) fn decimal(mut number: u64, digits: &mut [u8; 20]) -> &[u8] {
    let mut start = 20;
    while start == 20 || number != 0 {
        start -= 1;
        (digits[start], number) = (b'0' + (number % 10) as u8, number / 10);
    }
    &digits[start..]
}

#[derive(Default)]
pub(super) struct Text(pub String);

impl Text {
    #[inline]
    pub fn push(&mut self, text: &str) {
        self.0.push_str(text);
    }

    /// Adds `text` if `condition` holds.
    pub fn push_if(&mut self, condition: bool, text: &str) {
        if condition {
            self.push(text);
        }
    }

    pub fn position(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn number(&mut self, number: u64) {
        self.0.extend(decimal(number, &mut [0; 20]).iter().map(|&digit| char::from(digit)));
    }

    pub fn flags(&mut self, flags: Flags, on_gep: bool) {
        if !flags.is_empty() {
            put!(self, "{}", flags.spelled(on_gep));
        }
    }

    pub fn string(&mut self, bytes: impl IntoIterator<Item = u8>) {
        self.push("\"");
        for byte in bytes {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => self.0.push(byte.into()),
                _ => put!(self, "\\{byte:02X}"),
            }
        }
        self.push("\"");
    }

    /// A name without its sigil, in quotes if it needs them.
    pub fn name(&mut self, bytes: impl Iterator<Item = u8> + Clone) {
        let starts_well = bytes.clone().next().is_some_and(|first| !first.is_ascii_digit());
        if starts_well && bytes.clone().all(is_word_byte) {
            self.0.extend(bytes.map(char::from));
        } else {
            self.string(bytes);
        }
    }

    /// `align N`, from a field that holds 1 + log2(N), or 0 for none.
    pub fn alignment(&mut self, prefix: &str, field: u64) {
        if field != 0 {
            self.push(prefix);
            self.push("align ");
            self.number(1 << (field - 1).min(63));
        }
    }
}
