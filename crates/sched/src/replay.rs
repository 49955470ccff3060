//! Keeps the addresses of a run of loads in their registers until its last load.
//!
//! Where a fault replays the whole run, no load of it may overwrite what one of them reads, and the
//! alternative is a padding instruction between them.

use smallvec::SmallVec;
use wavec_mir::{Function, Inst, Operand};
use wavec_target::{Unit, op};

use super::region::is_movable_load;

/// Beyond this many dwords of addresses, a new run starts.
pub(super) const MOST_KEPT: u32 = 8;

pub(super) fn keep_addresses(function: &mut Function, has_changed: &mut [bool]) {
    let is_member = |inst: &Inst| {
        inst.opcode.info().unit == Unit::Vmem
            && is_movable_load(inst)
            && inst.opcode.info().tied.is_none()
    };
    for (block, has_changed) in function.blocks.iter_mut().zip(has_changed) {
        if !block.insts.windows(2).any(|pair| pair.iter().all(is_member)) {
            continue;
        }
        let mut insts = Vec::with_capacity(block.insts.len() + 8);
        let (mut kept, mut length) = (SmallVec::<[Operand; 8]>::new(), 0);
        for inst in block.insts.drain(..) {
            let is_full = kept.iter().map(|it| u32::from(it.bytes) / 4).sum::<u32>() >= MOST_KEPT;
            // A result is taken apart right after its load, which emits nothing.
            if (is_full || !is_member(&inst)) && inst.opcode != op::P_SPLIT_VECTOR {
                if length > 1 {
                    insts
                        .push(Inst { loc: inst.loc, ..Inst::new(op::P_SCHED_BARRIER, &[], &kept) });
                }
                kept.clear();
                length = 0;
            }
            if is_member(&inst) {
                length += 1;
                let address = inst.srcs[0];
                let is_vector =
                    address.temp().is_some_and(|it| !function.temps[it.index()].is_scalar());
                if is_vector
                    && !kept
                        .iter()
                        .any(|it| (it.temp(), it.offset) == (address.temp(), address.offset))
                {
                    kept.push(address);
                }
            }
            insts.push(inst);
        }
        (block.insts, *has_changed) = (insts, true);
    }
}
