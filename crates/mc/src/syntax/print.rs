//! Prints instructions.

use std::fmt::{Display, Formatter, Result};

use wavec_target::image::Image;
use wavec_target::{
    Bank, Cache, Dpp8, Dpp16, Flags, Form, Format, Generation, Immediate, Kinds, Matrix, OpInfo,
    PhysReg, Sdwa, Subtarget, Switches, Type, Unit, op,
};

use super::immediate::{self, print_number};
use super::names::*;
use super::order::{self, Item};
use crate::codec::EXPLICIT_OFFSET;
use crate::{Decoded, Inst, Operand, Slot};

/// An instruction or a VOPD pair, ready to print.
pub struct Printed<'a> {
    inst: &'a Inst,
    dual: Option<&'a Inst>,
    subtarget: &'a Subtarget,
    symbol: Option<&'a str>,
    shows_zero_offset: bool,
}

impl Inst {
    pub fn display<'a>(&'a self, subtarget: &'a Subtarget) -> Printed<'a> {
        Printed { inst: self, dual: None, subtarget, symbol: None, shows_zero_offset: false }
    }

    /// `op_sel`, with the high halves that registers address.
    fn op_sel(&self) -> u8 {
        let operands = self.srcs[..3].iter().chain(&self.defs[..1]).enumerate();
        let high = operands.filter(|(_, operand)| operand.reg().is_some_and(|reg| reg.byte() == 2));
        high.fold(self.mods.op_sel, |bits, (index, _)| bits | 1 << index)
    }

    pub(crate) fn has_llvm_spelling(&self, subtarget: &Subtarget) -> bool {
        let has_halves = !subtarget.has_true16()
            || !self.has_wide_literal_as_half(subtarget)
                && (subtarget.names_half_registers() || !self.needs_half_names());

        has_halves && !self.is_odd_graphics(subtarget)
    }

    /// What llvm-mc has no words for in interpolations and exports.
    fn is_odd_graphics(&self, subtarget: &Subtarget) -> bool {
        const LAST_ATTRIBUTE: u16 = 32;
        match self.opcode.info().immediate {
            Immediate::Attribute => {
                self.mods.imm >> 2 & 63 > LAST_ATTRIBUTE
                    || subtarget.is_rdna() && self.op_sel() != 0
            }
            Immediate::ExportTarget => {
                super::names::export_target(self.mods.imm, subtarget).starts_with("invalid")
            }
            _ => false,
        }
    }

    /// llvm-mc takes only 16 bits for a dword that it names as a half.
    fn has_wide_literal_as_half(&self, subtarget: &Subtarget) -> bool {
        self.opcode.info().srcs().iter().zip(&self.srcs).any(|(shape, source)| {
            let is_wide =
                |value| value > 0xffff && subtarget.inline_code(value, shape.ty).is_none();
            shape.accepts(Kinds::HALF) && source.constant().is_some_and(is_wide)
        })
    }

    /// Without `real-true16`, llvm-mc has no way to name a high half in most instructions.
    fn needs_half_names(&self) -> bool {
        let takes_op_sel = match (self.opcode, self.opcode.info().format) {
            (op::V_AND_B16 | op::V_OR_B16 | op::V_XOR_B16, _) => false,
            (op::V_ADD_NC_U16 | op::V_SUB_NC_U16, _) => true,
            (op::V_CVT_PK_F32_FP8 | op::V_CVT_PK_F32_BF8, _) | (_, Format::Vop3p) => true,
            (opcode, format) => opcode.has(Flags::OP_SEL) && format != Format::Vop1,
        };
        self.opcode.has(Flags::TRUE16_ONLY) || !takes_op_sel && self.op_sel() != 0
    }
}

impl Decoded {
    pub fn display<'a>(&'a self, subtarget: &'a Subtarget) -> Printed<'a> {
        Printed { dual: self.dual.as_ref(), ..self.inst.display(subtarget) }
    }
}

impl<'a> Printed<'a> {
    /// Prints a scalar load without any offset as compilers do, with `0x0` and not `null`.
    pub fn with_zero_offset(self) -> Self {
        Self { shows_zero_offset: true, ..self }
    }

    /// Prints `text` in place of the branch distance or the literal.
    pub fn with_symbol(self, text: &'a str) -> Self {
        Self { symbol: Some(text), ..self }
    }
}

impl Display for Printed<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for (index, inst) in [self.inst].into_iter().chain(self.dual).enumerate() {
            f.write_str(if index == 0 { "" } else { " :: " })?;
            let (subtarget, symbol, info) = (self.subtarget, self.symbol, inst.opcode.info());
            Printer { f, inst, info, subtarget, symbol, shows_zero_offset: self.shows_zero_offset }
                .instruction()?;
        }
        Ok(())
    }
}

struct Printer<'a, 'f> {
    f: &'a mut Formatter<'f>,
    inst: &'a Inst,
    info: &'static OpInfo,
    subtarget: &'a Subtarget,
    symbol: Option<&'a str>,
    shows_zero_offset: bool,
}

impl Printer<'_, '_> {
    fn instruction(&mut self) -> Result {
        let Inst { opcode, form, ref mods, .. } = *self.inst;
        let name = opcode.encoding(self.subtarget.isa()).map_or(opcode.name(), |at| at.name());
        match form {
            Form::DualX | Form::DualY => write!(self.f, "v_dual_{}", &name[2..]),
            _ => write!(self.f, "{name}{}", order::suffix(opcode, form, self.subtarget)),
        }?;
        if self.info.immediate == Immediate::Optional && mods.imm == 0 {
            return Ok(());
        }
        // A sample without a result still names it, as `off`.
        let is_image_load = self.info.format == Format::Image && !self.info.has(Flags::STORES);
        let returns = is_image_load || !self.inst.defs[0].is_off();
        let mut items = order::items(opcode, returns, self.subtarget);
        // Half of a pair does not name its VCC.
        if opcode == op::V_CNDMASK_B32 && matches!(form, Form::DualX | Form::DualY) {
            items.pop();
        }
        let without_comma = 1 + usize::from(self.info.format == Format::Exp);
        for (index, &item) in items.iter().enumerate() {
            self.f.write_str(if index < without_comma { " " } else { ", " })?;
            self.item(item)?;
        }
        match self.info.unit {
            Unit::Valu | Unit::Trans | Unit::Matrix => self.alu_modifiers(),
            Unit::Vmem if self.info.format == Format::Image => self.image_modifiers(),
            Unit::Smem | Unit::Lds | Unit::Vmem | Unit::Export => self.memory_modifiers(),
            Unit::Pseudo | Unit::Salu | Unit::Control => Ok(()),
        }
    }

    fn item(&mut self, item: Item) -> Result {
        let mods = &self.inst.mods;
        match (item, self.symbol) {
            (Item::Operand(Slot::Src(1)), _)
                if self.info.unit == Unit::Smem && self.inst.srcs[1].is_off() =>
            {
                self.f.write_str("null")
            }
            (Item::Operand(slot), _) => self.modified_operand(slot),
            (Item::Immediate, Some(text)) if self.info.immediate == Immediate::Label => {
                self.f.write_str(text)
            }
            (Item::Immediate, _) => {
                immediate::print(self.f, self.info.immediate, mods.imm, self.subtarget)
            }
            (Item::ScalarOffset, _) if !self.inst.srcs[1].is_off() => {
                self.operand(Slot::Src(1))?;
                let is_explicit =
                    mods.control == EXPLICIT_OFFSET || self.subtarget.has_temporal_hints();
                if mods.offset == 0 && !is_explicit {
                    return Ok(());
                }
                self.f.write_str(" offset:")?;
                self.item(Item::Offset)
            }
            (Item::ScalarOffset, _)
                if mods.offset == 0
                    && !self.shows_zero_offset
                    && self.subtarget.is_rdna()
                    && !self.subtarget.has_temporal_hints() =>
            {
                self.f.write_str("null")
            }
            (Item::ScalarOffset, _) if self.subtarget.generation() <= Generation::Gfx7 => {
                write!(self.f, "{:#x}", mods.offset / 4)
            }
            (Item::ScalarOffset | Item::Offset, _) => {
                write!(
                    self.f,
                    "{}{:#x}",
                    if mods.offset < 0 { "-" } else { "" },
                    mods.offset.unsigned_abs()
                )
            }
            (Item::Parameter, _) => {
                let number = self.inst.srcs[0].constant().unwrap_or_default();
                match PARAMETERS.get(number as usize) {
                    Some(name) => self.f.write_str(name),
                    None => write!(self.f, "invalid_param_{number}"),
                }
            }
        }
    }

    fn modified_operand(&mut self, slot: Slot) -> Result {
        let Slot::Src(index) = slot else { return self.operand(slot) };
        let mods = &self.inst.mods;
        let is_listed = self.info.format == Format::Vop3p && !self.info.has(Flags::MIX);
        let (neg, abs) = (mods.neg >> index & 1 != 0 && !is_listed, mods.abs >> index & 1 != 0);
        let sext = self.inst.form == Form::Sdwa
            && Sdwa::unpack(mods.control).sign_extend.get(index) == Some(&true);
        let (before, after) = match (neg, abs) {
            _ if sext => ("sext(", ")"),
            (true, true) => ("-|", "|"),
            (true, false) if self.inst[slot].reg().is_none() => ("neg(", ")"),
            (true, false) => ("-", ""),
            (false, true) => ("|", "|"),
            (false, false) => ("", ""),
        };
        self.f.write_str(before)?;
        self.operand(slot)?;
        self.f.write_str(after)
    }

    fn operand(&mut self, slot: Slot) -> Result {
        let Some(shape) = slot.info(self.info) else { return Ok(()) };
        let (ty, bit) = match slot {
            Slot::Src(index) => (self.info.src_type(index, &self.inst.mods), 1 << index),
            Slot::Def(_) => (shape.ty, 8),
        };
        match self.inst[slot] {
            Operand::Off => self.f.write_str("off"),
            Operand::Scattered(list) => {
                for (index, (reg, bytes)) in list.entries().enumerate() {
                    self.f.write_str(if index == 0 { "[" } else { ", " })?;
                    print_register(self.f, reg, bytes.into(), self.subtarget)?;
                }
                self.f.write_str("]")
            }
            Operand::Reg(reg, bytes) => {
                print_register(self.f, reg, bytes.into(), self.subtarget)?;
                let is_half = shape.bytes(self.subtarget) == 2 || shape.accepts(Kinds::HALF);
                if !(is_half && reg.bank() == Bank::Vector && self.names_halves()) {
                    return Ok(());
                }
                self.f.write_str(if self.inst.op_sel() & bit != 0 { ".h" } else { ".l" })
            }
            Operand::Const(value) | Operand::Literal(value) => {
                let ty = ty.resolve(self.subtarget);
                let code = self.subtarget.inline_code(value, ty);
                let bits = self.subtarget.literal_bits(value, ty).map_or(value, u64::from);
                let is_literal = matches!(self.inst[slot], Operand::Literal(_));
                // The constant of v_fmaak and its kin is always a literal, and needs no lit().
                let is_fixed = shape.kinds == Kinds::LITERAL;
                match (code, self.symbol) {
                    (_, Some(text)) if is_literal || is_fixed || code.is_none() => {
                        self.f.write_str(text)
                    }
                    (None, _) => write!(self.f, "{bits:#x}"),
                    (Some(240..), _)
                        if is_literal && ty == Type::F16 && self.info.format == Format::Sopc =>
                    {
                        write!(self.f, "{bits:#x}")
                    }
                    _ if is_fixed && ty.is_float() => write!(self.f, "{bits:#x}"),
                    _ if is_literal && !is_fixed => write!(self.f, "lit({bits:#x})"),
                    (Some(code), _) => print_inline(self.f, code, ty),
                }
            }
        }
    }

    /// Without true16 names, only `op_sel` can name a high half, and not every form takes it.
    fn names_halves(&self) -> bool {
        let has_op_sel = self.info.has(Flags::OP_SEL) && self.info.format != Format::Vop1
            || self.info.format == Format::Vop3;
        self.subtarget.names_half_registers()
            || self.info.has(Flags::TRUE16_ONLY)
            || self.subtarget.has_true16() && self.inst.op_sel() != 0 && !has_op_sel
    }

    fn bit_list(&mut self, name: &str, value: u8, bits: &[u8]) -> Result {
        write!(self.f, " {name}:")?;
        self.list(bits.iter().map(|bit| u32::from(value & bit != 0)))
    }

    fn list(&mut self, values: impl Iterator<Item = u32>) -> Result {
        for (index, value) in values.enumerate() {
            write!(self.f, "{}{value}", if index == 0 { '[' } else { ',' })?;
        }
        self.f.write_str("]")
    }

    fn word(&mut self, word: &str, is_set: bool) -> Result {
        if is_set { write!(self.f, " {word}") } else { Ok(()) }
    }

    fn number(&mut self, name: &str, value: impl Into<i32>) -> Result {
        match value.into() {
            0 => Ok(()),
            value => write!(self.f, " {name}:{value}"),
        }
    }

    fn alu_modifiers(&mut self) -> Result {
        let Inst { opcode, form, mods, .. } = *self.inst;
        let is_long = matches!(form, Form::Full | Form::FullDpp16 | Form::FullDpp8);
        match self.info.immediate {
            Immediate::Attribute => self.word("high", mods.imm & 0x100 != 0),
            Immediate::IndexKey => self.number("index_key", mods.imm),
            Immediate::Bitop3 if mods.imm != 0 => {
                self.f.write_str(" bitop3:")?;
                print_number(self.f, mods.imm, 10)
            }
            Immediate::WaitExp => self.word("clamp", mods.clamp),
            _ => Ok(()),
        }?;
        // `v_cndmask_b16` lists `op_sel` only where its registers' names cannot say it.
        let is_vgpr =
            |index: usize| self.inst.srcs[index].reg().is_some_and(|reg| !reg.is_scalar());
        let is_named = opcode == op::V_CNDMASK_B16
            && self.names_halves()
            && (0..2).all(|index| self.inst.op_sel() >> index & 1 == 0 || is_vgpr(index));
        let (op_sel, bits) = (self.inst.op_sel(), order::op_sel_bits(opcode));
        if matches!(opcode, op::V_PERMLANE16_SWAP_B32 | op::V_PERMLANE32_SWAP_B32) {
            self.number("bound_ctrl", op_sel >> 1)?;
            self.number("fi", op_sel & 1)?;
        } else if is_long && op_sel != 0 && !is_named && !opcode.is_short_only(self.subtarget) {
            self.bit_list("op_sel", op_sel, bits)?;
        }
        if self.info.format == Format::Vop3p {
            self.packed_modifiers(bits)?;
        }
        match self.info.immediate {
            Immediate::WaitExp => return write!(self.f, " wait_exp:{}", mods.imm),
            Immediate::ByteSel => self.number("byte_sel", mods.imm)?,
            _ => {}
        }
        self.word("clamp", mods.clamp)?;
        self.f.write_str(["", " mul:2", " mul:4", " div:2"][usize::from(mods.omod & 3)])?;
        match form {
            Form::Sdwa => self.sdwa(Sdwa::unpack(mods.control)),
            Form::Dpp16 | Form::FullDpp16 => self.dpp16(Dpp16::unpack(mods.control)),
            Form::Dpp8 | Form::FullDpp8 => {
                let Dpp8 { lanes, fetch_inactive } = Dpp8::unpack(mods.control);
                self.f.write_str(" dpp8:")?;
                self.list((0..8).map(|lane| lanes >> (3 * lane) & 7))?;
                self.number("fi", fetch_inactive)
            }
            _ => Ok(()),
        }
    }

    fn packed_modifiers(&mut self, bits: &[u8]) -> Result {
        let mods = self.inst.mods;
        let used: u8 = bits.iter().sum();
        let default = if self.info.has(Flags::PACKED) { used } else { 0 };
        if self.info.has(Flags::OP_SEL)
            && (mods.op_sel_hi & used != default || self.info.has(Flags::SCALED))
        {
            self.bit_list("op_sel_hi", mods.op_sel_hi, bits)?;
        }
        for (name, value) in [("neg_lo", mods.neg), ("neg_hi", mods.neg_hi)] {
            if value != 0 && !self.info.has(Flags::MIX) {
                self.bit_list(name, value, bits)?;
            }
        }
        if self.info.unit != Unit::Matrix {
            return Ok(());
        }
        let Matrix { cbsz, abid, blgp } = Matrix::unpack(mods.control);
        self.number("cbsz", cbsz)?;
        self.number("abid", abid)?;
        match blgp != 0 && self.info.has(Flags::DOUBLE) && self.subtarget.has_cdna3_matrix_core() {
            true => self.bit_list("neg", blgp, &[1, 2, 4]),
            false => self.number("blgp", blgp),
        }
    }

    fn sdwa(&mut self, control: Sdwa) -> Result {
        if self.info.format != Format::Vopc && !self.info.has(Flags::SDWA_SOURCE_ONLY) {
            let (dst, unused) = (SELECTS[control.dst as usize], UNUSED[control.unused as usize]);
            write!(self.f, " dst_sel:{dst} dst_unused:{unused}")?;
        }
        for (index, select) in control.src.into_iter().enumerate().take(self.info.srcs().len()) {
            write!(self.f, " src{index}_sel:{}", SELECTS[select as usize])?;
        }
        Ok(())
    }

    fn dpp16(&mut self, control: Dpp16) -> Result {
        let pattern = control.pattern;
        let other_name = if self.subtarget.is_rdna() { "row_newbcast" } else { "row_share" };
        let numbered = DPP_PATTERNS.iter().find(|(name, base, numbers)| {
            *name != other_name && numbers.contains(&pattern.wrapping_sub(*base))
        });
        if let Some((name, base, _)) = numbered {
            write!(self.f, " {name}:{}", pattern - base)?;
        } else if let Some((name, _)) = DPP_MIRRORS.iter().find(|mirror| mirror.1 == pattern) {
            self.word(name, true)?;
        } else if pattern < 0x100 {
            self.f.write_str(" quad_perm:")?;
            self.list((0..4).map(|lane| u32::from(pattern >> (2 * lane) & 3)))?;
        } else {
            write!(self.f, " /* invalid DPP pattern {pattern:#x} */")?;
        }
        write!(self.f, " row_mask:{:#x} bank_mask:{:#x}", control.row_mask, control.bank_mask)?;
        self.number("bound_ctrl", control.bound_ctrl)?;
        self.number("fi", control.fetch_inactive)
    }

    fn memory_modifiers(&mut self) -> Result {
        let mods = self.inst.mods;
        let has = |switch| mods.switches.contains(switch);
        let is_gfx12 = self.subtarget.generation() == Generation::Gfx12;
        match self.info.format {
            Format::Ldsdir if is_gfx12 => {
                write!(
                    self.f,
                    " wait_va_vdst:{} wait_vm_vsrc:{}",
                    mods.imm >> 8 & 15,
                    mods.imm >> 12
                )?;
            }
            Format::Ldsdir => write!(self.f, " wait_vdst:{}", mods.imm >> 8)?,
            Format::Mtbuf => immediate::print_buffer_format(self.f, mods.imm, self.subtarget)?,
            _ => {}
        }
        self.word("idxen", has(Switches::IDXEN))?;
        self.word("offen", has(Switches::OFFEN))?;
        let is_export = self.info.format == Format::Exp;
        self.word("addr64", has(Switches::ADDR64) && !is_export)?;
        if self.info.has(Flags::TWO_OFFSETS) {
            self.number("offset0", mods.offset)?;
            self.number("offset1", mods.offset1)?;
        } else if self.info.immediate == Immediate::Swizzle && mods.offset != 0 {
            self.f.write_str(" offset:")?;
            immediate::print_swizzle(self.f, mods.offset as u16, self.subtarget)?;
        } else if self.info.unit != Unit::Smem {
            self.number("offset", mods.offset)?;
        }
        let stores_lds = self.inst.opcode == op::BUFFER_STORE_LDS_DWORD;
        self.word("lds", has(Switches::LDS) && stores_lds)?;
        self.cache_policy()?;
        self.word("lds", has(Switches::LDS) && !stores_lds)?;
        self.word("gds", has(Switches::GDS) || self.info.has(Flags::GDS_ONLY))?;
        self.word("tfe", has(Switches::TFE))?;
        self.word("done", has(Switches::DONE))?;
        self.word("compr", has(Switches::COMPR) && is_export)?;
        let has_rows = self.subtarget.generation() >= Generation::Gfx11;
        self.word(if has_rows { "row_en" } else { "vm" }, has(Switches::VM))
    }

    fn image_modifiers(&mut self) -> Result {
        let image = Image::unpack(self.inst.mods.control);
        if image.dmask != 0 {
            write!(self.f, " dmask:{:#x}", image.dmask)?;
        }
        if self.subtarget.names_image_dimension() {
            write!(self.f, " dim:SQ_RSRC_IMG_{}", DIMENSIONS[image.dimension as usize])?;
        }
        self.word("unorm", image.unorm)?;
        self.cache_policy()?;
        self.word("r128", image.r128)?;
        self.word("a16", image.a16)?;
        self.word("tfe", self.inst.mods.switches.contains(Switches::TFE))?;
        self.word("lwe", image.lwe)?;
        self.word("da", image.has_layers)?;
        self.word("d16", image.d16)
    }

    fn cache_policy(&mut self) -> Result {
        let Inst { opcode, defs, mods, .. } = *self.inst;
        let mut cache = mods.cache;
        cache.0 |=
            u8::from(opcode.has(Flags::ATOMIC) && self.info.unit != Unit::Lds && !defs[0].is_off());
        if !self.subtarget.has_temporal_hints() {
            let mut bits = cache_bits(opcode, self.subtarget).iter();
            return bits.try_for_each(|&(name, bit)| self.word(name, cache.contains(bit)));
        }
        self.word("scale_offset", cache.contains(Cache::SCALE_OFFSET))?;
        let (prefix, hints) = temporal_hints(opcode, cache.scope());
        match (cache.temporal_hint(), hints[usize::from(cache.temporal_hint())]) {
            (0, _) => Ok(()),
            (hint, "") => write!(self.f, " th:{hint:#x}"),
            (_, name) => write!(self.f, " th:{prefix}{name}"),
        }?;
        match cache.scope() {
            0 => Ok(()),
            scope => write!(self.f, " scope:{}", SCOPES[usize::from(scope)]),
        }?;
        self.word("nv", cache.contains(Cache::NV))
    }
}

fn print_inline(f: &mut Formatter, code: u8, ty: Type) -> Result {
    match code {
        ..=192 => write!(f, "{}", code - 128),
        193..=208 => write!(f, "-{}", code - 192),
        240..=247 => f.write_str(FLOATS[usize::from(code & 7)]),
        _ if ty.constant_bits() == 64 => f.write_str("0.15915494309189532"),
        _ => f.write_str("0.15915494"),
    }
}

/// The name of the whole registers that hold `bytes` bytes from `reg` on.
pub fn register_name(reg: PhysReg, bytes: u32, subtarget: &Subtarget) -> String {
    let mut name = String::new();
    // Writing to a string cannot fail.
    print_register(&mut name, reg, bytes, subtarget).ok();
    name
}

fn print_register(
    f: &mut impl std::fmt::Write,
    reg: PhysReg,
    bytes: u32,
    subtarget: &Subtarget,
) -> Result {
    let (index, dwords, isa) = (reg.index(), bytes.div_ceil(4), subtarget.isa());
    let (prefix, first) = match reg.bank() {
        Bank::Vector => ("v", index),
        Bank::Accumulator => ("a", index),
        Bank::Scalar if index < subtarget.addressable_sgprs() => ("s", index),
        Bank::Scalar => {
            if let Some(name) = REGISTER_PAIRS.name(index as u16 & !1, isa) {
                let half = if dwords > 1 { "" } else { ["_lo", "_hi"][index as usize & 1] };
                return write!(f, "{name}{half}");
            }
            match REGISTERS.name(index as u16, isa) {
                Some(name) => return f.write_str(name),
                None if index < 124 => ("ttmp", index - first_ttmp(subtarget)),
                None => return write!(f, "/* invalid register {index} */"),
            }
        }
    };
    match dwords {
        0 | 1 => write!(f, "{prefix}{first}"),
        _ => write!(f, "{prefix}[{first}:{}]", first + dwords - 1),
    }
}
