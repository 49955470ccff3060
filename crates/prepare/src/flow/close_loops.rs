//! Puts values in loop-closed form: outside its loop, a value is used only by phis on exit edges.
//!
//! A *gate* of a loop is a block outside it whose immediate dominator is inside. A use outside the
//! loop is dominated by exactly one gate, and no path from that gate to the use runs the definition
//! again. So the use can read a phi at the gate. That phi's operands are uses like any other, and
//! so is the new use of the phi, which may itself be in a loop.

use rustc_hash::FxHashMap;
use wavec_ir::analysis::{Flow, Lists};
use wavec_ir::*;

use crate::edit::{new_phi, prepend_all};

pub fn close(function: &mut Function, flow: &Flow) {
    let Flow { cfg, dominators, loops } = flow;
    if loops.is_empty() {
        return;
    }
    // The definition and its loop, if this use is outside that loop.
    let escaping = |function: &Function, user: Inst, index: usize| {
        let definition = function.operands(user)[index].as_inst()?;
        let id = loops.innermost(function[definition].block)?;
        (!loops.contains(id, function.place_of_use(user, index))).then_some((definition, id))
    };
    let mut pending = Vec::new();
    for user in function.all_insts() {
        let indices = 0..function.operands(user).len();
        pending.extend(
            indices.filter(|&it| escaping(function, user, it).is_some()).map(|it| (user, it)),
        );
    }
    if pending.is_empty() {
        return;
    }

    let mut gates = Vec::new();
    for &block in cfg.rpo() {
        let left =
            dominators.idom(block).into_iter().flat_map(|idom| loops.left_between(idom, block));
        gates.extend(left.map(|id| (id.index() as u32, block)));
    }
    gates.sort_unstable_by_key(|&(_, block)| dominators.preorder_index(block));
    let gates = Lists::group(loops.len(), &gates);

    let (mut phis, mut placed) = (FxHashMap::default(), Vec::new());
    pending.reverse();
    while let Some((user, index)) = pending.pop() {
        let Some((definition, id)) = escaping(function, user, index) else { continue };
        let place = dominators.preorder_index(function.place_of_use(user, index));
        let gates = gates.get(id.index());
        let gate = gates[gates.partition_point(|&it| dominators.preorder_index(it) <= place) - 1];
        let phi = *phis.entry((definition, gate)).or_insert_with(|| {
            let edges = cfg.predecessors(gate).iter().map(|&from| (definition.into(), from));
            let InstData { ty, loc, .. } = function[definition];
            let phi = new_phi(function, ty, &edges.collect::<Vec<_>>(), loc);
            function[phi].block = gate;
            placed.push((gate, phi));
            pending.extend((0..cfg.predecessors(gate).len()).map(|index| (phi, index)));
            phi
        });
        function.operands_mut(user)[index] = phi.into();
        pending.push((user, index));
    }
    prepend_all(function, placed);
}
