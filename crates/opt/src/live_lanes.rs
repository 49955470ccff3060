//! Follows which lanes are neither helpers nor killed, and keeps stores and exports to those.
//!
//! The live mask belongs to the wave, so it is a temporary on the linear CFG. This leaves no
//! `p_kill`, `p_demote`, `p_end_helpers` or `p_live_mask`.

use wavec_mir::{BlockId, Def, Function, FunctionKind, Inst, Masks, Operand, RegClass};
use wavec_target::access::AddressSpace;
use wavec_target::shader::Stage;
use wavec_target::{Flags, Opcode, PhysReg, Switches, Unit, op};

fn changes_mask(inst: &Inst) -> bool {
    matches!(inst.opcode, op::P_KILL | op::P_DEMOTE)
}

/// Whether anything but its own lane could tell that a helper ran it.
fn is_for_live_lanes(inst: &Inst) -> bool {
    let is_shared = inst.access().is_some_and(|it| it.space != AddressSpace::Scratch);
    inst.opcode.has(Flags::STORES) && is_shared
        || inst.opcode.info().unit == Unit::Export
        || inst.opcode == op::P_FALL_THROUGH
}

/// What holds at one point.
#[derive(Clone, Copy)]
struct State {
    live: Operand,
    /// Helpers may be active.
    has_helpers: bool,
    /// The last export has been made, and none may follow it.
    is_done: bool,
}

struct Tracker<'a> {
    function: &'a mut Function,
    masks: Masks,
    state: State,
    /// The active lanes that are live, and all of them, while neither changes.
    exact: Option<[Operand; 2]>,
    out: Vec<Inst>,
    loc: u32,
}

pub fn track(function: &mut Function) {
    let is_wanted = |inst: &Inst| {
        changes_mask(inst) || matches!(inst.opcode, op::P_LIVE_MASK | op::P_END_HELPERS)
    };
    let has_helpers = function.blocks[0].insts[0].opcode == op::P_STARTPGM
        && function.blocks[0].insts[0].mods.imm == 1;
    if !has_helpers && !function.blocks.iter().flat_map(|it| &it.insts).any(is_wanted) {
        return;
    }
    let masks = Masks::new(&function.subtarget);
    let first = function.new_def(masks.class);
    let entry = &mut function.blocks[0].insts;
    match has_helpers {
        // Nothing that allocation adds may come before the helpers are on.
        true => entry[0].defs.push(first),
        false => entry.insert(1, Inst::new(masks.mov, &[first], &[masks.exec()])),
    }
    // How many of the blocks before each one change the mask, and how many make helpers.
    let counts = |counts: fn(&Inst) -> bool| {
        let mut sums = vec![0];
        for block in &function.blocks {
            sums.push(sums[sums.len() - 1] + u32::from(block.insts.iter().any(counts)));
        }
        sums
    };
    let (changes, demotions) = (counts(changes_mask), counts(|it| it.opcode == op::P_DEMOTE));
    let state = State { live: first.operand(), has_helpers, is_done: false };
    let mut tracker = Tracker { function, masks, state, exact: None, out: Vec::new(), loc: 0 };
    let (mut ends, mut open_phis) = (Vec::new(), Vec::new());
    for id in tracker.function.block_ids() {
        let latch = tracker.function.block(id).linear_preds.last().copied().filter(|&it| it >= id);
        let changing = latch.filter(|it| changes[it.index() + 1] != changes[id.index()]);
        tracker.enter(id, &ends, changing.is_some());
        tracker.state.has_helpers |=
            latch.is_some_and(|it| demotions[it.index() + 1] != demotions[id.index()]);
        open_phis.extend(changing.map(|latch| (id, latch)));
        for inst in std::mem::take(&mut tracker.function.block_mut(id).insts) {
            tracker.visit(inst);
        }
        tracker.function.block_mut(id).insts = std::mem::take(&mut tracker.out);
        ends.push(tracker.state);
    }
    for (header, latch) in open_phis {
        function.block_mut(header).insts[0].srcs.push(ends[latch.index()].live);
    }
}

impl Tracker<'_> {
    /// A loop that changes the mask gets a phi, whose second source comes later.
    fn enter(&mut self, id: BlockId, ends: &[State], heads_changing_loop: bool) {
        let block = self.function.block(id);
        let before = |preds: &[BlockId]| -> Vec<State> {
            preds.iter().filter_map(|it| ends.get(it.index()).copied()).collect()
        };
        let (linear, logical) = (before(&block.linear_preds), before(&block.logical_preds));
        self.exact = None;
        let Some(first) = linear.first() else { return };
        self.state = State {
            live: first.live,
            has_helpers: logical.iter().any(|it| it.has_helpers),
            is_done: !logical.is_empty() && logical.iter().all(|it| it.is_done),
        };
        if heads_changing_loop || linear.iter().any(|it| it.live != first.live) {
            let sources: Vec<Operand> = linear.iter().map(|it| it.live).collect();
            self.state.live = self.mask(op::P_LINEAR_PHI, &sources);
        }
    }

    fn push(&mut self, opcode: Opcode, defs: &[Def], sources: &[Operand]) {
        self.out.push(Inst { loc: self.loc, ..Inst::new(opcode, defs, sources) });
    }

    fn mask(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        let def = self.function.new_def(self.masks.class);
        self.push(opcode, &[def], sources);
        def.operand()
    }

    fn narrow(&mut self, lanes: Operand) {
        self.push(self.masks.and, &[self.masks.exec_def()], &[self.masks.exec(), lanes]);
        self.exact = None;
    }

    fn visit(&mut self, mut inst: Inst) {
        self.loc = inst.loc;
        match inst.opcode {
            op::P_LIVE_MASK => self.push(op::P_PARALLELCOPY, &inst.defs, &[self.state.live]),
            op::P_END_HELPERS => {
                self.narrow(self.state.live);
                self.state.has_helpers = false;
            }
            op::P_KILL => {
                self.take_out(inst.srcs[0]);
                self.narrow(inst.srcs[0]);
            }
            op::P_DEMOTE => {
                self.take_out(inst.srcs[0]);
                let quads = self.mask(self.masks.whole_quads, &[self.state.live]);
                self.narrow(quads);
                self.state.has_helpers = true;
            }
            _ => {
                if self.state.has_helpers && is_for_live_lanes(&inst) && inst.own_lanes().is_none()
                {
                    let [lanes, saved] = self.exact_lanes();
                    inst.srcs.extend([lanes, saved, self.masks.exec()]);
                }
                self.state.is_done |= inst.opcode.info().unit == Unit::Export
                    && inst.mods.switches.contains(Switches::DONE);
                self.out.push(inst);
            }
        }
    }

    fn exact_lanes(&mut self) -> [Operand; 2] {
        let (masks, exec) = (self.masks, self.masks.exec());
        let known = self.exact.unwrap_or_else(|| {
            [self.mask(masks.and, &[exec, self.state.live]), self.mask(masks.mov, &[exec])]
        });
        *self.exact.insert(known)
    }

    /// Takes the active lanes that are not in `staying` out of the mask, and ends a wave that has none left.
    fn take_out(&mut self, staying: Operand) {
        let leaving = self.mask(self.masks.and_not, &[self.masks.exec(), staying]);
        self.state.live = self.mask(self.masks.and_not, &[self.state.live, leaving]);
        // A geometry shader must still say that it is done, and a callee does not see all lanes.
        let is_geometry = self.function.shader.is_some_and(|it| it.stage == Stage::Geometry);
        if !is_geometry && !self.state.is_done && self.function.kind == FunctionKind::Kernel {
            let any = self.function.new_def(RegClass::S1).fixed_to(PhysReg::SCC);
            self.out.last_mut().into_iter().for_each(|inst| inst.defs.push(any));
            self.push(op::P_END_UNLESS_SCC, &[], &[any.operand().fixed_to(PhysReg::SCC)]);
        }
    }
}
