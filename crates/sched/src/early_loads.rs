//! Moves each load up, with the arithmetic of its address, for as long as registers are free.
//!
//! A load that moves gets a *slot*: the node that it comes before. Within a slot, loads wait for
//! the loads that they depend on by level, and those of one level stand together as a clause.

use std::ops::Range;

use smallvec::SmallVec;
use wavec_mir::{Demand, File};
use wavec_target::Unit;
use wavec_target::access::Access;

use super::region::{Kind, Region};

/// The most address arithmetic that moves with one load.
const LONGEST_SLICE: usize = 40;

/// Going further up than this many nodes hides no more latency.
fn reach(unit: Unit) -> u32 {
    if unit == Unit::Lds { 96 } else { 384 }
}

/// Sorts nodes into their new order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    slot: u32,
    /// In threes: scalar loads that are ready, arithmetic, and the other loads. Last of all for a node
    /// that has not moved.
    level: u16,
    node: u32,
}

const UNMOVED: u16 = u16::MAX;

struct Mover<'a> {
    region: &'a Region,
    budget: Demand,
    places: Vec<Place>,
    /// The demand after each node that has not moved.
    demands: Vec<Demand>,
    was_cramped: bool,
    /// For a load, the other one whose result shares a tuple with its own.
    partners: Vec<Option<u32>>,
}

pub(super) struct Order {
    pub nodes: Vec<u32>,
    /// More vector registers would have let a load go further.
    pub was_cramped: bool,
}

pub(super) fn order(region: &Region, mut budget: Demand) -> Order {
    // Results of several sizes leave gaps, and closing one would wait for the loads that it moves.
    let sizes = (0..region.nodes.len() as u32)
        .filter(|&node| {
            matches!(region.nodes[node as usize].kind, Kind::Load(_, Unit::Vmem | Unit::Lds))
        })
        .flat_map(|node| region.defines(node))
        .fold(0u64, |sizes, value| sizes | 1 << region.values[value as usize].weight);
    if sizes > 2 {
        let has_wide_tuples = region.values.iter().any(|value| value.weight >= 8);
        let spread =
            if has_wide_tuples { budget[File::Vector] } else { budget[File::Vector].min(128) };
        budget[File::Vector] -= spread / if sizes.count_ones() > 1 { 8 } else { 16 };
    }
    let nodes = 0..region.nodes.len() as u32;
    let mut mover = Mover {
        region,
        budget,
        places: nodes.clone().map(|node| Place { slot: node, level: UNMOVED, node }).collect(),
        demands: region.profile(nodes.clone()).collect(),
        was_cramped: false,
        partners: partners(region),
    };
    for node in nodes {
        if let Kind::Load(access, unit) = region.nodes[node as usize].kind {
            mover.raise(node, &access, node.saturating_sub(reach(unit)));
        }
    }
    mover.places.sort();
    Order {
        nodes: mover.places.iter().map(|place| place.node).collect(),
        was_cramped: mover.was_cramped,
    }
}

/// Pairs the loads that make a matrix operand of 8 registers or more. Empty if there are none.
fn partners(region: &Region) -> Vec<Option<u32>> {
    let mut partners = Vec::new();
    let is_wide = |&node: &u32| {
        region.nodes[node as usize].is_free
            && region.defines(node).any(|it| region.values[it as usize].weight >= 8)
    };
    let source = |node: u32| match region.nodes[node as usize].is_free {
        true => region.producers(node).next().unwrap_or(node),
        false => node,
    };
    for tuple in (0..region.nodes.len() as u32).filter(is_wide) {
        let mut loads: SmallVec<[u32; 8]> = region.producers(tuple).map(source).collect();
        loads.dedup();
        let is_load = |&it: &u32| {
            matches!(region.nodes[it as usize].kind, Kind::Load(_, Unit::Vmem | Unit::Lds))
        };
        if let [first, second] = loads[..]
            && loads.iter().all(is_load)
        {
            partners.resize(region.nodes.len(), None);
            (partners[first as usize], partners[second as usize]) = (Some(second), Some(first));
        }
    }
    partners
}

/// A load and the arithmetic that moves with it.
#[derive(Default)]
struct Slice {
    nodes: SmallVec<[u32; 8]>,
    /// The nodes above that the slice reads, in order.
    needs: SmallVec<[u32; 8]>,
    /// The highest slot that the moved nodes which it reads allow.
    floor: u32,
    /// What it adds to the demand at each node that it passes.
    cost: Demand,
}

impl Mover<'_> {
    fn raise(&mut self, load: u32, access: &Access, highest: u32) {
        let mut slice = Slice { floor: highest, ..Slice::default() };
        self.take(&mut slice, load);
        // The whole tuple needs its registers from its first load on.
        if let Some(partner) = self.partners.get(load as usize).copied().flatten() {
            let weight = |node| self.region.values[self.region.defines(node).start as usize].weight;
            if partner < load {
                slice.floor = slice.floor.max(self.places[partner as usize].slot);
                slice.cost[File::Vector] -= weight(load);
            } else {
                slice.cost[File::Vector] += weight(partner);
            }
        }
        let mut slot = load;
        while slot > slice.floor {
            let needed = slice.needs.last().copied().filter(|&it| it >= slice.floor);
            slot = self.pass(needed.map_or(slice.floor, |it| it + 1)..slot, slice.cost, access);
            let Some(above) = needed.filter(|&it| it + 1 == slot) else { break };
            let is_pure = matches!(self.region.nodes[above as usize].kind, Kind::Pure);
            if !is_pure || slice.nodes.len() >= LONGEST_SLICE {
                break;
            }
            slice.needs.pop();
            self.take(&mut slice, above);
            slot = above;
        }
        for &node in slice.nodes.iter().rev() {
            let neighbours = self.region.producers(node).map(|it| self.places[it as usize]);
            let after =
                neighbours.filter(|place| place.slot == slot).map(|place| place.level).max();
            // What reads a load goes to the next three.
            let first = after
                .map_or(0, |level| (level.min(UNMOVED - 8) / 3 + u16::from(level % 3 != 1)) * 3);
            let level = match self.region.nodes[node as usize].kind {
                Kind::Load(_, Unit::Smem) if after.is_none() => first,
                Kind::Pure => first + 1,
                _ => first + 2,
            };
            self.places[node as usize] = Place { slot, level, node };
        }
    }

    /// Carries `cost` up past as many of `nodes` as allow it, and gives the last one passed.
    fn pass(&mut self, nodes: Range<u32>, cost: Demand, access: &Access) -> u32 {
        let [most_vectors, most_scalars] = [File::Vector, File::Scalar]
            .map(|file| if cost[file] > 0 { self.budget[file] - cost[file] } else { i32::MAX });
        let (mut slot, range) = (nodes.end, nodes.start as usize..nodes.end as usize);
        let kinds = self.region.nodes[range.clone()].iter().map(|node| &node.kind);
        for (demand, kind) in self.demands[range].iter_mut().zip(kinds).rev() {
            let is_cramped = demand[File::Vector] > most_vectors;
            if is_cramped || demand[File::Scalar] > most_scalars || kind.holds_back(access) {
                self.was_cramped |= is_cramped;
                break;
            }
            *demand += cost;
            slot -= 1;
        }
        slot
    }

    fn take(&self, slice: &mut Slice, node: u32) {
        let region = self.region;
        let mut results = Demand::default();
        for index in region.defines(node) {
            let value = &region.values[index as usize];
            let inside =
                slice.nodes.iter().filter(|&&it| region.reads(it).contains(&index)).count();
            if slice.nodes.is_empty() && region.nodes[node as usize].overwrites {
                continue;
            } else if value.live_out || inside < value.readers as usize {
                slice.cost[value.file] += value.weight;
            } else if slice.nodes.len() == 1 {
                results[value.file] += value.weight;
            }
        }
        // The addresses of a clause are all live before its first load.
        slice.cost = slice.cost.max(results);
        slice.nodes.push(node);
        for producer in region.producers(node) {
            match self.places[producer as usize] {
                Place { level: UNMOVED, .. } => {
                    if let Err(position) = slice.needs.binary_search(&producer) {
                        slice.needs.insert(position, producer);
                    }
                }
                moved => slice.floor = slice.floor.max(moved.slot),
            }
        }
    }
}
