//! Leaving a block: sending its lanes along its edges, and the wave to the first block that waits.

use wavec_dag as dag;
use wavec_mir::{BlockId, Inst, Operand, OperandKind};
use wavec_target::op;

use super::waiting::{Entry, List, Stop};
use super::{Arrival, Exec, Lineariser, PhiKind};

impl Lineariser<'_> {
    /// All the lanes of the logical block `from`, which stands for `block`, go to `target`.
    pub(super) fn jump(
        &mut self,
        block: dag::BlockId,
        target: dag::BlockId,
        from: BlockId,
        list: List,
    ) {
        self.placed[target.index()].edges.push((block, from));
        let inner =
            self.loop_at(block).map(|(_, it, divergent)| (Stop::after(it.latch), divergent));
        let first = self.lists.first_stop(list);
        if let Some((end, false)) = inner
            && (target <= block || Stop::at(target) > end)
            && first.is_some_and(|first| first < end)
        {
            self.fail("lanes wait inside a uniform loop");
        }
        if target > block {
            let crowd = self.crowds.range(self.past_uniform_loops(block, target)..).next().copied();
            let earlier = first.into_iter().chain(crowd).min().filter(|&it| it < Stop::at(target));
            self.hand_out_tickets(from, target);
            let lanes = earlier.map(|_| |this: &mut Self| this.masks.exec());
            let list = self.send(block, target, from, list, lanes);
            match earlier {
                Some(stop) => self.arrive_at(stop, from, list, Exec::Unrelated),
                None => self.arrive_at(Stop::at(target), from, list, Exec::Bound),
            }
        } else if matches!(inner, Some((_, true))) && self.placed[block.index()].body == Some(from)
        {
            let tail = self.new_block(false, [from]);
            self.repeat_while_lanes(block, tail, list);
        } else {
            self.close_loop(block, from, list);
        }
    }

    /// The end of the uniform loops that an edge leaves. All their lanes take it, so none waits
    /// before that point, whatever other paths have left in `crowds`.
    fn past_uniform_loops(&self, block: dag::BlockId, target: dag::BlockId) -> Stop {
        let (mut past, mut inner) = (Stop::at(block), self.cfg.block(block).inner_loop);
        while let Some(index) = inner.map(|it| it as usize).filter(|_| !self.crowds.is_empty()) {
            let left = &self.cfg.loops[index];
            if self.shape.divergent[index] || left.contains(target) {
                break;
            }
            (past, inner) = (Stop::after(left.latch), left.parent);
        }
        past
    }

    /// `list` with what an edge brings to `target`. If its lanes must wait, `lanes` gives them.
    fn send(
        &mut self,
        block: dag::BlockId,
        target: dag::BlockId,
        at: BlockId,
        list: List,
        lanes: Option<impl FnOnce(&mut Self) -> Operand>,
    ) -> List {
        if self.shape.crowded[target.index()] {
            self.crowds.extend(lanes.map(|_| Stop::at(target)));
            return list;
        }
        let mut entry = self.bring_values(block, target, at, list);
        if let Some(lanes) = lanes {
            self.wait(at, &mut entry, lanes);
        }
        self.lists.with(list, entry)
    }

    pub(super) fn uniform_branch(
        &mut self,
        block: dag::BlockId,
        targets: [dag::BlockId; 2],
        scc: Operand,
        body: BlockId,
        list: List,
    ) {
        self.push(body, op::P_CBRANCH_SCC, &[], &[scc]);
        let tickets = self.tickets;
        for target in targets {
            self.tickets = tickets;
            self.depth = self.cfg.loop_depth(block).min(self.cfg.loop_depth(target));
            let edge = self.new_block(true, [body]);
            self.function.add_logical_edge(body, edge);
            self.jump(block, target, edge, list);
        }
    }

    /// `taken` is the earlier of the two targets.
    pub(super) fn divergent_branch(
        &mut self,
        block: dag::BlockId,
        [taken, not_taken]: [dag::BlockId; 2],
        condition: Operand,
        body: BlockId,
        mut list: List,
    ) {
        let (masks, exec) = (self.masks, self.masks.exec());
        let condition =
            if condition.kind == OperandKind::Undef { masks.constant(false) } else { condition };
        let mut last = body;
        for (target, inverted) in [(taken, false), (not_taken, true)] {
            let mut source = body;
            if self.shape.predecessors[target.index()] > 1 || self.takes_tickets(target) {
                last = self.split_edge(body, last, condition, inverted);
                self.hand_out_tickets(last, target);
                source = last;
            }
            self.placed[target.index()].edges.push((block, source));
        }
        let tail = self.new_block(false, [last]);
        let lanes = |opcode| move |this: &mut Self| this.mask(tail, opcode, &[exec, condition]);
        list = self.send(block, not_taken, tail, list, Some(lanes(masks.and_not)));
        let is_back_edge = taken <= block;
        let is_next = self.first_stop(list).is_none_or(|first| Stop::at(taken) <= first);
        if !is_back_edge {
            list = self.send(block, taken, tail, list, (!is_next).then(|| lanes(masks.and)));
        }
        if is_next {
            self.placed[block.index()].narrowed_in = Some((tail, self.insts(tail).len()));
            self.push(tail, masks.and, &[masks.exec_def()], &[condition, exec]);
        }
        if is_back_edge {
            self.repeat_while_lanes(block, tail, list);
        } else if is_next {
            self.arrive_at(Stop::at(taken), tail, list, Exec::BoundIfAny);
        } else {
            self.go_on(tail, list);
        }
    }

    /// A logical block on one edge of a divergent branch, for the copies that allocation may need.
    fn split_edge(
        &mut self,
        body: BlockId,
        after: BlockId,
        condition: Operand,
        inverted: bool,
    ) -> BlockId {
        let edge = self.new_block(true, [after]);
        self.function.add_logical_edge(body, edge);
        let saved = self.function.new_def(self.masks.class);
        let mut begin = Inst::new(op::P_EDGE_BEGIN, &[saved], &[condition]);
        begin.mods.imm = inverted.into();
        self.insts(edge).reserve_exact(3);
        self.insts(edge).extend([begin, Inst::new(op::P_EDGE_END, &[], &[saved.operand()])]);
        edge
    }

    fn repeat_while_lanes(&mut self, latch: dag::BlockId, tail: BlockId, list: List) {
        self.push(tail, op::P_CBRANCH_EXECNZ, &[], &[]);
        let back = self.new_block(false, [tail]);
        self.close_loop(latch, back, list);
        self.depth = self.cfg.loop_depth(latch) - 1;
        let out = self.new_block(false, [tail]);
        self.go_on(out, list);
    }

    /// The first place at which lanes may be waiting.
    pub(super) fn first_stop(&self, list: List) -> Option<Stop> {
        self.lists.first_stop(list).into_iter().chain(self.crowds.first().copied()).min()
    }

    /// Sends the wave from the end of `from`, where no lane goes with it, to the first stop.
    pub(super) fn go_on(&mut self, from: BlockId, list: List) {
        if let Some(stop) = self.first_stop(list) {
            self.arrive_at(stop, from, list, Exec::Unrelated);
        }
    }

    fn arrive_at(&mut self, stop: Stop, from: BlockId, list: List, exec: Exec) {
        self.arrivals[stop.index()].push(Arrival { from, list, tickets: self.tickets, exec });
    }

    /// The entry for `target`, with a copy of its values at the end of the pool, free to change.
    pub(super) fn entry_for(&mut self, list: List, target: dag::BlockId) -> Entry {
        let (stop, values) = (Stop::at(target), self.lists.values.len());
        let old = self.lists.find(list, stop);
        for index in 0..self.linear_phis(stop).len() {
            let undefined = Operand::undef(self.linear_phis(stop)[index].def.bytes.into());
            let value = old.map_or(undefined, |old| self.lists.values[old.values + index]);
            self.lists.values.push(value);
        }
        Entry { stop, lanes: old.and_then(|old| old.lanes), values }
    }

    /// The entry for `target` with the values that the lanes of `block` bring to its linear phis.
    ///
    /// A mask is merged under the exec of the whole block. The lanes that take the other edge do no
    /// harm: if they come to `target` after all, they bring new values then.
    fn bring_values(
        &mut self,
        block: dag::BlockId,
        target: dag::BlockId,
        at: BlockId,
        list: List,
    ) -> Entry {
        let entry = self.entry_for(list, target);
        let (masks, exec) = (self.masks, self.masks.exec());
        for index in 0..self.linear_phis(entry.stop).len() {
            let phi = &self.linear_phis(entry.stop)[index];
            let (old, new) = (self.lists.values[entry.values + index], phi.from(block));
            self.lists.values[entry.values + index] = match new.constant() {
                _ if new.kind == OperandKind::Undef || new == old => old,
                _ if phi.kind == PhiKind::Scalar || old.kind == OperandKind::Undef => new,
                Some(0) => self.mask(at, masks.and_not, &[old, exec]),
                Some(_) => self.mask(at, masks.or, &[old, exec]),
                None => {
                    let others = self.mask(at, masks.and_not, &[old, exec]);
                    let own = self.mask(at, masks.and, &[new, exec]);
                    self.mask(at, masks.or, &[others, own])
                }
            };
        }
        entry
    }

    /// Makes lanes wait. They are counted only if the target's mask will not be its parent's.
    fn wait(&mut self, at: BlockId, entry: &mut Entry, lanes: impl FnOnce(&mut Self) -> Operand) {
        entry.lanes = Some(match entry.stop.block() {
            Some(target) if self.shape.rejoins[target.index()] => Operand::undef(0),
            target if target.is_some() && target == self.counted_exit() => return,
            _ => {
                let lanes = lanes(self);
                self.add_lanes(at, entry.lanes, lanes)
            }
        });
    }

    pub(super) fn add_lanes(
        &mut self,
        at: BlockId,
        waiting: Option<Operand>,
        more: Operand,
    ) -> Operand {
        match waiting {
            Some(waiting) => self.mask(at, self.masks.or, &[waiting, more]),
            None if more.temp().is_some() => more,
            None => self.mask(at, self.masks.mov, &[more]),
        }
    }
}
