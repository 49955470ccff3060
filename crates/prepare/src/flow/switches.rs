//! Lowers each `switch` to compares: a balanced tree, with short chains for leaves.
//!
//! Needs a tidied function: each switch has two different targets that are not dead ends.

use wavec_ir::*;

use super::tidy::is_dead_end;

const MAX_CHAIN: usize = 3;

/// Consecutive case values with one target.
#[derive(Clone, Copy)]
struct Cluster {
    first: Value,
    /// How far the last value is from the first.
    span: u128,
    target: Block,
}

struct Lowering<'m> {
    b: Builder<'m>,
    tested: Value,
    default: Block,
    /// Each new edge into one of the switch's targets: target, then source.
    edges: Vec<(Block, Block)>,
}

pub fn lower(module: &mut Module, id: FuncId) {
    let mut skipped_targets = false;
    for block in module[id].blocks() {
        let switch = module[id].terminator(block);
        if module[id][switch].op == Op::Switch {
            skipped_targets |= lower_switch(module, id, switch);
        }
    }
    if skipped_targets {
        let cfg = analysis::Cfg::new(&module[id]);
        let reached: Vec<Block> = module[id].blocks().filter(|&it| cfg.is_reachable(it)).collect();
        module[id].renumber_blocks(&reached);
    }
}

fn clusters(module: &Module, function: &Function, switch: Inst, default: Block) -> Vec<Cluster> {
    let number = |value: Value| module.consts.as_uint(value.as_const()?);
    let cases = function.operands(switch).iter().zip(function.targets(switch)).skip(1);
    let mut clusters: Vec<_> = cases
        .filter(|&(_, &target)| target != default && !is_dead_end(function, target))
        .map(|(&first, &target)| Cluster { first, span: 0, target })
        .collect();
    clusters.sort_by_cached_key(|cluster| number(cluster.first));
    clusters.dedup_by(|next, cluster| {
        let distance = number(next.first).zip(number(cluster.first)).map(|(a, b)| a - b);
        let extends = next.target == cluster.target && distance == Some(cluster.span + 1);
        cluster.span += u128::from(extends);
        extends
    });
    clusters
}

/// Returns whether an edge to a dead end was dropped.
fn lower_switch(module: &mut Module, id: FuncId, switch: Inst) -> bool {
    let function = &module[id];
    let InstData { block, loc, .. } = function[switch];
    let (tested, targets) = (function.operands(switch)[0], function.targets(switch));
    let is_live = |target: &Block| !is_dead_end(function, *target);
    let default = targets.iter().copied().find(is_live).unwrap_or(targets[0]);
    let skips_targets = !targets.iter().all(is_live);
    let clusters = clusters(module, function, switch, default);
    let is_sorted = module.types.bits(module.value_type(function, tested)) <= 128;

    module[id].pop_inst(block);
    let mut b = Builder::at_end_of(module, id, block);
    b.set_loc(loc);
    let mut lowering = Lowering { b, tested, default, edges: Vec::new() };
    if is_sorted {
        lowering.tree(&clusters)
    } else {
        lowering.chain(&clusters)
    }

    let mut edges = lowering.edges;
    let function = &mut module[id];
    edges.sort_unstable();
    for group in edges.chunk_by(|a, b| a.0 == b.0) {
        for phi in function.phis(group[0].0).to_vec() {
            let Some(value) = function.incoming_from(phi, block) else { continue };
            function.retain_incoming(phi, |_, from| from != block);
            group.iter().for_each(|&(_, from)| function.add_incoming(phi, value, from));
        }
    }
    skips_targets
}

impl Lowering<'_> {
    fn tree(&mut self, clusters: &[Cluster]) {
        if clusters.len() <= MAX_CHAIN {
            return self.chain(clusters);
        }
        let (low, high) = clusters.split_at(clusters.len() / 2);
        let is_low = self.b.icmp(IntPredicate::Ult, self.tested, high[0].first);
        let blocks = [self.b.add_block(), self.b.add_block()];
        self.b.cond_br(is_low, blocks[0], blocks[1]);
        for (block, half) in blocks.into_iter().zip([low, high]) {
            self.b.switch_to(block);
            self.tree(half);
        }
    }

    fn chain(&mut self, clusters: &[Cluster]) {
        let b = &mut self.b;
        for (index, cluster) in clusters.iter().enumerate() {
            let matches = if cluster.span == 0 {
                b.icmp(IntPredicate::Eq, self.tested, cluster.first)
            } else {
                let distance = b.sub(self.tested, cluster.first);
                let span = b.int(b.type_of(distance), cluster.span as i128);
                b.icmp(IntPredicate::Ule, distance, span)
            };
            self.edges.push((cluster.target, b.block()));
            if index + 1 == clusters.len() {
                b.cond_br(matches, cluster.target, self.default);
            } else {
                let next = b.add_block();
                b.cond_br(matches, cluster.target, next);
                b.switch_to(next);
            }
        }
        if clusters.is_empty() {
            b.br(self.default);
        }
        self.edges.push((self.default, b.block()));
    }
}
