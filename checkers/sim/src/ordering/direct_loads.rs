//! The parameter and direct loads of gfx11 and gfx12 do not wait for earlier instructions that
//! still use the VGPR that they write.
//!
//! Only shaders have them, so only there is each recent instruction remembered.

use wavec_target::{Format, Generation, Unit};

use super::effects::{Counter, Effects};
use super::rdna::{drains_valu, waits_for};
use super::{Facts, Kind, Position, Violation};

/// The field of `s_waitcnt_depctr` that waits until memory instructions have read their VGPRs.
const VM_VSRC: u16 = 0x1c;
/// No more VALU instructions can be outstanding.
const MOST_VALU: u8 = 15;

/// A load's `wait_vdst`.
pub(super) fn valu_left_outstanding(load: &Effects) -> u8 {
    (load.inst().mods.imm >> 8 & 15) as u8
}

fn is_access(this: &Effects) -> bool {
    matches!(this.unit, Unit::Vmem | Unit::Lds) && this.format() != Format::Ldsdir
}

fn waits_for_sources(at: Position<'_>) -> bool {
    let has_own_field =
        at.this.format() == Format::Ldsdir && at.subtarget.generation() == Generation::Gfx12;
    waits_for(at.this, VM_VSRC) || has_own_field && at.this.inst().mods.imm >> 12 & 1 == 0
}

pub(super) fn check(facts: &Facts, at: Position<'_>) -> Option<Violation> {
    let this = at.this;
    facts.iter().filter(|_| this.format() == Format::Ldsdir).find_map(|fact| {
        let message = match fact.kind {
            // Transcendentals finish out of order, so no count but zero says anything.
            Kind::RecentValu { is_unordered } => {
                let needed = if is_unordered { 0 } else { fact.age };
                (valu_left_outstanding(this) > needed).then(|| {
                    format!("the VALU may still use the loaded VGPR; it needs wait_vdst:{needed}")
                })?
            }
            Kind::RecentAccess if !waits_for_sources(at) => {
                "a memory instruction may still use the loaded VGPR; it needs vm_vsrc(0)".to_owned()
            }
            _ => return None,
        };
        let earlier = &at.program[fact.key as usize];
        this.writes
            .meets(&earlier.reads.union(&earlier.writes))
            .then(|| Violation::hazard(message, fact))
    })
}

pub(super) fn update(facts: &mut Facts, at: Position<'_>) {
    let this = at.this;
    if at.subtarget.generation() < Generation::Gfx11
        || !facts.iter().any(|fact| fact.kind == Kind::InShader)
    {
        return;
    }
    facts.retain_mut(|fact| match &mut fact.kind {
        Kind::RecentValu { is_unordered } => {
            *is_unordered |= this.unit == Unit::Trans;
            fact.age += u8::from(this.is_valu());
            let is_counted = this.format() == Format::Ldsdir && !*is_unordered;
            fact.age < if is_counted { valu_left_outstanding(this) } else { MOST_VALU }
                && !drains_valu(this)
        }
        Kind::RecentAccess => {
            let counters = at.program[fact.key as usize].counters;
            let is_over = |counter: &Counter| {
                counters & counter.bit() == 0 || this.waits[*counter as usize] == Some(0)
            };
            let waits_for_all = [Counter::Load, Counter::Lds, Counter::Export]
                .iter()
                .all(|&it| this.waits[it as usize] == Some(0));
            !(this.is_valu()
                || this.unit == Unit::Export
                || waits_for_sources(at)
                || waits_for_all
                || Counter::ALL.iter().all(is_over))
        }
        _ => true,
    });
    if this.is_valu() {
        facts.push(at.fact(Kind::RecentValu { is_unordered: this.unit == Unit::Trans }, at.index));
    } else if is_access(this) {
        facts.push(at.fact(Kind::RecentAccess, at.index));
    }
}
