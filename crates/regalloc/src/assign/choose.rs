//! Picks a free register for a result.

use wavec_mir::*;
use wavec_target::PhysReg;

use super::{Address, Assigner, HOMELESS};
use crate::affinity::{Hint, NONE};
use crate::convention::kept_by_callees;
use crate::regset::RegSet;

/// How many later members of a group are looked at to find when a register is wanted again.
const LOOKAHEAD: usize = 48;

impl Assigner<'_> {
    /// Whether `temp` may be at `address` now. With `keeps_rest`, writing it spares its neighbours.
    #[inline]
    pub(super) fn fits(&self, temp: Temp, address: Address, keeps_rest: bool) -> bool {
        let class = self.class(temp);
        let bank = self.bank(class);
        address & (self.alignment(class) - 1) == 0
            && bank.allowed.contains_range(address / 4, class.dwords())
            && (address.is_multiple_of(4) || self.affinities.hints[temp.index()].can_be_high)
            && bank
                .file
                .is_free(address, if keeps_rest { class.bytes.into() } else { class.dwords() * 4 })
    }

    /// Where the group of `temp` would have it, if that is free.
    #[inline]
    pub(super) fn place_in_group(&self, temp: Temp, keeps_rest: bool) -> Option<Address> {
        let hint = &self.affinities.hints[temp.index()];
        let base = if hint.is_grouped { self.bases[hint.leader.index()] } else { NONE };
        base.checked_add(hint.offset.into())
            .filter(|&it| base != NONE && self.fits(temp, it, keeps_rest))
    }

    /// A free place for `temp`: in its group, in the register that it wishes for, at `second_best`,
    /// or anywhere.
    #[inline]
    pub(super) fn choose(
        &self,
        temp: Temp,
        keeps_rest: bool,
        second_best: Option<Address>,
    ) -> Option<Address> {
        let (hint, class) = (&self.affinities.hints[temp.index()], self.class(temp));
        if !hint.is_grouped
            && hint.wish == PhysReg::NULL
            && second_best.is_none()
            && class.bytes >= 4
        {
            return self.free_place(class, temp, true);
        }
        (self.place_in_group(temp, keeps_rest))
            .or_else(|| self.wished_place(temp))
            .or_else(|| second_best.filter(|&it| self.fits(temp, it, keeps_rest)))
            .or_else(|| self.start_group(temp))
            .or_else(|| self.other_half(temp).filter(|_| keeps_rest))
            .or_else(|| self.free_place(self.class(temp), temp, true))
    }

    #[inline]
    fn wished_place(&self, temp: Temp) -> Option<Address> {
        let (wish, class) = (self.affinities.wish(temp)?, self.class(temp));
        let fits = match wish {
            PhysReg::VCC | PhysReg::M0 => {
                class.bytes <= if wish == PhysReg::M0 { 4 } else { 8 }
                    && self.bank(class).file.is_free(wish.byte_address(), class.bytes.into())
            }
            _ => self.fits(temp, wish.byte_address(), false),
        };
        (fits && wish.bank() == class.bank).then_some(wish.byte_address())
    }

    /// A place for the first member of a group, with room around it for the rest.
    #[inline]
    fn start_group(&self, temp: Temp) -> Option<Address> {
        let hint = &self.affinities.hints[temp.index()];
        if !hint.is_grouped
            || hint.next_member == NONE
            || self.bases[hint.leader.index()] != NONE && !self.completes_pair(temp)
        {
            return None;
        }
        let base = self
            .wished_place(hint.leader)
            .or_else(|| self.free_place(self.class(hint.leader), hint.leader, false))
            .or_else(|| self.place_being_vacated(temp))?;
        Some(base + u32::from(hint.offset)).filter(|&address| self.fits(temp, address, false))
    }

    /// Whether a pair is made next of `temp`. If its place is taken, the group had better start anew:
    /// then only the other half is copied.
    fn completes_pair(&self, temp: Temp) -> bool {
        let hint = &self.affinities.hints[temp.index()];
        hint.next_member == hint.leader.0
            && [self.class(temp).bytes, self.class(hint.leader).bytes] == [4, 8]
    }

    /// A base for the small group that `temp` starts, at which the values that are in the way die
    /// before the later members are made.
    fn place_being_vacated(&self, temp: Temp) -> Option<Address> {
        let hints = &self.affinities.hints;
        let (hint, whole) = (&hints[temp.index()], self.class(hints[temp.index()].leader));
        let (bank, own) = (self.bank(whole), u32::from(hint.offset) / 4);
        let mut needed_at = [NONE; 4];
        let needed_at = needed_at.get_mut(..whole.dwords() as usize)?;
        let members = std::iter::successors(Some(temp.0), |&it| {
            Some(hints[it as usize].next_member).filter(|&it| it != NONE)
        });
        for member in members.take(needed_at.len() + 1) {
            let Hint { offset, start, .. } = hints[member as usize];
            let dwords = self.class(Temp(member)).dwords() as usize;
            needed_at
                .iter_mut()
                .skip(usize::from(offset) / 4)
                .take(dwords)
                .for_each(|it| *it = start.min(*it));
        }
        let open = bank.allowed - bank.reserved - bank.file.shared;
        let is_vacated = |index: u32, when: u32| {
            open.contains(index)
                && (!bank.file.used.contains(index)
                    || hints[bank.file.sole_owner(index).index()].end <= when)
        };
        let bases = (open - bank.file.used).iter().filter_map(|index| index.checked_sub(own));
        (bases.filter(|base| {
            (base * 4).is_multiple_of(self.alignment(whole)) && base + whole.dwords() <= 256
        }))
        .find(|&base| (base..).zip(&*needed_at).all(|(index, &when)| is_vacated(index, when)))
        .map(|base| base * 4)
    }

    /// The free half of a register whose other half is taken.
    #[inline]
    fn other_half(&self, temp: Temp) -> Option<Address> {
        let class = self.class(temp);
        if class.bytes != 2 {
            return None;
        }
        let bank = self.bank(class);
        let mut halves =
            (bank.file.shared - bank.reserved).iter().flat_map(|index| [index * 4, index * 4 + 2]);
        halves.find(|&address| self.fits(temp, address, true))
    }

    /// Free registers for a value of `class` that lives as long as `temp`. With `is_urgent`, they
    /// may be ones that a group will want before then.
    fn free_place(&self, class: RegClass, temp: Temp, is_urgent: bool) -> Option<Address> {
        let bank = self.bank(class);
        let free = bank.allowed - bank.file.used;
        let unreserved = || self.best_of(free - bank.reserved, class, temp);
        let is_crowded = self.is_crowded[class.file() as usize];
        if let Some(address) = if is_crowded { None } else { unreserved() } {
            return Some(address);
        }
        let end = self.affinities.hints[temp.index()].end;
        let mut unwanted = free;
        for index in (free & bank.reserved).iter() {
            if (self.position..end).contains(&bank.wanted_at[index as usize]) {
                unwanted.remove(index);
            }
        }
        // A value that is gone before a group wants its place back leaves the other registers to
        // values that have no such choice.
        let borrowed =
            if is_urgent { self.best_of(unwanted & bank.reserved, class, temp) } else { None };
        borrowed.or_else(unreserved).or_else(|| self.best_of(unwanted, class, temp)).or_else(|| {
            match class.dwords() {
                _ if !is_urgent => None,
                1 => free
                    .iter()
                    .max_by_key(|&index| bank.wanted_at[index as usize])
                    .map(|index| index * 4),
                _ => self.best_of(free, class, temp),
            }
        })
    }

    #[inline]
    fn best_of(&self, free: RegSet, class: RegClass, temp: Temp) -> Option<Address> {
        let (bank, size) = (self.bank(class), class.dwords());
        let is_crowded = self.is_crowded[class.file() as usize];
        let mut starts = free;
        if size > 1 {
            let align = self.alignment(class) / 4;
            starts = free.run_starts(size) & RegSet::multiples_of(align);
        }
        if self.budget.follows_convention {
            let saved = kept_by_callees(self.budget.conventions, class.file());
            let wanted = if self.affinities.crosses_call(temp) { saved } else { !saved };
            starts = starts.preferring(wanted.run_starts(size));
        }
        starts =
            starts.preferring((!(bank.busy[0] | bank.busy[1] | bank.loading)).run_starts(size));
        if is_crowded {
            // Tuples at multiples of their size, and small values in the gaps, keep wide runs free.
            starts = starts.preferring(RegSet::multiples_of(size.next_power_of_two().min(8)));
            let groups = [free.whole_groups(8), free.whole_groups(4), free.whole_groups(2)];
            for &whole in &groups[..3usize.saturating_sub(size.ilog2() as usize)] {
                starts = starts.preferring(!whole);
            }
        }
        if size == 1 && class.file() == File::Vector {
            match self.votes_for_even(temp) {
                0 => {}
                1.. => starts = starts.preferring(RegSet::EVEN),
                _ => starts = starts.preferring(!RegSet::EVEN),
            }
        }
        // Single registers from the top and tuples from the bottom do not break up each other's room.
        let is_from_top = is_crowded
            && size == 1
            && !self.budget.follows_convention
            && class.file() == File::Vector;
        if is_from_top { starts.end().checked_sub(1) } else { starts.first() }
            .map(|index| index * 4)
    }

    /// Positive if an even register keeps more VOPD pairs possible, and negative if an odd one does.
    fn votes_for_even(&self, temp: Temp) -> i32 {
        let vote = |rival_is_odd: bool| if rival_is_odd { 1 } else { -1 };
        let homes =
            self.rivals.of(temp).map(|it| (self.places[it.temp.index()].home, it.is_flipped));
        let placed = homes.filter(|&(home, _)| home != HOMELESS);
        let by_rivals: i32 = placed.map(|(home, flipped)| vote((home & 4 != 0) != flipped)).sum();
        // The two results of a pair must differ too, but the last one is only a guess at a partner.
        2 * by_rivals + self.last_dual.map_or(0, |last| vote(last % 2 == 1))
    }

    /// Notes that a member of a group has its place, and reserves registers for the later ones.
    #[inline]
    pub(super) fn settle_in_group(&mut self, temp: Temp) {
        let hint = self.affinities.hints[temp.index()];
        if !hint.is_grouped {
            return;
        }
        let (class, whole) = (self.class(temp), self.class(hint.leader));
        let first = u32::from(hint.offset) / 4;
        let mut open = (u64::MAX >> (64 - class.dwords())) << first;
        let old_base = self.bases[hint.leader.index()];
        if old_base == NONE
            || self.address(temp) != old_base + u32::from(hint.offset) && self.completes_pair(temp)
        {
            let Some(base) = self.address(temp).checked_sub(hint.offset.into()) else { return };
            let is_usable = base & (self.alignment(whole).max(4) - 1) == 0
                && self.bank(whole).allowed.contains_range(base / 4, whole.dwords());
            if !is_usable {
                return;
            }
            if old_base != NONE {
                (0..whole.dwords()).for_each(|it| {
                    self.banks[class.file() as usize].reserved.remove(old_base / 4 + it)
                });
            }
            self.bases[hint.leader.index()] = base;
            open = u64::MAX >> (64 - whole.dwords());
        }
        let base = self.bases[hint.leader.index()] / 4;
        let bank = &mut self.banks[class.file() as usize];
        let bits = |mut mask: u64| {
            std::iter::from_fn(move || {
                let bit = (mask != 0).then(|| mask.trailing_zeros())?;
                mask &= mask - 1;
                Some(bit)
            })
        };
        bits(open).for_each(|dword| bank.reserved.remove(base + dword));
        let mut next = hint.next_member;
        for _ in 0..LOOKAHEAD {
            let Some(member) = self.affinities.hints.get(next as usize).filter(|_| open != 0)
            else {
                break;
            };
            let dwords = self.function.temps[next as usize].dwords();
            let covered = open & (u64::MAX >> (64 - dwords)) << (member.offset / 4);
            for dword in bits(covered) {
                bank.reserved.insert(base + dword);
                bank.wanted_at[(base + dword) as usize] = member.start;
            }
            (open, next) = (open & !covered, member.next_member);
        }
    }
}
