//! `.file` and `.loc`, which become the line table.

use std::collections::BTreeMap;

use super::Assembler;
use super::lexer::{Cursor, Kind, Parsed, fault};
use crate::dwarf::{Line, SourceFile};

#[derive(Default)]
pub(super) struct Lines {
    files: Vec<SourceFile>,
    /// The index of the file with each number.
    numbered: BTreeMap<i64, u32>,
    by_section: BTreeMap<u32, Vec<Line>>,
}

impl Assembler {
    /// `.file NUMBER ["DIRECTORY"] "NAME"`. Without a number it only names the assembly's source.
    pub(super) fn file(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        if let Kind::Integer(number) = cursor.peek().kind {
            cursor.advance();
            let mut file = SourceFile { directory: Vec::new(), name: cursor.string()? };
            if cursor.peek().kind == Kind::Text {
                file.directory = std::mem::replace(&mut file.name, cursor.string()?);
            }
            self.lines.numbered.insert(number as i64, self.lines.files.len() as u32);
            self.lines.files.push(file);
        }
        cursor.skip_rest();
        Ok(())
    }

    /// `.loc FILE LINE [COLUMN]`, and flags that are ignored.
    pub(super) fn loc(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let span = cursor.peek().span();
        let [file, line, column] = std::array::from_fn(|_| match cursor.peek().kind {
            Kind::Integer(number) => Some((cursor.advance(), number).1),
            _ => None,
        });
        cursor.skip_rest();
        let Some(&file) = file.and_then(|number| self.lines.numbered.get(&(number as i64))) else {
            return fault(span, "expected the number of a `.file`");
        };
        let [line, column] = [line, column].map(|number| number.unwrap_or(0) as u32);
        let offset = self.current().bytes.len() as u32;
        let lines = self.lines.by_section.entry(self.section).or_default();
        lines.push(Line { offset, file, line, column });
        Ok(())
    }

    pub(super) fn add_line_table(&mut self) {
        let Lines { files, by_section, .. } = std::mem::take(&mut self.lines);
        self.object.add_line_table(&files, &Vec::from_iter(by_section));
    }
}
