//! Decides which values live in scalar registers.
//!
//! A value is scalar if it is uniform, the scalar unit can compute it, and its operands are scalar
//! too. For an `i1`, scalar means a bit that is the same in every position of a lane mask; any other
//! `i1` is a lane mask whose inactive bits are unspecified.

use wavec_dag::{Dag, Op, Ty, Usage, Value};
use wavec_target::Subtarget;
use wavec_target::{Bank, Kinds};

use crate::patterns::has_scalar_form;

enum Rule {
    Scalar,
    Vector,
    LikeOperands,
}

fn rule(dag: &Dag, subtarget: &Subtarget, value: Value) -> Rule {
    let node = dag.node(value);
    let fixed = |scalar| if scalar { Rule::Scalar } else { Rule::Vector };
    let of_machine = |value, def: usize| {
        let defs = dag.machine(value).opcode.info().defs();
        fixed(node.ty != Ty::I1 && defs.get(def).is_some_and(|def| !def.accepts(Kinds::VGPR)))
    };
    let index = node.imm as u32 as usize;
    match node.op {
        Op::Const | Op::Undef | Op::Register | Op::Symbol => Rule::Scalar,
        Op::Ballot | Op::ReadFirstLane | Op::Uniform => Rule::Scalar,
        Op::Input => fixed(dag.interface.inputs[index].bank == Bank::Scalar),
        Op::Load | Op::BufferLoad => fixed(dag.memory(value).scalar),
        Op::Machine | Op::Convergent | Op::Effect | Op::Fetch => of_machine(value, 0),
        Op::Result => match dag.node(dag.arg(value, 0)) {
            site if matches!(site.op, Op::Call | Op::Asm) => {
                fixed(dag.interface.sites[site.imm as usize].results[index].bank == Bank::Scalar)
            }
            _ => of_machine(dag.arg(value, 0), index),
        },
        _ if node.divergent => Rule::Vector,
        Op::Phi | Op::Build | Op::Extract | Op::WholeWave | Op::Freeze | Op::Anchor => {
            Rule::LikeOperands
        }
        _ if node.ty == Ty::I1 || has_scalar_form(node.op, node.ty, subtarget) => {
            Rule::LikeOperands
        }
        _ => Rule::Vector,
    }
}

/// Whether each live node is scalar.
pub(crate) fn assign(dag: &Dag, usage: &Usage, subtarget: &Subtarget) -> Vec<bool> {
    let mut scalar = vec![true; dag.node_count()];
    // (operand, user), for the users that are scalar only as long as that operand is.
    let mut dependents = Vec::new();
    let mut phis = Vec::new();
    for value in dag.values().filter(|&value| usage.is_live(value)) {
        scalar[value.index()] = match rule(dag, subtarget, value) {
            Rule::Scalar => true,
            Rule::Vector => false,
            Rule::LikeOperands if dag.op(value) == Op::Phi => {
                dependents.extend(dag.incoming(value).iter().map(|&(_, from)| (from, value)));
                phis.push(value);
                true
            }
            Rule::LikeOperands => {
                let all_scalar = dag.args(value).iter().all(|arg| scalar[arg.index()]);
                if all_scalar && !phis.is_empty() {
                    dependents.extend(dag.args(value).iter().map(|&arg| (arg, value)));
                }
                all_scalar
            }
        };
    }
    // Phis were assumed scalar. Follow the consequences of those that are not.
    phis.retain(|&phi| dag.incoming(phi).iter().any(|(_, from)| !scalar[from.index()]));
    if !phis.is_empty() {
        dependents.sort_unstable();
    }
    let mut pending = phis;
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut scalar[value.index()], false) {
            let first = dependents.partition_point(|&(operand, _)| operand < value);
            let users = dependents[first..].iter().take_while(|&&(operand, _)| operand == value);
            pending.extend(users.map(|&(_, user)| user));
        }
    }
    scalar
}
