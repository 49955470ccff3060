//! Lays a module out as sections and symbols. Descriptors come first in `.rodata`, where some
//! loaders expect them.

use wavec_target::shader::Runtime;

use super::{Body, Global, Module, ModuleError, config, isa_name};
use crate::descriptor;
use crate::dwarf::Line;
use crate::elf::{
    Binding, Object, Place, Relocation, RelocationKind, Section, Symbol, SymbolKind, Visibility,
};

/// The most bytes that one variable may put in the file, and its strictest alignment.
const MAX_DATA_BYTES: u64 = 1 << 31;
const MAX_RESERVED_BYTES: u64 = 1 << 40;
const MAX_ALIGN: u64 = 1 << 24;

impl Module {
    /// Checks the globals, and gives each one's symbol, unplaced. A declaration that nothing
    /// refers to has none.
    pub(super) fn symbols(&self) -> Result<Vec<Option<Symbol>>, ModuleError> {
        let mut symbols: Vec<_> =
            self.globals.iter().map(|global| self.symbol(global)).collect::<Result<_, _>>()?;
        let mut is_used: Vec<_> = self
            .globals
            .iter()
            .map(|global| !matches!(global.body, Body::Undefined | Body::Lds { .. }))
            .collect();
        for (index, global) in self.globals.iter().enumerate() {
            for relocation in global.body.relocations() {
                let target = relocation.symbol as usize;
                let end = relocation.offset.saturating_add(relocation.kind.size() as u64);
                if target >= symbols.len() || end > symbols[index].size {
                    return Err(ModuleError::Reference(global.name.clone()));
                }
                is_used[target] = true;
                let is_direct = !relocation.kind.uses_got() && !relocation.kind.is_absolute();
                if is_direct && !matches!(self.globals[target].body, Body::Undefined) {
                    protect(&mut symbols[target]);
                }
            }
        }
        Ok(symbols
            .into_iter()
            .zip(is_used)
            .map(|(symbol, is_used)| is_used.then_some(symbol))
            .collect())
    }

    fn symbol(&self, global: &Global) -> Result<Symbol, ModuleError> {
        let Global { ref name, binding, visibility, ref body, .. } = *global;
        if global.align() > MAX_ALIGN {
            return Err(ModuleError::TooLarge(name.clone()));
        }
        let (kind, size) = match body {
            Body::Undefined => (SymbolKind::Unknown, 0),
            Body::Function(code, _) | Body::Kernel(code, _) => {
                (SymbolKind::Function, code.bytes.len() as u64)
            }
            Body::Data(data) => {
                let is_reserved = global.section_name() == Some(".bss");
                if data.size > if is_reserved { MAX_RESERVED_BYTES } else { MAX_DATA_BYTES } {
                    return Err(ModuleError::TooLarge(name.clone()));
                }
                (SymbolKind::Data, data.size.max(data.bytes.len() as u64))
            }
            &Body::Lds { size, align } => {
                let (kind, place) = (SymbolKind::Data, Place::Lds(align));
                return Ok(Symbol { name: name.clone(), binding, visibility, kind, place, size });
            }
            Body::Alias { global, .. } => {
                match self.globals.get(*global as usize).map(|target| &target.body) {
                    Some(Body::Data(_)) => (SymbolKind::Data, 0),
                    Some(Body::Function(..) | Body::Kernel(..)) => (SymbolKind::Function, 0),
                    _ => return Err(ModuleError::Reference(name.clone())),
                }
            }
        };
        let is_import = matches!(body, Body::Undefined) && binding == Binding::Local;
        let binding = if is_import { Binding::Global } else { binding };
        Ok(Symbol { name: name.clone(), binding, visibility, kind, place: Place::Undefined, size })
    }

    /// The module as sections and symbols.
    pub fn object(&self) -> Result<Object, ModuleError> {
        let Module { subtarget, runtime, version, .. } = *self;
        let planned = self.sections()?;
        let sections = planned.values().cloned().collect();
        let mut object = Object { subtarget, runtime, version, sections, symbols: Vec::new() };
        // For each global, the index of its symbol.
        let mut indices = Vec::with_capacity(self.globals.len());
        for symbol in self.symbols()? {
            indices.push(object.symbols.len() as u32);
            object.symbols.extend(symbol);
        }
        for (global, &index) in self.globals.iter().zip(&indices) {
            if let Body::Kernel(code, kernel) = &global.body
                && kernel.shader.is_none()
            {
                let bytes = kernel.descriptor(code.bytes.len(), &subtarget).bytes(&subtarget);
                let bytes =
                    bytes.map_err(|cause| ModuleError::Descriptor(global.name.clone(), cause))?;
                object.add_descriptor(index, &bytes);
            }
        }
        let mut lines: Vec<(u32, Vec<Line>)> =
            (0..planned.len() as u32).map(|it| (it, Vec::new())).collect();
        for (global, &index) in self.globals.iter().zip(&indices) {
            let Some(number) = global.section_name().and_then(|it| planned.get_index_of(it)) else {
                continue;
            };
            let bytes = match &global.body {
                Body::Data(data) => &data.bytes[..],
                body => body.code().map_or(&[][..], |code| &code.bytes),
            };
            let (section, symbol) =
                (&mut object.sections[number], &mut object.symbols[index as usize]);
            section.align_to(global.align());
            let start = section.size();
            symbol.place = Place::Section(number as u32, start);
            let own_lines = global.body.code().into_iter().flat_map(|code| &code.lines);
            lines[number]
                .1
                .extend(own_lines.map(|&it| Line { offset: start as u32 + it.offset, ..it }));
            if section.has_bytes() {
                section.bytes.extend_from_slice(bytes);
            }
            // Each variable has an address of its own.
            section
                .grow_to(start + symbol.size.max((symbol.kind == SymbolKind::Data).into()), &[0]);
            section.relocations.extend(global.body.relocations().iter().map(|relocation| {
                Relocation {
                    offset: start + relocation.offset,
                    symbol: indices[relocation.symbol as usize],
                    ..*relocation
                }
            }));
        }
        for (global, &index) in self.globals.iter().zip(&indices) {
            if let Body::Alias { global, offset } = global.body
                && let Place::Section(section, start) =
                    object.symbols[indices[global as usize] as usize].place
            {
                object.symbols[index as usize].place =
                    Place::Section(section, start.wrapping_add(offset));
            }
        }
        for text in object.sections.iter_mut().filter(|it| it.is_code() && it.size() != 0) {
            let Some((word, align, more)) = self.padding() else { break };
            text.align = text.align.max(align);
            text.grow_to(text.size().next_multiple_of(align) + more, &word.to_le_bytes());
        }
        if runtime == Runtime::Hsa {
            object.sections.push(Section::note(&self.metadata()));
        } else {
            let bytes = self.config()?.into_iter().flat_map(u32::to_le_bytes).collect();
            object.sections.push(Section { bytes, ..Section::new(config::SECTION) });
            object.sections.push(Section::isa_note(&isa_name(runtime, &subtarget)));
        }
        object.add_line_table(&self.source_files, &lines);
        Ok(object)
    }
}

/// Lets a linker resolve a distance to the symbol.
fn protect(symbol: &mut Symbol) {
    if symbol.binding != Binding::Local && symbol.visibility == Visibility::Default {
        symbol.visibility = Visibility::Protected;
    }
}

impl Object {
    /// The index of the section with this name, which is added if need be.
    pub fn section_named(&mut self, name: &str) -> u32 {
        let found = self.sections.iter().position(|section| section.name == name);
        found.unwrap_or_else(|| {
            self.sections.push(Section::new(name));
            self.sections.len() - 1
        }) as u32
    }

    fn add_descriptor(&mut self, kernel: u32, bytes: &[u8; descriptor::SIZE]) {
        let number = self.section_named(".rodata");
        let section = &mut self.sections[number as usize];
        section.align_to(descriptor::SIZE as u64);
        let start = section.size();
        section.bytes.extend(bytes);
        section.relocations.push(Relocation {
            offset: start + descriptor::ENTRY_OFFSET,
            kind: RelocationKind::Rel64,
            symbol: kernel,
            addend: descriptor::ENTRY_OFFSET as i64,
        });
        let code = &mut self.symbols[kernel as usize];
        let symbol = Symbol {
            name: [&code.name, ".kd"].concat(),
            kind: SymbolKind::Data,
            place: Place::Section(number, start),
            size: descriptor::SIZE as u64,
            ..*code
        };
        protect(code);
        self.symbols.push(symbol);
    }
}
