//! DWARF line tables, which tell profilers and debuggers the source line of each instruction.
//!
//! Tools find a line table through a compilation unit, so one is written with it. It describes
//! nothing else: there are no variables, types or inlined calls.

use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, RelocateWriter,
    RelocationTarget, Sections,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, SectionId};

use crate::elf::{Object, Place, Relocation, RelocationKind, Symbol};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceFile {
    pub directory: Vec<u8>,
    pub name: Vec<u8>,
}

/// Says that the code from `offset` on comes from this place in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    pub offset: u32,
    /// An index into the files.
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

/// A section of DWARF being written.
#[derive(Clone)]
struct Part {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<gimli::write::Relocation>,
}

impl RelocateWriter for Part {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: gimli::write::Relocation) {
        self.relocations.push(relocation);
    }
}

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

/// DWARF's strings can neither be empty here nor hold a zero.
fn string(bytes: &[u8], if_empty: &str) -> Vec<u8> {
    let bytes: Vec<u8> = bytes.iter().copied().filter(|&byte| byte != 0).collect();
    if bytes.is_empty() { if_empty.into() } else { bytes }
}

/// The start of the section with this index.
fn start_of(section: u32) -> Address {
    Address::Symbol { symbol: section as usize, addend: 0 }
}

impl Object {
    /// Adds the line table of the code in some sections, whose lines are in the order of their
    /// offsets. If the object describes itself already, that description is left to refer to it.
    pub fn add_line_table(&mut self, files: &[SourceFile], code: &[(u32, Vec<Line>)]) {
        let Some(&(section, ref lines)) = code.iter().find(|(_, lines)| !lines.is_empty()) else {
            return;
        };
        let main = &files[lines[0].file as usize];
        let (directory, name) = (string(&main.directory, "."), string(&main.name, "?"));
        let mut dwarf = DwarfUnit::new(ENCODING);
        dwarf.unit.line_program = self.line_program(files, code, &directory, &name);
        let root = dwarf.unit.get_mut(dwarf.unit.root());
        root.set(gimli::DW_AT_producer, AttributeValue::String("wavec".into()));
        root.set(gimli::DW_AT_name, AttributeValue::String(name));
        root.set(gimli::DW_AT_comp_dir, AttributeValue::String(directory));
        root.set(gimli::DW_AT_low_pc, AttributeValue::Address(start_of(section)));
        let size = self.sections[section as usize].size();
        root.set(gimli::DW_AT_high_pc, AttributeValue::Udata(size));

        let empty = Part { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() };
        let mut parts = Sections::new(empty);
        // Only a table beyond 4 GiB could fail, and the code is whole without one.
        if dwarf.write(&mut parts).is_err() {
            return;
        }
        let is_described = self.sections.iter().any(|section| section.name == ".debug_info");
        let all = [SectionId::DebugLine, SectionId::DebugAbbrev, SectionId::DebugInfo];
        let mut starts = Vec::new();
        for &id in &all[..if is_described { 1 } else { 3 }] {
            let section = self.section_named(id.name());
            starts.push((id, section, self.sections[section as usize].size()));
            parts.get(id).into_iter().for_each(|part| self.append(section, part, &starts));
        }
    }

    fn line_program(
        &self,
        files: &[SourceFile],
        code: &[(u32, Vec<Line>)],
        directory: &[u8],
        name: &[u8],
    ) -> LineProgram {
        let [directory, name] = [directory, name].map(|text| LineString::String(text.into()));
        let mut program =
            LineProgram::new(ENCODING, LineEncoding::default(), directory, None, name, None);
        // An assembler's own description of the code refers to files by their place in this list.
        let add_file = |file: &SourceFile| {
            let directory = program.add_directory(LineString::String(string(&file.directory, ".")));
            program.add_file(LineString::String(string(&file.name, "?")), directory, None)
        };
        let ids: Vec<_> = files.iter().map(add_file).collect();
        for (section, lines) in code.iter().filter(|(_, lines)| !lines.is_empty()) {
            program.begin_sequence(Some(start_of(*section)));
            for line in lines {
                let row = program.row();
                (row.address_offset, row.file) = (line.offset.into(), ids[line.file as usize]);
                (row.line, row.column) = (line.line.into(), line.column.into());
                program.generate_row();
            }
            program.end_sequence(self.sections[*section as usize].size());
        }
        program
    }

    /// `starts` say where the parts so far were put.
    fn append(&mut self, section: u32, part: &Part, starts: &[(SectionId, u32, u64)]) {
        for relocation in &part.relocations {
            let (target, offset) = match relocation.target {
                RelocationTarget::Symbol(code) => (code as u32, 0),
                RelocationTarget::Section(id) => match starts.iter().find(|start| start.0 == id) {
                    Some(&(_, section, offset)) => (section, offset),
                    None => continue,
                },
            };
            let name = format!(".Lstart{}", self.sections[target as usize].name);
            let place = Place::Section(target, offset);
            self.symbols.push(Symbol { name, place, ..Symbol::default() });
            let section = &mut self.sections[section as usize];
            section.relocations.push(Relocation {
                offset: section.size() + relocation.offset as u64,
                kind: if relocation.size == 8 {
                    RelocationKind::Abs64
                } else {
                    RelocationKind::Abs32
                },
                symbol: self.symbols.len() as u32 - 1,
                addend: relocation.addend,
            });
        }
        self.sections[section as usize].bytes.extend_from_slice(part.bytes.slice());
    }
}
