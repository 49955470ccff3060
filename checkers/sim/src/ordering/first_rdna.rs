//! The hazards and errata of gfx1010 to gfx1013.

use wavec_mc::Operand;
use wavec_target::{Flags, Format, Isa, PhysReg, Subtarget, Unit, op};

use super::effects::{Registers, register};
use super::rdna::waits_for;
use super::{Counter, Effects, Fact, Facts, Flow, Kind, Position, Violation};
use crate::fault::FaultKind;
use crate::rules::Rule;

/// Two fields of `s_waitcnt_depctr`.
const VM_VSRC: u16 = 0x1c;
const SA_SDST: u16 = 0x01;

pub fn is_first_rdna(subtarget: &Subtarget) -> bool {
    (Isa::Gfx10..=Isa::Gfx1013).contains(&subtarget.isa())
}

/// 1 for LDS and 0 for memory. A flat access counts as neither.
fn access_kind(this: &Effects) -> Option<u32> {
    let is_access = matches!(this.unit, Unit::Lds | Unit::Vmem) && this.format() != Format::Flat;
    is_access.then_some((this.unit == Unit::Lds).into())
}

fn lists_address(this: &Effects) -> bool {
    matches!(this.inst().srcs[0], Operand::Scattered(_))
}

fn erratum(at: Position<'_>) -> Option<&'static str> {
    let (this, inst) = (at.this, at.this.inst());
    let is_branch = matches!(this.flow, Flow::Jump(_) | Flow::Either(_));
    match () {
        () if is_branch && inst.mods.imm == 0x3f => Some("a branch of 0x3f dwords goes wrong"),
        () if inst.opcode == op::S_SET_INST_PREFETCH_DISTANCE => {
            Some("changing the prefetch can hang")
        }
        () => None,
    }
}

pub(super) fn check(facts: &Facts, at: Position<'_>) -> Option<Violation> {
    let (this, inst) = (at.this, at.this.inst());
    if let Some(message) = erratum(at) {
        return Some(Violation {
            kind: FaultKind::Hazard,
            message: message.into(),
            origin: None,
            rule: None,
        });
    }
    facts.iter().find_map(|fact| {
        let message = match fact.kind {
            Kind::VectorAccessReads
                if matches!(this.unit, Unit::Salu | Unit::Smem)
                    && Registers::of(inst.defs).has(fact.key) =>
            {
                format!(
                    "a memory instruction may not have read {:?}; it needs vm_vsrc(0)",
                    register(fact.key)
                )
            }
            Kind::ScalarLoadReads if this.is_valu() && this.writes.has(fact.key) => {
                format!(
                    "a scalar load may not have read {:?}; it needs a SALU instruction",
                    register(fact.key)
                )
            }
            Kind::ExecRead if this.is_valu() && this.writes.holds(PhysReg::EXEC) => {
                "the VALU writes exec while another unit may read it; it needs sa_sdst(0)".into()
            }
            Kind::Accessed { before_branch: true }
                if access_kind(this).is_some_and(|it| it != fact.key) =>
            {
                "a branch lies between accesses to LDS and to memory; it needs vscnt(0)".into()
            }
            Kind::Previous => return after(&at.program[fact.key as usize], fact, at),
            _ => return None,
        };
        Some(Violation::hazard(message, fact))
    })
}

/// The rules about an instruction and the very next.
fn after(previous: &Effects, fact: &Fact, at: Position<'_>) -> Option<Violation> {
    let (this, opcode) = (at.this, previous.inst().opcode);
    let is_buffer = matches!(this.format(), Format::Mubuf | Format::Mtbuf);
    let message = match () {
        () if opcode == op::V_WRITELANE_B32 && lists_address(this) => {
            let message = "a list of address registers follows v_writelane; it needs s_nop";
            return at.breaks(Rule::ListAfterLane, FaultKind::Hazard, message, fact.origin);
        }
        () if opcode == op::S_CLAUSE && lists_address(this) => {
            "a list of address registers is in a clause"
        }
        () if lists_address(previous)
            && is_buffer
            && previous.decoded.size >= 16
            && this.inst().mods.offset & 6 != 0 =>
        {
            "a buffer access follows a long list of address registers; it needs s_nop"
        }
        () => return None,
    };
    Some(Violation::hazard(message, fact))
}

pub(super) fn update(facts: &mut Facts, at: Position<'_>) {
    let (this, inst) = (at.this, at.this.inst());
    let drains = |counter: Counter| this.waits[counter as usize] == Some(0);
    let is_scalar_work = this.unit == Unit::Salu
        && !this.name().starts_with("s_waitcnt")
        && inst.opcode != op::S_VERSION;
    let names_mask = inst.defs.iter().any(|def| def.reg().is_some_and(PhysReg::is_scalar));
    facts.retain_mut(|fact| match &mut fact.kind {
        Kind::VectorAccessReads => {
            !(this.is_valu()
                || waits_for(this, VM_VSRC)
                || (inst.opcode, inst.mods.imm) == (op::S_WAITCNT, 0))
        }
        Kind::ScalarLoadReads => !(is_scalar_work || drains(Counter::Scalar)),
        Kind::ExecRead => {
            !(this.is_valu() && (names_mask || this.writes.holds(PhysReg::EXEC))
                || waits_for(this, SA_SDST))
        }
        Kind::Accessed { before_branch } => {
            *before_branch |= matches!(this.flow, Flow::Jump(_) | Flow::Either(_));
            access_kind(this).is_none() && !drains(Counter::Store)
        }
        Kind::Previous => false,
        _ => true,
    });
    let exec = Operand::Reg(PhysReg::EXEC, at.subtarget.mask_bytes() as u8);
    let exec = Registers::of(inst.opcode.has(Flags::READS_EXEC).then_some(exec));
    let scalars = this.reads.scalars().union(&exec);
    match this.unit {
        Unit::Vmem | Unit::Lds => {
            facts.extend(scalars.iter().map(|reg| at.fact(Kind::VectorAccessReads, reg)))
        }
        Unit::Smem => facts.extend(scalars.iter().map(|reg| at.fact(Kind::ScalarLoadReads, reg))),
        _ => {}
    }
    if !this.is_valu() && scalars.holds(PhysReg::EXEC) {
        facts.push(at.fact(Kind::ExecRead, 0));
    }
    facts.extend(
        access_kind(this).map(|kind| at.fact(Kind::Accessed { before_branch: false }, kind)),
    );
    if matches!(inst.opcode, op::V_WRITELANE_B32 | op::S_CLAUSE) || lists_address(this) {
        facts.push(at.fact(Kind::Previous, at.index));
    }
}
