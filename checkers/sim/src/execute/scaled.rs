//! gfx950's `v_cvt_scalef32_*`: conversions of 1, 2 or 32 numbers between a wide float and one of
//! eight bits or fewer, which stands for its value times the scale's power of two.

use wavec_device::alu::{Mode, next_random};
use wavec_device::float::{Format, power_of_two};
use wavec_device::memory::Bits;
use wavec_device::set_bits;
use wavec_mc::Inst;
use wavec_target::Subtarget;

use super::element::{Element, read_field, write_field};
use super::operand::read_dword;
use crate::wave::Wave;

#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    from: Element,
    to: Element,
    count: u32,
    /// How many sources take turns to give an element.
    sources: u32,
    /// A seed follows those, and then the scale.
    is_stochastic: bool,
}

impl Conversion {
    pub fn new(inst: &Inst, subtarget: &Subtarget) -> Option<Self> {
        let name = inst.opcode.name().strip_prefix("v_cvt_scalef32_")?;
        let mut words = name.trim_start_matches("sr_").rsplit('_');
        let mut element = || Element::parse(words.next()?, false, subtarget);
        let (from, to, is_stochastic) = (element()?, element()?, name.starts_with("sr_"));
        let (count, sources) = match words.next() {
            None => (1, 1),
            Some("pk") if from.bits() == 32 && !is_stochastic => (2, 2),
            Some("pk") => (2, 1),
            Some("pk32") => (32, 1),
            Some("2xpk16") => (32, 2),
            Some(_) => return None,
        };
        Some(Self { from, to, count, sources, is_stochastic })
    }

    pub fn execute(&self, inst: &Inst, wave: &mut Wave) {
        let Some(def) = inst.defs[0].reg() else { return };
        let op_sel = u32::from(inst.mods.op_sel);
        let first_read = match self.from.bits() * self.count {
            8 => 8 * (op_sel & 3),
            16 => 16 * (op_sel & 1),
            _ => 0,
        };
        let first_written = match self.to.bits() * self.count {
            8 => 8 * (op_sel >> 2),
            16 => 16 * (op_sel >> 3),
            _ => 0,
        };
        for lane in set_bits(wave.exec()) {
            for (index, result) in (0..).zip(self.results(inst, wave, lane, first_read)) {
                let at = first_written + index * self.to.bits();
                write_field(wave, def, at, self.to.bits(), lane, result);
            }
        }
    }

    fn results(&self, inst: &Inst, wave: &Wave, lane: usize, first: u32) -> Vec<Bits> {
        let word = |source: u32| read_dword(wave, inst.srcs[source as usize], 0, lane);
        let seed = if self.is_stochastic { word(self.sources) } else { Bits::default() };
        let scale = word(self.sources + u32::from(self.is_stochastic)).field(23, 8);
        let factor = match scale.value {
            0xff => f64::NAN,
            exponent => power_of_two(exponent as i32 - 127),
        };
        let (bits, mut random) = (self.from.bits(), seed.value as u32);
        let convert = |index: u32| {
            let (source, at) = (index % self.sources, first + index / self.sources * bits);
            let operand = inst.srcs[source as usize];
            let raw = match operand.constant() {
                Some(_) => word(source).field(at % 32, bits),
                None => read_field(wave, operand, at, bits, lane),
            };
            let mut x = self.from.value(raw.value);
            x = if inst.mods.abs >> source & 1 != 0 { x.abs() } else { x };
            x = if inst.mods.neg >> source & 1 != 0 { -x } else { x };
            let noise = self.is_stochastic.then(|| f64::from(random) * power_of_two(-32));
            random = next_random(random);
            let value = match self.to {
                Element::Byte(format) => {
                    format.round(x / factor, noise, wave.mode.has(Mode::CLAMP_F16_OVERFLOW))
                }
                Element::Tiny(format) => format.round(x / factor, noise),
                Element::Float(format) => format.nearest(x * factor),
                Element::Integer { .. } => Format::F32.nan(),
            };
            let is_defined = raw.undefined | seed.undefined | scale.undefined == 0;
            Bits { value, undefined: if is_defined { 0 } else { !0 } }
        };
        (0..self.count).map(convert).collect()
    }
}
