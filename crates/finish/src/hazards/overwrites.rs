//! The hazards that only RDNA1 has. In most, a later write overtakes an earlier read.
//!
//! | trigger | victim | remedy |
//! |---|---|---|
//! | a vector memory or LDS access reads an SGPR or exec | the scalar unit writes it, with no VALU between | `vm_vsrc(0)` |
//! | a scalar load reads an SGPR | a VALU writes it, with no SALU between | a SALU move to null |
//! | anything but a VALU reads exec | a VALU writes it, with no VALU write of an SGPR between | `sa_sdst(0)` |
//! | an LDS or a vector memory access, and then a branch | an access of the other kind | `vscnt(0)` |
//! | `v_writelane` | the next instruction lists its address registers | `s_nop` |
//! | a list of more than five, which only inline assembly has | the next instruction is a buffer access | `s_nop` |

use std::ops::Range;

use wavec_mir::{Def, Function, FunctionKind, Inst, Operand};
use wavec_target::wait::{Counter, Wait};
use wavec_target::{Flags, Format, PhysReg, Subtarget, Unit, op};

use super::{Family, Remedies, SA_SDST, VM_VSRC, leaves_function, waits_for};
use crate::dataflow;
use crate::emit::has_scattered_address;
use crate::registers::{EXEC, reads, reads_exec, writes, writes_exec};

/// A bit for each scalar register.
type Set = u128;
const EXEC_SET: Set = 3 << EXEC.start;

/// The kinds of access that a branch must not come between, a bit each.
const LDS: u8 = 1;
const MEMORY: u8 = 2;

/// `s_waitcnt_depctr` has no `hold_cnt` here.
const NO_DEPENDENCY: u16 = 0xff1f;

fn set_of(ranges: impl Iterator<Item = Range<usize>>) -> Set {
    ranges.flatten().filter(|&it| it < Set::BITS as usize).fold(0, |set, it| set | 1 << it)
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Recent {
    read_by_vector_access: Set,
    read_by_scalar_load: Set,
    exec_was_read: bool,
    /// The kind of the last access, and the same once a branch has followed it.
    accessed: u8,
    branched: u8,
    wrote_lane: bool,
    follows_assembly: bool,
}

impl dataflow::State for Recent {
    fn join(&mut self, other: &Self) -> bool {
        let before = *self;
        self.read_by_vector_access |= other.read_by_vector_access;
        self.read_by_scalar_load |= other.read_by_scalar_load;
        self.exec_was_read |= other.exec_was_read;
        self.accessed |= other.accessed;
        self.branched |= other.branched;
        self.wrote_lane |= other.wrote_lane;
        self.follows_assembly |= other.follows_assembly;
        *self != before
    }
}

impl Recent {
    const AFTER_UNKNOWN_CODE: Self = Self {
        read_by_vector_access: Set::MAX,
        read_by_scalar_load: Set::MAX,
        exec_was_read: true,
        accessed: LDS | MEMORY,
        branched: LDS | MEMORY,
        wrote_lane: false,
        follows_assembly: false,
    };

    pub fn at_entry(function: &Function) -> Self {
        if function.kind == FunctionKind::Callable {
            Self::AFTER_UNKNOWN_CODE
        } else {
            Self::default()
        }
    }

    fn before_scalar_write(&mut self, written: Set, remedies: &mut Remedies) {
        if self.read_by_vector_access & written != 0 {
            remedies.insert(Inst::with_imm(op::S_WAITCNT_DEPCTR, NO_DEPENDENCY & !VM_VSRC));
            self.read_by_vector_access = 0;
        }
    }

    fn before_vector_write(&mut self, written: Set, remedies: &mut Remedies) {
        if self.read_by_scalar_load & written != 0 {
            let null = Def::from_reg(PhysReg::NULL, 4);
            remedies.insert(Inst::new(op::S_MOV_B32, &[null], &[Operand::c32(0)]));
            self.read_by_scalar_load = 0;
        }
        if self.exec_was_read && written & EXEC_SET != 0 {
            remedies.insert(Inst::with_imm(op::S_WAITCNT_DEPCTR, NO_DEPENDENCY & !SA_SDST));
        }
        self.exec_was_read &= written == 0;
    }

    fn before_access(&mut self, kind: u8, remedies: &mut Remedies) {
        let others = if kind == LDS | MEMORY { kind } else { !kind };
        if self.branched & others != 0 {
            remedies.insert(Inst::new(
                op::S_WAITCNT_VSCNT,
                &[],
                &[Operand::from_reg(PhysReg::NULL, 4)],
            ));
        }
        (self.accessed, self.branched) = (kind, 0);
    }

    fn note_wait(&mut self, inst: &Inst, subtarget: &Subtarget) {
        let is_counted = inst.opcode == op::S_WAITCNT;
        if is_counted && inst.mods.imm == 0 || waits_for(inst, VM_VSRC) {
            self.read_by_vector_access = 0;
        }
        if is_counted && Wait::from_waitcnt(inst.mods.imm, subtarget)[Counter::Lds] == 0 {
            self.read_by_scalar_load = 0;
        }
        if (inst.opcode, inst.mods.imm) == (op::S_WAITCNT_VSCNT, 0) {
            (self.accessed, self.branched) = (0, 0);
        }
    }

    fn keep_off_address_lists(&mut self, inst: &Inst, remedies: &mut Remedies) {
        let is_buffer = matches!(inst.opcode.info().format, Format::Mubuf | Format::Mtbuf);
        let may_list = has_scattered_address(inst) || inst.opcode == op::P_INLINE_ASM;
        if self.wrote_lane && may_list
            || self.follows_assembly && (is_buffer || has_scattered_address(inst))
        {
            remedies.insert(Inst::with_imm(op::S_NOP, 0));
        }
        if inst.opcode != op::P_BRANCH {
            self.wrote_lane = inst.opcode == op::V_WRITELANE_B32;
            self.follows_assembly = inst.opcode == op::P_INLINE_ASM;
        }
    }
}

impl Family for Recent {
    fn step(&mut self, issue: &[Inst], function: &Function, remedies: &mut Remedies) {
        let (inst, info) = (&issue[0], issue[0].opcode.info());
        if function.subtarget.has_scattered_address_bugs() {
            self.keep_off_address_lists(inst, remedies);
        }
        if leaves_function(inst) || inst.opcode == op::P_INLINE_ASM {
            self.before_scalar_write(Set::MAX, remedies);
            self.before_vector_write(!EXEC_SET, remedies);
            *self = Self { follows_assembly: self.follows_assembly, ..Self::AFTER_UNKNOWN_CODE };
            return;
        }
        // A wave that ends early clears exec first.
        let ends_early = inst.opcode == op::P_END_UNLESS_SCC;
        let written = set_of(writes(inst).chain((writes_exec(inst) || ends_early).then_some(EXEC)));
        if info.unit.is_vector_alu() {
            self.before_vector_write(written, remedies);
            self.read_by_vector_access = 0;
            return;
        }
        self.before_scalar_write(written, remedies);
        self.note_wait(inst, &function.subtarget);
        let is_branch = info.has(Flags::BRANCH) || ends_early;
        self.exec_was_read |= reads_exec(inst) || is_branch;
        match info.unit {
            _ if is_branch => self.branched |= self.accessed,
            Unit::Salu if !inst.defs.is_empty() => self.read_by_scalar_load = 0,
            Unit::Smem => self.read_by_scalar_load |= set_of(reads(inst)),
            Unit::Vmem | Unit::Lds => {
                if info.format != Format::Flat && function.subtarget.has_lds_branch_hazard() {
                    self.before_access(if info.unit == Unit::Lds { LDS } else { MEMORY }, remedies);
                }
                self.read_by_vector_access |= set_of(reads(inst)) | EXEC_SET;
            }
            _ => {}
        }
    }

    fn step_assembly(
        &mut self,
        statement: &[Inst],
        contents: &[Inst],
        function: &Function,
        remedies: &mut Remedies,
    ) {
        if contents.iter().any(|it| matches!(it.opcode.info().unit, Unit::Vmem | Unit::Lds)) {
            // It may have a branch of its own before them.
            self.branched |= self.accessed;
            self.before_access(LDS | MEMORY, remedies);
        }
        if contents.iter().any(|it| it.opcode.info().unit.is_vector_alu() && writes_exec(it)) {
            self.before_vector_write(EXEC_SET, remedies);
        }
        self.step(statement, function, remedies);
    }
}
