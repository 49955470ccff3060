//! Sums and differences of many dwords, in one vector instruction for each.

use wavec_dag::{Dag, Op, Ty, Value};
use wavec_target::{Opcode, op};

use super::Parts;

fn with_carry(operation: Op) -> Opcode {
    if operation == Op::Add { op::V_ADD_CO_CI_U32 } else { op::V_SUB_CO_CI_U32 }
}

/// Zeros fold away in the generic form, and the scalar unit has no use for this one.
pub(super) fn suits_chain(b: &mut Dag, x: Value, y: Value) -> bool {
    let (x, y) = (b.dwords(x), b.dwords(y));
    let is_divergent = |(&x, &y): (&Value, &Value)| b.is_divergent(x) || b.is_divergent(y);
    x.iter().zip(&y).all(is_divergent)
}

pub(super) fn chain(b: &mut Dag, operation: Op, x: Value, y: Value) -> Value {
    let (mut dwords, mut carry) = (Parts::new(), None);
    for (x, y) in b.dwords(x).into_iter().zip(b.dwords(y)) {
        let first = if operation == Op::Add { op::V_ADD_CO_U32 } else { op::V_SUB_CO_U32 };
        let dword = match carry {
            Some(carry) => b.instruction(with_carry(operation), Ty::I32, (x, y, carry)),
            None => b.instruction(first, Ty::I32, (x, y)),
        };
        carry = Some(b.result(dword, 1, Ty::I1, true));
        dwords.push(dword);
    }
    b.build(&dwords)
}

/// The result and the overflow of a step that takes a carry into the same `operation` of two dwords.
pub(super) fn take_carry(
    b: &mut Dag,
    operation: Op,
    partial: Value,
    bit: Value,
) -> Option<(Value, Value)> {
    let ([x, y], [carry, one, zero]) = (b.as_op(partial, operation)?, b.as_op(bit, Op::Select)?);
    if !(b.is_divergent(partial) && b.is_constant(one, 1) && b.is_constant(zero, 0)) {
        return None;
    }
    let result = b.instruction(with_carry(operation), Ty::I32, (x, y, carry));
    let (less, more) = if operation == Op::Add { (result, partial) } else { (partial, result) };
    Some((result, b.ult(less, more)))
}

/// The instruction's own carry, if `first` and `second` are the overflows of its two steps.
pub(super) fn either_overflow(b: &mut Dag, first: Value, second: Value) -> Option<Value> {
    let ([lesser, greater], [less, more]) = (b.as_op(first, Op::Ult)?, b.as_op(second, Op::Ult)?);
    let steps = [(Op::Add, less, more), (Op::Sub, more, less)];
    let (_, result, _) = steps.into_iter().find(|&(operation, result, partial)| {
        let Some([x, y]) = b.as_op(partial, operation) else { return false };
        let is_first = match operation {
            Op::Add => lesser == partial && [x, y].contains(&greater),
            _ => (lesser, greater) == (x, y),
        };
        is_first
            && b.op(result) == Op::Machine
            && b.machine(result).opcode == with_carry(operation)
            && b.args(result)[..2] == [x, y]
    })?;
    Some(b.result(result, 1, Ty::I1, true))
}
