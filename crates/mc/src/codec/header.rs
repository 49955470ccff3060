//! The bits that tell the formats apart, and where each keeps its opcode.

use wavec_target::{Encoding, Flags, Form, Format, Generation, Opcode, Subtarget, op};

use super::wire::Wire;

pub const DUAL_PREFIX: u32 = 0xc800_0000;
/// The numbers of `src0` that announce one more dword.
pub const SDWA: u32 = 0xf9;
pub const DPP16: u32 = 0xfa;
pub const DPP8: u32 = 0xe9;
pub const DPP8_FETCH_INACTIVE: u32 = 0xea;
/// Added to an MFMA's number in the table for its scaled twin.
const SCALED: u16 = 0x100;

struct Header {
    /// The first dword's fixed bits, and the mask that selects them.
    prefix: u32,
    mask: u32,
    opcode_at: u32,
    opcode_width: u32,
    dwords: u32,
}

/// Longer prefixes come before those that they extend.
const SEARCH_ORDER: [Format; 23] = {
    use Format::*;
    [
        Vop1, Vopc, Vop2, Sop1, Sopc, Sopp, Sopk, Sop2, Vop3p, Vop3, Smem, Ds, Global, Scratch,
        Flat, Mtbuf, Mubuf, Exp, Vinterp, Ldsdir, Vintrp, Image, Sample,
    ]
};

#[inline]
fn header(format: Format, generation: Generation) -> Option<Header> {
    use Generation::*;
    const SIX: u32 = 0xfc00_0000;
    const EIGHT: u32 = 0xff00_0000;
    const NINE: u32 = 0xff80_0000;
    let segment = match format {
        Format::Scratch => 1,
        Format::Global => 2,
        _ => 0,
    };
    let (prefix, mask, opcode_at, opcode_width, dwords) = match (format, generation) {
        (Format::Sop1, _) => (0xbe80_0000, NINE, 8, 8, 1),
        (Format::Sopc, _) => (0xbf00_0000, NINE, 16, 7, 1),
        (Format::Sopp, _) => (0xbf80_0000, NINE, 16, 7, 1),
        (Format::Sopk, _) => (0xb000_0000, 0xf000_0000, 23, 5, 1),
        (Format::Sop2, _) => (0x8000_0000, 0xc000_0000, 23, 7, 1),
        (Format::Vop1, _) => (0x7e00_0000, 0xfe00_0000, 9, 8, 1),
        (Format::Vopc, _) => (0x7c00_0000, 0xfe00_0000, 17, 8, 1),
        (Format::Vop2, _) => (0, 0x8000_0000, 25, 6, 1),
        (Format::Vop3, Gfx6 | Gfx7) => (0xd000_0000, SIX, 17, 9, 2),
        (Format::Vop3, Gfx8 | Gfx9) => (0xd000_0000, SIX, 16, 10, 2),
        (Format::Vop3, _) => (0xd400_0000, SIX, 16, 10, 2),
        (Format::Vop3p, Gfx9) => (0xd380_0000, NINE, 16, 7, 2),
        (Format::Vop3p, Gfx10 | Gfx11 | Gfx12) => (0xcc00_0000, EIGHT, 16, 7, 2),
        (Format::Smem, Gfx6 | Gfx7) => (0xc000_0000, 0xf800_0000, 22, 5, 1),
        (Format::Smem, Gfx8 | Gfx9) => (0xc000_0000, SIX, 18, 8, 2),
        (Format::Smem, Gfx10 | Gfx11) => (0xf400_0000, SIX, 18, 8, 2),
        (Format::Smem, Gfx12) => (0xf400_0000, SIX, 13, 6, 2),
        (Format::Ds, Gfx8 | Gfx9) => (0xd800_0000, SIX, 17, 8, 2),
        (Format::Ds, _) => (0xd800_0000, SIX, 18, 8, 2),
        (Format::Flat | Format::Global | Format::Scratch, _) => match generation {
            Gfx6 => return None,
            Gfx7 | Gfx8 | Gfx9 | Gfx10 => (0xdc00_0000 | segment << 14, SIX | 3 << 14, 18, 7, 2),
            Gfx11 => (0xdc00_0000 | segment << 16, SIX | 3 << 16, 18, 7, 2),
            Gfx12 => (0xec00_0000 | segment << 24, EIGHT, 14, 8, 3),
        },
        (Format::Mubuf, Gfx6 | Gfx7 | Gfx8 | Gfx9) => (0xe000_0000, SIX, 18, 7, 2),
        (Format::Mubuf, Gfx10 | Gfx11) => (0xe000_0000, SIX, 18, 8, 2),
        (Format::Mubuf, Gfx12) => (0xc400_0000, SIX, 14, 8, 3),
        (Format::Mtbuf, Gfx6 | Gfx7 | Gfx10) => (0xe800_0000, SIX, 16, 3, 2),
        (Format::Mtbuf, Gfx12) => (0xc420_0000, SIX | 15 << 18, 14, 4, 3),
        (Format::Mtbuf, _) => (0xe800_0000, SIX, 15, 4, 2),
        (Format::Image, Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10) => (0xf000_0000, SIX, 18, 7, 2),
        (Format::Image, Gfx11) => (0xf000_0000, SIX, 18, 8, 2),
        (Format::Image, Gfx12) => (0xd000_0000, SIX, 14, 8, 3),
        (Format::Sample, Gfx12) => (0xe400_0000, SIX, 14, 8, 3),
        (Format::Exp, Gfx8 | Gfx9) => (0xc400_0000, SIX, 0, 0, 2),
        (Format::Exp, _) => (0xf800_0000, SIX, 0, 0, 2),
        (Format::Vintrp, Gfx8 | Gfx9) => (0xd400_0000, SIX, 16, 2, 1),
        (Format::Vintrp, Gfx6 | Gfx7 | Gfx10) => (0xc800_0000, SIX, 16, 2, 1),
        (Format::Vinterp, Gfx11 | Gfx12) => (0xcd00_0000, EIGHT, 16, 7, 2),
        (Format::Ldsdir, Gfx11 | Gfx12) => (0xce00_0000, EIGHT, 20, 2, 1),
        _ => return None,
    };
    Some(Header { prefix, mask, opcode_at, opcode_width, dwords })
}

/// Where gfx10 keeps the top bit of an opcode that outgrew its field.
fn top_bit(format: Format, generation: Generation) -> Option<u32> {
    match (format, generation) {
        (Format::Mtbuf, Generation::Gfx10) => Some(53),
        (Format::Image, Generation::Gfx10) => Some(0),
        _ => None,
    }
}

/// Where a 32-bit format's opcodes start among those of VOP3.
fn vop3_base(format: Format, subtarget: &Subtarget) -> Option<u16> {
    use Generation::*;
    match (format, subtarget.generation()) {
        (Format::Vopc, _) => Some(0),
        (Format::Vop2, _) => Some(0x100),
        (Format::Vop1, Gfx8 | Gfx9) => Some(0x140),
        (Format::Vop1, _) => Some(0x180),
        (Format::Vintrp, Gfx8 | Gfx9) => Some(0x270),
        (Format::Vintrp, Gfx10) => Some(0x200),
        _ => None,
    }
}

/// The format and number of one form of an operation.
#[inline]
pub fn place(opcode: Opcode, at: Encoding, form: Form, subtarget: &Subtarget) -> (Format, u16) {
    let is_long = matches!(form, Form::Full | Form::FullDpp16 | Form::FullDpp8);
    match vop3_base(at.format, subtarget) {
        Some(base) if is_long && !opcode.is_short_only(subtarget) => {
            (Format::Vop3, base + at.number)
        }
        _ => (at.format, at.number),
    }
}

/// The prefix and the opcode in the first dword, and the length in dwords without a literal.
#[inline]
pub fn start(format: Format, number: u16, generation: Generation) -> Option<(u32, u32)> {
    let header = header(format, generation)?;
    let opcode = (u32::from(number) & ((1 << header.opcode_width) - 1)) << header.opcode_at;
    Some((header.prefix | opcode, header.dwords))
}

impl<const ENCODE: bool> Wire<ENCODE> {
    /// Settles the length, and when encoding places the prefix and the opcode.
    #[inline]
    pub fn header(&mut self, format: Format, number: u16) {
        let generation = self.subtarget.generation();
        let Some((first_dword, dwords)) = start(format, number, generation) else { return };
        self.dwords = dwords;
        self.fixed(0, first_dword);
        if let Some((at, header)) = top_bit(format, generation).zip(header(format, generation)) {
            self.fixed(at, u32::from(number) >> header.opcode_width);
        }
    }
}

pub fn identify_dual(word: u32, subtarget: &Subtarget) -> Option<[Opcode; 2]> {
    let half = |number: u32| Opcode::from_dual_number(subtarget.isa(), number as u8);
    (word >> 26 == DUAL_PREFIX >> 26).then_some(())?;
    Some([half(word >> 22 & 15)?, half(word >> 17 & 31)?])
}

/// The format of the bits, and the operation and form that they hold.
pub fn identify(bits: u128, subtarget: &Subtarget) -> Option<(Format, Opcode, Form)> {
    let (word, generation) = (bits as u32, subtarget.generation());
    let (format, header) = SEARCH_ORDER.iter().find_map(|&format| {
        let header = header(format, generation)?;
        (word & header.mask == header.prefix).then_some((format, header))
    })?;
    let mut number = (word >> header.opcode_at & ((1 << header.opcode_width) - 1)) as u16;
    if let Some(at) = top_bit(format, generation) {
        number |= ((bits >> at) as u16 & 1) << header.opcode_width;
    }
    let find = |format, number| Opcode::from_number(subtarget.isa(), format, number);
    let mut opcode = find(format, number).or_else(|| {
        [Format::Vintrp, Format::Vop1, Format::Vop2, Format::Vopc].iter().find_map(|&short| {
            let base = vop3_base(short, subtarget).filter(|_| format == Format::Vop3)?;
            find(short, number.checked_sub(base)?).filter(|found| !found.is_short_only(subtarget))
        })
    })?;
    let next = (bits >> 64) as u32;
    if opcode == op::V_MFMA_LD_SCALE_B32 && next & header.mask == header.prefix {
        let scaled = find(format, SCALED | (next >> 16) as u16 & 0x7f);
        opcode = scaled.filter(|found| found.has(Flags::SCALED)).unwrap_or(opcode);
    }
    let has_source = !opcode.info().srcs().is_empty() || opcode == op::V_NOP;
    let form = match format {
        Format::Vop1 | Format::Vop2 | Format::Vopc => match word & 0x1ff {
            SDWA if has_source => Form::Sdwa,
            DPP16 if has_source => Form::Dpp16,
            DPP8 | DPP8_FETCH_INACTIVE if has_source => Form::Dpp8,
            _ if opcode.is_short_only(subtarget) => Form::Full,
            _ => Form::E32,
        },
        Format::Vop3 | Format::Vop3p if subtarget.has_vop3_dpp() => {
            match (bits >> 32) as u32 & 0x1ff {
                DPP16 => Form::FullDpp16,
                DPP8 | DPP8_FETCH_INACTIVE => Form::FullDpp8,
                _ => Form::Full,
            }
        }
        Format::Vintrp if !opcode.is_short_only(subtarget) => Form::E32,
        _ => Form::Full,
    };
    opcode.has_form(form, subtarget).then_some((format, opcode, form))
}
