//! Takes an image instruction's address apart. The words of the instruction's name say what it holds.

use wavec_device::float::Format;
use wavec_device::memory::Bits;
use wavec_device::resource::{Dimension, Level, Lookup};
use wavec_mc::Inst;
use wavec_target::image::Image;
use wavec_target::{PhysReg, Subtarget};

use crate::wave::Wave;

/// Some values that start a dword.
#[derive(Clone, Copy, Debug, Default)]
struct Part {
    first_dword: usize,
    count: usize,
    is_halves: bool,
}

#[derive(Clone, Debug)]
pub struct Address {
    dimension: Dimension,
    pub registers: Vec<PhysReg>,
    offsets: Part,
    bias: Part,
    reference: Part,
    gradients: [Part; 2],
    /// The coordinates, and then any level or limit for it.
    body: Part,
    has_level: bool,
    has_limit: bool,
    is_level_zero: bool,
    unnormalized: bool,
}

impl Address {
    pub fn new(inst: &Inst, dimension: Dimension, subtarget: &Subtarget) -> Self {
        let (words, control) = (inst.opcode.name().split('_'), Image::unpack(inst.mods.control));
        let has = |wanted| words.clone().any(|word| word == wanted);
        let mut dwords = 0;
        let mut part = |count: usize, is_halves| {
            let first_dword = dwords;
            dwords += if is_halves { count.div_ceil(2) } else { count };
            Part { first_dword, count, is_halves }
        };
        let (offsets, bias) = (part(has("o").into(), false), part(has("b").into(), control.a16));
        let reference = part(has("c").into(), false);
        let axes = if has("d") || has("cd") { dimension.axes() } else { 0 };
        let gradients =
            [(); 2].map(|()| part(axes, has("g16") || control.a16 && !subtarget.has_g16()));
        let (has_level, has_limit) = (has("l") || has("mip") || has("resinfo"), has("cl"));
        let coordinates = if has("resinfo") { 0 } else { dimension.coordinates() };
        let body = part(coordinates + usize::from(has_level || has_limit), control.a16);

        // The last register that is named starts all the rest.
        let mut registers: Vec<_> = inst.srcs[0].entries().map(|entry| entry.0).collect();
        let last = registers.last().map_or(0, |reg| reg.index());
        registers.extend((last + 1..).map(|index| PhysReg::vgpr(index % 256)).take(dwords));
        registers.truncate(dwords);
        let (is_level_zero, unnormalized) = (has("lz"), control.unorm);
        Self {
            dimension,
            registers,
            offsets,
            bias,
            reference,
            gradients,
            body,
            has_level,
            has_limit,
            is_level_zero,
            unnormalized,
        }
    }

    fn bits(&self, wave: &Wave, lane: usize, part: Part, index: usize) -> Option<u64> {
        let value = match part.is_halves {
            _ if index >= part.count => Bits::default(),
            true => wave
                .dword(self.registers[part.first_dword + index / 2], 0, lane)
                .field(16 * (index as u32 % 2), 16),
            false => wave.dword(self.registers[part.first_dword + index], 0, lane),
        };
        (value.undefined == 0).then_some(value.value)
    }

    fn float(&self, wave: &Wave, lane: usize, part: Part, index: usize) -> Option<f64> {
        let format = if part.is_halves { Format::F16 } else { Format::F32 };
        Some(format.value(self.bits(wave, lane, part, index)?))
    }

    /// The first `count` values of a part, and then zeros.
    fn floats<const N: usize>(
        &self,
        wave: &Wave,
        lane: usize,
        part: Part,
        count: usize,
    ) -> Option<[f64; N]> {
        let mut values = [0.0; N];
        for (index, value) in values.iter_mut().enumerate().take(count) {
            *value = self.float(wave, lane, part, index)?;
        }
        Some(values)
    }

    /// The coordinates and the level of an access without a sampler, if they are defined.
    pub fn whole_numbers(&self, wave: &Wave, lane: usize) -> Option<([u32; 4], u32)> {
        let count = self.body.count - usize::from(self.has_level);
        let mut coordinates = [0; 4];
        for (index, value) in coordinates.iter_mut().enumerate().take(count) {
            *value = self.bits(wave, lane, self.body, index)? as u32;
        }
        Some((coordinates, self.bits(wave, lane, self.body, count)? as u32))
    }

    /// The operands of a sample, if the lane's own are defined. Derivatives read the other lanes
    /// of the quad whether they are active or not.
    pub fn lookup(&self, wave: &Wave, lane: usize) -> Option<Lookup> {
        let (count, axes) = (self.dimension.coordinates(), self.dimension.axes());
        let last = self.float(wave, lane, self.body, count)?;
        let level = match self.gradients {
            _ if self.has_level || self.is_level_zero => Level::Given(last),
            [x, y] if x.count > 0 => Level::Gradients([
                self.floats(wave, lane, x, axes)?,
                self.floats(wave, lane, y, axes)?,
            ]),
            _ => Level::of_quad(|corner| self.floats(wave, lane & !3 | corner, self.body, axes)),
        };
        Some(Lookup {
            dimension: self.dimension,
            coordinates: self.floats(wave, lane, self.body, count)?,
            level,
            bias: self.float(wave, lane, self.bias, 0)?,
            least_level: if self.has_limit { last } else { 0.0 },
            offsets: self.bits(wave, lane, self.offsets, 0)? as u32,
            reference: Some(self.float(wave, lane, self.reference, 0)?)
                .filter(|_| self.reference.count > 0),
            unnormalized: self.unnormalized,
        })
    }
}
