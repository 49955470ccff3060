//! The waits of gfx12 that protect no register, but what other waves and the host see.
//!
//! Machine code does not show whether a flat or global store is atomic, and an atomic one need not
//! wait. So only buffer stores are checked.

use wavec_target::{Flags, Format, Generation, Unit, op};

use super::effects::Counter;
use super::{Facts, Kind, Position, Violation};
use crate::fault::FaultKind;
use crate::rules::Rule;

const DEVICE_SCOPE: u8 = 2;
const SYSTEM_SCOPE: u8 = 3;

pub(super) fn check(facts: &Facts, at: Position<'_>) -> Option<Violation> {
    let (inst, info) = (at.this.inst(), at.this.inst().opcode.info());
    let is_system_store = at.subtarget.generation() == Generation::Gfx12
        && matches!(info.format, Format::Mubuf | Format::Mtbuf)
        && info.flags & (Flags::LOADS | Flags::STORES) == Flags::STORES
        && inst.mods.cache.scope() == SYSTEM_SCOPE;
    facts.iter().find_map(|fact| {
        let (rule, message) = match fact.kind {
            Kind::Invalidating if inst.opcode == op::S_BARRIER_SIGNAL => (
                Rule::InvalidationAtBarrier,
                "other waves may pass the barrier before the cache is invalid; it needs loadcnt(0)",
            ),
            Kind::Storing
            | Kind::Loading {
                counter: Counter::Load | Counter::Scalar | Counter::Sample, ..
            } if is_system_store => {
                (Rule::SystemStoreOrder, "a store of system scope may overtake an earlier access")
            }
            _ => return None,
        };
        at.breaks(rule, FaultKind::MissingWait, message, fact.origin)
    })
}

pub(super) fn update(facts: &mut Facts, at: Position<'_>) {
    let this = at.this;
    if at.subtarget.generation() != Generation::Gfx12 {
        return;
    }
    facts.retain_mut(|fact| match fact.kind {
        Kind::Storing => this.waits[Counter::Store as usize] != Some(0),
        Kind::Invalidating => {
            fact.age += u8::from(this.counters & Counter::Load.bit() != 0);
            fact.age < this.waits[Counter::Load as usize].unwrap_or(Counter::Load.capacity())
        }
        _ => true,
    });
    if this.inst().opcode == op::GLOBAL_INV && this.inst().mods.cache.scope() >= DEVICE_SCOPE {
        facts.push(at.fact(Kind::Invalidating, 0));
    } else if this.unit == Unit::Vmem && this.counters & Counter::Store.bit() != 0 {
        facts.push(at.fact(Kind::Storing, 0));
    }
}
