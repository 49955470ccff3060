//! What each atomic instruction leaves in memory.

use wavec_device::alu::Mode;
use wavec_device::float::Format;
use wavec_device::memory::Bits;
use wavec_device::{low_mask, sign_extend};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Swap,
    CompareSwap,
    /// Before gfx11, LDS takes the comparand first.
    CompareFirstSwap,
    Add,
    Subtract,
    SubtractFrom,
    SubtractToZero,
    SubtractIfEnough,
    Increment,
    Decrement,
    Wrap,
    Min,
    Max,
    And,
    Or,
    Xor,
    MaskOr,
    PackedAdd(Format),
}

#[derive(Clone, Copy, Debug)]
pub struct Atomic {
    kind: Kind,
    pub bits: u32,
    signed: bool,
    format: Option<Format>,
}

impl Atomic {
    /// `name` is an operation and a type, such as `min_i32`.
    pub fn parse(name: &str) -> Option<Self> {
        let (stem, ty) = name.rsplit_once('_')?;
        let kind = match stem {
            "swap" | "storexchg" => Kind::Swap,
            "cmpswap" | "cmpstore" => Kind::CompareSwap,
            "cmpst" => Kind::CompareFirstSwap,
            "add" => Kind::Add,
            "sub" => Kind::Subtract,
            "rsub" => Kind::SubtractFrom,
            "csub" | "sub_clamp" => Kind::SubtractToZero,
            "cond_sub" => Kind::SubtractIfEnough,
            "inc" => Kind::Increment,
            "dec" => Kind::Decrement,
            "wrap" => Kind::Wrap,
            "min" => Kind::Min,
            "max" => Kind::Max,
            "and" => Kind::And,
            "or" => Kind::Or,
            "xor" => Kind::Xor,
            "mskor" => Kind::MaskOr,
            "pk_add" => Kind::PackedAdd(if ty == "f16" { Format::F16 } else { Format::BF16 }),
            _ => return None,
        };
        let format = match ty {
            "f32" => Some(Format::F32),
            "f64" => Some(Format::F64),
            _ => None,
        };
        Some(Self {
            kind,
            bits: if ty.ends_with("64") { 64 } else { 32 },
            signed: ty.starts_with('i'),
            format,
        })
    }

    pub fn has_second_operand(self) -> bool {
        matches!(self.kind, Kind::CompareSwap | Kind::CompareFirstSwap | Kind::Wrap | Kind::MaskOr)
    }

    /// `mode` says whether an f32 sum keeps denormals.
    pub fn update(self, old: Bits, data: Bits, second: Bits, mode: Mode) -> Bits {
        // As for ALU operations: a bit is undefined if the undefined inputs can change it.
        let with = |ones: u64| {
            let fill = |bits: Bits, i: u32| {
                bits.value & !bits.undefined | (ones >> i & 1).wrapping_neg() & bits.undefined
            };
            self.apply(fill(old, 0), fill(data, 1), fill(second, 2), mode)
        };
        let value = self.apply(old.value, data.value, second.value, mode);
        let trials = if old.undefined | data.undefined | second.undefined == 0 { 0 } else { 8 };
        Bits { value, undefined: (0..trials).fold(0, |open, ones| open | with(ones) ^ value) }
    }

    fn apply(self, old: u64, data: u64, second: u64, mode: Mode) -> u64 {
        let less = |a: u64, b: u64| match self.format {
            Some(format) => format.value(a).total_cmp(&format.value(b)).is_lt(),
            None if self.signed => sign_extend(a, self.bits) < sign_extend(b, self.bits),
            None => a < b,
        };
        let equal = |a: u64, b: u64| {
            self.format.map_or(a == b, |format| format.value(a) == format.value(b))
        };
        let is_nan = |bits| self.format.is_some_and(|format| format.is_nan(bits));
        let choose = |condition: bool, new: u64| if condition { new } else { old };
        let new = match (self.kind, self.format) {
            (Kind::Swap, _) => data,
            (Kind::CompareSwap, _) => choose(equal(old, second), data),
            (Kind::CompareFirstSwap, _) => choose(equal(old, data), second),
            (Kind::Add, Some(format)) => {
                let value = |bits| format.value(mode.input(format, bits));
                mode.output(format, format.nearest(value(old) + value(data)))
            }
            (Kind::Add, None) => old.wrapping_add(data),
            (Kind::Subtract, _) => old.wrapping_sub(data),
            (Kind::SubtractFrom, _) => data.wrapping_sub(old),
            (Kind::SubtractToZero, _) => old.saturating_sub(data),
            (Kind::SubtractIfEnough, _) => old.checked_sub(data).unwrap_or(old),
            (Kind::Increment, _) => {
                if old >= data {
                    0
                } else {
                    old + 1
                }
            }
            (Kind::Decrement, _) => {
                if old == 0 || old > data {
                    data
                } else {
                    old - 1
                }
            }
            (Kind::Wrap, _) => old.checked_sub(data).unwrap_or(old.wrapping_add(second)),
            (Kind::Min, _) => choose(!is_nan(data) && (is_nan(old) || less(data, old)), data),
            (Kind::Max, _) => choose(!is_nan(data) && (is_nan(old) || less(old, data)), data),
            (Kind::And, _) => old & data,
            (Kind::Or, _) => old | data,
            (Kind::Xor, _) => old ^ data,
            (Kind::MaskOr, _) => old & !data | second,
            (Kind::PackedAdd(format), _) => {
                let sum = |shift: u32| {
                    format.nearest(
                        format.value(old >> shift & 0xffff) + format.value(data >> shift & 0xffff),
                    )
                };
                (0..self.bits).step_by(16).fold(0, |all, shift| all | sum(shift) << shift)
            }
        };
        new & low_mask(self.bits)
    }
}
