//! The IR passes that only improve the code. This crate is internal to wavec and has no stable
//! interface.

mod free_loads;
mod if_convert;
mod inline;
mod loops;
mod merge_arms;
mod merge_branches;
mod pair_floats;
mod promote;
mod short_division;
mod sink;
mod split_aggregates;
mod suppose;
mod thread_jumps;
mod values;
mod wave_atomics;

pub use inline::inline;
use wavec_ir::FunctionFlags;
use wavec_prepare::{Contents, Work, dead_code};

/// Promoting one alloca can expose another whose address it held.
const MAX_PROMOTION_ROUNDS: u32 = 4;
/// Each round splits one level of nested aggregates.
const MAX_SPLIT_ROUNDS: u32 = 3;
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
        work.is_numbered = false;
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
    for _ in 0..MAX_PROMOTION_ROUNDS {
        if !work.contains(Contents::ALLOCAS) {
            break;
        }
        let has_split =
            work.contains(Contents::BLOCK_MEMORY) && promote::split_copies(work.module, work.id);
        if !promote::run(work.module, work.id, takes_indexed) && !has_split {
            break;
        }
        work.clean_up_after_reshaping();
    }
}

pub fn split_aggregates(work: &mut Work) {
    for _ in 0..MAX_SPLIT_ROUNDS {
        if !work.contains(Contents::AGGREGATE_CHOICES)
            || !split_aggregates::run(work.module, work.id)
        {
            break;
        }
        work.forget_shape();
        work.is_reshaped = true;
    }
}

pub fn thread_jumps(work: &mut Work) {
    let function = work.function();
    if !may_move(work) || !function.blocks().any(|it| thread_jumps::is_candidate(function, it)) {
        return;
    }
    let (has_changed, has_variables) = work.analysed(thread_jumps::run);
    if has_variables {
        wavec_prepare::tidy(work.module, work.id);
        promote::run(work.module, work.id, false);
        work.survey_again();
    }
    if has_changed {
        work.clean_up();
    }
}

pub fn merge_branches(work: &mut Work) {
    if may_move_between_blocks(work)
        && merge_branches::has_candidate(work.function())
        && work.analysed(merge_branches::run)
    {
        work.clean_up();
    }
}

pub fn if_convert(work: &mut Work) {
    if may_move_between_blocks(work) && if_convert::convert(work.module, work.id) {
        work.clean_up();
    }
}

/// Runs a pass only if promotion, splitting or unrolling has given it something new to look at.
pub fn if_reshaped(work: &mut Work, pass: fn(&mut Work)) {
    if work.is_reshaped {
        pass(work);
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
        work.clean_up_after_reshaping();
        work.is_unrolled = true;
    }
}

pub fn number_unrolled_values(work: &mut Work) {
    if work.is_unrolled {
        number_values(work);
    }
}

pub fn unswitch(work: &mut Work) {
    if may_move_between_blocks(work) && work.shaped(loops::unswitch) {
        work.clean_up();
    }
}

pub fn overlap_trips(work: &mut Work) {
    if may_move_between_blocks(work) && work.shaped(loops::overlap_trips) {
        work.clean_up();
    }
}

pub fn number_values(work: &mut Work) {
    if work.is_numbered || !may_move(work) {
        return;
    }
    let (subtarget, mut fired) = (work.subtarget, std::mem::take(&mut work.fired));
    let (has_changed, has_loops) = work.analysed(|module, id, flow| {
        (
            values::run(module, id, flow, subtarget, &mut fired),
            !flow.loops.is_empty() || !flow.loops.is_reducible(),
        )
    });
    if has_changed {
        // The sweep has simplified all but the phis that close cycles.
        work.clean_up_with(has_loops);
    }
    (work.fired, work.is_numbered) = (fired, true);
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

pub fn hoist_loads(work: &mut Work) {
    if may_move_between_blocks(work) && work.analysed(merge_arms::hoist_loads) {
        work.forget_shape();
    }
}

pub fn sink_accesses(work: &mut Work) {
    if may_move_between_blocks(work)
        && merge_arms::may_sink(work.function())
        && work.shaped(merge_arms::sink_accesses)
    {
        work.clean_up();
    }
}

pub fn pair_floats(work: &mut Work) {
    let fuses_freely = work.fuses_freely;
    if wavec_target::op::V_PK_ADD_F32.is_available(work.subtarget)
        && may_move(work)
        && pair_floats::may_pair(work.function())
        && work.shaped(|module, id, flow| pair_floats::run(module, id, flow, fuses_freely))
    {
        dead_code::remove(&mut work.module[work.id]);
    }
}

pub fn bypass_division(work: &mut Work) {
    if work.contains(Contents::LONG_DIVISIONS) && short_division::run(work.module, work.id) {
        dead_code::remove(&mut work.module[work.id]);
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
