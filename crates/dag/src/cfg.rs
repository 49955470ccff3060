//! The control flow around the DAGs of a function's blocks.
//!
//! Blocks are numbered in a topological order in which each loop, and the blocks that each block
//! dominates, are contiguous. A loop counts as a whole here: the blocks that follow it are
//! children of its preheader, so nothing is ever shared out of a loop.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

impl BlockId {
    pub const ENTRY: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl std::fmt::Display for BlockId {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "bb{}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Jump(BlockId),
    /// On the block's one exit value.
    Branch {
        taken: BlockId,
        not_taken: BlockId,
        divergent: bool,
    },
    /// With the block's exit values.
    Return,
}

impl Exit {
    pub fn successors(self) -> impl Iterator<Item = BlockId> {
        match self {
            Exit::Jump(target) => [Some(target), None],
            Exit::Branch { taken, not_taken, .. } => [Some(taken), Some(not_taken)],
            Exit::Return => [None, None],
        }
        .into_iter()
        .flatten()
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    /// The nearest dominator that is in no loop which this block is outside of.
    pub parent: BlockId,
    /// The last of the blocks that descend from this one.
    pub last_descendant: BlockId,
    /// The innermost loop, as an index of `Cfg::loops`.
    pub inner_loop: Option<u32>,
    pub exit: Exit,
    /// Lanes may arrive by different edges, or at different times.
    pub is_join: bool,
    /// A quad's lanes are all active here, or none is.
    pub has_whole_quads: bool,
    /// It has so few instructions that running them needlessly costs little.
    pub is_short: bool,
    /// It may seldom run, so nothing is taken out of it.
    pub is_rare: bool,
}

/// The blocks from `header` to `latch`.
#[derive(Clone, Debug)]
pub struct Loop {
    pub preheader: BlockId,
    pub header: BlockId,
    pub latch: BlockId,
    pub parent: Option<u32>,
    pub depth: u32,
    /// Lanes may leave at different times or by different exits.
    pub divergent: bool,
}

impl Loop {
    pub fn contains(&self, block: BlockId) -> bool {
        (self.header..=self.latch).contains(&block)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Cfg {
    pub blocks: Vec<Block>,
    pub loops: Vec<Loop>,
}

impl Cfg {
    /// One block that returns.
    pub fn single_block() -> Self {
        let entry = BlockId::ENTRY;
        let block = Block {
            parent: entry,
            last_descendant: entry,
            inner_loop: None,
            is_join: false,
            has_whole_quads: false,
            is_short: false,
            is_rare: false,
            exit: Exit::Return,
        };
        Self { blocks: vec![block], loops: Vec::new() }
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }

    /// Every lane that runs `later` has run `earlier`, at a time when its values still hold.
    pub fn dominates(&self, earlier: BlockId, later: BlockId) -> bool {
        earlier <= later && later <= self.block(earlier).last_descendant
    }

    /// The parent of `earlier`, if it is the nearest to dominate a `later` that is close by. What
    /// `is_free` only arranges registers, and twice over it would hold twice as many.
    pub fn common_neighbour(
        &self,
        earlier: BlockId,
        later: BlockId,
        is_free: bool,
    ) -> Option<BlockId> {
        const CLOSE: u32 = 8;
        let block = self.block(earlier);
        let is_close = block.last_descendant < later && later.0 - earlier.0 <= CLOSE;
        let same_loop = self.block(block.parent).inner_loop == block.inner_loop;
        // Two arms of different branches may both be skipped.
        let pays = !block.is_rare
            && (is_free || block.is_short || self.block(later).parent == block.parent);
        (is_close && same_loop && pays && self.dominates(block.parent, later))
            .then_some(block.parent)
    }

    pub fn inner_loop(&self, block: BlockId) -> Option<&Loop> {
        self.block(block).inner_loop.map(|index| &self.loops[index as usize])
    }

    pub fn loop_depth(&self, block: BlockId) -> u32 {
        self.inner_loop(block).map_or(0, |inner| inner.depth)
    }

    /// Where to compute, for use in `block`, a value whose last operand comes from `needs`.
    pub fn hoisted(&self, mut block: BlockId, needs: BlockId) -> BlockId {
        /// Keeps the cost per node constant in deep nests.
        const MOST_LEVELS: usize = 4;
        for _ in 0..MOST_LEVELS {
            match self.inner_loop(block) {
                Some(inner) if needs < inner.header && !self.block(block).is_rare => {
                    block = inner.preheader
                }
                _ => break,
            }
        }
        block
    }
}
