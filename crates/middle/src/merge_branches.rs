//! Makes one branch of two in a row that have the same condition, where their arms begin alike. Value
//! numbering can then share the arms' work, such as the reduction of an angle for its sine and cosine.
//!
//! Leaves the second arms unreachable.

use wavec_ir::analysis::Flow;
use wavec_ir::*;
use wavec_prepare::edit::is_speculatable;

struct Diamond {
    condition: Value,
    arms: [Block; 2],
    merge: Block,
}

fn diamond(function: &Function, head: Block) -> Option<Diamond> {
    let branch = function.terminator(head);
    let (&[condition], &[yes, no]) = (function.operands(branch), function.targets(branch)) else {
        return None;
    };
    let (&[merge], &[other]) = (function.successors(yes), function.successors(no)) else {
        return None;
    };
    (merge == other && merge != head && yes != no).then_some(Diamond {
        condition,
        arms: [yes, no],
        merge,
    })
}

fn in_a_row(function: &Function, head: Block) -> Option<[Diamond; 2]> {
    let first = diamond(function, head)?;
    let second = diamond(function, first.merge).filter(|it| it.condition == first.condition)?;
    let begin_alike = |side: usize| {
        let [a, b] = [&first, &second].map(|it| function.insts(it.arms[side])[0]);
        function[a].op.is_pure()
            && (function[a].op, function.operands(a)) == (function[b].op, function.operands(b))
    };
    (begin_alike(0) || begin_alike(1)).then_some([first, second])
}

pub fn has_candidate(function: &Function) -> bool {
    function.blocks().any(|it| in_a_row(function, it).is_some())
}

/// Returns whether any were merged.
pub fn run(module: &mut Module, id: FuncId, Flow { cfg, .. }: &Flow) -> bool {
    let (function, mut has_changed) = (&mut module[id], false);
    let is_closed = |it: &Diamond| {
        it.arms.iter().all(|&arm| cfg.predecessors(arm).len() == 1)
            && cfg.predecessors(it.merge).len() == 2
    };
    for &head in cfg.rpo() {
        if let Some([first, second]) = in_a_row(function, head)
            && is_closed(&first)
            && is_closed(&second)
            && may_rise(function, &second, first.merge)
        {
            raise(function, &second, &first);
            has_changed = true;
        }
    }
    has_changed
}

/// Whether the arms and the phis of a diamond need nothing of its head.
fn may_rise(function: &Function, diamond: &Diamond, head: Block) -> bool {
    let is_early = |value: &Value| value.as_inst().is_none_or(|it| function[it].block != head);
    let mut bodies =
        diamond.arms.iter().flat_map(|&arm| &function.insts(arm)[..function.insts(arm).len() - 1]);
    bodies.clone().all(|&inst| function[inst].op != Op::Phi && is_speculatable(function, inst))
        && bodies
            .by_ref()
            .chain(function.phis(diamond.merge))
            .all(|&it| function.operands(it).iter().all(is_early))
}

fn raise(function: &mut Function, second: &Diamond, first: &Diamond) {
    for (from, to) in second.arms.into_iter().zip(first.arms) {
        let ends = [from, to].map(|it| function.pop_inst(it));
        function.move_insts(from, to);
        [from, to]
            .into_iter()
            .zip(ends.into_iter().flatten())
            .for_each(|(arm, end)| function.append(arm, end));
    }
    let phis = function.phis(second.merge).to_vec();
    function.retain_insts(second.merge, |_, it| it.op != Op::Phi);
    let rest = function.take_insts(first.merge);
    for &phi in &phis {
        for from in function.targets_mut(phi) {
            *from = first.arms[usize::from(*from == second.arms[1])];
        }
    }
    phis.into_iter().chain(rest).for_each(|inst| function.append(first.merge, inst));
    function.rewrite(function.terminator(first.merge), Op::Br, &[], &[second.merge]);
}
