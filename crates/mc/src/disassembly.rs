//! Disassembles lists of bytes as `llvm-mc` does, and whole code objects.

use std::fmt::Write;
use std::ops::Range;

use object::read::elf::{ElfFile64, FileHeader};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SymbolKind,
};
use wavec_target::Subtarget;

use crate::asm::Fault;
use crate::descriptor::{self, Descriptor, Directive};
use crate::elf::RelocationKind;
use crate::listing::{Listing, Quoted};
use crate::module::target_name;
use crate::{Decoded, decode};

/// Adds one line. `symbol` is the text of a field that is not known yet, and its bytes.
pub(crate) fn write_instruction(
    out: &mut String,
    decoded: &Decoded,
    subtarget: &Subtarget,
    bytes: Option<&[u8]>,
    symbol: Option<(&str, Range<usize>)>,
) {
    let printed = decoded.display(subtarget);
    let (text, open) = match symbol {
        Some((text, open)) => (printed.with_symbol(text).to_string(), open),
        None => (printed.to_string(), 0..0),
    };
    let byte = |(index, byte): (usize, &u8)| {
        if open.contains(&index) { "A".into() } else { format!("{byte:#04x}") }
    };
    match bytes.map(|bytes| bytes.iter().enumerate().map(byte).collect::<Vec<_>>().join(",")) {
        Some(bytes) => out.extend([format!("\t{text:39} ; encoding: [{bytes}]\n")]),
        None => out.extend(["\t", &text, "\n"]),
    }
}

/// Bare machine code, with labels for its branches.
pub fn code(bytes: &[u8], subtarget: &Subtarget) -> String {
    Listing {
        bytes,
        subtarget: *subtarget,
        label_prefix: ".L",
        references: &[],
        lines: &[],
        is_for_llvm: false,
    }
    .to_string()
}

/// Disassembles text such as `0x00 0x00 0x80 0xbf`. Bytes in brackets are taken on their own.
/// Gives the instructions, and a fault for what is not one.
pub fn byte_list(
    source: &str,
    subtarget: &Subtarget,
    shows_encoding: bool,
) -> (String, Vec<Fault>) {
    let (mut out, mut faults) = (String::new(), Vec::new());
    let (mut bytes, mut spans) = (Vec::new(), Vec::<Range<usize>>::new());
    let mut flush = |bytes: &mut Vec<u8>,
                     spans: &mut Vec<Range<usize>>,
                     faults: &mut Vec<Fault>| {
        let mut offset = 0;
        while offset < bytes.len() {
            match decode(&bytes[offset..], subtarget) {
                Ok(decoded) => {
                    let shown = shows_encoding.then_some(&bytes[offset..offset + decoded.size]);
                    write_instruction(&mut out, &decoded, subtarget, shown, None);
                    offset += decoded.size;
                }
                Err(error) => {
                    faults.push(Fault { span: spans[offset].clone(), message: error.to_string() });
                    offset += 4;
                }
            }
        }
        bytes.clear();
        spans.clear();
    };
    let mut start = 0;
    while let Some(first) = source[start..].chars().next() {
        let rest = &source[start..];
        let length = match first {
            '#' | ';' => rest.find('\n').unwrap_or(rest.len()),
            '[' | ']' => {
                flush(&mut bytes, &mut spans, &mut faults);
                1
            }
            _ if first == ',' || first.is_whitespace() => first.len_utf8(),
            _ => {
                let word = rest
                    .split(|c: char| c.is_whitespace() || ",[]#;".contains(c))
                    .next()
                    .unwrap_or(rest);
                let span = start..start + word.len();
                match word
                    .strip_prefix("0x")
                    .map_or_else(|| word.parse(), |hex| u8::from_str_radix(hex, 16))
                {
                    Ok(byte) => {
                        bytes.push(byte);
                        spans.push(span);
                    }
                    Err(_) => faults
                        .push(Fault { span, message: "expected a byte such as `0xbf`".into() }),
                }
                word.len()
            }
        };
        start += length;
    }
    flush(&mut bytes, &mut spans, &mut faults);
    (out, faults)
}

/// Why a file cannot be disassembled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ObjectError {
    #[error("not a 64-bit ELF file: {0}")]
    Malformed(String),
    #[error("not a code object for a supported AMD GPU")]
    Foreign,
}

impl From<object::Error> for ObjectError {
    fn from(error: object::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}

type File<'a> = ElfFile64<'a, LittleEndian>;

/// The bytes of a defined symbol. One without a size reaches to the next, or to its section's end.
fn contents<'a>(file: &File<'a>, symbol: &impl ObjectSymbol<'a>) -> Option<&'a [u8]> {
    let section = file.section_by_index(symbol.section_index()?).ok()?;
    let rest = section
        .data()
        .ok()?
        .get(usize::try_from(symbol.address().checked_sub(section.address())?).ok()?..)?;
    let later = || {
        file.symbols().filter(|other| {
            other.kind() == SymbolKind::Text && other.section_index() == symbol.section_index()
        })
    };
    let size = match symbol.size() {
        0 => later()
            .filter_map(|other| {
                other.address().checked_sub(symbol.address()).filter(|&gap| gap > 0)
            })
            .min(),
        size => Some(size),
    };
    rest.get(..size.map_or(rest.len(), |size| size as usize))
}

/// Each function of a relocatable or loadable object, and what each kernel uses.
pub fn code_object(bytes: &[u8]) -> Result<String, ObjectError> {
    let file = File::parse(bytes)?;
    let header = file.elf_header();
    let subtarget = Subtarget::from_elf_flags(header.e_flags(LittleEndian));
    let subtarget = subtarget
        .filter(|_| header.e_machine(LittleEndian) == object::elf::EM_AMDGPU)
        .ok_or(ObjectError::Foreign)?;
    let symbols: Vec<_> =
        if file.symbols().next().is_some() { file.symbols() } else { file.dynamic_symbols() }
            .collect();
    let descriptors: rustc_hash::FxHashMap<_, _> = (symbols.iter())
        .filter_map(|symbol| {
            let name = symbol.name().ok()?.strip_suffix(".kd")?;
            let bytes: &[u8; descriptor::SIZE] = contents(&file, symbol)?.first_chunk()?;
            Some((name, Descriptor::from_bytes(bytes, &subtarget)))
        })
        .collect();
    let is_function = |symbol: &&_| {
        ObjectSymbol::kind(*symbol) == SymbolKind::Text
            || ObjectSymbol::name(*symbol).is_ok_and(|name| descriptors.contains_key(name))
    };
    let mut functions: Vec<_> = symbols.iter().filter(is_function).collect();
    functions.sort_by_key(|symbol| (symbol.section_index().map(|index| index.0), symbol.address()));
    // A function that is not a kernel has the wave size of those that call it.
    let has_wave64 = descriptors.values().any(|descriptor| descriptor[Directive::Wave32] == 0);

    let mut out = format!("\t.amdgcn_target \"{}\"\n", target_name(&subtarget));
    for (index, symbol) in functions.into_iter().enumerate() {
        let (name, Some(bytes)) = (symbol.name()?, contents(&file, symbol)) else { continue };
        let descriptor = descriptors.get(name);
        let subtarget = subtarget.with_wave64(
            descriptor.map_or(has_wave64, |descriptor| descriptor[Directive::Wave32] == 0),
        );
        out.push('\n');
        out.extend(descriptor.map(|descriptor| summary(name, descriptor, bytes.len(), &subtarget)));
        let references = references(&file, symbol).unwrap_or_default();
        let listing = Listing {
            lines: &[],
            is_for_llvm: false,
            bytes,
            subtarget,
            label_prefix: &format!(".LBB{index}_"),
            references: &references,
        };
        // Writing to a string cannot fail.
        write!(out, "{}:\n{listing}", Quoted(name)).ok();
    }
    Ok(out)
}

fn summary(
    name: &str,
    descriptor: &Descriptor,
    code_bytes: usize,
    subtarget: &Subtarget,
) -> String {
    use Directive::*;
    let [vgprs, sgprs, lds, scratch, arguments] =
        [NextFreeVgpr, NextFreeSgpr, LdsBytes, ScratchBytes, KernargBytes]
            .map(|field| descriptor[field]);
    // From gfx10 on every wave has all the SGPRs.
    let sgprs = if subtarget.shares_sgprs() { sgprs } else { subtarget.addressable_sgprs() };
    let occupancy =
        subtarget.occupancy_with_vgprs(vgprs).min(subtarget.occupancy_with_sgprs(sgprs));
    let stack = if descriptor[DynamicStack] != 0 { " and a dynamic stack" } else { "" };
    format!(
        "; kernel {name}: wave{}, {code_bytes} bytes of code, {arguments} bytes of arguments\n\
         ;   allocates {vgprs} VGPRs and {sgprs} SGPRs, which allow {occupancy} waves per SIMD\n\
         ;   {lds} bytes of LDS, {scratch} bytes of scratch per lane{stack}\n",
        subtarget.wave_size(),
    )
}

/// The text of each relocation from the start of a function on, by its offset there.
fn references<'a>(file: &File<'a>, function: &impl ObjectSymbol<'a>) -> Option<Vec<(u64, String)>> {
    let section = file.section_by_index(function.section_index()?).ok()?;
    let named = section.relocations().filter_map(|(offset, relocation)| {
        let offset = offset
            .checked_sub(function.address())
            .filter(|&offset| function.size() == 0 || offset < function.size())?;
        let (RelocationTarget::Symbol(index), RelocationFlags::Elf { r_type }) =
            (relocation.target(), relocation.flags())
        else {
            return None;
        };
        let symbol = file.symbol_by_index(index).ok()?;
        let name = match symbol.kind() {
            SymbolKind::Section => {
                file.section_by_index(symbol.section_index()?).ok()?.name().ok()?
            }
            _ => symbol.name().ok()?,
        };
        let (_, kind) = RelocationKind::NAMED.into_iter().find(|row| row.0 as u32 == r_type)?;
        Some((offset, format!("{}@{kind}{:+}", Quoted(name), relocation.addend())))
    });
    let mut references: Vec<_> = named.collect();
    references.sort();
    Some(references)
}
