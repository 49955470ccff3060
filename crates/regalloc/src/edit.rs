//! Inserting many instructions in one sweep.

use wavec_mir::{BlockId, Function, Inst};

/// The place before instruction `index` of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    pub block: BlockId,
    pub index: u32,
}

impl Point {
    pub fn new(block: BlockId, index: usize) -> Self {
        Point { block, index: index as u32 }
    }

    /// Where code for the edge out of `block` goes, in one of the graphs.
    pub fn end_of(function: &Function, block: BlockId, linear: bool) -> Self {
        Point::new(block, function.block(block).end_in(linear))
    }

    /// The first place at which the results of instruction `index` can be read.
    pub fn after(function: &Function, block: BlockId, index: usize) -> Self {
        let insts = &function.block(block).insts;
        Point::new(
            block,
            if insts[index].is_phi() { insts.partition_point(Inst::is_phi) } else { index + 1 },
        )
    }
}

/// Inserts each instruction at its point, keeping the order of those that share one.
pub fn insert_all(function: &mut Function, mut insertions: Vec<(Point, Inst)>) {
    insertions.sort_by_cached_key(|&(point, _)| point);
    let mut insertions = insertions.into_iter();
    while let Some(&(Point { block, .. }, _)) = insertions.as_slice().first() {
        let count = insertions.as_slice().partition_point(|(point, _)| point.block == block);
        let insts = &mut function.block_mut(block).insts;
        let capacity = insts.len() + count;
        let mut old = std::mem::replace(insts, Vec::with_capacity(capacity)).into_iter();
        let mut taken = 0;
        for (point, inst) in insertions.by_ref().take(count) {
            insts.extend(old.by_ref().take((point.index - taken) as usize));
            insts.push(inst);
            taken = point.index;
        }
        insts.extend(old);
    }
}
