//! Moves the extraction of a field down to the block of its one user.
//!
//! Translation takes a packed vector apart where it is defined. If a load has only just been issued
//! there, that would wait for it.

use crate::rule::rule;
use crate::{Dag, Op, Usage};

pub(super) fn fields(dag: &mut Dag, usage: &Usage) {
    if dag.cfg.blocks.len() == 1 {
        return;
    }
    for value in dag.values() {
        let is_field = dag
            .as_op_with_constant(value, Op::Lshr)
            .is_some_and(|(dword, _)| matches!(dag.op(dword), Op::Phi | Op::Load | Op::Extract));
        let Some(user) = usage.sole_user(value).filter(|&it| is_field && dag.op(it) != Op::Phi)
        else {
            continue;
        };
        let (from, to) = (dag.node(value).block, dag.node(user).block);
        let sinks = from != to && dag.cfg.block(from).inner_loop == dag.cfg.block(to).inner_loop;
        if let Some(sunk) = rule!("sink-field", value).filter(|_| sinks) {
            dag.graph.nodes[value.index()].block = to;
            dag.loc = dag.node(user).loc;
            dag.fire(sunk, Op::Lshr);
        }
    }
}
