//! Where in the front end's source each instruction came from.
//!
//! Instructions keep their [`Loc`] through every pass, so one table from positions to source lines
//! serves to the end, and no pass needs to know of it.

use crate::Loc;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceFile {
    pub directory: Box<str>,
    pub name: Box<str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SourcePlace {
    /// An index into [`SourceLines::files`].
    pub file: u32,
    /// From 1.
    pub line: u32,
    /// From 1, or 0 for the whole line.
    pub column: u32,
}

/// What `!dbg` says. It is empty for a module without debug information.
#[derive(Clone, Debug, Default)]
pub struct SourceLines {
    pub files: Vec<SourceFile>,
    /// For functions and instructions, in the order of their positions.
    pub(crate) places: Vec<(Loc, SourcePlace)>,
}

impl SourceLines {
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub fn get(&self, loc: Loc) -> Option<SourcePlace> {
        let index = self.places.binary_search_by_key(&loc, |entry| entry.0).ok()?;
        Some(self.places[index].1)
    }
}
