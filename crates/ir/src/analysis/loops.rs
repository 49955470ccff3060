//! Natural loops and how they nest. A cycle with several entries is no loop; it is only noted.

use std::ops::Index;

use super::{Cfg, DomTree};
use crate::{Block, Function};

id!(
    /// A loop. Loops are numbered in a preorder of their nesting: outer before inner.
    LoopId,
    "loop"
);

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: Block,
    /// The only block that branches back, if it is in no inner loop; else [`Block::NONE`].
    pub latch: Block,
    /// The only way in, if it has no other successor; else [`Block::NONE`].
    pub preheader: Block,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// This loop and those inside it.
    size: u32,
}

#[derive(Clone, Debug)]
pub struct Loops {
    loops: Vec<Loop>,
    innermost: Vec<Option<LoopId>>,
    is_reducible: bool,
}

impl Index<LoopId> for Loops {
    type Output = Loop;

    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id.index()]
    }
}

fn only(mut blocks: impl Iterator<Item = Block>) -> Option<Block> {
    blocks.next().filter(|_| blocks.next().is_none())
}

impl Loops {
    pub fn new(function: &Function, cfg: &Cfg, dominators: &DomTree) -> Self {
        let innermost = vec![None; cfg.block_count()];
        let mut found = Loops { loops: Vec::new(), innermost, is_reducible: true };
        // A union-find forest: the outermost loop known so far around each loop.
        let mut outermost: Vec<usize> = Vec::new();
        let mut pending = Vec::new();
        for &header in cfg.rpo().iter().rev() {
            for &from in cfg.predecessors(header) {
                if dominators.dominates(header, from) {
                    pending.push(from);
                } else if cfg.is_retreating(from, header) {
                    found.is_reducible = false;
                }
            }
            if !pending.is_empty() {
                found.collect(cfg, header, &mut pending, &mut outermost);
            }
        }
        if !found.loops.is_empty() {
            found.number_in_preorder();
            found.find_latches_and_preheaders(function, cfg);
        }
        found
    }

    /// Walks back from the latches in `pending` to `header`, stepping over inner loops.
    fn collect(
        &mut self,
        cfg: &Cfg,
        header: Block,
        pending: &mut Vec<Block>,
        outermost: &mut Vec<usize>,
    ) {
        let id = LoopId::new(self.loops.len());
        let (latch, preheader) = (Block::NONE, Block::NONE);
        self.loops.push(Loop { header, latch, preheader, parent: None, depth: 1, size: 1 });
        outermost.push(id.index());
        self.innermost[header.index()] = Some(id);
        while let Some(block) = pending.pop() {
            let Some(mut inner) = self.innermost[block.index()].map(LoopId::index) else {
                self.innermost[block.index()] = Some(id);
                pending.extend_from_slice(cfg.predecessors(block));
                continue;
            };
            while outermost[inner] != inner {
                outermost[inner] = outermost[outermost[inner]];
                inner = outermost[inner];
            }
            if inner != id.index() {
                outermost[inner] = id.index();
                self.loops[inner].parent = Some(id);
                self.loops[id.index()].size += self.loops[inner].size;
                pending.extend_from_slice(cfg.predecessors(self.loops[inner].header));
            }
        }
    }

    fn number_in_preorder(&mut self) {
        let count = self.loops.len();
        let (mut numbers, mut next_child, mut next_root) = (vec![0; count], vec![0; count], 0);
        let mut sorted = self.loops.clone();
        for (old, found) in self.loops.iter().enumerate().rev() {
            let next = found.parent.map_or(&mut next_root, |it| &mut next_child[it.index()]);
            numbers[old] = *next;
            *next += found.size;
            next_child[old] = numbers[old] + 1;
            let parent = found.parent.map(|it| LoopId(numbers[it.index()]));
            let depth = parent.map_or(1, |it| sorted[it.index()].depth + 1);
            sorted[numbers[old] as usize] = Loop { parent, depth, ..*found };
        }
        self.loops = sorted;
        self.innermost.iter_mut().flatten().for_each(|id| *id = LoopId(numbers[id.index()]));
    }

    fn find_latches_and_preheaders(&mut self, function: &Function, cfg: &Cfg) {
        for id in self.ids() {
            let predecessors = cfg.predecessors(self[id].header).iter().copied();
            let latch = only(predecessors.clone().filter(|&it| self.contains(id, it)))
                .filter(|&it| self.innermost(it) == Some(id));
            let preheader = only(predecessors.filter(|&it| !self.contains(id, it)))
                .filter(|&it| function.successors(it).len() == 1);
            self.loops[id.index()].latch = latch.unwrap_or(Block::NONE);
            self.loops[id.index()].preheader = preheader.unwrap_or(Block::NONE);
        }
    }

    /// Whether every cycle is a loop.
    pub fn is_reducible(&self) -> bool {
        self.is_reducible
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = LoopId> + ExactSizeIterator + use<> {
        (0..self.loops.len()).map(LoopId::new)
    }

    pub fn len(&self) -> usize {
        self.loops.len()
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    #[inline]
    pub fn innermost(&self, block: Block) -> Option<LoopId> {
        self.innermost[block.index()]
    }

    /// The loop that `block` is the header of.
    pub fn headed_by(&self, block: Block) -> Option<LoopId> {
        self.innermost(block).filter(|&id| self[id].header == block)
    }

    /// How many loops hold `block`.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self[id].depth)
    }

    /// Whether `block` is in the loop or in one inside it.
    #[inline]
    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.innermost(block).is_some_and(|inner| inner.0.wrapping_sub(id.0) < self[id].size)
    }

    /// The loops that hold `from` but not `to`, innermost first.
    pub fn left_between(&self, from: Block, to: Block) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost(from), |&id| self[id].parent)
            .take_while(move |&id| !self.contains(id, to))
    }
}
