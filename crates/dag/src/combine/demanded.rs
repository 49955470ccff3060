//! Rewrites that change only bits which no user depends on.

use wavec_target::op;

use crate::rule::{Rewrite, rule};
use crate::{Dag, Memory, Op, Ty, Visit, low_bits};

pub(super) fn simplify(dag: &mut Dag, visit: &Visit) -> Option<Rewrite> {
    let demanded = visit.usage.demanded(visit.value);
    let (op, ty) = (visit.node.op, visit.node.ty);
    if ty != Ty::I32 && ty != Ty::I64 {
        return None;
    }
    let and_below = low_bits(64 - demanded.leading_zeros());
    let clear = |dag: &Dag, value, bits: u64| dag.known(value).max() & bits == 0;
    let constant = |dag: &Dag, value| dag.as_constant(value).map(|k| k as u32 % ty.bits());
    let simpler = match (op, visit.args) {
        (Op::And, &[x, mask]) if clear(dag, x, demanded & !dag.known(mask).ones) => {
            rule!("idle-mask", x)
        }
        (Op::Or | Op::Xor, &[x, y]) if clear(dag, y, demanded) => rule!("idle-second-bits", x),
        (Op::Or | Op::Xor, &[x, y]) if clear(dag, x, demanded) => rule!("idle-first-bits", y),
        (Op::Add | Op::Sub, &[x, y]) if clear(dag, y, and_below) => rule!("idle-second-term", x),
        (Op::Add, &[x, y]) if clear(dag, x, and_below) => rule!("idle-first-term", y),
        (Op::Pack, &[low, _]) if demanded >> 16 == 0 => rule!("idle-high-half", low),
        (Op::Pack, &[_, high]) if demanded as u16 == 0 => rule!("idle-low-half", dag.shl(high, 16)),
        (Op::BfeS, &[x, offset, width]) if demanded >> constant(dag, width)? == 0 => {
            rule!("idle-extension", dag.lshr(x, offset))
        }
        (Op::Ashr, &[x, amount])
            if constant(dag, amount).is_some_and(|k| demanded & !low_bits(ty.bits() - k) == 0) =>
        {
            rule!("idle-sign", dag.lshr(x, amount))
        }
        (Op::Mul, &[a, b]) if ty == Ty::I32 && demanded >> 24 == 0 && visit.node.divergent => {
            rule!("low-product", dag.make(Op::MulU24, ty, (a, b)))
        }
        // Selecting between halves where they lie saves shifting them down.
        (Op::Select, &[condition, a, b]) if ty == Ty::I32 && demanded >> 16 == 0 => {
            let is_high = |half| matches!(dag.as_op_with_constant(half, Op::Lshr), Some((_, 16)));
            let pays = visit.node.divergent && (is_high(a) || is_high(b));
            if !pays || !dag.target.has_select_16 {
                return None;
            }
            rule!(
                "select-halves-in-place",
                dag.instruction(op::V_CNDMASK_B16, ty, (b, a, condition))
            )
        }
        _ => None,
    };
    simpler.or_else(|| (ty == Ty::I64 && demanded >> 32 == 0).then(|| low_dword(dag, visit))?)
}

/// A 64-bit operation of which only the low dword matters.
fn low_dword(dag: &mut Dag, visit: &Visit) -> Option<Rewrite> {
    let op = visit.node.op;
    let low = match (op, visit.args) {
        (Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor, &[a, b]) => {
            let (a, b) = (dag.low(a), dag.low(b));
            rule!("low-dword-arithmetic", dag.make(op, Ty::I32, (a, b)))
        }
        (Op::Select, &[condition, a, b]) => {
            let (a, b) = (dag.low(a), dag.low(b));
            rule!("low-dword-select", dag.select(Ty::I32, condition, a, b))
        }
        (Op::Shl, &[x, amount]) if dag.known(amount).max() < 32 => {
            let x = dag.low(x);
            rule!("low-dword-shl", dag.shl(x, amount))
        }
        (Op::Lshr | Op::Ashr, &[x, amount]) if dag.known(amount).max() < 32 => {
            let wanted = 64 - visit.usage.demanded(visit.value).leading_zeros();
            let (low, high) = dag.halves(x);
            if dag.known(amount).max() as u32 + wanted <= 32 {
                rule!("low-dword-lshr", dag.lshr(low, amount))
            } else if visit.node.divergent {
                rule!("low-dword-funnel", dag.make(Op::Fshr, Ty::I32, (high, low, amount)))
            } else {
                None
            }
        }
        _ => None,
    }?;
    low.giving(dag.widen(low.result, false))
}

/// Lets a load extend the sign for its one user, or drops the dwords at its end that none uses.
pub(super) fn load(dag: &mut Dag, visit: &mut Visit) -> Option<Rewrite> {
    let memory = dag.memory_at(visit.node.imm);
    let (ty, bytes) = (visit.node.ty, memory.access.bytes);
    if visit.node.op != Op::Load || !memory.access.is_simple() {
        return None;
    }
    if bytes < 4 {
        let [_, offset, width] = visit.old.as_op(visit.usage.sole_user(visit.value)?, Op::BfeS)?;
        let whole = visit.old.is_constant(offset, 0)
            && visit.old.is_constant(width, 8 * u64::from(bytes))
            && !memory.scalar;
        let signed = whole.then_some(Memory { signed: true, ..memory })?;
        return rule!("load-signed", dag.memory_node(Op::Load, ty, visit.args, signed));
    }
    let demanded = 64 - visit.usage.demanded(visit.value).leading_zeros();
    let mut needed = if ty.is_tuple() { demanded } else { demanded.div_ceil(32) }.max(1);
    if memory.scalar {
        needed = needed.next_power_of_two();
    }
    if needed >= ty.dword_count() {
        return None;
    }
    let mut shorter = memory;
    shorter.access.bytes = 4 * needed as u8;
    let load = dag.memory_node(Op::Load, Ty::dwords(needed), visit.args, shorter);
    visit.chain = Some(load);
    let mut dwords = dag.dwords(load);
    dwords.resize(ty.dword_count() as usize, dag.undef(Ty::I32));
    rule!("load-less", dag.build(&dwords))
}
