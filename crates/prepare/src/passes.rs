//! The passes that every function needs.

use crate::lifetimes::Lifetimes;
use crate::{Contents, Work, expand, flow, quads, simplify};

pub fn note_lifetimes(work: &mut Work) {
    if work.contains(Contents::ALLOCAS) {
        work.lifetimes = Lifetimes::of(work.module, work.function());
    }
    work.knows_lifetimes = true;
}

pub fn share_stack_slots(work: &mut Work) {
    if let Some(lifetimes) = work.lifetimes.take() {
        lifetimes.share(work.module, work.id);
    }
}

/// Folds constants, infers address spaces, and removes dead code.
pub fn fold(work: &mut Work) {
    if work.contains(Contents::WAVE_SIZE) {
        simplify::wave_size(work.module, work.id, work.subtarget.wave_size());
    }
    work.clean_up();
}

pub fn expand_block_memory(work: &mut Work) {
    if work.contains(Contents::BLOCK_MEMORY) {
        expand::block_memory(work.module, work.id);
    }
}

pub fn settle_quads(work: &mut Work) {
    if !work.contains(Contents::QUADS) {
        return;
    }
    let has_edges = work.shaped(quads::settle);
    work.forget_shape();
    if has_edges {
        work.shaped(|module, id, _| quads::end_killed_at_return(module, id));
    }
}

/// Expands what the processor has no instruction for.
pub fn expand_operations(work: &mut Work) {
    if work.contains(Contents::FREEZE) {
        expand::settle_frozen(work.module, work.id);
    }
    if work.contains(Contents::ATOMICS) {
        expand::atomics(work.module, work.id, work.subtarget);
        expand::image_atomics(work.module, work.id, work.subtarget);
        work.forget_shape();
    }
    if work.contains(Contents::STACK_MOVES) && work.shaped(expand::dynamic_allocas) {
        work.forget_shape();
    }
    if work.contains(Contents::SPECIAL_REGISTERS) {
        expand::special_registers(work.module, work.id, work.subtarget);
        work.forget_shape();
    }
    if work.contains(Contents::FAT_POINTERS) {
        let subtarget = work.subtarget;
        work.shaped(|module, id, flow| expand::fat_pointers(module, id, flow, subtarget));
        work.clean_up();
        work.survey_again();
    }
    if work.contains(Contents::FLOAT_REMAINDER) {
        expand::float_remainders(work.module, work.id);
        work.forget_shape();
    }
    if work.contains(Contents::SCALAR_OPERANDS) && work.shaped(expand::waterfalls) {
        work.forget_shape();
    }
}

pub fn shape_cfg(work: &mut Work) {
    match work.has_branches() {
        true => work.shaped(|_, _, _| ()),
        false => flow::unify_exits(work.module, work.id),
    }
    if work.contains(Contents::QUADS) {
        quads::end_blocks_at_kills(work.module, work.id);
    }
}
