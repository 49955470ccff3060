//! Keeps helpers from atomics and calls, and from what would go wrong because they write nothing: a
//! load at an address that an atomic gave, and a loop that waits for its own writes.

use rustc_hash::{FxHashMap, FxHashSet};
use wavec_ir::analysis::{Flow, LoopId};
use wavec_ir::*;

use super::keep;
use crate::edit::choose;

#[derive(Clone, Copy)]
enum Restraint {
    LiveLanesOnly,
    /// A flat write, which helpers make only to their own memory.
    PrivateOrLive,
    /// A branch out of a loop, which helpers take at once by this value of its condition.
    Leave(bool),
}

#[derive(Default)]
pub(super) struct Restraints(FxHashMap<Inst, Restraint>);

fn space(module: &Module, function: &Function, inst: Inst) -> Option<AddrSpace> {
    let pointer =
        *function.operands(inst).first().filter(|_| function[inst].op.mem_access().is_some())?;
    module.value_type(function, pointer).addr_space()
}

impl Restraints {
    /// `insts` are those that helpers can reach, in block order, and `needs` those that want them.
    pub fn new(
        module: &Module,
        function: &Function,
        (flow, spine): (&Flow, &[bool]),
        insts: &[Inst],
        needs: Vec<Inst>,
    ) -> Self {
        let needed = needed_by_helpers(module, function, (flow, spine), needs);
        let (mut restraints, mut unknown) = (FxHashMap::default(), FxHashSet::default());
        let mut writing_loops = FxHashSet::<LoopId>::default();
        // The second round carries what is unknown round the loops.
        for &inst in insts.iter().chain(insts) {
            let (op, space) = (function[inst].op, space(module, function, inst));
            let mut sources = function.operands(inst).iter().filter_map(|it| it.as_inst());
            let follows_unknown = sources.any(|it| unknown.contains(&it));
            let writes = match op {
                Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) => {
                    space != Some(AddrSpace::PRIVATE)
                }
                Op::Intrinsic(it) => it.writes_memory(),
                _ => matches!(op, Op::Call(_)) && !needed.contains(&inst),
            };
            let restraint = match op {
                _ if writes && space == Some(AddrSpace::FLAT) => Some(Restraint::PrivateOrLive),
                Op::Store(_) => None,
                Op::Load(_) => follows_unknown.then_some(Restraint::LiveLanesOnly),
                Op::Intrinsic(it) if it != Intrinsic::ImageAtomic => None,
                _ => writes.then_some(Restraint::LiveLanesOnly),
            };
            restraints.extend(restraint.map(|it| (inst, it)));
            if writes || follows_unknown {
                unknown.insert(inst);
            }
            let mut around = flow.loops.innermost(function[inst].block).filter(|_| writes);
            while let Some(it) = around.filter(|&it| writing_loops.insert(it)) {
                around = flow.loops[it].parent;
            }
        }
        for &branch in insts.iter().filter(|&&it| function[it].op == Op::CondBr) {
            let Some(own) = flow.loops.innermost(function[branch].block) else { continue };
            let exit =
                function.targets(branch).iter().position(|&it| !flow.loops.contains(own, it));
            if writing_loops.contains(&own)
                && (unknown.contains(&branch) || !needed.contains(&branch))
            {
                restraints.extend(exit.map(|it| (branch, Restraint::Leave(it == 0))));
            }
        }
        Self(restraints)
    }

    pub fn contains(&self, inst: Inst) -> bool {
        self.0.contains_key(&inst)
    }

    /// Emits `inst` under its restraint, and gives what stands for its result.
    pub fn apply(&self, b: &mut Builder, inst: Inst) -> Option<Value> {
        let first = b.func().operands(inst)[0];
        match self.0[&inst] {
            Restraint::LiveLanesOnly => in_live_lanes(b, inst, first),
            Restraint::PrivateOrLive => {
                let is_private = b.intrinsic(Intrinsic::IsPrivate, Type::I1, &[first]);
                let private = b.cast(CastOp::AddrSpaceCast, first, Type::PRIVATE_PTR);
                choose(b, is_private, |b, is_private| match is_private {
                    true => copy(b, inst, private),
                    false => in_live_lanes(b, inst, first),
                })
            }
            Restraint::Leave(when) => {
                let (is_live, when) =
                    (b.intrinsic(Intrinsic::LiveMask, Type::I1, &[]), b.bool(when));
                b.func_mut().operands_mut(inst)[0] = b.select(is_live, first, when);
                keep(b, inst);
                None
            }
        }
    }
}

fn copy(b: &mut Builder, inst: Inst, first_operand: Value) -> Option<Value> {
    let copy = b.func_mut().duplicate(inst);
    b.func_mut().operands_mut(copy)[0] = first_operand;
    keep(b, copy);
    (b.func()[inst].ty != Type::VOID).then_some(copy.into())
}

/// The other lanes get zeros, because they may branch on the result.
fn in_live_lanes(b: &mut Builder, inst: Inst, first_operand: Value) -> Option<Value> {
    let (ty, runs) = (b.func()[inst].ty, b.intrinsic(Intrinsic::LiveMask, Type::I1, &[]));
    choose(b, runs, |b, runs| match runs {
        true => copy(b, inst, first_operand),
        false => (ty != Type::VOID).then(|| {
            let Module { consts, types, .. } = b.module();
            consts.zero(types, ty).into()
        }),
    })
}

/// What `needs` may depend on, through operands, private memory and branches.
fn needed_by_helpers(
    module: &Module,
    function: &Function,
    (flow, spine): (&Flow, &[bool]),
    mut pending: Vec<Inst>,
) -> FxHashSet<Inst> {
    let may_be_private = |inst: Inst| {
        matches!(function[inst].op, Op::Call(_))
            || matches!(space(module, function, inst), Some(AddrSpace::PRIVATE | AddrSpace::FLAT))
    };
    let (mut needed, mut has_memory) = (FxHashSet::default(), false);
    while let Some(inst) = pending.pop() {
        if !needed.insert(inst) {
            continue;
        }
        let (op, block) = (function[inst].op, function[inst].block);
        pending.extend(function.operands(inst).iter().filter_map(|it| it.as_inst()));
        if may_be_private(inst) && !std::mem::replace(&mut has_memory, true) {
            pending.extend(function.all_insts().filter(|&it| may_be_private(it)));
        }
        if op == Op::Phi || !spine[block.index()] {
            for &from in flow.cfg.predecessors(block) {
                // A loop with one exit decides nothing of who comes after it.
                let left = flow.loops.left_between(from, block).last();
                let passed = left.filter(|&it| op != Op::Phi && has_one_exit(function, flow, it));
                pending
                    .push(function.terminator(passed.map_or(from, |it| flow.loops[it].preheader)));
            }
        }
        // How often a loop runs decides what its instructions give.
        pending.extend(
            flow.loops.innermost(block).map(|it| function.terminator(flow.loops[it].latch)),
        );
    }
    needed
}

fn has_one_exit(function: &Function, flow: &Flow, id: LoopId) -> bool {
    const MOST_BLOCKS: usize = 32;
    let (mut blocks, mut exits, mut done) = (vec![flow.loops[id].header], 0, 0);
    while let Some(&block) = blocks.get(done).filter(|_| blocks.len() <= MOST_BLOCKS) {
        for &next in function.successors(block) {
            let is_inside = flow.loops.contains(id, next);
            exits += u32::from(!is_inside);
            blocks.extend((is_inside && !blocks.contains(&next)).then_some(next));
        }
        done += 1;
    }
    done == blocks.len() && exits == 1
}
