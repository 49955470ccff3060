//! Replaces instructions by values that already exist: phis and selects with one value, casts that
//! do nothing, hints, and integer operations on constants. The DAG does the rest within a block;
//! these are the folds that can decide a branch or expose a pointer's origin.
//!
//! Needs every block to be reachable.

use wavec_ir::analysis::Cfg;
use wavec_ir::*;

use crate::edit::Replacements;

/// Returns whether anything changed.
pub fn run(module: &mut Module, id: FuncId) -> bool {
    let Module { types, consts, functions, .. } = module;
    let function = &mut functions[id.index()];
    let cfg = (function.block_count() > 1).then(|| Cfg::new(function));
    let mut replacements = Replacements::default();
    let mut phis = Vec::new();
    for &block in cfg.as_ref().map_or(&[Block::ENTRY][..], Cfg::rpo) {
        for index in 0..function.insts(block).len() {
            let inst = function.insts(block)[index];
            if !replacements.is_empty() {
                function
                    .operands_mut(inst)
                    .iter_mut()
                    .for_each(|it| *it = replacements.resolve(*it));
            }
            match fold(types, consts, function, inst) {
                Some(value) => replacements.set(inst, value),
                None if function[inst].op == Op::Phi => phis.push(inst),
                None => {}
            }
        }
    }
    // Values that come round back edges are known only now. Inner loops go first.
    if !replacements.is_empty() {
        for &phi in phis.iter().rev() {
            function.operands_mut(phi).iter_mut().for_each(|it| *it = replacements.resolve(*it));
            if let Some(value) = only_value(function, phi) {
                replacements.set(phi, value);
            }
        }
    }
    let changed = !replacements.is_empty();
    replacements.apply(function);
    changed
}

fn only_value(function: &Function, phi: Inst) -> Option<Value> {
    let mut values = function.operands(phi).iter().filter(|&&value| value != phi.into());
    let first = values.next()?;
    values.all(|value| value == first).then_some(*first)
}

fn fold(types: &Types, consts: &mut Constants, function: &Function, inst: Inst) -> Option<Value> {
    use Intrinsic::*;
    let InstData { op, ty, .. } = function[inst];
    let unsigned = |value: Value| consts.as_uint(value.as_const()?);
    let signed = |value: Value| consts.as_int(types, value.as_const()?);
    let number = match (op, function.operands(inst)) {
        (Op::Phi, _) => return only_value(function, inst),
        (Op::Select, &[condition, a, b]) => {
            return if a == b { Some(a) } else { Some([b, a][unsigned(condition)? as usize]) };
        }
        (Op::Cast(CastOp::Bitcast), &[value]) => {
            return (function.value_type(consts, value) == ty).then_some(value);
        }
        (Op::Intrinsic(Expect | LaunderInvariantGroup | StripInvariantGroup), &[value, ..]) => {
            return Some(value);
        }
        (Op::Intrinsic(IsConstant), &[value]) => unsigned(value).is_some().into(),
        // The size is unknown: the least possible, or the most.
        (Op::Intrinsic(Objectsize), &[_, least, ..]) => unsigned(least)? as i128 - 1,
        (Op::Cast(CastOp::Trunc | CastOp::ZExt), &[a]) => i128::try_from(unsigned(a)?).ok()?,
        (Op::Cast(CastOp::SExt), &[a]) => signed(a)?,
        (Op::ICmp(predicate), &[a, b]) => {
            use IntPredicate::*;
            let order = match predicate {
                Sgt | Sge | Slt | Sle => signed(a)?.cmp(&signed(b)?),
                _ => unsigned(a)?.cmp(&unsigned(b)?),
            };
            i128::from(match predicate {
                Eq => order.is_eq(),
                Ne => order.is_ne(),
                Ugt | Sgt => order.is_gt(),
                Uge | Sge => order.is_ge(),
                Ult | Slt => order.is_lt(),
                Ule | Sle => order.is_le(),
            })
        }
        (Op::Binary(op), &[left, right]) => {
            let (a, b) = (signed(left)?, signed(right)?);
            let (unsigned_a, unsigned_b) = (unsigned(left)?, unsigned(right)?);
            let shift = Some(unsigned_b).filter(|&it| it < types.bits(ty).into());
            match op {
                BinaryOp::Add => a.wrapping_add(b),
                BinaryOp::Sub => a.wrapping_sub(b),
                BinaryOp::Mul => a.wrapping_mul(b),
                BinaryOp::UDiv => unsigned_a.checked_div(unsigned_b)? as i128,
                BinaryOp::URem => unsigned_a.checked_rem(unsigned_b)? as i128,
                BinaryOp::SDiv => a.checked_div(b)?,
                BinaryOp::SRem => a.checked_rem(b)?,
                BinaryOp::Shl => a << shift?,
                BinaryOp::LShr => (unsigned_a >> shift?) as i128,
                BinaryOp::AShr => a >> shift?,
                BinaryOp::And => a & b,
                BinaryOp::Or => a | b,
                BinaryOp::Xor => a ^ b,
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(consts.int(types, ty, number).into())
}
