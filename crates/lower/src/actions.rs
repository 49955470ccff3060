//! The action table: what becomes of each operation in each type.

use wavec_dag::{Dag, Flags, Op, Rebuilder, TargetRules, Ty, Value};

use crate::custom::{self, conversion, division, doubles, float_division, halves, math, widened};

type Lowering = fn(&mut Dag, Op, Ty, &[Value], Flags) -> Option<Value>;

enum Action {
    /// A pattern selects it.
    Legal,
    /// It is done in `F32`.
    Promote,
    /// It is done on the two dwords.
    Expand,
    /// A function lowers it, or gives nothing where it is legal after all.
    Custom(Lowering),
}

fn action(op: Op, ty: Ty, rules: &TargetRules) -> Action {
    use Op::*;
    match (op, ty) {
        (UDiv | SDiv | URem | SRem, _) => Action::Custom(division::lower),
        (Mul, Ty::I64) => Action::Custom(halves::product),
        (MulHiU | MulHiS, Ty::I64) => Action::Custom(halves::high_product),
        (And | Or | Xor | Select | SMin | SMax | UMin | UMax, Ty::I64) => Action::Expand,
        (Ctpop | Clz | Ctz | BitReverse, Ty::I64) => Action::Expand,
        (UAddSat | USubSat | SAddSat | SSubSat, Ty::I64) => Action::Custom(halves::saturating),
        (SAddSat | SSubSat, Ty::I32) if !rules.has_signed_saturation => {
            Action::Custom(halves::saturating)
        }
        (UAddSat | USubSat, Ty::I32) if !rules.has_unsigned_saturation => {
            Action::Custom(halves::saturating)
        }
        (FLdexp | FExp | FExp10 | FLog | FLog10, Ty::F16) => Action::Promote,
        (_, Ty::F16) if !rules.has_half_arithmetic && widened::applies_to(op) => {
            Action::Custom(widened::lower)
        }
        (FTrunc | FFloor | FCeil | FRoundEven, Ty::F64) if !rules.rounds_doubles => {
            Action::Custom(doubles::to_whole)
        }
        (FFract | FrexpMant | FrexpExp, _) if rules.has_fraction_bugs => {
            Action::Custom(doubles::mend_parts)
        }
        (FDiv, _) => Action::Custom(float_division::divide),
        (FSqrt, _) => Action::Custom(float_division::square_root),
        (FRound, _) => Action::Custom(math::round),
        (FExp2 | FExp | FExp10, Ty::F16 | Ty::F32) => Action::Custom(math::exponential),
        (FLog2 | FLog | FLog10, Ty::F16 | Ty::F32) => Action::Custom(math::logarithm),
        (Si64ToF | Ui64ToF, _) => Action::Custom(conversion::from_64_bits),
        (FToSi64 | FToUi64, _) => Action::Custom(conversion::to_64_bits),
        _ => Action::Legal,
    }
}

fn apply(dag: &mut Dag, op: Op, ty: Ty, args: &[Value], imm: u64, flags: Flags) -> Option<Value> {
    if matches!(op, Op::Load | Op::Store | Op::Atomic) {
        return custom::offsets::split(dag, op, ty, args, dag.memory_at(imm));
    }
    let lowered = match action(op, ty, &dag.target) {
        Action::Legal => return None,
        Action::Promote => {
            let wide = dag.make(Op::FExtend, ty, args[0]);
            let result = match op {
                Op::FLdexp => dag.make(op, Ty::F32, (wide, args[1])),
                _ => math::of_half(dag, op, wide),
            };
            Some(dag.make(Op::FNarrow, ty, result))
        }
        Action::Expand => halves::expand(dag, op, args),
        Action::Custom(lower) => lower(dag, op, ty, args, flags),
    };
    dag.has_lowered |= lowered.is_some();
    lowered
}

/// Makes the next sweep replace every node that is not legal, and keeps later ones legal.
pub fn legalise_from_now(dag: &mut Dag) {
    dag.legaliser = Some(apply);
}

/// A sweep that only legalises. There is nothing to do if an earlier one has.
pub fn legalise(dag: &mut Dag, rebuilder: &mut Rebuilder) {
    if dag.legaliser.is_none() {
        legalise_from_now(dag);
        rebuilder.usage.count_uses(dag);
        rebuilder.rebuild(dag, |_, _| None);
    }
}
