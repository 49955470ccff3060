//! Gives a value to each undefined constant that a `freeze` depends on.
//!
//! A register that nothing has written differs from lane to lane, even where its value counts as
//! uniform, so two uses of it could disagree.

use wavec_ir::*;

pub fn settle_frozen(module: &mut Module, id: FuncId) {
    let Module { types, consts, functions, .. } = module;
    let function = &mut functions[id.index()];
    let mut pending: Vec<Inst> =
        function.all_insts().filter(|&it| function[it].op == Op::Freeze).collect();
    let mut is_seen = vec![false; function.inst_count()];
    while let Some(inst) = pending.pop() {
        let op = function[inst].op;
        if std::mem::replace(&mut is_seen[inst.index()], true) || !op.is_pure() && op != Op::Phi {
            continue;
        }
        for operand in function.operands_mut(inst) {
            pending.extend(operand.as_inst());
            if let Some(constant) = operand.as_const().filter(|&it| consts.is_undefined(it)) {
                *operand = consts.zero(types, consts.ty(constant)).into();
            }
        }
    }
}
