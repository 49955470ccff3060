//! Decides, instruction by instruction, which values of one file are in registers.

use wavec_mir::*;
use wavec_target::{Flags, PhysReg, op};

use super::next_use::NextUses;
use super::victims::Victims;
use crate::edit::{Point, insert_all};
use crate::linear::LinearRange;
use crate::{Spill, SpillPlace};

const ABSENT: u32 = u32::MAX;
/// For how many instructions a load is taken to be in flight. Storing its result would wait for it.
const LOAD_SPAN: u32 = 128;
/// How many instructions ahead of its use a vector is reloaded, if a register can be had.
const RELOAD_LEAD: usize = 48;

/// A value that is in a register.
#[derive(Clone, Copy, Debug)]
pub struct Resident {
    pub temp: Temp,
    /// Its slot already holds it.
    pub is_stored: bool,
    /// Once it has been asked for, and until that use.
    pub next_use: Option<u32>,
    /// The position until which the load that brings it may be in flight.
    pub arrives: u32,
}

pub enum Edit {
    /// A store that is needed unless the value is stored at its definition.
    Evict(Temp),
    Insert(Box<Inst>),
}

/// The demand above which values leave their registers.
pub struct Limits {
    pub base: i32,
    pub across_calls: i32,
    /// Reloads are slow, and registers are not too few to spend some on hiding that.
    pub reloads_early: bool,
    /// For VGPRs: what the linear ones do not need is added to `base`.
    pub range: Option<LinearRange>,
}

impl Limits {
    fn at(&self, size: impl Fn(&LinearRange) -> u32) -> i32 {
        self.base + self.range.as_ref().map_or(0, |range| (range.most - size(range)) as i32)
    }
}

pub struct Walk<'a> {
    pub function: &'a mut Function,
    pub liveness: &'a Liveness,
    pub file: File,
    /// At the present point.
    pub limit: i32,
    limits: Limits,
    pub uses: NextUses,
    pub residents: Vec<Resident>,
    /// Each temporary's place in `residents`.
    places: Vec<u32>,
    pub weight: i32,
    pub victims: Victims,
    /// Each temporary's slot, named by the temporary that owns it.
    pub slots: Vec<Temp>,
    /// The residents at the end of each block, and at the start of each loop.
    pub exits: Vec<Vec<Resident>>,
    pub entries: Vec<Vec<Temp>>,
    /// Phis whose sources are stored straight into their slots.
    pub is_memory_phi: Vec<bool>,
    pub edits: Vec<(Point, Edit)>,
    reloads: Vec<u32>,
    /// The greatest demand in each loop.
    pub loop_demands: Vec<i32>,
}

/// Returns whether the function changed.
pub fn spill_file(
    function: &mut Function,
    liveness: &Liveness,
    limits: Limits,
    file: File,
    spills: &mut super::Spills,
) -> bool {
    let (temps, blocks) = (function.temps.len(), function.blocks.len());
    let mut walk = Walk {
        uses: NextUses::new(function, liveness, file),
        function,
        liveness,
        file,
        limit: limits.base,
        limits,
        residents: Vec::new(),
        places: vec![ABSENT; temps],
        weight: 0,
        victims: Victims::default(),
        slots: (0..temps as u32).map(Temp).collect(),
        exits: vec![Vec::new(); blocks],
        entries: vec![Vec::new(); blocks],
        is_memory_phi: vec![false; temps],
        edits: Vec::new(),
        reloads: vec![0; temps],
        loop_demands: Vec::new(),
    };
    walk.measure_loops();
    walk.share_slots();
    for id in walk.function.block_ids() {
        if file.is_linear() || walk.function.block(id).logical {
            walk.limit = walk.limits.at(|range| range.on_entry(id));
            walk.enter_block(id);
            let block = walk.function.block(id);
            let (body, mut ahead) = (block.phis().len()..block.insts.len(), block.phis().len());
            // There, exec is the block's own only after the first instruction.
            let is_edge =
                block.insts.iter().take(body.start + 1).any(|it| it.opcode == op::P_EDGE_BEGIN);
            for index in body.clone() {
                walk.limit = walk.limits.at(|range| range.need(Point::new(id, index)));
                // Reloads go out in batches, so that one wait serves for several.
                if walk.limits.reloads_early && !is_edge && ahead < index + RELOAD_LEAD {
                    let batch = ahead..(index + 2 * RELOAD_LEAD).min(body.end);
                    ahead = batch.end;
                    walk.reload_ahead(Point::new(id, index), batch);
                }
                walk.visit(Point::new(id, index));
            }
            walk.leave_block(id);
        }
    }
    walk.apply(spills)
}

pub fn store(source: Operand, slot: Temp, loc: u32) -> Inst {
    let mut inst = Inst::new(op::P_SPILL, &[], &[source]);
    (inst.payload, inst.loc) = (Payload::Slot(slot), loc);
    inst
}

impl Walk<'_> {
    pub fn weight_of(&self, temp: Temp) -> i32 {
        self.function.class(temp).weight(&self.function.subtarget)
    }

    pub fn in_file(&self, temp: Temp) -> bool {
        self.function.class(temp).file() == self.file
    }

    pub fn is_resident(&self, temp: Temp) -> bool {
        self.places[temp.index()] != ABSENT
    }

    pub fn admit(&mut self, temp: Temp, is_stored: bool) {
        self.places[temp.index()] = self.residents.len() as u32;
        self.residents.push(Resident { temp, is_stored, next_use: None, arrives: 0 });
        self.victims.unranked.push(temp);
        self.weight += self.weight_of(temp);
    }

    pub fn dismiss(&mut self, temp: Temp) -> Option<Resident> {
        let place = std::mem::replace(&mut self.places[temp.index()], ABSENT);
        let resident = (place != ABSENT).then(|| self.residents.swap_remove(place as usize))?;
        if let Some(moved) = self.residents.get(place as usize) {
            self.places[moved.temp.index()] = place;
        }
        self.weight -= self.weight_of(temp);
        Some(resident)
    }

    pub fn dismiss_all(&mut self) -> Vec<Resident> {
        self.residents.iter().for_each(|it| self.places[it.temp.index()] = ABSENT);
        self.weight = 0;
        self.victims.clear();
        std::mem::take(&mut self.residents)
    }

    pub fn definition(&self, temp: Temp) -> &Inst {
        let Point { block, index } = self.uses.defs[temp.index()];
        &self.function.block(block).insts[index as usize]
    }

    /// Whether running the definition again gives the same value anywhere.
    pub fn is_constant(&self, temp: Temp) -> bool {
        let inst = self.definition(temp);
        let is_move = matches!(
            inst.opcode,
            op::V_MOV_B32 | op::S_MOV_B32 | op::S_MOV_B64 | op::S_MOVK_I32 | op::P_UNDEF
        );
        (is_move && !inst.form.is_dpp() || inst.is_copy())
            && matches!(*inst.defs, [def] if !def.fixed && def.tied_to().is_none())
            && inst.srcs.iter().all(|source| source.register().is_none())
    }

    /// Brings back `temp`, which is not in a register.
    pub fn reload(&mut self, point: Point, temp: Temp) {
        self.reloads[temp.index()] += 1;
        let mut inst = match self.is_constant(temp) {
            true => self.definition(temp).clone(),
            false => self.load_slot(temp),
        };
        inst.loc = self.definition(temp).loc;
        self.insert(point, inst);
    }

    pub fn load_slot(&self, temp: Temp) -> Inst {
        let def = Def::from_temp(temp, self.function.class(temp).bytes.into());
        let mut inst = Inst::new(op::P_RELOAD, &[def], &[]);
        inst.payload = Payload::Slot(*self.slots.get(temp.index()).unwrap_or(&temp));
        inst
    }

    pub fn insert(&mut self, point: Point, inst: Inst) {
        self.edits.push((point, Edit::Insert(Box::new(inst))));
    }

    pub fn evict(&mut self, point: Point, resident: Resident) {
        if !resident.is_stored && !self.is_constant(resident.temp) {
            self.edits.push((point, Edit::Evict(resident.temp)));
        }
    }

    /// How good a victim `temp` is: the later its next use, and the cheaper to bring back, the better.
    pub fn spare_time(&self, temp: Temp, block: BlockId, position: u32) -> u32 {
        let next_use = self.uses.after(temp, block, position);
        if self
            .definition(temp)
            .defs
            .iter()
            .any(|def| def.temp() == Some(temp) && def.fixed && def.reg == PhysReg::SCC)
        {
            return 0;
        } else if self.is_constant(temp) && !NextUses::is_after_loop(next_use) {
            // A constant goes before any other value that this loop uses.
            return next_use.saturating_add(1 << 24);
        }
        // What the loop does not change is stored once, and any other value on each trip.
        let can_come_back = next_use.saturating_sub(position) > RELOAD_LEAD as u32;
        next_use.saturating_add(if can_come_back {
            self.uses.length_of_loop_that_keeps(temp, block)
        } else {
            0
        })
    }

    #[inline]
    pub fn resident(&mut self, temp: Temp) -> Option<&mut Resident> {
        self.residents.get_mut(self.places[temp.index()] as usize)
    }

    pub fn position(&self, point: Point) -> u32 {
        self.uses.loops.start(point.block) + point.index
    }

    /// Evicts until at most `limit` is left.
    fn shrink_to(&mut self, limit: i32, point: Point, keeps_sources: bool) {
        if self.weight > limit {
            self.rank_residents(point, self.position(point) + 1);
        }
        while self.weight > limit {
            let Some(victim) = self.victim(point, keeps_sources) else { return };
            self.dismiss(victim.temp);
            self.evict(point, victim);
        }
    }

    /// Reloads at `point` what some later instructions of its block read, in place of values that
    /// are needed much later still.
    fn reload_ahead(&mut self, point: Point, later: std::ops::Range<usize>) {
        let start = self.uses.loops.start(point.block);
        let (position, horizon) = (self.position(point), start + (later.end + RELOAD_LEAD) as u32);
        for index in later {
            for operand in 0..self.function.block(point.block).insts[index].srcs.len() {
                let source = self.function.block(point.block).insts[index].srcs[operand];
                let is_away = |&temp: &Temp| {
                    self.in_file(temp)
                        && self.uses.defs[temp.index()] < point
                        && !self.is_resident(temp)
                };
                let Some(temp) = source.temp().filter(is_away).filter(|&it| !self.is_constant(it))
                else {
                    continue;
                };
                while self.weight + self.weight_of(temp) > self.limit {
                    self.rank_residents(point, position);
                    let can_wait =
                        |it: &Resident| it.next_use > Some(horizon) && it.arrives <= position;
                    let Some(victim) = self.victim(point, true).filter(can_wait) else { return };
                    self.dismiss(victim.temp);
                    self.evict(point, victim);
                }
                self.reload(point, temp);
                self.admit(temp, true);
                self.note_in_flight(start + index as u32);
            }
        }
    }

    /// For the resident that was admitted last.
    fn note_in_flight(&mut self, until: u32) {
        self.residents.last_mut().into_iter().for_each(|it| it.arrives = until);
    }

    fn visit(&mut self, point: Point) {
        let inst = &self.function.block(point.block).insts[point.index as usize];
        let in_file = |temp: &Temp| self.in_file(*temp);
        let mut sources = smallvec::SmallVec::<[(Temp, bool); 4]>::new();
        for (temp, kill) in
            inst.srcs.iter().filter_map(|it| Some((it.temp().filter(in_file)?, it.kill)))
        {
            if !sources.contains(&(temp, kill)) {
                sources.push((temp, kill));
            }
        }
        let defs = inst.defs.iter().filter(|def| !def.dead).filter_map(Def::temp).filter(in_file);
        let defs: smallvec::SmallVec<[Temp; 2]> = defs.collect();
        let is_split = inst.opcode == op::P_SPLIT_VECTOR;
        let mut arrives =
            if inst.opcode.has(Flags::LOADS) { self.position(point) + LOAD_SPAN } else { 0 };
        let early = self.function.demand_before_reading(inst)[self.file];
        let (results, is_call) =
            (self.function.result_demand(inst)[self.file], inst.opcode == op::P_CALL);

        let missing =
            sources.iter().filter(|it| !self.is_resident(it.0)).map(|it| self.weight_of(it.0));
        self.shrink_to(self.limit - early - missing.sum::<i32>(), point, true);
        for &(temp, kill) in &sources {
            if !self.is_resident(temp) {
                self.reload(point, temp);
                self.admit(temp, true);
            }
            let resident = &mut self.residents[self.places[temp.index()] as usize];
            // Taking a tuple apart reads none of it.
            arrives = arrives.max(if is_split { resident.arrives } else { 0 });
            if resident.next_use.take().is_some() {
                self.victims.unranked.push(temp);
            }
            resident.arrives = 0;
            if kill {
                self.dismiss(temp);
            }
        }
        if is_call {
            // Callee-saved registers come in runs of eight, which only these sizes fill evenly.
            let is_awkward = |it: &&Resident| ![1, 2, 4, 8].contains(&self.weight_of(it.temp));
            for resident in self.residents.iter().filter(is_awkward).copied().collect::<Vec<_>>() {
                self.dismiss(resident.temp);
                self.evict(point, resident);
            }
            self.shrink_to(self.limits.across_calls.max(0), point, false);
        }
        self.shrink_to(self.limit - results, point, false);
        for temp in defs {
            self.admit(temp, false);
            self.note_in_flight(arrives);
        }
    }

    /// Chooses where each value is stored, and makes the edits.
    fn apply(self, spills: &mut super::Spills) -> bool {
        let Walk { function, edits, uses, reloads, is_memory_phi, file, slots, .. } = self;
        let frequency = |block: BlockId| function.block(block).frequency();
        let mut evictions = vec![(0u64, 0u32); reloads.len()];
        for (point, edit) in &edits {
            if let Edit::Evict(temp) = edit {
                let (cost, count) = &mut evictions[temp.index()];
                (*cost, *count) = (*cost + frequency(point.block), *count + 1);
            }
        }
        let stores_at_def = |temp: usize| evictions[temp].0 > frequency(uses.defs[temp].block);
        let loc = |temp: usize| {
            let Point { block, index } = uses.defs[temp];
            function.block(block).insts[index as usize].loc
        };
        let store_of =
            |temp: Temp| store(function.operand(temp), slots[temp.index()], loc(temp.index()));
        let mut insertions = Vec::with_capacity(edits.len());
        for (index, &reloads) in reloads.iter().enumerate() {
            let (temp, def) = (Temp(index as u32), uses.defs[index]);
            if stores_at_def(index) {
                insertions
                    .push((Point::after(function, def.block, def.index as usize), store_of(temp)));
            }
            let stores =
                if stores_at_def(index) || is_memory_phi[index] { 1 } else { evictions[index].1 };
            if stores + reloads != 0 {
                let (bank, bytes) = (file.bank(), function.class(temp).bytes.into());
                let place = SpillPlace::Remade;
                spills.records.push(Spill {
                    temp: slots[index],
                    loc: loc(index),
                    bank,
                    bytes,
                    place,
                    stores,
                    reloads,
                });
            }
        }
        insertions.extend(edits.into_iter().filter_map(|(point, edit)| match edit {
            Edit::Evict(temp) => (!stores_at_def(temp.index())).then(|| (point, store_of(temp))),
            Edit::Insert(inst) => Some((point, *inst)),
        }));
        let changed = !insertions.is_empty() || is_memory_phi.contains(&true);
        insert_all(function, insertions);
        if is_memory_phi.contains(&true) {
            let is_gone = |inst: &Inst| {
                inst.is_phi() && inst.defs[0].temp().is_some_and(|it| is_memory_phi[it.index()])
            };
            for id in function.block_ids() {
                let gone = function.block_mut(id).insts.extract_if(.., |inst| is_gone(inst));
                spills.memory_phis.extend(gone.map(|phi| (id, phi)));
            }
        }
        changed
    }
}
