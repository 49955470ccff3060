//! Writes ELF files, and the relocatable form of an object.

use std::borrow::Cow;

use object::elf;
use wavec_target::shader::Runtime;

use super::{Binding, LinkError, Object, Place, Section, Symbol};

pub const FILE_HEADER_SIZE: u64 = 64;
pub const SEGMENT_HEADER_SIZE: u64 = 56;
const SECTION_HEADER_SIZE: u64 = 64;
const OS_ABI_HSA: u8 = 64;
const OS_ABI_MESA: u8 = 66;
const SECTION_OF_LDS: u16 = 0xff00;
/// The size of a symbol, and of a relocation.
pub const ENTRY_SIZE: u64 = 24;

/// A section of the file.
#[derive(Default)]
pub struct Part<'a> {
    pub name: Cow<'a, str>,
    pub kind: u32,
    pub flags: u32,
    pub align: u64,
    pub entry_size: u64,
    pub link: u32,
    pub info: u32,
    pub bytes: Cow<'a, [u8]>,
    pub size: u64,
    pub offset: u64,
    pub address: u64,
}

impl<'a> Part<'a> {
    pub fn of(section: &'a Section) -> Self {
        let Section { kind, flags, align, entry_size, .. } = *section;
        let (name, bytes) = (section.name.as_str().into(), section.bytes.as_slice().into());
        Self {
            name,
            kind,
            flags,
            align,
            entry_size,
            bytes,
            size: section.size(),
            ..Self::default()
        }
    }

    pub fn table(name: impl Into<Cow<'a, str>>, kind: u32, bytes: Vec<u8>) -> Self {
        let (align, entry_size) = match kind {
            elf::SHT_SYMTAB | elf::SHT_DYNSYM | elf::SHT_RELA => (8, ENTRY_SIZE),
            elf::SHT_DYNAMIC => (8, 16),
            elf::SHT_HASH => (4, 4),
            elf::SHT_STRTAB => (1, 0),
            _ => (8, 0),
        };
        let size = bytes.len() as u64;
        Self {
            name: name.into(),
            kind,
            align,
            entry_size,
            bytes: bytes.into(),
            size,
            ..Self::default()
        }
    }
}

/// Adds a name to a string table, and gives its offset.
pub fn add_string(table: &mut Vec<u8>, name: &str) -> u32 {
    let offset = table.len() as u32;
    table.extend(name.as_bytes());
    table.push(0);
    offset
}

pub fn add_relocation(table: &mut Vec<u8>, offset: u64, symbol: u32, kind: u32, addend: i64) {
    let info = u64::from(symbol) << 32 | u64::from(kind);
    table.extend([offset, info, addend as u64].map(u64::to_le_bytes).as_flattened());
}

/// A symbol table and its strings.
pub struct SymbolTable {
    pub entries: Vec<u8>,
    pub strings: Vec<u8>,
    /// For each of the object's symbols, its index here, or zero.
    pub indices: Vec<u32>,
    pub first_global: u32,
}

impl SymbolTable {
    /// `locate` gives the index in the file and the address of one of the object's sections.
    pub fn new(
        symbols: &[Symbol],
        is_wanted: impl Fn(&Symbol) -> bool,
        locate: impl Fn(u32) -> (u32, u64),
    ) -> Self {
        let entries = vec![0; ENTRY_SIZE as usize];
        let mut table =
            Self { entries, strings: vec![0], indices: vec![0; symbols.len()], first_global: 1 };
        for locals in [true, false] {
            table.first_global = table.count();
            for (index, symbol) in symbols.iter().enumerate() {
                if is_wanted(symbol) && (symbol.binding == Binding::Local) == locals {
                    table.indices[index] = table.count();
                    table.add(symbol, &locate);
                }
            }
        }
        table
    }

    pub fn count(&self) -> u32 {
        (self.entries.len() as u64 / ENTRY_SIZE) as u32
    }

    fn add(&mut self, symbol: &Symbol, locate: impl Fn(u32) -> (u32, u64)) {
        let (section, value) = match symbol.place {
            Place::Undefined => (elf::SHN_UNDEF, 0),
            Place::Absolute(value) => (elf::SHN_ABS, value),
            Place::Lds(align) => (SECTION_OF_LDS, align),
            Place::Section(section, offset) => {
                let (index, address) = locate(section);
                (index as u16, address.wrapping_add(offset))
            }
        };
        self.entries.extend(add_string(&mut self.strings, &symbol.name).to_le_bytes());
        self.entries
            .extend([(symbol.binding as u8) << 4 | symbol.kind as u8, symbol.visibility as u8]);
        self.entries.extend(section.to_le_bytes());
        self.entries.extend([value, symbol.size].map(u64::to_le_bytes).as_flattened());
    }
}

impl Object {
    /// The relocatable ELF file, for a linker or a loader of its own.
    pub fn relocatable(&self) -> Result<Vec<u8>, LinkError> {
        let symbols = SymbolTable::new(&self.symbols, |_| true, |section| (section + 1, 0));
        let mut parts: Vec<_> = self.sections.iter().map(Part::of).collect();
        let relocated =
            || (1..).zip(&self.sections).filter(|(_, section)| !section.relocations.is_empty());
        let link = (parts.len() + relocated().count() + 1) as u32;
        for (info, section) in relocated() {
            let mut table = Vec::new();
            for entry in &section.relocations {
                let symbol = symbols.indices[entry.symbol as usize];
                add_relocation(&mut table, entry.offset, symbol, entry.kind as u32, entry.addend);
            }
            let table = Part::table(format!(".rela{}", section.name), elf::SHT_RELA, table);
            parts.push(Part { link, info, flags: elf::SHF_INFO_LINK, ..table });
        }
        self.write(parts, symbols, &[])
    }

    /// Writes `parts` as sections 1 and up, then the symbols. A part that has no offset yet is
    /// placed after the one before it. With segments, the file is a shared object.
    pub(super) fn write(
        &self,
        mut parts: Vec<Part>,
        symbols: SymbolTable,
        segments: &[u8],
    ) -> Result<Vec<u8>, LinkError> {
        let SymbolTable { entries, mut strings, first_global, .. } = symbols;
        let strings_index = parts.len() as u32 + 2;
        if strings_index >= elf::SHN_LORESERVE.into() {
            return Err(LinkError::TooManySections);
        }
        let table = Part::table(".symtab", elf::SHT_SYMTAB, entries);
        parts.push(Part { link: strings_index, info: first_global, ..table });
        let names = parts.iter().map(|part| &*part.name).chain([".strtab"]);
        let names: Vec<u32> = names.map(|name| add_string(&mut strings, name)).collect();
        parts.push(Part::table(".strtab", elf::SHT_STRTAB, strings));

        let mut end = FILE_HEADER_SIZE + segments.len() as u64;
        for part in &mut parts {
            if part.offset == 0 {
                part.offset =
                    end.next_multiple_of(if part.bytes.is_empty() { 1 } else { part.align });
            }
            end = end.max(part.offset + part.bytes.len() as u64);
        }
        let headers_at = end.next_multiple_of(8);
        let mut out = Vec::with_capacity(
            (headers_at + SECTION_HEADER_SIZE * u64::from(strings_index + 1)) as usize,
        );
        self.write_header(
            &mut out,
            segments.len() as u64 / SEGMENT_HEADER_SIZE,
            headers_at,
            strings_index as u16,
        );
        out.extend(segments);
        for part in parts.iter().filter(|part| !part.bytes.is_empty()) {
            out.resize(part.offset as usize, 0);
            out.extend_from_slice(&part.bytes);
        }
        out.resize((headers_at + SECTION_HEADER_SIZE) as usize, 0);
        for (part, name) in parts.iter().zip(names) {
            out.extend([name, part.kind].map(u32::to_le_bytes).as_flattened());
            out.extend(
                [part.flags.into(), part.address, part.offset, part.size]
                    .map(u64::to_le_bytes)
                    .as_flattened(),
            );
            out.extend([part.link, part.info].map(u32::to_le_bytes).as_flattened());
            out.extend([part.align, part.entry_size].map(u64::to_le_bytes).as_flattened());
        }
        Ok(out)
    }

    fn write_header(&self, out: &mut Vec<u8>, segments: u64, headers_at: u64, last_section: u16) {
        let (kind, segments_at, segment_size) = match segments {
            0 => (elf::ET_REL, 0, 0),
            _ => (elf::ET_DYN, FILE_HEADER_SIZE, SEGMENT_HEADER_SIZE),
        };
        let (system, version, flags) = match self.runtime {
            Runtime::Hsa => {
                (OS_ABI_HSA, self.version.saturating_sub(2), self.subtarget.elf_flags())
            }
            Runtime::Mesa => (OS_ABI_MESA, 0, self.subtarget.shader_elf_flags()),
            Runtime::Unnamed => (elf::ELFOSABI_NONE, 0, self.subtarget.shader_elf_flags()),
        };
        out.extend(elf::ELFMAG);
        out.extend([elf::ELFCLASS64, elf::ELFDATA2LSB, elf::EV_CURRENT, system]);
        out.extend(u64::from(version).to_le_bytes());
        out.extend([kind, elf::EM_AMDGPU].map(u16::to_le_bytes).as_flattened());
        out.extend(u32::from(elf::EV_CURRENT).to_le_bytes());
        out.extend([0, segments_at, headers_at].map(u64::to_le_bytes).as_flattened());
        out.extend(flags.to_le_bytes());
        let sizes =
            [FILE_HEADER_SIZE, segment_size, segments, SECTION_HEADER_SIZE].map(|size| size as u16);
        out.extend(sizes.map(u16::to_le_bytes).as_flattened());
        out.extend([last_section + 1, last_section].map(u16::to_le_bytes).as_flattened());
    }
}
