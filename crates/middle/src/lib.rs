//! The IR passes that only improve the code. This crate is internal to wavec and has no stable
//! interface.

mod free_loads;
mod if_convert;
mod inline;
mod loops;
mod number_values;
mod promote;
mod short_division;
mod sink;
mod wave_atomics;

pub use inline::inline;
use wavec_ir::FunctionFlags;
use wavec_prepare::{Contents, Work, dead_code};

/// Promoting one alloca can expose another whose address it held.
const MAX_PROMOTION_ROUNDS: u32 = 3;
/// Each round unrolls the innermost loops that are left.
const MAX_UNROLL_ROUNDS: u32 = 4;

/// These passes move and share arithmetic as if it depended on its operands alone.
fn may_move(work: &Work) -> bool {
    !work.function().attrs.flags.contains(FunctionFlags::FOLLOWS_FLOAT_MODE)
}

fn may_move_between_blocks(work: &Work) -> bool {
    work.has_branches() && may_move(work)
}

pub fn free_loads(work: &mut Work) {
    if !work.function().alias_tags.is_empty() && may_move(work) {
        free_loads::run(work.module, work.id);
    }
}

/// Turns variables whose every access has a constant offset into values.
pub fn promote(work: &mut Work) {
    promote_in_rounds(work, false);
}

/// Also takes arrays with variable indices. It follows unrolling, which makes many of them constant.
pub fn promote_arrays(work: &mut Work) {
    promote_in_rounds(work, true);
}

fn promote_in_rounds(work: &mut Work, takes_indexed: bool) {
    let mut rounds = 0;
    while work.contains(Contents::ALLOCAS)
        && rounds < MAX_PROMOTION_ROUNDS
        && promote::run(work.module, work.id, takes_indexed)
    {
        work.clean_up();
        rounds += 1;
    }
}

pub fn if_convert(work: &mut Work) {
    if may_move_between_blocks(work) && if_convert::convert(work.module, work.id) {
        work.clean_up();
    }
}

pub fn rotate(work: &mut Work) {
    if may_move_between_blocks(work) && work.shaped(loops::rotate) {
        work.clean_up();
    }
}

pub fn unroll(work: &mut Work) {
    let mut unroller = loops::Unroller::new(work.function());
    for _ in 0..MAX_UNROLL_ROUNDS {
        if !may_move_between_blocks(work)
            || !work.shaped(|module, id, flow| unroller.run(module, id, flow))
        {
            break;
        }
        work.clean_up();
    }
}

pub fn number_values(work: &mut Work) {
    if may_move(work) && work.shaped(number_values::run) {
        work.clean_up();
    }
}

pub fn hoist(work: &mut Work) {
    if may_move_between_blocks(work) {
        work.shaped(loops::hoist);
    }
}

pub fn reduce_strength(work: &mut Work) {
    if may_move_between_blocks(work) && work.shaped(loops::reduce_strength) {
        dead_code::remove(&mut work.module[work.id]);
    }
}

pub fn sink(work: &mut Work) {
    if may_move_between_blocks(work) {
        work.shaped(sink::run);
    }
}

pub fn bypass_division(work: &mut Work) {
    if work.contains(Contents::LONG_DIVISIONS) && short_division::run(work.module, work.id) {
        work.forget_shape();
    }
}

/// Makes one atomic for the wave of those that its lanes aim at one address.
pub fn combine_atomics(work: &mut Work) {
    let wave_size = work.subtarget.wave_size();
    if work.contains(Contents::ATOMICS)
        && may_move(work)
        && work.shaped(|module, id, flow| wave_atomics::wave_atomics(module, id, flow, wave_size))
    {
        work.forget_shape();
    }
}
