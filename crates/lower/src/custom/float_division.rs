//! Float division and square root: correctly rounded, or as loosely as flags allow.

use wavec_dag::{Dag, Flags, Op, Operand, Ty, Value, float_value};
use wavec_target::op;

pub(crate) fn divide(b: &mut Dag, _: Op, ty: Ty, args: &[Value], flags: Flags) -> Option<Value> {
    let (n, d) = (args[0], args[1]);
    Some(match ty {
        Ty::F16 => divide_halves(b, n, d),
        Ty::F32 if flags.contains(Flags::RELAXED) => {
            divide_constant(b, n, d).unwrap_or_else(|| divide_mantissas(b, n, d, false))
        }
        // The hardware's sequence needs denormals for its residuals.
        Ty::F32 if b.float_mode.flushes_denormals() => {
            let [n, d] = [n, d].map(|operand| b.make(Op::FCanonicalize, ty, operand));
            let quotient = divide_mantissas(b, n, d, true);
            b.instruction(op::V_DIV_FIXUP_F32, ty, (quotient, d, n))
        }
        // Neither sequence is right in both modes. A `double` quotient rounds as the exact one does.
        Ty::F32 if !b.float_mode.keeps_denormals() => {
            let [n, d] = [n, d].map(|operand| b.make(Op::FExtend, ty, operand));
            let quotient = divide_scaled(b, Ty::F64, n, d);
            b.make(Op::FNarrow, ty, quotient)
        }
        Ty::F64 if flags.contains(Flags::APPROX) => {
            let inverse = reciprocal(b, ty, d);
            let quotient = b.make(Op::FMul, ty, (n, inverse));
            refine(b, ty, n, d, quotient, inverse)
        }
        _ => divide_scaled(b, ty, n, d),
    })
}

/// `n - d * q`, rounded once.
fn residual(b: &mut Dag, ty: Ty, n: impl Operand, d: Value, q: Value) -> Value {
    let minus_d = b.make(Op::FNeg, ty, d);
    b.make(Op::Fma, ty, (minus_d, q, n))
}

/// One Newton step from `q` towards `n / d`.
fn refine(b: &mut Dag, ty: Ty, n: impl Operand, d: Value, q: Value, inverse: Value) -> Value {
    let error = residual(b, ty, n, d, q);
    b.make(Op::Fma, ty, (error, inverse, q))
}

fn reciprocal(b: &mut Dag, ty: Ty, d: Value) -> Value {
    let estimate = b.make(Op::Rcp, ty, d);
    let steps = if ty == Ty::F64 { 2 } else { 1 };
    (0..steps).fold(estimate, |inverse, _| refine(b, ty, 1.0, d, inverse, inverse))
}

/// The hardware scales the operands out of danger, undoes that in the last step, and then puts in
/// the special cases.
fn divide_scaled(b: &mut Dag, ty: Ty, n: Value, d: Value) -> Value {
    let [scale, last_step, fix_up] = match ty {
        Ty::F32 => [op::V_DIV_SCALE_F32, op::V_DIV_FMAS_F32, op::V_DIV_FIXUP_F32],
        _ => [op::V_DIV_SCALE_F64, op::V_DIV_FMAS_F64, op::V_DIV_FIXUP_F64],
    };
    let (scaled_d, scaled_n) =
        (b.instruction(scale, ty, (d, d, n)), b.instruction(scale, ty, (n, d, n)));
    let was_scaled = scaling_condition(b, ty, scaled_n, [n, d]);
    let inverse = reciprocal(b, ty, scaled_d);
    let mut q = b.make(Op::FMul, ty, (scaled_n, inverse));
    if ty == Ty::F32 {
        q = refine(b, ty, scaled_n, scaled_d, q, inverse);
    }
    let error = residual(b, ty, scaled_n, scaled_d, q);
    let q = b.machine_node(Op::Machine, ty, &[error, inverse, q, was_scaled], last_step.into());
    b.instruction(fix_up, ty, (q, d, n))
}

/// The second result of `scaled`, a `v_div_scale` for `n / d`. Where that is unusable, it is whether just one of the two is scaled.
pub(crate) fn scaling_condition(b: &mut Dag, ty: Ty, scaled: Value, [n, d]: [Value; 2]) -> Value {
    if ty != Ty::F64 || !b.target.has_division_scale_bug {
        return b.result(scaled, 1, Ty::I1, b.is_divergent(scaled));
    }
    let [keeps_n, keeps_d] = [n, d].map(|operand| {
        let scaled = b.instruction(op::V_DIV_SCALE_F64, ty, (operand, d, n));
        let (before, after) = (b.extract(operand, 1), b.extract(scaled, 1));
        b.eq(before, after)
    });
    b.xor(keeps_n, keeps_d)
}

/// Divides the mantissas, which can neither overflow nor underflow, and subtracts the exponents.
fn divide_mantissas(b: &mut Dag, n: Value, d: Value, exact: bool) -> Value {
    let ty = Ty::F32;
    let [n_exponent, d_exponent] = [n, d].map(|operand| b.make(Op::FrexpExp, ty, operand));
    let [n, d] = [n, d].map(|operand| b.make(Op::FrexpMant, ty, operand));
    let inverse = if exact { reciprocal(b, ty, d) } else { b.make(Op::Rcp, ty, d) };
    let estimate = b.make(Op::FMul, ty, (n, inverse));
    let q = (0..if exact { 2 } else { 0 }).fold(estimate, |q, _| refine(b, ty, n, d, q, inverse));
    let exponent = b.sub(n_exponent, d_exponent);
    b.make(Op::FLdexp, ty, (q, exponent))
}

/// A relaxed quotient whose numerator is a constant that needs no scaling.
fn divide_constant(b: &mut Dag, n: Value, d: Value) -> Option<Value> {
    let ty = Ty::F32;
    float_value(ty, b.as_constant(n)?).filter(|k| (1e-30..1e30).contains(&k.abs()))?;
    let (mantissa, exponent) = (b.make(Op::FrexpMant, ty, d), b.make(Op::FrexpExp, ty, d));
    let (inverse, exponent) = (b.make(Op::Rcp, ty, mantissa), b.neg(exponent));
    let q = b.make(Op::FMul, ty, (inverse, n));
    Some(b.make(Op::FLdexp, ty, (q, exponent)))
}

/// `1 / sqrt(x)` in `F32`, within one last place.
pub(crate) fn reciprocal_root(b: &mut Dag, x: Value) -> Value {
    let ty = Ty::F32;
    if b.float_mode.flushes_denormals() {
        return b.make(Op::Rsq, ty, x);
    }
    // The instruction flushes, so a denormal operand is made 2^24 larger first.
    let is_tiny = b.make(Op::FOlt, ty, (x, f64::from(f32::MIN_POSITIVE)));
    let [before, after] = [24, 12].map(|exponent| b.select(Ty::I32, is_tiny, exponent, 0));
    let raised = b.make(Op::FLdexp, ty, (x, before));
    let inverse = b.make(Op::Rsq, ty, raised);
    b.make(Op::FLdexp, ty, (inverse, after))
}

/// A quotient of halves is either a tie, which the step makes exact, or further from one than the
/// step's error.
fn divide_halves(b: &mut Dag, n: Value, d: Value) -> Value {
    let [wide_n, wide_d] = [n, d].map(|operand| b.make(Op::FExtend, Ty::F16, operand));
    let inverse = b.make(Op::Rcp, Ty::F32, wide_d);
    let estimate = b.make(Op::FMul, Ty::F32, (wide_n, inverse));
    let wide = refine(b, Ty::F32, wide_n, wide_d, estimate, inverse);
    if !b.target.has_half_arithmetic {
        let fixed = b.instruction(op::V_DIV_FIXUP_F32, Ty::F32, (wide, wide_d, wide_n));
        return b.make(Op::FNarrow, Ty::F16, fixed);
    }
    let q = b.make(Op::FNarrow, Ty::F16, wide);
    b.instruction(op::V_DIV_FIXUP_F16, Ty::F16, (q, d, n))
}

pub(crate) fn square_root(
    b: &mut Dag,
    _: Op,
    ty: Ty,
    args: &[Value],
    flags: Flags,
) -> Option<Value> {
    let (x, relaxed) = (args[0], flags.contains(Flags::RELAXED));
    let approximate = flags.contains(Flags::APPROX) || relaxed && b.float_mode.flushes_denormals();
    if ty == Ty::F16 || ty == Ty::F32 && approximate {
        return Some(b.make(Op::SqrtApprox, ty, x));
    }
    // A small operand is scaled up, so that neither it nor a residual is denormal.
    let shift = if ty == Ty::F32 { 64 } else { 256 };
    let is_small = b.make(Op::FOlt, ty, (x, 2f64.powi(if ty == Ty::F32 { -64 } else { -767 })));
    let (up, down) =
        (b.select(Ty::I32, is_small, shift, 0), b.select(Ty::I32, is_small, -shift / 2, 0));
    let scaled = b.make(Op::FLdexp, ty, (x, up));
    let root = match ty {
        Ty::F32 if relaxed => b.make(Op::SqrtApprox, ty, scaled),
        Ty::F32 => nearest_root(b, scaled),
        _ => double_root(b, scaled),
    };
    Some(b.make(Op::FLdexp, ty, (root, down)))
}

/// Moves the estimate to a neighbour if `x` lies beyond their product. For zeros, infinities and
/// NaNs neither comparison holds.
fn nearest_root(b: &mut Dag, x: Value) -> Value {
    let estimate = b.make(Op::SqrtApprox, Ty::F32, x);
    let (below, above) = (b.add(estimate, -1), b.add(estimate, 1));
    let [over_below, over_above] = [below, above].map(|it| residual(b, Ty::F32, x, it, estimate));
    let too_large = b.make(Op::FOle, Ty::F32, (over_below, 0.0));
    let too_small = b.make(Op::FOlt, Ty::F32, (0.0, over_above));
    let root = b.select(Ty::F32, too_large, below, estimate);
    b.select(Ty::F32, too_small, above, root)
}

/// Goldschmidt's iteration on the root and half its reciprocal, then two Newton steps.
fn double_root(b: &mut Dag, x: Value) -> Value {
    const ZEROS_AND_INFINITY: u32 = 0x260;
    let ty = Ty::F64;
    let estimate = b.make(Op::Rsq, ty, x);
    let (root, half) = (b.make(Op::FMul, ty, (x, estimate)), b.make(Op::FMul, ty, (estimate, 0.5)));
    let error = residual(b, ty, 0.5, half, root);
    let [root, half] = [root, half].map(|it| b.make(Op::Fma, ty, (it, error, it)));
    let root = (0..2).fold(root, |root, _| refine(b, ty, x, root, root, half));
    let classes = b.i32(ZEROS_AND_INFINITY);
    let is_own_root = b.make(Op::FClass, ty, (x, classes));
    b.select(ty, is_own_root, x, root)
}

/// The hardware's estimate for a double, and one step of third order.
pub(crate) fn refined_reciprocal_root(b: &mut Dag, x: Value) -> Value {
    const ZEROS_AND_INFINITY: u32 = 0x260;
    let (ty, rough) = (Ty::F64, b.make(Op::Rsq, Ty::F64, x));
    let root = b.make(Op::FMul, ty, (x, rough));
    let minus_root = b.make(Op::FNeg, ty, root);
    let error = b.make(Op::Fma, ty, (minus_root, rough, 1.0));
    let (step, series) =
        (b.make(Op::FMul, ty, (rough, error)), b.make(Op::Fma, ty, (error, 0.375, 0.5)));
    let (refined, classes) =
        (b.make(Op::Fma, ty, (step, series, rough)), b.i32(ZEROS_AND_INFINITY));
    let is_exact = b.make(Op::FClass, ty, (x, classes));
    b.select(ty, is_exact, rough, refined)
}
