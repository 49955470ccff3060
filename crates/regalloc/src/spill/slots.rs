//! Gives each slot of one file its dwords. Slots whose lifetimes do not meet share them.
//!
//! Afterwards a `p_spill` or `p_reload` has its [`Area`] in `mods.imm` and its first dword in
//! `mods.offset`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use wavec_mir::*;
use wavec_target::op;

use super::Spills;
use crate::SpillPlace;
use crate::budget::Budget;
use wavec_mir::Loops;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Area {
    /// Lanes of linear VGPRs.
    Lanes,
    Accumulators,
    Scratch,
}

impl Area {
    pub fn of(inst: &Inst) -> Area {
        [Area::Lanes, Area::Accumulators, Area::Scratch][usize::from(inst.mods.imm).min(2)]
    }
}

struct Slot {
    dwords: u32,
    /// The positions between which it holds something.
    start: u32,
    end: u32,
    place: (Area, u32),
}

/// The class of what a `p_spill` or `p_reload` moves.
fn moved_class(temps: &[RegClass], inst: &Inst) -> Option<RegClass> {
    let temp = match inst.opcode {
        op::P_SPILL => inst.srcs[0].temp(),
        op::P_RELOAD => inst.defs[0].temp(),
        _ => None,
    };
    temp.map(|temp| temps[temp.index()])
}

pub fn lay_out(
    function: &mut Function,
    file: File,
    budget: &Budget,
    spills: &mut Spills,
    first_record: usize,
) {
    let loops = Loops::new(function, true);
    let (mut slots, mut numbers) = (Vec::<Slot>::new(), FxHashMap::default());
    for (id, block) in function.block_ids().zip(&function.blocks) {
        for (inst, position) in block.insts.iter().zip(loops.start(id)..) {
            let Some(class) = moved_class(&function.temps, inst).filter(|it| it.file() == file)
            else {
                continue;
            };
            let number = *numbers.entry(inst.slot()).or_insert(slots.len());
            if number == slots.len() {
                slots.push(Slot {
                    dwords: class.dwords(),
                    start: position,
                    end: position,
                    place: (Area::Lanes, 0),
                });
            }
            let slot = &mut slots[number];
            slot.end = slot.end.max(loops.needed_until(slot.start, id, position));
        }
    }

    let (nearest, room) = match file {
        File::Scalar => (Area::Lanes, budget.spare_lanes()),
        File::Vector => (Area::Accumulators, budget.spare_accumulators()),
        _ => (Area::Scratch, 0),
    };
    let mut order: Vec<usize> = (0..slots.len()).collect();
    order.sort_by_key(|&number| slots[number].start);
    let mut active = BinaryHeap::<Reverse<(u32, usize)>>::new();
    let mut free = FxHashMap::<u32, BinaryHeap<Reverse<(Area, u32)>>>::default();
    for number in order {
        while let Some(&Reverse((_, ended))) =
            active.peek().filter(|it| it.0.0 < slots[number].start)
        {
            free.entry(slots[ended].dwords).or_default().push(Reverse(slots[ended].place));
            active.pop();
        }
        let slot = &mut slots[number];
        slot.place =
            free.get_mut(&slot.dwords).and_then(BinaryHeap::pop).map(|it| it.0).unwrap_or_else(
                || {
                    let fits = spills.dwords[nearest as usize] + slot.dwords <= room;
                    let area = if fits { nearest } else { Area::Scratch };
                    spills.dwords[area as usize] += slot.dwords;
                    (area, spills.dwords[area as usize] - slot.dwords)
                },
            );
        active.push(Reverse((slot.end, number)));
    }

    for inst in function.blocks.iter_mut().flat_map(|block| &mut block.insts) {
        if moved_class(&function.temps, inst).is_some_and(|class| class.file() == file) {
            let (area, dword) = slots[numbers[&inst.slot()]].place;
            (inst.mods.imm, inst.mods.offset) = (area as u16, dword as i32);
        }
    }
    for record in &mut spills.records[first_record..] {
        if let Some(&number) = numbers.get(&Some(record.temp)) {
            record.place = match slots[number].place.0 {
                Area::Lanes => SpillPlace::Lanes,
                Area::Accumulators => SpillPlace::Accumulators,
                Area::Scratch => SpillPlace::Scratch,
            };
        }
    }
}
