//! The movable part of a block, as nodes that read and define values.

use std::ops::Range;

use wavec_mir::{BlockId, Def, Demand, File, Function, Inst};
use wavec_target::access::Access;
use wavec_target::{Flags, PhysReg, Unit, op};

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Pure,
    /// A load that only what may write its memory holds back.
    Load(Access, Unit),
    Store(Access),
    /// No memory access crosses it.
    Ordering,
    /// Nothing crosses it.
    Wall,
}

impl Kind {
    fn of(inst: &Inst) -> Self {
        match inst.access() {
            None if needs_own_rounding(inst) => {
                Kind::Load(Access { invariant: true, ..Access::default() }, Unit::Lds)
            }
            Some(access) if is_movable_load(inst) => Kind::Load(access, inst.opcode.info().unit),
            Some(access) if access.is_simple() => Kind::Store(access),
            _ if inst.opcode.has(Flags::WRITES_MODE | Flags::WRITES_EXEC) => Kind::Wall,
            // Exec is no temporary, so nothing else keeps its readers on their side.
            _ if inst.defs.iter().any(|def| def.temp().is_none() && def.reg == PhysReg::EXEC) => {
                Kind::Wall
            }
            _ if matches!(inst.opcode, op::P_CALL | op::P_SCHED_BARRIER | op::P_INLINE_ASM) => {
                Kind::Wall
            }
            _ if inst.has_effects() && !super::groups::is_hint(inst) => Kind::Ordering,
            _ => Kind::Pure,
        }
    }

    /// Whether a load with this access must stay on its side of the node.
    #[inline]
    pub fn holds_back(&self, load: &Access) -> bool {
        match self {
            Kind::Pure | Kind::Load(..) => false,
            Kind::Store(store) => store.may_alias(load),
            Kind::Ordering => !load.invariant,
            Kind::Wall => true,
        }
    }
}

/// These read LDS. Moved up like loads, they also come to stand together and share a change of mode.
pub(super) fn needs_own_rounding(inst: &Inst) -> bool {
    matches!(inst.opcode, op::V_INTERP_P1LL_F16 | op::V_INTERP_P1LV_F16 | op::V_INTERP_P2_F16)
}

pub(super) fn is_movable_load(inst: &Inst) -> bool {
    inst.access().is_some() && inst.opcode.has(Flags::LOADS) && !inst.has_effects()
}

/// One instruction, or the run from a writer of SCC to its reader.
pub(super) struct Node {
    insts: Range<u32>,
    reads: Range<u32>,
    defines: Range<u32>,
    pub kind: Kind,
    /// Its result takes the place of a source.
    pub overwrites: bool,
    /// It only names registers anew, if allocation goes well.
    pub is_free: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Value {
    /// None for a value that is there when the region starts.
    pub producer: Option<u32>,
    pub file: File,
    pub weight: i32,
    /// How many nodes read it.
    pub readers: u32,
    pub live_out: bool,
}

pub(super) struct Region {
    pub nodes: Vec<Node>,
    pub values: Vec<Value>,
    reads: Vec<u32>,
    /// What each node's results add to demand, and what each value frees after its last reader.
    gains: Vec<Demand>,
    freed: Vec<Demand>,
    pub start: Demand,
}

/// For each temporary, its value in the region that last met it.
pub(super) struct Scratch {
    values: Vec<(u32, u32)>,
    region: u32,
}

impl Scratch {
    pub fn new(function: &Function) -> Self {
        Self { values: vec![(0, 0); function.temps.len()], region: 0 }
    }
}

impl Region {
    /// `start` is the demand after the block's phis. Only whether a temporary dies somewhere in the
    /// block is taken from the kill flags, so they may be from before a reordering.
    pub fn new(function: &Function, id: BlockId, start: Demand, scratch: &mut Scratch) -> Self {
        let block = function.block(id);
        let (insts, end) = (&block.insts, block.end_of_body());
        let mut region = Self {
            nodes: Vec::with_capacity(end),
            values: Vec::with_capacity(end),
            reads: Vec::with_capacity(2 * end),
            gains: Vec::new(),
            freed: Vec::new(),
            start,
        };
        let mut first = insts.iter().take_while(|inst| inst.is_phi()).count();
        if insts[first].opcode == op::P_STARTPGM {
            region.start += function.inst_demand(&insts[first]).change;
            first += 1;
        }
        scratch.region += 1;
        while first < end {
            let mut last = first;
            let mut holds_scc = defines_scc(&insts[last]);
            while holds_scc && last + 1 < insts.len() {
                last += 1;
                let reads_scc = insts[last]
                    .srcs
                    .iter()
                    .any(|source| source.fixed && source.reg == PhysReg::SCC);
                holds_scc = !reads_scc || defines_scc(&insts[last]);
            }
            if last >= end {
                break;
            }
            region.add_node(function, insts, first..last + 1, scratch);
            first = last + 1;
        }
        region.gains = vec![Demand::default(); region.nodes.len()];
        let weigh = |value: &Value| {
            let demand = Demand::in_file(value.file, value.weight);
            if let Some(node) = value.producer.filter(|_| value.readers > 0 || value.live_out) {
                region.gains[node as usize] += demand;
            }
            if value.live_out { Demand::default() } else { demand }
        };
        region.freed = region.values.iter().map(weigh).collect();
        region
    }

    fn add_node(
        &mut self,
        function: &Function,
        insts: &[Inst],
        range: Range<usize>,
        scratch: &mut Scratch,
    ) {
        let (node, first_read) = (self.nodes.len() as u32, self.reads.len());
        let value = |temp, producer, live_out| {
            let class = function.class(temp);
            Value {
                producer,
                file: class.file(),
                weight: class.weight(&function.subtarget),
                readers: 0,
                live_out,
            }
        };
        let members = &insts[range.clone()];
        let is_own = |temp| {
            members.len() > 1
                && members.iter().flat_map(|it| &it.defs).any(|def| def.temp() == Some(temp))
        };
        for inst in members {
            for source in &inst.srcs {
                let Some(temp) = source.temp().filter(|&temp| !is_own(temp)) else { continue };
                let slot = &mut scratch.values[temp.index()];
                if slot.0 != scratch.region {
                    *slot = (scratch.region, self.values.len() as u32);
                    self.values.push(value(temp, None, true));
                }
                self.values[slot.1 as usize].live_out &= !source.kill;
                if self.reads[first_read..].iter().all(|&read| read != slot.1) {
                    self.reads.push(slot.1);
                    self.values[slot.1 as usize].readers += 1;
                }
            }
        }
        let first_def = self.values.len() as u32;
        for inst in members {
            for def in inst.defs.iter().filter(|def| def.reg != PhysReg::SCC) {
                let Some(temp) = def.temp() else { continue };
                scratch.values[temp.index()] = (scratch.region, self.values.len() as u32);
                self.values.push(value(temp, Some(node), !def.dead));
            }
        }
        let kind = match members {
            [only] => Kind::of(only),
            _ if members.iter().all(|inst| matches!(Kind::of(inst), Kind::Pure)) => Kind::Pure,
            _ => Kind::Wall,
        };
        self.nodes.push(Node {
            insts: range.start as u32..range.end as u32,
            reads: first_read as u32..self.reads.len() as u32,
            defines: first_def..self.values.len() as u32,
            kind,
            is_free: matches!(members[0].opcode, op::P_SPLIT_VECTOR | op::P_CREATE_VECTOR),
            overwrites: members[0].opcode.info().tied.is_some(),
        });
    }

    /// Where the node's instructions are in the block.
    pub fn insts(&self, node: u32) -> Range<usize> {
        let insts = &self.nodes[node as usize].insts;
        insts.start as usize..insts.end as usize
    }

    #[inline]
    pub fn reads(&self, node: u32) -> &[u32] {
        let reads = &self.nodes[node as usize].reads;
        &self.reads[reads.start as usize..reads.end as usize]
    }

    #[inline]
    pub fn defines(&self, node: u32) -> Range<u32> {
        self.nodes[node as usize].defines.clone()
    }

    #[inline]
    pub fn producers(&self, node: u32) -> impl DoubleEndedIterator<Item = u32> {
        self.reads(node).iter().filter_map(|&value| self.values[value as usize].producer)
    }

    /// Whether the node loads into part of a register, behind the load of the rest.
    #[inline]
    pub fn fills_in(&self, node: u32) -> bool {
        let node = &self.nodes[node as usize];
        node.overwrites && matches!(node.kind, Kind::Load(_, Unit::Vmem | Unit::Lds))
    }

    /// What running `node` does to demand, given how many readers each value has left.
    #[inline]
    pub fn change(&self, node: u32, readers_left: &[u32]) -> Demand {
        let dying = self.reads(node).iter().filter(|&&it| readers_left[it as usize] == 1);
        dying.fold(self.gains[node as usize], |change, &it| change - self.freed[it as usize])
    }

    /// The same, and counts `node` off the readers.
    #[inline]
    pub fn run(&self, node: u32, readers_left: &mut [u32]) -> Demand {
        let mut change = self.gains[node as usize];
        for &value in self.reads(node) {
            readers_left[value as usize] -= 1;
            if readers_left[value as usize] == 0 {
                change -= self.freed[value as usize];
            }
        }
        change
    }

    pub fn readers(&self) -> Vec<u32> {
        self.values.iter().map(|value| value.readers).collect()
    }

    /// The demand after each node of `order`.
    pub fn profile(&self, order: impl Iterator<Item = u32>) -> impl Iterator<Item = Demand> {
        let (mut readers_left, mut demand) = (self.readers(), self.start);
        order.map(move |node| {
            demand += self.run(node, &mut readers_left);
            demand
        })
    }

    pub fn peak(&self, order: &[u32]) -> Demand {
        self.profile(order.iter().copied()).fold(self.start, Demand::max)
    }

    /// Puts the block's instructions in the order of their nodes. Returns whether any moved.
    pub fn apply(&self, order: &[u32], function: &mut Function, id: BlockId) -> bool {
        if order.is_sorted() {
            return false;
        }
        let first = self.nodes[0].insts.start;
        let sources = order.iter().flat_map(|&node| self.nodes[node as usize].insts.clone());
        let mut sources: Vec<u32> = sources.map(|position| position - first).collect();
        let insts = &mut function.block_mut(id).insts[first as usize..];
        // Follows each cycle of the permutation.
        for start in 0..sources.len() {
            let mut at = start;
            loop {
                let from = std::mem::replace(&mut sources[at], at as u32) as usize;
                if from == start || from == at {
                    break;
                }
                insts.swap(at, from);
                at = from;
            }
        }
        true
    }
}

fn defines_scc(inst: &Inst) -> bool {
    inst.defs.iter().any(|def: &Def| def.fixed && def.reg == PhysReg::SCC)
}
