//! Finds data races: two work-items touch one byte with no barrier between, one of them writes,
//! and they are not both atomic. Writing the value that is there already is let pass.

use rustc_hash::FxHashMap;

/// Who accesses memory, and when.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Accessor {
    /// The work-group's number in the launch.
    pub group: u32,
    /// How many barriers the work-item has passed.
    pub epoch: u32,
    pub item: u16,
    pub atomic: bool,
}

/// Stands for several work-items, or several groups.
const MANY_ITEMS: u16 = u16::MAX;
const MANY_GROUPS: u32 = u32::MAX;
const PAGE: u64 = 64;

impl Accessor {
    fn is_concurrent(self, earlier: Self) -> bool {
        earlier.group != self.group || (earlier.epoch == self.epoch && earlier.item != self.item)
    }

    fn conflicts(self, earlier: Option<Self>) -> bool {
        earlier
            .is_some_and(|earlier| self.is_concurrent(earlier) && !(self.atomic && earlier.atomic))
    }

    /// One record that conflicts with whatever this access or the earlier ones would.
    fn merged(self, earlier: Option<Self>) -> Option<Self> {
        Some(match earlier.filter(|&earlier| self.is_concurrent(earlier)) {
            Some(earlier) => {
                let group = if earlier.group == self.group { self.group } else { MANY_GROUPS };
                Self { group, item: MANY_ITEMS, atomic: self.atomic && earlier.atomic, ..self }
            }
            None => self,
        })
    }
}

#[derive(Clone, Copy, Default)]
struct History {
    reader: Option<Accessor>,
    writer: Option<Accessor>,
}

#[derive(Default)]
pub struct Races {
    pages: FxHashMap<u64, Box<[History; PAGE as usize]>>,
}

impl Races {
    fn history(&mut self, address: u64) -> &mut History {
        &mut self
            .pages
            .entry(address / PAGE)
            .or_insert_with(|| Box::new([History::default(); PAGE as usize]))
            [(address % PAGE) as usize]
    }

    /// Records a read of one byte; true if it races.
    pub fn read(&mut self, address: u64, by: Accessor) -> bool {
        let history = self.history(address);
        history.reader = by.merged(history.reader);
        by.conflicts(history.writer)
    }

    /// Records a write of one byte; true if it races.
    pub fn write(&mut self, address: u64, by: Accessor, changes: bool) -> bool {
        let history = self.history(address);
        let races = changes && (by.conflicts(history.writer) || by.conflicts(history.reader));
        history.writer = by.merged(history.writer);
        races
    }
}
