//! The hazards of GCN and CDNA, and that of replay on RDNA1, which `s_nop` mends. Every instruction is
//! one wait state.
//!
//! | trigger | victim | wait states |
//! |---|---|---|
//! | a VALU writes an SGPR or exec | a vector memory access reads it | 5 |
//! | a VALU writes exec | DPP | 5 |
//! | a VALU writes an SGPR | it selects a lane, or is the VCC of `v_div_fmas` | 4 |
//! | a VALU writes a VGPR | DPP reads it | 2 |
//! | a store of over 8 bytes | a VALU overwrites its data | 1; gfx942: 2 |
//! | such a buffer store with an offset register | the same | 0; gfx942: 1 |
//! | `s_setreg` | `s_getreg` or `s_setreg` | 2 |
//! | `s_setreg` of MODE's `vskip` | any vector instruction | 2 |
//! | the SALU writes M0 | an instruction that reads it implicitly | 1 |
//! | with xnack, a memory instruction | the next of its kind stores, or the run overwrites its own input | 1 |
//! | gfx6: a VALU writes an SGPR | a scalar load reads it | 4 |
//! | gfx6: the SALU writes an SGPR | a scalar buffer load reads it | 4 |
//! | gfx6: an interpolation | a lane is read from its result | 1 |
//! | gfx908: a move to an accumulator register | anything reads it | 3 |
//! | gfx908: a move to or from one | a memory instruction; one that reads the result | 1; 2 |
//! | gfx908: a VALU writes exec; a VGPR | a move to an accumulator register; one that reads it | 4; 2 |
//! | gfx942: a VALU writes an SGPR | a VALU reads it | 2 |
//! | gfx942: a VALU writes exec | a lane access | 4 |
//! | gfx942: a VALU writes a VGPR | `v_readlane` reads it; `v_permlane` reads it | 1; 2 |
//! | gfx942: a transcendental, or a write of part of a VGPR | another VALU uses it | 1 |
//!
//! `matrix.rs` has those of MFMA and dot products.

use std::ops::Range;

use wavec_mir::{Function, Inst};
use wavec_target::{
    Flags, Form, Format, Opcode, PhysReg, Sdwa, Select, Subtarget, Switches, Unit, op,
};

use super::matrix::{self, Mfma};
use super::{Family, Remedies, leaves_function, unite};
use crate::dataflow;
use crate::registers::{EXEC, VCC, is_vector, overlap, read_by, reads, writes, writes_exec};

/// The wait states of the longest `s_nop`.
const LONGEST_NOP: u8 = 16;
/// A longer run of memory instructions is broken, which bounds the search.
const LONGEST_RUN: usize = 128;

#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    ValuWritesScalar,
    ValuWritesVector,
    /// The result reaches the next VALU late.
    LateResult {
        is_transcendental: bool,
    },
    /// The data is still to be read for so many wait states.
    WideStore(u8),
    SetsRegister,
    SetsVskip,
    SaluWritesM0,
    SaluWritesScalar,
    Interpolates,
    MovesAccumulator,
    Dot(Opcode),
    MatrixWrites(Mfma),
    MatrixAccumulates(Mfma),
}

#[derive(Clone, PartialEq)]
struct Event {
    trigger: Trigger,
    registers: Range<usize>,
    /// The wait states since.
    age: u8,
}

impl Trigger {
    /// The most wait states that any victim needs.
    fn reach(self) -> u8 {
        match self {
            Trigger::ValuWritesScalar => 5,
            Trigger::SaluWritesScalar => 4,
            Trigger::Dot(_) | Trigger::MovesAccumulator => 3,
            Trigger::WideStore(states) => states,
            Trigger::ValuWritesVector | Trigger::SetsRegister | Trigger::SetsVskip => 2,
            Trigger::LateResult { .. } | Trigger::SaluWritesM0 | Trigger::Interpolates => 1,
            Trigger::MatrixWrites(mfma) | Trigger::MatrixAccumulates(mfma) => mfma.reach(),
        }
    }
}

/// A register that the current run of memory instructions touches.
#[derive(Clone, PartialEq)]
struct Touch {
    unit: Unit,
    registers: Range<usize>,
    is_write: bool,
    by_assembly: bool,
}

#[derive(Clone, Default)]
pub struct Recent {
    events: Vec<Event>,
    run: Vec<Touch>,
}

impl dataflow::State for Recent {
    fn join(&mut self, other: &Self) -> bool {
        unite(&mut self.events, &other.events) | unite(&mut self.run, &other.run)
    }
}

impl Family for Recent {
    fn step(&mut self, issue: &[Inst], function: &Function, remedies: &mut Remedies) {
        let (inst, subtarget) = (&issue[0], &function.subtarget);
        self.pad(self.owed_to(inst, subtarget).max(self.spoils_replay(inst).into()), remedies);
        if inst.opcode == op::P_BRANCH {
            return;
        }
        self.pass(wait_states_of(inst));
        self.note_triggers(inst, subtarget);
        self.run.retain(|touch| may_join_run(inst, touch.unit));
        for unit in [Unit::Smem, Unit::Vmem] {
            if subtarget.may_replay() && may_join_run(inst, unit) {
                let by_assembly = inst.opcode == op::P_INLINE_ASM;
                let touch =
                    |is_write| move |registers| Touch { unit, registers, is_write, by_assembly };
                self.run.extend(reads(inst).map(touch(false)).chain(writes(inst).map(touch(true))));
            }
        }
    }

    fn step_assembly(
        &mut self,
        statement: &[Inst],
        contents: &[Inst],
        function: &Function,
        remedies: &mut Remedies,
    ) {
        let subtarget = &function.subtarget;
        // A branch may skip any of the instructions that would keep two others apart.
        let is_straight = !contents.iter().any(|inst| inst.opcode.has(Flags::BRANCH));
        let (mut before, mut own, mut owed) = (self.clone(), Self::default(), 0);
        for inst in contents {
            owed = owed.max(before.owed_to(inst, subtarget));
            if is_straight {
                before.pass(wait_states_of(inst));
                own.pass(wait_states_of(inst));
            }
            own.note_triggers(inst, subtarget);
        }
        self.pad(owed, remedies);
        self.step(statement, function, remedies);
        unite(&mut self.events, &own.events);
    }
}

fn wait_states_of(inst: &Inst) -> u8 {
    match inst.opcode {
        op::P_INLINE_ASM => 0,
        op::S_NOP => (inst.mods.imm & 15) as u8 + 1,
        _ => 1,
    }
}

impl Recent {
    #[inline]
    fn owed_to(&self, inst: &Inst, subtarget: &Subtarget) -> u8 {
        let owed = |event| distance(event, inst, subtarget).saturating_sub(event.age);
        self.events.iter().map(owed).max().unwrap_or(0)
    }

    #[inline]
    fn pad(&mut self, mut owed: u8, remedies: &mut Remedies) {
        while owed > 0 {
            let states = owed.min(LONGEST_NOP);
            remedies.insert(Inst::with_imm(op::S_NOP, u16::from(states) - 1));
            self.pass(states);
            self.run.clear();
            owed -= states;
        }
    }

    #[inline]
    fn note_triggers(&mut self, inst: &Inst, subtarget: &Subtarget) {
        triggers(inst, subtarget, |trigger, registers| {
            self.events.push(Event { trigger, registers, age: 0 })
        });
    }

    fn pass(&mut self, states: u8) {
        self.events.retain_mut(|event| {
            event.age += states;
            event.age < event.trigger.reach()
        });
    }

    /// A run of memory instructions may be issued again from its start, and must then find its
    /// inputs as they were.
    fn spoils_replay(&self, inst: &Inst) -> bool {
        // Between two pieces of assembly, their author pads.
        let is_assembly = inst.opcode == op::P_INLINE_ASM;
        let is_shared =
            |touch: &&Touch| may_join_run(inst, touch.unit) && !(is_assembly && touch.by_assembly);
        let touched = |is_write| {
            let earlier = self.run.iter().filter(is_shared);
            earlier.filter(move |it| it.is_write == is_write).map(|it| it.registers.clone())
        };
        let is_too_long = self.run.len() > LONGEST_RUN && may_join_run(inst, self.run[0].unit);
        if touched(true).next().is_none() {
            let is_overwritten = |read| writes(inst).any(|written| overlap(&read, &written));
            return is_too_long || touched(false).any(is_overwritten);
        }
        let is_input =
            |written| touched(false).chain(reads(inst)).any(|read| overlap(&read, &written));
        inst.opcode.has(Flags::STORES)
            || is_assembly
            || is_too_long
            || touched(true).chain(writes(inst)).any(is_input)
    }
}

/// Inline assembly may be a memory instruction of either kind, or nothing at all.
fn may_join_run(inst: &Inst, unit: Unit) -> bool {
    inst.opcode.info().unit == unit || inst.opcode == op::P_INLINE_ASM
}

/// Whether a VALU instruction writes less than its whole result register. Like LLVM, this counts
/// packed operations too.
fn writes_part(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    match inst.form {
        Form::Sdwa => Sdwa::unpack(inst.mods.control).dst != Select::Dword,
        _ if info.format == Format::Vop3p => {
            inst.mods.op_sel_hi & 1 != 0 || info.has(Flags::MIX) && info.tied.is_some()
        }
        _ => {
            let is_high = inst.mods.op_sel & 8 != 0
                || inst.defs.first().is_some_and(|def| def.reg.byte() != 0);
            is_high || info.has(Flags::OP_SEL) && info.tied.is_some()
        }
    }
}

/// Whether the field that `s_setreg` names includes the bit of MODE that skips vector instructions.
fn names_vskip(field: u16) -> bool {
    const MODE: u16 = 1;
    const VSKIP: u16 = 28;
    let (register, first, last) = (field & 63, field >> 6 & 31, (field >> 6 & 31) + (field >> 11));
    register == MODE && (first..=last).contains(&VSKIP)
}

fn triggers(inst: &Inst, subtarget: &Subtarget, mut add: impl FnMut(Trigger, Range<usize>)) {
    let info = inst.opcode.info();
    let is_opaque = inst.opcode == op::P_INLINE_ASM;
    if subtarget.has_interlocks() {
        return;
    } else if info.unit == Unit::Matrix {
        return matrix::triggers(inst, subtarget, add);
    }
    let special = match info.unit {
        Unit::Salu => subtarget.has_scalar_load_hazards().then_some(Trigger::SaluWritesScalar),
        _ if info.format == Format::Vintrp => {
            subtarget.has_interpolation_lane_hazard().then_some(Trigger::Interpolates)
        }
        _ if matches!(inst.opcode, op::V_ACCVGPR_READ_B32 | op::V_ACCVGPR_WRITE_B32) => {
            subtarget.has_separate_accumulators().then_some(Trigger::MovesAccumulator)
        }
        _ => None,
    };
    if let Some(trigger) = special {
        writes(inst).for_each(|result| add(trigger, result));
    }
    if info.unit.is_vector_alu() || is_opaque {
        for result in writes(inst).chain(writes_exec(inst).then_some(EXEC)) {
            if !is_vector(&result) {
                add(Trigger::ValuWritesScalar, result);
                continue;
            }
            let is_partial = is_opaque || writes_part(inst);
            if subtarget.has_forwarding_hazards() && (info.unit == Unit::Trans || is_partial) {
                add(Trigger::LateResult { is_transcendental: !is_partial }, result.clone());
            }
            if subtarget.has_dot_hazard() && info.has(Flags::DOT) {
                add(Trigger::Dot(inst.opcode), result.clone());
            }
            add(Trigger::ValuWritesVector, result);
        }
    }
    if matches!(inst.opcode, op::S_SETREG_B32 | op::S_SETREG_IMM32_B32) {
        add(Trigger::SetsRegister, 0..0);
        if names_vskip(inst.mods.imm) {
            add(Trigger::SetsVskip, 0..0);
        }
    }
    if (info.unit == Unit::Salu || is_opaque) && inst.defs.iter().any(|def| def.reg == PhysReg::M0)
    {
        add(Trigger::SaluWritesM0, PhysReg::M0.dwords(4));
    }
    if info.unit == Unit::Vmem && info.has(Flags::STORES) {
        let is_buffer = matches!(info.format, Format::Mubuf | Format::Mtbuf);
        // Reading an offset register holds the next instruction back for one wait state.
        let has_offset_register =
            is_buffer && inst.srcs.get(2).is_some_and(|offset| offset.register().is_some());
        let states = 1 + u8::from(subtarget.reads_all_wide_store_data_late())
            - u8::from(has_offset_register);
        if let Some(data) =
            inst.srcs.get(2 + usize::from(is_buffer)).filter(|data| data.bytes > 8 && states > 0)
        {
            add(Trigger::WideStore(states), read_by(data));
        }
    }
}

/// The wait states that must lie between an event and `inst`.
#[inline]
fn distance(event: &Event, inst: &Inst, subtarget: &Subtarget) -> u8 {
    let (info, registers) = (inst.opcode.info(), &event.registers);
    let is_read = || reads(inst).any(|range| overlap(&range, registers));
    let is_written = || writes(inst).any(|range| overlap(&range, registers));
    let when = |holds: bool, states: u8| if holds { states } else { 0 };
    if leaves_function(inst) || inst.opcode == op::P_INLINE_ASM && (is_read() || is_written()) {
        return event.trigger.reach();
    }
    let (is_valu, forwards) = (info.unit.is_vector_alu(), subtarget.has_forwarding_hazards());
    let is_lane_access =
        matches!(inst.opcode, op::V_READLANE_B32 | op::V_READFIRSTLANE_B32 | op::V_WRITELANE_B32);
    let is_permlane = matches!(inst.opcode, op::V_PERMLANE16_SWAP_B32 | op::V_PERMLANE32_SWAP_B32);
    let enters_matrix_core = info.unit == Unit::Matrix
        || inst.opcode == op::V_ACCVGPR_WRITE_B32 && subtarget.has_separate_accumulators();
    match event.trigger {
        Trigger::ValuWritesScalar => {
            let is_exec = overlap(registers, &EXEC);
            let selects_lane = is_lane_access
                && inst.srcs.get(1).is_some_and(|lane| overlap(&read_by(lane), registers));
            let is_fused = matches!(inst.opcode, op::V_DIV_FMAS_F32 | op::V_DIV_FMAS_F64);
            match info.unit {
                Unit::Vmem => when(is_exec || is_read(), 5),
                Unit::Smem => when(subtarget.has_scalar_load_hazards() && is_read(), 4),
                _ if is_exec && inst.form.is_dpp() => 5,
                _ if is_exec
                    && (enters_matrix_core || is_permlane || forwards && is_lane_access) =>
                {
                    4
                }
                _ if selects_lane || is_fused && overlap(registers, &VCC) => 4,
                _ => when(forwards && is_valu && is_read(), 2),
            }
        }
        Trigger::ValuWritesVector if inst.form.is_dpp() => when(is_read() || is_written(), 2),
        Trigger::ValuWritesVector if enters_matrix_core || is_permlane => when(is_read(), 2),
        Trigger::ValuWritesVector => {
            when(forwards && is_lane_access && inst.opcode != op::V_WRITELANE_B32 && is_read(), 1)
        }
        Trigger::LateResult { is_transcendental: true } => {
            when(is_valu && info.unit != Unit::Trans && is_read(), 1)
        }
        Trigger::LateResult { .. } => when(is_valu && (is_read() || is_written()), 1),
        Trigger::SaluWritesScalar => {
            let has_resource =
                info.unit == Unit::Smem && inst.srcs.first().is_some_and(|it| it.bytes == 16);
            when(has_resource && is_read(), 4)
        }
        Trigger::Interpolates => when(is_lane_access && is_read(), 1),
        Trigger::MovesAccumulator if matches!(info.unit, Unit::Vmem | Unit::Lds | Unit::Export) => {
            1 + u8::from(is_read())
        }
        Trigger::MovesAccumulator => {
            when(registers.start >= PhysReg::agpr(0).dword() && is_read(), 3)
        }
        Trigger::WideStore(states) => when(is_valu && is_written(), states),
        Trigger::SetsVskip => {
            when(!matches!(info.unit, Unit::Salu | Unit::Smem | Unit::Control), 2)
        }
        Trigger::SetsRegister => when(
            matches!(
                inst.opcode,
                op::S_GETREG_B32 | op::S_SETREG_B32 | op::S_SETREG_IMM32_B32 | op::S_RFE_B64
            ),
            2,
        ),
        Trigger::SaluWritesM0 => when(
            info.has(Flags::READS_M0)
                || inst.mods.switches.intersects(Switches::LDS | Switches::GDS),
            1,
        ),
        other => matrix::distance(other, registers, event.age, inst, subtarget),
    }
}
