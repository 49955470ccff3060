//! Marks runs of like memory instructions on one base address with `s_clause`, so that other waves
//! do not come between them in the cache. It needs the waits placed: a wait ends a run.

use wavec_mir::{Function, Inst};
use wavec_target::{Flags, Format, Subtarget, Unit, op};

use crate::edits::Edits;
use crate::registers::{overlap, reads, writes};

/// Longer clauses can hang some processors.
const MAX_LENGTH: usize = 32;

pub fn run(function: &mut Function) {
    let (subtarget, mut edits) = (function.subtarget, Edits::default());
    if !subtarget.has_clauses() {
        return;
    }
    for block in &mut function.blocks {
        let mut start = 0;
        while start < block.insts.len() {
            let length = run_length(&block.insts[start..], &subtarget);
            if length > 1 {
                let clause = Inst::with_imm(op::S_CLAUSE, length as u16 - 1);
                edits.insert(start, Inst { loc: block.insts[start].loc, ..clause });
            }
            start += length;
        }
        edits.apply(&mut block.insts);
    }
}

/// What the instructions of one clause have in common.
fn kind(inst: &Inst, subtarget: &Subtarget) -> Option<(Format, Flags, bool)> {
    let info = inst.opcode.info();
    let direction = info.flags & (Flags::LOADS | Flags::STORES);
    let is_allowed =
        direction == Flags::LOADS || direction == Flags::STORES && subtarget.has_store_clauses();
    let is_allowed = is_allowed
        && !(subtarget.has_scattered_address_bugs() && crate::emit::has_scattered_address(inst));
    (matches!(info.unit, Unit::Smem | Unit::Vmem) && is_allowed)
        .then(|| (info.format, direction, crate::waits::is_sample(inst)))
}

fn run_length(insts: &[Inst], subtarget: &Subtarget) -> usize {
    let first = &insts[0];
    let Some(wanted) = kind(first, subtarget) else { return 1 };
    let address =
        |inst: &Inst, role: usize| inst.srcs.get(role).and_then(|source| source.register());
    let shares_base = |inst: &Inst| {
        wanted.0 == Format::Scratch
            || (0..2).any(|role| {
                address(inst, role).is_some() && address(inst, role) == address(first, role)
            })
    };
    // No member may depend on the result of another.
    let clobbers = |index: usize| {
        let earlier = || insts[..index].iter().flat_map(writes);
        writes(&insts[index])
            .chain(reads(&insts[index]))
            .any(|range| earlier().any(|other| overlap(&range, &other)))
    };
    let joins = |&index: &usize| {
        kind(&insts[index], subtarget) == Some(wanted)
            && shares_base(&insts[index])
            && !clobbers(index)
    };
    1 + (1..insts.len().min(MAX_LENGTH)).take_while(joins).count()
}
