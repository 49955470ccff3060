//! What each byte of the registers and spill slots is known to equal.
//!
//! States share the pages that they have not changed, so a block costs what it writes and not all
//! that has been spilled before it.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavec_mir::Temp;

const PAGE_BYTES: u32 = 256;

/// A byte in one of the files, or in one of the areas of slots, which are numbered after them.
pub type Cell = (u8, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    Byte(Temp, u8),
    Constant(u8),
}

pub type Names = SmallVec<[Name; 2]>;

#[derive(Clone, Default)]
pub struct State {
    pages: FxHashMap<(u8, u32), Rc<FxHashMap<u32, Names>>>,
}

impl State {
    pub fn get(&self, (area, byte): Cell) -> Names {
        let page = self.pages.get(&(area, byte / PAGE_BYTES));
        page.and_then(|page| page.get(&byte)).cloned().unwrap_or_default()
    }

    pub fn set(&mut self, (area, byte): Cell, names: Names) {
        let page = Rc::make_mut(self.pages.entry((area, byte / PAGE_BYTES)).or_default());
        if names.is_empty() {
            page.remove(&byte)
        } else {
            page.insert(byte, names)
        };
    }

    /// Gives each cell of the chosen areas the names that `change` returns, if it returns any.
    pub fn update(
        &mut self,
        areas: impl Fn(u8) -> bool,
        change: impl Fn(Cell, &Names) -> Option<Names>,
    ) {
        let mut changes = Vec::new();
        for (&(area, _), page) in self.pages.iter().filter(|(key, _)| areas(key.0)) {
            let changed = |(&byte, names)| Some(((area, byte), change((area, byte), names)?));
            changes.extend(page.iter().filter_map(changed));
        }
        changes.into_iter().for_each(|(cell, names)| self.set(cell, names));
    }

    /// Keeps only what also holds in `other`. Returns whether anything was lost.
    pub fn meet(&mut self, other: &Self) -> bool {
        let mut changes = Vec::new();
        for (key, page) in &self.pages {
            if other.pages.get(key).is_some_and(|theirs| Rc::ptr_eq(page, theirs)) {
                continue;
            }
            for (&byte, names) in page.iter() {
                let theirs = other.get((key.0, byte));
                if !names.iter().all(|name| theirs.contains(name)) {
                    let common = names.iter().copied().filter(|name| theirs.contains(name));
                    changes.push(((key.0, byte), common.collect()));
                }
            }
        }
        let has_changed = !changes.is_empty();
        changes.into_iter().for_each(|(cell, names)| self.set(cell, names));
        has_changed
    }
}
