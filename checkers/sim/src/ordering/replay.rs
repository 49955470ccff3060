//! With `xnack`, a run of memory instructions of one unit may be issued again from its start, so
//! nothing in it may overwrite what it reads, and no store may follow a load.

use wavec_target::{Flags, Unit};

use super::{Fact, Facts, Kind, Position, Violation};

/// LLVM protects an access from only this many of those that follow it.
const WINDOW: u8 = 5;

fn is_in_run(fact: &Fact, at: Position<'_>) -> bool {
    fact.kind == Kind::InRun && at.program[fact.key as usize].unit == at.this.unit
}

pub(super) fn check(facts: &Facts, at: Position<'_>) -> Option<Violation> {
    let earlier = || facts.iter().filter(|fact| is_in_run(fact, at));
    let load = earlier().find(|fact| !at.program[fact.key as usize].writes.is_empty())?;
    if at.this.inst().opcode.has(Flags::STORES) {
        return Some(Violation::hazard(
            "a store joins loads that may be replayed; it needs s_nop",
            load,
        ));
    }
    let run = || earlier().map(|fact| &at.program[fact.key as usize]).chain([at.this]);
    let (reads, writes) = run().fold((at.this.reads, at.this.writes), |(reads, writes), member| {
        (reads.union(&member.reads), writes.union(&member.writes))
    });
    reads.meets(&writes).then(|| {
        Violation::hazard(
            "accesses that may be replayed overwrite their own operands; they need s_nop",
            load,
        )
    })
}

pub(super) fn update(facts: &mut Facts, at: Position<'_>) {
    facts.retain_mut(|fact| {
        if fact.kind != Kind::InRun {
            return true;
        }
        fact.age += 1;
        is_in_run(fact, at) && fact.age < WINDOW
    });
    // On RDNA1, LLVM breaks only the scalar unit's runs.
    if at.this.unit == Unit::Smem || at.this.unit == Unit::Vmem && !at.subtarget.is_rdna() {
        facts.push(at.fact(Kind::InRun, at.index));
    }
}
