//! Predecessors and depth-first orders of a function's blocks.

use crate::{Block, Function};

/// A list of items for each of a dense range of keys, in two allocations.
#[derive(Clone, Debug)]
pub struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Groups `(key, item)` pairs by key, keeping their order.
    pub fn group(keys: usize, pairs: &[(u32, T)]) -> Self {
        let mut starts = vec![0u32; keys + 1];
        pairs.iter().for_each(|&(key, _)| starts[key as usize] += 1);
        for key in 0..keys {
            starts[key + 1] += starts[key];
        }
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs.iter().rev() {
            starts[key as usize] -= 1;
            items[starts[key as usize] as usize] = item;
        }
        Lists { starts, items }
    }

    #[inline]
    pub fn get(&self, key: usize) -> &[T] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

/// The control-flow graph of the blocks that the entry reaches.
#[derive(Clone, Debug)]
pub struct Cfg {
    predecessors: Lists<Block>,
    rpo: Vec<Block>,
    rpo_index: Vec<u32>,
    /// Blocks in depth-first preorder, each with its parent's place in that order.
    pub(super) preorder: Vec<(Block, u32)>,
}

const UNREACHED: u32 = u32::MAX;

impl Cfg {
    /// `function` must be a definition whose blocks all end in a terminator.
    pub fn new(function: &Function) -> Self {
        let count = function.block_count();
        let mut rpo_index = vec![UNREACHED; count];
        let (mut rpo, mut preorder) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut edges = Vec::with_capacity(count * 2);
        let mut stack = vec![(Block::ENTRY, 0u32, 0usize)];
        preorder.push((Block::ENTRY, 0));
        rpo_index[0] = 0;
        while let Some(&mut (block, number, ref mut visited)) = stack.last_mut() {
            // Later blocks are entered first, so that the result stays close to the input's order.
            let next = match *function.successors(block) {
                [a, b] => [a.max(b), a.min(b)].get(*visited).copied(),
                ref all => all.iter().rev().nth(*visited).copied(),
            };
            *visited += 1;
            let Some(next) = next else {
                rpo.push(block);
                stack.pop();
                continue;
            };
            edges.push((next.0, block));
            if rpo_index[next.index()] == UNREACHED {
                rpo_index[next.index()] = 0;
                stack.push((next, preorder.len() as u32, 0));
                preorder.push((next, number));
            }
        }
        rpo.reverse();
        rpo.iter().enumerate().for_each(|(index, block)| rpo_index[block.index()] = index as u32);
        Cfg { predecessors: Lists::group(count, &edges), rpo, rpo_index, preorder }
    }

    /// One entry per incoming edge from a reachable block.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.get(block.index())
    }

    /// The reachable blocks in reverse post-order.
    pub fn rpo(&self) -> &[Block] {
        &self.rpo
    }

    #[inline]
    pub fn rpo_index(&self, block: Block) -> usize {
        self.rpo_index[block.index()] as usize
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rpo_index[block.index()] != UNREACHED
    }

    /// Whether this edge closes a cycle.
    #[inline]
    pub fn is_retreating(&self, from: Block, to: Block) -> bool {
        self.rpo_index(to) <= self.rpo_index(from)
    }

    pub fn block_count(&self) -> usize {
        self.rpo_index.len()
    }
}
