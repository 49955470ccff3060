//! The hazards of RDNA in either wave size.
//!
//! | trigger | victim | remedy |
//! |---|---|---|
//! | a transcendental writes a VGPR (gfx110x) | a VALU reads it within 5 VALUs and 1 transcendental | `va_vdst(0)` |
//! | WMMA writes VGPRs | the next VALU is a WMMA with them as A, B or index | `v_nop` |
//! | a VALU writes exec (gfx11 on) | the next VALU is a `v_permlane` | a `v_mov` in place |
//! | a float atomic (gfx10) | `s_denorm_mode` within 3 wait states | `s_nop` |
//! | `s_setprio` or `s_sethalt` (gfx12) | the next instruction is `s_getreg` | `s_nop` |

use std::ops::Range;

use wavec_mir::{Def, Function, FunctionKind, Inst};
use wavec_target::{Flags, Form, PhysReg, Unit, op};

use super::{Family, Remedies, VA_VDST, drains_valu, leaves_function, unite};
use crate::dataflow;
use crate::peephole::release_vgprs::MSG_DEALLOC_VGPRS;
use crate::registers::{FIRST_VECTOR, is_vector, overlap, read_by, reads, writes, writes_exec};

const TRANS_VALUS: u8 = 5;
const TRANS_TRANS: u8 = 1;
const ATOMIC_WAIT_STATES: u8 = 3;
const ANY_VGPR: Range<usize> = FIRST_VECTOR..PhysReg::DWORDS;

#[derive(Clone, PartialEq)]
struct Transcendental {
    result: Range<usize>,
    /// The VALU and the transcendental instructions since.
    valus: u8,
    trans: u8,
}

#[derive(Clone, Default)]
pub struct Recent {
    transcendentals: Vec<Transcendental>,
    /// What the last VALU wrote, if it was a WMMA.
    matrices: Vec<Range<usize>>,
    /// The last VALU wrote exec.
    wrote_exec: bool,
    /// The wait states still owed to a float atomic.
    atomic_debt: u8,
    /// The last instruction changed the wave's priority, or halted it.
    changed_state: bool,
}

impl dataflow::State for Recent {
    fn join(&mut self, other: &Self) -> bool {
        let has_changed = other.wrote_exec && !self.wrote_exec
            || other.atomic_debt > self.atomic_debt
            || other.changed_state && !self.changed_state;
        self.changed_state |= other.changed_state;
        self.wrote_exec |= other.wrote_exec;
        self.atomic_debt = self.atomic_debt.max(other.atomic_debt);
        has_changed
            | unite(&mut self.transcendentals, &other.transcendentals)
            | unite(&mut self.matrices, &other.matrices)
    }
}

impl Recent {
    /// Another function may have ended with a WMMA or a `v_cmpx`. A transcendental it waits for.
    fn after_unknown_code() -> Self {
        Self { matrices: vec![ANY_VGPR], wrote_exec: true, ..Self::default() }
    }

    pub fn at_entry(function: &Function) -> Self {
        if function.kind == FunctionKind::Callable {
            Self::after_unknown_code()
        } else {
            Self::default()
        }
    }

    fn note_transcendental(&mut self, inst: &Inst, function: &Function) {
        if inst.opcode.info().unit == Unit::Trans && function.subtarget.has_trans_use_hazard() {
            let fresh = |result| Transcendental { result, valus: 0, trans: 0 };
            self.transcendentals.extend(writes(inst).filter(is_vector).map(fresh));
        }
    }

    fn step_valu(&mut self, issue: &[Inst], function: &Function, remedies: &mut Remedies) {
        let (inst, info) = (&issue[0], issue[0].opcode.info());
        if !self.transcendentals.is_empty() {
            let is_fresh =
                |read| self.transcendentals.iter().any(|entry| overlap(&entry.result, &read));
            if issue.iter().flat_map(reads).any(is_fresh) {
                remedies.wait_for(VA_VDST);
                self.transcendentals.clear();
            }
            self.transcendentals.retain_mut(|entry| {
                entry.valus += 1;
                entry.trans += u8::from(info.unit == Unit::Trans);
                entry.valus <= TRANS_VALUS && entry.trans <= TRANS_TRANS
            });
        }
        self.note_transcendental(inst, function);

        if info.unit == Unit::Matrix {
            let inputs = inst.srcs.iter().take(2 + usize::from(info.tied.is_some())).map(read_by);
            if inputs
                .into_iter()
                .any(|input| self.matrices.iter().any(|result| overlap(result, &input)))
            {
                remedies.insert(Inst { form: Form::E32, ..Inst::new(op::V_NOP, &[], &[]) });
            }
        }
        self.matrices.clear();
        self.matrices.extend(writes(inst).filter(|_| info.unit == Unit::Matrix));

        if self.wrote_exec && is_permlane(inst) && function.subtarget.has_permlane_exec_hazard() {
            // The hardware discards `v_nop`, so it does not help here.
            let same = Def::from_reg(inst.srcs[0].reg, 4);
            remedies.insert(Inst {
                form: Form::E32,
                ..Inst::new(op::V_MOV_B32, &[same], &[same.operand()])
            });
        }
        self.wrote_exec = writes_exec(inst) || self.wrote_exec && inst.opcode == op::V_NOP;
        self.atomic_debt = 0;
    }
}

fn is_permlane(inst: &Inst) -> bool {
    matches!(
        inst.opcode,
        op::V_PERMLANE16_B32
            | op::V_PERMLANEX16_B32
            | op::V_PERMLANE64_B32
            | op::V_PERMLANE16_VAR_B32
            | op::V_PERMLANEX16_VAR_B32
    )
}

impl Family for Recent {
    fn step_assembly(
        &mut self,
        statement: &[Inst],
        contents: &[Inst],
        function: &Function,
        remedies: &mut Remedies,
    ) {
        self.step(statement, function, remedies);
        contents.iter().for_each(|inst| self.note_transcendental(inst, function));
    }

    #[inline]
    fn step(&mut self, issue: &[Inst], function: &Function, remedies: &mut Remedies) {
        let (inst, info) = (&issue[0], issue[0].opcode.info());
        if function.subtarget.has_stale_state_read() && inst.opcode != op::P_BRANCH {
            if self.changed_state && matches!(inst.opcode, op::S_GETREG_B32 | op::P_INLINE_ASM) {
                remedies.insert(Inst::with_imm(op::S_NOP, 0));
            }
            self.changed_state = matches!(inst.opcode, op::S_SETPRIO | op::S_SETHALT);
        }
        if info.unit.is_vector_alu() {
            return self.step_valu(issue, function, remedies);
        }
        let may_release = inst.opcode == op::S_SENDMSG && function.subtarget.can_release_vgprs();
        if may_release && inst.mods.imm == MSG_DEALLOC_VGPRS {
            remedies.insert(Inst::with_imm(op::S_NOP, 0));
        }
        let is_opaque = leaves_function(inst) || inst.opcode == op::P_INLINE_ASM;
        if is_opaque && !self.transcendentals.is_empty() {
            remedies.wait_for(VA_VDST);
        }
        if is_opaque {
            // Assembly may be empty, and then pays nothing.
            *self = Self { atomic_debt: self.atomic_debt, ..Self::after_unknown_code() };
        } else if drains_valu(inst) {
            self.transcendentals.clear();
        }
        if inst.opcode == op::S_DENORM_MODE && self.atomic_debt > 0 {
            remedies.insert(Inst::with_imm(op::S_NOP, u16::from(self.atomic_debt) - 1));
            self.atomic_debt = 0;
        }
        self.atomic_debt =
            match function.subtarget.has_atomic_denorm_hazard() && info.has(Flags::FLOAT_ATOMIC) {
                true => ATOMIC_WAIT_STATES,
                false => self.atomic_debt.saturating_sub((info.unit != Unit::Pseudo).into()),
            };
    }
}
