//! Where a pixel wave finds its attributes in LDS, and the arithmetic that interpolates them.
//!
//! A channel is `P0 + i * P10 + j * P20`. LDS holds, for each attribute and then each triangle of
//! the wave, the four channels of each of those three parameters.

use crate::alu::{Mode, Operation, Type};
use crate::float::{Format, Rounding};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    P0,
    P10,
    P20,
}

impl Parameter {
    /// As `v_interp_mov_f32` numbers them.
    pub fn moved(number: u64) -> Option<Self> {
        [Self::P10, Self::P20, Self::P0].get(number as usize).copied()
    }

    /// The one that a parameter load gives this lane. A quad's last lane gets none.
    pub fn loaded(lane: usize) -> Option<Self> {
        [Self::P0, Self::P10, Self::P20].get(lane % 4).copied()
    }

    /// Its byte in LDS. `m0` has the start in its low half, and above that a bit for each quad
    /// but the first that starts a new triangle. `channel` counts four for each attribute.
    pub fn address(self, m0: u32, lane: usize, channel: u32) -> u64 {
        let starts = m0 >> 16 & 0x7fff;
        let triangle = (starts & ((1 << (lane / 4)) - 1)).count_ones();
        let record = channel / 4 * (starts.count_ones() + 1) + triangle;
        ((m0 & 0xffff) + 4 * (12 * record + 4 * self as u32 + channel % 4)).into()
    }
}

/// The address, size in bytes and signedness that `m0` gives a direct load.
pub fn direct_load(m0: u32) -> Option<(u64, usize, bool)> {
    let (bytes, signed) = match m0 >> 16 & 7 {
        size @ 0..=2 => (1 << size, false),
        size @ 4..=5 => (1 << (size - 4), true),
        _ => return None,
    };
    Some(((m0 & 0xffff).into(), bytes, signed))
}

/// `slope * weight + base`, for a weight of type f32.
pub fn step(slope: Type, base: Type, result: Type) -> Option<Operation> {
    let mut operation =
        Operation::vector(if result == Type::F16 { "fma_mixlo_f16" } else { "fma_mix_f32" })?;
    operation.sources = [slope, Type::F32, base];
    Some(operation)
}

/// `mode`, with every format rounded in one way.
pub fn rounding_all(mode: Mode, rounding: Rounding) -> Mode {
    Mode(mode.0 & !15 | (rounding as u32 * 5))
}

/// Before gfx11, both steps of a 16-bit interpolation round as halves do.
pub fn rounding_as_halves(mode: Mode) -> Mode {
    rounding_all(mode, mode.rounding(Format::F16))
}
