//! Inline constants and literals.
//!
//! A constant is always the bits that the instruction sees, extended with zeros from the width of
//! its type: -1 is `0xffff` to a 16-bit operand, and 1.0 is `0x3ff0 << 48` to a double.

use crate::{Subtarget, Type};

const FIRST_FLOAT: u8 = 240;
// 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/(2 pi).
const HALVES: [u16; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const BFLOATS: [u16; 9] = [0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22];
const INVERSE_TWO_PI_F32: u64 = 0x3e22_f983;
const INVERSE_TWO_PI_F64: u64 = 0x3fc4_5f30_6dc9_c882;
const DOUBLE_TOPS: [u16; 8] = [0x3fe0, 0xbfe0, 0x3ff0, 0xbff0, 0x4000, 0xc000, 0x4010, 0xc010];

impl Type {
    /// The width of a constant of this type. `Mask` must be resolved first.
    pub const fn constant_bits(self) -> u32 {
        match self {
            Type::I16 | Type::F16 | Type::Bf16 => 16,
            Type::U64 | Type::I64 | Type::F64 => 64,
            _ => 32,
        }
    }

    /// `value` without the bits above this type's width.
    pub const fn truncate(self, value: u64) -> u64 {
        value & u64::MAX >> (64 - self.constant_bits())
    }

    /// This type, with `Mask` replaced by the integer as wide as the wave.
    pub const fn resolve(self, subtarget: &Subtarget) -> Type {
        match self {
            Type::Mask if subtarget.is_wave64() => Type::U64,
            Type::Mask => Type::I32,
            other => other,
        }
    }
}

fn float_constant(index: usize, ty: Type) -> u64 {
    match ty {
        Type::F16 | Type::PackedF16 => HALVES[index].into(),
        Type::Bf16 | Type::PackedBf16 => BFLOATS[index].into(),
        Type::U64 | Type::I64 | Type::F64 => {
            DOUBLE_TOPS.get(index).map_or(INVERSE_TWO_PI_F64, |&top| u64::from(top) << 48)
        }
        _ if index == 8 => INVERSE_TWO_PI_F32,
        _ => u64::from(BFLOATS[index]) << 16,
    }
}

/// The value of operand number `code`, if that is an inline constant. `ty` is resolved.
pub fn inline_constant(code: u8, ty: Type) -> Option<u64> {
    match code {
        128..=192 => Some(u64::from(code - 128)),
        193..=208 => Some(ty.truncate((192 - i64::from(code)) as u64)),
        240..=248 => Some(ty.truncate(float_constant(usize::from(code - FIRST_FLOAT), ty))),
        _ => None,
    }
}

/// The value that the literal dword `bits` gives an operand. `ty` is resolved.
pub fn literal_value(bits: u32, ty: Type) -> u64 {
    match ty {
        Type::F64 => u64::from(bits) << 32,
        Type::I64 => bits as i32 as u64,
        _ => bits.into(),
    }
}

impl Subtarget {
    /// The operand number of the inline constant for `value`. Bits above the type are ignored.
    pub fn inline_code(&self, value: u64, ty: Type) -> Option<u8> {
        let ty = ty.resolve(self);
        let unused = 64 - ty.constant_bits();
        match (value << unused) as i64 >> unused {
            small @ 0..=64 => Some(128 + small as u8),
            small @ -16..=-1 => Some((192 - small) as u8),
            // Only the last float has a low byte, so most literals are turned away at once.
            _ if value as u8 & 0x7f != 0 && ty.truncate(value) != float_constant(8, ty) => None,
            _ => {
                let value = ty.truncate(value);
                let index = (0..9).find(|&i| float_constant(i, ty) == value)?;
                (self.has_late_inline_constants() || index < 8 && !ty.is_16_bit())
                    .then_some(FIRST_FLOAT + index as u8)
            }
        }
    }

    /// Whether `value` costs an operand of type `ty` neither a literal nor the constant bus.
    pub fn is_inline_constant(&self, value: u64, ty: Type) -> bool {
        self.inline_code(value, ty).is_some()
    }

    /// The literal dword that gives an operand of type `ty` exactly `value`.
    pub fn literal_bits(&self, value: u64, ty: Type) -> Option<u32> {
        let ty = ty.resolve(self);
        let value = ty.truncate(value);
        let bits = if ty == Type::F64 { value >> 32 } else { value } as u32;
        (literal_value(bits, ty) == value).then_some(bits)
    }
}
