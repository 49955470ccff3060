//! Wait counters: a register must not be touched until the load into it is known to be done.
//!
//! A wait for N leaves at most N accesses outstanding. A load that returns in order is then done
//! if N younger ones share its queue. Any other load is known to be done only when N is 0.

use wavec_target::{Flags, Format, Generation, PhysReg, Subtarget, op};

use super::effects::{Counter, register};
use super::{Fact, Facts, Kind, Position, Violation};
use crate::fault::FaultKind;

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
        ["loadcnt", "storecnt", "dscnt", "kmcnt", "expcnt", "samplecnt"]
    } else {
        ["vmcnt", "vscnt", "lgkmcnt", "lgkmcnt", "expcnt", "vmcnt"]
    };
    names[counter as usize]
}

fn returns_in_order(at: Position<'_>, counter: Counter) -> bool {
    let is_flat = at.this.counters.count_ones() > 1;
    match counter {
        Counter::Scalar => false,
        Counter::Export => at.this.format() == Format::Ldsdir,
        _ => !at.this.uses_gds() && (!is_flat || at.subtarget.is_rdna()),
    }
}

/// The report that the register of a `Loading` fact is used as `action` says.
pub(super) fn too_early(fact: &Fact, action: &str, subtarget: &Subtarget) -> Option<Violation> {
    let Kind::Loading { counter, .. } = fact.kind else { return None };
    let (reg, name) = (register(fact.key), counter_name(counter, subtarget));
    let whose = if fact.origin.is_some() { "its load" } else { "a load that the caller began" };
    let message =
        format!("{reg:?} {action} before a wait for {whose}; it needs {name}({})", fact.age);
    Some(Violation { kind: FaultKind::MissingWait, message, origin: fact.origin, rule: None })
}

pub(super) fn check(facts: &Facts, at: Position<'_>) -> Option<Violation> {
    let this = at.this;
    let releases_vgprs = this.inst().opcode == op::S_SENDMSG
        && this.inst().mods.imm == 3
        && at.subtarget.generation() >= Generation::Gfx11;
    facts.iter().find_map(|fact| {
        let (counter, in_order) = match fact.kind {
            // An interpolation waits before it reads.
            Kind::Loading { counter, .. }
                if this.waits[counter as usize].is_some_and(|most| fact.age >= most) =>
            {
                return None;
            }
            Kind::Loading { counter, in_order } => (counter, in_order),
            Kind::StoringToScratch if releases_vgprs => {
                return Some(Violation::hazard(
                    "the VGPRs are released while a store to scratch may be outstanding",
                    fact,
                ));
            }
            _ => return None,
        };
        // From gfx12 on, vector loads are counted in order but may write their registers out of
        // order. Before that, only a sample and another load may.
        let queues_behind = || {
            let is_vector = matches!(counter, Counter::Load | Counter::Sample);
            let follows_sample =
                fact.origin.is_some_and(|load| at.program[load as usize].is_sample());
            in_order
                && this.counters == counter.bit()
                && !(is_vector
                    && (at.subtarget.has_split_counters() || follows_sample != this.is_sample()))
        };
        let action = match () {
            () if this.reads.has(fact.key) => "is read",
            () if this.writes.has(fact.key) && !queues_behind() => "is overwritten",
            () if this.returns() && fact.origin.is_some() => "goes back to the caller",
            () => return None,
        };
        too_early(fact, action, at.subtarget)
    })
}

pub(super) fn update(facts: &mut Facts, at: Position<'_>) {
    let this = at.this;
    facts.retain_mut(|fact| match fact.kind {
        Kind::Loading { counter, in_order } => {
            fact.age += u8::from(
                in_order && this.counters & counter.bit() != 0 && returns_in_order(at, counter),
            );
            fact.age < this.waits[counter as usize].unwrap_or(counter.capacity())
        }
        Kind::StoringToScratch => this.waits[Counter::Store as usize] != Some(0),
        _ => true,
    });
    // GDS counts as an export only until it has read its operands.
    let loading = this.counters & !(Counter::Export.bit() * u8::from(this.uses_gds()));
    for counter in Counter::ALL.into_iter().filter(|counter| loading & counter.bit() != 0) {
        let kind = Kind::Loading { counter, in_order: returns_in_order(at, counter) };
        facts.extend(this.writes.iter().map(|reg| at.fact(kind, reg)));
    }
    let info = this.inst().opcode.info();
    if info.format == Format::Scratch && info.has(Flags::STORES) && at.subtarget.has_store_counter()
    {
        facts.push(at.fact(Kind::StoringToScratch, 0));
    }
}
