//! Which temporaries are live where, each on its own CFG, and the register demand that follows.
//!
//! Only temporaries that cross a block's edge are numbered, in batches of 64 with one bit each. A
//! temporary may have several definitions, as it does after spilling.

mod sets;

use smallvec::SmallVec;
use wavec_target::op;

use self::sets::{Effect, Effects, LiveSets, Members};
use crate::{BlockId, Demand, Function, RegClass, Temp};

const NONE: u32 = u32::MAX;

/// A definition, or a use that none in its block precedes.
#[derive(Clone, Copy)]
struct Event {
    temp: Temp,
    block: u32,
    is_use: bool,
}

/// The demand in one block. Phis count from its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockDemand {
    /// After the phis.
    pub start: Demand,
    pub end: Demand,
    pub max: Demand,
}

#[derive(Clone, Debug, Default)]
struct Batch {
    temps: Vec<Temp>,
    linear: bool,
    /// The bits of each class.
    classes: SmallVec<[(RegClass, u64); 4]>,
}

#[derive(Clone, Debug, Default)]
pub struct Liveness {
    /// For a temporary that crosses an edge, 64 times its batch plus its bit.
    numbers: Vec<u32>,
    batches: Vec<Batch>,
    sets: LiveSets,
    /// Each block's place among the predecessors of its last logical and linear successor.
    edge_indices: Vec<[u32; 2]>,
    demands: Vec<BlockDemand>,
    max: Demand,
}

impl Liveness {
    /// Also sets `kill` on every source and `dead` on every def. All the sources of one instruction
    /// that name a dying temporary are kills. A phi's source is a kill if it is not live into the
    /// phi's block.
    pub fn new(function: &mut Function) -> Self {
        let mut liveness = Liveness {
            numbers: vec![NONE; function.temps.len()],
            edge_indices: vec![[0; 2]; function.blocks.len()],
            ..Liveness::default()
        };
        for block in &function.blocks {
            for (graph, preds) in
                [&block.logical_preds, &block.linear_preds].into_iter().enumerate()
            {
                for (pred, index) in preds.iter().zip(0..) {
                    liveness.edge_indices[pred.index()][graph] = index;
                }
            }
        }
        liveness.demands.reserve(function.blocks.len());
        let mut stamps = vec![NONE; function.temps.len()];
        let mut events = Vec::new();
        if function.blocks.len() > 1 {
            events = liveness.find_events(function, &mut stamps);
            stamps.fill(NONE);
        }
        liveness.sets = LiveSets::solve(function, &liveness.effects(function, &events));
        let mut counted = vec![(0, Demand::default()); liveness.batches.len()];
        let mut starts = [Demand::default(); 2];
        for block in function.block_ids() {
            for linear in [false, true] {
                let set = |block| liveness.sets.of(block, linear);
                if block.0 == 0 || !std::ptr::eq(set(block), set(BlockId(block.0 - 1))) {
                    starts[usize::from(linear)] =
                        liveness.demand_of(function, set(block), &mut counted);
                }
            }
            let start = starts[0] + starts[1];
            let demand = liveness.mark_block(function, block, start, &mut stamps);
            liveness.max = liveness.max.max(demand.max);
            liveness.demands.push(demand);
        }
        liveness
    }

    /// Sets the flags and the demand of `blocks` again, after changes that leave the same
    /// temporaries live at their edges.
    pub fn revisit(&mut self, function: &mut Function, blocks: impl Iterator<Item = BlockId>) {
        let mut stamps = vec![NONE; function.temps.len()];
        for block in blocks {
            let results = function.block(block).phis().iter().flat_map(|phi| &phi.defs);
            let start = (results.filter(|def| !def.dead).filter_map(|def| def.temp()))
                .map(|temp| Demand::of(function.class(temp), &function.subtarget))
                .fold(self.demand(block).start, |start, result| start - result);
            self.demands[block.index()] = self.mark_block(function, block, start, &mut stamps);
        }
        self.max = self.demands.iter().fold(Demand::default(), |max, it| max.max(it.max));
    }

    /// The temporaries that are live at the start of a block, without its phis' results.
    pub fn live_in(&self, block: BlockId) -> impl Iterator<Item = Temp> {
        self.live_in_on(block, false).chain(self.live_in_on(block, true))
    }

    /// Those of [`Liveness::live_in`] that live on one of the graphs.
    pub fn live_in_on(&self, block: BlockId, linear: bool) -> impl Iterator<Item = Temp> {
        self.sets.of(block, linear).iter().flat_map(|members| {
            let temps = &self.batches[members.batch as usize].temps;
            let rests = std::iter::successors(Some(members.bits), |&bits| {
                Some(bits & (bits - 1)).filter(|&rest| rest != 0)
            });
            rests.map(|bits| temps[bits.trailing_zeros() as usize])
        })
    }

    #[inline]
    pub fn is_live_in(&self, block: BlockId, temp: Temp) -> bool {
        let number = self.numbers.get(temp.index()).copied().unwrap_or(NONE);
        self.batches.get(number as usize / 64).is_some_and(|batch| {
            let members = self.sets.of(block, batch.linear);
            (members.binary_search_by_key(&(number / 64), |members| members.batch))
                .is_ok_and(|index| members[index].bits >> (number % 64) & 1 != 0)
        })
    }

    /// Whether the same temporaries of one graph are live into both blocks.
    pub fn has_same_live_in(&self, a: BlockId, b: BlockId, linear: bool) -> bool {
        let (a, b) = (self.sets.of(a, linear), self.sets.of(b, linear));
        std::ptr::eq(a, b) || a == b
    }

    pub fn demand(&self, block: BlockId) -> BlockDemand {
        self.demands[block.index()]
    }

    /// The most that any point needs of each file.
    pub fn max_demand(&self) -> Demand {
        self.max
    }

    /// Which source of the phis of its only successor, in one of the graphs, `block` provides.
    #[inline]
    pub fn edge_index(&self, block: BlockId, linear: bool) -> usize {
        self.edge_indices[block.index()][usize::from(linear)] as usize
    }

    /// The temporaries that phis read at the end of `block`.
    pub fn phi_sources<'a>(
        &'a self,
        function: &'a Function,
        block: BlockId,
    ) -> impl Iterator<Item = Temp> + 'a {
        [false, true].into_iter().flat_map(move |linear| {
            let index = self.edge_index(block, linear);
            let merge = function.block(block).only_succ(linear);
            let phis = merge.into_iter().flat_map(move |it| function.block(it).phis_in(linear));
            phis.filter_map(move |phi| phi.srcs.get(index)?.temp())
        })
    }

    /// Gives `temp` the next bit of its graph's open batch, unless it has one.
    fn number(&mut self, function: &Function, temp: Temp, open: &mut [usize; 2]) {
        if self.numbers[temp.index()] == NONE {
            let class = function.class(temp);
            let open = &mut open[usize::from(class.is_linear())];
            if self.batches.get(*open).is_none_or(|batch| batch.temps.len() == 64) {
                *open = self.batches.len();
                self.batches.push(Batch {
                    temps: Vec::with_capacity(64),
                    linear: class.is_linear(),
                    classes: SmallVec::new(),
                });
            }
            let Batch { temps, classes, .. } = &mut self.batches[*open];
            match classes.iter_mut().find(|(other, _)| *other == class) {
                Some((_, bits)) => *bits |= 1 << temps.len(),
                None => classes.push((class, 1 << temps.len())),
            }
            self.numbers[temp.index()] = (*open * 64 + temps.len()) as u32;
            temps.push(temp);
        }
    }

    /// Lists the events in block order, and numbers the temporaries that they use.
    fn find_events(&mut self, function: &Function, last_seen_in: &mut [u32]) -> Vec<Event> {
        let mut events = Vec::with_capacity(function.temps.len() + 2 * function.blocks.len());
        for (id, block) in function.block_ids().zip(&function.blocks) {
            let mut note = |temp: Temp, is_use: bool| {
                if std::mem::replace(&mut last_seen_in[temp.index()], id.0) != id.0 || !is_use {
                    events.push(Event { temp, block: id.0, is_use });
                }
            };
            for inst in &block.insts {
                if !inst.is_phi() {
                    inst.srcs.iter().filter_map(|it| it.temp()).for_each(|it| note(it, true));
                }
                inst.defs.iter().filter_map(|it| it.temp()).for_each(|it| note(it, false));
            }
            self.for_each_phi_source(function, id, |temp| note(temp, true));
        }
        let mut open = [usize::MAX; 2];
        for event in events.iter().filter(|event| event.is_use) {
            self.number(function, event.temp, &mut open);
        }
        events
    }

    fn effects(&self, function: &Function, events: &[Event]) -> [Effects; 2] {
        let mut graphs = [(); 2].map(|()| Effects::new(function.blocks.len()));
        // For each batch: the last block with an effect on it, and where that is in its graph's list.
        let mut latest = vec![(NONE, 0); self.batches.len()];
        for event in events {
            let number = self.numbers[event.temp.index()];
            let Some((block, place)) = latest.get_mut(number as usize / 64) else { continue };
            let effects = &mut graphs[usize::from(self.batches[number as usize / 64].linear)];
            if std::mem::replace(block, event.block) != event.block {
                *place = effects.push(event.block, Effect { batch: number / 64, uses: 0, defs: 0 });
            }
            let Effect { uses, defs, .. } = &mut effects.list[*place];
            *if event.is_use { uses } else { defs } |= 1 << (number % 64);
        }
        graphs
    }

    /// [`Liveness::phi_sources`] without its adapters, which cost more than most blocks do.
    #[inline]
    fn for_each_phi_source(&self, function: &Function, id: BlockId, mut visit: impl FnMut(Temp)) {
        for (linear, opcode) in [(false, op::P_PHI), (true, op::P_LINEAR_PHI)] {
            let Some(merge) = function.block(id).only_succ(linear) else { continue };
            for phi in function.block(merge).insts.iter().take_while(|inst| inst.is_phi()) {
                let source =
                    phi.srcs.get(self.edge_index(id, linear)).filter(|_| phi.opcode == opcode);
                source.and_then(|source| source.temp()).into_iter().for_each(&mut visit);
            }
        }
    }

    #[inline(always)]
    fn is_live_out(&self, function: &Function, id: BlockId, temp: Temp) -> bool {
        self.numbers[temp.index()] != NONE && self.is_live_in_successor(function, id, temp)
    }

    #[inline(never)]
    fn is_live_in_successor(&self, function: &Function, id: BlockId, temp: Temp) -> bool {
        let successors = function.block(id).succs_in(function.class(temp).is_linear());
        successors.iter().any(|&successor| self.is_live_in(successor, temp))
    }

    /// Walks a block backwards to set its flags and follow its demand. A stamp is twice the block,
    /// plus one if the temporary is live.
    fn mark_block(
        &self,
        function: &mut Function,
        id: BlockId,
        mut start: Demand,
        stamps: &mut [u32],
    ) -> BlockDemand {
        let mut insts = std::mem::take(&mut function.block_mut(id).insts);
        let (phis, body) = {
            let count = insts.iter().take_while(|inst| inst.is_phi()).count();
            insts.split_at_mut(count)
        };
        let (dead, live) = (id.0 * 2, id.0 * 2 + 1);
        self.for_each_phi_source(function, id, |temp| stamps[temp.index()] = live);
        // Its own phis are out of the function just now.
        if function.block(id).linear_succs.contains(&id) {
            let edges = [false, true].map(|linear| self.edge_index(id, linear));
            let own = phis.iter().filter_map(|phi| {
                phi.srcs.get(edges[usize::from(phi.opcode == op::P_LINEAR_PHI)])?.temp()
            });
            own.for_each(|temp| stamps[temp.index()] = live);
        }
        let is_live = |stamps: &mut [u32], temp: Temp| {
            let stamp = &mut stamps[temp.index()];
            if *stamp | 1 != live {
                *stamp = dead + u32::from(self.is_live_out(function, id, temp));
            }
            *stamp == live
        };
        let demand_of = |temp: Temp| Demand::of(function.class(temp), &function.subtarget);
        // Relative to the end of the block, until the start gives the base.
        let (mut demand, mut max) = (Demand::default(), Demand::default());
        for inst in body.iter_mut().rev() {
            if inst.opcode == op::P_BRANCH {
                continue;
            }
            let (after, mut is_plain) =
                (demand, !inst.has_constraints_by_table(&function.subtarget));
            for def in inst.defs.as_mut_slice() {
                is_plain &= !def.is_constrained();
                let Some(temp) = def.temp() else { continue };
                def.dead = !is_live(stamps, temp);
                stamps[temp.index()] = dead;
                if def.dead { is_plain = false } else { demand -= demand_of(temp) }
            }
            let (sources, mut kills) = (inst.srcs.as_mut_slice(), 0);
            for source in &mut *sources {
                source.kill = source.temp().is_some_and(|temp| !is_live(stamps, temp));
                kills += u32::from(source.kill);
                is_plain &= !source.fixed;
            }
            for temp in
                sources.iter().filter(|source| kills != 0 && source.kill).filter_map(|it| it.temp())
            {
                if std::mem::replace(&mut stamps[temp.index()], live) != live {
                    demand += demand_of(temp);
                }
            }
            max = max.max(if is_plain {
                after.max(demand)
            } else {
                demand + function.inst_demand(inst).peak
            });
        }
        for phi in phis {
            for def in &mut phi.defs {
                def.dead = def.temp().is_none_or(|temp| !is_live(stamps, temp));
                start += def.temp().filter(|_| !def.dead).map(demand_of).unwrap_or_default();
            }
            phi.srcs
                .iter_mut()
                .for_each(|it| it.kill = it.temp().is_some_and(|temp| !self.is_live_in(id, temp)));
        }
        function.block_mut(id).insts = insts;
        BlockDemand { start, end: start - demand, max: max + start - demand }
    }

    /// `counted` has the bits that each batch had when it was last met, and their demand.
    fn demand_of(
        &self,
        function: &Function,
        set: &[Members],
        counted: &mut [(u64, Demand)],
    ) -> Demand {
        let mut live = Demand::default();
        for members in set {
            let (known, demand) = &mut counted[members.batch as usize];
            if std::mem::replace(known, members.bits) != members.bits {
                *demand = Demand::default();
                for &(class, bits) in &self.batches[members.batch as usize].classes {
                    demand[class.file()] += class.weight(&function.subtarget)
                        * (bits & members.bits).count_ones() as i32;
                }
            }
            live += *demand;
        }
        live
    }
}
