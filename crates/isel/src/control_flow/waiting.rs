//! The blocks that lanes are waiting to run, as seen from one point of the linear CFG.
//!
//! Each path has its own list, in block order. Lists share their tails, so a branch costs what it
//! changes and not the depth of the nest around it.

use wavec_dag::BlockId;
use wavec_mir::Operand;

/// A block, or the point just after the latch of a divergent loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stop(u32);

impl Stop {
    pub fn at(block: BlockId) -> Self {
        Self(2 * block.0)
    }

    pub fn after(latch: BlockId) -> Self {
        Self(2 * latch.0 + 1)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn block(self) -> Option<BlockId> {
        self.0.is_multiple_of(2).then_some(BlockId(self.0 / 2))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub stop: Stop,
    /// The lanes that wait. Undefined where the block's mask is known without counting them.
    pub lanes: Option<Operand>,
    /// Where the values of the block's scalar and mask phis start in `Lists::values`.
    pub values: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct List(Option<u32>);

#[derive(Default)]
pub(super) struct Lists {
    cells: Vec<(Entry, List)>,
    pub values: Vec<Operand>,
}

impl Lists {
    /// The first entry and the rest.
    pub fn split(&self, list: List) -> Option<(Entry, List)> {
        list.0.map(|cell| self.cells[cell as usize])
    }

    pub fn first_stop(&self, list: List) -> Option<Stop> {
        self.split(list).map(|(entry, _)| entry.stop)
    }

    pub fn find(&self, mut list: List, stop: Stop) -> Option<Entry> {
        while let Some((entry, rest)) = self.split(list) {
            if entry.stop >= stop {
                return (entry.stop == stop).then_some(entry);
            }
            list = rest;
        }
        None
    }

    /// `entries`, which are in order, and then `rest`.
    pub fn prepend(&mut self, entries: &[Entry], rest: List) -> List {
        entries.iter().rfold(rest, |rest, &entry| {
            self.cells.push((entry, rest));
            List(Some(self.cells.len() as u32 - 1))
        })
    }

    /// The list with `new` in its place, instead of any entry for the same stop.
    pub fn with(&mut self, mut list: List, new: Entry) -> List {
        let mut before = smallvec::SmallVec::<[Entry; 8]>::new();
        while let Some((entry, rest)) = self.split(list).filter(|it| it.0.stop <= new.stop) {
            before.extend((entry.stop < new.stop).then_some(entry));
            list = rest;
        }
        before.push(new);
        self.prepend(&before, list)
    }
}
