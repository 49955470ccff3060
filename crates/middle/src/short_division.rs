//! Gives each 64-bit division a path for operands that fit 32 bits, as sizes and indices mostly do.
//! That path takes a fifth of the instructions.

use rustc_hash::FxHashMap;
use wavec_ir::BinaryOp::{SDiv, SRem, UDiv, URem};
use wavec_ir::*;
use wavec_prepare::edit::{choose, expand_each};

/// Returns whether there was any.
pub fn run(module: &mut Module, id: FuncId) -> bool {
    let function = &module[id];
    // Whole-wave mode cannot pass the join of the two paths.
    let widens = |inst| {
        matches!(
            function[inst].op,
            Op::Intrinsic(Intrinsic::StrictWwm | Intrinsic::Wwm | Intrinsic::StrictWqm)
        )
    };
    if function.all_insts().any(widens) {
        return false;
    }
    let divisions = function.all_insts().filter(|&inst| is_long_division(function, inst));
    let blocks: FxHashMap<Inst, Block> = divisions.map(|it| (it, function[it].block)).collect();
    // A quotient also serves the remainder that its block takes.
    let mut quotients = FxHashMap::default();
    expand_each(
        module,
        id,
        |_, inst| blocks.contains_key(&inst),
        |b, inst| {
            let (op, &[x, y]) = (b.func()[inst].op, b.func().operands(inst)) else { return None };
            let long = if matches!(op, Op::Binary(SDiv | SRem)) { SDiv } else { UDiv };
            let key = (blocks[&inst], long == SDiv, x, y);
            let (x, quotient) = *quotients.entry(key).or_insert_with(|| {
                // A poison dividend is allowed, but must not decide a branch.
                let x = b.freeze(x);
                (x, divide(b, long, x, y))
            });
            if op == Op::Binary(long) {
                return Some(quotient);
            }
            let multiple = b.mul(quotient, y);
            Some(b.sub(x, multiple))
        },
    );
    !blocks.is_empty()
}

fn is_long_division(function: &Function, inst: Inst) -> bool {
    let op = |value: Value| value.as_inst().map(|it| function[it].op);
    // Lowering finds the short division in these by itself.
    let is_widened = |&value: &Value| {
        matches!(op(value), None | Some(Op::Cast(CastOp::ZExt | CastOp::SExt)))
            && !matches!(value.kind(), ValueKind::Arg(_))
    };
    matches!(function[inst].op, Op::Binary(UDiv | SDiv | URem | SRem))
        && function[inst].ty == Type::I64
        && function.operands(inst)[1].as_const().is_none()
        && !function.operands(inst).iter().all(is_widened)
}

fn divide(b: &mut Builder, long: BinaryOp, x: Value, y: Value) -> Value {
    let (both, shift, zero) = (b.or(x, y), b.int(Type::I64, 32), b.i32(0));
    let high = b.lshr(both, shift);
    let high = b.cast(CastOp::Trunc, high, Type::I32);
    let is_short = b.icmp(IntPredicate::Eq, high, zero);
    let quotient = choose(b, is_short, |b, is_short| {
        if !is_short {
            let quotient = b.inst(Op::Binary(long), Type::I64, &[x, y]);
            return Some(b.with_flags(quotient, Flags::RARE));
        }
        let low = [x, y].map(|it| b.cast(CastOp::Trunc, it, Type::I32));
        let quotient = b.inst(Op::Binary(UDiv), Type::I32, &low);
        Some(b.cast(CastOp::ZExt, quotient, Type::I64))
    });
    quotient.unwrap_or(x)
}
