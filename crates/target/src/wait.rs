//! The counters of outstanding memory operations, and waits on them.

use std::ops::{Index, IndexMut};

use crate::{Generation, Subtarget};

/// A counter, by its name on gfx12. Earlier processors share some: see [`Counter::on`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    /// `vmcnt`.
    Load,
    /// `vscnt`.
    Store,
    /// `lgkmcnt`.
    Lds,
    /// Scalar memory and messages.
    Scalar,
    /// `expcnt`.
    Export,
    /// Image instructions that go through a sampler.
    Sample,
}

impl Counter {
    pub const ALL: [Self; 6] =
        [Self::Load, Self::Store, Self::Lds, Self::Scalar, Self::Export, Self::Sample];

    /// The counter that counts these operations on the processor.
    pub const fn on(self, subtarget: &Subtarget) -> Self {
        match self {
            Self::Store if !subtarget.has_store_counter() => Self::Load,
            Self::Scalar if !subtarget.has_split_counters() => Self::Lds,
            Self::Sample if !subtarget.has_split_counters() => Self::Load,
            other => other,
        }
    }

    /// The largest count, which a wait takes to mean "any".
    pub const fn max(self, subtarget: &Subtarget) -> u8 {
        match self.on(subtarget) {
            Self::Export => 7,
            Self::Load => subtarget.max_load_count() as u8,
            Self::Lds => subtarget.max_lds_count() as u8,
            Self::Scalar => 31,
            Self::Store | Self::Sample => 63,
        }
    }
}

/// For each counter, how many operations may still be outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait([u8; Counter::ALL.len()]);

impl Wait {
    /// The count that asks for no wait.
    pub const ANY: u8 = u8::MAX;
    pub const NONE: Self = Self([Self::ANY; Counter::ALL.len()]);

    /// Also waits until at most `count` operations of `counter` are outstanding.
    pub fn require(&mut self, counter: Counter, count: u8) {
        self[counter] = self[counter].min(count);
    }

    /// The wait that satisfies both.
    pub fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index].min(other.0[index])))
    }

    /// What the immediate of `s_waitcnt` asks for.
    pub fn from_waitcnt(imm: u16, subtarget: &Subtarget) -> Self {
        let fields = match subtarget.generation() >= Generation::Gfx11 {
            true => [imm >> 10, imm, imm >> 4],
            false => [imm & 15 | imm >> 14 << 4, imm >> 4, imm >> 8],
        };
        let mut wait = Self::NONE;
        for (counter, field) in
            [Counter::Load, Counter::Export, Counter::Lds].into_iter().zip(fields)
        {
            let max = counter.max(subtarget);
            if field as u8 & max != max {
                wait[counter] = field as u8 & max;
            }
        }
        wait
    }

    /// The immediate of `s_waitcnt` for the load, export and LDS counters.
    pub fn waitcnt(self, subtarget: &Subtarget) -> u16 {
        let [load, export, lds] = [Counter::Load, Counter::Export, Counter::Lds]
            .map(|counter| u16::from(self[counter].min(counter.max(subtarget))));
        match subtarget.generation() >= Generation::Gfx11 {
            true => load << 10 | lds << 4 | export,
            false => load & 15 | load >> 4 << 14 | export << 4 | lds << 8,
        }
    }
}

impl Index<Counter> for Wait {
    type Output = u8;

    fn index(&self, counter: Counter) -> &u8 {
        &self.0[counter as usize]
    }
}

impl IndexMut<Counter> for Wait {
    fn index_mut(&mut self, counter: Counter) -> &mut u8 {
        &mut self.0[counter as usize]
    }
}
