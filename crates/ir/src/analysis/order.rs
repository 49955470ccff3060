//! A layout order in which every loop, and every subtree of dominators, is contiguous.
//!
//! It is the preorder of the *lifted* dominator tree, children in reverse post-order. A block whose
//! immediate dominator lies in a loop that does not hold the block is lifted to be a child of the
//! preheader of the outermost such loop, so a header's subtree is exactly its loop. The order is
//! topological but for back edges. It needs a reducible graph whose loops have preheaders.

use super::Flow;
use crate::Block;

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Block,
    position: u32,
    size: u32,
}

#[derive(Clone, Debug)]
pub struct BlockOrder {
    order: Vec<Block>,
    nodes: Vec<Node>,
}

impl BlockOrder {
    pub fn new(flow: &Flow) -> Self {
        let Flow { cfg, dominators, loops } = flow;
        let mut nodes = vec![Node { parent: Block::NONE, position: 0, size: 1 }; cfg.block_count()];
        for &block in cfg.rpo().iter().rev() {
            let Some(idom) = dominators.idom(block) else { continue };
            let left = loops.left_between(idom, block).last();
            let parent = left.and_then(|id| dominators.idom(loops[id].header)).unwrap_or(idom);
            nodes[block.index()].parent = parent;
            nodes[parent.index()].size += nodes[block.index()].size;
        }
        let mut order = cfg.rpo().to_vec();
        let mut next_child = vec![1; nodes.len()];
        for &block in &cfg.rpo()[1..] {
            let node = &mut nodes[block.index()];
            node.position = next_child[node.parent.index()];
            next_child[node.parent.index()] += node.size;
            next_child[block.index()] = node.position + 1;
            order[node.position as usize] = block;
        }
        BlockOrder { order, nodes }
    }

    /// The reachable blocks, in order.
    pub fn blocks(&self) -> &[Block] {
        &self.order
    }

    #[inline]
    pub fn position(&self, block: Block) -> usize {
        self.nodes[block.index()].position as usize
    }

    /// The parent in the lifted tree; none for the entry.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        Some(self.nodes[block.index()].parent).filter(|&parent| parent != Block::NONE)
    }

    /// The positions of a block's subtree, itself first. For a header, these are its loop.
    #[inline]
    pub fn subtree(&self, block: Block) -> std::ops::Range<usize> {
        let Node { position, size, .. } = self.nodes[block.index()];
        position as usize..(position + size) as usize
    }
}
