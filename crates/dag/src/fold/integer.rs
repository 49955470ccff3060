//! Folds of integer arithmetic and logic.

use crate::rule::{Rewrite, rule};
use crate::{Dag, Flags, Op, Ty, Value, sign_extend};

pub(super) fn binary(
    dag: &mut Dag,
    op: Op,
    ty: Ty,
    a: Value,
    b: Value,
    flags: Flags,
) -> Option<Rewrite> {
    let folded = match op {
        Op::Add => add(dag, ty, a, b, flags),
        Op::Sub => sub(dag, ty, a, b, flags),
        Op::Mul => mul(dag, ty, a, b, flags),
        Op::And => and(dag, a, b),
        Op::Or => or(dag, a, b),
        Op::Xor => xor(dag, ty, a, b),
        Op::UMin | Op::UMax | Op::SMin | Op::SMax => extremum(dag, op, a, b),
        Op::UDiv | Op::URem | Op::SDiv | Op::SRem => division(dag, op, ty, a, b),
        Op::MulHiU if dag.is_constant(b, 0) => rule!("mulhu-zero", b),
        _ => None,
    };
    folded.or_else(|| if ty == Ty::I64 { narrow(dag, op, a, b) } else { None })
}

fn add(dag: &mut Dag, ty: Ty, a: Value, b: Value, flags: Flags) -> Option<Rewrite> {
    let Some(outer) = dag.as_constant(b) else {
        let negated = |dag: &Dag, value| {
            dag.as_op(value, Op::Sub).and_then(|[zero, x]| dag.is_constant(zero, 0).then_some(x))
        };
        let (kept, taken) =
            negated(dag, b).map(|x| (a, x)).or_else(|| negated(dag, a).map(|x| (b, x)))?;
        return rule!("add-negated", dag.sub(kept, taken));
    };
    if outer == 0 {
        return rule!("add-zero", a);
    }
    let (base, inner) = dag.as_op_with_constant(a, Op::Add)?;
    let signed = |bits| i128::from(sign_extend(bits, ty.bits()));
    let sum = inner.wrapping_add(outer) & ty.mask();
    let mut flags = flags & dag.node(a).flags;
    if signed(inner) + signed(outer) != signed(sum) {
        flags -= Flags::NSW;
    }
    rule!("add-constants", dag.make_with(Op::Add, ty, (base, sum), flags))
}

fn sub(dag: &mut Dag, ty: Ty, a: Value, b: Value, flags: Flags) -> Option<Rewrite> {
    if a == b {
        return rule!("sub-itself", dag.constant(ty, 0));
    }
    if let Some(k) = dag.as_constant(b) {
        // The most negative number is its own negation, which turns the overflow around.
        let flags = if k == ty.sign_mask() { Flags::empty() } else { flags & Flags::NSW };
        return rule!("sub-constant", dag.make_with(Op::Add, ty, (a, k.wrapping_neg()), flags));
    }
    match dag.as_op(a, Op::Add) {
        Some([x, y]) if y == b => rule!("sub-second-term", x),
        Some([x, y]) if x == b => rule!("sub-first-term", y),
        _ => None,
    }
}

fn mul(dag: &mut Dag, ty: Ty, a: Value, b: Value, flags: Flags) -> Option<Rewrite> {
    let k = dag.as_constant(b)?;
    if k == 0 {
        rule!("mul-zero", b)
    } else if k.is_power_of_two() {
        let amount = dag.i32(k.trailing_zeros());
        let flags = if k == ty.sign_mask() { flags & Flags::NUW } else { flags };
        rule!("mul-power-of-two", dag.make_with(Op::Shl, ty, (a, amount), flags))
    } else if k == ty.mask() {
        rule!("mul-minus-one", dag.neg(a))
    } else {
        let (x, inner) = dag.as_op_with_constant(a, Op::Mul)?;
        rule!("mul-constants", dag.mul(x, inner.wrapping_mul(k)))
    }
}

fn and(dag: &mut Dag, a: Value, b: Value) -> Option<Rewrite> {
    let (known_a, known_b) = (dag.known(a), dag.known(b));
    if a == b || known_a.max() & !known_b.ones == 0 {
        return rule!("and-keeps-first", a);
    }
    if known_b.max() & !known_a.ones == 0 {
        return rule!("and-keeps-second", b);
    }
    let k = dag.as_constant(b)?;
    if let Some((x, inner)) = dag.as_op_with_constant(a, Op::And) {
        return rule!("and-constants", dag.and(x, inner & k));
    }
    // Look through whatever changes only bits that the mask clears.
    let seen = match (dag.op(a), dag.args(a)) {
        (Op::Or | Op::Xor, &[x, y]) if dag.known(x).max() & k == 0 => {
            rule!("and-past-first", (y, k))
        }
        (Op::Or | Op::Xor, &[x, y]) => rule!("and-past-second", (x, dag.known(y).zeros)),
        (Op::Pack, &[low, _]) => rule!("and-past-pack", (low, 0xffff)),
        (Op::BfeS, &[x, offset, width]) if dag.is_constant(offset, 0) => {
            rule!("and-past-extension", (x, crate::low_bits(dag.as_constant(width)? as u32)))
        }
        _ => None,
    }?;
    let (source, same_bits) = seen.result;
    if k & !same_bits == 0 { seen.giving(dag.and(source, k)) } else { None }
}

fn or(dag: &mut Dag, a: Value, b: Value) -> Option<Rewrite> {
    let (known_a, known_b) = (dag.known(a), dag.known(b));
    if a == b || known_b.max() & !known_a.ones == 0 {
        return rule!("or-keeps-first", a);
    }
    if known_a.max() & !known_b.ones == 0 {
        return rule!("or-keeps-second", b);
    }
    let (k, (x, inner)) = (dag.as_constant(b)?, dag.as_op_with_constant(a, Op::Or)?);
    rule!("or-constants", dag.or(x, inner | k))
}

fn xor(dag: &mut Dag, ty: Ty, a: Value, b: Value) -> Option<Rewrite> {
    if a == b {
        return rule!("xor-itself", dag.constant(ty, 0));
    }
    let k = dag.as_constant(b)?;
    if k == 0 {
        return rule!("xor-zero", a);
    }
    if let Some((x, inner)) = dag.as_op_with_constant(a, Op::Xor) {
        return rule!("xor-constants", dag.xor(x, inner ^ k));
    }
    let compare = *dag.node(a);
    let (negated, swap) = compare.op.negated()?;
    let (left, right) = (dag.arg(a, swap.into()), dag.arg(a, (!swap).into()));
    rule!("not-compare", dag.make_with(negated, compare.ty, (left, right), compare.flags))
}

fn extremum(dag: &mut Dag, op: Op, a: Value, b: Value) -> Option<Rewrite> {
    if a == b {
        return rule!("extremum-of-itself", a);
    }
    let signed = matches!(op, Op::SMin | Op::SMax);
    if signed && !(dag.is_non_negative(a) && dag.is_non_negative(b)) {
        return None;
    }
    let at_most = |x, y| dag.known(x).max() <= dag.known(y).min();
    let (less, greater) = [(a, b), (b, a)].into_iter().find(|&(x, y)| at_most(x, y))?;
    rule!("extremum-by-known-bits", if matches!(op, Op::UMin | Op::SMin) { less } else { greater })
}

fn division(dag: &mut Dag, op: Op, ty: Ty, n: Value, d: Value) -> Option<Rewrite> {
    if matches!(op, Op::SDiv | Op::SRem) {
        let unsigned = if op == Op::SDiv { Op::UDiv } else { Op::URem };
        if !dag.is_non_negative(n) || !dag.is_non_negative(d) {
            return None;
        }
        return rule!("divide-without-signs", dag.make(unsigned, ty, (n, d)));
    }
    let k = dag.as_constant(d).filter(|k| k.is_power_of_two())?;
    match op {
        Op::UDiv => rule!("udiv-power-of-two", dag.lshr(n, k.trailing_zeros())),
        _ => rule!("urem-power-of-two", dag.and(n, k - 1)),
    }
}

/// A 64-bit operation whose result is the extension of the same operation on the low dwords.
fn narrow(dag: &mut Dag, op: Op, a: Value, b: Value) -> Option<Rewrite> {
    let (max_a, max_b) = (dag.known(a).max(), dag.known(b).max());
    let (width_a, width_b) = (dag.signed_bits(a), dag.signed_bits(b));
    let bounds = match op {
        Op::Add => rule!("narrow-add", (max_a.saturating_add(max_b), width_a.max(width_b) + 1)),
        Op::Sub => rule!("narrow-sub", (u64::MAX, width_a.max(width_b) + 1)),
        Op::Mul => rule!("narrow-mul", (max_a.saturating_mul(max_b), width_a + width_b)),
        Op::And => rule!("narrow-and", (max_a & max_b, width_a.max(width_b))),
        Op::Or | Op::Xor => rule!("narrow-or", (max_a | max_b, width_a.max(width_b))),
        Op::UDiv | Op::URem | Op::UMin | Op::UMax => rule!("narrow-unsigned", (max_a | max_b, 64)),
        Op::SMin | Op::SMax => rule!("narrow-signed-extremum", (u64::MAX, width_a.max(width_b))),
        Op::SDiv | Op::SRem => {
            rule!("narrow-signed-division", (u64::MAX, (width_a + 1).max(width_b)))
        }
        _ => None,
    }?;
    let (largest, width) = bounds.result;
    let unsigned = largest <= u32::MAX.into();
    // A constant that is added stays outside, where an address can take it as an offset.
    if !unsigned && width > 32 || op == Op::Add && dag.op(b) == Op::Const {
        return None;
    }
    let (a, b) = (dag.low(a), dag.low(b));
    let low = dag.make(op, Ty::I32, (a, b));
    bounds.giving(dag.widen(low, !unsigned))
}
