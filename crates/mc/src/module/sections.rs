//! Which section holds each global, and what kind of section that is.

use indexmap::IndexMap;
use object::elf;

use super::{Body, Global, Module, ModuleError};
use crate::elf::Section;

/// The beginnings of the names that the object's own tables have.
const RESERVED: [&str; 12] = [
    super::config::SECTION,
    ".note",
    ".symtab",
    ".strtab",
    ".shstrtab",
    ".rela",
    ".dyn",
    ".hash",
    ".gnu.hash",
    ".got",
    ".debug_",
    ".comment",
];

impl Global {
    fn usual_section(&self) -> Option<&'static str> {
        Some(match &self.body {
            Body::Function(..) | Body::Kernel(..) => ".text",
            Body::Data(data) => match (data.is_constant, data.relocations.is_empty()) {
                (true, true) => ".rodata",
                (true, false) => ".data.rel.ro",
                (false, true) if data.bytes.iter().all(|&byte| byte == 0) => ".bss",
                (false, _) => ".data",
            },
            Body::Undefined | Body::Lds { .. } | Body::Alias { .. } => return None,
        })
    }

    /// None if it has no contents.
    pub(super) fn section_name(&self) -> Option<&str> {
        self.usual_section().map(|usual| self.section.as_deref().unwrap_or(usual))
    }
}

impl Module {
    /// The sections that the globals are in, still empty. One with a name of no known family gets
    /// the permissions that its contents need.
    pub(super) fn sections(&self) -> Result<IndexMap<&str, Section>, ModuleError> {
        let mut sections = IndexMap::from([(".text", Section::new(".text"))]);
        if self
            .globals
            .iter()
            .any(|global| matches!(&global.body, Body::Kernel(_, it) if it.shader.is_none()))
        {
            sections.insert(".rodata", Section::new(".rodata"));
        }
        for global in &self.globals {
            let Some((usual, name)) = global.usual_section().zip(global.section_name()) else {
                continue;
            };
            let section = sections.entry(name).or_insert_with(|| Section::new(name));
            if name == usual {
                continue;
            }
            let (needed, family) = (Section::new(usual), Section::new(name).flags);
            let is_mixed = section.flags != 0 && section.is_code() != needed.is_code();
            let must_stay_read_only = family != 0 && needed.flags & !family & elf::SHF_WRITE != 0;
            if is_mixed
                || must_stay_read_only
                || !section.has_bytes() && needed.has_bytes()
                || name.is_empty()
                || name.contains('\0')
                || RESERVED.iter().any(|start| name.starts_with(start))
            {
                return Err(ModuleError::Section(global.name.clone(), name.into()));
            }
            section.flags |= needed.flags;
        }
        Ok(sections)
    }
}
