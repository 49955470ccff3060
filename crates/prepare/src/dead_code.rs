//! Removes instructions that nothing with an effect depends on, cycles of phis included.

use wavec_ir::{Function, Inst, Intrinsic, Op};

use crate::lifetimes::{is_marker, marked};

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
    remove_but(function, false);
}

/// May keep the lifetime markers of the variables that are left.
pub fn remove_but(function: &mut Function, keeps_lifetimes: bool) {
    let mut live = vec![false; function.inst_count()];
    mark(function, &mut live, |_, inst| is_needed(function[inst].op));
    if keeps_lifetimes {
        mark(function, &mut live, |live, inst| {
            is_marker(function[inst].op) && marked(function, inst).is_none_or(|it| live[it.index()])
        });
    }
    for block in function.blocks() {
        function.retain_insts(block, |inst, _| live[inst.index()]);
    }
}

/// Marks the roots, and all that they depend on.
fn mark(function: &Function, live: &mut [bool], is_root: impl Fn(&[bool], Inst) -> bool) {
    let mut pending: Vec<Inst> = Vec::new();
    for root in function.all_insts() {
        if !is_root(live, root) {
            continue;
        }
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
}
