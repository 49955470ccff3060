//! Gives each 64-bit division a path for operands that fit 32 bits, as sizes and indices mostly do.
//! That path takes a fifth of the instructions.

use rustc_hash::FxHashMap;
use wavec_ir::BinaryOp::{Mul, SDiv, SRem, Sub, UDiv, URem};
use wavec_ir::*;
use wavec_prepare::edit::expand_each;

/// A block, whether the division is signed, and its operands.
type Division = (Block, bool, [Value; 2]);

/// Returns whether there was any. The function then has dead code.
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
    let part =
        |inst| Some((inst, as_division(function, inst).or_else(|| as_remainder(function, inst))?));
    let parts: FxHashMap<Inst, (Division, bool)> = function.all_insts().filter_map(part).collect();
    let mut results = FxHashMap::default();
    expand_each(
        module,
        id,
        |_, inst| parts.contains_key(&inst),
        |b, inst| {
            let (division, is_remainder) = parts[&inst];
            let both = results.entry(division).or_insert_with(|| divide(b, division.1, division.2));
            Some(both[usize::from(is_remainder)])
        },
    )
}

/// The long division that an instruction makes, and whether it gives the remainder.
fn as_division(function: &Function, inst: Inst) -> Option<(Division, bool)> {
    let InstData { op: Op::Binary(op @ (UDiv | SDiv | URem | SRem)), ty: Type::I64, block, .. } =
        function[inst]
    else {
        return None;
    };
    let operands: [Value; 2] = function.operands(inst).try_into().ok()?;
    // Lowering finds the short division in these by itself.
    let is_widened = |&value: &Value| {
        value.as_const().is_some()
            || value
                .as_inst()
                .is_some_and(|it| matches!(function[it].op, Op::Cast(CastOp::ZExt | CastOp::SExt)))
    };
    let is_long = operands[1].as_const().is_none() && !operands.iter().all(is_widened);
    is_long.then_some(((block, matches!(op, SDiv | SRem), operands), matches!(op, URem | SRem)))
}

/// `x - x / y * y`, which an optimiser makes of a remainder.
fn as_remainder(function: &Function, inst: Inst) -> Option<(Division, bool)> {
    let operands_of = |inst: Inst, op| {
        <[Value; 2]>::try_from(function.operands(inst))
            .ok()
            .filter(|_| function[inst].op == Op::Binary(op))
    };
    let [x, product] = operands_of(inst, Sub)?;
    let [a, b] = operands_of(product.as_inst()?, Mul)?;
    [(a, b), (b, a)].into_iter().find_map(|(quotient, y)| {
        let (division, is_remainder) = as_division(function, quotient.as_inst()?)?;
        (!is_remainder && (division.0, division.2) == (function[inst].block, [x, y]))
            .then_some((division, true))
    })
}

/// The quotient and the remainder.
fn divide(b: &mut Builder, is_signed: bool, [x, y]: [Value; 2]) -> [Value; 2] {
    let is_short = |value: Value| {
        let cast = value.as_inst().filter(|&it| b.func()[it].op == Op::Cast(CastOp::ZExt));
        cast.is_some_and(|it| b.type_of(b.func().operands(it)[0]) == Type::I32)
    };
    let has_short_dividend = is_short(x);
    let (x, both) = if has_short_dividend {
        (x, y)
    } else {
        // A poison dividend is allowed, but must not decide a branch.
        let x = b.freeze(x);
        (x, b.or(x, y))
    };
    let (shift, zero) = (b.int(Type::I64, 32), b.i32(0));
    let high = b.lshr(both, shift);
    let high = b.cast(CastOp::Trunc, high, Type::I32);
    let fits = b.icmp(IntPredicate::Eq, high, zero);
    // No long path is needed: a longer divisor goes into the dividend no times.
    if has_short_dividend && !is_signed {
        let ([low_x, low_y], one) =
            ([x, y].map(|it| b.cast(CastOp::Trunc, it, Type::I32)), b.i32(1));
        let divisor = b.select(fits, low_y, one);
        return [(UDiv, zero), (URem, low_x)].map(|(op, otherwise)| {
            let result = b.binary(op, low_x, divisor);
            let result = b.select(fits, result, otherwise);
            b.cast(CastOp::ZExt, result, Type::I64)
        });
    }
    let [short, long, after] = [(); 3].map(|()| b.add_block());
    b.cond_br(fits, short, long);

    b.switch_to(short);
    let low = [x, y].map(|it| b.cast(CastOp::Trunc, it, Type::I32));
    let quick = [UDiv, URem].map(|op| {
        let result = b.inst(Op::Binary(op), Type::I32, &low);
        b.cast(CastOp::ZExt, result, Type::I64)
    });
    b.br(after);

    b.switch_to(long);
    let quotient = b.binary(if is_signed { SDiv } else { UDiv }, x, y);
    let multiple = b.mul(quotient, y);
    let slow = [quotient, b.sub(x, multiple)];
    b.br(after);
    let end = b.func().terminator(long);
    b.func_mut()[end].flags = Flags::RARE;

    b.switch_to(after);
    [0, 1].map(|it| b.phi(Type::I64, &[(quick[it], short), (slow[it], long)]))
}
