//! The layouts of the scalar formats.

use wavec_target::{Cache, Flags, Generation, Immediate, Kinds};

use super::Cause;
use super::wire::{LITERAL, Wire};
use crate::{Inst, Slot};

/// In `Modifiers::control`: gfx9's encoding with both an offset register and an offset, although
/// the offset is zero.
pub const EXPLICIT_OFFSET: u32 = 1;

impl<const ENCODE: bool> Wire<ENCODE> {
    /// SOP1, SOP2 and SOPC.
    pub fn scalar_alu(&mut self, inst: &mut Inst) {
        if let Some(def) = self.shape(Slot::Def(0)) {
            self.operand(16, 7, def, inst);
        }
        let mut at = 0;
        for index in 0..self.info.srcs().len() {
            match self.source(index) {
                Some(source) if source.kinds == Kinds::LITERAL => {
                    self.literal_operand(source, inst)
                }
                Some(source) => {
                    self.operand(at, 8, source, inst);
                    at += 8;
                }
                None => {}
            }
        }
        if self.info.immediate != Immediate::None {
            self.field(at, 8, &mut inst.mods.imm);
        }
    }

    /// SOPK and SOPP.
    pub fn scalar_immediate(&mut self, inst: &mut Inst) {
        match self.shape(Slot::Def(0)).or(self.source(0)) {
            Some(source) if source.kinds == Kinds::LITERAL => self.literal_operand(source, inst),
            Some(register) => self.operand(16, 7, register, inst),
            None => {}
        }
        if self.info.immediate != Immediate::None {
            self.field(0, 16, &mut inst.mods.imm);
        }
    }

    /// SMRD, whose offset counts dwords. On gfx7 it may be a literal.
    fn scalar_read(&mut self, inst: &mut Inst) {
        if let Some(def) = self.shape(Slot::Def(0)) {
            self.operand(15, 7, def, inst);
        }
        let (Some(base), Some(register)) = (self.source(0), self.source(1)) else { return };
        self.aligned(9, 1, base, inst);
        let (mut dwords, has_register) = (inst.mods.offset / 4, !inst.srcs[1].is_off());
        let has_literals = self.subtarget.generation() == Generation::Gfx7;
        let is_long = has_literals && dwords > 0xff;
        if self.flag(8, !has_register && !is_long) {
            self.offset(0, 8, false, &mut dwords);
        } else if has_literals
            && if ENCODE { !has_register } else { self.value(0, 8, 0) == LITERAL }
        {
            self.fixed(0, LITERAL);
            self.dwords += 1;
            self.offset(32, 29, false, &mut dwords);
            if self.value(61, 3, 0) != 0 {
                self.fail(None, Cause::Range("the offset"));
            }
        } else {
            self.operand(0, 8, register, inst);
        }
        inst.mods.offset = 4 * dwords + inst.mods.offset % 4;
    }

    pub fn scalar_memory(&mut self, inst: &mut Inst) {
        let generation = self.subtarget.generation();
        if generation <= Generation::Gfx7 {
            return self.scalar_read(inst);
        }
        let glc = match generation {
            Generation::Gfx11 => 14,
            Generation::Gfx12 => 23,
            _ => 16,
        };
        if self.info.has(Flags::LOADS | Flags::STORES) {
            let returns = self.returns(glc, inst);
            let data = if returns { Slot::Def(0) } else { Slot::Src(2) };
            if let Some(data) = self.shape(data) {
                self.operand(6, 7, data, inst);
            }
            let policy = &mut inst.mods.cache.0;
            match generation {
                Generation::Gfx10 => self.part(14, Cache::DLC.0.into(), policy),
                Generation::Gfx11 => self.part(13, Cache::DLC.0.into(), policy),
                Generation::Gfx12 => {
                    self.part(24, 0b10, policy);
                    self.part(21, 0b1_1000, policy);
                    self.part(20, Cache::NV.0.into(), policy);
                    self.part(56, Cache::SCALE_OFFSET.0.into(), policy);
                }
                _ => {}
            }
        } else if let Some(def) = self.shape(Slot::Def(0)) {
            self.operand(6, 7, def, inst);
        } else if self.info.immediate != Immediate::None {
            let width = if self.info.immediate == Immediate::Probe { 7 } else { 5 };
            self.field(6, width, &mut inst.mods.imm);
        }
        if let Some(base) = self.source(0) {
            self.aligned(0, 1, base, inst);
        }
        self.scalar_offset(inst);
    }

    fn scalar_offset(&mut self, inst: &mut Inst) {
        let Some(register) = self.source(1) else { return };
        let generation = self.subtarget.generation();
        let is_buffer = self.source(0).is_some_and(|base| base.bytes == 16);
        let width = match generation {
            Generation::Gfx8 => 20,
            Generation::Gfx12 => 24,
            _ => 21,
        };
        let signed = generation > Generation::Gfx8 && !is_buffer;
        let width = width - u32::from(is_buffer && generation > Generation::Gfx8);
        if self.subtarget.is_rdna() {
            self.optional(57, self.null(), register, inst);
            self.offset(32, width, signed, &mut inst.mods.offset);
            return;
        }
        let has_register = !inst.srcs[1].is_off();
        let is_explicit = std::mem::take(&mut inst.mods.control) == EXPLICIT_OFFSET;
        if !self.flag(17, !has_register || is_explicit || inst.mods.offset != 0) {
            return self.operand(32, 7, register, inst);
        }
        self.offset(32, width, signed, &mut inst.mods.offset);
        if self.flag(14, has_register) {
            if generation == Generation::Gfx8 {
                self.fail(
                    None,
                    Cause::Rule("an offset register with an offset needs gfx9 or later"),
                );
            }
            self.operand(57, 7, register, inst);
            if !ENCODE && inst.mods.offset == 0 {
                inst.mods.control = EXPLICIT_OFFSET;
            }
        }
    }
}
