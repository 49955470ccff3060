//! The backward sweep: which nodes are live, who uses them, and which of their bits matter.

use crate::{Dag, Graph, Op, Ty, Value, low_bits};

#[derive(Clone, Copy, Default)]
struct Use {
    live: bool,
    count: u32,
    last_user: u32,
    demanded: u64,
}

#[derive(Default)]
pub struct Usage {
    nodes: Vec<Use>,
    /// The sweep has passed every node from here on.
    swept_from: usize,
    /// Nodes that a phi reached after the sweep had passed them.
    pending: Vec<Value>,
}

impl Usage {
    pub fn is_live(&self, value: Value) -> bool {
        self.nodes[value.index()].live
    }

    /// How often live nodes and exits use the value as data.
    pub fn count(&self, value: Value) -> u32 {
        self.nodes[value.index()].count
    }

    /// The node that makes the value's one use.
    pub fn sole_user(&self, value: Value) -> Option<Value> {
        let facts = self.nodes[value.index()];
        (facts.count == 1 && facts.last_user != u32::MAX).then_some(Value(facts.last_user))
    }

    /// The bits that some user depends on; for a tuple, one bit per dword.
    pub fn demanded(&self, value: Value) -> u64 {
        self.nodes[value.index()].demanded
    }

    /// Finds liveness and use counts.
    pub fn count_uses(&mut self, dag: &Dag) {
        self.nodes.clear();
        self.nodes.resize(dag.node_count(), Use::default());
        self.swept_from = dag.node_count();
        for block in dag.cfg.ids() {
            dag.exit_chain(block).into_iter().for_each(|chain| self.reach(chain));
            dag.exit_values(block).iter().for_each(|&value| self.use_whole(value, u32::MAX));
        }
        while let Some(value) = self.pending.pop().or_else(|| self.next_live()) {
            match dag.op(value) {
                Op::Phi => {
                    dag.incoming(value).iter().for_each(|&(_, x)| self.use_whole(x, value.0))
                }
                // A store comes after a load, but does not need it.
                Op::TokenFactor => (dag.args(value).iter())
                    .filter(|&&arg| !dag.is_simple_load(dag.node(arg)))
                    .for_each(|&arg| self.reach(arg)),
                op => {
                    let (chain, data) = dag.args(value).split_at(op.is_chained().into());
                    chain.iter().for_each(|&arg| self.reach(arg));
                    data.iter().for_each(|&arg| self.use_data(arg, value.0));
                }
            }
        }
    }

    #[inline]
    fn next_live(&mut self) -> Option<Value> {
        self.swept_from = self.nodes[..self.swept_from].iter().rposition(|it| it.live)?;
        Some(Value(self.swept_from as u32))
    }

    #[inline]
    fn reach(&mut self, value: Value) {
        let was_live = std::mem::replace(&mut self.nodes[value.index()].live, true);
        if value.index() >= self.swept_from && !was_live {
            self.pending.push(value);
        }
    }

    fn use_data(&mut self, value: Value, user: u32) {
        self.nodes[value.index()].count += 1;
        self.nodes[value.index()].last_user = user;
        self.reach(value);
    }

    fn use_whole(&mut self, value: Value, user: u32) {
        self.nodes[value.index()].demanded = u64::MAX;
        self.use_data(value, user);
    }

    /// Adds demanded bits to what `count_uses` found.
    pub fn find_demanded_bits(&mut self, dag: &Dag) {
        for value in dag.values().rev() {
            if !self.is_live(value) {
                continue;
            }
            let demanded = self.demanded(value) & dag.ty(value).mask();
            self.nodes[value.index()].demanded = demanded;
            for (index, &arg) in dag.data_args(value).iter().enumerate() {
                self.nodes[arg.index()].demanded |= demand(dag, value, index, demanded);
            }
        }
    }
}

/// The bits of data operand `index` that the `demanded` bits of `user` depend on.
///
/// Only constants narrow a demand. Known bits must not: each of two operands could be changed
/// on the strength of what the other was.
fn demand(dag: &Dag, user: Value, index: usize, demanded: u64) -> u64 {
    let graph: &Graph = dag;
    let node = graph.node(user);
    let (ty, bits) = (node.ty, node.ty.bits());
    let constant = |index| graph.as_constant(graph.arg(user, index));
    let and_below = low_bits(64 - demanded.leading_zeros());
    match (node.op, index) {
        (Op::Select, 0) => u64::MAX,
        (Op::Select | Op::Xor | Op::ReadFirstLane, _) | (Op::And | Op::Or, 1) => demanded,
        (Op::And, _) => demanded & constant(1).unwrap_or(u64::MAX),
        (Op::Or, _) => demanded & !constant(1).unwrap_or(0),
        (Op::Add | Op::Sub | Op::Mul, _) => and_below,
        (Op::MulU24 | Op::MulI24, _) => and_below & 0xff_ffff,
        (Op::Shl | Op::Lshr | Op::Ashr, 1) | (Op::Fshr, 2) => (bits - 1).into(),
        (Op::Shl, _) => constant(1).map_or(and_below, |k| demanded >> (k as u32 % bits)),
        (Op::Lshr, _) => constant(1).map_or(u64::MAX, |k| demanded << (k as u32 % bits)),
        (Op::Ashr, _) => {
            constant(1).map_or(u64::MAX, |k| demanded << (k as u32 % bits) | ty.sign_mask())
        }
        (Op::BfeS, 0) => match (constant(1), constant(2)) {
            (Some(offset), Some(width)) => low_bits(width as u32) << offset,
            _ => u64::MAX,
        },
        (Op::Pack, _) => demanded >> (16 * index) & 0xffff,
        (Op::Build, _) if ty == Ty::I64 => demanded >> (32 * index),
        (Op::Extract, _) if graph.ty(graph.arg(user, 0)) == Ty::I64 => demanded << (32 * node.imm),
        (Op::Extract, _) => 1 << node.imm,
        (Op::Store, 1) | (Op::BufferStore, 3) => match dag.memory(user).access.bytes {
            bytes @ ..4 => low_bits(8 * u32::from(bytes)),
            _ => u64::MAX,
        },
        (Op::FNarrow | Op::SiToF | Op::UiToF | Op::Si64ToF | Op::Ui64ToF, _)
        | (Op::FLdexp | Op::FClass, 1) => u64::MAX,
        (Op::FNeg | Op::FAbs, _) if ty == Ty::F16 => demanded,
        (op, _) if ty == Ty::F16 && !op.is_pinned() && op != Op::Machine => 0xffff,
        _ => u64::MAX,
    }
}
