//! Evaluates operations on constants of `float` and `double`, where no denormal mode can matter.
//! Device libraries also learn that mode by such arithmetic.

use wavec_ir::*;

use super::{Sweep, rule};

/// The bits of `llvm.is.fpclass` for the two kinds of NaN.
const NANS: i64 = 3;

fn power_of_two(exponent: i64) -> Option<f64> {
    (-1022..=1023)
        .contains(&exponent)
        .then(|| f64::from_bits((exponent as u64).wrapping_add(1023) << 52))
}

impl Sweep<'_> {
    /// A constant that is no NaN, and whether it is a denormal.
    fn float_value(&self, value: Value) -> Option<(f64, bool)> {
        let (consts, constant) = (&self.module.consts, value.as_const()?);
        let ConstKind::Float(bits) = *consts.kind(constant) else { return None };
        let (number, is_denormal) = match consts.ty(constant) {
            Type::F32 => {
                (f32::from_bits(bits as u32).into(), f32::from_bits(bits as u32).is_subnormal())
            }
            Type::F64 => (f64::from_bits(bits), f64::from_bits(bits).is_subnormal()),
            _ => return None,
        };
        (!number.is_nan()).then_some((number, is_denormal))
    }

    fn float(&mut self, ty: Type, number: f64) -> Value {
        self.module.consts.float(&self.module.types, ty, number).into()
    }

    fn ordinary(&self, value: Value) -> Option<f64> {
        self.float_value(value).filter(|it| !it.1).map(|it| it.0)
    }

    /// A result, unless it is a NaN or may have been a denormal before it was rounded.
    fn rounded(&mut self, ty: Type, number: f64) -> Option<Value> {
        let (number, least) = match ty {
            Type::F32 => (f64::from(number as f32), f32::MIN_POSITIVE.into()),
            Type::F64 => (number, f64::MIN_POSITIVE),
            _ => return None,
        };
        (number == 0.0 || number.abs() > least).then(|| self.float(ty, number))
    }

    pub(super) fn compute_floats(&mut self, inst: Inst) -> Option<Value> {
        use {BinaryOp::*, Intrinsic::*};
        let (InstData { op, ty, .. }, operands) =
            (self.function[inst], self.function.operands(inst));
        let x = self.ordinary(*operands.first()?)?;
        let other = |index: usize| self.ordinary(operands[index]);
        // A `double` has so many more digits that rounding a `float` result twice changes none of these.
        let result = match op {
            Op::Binary(FAdd) => x + other(1)?,
            Op::Binary(FSub) => x - other(1)?,
            Op::Binary(FMul) => x * other(1)?,
            Op::Binary(FDiv) => x / other(1)?,
            Op::FNeg => -x,
            Op::Intrinsic(Fabs) => x.abs(),
            Op::Intrinsic(Sqrt) => x.sqrt(),
            Op::Intrinsic(Floor) => x.floor(),
            Op::Intrinsic(Ceil) => x.ceil(),
            Op::Intrinsic(Trunc) => x.trunc(),
            Op::Intrinsic(Rint | Roundeven | Nearbyint) => x.round_ties_even(),
            Op::Intrinsic(Copysign) => x.copysign(other(1)?),
            Op::Intrinsic(Fma | Fmuladd) if ty == Type::F32 => {
                (x as f32).mul_add(other(1)? as f32, other(2)? as f32).into()
            }
            Op::Intrinsic(Fma | Fmuladd) => x.mul_add(other(1)?, other(2)?),
            Op::Intrinsic(Rcp) if x.is_normal() && x.to_bits() << 12 == 0 => 1.0 / x,
            Op::Intrinsic(Ldexp) => x * power_of_two(self.constant(operands[1])?)?,
            Op::Intrinsic(Frexp) if x.is_normal() => return self.split_number(x, ty),
            _ => return None,
        };
        rule!(self, "float-arithmetic", self.rounded(ty, result)?)
    }

    fn split_number(&mut self, x: f64, ty: Type) -> Option<Value> {
        let &[float, Type::I32] = self.module.types.fields(ty) else { return None };
        let exponent = (x.to_bits() >> 52 & 0x7ff) as i64 - 1022;
        let parts =
            [self.rounded(float, x * power_of_two(-exponent)?)?, self.int(Type::I32, exponent)];
        let parts = ConstKind::Aggregate(parts.iter().filter_map(|it| it.as_const()).collect());
        rule!(self, "mantissa-and-exponent", self.module.consts.intern(ty, parts).into())
    }

    fn convert_number(&mut self, op: CastOp, value: Value, to: Type) -> Option<Value> {
        let exact = |it: &i64| it.unsigned_abs() < 1 << f64::MANTISSA_DIGITS;
        let number = match op {
            CastOp::SiToFp => self.constant(value).filter(exact)? as f64,
            CastOp::UiToFp => self.constant(value).filter(|it| *it >= 0 && exact(it))? as f64,
            CastOp::FpExt | CastOp::FpTrunc => self.ordinary(value)?,
            CastOp::FpToSi | CastOp::FpToUi => {
                let whole = Some(self.ordinary(value)? as i64).filter(exact)?;
                (super::super::Facts::exactly(whole).fits(self.width(to)?)
                    && (whole >= 0 || op == CastOp::FpToSi))
                    .then_some(())?;
                return rule!(self, "whole-number", self.int(to, whole));
            }
            _ => return None,
        };
        rule!(self, "converted-number", self.rounded(to, number)?)
    }

    pub(super) fn convert_constant(
        &mut self,
        op: CastOp,
        constant: Const,
        to: Type,
    ) -> Option<Value> {
        if op != CastOp::Bitcast {
            return self.convert_number(op, constant.into(), to);
        }
        let consts = &mut self.module.consts;
        let kind = match *consts.kind(constant) {
            ConstKind::Int(bits) if to.is_float() => ConstKind::Float(bits as u64),
            ConstKind::Float(bits) if self.module.types.is_int(to) => ConstKind::Int(bits.into()),
            _ => return None,
        };
        rule!(self, "constant-bits", consts.intern(to, kind).into())
    }

    pub(super) fn compare_floats(
        &mut self,
        predicate: FloatPredicate,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let ((a, false), (b, false)) = (self.float_value(a)?, self.float_value(b)?) else {
            return None;
        };
        let outcome = if a == b {
            1
        } else if a > b {
            2
        } else {
            4
        };
        rule!(self, "compare-numbers", self.truth(predicate as u8 & outcome != 0))
    }

    /// Only an entry point knows its own mode.
    pub(super) fn canonicalize(&mut self, value: Value) -> Option<Value> {
        let ((number, is_denormal), ty, attrs) =
            (self.float_value(value)?, self.type_of(value), &self.function.attrs);
        let mode = if ty == Type::F32 { attrs.denormal_f32 } else { attrs.denormal_f16_f64 };
        let is_known = self.function.is_entry_point() && mode.flush_inputs == mode.flush_outputs;
        (is_known || !is_denormal).then_some(())?;
        let is_flushed = is_denormal && mode.flush_inputs;
        rule!(
            self,
            "canonical-number",
            if is_flushed { self.float(ty, 0f64.copysign(number)) } else { value }
        )
    }

    pub(super) fn classify(&mut self, value: Value, classes: Value, ty: Type) -> Option<Value> {
        let classes = self.constant(classes)?;
        if classes == NANS {
            return rule!(
                self,
                "class-of-nans",
                self.make(Op::FCmp(FloatPredicate::Uno), ty, &[value, value])
            );
        }
        let (number, is_denormal) = self.float_value(value)?;
        // The classes lie in the order of the numbers, around the zeros at bits 5 and 6.
        let distance = match number {
            0.0 => 0,
            _ if is_denormal => 1,
            _ => 2 + i64::from(number.is_infinite()),
        };
        let class = if number.is_sign_negative() { 5 - distance } else { 6 + distance };
        rule!(self, "class-of-number", self.truth(classes >> class & 1 != 0))
    }
}
