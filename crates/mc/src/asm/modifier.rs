//! Reads the named modifiers that follow an instruction's operands.
//!
//! Whether the chosen form has a place for each is the encoder's business.

use wavec_target::image::{Dimension, Image};
use wavec_target::{
    Cache, Dpp8, Dpp16, Flags, Form, Format, Generation, Immediate, Matrix, Modifiers, Opcode,
    Sdwa, Select, Switches, Unit, Unused, op,
};

use super::immediate::Reader;
use super::lexer::{Kind, Parsed, fault};
use crate::codec::EXPLICIT_OFFSET;
use crate::syntax::names::*;
use crate::syntax::order::op_sel_bits;

const SWITCHES: [(&str, Switches); 6] = [
    ("offen", Switches::OFFEN),
    ("idxen", Switches::IDXEN),
    ("lds", Switches::LDS),
    ("gds", Switches::GDS),
    ("tfe", Switches::TFE),
    ("done", Switches::DONE),
];

/// The modifiers read so far.
pub struct Settings {
    opcode: Opcode,
    pub mods: Modifiers,
    /// `Sdwa`, `Dpp16` or `Dpp8`, once a modifier has asked for it.
    pub family: Option<Form>,
    pub sdwa: Sdwa,
    pub has_op_sel: bool,
    dpp: Dpp16,
    lanes: u32,
    /// A modifier that needs a DPP pattern has been seen.
    wants_dpp: bool,
    matrix: Matrix,
    image: Image,
}

impl Settings {
    pub fn new(opcode: Opcode) -> Self {
        let mut mods =
            if opcode.has(Flags::PACKED) { Modifiers::packed() } else { Modifiers::default() };
        // A typed buffer's default format is the first.
        mods.imm = (opcode.info().format == Format::Mtbuf).into();
        Self {
            opcode,
            mods,
            family: None,
            sdwa: Sdwa { unused: Unused::Preserve, ..Sdwa::default() },
            has_op_sel: false,
            dpp: Dpp16 {
                pattern: 0,
                row_mask: 15,
                bank_mask: 15,
                bound_ctrl: false,
                fetch_inactive: false,
            },
            lanes: 0,
            wants_dpp: false,
            matrix: Matrix::default(),
            image: Image::default(),
        }
    }

    /// `Modifiers::control` for a form.
    pub fn control(&self, form: Form) -> u32 {
        match form {
            Form::Sdwa => self.sdwa.pack(),
            Form::Dpp16 | Form::FullDpp16 => self.dpp.pack(),
            Form::Dpp8 | Form::FullDpp8 => {
                Dpp8 { lanes: self.lanes, fetch_inactive: self.dpp.fetch_inactive }.pack()
            }
            _ => self.mods.control | self.matrix.pack() | self.image.pack(),
        }
    }

    /// Reads modifiers up to the end of the instruction.
    pub fn read_all(&mut self, reader: &mut Reader) -> Parsed<()> {
        let (start, mut seen) =
            (reader.cursor.peek().start, smallvec::SmallVec::<[&str; 8]>::new());
        while !reader.cursor.is_at_end() && reader.cursor.peek().text != "::" {
            reader.cursor.eat(",");
            let token = reader.cursor.peek();
            if token.kind != Kind::Name
                || !matches!(token.text, "scc" | "a16")
                    && crate::syntax::is_register_name(token.text)
            {
                return reader.cursor.expected("a modifier or the end of the line");
            }
            if seen.contains(&token.text) {
                return fault(token.span(), format!("`{}` is given twice", token.text));
            }
            seen.push(reader.cursor.advance().text);
            let is_known = match (reader.cursor.eat(":"), self.opcode.info().unit.is_vector_alu()) {
                (false, _) => self.switch(token.text, reader),
                (true, true) => self.alu(token.text, reader)? || self.lanes(token.text, reader)?,
                (true, false) => self.memory(token.text, reader)?,
            };
            if !is_known {
                let subtarget = reader.symbols.subtarget.name();
                return fault(
                    token.span(),
                    format!(
                        "`{}` is not a modifier of this instruction on {subtarget}",
                        token.text
                    ),
                );
            }
        }
        let is_image = self.opcode.info().format == Format::Image;
        if is_image && reader.symbols.subtarget.names_image_dimension() && !seen.contains(&"dim") {
            return reader.cursor.expected("a dimension such as `dim:SQ_RSRC_IMG_2D`");
        }
        let is_dpp8 = self.family == Some(Form::Dpp8)
            && !seen.iter().any(|name| name.ends_with("_mask") || *name == "bound_ctrl");
        if self.wants_dpp && self.family != Some(Form::Dpp16) && !is_dpp8 {
            return fault(
                reader.cursor.span_from(start),
                "these modifiers need a DPP pattern such as `row_shl:1`",
            );
        }
        Ok(())
    }

    /// Asks for a family of forms, and says whether that agrees with earlier modifiers.
    fn choose(&mut self, family: Form) -> bool {
        let is_repeatable = family == Form::Sdwa;
        self.family.replace(family).is_none_or(|earlier| earlier == family && is_repeatable)
    }

    fn switch(&mut self, name: &str, reader: &Reader) -> bool {
        let (subtarget, info) = (&reader.symbols.subtarget, self.opcode.info());
        let valid_mask = if subtarget.generation() >= Generation::Gfx11 { "row_en" } else { "vm" };
        let cache_bits = match subtarget.has_temporal_hints() {
            true => &[("nv", Cache::NV), ("scale_offset", Cache::SCALE_OFFSET)],
            false => cache_bits(self.opcode, subtarget),
        };
        let by_format = match info.format {
            Format::Exp => ("compr", Switches::COMPR),
            _ => ("addr64", Switches::ADDR64),
        };
        if let Some(row) = SWITCHES
            .iter()
            .chain(&[(valid_mask, Switches::VM), by_format])
            .find(|row| row.0 == name)
        {
            self.mods.switches |= row.1;
        } else if let Some(row) = cache_bits.iter().find(|row| row.0 == name) {
            self.mods.cache = self.mods.cache | row.1;
        } else if let Some(row) = DPP_MIRRORS.iter().find(|row| row.0 == name) {
            self.dpp.pattern = row.1;
            return self.choose(Form::Dpp16);
        } else if let Some(switch) = self.image_switch(name) {
            *switch = true;
        } else if name == "clamp" {
            self.mods.clamp = true;
        } else if name == "high"
            && info.immediate == Immediate::Attribute
            && info.format == Format::Vop3
        {
            self.mods.imm |= 0x100;
        } else {
            return cache_bits.iter().any(|row| name.strip_prefix("no") == Some(row.0));
        }
        true
    }

    fn image_switch(&mut self, name: &str) -> Option<&mut bool> {
        Some(match name {
            _ if self.opcode.info().format != Format::Image => return None,
            "da" => &mut self.image.has_layers,
            "unorm" => &mut self.image.unorm,
            "a16" => &mut self.image.a16,
            "d16" => &mut self.image.d16,
            "r128" => &mut self.image.r128,
            "lwe" => &mut self.image.lwe,
            _ => return None,
        })
    }

    fn alu(&mut self, name: &str, reader: &mut Reader) -> Parsed<bool> {
        let (info, subtarget) = (self.opcode.info(), reader.symbols.subtarget);
        let is_mfma = info.unit == Unit::Matrix && subtarget.has_mfma();
        let negates = is_mfma && info.has(Flags::DOUBLE) && subtarget.has_cdna3_matrix_core();
        let is_packed = info.format == Format::Vop3p && !info.has(Flags::MIX);
        let is_swap = matches!(self.opcode, op::V_PERMLANE16_SWAP_B32 | op::V_PERMLANE32_SWAP_B32);
        let mods = &mut self.mods;
        match (name, info.immediate) {
            ("mul", _) => mods.omod = reader.cursor.one_of("1, 2 or 4", &["1", "2", "4"])? as u8,
            ("div", _) => mods.omod = 3 * reader.cursor.one_of("1 or 2", &["1", "2"])? as u8,
            ("op_sel", _) => {
                let bits = op_sel_bits(self.opcode);
                let listed = reader.list(1, bits.len() as u32, 1)?;
                mods.op_sel = bits
                    .iter()
                    .enumerate()
                    .map(|(index, bit)| bit * (listed >> index & 1) as u8)
                    .sum();
                self.has_op_sel = true;
            }
            ("op_sel_hi", _) if info.has(Flags::OP_SEL) && info.format == Format::Vop3p => {
                mods.op_sel_hi = reader.list(1, 3, 1)? as u8
            }
            ("neg_lo", _) if is_packed => mods.neg = reader.list(1, 3, 1)? as u8,
            ("neg_hi", _) if is_packed => mods.neg_hi = reader.list(1, 3, 1)? as u8,
            ("bitop3", Immediate::Bitop3) => mods.imm = reader.small(0, 255)?,
            ("byte_sel", Immediate::ByteSel) if subtarget.has_byte_select() => {
                mods.imm = reader.small(0, 3)?
            }
            ("index_key", Immediate::IndexKey) => mods.imm = reader.small(0, 3)?,
            ("wait_exp", Immediate::WaitExp) => mods.imm = reader.small(0, 7)?,
            ("fi", _) if is_swap => mods.op_sel |= reader.small(0, 1)? as u8,
            ("bound_ctrl", _) if is_swap => mods.op_sel |= 2 * reader.small(0, 1)? as u8,
            ("cbsz", _) if is_mfma => self.matrix.cbsz = reader.small(0, 7)? as u8,
            ("abid", _) if is_mfma => self.matrix.abid = reader.small(0, 15)? as u8,
            ("blgp", _) if is_mfma && !negates => self.matrix.blgp = reader.small(0, 7)? as u8,
            ("neg", _) if negates => self.matrix.blgp = reader.list(1, 3, 1)? as u8,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The controls of SDWA and DPP.
    fn lanes(&mut self, name: &str, reader: &mut Reader) -> Parsed<bool> {
        let info = self.opcode.info();
        let other_name =
            if reader.symbols.subtarget.is_rdna() { "row_newbcast" } else { "row_share" };
        let selects_result = info.format != Format::Vopc && !info.has(Flags::SDWA_SOURCE_ONLY);
        let mut select = || {
            Ok(Select::ALL
                [usize::from(reader.cursor.one_of("`DWORD`, `WORD_n` or `BYTE_n`", &SELECTS)?)])
        };
        match name {
            "dst_sel" if selects_result => self.sdwa.dst = select()?,
            "src0_sel" => self.sdwa.src[0] = select()?,
            "src1_sel" if info.format != Format::Vop1 => self.sdwa.src[1] = select()?,
            "dst_unused" if selects_result => {
                self.sdwa.unused =
                    Unused::ALL[usize::from(reader.cursor.one_of("an `UNUSED_` mode", &UNUSED)?)];
            }
            "dpp8" => {
                self.lanes = reader.list(8, 8, 3)?;
                return Ok(self.choose(Form::Dpp8));
            }
            "quad_perm" => {
                self.dpp.pattern = reader.list(4, 4, 2)? as u16;
                return Ok(self.choose(Form::Dpp16));
            }
            _ if name != other_name && DPP_PATTERNS.iter().any(|row| row.0 == name) => {
                let (start, number) = (reader.cursor.peek().start, reader.small(0, 31)?);
                let Some(row) =
                    DPP_PATTERNS.iter().find(|row| row.0 == name && row.2.contains(&number))
                else {
                    return fault(
                        reader.cursor.span_from(start),
                        format!("`{name}` does not take {number}"),
                    );
                };
                self.dpp.pattern = row.1 + number;
                return Ok(self.choose(Form::Dpp16));
            }
            _ => return self.dpp_option(name, reader),
        }
        Ok(self.choose(Form::Sdwa))
    }

    fn dpp_option(&mut self, name: &str, reader: &mut Reader) -> Parsed<bool> {
        match name {
            "row_mask" => self.dpp.row_mask = reader.small(0, 15)? as u8,
            "bank_mask" => self.dpp.bank_mask = reader.small(0, 15)? as u8,
            // For old sources' sake, either number sets the bit.
            "bound_ctrl" => self.dpp.bound_ctrl = reader.small(0, 1).map(|_| true)?,
            "fi" => self.dpp.fetch_inactive = reader.small(0, 1)? != 0,
            _ => return Ok(false),
        }
        self.wants_dpp = true;
        Ok(true)
    }

    fn memory(&mut self, name: &str, reader: &mut Reader) -> Parsed<bool> {
        let (opcode, info, subtarget) = (self.opcode, self.opcode.info(), reader.symbols.subtarget);
        let (mods, is_gfx12, has_two) =
            (&mut self.mods, subtarget.has_temporal_hints(), info.has(Flags::TWO_OFFSETS));
        match (name, info.format) {
            ("offset", _) if info.immediate == Immediate::Swizzle => {
                mods.offset = reader.swizzle()?.into()
            }
            ("offset", format) if !has_two && mods.offset == 0 => {
                mods.offset =
                    reader.symbols.bounded(reader.cursor, i32::MIN.into(), i32::MAX.into())? as i32;
                if format == Format::Smem && !subtarget.is_rdna() {
                    mods.control = EXPLICIT_OFFSET;
                }
            }
            ("offset0", _) if has_two => mods.offset = reader.small(0, 255)?.into(),
            ("offset1", _) if has_two => mods.offset1 = reader.small(0, 255)? as u8,
            // llc prints the bits of a mask that are beyond the field.
            ("dmask", Format::Image) => self.image.dmask = reader.small(0, 255)? as u8 & 15,
            ("dim", Format::Image) if subtarget.names_image_dimension() => {
                let number = reader.cursor.keyword("a dimension such as `2D`", |text| {
                    let name = text.strip_prefix("SQ_RSRC_IMG_").unwrap_or(text);
                    DIMENSIONS.iter().position(|&known| known == name)
                })?;
                self.image.dimension = Dimension::ALL[number];
            }
            ("format", Format::Mtbuf) => mods.imm = reader.buffer_format()?,
            ("wait_vdst", Format::Ldsdir) if !is_gfx12 => mods.imm |= reader.small(0, 15)? << 8,
            ("wait_va_vdst", Format::Ldsdir) if is_gfx12 => mods.imm |= reader.small(0, 15)? << 8,
            ("wait_vm_vsrc", Format::Ldsdir) if is_gfx12 => mods.imm |= reader.small(0, 1)? << 12,
            ("scope", _) if is_gfx12 => {
                mods.cache = mods.cache
                    | Cache::hinted(0, reader.cursor.one_of("a `SCOPE_` name", &SCOPES)? as u8);
            }
            // The disassembler prints a reserved hint as its number.
            ("th", _) if is_gfx12 && reader.cursor.peek().text.starts_with("0x") => {
                mods.cache = mods.cache | Cache::hinted(reader.small(0, 7)? as u8, 0);
            }
            ("th", _) if is_gfx12 => {
                let hint =
                    reader.cursor.keyword("a temporal hint of this instruction", |text| {
                        let mut tables =
                            [0, 3].into_iter().map(|scope| temporal_hints(opcode, scope));
                        let matches = |prefix, hint: &str| {
                            !hint.is_empty() && text.strip_prefix(prefix) == Some(hint)
                        };
                        tables
                            .find_map(|(prefix, hints)| {
                                hints.iter().position(|hint| matches(prefix, hint))
                            })
                            .or((text == "TH_DEFAULT").then_some(0))
                    })?;
                mods.cache = mods.cache | Cache::hinted(hint as u8, 0);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
