//! Counts executed instructions by kind, and estimates cycles.
//!
//! The estimate is of a wave alone on its SIMD: issue costs, plus the time spent in waits for
//! memory of fixed latency and at barriers. It serves to compare two compilations of one kernel.

use std::collections::VecDeque;
use std::fmt;

use wavec_target::{Flags, Unit};

use crate::ordering::{Counter, Effects};
use crate::wave::Wave;

const KINDS: [&str; 10] = [
    "scalar ALU",
    "vector ALU",
    "transcendental",
    "matrix",
    "scalar memory",
    "LDS",
    "vector memory",
    "branch",
    "wait",
    "other",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    pub waves: u64,
    /// A VOPD pair counts once.
    pub instructions: u64,
    /// Summed over the waves.
    pub cycles: u64,
    by_kind: [u64; KINDS.len()],
}

/// One wave's time, and when each of its outstanding accesses completes.
#[derive(Default)]
pub struct Clock {
    pub cycles: u64,
    outstanding: [VecDeque<u64>; Counter::COUNT],
}

impl Stats {
    pub fn by_kind(&self) -> impl Iterator<Item = (&'static str, u64)> {
        KINDS.into_iter().zip(self.by_kind)
    }

    #[inline]
    pub(crate) fn count(&mut self, effects: &Effects, clock: &mut Clock) {
        let info = effects.decoded.inst.opcode.info();
        let (kind, issue, latency) = match info.unit {
            _ if info.has(Flags::BRANCH) => (7, 8, 0),
            _ if !effects.is_valu() && effects.waits.iter().any(Option::is_some) => (8, 1, 0),
            Unit::Salu => (0, 1, 0),
            Unit::Valu => (1, effects.passes * if info.has(Flags::DOUBLE) { 16 } else { 1 }, 0),
            Unit::Trans => (2, effects.passes * 4, 0),
            Unit::Matrix => (3, 32, 0),
            Unit::Smem => (4, 1, 30),
            Unit::Lds => (5, 1, 20),
            Unit::Vmem => (6, 1, 320),
            _ => (9, 1, 0),
        };
        self.instructions += 1;
        self.by_kind[kind] += 1;
        clock.cycles += u64::from(issue);
        for (counter, queue) in clock.outstanding.iter_mut().enumerate() {
            if effects.counters >> counter & 1 != 0 {
                queue.push_back(clock.cycles + latency);
            }
            // A counter that is full stalls the wave as a wait does.
            while queue.len() > effects.waits[counter].map_or(63, usize::from) {
                clock.cycles = clock.cycles.max(queue.pop_front().unwrap_or(0));
            }
        }
    }

    pub(crate) fn count_waves(&mut self, waves: &[Wave]) {
        self.waves += waves.len() as u64;
        self.cycles += waves.iter().map(|wave| wave.clock.cycles).sum::<u64>();
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:>12}  waves\n{:>12}  instructions", self.waves, self.instructions)?;
        for (kind, count) in self.by_kind().filter(|&(_, count)| count > 0) {
            writeln!(f, "{count:>12}    {kind}")?;
        }
        write!(f, "{:>12}  estimated cycles a wave", self.cycles / self.waves.max(1))
    }
}
