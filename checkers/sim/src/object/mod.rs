//! Loads a relocatable or shared code object as a runtime does.
//!
//! Leaves one relocated image, the functions in it, and each kernel's descriptor and arguments,
//! or each shader's settings.

mod config;
mod descriptor;
mod metadata;

use std::ops::Range;

use object::read::elf::{ElfFile64, FileHeader, ProgramHeader, Rela, SectionHeader, Sym};
use object::{LittleEndian as Le, SectionIndex, SymbolIndex, elf};
use wavec_device::dispatch::Interface;
use wavec_device::memory::Slot;
use wavec_target::Subtarget;

pub use config::{Shader, Stage};
pub use descriptor::Descriptor;

/// Above the 256 MiB of variables that the compiler allows. A launch holds three such images.
const MAX_IMAGE_BYTES: u64 = 320 << 20;
const OS_ABI_NONE: u8 = 0;
const OS_ABI_HSA: u8 = 64;
const OS_ABI_MESA: u8 = 66;
/// The section of a symbol in LDS that the driver places. Its value is its alignment.
const SHN_LDS: u16 = 0xff00;
/// Such symbols go above any LDS that a compiler is likely to have placed itself.
const FIRST_LDS_SYMBOL: u64 = 16 << 10;
const LDS_ADDRESSES: u64 = 64 << 10;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct LoadError(String);

impl From<object::Error> for LoadError {
    fn from(error: object::Error) -> Self {
        Self(format!("not a valid code object: {error}"))
    }
}

fn refuse<T>(why: impl Into<String>) -> Result<T, LoadError> {
    Err(LoadError(why.into()))
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    pub descriptor: Descriptor,
    pub interface: Interface,
    /// The first instruction's offset in the image.
    pub entry: u64,
    pub max_group_size: Option<u32>,
    pub required_group_size: Option<[u32; 3]>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    /// Offsets in the image.
    pub extent: Range<u64>,
    /// The offset in the image that a disassembler shows as address 0.
    pub origin: u64,
}

#[derive(Clone, Debug)]
pub struct CodeObject {
    pub subtarget: Subtarget,
    pub image: Vec<u8>,
    pub executable: Vec<Range<u64>>,
    pub writable: Vec<Range<u64>>,
    pub functions: Vec<Function>,
    pub kernels: Vec<Kernel>,
    pub shaders: Vec<Shader>,
    /// Shaders start with the address of the driver's rings in `s[0:1]`, before their arguments.
    pub has_ring_pointer: bool,
    /// The end of the LDS that the loader has placed.
    pub lds_symbols_end: u32,
    /// The symbols that relocations need and the object does not define.
    pub unresolved: Vec<String>,
}

/// Where the image lies in memory.
pub fn image_base() -> u64 {
    Slot::Image.base(0)
}

struct Loader<'a> {
    file: ElfFile64<'a, Le>,
    shared: bool,
    /// In a relocatable object, each loaded section's offset in the image.
    placed: Vec<Option<u64>>,
    object: CodeObject,
}

impl CodeObject {
    pub fn load(bytes: &[u8]) -> Result<Self, LoadError> {
        let file = ElfFile64::<Le>::parse(bytes)?;
        let header = file.elf_header();
        let is_known = matches!(header.e_ident.os_abi, OS_ABI_NONE | OS_ABI_HSA | OS_ABI_MESA);
        if header.e_machine(Le) != elf::EM_AMDGPU || !is_known {
            return refuse("not a code object for amdgcn-amd-amdhsa or amdgcn-mesa-mesa3d");
        }
        let flags = header.e_flags(Le);
        let Some(subtarget) = Subtarget::from_elf_flags(flags) else {
            return refuse(format!(
                "the processor with machine number {:#x} is not supported",
                flags & 0xff
            ));
        };
        let shared = match header.e_type(Le) {
            elf::ET_REL => false,
            elf::ET_DYN => true,
            _ => return refuse("neither a relocatable nor a shared object"),
        };
        let object = Self {
            subtarget,
            image: Vec::new(),
            executable: Vec::new(),
            writable: Vec::new(),
            functions: Vec::new(),
            kernels: Vec::new(),
            shaders: Vec::new(),
            has_ring_pointer: header.e_ident.os_abi != OS_ABI_NONE,
            lds_symbols_end: 0,
            unresolved: Vec::new(),
        };
        let mut loader = Loader { file, shared, placed: Vec::new(), object };
        if shared { loader.map_segments() } else { loader.map_sections() }?;
        loader.relocate()?;
        loader.read_functions()?;
        loader.read_kernels()?;
        loader.read_shaders()?;
        Ok(loader.object)
    }

    pub fn function_at(&self, offset: u64) -> Option<&Function> {
        self.functions[..self.functions.partition_point(|function| function.extent.start <= offset)]
            .last()
    }

    /// A symbol that is aligned to the whole of LDS lies at its start.
    fn place_in_lds(&mut self, symbol: &elf::Sym64<Le>) -> u64 {
        let free = u64::from(self.lds_symbols_end).max(FIRST_LDS_SYMBOL);
        let start =
            free.next_multiple_of(symbol.st_value(Le).clamp(1, LDS_ADDRESSES)) % LDS_ADDRESSES;
        let end = start.saturating_add(symbol.st_size(Le)).min(LDS_ADDRESSES);
        self.lds_symbols_end = self.lds_symbols_end.max(end as u32);
        start
    }

    fn place(
        &mut self,
        offset: u64,
        size: u64,
        data: &[u8],
        executable: bool,
        writable: bool,
    ) -> Result<(), LoadError> {
        let Some(end) =
            offset.checked_add(size.max(data.len() as u64)).filter(|&end| end <= MAX_IMAGE_BYTES)
        else {
            return refuse(format!("the loaded image would exceed {} MiB", MAX_IMAGE_BYTES >> 20));
        };
        self.image.resize(self.image.len().max(end as usize), 0);
        self.image[offset as usize..][..data.len()].copy_from_slice(data);
        // Zeros that are not in the file would decode, and cost the static check gigabytes.
        self.executable.extend(executable.then_some(offset..offset + data.len() as u64));
        self.writable.extend(writable.then_some(offset..end));
        Ok(())
    }
}

impl Loader<'_> {
    fn map_segments(&mut self) -> Result<(), LoadError> {
        for segment in self
            .file
            .elf_program_headers()
            .iter()
            .filter(|segment| segment.p_type(Le) == elf::PT_LOAD)
        {
            let Ok(data) = segment.data(Le, self.file.data()) else {
                return refuse("a segment lies outside the file");
            };
            let has = |flag| segment.p_flags(Le) & flag != 0;
            self.object.place(
                segment.p_vaddr(Le),
                segment.p_memsz(Le),
                data,
                has(elf::PF_X),
                has(elf::PF_W),
            )?;
        }
        Ok(())
    }

    fn map_sections(&mut self) -> Result<(), LoadError> {
        for section in self.file.elf_section_table().iter() {
            let has = |flag: u32| section.sh_flags(Le) & u64::from(flag) != 0;
            let alignment = section.sh_addralign(Le).clamp(1, MAX_IMAGE_BYTES);
            let offset = (self.object.image.len() as u64).next_multiple_of(alignment);
            self.placed.push(has(elf::SHF_ALLOC).then_some(offset));
            if has(elf::SHF_ALLOC) {
                let data = section.data(Le, self.file.data())?;
                self.object.place(
                    offset,
                    section.sh_size(Le),
                    data,
                    has(elf::SHF_EXECINSTR),
                    has(elf::SHF_WRITE),
                )?;
            }
        }
        Ok(())
    }

    /// What to add to an address in this section to get its offset in the image.
    fn origin(&self, section: usize) -> Option<u64> {
        if self.shared { Some(0) } else { *self.placed.get(section)? }
    }

    fn offset_of(&self, symbol: &elf::Sym64<Le>) -> Option<u64> {
        let origin =
            self.origin(symbol.st_shndx(Le).into()).filter(|_| !symbol.is_undefined(Le))?;
        Some(origin.wrapping_add(symbol.st_value(Le)))
    }

    fn relocate(&mut self) -> Result<(), LoadError> {
        let (sections, data) = (*self.file.elf_section_table(), self.file.data());
        let mut table = rustc_hash::FxHashMap::default();
        let mut in_lds = rustc_hash::FxHashMap::default();
        for section in sections.iter().filter(|section| section.sh_size(Le) > 0) {
            // Objects of shaders keep each addend in the place that it is for.
            let implicit = section.rel(Le, data)?;
            let widened: Vec<elf::Rela64<Le>> =
                implicit.iter().flat_map(|it| it.0).map(|&it| it.into()).collect();
            let listed = section.rela(Le, data)?.or(implicit.map(|(_, link)| (&widened[..], link)));
            let Some((relocations, link)) = listed else { continue };
            let is_loaded = !self.shared || section.sh_flags(Le) & u64::from(elf::SHF_ALLOC) != 0;
            let Some(origin) = self.origin(section.sh_info(Le) as usize).filter(|_| is_loaded)
            else {
                continue;
            };
            let symbols = if link == SectionIndex(0) {
                Default::default()
            } else {
                sections.symbol_table_by_index(Le, data, link)?
            };
            for relocation in relocations {
                let symbol = match relocation.r_sym(Le, false) {
                    0 => 0,
                    index => {
                        let symbol = symbols.symbol(SymbolIndex(index as usize))?;
                        match self.offset_of(symbol) {
                            _ if symbol.st_shndx(Le) == elf::SHN_ABS => symbol.st_value(Le),
                            _ if symbol.st_shndx(Le) == SHN_LDS => *in_lds
                                .entry(index)
                                .or_insert_with(|| self.object.place_in_lds(symbol)),
                            Some(offset) => image_base().wrapping_add(offset),
                            // Scratch starts at address 0.
                            None if symbols
                                .symbol_name(Le, symbol)?
                                .starts_with(b"SCRATCH_RSRC_DWORD") =>
                            {
                                0
                            }
                            None if symbol.is_weak() => 0,
                            None => {
                                let name =
                                    String::from_utf8_lossy(symbols.symbol_name(Le, symbol)?);
                                self.object.unresolved.push(name.into_owned());
                                0
                            }
                        }
                    }
                };
                let offset = origin.wrapping_add(relocation.r_offset(Le));
                let in_place =
                    self.object.image.get(offset as usize..).and_then(<[u8]>::first_chunk);
                let addend = match in_place.filter(|_| implicit.is_some()) {
                    Some(&bytes) => i32::from_le_bytes(bytes).into(),
                    None => relocation.r_addend(Le),
                };
                self.apply(relocation.r_type(Le, false), offset, symbol, addend, &mut table)?;
            }
        }
        Ok(())
    }

    /// `table` is the global offset table, which grows at the image's end: entries by symbol value.
    fn apply(
        &mut self,
        kind: u32,
        offset: u64,
        symbol: u64,
        addend: i64,
        table: &mut rustc_hash::FxHashMap<u64, u64>,
    ) -> Result<(), LoadError> {
        let image = &mut self.object.image;
        let absolute = symbol.wrapping_add_signed(addend);
        let from_here = |target: u64| target.wrapping_sub(image_base().wrapping_add(offset));
        let mut via_table = || {
            let entry = *table.entry(symbol).or_insert_with(|| {
                image.resize(image.len().next_multiple_of(8), 0);
                image.extend(symbol.to_le_bytes());
                image_base() + image.len() as u64 - 8
            });
            from_here(entry.wrapping_add_signed(addend))
        };
        let (value, size) = match kind {
            0 => return Ok(()),
            1 | 6 => (absolute, 4),
            2 => (absolute >> 32, 4),
            3 => (absolute, 8),
            4 | 10 => (from_here(absolute), 4),
            5 => (from_here(absolute), 8),
            7 | 8 => (via_table(), 4),
            9 => (via_table() >> 32, 4),
            11 => (from_here(absolute) >> 32, 4),
            13 => (image_base().wrapping_add_signed(addend), 8),
            14 => (from_here(absolute).wrapping_sub(4) >> 2, 2),
            _ => return refuse(format!("relocation type {kind} is not supported")),
        };
        if self.shared && !matches!(kind, 1..=3 | 6 | 13) {
            return refuse(format!(
                "a runtime does not apply relocation type {kind} to a shared object"
            ));
        }
        match image.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..size)) {
            Some(place) => place.copy_from_slice(&value.to_le_bytes()[..size]),
            None => return refuse("a relocation lies outside the image"),
        }
        Ok(())
    }

    fn read_functions(&mut self) -> Result<(), LoadError> {
        for symbols in [self.file.elf_symbol_table(), self.file.elf_dynamic_symbol_table()] {
            for symbol in symbols.iter().filter(|symbol| symbol.st_type() == elf::STT_FUNC) {
                let Some(start) = self.offset_of(symbol) else { continue };
                self.object.functions.push(Function {
                    name: String::from_utf8_lossy(symbols.symbol_name(Le, symbol)?).into_owned(),
                    extent: start..start.saturating_add(symbol.st_size(Le)),
                    origin: start.wrapping_sub(symbol.st_value(Le)),
                });
            }
        }
        self.object.functions.sort_by_key(|function| function.extent.start);
        self.object.functions.dedup_by_key(|function| function.extent.start);
        Ok(())
    }

    fn read_shaders(&mut self) -> Result<(), LoadError> {
        if let Some((_, section)) =
            self.file.elf_section_table().section_by_name(Le, b".AMDGPU.config")
        {
            let config = section.data(Le, self.file.data())?;
            self.object.shaders = config::shaders(config, &self.object).map_err(LoadError)?;
        }
        Ok(())
    }

    fn metadata_note(&self) -> Result<Option<&[u8]>, LoadError> {
        const NT_AMDGPU_METADATA: u32 = 32;
        let data = self.file.data();
        let lists: Vec<_> = match self.shared {
            true => self
                .file
                .elf_program_headers()
                .iter()
                .map(|segment| segment.notes(Le, data))
                .collect(),
            false => self
                .file
                .elf_section_table()
                .iter()
                .map(|section| section.notes(Le, data))
                .collect(),
        };
        for list in lists {
            for note in list?.into_iter().flatten() {
                let note = note?;
                if note.name() == b"AMDGPU" && note.n_type(Le) == NT_AMDGPU_METADATA {
                    return Ok(Some(note.desc()));
                }
            }
        }
        Ok(None)
    }

    fn read_kernels(&mut self) -> Result<(), LoadError> {
        let Some(note) = self.metadata_note()? else { return Ok(()) };
        let kernels =
            metadata::kernels(note).map_err(|error| LoadError(format!("bad metadata: {error}")))?;
        // A runtime finds descriptors among the dynamic symbols only.
        let symbols = if self.shared {
            self.file.elf_dynamic_symbol_table()
        } else {
            self.file.elf_symbol_table()
        };
        let named = |symbol| Some((symbols.symbol_name(Le, symbol).ok()?, self.offset_of(symbol)?));
        let offsets: rustc_hash::FxHashMap<_, _> = symbols.iter().filter_map(named).collect();
        for kernel in kernels {
            let Some(&offset) = offsets.get(kernel.symbol.as_bytes()) else {
                return refuse(format!(
                    "the metadata names the descriptor `{}`, which is not defined",
                    kernel.symbol
                ));
            };
            let bytes = self.object.image.get(offset as usize..).and_then(<[u8]>::first_chunk);
            let Some(descriptor) = bytes.filter(|_| offset % 64 == 0).map(Descriptor::parse) else {
                return refuse(format!("`{}` is not 64 bytes at a multiple of 64", kernel.symbol));
            };
            self.object
                .kernels
                .push(kernel.with_descriptor(descriptor, offset).map_err(LoadError)?);
        }
        Ok(())
    }
}
