//! Makes one object loadable: a shared object with read-only, executable and writable segments.
//!
//! Nothing can take the place of a symbol defined here, so the loader is left with only stored
//! addresses and undefined symbols.

use std::collections::BTreeMap;

use object::elf;

use super::file::{
    ENTRY_SIZE, FILE_HEADER_SIZE, Part, SEGMENT_HEADER_SIZE, SymbolTable, add_relocation,
};
use super::{Binding, LinkError, Object, Place, RelocationKind, Section, Symbol, Visibility};

const PAGE: u64 = 0x1000;
const R_AMDGPU_RELATIVE64: u32 = 13;
const DYNAMIC_TAGS: usize = 9;

// The tables that come first in the file.
const DYNSYM: usize = 0;
const HASH: usize = 1;
const DYNSTR: usize = 2;
const RELA: usize = 3;

/// The permissions of the segment that holds a section with these flags.
fn permissions(flags: u32) -> Option<u32> {
    let permission = |flag, bit| if flags & flag != 0 { bit } else { 0 };
    let extra = permission(elf::SHF_WRITE, elf::PF_W) | permission(elf::SHF_EXECINSTR, elf::PF_X);
    (flags & elf::SHF_ALLOC != 0).then_some(elf::PF_R | extra)
}

fn is_exported(symbol: &Symbol) -> bool {
    symbol.binding != Binding::Local && symbol.visibility != Visibility::Hidden
}

struct Linker<'a> {
    object: &'a Object,
    parts: Vec<Part<'a>>,
    /// For each of the object's sections, its place among the parts.
    positions: Vec<usize>,
    dynamic: usize,
    got: usize,
    /// The slot in the global offset table of each symbol that has one.
    got_slots: BTreeMap<u32, u64>,
}

impl Object {
    /// The `.hsaco` file that a runtime loads.
    pub fn loadable(&self) -> Result<Vec<u8>, LinkError> {
        let mut linker = Linker::new(self);
        let segments = linker.place();
        let exported = linker.symbols(is_exported);
        linker.relocate(&exported.indices)?;
        linker.fill_tables(exported);
        let symbols = linker.symbols(|symbol| !symbol.name.starts_with(".L"));
        self.write(linker.parts, symbols, &segments)
    }
}

impl<'a> Linker<'a> {
    /// Orders the sections, and sizes the tables.
    fn new(object: &'a Object) -> Self {
        let (mut got_slots, mut stored_addresses) = (BTreeMap::new(), 0);
        for section in object.sections.iter().filter(|section| section.flags & elf::SHF_ALLOC != 0)
        {
            for relocation in &section.relocations {
                let next = got_slots.len() as u64;
                if relocation.kind.uses_got() {
                    got_slots.entry(relocation.symbol).or_insert(next);
                }
                stored_addresses += usize::from(relocation.kind == RelocationKind::Abs64);
            }
        }
        let exported = SymbolTable::new(&object.symbols, is_exported, |_| (0, 0));
        let table = |name, kind, size: usize, flags, link: Option<usize>| Part {
            flags: elf::SHF_ALLOC | flags,
            link: link.map_or(0, |link| link as u32 + 1),
            info: (kind == elf::SHT_DYNSYM).into(),
            ..Part::table(name, kind, vec![0; size])
        };
        let relocations = ENTRY_SIZE as usize * (stored_addresses + got_slots.len());
        let parts = vec![
            table(".dynsym", elf::SHT_DYNSYM, exported.entries.len(), 0, Some(DYNSTR)),
            table(".hash", elf::SHT_HASH, 8 + 8 * exported.count() as usize, 0, Some(DYNSYM)),
            table(".dynstr", elf::SHT_STRTAB, exported.strings.len(), 0, None),
            table(".rela.dyn", elf::SHT_RELA, relocations, 0, Some(DYNSYM)),
        ];
        let positions = vec![0; object.sections.len()];
        let mut linker = Self { object, parts, positions, dynamic: 0, got: 0, got_slots };
        let segment = |section: &Section| permissions(section.flags);
        let is_writable =
            |section: &Section| segment(section).is_some_and(|bits| bits & elf::PF_W != 0);
        linker.add_sections(|section| segment(section) == Some(elf::PF_R));
        linker.add_sections(|section| segment(section) == Some(elf::PF_R | elf::PF_X));
        linker.dynamic = linker.parts.len();
        linker.parts.push(table(
            ".dynamic",
            elf::SHT_DYNAMIC,
            16 * DYNAMIC_TAGS,
            elf::SHF_WRITE,
            Some(DYNSTR),
        ));
        linker.got = linker.parts.len();
        if !linker.got_slots.is_empty() {
            linker.parts.push(table(
                ".got",
                elf::SHT_PROGBITS,
                8 * linker.got_slots.len(),
                elf::SHF_WRITE,
                None,
            ));
        }
        linker.add_sections(|section| is_writable(section) && section.has_bytes());
        linker.add_sections(|section| is_writable(section) && !section.has_bytes());
        linker.add_sections(|section| segment(section).is_none());
        linker
    }

    fn add_sections(&mut self, is_next: impl Fn(&Section) -> bool) {
        for (index, section) in self.object.sections.iter().enumerate().filter(|row| is_next(row.1))
        {
            self.positions[index] = self.parts.len();
            self.parts.push(Part::of(section));
        }
    }

    /// Gives every loaded part an offset and an address, and returns the segment headers.
    fn place(&mut self) -> Vec<u8> {
        let same_segment = |a: &Part, b: &Part| permissions(a.flags) == permissions(b.flags);
        let is_loaded = |run: &[Part]| permissions(run[0].flags).is_some();
        let is_note =
            |part: &&Part| part.kind == elf::SHT_NOTE && permissions(part.flags).is_some();
        let loads = self.parts.chunk_by(same_segment).filter(|run| is_loaded(run)).count();
        let headers_size =
            SEGMENT_HEADER_SIZE * (loads + 3 + self.parts.iter().filter(is_note).count()) as u64;

        let mut headers = Vec::new();
        let mut add =
            |kind: u32, flags: u32, [offset, address, in_file, in_memory, align]: [u64; 5]| {
                headers.extend([kind, flags].map(u32::to_le_bytes).as_flattened());
                headers.extend(
                    [offset, address, address, in_file, in_memory, align]
                        .map(u64::to_le_bytes)
                        .as_flattened(),
                );
            };
        add(
            elf::PT_PHDR,
            elf::PF_R,
            [FILE_HEADER_SIZE, FILE_HEADER_SIZE, headers_size, headers_size, 8],
        );
        let (mut offset, mut address) = (FILE_HEADER_SIZE + headers_size, 0u64);
        for run in self.parts.chunk_by_mut(same_segment).filter(|run| is_loaded(run)) {
            // Addresses run in step with offsets, and segments do not share a page.
            let align = run.iter().map(|part| part.align).fold(PAGE, u64::max);
            let start = if address == 0 { 0 } else { offset.next_multiple_of(run[0].align) };
            let shift = (address.next_multiple_of(align) + start % align)
                .saturating_sub(start)
                .next_multiple_of(align);
            address = offset.max(start) + shift;
            for part in run.iter_mut() {
                part.address = address.next_multiple_of(part.align);
                address = part.address + part.size;
                part.offset =
                    if part.kind == elf::SHT_NOBITS { offset } else { part.address - shift };
                offset = part.offset + part.bytes.len() as u64;
            }
            let flags = permissions(run[0].flags).unwrap_or_default();
            add(
                elf::PT_LOAD,
                flags,
                [
                    start,
                    start + shift,
                    offset.saturating_sub(start),
                    address - shift - start,
                    align,
                ],
            );
        }
        let whole = |part: &Part| [part.offset, part.address, part.size, part.size, part.align];
        add(elf::PT_DYNAMIC, elf::PF_R | elf::PF_W, whole(&self.parts[self.dynamic]));
        add(elf::PT_GNU_STACK, elf::PF_R | elf::PF_W, [0; 5]);
        self.parts
            .iter()
            .filter(is_note)
            .for_each(|note| add(elf::PT_NOTE, elf::PF_R, whole(note)));
        headers
    }

    fn symbols(&self, is_wanted: impl Fn(&Symbol) -> bool) -> SymbolTable {
        SymbolTable::new(&self.object.symbols, is_wanted, |section| {
            let position = self.positions[section as usize];
            (position as u32 + 1, self.parts[position].address)
        })
    }

    fn address(&self, symbol: &Symbol) -> Result<u64, LinkError> {
        match symbol.place {
            Place::Undefined | Place::Lds(_) => Err(LinkError::Undefined(symbol.name.clone())),
            Place::Absolute(value) => Ok(value),
            Place::Section(section, offset) => {
                Ok(self.parts[self.positions[section as usize]].address.wrapping_add(offset))
            }
        }
    }

    /// Applies the relocations, or hands them on to the loader.
    fn relocate(&mut self, exported: &[u32]) -> Result<(), LinkError> {
        use RelocationKind::*;
        let object = self.object;
        let slot_address = |linker: &Self, slot: u64| linker.parts[linker.got].address + 8 * slot;
        let mut stored: Vec<_> = self
            .got_slots
            .iter()
            .map(|(&symbol, &slot)| (slot_address(self, slot), symbol, 0))
            .collect();
        for (section, &position) in object.sections.iter().zip(&self.positions) {
            let is_loaded = permissions(section.flags).is_some();
            for relocation in &section.relocations {
                let (symbol, kind) = (&object.symbols[relocation.symbol as usize], relocation.kind);
                let place = self.parts[position].address + relocation.offset;
                let target = match self.got_slots.get(&relocation.symbol) {
                    Some(&slot) if kind.uses_got() => slot_address(self, slot),
                    _ if kind == Abs64 && is_loaded => {
                        stored.push((place, relocation.symbol, relocation.addend));
                        continue;
                    }
                    _ if kind.is_absolute()
                        && is_loaded
                        && !matches!(symbol.place, Place::Absolute(_)) =>
                    {
                        return Err(LinkError::NotRelocatable(symbol.name.clone()));
                    }
                    _ => self.address(symbol)?,
                };
                let value = target
                    .wrapping_add_signed(relocation.addend)
                    .wrapping_sub(if kind.is_absolute() { 0 } else { place });
                let value = if matches!(kind, Abs32Hi | Rel32Hi | GotPcRel32Hi) {
                    value >> 32
                } else {
                    value
                };
                let field = &mut self.parts[position].bytes.to_mut()[relocation.offset as usize..];
                field[..kind.size()].copy_from_slice(&value.to_le_bytes()[..kind.size()]);
            }
        }
        let mut table = Vec::new();
        for (place, index, addend) in stored {
            let symbol = &object.symbols[index as usize];
            match (symbol.place, exported[index as usize]) {
                (Place::Undefined | Place::Absolute(_), index @ 1..) => {
                    add_relocation(&mut table, place, index, Abs64 as u32, addend);
                }
                (Place::Absolute(_), _) => {
                    return Err(LinkError::NotRelocatable(symbol.name.clone()));
                }
                _ => {
                    let target = self.address(symbol)?.wrapping_add_signed(addend);
                    add_relocation(&mut table, place, 0, R_AMDGPU_RELATIVE64, target as i64);
                }
            }
        }
        self.parts[RELA].bytes = table.into();
        Ok(())
    }

    fn fill_tables(&mut self, exported: SymbolTable) {
        // As many buckets as symbols, then a chain entry for each symbol.
        let count = exported.count() as usize;
        let mut hash = vec![0; 2 + 2 * count];
        hash[..2].fill(count as u32);
        for (symbol, &index) in
            self.object.symbols.iter().zip(&exported.indices).filter(|row| *row.1 != 0)
        {
            let bucket = 2 + elf::hash(symbol.name.as_bytes()) as usize % count;
            hash[2 + count + index as usize] = std::mem::replace(&mut hash[bucket], index);
        }
        self.parts[HASH].bytes = hash.into_iter().flat_map(u32::to_le_bytes).collect();
        self.parts[DYNSYM].bytes = exported.entries.into();
        self.parts[DYNSTR].bytes = exported.strings.into();
        let tags: [_; DYNAMIC_TAGS] = [
            (elf::DT_SYMTAB, self.parts[DYNSYM].address),
            (elf::DT_SYMENT, ENTRY_SIZE),
            (elf::DT_STRTAB, self.parts[DYNSTR].address),
            (elf::DT_STRSZ, self.parts[DYNSTR].size),
            (elf::DT_HASH, self.parts[HASH].address),
            (elf::DT_RELA, self.parts[RELA].address),
            (elf::DT_RELASZ, self.parts[RELA].size),
            (elf::DT_RELAENT, ENTRY_SIZE),
            (elf::DT_NULL, 0),
        ];
        let words = tags.into_iter().flat_map(|(tag, value)| [tag.into(), value]);
        self.parts[self.dynamic].bytes = words.flat_map(u64::to_le_bytes).collect();
    }
}
