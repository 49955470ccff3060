//! The layouts of the vector memory formats and of exports.

use wavec_target::{Cache, Flags, Format, Generation, Isa, Kinds, PhysReg, Switches, op};

use super::Cause;
use super::wire::{Wire, is_accumulator};
use crate::{Inst, Operand, Slot};

const DEF: Slot = Slot::Def(0);
/// The scalar address that means none, before there was a null register.
const NO_ADDRESS: u32 = 0x7f;

impl<const ENCODE: bool> Wire<ENCODE> {
    /// Moves the lowest cache bit, which is also what makes an atomic return, and says whether
    /// the instruction has a result.
    pub fn returns(&mut self, at: u32, inst: &mut Inst) -> bool {
        let (is_atomic, has_def) = (self.info.has(Flags::ATOMIC), !inst.defs[0].is_off());
        if ENCODE && is_atomic && !has_def && inst.mods.cache.contains(Cache::GLC) {
            self.fail(None, Cause::Rule("an atomic that returns its old value needs a result"));
        }
        inst.mods.cache.0 |= u8::from(is_atomic && has_def);
        self.part(at, 1, &mut inst.mods.cache.0);
        match is_atomic {
            true => has_def || inst.mods.cache.contains(Cache::GLC),
            false => !self.info.defs().is_empty(),
        }
    }

    /// Moves the bit that puts the data and the result in accumulator registers.
    pub fn accumulates(&mut self, at: u32, data: usize, inst: &Inst) -> bool {
        self.subtarget.has_general_accumulators()
            && self.flag(at, is_accumulator(inst.defs[0]) || is_accumulator(inst.srcs[data]))
    }

    /// Moves the cache bits but the lowest, given the positions of SLC, DLC and SCC.
    pub fn cache_bits(&mut self, [slc, dlc, scc]: [u32; 3], cache: &mut Cache) {
        self.part(slc, Cache::SLC.0.into(), &mut cache.0);
        if self.subtarget.is_rdna() {
            self.part(dlc, Cache::DLC.0.into(), &mut cache.0);
        } else if self.subtarget.has_system_coherence_bit() {
            self.part(scc, Cache::SCC.0.into(), &mut cache.0);
        }
    }

    /// Moves gfx12's hint and scope, and says whether the instruction has a result.
    pub fn hint_and_scope(&mut self, inst: &mut Inst) -> bool {
        self.part(53, 0b110, &mut inst.mods.cache.0);
        self.part(50, 0b1_1000, &mut inst.mods.cache.0);
        self.part(7, Cache::NV.0.into(), &mut inst.mods.cache.0);
        self.returns(52, inst)
    }

    pub fn data_share(&mut self, inst: &mut Inst) {
        if self.info.has(Flags::TWO_OFFSETS) {
            self.offset(0, 8, false, &mut inst.mods.offset);
            self.field(8, 8, &mut inst.mods.offset1);
        } else if self.opcode != op::DS_NOP {
            self.offset(0, 16, false, &mut inst.mods.offset);
        }
        let gds_at = if matches!(self.subtarget.generation(), Generation::Gfx8 | Generation::Gfx9) {
            16
        } else {
            17
        };
        let has_gds = self.subtarget.has_gds();
        if self.info.has(Flags::GDS_ONLY) {
            inst.mods.switches |= Switches::GDS;
        }
        let needs_gds = self.info.has(Flags::GDS_ONLY);
        let is_gds =
            (has_gds || needs_gds) && self.switch(gds_at, Switches::GDS, &mut inst.mods.switches);
        if needs_gds && !is_gds {
            self.fail(None, Cause::Rule("the instruction exists only for GDS"));
        }
        // The one operand of a GWS instruction is data, in the address's field.
        let is_gws = self.info.has(Flags::GDS_ONLY) && self.info.defs().is_empty();
        let accumulates = self.accumulates(25, usize::from(!is_gws), inst);
        for index in 0..3 {
            let Some(mut source) = self.source(index) else { continue };
            if is_gws {
                source.kinds |= Kinds::AGPR;
            }
            let is_data = index > 0 || is_gws;
            self.vector(32 + 8 * index as u32, source.in_bank(accumulates && is_data), inst);
        }
        if let Some(def) = self.shape(DEF) {
            self.vector(56, def.in_bank(accumulates), inst);
        }
    }

    pub fn flat(&mut self, format: Format, inst: &mut Inst) {
        let generation = self.subtarget.generation();
        let is_gfx12 = generation == Generation::Gfx12;
        let (returns, [address_at, data_at, def_at]) = match generation {
            Generation::Gfx12 => {
                self.part(48, Cache::SCALE_OFFSET.0.into(), &mut inst.mods.cache.0);
                (self.hint_and_scope(inst), [64, 55, 32])
            }
            Generation::Gfx11 => {
                self.cache_bits([15, 13, 0], &mut inst.mods.cache);
                (self.returns(14, inst), [32, 40, 56])
            }
            _ => {
                self.cache_bits([17, 12, 25], &mut inst.mods.cache);
                (self.returns(16, inst), [32, 40, 56])
            }
        };
        let has_lds_bit = generation <= Generation::Gfx10 && !self.subtarget.has_scope_bits();
        let to_lds = has_lds_bit
            && self.info.has(Flags::TO_LDS)
            && self.switch(13, Switches::LDS, &mut inst.mods.switches);
        if self.info.has(Flags::LOADS | Flags::STORES) && generation > Generation::Gfx8 {
            // Scratch and global accesses have the same field.
            let like = if format == Format::Scratch { Format::Global } else { format };
            let end = *self.subtarget.offset_range(like).end();
            let signed = format != Format::Flat || is_gfx12;
            let width = end.count_ones() + u32::from(signed);
            self.offset(if is_gfx12 { 72 } else { 0 }, width, signed, &mut inst.mods.offset);
        }
        self.flat_address(format, address_at, inst);
        let accumulates = self.accumulates(55, 2, inst);
        if let Some(data) = self.source(2) {
            self.vector(data_at, data.in_bank(accumulates), inst);
        }
        match self.shape(DEF).filter(|_| returns && !to_lds) {
            Some(def) => self.vector(def_at, def.in_bank(accumulates), inst),
            None => self.absent(DEF, inst),
        }
    }

    fn flat_address(&mut self, format: Format, vector_at: u32, inst: &mut Inst) {
        let isa = self.subtarget.isa();
        let scalar_at = if isa == Isa::Gfx12 { 0 } else { 48 };
        let off = if self.subtarget.is_rdna() { self.null() } else { NO_ADDRESS };
        let (vector, scalar) = (self.source(0), self.source(1));
        let Some(scalar) = scalar else {
            self.fixed(scalar_at, if self.subtarget.is_rdna() { off } else { 0 });
            self.absent(Slot::Src(1), inst);
            return vector.map_or((), |vector| self.vector(vector_at, vector, inst));
        };
        if inst.srcs[1].reg() == Some(PhysReg::NULL) {
            self.fail(Some(scalar.slot), Cause::Expected("an SGPR or `off`"));
        }
        let has_vector = !inst.srcs[0].is_off();
        if format == Format::Scratch && isa == Isa::Gfx103 {
            let has_none = !has_vector && inst.srcs[1].is_off();
            if if ENCODE { has_none } else { self.value(scalar_at, 7, 0) == NO_ADDRESS } {
                return self.fixed(scalar_at, NO_ADDRESS);
            }
        }
        let has_scalar = self.optional(scalar_at, off, scalar, inst);
        let has_vector = match (format, isa) {
            (Format::Scratch, Isa::Gfx94 | Isa::Gfx942 | Isa::Gfx950) => self.flag(13, has_vector),
            (Format::Scratch, Isa::Gfx11 | Isa::Gfx115) => self.flag(55, has_vector),
            (Format::Scratch, Isa::Gfx12) => self.flag(49, has_vector),
            (Format::Scratch, _) => !has_scalar,
            _ => true,
        };
        match vector.filter(|_| has_vector) {
            Some(vector) if has_scalar => self.vector(vector_at, vector.sized(4), inst),
            Some(vector) => self.vector(vector_at, vector, inst),
            None => self.absent(Slot::Src(0), inst),
        }
    }

    pub fn buffer(&mut self, format: Format, inst: &mut Inst) {
        let (generation, is_typed) = (self.subtarget.generation(), format == Format::Mtbuf);
        let returns = match (generation, is_typed) {
            (Generation::Gfx12, _) => self.hint_and_scope(inst),
            _ => {
                let positions = match (generation, is_typed) {
                    (Generation::Gfx11, _) => [12, 13, 0],
                    (Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx10, _) | (_, true) => {
                        [54, 15, 53]
                    }
                    _ => [17, 0, 15],
                };
                self.cache_bits(positions, &mut inst.mods.cache);
                self.returns(14, inst)
            }
        };
        let Some(descriptor) = self.source(1) else { return };
        let [offen_at, tfe_at, address_at, data_at, format_at] = match generation {
            Generation::Gfx12 => [62, 22, 64, 32, 55],
            Generation::Gfx11 => [54, 53, 32, 40, 19],
            _ => [12, 55, 32, 40, 19],
        };
        let scalar_offset = self.source(2).unwrap_or(descriptor);
        if generation == Generation::Gfx12 {
            self.offset(72, 23, false, &mut inst.mods.offset);
            self.operand(41, 7, descriptor, inst);
            if inst.srcs[2] == Operand::Const(0) {
                inst.srcs[2] = Operand::Reg(PhysReg::NULL, 4);
            }
            self.operand(0, 7, scalar_offset.only(Kinds::SGPR), inst);
            self.fixed(format_at, (!is_typed).into());
        } else {
            self.offset(0, 12, false, &mut inst.mods.offset);
            self.aligned(48, 2, descriptor, inst);
            self.operand(56, 8, scalar_offset, inst);
        }
        if is_typed {
            self.field(format_at, 7, &mut inst.mods.imm);
        }
        if let Some(address) = self.source(0) {
            let offen = self.switch(offen_at, Switches::OFFEN, &mut inst.mods.switches);
            let idxen = self.switch(offen_at + 1, Switches::IDXEN, &mut inst.mods.switches);
            let addr64 = generation <= Generation::Gfx7
                && self.switch(15, Switches::ADDR64, &mut inst.mods.switches);
            if addr64 && (offen || idxen) {
                self.fail(None, Cause::Rule("`addr64` excludes `offen` and `idxen`"));
            }
            match 4 * (u32::from(offen) + u32::from(idxen) + 2 * u32::from(addr64)) {
                0 => self.absent(address.slot, inst),
                bytes => self.vector(address_at, address.sized(bytes), inst),
            }
        }
        let has_lds_bit = generation <= Generation::Gfx10 && self.info.has(Flags::TO_LDS);
        if has_lds_bit && self.switch(16, Switches::LDS, &mut inst.mods.switches) {
            return self.absent(DEF, inst);
        }
        let accumulates = self.accumulates(55, 3, inst);
        let has_tfe = !is_typed
            && !self.subtarget.has_general_accumulators()
            && !self.info.has(Flags::ATOMIC);
        let status = has_tfe && self.switch(tfe_at, Switches::TFE, &mut inst.mods.switches);
        if let Some(data) = self.shape(if returns { DEF } else { Slot::Src(3) }) {
            let data = data.sized(data.bytes + 4 * u32::from(status));
            self.vector(data_at, data.in_bank(accumulates), inst);
        }
    }

    pub fn export(&mut self, inst: &mut Inst) {
        let switches = &mut inst.mods.switches;
        self.switch(11, Switches::DONE, switches);
        let has_rows = self.subtarget.generation() >= Generation::Gfx11;
        self.switch(12 + u32::from(has_rows), Switches::VM, switches);
        let is_compressed = !has_rows && self.switch(10, Switches::COMPR, switches);
        self.field(4, 6, &mut inst.mods.imm);
        if ENCODE && is_compressed && (inst.srcs[0], inst.srcs[2]) != (inst.srcs[1], inst.srcs[3]) {
            self.fail(None, Cause::Rule("a compressed export names each register twice"));
        }
        for index in 0..4 {
            let is_enabled = self.flag(index as u32, !inst.srcs[index].is_off());
            if let Some(source) = self.source(index).filter(|_| is_enabled) {
                self.vector(32 + 8 * (index as u32 >> u32::from(is_compressed)), source, inst);
            }
        }
    }

    pub fn lds_direct(&mut self, inst: &mut Inst) {
        if let Some(def) = self.shape(DEF) {
            self.vector(0, def, inst);
        }
        if self.opcode == op::LDS_PARAM_LOAD {
            self.part(8, 0xff, &mut inst.mods.imm);
        }
        self.part(16, 0xf00, &mut inst.mods.imm);
        if self.subtarget.generation() >= Generation::Gfx12 {
            self.part(23, 0x1000, &mut inst.mods.imm);
        }
    }
}
