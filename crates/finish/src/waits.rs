//! Places each wait for memory as late and as loose as is safe. It leaves no `p_wait` and no marks.
//!
//! Every operation gets the next number of its counter, and stamps the registers that it will
//! write with it. Where a counter's operations finish in order, a register is ready once no more
//! are outstanding than were issued after it. Between blocks only those ages travel.
//!
//! A callable function waits for everything but stores when it starts and before it returns.

use std::ops::Range;

use smallvec::SmallVec;
use wavec_mir::{BlockId, Function, FunctionKind, Inst, Operand};
use wavec_target::access::{AddressSpace, AliasClass};
use wavec_target::wait::{Counter, Wait};
use wavec_target::{Flags, Form, Format, PhysReg, Subtarget, Switches, Unit, op};

use crate::edits::Edits;
use crate::registers::{EXEC, FIRST_VECTOR, is_vector, read_by, reads, writes, writes_exec};
use crate::{dataflow, memory_model};

const COUNTERS: usize = Counter::ALL.len();
/// More operations than any counter can count.
const MANY: u32 = 64;
/// No register has these numbers. They stand for the LDS that loads from memory write, by alias
/// class; for the asynchronous such loads; and for the marks among those, latest first.
const LDS: Range<usize> = FIRST_VECTOR - 64..FIRST_VECTOR - 60;
const ASYNCHRONOUS: usize = LDS.end;
const MARKS: Range<usize> = ASYNCHRONOUS + 1..ASYNCHRONOUS + 17;
/// The cycles after which a load has seldom yet to finish.
const LATENCIES: [(Counter, u64); 2] = [(Counter::Lds, 128), (Counter::Load, 1400)];
/// How much of a loop is searched for the values that it takes from outside.
const LOOP_WINDOW: usize = 1024;

/// What a register can be waiting for: a vector load, or one of its bank's other loads; and in
/// graphics code a sample, a parameter, or an export that has yet to read it.
const FROM_MEMORY: usize = 0;
const FROM_NEARBY: usize = 1;
const FROM_SAMPLER: usize = 2;
const FROM_PARAMETERS: usize = 3;
const TO_EXPORT: usize = 4;
const SOURCES: usize = 5;
/// The role of the data in a buffer or image instruction.
const STORED_DATA: usize = 3;
/// The message that ends a geometry shader.
const GEOMETRY_DONE: u16 = 3;

/// The furthest reach of the cache invalidations that may be outstanding. They have no numbers, so
/// that no wait for a load relies on their finishing in order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Invalidating {
    #[default]
    Nothing,
    ForGroup,
    ForDevice,
}

/// The outstanding operations at the edge of a block.
#[derive(Clone, Default)]
struct Boundary {
    /// `SOURCES` times a register's number plus its source, and the operations issued since. Sorted.
    ages: SmallVec<[(u16, u8); 8]>,
    /// A bit for each counter that may not be zero, and for each that is out of order.
    busy: u8,
    disordered: u8,
    unsettled: Option<AliasClass>,
    invalidating: Invalidating,
}

impl dataflow::State for Boundary {
    fn join(&mut self, other: &Self) -> bool {
        let before = (self.busy, self.disordered, self.unsettled, self.invalidating);
        self.busy |= other.busy;
        self.invalidating = self.invalidating.max(other.invalidating);
        self.disordered |= other.disordered;
        self.unsettled =
            other.unsettled.map_or(self.unsettled, |class| Some(widen(self.unsettled, class)));
        let (known, mut has_changed) = (
            self.ages.len(),
            before != (self.busy, self.disordered, self.unsettled, self.invalidating),
        );
        for &(key, age) in &other.ages {
            match self.ages[..known].binary_search_by_key(&key, |entry| entry.0) {
                Ok(index) if self.ages[index].1 <= age => continue,
                Ok(index) => self.ages[index].1 = age,
                Err(_) => self.ages.push((key, age)),
            }
            has_changed = true;
        }
        self.ages.sort_unstable();
        has_changed
    }
}

fn widen(known: Option<AliasClass>, class: AliasClass) -> AliasClass {
    if known.is_none_or(|known| known == class) { class } else { AliasClass::UNKNOWN }
}

struct Tracker {
    subtarget: Subtarget,
    /// The number of the latest operation, and of the latest known to have finished.
    issued: [u32; COUNTERS],
    finished: [u32; COUNTERS],
    disordered: u8,
    stamps: [[u32; SOURCES]; PhysReg::DWORDS],
    /// How many of the sources have been met.
    sources: usize,
    /// The keys of the stamps set in this block.
    stamped: Vec<u16>,
    /// What the outstanding scalar loads read, if a store could change it.
    unsettled: Option<AliasClass>,
    invalidating: Invalidating,
    /// The least cycles that the instructions so far take, and each recent operation's number and time.
    clock: u64,
    times: [[(u32, u64); MANY as usize]; COUNTERS],
}

pub fn run(function: &mut Function) {
    let mut tracker = Tracker {
        subtarget: function.subtarget,
        issued: [0; COUNTERS],
        finished: [0; COUNTERS],
        disordered: 0,
        stamps: [[0; SOURCES]; PhysReg::DWORDS],
        sources: FROM_NEARBY + 1,
        stamped: Vec::new(),
        unsettled: None,
        invalidating: Invalidating::Nothing,
        clock: 0,
        times: [[(0, 0); MANY as usize]; COUNTERS],
    };
    let mut entry = Boundary::default();
    if function.kind == FunctionKind::Callable {
        entry.busy = tracker.unknown_stores();
    }
    let mut has_demands = false;
    dataflow::run(function, entry, |function, id, boundary, edits| {
        has_demands |= tracker.visit(function, id, boundary, edits);
    });
    if has_demands {
        function.blocks.iter_mut().for_each(|block| {
            block.insts.retain(|inst| {
                !matches!(inst.opcode, op::P_WAIT | op::P_ASYNC_MARK | op::P_ASYNC_WAIT)
            })
        });
    }
    if tracker.sources > FROM_PARAMETERS {
        for block in &mut function.blocks {
            fold_into_interpolations(&mut block.insts, &function.subtarget);
        }
    }
    if let (FunctionKind::Callable, Some(first)) = (function.kind, function.blocks.first_mut()) {
        let (mut edits, mut wait) = (Edits::default(), tracker.all_loads());
        wait.require(Counter::Export, 0);
        emit(wait, &tracker.subtarget, |inst| edits.insert(0, inst));
        edits.apply(&mut first.insts);
    }
}

impl Tracker {
    /// Says whether the block has a `p_wait`.
    fn visit(
        &mut self,
        function: &Function,
        id: BlockId,
        boundary: &mut Boundary,
        edits: &mut Edits,
    ) -> bool {
        self.enter(boundary);
        let (block, subtarget) = (function.block(id), self.subtarget);
        let (mut demanded, mut has_demands) = (Wait::NONE, false);
        for (index, inst) in block.insts.iter().enumerate() {
            if inst.opcode == op::P_WAIT {
                demanded = demanded.and(memory_model::demanded(inst));
                if demanded[Counter::Load] == 0 {
                    demanded.require(Counter::Sample.on(&subtarget), 0);
                }
                // LDS is not up to date while a load into it is outstanding.
                if demanded[Counter::Lds] == 0 {
                    self.require(LDS, &mut demanded);
                }
                has_demands = true;
                continue;
            }
            if matches!(inst.opcode, op::P_ASYNC_MARK | op::P_ASYNC_WAIT) {
                self.follow_marks(inst, &mut demanded);
                has_demands = true;
                continue;
            }
            let mut wait = std::mem::replace(&mut demanded, Wait::NONE);
            if self.issued != self.finished || self.invalidating != Invalidating::Nothing {
                // One wait serves both halves of a pair.
                let end = block.insts.len().min(index + 1 + usize::from(inst.form == Form::DualX));
                block.insts[index..end].iter().for_each(|half| self.require_for(half, &mut wait));
                if index + 1 == block.insts.len() {
                    self.require_for_loop(function, id, &mut wait);
                }
                let wait = self.perform(self.with_long_finished(wait));
                emit(wait, &subtarget, |wait| edits.insert(index, Inst { loc: inst.loc, ..wait }));
            }
            self.issue(inst);
        }
        self.leave(boundary);
        has_demands
    }

    /// To wait for a later mark than was asked is safe, so the last one stands for all before it.
    fn follow_marks(&mut self, inst: &Inst, wait: &mut Wait) {
        if inst.opcode == op::P_ASYNC_WAIT {
            let mark = (MARKS.start + usize::from(inst.mods.imm)).min(MARKS.end - 1);
            return self.require(mark..mark + 1, wait);
        }
        for mark in MARKS.rev() {
            let later = self.stamps[mark - 1][FROM_MEMORY];
            if later != 0 {
                self.stamp(mark..mark + 1, FROM_MEMORY);
                self.stamps[mark][FROM_MEMORY] = later;
            }
        }
    }

    fn counter(&self, dword: usize, source: usize) -> Counter {
        match source {
            FROM_MEMORY => Counter::Load,
            FROM_SAMPLER => Counter::Sample.on(&self.subtarget),
            FROM_PARAMETERS | TO_EXPORT => Counter::Export,
            _ if dword < FIRST_VECTOR => Counter::Scalar.on(&self.subtarget),
            _ => Counter::Lds,
        }
    }

    fn enter(&mut self, boundary: &Boundary) {
        for counter in 0..COUNTERS {
            self.finished[counter] = self.issued[counter];
            self.issued[counter] += MANY * u32::from(boundary.busy >> counter & 1);
        }
        for &(key, age) in &boundary.ages {
            let (dword, source) = (usize::from(key) / SOURCES, usize::from(key) % SOURCES);
            self.stamps[dword][source] =
                self.issued[self.counter(dword, source) as usize] - u32::from(age);
            self.stamped.push(key);
        }
        (self.disordered, self.unsettled) = (boundary.disordered, boundary.unsettled);
        self.invalidating = boundary.invalidating;
    }

    fn leave(&mut self, boundary: &mut Boundary) {
        boundary.ages.clear();
        for &key in &self.stamped {
            let (dword, source) = (usize::from(key) / SOURCES, usize::from(key) % SOURCES);
            let (counter, stamp) =
                (self.counter(dword, source) as usize, self.stamps[dword][source]);
            if stamp > self.finished[counter] {
                boundary.ages.push((key, (self.issued[counter] - stamp).min(MANY - 1) as u8));
            }
            self.stamps[dword][source] = 0;
        }
        self.stamped.clear();
        boundary.ages.sort_unstable();
        boundary.busy = (0..COUNTERS)
            .map(|counter| u8::from(self.issued[counter] != self.finished[counter]) << counter)
            .sum();
        (boundary.disordered, boundary.unsettled) = (self.disordered, self.unsettled);
        boundary.invalidating = self.invalidating;
    }

    /// Adds what makes the registers ready to be read.
    #[inline]
    fn require(&self, dwords: Range<usize>, wait: &mut Wait) {
        self.require_of(0..self.sources.min(TO_EXPORT), None, dwords, wait);
    }

    #[inline]
    fn require_of(
        &self,
        sources: Range<usize>,
        skipped: Option<usize>,
        dwords: Range<usize>,
        wait: &mut Wait,
    ) {
        for dword in dwords {
            for source in sources.clone().filter(|&it| Some(it) != skipped) {
                let (counter, stamp) = (self.counter(dword, source), self.stamps[dword][source]);
                if stamp > self.finished[counter as usize] {
                    let age = (self.issued[counter as usize] - stamp)
                        .min(u32::from(counter.max(&self.subtarget)) - 1);
                    wait.require(counter, if self.is_disordered(counter) { 0 } else { age as u8 });
                }
            }
        }
    }

    fn is_disordered(&self, counter: Counter) -> bool {
        self.disordered >> counter as u8 & 1 != 0
    }

    fn all_loads(&self) -> Wait {
        let mut wait = Wait::NONE;
        for counter in [Counter::Load, Counter::Lds, Counter::Scalar, Counter::Sample] {
            wait.require(counter.on(&self.subtarget), 0);
        }
        wait
    }

    /// The counters that another function may have left busy.
    fn unknown_stores(&self) -> u8 {
        u8::from(self.subtarget.has_store_counter()) << Counter::Store as u8
    }

    #[inline]
    fn require_for(&self, inst: &Inst, wait: &mut Wait) {
        let info = inst.opcode.info();
        // The source whose writes this instruction's own cannot overtake.
        let followed = match info.unit {
            Unit::Vmem if may_reach_lds(inst) || is_sample(inst) => None,
            Unit::Vmem => (self.subtarget.loads_write_in_order()
                && !self.is_disordered(Counter::Load))
            .then_some(FROM_MEMORY),
            Unit::Lds => {
                (info.tied.is_some() && !self.is_disordered(Counter::Lds)).then_some(FROM_NEARBY)
            }
            _ => None,
        };
        // A `d16` load does not read the half that it keeps: an earlier load may still be filling it.
        let keeps_half = followed.is_some() && info.tied.is_some() && !info.has(Flags::ATOMIC);
        let kept = writes(inst).next().filter(|_| keeps_half);
        let is_address = |range: &Range<usize>| {
            inst.srcs[0]
                .register()
                .is_some_and(|reg| reg.dwords(inst.srcs[0].bytes.into()).contains(&range.start))
        };
        for range in reads(inst) {
            let skipped = followed.filter(|_| kept.as_ref() == Some(&range) && !is_address(&range));
            self.require_of(0..self.sources.min(TO_EXPORT), skipped, range, wait);
        }
        writes(inst).for_each(|range| self.require_of(0..self.sources, followed, range, wait));
        // An export reads exec as late as its values.
        if self.sources > TO_EXPORT && (writes_exec(inst) || inst.opcode == op::P_END_UNLESS_SCC) {
            self.require_of(TO_EXPORT..SOURCES, None, EXEC, wait);
        }
        if inst.opcode == op::S_SENDMSG
            && inst.mods.imm & 15 == GEOMETRY_DONE
            && self.subtarget.has_legacy_geometry()
        {
            wait.require(Counter::Load, 0);
        }
        if info.unit == Unit::Lds && info.has(Flags::LOADS | Flags::STORES) || may_reach_lds(inst) {
            self.require(part_of_lds(inst).unwrap_or_default(), wait);
        }
        if let Some(class) = self.unsettled {
            let may_change = |access: wavec_target::access::Access| {
                access.class.overlaps(class) && access.space.overlaps(AddressSpace::Global)
            };
            // Another wave's store may follow a barrier.
            let is_barrier =
                matches!(inst.opcode, op::S_BARRIER | op::S_BARRIER_SIGNAL | op::S_SWAPPC_B64);
            if is_barrier
                || info.unit == Unit::Vmem
                    && info.has(Flags::STORES)
                    && inst.access().is_none_or(may_change)
            {
                wait.require(Counter::Scalar.on(&self.subtarget), 0);
            }
        }
        // The other waves of the group go on to read what this one has acquired for them.
        let hands_on =
            inst.opcode == op::S_BARRIER_SIGNAL && self.invalidating == Invalidating::ForDevice;
        // A load that finishes after an invalidation could put a stale line back.
        let refills = info.has(Flags::INVALIDATES) && !self.subtarget.counts_invalidations();
        if hands_on || refills {
            wait.require(Counter::Load, 0);
        }
        if matches!(inst.opcode, op::S_SETPC_B64 | op::P_FALL_THROUGH)
            || inst.opcode == op::S_BARRIER && !self.subtarget.has_back_off_barrier()
        {
            *wait = wait.and(self.all_loads());
            wait.require(Counter::Export, 0);
        }
    }

    /// Before a loop, waits for what the loop would otherwise wait for on every trip.
    fn require_for_loop(&self, function: &Function, id: BlockId, wait: &mut Wait) {
        for &header in function.block(id).linear_succs.iter().filter(|&&header| header > id) {
            let latch =
                function.block(header).linear_preds.iter().max().filter(|&&latch| latch >= header);
            let body =
                latch.map_or(&[][..], |latch| &function.blocks[header.index()..=latch.index()]);
            for inst in body.iter().flat_map(|block| &block.insts).take(LOOP_WINDOW) {
                reads(inst).chain(writes(inst)).for_each(|range| self.require(range, wait));
            }
        }
    }

    /// A wait may as well cover the later loads that must be back by now, which saves theirs.
    #[inline]
    fn with_long_finished(&self, mut wait: Wait) -> Wait {
        for (counter, latency) in LATENCIES {
            while (1..Wait::ANY).contains(&wait[counter]) {
                let next = self.issued[counter as usize].wrapping_sub(u32::from(wait[counter]) - 1);
                let (number, time) = self.times[counter as usize][(next % MANY) as usize];
                if number != next || self.clock - time < latency {
                    break;
                }
                wait[counter] -= 1;
            }
        }
        wait
    }

    /// Records a wait, and gives the part of it that can have an effect.
    #[inline]
    fn perform(&mut self, mut wait: Wait) -> Wait {
        if wait == Wait::NONE {
            return wait;
        }
        for counter in Counter::ALL {
            let (index, count) = (counter as usize, u32::from(wait[counter]));
            let ends_invalidation = (counter, count) == (Counter::Load, 0)
                && std::mem::take(&mut self.invalidating) != Invalidating::Nothing;
            let is_met = self.issued[index] - self.finished[index] <= count && !ends_invalidation;
            if wait[counter] == Wait::ANY || is_met {
                wait[counter] = Wait::ANY;
            } else if count == 0 || !self.is_disordered(counter) {
                self.finished[index] = self.issued[index] - count;
                self.disordered &= !(1 << index);
                self.unsettled
                    .take_if(|_| count == 0 && counter == Counter::Scalar.on(&self.subtarget));
            }
        }
        wait
    }

    fn count(&mut self, counter: Counter, in_order: bool) {
        let index = counter.on(&self.subtarget) as usize;
        self.issued[index] += 1;
        self.times[index][(self.issued[index] % MANY) as usize] = (self.issued[index], self.clock);
        self.disordered |= u8::from(!in_order) << index;
    }

    fn stamp(&mut self, dwords: Range<usize>, source: usize) {
        self.sources = self.sources.max(source + 1);
        for dword in dwords {
            if self.stamps[dword][source] == 0 {
                self.stamped.push((SOURCES * dword + source) as u16);
            }
            self.stamps[dword][source] = self.issued[self.counter(dword, source) as usize];
        }
    }

    #[inline]
    fn issue(&mut self, inst: &Inst) {
        let info = inst.opcode.info();
        self.clock += if self.subtarget.has_wave32() { 1 } else { 4 }
            + if info.unit == Unit::Matrix { 12 } else { 0 };
        match info.unit {
            Unit::Valu | Unit::Trans | Unit::Matrix | Unit::Pseudo => {}
            Unit::Vmem if is_sample(inst) => {
                self.count(Counter::Sample, true);
                writes(inst).for_each(|range| self.stamp(range, FROM_SAMPLER));
            }
            Unit::Vmem if info.has(Flags::LOADS | Flags::STORES) => {
                // A flat access counts twice, and finishes at once in the memory that it misses.
                let is_flat = may_reach_lds(inst);
                let to_lds = inst.mods.switches.contains(Switches::LDS)
                    || info.has(Flags::TO_LDS) && info.defs().is_empty();
                let is_load = !inst.defs.is_empty() || to_lds;
                self.count(if is_load { Counter::Load } else { Counter::Store }, !is_flat);
                writes(inst)
                    .chain(
                        to_lds.then(|| part_of_lds(inst).unwrap_or(ASYNCHRONOUS..ASYNCHRONOUS + 1)),
                    )
                    .for_each(|range| self.stamp(range, FROM_MEMORY));
                if self.subtarget.stores_count_as_exports() && info.has(Flags::STORES) {
                    self.count(Counter::Export, false);
                    inst.srcs
                        .get(STORED_DATA)
                        .into_iter()
                        .for_each(|data| self.stamp(read_by(data), TO_EXPORT));
                }
                if is_flat {
                    self.count(Counter::Lds, false);
                    writes(inst).for_each(|range| self.stamp(range, FROM_NEARBY));
                }
            }
            Unit::Vmem if info.has(Flags::INVALIDATES) && self.subtarget.counts_invalidations() => {
                let reach = match inst.mods.cache.scope() {
                    0 | 1 => Invalidating::ForGroup,
                    _ => Invalidating::ForDevice,
                };
                self.invalidating = self.invalidating.max(reach);
            }
            Unit::Vmem
                if matches!(inst.opcode, op::BUFFER_WBL2 | op::GLOBAL_WB | op::GLOBAL_WBINV) =>
            {
                self.count(Counter::Store, false);
            }
            Unit::Vmem => {}
            Unit::Lds if info.format == Format::Ldsdir => {
                self.count(Counter::Export, true);
                writes(inst).for_each(|range| self.stamp(range, FROM_PARAMETERS));
            }
            Unit::Lds => {
                let is_global = inst.mods.switches.contains(Switches::GDS);
                self.count(Counter::Lds, !is_global);
                writes(inst).for_each(|range| self.stamp(range, FROM_NEARBY));
                if is_global {
                    self.issue_export(inst);
                }
            }
            Unit::Export => self.issue_export(inst),
            Unit::Smem | Unit::Salu | Unit::Control => self.issue_scalar(inst),
        }
    }

    fn issue_export(&mut self, inst: &Inst) {
        self.count(Counter::Export, false);
        reads(inst).filter(is_vector).chain([EXEC]).for_each(|range| self.stamp(range, TO_EXPORT));
    }

    fn issue_scalar(&mut self, inst: &Inst) {
        let is_message = matches!(
            inst.opcode,
            op::S_SENDMSG
                | op::S_SENDMSGHALT
                | op::S_SENDMSG_RTN_B32
                | op::S_SENDMSG_RTN_B64
                | op::S_GET_BARRIER_STATE
                | op::S_BARRIER_SIGNAL_ISFIRST
        );
        if is_message || inst.opcode.info().unit == Unit::Smem {
            self.count(Counter::Scalar, false);
            writes(inst).for_each(|range| self.stamp(range, FROM_NEARBY));
            if let Some(access) = inst.access().filter(|access| !access.invariant) {
                self.unsettled = Some(widen(self.unsettled, access.class));
            }
        } else if inst.opcode == op::S_SWAPPC_B64 {
            self.perform(self.all_loads());
            self.issued[Counter::Store as usize] += u32::from(self.unknown_stores() != 0);
        } else if inst.opcode.info().unit == Unit::Control {
            self.perform(explicit_wait(inst, &self.subtarget));
        }
    }
}

/// Nothing for an access that the program orders by itself.
fn part_of_lds(inst: &Inst) -> Option<Range<usize>> {
    let access = inst.access().unwrap_or_default();
    let own = LDS.start + usize::from(access.class.0) % LDS.len();
    (!access.unawaited).then_some(if access.class == AliasClass::UNKNOWN {
        LDS
    } else {
        own..own + 1
    })
}

/// Whether it takes the sampler's path, whose results may overtake those of other loads.
pub(crate) fn is_sample(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    info.format == Format::Image
        && (inst.srcs[2].register().is_some()
            || info.has(Flags::MULTISAMPLED) && info.has(Flags::GATHERS))
}

/// An interpolation can wait for its parameters by itself.
fn fold_into_interpolations(insts: &mut Vec<Inst>, subtarget: &Subtarget) {
    let mut index = 1;
    while let Some(inst) = insts.get(index) {
        let mut wait = explicit_wait(&insts[index - 1], subtarget);
        let count = std::mem::replace(&mut wait[Counter::Export], Wait::ANY);
        if inst.opcode.info().format == Format::Vinterp && count != Wait::ANY && wait == Wait::NONE
        {
            insts[index].mods.imm = count.into();
            insts[index - 1].opcode = op::P_WAIT;
        }
        index += 1;
    }
    insts.retain(|inst| inst.opcode != op::P_WAIT);
}

/// Without global instructions, flat ones stand in for them.
fn may_reach_lds(inst: &Inst) -> bool {
    inst.opcode.info().format == Format::Flat
        && inst.access().is_none_or(|access| access.space != AddressSpace::Global)
}

/// gfx12's instruction for each counter.
const SPLIT_WAITS: [(Counter, wavec_target::Opcode); COUNTERS] = [
    (Counter::Load, op::S_WAIT_LOADCNT),
    (Counter::Store, op::S_WAIT_STORECNT),
    (Counter::Lds, op::S_WAIT_DSCNT),
    (Counter::Scalar, op::S_WAIT_KMCNT),
    (Counter::Export, op::S_WAIT_EXPCNT),
    (Counter::Sample, op::S_WAIT_SAMPLECNT),
];

/// What a wait that the program itself asks for guarantees.
fn explicit_wait(inst: &Inst, subtarget: &Subtarget) -> Wait {
    let mut wait = Wait::NONE;
    if inst.opcode == op::S_WAITCNT && !subtarget.has_split_counters() {
        wait = Wait::from_waitcnt(inst.mods.imm, subtarget);
    } else if let Some(&(counter, _)) = SPLIT_WAITS.iter().find(|row| row.1 == inst.opcode)
        && inst.mods.imm < counter.max(subtarget).into()
    {
        wait.require(counter, inst.mods.imm as u8);
    }
    wait
}

#[inline]
pub(super) fn emit(mut wait: Wait, subtarget: &Subtarget, mut push: impl FnMut(Inst)) {
    if wait == Wait::NONE {
        return;
    }
    let mut take = |counter: Counter| {
        Some(std::mem::replace(&mut wait[counter], Wait::ANY)).filter(|&count| count != Wait::ANY)
    };
    if subtarget.has_split_counters() {
        let mut lds = take(Counter::Lds);
        for (counter, opcode) in SPLIT_WAITS {
            let combined = match counter {
                Counter::Load => Some(op::S_WAIT_LOADCNT_DSCNT),
                Counter::Store => Some(op::S_WAIT_STORECNT_DSCNT),
                _ => None,
            };
            let Some(count) = (if counter == Counter::Lds { lds } else { take(counter) }) else {
                continue;
            };
            push(match combined.and_then(|combined| Some((combined, lds.take()?))) {
                Some((combined, lds)) => Inst::with_imm(combined, u16::from_le_bytes([lds, count])),
                None => Inst::with_imm(opcode, count.into()),
            });
        }
        return;
    }
    let stores = take(Counter::Store);
    if wait != Wait::NONE {
        push(Inst::with_imm(op::S_WAITCNT, wait.waitcnt(subtarget)));
    }
    if let Some(count) = stores {
        let mut inst = Inst::with_imm(op::S_WAITCNT_VSCNT, count.into());
        inst.srcs.push(Operand::from_reg(PhysReg::NULL, 4));
        push(inst);
    }
}
