//! Loads into LDS. Their bytes are undefined until the wave has waited for them, so an early read shows.

use std::collections::VecDeque;

use wavec_device::memory::Bits;

use super::address::Location;
use super::{Machine, Store};

use crate::Fault;
use crate::ordering::{Counter, Effects};
use crate::wave::{Status, UNDEFINED, Wave};

#[derive(Default)]
pub struct Arrivals {
    /// How many vector loads the wave has issued.
    issued: u64,
    /// Each dword, with the number of its load.
    pending: VecDeque<(u64, Location, Bits, Store)>,
}

impl Machine<'_> {
    pub(super) fn send_to_lds(
        &mut self,
        target: Location,
        bits: Bits,
        wave: &mut Wave,
        store: Store,
    ) -> Result<(), Fault> {
        if !self.options.strict {
            return self.store(target, 4, bits, wave, store);
        }
        wave.arrivals.pending.push_back((wave.arrivals.issued, target, bits, store));
        self.store(target, 4, UNDEFINED, wave, store)
    }

    /// Writes what has arrived once the wave has run an instruction with these effects.
    #[inline]
    pub fn receive_in_lds(&mut self, effects: &Effects, wave: &mut Wave) -> Result<(), Fault> {
        let arrivals = &mut wave.arrivals;
        if arrivals.pending.is_empty() {
            return Ok(());
        }
        arrivals.issued += u64::from(effects.counters & Counter::Load.bit() != 0);
        let outstanding = match wave.status {
            Status::Ended => 0,
            _ => effects.waits[Counter::Load as usize].unwrap_or(Counter::Load.capacity()),
        };
        let arrived = arrivals.issued.saturating_sub(outstanding.into());
        while let Some(&(_, target, bits, store)) =
            wave.arrivals.pending.front().filter(|it| it.0 < arrived)
        {
            wave.arrivals.pending.pop_front();
            self.store(target, 4, bits, wave, store)?;
        }
        Ok(())
    }
}
