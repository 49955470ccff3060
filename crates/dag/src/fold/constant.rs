//! Operations on constants. Float arithmetic is left to the hardware, whose mode decides it.

use crate::rule::{Rewrite, rule};
use crate::{Op, Ty, float_bits, float_value, sign_extend};

pub(super) fn evaluate(op: Op, ty: Ty, operands: &[u64]) -> Option<Rewrite<u64>> {
    let a = operands[0];
    if ty.is_float() {
        return match op {
            Op::FNeg => rule!("constant-fneg", a ^ ty.sign_mask()),
            Op::FAbs => rule!("constant-fabs", a & !ty.sign_mask()),
            Op::SiToF => rule!("constant-sitof", float_bits(ty, (a as i32).into())),
            Op::UiToF => rule!("constant-uitof", float_bits(ty, (a as u32).into())),
            Op::FExtend if ty == Ty::F16 => {
                let x = float_value(ty, a).filter(|x| !x.is_nan())?;
                rule!("constant-fextend", float_bits(Ty::F32, x))
            }
            _ => None,
        };
    }
    let bits = ty.bits();
    let b = operands.get(1).copied().unwrap_or(0);
    let (signed_a, signed_b) = (sign_extend(a, bits), sign_extend(b, bits));
    let amount = b as u32 & (bits - 1);
    match op {
        Op::Add => rule!("constant-add", a.wrapping_add(b)),
        Op::Sub => rule!("constant-sub", a.wrapping_sub(b)),
        Op::Mul => rule!("constant-mul", a.wrapping_mul(b)),
        Op::MulHiU => rule!("constant-mulhu", ((u128::from(a) * u128::from(b)) >> bits) as u64),
        Op::MulU24 => rule!("constant-mul-u24", (a & 0xff_ffff) * (b & 0xff_ffff)),
        Op::MulI24 => rule!("constant-mul-i24", (sign_extend(a, 24) * sign_extend(b, 24)) as u64),
        Op::UDiv => rule!("constant-udiv", a.checked_div(b).unwrap_or(0)),
        Op::URem => rule!("constant-urem", a.checked_rem(b).unwrap_or(0)),
        Op::SDiv => rule!("constant-sdiv", signed_a.checked_div(signed_b).unwrap_or(0) as u64),
        Op::SRem => rule!("constant-srem", signed_a.checked_rem(signed_b).unwrap_or(0) as u64),
        Op::And => rule!("constant-and", a & b),
        Op::Or => rule!("constant-or", a | b),
        Op::Xor => rule!("constant-xor", a ^ b),
        Op::Shl => rule!("constant-shl", a << amount),
        Op::Lshr => rule!("constant-lshr", a >> amount),
        Op::Ashr => rule!("constant-ashr", (signed_a >> amount) as u64),
        Op::Fshr => rule!("constant-fshr", (a << 32 | b) >> (operands[2] & 31)),
        Op::BfeS => rule!("constant-field", sign_extend(a >> amount, operands[2] as u32) as u64),
        Op::SMin => rule!("constant-smin", signed_a.min(signed_b) as u64),
        Op::SMax => rule!("constant-smax", signed_a.max(signed_b) as u64),
        Op::UMin => rule!("constant-umin", a.min(b)),
        Op::UMax => rule!("constant-umax", a.max(b)),
        Op::USubSat => rule!("constant-usub-sat", a.saturating_sub(b)),
        Op::Ctpop => rule!("constant-ctpop", a.count_ones().into()),
        Op::Clz | Op::Ctz if a == 0 => rule!("constant-no-bit-set", u64::MAX),
        Op::Clz => rule!("constant-clz", (a.leading_zeros() - (64 - bits)).into()),
        Op::Ctz => rule!("constant-ctz", a.trailing_zeros().into()),
        Op::BitReverse => rule!("constant-bitreverse", a.reverse_bits() >> (64 - bits)),
        Op::Eq => rule!("constant-eq", (a == b).into()),
        Op::Ne => rule!("constant-ne", (a != b).into()),
        Op::Ult => rule!("constant-ult", (a < b).into()),
        Op::Ule => rule!("constant-ule", (a <= b).into()),
        Op::Slt => rule!("constant-slt", (signed_a < signed_b).into()),
        Op::Sle => rule!("constant-sle", (signed_a <= signed_b).into()),
        _ => None,
    }
}
