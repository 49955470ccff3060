//! What `s_trap 2` needs to stop a queue: the queue's address on gfx8, and on gfx1100 to gfx1103,
//! where it may do nothing, scalar code that halts the wave.

use wavec_target::{Generation, PhysReg, Subtarget, Unit, op};

use super::effects::Flow;
use super::{Fact, Facts, Kind, Position, Violation};
use crate::fault::FaultKind;
use crate::rules::Rule;

/// What holds where `s[0:1]` is known not to point at the queue.
pub fn without_queue(subtarget: &Subtarget) -> Option<Fact> {
    let fact = Fact { kind: Kind::WithoutQueue, key: 0, age: 0, origin: None };
    (subtarget.generation() <= Generation::Gfx8).then_some(fact)
}

pub(super) fn check(facts: &Facts, at: Position<'_>) -> Option<Violation> {
    let this = at.this;
    let runs_on = !matches!(this.unit, Unit::Salu | Unit::Control)
        || matches!(this.flow, Flow::Stop | Flow::Call);
    facts.iter().find_map(|fact| {
        let (rule, message) = match fact.kind {
            Kind::Trapped if runs_on || this.returns() => {
                (Rule::IgnoredTrap, "the wave runs on if the trap does nothing; it needs s_sethalt")
            }
            Kind::WithoutQueue if this.aborts() => {
                (Rule::TrapQueue, "the trap handler needs the queue's address in s[0:1]")
            }
            _ => return None,
        };
        at.breaks(rule, FaultKind::Hazard, message, fact.origin)
    })
}

pub(super) fn update(facts: &mut Facts, at: Position<'_>) {
    let this = at.this;
    facts.retain(|fact| match fact.kind {
        // One report for each trap is enough.
        Kind::Trapped => {
            this.inst().opcode != op::S_SETHALT && matches!(this.unit, Unit::Salu | Unit::Control)
        }
        Kind::WithoutQueue => !this.writes.holds(PhysReg::sgpr(0)),
        _ => true,
    });
    if this.aborts() && this.flow == Flow::Next {
        facts.push(at.fact(Kind::Trapped, 0));
    }
}
