//! Keeps apart the instructions that the hardware does not interlock.
//!
//! Each file states its hazards as a trigger, a victim and a remedy. A branch counts as no
//! distance at all, so what holds here holds in any order of the blocks.

pub mod export_priority;
mod forwarding;
mod matrix;
mod overwrites;
mod parameters;
mod rdna;
mod sgpr;
pub mod shift_counts;
mod wait_states;

use wavec_ir::InlineAsm;
use wavec_mir::{Function, Inst};
use wavec_target::{Form, op};

use crate::edits::Edits;
use crate::{dataflow, inline_asm};

pub fn run(function: &mut Function, asms: &[InlineAsm]) {
    let subtarget = function.subtarget;
    if op::LDS_PARAM_LOAD.is_available(&subtarget) {
        parameters::run(function);
    }
    if subtarget.has_interlocks() {
        mend(function, asms, rdna::Recent::at_entry(function));
    }
    if !subtarget.has_interlocks() || subtarget.may_replay() {
        mend(function, asms, wait_states::Recent::default());
    }
    if subtarget.has_overwrite_hazards() {
        mend(function, asms, overwrites::Recent::at_entry(function));
    }
    if subtarget.has_wave64_hazards() {
        mend(function, asms, forwarding::Recent::default());
    }
    if subtarget.has_wave64_hazards() || subtarget.has_sgpr_read_hazard() {
        mend(function, asms, sgpr::Recent::at_entry(function));
    }
}

/// The triggers of one family of hazards that are still in force.
trait Family: dataflow::State {
    /// Adds the remedies that must precede `issue`, which is one instruction or a VOPD pair, and
    /// then steps past it.
    fn step(&mut self, issue: &[Inst], function: &Function, remedies: &mut Remedies);

    /// The same for inline assembly. Its author pads between its `contents`, but cannot know what
    /// comes before and after them.
    fn step_assembly(
        &mut self,
        statement: &[Inst],
        _contents: &[Inst],
        function: &Function,
        remedies: &mut Remedies,
    ) {
        self.step(statement, function, remedies);
    }
}

fn mend<F: Family>(function: &mut Function, asms: &[InlineAsm], entry: F) {
    dataflow::run(function, entry, |function, id, recent, edits| {
        let (insts, mut index) = (&function.block(id).insts, 0);
        while index < insts.len() {
            let end = insts.len().min(index + 1 + usize::from(insts[index].form == Form::DualX));
            let (issue, inst) = (&insts[index..end], &insts[index]);
            let remedies = &mut Remedies { edits, index, loc: inst.loc };
            match inst.assembly().and_then(|it| asms.get(it)) {
                Some(asm) => {
                    let (contents, _) = inline_asm::decode(asm, inst, &function.subtarget);
                    recent.step_assembly(issue, &contents, function, remedies);
                }
                None => recent.step(issue, function, remedies),
            }
            index = end;
        }
    });
}

/// The place before a victim.
struct Remedies<'a> {
    edits: &'a mut Edits,
    index: usize,
    loc: u32,
}

/// The fields of `s_waitcnt_depctr`. Clearing one waits for that kind of write.
const VA_VDST: u16 = 0xf000;
const VA_SDST: u16 = 0x0e00;
const VM_VSRC: u16 = 0x001c;
const VA_VCC: u16 = 0x0002;
const SA_SDST: u16 = 0x0001;
const NO_DEPENDENCY: u16 = 0xff9f;

impl Remedies<'_> {
    fn insert(&mut self, inst: Inst) {
        self.edits.insert(self.index, Inst { loc: self.loc, ..inst });
    }

    fn wait_for(&mut self, fields: u16) {
        self.insert(Inst::with_imm(op::S_WAITCNT_DEPCTR, NO_DEPENDENCY & !fields));
    }
}

/// Whether `inst` is a wait for the writes of `field`.
fn waits_for(inst: &Inst, field: u16) -> bool {
    inst.opcode == op::S_WAITCNT_DEPCTR && inst.mods.imm & field == 0
}

/// Whether no VALU write to a VGPR is outstanding after `inst`.
fn drains_valu(inst: &Inst) -> bool {
    use wavec_target::Unit::*;
    let info = inst.opcode.info();
    matches!(info.unit, Vmem | Lds | Export) && info.format != wavec_target::Format::Ldsdir
        || waits_for(inst, VA_VDST)
}

/// Whether control passes to or from code that this function cannot see.
fn leaves_function(inst: &Inst) -> bool {
    matches!(inst.opcode, op::S_SWAPPC_B64 | op::S_SETPC_B64 | op::P_FALL_THROUGH)
}

/// Adds to `known` the entries of `other` that it lacks, and says whether there were any.
fn unite<T: Clone + PartialEq>(known: &mut Vec<T>, other: &[T]) -> bool {
    let before = known.len();
    for entry in other {
        if !known[..before].contains(entry) {
            known.push(entry.clone());
        }
    }
    known.len() != before
}
