//! Waits for every access to memory straight after it, to show whether a fault is a missing wait.
//! It uses nothing that the pass which places waits has worked out.

use wavec_mir::{Function, Inst};
use wavec_target::Unit;
use wavec_target::wait::{Counter, Wait};

use crate::edits::Edits;
use crate::waits;

pub fn run(function: &mut Function) {
    let (subtarget, mut all) = (function.subtarget, Wait::NONE);
    for counter in [Counter::Load, Counter::Store, Counter::Lds, Counter::Scalar] {
        all.require(counter.on(&subtarget), 0);
    }
    for block in &mut function.blocks {
        let mut edits = Edits::default();
        for (index, inst) in block.insts.iter().enumerate() {
            if matches!(inst.opcode.info().unit, Unit::Smem | Unit::Lds | Unit::Vmem) {
                let add = |wait| edits.insert(index + 1, Inst { loc: inst.loc, ..wait });
                waits::emit(all, &subtarget, add);
            }
        }
        edits.apply(&mut block.insts);
    }
}
