//! Where every lane updates one address, combines their values and lets one lane do the atomic.
//!
//! A lane's result is the old value combined with the values of the lanes below it, as if they had
//! gone in order. Needs a normalised function.

use rustc_hash::FxHashMap;
use wavec_ir::analysis::{BlockOrder, Flow, Uniformity};
use wavec_ir::*;

use wavec_prepare::edit::expand_each;
use wavec_prepare::edit::{choose, repeat};

/// The value that changes nothing, for the operations that can be combined.
fn identity(op: RmwOp, bits: u32) -> Option<i128> {
    use RmwOp::*;
    match op {
        Add | Sub | Or | Xor | UMax => Some(0),
        And | UMin => Some(-1),
        Max => Some(-1 << (bits - 1)),
        Min => Some((1 << (bits - 1)) - 1),
        _ => None,
    }
}

fn apply(b: &mut Builder, op: RmwOp, left: Value, right: Value) -> Value {
    let intrinsic = match op {
        RmwOp::Add => return b.add(left, right),
        RmwOp::Sub => return b.sub(left, right),
        RmwOp::And => return b.and(left, right),
        RmwOp::Or => return b.or(left, right),
        RmwOp::Xor => return b.xor(left, right),
        RmwOp::Max => Intrinsic::Smax,
        RmwOp::Min => Intrinsic::Smin,
        RmwOp::UMax => Intrinsic::Umax,
        _ => Intrinsic::Umin,
    };
    b.intrinsic(intrinsic, b.type_of(left), &[left, right])
}

/// Whether the block is entered on an equality that differs between lanes, such as `id == 0`.
fn is_for_one_lane(
    function: &Function,
    flow: &Flow,
    uniformity: &Uniformity,
    block: Block,
) -> bool {
    let &[from] = flow.cfg.predecessors(block) else { return false };
    let branch = function.terminator(from);
    let wanted =
        [IntPredicate::Ne, IntPredicate::Eq][usize::from(function.targets(branch)[0] == block)];
    let test = function.operands(branch).first().and_then(|it| it.as_inst());
    let is_id = |value: Value| {
        use Intrinsic::*;
        let op = value.as_inst().map(|it| function[it].op);
        matches!(op, Some(Op::Intrinsic(WorkitemIdX | MbcntLo | MbcntHi)))
    };
    test.is_some_and(|test| {
        function[test].op == Op::ICmp(wanted)
            && matches!(*function.operands(test), [a, b] if is_id(a) && !uniformity.is_divergent(b))
    })
}

/// Returns whether an atomic was changed.
pub fn wave_atomics(module: &mut Module, id: FuncId, flow: &Flow, wave_size: u32) -> bool {
    let function = &module[id];
    let can_combine = |&inst: &Inst| {
        let Op::AtomicRmw(op, access) = function[inst].op else { return false };
        let space = module.value_type(function, function.operands(inst)[0]).addr_space();
        matches!(space, Some(AddrSpace::GLOBAL | AddrSpace::LOCAL))
            && matches!(function[inst].ty, Type::I32 | Type::I64)
            && identity(op, 32).is_some()
            && !access.flags.contains(MemFlags::VOLATILE)
    };
    let candidates: Vec<Inst> = function.all_insts().filter(can_combine).collect();
    if candidates.is_empty() {
        return false;
    }
    let uniformity = Uniformity::new(module, function, flow, &BlockOrder::new(flow));
    // For each, whether its value differs between lanes.
    let mut chosen = FxHashMap::default();
    for inst in candidates {
        let [pointer, value] =
            [0, 1].map(|it| uniformity.is_divergent(function.operands(inst)[it]));
        if !pointer && !is_for_one_lane(function, flow, &uniformity, function[inst].block) {
            chosen.insert(inst, value);
        }
    }
    let is_chosen = |_: &Module, inst| chosen.contains_key(&inst);
    let changed = !chosen.is_empty()
        && expand_each(module, id, is_chosen, |b, inst| combine(b, inst, chosen[&inst], wave_size));
    if changed {
        // Few results are used, and each takes a scan.
        wavec_prepare::dead_code::remove(&mut module[id]);
    }
    changed
}

/// How many lanes of `mask` are below this one.
fn count_below(b: &mut Builder, mask: Value) -> Value {
    let (low, zero) = (b.resize(mask, Type::I32), b.i32(0));
    let count = b.intrinsic(Intrinsic::MbcntLo, Type::I32, &[low, zero]);
    if b.type_of(mask) == Type::I32 {
        return count;
    }
    let shift = b.int(Type::I64, 32);
    let high = b.lshr(mask, shift);
    let high = b.resize(high, Type::I32);
    b.intrinsic(Intrinsic::MbcntHi, Type::I32, &[high, count])
}

fn combine(b: &mut Builder, inst: Inst, is_divergent: bool, wave_size: u32) -> Option<Value> {
    let InstData { op: Op::AtomicRmw(op, _), ty, .. } = b.func()[inst] else { return None };
    let (value, bits) = (b.func().operands(inst)[1], b.module().types.bits(ty));
    let (neutral, yes, zero) = (b.int(ty, identity(op, bits)?), b.bool(true), b.i32(0));
    let mask_ty = b.module().types.int(wave_size);
    let active = b.intrinsic(Intrinsic::Ballot, mask_ty, &[yes]);
    let rank = count_below(b, active);
    let is_first = b.icmp(IntPredicate::Eq, rank, zero);
    let (total, below) = if is_divergent {
        scan(b, if op == RmwOp::Sub { RmwOp::Add } else { op }, value, neutral, active)
    } else if matches!(op, RmwOp::Add | RmwOp::Sub | RmwOp::Xor) {
        let count = b.intrinsic(Intrinsic::Ctpop, mask_ty, &[active]);
        let parity = b.int(ty, if op == RmwOp::Xor { 1 } else { -1 });
        let mut times = |count| {
            let count = b.resize(count, ty);
            let count = b.and(count, parity);
            b.mul(value, count)
        };
        (times(count), times(rank))
    } else {
        (value, b.select(is_first, neutral, value))
    };
    let old = choose(b, is_first, |b, is_first| {
        if !is_first {
            return Some(b.poison(ty));
        }
        let (atomic, block) = (b.func_mut().duplicate(inst), b.block());
        b.func_mut().operands_mut(atomic)[1] = total;
        b.func_mut().append(block, atomic);
        Some(atomic.into())
    })?;
    let old = b.intrinsic(Intrinsic::Readfirstlane, ty, &[old]);
    Some(apply(b, op, old, below))
}

/// Goes through the active lanes. Returns all their values combined, and those below each lane.
fn scan(b: &mut Builder, op: RmwOp, value: Value, neutral: Value, active: Value) -> (Value, Value) {
    let (ty, mask_ty) = (b.type_of(value), b.type_of(active));
    let (all, none, yes) = (b.int(mask_ty, -1), b.int(mask_ty, 0), b.bool(true));
    let own = count_below(b, all);
    let [_, total, below] = repeat(b, [active, neutral, neutral], |b, [left, total, below]| {
        let lane = b.intrinsic(Intrinsic::Cttz, mask_ty, &[left, yes]);
        let lane = b.resize(lane, Type::I32);
        let is_own = b.icmp(IntPredicate::Eq, lane, own);
        let theirs = b.intrinsic(Intrinsic::Readlane, ty, &[value, lane]);
        let less = b.add(left, all);
        let left = b.and(left, less);
        let next = [left, apply(b, op, total, theirs), b.select(is_own, total, below)];
        (next, b.icmp(IntPredicate::Ne, left, none))
    });
    (total, below)
}
