//! Finds the value that is best evicted: the one whose next use is furthest away, unless a load is
//! still bringing it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;
use wavec_mir::*;

use super::walk::{Resident, Walk};
use crate::edit::Point;

/// Whether a value has arrived, and its next use.
type Rank = (bool, u32);

/// The residents in order. An entry that has gone out of date is dropped when it comes up.
#[derive(Default)]
pub struct Victims {
    /// Residents whose next use is not known yet.
    pub unranked: Vec<Temp>,
    ranked: BinaryHeap<(Rank, Temp)>,
    in_flight: BinaryHeap<Reverse<(u32, Temp)>>,
}

impl Victims {
    pub fn clear(&mut self) {
        self.unranked.clear();
        self.ranked.clear();
        self.in_flight.clear();
    }
}

impl Resident {
    fn rank(&self, position: u32) -> Option<Rank> {
        Some((self.arrives <= position, self.next_use?))
    }
}

impl Walk<'_> {
    /// Ranks the residents at `point` by their uses from position `from` on.
    pub fn rank_residents(&mut self, point: Point, from: u32) {
        let position = self.position(point);
        while let Some(temp) = self.victims.unranked.pop() {
            if self.resident(temp).is_some_and(|it| it.next_use.is_none()) {
                let next_use = self.spare_time(temp, point.block, from);
                let Some(resident) = self.resident(temp) else { continue };
                resident.next_use = Some(next_use);
                let arrives = resident.arrives;
                self.victims.ranked.push(((arrives <= position, next_use), temp));
                self.victims
                    .in_flight
                    .extend((arrives > position).then_some(Reverse((arrives, temp))));
            }
        }
        while let Some(&Reverse((_, temp))) =
            self.victims.in_flight.peek().filter(|it| it.0.0 <= position)
        {
            self.victims.in_flight.pop();
            let rank = self.resident(temp).and_then(|it| it.rank(position));
            self.victims.ranked.extend(rank.map(|rank| (rank, temp)));
        }
    }

    /// The best of the ranked residents. With `keeps_sources`, not one that is read at `point`.
    pub fn victim(&mut self, point: Point, keeps_sources: bool) -> Option<Resident> {
        let (position, mut kept, mut best) =
            (self.position(point), SmallVec::<[_; 4]>::new(), None);
        while let Some(&(rank, temp)) = self.victims.ranked.peek() {
            if let Some(&mut resident) =
                self.resident(temp).filter(|it| it.rank(position) == Some(rank))
            {
                let sources = &self.function.block(point.block).insts[point.index as usize].srcs;
                if !keeps_sources || sources.iter().all(|it| it.temp() != Some(temp)) {
                    best = Some(resident);
                    break;
                }
                kept.push((rank, temp));
            }
            self.victims.ranked.pop();
        }
        self.victims.ranked.extend(kept);
        best
    }
}
