//! The layouts of the vector ALU formats.

use std::mem::take;

use wavec_target::{
    Bank, Dpp8, Flags, Form, Format, Generation, Immediate, Kinds, Matrix, PhysReg, Sdwa, Select,
    Type, Unit, Unused, op,
};

use super::Cause;
use super::header::{DPP8, DPP8_FETCH_INACTIVE, DPP16, SDWA};
use super::wire::{Shape, Wire, is_accumulator};
use crate::syntax::order::op_sel_bits;
use crate::{Inst, Operand, Slot};

const DEF: Slot = Slot::Def(0);
const SOURCE_AT: [u32; 3] = [32, 41, 50];
const RESULT_HALF: u8 = 8;

impl<const ENCODE: bool> Wire<ENCODE> {
    /// The sources that accept `kind`, a bit each.
    #[inline]
    fn accepting(&self, kind: Kinds) -> u32 {
        let sources = self.info.srcs().iter().take(3).enumerate();
        sources.map(|(index, source)| u32::from(source.accepts(kind)) << index).sum()
    }

    /// Moves an operand of a 32-bit form: a VGPR index if `width` is 8, or an operand number.
    /// With true16, the top bit of a 16-bit VGPR's index is its half.
    #[inline]
    fn short_operand(&mut self, at: u32, width: u32, shape: Shape, inst: &mut Inst) {
        let has_halves = shape.bytes == 2 && self.subtarget.has_true16();
        let vgpr = |inst: &Inst| inst[shape.slot].reg().filter(|reg| reg.bank() == Bank::Vector);
        if let Some(reg) = vgpr(inst).filter(|_| ENCODE && has_halves) {
            if reg.index() >= 128
                || reg.byte() % 2 != 0
                || matches!(inst[shape.slot], Operand::Reg(_, 5..))
            {
                self.fail(Some(shape.slot), Cause::Expected("a half of v0 to v127"));
            }
            inst[shape.slot] = Operand::Reg(PhysReg::vgpr(reg.index() | reg.byte() << 6), 2);
        }
        match width == 8 && shape.kinds.intersects(Kinds::VGPR | Kinds::AGPR) {
            true => self.vector(at, shape, inst),
            false => self.operand(at, width, shape, inst),
        }
        if let Some(reg) = vgpr(inst).filter(|_| !ENCODE && has_halves) {
            let half = PhysReg::vgpr(reg.index() & 127).advance(reg.index() >> 7 << 1);
            inst[shape.slot] = Operand::Reg(half, 2);
        }
    }

    /// Whether the operation is a `v_cmpx` that writes nothing but exec.
    fn writes_only_exec(&self) -> bool {
        self.info.has(Flags::WRITES_EXEC) && self.subtarget.cmpx_writes_only_exec()
    }

    /// Whether the operation exchanges two registers, so that its defs mirror its sources.
    fn is_swap(&self) -> bool {
        self.info.defs().get(1).is_some_and(|def| def.ty != Type::Mask)
    }

    fn mirror_swap(&mut self, inst: &mut Inst) {
        if self.is_swap() {
            self.implied(Slot::Def(1), inst.srcs[0], "the first source", inst);
            self.implied(Slot::Src(1), inst.defs[0], "the first result", inst);
        }
    }

    /// VOP1, VOP2 and VOPC, with their SDWA and DPP forms.
    pub fn short_alu(&mut self, format: Format, inst: &mut Inst) {
        if ENCODE {
            self.mirror_swap(inst);
        }
        let is_sdwa = inst.form == Form::Sdwa;
        match self.shape(DEF) {
            Some(_) if self.writes_only_exec() => self.absent(DEF, inst),
            Some(def) if format == Format::Vopc && is_sdwa => self.sdwa_mask(def, inst),
            Some(_) if format == Format::Vopc => self.implied_vcc(DEF, inst),
            Some(def) => self.short_operand(17, 8, def, inst),
            None => {}
        }
        if self.info.defs().len() > 1 && !self.is_swap() {
            self.implied_vcc(Slot::Def(1), inst);
        }
        for index in 1..self.info.srcs().len() {
            match self.source(index).filter(|_| format != Format::Vop1) {
                Some(mask) if self.info.srcs()[index].ty == Type::Mask => {
                    self.implied_vcc(mask.slot, inst);
                }
                Some(source) if source.kinds == Kinds::LITERAL => {
                    self.literal_operand(source, inst)
                }
                // A lane number, before gfx8.
                Some(source) if !source.kinds.contains(Kinds::VGPR) => {
                    self.operand(9, 8, source, inst)
                }
                Some(source) if is_sdwa => self.sdwa_source(9, 63, source, inst),
                Some(source) => self.short_operand(9, 8, source.only(Kinds::VGPR), inst),
                None => {}
            }
        }
        match inst.form {
            Form::Sdwa => self.sdwa(format, inst),
            Form::Dpp16 | Form::Dpp8 => self.dpp(0, 32, inst),
            _ => self.source(0).map_or((), |source| self.short_operand(0, 9, source, inst)),
        }
        if inst.form == Form::Dpp16 {
            self.short_float_modifiers([52, 54], inst);
        }
        if !ENCODE {
            self.mirror_swap(inst);
        }
    }

    /// Moves `neg` and `abs` of two sources, each a pair of bits.
    fn short_float_modifiers(&mut self, positions: [u32; 2], inst: &mut Inst) {
        for (index, at) in positions.into_iter().enumerate() {
            let bit = self.accepting(Kinds::NEG) & 1 << index;
            self.part(at, bit, &mut inst.mods.neg);
            self.part(at + 1, bit, &mut inst.mods.abs);
        }
    }

    /// Moves the DPP dword at `at`, and the number that announces it at `marker_at`.
    fn dpp(&mut self, marker_at: u32, at: u32, inst: &mut Inst) {
        self.dwords += 1;
        match self.source(0).map(|source| source.only(Kinds::VGPR)) {
            Some(source) if at == 32 => self.short_operand(at, 8, source, inst),
            Some(source) => self.vector(at, source, inst),
            None => {}
        }
        let control = take(&mut inst.mods.control);
        let control = if matches!(inst.form, Form::Dpp16 | Form::FullDpp16) {
            let fetch_inactive = u32::from(self.subtarget.is_rdna()) << 10;
            self.fixed(marker_at, DPP16);
            if control & 1 << 10 > fetch_inactive {
                self.fail(None, Cause::Modifier("fi"));
            }
            self.value(at + 8, 24, control) & (0xff_09ff | fetch_inactive)
        } else {
            let Dpp8 { lanes, fetch_inactive } = Dpp8::unpack(control);
            let marker = if fetch_inactive { DPP8_FETCH_INACTIVE } else { DPP8 };
            let fetch_inactive = self.value(marker_at, 9, marker) == DPP8_FETCH_INACTIVE;
            Dpp8 { lanes: self.value(at + 8, 24, lanes), fetch_inactive }.pack()
        };
        inst.mods.control = if ENCODE { 0 } else { control };
    }

    fn sdwa_source(&mut self, at: u32, scalar_at: u32, source: Shape, inst: &mut Inst) {
        let is_scalar = inst[source.slot].reg().is_none_or(PhysReg::is_scalar);
        match self.subtarget.has_sdwa_scalars() && self.flag(scalar_at, is_scalar) {
            true => self.operand(at, 8, source.only(Kinds::SGPR | Kinds::INLINE), inst),
            false => self.vector(at, source, inst),
        }
    }

    fn sdwa_mask(&mut self, def: Shape, inst: &mut Inst) {
        let is_vcc = inst.defs[0].reg() == Some(PhysReg::VCC);
        match self.subtarget.has_sdwa_scalars() && self.flag(47, !is_vcc) {
            true => self.operand(40, 7, def, inst),
            false => self.implied_vcc(DEF, inst),
        }
    }

    fn sdwa(&mut self, format: Format, inst: &mut Inst) {
        self.dwords += 1;
        self.fixed(0, SDWA);
        let mut control = Sdwa::unpack(take(&mut inst.mods.control));
        if format != Format::Vopc {
            if self.info.has(Flags::SDWA_SOURCE_ONLY) {
                control.unused = Unused::Pad;
            }
            control.dst = self.choice(40, 3, &Select::ALL, control.dst as u32);
            control.unused = self.choice(43, 2, &Unused::ALL, control.unused as u32);
            if self.subtarget.has_sdwa_scalars() && self.info.has(Flags::OMOD) {
                self.field(46, 2, &mut inst.mods.omod);
            }
        }
        if format != Format::Vopc || !self.subtarget.has_sdwa_scalars() {
            self.field(45, 1, &mut inst.mods.clamp);
        }
        if let Some(source) = self.source(0) {
            self.sdwa_source(32, 55, source, inst);
        }
        for index in 0..if format == Format::Vop1 { 1 } else { 2 } {
            let at = 48 + 8 * index as u32;
            control.src[index] = self.choice(at, 3, &Select::ALL, control.src[index] as u32);
            control.sign_extend[index] = self.flag(at + 3, control.sign_extend[index]);
        }
        self.short_float_modifiers([52, 60], inst);
        inst.mods.control = if ENCODE { 0 } else { control.pack() };
    }

    fn choice<T: Copy + Default>(&mut self, at: u32, width: u32, all: &[T], chosen: u32) -> T {
        let found = all.get(self.value(at, width, chosen) as usize).copied();
        if found.is_none() {
            self.fail(None, Cause::Range("a selector"));
        }
        found.unwrap_or_default()
    }

    /// The bits of `op_sel` that the operation has in its 64-bit form.
    fn op_sel_mask(&self) -> u32 {
        let is_half = |slot: Slot| {
            self.shape(slot)
                .is_some_and(|shape| shape.bytes == 2 || shape.kinds.contains(Kinds::HALF))
        };
        let halves = || {
            (0..3).map(|index| u32::from(is_half(Slot::Src(index))) << index).sum::<u32>()
                | u32::from(is_half(DEF)) << 3
        };
        let listed = || op_sel_bits(self.opcode).iter().sum::<u8>().into();
        match self.subtarget.generation() {
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => 0,
            _ if self.info.has(Flags::OP_SEL) => listed(),
            _ if matches!(self.opcode, op::V_CVT_PK_F32_FP8 | op::V_CVT_PK_F32_BF8) => 9,
            _ if self.is_swap() => 3,
            Generation::Gfx9 => 0,
            Generation::Gfx10 if self.info.format != Format::Vop3 => 0,
            _ => halves() & listed(),
        }
    }

    /// Turns the high halves that registers address into bits of `op_sel`.
    #[inline]
    fn select_halves(&mut self, inst: &mut Inst) {
        for (slot, bit) in
            [(Slot::Src(0), 1), (Slot::Src(1), 2), (Slot::Src(2), 4), (DEF, RESULT_HALF)]
        {
            if let Operand::Reg(reg, 1..=2) = &mut inst[slot]
                && reg.byte() == 2
            {
                *reg = reg.whole();
                inst.mods.op_sel |= bit;
            }
        }
    }

    /// Moves the sources of VOP3 or VOP3P.
    #[inline]
    fn long_sources(&mut self, inst: &mut Inst) {
        let mut kinds = Kinds::all();
        kinds.set(Kinds::LITERAL, self.subtarget.has_vop3_literal() && !inst.form.is_dpp());
        if inst.form.is_dpp() {
            self.dpp(32, 64, inst);
        }
        let count = if self.is_swap() { 1 } else { self.info.srcs().len() };
        for index in usize::from(inst.form.is_dpp())..count {
            let Some(mut source) = self.source(index) else { continue };
            if self.info.has(Flags::MIX) {
                source.ty = self.info.src_type(index, &inst.mods);
            }
            if inst.form.is_dpp() && index == 1 && !self.subtarget.has_dpp_scalar_src1() {
                source = source.only(Kinds::VGPR);
            }
            match SOURCE_AT.get(index) {
                Some(&at) => self.operand(at, 9, source.only(kinds), inst),
                None => self.implied_vcc(source.slot, inst),
            }
        }
    }

    fn clamp_position(&self) -> Option<u32> {
        self.info.has(Flags::CLAMP).then_some(())?;
        if self.subtarget.generation() >= Generation::Gfx8 {
            return (self.subtarget.is_rdna() || !self.info.has(Flags::CLAMP_ON_RDNA))
                .then_some(15);
        }
        // A second result takes the bit's place.
        let has_floats = self.info.defs().iter().chain(self.info.srcs()).any(|it| it.ty.is_float());
        (has_floats && self.info.defs().len() == 1).then_some(11)
    }

    /// VOP3, with its DPP forms.
    pub fn long_alu(&mut self, inst: &mut Inst) {
        if ENCODE {
            self.mirror_swap(inst);
            self.select_halves(inst);
        }
        match self.shape(DEF) {
            Some(_) if self.writes_only_exec() => {
                self.fixed(0, PhysReg::EXEC.index());
                self.absent(DEF, inst);
            }
            Some(def) if def.kinds.contains(Kinds::SGPR) => self.operand(0, 8, def, inst),
            Some(def) => self.vector(0, def, inst),
            None => {}
        }
        if let Some(at) = self.clamp_position() {
            self.field(at, 1, &mut inst.mods.clamp);
        }
        if self.info.has(Flags::OMOD) {
            self.field(59, 2, &mut inst.mods.omod);
        }
        match self.shape(Slot::Def(1)).filter(|_| !self.is_swap()) {
            Some(mask) => self.operand(8, 7, mask, inst),
            None if self.info.immediate == Immediate::ByteSel
                && self.subtarget.has_byte_select() =>
            {
                let [low, high] = if self.info.tied.is_some() { [13, 14] } else { [12, 11] };
                self.part(low, 1, &mut inst.mods.imm);
                self.part(high, 2, &mut inst.mods.imm);
            }
            None if ENCODE && inst.mods.op_sel == 0 => {}
            None => self.per_source(11, self.op_sel_mask(), &mut inst.mods.op_sel),
        }
        if self.info.immediate == Immediate::Bitop3 {
            self.part(61, 0x07, &mut inst.mods.imm);
            self.part(8, 0x38, &mut inst.mods.imm);
            self.part(59, 0xc0, &mut inst.mods.imm);
        }
        // An attribute takes the place of the first source.
        let skipped = u32::from(self.info.immediate == Immediate::Attribute);
        // Assembly does not name a tied source, so it has no modifiers.
        let named = !self.info.tied.map_or(0, |index| 1 << index);
        if !ENCODE || inst.mods.neg | inst.mods.abs != 0 {
            self.per_source(8 + skipped, self.accepting(Kinds::ABS) & named, &mut inst.mods.abs);
            self.per_source(61 + skipped, self.accepting(Kinds::NEG) & named, &mut inst.mods.neg);
        }
        match skipped {
            0 => self.long_sources(inst),
            _ => self.long_interpolation(inst),
        }
        if !ENCODE {
            self.mirror_swap(inst);
        }
    }

    /// VOP3P, with its DPP forms.
    pub fn packed_alu(&mut self, inst: &mut Inst) {
        if self.info.unit == Unit::Matrix && self.subtarget.has_mfma() {
            return self.mfma(inst);
        }
        if let Some(def) = self.shape(DEF) {
            self.vector(0, def, inst);
        }
        if ENCODE {
            self.long_sources(inst);
        }
        let (mods, negatable) = (&mut inst.mods, self.accepting(Kinds::NEG));
        if self.info.has(Flags::CLAMP) {
            self.field(15, 1, &mut mods.clamp);
        }
        self.per_source(61, negatable, &mut mods.neg);
        let high = if self.info.has(Flags::MIX) { &mut mods.abs } else { &mut mods.neg_hi };
        self.per_source(8, negatable, high);
        if self.info.immediate == Immediate::IndexKey {
            self.field(11, 2, &mut mods.imm);
        }
        let count = if self.info.has(Flags::OP_SEL) { self.info.srcs().len().min(3) } else { 0 };
        self.per_source(11, (1 << count) - 1, &mut mods.op_sel);
        for (index, at) in [59, 60, 14].into_iter().enumerate() {
            // The bit of a source that selects nothing is always set.
            if index < count {
                self.part(at, 1 << index, &mut mods.op_sel_hi);
            } else {
                self.fixed(at, 1);
                mods.op_sel_hi &= !(1 << index);
                mods.op_sel_hi |= u8::from(!ENCODE && self.info.has(Flags::PACKED)) << index;
            }
        }
        if !ENCODE {
            self.long_sources(inst);
        }
    }

    fn mfma(&mut self, inst: &mut Inst) {
        if self.info.has(Flags::SCALED) {
            self.mfma_scales(inst);
        }
        let has_formats = self.info.srcs().first().is_some_and(|a| a.bytes(&self.subtarget) == 32);
        let Matrix { cbsz, abid, blgp } = Matrix::unpack(take(&mut inst.mods.control));
        let control = Matrix {
            cbsz: self.value(8, 3, cbsz.into()) as u8,
            abid: if has_formats { 0 } else { self.value(11, 4, abid.into()) as u8 },
            blgp: if self.info.tied.is_some() { 0 } else { self.value(61, 3, blgp.into()) as u8 },
        };
        if ENCODE && control != (Matrix { cbsz, abid, blgp }) {
            self.fail(None, Cause::Modifier(if has_formats { "abid" } else { "blgp" }));
        }
        let is_separate = self.subtarget.has_separate_accumulators();
        let accumulates = is_separate || self.flag(15, is_accumulator(inst.defs[0]));
        if let Some(def) = self.shape(DEF) {
            self.vector(0, def.in_bank(accumulates), inst);
        }
        for (index, format) in [control.cbsz, control.blgp].into_iter().enumerate() {
            let Some(mut source) = self.source(index) else { continue };
            if has_formats {
                // Eight, six or four bits an element.
                source.bytes = [32, 32, 24, 24, 16, 32, 32, 32][usize::from(format & 7)];
            }
            let accumulates = self.flag(59 + index as u32, is_accumulator(inst.srcs[index]));
            self.operand(SOURCE_AT[index], 9, source.in_bank(accumulates), inst);
        }
        if let Some(source) = self.source(2) {
            let source = if is_separate { source.only(Kinds::AGPR) } else { source };
            self.operand(50, 9, source.in_bank(accumulates && self.info.tied.is_none()), inst);
        }
        inst.mods.control = if ENCODE { 0 } else { control.pack() };
    }

    /// Moves the `v_mfma_ld_scale_b32` that starts a scaled MFMA, and steps past it.
    fn mfma_scales(&mut self, inst: &mut Inst) {
        let number = |opcode: wavec_target::Opcode| {
            opcode.encoding(self.subtarget.isa()).map_or(0, |at| u32::from(at.number) & 0x7f) << 16
        };
        let (prefix, own) = (number(op::V_MFMA_LD_SCALE_B32), number(self.opcode));
        self.dwords = 4;
        self.replace_first_dword(0xd380_0000 | prefix);
        for (index, at) in [(3, 32), (4, 41)] {
            if let Some(scale) = self.source(index) {
                self.operand(at, 9, scale, inst);
            }
        }
        self.field(11, 2, &mut inst.mods.op_sel);
        self.field(59, 2, &mut inst.mods.op_sel_hi);
        self.origin = 64;
        self.fixed(0, 0xd380_0000 | own | 1 << 11);
    }

    /// Moves the source of an interpolation: a VGPR, or the number of a parameter.
    fn interpolated(&mut self, at: u32, width: u32, inst: &mut Inst) {
        match self.source(0) {
            Some(source) if source.kinds.contains(Kinds::VGPR) => {
                self.short_operand(at, width, source, inst)
            }
            _ => {
                let parameter = inst.srcs[0].constant().map_or(u32::MAX, |value| value as u32);
                inst.srcs[0] = Operand::Const(self.value(at, width, parameter).into());
            }
        }
    }

    pub fn vintrp(&mut self, inst: &mut Inst) {
        if let Some(def) = self.shape(DEF) {
            self.vector(18, def, inst);
        }
        self.field(8, 8, &mut inst.mods.imm);
        self.interpolated(0, 8, inst);
    }

    fn long_interpolation(&mut self, inst: &mut Inst) {
        self.part(32, 0xfc, &mut inst.mods.imm);
        self.part(38, 0x03, &mut inst.mods.imm);
        if self.info.format == Format::Vop3 {
            self.part(40, 0x100, &mut inst.mods.imm);
        }
        self.interpolated(41, 9, inst);
        if let Some(source) = self.source(1) {
            self.operand(50, 9, source, inst);
        }
    }

    pub fn vinterp(&mut self, inst: &mut Inst) {
        if ENCODE {
            self.select_halves(inst);
        }
        if let Some(def) = self.shape(DEF) {
            self.vector(0, def, inst);
        }
        self.field(8, 3, &mut inst.mods.imm);
        self.per_source(11, self.op_sel_mask(), &mut inst.mods.op_sel);
        self.field(15, 1, &mut inst.mods.clamp);
        self.field(61, 3, &mut inst.mods.neg);
        self.long_sources(inst);
    }

    /// A VOPD pair.
    pub fn dual(&mut self, x: &mut Inst, y: &mut Inst) {
        for (inst, origin, number_at) in [(&mut *x, 0, 22), (&mut *y, 32, 17)] {
            (self.opcode, self.info) = (inst.opcode, inst.opcode.info());
            let number = inst.opcode.dual_number(self.subtarget.isa());
            self.fixed(number_at, number.unwrap_or_default().into());
            for index in 0..self.info.srcs().len() {
                match self.source(index) {
                    Some(source) if index == 0 => self.operand(origin, 9, source, inst),
                    Some(source) if source.kinds == Kinds::LITERAL => {
                        self.literal_operand(source, inst)
                    }
                    Some(source) if source.kinds == Kinds::SGPR => {
                        self.implied_vcc(source.slot, inst)
                    }
                    Some(source) => self.vector(origin + 9, source, inst),
                    None => {}
                }
            }
        }
        let Some(def) = self.shape(DEF) else { return };
        self.vector(56, def, x);
        // The second result's lowest bit is the opposite of the first's.
        let parity = x.defs[0].reg().map_or(0, |reg| !reg.index() & 1);
        let number = if ENCODE { self.number(y.defs[0], def) & 0xff } else { parity };
        if number & 1 != parity {
            self.fail(
                Some(DEF),
                Cause::Rule("one result of a pair must be even and the other odd"),
            );
        }
        y.defs[0] = Operand::Reg(PhysReg::vgpr(self.value(49, 7, number >> 1) << 1 | parity), 4);
        super::tie::<ENCODE>(x);
        super::tie::<ENCODE>(y);
    }
}
