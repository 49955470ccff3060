//! Removes instructions that nothing with an effect depends on, cycles of phis included.

use wavec_ir::{Function, Inst, Intrinsic, Op};

fn is_needed(op: Op) -> bool {
    use Intrinsic::*;
    match op {
        Op::Intrinsic(LifetimeStart | LifetimeEnd | InvariantStart | InvariantEnd | Assume) => {
            false
        }
        _ => op.has_side_effects(),
    }
}

pub fn remove(function: &mut Function) {
    let mut live = vec![false; function.inst_count()];
    let mut pending: Vec<Inst> = Vec::new();
    for root in function.all_insts().filter(|&inst| is_needed(function[inst].op)) {
        live[root.index()] = true;
        pending.push(root);
        while let Some(inst) = pending.pop() {
            for operand in function.operands(inst).iter().filter_map(|value| value.as_inst()) {
                if !std::mem::replace(&mut live[operand.index()], true) {
                    pending.push(operand);
                }
            }
        }
    }
    for block in function.blocks() {
        function.retain_insts(block, |inst, _| live[inst.index()]);
    }
}
