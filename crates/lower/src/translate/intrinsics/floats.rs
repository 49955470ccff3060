//! The generic float intrinsics, and the hardware's approximations.

use std::f64::consts::TAU;

use smallvec::smallvec;
use wavec_dag::{Flags, Op, Ty, Value};
use wavec_ir::Intrinsic::{self, *};

use wavec_target::{Opcode, op};

use super::Call;
use crate::custom::math::copy_sign;
use crate::translate::{Element, Parts, Result, Translator};

fn one_to_one(intrinsic: Intrinsic) -> Option<Op> {
    Some(match intrinsic {
        Fabs => Op::FAbs,
        Sqrt => Op::FSqrt,
        Exp => Op::FExp,
        Exp2 => Op::FExp2,
        Exp10 => Op::FExp10,
        Log => Op::FLog,
        Log2 => Op::FLog2,
        Log10 => Op::FLog10,
        Floor => Op::FFloor,
        Ceil => Op::FCeil,
        Trunc => Op::FTrunc,
        Rint | Nearbyint | Roundeven => Op::FRoundEven,
        Round => Op::FRound,
        Canonicalize => Op::FCanonicalize,
        Fma | Fmuladd => Op::Fma,
        Rcp => Op::Rcp,
        Rsq => Op::Rsq,
        AmdgcnSqrt => Op::SqrtApprox,
        AmdgcnExp2 => Op::Exp2Approx,
        AmdgcnLog => Op::Log2Approx,
        AmdgcnSin => Op::SinApprox,
        AmdgcnCos => Op::CosApprox,
        Fract => Op::FFract,
        FrexpMant => Op::FrexpMant,
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn float_intrinsic(&mut self, call: Call) -> Result<Option<Parts>> {
        let Call { inst, intrinsic, args, ty } = call;
        let has_no_double =
            matches!(intrinsic, Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Pow);
        if has_no_double && self.element(ty)?.bits() == 64 {
            return self.refuse_call(call);
        }
        if let Some(op) = one_to_one(intrinsic) {
            return self.float_operation(inst, op, args).map(Some);
        }
        let flags = self.float_flags(inst);
        Ok(Some(match intrinsic {
            ArithmeticFence => {
                let parts = self.get(args[0])?;
                self.anchored(parts)
            }
            Minnum | Maxnum | Minimumnum | Maximumnum | Minimum | Maximum => {
                let pairs = !matches!(intrinsic, Minimum | Maximum);
                self.floatwise(args, pairs, |this, ty, it| {
                    this.extremum(intrinsic, ty, it[0], it[1], flags)
                })?
            }
            Copysign => {
                let ty = match self.element(ty)? {
                    Element::Float(ty) => ty,
                    _ => Ty::F16,
                };
                self.elementwise(args, |this, [size, sign]| {
                    Ok(copy_sign(this.dag, ty, size, sign))
                })?
            }
            Sin | Cos => self.floatwise(args, false, |this, ty, it| {
                let mut turns = this.dag.make(Op::FMul, ty, (it[0], 1.0 / TAU));
                if this.subtarget.has_short_trig_range() {
                    // The fraction of a small negative number is nearly one, and has lost its bits.
                    let size = this.dag.make(Op::FAbs, ty, turns);
                    let is_small = this.dag.make(Op::FOlt, ty, (size, 1.0));
                    let fraction = this.dag.make(Op::FFract, ty, turns);
                    turns = this.dag.select(ty, is_small, turns, fraction);
                }
                this.dag.make(
                    if intrinsic == Sin { Op::SinApprox } else { Op::CosApprox },
                    ty,
                    turns,
                )
            })?,
            RsqClamp => self.floatwise(args, false, |this, ty, it| {
                let native = if ty == Ty::F64 { op::V_RSQ_CLAMP_F64 } else { op::V_RSQ_CLAMP_F32 };
                if ty != Ty::F16 && native.is_available(&this.subtarget) {
                    return this.dag.instruction(native, ty, it[0]);
                }
                let largest = if ty == Ty::F64 { f64::MAX } else { f32::MAX.into() };
                let root = this.dag.make(Op::Rsq, ty, it[0]);
                let below = this.dag.make(Op::FMin, ty, (root, largest));
                this.dag.make(Op::FMax, ty, (below, -largest))
            })?,
            FdivFast => self.floatwise(args, false, |this, ty, it| {
                this.dag.make_with(Op::FDiv, ty, (it[0], it[1]), Flags::RELAXED)
            })?,
            Ldexp | AmdgcnLdexp => self.scale(call)?,
            Frexp | FrexpExp => self.fraction_and_exponent(call)?,
            IsFpclass | Class => self.classify(call)?,
            Lrint | Llrint | Lround | Llround => {
                let op =
                    if matches!(intrinsic, Lrint | Llrint) { Op::FRoundEven } else { Op::FRound };
                let (element, bits) = (self.element_of(args[0])?, self.element(ty)?.bits());
                self.elementwise(args, |this, [x]| {
                    let (x, ty) = this.computable(x, element);
                    let whole = this.dag.make(op, ty, x);
                    Ok(this.float_to_integer(whole, Element::Float(ty), bits, true))
                })?
            }
            FptosiSat | FptouiSat => self.saturating_conversion(call)?,
            VectorReduceFadd | VectorReduceFmul | VectorReduceFmin | VectorReduceFmax
            | VectorReduceFminimum | VectorReduceFmaximum => self.reduce_floats(call)?,
            _ => return Ok(None),
        }))
    }

    fn extremum(
        &mut self,
        intrinsic: Intrinsic,
        ty: Ty,
        a: Value,
        b: Value,
        flags: Flags,
    ) -> Value {
        let op =
            if matches!(intrinsic, Minnum | Minimumnum | Minimum) { Op::FMin } else { Op::FMax };
        let must_flush = !self.dag.float_mode.keeps_denormals_of(ty)
            && !self.subtarget.extremes_flush_denormals();
        let [a, b] =
            [a, b].map(|it| if must_flush { self.dag.make(Op::FCanonicalize, ty, it) } else { it });
        if flags.contains(Flags::NNAN) {
            return self.dag.make(op, ty, (a, b));
        }
        if matches!(intrinsic, Minimum | Maximum) {
            let (word, width) = (
                if op == Op::FMin { "minimum" } else { "maximum" },
                if ty == Ty::F16 { 16 } else { ty.bits() },
            );
            let native = |count| {
                Opcode::from_name(&format!("v_{word}{count}_f{width}"))
                    .filter(|it| it.is_available(&self.subtarget))
            };
            match (native(""), native("3")) {
                (Some(opcode), _) => return self.dag.instruction(opcode, ty, (a, b)),
                (_, Some(opcode)) => return self.dag.instruction(opcode, ty, (a, b, b)),
                _ => {}
            }
            let (number, is_nan) =
                (self.dag.make(op, ty, (a, b)), self.dag.make(Op::FUno, ty, (a, b)));
            return self.dag.select(ty, is_nan, f64::NAN, number);
        }
        // The instruction passes over quiet NaNs only.
        let [a, b] = [a, b].map(|operand| self.dag.make(Op::FCanonicalize, ty, operand));
        self.dag.make(op, ty, (a, b))
    }

    fn scale(&mut self, call: Call) -> Result<Parts> {
        let (element, bits) = (self.element(call.ty)?, self.element_of(call.args[1])?.bits());
        self.elementwise(call.args, |this, [x, mut exponent]| {
            if bits > 32 {
                for (op, limit) in [(Op::SMin, 1 << 16), (Op::SMax, -(1 << 16))] {
                    let limit = this.integer(bits, limit);
                    exponent = this.arithmetic(op, bits, exponent, limit, Flags::empty());
                }
            }
            let ((x, ty), exponent) =
                (this.computable(x, element), this.resize(exponent, bits, 32, true));
            let scaled = this.dag.make(Op::FLdexp, ty, (x, exponent));
            Ok(this.rounded(scaled, element))
        })
    }

    fn fraction_and_exponent(&mut self, call: Call) -> Result<Parts> {
        let exponent_type = self.members(call.ty)?.last().map_or(call.ty, |member| member.0);
        let (element, bits) = (self.element_of(call.args[0])?, self.element(exponent_type)?.bits());
        let mut parts = match call.intrinsic {
            Frexp => self.float_operation(call.inst, Op::FrexpMant, call.args)?,
            _ => Parts::new(),
        };
        parts.extend(self.elementwise(call.args, |this, [x]| {
            let (x, ty) = this.computable(x, element);
            let exponent = this.dag.make(Op::FrexpExp, ty, x);
            Ok(this.resize(exponent, 32, bits, true))
        })?);
        Ok(parts)
    }

    fn classify(&mut self, call: Call) -> Result<Parts> {
        let element = self.element_of(call.args[0])?;
        self.elementwise(call.args, |this, [x, classes]| {
            let (x, ty) = this.computable(x, element);
            Ok(this.dag.make(Op::FClass, ty, (x, classes)))
        })
    }

    fn saturating_conversion(&mut self, call: Call) -> Result<Parts> {
        let (element, bits) = (self.element_of(call.args[0])?, self.element(call.ty)?.bits());
        let signed = call.intrinsic == FptosiSat;
        let (least, greatest) = self.integer_range(bits, signed);
        self.elementwise(call.args, |this, [x]| {
            // The instruction saturates to 32 bits, and gives zero for a NaN.
            if bits <= 32 {
                let number = this.float_to_integer(x, element, 32, signed);
                let [least, greatest] =
                    [least, greatest].map(|it| this.resize(it, bits, 32, signed));
                let above = if signed { this.dag.smax(number, least) } else { number };
                let within = if signed {
                    this.dag.smin(above, greatest)
                } else {
                    this.dag.umin(above, greatest)
                };
                return Ok(this.as_element(within, bits));
            }
            let wider = Element::Float(if element.bits() == 64 { Ty::F64 } else { Ty::F32 });
            let x = this.convert_float(x, element, wider);
            let ((x, ty), limit) =
                (this.computable(x, wider), 2f64.powi((bits - u32::from(signed)) as i32));
            let cases = [
                (this.dag.make(Op::FOle, ty, (x, if signed { -limit } else { 0.0 })), least),
                (this.dag.make(Op::FOle, ty, (limit, x)), greatest),
                (this.dag.make(Op::FUno, ty, (x, x)), this.integer(bits, 0)),
            ];
            let number = this.float_to_integer(x, wider, bits, signed);
            Ok(cases
                .into_iter()
                .fold(number, |number, (holds, value)| this.choose(holds, value, number)))
        })
    }

    /// Reduces in order, which is right whether or not reassociation is allowed.
    fn reduce_floats(&mut self, call: Call) -> Result<Parts> {
        let (element, flags, mut terms) =
            (self.element(call.ty)?, self.float_flags(call.inst), Parts::new());
        for &arg in call.args {
            terms.extend(self.get(arg)?);
        }
        let result = terms[1..].iter().fold(terms[0], |sum, &term| {
            let ((a, ty), (b, _)) = (self.computable(sum, element), self.computable(term, element));
            let result = match call.intrinsic {
                VectorReduceFadd => self.dag.make(Op::FAdd, ty, (a, b)),
                VectorReduceFmul => self.dag.make(Op::FMul, ty, (a, b)),
                VectorReduceFmin => self.extremum(Minnum, ty, a, b, flags),
                VectorReduceFmax => self.extremum(Maxnum, ty, a, b, flags),
                VectorReduceFminimum => self.extremum(Minimum, ty, a, b, flags),
                _ => self.extremum(Maximum, ty, a, b, flags),
            };
            self.rounded(result, element)
        });
        Ok(smallvec![result])
    }
}
