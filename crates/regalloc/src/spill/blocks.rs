//! Chooses the values that a block starts with in registers, and makes its predecessors agree.

use rustc_hash::{FxHashMap, FxHashSet};
use wavec_mir::*;
use wavec_target::op;

use super::next_use::NextUses;
use super::walk::{Resident, Walk, store};
use crate::edit::Point;

impl Walk<'_> {
    pub fn measure_loops(&mut self) {
        let loops = &self.uses.loops;
        self.loop_demands = vec![0; loops.all.len()];
        for id in self.function.block_ids() {
            if let Some(around) = loops.around(id) {
                let most = &mut self.loop_demands[around];
                *most = self.liveness.demand(id).max[self.file].max(*most);
            }
        }
        for (index, found) in loops.all.iter().enumerate().rev() {
            if let Some(parent) = found.parent {
                self.loop_demands[parent] = self.loop_demands[parent].max(self.loop_demands[index]);
            }
        }
    }

    /// Gives a loop's phi the slot of its first value, if that dies on the way in, and gives that
    /// slot to its next value too, if the phi is dead by then. Memory is then not copied on edges.
    pub fn share_slots(&mut self) {
        let mut is_shared = vec![false; self.slots.len()];
        for found in &self.uses.loops.all {
            for phi in self.function.block(found.header).phis() {
                let Some(result) = phi.defs[0].temp().filter(|&it| self.in_file(it)) else {
                    continue;
                };
                for (source, is_next) in phi.srcs.iter().zip([false, true]) {
                    let Some(temp) = source.temp().filter(|it| !is_shared[it.index()]) else {
                        continue;
                    };
                    let def = self.uses.defs[temp.index()];
                    let takes_over = || {
                        self.uses.loops.around(def.block) == self.uses.loops.around(found.header)
                            && !self.uses.is_used_from(result, self.position(def) + 1)
                    };
                    let is_apart = source.kill && (!is_next || takes_over());
                    if is_apart && !self.definition(temp).is_phi() && !self.is_constant(temp) {
                        (self.slots[temp.index()], is_shared[temp.index()]) = (result, true);
                    }
                }
            }
        }
    }

    /// The result and the sources of each phi of this file that something reads.
    fn phis(&self, id: BlockId) -> impl Iterator<Item = (Temp, &[Operand])> {
        let phis = self.function.block(id).phis().iter();
        phis.filter_map(|phi| {
            Some((phi.defs[0].temp().filter(|&it| self.in_file(it))?, &phi.srcs[..]))
        })
    }

    pub fn enter_block(&mut self, id: BlockId) {
        let preds = self.function.block(id).preds_in(self.file.is_linear());
        let forward: Vec<BlockId> = preds.iter().copied().filter(|&pred| pred < id).collect();
        let is_header = forward.len() != preds.len();
        let Some((&first, others)) = forward.split_first() else { return };
        let mut kept = self.exits[first.index()].clone();
        if preds.len() > 1 || self.function.block(first).only_succ(self.file.is_linear()).is_none()
        {
            kept.retain(|it| self.liveness.is_live_in(id, it.temp));
        }
        // A value stays in a register only if it is in one on every path.
        for pred in others {
            let theirs: FxHashMap<_, _> =
                self.exits[pred.index()].iter().map(|it| (it.temp, it.is_stored)).collect();
            kept.retain_mut(|it| {
                theirs.get(&it.temp).inspect(|&&stored| it.is_stored &= stored).is_some()
            });
        }
        kept.iter().for_each(|it| self.admit(it.temp, it.is_stored));
        if !is_header && others.is_empty() {
            return;
        }

        let phis: Vec<Temp> = self.phis(id).map(|(temp, _)| temp).collect();
        phis.iter().for_each(|&temp| self.admit(temp, false));
        if is_header {
            self.make_room_for_loop(id);
        }
        if self.weight > self.limit {
            // Values on their way to the slots of phis need a register to pass through.
            let widest = phis.iter().map(|&temp| self.weight_of(temp)).max().unwrap_or(0);
            let mut by_need = self.residents_by_need(id);
            while let Some((_, temp)) = by_need.pop().filter(|_| self.weight > self.limit - widest)
            {
                self.dismiss(temp);
            }
        }
        for &temp in &phis {
            self.is_memory_phi[temp.index()] = !self.is_resident(temp);
        }
        let insts = self.function.block_mut(id).insts.iter_mut().take_while(|inst| inst.is_phi());
        for phi in insts.filter(|phi| {
            phi.defs[0].temp().is_some_and(|it| self.is_memory_phi.get(it.index()) == Some(&true))
        }) {
            // A slot is always written before it is read.
            for source in phi.srcs.iter_mut().filter(|source| source.kind == OperandKind::Undef) {
                *source = Operand::c32(0);
                source.bytes = phi.defs[0].bytes;
            }
        }
        self.entries[id.index()] = self.residents.iter().map(|it| it.temp).collect();
        let dead =
            self.function.block(id).phis().iter().map(|phi| phi.defs[0]).filter(|def| def.dead);
        for temp in dead.filter_map(|def| def.temp()).collect::<Vec<_>>() {
            self.dismiss(temp);
        }
        for (edge, &pred) in forward.iter().enumerate() {
            self.couple(pred, edge, id);
        }
    }

    pub fn leave_block(&mut self, id: BlockId) {
        self.exits[id.index()] = self.dismiss_all();
        if let Some(header) =
            self.function.block(id).only_succ(self.file.is_linear()).filter(|&it| it <= id)
        {
            self.couple(id, self.liveness.edge_index(id, self.file.is_linear()), header);
        }
    }

    /// The residents, those needed soonest first.
    fn residents_by_need(&self, id: BlockId) -> Vec<(u32, Temp)> {
        let start = self.uses.loops.start(id);
        let mut all: Vec<_> = self
            .residents
            .iter()
            .map(|it| (self.spare_time(it.temp, id, start), it.temp))
            .collect();
        all.sort_unstable();
        all
    }

    /// Before a loop, evicts what it does not use if it needs the room, and brings back what it does.
    fn make_room_for_loop(&mut self, header: BlockId) {
        let Some(index) = self.uses.loops.around(header) else { return };
        let found = self.uses.loops.all[index];
        let mut wanted = Vec::new();
        if found.is_innermost {
            let mut seen = FxHashSet::default();
            let blocks = &self.function.blocks[header.index()..=found.latch.index()];
            let insts = blocks.iter().flat_map(|block| &block.insts).filter(|inst| !inst.is_phi());
            wanted.extend(insts.flat_map(|inst| &inst.srcs).filter_map(Operand::temp).filter(
                |&temp| {
                    let is_outside =
                        self.in_file(temp) && self.uses.defs[temp.index()].block < header;
                    is_outside && !self.is_resident(temp) && seen.insert(temp)
                },
            ));
        }
        // How far the loop's peak is over the limit, given what is already out of the way.
        let absent = self.liveness.demand(header).start[self.file] - self.weight;
        let mut excess = self.loop_demands[index] - absent - self.limit;
        let needed: i32 = wanted.iter().map(|&temp| self.weight_of(temp)).sum();
        let mut by_need = self.residents_by_need(header);
        while let Some((when, temp)) = by_need.pop().filter(|_| excess + needed > 0) {
            if NextUses::is_after_loop(when) && self.uses.defs[temp.index()].block < header {
                self.dismiss(temp);
                excess -= self.weight_of(temp);
            }
        }
        for temp in wanted {
            let weight = self.weight_of(temp);
            if excess + weight <= 0 && self.weight + weight <= self.limit {
                self.admit(temp, true);
                excess += weight;
            }
        }
    }

    /// Adds the stores and reloads that take `pred`'s registers to those that `id` starts with.
    fn couple(&mut self, pred: BlockId, edge: usize, id: BlockId) {
        let point = Point::end_of(self.function, pred, self.file.is_linear());
        let exit = std::mem::take(&mut self.exits[pred.index()]);
        let mut present: FxHashSet<Temp> = exit.iter().map(|it| it.temp).collect();
        let is_own_phi =
            |temp: Temp| self.uses.defs[temp.index()].block == id && self.definition(temp).is_phi();
        let mut needed: Vec<Temp> =
            self.entries[id.index()].iter().copied().filter(|&it| !is_own_phi(it)).collect();
        let stays: FxHashSet<Temp> = needed.iter().copied().collect();
        let mut stores = Vec::new();
        for (temp, sources) in self.phis(id) {
            match sources[edge] {
                source if !self.is_memory_phi[temp.index()] => needed.extend(source.temp()),
                source
                    if source.temp().is_some_and(|it| {
                        self.slots[it.index()] == temp && !present.contains(&it)
                    }) => {}
                source => stores.push((temp, source)),
            }
        }
        let leaves =
            |it: &&Resident| !stays.contains(&it.temp) && self.liveness.is_live_in(id, it.temp);
        for resident in exit.iter().filter(leaves).copied().collect::<Vec<_>>() {
            self.evict(point, resident);
        }

        // A phi's slot may still hold the last iteration's value, for another phi to read.
        let read =
            stores.iter().filter_map(|(_, source)| source.temp()).chain(needed.iter().copied());
        let mut readers = FxHashMap::<Temp, u32>::default();
        for temp in read.filter(|temp| !present.contains(temp)) {
            *readers.entry(self.slots[temp.index()]).or_default() += 1;
        }
        let mut staged = Vec::new();
        // Those in registers go first, which frees the registers. Then go the slots that nothing reads.
        stores.sort_by_cached_key(|(phi, source)| {
            (source.temp().is_none_or(|temp| !present.contains(&temp)), readers.contains_key(phi))
        });
        for (phi, mut source) in stores {
            let (class, loc) = (self.function.class(phi), self.definition(phi).loc);
            match source.temp() {
                Some(temp) if !present.contains(&temp) => {
                    self.reload(point, temp);
                    readers.entry(self.slots[temp.index()]).and_modify(|count| *count -= 1);
                }
                Some(_) => {}
                None => {
                    let def = self.function.new_def(class);
                    self.insert(point, Inst::new(op::P_PARALLELCOPY, &[def], &[source]));
                    source = def.operand();
                }
            }
            let is_read = readers.get(&phi).is_some_and(|&count| count != 0);
            let slot = if is_read { self.function.new_temp(class) } else { phi };
            staged.extend((slot != phi).then_some((slot, phi, loc)));
            self.insert(point, store(source, slot, loc));
        }
        for temp in needed.into_iter().filter(|&temp| present.insert(temp)) {
            self.reload(point, temp);
        }
        for (slot, phi, loc) in staged {
            self.insert(point, self.load_slot(slot));
            self.insert(point, store(self.function.operand(slot), phi, loc));
        }
    }
}
