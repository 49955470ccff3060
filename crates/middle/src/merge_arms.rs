//! Makes one access of those that the arms of a branch all make, so that a wave that takes several
//! arms waits for memory once.

use smallvec::SmallVec;
use wavec_ir::analysis::{BlockOrder, Flow, Uniformity};
use wavec_ir::*;
use wavec_prepare::edit::{Replacements, new_phi};

/// How far into an arm a match is looked for.
const WINDOW: usize = 12;
const MAX_ARMS: usize = 16;
const MAX_PHIS: usize = 16;

/// Moves the loads that every arm starts with above the branch, and returns whether there were any.
pub fn hoist_loads(module: &mut Module, id: FuncId, flow: &Flow) -> bool {
    let (function, mut replacements) = (&mut module[id], Replacements::default());
    for &head in flow.cfg.rpo().iter().rev() {
        let arms = function.successors(head);
        if !(2..=MAX_ARMS).contains(&arms.len())
            || arms.iter().any(|&it| flow.cfg.predecessors(it).len() != 1)
        {
            continue;
        }
        let arms: SmallVec<[Block; 2]> = arms.into();
        let is_ready = |function: &Function, load: Inst| {
            let pointer = function.operands(load)[0].as_inst();
            pointer.is_none_or(|it| function[it].block != arms[0] && !replacements.contains(it))
        };
        let loads: SmallVec<[Inst; 4]> =
            leading_loads(function, arms[0]).filter(|&it| is_ready(function, it)).collect();
        for load in loads {
            let facts = |it: Inst| {
                (
                    function[it].op,
                    function[it].ty,
                    function.operands(it)[0],
                    function.ranges.get(&it),
                )
            };
            let twin = |&arm: &Block| {
                leading_loads(function, arm)
                    .find(|&it| facts(it) == facts(load) && !replacements.contains(it))
            };
            let Some(twins) = arms[1..].iter().map(twin).collect::<Option<SmallVec<[Inst; 2]>>>()
            else {
                continue;
            };
            twins.into_iter().for_each(|it| replacements.set(it, load.into()));
            function.alias_tags.remove(&load);
            function.insert(head, function.insts(head).len() - 1, load);
            function.retain_listed(arms[0]);
        }
    }
    let has_changed = !replacements.is_empty();
    replacements.apply(function);
    has_changed
}

fn leading_loads(function: &Function, block: Block) -> impl Iterator<Item = Inst> {
    let harmless = function
        .insts(block)
        .iter()
        .take(WINDOW)
        .take_while(|&&it| !function[it].op.has_side_effects());
    harmless.copied().filter(|&it| matches!(function[it].op, Op::Load(_)))
}

/// Whether some block's two arms may end in the same kind of access.
pub fn may_sink(function: &Function) -> bool {
    let goes_on = |block: Block| <[Block; 1]>::try_from(function.successors(block)).ok();
    function.blocks().any(|head| match *function.successors(head) {
        [a, b] => {
            goes_on(a).is_some()
                && goes_on(a) == goes_on(b)
                && last_accesses(function, [a, b]).is_some()
        }
        _ => false,
    })
}

/// The last instructions of two arms, if they are alike, and accesses to memory outside the lane.
fn last_accesses(function: &Function, arms: [Block; 2]) -> Option<[Inst; 2]> {
    let [a, b] = arms.map(|arm| function.insts(arm).iter().rev().nth(1).copied());
    let (a, b) = (a?, b?);
    let is_plain =
        matches!(function[a].op, Op::Load(access) | Op::Store(access) if access.is_simple());
    (is_plain && (function[a].op, function[a].ty) == (function[b].op, function[b].ty))
        .then_some([a, b])
}

/// Moves the accesses that both arms of a divergent branch end with below their merge.
pub fn sink_accesses(module: &mut Module, id: FuncId, flow: &Flow) -> bool {
    let uniformity = Uniformity::new(module, &module[id], flow, &BlockOrder::new(flow));
    let mut has_changed = false;
    for &merge in flow.cfg.rpo() {
        let &[a, b] = flow.cfg.predecessors(merge) else { continue };
        let (&[head], function) = (flow.cfg.predecessors(a), &module[id]) else { continue };
        let is_diamond = flow.cfg.predecessors(b) == [head]
            && [a, b].iter().all(|&it| function.successors(it).len() == 1);
        if is_diamond && uniformity.is_divergent(function.operands(function.terminator(head))[0]) {
            for _ in (0..WINDOW).take_while(|_| sink_last(module, id, [a, b], merge).is_some()) {
                has_changed = true;
            }
        }
    }
    has_changed
}

fn sink_last(module: &mut Module, id: FuncId, arms: [Block; 2], merge: Block) -> Option<()> {
    let function = &module[id];
    let [a, b] = last_accesses(function, arms)?;
    let types =
        |inst: Inst| function.operands(inst).iter().map(|&it| module.value_type(function, it));
    let space = types(a).next()?.addr_space()?;
    let is_shared = matches!(space, AddrSpace::GLOBAL | AddrSpace::FLAT | AddrSpace::LOCAL);
    (is_shared && types(a).eq(types(b)) && function.phis(merge).len() <= MAX_PHIS).then_some(())?;
    // A load ends its arm, so only phis can read it. They must take it from both arms.
    let reads =
        |phi: &&Inst| function.operands(**phi).iter().any(|&it| it == a.into() || it == b.into());
    let readers: SmallVec<[Inst; 2]> = function.phis(merge).iter().filter(reads).copied().collect();
    readers
        .iter()
        .all(|&phi| {
            arms.map(|it| function.incoming_from(phi, it)) == [a, b].map(|it| Some(it.into()))
        })
        .then_some(())?;

    let operand_types: SmallVec<[Type; 2]> = types(a).collect();
    let function = &mut module[id];
    for (index, ty) in operand_types.into_iter().enumerate() {
        let [first, second] = [a, b].map(|it| function.operands(it)[index]);
        if first != second {
            let phi =
                new_phi(function, ty, &[(first, arms[0]), (second, arms[1])], function[a].loc);
            function.insert(merge, 0, phi);
            function.operands_mut(a)[index] = phi.into();
        }
    }
    function.ranges.remove(&a);
    function.alias_tags.remove(&a);
    function.retain_insts(arms[0], |it, _| it != a);
    function.retain_insts(arms[1], |it, _| it != b);
    function.retain_insts(merge, |it, _| !readers.contains(&it));
    let start = function.phis(merge).len();
    for phi in readers {
        // A cast that does nothing, until it is folded.
        function.rewrite(phi, Op::Cast(CastOp::Bitcast), &[a.into()], &[]);
        function.insert(merge, start, phi);
    }
    function.insert(merge, start, a);
    Some(())
}
