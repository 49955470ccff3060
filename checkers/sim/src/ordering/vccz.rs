//! On gfx6 and gfx7, a scalar load that finishes can spoil `vccz`. Writing VCC mends it, once no such
//! load is outstanding.

use wavec_target::{Flags, PhysReg, Unit};

use super::{Counter, Facts, Kind, Position, Violation};

pub(super) fn check(facts: &Facts, at: Position<'_>) -> Option<Violation> {
    let tests_vcc = at.this.unit == Unit::Control && at.this.inst().opcode.has(Flags::READS_VCC);
    let stale = facts.iter().find(|fact| tests_vcc && fact.kind == Kind::StaleVccz)?;
    Some(Violation::hazard(
        "vccz may be stale; it needs lgkmcnt(0), and then a write of vcc",
        stale,
    ))
}

pub(super) fn update(facts: &mut Facts, at: Position<'_>) {
    let is_loading = || {
        facts.iter().any(|fact| matches!(fact.kind, Kind::Loading { counter: Counter::Scalar, .. }))
    };
    if at.this.unit == Unit::Smem {
        facts.push(at.fact(Kind::StaleVccz, 0));
    } else if at.this.writes.holds(PhysReg::VCC) && !is_loading() {
        facts.retain(|fact| fact.kind != Kind::StaleVccz);
    }
}
