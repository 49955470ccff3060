//! Instructions to bits and back.
//!
//! Each format's layout is written once, against a [`Wire`] that either fills the bits from an
//! instruction or fills the instruction from the bits. Encoding takes every modifier that it
//! places, so one that is left over has no place in that form, and is an error.

mod header;
mod image;
mod legality;
mod memory;
mod plain;
mod scalar;
mod vector;
mod wire;

use wavec_target::{Form, Format, Modifiers, Opcode, Subtarget, Switches};

use crate::{Decoded, Inst, Operand, Slot};
pub(crate) use scalar::EXPLICIT_OFFSET;
use wire::Wire;

/// Why an instruction has no encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("the processor lacks this instruction, or this form of it")]
    Unavailable,
    #[error("the operand must be {0}")]
    Expected(&'static str),
    #[error("the operand must be {0} bits wide")]
    Width(u32),
    #[error("the register does not exist on this processor")]
    NoSuchRegister,
    #[error("the register must be aligned to {0}")]
    Alignment(u32),
    #[error("the constant fits neither an inline constant nor a 32-bit literal")]
    WideConstant,
    #[error("a literal is not allowed here")]
    Literal,
    #[error("an instruction can hold only one literal")]
    TwoLiterals,
    #[error("{} scalar operands exceed the constant bus", ["two", "three", "four"][*.0 as usize - 2])]
    ConstantBus(u32),
    #[error("`{0}` is not allowed here")]
    Modifier(&'static str),
    #[error("{0} is out of range")]
    Range(&'static str),
    #[error("{0}")]
    Rule(&'static str),
}

/// An instruction that cannot be encoded, and the operand at fault if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{opcode}`{}: {cause}", slot.map(|slot| format!(", {slot}")).unwrap_or_default())]
pub struct EncodeError {
    pub opcode: Opcode,
    pub slot: Option<Slot>,
    pub cause: Cause,
}

/// Why bytes are not an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the instruction is cut short")]
    Truncated,
    #[error("invalid instruction encoding {0:#010x}")]
    Invalid(u32),
}

/// The bytes of one instruction. A literal is its last dword.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoded {
    bytes: [u8; 20],
    size: u8,
}

impl Encoded {
    #[inline]
    fn new(bits: u128, fifth_dword: u32, size: u8) -> Self {
        let mut bytes = [0; 20];
        bytes[..16].copy_from_slice(&bits.to_le_bytes());
        bytes[16..].copy_from_slice(&fifth_dword.to_le_bytes());
        Self { bytes, size }
    }
}

impl Encoded {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.size)]
    }
}

/// Encodes `inst`, checking every rule that an assembler would.
#[inline]
pub fn encode(inst: &Inst, subtarget: &Subtarget) -> Result<Encoded, EncodeError> {
    let opcode = inst.opcode;
    let unavailable = EncodeError { opcode, slot: None, cause: Cause::Unavailable };
    let encoding = opcode.encoding(subtarget.isa()).ok_or(unavailable)?;
    let is_dual = matches!(inst.form, Form::DualX | Form::DualY);
    if is_dual || inst.form != Form::Full && !opcode.has_form(inst.form, subtarget) {
        return Err(unavailable);
    }
    let (format, number) = header::place(opcode, encoding, inst.form, subtarget);
    let Some(encoded) = plain::encode(inst, format, number, subtarget) else {
        return encode_in_general(inst, format, number, subtarget);
    };
    debug_assert_eq!(Ok(encoded), encode_in_general(inst, format, number, subtarget));
    Ok(encoded)
}

#[inline(never)]
fn encode_in_general(
    inst: &Inst,
    format: Format,
    number: u16,
    subtarget: &Subtarget,
) -> Result<Encoded, EncodeError> {
    let mut wire = Wire::<true>::new(*subtarget, inst.opcode, 0);
    let mut rest = *inst;
    wire.header(format, number);
    lay_out(&mut wire, format, &mut rest);
    wire.refuse_leftovers(&rest.mods);
    let encoded = wire.finish()?;
    legality::check(inst, subtarget)?;
    Ok(encoded)
}

/// Encodes a VOPD pair.
pub fn encode_dual(x: &Inst, y: &Inst, subtarget: &Subtarget) -> Result<Encoded, EncodeError> {
    for (inst, form) in [(x, Form::DualX), (y, Form::DualY)] {
        if !inst.opcode.has_form(form, subtarget) {
            return Err(EncodeError { opcode: inst.opcode, slot: None, cause: Cause::Unavailable });
        }
    }
    let mut wire = Wire::<true>::new(*subtarget, x.opcode, header::DUAL_PREFIX.into());
    wire.dual(&mut { *x }, &mut { *y });
    wire.refuse_leftovers(&x.mods);
    wire.refuse_leftovers(&y.mods);
    let encoded = wire.finish()?;
    legality::check_dual(x, y, subtarget)?;
    Ok(encoded)
}

/// Decodes the instruction at the start of `bytes`.
///
/// A 16-bit operand's half shows in its register in the 32-bit forms and in `op_sel` in the others.
pub fn decode(bytes: &[u8], subtarget: &Subtarget) -> Result<Decoded, DecodeError> {
    let mut padded = [0; 16];
    let available = bytes.len().min(16);
    padded[..available].copy_from_slice(&bytes[..available]);
    let bits = u128::from_le_bytes(padded);
    let fifth =
        bytes.get(16..).and_then(<[u8]>::first_chunk).map_or(0, |&it| u32::from_le_bytes(it));
    match read(bits, fifth, subtarget) {
        Some(decoded) if decoded.size <= bytes.len() => Ok(decoded),
        None if available >= 4 => Err(DecodeError::Invalid(bits as u32)),
        _ => Err(DecodeError::Truncated),
    }
}

fn read(bits: u128, fifth_dword: u32, subtarget: &Subtarget) -> Option<Decoded> {
    let blank = |opcode, form| Inst { form, ..Inst::new(opcode, &[], &[]) };
    if let Some([x, y]) = header::identify_dual(bits as u32, subtarget) {
        let (mut x, mut y) = (blank(x, Form::DualX), blank(y, Form::DualY));
        let mut wire = Wire::<false>::new(*subtarget, x.opcode, bits);
        wire.dual(&mut x, &mut y);
        return Some(Decoded { inst: x, dual: Some(y), size: wire.finish().ok()?.size.into() });
    }
    let (format, opcode, form) = header::identify(bits, subtarget)?;
    let mut inst = blank(opcode, form);
    let mut wire = Wire::<false>::new(*subtarget, opcode, bits);
    wire.fifth_dword = fifth_dword;
    wire.header(format, 0);
    lay_out(&mut wire, format, &mut inst);
    Some(Decoded { inst, dual: None, size: wire.finish().ok()?.size.into() })
}

fn lay_out<const ENCODE: bool>(wire: &mut Wire<ENCODE>, format: Format, inst: &mut Inst) {
    match format {
        Format::Sop1 | Format::Sop2 | Format::Sopc => wire.scalar_alu(inst),
        Format::Sopk | Format::Sopp => wire.scalar_immediate(inst),
        Format::Smem => wire.scalar_memory(inst),
        Format::Vop1 | Format::Vop2 | Format::Vopc => wire.short_alu(format, inst),
        Format::Vop3 => wire.long_alu(inst),
        Format::Vop3p => wire.packed_alu(inst),
        Format::Vintrp => wire.vintrp(inst),
        Format::Vinterp => wire.vinterp(inst),
        Format::Ldsdir => wire.lds_direct(inst),
        Format::Ds => wire.data_share(inst),
        Format::Flat | Format::Global | Format::Scratch => wire.flat(format, inst),
        Format::Mubuf | Format::Mtbuf => wire.buffer(format, inst),
        Format::Exp => wire.export(inst),
        Format::Image | Format::Sample => wire.image(format, inst),
        Format::Pseudo => wire.fail(None, Cause::Unavailable),
    }
    tie::<ENCODE>(inst);
}

/// Gives a decoded instruction the source that shares the result's field.
fn tie<const ENCODE: bool>(inst: &mut Inst) {
    if let (false, Some(tied), Operand::Reg(..)) = (ENCODE, inst.opcode.info().tied, inst.defs[0]) {
        inst.srcs[usize::from(tied)] = inst.defs[0];
    }
}

impl Wire<true> {
    fn refuse_leftovers(&mut self, left: &Modifiers) {
        if *left == Modifiers::default() {
            return;
        }
        let named = [
            (left.neg != 0, "neg"),
            (left.neg_hi != 0, "neg_hi"),
            (left.abs != 0, "abs"),
            (left.op_sel != 0, "op_sel"),
            (left.op_sel_hi != 0, "op_sel_hi"),
            (left.omod != 0, "omod"),
            (left.clamp, "clamp"),
            (left.offset != 0, "offset"),
            (left.offset1 != 0, "offset1"),
            (left.cache.0 != 0, "this cache policy"),
            (left.switches.contains(Switches::LDS), "lds"),
            (left.switches.contains(Switches::GDS), "gds"),
            (left.switches.contains(Switches::TFE), "tfe"),
        ];
        let name = named.iter().find(|(is_set, _)| *is_set).map_or("this modifier", |row| row.1);
        self.fail(None, Cause::Modifier(name));
    }
}
