//! Operations on constants. Float arithmetic is left to the hardware, whose mode decides it.

use crate::{Op, Ty, float_bits, float_value, sign_extend};

pub(super) fn evaluate(op: Op, ty: Ty, operands: &[u64]) -> Option<u64> {
    let a = operands[0];
    if ty.is_float() {
        return match op {
            Op::FNeg => Some(a ^ ty.sign_mask()),
            Op::FAbs => Some(a & !ty.sign_mask()),
            Op::SiToF => Some(float_bits(ty, (a as i32).into())),
            Op::UiToF => Some(float_bits(ty, (a as u32).into())),
            Op::FExtend if ty == Ty::F16 => {
                float_value(ty, a).filter(|x| !x.is_nan()).map(|x| float_bits(Ty::F32, x))
            }
            _ => None,
        };
    }
    let bits = ty.bits();
    let b = operands.get(1).copied().unwrap_or(0);
    let (signed_a, signed_b) = (sign_extend(a, bits), sign_extend(b, bits));
    let amount = b as u32 & (bits - 1);
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::MulHiU => ((u128::from(a) * u128::from(b)) >> bits) as u64,
        Op::MulHiS => ((i128::from(signed_a) * i128::from(signed_b)) >> bits) as u64,
        Op::MulU24 => (a & 0xff_ffff) * (b & 0xff_ffff),
        Op::MulI24 => (sign_extend(a, 24) * sign_extend(b, 24)) as u64,
        Op::UDiv => a.checked_div(b).unwrap_or(0),
        Op::URem => a.checked_rem(b).unwrap_or(0),
        Op::SDiv => signed_a.checked_div(signed_b).unwrap_or(0) as u64,
        Op::SRem => signed_a.checked_rem(signed_b).unwrap_or(0) as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << amount,
        Op::Lshr => a >> amount,
        Op::Ashr => (signed_a >> amount) as u64,
        Op::Fshr => (a << 32 | b) >> (operands[2] & 31),
        Op::BfeS => sign_extend(a >> amount, operands[2] as u32) as u64,
        Op::SMin => signed_a.min(signed_b) as u64,
        Op::SMax => signed_a.max(signed_b) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::USubSat => a.saturating_sub(b),
        Op::Ctpop => a.count_ones().into(),
        Op::Clz | Op::Ctz if a == 0 => u64::MAX,
        Op::Clz => (a.leading_zeros() - (64 - bits)).into(),
        Op::Ctz => a.trailing_zeros().into(),
        Op::BitReverse => a.reverse_bits() >> (64 - bits),
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::Ult => (a < b).into(),
        Op::Ule => (a <= b).into(),
        Op::Slt => (signed_a < signed_b).into(),
        Op::Sle => (signed_a <= signed_b).into(),
        _ => return None,
    })
}
