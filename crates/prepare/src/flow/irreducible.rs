//! Makes the graph reducible without duplicating a block.
//!
//! Every edge into an entry of a cycle with several entries is sent to a new header instead, with a
//! number that says which entry it was meant for. The header takes over the entries' phis and ends
//! in a `switch`. Definitions still dominate their uses: a block outside the cycle that dominates
//! one entry dominates them all, and no entry dominates another.
//!
//! Needs every block to be reachable, and no two edges with the same ends.

use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};
use wavec_ir::*;

use crate::edit::{append_branch, new_phi, rename_predecessor};

pub fn add_dispatch_headers(module: &mut Module, id: FuncId) {
    // A region is a header and the other blocks of its cycle; the function is the first.
    let mut regions = vec![module[id].blocks().collect::<Vec<_>>()];
    let mut places = Vec::new();
    while let Some(region) = regions.pop() {
        let function = &module[id];
        places.resize(function.block_count(), 0);
        region.iter().enumerate().for_each(|(place, block)| places[block.index()] = place);
        let place =
            |block: Block| Some(places[block.index()]).filter(|&it| region.get(it) == Some(&block));
        let mut graph = DiGraph::<(), ()>::with_capacity(region.len(), 2 * region.len());
        let nodes: Vec<NodeIndex> = region.iter().map(|_| graph.add_node(())).collect();
        for (&from, &node) in region.iter().zip(&nodes) {
            for to in
                function.successors(from).iter().filter_map(|&to| place(to)).filter(|&to| to != 0)
            {
                graph.add_edge(node, nodes[to], ());
            }
        }
        let components = petgraph::algo::kosaraju_scc(&graph);
        let mut component_of = vec![0; region.len()];
        for (index, component) in components.iter().enumerate() {
            component.iter().for_each(|node| component_of[node.index()] = index);
        }
        for (index, cycle) in components.iter().enumerate().filter(|(_, it)| it.len() > 1) {
            let sources = |node| graph.neighbors_directed(node, petgraph::Incoming);
            let is_entry =
                |&node: &NodeIndex| sources(node).any(|it| component_of[it.index()] != index);
            let (entries, inner): (Vec<_>, Vec<_>) = cycle.iter().copied().partition(is_entry);
            let block = |node: NodeIndex| region[node.index()];
            let mut blocks: Vec<Block> = entries.iter().chain(&inner).copied().map(block).collect();
            if entries.len() > 1 {
                let edges: Vec<_> = (entries.iter().enumerate())
                    .flat_map(|(entry, &node)| sources(node).map(move |from| (block(from), entry)))
                    .collect();
                let header = dispatch(module, id, &blocks[..entries.len()], edges);
                blocks.insert(0, header);
            }
            regions.push(blocks);
        }
    }
}

/// Sends each edge, given as its source and the number of its entry, through a new header.
fn dispatch(
    module: &mut Module,
    id: FuncId,
    entries: &[Block],
    mut edges: Vec<(Block, usize)>,
) -> Block {
    let Module { consts, functions, .. } = module;
    let function = &mut functions[id.index()];
    let loc = function[function.terminator(entries[0])].loc;
    let header = function.add_block();
    let mut sources = FxHashSet::default();
    for (from, entry) in &mut edges {
        let (branch, entry) = (function.terminator(*from), entries[*entry]);
        let mut new_target = header;
        if !sources.insert(*from) {
            // A phi cannot tell two edges from one block apart.
            new_target = function.add_block();
            append_branch(function, new_target, header, loc);
            rename_predecessor(function, entry, *from, new_target);
            *from = new_target;
        }
        function
            .targets_mut(branch)
            .iter_mut()
            .filter(|to| **to == entry)
            .for_each(|to| *to = new_target);
    }

    let froms: Vec<Block> = edges.iter().map(|&(from, _)| from).collect();
    for &entry in entries {
        let phis = function.phis(entry).to_vec();
        function.retain_insts(entry, |_, data| data.op != Op::Phi);
        for phi in phis {
            let known: FxHashMap<_, _> =
                function.incoming(phi).map(|(value, from)| (from, value)).collect();
            let poison = consts.poison(function[phi].ty).into();
            let values: Vec<_> =
                froms.iter().map(|from| *known.get(from).unwrap_or(&poison)).collect();
            function.rewrite(phi, Op::Phi, &values, &froms);
            function.append(header, phi);
        }
    }
    let mut number = |entry: usize| Value::from(consts.i32(entry as i32));
    let numbers: Vec<_> = edges.iter().map(|&(from, entry)| (number(entry), from)).collect();
    let selector = new_phi(function, Type::I32, &numbers, loc);
    let operands: Vec<_> =
        [selector.into()].into_iter().chain((1..entries.len()).map(number)).collect();
    let switch = function.create(Op::Switch, Type::VOID, &operands, loc);
    function.set_targets(switch, entries);
    function.append(header, selector);
    function.append(header, switch);
    header
}
