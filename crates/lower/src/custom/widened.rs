//! Operations on halves, for processors that can only convert them.
//!
//! A `float` has two bits more than twice a half's, so rounding a sum, product or root first to one
//! and then to the other is the same as rounding once.

use smallvec::SmallVec;
use wavec_dag::{Dag, Flags, Op, Ty, Value, float_bits};
use wavec_target::op;

use super::conversion::narrow_to_odd;
use super::doubles::below_one;

const F32: Ty = Ty::F32;

pub(crate) fn applies_to(op: Op) -> bool {
    use Op::*;
    op.is_compare()
        || matches!(op, FAdd | FMul | Fma | FSqrt | FMin | FMax | FCanonicalize)
        || matches!(
            op,
            FFloor | FCeil | FTrunc | FRoundEven | FRound | FFract | FrexpMant | FrexpExp
        )
        || matches!(op, Rcp | Rsq | SqrtApprox | Exp2Approx | Log2Approx | SinApprox | CosApprox)
}

pub(crate) fn lower(b: &mut Dag, op: Op, ty: Ty, args: &[Value], _: Flags) -> Option<Value> {
    if op == Op::FClass {
        let alike = of_same_class(b, args[0]);
        return Some(b.make(op, F32, (alike, args[1])));
    }
    let wide: SmallVec<[Value; 3]> = args.iter().map(|&it| b.make(Op::FExtend, ty, it)).collect();
    let result = match op {
        // As nodes, the two conversions would cancel.
        Op::FCanonicalize => return Some(b.instruction(op::V_CVT_F16_F32, ty, wide[0])),
        // A `double` holds every sum whose last bits can decide a tie.
        Op::Fma => in_doubles(b, op, &wide),
        // Halves share their rounding mode with doubles. A product is exact, so it needs none.
        Op::FAdd if !b.float_mode.rounds_to_nearest => in_doubles(b, op, &wide),
        Op::FFract => {
            let fraction = b.make(op, F32, wide[0]);
            below_one(b, F32, fraction, float_bits(F32, 1.0 - 1.0 / 2048.0))
        }
        _ => b.get_node(op, F32, &wide, 0, Flags::empty()),
    };
    Some(if op.is_compare() || op == Op::FrexpExp {
        result
    } else {
        b.make(Op::FNarrow, ty, result)
    })
}

fn in_doubles(b: &mut Dag, op: Op, floats: &[Value]) -> Value {
    let doubles: SmallVec<[Value; 3]> =
        floats.iter().map(|&it| b.make(Op::FExtend, F32, it)).collect();
    let result = b.get_node(op, Ty::F64, &doubles, 0, Flags::empty());
    narrow_to_odd(b, result)
}

/// Converting would make a denormal normal, and a signalling NaN quiet. Moving the bits does not.
fn of_same_class(b: &mut Dag, half: Value) -> Value {
    const INFINITY: u32 = 0x7c00;
    let (size, sign) = (b.and(half, 0x7fff), b.and(half, 0x8000));
    let (is_finite, size, sign) = (b.ult(size, INFINITY), b.shl(size, 13), b.shl(sign, 16));
    let (top, bits) = (b.select(F32, is_finite, 0, f64::INFINITY), b.or(size, sign));
    b.or(bits, top)
}
