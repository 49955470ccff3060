//! What linearisation needs to know of the logical CFG before it starts.

use wavec_dag::{BlockId, Cfg, Exit};

use super::tickets::find_crowded;

pub(super) struct Shape {
    pub predecessors: Vec<u32>,
    /// Every lane that runs the block's parent comes to the block, so that its mask is the parent's.
    pub rejoins: Vec<bool>,
    /// For each loop, whether lanes that leave it wait for the others.
    pub divergent: Vec<bool>,
    /// For each loop, the blocks that its exits lead to, last first.
    pub exits: Vec<Vec<BlockId>>,
    /// Lanes wait for the block while they wait for many others.
    pub crowded: Vec<bool>,
}

impl Shape {
    pub fn new(cfg: &Cfg) -> Self {
        let mut shape = Self {
            predecessors: vec![0; cfg.blocks.len()],
            rejoins: rejoins(cfg),
            divergent: cfg.loops.iter().map(|it| it.divergent).collect(),
            exits: vec![Vec::new(); cfg.loops.len()],
            crowded: Vec::new(),
        };
        for block in cfg.ids() {
            let exit = cfg.block(block).exit;
            for target in exit.successors() {
                shape.predecessors[target.index()] += 1;
                let mut divergent = matches!(exit, Exit::Branch { divergent: true, .. });
                let mut left = cfg.block(block).inner_loop.map(|index| index as usize);
                while let Some(index) = left.filter(|&index| !cfg.loops[index].contains(target)) {
                    divergent |= shape.divergent[index];
                    shape.divergent[index] = divergent;
                    shape.exits[index].push(target);
                    left = cfg.loops[index].parent.map(|index| index as usize);
                }
            }
        }
        for exits in &mut shape.exits {
            exits.sort_unstable_by(|a, b| b.cmp(a));
            exits.dedup();
        }
        shape.crowded = find_crowded(cfg, &shape.divergent, &shape.exits);
        shape
    }

    /// The exits of a loop that are in lists.
    pub fn listed_exits(&self, index: usize) -> impl Iterator<Item = BlockId> {
        self.exits[index].iter().copied().filter(|exit| !self.crowded[exit.index()])
    }
}

/// A block rejoins if no edge passes over it from its parent or from its elder siblings' subtrees.
fn rejoins(cfg: &Cfg) -> Vec<bool> {
    let furthest = |block| cfg.block(block).exit.successors().max().unwrap_or(BlockId(u32::MAX));
    let mut reach: Vec<BlockId> = cfg.ids().map(furthest).collect();
    let mut subtree_reach = reach.clone();
    for block in cfg.ids().rev() {
        let parent = cfg.block(block).parent.index();
        subtree_reach[parent] = subtree_reach[parent].max(subtree_reach[block.index()]);
    }
    let rejoins = |block: BlockId| {
        // The entry is its own parent, and no sibling of its children.
        if block == BlockId::ENTRY {
            return false;
        }
        let so_far = &mut reach[cfg.block(block).parent.index()];
        std::mem::replace(so_far, subtree_reach[block.index()].max(*so_far)) <= block
    };
    cfg.ids().map(rejoins).collect()
}
