//! A load of parameters writes its VGPR without regard to earlier instructions that still use it.
//!
//! | trigger | remedy |
//! |---|---|
//! | a VALU uses it, within 15 VALUs | the load's own count of VALU writes; zero after a transcendental |
//! | a memory access uses it, with no VALU or export since | `vm_vsrc(0)`, which gfx12 has in the load |
//!
//! Whatever comes before a block is taken to use it.

use wavec_mir::{Function, FunctionKind, Inst};
use wavec_target::{Form, Format, Unit, op};

use super::{NO_DEPENDENCY, VM_VSRC, drains_valu, waits_for};
use crate::edits::Edits;
use crate::registers::{overlap, reads, writes, written_by};

const MOST_VALUS: u16 = 15;

/// In the load's immediate.
const VALU_COUNT_SHIFT: u16 = 8;
const IGNORES_MEMORY: u16 = 1 << 12;
/// A longer search gives up, and waits.
const WINDOW: usize = 256;

fn is_load(inst: &Inst) -> bool {
    inst.opcode.info().format == Format::Ldsdir
}

pub(super) fn run(function: &mut Function) {
    let mut edits = Edits::default();
    for (number, block) in function.blocks.iter_mut().enumerate() {
        for index in 0..block.insts.len() {
            let (before, [load, ..]) = block.insts.split_at_mut(index) else { break };
            if !is_load(load) {
                continue;
            }
            let is_all = number == 0 && function.kind == FunctionKind::Kernel && index <= WINDOW;
            let (before, result) =
                (&before[index.saturating_sub(WINDOW)..], written_by(&load.defs[0]));
            let uses =
                |inst: &Inst| reads(inst).chain(writes(inst)).any(|it| overlap(&it, &result));
            let count = valus_since(before, uses, is_all);
            load.mods.imm =
                load.mods.imm & !(MOST_VALUS << VALU_COUNT_SHIFT) | count << VALU_COUNT_SHIFT;
            if !follows_access(before, uses, is_all) {
                continue;
            } else if function.subtarget.parameter_loads_await_memory() {
                load.mods.imm &= !IGNORES_MEMORY;
            } else {
                let wait = Inst::with_imm(op::S_WAITCNT_DEPCTR, NO_DEPENDENCY & !VM_VSRC);
                edits.insert(index, Inst { loc: load.loc, ..wait });
            }
        }
        edits.apply(&mut block.insts);
    }
}

/// How many VALU writes may still be outstanding. Transcendentals finish out of turn.
fn valus_since(before: &[Inst], uses: impl Fn(&Inst) -> bool, is_all: bool) -> u16 {
    let (mut count, mut is_ordered) = (0, true);
    for inst in before.iter().rev() {
        let unit = inst.opcode.info().unit;
        is_ordered &= unit != Unit::Trans;
        if is_opaque(inst) {
            return 0;
        } else if count == MOST_VALUS || drains_valu(inst) {
            return MOST_VALUS;
        } else if unit.is_vector_alu() && uses(inst) {
            return if is_ordered { count } else { 0 };
        }
        // A pair counts once, when both of its halves have been seen.
        count += u16::from(unit.is_vector_alu() && inst.form != Form::DualY);
    }
    if is_all { MOST_VALUS } else { 0 }
}

fn follows_access(before: &[Inst], uses: impl Fn(&Inst) -> bool, is_all: bool) -> bool {
    let decides = |inst: &Inst| match inst.opcode.info().unit {
        _ if is_opaque(inst) => Some(true),
        Unit::Vmem | Unit::Lds if !is_load(inst) && uses(inst) => Some(true),
        unit if unit.is_vector_alu() || unit == Unit::Export || waits_for(inst, VM_VSRC) => {
            Some(false)
        }
        _ => None,
    };
    before.iter().rev().find_map(decides).unwrap_or(!is_all)
}

fn is_opaque(inst: &Inst) -> bool {
    matches!(inst.opcode, op::P_INLINE_ASM | op::S_SWAPPC_B64)
}
