//! Fills the cycles in which an instruction would wait for its sources with later, independent ALU
//! work, for as long as registers are free.
//!
//! It follows a given order with a clock, and looks ahead only when the oldest node would stall.
//! Memory accesses and everything else that is pinned keep their order. On CDNA the next matrix
//! instruction goes first whenever its unit is idle, and other work fills the time that it is busy.

use wavec_mir::{Demand, File, Inst};
use wavec_target::{Flags, Kinds, PhysReg, Subtarget, Unit, op};

use super::region::{Kind, Region};

/// How far ahead of the oldest waiting node another may be. Each has a bit in a `u64`.
const WINDOW: usize = 64;
/// The most that demand may exceed that of the given order by. More seldom hides more.
const MOST_EXTRA: i32 = 16;
/// The clock counts half cycles, which is what half of a VOPD pair takes.
const CYCLE: u32 = 2;

#[derive(Clone, Copy, Default)]
struct Timing {
    /// How long it holds the issue port, and how long until its results can be read.
    issue: u32,
    latency: u32,
    /// How much longer than others it must wait for the ALU's results.
    lag: u32,
    /// It waits for the ALU by itself, without holding up the wave.
    is_memory: bool,
    is_pinned: bool,
    /// How long it keeps a matrix unit that runs beside the ALU.
    occupies: u32,
}

impl Timing {
    fn of(insts: &[Inst], kind: Kind, subtarget: &Subtarget) -> Self {
        let (inst, info) = (&insts[0], insts[0].opcode.info());
        let is_exposed = subtarget.exposes_alu_latency();
        let writes_scalar =
            || inst.defs.iter().zip(info.defs()).any(|(_, def)| def.accepts(Kinds::SGPR));
        // Before RDNA the pipeline hides the ALU's latency, and only hazards cost anything.
        let cycles = match info.unit {
            Unit::Pseudo => 0,
            Unit::Vmem => 300,
            Unit::Lds => 40,
            Unit::Smem => 30,
            Unit::Matrix => 4 + u32::from(info.passes).max(4),
            Unit::Trans if is_exposed => 10,
            Unit::Valu if is_exposed => 5,
            Unit::Valu if subtarget.has_forwarding_hazards() && writes_scalar() => 3,
            Unit::Valu | Unit::Trans if subtarget.has_forwarding_hazards() => {
                1 + u32::from(info.unit == Unit::Trans || info.has(Flags::PACKED))
            }
            _ => 1 + u32::from(is_exposed),
        };
        let issue = match info.unit {
            Unit::Pseudo => 0,
            Unit::Valu
                if subtarget.has_vopd() && inst.opcode.dual_number(subtarget.isa()).is_some() =>
            {
                CYCLE / 2
            }
            Unit::Valu | Unit::Trans if subtarget.issues_wave_in_halves() => 2 * CYCLE,
            _ => CYCLE * insts.len() as u32,
        };
        // Moving these would make allocation add copies.
        let is_bound = |inst: &Inst| {
            inst.opcode.info().tied.is_some()
                || matches!(inst.opcode, op::V_DIV_SCALE_F32 | op::V_DIV_SCALE_F64)
                || inst.defs.iter().any(|def| {
                    def.tied_to().is_some()
                        || def.fixed && def.reg != PhysReg::SCC && def.reg != PhysReg::NULL
                })
                || inst.srcs.iter().any(|source| source.fixed && source.reg != PhysReg::SCC)
        };
        let is_memory = matches!(info.unit, Unit::Vmem | Unit::Lds | Unit::Smem);
        let is_pinned =
            !matches!(kind, Kind::Pure) || info.unit == Unit::Matrix || insts.iter().any(is_bound);
        let is_beside =
            info.unit == Unit::Matrix && subtarget.has_mfma() && matches!(kind, Kind::Pure);
        let occupies = if is_beside { CYCLE * u32::from(info.passes) } else { 0 };
        let lag = match inst.opcode {
            _ if subtarget.has_interlocks() => 0,
            op::V_PERMLANE16_SWAP_B32 | op::V_PERMLANE32_SWAP_B32 => 2,
            op::V_READLANE_B32 | op::V_READFIRSTLANE_B32 => {
                subtarget.has_forwarding_hazards().into()
            }
            _ => 2 * u32::from(inst.form.is_dpp()),
        };
        Self { issue, lag: CYCLE * lag, latency: CYCLE * cycles, is_memory, is_pinned, occupies }
    }
}

/// A node in the window. Its place there is its position in the order, modulo the window's size.
#[derive(Clone, Copy, Default)]
struct Slot {
    timing: Timing,
    /// The slots whose results it still lacks, and those that lack its results.
    blockers: u64,
    users: u64,
}

/// When a node's results can be read: by the ALU, and by a memory instruction.
#[derive(Clone, Copy, Default)]
struct Arrival {
    for_alu: u32,
    for_memory: u32,
}

impl Arrival {
    fn max(self, other: Self) -> Self {
        Self {
            for_alu: self.for_alu.max(other.for_alu),
            for_memory: self.for_memory.max(other.for_memory),
        }
    }
}

struct Scheduler<'a> {
    region: &'a Region,
    given: &'a [u32],
    slots: [Slot; WINDOW],
    /// The slots that wait to issue, and those of them that are not pinned and lack nothing.
    waiting: u64,
    candidates: u64,
    /// The positions of the oldest waiting node, and of the next to enter the window.
    head: usize,
    tail: usize,
    /// By node: its slot's bit while it waits, and when its sources or else its results arrive.
    bits: Vec<u64>,
    arrivals: Vec<Arrival>,
    readers_left: Vec<u32>,
    demand: Demand,
    clock: u32,
    /// The waiting slots that need the matrix unit, and when it is free.
    matrices: u64,
    matrix_free: u32,
}

/// Improves `given`, an order of the region's nodes in the block of `insts`.
pub(super) fn order(
    region: &Region,
    given: Vec<u32>,
    insts: &[Inst],
    budget: Demand,
    subtarget: &Subtarget,
) -> Vec<u32> {
    let profile: Vec<Demand> =
        [region.start].into_iter().chain(region.profile(given.iter().copied())).collect();
    let peaks: Vec<Demand> = profile
        .chunks(WINDOW / 2)
        .map(|part| part.iter().copied().fold(Demand::default(), Demand::max))
        .collect();
    let allowed = peaks.iter().copied().fold(budget, Demand::max);
    let mut scheduler = Scheduler {
        region,
        given: &given,
        slots: [Slot::default(); WINDOW],
        waiting: 0,
        candidates: 0,
        head: 0,
        tail: 0,
        bits: vec![0; given.len()],
        arrivals: vec![Arrival::default(); given.len()],
        readers_left: region.readers(),
        demand: region.start,
        clock: 0,
        matrices: 0,
        matrix_free: 0,
    };
    let mut order = Vec::with_capacity(given.len());
    while scheduler.head < given.len() {
        scheduler.fill(insts, subtarget);
        let (head, demand) = (scheduler.head, scheduler.demand);
        // What a node may add now, so that the given order still fits when it catches up.
        let room = |file: File| {
            let ahead = peaks[head / (WINDOW / 2)..]
                .iter()
                .take(3)
                .map(|peak| peak[file])
                .max()
                .unwrap_or(0);
            (budget[file] - ahead).min(MOST_EXTRA) - (demand[file] - profile[head][file]).max(0)
        };
        let position = scheduler.choose(room);
        order.push(scheduler.issue(position));
        if scheduler.demand.max(allowed) != allowed && scheduler.demand != profile[order.len()] {
            return given;
        }
    }
    order
}

impl Scheduler<'_> {
    fn fill(&mut self, insts: &[Inst], subtarget: &Subtarget) {
        let is_wall = |position: usize| {
            matches!(self.region.nodes[self.given[position] as usize].kind, Kind::Wall)
        };
        while self.tail < self.given.len().min(self.head + WINDOW)
            && (self.tail == self.head || !is_wall(self.tail - 1))
        {
            let (node, bit) = (self.given[self.tail], 1 << (self.tail % WINDOW));
            let timing = Timing::of(
                &insts[self.region.insts(node)],
                self.region.nodes[node as usize].kind,
                subtarget,
            );
            let mut blockers = 0;
            for producer in self.region.producers(node).map(|producer| producer as usize) {
                match self.bits[producer] {
                    0 => {
                        self.arrivals[node as usize] =
                            self.arrivals[node as usize].max(self.arrivals[producer])
                    }
                    other => {
                        blockers |= other;
                        self.slots[other.trailing_zeros() as usize].users |= bit;
                    }
                }
            }
            self.slots[self.tail % WINDOW] = Slot { timing, blockers, users: 0 };
            self.bits[node as usize] = bit;
            self.waiting |= bit;
            self.matrices |= if timing.occupies != 0 { bit } else { 0 };
            self.candidates |= if blockers == 0 && !timing.is_pinned { bit } else { 0 };
            self.tail += 1;
        }
    }

    /// When the node at `position` could issue.
    #[inline]
    fn start(&self, position: usize) -> u32 {
        let (timing, sources) =
            (self.slots[position % WINDOW].timing, self.arrivals[self.given[position] as usize]);
        match timing {
            Timing { issue: 0, .. } => 0,
            Timing { is_memory: true, .. } if self.region.fills_in(self.given[position]) => 0,
            Timing { is_memory: true, .. } => sources.for_memory,
            Timing { occupies: 1.., .. } => sources.for_alu.max(self.matrix_free),
            _ => sources.for_alu.saturating_add(timing.lag),
        }
    }

    /// The oldest node that need not wait, or else the one that waits least.
    fn choose(&self, room: impl Fn(File) -> i32) -> usize {
        let next_matrix = self.matrices.rotate_right((self.head % WINDOW) as u32).trailing_zeros();
        let position = self.head + next_matrix as usize;
        if self.matrices != 0
            && self.slots[position % WINDOW].blockers == 0
            && self.start(position) <= self.clock
            && self.region.change(self.given[position], &self.readers_left)[File::Vector]
                <= room(File::Vector).max(0)
        {
            return position;
        }
        let (mut best, mut best_start) = (self.head, self.start(self.head));
        let mut others = self.candidates.rotate_right((self.head % WINDOW) as u32) & !1;
        if best_start <= self.clock || others == 0 {
            return best;
        }
        let room = [File::Vector, File::Scalar].map(|file| (file, room(file).max(0)));
        while others != 0 && best_start > self.clock {
            let position = self.head + others.trailing_zeros() as usize;
            others &= others - 1;
            let start = self.start(position);
            if start < best_start {
                let change = self.region.change(self.given[position], &self.readers_left);
                if room.iter().all(|&(file, room)| change[file] <= room) {
                    (best, best_start) = (position, start);
                }
            }
        }
        best
    }

    fn issue(&mut self, position: usize) -> u32 {
        let (node, bit) = (self.given[position], 1u64 << (position % WINDOW));
        let Slot { timing, mut users, .. } = self.slots[position % WINDOW];
        self.clock = self.clock.max(self.start(position));
        // A pseudo-instruction only passes its sources on.
        if timing.issue != 0 {
            let done = self.clock.saturating_add(timing.latency);
            self.arrivals[node as usize] =
                Arrival { for_alu: done, for_memory: if timing.is_memory { done } else { 0 } };
        }
        self.matrix_free = self.matrix_free.max(self.clock.saturating_add(timing.occupies));
        self.matrices &= !bit;
        self.clock = self.clock.saturating_add(timing.issue);
        self.demand += self.region.run(node, &mut self.readers_left);
        while users != 0 {
            let index = users.trailing_zeros() as usize;
            users &= users - 1;
            let user =
                self.given[self.head + (index + WINDOW - self.head % WINDOW) % WINDOW] as usize;
            self.arrivals[user] = self.arrivals[user].max(self.arrivals[node as usize]);
            let slot = &mut self.slots[index];
            slot.blockers &= !bit;
            self.candidates |= u64::from(slot.blockers == 0 && !slot.timing.is_pinned) << index;
        }
        self.bits[node as usize] = 0;
        self.waiting &= !bit;
        self.candidates &= !bit;
        let oldest = self.waiting.rotate_right((self.head % WINDOW) as u32).trailing_zeros();
        self.head = self.tail.min(self.head + oldest as usize);
        node
    }
}
