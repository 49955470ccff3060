//! `get_node`, the only way to make a node.
//!
//! It puts the request in canonical form, makes the folds that need no knowledge of users, and
//! shares the node with an equal one in a dominating block. A new node that does not vary in its
//! loop goes to the loop's preheader.

use std::hash::Hasher;

use crate::TargetRules;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHasher};
use wavec_target::access::AddressSpace;

use crate::dump::describe;
use crate::graph::Root;
use crate::rule::{Rewrite, rule};
use crate::{
    BlockId, Cfg, Divergence, Flags, FloatMode, Graph, Interface, Known, Machine, Memory, Node, Op,
    Ty, Value, fold, known,
};

/// Marks, in the `imm` of an input, phi or result, a value that differs between lanes.
const DIVERGENT: u64 = 1 << 32;

/// Gives the legal nodes that stand for a request, or nothing if the request is legal as it is.
pub type Legaliser = fn(&mut Dag, Op, Ty, &[Value], u64, Flags) -> Option<Value>;

pub struct Dag {
    pub(crate) graph: Graph,
    pub cfg: Cfg,
    pub interface: Interface,
    pub target: TargetRules,
    pub float_mode: FloatMode,
    /// Once set, every new node is legal, whichever fold or combine asks for it.
    pub legaliser: Option<Legaliser>,
    /// The legaliser has replaced an operation, and no combine has seen what it made.
    pub has_lowered: bool,
    /// The block that new nodes are for.
    pub block: BlockId,
    /// The source-location id that new nodes get.
    pub loc: u32,
    /// If present, it gets a line for each rule that fires, which ends in `@` and the location.
    pub trace: Option<Vec<String>>,
    /// Each shareable node with its hash, so that growing the table reads no node.
    pub(crate) shared: HashTable<(u32, Value)>,
    memories: IndexSet<Memory, FxBuildHasher>,
    machines: IndexSet<Machine, FxBuildHasher>,
    /// Recent constants by a hash of their bits. An entry may be from an earlier arena.
    constants: [Value; 128],
    /// Folds make nodes, which fold in turn: this bounds the recursion.
    fold_depth: u8,
}

impl std::ops::Deref for Dag {
    type Target = Graph;

    #[inline]
    fn deref(&self) -> &Graph {
        &self.graph
    }
}

impl Dag {
    pub fn new(target: TargetRules) -> Self {
        Self {
            graph: Graph::default(),
            cfg: Cfg::default(),
            interface: Interface::default(),
            target,
            float_mode: FloatMode::default(),
            legaliser: None,
            has_lowered: false,
            block: BlockId::ENTRY,
            loc: 0,
            trace: None,
            shared: HashTable::new(),
            memories: IndexSet::default(),
            machines: IndexSet::default(),
            constants: [Value::FIRST; 128],
            fold_depth: 0,
        }
    }

    /// Empties the arenas for a function of about `size` nodes.
    pub fn start_function(&mut self, cfg: Cfg, size: usize) {
        self.graph.reset(cfg.blocks.len());
        self.graph.nodes.reserve(size);
        self.graph.args.reserve(2 * size);
        self.clear_sharing(size);
        self.memories.clear();
        self.machines.clear();
        self.cfg = cfg;
        (self.legaliser, self.has_lowered) = (None, false);
        self.interface = Interface::default();
        self.block = BlockId::ENTRY;
    }

    pub(crate) fn clear_sharing(&mut self, size: usize) {
        // Clearing costs the capacity, which a large function may have left behind.
        if (size..=8 * size + 64).contains(&self.shared.capacity()) {
            self.shared.clear();
        } else {
            self.shared = HashTable::with_capacity(size);
        }
    }

    pub fn get_node(&mut self, op: Op, ty: Ty, args: &[Value], imm: u64, flags: Flags) -> Value {
        const DEEPEST_FOLD: u8 = 24;
        let mut swapped;
        let mut args = args;
        if op.commutes() && self.rank(args[0]) < self.rank(args[1]) {
            swapped = [args[1], args[0], args[0]];
            swapped[2..args.len()].copy_from_slice(&args[2..]);
            args = &swapped[..args.len()];
        }
        if !args.is_empty() && self.fold_depth < DEEPEST_FOLD {
            self.fold_depth += 1;
            let folded = fold::fold(self, op, ty, args, imm, flags);
            self.fold_depth -= 1;
            if let Some(rewrite) = folded {
                return self.fire(rewrite, op);
            }
        }
        if let Some(legal) =
            self.legaliser.and_then(|legalise| legalise(self, op, ty, args, imm, flags))
        {
            return legal;
        }
        let (known, sign_bits) = known::analyse(self, op, ty, args, imm);
        let result = op.result_type(ty);
        if op != Op::Const
            && !op.is_chained()
            && result != Ty::TOKEN
            && let Some(bits) = known.as_constant()
            && let Some(rewrite) = rule!("all-bits-known", self.constant(result, bits))
        {
            return self.fire(rewrite, op);
        }
        let node = Node {
            op,
            ty,
            flags,
            divergent: self.diverges(op, args, imm),
            imm,
            block: self.home(op, args),
            loc: self.loc,
            result,
            sign_bits,
            known,
            first_arg: self.graph.args.len() as u32,
            arg_count: args.len() as u16,
        };
        self.share(node, args)
    }

    /// The result of a rule that applies to an `op`.
    #[inline]
    pub(crate) fn fire(&mut self, rewrite: Rewrite, op: Op) -> Value {
        if self.trace.is_some() {
            self.trace_rule(rewrite.name(), op.name(), rewrite.result);
        }
        rewrite.result
    }

    #[cold]
    pub(crate) fn trace_rule(&mut self, rule: &str, old: &str, new: Value) {
        let line = format!("{rule}: {old}  => {new}: {} @{}", describe(self, new), self.loc);
        self.trace.iter_mut().for_each(|trace| trace.push(line.clone()));
    }

    #[inline]
    pub fn constant(&mut self, ty: Ty, bits: u64) -> Value {
        let (ty, bits) = (ty.storage(), bits & ty.mask());
        let slot = (bits ^ u64::from(ty.bits()) << 20).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 57;
        let recent = self.constants[slot as usize];
        let is_it = |node: &Node| (node.op, node.ty, node.imm) == (Op::Const, ty, bits);
        if !self.graph.nodes.get(recent.index()).is_some_and(is_it) {
            self.constants[slot as usize] = self.get_node(Op::Const, ty, &[], bits, Flags::empty());
        }
        self.constants[slot as usize]
    }

    /// `get_node` for a node of an earlier arena whose operands look as they did there, so that its
    /// folds and facts would come out the same.
    #[inline]
    pub(crate) fn get_again(&mut self, node: &Node, args: &[Value]) -> Value {
        let legal =
            self.legaliser.and_then(|it| it(self, node.op, node.ty, args, node.imm, node.flags));
        legal.unwrap_or_else(|| {
            self.share(Node { first_arg: self.graph.args.len() as u32, ..*node }, args)
        })
    }

    /// Commutative operands are ordered by this, highest first, which puts constants last.
    fn rank(&self, value: Value) -> u32 {
        if matches!(self.op(value), Op::Const | Op::Undef) { 0 } else { u32::MAX - value.0 }
    }

    fn home(&self, op: Op, args: &[Value]) -> BlockId {
        if op.is_pinned() {
            return self.block;
        }
        match args.iter().map(|&arg| self.node(arg).block).max() {
            Some(needs) => self.cfg.hoisted(self.block, needs),
            None if matches!(op, Op::Const | Op::Undef | Op::Input) => BlockId::ENTRY,
            None => self.cfg.hoisted(self.block, BlockId::ENTRY),
        }
    }

    fn diverges(&self, op: Op, args: &[Value], imm: u64) -> bool {
        let from_operands =
            || args[op.is_chained().into()..].iter().any(|&arg| self.is_divergent(arg));
        match op {
            Op::Input | Op::Phi | Op::Result => imm & DIVERGENT != 0,
            Op::SetInactive => true,
            Op::Atomic | Op::BufferAtomic | Op::InverseBallot | Op::Call | Op::Asm => true,
            Op::Ballot | Op::ReadFirstLane | Op::TokenFactor => false,
            Op::Load => {
                let space = self.memory_at(imm).access.space;
                space.overlaps(AddressSpace::Scratch) || from_operands()
            }
            Op::Machine | Op::Convergent | Op::Effect | Op::Fetch => {
                match self.machine_at(imm).divergence {
                    Divergence::FromOperands => from_operands(),
                    always => always == Divergence::Always,
                }
            }
            _ => from_operands(),
        }
    }

    fn share(&mut self, node: Node, args: &[Value]) -> Value {
        let value = Value(self.graph.nodes.len() as u32);
        let has_effects = node.op.is_chained() && !self.is_simple_load(&node);
        if !has_effects && node.op != Op::Phi {
            let mut hasher = FxHasher::default();
            hasher.write_u64(node.imm ^ (node.op as u64) << 56 ^ u64::from(node.ty.bits()) << 44);
            args.iter().for_each(|arg| hasher.write_u32(arg.0));
            let hash = hasher.finish() as u32;
            let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
            let graph = &self.graph;
            let same = |&(its_hash, other): &(u32, Value)| {
                let key = |node: &Node| (node.op, node.ty, node.imm);
                its_hash == hash
                    && key(graph.node(other)) == key(&node)
                    && graph.args(other) == args
            };
            match self.shared.entry(spread(hash), same, |entry| spread(entry.0)) {
                Entry::Occupied(mut entry) => {
                    let (other, here) = (entry.get().1, self.block);
                    let mut home = graph.node(other).block;
                    let mut usable = home == here;
                    if node.op == Op::Result {
                        // An instruction defines each of its results once, wherever it has moved to.
                        (home, usable) = (graph.node(args[0]).block, true);
                    } else if !node.op.is_pinned() {
                        // What neighbouring branches both compute is computed once, before them.
                        let is_free = matches!(node.op, Op::Build | Op::Extract);
                        let above = self.cfg.common_neighbour(home, here, is_free);
                        let is_ready = |&above: &BlockId| {
                            args.iter().all(|&arg| graph.node(arg).block <= above)
                        };
                        home = above.filter(is_ready).unwrap_or(home);
                        usable = self.cfg.dominates(home, here);
                    }
                    if usable {
                        let other = &mut self.graph.nodes[other.index()];
                        (other.block, other.flags) = (home, other.flags & node.flags);
                        return entry.get().1;
                    }
                    entry.get_mut().1 = value;
                }
                Entry::Vacant(entry) => _ = entry.insert((hash, value)),
            }
        }
        self.graph.nodes.push(node);
        match *args {
            [] => {}
            [only] => self.graph.args.push(only),
            [a, b] => self.graph.args.extend([a, b]),
            _ => self.graph.args.extend_from_slice(args),
        }
        value
    }

    /// Input number `index` of the function.
    pub fn input(&mut self, index: u32, ty: Ty, divergent: bool) -> Value {
        self.get_node(Op::Input, ty, &[], numbered(index, divergent), Flags::empty())
    }

    /// Result number `index` of a call, inline assembly or machine node.
    pub fn result(&mut self, node: Value, index: u32, ty: Ty, divergent: bool) -> Value {
        self.get_node(Op::Result, ty, &[node], numbered(index, divergent), Flags::empty())
    }

    /// A phi in the current block; `set_incoming` completes it.
    pub fn phi(&mut self, ty: Ty, divergent: bool) -> Value {
        let index = self.graph.phis.len() as u32;
        self.graph.phis.push(0..0);
        self.get_node(Op::Phi, ty, &[], numbered(index, divergent), Flags::empty())
    }

    pub fn set_incoming(&mut self, phi: Value, from: impl IntoIterator<Item = (BlockId, Value)>) {
        let start = self.graph.incoming.len() as u32;
        self.graph.incoming.extend(from);
        let index = self.node(phi).imm as u32 as usize;
        self.graph.phis[index] = start..self.graph.incoming.len() as u32;
    }

    /// Ends the current block.
    pub fn set_exit(&mut self, chain: Option<Value>, values: &[Value]) {
        let start = self.graph.args.len() as u32;
        self.graph.args.extend_from_slice(values);
        let values = start..self.graph.args.len() as u32;
        self.graph.roots[self.block.index()] = Root { chain, values };
    }

    /// Records a fact that does not follow from the node's operands, such as the range of an id. It
    /// must hold for every user of the node.
    pub fn assume(&mut self, value: Value, known: Known) {
        let node = &mut self.graph.nodes[value.index()];
        if matches!(node.result, Ty::I32 | Ty::I64) && node.known.ones & known.zeros == 0 {
            node.known = node.known.both(known);
            let zeros = node.result.bits() - node.known.active_bits();
            node.sign_bits = node.sign_bits.max(zeros as u8);
        }
    }

    pub fn memory_node(&mut self, op: Op, ty: Ty, args: &[Value], memory: Memory) -> Value {
        let index = self.memories.insert_full(memory).0;
        self.get_node(op, ty, args, index as u64, Flags::empty())
    }

    /// A `Machine`, `Convergent`, `Effect` or `Fetch` node.
    pub fn machine_node(&mut self, op: Op, ty: Ty, args: &[Value], machine: Machine) -> Value {
        let index = self.machines.insert_full(machine).0;
        self.get_node(op, ty, args, index as u64, Flags::empty())
    }

    /// Whether any machine node has been made for an instruction of this format.
    pub fn has_format(&self, format: wavec_target::Format) -> bool {
        self.machines.iter().any(|it| it.opcode.info().format == format)
    }

    pub fn memory_at(&self, imm: u64) -> Memory {
        self.memories[imm as usize]
    }

    pub fn machine_at(&self, imm: u64) -> Machine {
        self.machines[imm as usize]
    }

    pub fn memory(&self, value: Value) -> Memory {
        self.memory_at(self.node(value).imm)
    }

    pub fn machine(&self, value: Value) -> Machine {
        self.machine_at(self.node(value).imm)
    }

    /// A load that is only needed if its value is.
    pub fn is_simple_load(&self, node: &Node) -> bool {
        match node.op {
            Op::Load | Op::BufferLoad => self.memory_at(node.imm).access.is_simple(),
            op => op == Op::Fetch,
        }
    }
}

fn numbered(index: u32, divergent: bool) -> u64 {
    u64::from(index) | if divergent { DIVERGENT } else { 0 }
}
