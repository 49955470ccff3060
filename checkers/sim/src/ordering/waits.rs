//! Wait counters: a register must not be touched until the load into it is known to be done.
//!
//! A wait for N leaves at most N accesses outstanding. A load that returns in order is then done
//! if N younger ones share its queue. Any other load is known to be done only when N is 0.

use wavec_target::{Flags, Format, Generation, PhysReg, Subtarget, op};

use super::effects::{Counter, register};
use super::{Fact, Facts, Kind, Position, Violation};
use crate::fault::FaultKind;

/// No counter holds more.
pub const MOST_OUTSTANDING: u8 = 63;

/// A caller need not wait for the loads of its arguments.
pub fn at_function_entry() -> Facts {
    let loading = |counter, reg: PhysReg| Fact {
        kind: Kind::Loading { counter, in_order: false },
        key: reg.dword() as u32,
        age: 0,
        origin: None,
    };
    let vector = [Counter::Load, Counter::Lds]
        .into_iter()
        .flat_map(|counter| (0..32).map(move |i| loading(counter, PhysReg::vgpr(i))));
    vector.chain((0..30).map(|i| loading(Counter::Scalar, PhysReg::sgpr(i)))).collect()
}

fn counter_name(counter: Counter, subtarget: &Subtarget) -> &'static str {
    let names = if subtarget.has_split_counters() {
        ["loadcnt", "storecnt", "dscnt", "kmcnt"]
    } else {
        ["vmcnt", "vscnt", "lgkmcnt", "lgkmcnt"]
    };
    names[counter as usize]
}

fn returns_in_order(at: Position<'_>, counter: Counter) -> bool {
    let is_flat = at.this.counters.count_ones() > 1;
    counter != Counter::Scalar && (!is_flat || at.subtarget.is_rdna())
}

pub(super) fn check(facts: &Facts, at: Position<'_>) -> Option<Violation> {
    let this = at.this;
    let releases_vgprs = this.inst().opcode == op::S_SENDMSG
        && this.inst().mods.imm == 3
        && at.subtarget.generation() >= Generation::Gfx11;
    facts.iter().find_map(|fact| {
        let (counter, in_order) = match fact.kind {
            Kind::Loading { counter, in_order } => (counter, in_order),
            Kind::StoringToScratch if releases_vgprs => {
                return Some(Violation::hazard(
                    "the VGPRs are released while a store to scratch may be outstanding",
                    fact,
                ));
            }
            _ => return None,
        };
        // From gfx12 on, vector loads are counted in order but may write their registers out of order.
        let queues_behind = in_order
            && this.counters == counter.bit()
            && !(counter == Counter::Load && at.subtarget.has_split_counters());
        let action = match () {
            () if this.reads.has(fact.key) => "is read",
            () if this.writes.has(fact.key) && !queues_behind => "is overwritten",
            () if this.returns() && fact.origin.is_some() => "goes back to the caller",
            () => return None,
        };
        let (reg, name) = (register(fact.key), counter_name(counter, at.subtarget));
        let whose = if fact.origin.is_some() { "its load" } else { "a load that the caller began" };
        let message =
            format!("{reg:?} {action} before a wait for {whose}; it needs {name}({})", fact.age);
        Some(Violation { kind: FaultKind::MissingWait, message, origin: fact.origin, rule: None })
    })
}

pub(super) fn update(facts: &mut Facts, at: Position<'_>) {
    let this = at.this;
    facts.retain_mut(|fact| match fact.kind {
        Kind::Loading { counter, in_order } => {
            fact.age += u8::from(
                in_order && this.counters & counter.bit() != 0 && returns_in_order(at, counter),
            );
            fact.age < this.waits[counter as usize].unwrap_or(MOST_OUTSTANDING)
        }
        Kind::StoringToScratch => this.waits[Counter::Store as usize] != Some(0),
        _ => true,
    });
    for counter in Counter::ALL.into_iter().filter(|counter| this.counters & counter.bit() != 0) {
        let kind = Kind::Loading { counter, in_order: returns_in_order(at, counter) };
        facts.extend(this.writes.iter().map(|reg| at.fact(kind, reg)));
    }
    let info = this.inst().opcode.info();
    if info.format == Format::Scratch && info.has(Flags::STORES) && at.subtarget.has_store_counter()
    {
        facts.push(at.fact(Kind::StoringToScratch, 0));
    }
}
