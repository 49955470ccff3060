//! Makes one two-address instruction of two LDS loads, or stores, from the same base.
//!
//! The pair of loads stands where the first did, and the pair of stores where the second did.

use wavec_mir::{Function, Inst, RegClass};
use wavec_target::access::{Access, AddressSpace};
use wavec_target::{Bank, Form, Modifiers, Opcode, op};

/// How many accesses wait for a partner.
const WINDOW: usize = 24;

/// An access, and its pairs with offsets in elements and in 64 elements.
const PAIRS: [(Opcode, [Opcode; 2]); 4] = [
    (op::DS_LOAD_B32, [op::DS_LOAD_2ADDR_B32, op::DS_LOAD_2ADDR_STRIDE64_B32]),
    (op::DS_LOAD_B64, [op::DS_LOAD_2ADDR_B64, op::DS_LOAD_2ADDR_STRIDE64_B64]),
    (op::DS_STORE_B32, [op::DS_STORE_2ADDR_B32, op::DS_STORE_2ADDR_STRIDE64_B32]),
    (op::DS_STORE_B64, [op::DS_STORE_2ADDR_B64, op::DS_STORE_2ADDR_STRIDE64_B64]),
];

pub fn merge(function: &mut Function) {
    for block in 0..function.blocks.len() {
        if function.blocks[block].insts.iter().filter(|inst| can_pair(inst)).count() >= 2 {
            let insts = std::mem::take(&mut function.blocks[block].insts);
            function.blocks[block].insts = merge_in(function, insts);
        }
    }
}

fn can_pair(inst: &Inst) -> bool {
    let is_aligned = |access: Access| access.is_simple() && 1 << access.align_log2 >= access.bytes;
    inst.access().is_some_and(is_aligned) && PAIRS.iter().any(|row| row.0 == inst.opcode)
}

fn merge_in(function: &mut Function, insts: Vec<Inst>) -> Vec<Inst> {
    let mut places: Vec<Option<Inst>> = insts.into_iter().map(Some).collect();
    // What stands for each pair, and where: a new base, the access, and a split of its result.
    let mut pairs: Vec<(usize, [Option<Inst>; 3])> = Vec::new();
    let mut waiting: Vec<usize> = Vec::new();
    let mut bases = Bases::default();
    let can_add = op::V_ADD_NC_U32.is_available(&function.subtarget);
    for index in 0..places.len() {
        let Some(inst) =
            places[index].as_ref().filter(|it| it.access().is_some() || it.has_effects())
        else {
            continue;
        };
        let (earlier, is_candidate) = (|index: usize| places[index].as_ref(), can_pair(inst));
        let partner = waiting.iter().rposition(|&it| {
            is_candidate && earlier(it).is_some_and(|it| offsets(it, inst, can_add).is_some())
        });
        let partner = partner.map(|position| waiting.remove(position));
        waiting.retain(|&it| earlier(it).is_some_and(|it| stays_free(it, inst)));
        if let Some(partner) = partner
            && let (Some(first), Some(second)) = (places[partner].take(), places[index].take())
        {
            let place = if first.defs.is_empty() { index } else { partner };
            pairs.push((place, pair(function, &first, &second, &mut bases, place)));
        } else if is_candidate {
            waiting.drain(..usize::from(waiting.len() >= WINDOW));
            waiting.push(index);
        }
    }
    pairs.sort_by_cached_key(|&(place, _)| place);
    let mut merged = Vec::with_capacity(places.len() + pairs.len());
    let mut pairs = pairs.into_iter().peekable();
    for (index, place) in places.into_iter().enumerate() {
        match place {
            Some(inst) => merged.push(inst),
            None => merged.extend(
                pairs.next_if(|it| it.0 == index).into_iter().flat_map(|it| it.1).flatten(),
            ),
        }
    }
    merged
}

/// Whether `waiting` can still pair with an access beyond `other`.
fn stays_free(waiting: &Inst, other: &Inst) -> bool {
    let (Some(own), Some(access)) = (waiting.access(), other.access()) else { return false };
    let stores = !waiting.defs.is_empty() && other.has_effects();
    let apart = access.space == AddressSpace::Lds
        && can_pair(other)
        && waiting.srcs[0] == other.srcs[0]
        && waiting.mods.offset.abs_diff(other.mods.offset) >= own.bytes.max(access.bytes).into();
    // A load's partner, which moves up, may be at any offset.
    access.is_simple()
        && (!own.may_alias(&access) || if waiting.defs.is_empty() { apart } else { !stores })
}

/// The pair's opcode, the bytes to add to the base first, and both offsets in its units.
fn offsets(first: &Inst, second: &Inst, can_add: bool) -> Option<(Opcode, i32, [i32; 2])> {
    let (&(_, pairs), access) = (PAIRS.iter().find(|row| row.0 == first.opcode)?, first.access()?);
    let (size, bytes) = (i32::from(access.bytes), [first.mods.offset, second.mods.offset]);
    let is_alike = first.opcode == second.opcode
        && first.srcs[0] == second.srcs[0]
        && second
            .access()
            .is_some_and(|it| (it.class, it.unawaited) == (access.class, access.unawaited));
    if !is_alike || bytes[0] == bytes[1] {
        return None;
    }
    // A base that is a round number is more often shared.
    let lowest = if can_add { bytes[0].min(bytes[1]) } else { 0 };
    [0, lowest & -(256 * size)].into_iter().find_map(|base| {
        [(pairs[0], size), (pairs[1], 64 * size)].into_iter().find_map(|(opcode, unit)| {
            let fits =
                bytes.iter().all(|bytes| (bytes - base) % unit == 0 && (bytes - base) / unit < 256);
            fits.then(|| (opcode, base, bytes.map(|bytes| (bytes - base) / unit)))
        })
    })
}

/// The sums of an address and a constant that pairs have made, each with its place.
type Bases = rustc_hash::FxHashMap<(wavec_mir::Operand, i32), (wavec_mir::Operand, usize)>;

fn pair(
    function: &mut Function,
    first: &Inst,
    second: &Inst,
    bases: &mut Bases,
    place: usize,
) -> [Option<Inst>; 3] {
    let Some((opcode, base, [offset, offset1])) = offsets(first, second, true) else {
        return [None, None, None];
    };
    let mods = Modifiers { offset, offset1: offset1 as u8, ..Modifiers::default() };
    let mut both = Inst { opcode, mods, ..first.clone() };
    let mut addition = None;
    if base != 0 {
        let key = (first.srcs[0], base);
        if bases.get(&key).is_none_or(|&(_, made_at)| made_at > place) {
            let sum = function.new_def(RegClass::V1);
            let sources = [wavec_mir::Operand::c32(base as u32), first.srcs[0]];
            // Before gfx10 only the 32-bit encoding has a literal.
            let form = if function.subtarget.has_vop3_literal() { Form::Full } else { Form::E32 };
            addition = Some(Inst {
                form,
                loc: first.loc,
                ..Inst::new(op::V_ADD_NC_U32, &[sum], &sources)
            });
            bases.insert(key, (sum.operand(), place));
        }
        both.srcs[0] = bases[&key].0;
    }
    let Some(&def) = first.defs.first() else {
        both.srcs.push(second.srcs[1]);
        return [addition, Some(both), None];
    };
    both.defs[0] = function.new_def(RegClass::new(Bank::Vector, 2 * u32::from(def.bytes)));
    let split = Inst::new(op::P_SPLIT_VECTOR, &[def, second.defs[0]], &[both.defs[0].operand()]);
    [addition, Some(both), Some(Inst { loc: first.loc, ..split })]
}
