//! Positions in the input, and errors that carry one.

/// A byte offset in the input text, or in the outline of bitcode. It costs nothing to record; a
/// [`Source`](crate::Source) finds its line only when an error or a report needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loc(pub u32);

impl Loc {
    /// For IR that was built, not read.
    pub const NONE: Loc = Loc(u32::MAX);

    /// The 1-based line and column (in bytes) of this position in `source`.
    pub fn line_column(self, source: &[u8]) -> Option<(u32, u32)> {
        let before = source.get(..self.0 as usize)?;
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        let column = before.iter().rev().take_while(|&&byte| byte != b'\n').count() + 1;
        Some((line as u32, column as u32))
    }
}

impl Default for Loc {
    fn default() -> Self {
        Loc::NONE
    }
}

/// Why IR was refused, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub loc: Loc,
    pub message: Box<str>,
}

impl Error {
    #[cold]
    pub fn new(loc: Loc, message: impl Into<Box<str>>) -> Self {
        Error { loc, message: message.into() }
    }
}
