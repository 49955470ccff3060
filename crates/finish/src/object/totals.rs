//! Adds up registers and stack along the call graph.

use wavec_mc::module::Resources;
use wavec_target::Subtarget;
use wavec_target::abi::STACK_ALIGNMENT;

use super::Job;
use crate::Encoded;

/// For each function, what it uses together with all that it may call.
pub(super) fn with_callees(job: &Job, functions: &[Option<Encoded>]) -> Vec<Resources> {
    let layout = job.layout;
    let mut totals: Vec<Resources> =
        functions.iter().map(|it| it.as_ref().map(|it| it.resources).unwrap_or_default()).collect();
    totals.resize(layout.functions.len(), Resources::default());
    for (total, function) in totals.iter_mut().zip(&layout.functions) {
        total.dynamic_stack |= function.moves_stack;
    }
    for group in &layout.call_order {
        let callees = || group.iter().flat_map(|id| &layout.functions[id.index()].callees);
        if callees().next().is_none() {
            continue;
        }
        let recurses = group.len() > 1 || callees().any(|callee| *callee == group[0]);
        let mut all = Resources { dynamic_stack: recurses, ..Resources::default() };
        let members = group.iter().map(|id| &layout.functions[id.index()]);
        let outside = members.filter(|it| it.calls_outside);
        let outside = outside.map(|it| of_any_callee(&job.subtarget, it.max_group_size));
        for used in group.iter().chain(callees()).map(|id| totals[id.index()]).chain(outside) {
            all.sgprs = all.sgprs.max(used.sgprs);
            all.vgprs = all.vgprs.max(used.vgprs);
            all.agprs = all.agprs.max(used.agprs);
            all.uses_vcc |= used.uses_vcc;
            all.uses_flat_scratch |= used.uses_flat_scratch;
            all.dynamic_stack |= used.dynamic_stack;
        }
        let deepest = callees().map(|id| totals[id.index()].scratch_bytes).max().unwrap_or(0);
        for id in group {
            let Resources { scratch_bytes, sgpr_spills, vgpr_spills, .. } = totals[id.index()];
            let scratch_bytes =
                scratch_bytes.next_multiple_of(STACK_ALIGNMENT).saturating_add(deepest);
            totals[id.index()] = Resources { scratch_bytes, sgpr_spills, vgpr_spills, ..all };
        }
    }
    totals
}

/// The most that a function can use if groups of this size are to run it.
fn of_any_callee(subtarget: &Subtarget, group_size: u32) -> Resources {
    let budget = subtarget.vgpr_budget(subtarget.min_occupancy(group_size));
    let vgprs = budget.min(subtarget.addressable_vgprs());
    Resources {
        sgprs: subtarget.most_sgprs(subtarget.extra_sgprs(true, true)),
        vgprs,
        agprs: if subtarget.has_separate_accumulators() { budget } else { budget - vgprs },
        uses_vcc: true,
        dynamic_stack: true,
        ..Resources::default()
    }
}
