//! The layouts of image instructions.
//!
//! Before gfx10 the bits do not say how long an address is, so the decoder gives the shortest that
//! the operation can have.

use std::mem::take;

use wavec_target::image::{self, Dimension, Image};
use wavec_target::{Flags, Format, Generation, PhysReg, Switches};

use super::Cause;
use super::wire::{Shape, Wire};
use crate::{Inst, Operand, Scattered, Slot};

const DEF: Slot = Slot::Def(0);
const ADDRESS: Slot = Slot::Src(0);
const DATA: Slot = Slot::Src(3);

/// Where a format has each field.
#[derive(Default)]
struct Layout {
    dmask: u32,
    dimension: Option<u32>,
    layers: Option<u32>,
    unorm: Option<u32>,
    a16: Option<u32>,
    d16: u32,
    r128: Option<u32>,
    tfe: Option<u32>,
    lwe: Option<u32>,
    data: u32,
}

impl<const ENCODE: bool> Wire<ENCODE> {
    fn image_layout(&self, format: Format) -> Layout {
        let first = Layout {
            dmask: 8,
            unorm: Some(12),
            d16: 63,
            tfe: self.subtarget.has_fetch_status().then_some(16),
            lwe: Some(17),
            data: 40,
            ..Layout::default()
        };
        let [dimension, r128, a16] = [0, 4, 6].map(Some);
        let last =
            Layout { dmask: 22, dimension, r128, a16, d16: 5, data: 32, ..Layout::default() };
        match (self.subtarget.generation(), format) {
            (Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8, _) => {
                Layout { layers: Some(14), r128: Some(15), ..first }
            }
            (Generation::Gfx9, _) => Layout { layers: Some(14), a16: Some(15), ..first },
            (Generation::Gfx10, _) => {
                Layout { dimension: Some(3), r128: Some(15), a16: Some(62), ..first }
            }
            (Generation::Gfx11, _) => {
                let [dimension, unorm, r128, a16, tfe, lwe] = [2, 7, 15, 16, 53, 54].map(Some);
                Layout { dimension, unorm, r128, a16, d16: 17, tfe, lwe, ..first }
            }
            (_, Format::Sample) => Layout { tfe: Some(3), unorm: Some(13), lwe: Some(40), ..last },
            _ => Layout { tfe: Some(55), ..last },
        }
    }

    pub fn image(&mut self, format: Format, inst: &mut Inst) {
        let (layout, generation) = (self.image_layout(format), self.subtarget.generation());
        let control = self.image_control(&layout, Image::unpack(take(&mut inst.mods.control)));
        inst.mods.control = if ENCODE { 0 } else { control.pack() };
        let returns = match generation {
            Generation::Gfx12 => self.hint_and_scope(inst),
            Generation::Gfx11 => {
                self.cache_bits([12, 13, 0], &mut inst.mods.cache);
                self.returns(14, inst)
            }
            _ => {
                self.cache_bits([25, 7, 7], &mut inst.mods.cache);
                self.returns(13, inst)
            }
        };

        let status =
            layout.tfe.is_some_and(|at| self.switch(at, Switches::TFE, &mut inst.mods.switches));
        let dwords = control.texel_dwords(self.opcode, &self.subtarget) + u32::from(status);
        let accumulates = self.accumulates(16, 3, inst);
        match self.shape(if returns { DEF } else { DATA }) {
            _ if ENCODE && inst.defs[0].is_off() && self.may_drop_result() => {}
            Some(data) => {
                self.vector(layout.data, data.sized(4 * dwords).in_bank(accumulates), inst)
            }
            None => {}
        }

        let sampler_at = if generation == Generation::Gfx11 { 58 } else { 53 };
        for (index, at, wide_at) in [(1, 48, 41), (2, sampler_at, 55)] {
            let Some(descriptor) = self.source(index) else { continue };
            if generation == Generation::Gfx12 {
                self.operand(wide_at, 7, descriptor, inst);
            } else {
                self.aligned(at, 2, descriptor, inst);
            }
            if inst.srcs[index].reg().is_some_and(|reg| reg >= PhysReg::NULL) {
                self.fail(Some(descriptor.slot), Cause::Expected("a tuple of SGPRs"));
            }
        }
        if let Some(address) = self.source(0) {
            self.image_address(address, control, inst);
        }
    }

    /// A sample may be written with `off` for its result.
    fn may_drop_result(&self) -> bool {
        let samples = self.source(2).is_some() && self.info.has(Flags::D16);
        samples && !self.info.has(Flags::GATHERS) && self.subtarget.names_image_dimension()
    }

    fn image_control(&mut self, layout: &Layout, wanted: Image) -> Image {
        let d16_at =
            (self.info.has(Flags::D16) && self.subtarget.has_d16_images()).then_some(layout.d16);
        let dmask = self.value(layout.dmask, 4, wanted.dmask.into()) as u8;
        let dimension = layout.dimension.map(|at| self.value(at, 3, wanted.dimension as u32));
        let mut flag = |at: Option<u32>, is_set: bool, name| {
            if at.is_none() && is_set {
                self.fail(None, Cause::Modifier(name));
            }
            at.is_some_and(|at| self.flag(at, is_set))
        };
        let control = Image {
            dmask,
            dimension: Dimension::ALL[dimension.unwrap_or(0) as usize],
            has_layers: flag(layout.layers, wanted.has_layers, "da"),
            unorm: flag(layout.unorm, wanted.unorm, "unorm"),
            a16: flag(layout.a16, wanted.a16, "a16"),
            d16: flag(d16_at, wanted.d16, "d16"),
            r128: flag(layout.r128, wanted.r128, "r128"),
            lwe: flag(layout.lwe, wanted.lwe, "lwe"),
        };
        let has = |flag| self.info.has(flag);
        let rule = match () {
            _ if has(Flags::ATOMIC) && !matches!(dmask, 1 | 3 | 15) => {
                "the `dmask` of an atomic is 0x1, 0x3 or 0xf"
            }
            _ if has(Flags::GATHERS) && dmask.count_ones() != 1 => {
                "the `dmask` of a gather has one bit set"
            }
            _ if has(Flags::MULTISAMPLED) && !control.dimension.is_multisampled() => {
                "the dimension must be one with several samples"
            }
            _ => return control,
        };
        self.fail(None, Cause::Rule(rule));
        control
    }

    fn image_address(&mut self, address: Shape, control: Image, inst: &mut Inst) {
        let written = inst[ADDRESS].entries().map(|(_, bytes)| u32::from(bytes) / 4).sum::<u32>();
        if !self.subtarget.names_image_dimension() {
            let dwords = self.unnamed_length(written);
            return self.vector(32, address.sized(4 * dwords), inst);
        }
        let dwords = control.address_dwords(self.opcode, &self.subtarget);
        let count = dwords.min(image::most_address_registers(self.opcode, &self.subtarget));
        let is_listed = matches!(inst[ADDRESS], Operand::Scattered(_));
        let more_dwords = u32::from(is_listed) * (count - 1).div_ceil(4);
        let places: &[u32] = if self.subtarget.scatters_all_addresses() {
            &[64, 72, 80, 88, 56]
        } else {
            let found = match self.subtarget.generation() {
                Generation::Gfx10 => self.value(1, 2, more_dwords),
                _ => self.value(0, 1, more_dwords),
            };
            if found == 0 {
                // Old assembly rounds five to seven registers up to eight.
                let is_rounded = written == 8 && (5..8).contains(&dwords);
                return self.vector(
                    32,
                    address.sized(4 * if is_rounded { 8 } else { dwords }),
                    inst,
                );
            } else if count == 1 || found != (count - 1).div_ceil(4) {
                return self.fail(Some(ADDRESS), Cause::Width(32 * dwords));
            }
            self.dwords += found;
            &[32, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144, 152]
        };
        if ENCODE && (written, inst[ADDRESS].entries().count() as u32) != (dwords, count) {
            let rule = "the address does not list the registers that `dim` and `a16` call for";
            return self.fail(Some(ADDRESS), Cause::Rule(rule));
        }
        let (mut entries, mut list) = (inst[ADDRESS].entries(), Some(Scattered::default()));
        for (place, &at) in (1..=count).zip(places) {
            let wanted = entries.next().map_or(PhysReg::vgpr(0), |entry| entry.0);
            let reg = if ENCODE { wanted } else { PhysReg::vgpr(self.address_byte(at, 0)) };
            self.address_byte(at, reg.index());
            let bytes = 4 * if place == count { dwords - count + 1 } else { 1 };
            list = list.and_then(|list| list.with(reg, bytes));
        }
        match list {
            Some(list) if count > 1 => inst[ADDRESS] = Operand::Scattered(list),
            Some(list) => list.entries().for_each(|it| inst[ADDRESS] = Operand::Reg(it.0, it.1)),
            None => self.fail(Some(ADDRESS), Cause::Expected("VGPRs")),
        }
    }

    fn address_byte(&mut self, at: u32, index: u32) -> u32 {
        match at.checked_sub(128) {
            None => self.value(at, 8, index),
            Some(at) => {
                self.fifth_dword |= if ENCODE { index << at } else { 0 };
                self.fifth_dword >> at & 0xff
            }
        }
    }

    /// The `written` length if an image of some dimension could have it, and else the shortest.
    fn unnamed_length(&self, written: u32) -> u32 {
        let (leading, level) = (image::leading_dwords(self.opcode), self.info.has(Flags::LEVEL));
        let (least, most) = match (self.source(2), self.info.has(Flags::GRADIENTS)) {
            (None, _) => (1, 4),
            (_, false) => (leading + 1, leading + 3 + u32::from(level)),
            (_, true) => (leading + 2, leading + 9 + u32::from(level)),
        };
        let is_rounded = written == 8 && most >= 5 || written == 16 && most >= 12;
        if (least..=most).contains(&written) || is_rounded { written } else { least }
    }
}
