//! What is worked out once for a function: where its values live, and the order of its blocks.
//!
//! A wave always runs the earliest block at which any of its lanes waits. The order is topological
//! with each cycle kept together, and a lane that goes round a cycle waits at the cycle's end. So
//! lanes meet again at the first block that they share, and all leave a loop before an exit runs.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use wavec_ir::{Block, Const, Function, Value, ValueKind};

use crate::Result;
use crate::image::Image;
use crate::lane_modes::LaneModes;
use crate::value::Scalars;

/// A value's scalars within a lane's share of the frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slot {
    pub start: usize,
    pub count: usize,
}

pub struct Plan {
    /// For each argument, then each instruction.
    slots: Vec<Slot>,
    argument_count: usize,
    pub scalars_per_lane: usize,
    pub constants: FxHashMap<Const, Scalars>,
    /// For each block, its place in the order.
    places: Vec<u32>,
    /// For the head of a cycle, the place after the cycle's last block.
    cycle_ends: Vec<u32>,
    pub modes: LaneModes,
}

impl Plan {
    pub fn new(image: &Image<'_>, function: &Function) -> Result<Self> {
        let (places, cycle_ends) = order(function);
        let mut plan = Self {
            slots: vec![Slot::default(); function.params.len() + function.inst_count()],
            argument_count: function.params.len(),
            scalars_per_lane: 0,
            constants: FxHashMap::default(),
            places,
            cycle_ends,
            modes: LaneModes::new(image.module, function),
        };
        let arguments = function.params.iter().map(|param| param.ty).enumerate();
        for (index, ty) in arguments.chain(
            function
                .all_insts()
                .map(|inst| (function.params.len() + inst.index(), function[inst].ty)),
        ) {
            plan.slots[index] =
                Slot { start: plan.scalars_per_lane, count: image.layout(ty)?.leaves.len() };
            plan.scalars_per_lane += plan.slots[index].count;
        }
        for constant in function
            .all_insts()
            .flat_map(|inst| function.operands(inst))
            .filter_map(|operand| operand.as_const())
        {
            if let std::collections::hash_map::Entry::Vacant(entry) = plan.constants.entry(constant)
            {
                entry.insert(image.constant(constant)?);
            }
        }
        Ok(plan)
    }

    #[inline]
    pub fn slot(&self, value: Value) -> Slot {
        match value.kind() {
            ValueKind::Arg(index) => self.slots[index],
            ValueKind::Inst(inst) => self.slots[self.argument_count + inst.index()],
            ValueKind::Const(_) => Slot::default(),
        }
    }

    /// Where in the order a lane waits that takes this edge.
    pub fn waiting_place(&self, from: Block, to: Block) -> u32 {
        let place = self.places[to.index()];
        if place <= self.places[from.index()] { self.cycle_ends[to.index()] } else { place }
    }
}

enum Task {
    /// Order these strongly connected blocks.
    Component(Vec<Block>),
    EndCycle(Block),
}

/// The strongly connected parts of `blocks`, last first.
fn components(function: &Function, blocks: &[Block]) -> impl Iterator<Item = Task> + use<> {
    let mut graph = DiGraph::<Block, ()>::new();
    let nodes: FxHashMap<Block, NodeIndex> =
        blocks.iter().map(|&block| (block, graph.add_node(block))).collect();
    for block in blocks {
        for &to in function.successors(*block).iter().filter_map(|to| nodes.get(to)) {
            graph.add_edge(nodes[block], to, ());
        }
    }
    kosaraju_scc(&graph)
        .into_iter()
        .map(move |part| Task::Component(part.into_iter().map(|node| graph[node]).collect()))
}

fn order(function: &Function) -> (Vec<u32>, Vec<u32>) {
    // Of a cycle's blocks, the first that a search from the entry finds is an entrance.
    let mut found = vec![usize::MAX; function.block_count()];
    let mut reachable = vec![Block::ENTRY];
    found[0] = 0;
    for next in 0.. {
        let Some(&block) = reachable.get(next) else { break };
        for &successor in function.successors(block) {
            if found[successor.index()] == usize::MAX {
                found[successor.index()] = reachable.len();
                reachable.push(successor);
            }
        }
    }
    let (mut places, mut cycle_ends) = (vec![0; found.len()], vec![0; found.len()]);
    let mut tasks: Vec<_> = components(function, &reachable).collect();
    for place in 0.. {
        match tasks.pop() {
            None => break,
            Some(Task::EndCycle(head)) => cycle_ends[head.index()] = place,
            Some(Task::Component(mut blocks)) => {
                blocks.sort_by_key(|block| found[block.index()]);
                places[blocks[0].index()] = place;
                tasks.push(Task::EndCycle(blocks[0]));
                tasks.extend(components(function, &blocks[1..]));
            }
        }
    }
    (places, cycle_ends)
}
