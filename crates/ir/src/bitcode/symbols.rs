//! The module's own records: its target, and its variables, functions and aliases.

use super::attributes::{FUNCTION, RESULT};
use super::body::Body;
use super::stream::{Fields, Span};
use super::types::pointer;
use super::{Bitcode, Lister, Result, block, entry, malformed, unsupported};
use crate::{Linkage, Type};

mod code {
    pub const VERSION: u64 = 1;
    pub const TRIPLE: u64 = 2;
    pub const DATA_LAYOUT: u64 = 3;
    pub const ASSEMBLY: u64 = 4;
    pub const SECTION_NAME: u64 = 5;
    pub const VARIABLE: u64 = 7;
    pub const FUNCTION: u64 = 8;
    pub const ALIAS: u64 = 14;
    pub const IFUNC: u64 = 15;
    pub const SOURCE_FILENAME: u64 = 16;
}

pub(super) struct Symbol<'a> {
    /// Empty for a numbered symbol.
    pub name: &'a [u8],
    number: u32,
    record: usize,
    body: Option<Span>,
    /// The type of its address.
    pub ty: Type,
    /// The value that an alias stands for.
    pub aliasee: Option<u64>,
    /// It is defined here, and other modules can see it.
    pub is_exported: bool,
}

fn linkage(field: u64) -> Linkage {
    match field {
        2 => Linkage::Appending,
        3 => Linkage::Internal,
        7 => Linkage::ExternWeak,
        8 => Linkage::Common,
        9 | 13 | 14 => Linkage::Private,
        12 => Linkage::AvailableExternally,
        1 | 16 => Linkage::Weak,
        10 | 17 => Linkage::WeakOdr,
        4 | 18 => Linkage::LinkOnce,
        11 | 19 => Linkage::LinkOnceOdr,
        _ => Linkage::External,
    }
}

fn visibility(field: u64) -> &'static str {
    ["", " hidden", " protected"].get(field as usize).unwrap_or(&"")
}

/// The address space that a data layout gives allocas.
fn alloca_space(layout: Fields) -> u64 {
    let layout: String = layout.bytes().map(char::from).collect();
    layout.split('-').find_map(|part| part.strip_prefix('A')?.parse().ok()).unwrap_or(0)
}

impl<'a> Bitcode<'a> {
    pub(super) fn read_symbols(&mut self, outer: &[Span], blocks: &[Span]) -> Result<()> {
        if !self.records.iter().any(|(code, fields)| code == code::VERSION && fields.at(0) == 2) {
            return Err(unsupported("this version of the bitcode format"));
        }
        let table = self.stream.records_of(outer, block::STRING_TABLE)?;
        let table = table.iter().next().ok_or_else(|| malformed("there is no string table"))?;
        let strings = self.stream.blob(table.1)?;
        let mut bodies = blocks.iter().filter(|span| span.id == block::FUNCTION);
        let mut unnamed = 0;
        for (record, (code, fields)) in self.records.iter().enumerate() {
            let (space, is_defined) = match code {
                code::VARIABLE => (fields.at(3) >> 2, fields.at(4) != 0),
                code::FUNCTION => (fields.at(18), fields.at(4) == 0),
                code::ALIAS => (fields.at(3), true),
                code::IFUNC => return Err(unsupported("an ifunc")),
                code::SECTION_NAME => {
                    self.sections.push(fields.bytes().collect());
                    continue;
                }
                code::DATA_LAYOUT => {
                    self.alloca_space = alloca_space(fields);
                    continue;
                }
                _ => continue,
            };
            let name = strings.get(fields.at(0) as usize..);
            let name = name.and_then(|rest| rest.get(..fields.at(1) as usize));
            let name = name.ok_or_else(|| malformed("a name is outside the string table"))?;
            let body = (code == code::FUNCTION && is_defined).then(|| {
                bodies.next().cloned().ok_or_else(|| malformed("a function's body is missing"))
            });
            self.symbols.push(Symbol {
                name,
                number: unnamed,
                record,
                body: body.transpose()?,
                ty: pointer(space),
                aliasee: (code == code::ALIAS).then(|| fields.at(4)),
                is_exported: is_defined && !linkage(fields.at(5)).is_local(),
            });
            unnamed += u32::from(name.is_empty());
        }
        Ok(())
    }
}

impl Lister<'_> {
    pub(super) fn header(&mut self) -> Result<()> {
        for (code, fields) in self.file.records.iter() {
            self.out.push(match code {
                code::TRIPLE => "target triple = ",
                code::DATA_LAYOUT => "target datalayout = ",
                code::SOURCE_FILENAME => "source_filename = ",
                code::ASSEMBLY => "module asm ",
                _ => continue,
            });
            self.out.string(fields.bytes());
            self.out.push("\n");
        }
        self.struct_definitions()
    }

    pub(super) fn symbol_name(&mut self, symbol: &Symbol) {
        self.out.push("@");
        match symbol.name {
            [] => self.out.number(symbol.number.into()),
            name => self.out.name(name.iter().copied()),
        }
    }

    pub(super) fn symbol(&mut self, index: usize) -> Result<()> {
        let symbol = &self.file.symbols[index];
        match self.file.records.get(symbol.record) {
            (code::VARIABLE, fields) => {
                self.variable(symbol, fields)?;
                self.variable_attachments(index)
            }
            (code::ALIAS, fields) => {
                self.symbol_name(symbol);
                let (linkage, visibility) = (linkage(fields.at(5)), visibility(fields.at(6)));
                put!(self.out, " = {}{visibility} alias i8, ", linkage.keyword());
                self.typed_constant(&Body::default(), fields.at(4), 0)?;
                self.out.push("\n");
                Ok(())
            }
            // Intrinsics need no declaration.
            _ if symbol.name.starts_with(b"llvm.") => Ok(()),
            (_, fields) => self.function(symbol, fields),
        }
    }

    fn variable(&mut self, symbol: &Symbol, fields: Fields) -> Result<()> {
        let [ty, flags, initializer, linkage_field, align, section] =
            std::array::from_fn(|index| fields.at(2 + index));
        self.symbol_name(symbol);
        self.out.push(" =");
        if initializer == 0 || linkage(linkage_field) != Linkage::External {
            put!(self.out, " {}", linkage(linkage_field).keyword());
        }
        self.out.push(visibility(fields.at(8)));
        self.out.push_if(fields.at(9) != 0, " thread_local");
        put!(self.out, " addrspace({})", flags >> 2);
        self.out.push_if(fields.at(11) != 0, " externally_initialized");
        self.out.push(if flags & 1 != 0 { " constant " } else { " global " });
        self.ty(self.file.types.get(ty)?);
        if initializer != 0 {
            self.out.push(" ");
            self.constant(&Body::default(), initializer - 1, 0)?;
        }
        self.section(", ", section)?;
        self.out.alignment(", ", align);
        Ok(())
    }

    fn section(&mut self, separator: &str, field: u64) -> Result<()> {
        if let Some(index) = field.checked_sub(1) {
            put!(self.out, "{separator}section ");
            self.out.string(entry(&self.file.sections, index)?.iter().copied());
        }
        Ok(())
    }

    pub(super) fn calling_convention(&mut self, number: u64) {
        match number {
            0 | 75 => {}
            8 => self.out.push(" fastcc"),
            9 => self.out.push(" coldcc"),
            71 => self.out.push(" ptx_kernel"),
            76 | 91 => self.out.push(" amdgpu_kernel"),
            87 => self.out.push(" amdgpu_vs"),
            88 => self.out.push(" amdgpu_gs"),
            93 => self.out.push(" amdgpu_hs"),
            95 => self.out.push(" amdgpu_ls"),
            96 => self.out.push(" amdgpu_es"),
            89 => self.out.push(" amdgpu_ps"),
            90 => self.out.push(" amdgpu_cs"),
            100 => self.out.push(" amdgpu_gfx"),
            _ => put!(self.out, " cc{number}"),
        }
    }

    fn function(&mut self, symbol: &Symbol, fields: Fields) -> Result<()> {
        let (signature, attributes) = (self.file.types.signature(fields.at(2))?, fields.at(6));
        let params = signature.params.iter().map(|&param| self.file.types.get(param));
        let params = params.collect::<Result<Vec<_>>>()?;
        let body = symbol.body.as_ref().map(|span| Body::read(self.file, span, &params));
        let mut body = body.transpose()?;
        self.out.push(if body.is_some() { "\ndefine" } else { "\ndeclare" });
        if linkage(fields.at(5)) != Linkage::External {
            put!(self.out, " {}", linkage(fields.at(5)).keyword());
        }
        self.out.push(visibility(fields.at(9)));
        self.calling_convention(fields.at(3));
        self.attributes(attributes, RESULT)?;
        put!(self.out, " {} ", self.types.spelling(self.file.types.get(signature.result)?));
        self.symbol_name(symbol);
        self.out.push("(");
        for (index, &ty) in params.iter().enumerate() {
            self.out.push_if(index != 0, ", ");
            self.ty(ty);
            self.attributes(attributes, index as u64 + 1)?;
            if let Some(body) = &body {
                self.out.push(" ");
                self.value(body, body.first_value + index as u64)?;
            }
            self.check_size()?;
        }
        self.out.push_if(signature.is_variadic, if params.is_empty() { "..." } else { ", ..." });
        self.out.push(")");
        self.attributes(attributes, FUNCTION)?;
        self.section(" ", fields.at(8))?;
        self.out.alignment(" ", fields.at(7));
        for (index, word) in [(10, " gc"), (12, " prologue"), (15, " prefix"), (16, " personality")]
        {
            self.out.push_if(fields.at(index) != 0, word);
        }
        match &mut body {
            Some(body) => self.body(body),
            None => {
                self.out.push("\n");
                Ok(())
            }
        }
    }
}
