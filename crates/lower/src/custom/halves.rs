//! 64-bit integer operations in terms of 32-bit ones.

use wavec_dag::{Dag, Flags, Op, Ty, Value};

pub(crate) fn expand(b: &mut Dag, op: Op, args: &[Value]) -> Option<Value> {
    let (low, high) = match (op, args) {
        (Op::Select, &[condition, x, y]) => {
            // The scalar unit selects both dwords at once.
            if !args.iter().any(|&arg| b.is_divergent(arg)) {
                return None;
            }
            let (x, y) = (b.halves(x), b.halves(y));
            (b.select(Ty::I32, condition, x.0, y.0), b.select(Ty::I32, condition, x.1, y.1))
        }
        (Op::SMin | Op::SMax | Op::UMin | Op::UMax, &[x, y]) => {
            let less = if matches!(op, Op::SMin | Op::SMax) { b.slt(x, y) } else { b.ult(x, y) };
            let (x, y) = if matches!(op, Op::SMin | Op::UMin) { (x, y) } else { (y, x) };
            return Some(b.select(Ty::I64, less, x, y));
        }
        (_, &[x, y]) => {
            let (x, y) = (b.halves(x), b.halves(y));
            (b.make(op, Ty::I32, (x.0, y.0)), b.make(op, Ty::I32, (x.1, y.1)))
        }
        _ => {
            let x = b.halves(args[0]);
            let (of_low, of_high) = (b.make(op, Ty::I32, x.0), b.make(op, Ty::I32, x.1));
            match op {
                Op::BitReverse => (of_high, of_low),
                Op::Ctpop => (b.add(of_low, of_high), b.i32(0)),
                _ => {
                    // A count is below 32 or all ones, so setting bit 5 adds 32 only to a real one.
                    let (near, far) =
                        if op == Op::Clz { (of_high, of_low) } else { (of_low, of_high) };
                    let far = b.or(far, 32);
                    let count = b.umin(near, far);
                    (count, b.sign_mask(count))
                }
            }
        }
    };
    Some(b.pair(low, high))
}

/// `x * y + addend` for dwords `x` and `y`, in 64 bits.
fn wide_multiply_add(b: &mut Dag, x: Value, y: Value, addend: Value, signed: bool) -> Value {
    let narrow = b.active_bits(x).max(b.active_bits(y)) <= 24 && b.is_constant(addend, 0);
    if !narrow
        && b.target.has_wide_multiply_add
        && [x, y].iter().any(|&factor| b.is_divergent(factor))
    {
        return b.make(if signed { Op::MadI64 } else { Op::MadU64 }, Ty::I64, (x, y, addend));
    }
    let (low, high) = (b.mul(x, y), if signed { b.mulhs(x, y) } else { b.mulhu(x, y) });
    let product = b.pair(low, high);
    b.add(product, addend)
}

pub(crate) fn product(b: &mut Dag, _: Op, _: Ty, args: &[Value], _: Flags) -> Option<Value> {
    let fits = |bits: fn(&wavec_dag::Graph, Value) -> u32| args.iter().all(|&it| bits(b, it) <= 32);
    let signed = fits(wavec_dag::Graph::signed_bits) && !fits(wavec_dag::Graph::active_bits);
    let (x, y, zero) = (b.halves(args[0]), b.halves(args[1]), b.constant(Ty::I64, 0));
    let lows = wide_multiply_add(b, x.0, y.0, zero, signed);
    if signed {
        return Some(lows);
    }
    let (low, carry) = b.halves(lows);
    let (first, second) = (b.mul(x.0, y.1), b.mul(x.1, y.0));
    let crossed = b.add(first, second);
    let high = b.add(crossed, carry);
    Some(b.pair(low, high))
}

pub(crate) fn high_product(b: &mut Dag, op: Op, _: Ty, args: &[Value], _: Flags) -> Option<Value> {
    let (x, y) = (b.halves(args[0]), b.halves(args[1]));
    // A product of dwords plus a dword, or plus two, still fits 64 bits.
    let step = |b: &mut Dag, x, y, addend| {
        let addend = b.widen(addend, false);
        let sum = wide_multiply_add(b, x, y, addend, false);
        b.halves(sum)
    };
    let carry = b.mulhu(x.0, y.0);
    let first = step(b, x.1, y.0, carry);
    let second = step(b, x.0, y.1, first.0);
    let top = step(b, x.1, y.1, first.1);
    let (top, carry) = (b.pair(top.0, top.1), b.widen(second.1, false));
    let mut high = b.add(top, carry);
    if op == Op::MulHiS {
        // Read as unsigned, a negative factor is 2^64 too large.
        for (factor, other) in [(args[0], args[1]), (args[1], args[0])] {
            let negative = b.sign_mask(factor);
            let excess = b.and(negative, other);
            high = b.sub(high, excess);
        }
    }
    Some(high)
}

pub(crate) fn saturating(b: &mut Dag, op: Op, ty: Ty, args: &[Value], _: Flags) -> Option<Value> {
    let (x, y, adds) = (args[0], args[1], matches!(op, Op::UAddSat | Op::SAddSat));
    let result = if adds { b.add(x, y) } else { b.sub(x, y) };
    let (overflows, limit) = match op {
        Op::UAddSat => (b.ult(result, x), b.constant(ty, u64::MAX)),
        Op::USubSat => (b.ult(x, y), b.constant(ty, 0)),
        _ => {
            let fell = b.slt(result, x);
            let should_fall = if adds { b.slt(y, 0) } else { b.make(Op::Slt, ty, (0, y)) };
            let wrapped_sign = b.sign_mask(result);
            (b.xor(fell, should_fall), b.xor(wrapped_sign, ty.sign_mask()))
        }
    };
    Some(b.select(ty, overflows, limit, result))
}
