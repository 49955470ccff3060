//! Folds of float operations. Each gives the same bits, a NaN's sign and payload aside.

use crate::{Dag, Flags, Node, Op, Ty, Value, float_value};

pub(super) fn fold(dag: &mut Dag, op: Op, ty: Ty, args: &[Value], flags: Flags) -> Option<Value> {
    let inner = |dag: &Dag, value, op| {
        dag.as_op(value, op).filter(|_| dag.node(value).ty == ty).map(|[source]| source)
    };
    let number = |dag: &Dag, value| float_value(ty, dag.as_constant(value)?);
    match (op, args) {
        (Op::FNeg, &[x]) => inner(dag, x, Op::FNeg),
        (Op::FAbs, &[x]) => {
            let source = inner(dag, x, Op::FNeg).or_else(|| inner(dag, x, Op::FAbs))?;
            Some(dag.make(Op::FAbs, ty, source))
        }
        (Op::FCanonicalize, &[x]) => dag.is_canonical(x, ty).then_some(x),
        (Op::FMul, &[x, k]) => match (number(dag, k), inner(dag, x, Op::FNeg)) {
            (Some(1.0), _) if dag.is_canonical(x, ty) => Some(x),
            (Some(-1.0), _) if dag.is_canonical(x, ty) => Some(dag.make(Op::FNeg, ty, x)),
            (Some(_), Some(source)) => {
                let k = dag.make(Op::FNeg, ty, k);
                Some(dag.make_with(Op::FMul, ty, (source, k), flags))
            }
            _ => None,
        },
        (Op::FAdd, &[x, k]) => {
            let zero = number(dag, k).filter(|&k| k == 0.0)?;
            let keeps_x = zero.is_sign_negative() || flags.contains(Flags::NSZ);
            (keeps_x && dag.is_canonical(x, ty)).then_some(x)
        }
        (Op::FNarrow, &[x]) if ty == Ty::F16 => inner(dag, x, Op::FExtend),
        (Op::SiToF, &[x]) if dag.active_bits(x) <= 8 => Some(dag.make(Op::UiToF, ty, x)),
        (Op::FOrd | Op::FUno, &[x, k]) if number(dag, k).is_some_and(|k| !k.is_nan()) => {
            Some(dag.make(op, ty, (x, x)))
        }
        (Op::Si64ToF, &[x]) if dag.signed_bits(x) <= 32 => {
            let low = dag.low(x);
            Some(dag.make(Op::SiToF, ty, low))
        }
        (Op::Ui64ToF | Op::Si64ToF, &[x]) if dag.active_bits(x) <= 32 => {
            let low = dag.low(x);
            Some(dag.make(Op::UiToF, ty, low))
        }
        _ => None,
    }
}

/// `compare ? a : b` as a minimum or maximum, where `compare` orders `a` and `b`.
pub(super) fn extremum(
    dag: &mut Dag,
    compare: Node,
    picks_less: bool,
    a: Value,
    b: Value,
    flags: Flags,
) -> Option<Value> {
    let ty = compare.ty;
    // A NaN makes the select take one fixed arm; a minimum takes the arm that is no NaN.
    let on_nan = match compare.op {
        Op::FOlt | Op::FOle => b,
        Op::FUlt | Op::FUle => a,
        _ => return None,
    };
    let bound = dag.as_constant(on_nan).and_then(|bits| float_value(ty, bits));
    let bound = bound.filter(|bound| !bound.is_nan());
    let nans_agree = bound.is_some() || compare.flags.contains(Flags::NNAN);
    // Equal operands can differ only as zeros: then the select takes the arm that a tie gives.
    let on_tie = if matches!(compare.op, Op::FOlt | Op::FUlt) { b } else { a };
    let zeros_agree = flags.contains(Flags::NSZ)
        || bound
            .is_some_and(|k| k != 0.0 || on_tie == on_nan && k.is_sign_negative() == picks_less);
    let flushes = ty == Ty::F32 && !dag.float_mode.keeps_denormals();
    if !nans_agree || !zeros_agree || flushes {
        return None;
    }
    let (a, b) = (dag.make(Op::FCanonicalize, ty, a), dag.make(Op::FCanonicalize, ty, b));
    Some(dag.make(if picks_less { Op::FMin } else { Op::FMax }, ty, (a, b)))
}
