//! Folds of float operations. Each gives the same bits, a NaN's sign and payload aside.

use wavec_target::op;

use crate::rule::{Rewrite, rule};
use crate::{Dag, Flags, Node, Op, Ty, Value, float_value};

pub(super) fn fold(dag: &mut Dag, op: Op, ty: Ty, args: &[Value], flags: Flags) -> Option<Rewrite> {
    let inner = |dag: &Dag, value, op| {
        dag.as_op(value, op).filter(|_| dag.node(value).ty == ty).map(|[source]| source)
    };
    let number = |dag: &Dag, value| float_value(ty, dag.as_constant(value)?);
    match (op, args) {
        (Op::FNeg, &[x]) => rule!("fneg-twice", inner(dag, x, Op::FNeg)?),
        (Op::FAbs, &[x]) => {
            let source = inner(dag, x, Op::FNeg).or_else(|| inner(dag, x, Op::FAbs))?;
            rule!("fabs-of-signed", dag.make(Op::FAbs, ty, source))
        }
        (Op::FCanonicalize, &[x]) if dag.is_canonical(x, ty) => rule!("already-canonical", x),
        (Op::FCanonicalize, &[x]) if ty == Ty::F32 && is_canonical_in_its_lane(dag, x, 2) => {
            rule!("canonical-in-its-lane", x)
        }
        (Op::FMul, &[x, k]) => match (number(dag, k), inner(dag, x, Op::FNeg)) {
            (Some(1.0), _) if dag.is_canonical(x, ty) => rule!("fmul-one", x),
            (Some(-1.0), _) if dag.is_canonical(x, ty) => {
                rule!("fmul-minus-one", dag.make(Op::FNeg, ty, x))
            }
            (Some(_), Some(source)) => {
                let k = dag.make(Op::FNeg, ty, k);
                rule!("fmul-negated", dag.make_with(Op::FMul, ty, (source, k), flags))
            }
            _ => None,
        },
        (Op::FAdd, &[x, k]) => {
            let zero = number(dag, k).filter(|&k| k == 0.0)?;
            let keeps_x = zero.is_sign_negative() || flags.contains(Flags::NSZ);
            rule!("fadd-zero", x).filter(|_| keeps_x && dag.is_canonical(x, ty))
        }
        (Op::FNarrow, &[x]) if ty == Ty::F16 => {
            rule!("fnarrow-extended", inner(dag, x, Op::FExtend)?)
        }
        (Op::SiToF, &[x]) if dag.active_bits(x) <= 8 => {
            rule!("sitof-byte", dag.make(Op::UiToF, ty, x))
        }
        (Op::FOrd | Op::FUno, &[x, k]) if number(dag, k).is_some_and(|k| !k.is_nan()) => {
            rule!("ordered-with-number", dag.make(op, ty, (x, x)))
        }
        // The integer is poison unless it is the number without its fraction, and has no negative zero.
        (Op::Si64ToF, &[x]) if dag.op(x) == Op::FToSi64 && dag.node(x).ty == ty => {
            let whole = dag.make(Op::FTrunc, ty, dag.arg(x, 0));
            rule!("through-an-integer", dag.make(Op::FAdd, ty, (whole, 0.0)))
        }
        (Op::Si64ToF, &[x]) if dag.signed_bits(x) <= 32 => {
            let low = dag.low(x);
            rule!("si64tof-dword", dag.make(Op::SiToF, ty, low))
        }
        (Op::Ui64ToF | Op::Si64ToF, &[x]) if dag.active_bits(x) <= 32 => {
            let low = dag.low(x);
            rule!("ui64tof-dword", dag.make(Op::UiToF, ty, low))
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
) -> Option<Rewrite> {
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
    if !nans_agree || !zeros_agree || !dag.float_mode.keeps_denormals_of(ty) {
        return None;
    }
    let (a, b) = (dag.make(Op::FCanonicalize, ty, a), dag.make(Op::FCanonicalize, ty, b));
    rule!(
        "select-float-extremum",
        dag.make(if picks_less { Op::FMin } else { Op::FMax }, ty, (a, b))
    )
}

/// Whether `value` is a canonical `float` after at most so many `moves` between lanes, as in a reduction.
fn is_canonical_in_its_lane(dag: &Dag, value: Value, moves: u32) -> bool {
    let maker = dag.as_op(value, Op::Result).map_or(value, |[maker]| maker);
    if dag.op(maker) != Op::Convergent || moves == 0 {
        return dag.is_canonical(value, Ty::F32);
    }
    let is_canonical = |&source: &Value| is_canonical_in_its_lane(dag, source, moves - 1);
    match (dag.machine(maker).opcode, dag.args(maker)) {
        (op::V_MOV_B32 | op::V_PERMLANE16_SWAP_B32 | op::V_PERMLANE32_SWAP_B32, sources) => {
            sources.iter().all(is_canonical)
        }
        (op::V_PERMLANEX16_B32, [source, _, _, old]) => {
            is_canonical(source) && (dag.op(*old) == Op::Undef || is_canonical(old))
        }
        (op::DS_SWIZZLE_B32 | op::DS_BPERMUTE_B32, [.., source]) => is_canonical(source),
        _ => false,
    }
}
