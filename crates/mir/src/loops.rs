//! The loops of one CFG as ranges of blocks, and instructions numbered in layout order.

use crate::{Block, BlockId, Function};

impl Block {
    /// How often it is taken to run.
    pub fn frequency(&self) -> u64 {
        1 << (3 * self.loop_depth.min(12))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: BlockId,
    pub latch: BlockId,
    pub parent: Option<usize>,
    pub is_innermost: bool,
}

#[derive(Clone, Debug)]
pub struct Loops {
    /// Outer loops come before those inside them.
    pub all: Vec<Loop>,
    innermost: Vec<Option<u32>>,
    /// The position of each block's first instruction, and then the count of all.
    starts: Vec<u32>,
}

impl Loops {
    pub fn new(function: &Function, linear: bool) -> Self {
        let blocks = function.blocks.len();
        let (mut all, mut innermost) = (Vec::<Loop>::new(), Vec::with_capacity(blocks));
        let (mut starts, mut position, mut current) =
            (Vec::with_capacity(blocks + 1), 0, None::<usize>);
        for (id, block) in function.block_ids().zip(&function.blocks) {
            while let Some(ended) = current.filter(|&it| all[it].latch < id) {
                current = all[ended].parent;
            }
            if let Some(&latch) = block.preds_in(linear).last().filter(|&&last| last >= id) {
                current.iter().for_each(|&parent| all[parent].is_innermost = false);
                all.push(Loop { header: id, latch, parent: current, is_innermost: true });
                current = Some(all.len() - 1);
            }
            innermost.push(current.map(|it| it as u32));
            starts.push(position);
            position += block.insts.len() as u32;
        }
        starts.push(position);
        Loops { all, innermost, starts }
    }

    /// The number of the innermost loop around `block`.
    pub fn around(&self, block: BlockId) -> Option<usize> {
        self.innermost[block.index()].map(|it| it as usize)
    }

    pub fn start(&self, block: BlockId) -> u32 {
        self.starts[block.index()]
    }

    pub fn end(&self, block: BlockId) -> u32 {
        self.starts[block.index() + 1]
    }

    /// Until when a value from position `def` must last for a use at `position` in `block`: to the
    /// end of the outermost loop that holds the use but not the definition. Past a few levels of
    /// nesting, the answer is the end of the function.
    pub fn needed_until(&self, def: u32, block: BlockId, position: u32) -> u32 {
        let (mut until, mut current) = (position, self.around(block));
        for _ in 0..16 {
            match current.map(|it| self.all[it]).filter(|it| self.start(it.header) > def) {
                Some(outer) => (until, current) = (self.end(outer.latch), outer.parent),
                None => return until,
            }
        }
        self.starts[self.starts.len() - 1]
    }
}
