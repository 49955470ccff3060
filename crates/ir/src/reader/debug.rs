//! Source lines, from `!dbg`. Of all debug information, only locations, the files of their scopes
//! and the first lines of functions are read. What does not lead to a line and a file is ignored.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::cursor::decimal;
use super::{Reader, Result, to_string};
use crate::outline::Place;
use crate::*;

pub(super) enum Use {
    /// Where its node is named.
    At(u32),
    Decoded(Place),
}

#[derive(Default)]
pub(super) struct DebugInfo {
    /// Where each numbered node other than a tuple starts.
    pub nodes: FxHashMap<u64, u32>,
    /// Each function or instruction that has `!dbg`.
    pub uses: Vec<(Loc, Use)>,
    /// The nodes read so far, by position.
    known: FxHashMap<u32, Facts>,
    files: IndexSet<SourceFile, FxBuildHasher>,
}

/// What a location, a scope or a file says.
#[derive(Clone, Copy, Default)]
struct Facts {
    line: u32,
    column: u32,
    file: Option<u32>,
}

/// How far a file is from a location: its scope names it.
const STEPS_TO_FILE: u32 = 2;

impl Reader<'_> {
    pub(super) fn apply_debug_locations(&mut self) {
        let uses = std::mem::take(&mut self.debug.uses);
        self.module.lines.places.reserve(uses.len());
        for (loc, used) in uses {
            let facts = match used {
                Use::At(pos) => self.debug_node(pos, STEPS_TO_FILE),
                Use::Decoded(Place { line, column, scope }) => {
                    let file = self.numbered_debug_node(scope.into(), STEPS_TO_FILE - 1).file;
                    Facts { line, column, file }
                }
            };
            if let Facts { line: line @ 1.., column, file: Some(file) } = facts {
                self.module.lines.places.push((loc, SourcePlace { file, line, column }));
            }
        }
        self.module.lines.files = std::mem::take(&mut self.debug.files).into_iter().collect();
    }

    /// The node that is at `pos`, or that a reference there names.
    fn debug_node(&mut self, pos: u32, steps: u32) -> Facts {
        let name = self.text.get(pos as usize + 1..).unwrap_or_default();
        let digits = name.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let Some(id) = decimal(&name[..digits]) else {
            return self.at(pos, |reader| reader.debug_fields(steps)).unwrap_or_default();
        };
        self.numbered_debug_node(id, steps)
    }

    fn numbered_debug_node(&mut self, id: u64, steps: u32) -> Facts {
        let Some(&pos) = self.debug.nodes.get(&id) else { return Facts::default() };
        if let Some(&facts) = self.debug.known.get(&pos) {
            return facts;
        }
        let facts = self.at(pos, |reader| reader.debug_fields(steps)).unwrap_or_default();
        self.debug.known.insert(pos, facts);
        facts
    }

    fn debug_fields(&mut self, steps: u32) -> Result<Facts> {
        let kind = self.name()?;
        // Any other scope names its own file.
        let way_to_file: &[u8] = if *kind == *b"DILocation" { b"scope" } else { b"file" };
        let (mut facts, mut file) = (Facts::default(), SourceFile::default());
        self.expect(b'(')?;
        self.list(b')', |reader| {
            let key = reader.word();
            reader.expect(b':')?;
            match key {
                b"line" => facts.line = reader.number()? as u32,
                b"column" => facts.column = reader.number()? as u32,
                b"filename" if reader.peek() == b'"' => file.name = to_string(&reader.string()?),
                b"directory" if reader.peek() == b'"' => {
                    file.directory = to_string(&reader.string()?);
                }
                _ => {
                    if key == way_to_file && steps > 0 {
                        facts.file = reader.debug_node(reader.pos as u32, steps - 1).file;
                    }
                    reader.skip_field()?;
                }
            }
            Ok(())
        })?;
        // DWARF ends its strings with a zero byte.
        if !file.name.is_empty() && !file.name.contains('\0') && !file.directory.contains('\0') {
            facts.file = Some(self.debug.files.insert_full(file).0 as u32);
        }
        Ok(facts)
    }

    fn skip_field(&mut self) -> Result<()> {
        loop {
            match self.peek() {
                b',' | b')' | 0 => return Ok(()),
                b'"' => drop(self.string()?),
                b'(' | b'{' => self.skip_brackets()?,
                _ => self.advance(self.peek_word().len().max(1)),
            }
        }
    }
}
