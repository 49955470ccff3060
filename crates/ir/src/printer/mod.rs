//! Prints a module as text IR that the reader, and LLVM 22, read back.

mod attributes;
mod function;

use std::fmt::{self, Display, Formatter, Write};

use crate::reader::is_word_byte;
use crate::*;

/// Displays what a closure writes.
pub(crate) struct Show<F>(F);

pub(crate) fn show<F: Fn(&mut Formatter<'_>) -> fmt::Result>(write: F) -> Show<F> {
    Show(write)
}

impl<F: Fn(&mut Formatter<'_>) -> fmt::Result> Display for Show<F> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0(f)
    }
}

fn commas<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn quoted(text: &str) -> impl Display {
    show(move |f| {
        f.write_char('"')?;
        for byte in text.bytes() {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    })
}

/// A name, in quotes if it needs them.
fn identifier(name: &str) -> impl Display {
    let is_plain =
        name.bytes().all(is_word_byte) && !name.starts_with(|c: char| c.is_ascii_digit());
    show(move |f| if is_plain { f.write_str(name) } else { quoted(name).fmt(f) })
}

/// Linkage and visibility, each followed by a space, unless they are the defaults.
fn symbol_prefix(linkage: Linkage, visibility: Visibility) -> impl Display {
    show(move |f| {
        if linkage != Linkage::External {
            write!(f, "{} ", linkage.keyword())?;
        }
        if visibility != Visibility::Default {
            write!(f, "{} ", visibility.keyword())?;
        }
        Ok(())
    })
}

/// Text IR spells a float as the double of the same value. A NaN keeps its payload.
fn float_as_double(bits: u32) -> u64 {
    match f32::from_bits(bits) {
        nan if nan.is_nan() => {
            u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
        }
        number => f64::from(number).to_bits(),
    }
}

impl Module {
    /// A constant as text IR spells it, without its type.
    pub fn display_const(&self, constant: Const) -> impl Display {
        show(move |f| self.write_const(f, constant))
    }

    fn typed_const(&self, constant: Const) -> String {
        format!("{} {}", self.types.display(self.consts.ty(constant)), self.display_const(constant))
    }

    fn write_const(&self, f: &mut Formatter<'_>, constant: Const) -> fmt::Result {
        let ty = self.consts.ty(constant);
        let parts = || commas(self.consts.parts(constant).map(|part| self.typed_const(part)));
        match *self.consts.kind(constant) {
            ConstKind::Int(value) if ty == Type::I1 => write!(f, "{}", value != 0),
            ConstKind::Int(_) => self.consts.as_int(&self.types, constant).unwrap_or(0).fmt(f),
            ConstKind::WideInt(ref words) => {
                f.write_str("u0x")?;
                words.iter().rev().try_for_each(|word| write!(f, "{word:016X}"))
            }
            ConstKind::Float(bits) if ty == Type::F16 => write!(f, "0xH{bits:04X}"),
            ConstKind::Float(bits) if ty == Type::BF16 => write!(f, "0xR{bits:04X}"),
            ConstKind::Float(bits) => {
                let bits = if ty == Type::F32 { float_as_double(bits as u32) } else { bits };
                match f64::from_bits(bits) {
                    short if short.abs() < 1e9 && (short * 64.0).fract() == 0.0 => {
                        write!(f, "{short:?}")
                    }
                    _ => write!(f, "0x{bits:016X}"),
                }
            }
            ConstKind::Zero if ty.addr_space().is_some() => f.write_str("null"),
            ConstKind::Zero => f.write_str("zeroinitializer"),
            ConstKind::Undef => f.write_str("undef"),
            ConstKind::Poison => f.write_str("poison"),
            ConstKind::Aggregate(_) => match self.types.kind(ty) {
                TypeKind::Vector { .. } => write!(f, "<{}>", parts()),
                TypeKind::Struct { packed: true, .. } => write!(f, "<{{ {} }}>", parts()),
                TypeKind::Struct { .. } => write!(f, "{{ {} }}", parts()),
                _ => write!(f, "[{}]", parts()),
            },
            ConstKind::Global(global) => write!(f, "@{}", identifier(&self[global].name)),
            ConstKind::Function(function) => write!(f, "@{}", identifier(&self[function].name)),
            ConstKind::Alias(alias) => write!(f, "@{}", identifier(&self[alias].name)),
            ConstKind::Offset(_, bytes) => {
                write!(f, "getelementptr (i8, {}, i64 {bytes})", parts())
            }
            ConstKind::Cast(op, _) => {
                write!(f, "{} ({} to {})", op.keyword(), parts(), self.types.display(ty))
            }
            ConstKind::Binary(op, ..) => write!(f, "{} ({})", op.keyword(), parts()),
        }
    }

    fn write_global(&self, f: &mut Formatter<'_>, global: &Global) -> fmt::Result {
        let is_external = global.initializer.is_none() && global.linkage != Linkage::ExternWeak;
        let linkage = if is_external { Linkage::External } else { global.linkage };
        write!(
            f,
            "@{} = {}{}addrspace({}) {}{} {}",
            identifier(&global.name),
            if is_external { "external " } else { "" },
            symbol_prefix(linkage, global.visibility),
            global.space.0,
            if global.externally_initialized { "externally_initialized " } else { "" },
            if global.is_constant { "constant" } else { "global" },
            self.types.display(global.ty),
        )?;
        if let Some(initializer) = global.initializer {
            write!(f, " {}", self.display_const(initializer))?;
        }
        if let Some(section) = &global.section {
            write!(f, ", section {}", quoted(section))?;
        }
        write!(f, ", align {}", global.align.bytes())?;
        if let Some(address) = global.lds_address {
            write!(f, ", !absolute_symbol !{{i32 {address}, i32 {}}}", u64::from(address) + 1)?;
        }
        writeln!(f)
    }

    fn write_named_metadata(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let ModuleFlags { code_object_version, xnack, sramecc, opencl_version, printf_formats } =
            &self.flags;
        let flags = [
            ("amdhsa_code_object_version", code_object_version.map(|it| u64::from(it) * 100)),
            ("amdgpu.xnack", xnack.map(u64::from)),
            ("amdgpu.sramecc", sramecc.map(u64::from)),
        ];
        let mut ids = Vec::new();
        for (id, (key, value)) in (1..).zip(flags) {
            if let Some(value) = value {
                writeln!(f, "\n!{id} = !{{i32 1, !\"{key}\", i32 {value}}}")?;
                ids.push(format!("!{id}"));
            }
        }
        if !ids.is_empty() {
            writeln!(f, "!llvm.module.flags = !{{{}}}", commas(ids))?;
        }
        if let Some((major, minor)) = opencl_version {
            writeln!(f, "\n!opencl.ocl.version = !{{!0}}\n!0 = !{{i32 {major}, i32 {minor}}}")?;
        }
        if !printf_formats.is_empty() {
            let first = flags.len() + 1;
            let ids = (0..printf_formats.len()).map(|index| format!("!{}", first + index));
            writeln!(f, "\n!llvm.printf.fmts = !{{{}}}", commas(ids))?;
            for (index, format) in printf_formats.iter().enumerate() {
                writeln!(f, "!{} = !{{!{}}}", first + index, quoted(format))?;
            }
        }
        Ok(())
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.source_filename {
            writeln!(f, "source_filename = {}", quoted(name))?;
        }
        if let Some(triple) = &self.triple {
            writeln!(f, "target triple = {}", quoted(triple))?;
        }
        self.globals.iter().try_for_each(|global| self.write_global(f, global))?;
        for Alias { name, linkage, visibility, address, .. } in &self.aliases {
            let (name, prefix) = (identifier(name), symbol_prefix(*linkage, *visibility));
            writeln!(f, "@{name} = {prefix}alias i8, {}", self.typed_const(*address))?;
        }
        if let Some(&first) = self.used.first() {
            let (len, ty) = (self.used.len(), self.types.display(self.consts.ty(first)));
            let list = commas(self.used.iter().map(|&address| self.typed_const(address)));
            write!(f, "@llvm.compiler.used = appending addrspace(1) global [{len} x {ty}] ")?;
            writeln!(f, "[{list}], section \"llvm.metadata\"")?;
        }
        for function in &self.functions {
            write!(f, "\n{}", self.display_function(function))?;
        }
        self.write_named_metadata(f)
    }
}
