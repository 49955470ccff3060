//! Solves the data-flow equations for the live sets.
//!
//! A set is a sorted list of the batches that have members in it. Sets are never changed, so a block
//! that reads and writes nothing shares its successor's.

use std::ops::Range;

use crate::{BlockId, Function};

/// Some members of one batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Members {
    pub batch: u32,
    pub bits: u64,
}

/// What one block does to one batch.
#[derive(Clone, Copy)]
pub(super) struct Effect {
    pub batch: u32,
    pub uses: u64,
    pub defs: u64,
}

/// The effects of every block on the batches of one graph.
pub(super) struct Effects {
    pub list: Vec<Effect>,
    spans: Vec<Span>,
}

impl Effects {
    pub fn new(blocks: usize) -> Self {
        Effects { list: Vec::new(), spans: vec![Span::default(); blocks] }
    }

    /// Gives its place in the list. A block's effects must come one after another.
    #[inline]
    pub fn push(&mut self, block: u32, effect: Effect) -> usize {
        let (span, place) = (&mut self.spans[block as usize], self.list.len());
        *span = Span { start: place as u32 - span.len, len: span.len + 1 };
        self.list.push(effect);
        place
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Span {
    start: u32,
    len: u32,
}

impl Span {
    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// What is live into each block, on the logical graph and on the linear one.
#[derive(Clone, Debug, Default)]
pub(super) struct LiveSets {
    pool: Vec<Members>,
    spans: Vec<[Span; 2]>,
}

impl LiveSets {
    pub fn solve(function: &Function, [logical, linear]: &[Effects; 2]) -> Self {
        let spans = vec![[Span::default(); 2]; function.blocks.len()];
        let mut sets = LiveSets { pool: Vec::new(), spans };
        sets.solve_graph(function, logical, false);
        sets.solve_graph(function, linear, true);
        sets
    }

    #[inline]
    pub fn of(&self, block: BlockId, linear: bool) -> &[Members] {
        &self.pool[self.spans[block.index()][usize::from(linear)].range()]
    }

    /// Sweeps backwards over the blocks that may have changed. A back edge waits for the next sweep.
    fn solve_graph(&mut self, function: &Function, effects: &Effects, linear: bool) {
        if effects.list.is_empty() {
            return;
        }
        let graph = usize::from(linear);
        let [mut sweep, mut next_sweep] = [(); 2].map(|()| BlockQueue::new(function.blocks.len()));
        (0..).zip(&effects.spans).filter(|it| it.1.len != 0).for_each(|it| sweep.push(it.0));
        let mut set = Vec::new();
        while let Some(index) = sweep.pop().or_else(|| {
            std::mem::swap(&mut sweep, &mut next_sweep);
            sweep.pop()
        }) {
            let (block, old) = (&function.blocks[index], self.spans[index][graph]);
            let own = &effects.list[effects.spans[index].range()];
            let mut after = block.succs_in(linear).iter().map(|it| self.spans[it.index()][graph]);
            let mut new = after.next().unwrap_or_default();
            if !own.is_empty() || after.clone().any(|other| other != new) {
                set.clear();
                set.extend_from_slice(&self.pool[new.range()]);
                after.for_each(|other| unite(&mut set, &self.pool[other.range()]));
                own.iter().for_each(|effect| apply(&mut set, effect));
                if set == self.pool[old.range()] {
                    continue;
                } else if set != self.pool[new.range()] {
                    new = Span { start: self.pool.len() as u32, len: set.len() as u32 };
                    self.pool.extend_from_slice(&set);
                }
            }
            if new != old {
                self.spans[index][graph] = new;
                for pred in block.preds_in(linear) {
                    if pred.index() < index { &mut sweep } else { &mut next_sweep }.push(pred.0);
                }
            }
        }
    }
}

fn unite(set: &mut Vec<Members>, other: &[Members]) {
    let (known, mut at) = (set.len(), 0);
    for &members in other {
        while at < known && set[at].batch < members.batch {
            at += 1;
        }
        match set[..known].get_mut(at).filter(|it| it.batch == members.batch) {
            Some(present) => present.bits |= members.bits,
            None => set.push(members),
        }
    }
    if set.len() != known {
        set.sort_by_key(|members| members.batch);
    }
}

fn apply(set: &mut Vec<Members>, &Effect { batch, uses, defs }: &Effect) {
    match set.binary_search_by_key(&batch, |members| members.batch) {
        Ok(at) => match set[at].bits & !defs | uses {
            0 => _ = set.remove(at),
            bits => set[at].bits = bits,
        },
        Err(at) if uses != 0 => set.insert(at, Members { batch, bits: uses }),
        Err(_) => {}
    }
}

/// Gives the latest block first, so that what is live gathers before it moves up.
struct BlockQueue {
    words: Vec<u64>,
    /// The last word that may be in use.
    top: usize,
    len: usize,
}

impl BlockQueue {
    fn new(blocks: usize) -> Self {
        BlockQueue { words: vec![0; blocks.div_ceil(64)], top: 0, len: 0 }
    }

    #[inline]
    fn push(&mut self, block: u32) {
        let (index, bit) = (block as usize / 64, 1 << (block % 64));
        self.top = if self.len == 0 { index } else { self.top.max(index) };
        self.len += usize::from(self.words[index] & bit == 0);
        self.words[index] |= bit;
    }

    #[inline]
    fn pop(&mut self) -> Option<usize> {
        self.len = self.len.checked_sub(1)?;
        while self.words[self.top] == 0 {
            self.top -= 1;
        }
        let bit = self.words[self.top].ilog2();
        self.words[self.top] ^= 1 << bit;
        Some(self.top * 64 + bit as usize)
    }
}
