//! Evaluates integer arithmetic, given what some phis hold.

use smallvec::SmallVec;
use wavec_ir::*;
use wavec_prepare::simplify;

const MAX_DEPTH: u32 = 4;

/// The constant that `value` is while each of these phis has its constant.
pub fn evaluate(
    types: &Types,
    consts: &mut Constants,
    function: &Function,
    phis: &[(Inst, Value)],
    value: Value,
) -> Option<Value> {
    Supposition { types, consts, function, phis }.value(value, MAX_DEPTH)
}

struct Supposition<'a> {
    types: &'a Types,
    consts: &'a mut Constants,
    function: &'a Function,
    phis: &'a [(Inst, Value)],
}

impl Supposition<'_> {
    fn value(&mut self, value: Value, depth: u32) -> Option<Value> {
        let Some(inst) = value.as_inst() else { return value.as_const().map(Value::from) };
        let InstData { op, ty, .. } = self.function[inst];
        if op == Op::Phi {
            return Some(self.phis.iter().find(|it| it.0 == inst)?.1);
        }
        let operands = self.function.operands(inst);
        let depth = depth.checked_sub(1).filter(|_| op.is_pure() && operands.len() <= 3)?;
        let operands = operands.iter().map(|&it| self.value(it, depth));
        let operands = operands.collect::<Option<SmallVec<[Value; 3]>>>()?;
        simplify::evaluate(self.types, self.consts, op, ty, &operands)
    }
}
