//! Whole-wave mode: what a `WholeWave` node needs is computed in every lane, active or not.
//!
//! Its values live in linear VGPRs, whose inactive lanes belong to nothing else. Each of its
//! instructions is marked, and gets exec turned on around it after allocation, so the allocator's
//! own copies still run under the block's mask.

use wavec_dag::{Dag, Op, Usage, Value};
use wavec_mir::{Def, Inst};
use wavec_target::{Modifiers, op};

use crate::Error;
use crate::selector::Selector;
use crate::sources::Source;

/// Whether each node is computed in every lane; empty if none is.
pub(crate) fn mark(dag: &Dag, usage: &Usage) -> Result<Vec<bool>, Error> {
    let live = |op| dag.values().filter(move |&value| dag.op(value) == op && usage.is_live(value));
    let mut pending: Vec<Value> = live(Op::WholeWave).map(|value| dag.arg(value, 0)).collect();
    let first_source = if pending.is_empty() { None } else { live(Op::SetInactive).next() };
    let mut marked = vec![false; if pending.is_empty() { 0 } else { dag.node_count() }];
    while let Some(value) = pending.pop() {
        let node = dag.node(value);
        match node.op {
            Op::Phi if first_source.is_some_and(|first| reaches_phi(dag, first, value)) => {
                let message = "whole-wave mode through a phi is not supported".into();
                return Err(Error { loc: node.loc, message });
            }
            // The inactive lanes of these are unspecified.
            Op::Phi | Op::Input | Op::Result | Op::WholeWave => {}
            op if op.is_chained() => {}
            _ if std::mem::replace(&mut marked[value.index()], true) => {}
            Op::SetInactive => pending.push(dag.arg(value, 1)),
            _ => pending.extend(dag.args(value)),
        }
    }
    Ok(marked)
}

/// Whether a phi may depend on a `SetInactive` at or after `first`, by what a short search shows.
fn reaches_phi(dag: &Dag, first: Value, phi: Value) -> bool {
    const MOST_STEPS: usize = 256;
    let (mut pending, mut seen) = (vec![phi], Vec::new());
    while let Some(value) = pending.pop() {
        match dag.op(value) {
            Op::SetInactive => return true,
            _ if seen.len() > MOST_STEPS => return true,
            Op::WholeWave => continue,
            _ if seen.contains(&value) => continue,
            Op::Phi => pending.extend(dag.incoming(value).iter().map(|&(_, from)| from)),
            op if op.is_chained() || value < first => {}
            _ => pending.extend(dag.args(value)),
        }
        seen.push(value);
    }
    false
}

impl Selector<'_> {
    pub fn is_whole_wave(&self, value: Value) -> bool {
        self.whole_wave.get(value.index()) == Some(&true)
    }

    pub fn select_set_inactive(&mut self, def: Def, [active, inactive]: [Value; 2]) {
        let lanes = self.compute(self.masks.mov, self.masks.class, &[self.masks.exec()]);
        let sources = [Source::Value(inactive), Source::Value(active), Source::Operand(lanes)];
        self.instruction(op::V_CNDMASK_B32, Modifiers::default(), Some(def), &sources);
    }

    /// Marks the instructions of the node just selected, and makes their vector results linear.
    pub fn widen_to_whole_wave(&mut self) {
        let (exec, saved) = (self.masks.exec(), self.function.new_def(self.masks.class));
        for inst in &mut self.buffer {
            for def in inst
                .defs
                .iter_mut()
                .filter(|def| def.temp().is_some_and(|it| self.function.class(it).is_scalar()))
            {
                // The saved mask is read again after the result is written.
                def.early_clobber = !def.fixed && !inst.opcode.is_pseudo();
            }
            for temp in inst.defs.iter().filter_map(Def::temp) {
                let class = &mut self.function.temps[temp.index()];
                class.linear_vgpr = !class.is_scalar();
            }
            if inst.opcode.has(wavec_target::Flags::READS_EXEC)
                || inst.opcode == self.masks.and && inst.srcs.contains(&exec)
            {
                inst.srcs.extend([saved.operand(), exec]);
            }
        }
        self.buffer.insert(0, Inst::new(self.masks.mov, &[saved], &[exec]));
    }
}
