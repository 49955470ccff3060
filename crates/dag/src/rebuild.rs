//! The forward sweep: copies the live nodes into a fresh arena through `get_node`, letting a
//! rewrite replace each. Combining and lowering are both such sweeps, so no node is ever changed
//! in place and none needs a list of users.

use crate::dump::describe;
use crate::rule::rule;
use crate::{BlockId, Dag, Graph, Known, Node, Op, Usage, Value};

/// How many levels of operands a fold looks through.
const FOLD_REACH: u8 = 3;

/// The arenas of a sweep, kept between sweeps and functions.
#[derive(Default)]
pub struct Rebuilder {
    pub usage: Usage,
    old: Graph,
    values: Vec<Value>,
    chains: Vec<Value>,
    /// For each old node, how many levels of users may fold differently than they did.
    changes: Vec<u8>,
}

/// One old node on its way into the new arena.
pub struct Visit<'a> {
    pub old: &'a Graph,
    pub usage: &'a Usage,
    pub value: Value,
    pub node: Node,
    /// The operands, in the new arena.
    pub args: &'a [Value],
    values: &'a [Value],
    /// Where the new chain goes on from, if a rewrite makes that differ from the new value.
    pub chain: Option<Value>,
    /// What the trace calls the rewrite.
    pub rule: &'static str,
}

impl Visit<'_> {
    /// What became of an earlier old node.
    pub fn renamed(&self, old: Value) -> Value {
        self.values[old.index()]
    }

    /// The node as it was, on the new operands.
    pub fn copy(&self, dag: &mut Dag) -> Value {
        dag.get_node(self.node.op, self.node.ty, self.args, self.node.imm, self.node.flags)
    }
}

impl Rebuilder {
    pub fn capacity(&self) -> usize {
        self.old.capacity()
    }

    /// Needs `usage` to describe `dag`.
    pub fn rebuild(
        &mut self,
        dag: &mut Dag,
        mut rewrite: impl FnMut(&mut Dag, &mut Visit) -> Option<Value>,
    ) {
        let traced = dag.values().take(if dag.trace.is_some() { usize::MAX } else { 0 });
        let before: Vec<String> = traced.map(|value| describe(dag, value)).collect();
        std::mem::swap(&mut dag.graph, &mut self.old);
        let size = self.old.node_count();
        dag.graph.reset(dag.cfg.blocks.len());
        dag.graph.nodes.reserve(size);
        dag.graph.args.reserve(self.old.args.len());
        dag.clear_sharing(size);
        for map in [&mut self.values, &mut self.chains] {
            map.clear();
            map.resize(size, Value(u32::MAX));
        }
        self.changes.clear();
        self.changes.resize(size, 0);
        let mut phis = Vec::new();
        let mut args = Vec::with_capacity(32);
        for value in self.old.values().filter(|&value| self.usage.is_live(value)) {
            let node = *self.old.node(value);
            (dag.block, dag.loc) = (node.block, node.loc);
            if node.op == Op::Phi {
                let new = self.copy_phi(dag, value, &mut phis);
                self.values[value.index()] = new;
                self.changes[value.index()] =
                    if is_alike(dag.node(new), &node) { 0 } else { FOLD_REACH };
                continue;
            }
            args.clear();
            let (all, data) = (self.old.args(value), self.old.data_args(value));
            for &chain in &all[..all.len() - data.len()] {
                if self.usage.is_live(chain) {
                    args.push(self.chains[chain.index()]);
                }
            }
            // A token factor loses its dead loads.
            let (mut change, fresh) =
                (u8::from(args.len() + data.len() != all.len()), dag.node_count());
            for arg in data {
                args.push(self.values[arg.index()]);
                change = change.max(self.changes[arg.index()]);
            }
            let (old, usage, values) = (&self.old, &self.usage, &self.values[..]);
            let mut visit =
                Visit { old, usage, value, node, args: &args, values, chain: None, rule: "" };
            let rewritten = rewrite(dag, &mut visit);
            let new = rewritten.unwrap_or_else(|| {
                if change == 0 {
                    return dag.get_again(&visit.node, visit.args);
                }
                let new = visit.copy(dag);
                // What is known of one load says nothing of an earlier twin.
                if node.op == Op::Input || node.op == Op::Load && new.index() >= fresh {
                    dag.assume(new, node.known);
                }
                new
            });
            if dag.trace.is_some() && (rewritten.is_some() || dag.op(new) != node.op) {
                let rule = if rewritten.is_some() { visit.rule } else { "fold or action" };
                dag.trace_rule(rule, &format!("{value}: {}", before[value.index()]), new);
            }
            let is_copy =
                rewritten.is_none() && new.index() == fresh && is_alike(dag.node(new), &node);
            self.changes[value.index()] =
                if is_copy { change.saturating_sub(1) } else { FOLD_REACH };
            self.chains[value.index()] = visit.chain.unwrap_or(new);
            self.values[value.index()] = new;
        }
        for phi in phis {
            let incoming = self.old.incoming(phi).iter();
            let renamed = incoming.map(|&(block, value)| (block, self.values[value.index()]));
            dag.set_incoming(self.values[phi.index()], renamed);
        }
        for block in dag.cfg.ids() {
            dag.block = block;
            args.clear();
            args.extend(self.old.exit_values(block).iter().map(|x| self.values[x.index()]));
            dag.set_exit(self.old.exit_chain(block).map(|x| self.chains[x.index()]), &args);
        }
    }

    /// Copies a phi, with what all of its values have in common if none comes round a loop.
    fn copy_phi(&self, dag: &mut Dag, phi: Value, unfinished: &mut Vec<Value>) -> Value {
        let node = self.old.node(phi);
        let incoming = self.old.incoming(phi);
        let known = |&(_, value): &(BlockId, Value)| match self.values[value.index()] {
            Value(u32::MAX) => Known::nothing(node.ty),
            value => dag.known(value),
        };
        let common = incoming.iter().map(known).reduce(Known::either);
        if let Some(bits) = common.and_then(Known::as_constant)
            && let Some(rewrite) = rule!("constant-phi", dag.constant(node.ty, bits))
        {
            return dag.fire(rewrite, Op::Phi);
        }
        let new = dag.phi(node.ty, node.divergent);
        dag.assume(new, common.map_or(node.known, |common| common.both(node.known)));
        unfinished.push(phi);
        new
    }
}

#[inline]
fn is_alike(a: &Node, b: &Node) -> bool {
    let facts = |it: &Node| (it.op, it.ty, it.block, it.divergent, it.sign_bits, it.known);
    facts(a) == facts(b)
}
