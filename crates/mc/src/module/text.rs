//! Writes a module as assembly that gives the same sections again.

use std::fmt::{self, Write};

use indexmap::{IndexMap, IndexSet};
use object::elf;
use wavec_target::shader::Runtime;

use super::{Body, Data, Module, ModuleError, config, isa_name, target_name};
use crate::descriptor::Directive;
use crate::elf::{Binding, Relocation, RelocationKind, Section, Symbol, SymbolKind, Visibility};
use crate::listing::{Escaped, Listing, Quoted};
use crate::module::Kernel;

impl Module {
    /// The assembly text.
    pub fn assembly(&self) -> Result<String, ModuleError> {
        let symbols = self.symbols()?;
        for global in &self.globals {
            if let Body::Kernel(code, kernel) = &global.body {
                let bytes =
                    kernel.descriptor(code.bytes.len(), &self.subtarget).bytes(&self.subtarget);
                bytes.map_err(|cause| ModuleError::Descriptor(global.name.clone(), cause))?;
            }
        }
        let mut writer = Writer { module: self, sections: self.sections()?, out: String::new() };
        // Writing to a string cannot fail.
        writer.module(&symbols, &self.config()?).ok();
        Ok(writer.out)
    }
}

struct Writer<'a> {
    module: &'a Module,
    sections: IndexMap<&'a str, Section>,
    out: String,
}

impl Writer<'_> {
    fn module(&mut self, symbols: &[Option<Symbol>], config: &[u32]) -> fmt::Result {
        let Module { subtarget, runtime, version, ref globals, .. } = *self.module;
        if runtime == Runtime::Hsa {
            writeln!(self.out, "\t.amdgcn_target \"{}\"", target_name(&subtarget))?;
            writeln!(self.out, "\t.amdhsa_code_object_version {version}")?;
        } else {
            writeln!(self.out, "\t.section\t{},\"\",@progbits", config::SECTION)?;
            config.chunks(2).try_for_each(|pair| {
                writeln!(self.out, "\t.long\t{:#x}, {:#x}", pair[0], pair[1])
            })?;
        }
        for (number, file) in (1..).zip(&self.module.source_files) {
            let (directory, name) = (Escaped(&file.directory), Escaped(&file.name));
            writeln!(self.out, "\t.file\t{number} {directory} {name}")?;
        }
        let all = || {
            globals
                .iter()
                .zip(symbols)
                .filter_map(|(global, symbol)| Some((global, symbol.as_ref()?)))
        };
        let mut code_sections = IndexSet::new();
        for (index, (global, symbol)) in all().enumerate() {
            let Some((code, section)) = global.body.code().zip(global.section_name()) else {
                continue;
            };
            self.switch_to(section)?;
            self.start(symbol, global.align())?;
            let references =
                code.relocations.iter().map(|entry| (entry.offset, self.reference(entry)));
            let references: Vec<_> = references.collect();
            let label_prefix = &format!(".LBB{index}_");
            let listing = Listing {
                bytes: &code.bytes,
                subtarget,
                label_prefix,
                references: &references,
                lines: &code.lines,
                is_for_llvm: true,
            };
            write!(self.out, "{listing}")?;
            writeln!(self.out, "\t.size\t{}, {}", Quoted(&symbol.name), symbol.size)?;
            if let Body::Kernel(_, kernel) = &global.body {
                if kernel.shader.is_none() {
                    self.descriptor(symbol, kernel)?;
                }
                self.usage(symbol, kernel)?;
            }
            code_sections.insert(section);
        }
        for section in code_sections {
            let Some((word, align, more)) = self.module.padding() else { break };
            self.switch_to(section)?;
            writeln!(self.out, "\t.p2alignl {}, {word:#x}", align.ilog2())?;
            writeln!(self.out, "\t.fill {}, 4, {word:#x}", more / 4)?;
        }
        for (global, symbol) in all() {
            match &global.body {
                Body::Data(data) => {
                    self.switch_to(global.section_name().unwrap_or_default())?;
                    self.start(symbol, global.align())?;
                    self.data(symbol, data)?;
                }
                Body::Undefined => self.attributes(symbol)?,
                Body::Lds { size, align } => {
                    self.attributes(symbol)?;
                    writeln!(self.out, "\t.amdgpu_lds\t{}, {size}, {align}", Quoted(&symbol.name))?;
                }
                Body::Alias { global, offset } => {
                    self.attributes(symbol)?;
                    let target = Quoted(&globals[*global as usize].name);
                    writeln!(self.out, "\t.set\t{}, {target}+{offset}", Quoted(&symbol.name))?;
                }
                Body::Function(..) | Body::Kernel(..) => {}
            }
        }
        if runtime != Runtime::Hsa {
            return writeln!(self.out, "\t.amd_amdgpu_isa \"{}\"", isa_name(runtime, &subtarget));
        }
        writeln!(self.out, "\n\t.amdgpu_metadata\n{}\t.end_amdgpu_metadata", self.module.metadata())
    }

    fn switch_to(&mut self, name: &str) -> fmt::Result {
        if name == ".text" {
            return writeln!(self.out, "\n\t.text");
        }
        let section = &self.sections[name];
        let letters = [(elf::SHF_ALLOC, 'a'), (elf::SHF_WRITE, 'w'), (elf::SHF_EXECINSTR, 'x')];
        let flags: String =
            letters.iter().filter(|it| section.flags & it.0 != 0).map(|it| it.1).collect();
        let kind = match section.kind {
            elf::SHT_NOBITS => "nobits",
            elf::SHT_INIT_ARRAY => "init_array",
            elf::SHT_FINI_ARRAY => "fini_array",
            _ => "progbits",
        };
        writeln!(self.out, "\n\t.section\t{},\"{flags}\",@{kind}", Quoted(name))
    }

    fn attributes(&mut self, symbol: &Symbol) -> fmt::Result {
        let name = Quoted(&symbol.name);
        match symbol.visibility {
            Visibility::Default => {}
            Visibility::Hidden => writeln!(self.out, "\t.hidden\t{name}")?,
            Visibility::Protected => writeln!(self.out, "\t.protected\t{name}")?,
        }
        match symbol.binding {
            Binding::Local => {}
            Binding::Global => writeln!(self.out, "\t.globl\t{name}")?,
            Binding::Weak => writeln!(self.out, "\t.weak\t{name}")?,
        }
        match symbol.kind {
            SymbolKind::Unknown => Ok(()),
            SymbolKind::Data => writeln!(self.out, "\t.type\t{name},@object"),
            SymbolKind::Function => writeln!(self.out, "\t.type\t{name},@function"),
        }
    }

    fn start(&mut self, symbol: &Symbol, align: u64) -> fmt::Result {
        self.attributes(symbol)?;
        writeln!(self.out, "\t.p2align\t{}\n{}:", align.ilog2(), Quoted(&symbol.name))
    }

    fn reference(&self, relocation: &Relocation) -> String {
        let mut text = Quoted(&self.module.globals[relocation.symbol as usize].name).to_string();
        let named = RelocationKind::NAMED.iter().find(|row| row.0 == relocation.kind);
        if let Some((_, name)) = named.filter(|row| row.0 != RelocationKind::Abs64) {
            text.extend(["@", name]);
        }
        if relocation.addend == 0 { text } else { format!("{text}{:+}", relocation.addend) }
    }

    fn descriptor(&mut self, symbol: &Symbol, kernel: &Kernel) -> fmt::Result {
        let subtarget = &self.module.subtarget;
        let descriptor = kernel.descriptor(symbol.size as usize, subtarget);
        writeln!(self.out, "\t.section\t.rodata,\"a\",@progbits\n\t.p2align\t6, 0x0")?;
        writeln!(self.out, "\t.amdhsa_kernel {}", Quoted(&symbol.name))?;
        for directive in Directive::ALL {
            if directive.exists(subtarget) && directive != Directive::ReserveXnackMask {
                writeln!(self.out, "\t\t.amdhsa_{} {}", directive.name(), descriptor[directive])?;
            }
        }
        writeln!(self.out, "\t.end_amdhsa_kernel")
    }

    fn usage(&mut self, symbol: &Symbol, kernel: &Kernel) -> fmt::Result {
        let subtarget = &self.module.subtarget;
        let used = kernel.allocated(subtarget);
        let (sgprs, vgprs) = (used.total_sgprs(subtarget), used.total_vgprs(subtarget));
        let occupancy = (subtarget.occupancy_with_vgprs(vgprs))
            .min(subtarget.occupancy_with_sgprs(sgprs))
            .min(subtarget.occupancy_with_lds(used.lds_bytes, kernel.max_group_size));
        writeln!(
            self.out,
            "; codeLenInByte = {}\n; TotalNumSgprs: {sgprs}\n; NumVgprs: {vgprs}",
            symbol.size
        )?;
        writeln!(
            self.out,
            "; ScratchSize: {}\n; LDSByteSize: {}",
            used.scratch_bytes, used.lds_bytes
        )?;
        writeln!(self.out, "; Occupancy: {occupancy}")
    }

    fn data(&mut self, symbol: &Symbol, data: &Data) -> fmt::Result {
        let is_zero = data.bytes.iter().all(|&byte| byte == 0) && !data.is_constant;
        let (bytes, mut written) = (if is_zero { &[][..] } else { &data.bytes }, 0);
        for relocation in &data.relocations {
            self.bytes(bytes, written, relocation.offset)?;
            let directive = if relocation.kind.size() == 8 { "quad" } else { "long" };
            writeln!(self.out, "\t.{directive}\t{}", self.reference(relocation))?;
            written = relocation.offset + relocation.kind.size() as u64;
        }
        self.bytes(bytes, written, symbol.size.max(1))?;
        writeln!(self.out, "\t.size\t{}, {}", Quoted(&symbol.name), symbol.size)
    }

    /// Writes `bytes` from `start` to `end`, with zeros where they run out.
    fn bytes(&mut self, bytes: &[u8], start: u64, end: u64) -> fmt::Result {
        let known = bytes.get(start as usize..bytes.len().min(end as usize)).unwrap_or_default();
        for row in known.chunks(16) {
            for (index, byte) in row.iter().enumerate() {
                write!(self.out, "{}{byte:#04x}", if index == 0 { "\t.byte\t" } else { "," })?;
            }
            writeln!(self.out)?;
        }
        match end.saturating_sub(start + known.len() as u64) {
            0 => Ok(()),
            zeros => writeln!(self.out, "\t.zero\t{zeros}"),
        }
    }
}
