//! Keeps helpers from atomics and calls, and from what would go wrong because they write nothing: a
//! load at an address that an atomic gave, and a loop that waits for its own writes.

use std::collections::BTreeMap;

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
    /// A branch on the way out of a loop, which helpers take by this value of its condition.
    Leave(bool),
}

#[derive(Default)]
pub(super) struct Restraints(FxHashMap<Inst, Restraint>);

fn space(module: &Module, function: &Function, inst: Inst) -> Option<AddrSpace> {
    let pointer =
        *function.operands(inst).first().filter(|_| function[inst].op.mem_access().is_some())?;
    module.value_type(function, pointer).addr_space()
}

/// Each round carries what is known round one more loop.
const MOST_ROUNDS: usize = 8;

#[derive(Default)]
struct Survey {
    needed: FxHashSet<Inst>,
    /// What helpers have no right value of, and whether they have stored such a value.
    unknown: FxHashSet<Inst>,
    has_unknown_variables: bool,
    /// What follows from memory that a loop around it may write.
    changing: FxHashSet<Inst>,
    writing_loops: FxHashSet<LoopId>,
    /// Enough rounds have passed for `last_exits` to be complete.
    has_seen_all: bool,
    /// Each loop's last exit, and whether any exit is met on every trip.
    last_exits: FxHashMap<LoopId, ((Block, Block), bool)>,
    /// The edge by which helpers are sent out of a loop that they might never leave.
    exits: BTreeMap<LoopId, (Block, Block)>,
    restraints: FxHashMap<Inst, Restraint>,
}

impl Survey {
    fn facts(&self) -> [usize; 4] {
        [self.unknown.len(), self.changing.len(), self.writing_loops.len(), self.exits.len()]
    }

    fn visit(&mut self, module: &Module, function: &Function, flow: &Flow, inst: Inst) {
        let (op, space) = (function[inst].op, space(module, function, inst));
        let (is_needed, is_private) =
            (self.needed.contains(&inst), space == Some(AddrSpace::PRIVATE));
        let own_loop = flow.loops.innermost(function[inst].block);
        let follows = |set: &FxHashSet<Inst>| {
            function
                .operands(inst)
                .iter()
                .any(|it| it.as_inst().is_some_and(|it| set.contains(&it)))
        };
        let (follows_unknown, follows_change) = (follows(&self.unknown), follows(&self.changing));
        let (reads, writes) = match op {
            Op::Load(_) => (!is_private, false),
            Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) => (false, !is_private),
            Op::Intrinsic(it) => (it.reads_memory(), it.writes_memory()),
            _ => (false, matches!(op, Op::Call(_)) && !is_needed),
        };
        let is_withheld = match op {
            Op::Store(_) => false,
            Op::Load(_) => follows_unknown && !is_needed,
            Op::Intrinsic(it) => it == Intrinsic::ImageAtomic,
            _ => writes,
        };
        if writes && space == Some(AddrSpace::FLAT) {
            self.restraints.insert(inst, Restraint::PrivateOrLive);
        } else if is_withheld {
            self.restraints.insert(inst, Restraint::LiveLanesOnly);
        }
        self.has_unknown_variables |= is_private && follows_unknown;
        let is_cut_short = own_loop.is_some_and(|it| self.exits.contains_key(&it));
        if writes || follows_unknown || is_cut_short || is_private && self.has_unknown_variables {
            self.unknown.insert(inst);
        }
        let mut around = own_loop.filter(|_| writes);
        while let Some(it) = around.filter(|&it| self.writing_loops.insert(it)) {
            around = flow.loops[it].parent;
        }
        let Some(own_loop) = own_loop.filter(|it| self.writing_loops.contains(it)) else { return };
        if reads || follows_change {
            self.changing.insert(inst);
        }
        if op != Op::CondBr {
            return;
        }
        let (block, is_astray) =
            (function[inst].block, follows_unknown || follows_change && !is_needed);
        let known = self.last_exits.get(&own_loop).copied();
        match function.targets(inst).iter().find(|&&it| !flow.loops.contains(own_loop, it)) {
            Some(&outside) => {
                let is_met = flow.dominators.dominates(block, flow.loops[own_loop].latch);
                self.last_exits
                    .insert(own_loop, ((block, outside), is_met || known.is_some_and(|it| it.1)));
                self.exits.extend(is_astray.then_some((own_loop, (block, outside))));
            }
            None => {
                let missed = known.filter(|it| is_astray && !it.1 && self.has_seen_all);
                self.exits.extend(missed.map(|it| (own_loop, it.0)));
            }
        }
    }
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
        let mut survey = Survey { needed, ..Survey::default() };
        for round in 0..MOST_ROUNDS {
            survey.has_seen_all = round >= 2;
            let before = survey.facts();
            insts.iter().for_each(|&inst| survey.visit(module, function, flow, inst));
            if survey.facts() == before && survey.has_seen_all {
                break;
            }
        }
        // An export counts even without lanes, so an arm that only helpers take must skip it.
        let is_export_in_arm = |&&inst: &&Inst| {
            use Intrinsic::{Export, ExportCompr, ExportRow};
            matches!(function[inst].op, Op::Intrinsic(Export | ExportCompr | ExportRow))
                && !spine[function[inst].block.index()]
                && !survey.needed.contains(&inst)
        };
        let exports = insts.iter().filter(is_export_in_arm);
        survey.restraints.extend(exports.map(|&inst| (inst, Restraint::LiveLanesOnly)));
        for (&id, &(mut from, mut to)) in &survey.exits {
            loop {
                let branch = function.terminator(from);
                if function[branch].op == Op::CondBr {
                    let when = function.targets(branch)[0] == to;
                    survey.restraints.insert(branch, Restraint::Leave(when));
                }
                if from == flow.loops[id].header {
                    break;
                }
                let inner = flow.loops.headed_by(from).map(|it| flow.loops[it].preheader);
                (from, to) = (inner.unwrap_or(flow.cfg.predecessors(from)[0]), from);
            }
        }
        Self(survey.restraints)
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
