//! Entering a block: merging the linear edges that reach it, and setting its exec mask.

use smallvec::SmallVec;
use wavec_dag::{self as dag, Exit};
use wavec_mir::{BlockId, Inst, Operand, OperandKind, RegClass};
use wavec_target::{Bank, op};

use super::tickets::TICKETS;
use super::waiting::{Entry, List, Stop};
use super::{Arrival, Exec, Lineariser, PhiKind};

impl Lineariser<'_> {
    /// Makes the logical block for `block`, and gives the list of what waits beyond it.
    pub(super) fn enter(&mut self, block: dag::BlockId) -> (BlockId, List) {
        let mut arrivals = std::mem::take(&mut self.arrivals[Stop::at(block).index()]);
        if block == dag::BlockId::ENTRY {
            return (self.new_block(true, None), List::default());
        }
        if self.loop_at(block).is_some_and(|(_, it, _)| it.header == block) {
            return self.enter_loop(block, &arrivals);
        }
        if self.shape.crowded[block.index()] {
            return self.enter_crowded(block, &arrivals);
        }
        let rejoins = self.shape.rejoins[block.index()];
        let waits = |arrival: &Arrival| {
            self.lists.split(arrival.list).is_some_and(|(entry, _)| entry.lanes.is_some())
        };
        let is_masked = arrivals.iter().any(|it| it.exec == Exec::Unrelated || waits(it));
        let may_be_empty = !rejoins && arrivals.iter().any(|it| it.exec != Exec::Bound);
        if is_masked && !rejoins {
            arrivals.iter_mut().for_each(|arrival| self.count_bound_lanes(arrival));
        }
        let needs_head = is_masked || may_be_empty;
        let (first, list) = self.join(&arrivals, !needs_head);
        let Some((entry, list)) = self.lists.split(list) else {
            self.fail("no lane reaches a block");
            return (first, list);
        };
        if is_masked && !self.only_ends_kernel(block) {
            let lanes = if rejoins { Some(self.mask_of_parent(block)) } else { entry.lanes };
            let lanes = lanes.unwrap_or(self.masks.constant(false));
            self.push(first, self.masks.mov, &[self.masks.exec_def()], &[lanes]);
        }
        if may_be_empty {
            self.skip_if_empty(block, first, list);
        }
        let body = if needs_head { self.new_block(true, [first]) } else { first };
        for index in 0..self.linear_phis(entry.stop).len() {
            let (def, value) =
                (self.linear_phis(entry.stop)[index].def, self.lists.values[entry.values + index]);
            match value.kind {
                OperandKind::Undef => self.push(body, op::P_UNDEF, &[def], &[]),
                _ => self.push(body, op::P_PARALLELCOPY, &[def], &[value]),
            }
        }
        (body, list)
    }

    fn enter_crowded(&mut self, block: dag::BlockId, arrivals: &[Arrival]) -> (BlockId, List) {
        self.crowds.remove(&Stop::at(block));
        let (head, list) = self.join(arrivals, false);
        if self.only_ends_kernel(block) {
            // Any mask will do.
        } else if self.takes_tickets(block) {
            self.call_tickets(head, block);
            self.skip_if_empty(block, head, list);
        } else {
            let lanes = self.mask_of_parent(block);
            self.push(head, self.masks.mov, &[self.masks.exec_def()], &[lanes]);
        }
        (self.new_block(true, [head]), list)
    }

    /// Ends `head` with a branch past `block`, unless no lane can be anywhere else.
    fn skip_if_empty(&mut self, block: dag::BlockId, head: BlockId, list: List) {
        if self.first_stop(list).is_some() {
            let mut skip = Inst::new(op::P_CBRANCH_EXECZ, &[], &[]);
            skip.mods.imm = self.must_skip(block).into();
            wavec_mir::make_room(self.insts(head), 1);
            self.insts(head).push(skip);
            let edge = self.new_block(false, [head]);
            self.go_on(edge, list);
        }
    }

    fn only_ends_kernel(&self, block: dag::BlockId) -> bool {
        matches!(&self.selected[block.index()].insts[..], [only] if only.opcode == op::S_ENDPGM)
    }

    /// Whether running the block and its subtree with no lane could change what other lanes see.
    fn must_skip(&self, block: dag::BlockId) -> bool {
        let shape = self.cfg.block(block);
        let sets_scalar = |target| {
            let phis = self.linear_phis(Stop::at(target));
            target > block && phis.iter().any(|phi| phi.kind == PhiKind::Scalar)
        };
        shape.last_descendant != block
            || matches!(shape.exit, Exit::Branch { divergent: false, .. })
            || shape.exit.successors().any(sets_scalar)
    }

    /// Adds the lanes that an edge brings in exec to those that wait for its target.
    fn count_bound_lanes(&mut self, arrival: &mut Arrival) {
        if let Some((entry, _)) =
            self.lists.split(arrival.list).filter(|_| arrival.exec != Exec::Unrelated)
        {
            let lanes = Some(self.add_lanes(arrival.from, entry.lanes, self.masks.exec()));
            arrival.list = self.lists.with(arrival.list, Entry { lanes, ..entry });
        }
    }

    /// Goes back to save the exec mask at the end of a block's parent.
    fn mask_of_parent(&mut self, block: dag::BlockId) -> Operand {
        let parent = &mut self.placed[self.cfg.block(block).parent.index()];
        let saved = self.function.new_def(self.masks.class);
        match (parent.narrowed_in.take(), parent.body) {
            (Some((tail, position)), _) => {
                let narrowing = &mut self.function.block_mut(tail).insts[position];
                *narrowing = Inst::new(self.masks.and_save_exec, &[saved], &narrowing.srcs[..1]);
            }
            (None, Some(body)) => {
                let body = self.function.block_mut(body);
                let save = Inst::new(self.masks.mov, &[saved], &[self.masks.exec()]);
                body.insts.insert(body.end_of_body(), save);
            }
            (None, None) => self.fail("a block precedes its parent"),
        }
        saved.operand()
    }

    /// The block in which the arrivals meet, and their merged list.
    fn join(&mut self, arrivals: &[Arrival], logical: bool) -> (BlockId, List) {
        if let [only] = *arrivals {
            self.tickets = only.tickets;
            let is_last = only.from.index() + 1 == self.function.blocks.len();
            let from = self.function.block(only.from);
            if is_last && !logical && !from.logical && from.loop_depth == self.depth {
                return (only.from, only.list);
            }
        }
        let block = self.new_block(logical, arrivals.iter().map(|arrival| arrival.from));
        if self.tickets.is_some() && arrivals.len() > 1 {
            let tickets = arrivals.iter().filter_map(|arrival| arrival.tickets).collect();
            self.tickets = Some(self.phi(block, tickets));
        }
        let mut cursors: Vec<List> = arrivals.iter().map(|arrival| arrival.list).collect();
        let mut merged = SmallVec::<[Entry; 4]>::new();
        while cursors.iter().any(|&cursor| cursor != cursors[0]) {
            let stops = cursors.iter().filter_map(|&cursor| self.lists.first_stop(cursor));
            let Some(stop) = stops.min() else { break };
            let take = |cursor: &mut List| {
                let (entry, rest) = self.lists.split(*cursor).filter(|it| it.0.stop == stop)?;
                *cursor = rest;
                Some(entry)
            };
            let entries: Vec<Option<Entry>> = cursors.iter_mut().map(take).collect();
            merged.push(self.merge(block, stop, &entries));
        }
        (block, self.lists.prepend(&merged, cursors.first().copied().unwrap_or_default()))
    }

    /// One entry for `stop`, given that of each linear predecessor of `block`.
    fn merge(&mut self, block: BlockId, stop: Stop, entries: &[Option<Entry>]) -> Entry {
        let none = self.masks.constant(false);
        let lanes = || entries.iter().map(|entry| entry.and_then(|entry| entry.lanes));
        let lanes = match lanes().flatten().next() {
            Some(counted) if counted.kind != OperandKind::Undef => {
                Some(self.phi(block, lanes().map(|lanes| lanes.unwrap_or(none)).collect()))
            }
            uncounted => uncounted,
        };
        let values = self.lists.values.len();
        for index in 0..self.linear_phis(stop).len() {
            let undefined = Operand::undef(self.linear_phis(stop)[index].def.bytes.into());
            let value = |it: &Option<Entry>| {
                it.map_or(undefined, |it| self.lists.values[it.values + index])
            };
            let value = self.phi(block, entries.iter().map(value).collect());
            self.lists.values.push(value);
        }
        Entry { stop, lanes, values }
    }

    fn phi(&mut self, block: BlockId, mut sources: SmallVec<[Operand; 4]>) -> Operand {
        if sources.iter().all(|&source| source == sources[0]) {
            return sources[0];
        }
        let mut classes =
            sources.iter().filter_map(Operand::temp).map(|it| self.function.class(it));
        let class = (classes.find(|class| class.linear_vgpr))
            .unwrap_or(RegClass::new(Bank::Scalar, sources[0].bytes.into()));
        for (index, source) in sources.iter_mut().enumerate() {
            // A constant that is set before a branch leaves the edge without work of its own.
            let edge = self.function.block(self.function.block(block).linear_preds[index]);
            if let ([before], [], Some(_)) =
                (&edge.linear_preds[..], &edge.insts[..], source.constant())
            {
                let (before, def) = (*before, self.function.new_def(class));
                let before = self.function.block_mut(before);
                before.insts.insert(
                    before.end_of_body(),
                    Inst::new(op::P_PARALLELCOPY, &[def], &[*source]),
                );
                *source = def.operand();
            }
        }
        let def = self.function.new_def(class);
        self.push(block, op::P_LINEAR_PHI, &[def], &sources);
        def.operand()
    }

    /// Makes a header with the entry half of each linear phi. `close_loop` adds the other half, in
    /// the same order: the header's own phis, the tickets, and what waits at the exits of a divergent
    /// loop.
    fn enter_loop(&mut self, header: dag::BlockId, arrivals: &[Arrival]) -> (BlockId, List) {
        let (body, list) = self.join(arrivals, true);
        let (Some((entry, mut list)), Some((index, it, divergent))) =
            (self.lists.split(list), self.loop_at(header))
        else {
            self.fail("a loop has no entry");
            return (body, list);
        };
        let end = Stop::after(it.latch);
        for phi in 0..self.linear_phis(entry.stop).len() {
            let (def, value) =
                (self.linear_phis(entry.stop)[phi].def, self.lists.values[entry.values + phi]);
            self.push(body, op::P_LINEAR_PHI, &[def], &[value]);
        }
        if let Some(tickets) = self.tickets {
            let def = self.function.new_def(TICKETS);
            self.push(body, op::P_LINEAR_PHI, &[def], &[tickets]);
            self.tickets = Some(def.operand());
        }
        if !divergent {
            return (body, list);
        }
        for exit in self.shape.listed_exits(index).collect::<Vec<_>>() {
            let mut entry = self.entry_for(list, exit);
            if let (Some(_), [arrival]) = (self.counted_exit(), arrivals) {
                entry.lanes = Some(self.add_lanes(arrival.from, entry.lanes, self.masks.exec()));
            }
            let carry = |this: &mut Self, value: Operand| {
                let def = this.function.new_def(RegClass::new(Bank::Scalar, value.bytes.into()));
                this.push(body, op::P_LINEAR_PHI, &[def], &[value]);
                def.operand()
            };
            entry.lanes = Some(match self.shape.rejoins[exit.index()] {
                true => Operand::undef(0),
                false => carry(self, entry.lanes.unwrap_or(self.masks.constant(false))),
            });
            for value in entry.values..self.lists.values.len() {
                self.lists.values[value] = carry(self, self.lists.values[value]);
            }
            list = self.lists.with(list, entry);
        }
        (body, self.lists.with(list, Entry { stop: end, lanes: None, values: 0 }))
    }

    /// Adds the linear back edge from `from`, the last block of the loop.
    pub(super) fn close_loop(&mut self, latch: dag::BlockId, from: BlockId, list: List) {
        let Some((index, it, divergent)) = self.loop_at(latch) else {
            return self.fail("a back edge is in no loop");
        };
        let header = it.header;
        let mut values: Vec<Operand> =
            self.linear_phis(Stop::at(header)).iter().map(|phi| phi.from(latch)).collect();
        values.extend(self.tickets);
        for exit in self.shape.listed_exits(index).filter(|_| divergent) {
            let entry = self.lists.find(list, Stop::at(exit));
            for entry in entry.iter() {
                values.extend(entry.lanes.filter(|_| !self.shape.rejoins[exit.index()]));
                values.extend(
                    &self.lists.values[entry.values..][..self.linear_phis(entry.stop).len()],
                );
            }
        }
        if let Some(header) = self.placed[header.index()].body {
            self.function.add_linear_edge(from, header);
            self.insts(header).iter_mut().zip(values).for_each(|(phi, value)| phi.srcs.push(value));
        }
    }

    /// After the latch of a divergent loop, goes on to the first of the blocks that wait.
    pub(super) fn leave_loop(&mut self, latch: dag::BlockId) {
        let arrivals = std::mem::take(&mut self.arrivals[Stop::after(latch).index()]);
        if !arrivals.is_empty() {
            self.depth = self.cfg.loop_depth(latch) - 1;
            let (block, list) = self.join(&arrivals, false);
            let rest = self.lists.split(list).map(|(_, rest)| rest).unwrap_or_default();
            self.go_on(block, rest);
        }
    }
}
