//! The numbers that matrix products and scaled conversions pack into a lane's registers.

use wavec_device::float::{Byte, Format, Tiny};
use wavec_device::memory::Bits;
use wavec_device::sign_extend;
use wavec_mc::Operand;
use wavec_target::{Isa, PhysReg, Subtarget};

use super::operand::read_dword;
use crate::wave::Wave;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    Float(Format),
    Byte(Byte),
    Tiny(Tiny),
    Integer { bits: u32, signed: bool },
}

impl Element {
    /// `signed` settles the integers that may be either.
    pub fn parse(word: &str, signed: bool, subtarget: &Subtarget) -> Option<Self> {
        Some(match word {
            "f16" => Self::Float(Format::F16),
            "bf16" => Self::Float(Format::BF16),
            "f32" | "xf32" => Self::Float(Format::F32),
            "f64" => Self::Float(Format::F64),
            "fp8" | "bf8" => Self::Byte(Byte {
                wide_exponent: word == "bf8",
                unsigned_zero: subtarget.isa() == Isa::Gfx942,
            }),
            "i32" => Self::Integer { bits: 32, signed: true },
            "i8" => Self::Integer { bits: 8, signed: true },
            "iu8" => Self::Integer { bits: 8, signed },
            "iu4" => Self::Integer { bits: 4, signed },
            _ => Self::Tiny(Tiny::named(word)?),
        })
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Float(format) => format.bits(),
            Self::Byte(_) => 8,
            Self::Tiny(format) => format.bits(),
            Self::Integer { bits, .. } => bits,
        }
    }

    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::Float(format) => format.value(bits),
            Self::Byte(format) => format.value(bits),
            Self::Tiny(format) => format.value(bits),
            Self::Integer { bits: width, signed: true } => sign_extend(bits, width) as f64,
            Self::Integer { .. } => bits as f64,
        }
    }
}

/// `bits` bits of an operand from bit `at`. A constant stands for every element.
pub fn read_field(wave: &Wave, operand: Operand, at: u32, bits: u32, lane: usize) -> Bits {
    let dword = |index| read_dword(wave, operand, at / 32 + index, lane);
    match operand.constant() {
        Some(value) => Bits::known(value).field(0, bits),
        None if at % 32 + bits > 32 => dword(0).with_field(32, 32, dword(1)).field(at % 32, bits),
        None => dword(0).field(at % 32, bits),
    }
}

/// Writes `bits` bits from bit `at` of the registers that start with `first`.
pub fn write_field(wave: &mut Wave, first: PhysReg, at: u32, bits: u32, lane: usize, value: Bits) {
    let mut done = 0;
    while done < bits {
        let (dword, shift) = ((at + done) / 32, (at + done) % 32);
        let width = (bits - done).min(32 - shift);
        let merged =
            wave.dword(first, dword, lane).with_field(shift, width, value.field(done, width));
        wave.set_dword(first, dword, lane, merged);
        done += width;
    }
}
