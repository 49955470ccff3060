//! Instruction selection: from a function's lowered DAGs to machine IR in SSA form.
//!
//! Internal to wavec: this interface may change in any release.
//!
//! Banks are assigned first, for the whole function. One sweep then visits the nodes users first,
//! so a node that every user has folded is never selected. Last, the blocks are put in a row and
//! given their exec masks.

mod banks;
mod control_flow;
mod float_pairs;
mod graphics;
mod memory;
mod patterns;
mod predicates;
mod selector;
mod sequences;
mod sites;
mod sources;
mod whole_wave;

use wavec_dag::{Dag, Usage, Value};
use wavec_mir::Function;

use crate::selector::Selector;

/// Why a node has no instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The node's source-location id.
    pub loc: u32,
    pub message: String,
}

/// Told what each selected node became.
pub type Observer<'a> = &'a mut dyn FnMut(Value, String);

/// Fills the empty `function`. `usage` is scratch space.
pub fn select(
    dag: &Dag,
    usage: &mut Usage,
    function: &mut Function,
    observer: Option<Observer>,
) -> Result<(), Error> {
    usage.count_uses(dag);
    function.frame_bytes = dag.interface.frame_bytes;
    (function.shader, function.conventions) = (dag.interface.shader, dag.interface.conventions);
    let subtarget = function.subtarget;
    let blocks = Selector::new(dag, usage, function, &subtarget, whole_wave::mark(dag, usage)?)
        .run(observer)?;
    control_flow::linearise(&dag.cfg, blocks, function)
}
