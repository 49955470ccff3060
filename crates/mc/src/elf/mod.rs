//! A code object as sections, symbols and relocations, and its two ELF forms.

mod file;
mod link;

use object::elf;
use wavec_target::Subtarget;
use wavec_target::shader::Runtime;

use crate::metadata::Value;

/// What a relocation computes, numbered as in the ELF ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    Abs32Lo = 1,
    Abs32Hi = 2,
    Abs64 = 3,
    Rel32 = 4,
    Rel64 = 5,
    Abs32 = 6,
    GotPcRel = 7,
    GotPcRel32Lo = 8,
    GotPcRel32Hi = 9,
    Rel32Lo = 10,
    Rel32Hi = 11,
}

impl RelocationKind {
    /// The kinds that assembly names after a symbol, and their names.
    pub const NAMED: [(Self, &'static str); 9] = [
        (Self::Abs32Lo, "abs32@lo"),
        (Self::Abs32Hi, "abs32@hi"),
        (Self::Abs64, "abs64"),
        (Self::Rel64, "rel64"),
        (Self::GotPcRel, "gotpcrel"),
        (Self::GotPcRel32Lo, "gotpcrel32@lo"),
        (Self::GotPcRel32Hi, "gotpcrel32@hi"),
        (Self::Rel32Lo, "rel32@lo"),
        (Self::Rel32Hi, "rel32@hi"),
    ];

    /// The size of the field in bytes.
    pub fn size(self) -> usize {
        if matches!(self, Self::Abs64 | Self::Rel64) { 8 } else { 4 }
    }

    pub fn uses_got(self) -> bool {
        matches!(self, Self::GotPcRel | Self::GotPcRel32Lo | Self::GotPcRel32Hi)
    }

    pub fn is_absolute(self) -> bool {
        matches!(self, Self::Abs32Lo | Self::Abs32Hi | Self::Abs32 | Self::Abs64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    pub kind: RelocationKind,
    /// An index into the symbols.
    pub symbol: u32,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    #[default]
    Local,
    Global,
    Weak,
}

/// Numbered as in ELF.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default = 0,
    Hidden = 2,
    Protected = 3,
}

/// Numbered as in ELF.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SymbolKind {
    #[default]
    Unknown = 0,
    Data = 1,
    Function = 2,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Undefined,
    Absolute(u64),
    /// Wherever in LDS a driver puts it, at this alignment.
    Lds(u64),
    /// An index into the sections, and an offset there.
    Section(u32, u64),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub binding: Binding,
    pub visibility: Visibility,
    pub kind: SymbolKind,
    pub place: Place,
    pub size: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Section {
    pub name: String,
    /// `sh_type`.
    pub kind: u32,
    /// `sh_flags`.
    pub flags: u32,
    pub align: u64,
    pub entry_size: u64,
    pub bytes: Vec<u8>,
    /// The size of a section that has no bytes in the file.
    pub reserved: u64,
    pub relocations: Vec<Relocation>,
}

impl Section {
    /// An empty section, with the type and flags that its name implies.
    pub fn new(name: &str) -> Self {
        let is = |family: &str| {
            name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let (kind, flags) = match () {
            _ if is(".text") => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR),
            _ if is(".rodata") => (elf::SHT_PROGBITS, elf::SHF_ALLOC),
            _ if is(".data") => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_WRITE),
            _ if is(".bss") => (elf::SHT_NOBITS, elf::SHF_ALLOC | elf::SHF_WRITE),
            _ if is(".init_array") => (elf::SHT_INIT_ARRAY, elf::SHF_ALLOC | elf::SHF_WRITE),
            _ if is(".fini_array") => (elf::SHT_FINI_ARRAY, elf::SHF_ALLOC | elf::SHF_WRITE),
            _ if name == ".note" => (elf::SHT_NOTE, elf::SHF_ALLOC),
            _ => (elf::SHT_PROGBITS, 0),
        };
        Self { name: name.into(), kind, flags, align: 1, ..Self::default() }
    }

    /// The `.note` section that carries `metadata`.
    pub fn note(metadata: &Value) -> Self {
        const NT_AMDGPU_METADATA: u32 = 32;
        Self::with_note(b"AMDGPU\0", NT_AMDGPU_METADATA, &metadata.to_message_pack())
    }

    /// The `.note` section that names the target of shaders.
    pub fn isa_note(name: &str) -> Self {
        const NT_AMD_HSA_ISA_NAME: u32 = 11;
        Self::with_note(b"AMD\0", NT_AMD_HSA_ISA_NAME, name.as_bytes())
    }

    fn with_note(owner: &[u8], kind: u32, contents: &[u8]) -> Self {
        let mut bytes =
            [owner.len() as u32, contents.len() as u32, kind].map(u32::to_le_bytes).concat();
        bytes.extend(owner);
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        bytes.extend(contents);
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        Self { bytes, align: 4, ..Self::new(".note") }
    }

    pub fn has_bytes(&self) -> bool {
        self.kind != elf::SHT_NOBITS
    }

    pub fn is_code(&self) -> bool {
        self.flags & elf::SHF_EXECINSTR != 0
    }

    pub fn size(&self) -> u64 {
        self.bytes.len() as u64 + self.reserved
    }

    /// Grows the section to `size` by repeating `fill`, in step with the start of the section.
    pub fn grow_to(&mut self, size: u64, fill: &[u8]) {
        if self.has_bytes() {
            let added = self.bytes.len()..size as usize;
            self.bytes.extend(added.map(|offset| fill[offset % fill.len()]));
        } else {
            self.reserved = self.reserved.max(size);
        }
    }

    /// Pads to a multiple of `align`: code with `s_nop`, and data with zeros.
    pub fn align_to(&mut self, align: u64) {
        const S_NOP: u32 = 0xbf80_0000;
        self.align = self.align.max(align);
        let end = self.size().next_multiple_of(align);
        self.grow_to(self.size().next_multiple_of(4).min(end), &[0]);
        self.grow_to(end, &if self.is_code() { S_NOP } else { 0 }.to_le_bytes());
    }
}

/// Why an object cannot be made loadable.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("undefined symbol `{0}`")]
    Undefined(String),
    #[error("the address of `{0}` is not known until load time, and cannot be stored there")]
    NotRelocatable(String),
    #[error("the object has too many sections")]
    TooManySections,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    pub subtarget: Subtarget,
    pub runtime: Runtime,
    /// The code object version.
    pub version: u8,
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
}
