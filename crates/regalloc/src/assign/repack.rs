//! Assigns an instruction that needs other values moved.
//!
//! An instruction has two moments: *before*, when it reads, and *after*, when it has written. Every
//! value in a file, every copy of a fixed source and every result is an item that needs a place at
//! one moment or at both. Items that are out of place are put in, widest first, and push others
//! out. If that fails, all are laid out afresh. The moves happen at once, before the instruction.

use wavec_mir::*;
use wavec_target::{PhysReg, op};

use super::instruction::needs_register;
use super::{Address, Assigner};
use crate::Error;
use crate::convention::kept_by_callees;
use crate::regset::RegSet;

const BEFORE: u8 = 1;
const AFTER: u8 = 2;
const BOTH: u8 = BEFORE | AFTER;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// What is in the registers from this one on.
    Resident(u32),
    /// A copy of a fixed source.
    Source(usize),
    /// A def, with the source that must be copied into it.
    Def(usize, Option<usize>),
}

#[derive(Clone, Copy, Debug)]
struct Item {
    role: Role,
    size: u32,
    align: u32,
    moments: u8,
    /// Where it may go, unless it is fixed.
    allowed: RegSet,
    /// Where it is, or would best be.
    place: Option<u32>,
    is_fixed: bool,
}

/// Which item is in each register at each moment.
struct Layout {
    items: Vec<Item>,
    taken: [RegSet; 2],
    pinned: [RegSet; 2],
    holders: [[u16; 256]; 2],
}

fn moments(mask: u8) -> impl Iterator<Item = usize> {
    (0..2).filter(move |moment| mask >> moment & 1 != 0)
}

fn at_any(sets: &[RegSet; 2], mask: u8) -> RegSet {
    match mask {
        BEFORE => sets[0],
        AFTER => sets[1],
        _ => sets[0] | sets[1],
    }
}

impl Layout {
    fn new(items: &[Item]) -> Self {
        let (taken, pinned) = Default::default();
        Layout { items: items.to_vec(), taken, pinned, holders: [[0; 256]; 2] }
    }

    fn put(&mut self, index: usize, place: u32, pin: bool) {
        let item = &mut self.items[index];
        item.place = Some(place);
        for moment in moments(item.moments) {
            for register in place..place + item.size {
                self.taken[moment].insert(register);
                self.holders[moment][register as usize % 256] = index as u16;
                if pin {
                    self.pinned[moment].insert(register);
                }
            }
        }
    }

    /// The items in the way of `item` at `place`; some may be named twice.
    fn in_the_way(&self, item: Item, place: u32) -> impl Iterator<Item = usize> {
        (place..place + item.size).flat_map(move |index| {
            let taken =
                moments(item.moments).filter(move |&moment| self.taken[moment].contains(index));
            taken.map(move |moment| usize::from(self.holders[moment][index as usize]))
        })
    }

    /// Where `item` could start, were `blocked` all that is in the way.
    fn starts(item: Item, blocked: RegSet) -> RegSet {
        (item.allowed - blocked).run_starts(item.size) & RegSet::multiples_of(item.align)
    }

    /// Puts the fixed items in. Fails if two of them collide.
    fn put_fixed(&mut self) -> Option<()> {
        for index in 0..self.items.len() {
            let item = self.items[index];
            if let Some(place) = item.place.filter(|_| item.is_fixed) {
                let collides = at_any(&self.taken, item.moments).overlaps_range(place, item.size);
                (!collides && place + item.size <= 256).then_some(())?;
                self.put(index, place, true);
            }
        }
        Some(())
    }

    /// Leaves what it can where it is.
    fn by_moving(mut self) -> Option<Vec<Item>> {
        self.put_fixed()?;
        let mut waiting = Vec::new();
        for index in 0..self.items.len() {
            let item = self.items[index];
            let is_free = |&place: &u32| {
                item.allowed.contains_range(place, item.size)
                    && place & (item.align - 1) == 0
                    && !at_any(&self.taken, item.moments).overlaps_range(place, item.size)
            };
            match item.place.filter(is_free) {
                _ if item.is_fixed => {}
                Some(place) => self.put(index, place, false),
                None => waiting.push(index),
            }
        }
        let urgency = |item: &Item| (item.size, item.moments == BOTH);
        while let Some(next) =
            (0..waiting.len()).max_by_key(|&it| urgency(&self.items[waiting[it]]))
        {
            let index = waiting.swap_remove(next);
            let item = self.items[index];
            let free = Self::starts(item, at_any(&self.taken, item.moments));
            // What is needed at one moment only should leave room for what is needed at both.
            let beside_others = at_any(&self.taken, BOTH).run_starts(item.size);
            let place = match free.preferring(beside_others).first() {
                Some(place) => place,
                None => self.cheapest_place(item)?,
            };
            loop {
                let Some(victim) = self.in_the_way(item, place).next() else { break };
                let Item { place, size, moments: mask, .. } = self.items[victim];
                moments(mask).for_each(|it| {
                    self.taken[it] = self.taken[it] - RegSet::range(place.unwrap_or(0), size)
                });
                waiting.push(victim);
            }
            self.put(index, place, true);
        }
        Some(self.items)
    }

    /// The place that disturbs the least. Items that are pinned stay.
    fn cheapest_place(&self, item: Item) -> Option<u32> {
        let cost = |place: u32| {
            let (mut total, mut recent) = (0, [usize::MAX; 2]);
            for index in self.in_the_way(item, place) {
                if !recent.contains(&index) {
                    // What is pushed out must push others out in turn, unless it is smaller.
                    let other = &self.items[index];
                    let is_as_hard =
                        other.size >= item.size && other.moments & item.moments == item.moments;
                    total += (other.size * 2 - 1) * if is_as_hard { 64 } else { 1 };
                    recent = [index, recent[0]];
                }
            }
            (total, place)
        };
        let starts = Self::starts(item, at_any(&self.pinned, item.moments));
        // A value that is needed throughout can take over from a source, which moves to where a
        // result will be.
        let half_free = !(self.taken[0] & self.taken[1]);
        let starts = if item.size == 1 { starts.preferring(half_free) } else { starts };
        // The best places are partly free already.
        let taken = at_any(&self.taken, item.moments);
        starts
            .preferring(!taken.run_starts(item.size))
            .iter()
            .map(cost)
            .min()
            .map(|(_, place)| place)
    }

    /// Lays everything out from the bottom up, with no gaps where alignment allows.
    fn by_compacting(mut self, reversed: bool) -> Option<Vec<Item>> {
        self.put_fixed()?;
        let mut order: Vec<usize> =
            (0..self.items.len()).filter(|&it| !self.items[it].is_fixed).collect();
        order.sort_by_key(|&index| {
            let item = &self.items[index];
            let place = item.place.unwrap_or(256);
            let place = if reversed { 256 - place } else { place };
            (item.moments != BOTH, std::cmp::Reverse((item.align, item.size)), place)
        });
        for index in order {
            let item = self.items[index];
            self.put(index, Self::starts(item, at_any(&self.taken, item.moments)).first()?, true);
        }
        Some(self.items)
    }
}

impl Assigner<'_> {
    pub(super) fn repack(&mut self, inst: &mut Inst) -> Result<(), Error> {
        let mut files = [inst.opcode == op::P_CALL; 4];
        let temps = inst
            .srcs
            .iter()
            .filter_map(Operand::temp)
            .chain(inst.defs.iter().filter_map(Def::temp));
        temps.for_each(|temp| files[self.class(temp).file() as usize] = true);
        for def in inst.defs.iter().filter(|def| def.temp().is_none()) {
            files[File::of_bank(def.reg.bank()) as usize] = true;
        }
        for file in File::ALL.into_iter().filter(|&it| files[it as usize]) {
            self.solve(inst, file, false)?;
        }
        Ok(())
    }

    /// Moves what is outside the allowed registers of `file` into them. `nothing` has no operands.
    pub(super) fn confine(&mut self, nothing: &mut Inst, file: File) -> Result<(), Error> {
        let bank = &self.banks[file as usize];
        match (bank.file.used - bank.allowed).is_empty() {
            true => Ok(()),
            false => self.solve(nothing, file, true),
        }
    }

    fn solve(&mut self, inst: &mut Inst, file: File, confines: bool) -> Result<(), Error> {
        let solution = loop {
            // Occupancy that LDS would not allow anyway is not worth a move in a loop.
            if self.is_in_loop
                && self.waves > self.budget.max_waves
                && self.is_crowded[file as usize]
            {
                self.grow(file);
            }
            let mut items = self.items(inst, file);
            items.iter_mut().for_each(|item| item.is_fixed &= !confines);
            let moved = if self.stress { None } else { Layout::new(&items).by_moving() };
            if moved.is_none() && file == File::Vector && self.shrink_linear_range()? {
                continue;
            }
            // Compaction is many moves: in a loop, a lower occupancy costs less.
            let compacted = || Layout::new(&items).by_compacting(self.stress);
            let solution =
                moved.or_else(|| if self.is_in_loop && !self.stress { None } else { compacted() });
            if solution.is_some() {
                break solution;
            } else if !self.grow(file) && !std::mem::take(&mut self.aligns_tuples) {
                break Layout::new(&items)
                    .by_compacting(false)
                    .or_else(|| Layout::new(&items).by_moving());
            }
        };
        let message = || match (inst.opcode, file) {
            (op::P_CALL, File::LinearVector) => {
                "more than 8 whole-wave registers across a call are not supported".to_owned()
            }
            _ => format!("the operands of '{}' do not fit in the registers", inst.opcode),
        };
        let items = solution.ok_or_else(|| Error::at(inst, message()))?;
        self.commit(inst, file, &items);
        Ok(())
    }

    /// The registers of `file` that the instruction writes outside SSA.
    fn clobbers(&mut self, inst: &Inst, file: File) -> RegSet {
        let mut clobbers = RegSet::EMPTY;
        for def in inst
            .defs
            .iter()
            .filter(|def| def.temp().is_none() && File::of_bank(def.reg.bank()) == file)
        {
            clobbers = clobbers | RegSet::range(def.reg.index(), u32::from(def.bytes).div_ceil(4));
        }
        let touched = &mut self.banks[file as usize].file.touched;
        *touched = *touched | clobbers;
        clobbers
    }

    fn items(&mut self, inst: &Inst, file: File) -> Vec<Item> {
        let clobbers = self.clobbers(inst, file);
        let (bank, subtarget) = (&self.banks[file as usize], &self.function.subtarget);
        // The registers that an item must keep out of, given its moments.
        let forbidden = |moments: u8| match inst.opcode {
            op::P_CALL if moments == BOTH => {
                !kept_by_callees(self.budget.conventions, file) | clobbers
            }
            op::P_INLINE_ASM => clobbers,
            _ if moments == BEFORE => RegSet::EMPTY,
            _ => clobbers,
        };
        let item = |role, class: RegClass, moments, place, is_fixed| {
            let align = self.alignment(class).div_ceil(4);
            let allowed = bank.allowed - forbidden(moments);
            Item { role, size: class.dwords(), align, moments, allowed, place, is_fixed }
        };
        let in_file = |temp: &Temp| self.class(*temp).file() == file;

        let mut items = Vec::new();
        let mut is_copied = vec![false; inst.srcs.len()];
        for (index, def) in
            inst.defs.iter().enumerate().filter(|(_, def)| needs_register(inst, def))
        {
            let Some(temp) = def.temp().filter(in_file) else { continue };
            let tied = inst
                .overwritten_source(self.function, index)
                .filter(|&it| inst.srcs[it].temp().is_some());
            let source = tied.map(|it| inst.srcs[it]);
            let fixed =
                (def.fixed.then_some(def.reg)).or(source.filter(|it| it.fixed).map(|it| it.reg));
            let preferred =
                source.and_then(|it| Some((self.address(it.temp()?) + u32::from(it.offset)) / 4));
            let moments = if tied.is_some() || inst.is_early_clobber(index, subtarget) {
                BOTH
            } else {
                AFTER
            };
            let place = fixed.map(PhysReg::index).or(preferred);
            items.push(item(
                Role::Def(index, tied),
                self.class(temp),
                moments,
                place,
                fixed.is_some(),
            ));
            tied.into_iter().for_each(|it| is_copied[it] = true);
        }
        for (index, source) in inst.srcs.iter().enumerate() {
            if source.fixed && !is_copied[index] && source.temp().as_ref().is_some_and(in_file) {
                is_copied[index] = true;
                let is_repeat = inst.srcs[..index].contains(source);
                let class = RegClass::new(file.bank(), source.bytes.into());
                let copy = item(Role::Source(index), class, BEFORE, Some(source.reg.index()), true);
                items.extend((!is_repeat).then_some(copy));
            }
        }

        let moments_of = |temp: Temp| {
            let reads = || (0..inst.srcs.len()).filter(|&it| inst.srcs[it].temp() == Some(temp));
            match reads().any(|it| inst.srcs[it].kill) {
                true if reads().all(|it| is_copied[it]) => 0,
                true => BEFORE,
                false => BOTH,
            }
        };
        // Most values have nothing to do with the instruction.
        let mut involved = bank.file.shared | forbidden(BOTH) | !bank.allowed;
        for temp in inst.srcs.iter().filter_map(Operand::temp).filter(in_file) {
            involved.insert(self.address(temp) / 4);
        }
        for (place, size) in
            items.iter().filter(|it| it.is_fixed).filter_map(|it| Some((it.place?, it.size)))
        {
            involved = involved | RegSet::range(place, size);
        }
        let single = item(Role::Resident(0), RegClass::new(file.bank(), 4), BOTH, None, false);
        let mut residents = Vec::with_capacity(bank.file.used.len() as usize + items.len());
        let mut next = 0;
        for home in bank.file.used.iter() {
            if !involved.contains(home) && self.class(bank.file.sole_owner(home)).bytes == 4 {
                residents.push(Item { role: Role::Resident(home), place: Some(home), ..single });
                continue;
            }
            let Some(temp) = bank.file.owners(home).next().filter(|_| home >= next) else {
                continue;
            };
            let class = RegClass { bytes: self.class(temp).bytes.max(4), ..self.class(temp) };
            next = home + class.dwords();
            let moments = bank.file.owners(home).fold(0, |all, temp| all | moments_of(temp));
            let mut resident = item(Role::Resident(home), class, moments, Some(home), false);
            // A value in a special register, or above the bound, may stay if nothing needs its place.
            let range = RegSet::range(home, resident.size);
            let is_own_copy = |it: &Item| matches!(it.role, Role::Source(source) if self.is_in_place(&inst.srcs[source]));
            let overlaps = |it: &&Item| {
                let meets = it.is_fixed && it.moments & moments != 0;
                meets && it.place.is_some_and(|place| range.overlaps_range(place, it.size))
            };
            let is_undisturbed = (range & forbidden(moments)).is_empty()
                && items.iter().filter(overlaps).all(is_own_copy);
            if moments != 0
                && is_undisturbed
                && (items.iter().any(|it| overlaps(&it)) || !(range - bank.allowed).is_empty())
            {
                items.retain(|it| !overlaps(&it));
                resident.is_fixed = true;
            }
            residents.extend((moments != 0).then_some(resident));
        }
        residents.extend(items);
        residents
    }

    fn is_in_place(&self, source: &Operand) -> bool {
        source.temp().is_some_and(|temp| self.reg(temp).advance(source.offset.into()) == source.reg)
    }

    fn commit(&mut self, inst: &mut Inst, file: File, items: &[Item]) {
        let mut arrivals: Vec<(Temp, Address)> = Vec::new();
        let mut copies = Vec::new();
        for item in items {
            let address = item.place.unwrap_or(0) * 4;
            match item.role {
                Role::Resident(home) if home * 4 != address => {
                    for temp in self.banks[file as usize].file.owners(home) {
                        let address = address + self.address(temp) % 4;
                        copies.push((temp, self.function.operand(temp), address));
                        arrivals.push((temp, address));
                    }
                }
                Role::Source(source) | Role::Def(_, Some(source)) => {
                    let source = inst.srcs[source];
                    copies.extend(source.temp().map(|temp| (temp, source, address)));
                    let touched = &mut self.banks[file as usize].file.touched;
                    *touched = *touched | RegSet::range(address / 4, item.size);
                }
                Role::Resident(_) | Role::Def(..) => {}
            }
        }
        for (temp, source, address) in copies {
            let (def, source) = self.move_of(temp, source, address);
            self.moves.extend((def.reg != source.reg).then_some((def, source)));
        }
        // Everything leaves before anything arrives. What dies here only notes where it is read.
        let in_file = |temp: &Temp| self.class(*temp).file() == file;
        let killed: Vec<Temp> = inst
            .srcs
            .iter()
            .filter(|it| it.kill)
            .filter_map(Operand::temp)
            .filter(in_file)
            .collect();
        arrivals.iter().map(|it| &it.0).chain(&killed).for_each(|&temp| self.release(temp));
        for (temp, address) in arrivals {
            self.occupy(temp, address);
            if killed.contains(&temp) {
                self.release(temp);
            }
        }
        for source in inst.srcs.iter_mut().filter(|source| !source.fixed) {
            if let Some(temp) = source.temp().filter(|&temp| self.class(temp).file() == file) {
                source.reg = self.reg(temp).advance(source.offset.into());
            }
        }
        for item in items {
            if let (Role::Def(index, tied), Some(place)) = (item.role, item.place)
                && let Some(temp) = inst.defs[index].temp()
            {
                self.occupy(temp, place * 4);
                tied.into_iter().for_each(|source| inst.srcs[source].reg = self.reg(temp));
            }
        }
    }
}
