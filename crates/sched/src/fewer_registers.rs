//! Orders that need fewer registers than the one a block came in.
//!
//! A node that takes registers is put off until something needs it, and one that frees registers
//! runs as soon as it can. No one rule suits every block, so a few are tried and the best is kept.

use wavec_mir::{Demand, File};

use super::region::{Kind, Node, Region};

/// How many loads may be put off while stores are checked against them.
const MOST_WAITING_LOADS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Delay {
    /// Only what adds to the demand waits for a reader.
    Growth,
    /// Everything waits for a reader, so each result is computed depth first.
    Everything,
}

/// The best order, and its peak.
pub(super) fn order(region: &Region, ample: Demand) -> (Vec<u32>, Demand) {
    let excess = |peak: Demand| {
        let over = |file| (peak[file] - ample[file]).max(0);
        // A spilt scalar costs less than a step of occupancy.
        4 * (peak[File::Vector] + super::VECTOR_MARGIN - ample[File::Vector]).max(0)
            + over(File::Scalar)
    };
    let mut best: Vec<u32> = (0..region.nodes.len() as u32).collect();
    let mut least = region.peak(&best);
    let users = Users::new(region);
    let given = best.clone();
    let delayed = |order: &[u32], delay| Orderer::new(region, &users).run(order, delay);
    let lockstep = std::cell::LazyCell::new(|| in_lockstep(region));
    let strategies: [&dyn Fn() -> Option<Vec<u32>>; 4] = [
        &|| Some(delayed(&given, Delay::Growth)),
        &|| lockstep.as_ref().map(|order| delayed(order, Delay::Growth)),
        &|| lockstep.clone(),
        &|| Some(delayed(&given, Delay::Everything)),
    ];
    for strategy in strategies {
        if excess(least) > 0
            && let Some(candidate) = strategy()
        {
            let peak = region.peak(&candidate);
            if excess(peak) < excess(least) {
                (best, least) = (candidate, peak);
            }
        }
    }
    (best, least)
}

/// Each node as late as its readers allow. Parallel chains then advance together, and what their
/// steps share dies early.
fn in_lockstep(region: &Region) -> Option<Vec<u32>> {
    let mut heights = vec![0u32; region.nodes.len()];
    // The heights of the next effect, and of the highest load since it.
    let (mut effect, mut load) = (0, 0);
    for node in (0..region.nodes.len()).rev() {
        match region.nodes[node].kind {
            Kind::Wall => return None,
            Kind::Store(_) | Kind::Ordering => {
                effect = heights[node].max(effect).max(load);
                heights[node] = effect;
            }
            Kind::Load(access, _) if !access.invariant => {
                heights[node] = heights[node].max(effect);
                load = load.max(heights[node]);
            }
            // Going past the next effect would leave the loads that it reads behind.
            Kind::Pure if heights[node] == 0 => heights[node] = effect,
            _ => {}
        }
        for producer in region.producers(node as u32) {
            // A load comes between the step before its reader and its reader's own.
            let step = match &region.nodes[producer as usize] {
                source if source.is_free => 0,
                Node { kind: Kind::Load(..), .. } => 1,
                _ => 2,
            };
            heights[producer as usize] = heights[producer as usize].max(heights[node] + step);
        }
    }
    let mut order: Vec<u32> = (0..region.nodes.len() as u32).collect();
    order.sort_by_key(|&node| std::cmp::Reverse(heights[node as usize]));
    Some(order)
}

/// The nodes that read each value.
struct Users {
    ends: Vec<u32>,
    nodes: Vec<u32>,
}

impl Users {
    fn new(region: &Region) -> Self {
        let mut total = 0;
        let start = |readers| {
            total += readers;
            total - readers
        };
        let mut ends: Vec<u32> = region.readers().into_iter().map(start).collect();
        let mut nodes = vec![0; total as usize];
        for node in 0..region.nodes.len() as u32 {
            for &value in region.reads(node) {
                nodes[ends[value as usize] as usize] = node;
                ends[value as usize] += 1;
            }
        }
        Self { ends, nodes }
    }

    fn of(&self, value: u32) -> &[u32] {
        let start = value.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.nodes[start as usize..self.ends[value as usize] as usize]
    }
}

struct Orderer<'a> {
    region: &'a Region,
    users: &'a Users,
    order: Vec<u32>,
    done: Vec<bool>,
    readers_left: Vec<u32>,
    /// Nodes that something has just made worth another look.
    candidates: Vec<u32>,
    /// Nodes from here on lie behind a wall.
    horizon: u32,
}

impl<'a> Orderer<'a> {
    fn new(region: &'a Region, users: &'a Users) -> Self {
        let count = region.nodes.len();
        Self {
            region,
            users,
            order: Vec::with_capacity(count),
            done: vec![false; count],
            readers_left: region.readers(),
            candidates: Vec::new(),
            horizon: 0,
        }
    }

    fn kind(&self, node: u32) -> Kind {
        self.region.nodes[node as usize].kind
    }

    /// Walls must have their own places in `given`.
    fn run(mut self, given: &[u32], delay: Delay) -> Vec<u32> {
        let count = self.region.nodes.len() as u32;
        let (mut waiting_loads, mut unswept) = (Vec::new(), 0);
        for &node in given {
            if node >= self.horizon {
                self.horizon = (node + 1..count)
                    .find(|&it| matches!(self.kind(it), Kind::Wall))
                    .unwrap_or(count);
                if matches!(self.kind(node), Kind::Wall) {
                    let horizon = std::mem::replace(&mut self.horizon, node);
                    (unswept..=node).for_each(|earlier| self.require(earlier));
                    (unswept, self.horizon) = (node, horizon);
                }
            }
            match self.kind(node) {
                Kind::Load(access, _) if !access.invariant => waiting_loads.push((node, access)),
                Kind::Load(..) => {}
                Kind::Pure => {
                    let is_last =
                        self.region.defines(node).all(|value| self.users.of(value).is_empty());
                    if is_last || delay == Delay::Growth && self.growth(node) <= 0 {
                        self.require(node);
                    }
                }
                kind => {
                    let crowded = waiting_loads.len() > MOST_WAITING_LOADS;
                    self.region.producers(node).for_each(|producer| self.require(producer));
                    waiting_loads.retain(|(load, access)| {
                        if crowded || kind.holds_back(access) {
                            self.require(*load);
                        }
                        !self.done[*load as usize]
                    });
                    self.require(node);
                }
            }
        }
        (unswept..count).for_each(|node| self.require(node));
        self.order
    }

    fn growth(&self, node: u32) -> i32 {
        let change = self.region.change(node, &self.readers_left);
        if change[File::Vector] != 0 { change[File::Vector] } else { change[File::Scalar] }
    }

    /// Runs a node, after whatever it needs.
    fn require(&mut self, node: u32) {
        let mut stack = smallvec::SmallVec::<[u32; 16]>::from_slice(&[node]);
        while let Some(&top) = stack.last() {
            let missing =
                self.region.producers(top).filter(|&producer| !self.done[producer as usize]);
            // The latest is most often the end of a chain, which holds least while it is computed.
            match missing.max().filter(|_| !self.done[top as usize]) {
                Some(producer) => stack.push(producer),
                None => {
                    stack.pop();
                    self.place(top);
                    self.run_what_frees();
                }
            }
        }
    }

    fn run_what_frees(&mut self) {
        while let Some(node) = self.candidates.pop() {
            let is_ready = node < self.horizon
                && matches!(self.kind(node), Kind::Pure)
                && self.region.producers(node).all(|producer| self.done[producer as usize]);
            if is_ready && !self.done[node as usize] && self.growth(node) <= 0 {
                self.place(node);
            }
        }
    }

    fn place(&mut self, node: u32) {
        if std::mem::replace(&mut self.done[node as usize], true) {
            return;
        }
        self.order.push(node);
        for &value in self.region.reads(node) {
            self.readers_left[value as usize] -= 1;
            if self.readers_left[value as usize] == 1 {
                self.candidates
                    .extend(self.users.of(value).iter().filter(|&&it| !self.done[it as usize]));
            }
        }
        for value in self.region.defines(node) {
            self.candidates.extend(self.users.of(value).iter().rev());
        }
    }
}
