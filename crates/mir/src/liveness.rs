//! Which temporaries are live where, each on its own CFG, and the register demand that follows.
//!
//! Only temporaries that cross a block's edge are numbered. They are pushed up the graph from their
//! uses in batches of 64, one bit each, and a block keeps just the batches that are live in it. Time
//! and space so follow the live sets' sizes over 64, not blocks times temporaries. A temporary may
//! have several definitions, as it does after spilling.

use smallvec::SmallVec;
use wavec_target::op;

use crate::{BlockId, Demand, Function, RegClass, Temp};

const NONE: u32 = u32::MAX;

/// Pairs of a temporary's number and a block.
type Events = Vec<(u32, u32)>;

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
    /// The bits of each class.
    classes: SmallVec<[(RegClass, u64); 4]>,
}

/// Some members of one batch, in one block.
#[derive(Clone, Copy, Debug)]
struct Members {
    block: u32,
    batch: u32,
    linear: bool,
    bits: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Liveness {
    /// For a temporary that crosses an edge, 64 times its batch plus its bit.
    numbers: Vec<u32>,
    batches: Vec<Batch>,
    /// Sorted by block, then by batch.
    live_in: Vec<Members>,
    block_starts: Vec<u32>,
    /// Each block's place among the predecessors of its last logical and linear successor.
    edge_indices: Vec<[u32; 2]>,
    demands: Vec<BlockDemand>,
    max: Demand,
}

/// Gives the latest block first, so that bits gather before they move up together.
struct BlockQueue {
    words: Vec<u64>,
    /// The last word that may be in use.
    top: usize,
    len: usize,
}

impl BlockQueue {
    fn new(blocks: usize) -> Self {
        BlockQueue { words: vec![0; blocks.div_ceil(64)], top: 0, len: 0 }
    }

    #[inline]
    fn push(&mut self, block: u32) {
        let (index, bit) = (block as usize / 64, 1 << (block % 64));
        self.top = if self.len == 0 { index } else { self.top.max(index) };
        self.len += usize::from(self.words[index] & bit == 0);
        self.words[index] |= bit;
    }

    #[inline]
    fn pop(&mut self) -> Option<usize> {
        self.len = self.len.checked_sub(1)?;
        while self.words[self.top] == 0 {
            self.top -= 1;
        }
        let bit = self.words[self.top].ilog2();
        self.words[self.top] ^= 1 << bit;
        Some(self.top * 64 + bit as usize)
    }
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
        if function.blocks.len() > 1 {
            let (uses, defs) = liveness.find_uses_and_defs(function, &mut stamps);
            liveness.propagate(function, uses, defs);
            stamps.fill(NONE);
        }
        liveness.index_by_block(function.blocks.len());
        let mut counted = vec![(0, Demand::default()); liveness.batches.len()];
        for block in function.block_ids() {
            let start = liveness.demand_in(function, block, &mut counted);
            let demand = liveness.mark_block(function, block, start, &mut stamps);
            liveness.max = liveness.max.max(demand.max);
            liveness.demands.push(demand);
        }
        liveness
    }

    /// The temporaries that are live at the start of a block, without its phis' results.
    pub fn live_in(&self, block: BlockId) -> impl Iterator<Item = Temp> {
        self.live_in_on(block, false).chain(self.live_in_on(block, true))
    }

    /// Those of [`Liveness::live_in`] that live on one of the graphs.
    pub fn live_in_on(&self, block: BlockId, linear: bool) -> impl Iterator<Item = Temp> {
        self.members(block).iter().filter(move |it| it.linear == linear).flat_map(|members| {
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
        let members = self.members(block);
        number != NONE
            && (members.binary_search_by_key(&(number / 64), |members| members.batch))
                .is_ok_and(|index| members[index].bits >> (number % 64) & 1 != 0)
    }

    /// Whether the same temporaries of one graph are live into both blocks.
    pub fn has_same_live_in(&self, a: BlockId, b: BlockId, linear: bool) -> bool {
        let sets = |block| {
            self.members(block)
                .iter()
                .filter(|it| it.linear == linear)
                .map(|it| (it.batch, it.bits))
        };
        a == b || sets(a).eq(sets(b))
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

    #[inline]
    fn members(&self, block: BlockId) -> &[Members] {
        let starts = &self.block_starts[block.index()..];
        &self.live_in[starts[0] as usize..starts[1] as usize]
    }

    /// Gives `temp` the next bit of its graph's open batch, unless it has one.
    fn number(&mut self, function: &Function, temp: Temp, open: &mut [usize; 2]) -> u32 {
        if self.numbers[temp.index()] == NONE {
            let class = function.class(temp);
            let open = &mut open[usize::from(class.is_linear())];
            if self.batches.get(*open).is_none_or(|batch| batch.temps.len() == 64) {
                *open = self.batches.len();
                self.batches.push(Batch { temps: Vec::with_capacity(64), ..Batch::default() });
            }
            let Batch { temps, classes } = &mut self.batches[*open];
            match classes.iter_mut().find(|(other, _)| *other == class) {
                Some((_, bits)) => *bits |= 1 << temps.len(),
                None => classes.push((class, 1 << temps.len())),
            }
            self.numbers[temp.index()] = (*open * 64 + temps.len()) as u32;
            temps.push(temp);
        }
        self.numbers[temp.index()]
    }

    /// Lists the uses that no def in their block precedes, and the defs of those temporaries.
    fn find_uses_and_defs(
        &mut self,
        function: &Function,
        last_seen_in: &mut [u32],
    ) -> (Events, Events) {
        let (mut uses, mut defs) =
            (Vec::with_capacity(function.blocks.len()), Vec::with_capacity(function.temps.len()));
        for (id, block) in function.block_ids().zip(&function.blocks) {
            let mut read = |temp: Temp, last_seen_in: &mut [u32]| {
                if std::mem::replace(&mut last_seen_in[temp.index()], id.0) != id.0 {
                    uses.push((temp.0, id.0));
                }
            };
            for inst in &block.insts {
                if !inst.is_phi() {
                    inst.srcs
                        .iter()
                        .filter_map(|it| it.temp())
                        .for_each(|it| read(it, last_seen_in));
                }
                for temp in inst.defs.iter().filter_map(|def| def.temp()) {
                    last_seen_in[temp.index()] = id.0;
                    defs.push((temp.0, id.0));
                }
            }
            self.for_each_phi_source(function, id, |temp| read(temp, last_seen_in));
        }
        let mut open = [usize::MAX; 2];
        uses.iter_mut().for_each(|(it, _)| *it = self.number(function, Temp(*it), &mut open));
        defs.retain_mut(|(it, _)| {
            *it = self.numbers[*it as usize];
            *it != NONE
        });
        (uses, defs)
    }

    fn propagate(&mut self, function: &Function, mut uses: Events, mut defs: Events) {
        uses.sort_unstable_by_key(|&(number, _)| number / 64);
        defs.sort_unstable_by_key(|&(number, _)| number / 64);
        let mut defs = &defs[..];
        let blocks = function.blocks.len();
        let (mut live, mut defined) = (vec![0u64; blocks], vec![0u64; blocks]);
        let (mut queue, mut touched) = (BlockQueue::new(blocks), Vec::new());
        for uses in uses.chunk_by(|a, b| a.0 / 64 == b.0 / 64) {
            let batch = uses[0].0 / 64;
            let linear = self.batches[batch as usize].classes[0].0.is_linear();
            let own_defs;
            (own_defs, defs) = defs.split_at(defs.partition_point(|def| def.0 / 64 <= batch));
            own_defs
                .iter()
                .for_each(|&(number, block)| defined[block as usize] |= 1 << (number % 64));
            let mut add = |block: u32, bits: u64, live: &mut [u64], queue: &mut BlockQueue| {
                let old = live[block as usize];
                if bits & !old != 0 {
                    live[block as usize] |= bits;
                    touched.extend((old == 0).then_some(block));
                    queue.push(block);
                }
            };
            uses.iter()
                .for_each(|&(number, block)| add(block, 1 << (number % 64), &mut live, &mut queue));
            while let Some(block) = queue.pop() {
                for pred in function.blocks[block].preds_in(linear) {
                    add(pred.0, live[block] & !defined[pred.index()], &mut live, &mut queue);
                }
            }
            for block in touched.drain(..) {
                self.live_in.push(Members {
                    block,
                    batch,
                    linear,
                    bits: std::mem::take(&mut live[block as usize]),
                });
            }
            own_defs.iter().for_each(|&(_, block)| defined[block as usize] = 0);
        }
    }

    fn index_by_block(&mut self, blocks: usize) {
        let mut starts = vec![0u32; blocks + 1];
        self.live_in.iter().for_each(|members| starts[members.block as usize] += 1);
        (0..blocks).for_each(|block| starts[block + 1] += starts[block]);
        let unsorted = self.live_in.clone();
        for &members in unsorted.iter().rev() {
            starts[members.block as usize] -= 1;
            self.live_in[starts[members.block as usize] as usize] = members;
        }
        self.block_starts = starts;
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

    fn is_live_out(&self, function: &Function, id: BlockId, temp: Temp) -> bool {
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
                let crosses = self.numbers[temp.index()] != NONE;
                *stamp = dead + u32::from(crosses && self.is_live_out(function, id, temp));
            }
            *stamp == live
        };
        let demand_of = |temp: Temp| Demand::of(function.class(temp), &function.subtarget);
        // Relative to the end of the block, until the start gives the base.
        let (mut demand, mut max) = (Demand::default(), Demand::default());
        for inst in body.iter_mut().rev() {
            let (after, mut is_plain) = (demand, !inst.has_constraints(&function.subtarget));
            for def in inst.defs.as_mut_slice() {
                let Some(temp) = def.temp() else { continue };
                def.dead = !is_live(stamps, temp);
                stamps[temp.index()] = dead;
                if def.dead { is_plain = false } else { demand -= demand_of(temp) }
            }
            let (sources, mut kills) = (inst.srcs.as_mut_slice(), 0);
            for source in &mut *sources {
                source.kill = source.temp().is_some_and(|temp| !is_live(stamps, temp));
                kills += u32::from(source.kill);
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
    fn demand_in(&self, function: &Function, id: BlockId, counted: &mut [(u64, Demand)]) -> Demand {
        let mut live = Demand::default();
        for members in self.members(id) {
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
