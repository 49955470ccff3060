//! An export reads its VGPRs and exec only when the hardware grants it, and so does a GDS access.
//! On gfx6 a store reads its data that late too.
//! Until `expcnt` says that it has, neither may change.

use wavec_mc::Operand;
use wavec_target::{Flags, Format, Generation, Isa, PhysReg, Subtarget, Unit, op};

use super::effects::{Counter, Effects, register};
use super::{Fact, Facts, Kind, Position, Violation};
use crate::fault::FaultKind;
use crate::rules::Rule;

/// Those of one queue are granted in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Queue {
    Pixels,
    Positions,
    Parameters,
    Gds,
    Stores,
}

fn queue(this: &Effects, subtarget: &Subtarget) -> Option<Queue> {
    let stores = this.unit == Unit::Vmem && this.inst().opcode.has(Flags::STORES);
    match this.inst().mods.imm {
        _ if stores && subtarget.generation() == Generation::Gfx6 => Some(Queue::Stores),
        _ if this.format() != Format::Exp => this.uses_gds().then_some(Queue::Gds),
        12..=16 => Some(Queue::Positions),
        32.. => Some(Queue::Parameters),
        _ => Some(Queue::Pixels),
    }
}

/// The report that the register of an `Exporting` fact is used as `action` says.
pub(super) fn too_early(fact: &Fact, action: &str) -> Option<Violation> {
    matches!(fact.kind, Kind::Exporting(_)).then(|| {
        let (reg, most) = (register(fact.key), fact.age);
        let message =
            format!("{reg:?} {action} before an export has read it; it needs expcnt({most})");
        Violation { kind: FaultKind::MissingWait, message, origin: fact.origin, rule: None }
    })
}

/// That is how a wave whose pixels have all been killed begins its exit.
fn clears_exec(this: &Effects) -> bool {
    let inst = this.inst();
    matches!(inst.opcode, op::S_MOV_B32 | op::S_MOV_B64)
        && inst.srcs[0] == Operand::Const(0)
        && inst.defs[0].reg() == Some(PhysReg::EXEC)
}

pub(super) fn check(facts: &Facts, at: Position<'_>) -> Option<Violation> {
    let (this, inst) = (at.this, at.this.inst());
    let is_awaited =
        |fact: &Fact| this.waits[Counter::Export as usize].is_some_and(|most| fact.age >= most);
    facts.iter().find_map(|fact| match fact.kind {
        Kind::Exporting(_) if is_awaited(fact) => None,
        Kind::Exporting(Queue::Pixels) if this.writes.has(fact.key) && clears_exec(this) => {
            let Violation { kind, message, .. } = too_early(fact, "is cleared")?;
            at.breaks(Rule::ExportBeforeExit, kind, message, fact.origin)
        }
        Kind::Exporting(_) if this.writes.has(fact.key) => too_early(fact, "is overwritten"),
        Kind::Exporting(_) if this.returns() => too_early(fact, "goes back to the caller"),
        Kind::JustExported
            if this.format() != Format::Exp
                && (inst.opcode, inst.mods.imm) != (op::S_SETPRIO, 0) =>
        {
            let message = "the last of a run of exports needs s_setprio 0 after it";
            at.breaks(Rule::ExportPriority, FaultKind::Hazard, message, fact.origin)
        }
        _ => None,
    })
}

pub(super) fn update(facts: &mut Facts, at: Position<'_>) {
    let (this, own) = (at.this, queue(at.this, at.subtarget));
    facts.retain_mut(|fact| match fact.kind {
        Kind::Exporting(queue) => {
            fact.age += u8::from(own == Some(queue));
            fact.age < this.waits[Counter::Export as usize].unwrap_or(Counter::Export.capacity())
        }
        Kind::JustExported => false,
        _ => true,
    });
    let Some(own) = own else { return };
    if own == Queue::Stores {
        return facts.extend(this.source(3).iter().map(|reg| at.fact(Kind::Exporting(own), reg)));
    }
    let exec = (0..at.subtarget.wave_size() / 32).map(|half| PhysReg::EXEC.dword() as u32 + half);
    facts.extend(
        this.reads.vectors().iter().chain(exec).map(|reg| at.fact(Kind::Exporting(own), reg)),
    );
    let may_be_gfx115 = at.subtarget.isa() == Isa::Gfx115 || at.subtarget.name() == "gfx11-generic";
    if own != Queue::Gds && may_be_gfx115 {
        facts.push(at.fact(Kind::JustExported, 0));
    }
}
