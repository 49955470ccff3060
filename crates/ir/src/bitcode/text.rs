//! The text being listed, and how names and strings are spelled in it.

use crate::reader::is_word_byte;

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

    /// Most of a listing is numbers, and this is several times quicker than formatting.
    pub fn number(&mut self, mut number: u64) {
        let (mut digits, mut start) = ([0; 20], 20);
        while start == 20 || number != 0 {
            start -= 1;
            (digits[start], number) = (b'0' + (number % 10) as u8, number / 10);
        }
        self.0.extend(digits[start..].iter().map(|&digit| char::from(digit)));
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
