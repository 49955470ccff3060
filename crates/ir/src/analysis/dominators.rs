//! The dominator tree, by the Semi-NCA algorithm, with constant-time queries.

use super::Cfg;
use crate::Block;

#[derive(Clone, Copy, Debug)]
struct Node {
    idom: Block,
    /// The subtree is `first..first + size` in a preorder of the tree.
    first: u32,
    size: u32,
}

#[derive(Clone, Debug)]
pub struct DomTree {
    nodes: Vec<Node>,
}

/// A block during construction. Every field is a depth-first number.
#[derive(Clone, Copy)]
struct Vertex {
    semi: u32,
    /// The least `semi` on the compressed path up to `ancestor`.
    least: u32,
    ancestor: u32,
    idom: u32,
}

/// The least semidominator on the path from `start` up through the vertices numbered above `done`.
fn least_semi(vertices: &mut [Vertex], path: &mut Vec<u32>, start: u32, done: u32) -> u32 {
    let mut top = start;
    while vertices[top as usize].ancestor > done {
        path.push(top);
        top = vertices[top as usize].ancestor;
    }
    while let Some(below) = path.pop() {
        let above = vertices[top as usize];
        let vertex = &mut vertices[below as usize];
        (vertex.least, vertex.ancestor) = (vertex.least.min(above.least), above.ancestor);
        top = below;
    }
    vertices[start as usize].least
}

impl DomTree {
    pub fn new(cfg: &Cfg) -> Self {
        let mut numbers = vec![0; cfg.block_count()];
        let mut vertices = Vec::with_capacity(cfg.preorder.len());
        for (&(block, parent), number) in cfg.preorder.iter().zip(0..) {
            numbers[block.index()] = number;
            vertices.push(Vertex { semi: number, least: number, ancestor: parent, idom: parent });
        }
        let mut path = Vec::new();
        for number in (1..vertices.len()).rev() {
            let mut semi = vertices[number].idom;
            for predecessor in cfg.predecessors(cfg.preorder[number].0) {
                let from = numbers[predecessor.index()];
                semi = semi.min(match from as usize > number {
                    true => least_semi(&mut vertices, &mut path, from, number as u32),
                    false => from,
                });
            }
            (vertices[number].semi, vertices[number].least) = (semi, semi);
        }

        let mut nodes = vec![Node { idom: Block::NONE, first: u32::MAX, size: 0 }; numbers.len()];
        for number in 1..vertices.len() {
            let Vertex { semi, mut idom, .. } = vertices[number];
            while idom > semi {
                idom = vertices[idom as usize].idom;
            }
            vertices[number].idom = idom;
            nodes[cfg.preorder[number].0.index()].idom = cfg.preorder[idom as usize].0;
        }
        for &block in cfg.rpo().iter().rev() {
            nodes[block.index()].size += 1;
            let Node { idom, size, .. } = nodes[block.index()];
            if let Some(parent) = nodes.get_mut(idom.index()) {
                parent.size += size;
            }
        }
        let next_child = &mut numbers;
        (nodes[0].first, next_child[0]) = (0, 1);
        for &block in &cfg.rpo()[1..] {
            let node = &mut nodes[block.index()];
            node.first = next_child[node.idom.index()];
            next_child[node.idom.index()] += node.size;
            next_child[block.index()] = node.first + 1;
        }
        DomTree { nodes }
    }

    /// The immediate dominator; none for the entry and for unreachable blocks.
    #[inline]
    pub fn idom(&self, block: Block) -> Option<Block> {
        Some(self.nodes[block.index()].idom).filter(|&idom| idom != Block::NONE)
    }

    /// Whether both are reachable, and every path to `below` passes through `above`.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let above = self.nodes[above.index()];
        self.nodes[below.index()].first.wrapping_sub(above.first) < above.size
    }

    /// A reachable block's place in a preorder of the tree, children in reverse post-order.
    #[inline]
    pub fn preorder_index(&self, block: Block) -> usize {
        self.nodes[block.index()].first as usize
    }
}
