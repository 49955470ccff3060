//! An input as people see it, for showing positions. Only here is bitcode listed in full.

use std::borrow::Cow;

use crate::{Bitcode, Loc, Wanted, decode_text, is_bitcode};

/// The text of an input: what [`decode_text`] gives.
pub struct Source<'a> {
    pub text: Cow<'a, [u8]>,
    /// For bitcode, whose positions count in its outline.
    outline: Option<PairedLines>,
}

struct PairedLines {
    outline: Vec<u8>,
    starts_in_outline: Vec<usize>,
    starts_in_listing: Vec<usize>,
}

fn line_starts(text: &[u8]) -> Vec<usize> {
    [0].into_iter().chain(memchr::memchr_iter(b'\n', text).map(|end| end + 1)).collect()
}

impl<'a> Source<'a> {
    /// For a module that [`parse_file`](crate::parse_file) read from `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self::of_part(bytes, None)
    }

    /// The same, for what [`Bitcode::outline`] gave with this `is_wanted`.
    pub fn of_part(bytes: &'a [u8], is_wanted: Wanted) -> Self {
        if !is_bitcode(bytes) {
            return Source { text: decode_text(bytes), outline: None };
        }
        let both =
            |file: Bitcode| Some((file.list(is_wanted).ok()?, file.outline(is_wanted).ok()?));
        let Some((listing, outline)) = Bitcode::open(bytes).ok().and_then(both) else {
            return Source { text: Cow::default(), outline: Some(PairedLines::new(vec![], &[])) };
        };
        Source { outline: Some(PairedLines::new(outline.text, &listing)), text: listing.into() }
    }

    /// Where in [`text`](Self::text) a position of the module is, if it is in this input.
    pub fn offset(&self, loc: Loc) -> Option<usize> {
        let at = loc.0 as usize;
        match &self.outline {
            None => (at <= self.text.len()).then_some(at),
            Some(lines) => lines.offset(at, &self.text),
        }
    }

    /// The 1-based line and column (in bytes) of a position of the module.
    pub fn line_column(&self, loc: Loc) -> Option<(u32, u32)> {
        Loc(self.offset(loc)? as u32).line_column(&self.text)
    }
}

impl PairedLines {
    fn new(outline: Vec<u8>, listing: &[u8]) -> Self {
        let (starts_in_outline, starts_in_listing) = (line_starts(&outline), line_starts(listing));
        debug_assert_eq!(starts_in_outline.len(), starts_in_listing.len());
        PairedLines { outline, starts_in_outline, starts_in_listing }
    }

    /// The same column where the two lines agree up to it, and else the line's first token.
    fn offset(&self, at: usize, listing: &[u8]) -> Option<usize> {
        self.outline.get(at)?;
        let line = self.starts_in_outline.partition_point(|&start| start <= at) - 1;
        let before = &self.outline[self.starts_in_outline[line]..at];
        let start = *self.starts_in_listing.get(line)?;
        let indent = listing[start..].iter().take_while(|&&byte| byte == b' ').count();
        let column = if listing[start..].starts_with(before) { before.len() } else { 0 };
        Some(start + column.max(indent))
    }
}
