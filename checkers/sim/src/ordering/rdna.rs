//! The hazards of gfx11 and gfx12, which end after other VALU work or `s_waitcnt_depctr`.

use wavec_mc::Operand;
use wavec_target::{Format, Generation, PhysReg, Subtarget, Type, Unit, op};

use super::direct_loads::valu_left_outstanding;
use super::effects::{Effects, Flow, Registers, register};
use super::{Fact, Facts, Kind, Position, Violation};
use crate::fault::FaultKind;
use crate::rules::Rule;

/// The fields of `s_waitcnt_depctr`; each waits when it is zero.
const VA_VDST: u16 = 0xf000;
const VA_SDST: u16 = 0x0e00;
const VA_VCC: u16 = 0x0002;
const SA_SDST: u16 = 0x0001;

/// A transcendental result is safe after more than this many VALU instructions, or two of its kind.
const TRANS_WINDOW: u8 = 5;
/// The most VALU instructions between the two writes of the partial forwarding hazard...
const BETWEEN_WRITES: u8 = 2;
/// ...and between the second write and the read.
const BEFORE_READ: u8 = 4;

pub(super) fn waits_for(this: &Effects, field: u16) -> bool {
    this.inst().opcode == op::S_WAITCNT_DEPCTR && this.inst().mods.imm & field == 0
}

/// Memory instructions wait for every VALU result themselves.
pub(super) fn drains_valu(this: &Effects) -> bool {
    match this.format() {
        Format::Ldsdir => valu_left_outstanding(this) == 0,
        _ => waits_for(this, VA_VDST) || matches!(this.unit, Unit::Vmem | Unit::Lds | Unit::Export),
    }
}

fn is_salu(this: &Effects) -> bool {
    matches!(this.unit, Unit::Salu | Unit::Control)
}

/// The two halves of a VGPR count apart.
fn share_bytes(a: Operand, b: Operand) -> bool {
    let (Operand::Reg(a, a_bytes), Operand::Reg(b, b_bytes)) = (a, b) else { return false };
    a < b.advance(b_bytes.into()) && b < a.advance(a_bytes.into())
}

/// Whether two different sources hold these registers.
fn reads_apart(this: &Effects, a: u32, b: u32) -> bool {
    let sources = || this.inst().srcs.into_iter().map(|source| Registers::of([source]));
    this.reads.has(b) && sources().any(|source| source.has(a) && !source.has(b))
}

fn is_vcc(dword: u32) -> bool {
    dword & !1 == PhysReg::VCC.index()
}

/// The SGPRs, VCC and trap registers among `set`.
fn ordinary_sgprs(set: Registers) -> impl Iterator<Item = u32> {
    set.scalars().iter().filter(|&dword| dword < PhysReg::NULL.index())
}

/// Whether `s_getreg` names STATUS or STATE_PRIV.
fn is_state(field: u16) -> bool {
    matches!(field & 63, 2 | 4)
}

pub(super) fn check(facts: &Facts, at: Position<'_>) -> Option<Violation> {
    let this = at.this;
    // On gfx11, LLVM waits for an overwritten lane mask whichever unit reads it next.
    let any_reader = at.subtarget.generation() == Generation::Gfx11;
    facts.iter().find_map(|fact| {
        let earlier = || &at.program[fact.key as usize];
        let message = match fact.kind {
            Kind::ChangedState if this.inst().opcode == op::S_GETREG_B32 && is_state(this.inst().mods.imm) => {
                let message = "the wave's state is read directly after it changed; it needs s_nop";
                return at.breaks(Rule::StaleState, FaultKind::Hazard, message, fact.origin);
            }
            Kind::NoPause if this.inst().opcode == op::S_SENDMSG && this.inst().mods.imm == 3 => {
                "releasing the VGPRs needs an s_nop before it".to_owned()
            }
            Kind::LastValu if earlier().unit == Unit::Matrix => {
                // The indices of a sparse product count as a factor.
                let factors = 2 + usize::from(this.name().starts_with("v_swmmac"));
                let reads_as_factor = (0..factors).any(|index| earlier().writes.meets(&this.source(index)));
                (this.unit == Unit::Matrix && reads_as_factor).then_some("a WMMA result is a factor of the next; it needs v_nop")?.to_owned()
            }
            Kind::LastValu if this.name().starts_with("v_permlane") => {
                "a permlane follows a VALU write of exec; it needs a VALU instruction other than v_nop between".to_owned()
            }
            Kind::Transcendental(_) if this.is_valu() => {
                let result = earlier().inst().defs[0];
                let reg = result.reg().filter(|_| this.instructions().flat_map(|inst| inst.srcs).any(|source| share_bytes(source, result)))?;
                format!("the transcendental result in {reg:?} is read too soon; it needs va_vdst(0)")
            }
            Kind::SplitByExec if this.is_valu() && reads_apart(this, fact.key >> 16, fact.key & 0xffff) => {
                let (a, b) = (register(fact.key >> 16), register(fact.key & 0xffff));
                format!("{a:?} and {b:?} were just written under different exec masks; it needs va_vdst(0)")
            }
            Kind::SaluWroteSgpr if (any_reader || this.is_valu() || is_salu(this)) && this.reads.has(fact.key) => {
                format!("{:?} was read by the VALU, then written by the SALU; it needs sa_sdst(0)", register(fact.key))
            }
            Kind::ValuWroteSgpr if (any_reader || this.is_valu()) && this.reads.has(fact.key) => {
                let field = if is_vcc(fact.key) { "va_vcc" } else { "va_sdst" };
                format!("{:?} was read, then written by the VALU; it needs {field}(0)", register(fact.key))
            }
            _ => return None,
        };
        Some(Violation::hazard(message, fact))
    })
}

pub(super) fn update(facts: &mut Facts, at: Position<'_>) {
    let generation = at.subtarget.generation();
    if generation < Generation::Gfx11 {
        if super::is_first_rdna(at.subtarget) {
            neighbours(facts, at);
        }
        return;
    }
    neighbours(facts, at);
    if at.subtarget.has_trans_use_hazard() {
        transcendental_use(facts, at);
    }
    if generation == Generation::Gfx12 {
        sgpr_read(facts, at);
    } else if at.subtarget.is_wave64() {
        partial_forwarding(facts, at);
        mask_write(facts, at);
    }
}

/// The hazards between an instruction and the next, or the next for the VALU.
fn neighbours(facts: &mut Facts, at: Position<'_>) {
    let (this, opcode) = (at.this, at.this.inst().opcode);
    facts.retain(|fact| match fact.kind {
        Kind::NoPause | Kind::ChangedState => false,
        Kind::LastValu => {
            !this.is_valu()
                || (opcode == op::V_NOP && at.program[fact.key as usize].unit != Unit::Matrix)
        }
        _ => true,
    });
    if matches!(opcode, op::S_SETPRIO | op::S_SETHALT)
        && at.subtarget.generation() == Generation::Gfx12
    {
        facts.push(at.fact(Kind::ChangedState, 0));
    }
    if opcode != op::S_NOP && at.subtarget.generation() >= Generation::Gfx11 {
        facts.push(Fact { origin: None, ..at.fact(Kind::NoPause, 0) });
    }
    if this.unit == Unit::Matrix
        || (this.name().starts_with("v_cmp") && this.writes.holds(PhysReg::EXEC))
    {
        facts.push(at.fact(Kind::LastValu, at.index));
    }
}

fn transcendental_use(facts: &mut Facts, at: Position<'_>) {
    let this = at.this;
    facts.retain_mut(|fact| {
        let Kind::Transcendental(others) = &mut fact.kind else { return true };
        *others += u8::from(this.unit == Unit::Trans);
        fact.age += u8::from(this.is_valu());
        *others < 2 && fact.age <= TRANS_WINDOW && !drains_valu(this)
    });
    if this.unit == Unit::Trans {
        facts.push(at.fact(Kind::Transcendental(0), at.index));
    }
}

/// Wave64: one VALU instruction reads two VGPRs, written just before and just after the SALU
/// changed exec.
fn partial_forwarding(facts: &mut Facts, at: Position<'_>) {
    let this = at.this;
    let written = if this.is_valu() { this.writes.vectors() } else { Registers::default() };
    let changes_exec =
        is_salu(this) && (this.writes.holds(PhysReg::EXEC) || this.writes.holds(PhysReg::EXEC_HI));
    let mut new: Vec<_> = written
        .iter()
        .map(|reg| at.fact(Kind::ValuWroteVgpr { before_exec: false }, reg))
        .collect();
    facts.retain_mut(|fact| {
        let (window, is_overwritten) = match &mut fact.kind {
            Kind::ValuWroteVgpr { before_exec } => {
                if *before_exec && !written.has(fact.key) {
                    new.extend(
                        written
                            .iter()
                            .map(|second| at.fact(Kind::SplitByExec, fact.key << 16 | second)),
                    );
                }
                *before_exec |= changes_exec;
                (BETWEEN_WRITES, written.has(fact.key))
            }
            Kind::SplitByExec => {
                (BEFORE_READ, written.has(fact.key >> 16) || written.has(fact.key & 0xffff))
            }
            _ => return true,
        };
        fact.age += u8::from(this.is_valu());
        fact.age <= window && !is_overwritten && !drains_valu(this)
    });
    facts.extend(new);
}

fn has_fact(facts: &Facts, kind: Kind, key: u32) -> bool {
    facts.iter().any(|fact| fact.kind == kind && fact.key == key)
}

/// Wave64: the first write to an SGPR after the VALU read it as a lane mask must be waited for.
/// LLVM keeps that margin for the VALU's own writes only within a function.
fn mask_write(facts: &mut Facts, at: Position<'_>) {
    let (this, inst) = (at.this, at.this.inst());
    let kind = if this.is_valu() { Kind::ValuWroteSgpr } else { Kind::SaluWroteSgpr };
    let raced: Vec<_> = facts
        .iter()
        .filter(|fact| fact.kind == Kind::ValuReadSgpr && this.writes.has(fact.key))
        .filter(|fact| is_salu(this) || (this.is_valu() && fact.age == 0))
        .map(|fact| fact.key)
        .collect();
    facts.retain_mut(|fact| match fact.kind {
        Kind::ValuReadSgpr => {
            fact.age |= u8::from(matches!(this.flow, Flow::Call | Flow::Indirect));
            !this.writes.has(fact.key)
        }
        Kind::SaluWroteSgpr => !waits_for(this, SA_SDST),
        Kind::ValuWroteSgpr => !waits_for(this, if is_vcc(fact.key) { VA_VCC } else { VA_SDST }),
        _ => true,
    });
    facts.extend(raced.into_iter().map(|reg| at.fact(kind, reg)));
    if this.is_valu() {
        let operands = inst.srcs.into_iter().zip(inst.opcode.info().srcs());
        let masks = operands.filter(|(_, info)| info.ty == Type::Mask).map(|(operand, _)| operand);
        facts.extend(
            ordinary_sgprs(Registers::of(masks)).map(|reg| at.fact(Kind::ValuReadSgpr, reg)),
        );
    }
}

/// What holds after code that is not in view: the VALU may have read any SGPR.
pub(super) fn after_other_code(subtarget: &Subtarget) -> Facts {
    let pairs = (0..PhysReg::NULL.index()).step_by(2).filter(|_| subtarget.has_sgpr_read_hazard());
    pairs.map(|key| Fact { kind: Kind::ValuReadSgpr, key, age: 0, origin: None }).collect()
}

/// gfx12: once the VALU has read a pair of SGPRs, a later write to it must be waited for.
fn sgpr_read(facts: &mut Facts, at: Position<'_>) {
    let this = at.this;
    let flushes_all = matches!(
        this.inst().opcode.info().format,
        Format::Smem | Format::Mubuf | Format::Mtbuf | Format::Image
    );
    // The SALU itself waits for VALU writes: of VCC, or of all other SGPRs.
    let salu_reads =
        |vcc: bool| is_salu(this) && ordinary_sgprs(this.reads).any(|reg| is_vcc(reg) == vcc);
    facts.retain(|fact| match fact.kind {
        Kind::SaluWroteSgpr => {
            !(flushes_all || waits_for(this, SA_SDST) || this.writes.has(fact.key))
        }
        Kind::ValuWroteSgpr => {
            let vcc = is_vcc(fact.key);
            !(flushes_all || salu_reads(vcc) || waits_for(this, if vcc { VA_VCC } else { VA_SDST }))
        }
        _ => true,
    });
    if this.is_valu() {
        facts.extend(
            ordinary_sgprs(this.reads)
                .map(|reg| Fact { origin: None, ..at.fact(Kind::ValuReadSgpr, reg & !1) }),
        );
    }
    if this.is_valu() || is_salu(this) {
        let kind = if this.is_valu() { Kind::ValuWroteSgpr } else { Kind::SaluWroteSgpr };
        let raced: Vec<_> = ordinary_sgprs(this.writes)
            .filter(|&reg| has_fact(facts, Kind::ValuReadSgpr, reg & !1))
            .collect();
        facts.extend(raced.into_iter().map(|reg| at.fact(kind, reg)));
    }
}
