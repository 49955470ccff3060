//! How many registers the linear VGPRs need at each point.
//!
//! They take the top of the VGPRs, in a range that grows down into the ordinary ones and shrinks
//! again. A write to all lanes would destroy what the lanes that wait elsewhere keep in a register,
//! so the range changes only in *cuts*: blocks that the whole wave runs, once. Between two cuts it
//! has the size that the most demanding block there needs. In a function that follows the calling
//! convention, which saves these registers, it never changes.

use wavec_mir::*;

use crate::budget::Budget;
use crate::edit::Point;

pub struct LinearRange {
    /// For a cut, the size that each instruction needs; its last entry holds until the next cut.
    /// Any other block has one entry. Empty if the range never changes.
    needs: Vec<Vec<u32>>,
    is_cut: Vec<bool>,
    /// The registers that the range may grow to.
    pub most: u32,
}

fn find_cuts(function: &Function) -> Vec<bool> {
    // How many more edges pass over each block than over the one before.
    let mut changes = vec![0i32; function.blocks.len() + 1];
    for (id, block) in function.block_ids().zip(&function.blocks) {
        for &next in block.logical_succs.iter().chain(&block.linear_succs) {
            let (first, end) = if next > id { (id.0 + 1, next.0) } else { (next.0, id.0 + 1) };
            changes[first as usize] += 1;
            changes[end as usize] -= 1;
        }
    }
    let mut passing = 0;
    let is_cut = |(block, change): (&Block, i32)| {
        passing += change;
        block.logical && passing == 0
    };
    function.blocks.iter().zip(changes).map(is_cut).collect()
}

impl LinearRange {
    pub fn new(function: &Function, liveness: &Liveness, budget: &Budget) -> Self {
        let most = budget.registers(File::LinearVector).len();
        if most == 0 || budget.follows_convention || budget.is_retry() {
            return LinearRange { needs: Vec::new(), is_cut: Vec::new(), most };
        }
        let is_cut = find_cuts(function);
        let size = |demand: Demand| {
            let demand = demand[File::LinearVector] as u32;
            let step = if function.subtarget.needs_aligned_vgprs() { 2 } else { 1 };
            most - (most - demand) / step * step
        };
        let mut needs = vec![Vec::new(); is_cut.len()];
        let mut next_cut = is_cut.len();
        for id in function.block_ids().rev().filter(|id| is_cut[id.index()]) {
            let between = id.index() + 1..next_cut;
            let blocks = between.clone().map(|it| liveness.demand(BlockId(it as u32)).max);
            let phis = (next_cut < is_cut.len()).then(|| liveness.demand(BlockId(next_cut as u32)));
            let onward = blocks.chain(phis.map(|it| it.start)).map(size).max().unwrap_or(0);
            between.for_each(|block| needs[block].push(onward));
            let mut demand = liveness.demand(id).start;
            let mut own: Vec<u32> = (function.block(id).insts.iter())
                .map(|inst| {
                    let effect =
                        if inst.is_phi() { Default::default() } else { function.inst_demand(inst) };
                    demand += effect.change;
                    size(demand - effect.change + effect.peak)
                })
                .collect();
            own.last_mut().into_iter().for_each(|last| *last = onward.max(*last));
            if next_cut > id.index() + 1 {
                let last = own.last().copied().unwrap_or(onward);
                needs[id.index() + 1..next_cut].iter_mut().for_each(|it| it[0] = last);
            }
            (needs[id.index()], next_cut) = (own, id.index());
        }
        LinearRange { needs, is_cut, most }
    }

    #[inline]
    pub fn changes_in(&self, block: BlockId) -> bool {
        self.is_cut.get(block.index()) == Some(&true)
    }

    /// The least size at an instruction.
    #[inline]
    pub fn need(&self, point: Point) -> u32 {
        let needs = self.needs.get(point.block.index());
        needs.and_then(|it| it.get(point.index as usize).or(it.last())).map_or(self.most, |&it| it)
    }

    /// The size as a block is entered, before its phis are placed.
    pub fn on_entry(&self, block: BlockId) -> u32 {
        match block.0.checked_sub(1) {
            Some(before) => self.need(Point { block: BlockId(before), index: u32::MAX }),
            None => self.need(Point { block, index: 0 }),
        }
    }

    /// The most demand at any point, where the registers that the range leaves count as if they
    /// were not needed.
    pub fn net_demand(&self, function: &Function, liveness: &Liveness) -> Demand {
        if self.needs.is_empty() {
            return liveness.max_demand();
        }
        let mut most = 0;
        for id in function.block_ids() {
            let block = liveness.demand(id);
            let mut demand = block.start[File::Vector];
            let peak = if self.changes_in(id) { demand } else { block.max[File::Vector] };
            most = most.max(peak + self.on_entry(id) as i32);
            let insts = function.block(id).insts.iter().enumerate();
            for (index, inst) in insts.filter(|(_, inst)| self.changes_in(id) && !inst.is_phi()) {
                let (effect, need) = (function.inst_demand(inst), self.need(Point::new(id, index)));
                most = most.max(demand + effect.peak[File::Vector] + need as i32);
                demand += effect.change[File::Vector];
            }
        }
        let mut demand = liveness.max_demand();
        demand[File::Vector] = most - self.most as i32;
        demand
    }
}
