//! Reads and writes operands: parts of registers, with source modifiers applied.

use wavec_device::memory::Bits;
use wavec_device::{low_mask, set_bits, sign_extend};
use wavec_mc::Operand;
use wavec_target::PhysReg;

use crate::wave::{Cell, Wave};

pub type Lanes = [Bits; 64];

/// The `dword`th dword of an operand. An absent operand is zero.
#[inline]
pub fn read_dword(wave: &Wave, operand: Operand, dword: u32, lane: usize) -> Bits {
    match operand {
        Operand::Reg(reg, _) => wave.dword(reg, dword, lane),
        _ => Bits::known(operand.constant().unwrap_or(0)).field(32 * (dword & 1), 32),
    }
}

/// An operand of one or two dwords.
#[inline]
pub fn read(wave: &Wave, operand: Operand, lane: usize) -> Bits {
    match operand {
        Operand::Reg(reg, bytes) if reg.is_scalar() => {
            wave.scalar(reg, if bytes > 4 { 2 } else { 1 })
        }
        Operand::Reg(reg, bytes) if bytes > 4 => {
            wave.dword(reg, 0, lane).with_field(32, 32, wave.dword(reg, 1, lane))
        }
        Operand::Reg(reg, _) => wave.dword(reg, 0, lane),
        _ => Bits::known(operand.constant().unwrap_or(0)),
    }
}

/// Writes an operand of one or two dwords.
pub fn write(wave: &mut Wave, operand: Operand, lane: usize, bits: Bits) {
    if let Operand::Reg(reg, bytes) = operand {
        for dword in 0..u32::from(bytes).div_ceil(4).min(2) {
            wave.set_dword(reg, dword, lane, bits.field(32 * dword, 32));
        }
    }
}

/// A field of an operand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Source {
    pub operand: Operand,
    pub shift: u32,
    pub bits: u32,
    /// Extend the field's sign to this width; 0 for none.
    pub extend_to: u32,
    /// The sign bits that `abs` clears.
    pub clear: u64,
    /// The sign bits that `neg` flips.
    pub flip: u64,
}

impl Source {
    pub fn new(operand: Operand, bits: u32) -> Self {
        Self {
            operand,
            bits,
            shift: operand.reg().map_or(0, |reg| 8 * reg.byte()),
            ..Self::default()
        }
    }

    #[inline]
    pub fn modify(&self, raw: Bits) -> Bits {
        let mut field = raw.field(self.shift, self.bits);
        if self.extend_to != 0 {
            field =
                field.map(|bits| sign_extend(bits, self.bits) as u64 & low_mask(self.extend_to));
        }
        Bits {
            value: field.value & !self.clear ^ self.flip,
            undefined: field.undefined & !self.clear,
        }
    }

    /// Fills the first `lanes.len()` lanes. `further` moves a vector register up the file.
    #[inline]
    pub fn gather(&self, wave: &Wave, further: u32, lanes: &mut [Bits]) {
        match self.operand {
            Operand::Reg(reg, _) if !reg.is_scalar() && self.shift + self.bits <= 32 => {
                lanes
                    .iter_mut()
                    .zip(wave.vector(reg, further))
                    .for_each(|(lane, cell)| *lane = self.modify(cell.bits()));
            }
            Operand::Reg(reg, _) if !reg.is_scalar() => {
                let cells = wave
                    .vector(reg, further)
                    .iter()
                    .zip(wave.vector(reg, further.saturating_add(1)));
                for (lane, (low, high)) in lanes.iter_mut().zip(cells) {
                    *lane = self.modify(low.bits().with_field(32, 32, high.bits()));
                }
            }
            operand => lanes.fill(self.modify(read(wave, operand, 0))),
        }
    }
}

/// What a write to part of a dword does to the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Keep,
    Zero,
    SignExtend,
}

#[derive(Clone, Copy, Debug)]
pub struct Destination {
    pub reg: PhysReg,
    pub shift: u32,
    pub bits: u32,
    pub rest: Rest,
}

impl Destination {
    #[inline]
    pub fn merge(&self, old: Bits, new: Bits) -> Bits {
        match self.rest {
            Rest::Keep => old.with_field(self.shift, self.bits, new),
            Rest::Zero => Bits::default().with_field(self.shift, self.bits, new),
            Rest::SignExtend => new.map(|bits| (sign_extend(bits, self.bits) as u64) << self.shift),
        }
    }

    #[inline]
    pub fn scatter(&self, wave: &mut Wave, further: u32, written: u64, lanes: &Lanes) {
        if self.reg.is_scalar() {
            return wave.set_scalar(self.reg, self.bits.div_ceil(32), lanes[0]);
        }
        for dword in 0..self.bits.div_ceil(32) {
            let cells = wave.vector_mut(self.reg, further.saturating_add(dword));
            for lane in set_bits(written & low_mask(cells.len() as u32)) {
                cells[lane] = Cell::from_bits(match self.bits {
                    32.. => lanes[lane].field(32 * dword, 32),
                    _ => self.merge(cells[lane].bits(), lanes[lane]),
                });
            }
        }
    }
}
