//! Prints machine code as assembly that gives the same bytes again.

use std::fmt::{Display, Formatter, Result};

use wavec_target::{Immediate, Subtarget};

use crate::dwarf::Line;
use crate::{Decoded, decode, encode, encode_dual};

/// The code of one function.
pub struct Listing<'a> {
    pub bytes: &'a [u8],
    pub subtarget: Subtarget,
    /// Branch targets are named by this and a number.
    pub label_prefix: &'a str,
    /// The text of the literal at each offset that has a relocation, in order.
    pub references: &'a [(u64, String)],
    pub lines: &'a [Line],
    /// An instruction that llvm-mc could not read becomes data, with its text as a comment.
    pub is_for_llvm: bool,
}

impl Listing<'_> {
    /// Each instruction and its offset. What is not exactly an instruction is taken by the dword.
    fn instructions(&self) -> impl Iterator<Item = (usize, Option<Decoded>)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let (offset, rest) = (next, self.bytes.get(next..).filter(|rest| !rest.is_empty())?);
            let decoded = decode(rest, &self.subtarget).ok().filter(|decoded| {
                let again = match &decoded.dual {
                    Some(dual) => encode_dual(&decoded.inst, dual, &self.subtarget),
                    None => encode(&decoded.inst, &self.subtarget),
                };
                again.is_ok_and(|encoded| encoded.bytes() == &rest[..decoded.size])
            });
            next += decoded.as_ref().map_or(4, |decoded| decoded.size);
            Some((offset, decoded))
        })
    }
}

fn branch_target(offset: usize, decoded: &Decoded) -> Option<usize> {
    let distance = 4 * isize::from(decoded.inst.mods.imm as i16);
    let is_branch = decoded.inst.opcode.info().immediate == Immediate::Label;
    (offset + decoded.size).checked_add_signed(distance).filter(|_| is_branch)
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (mut starts, mut labels) = (Vec::new(), Vec::new());
        for (offset, decoded) in self.instructions() {
            starts.push(offset);
            labels.extend(decoded.and_then(|decoded| branch_target(offset, &decoded)));
        }
        labels.retain(|target| starts.binary_search(target).is_ok());
        labels.sort_unstable();
        labels.dedup();
        let label = |offset| {
            labels
                .binary_search(&offset)
                .ok()
                .map(|index| format!("{}{}", self.label_prefix, index + 1))
        };
        let mut lines = self.lines.iter().peekable();
        for (offset, decoded) in self.instructions() {
            if let Some(label) = label(offset) {
                writeln!(f, "{label}:")?;
            }
            while let Some(it) = lines.next_if(|line| line.offset as usize <= offset) {
                writeln!(f, "\t.loc\t{} {} {}", it.file + 1, it.line, it.column)?;
            }
            let Some(decoded) = decoded else {
                match self.bytes[offset..].first_chunk() {
                    Some(&word) => writeln!(f, "\t.long {:#010x}", u32::from_le_bytes(word))?,
                    None => self.bytes[offset..]
                        .iter()
                        .try_for_each(|byte| writeln!(f, "\t.byte {byte:#04x}"))?,
                }
                continue;
            };
            let literal_at = (offset + decoded.size - 4) as u64;
            let reference = self.references.binary_search_by_key(&literal_at, |row| row.0).ok();
            let reference = reference.map(|index| self.references[index].1.clone());
            let printed = decoded.display(&self.subtarget).with_zero_offset();
            if self.is_for_llvm
                && reference.is_none()
                && !decoded.inst.has_llvm_spelling(&self.subtarget)
            {
                let words = self.bytes[offset..][..decoded.size].as_chunks().0.iter();
                let words = words.map(|&word| format!("{:#010x}", u32::from_le_bytes(word)));
                writeln!(f, "\t.long {} ; {printed}", words.collect::<Vec<_>>().join(", "))?;
                continue;
            }
            match reference.or_else(|| branch_target(offset, &decoded).and_then(label)) {
                Some(text) => writeln!(f, "\t{}", printed.with_symbol(&text)),
                None => writeln!(f, "\t{printed}"),
            }?;
        }
        Ok(())
    }
}

/// Bytes as a string of the assembler.
pub struct Escaped<'a>(pub &'a [u8]);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str("\"")?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => write!(f, "{}", char::from(byte))?,
                _ => write!(f, "\\{byte:03o}")?,
            }
        }
        f.write_str("\"")
    }
}

/// A symbol's name, in quotes if it needs them.
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.$".contains(c);
        // A name such as `s0` or `vcc` would be read as a register.
        let is_bare = self.0.chars().all(is_plain)
            && self.0.starts_with(|c: char| !c.is_ascii_digit())
            && !crate::syntax::is_register_name(self.0);
        if is_bare {
            return f.write_str(self.0);
        }
        write!(f, "\"{}\"", self.0.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
    }
}
