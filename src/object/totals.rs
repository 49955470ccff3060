//! Adds up registers and stack along the call graph.

use wavec_lower::ModuleLayout;
use wavec_mc::module::Resources;
use wavec_regalloc::SpillPlace;
use wavec_target::Bank;

use crate::pipeline::Compiled;

const STACK_ALIGN: u32 = 16;

/// For each function, what it uses together with all that it may call.
pub(super) fn with_callees(
    layout: &ModuleLayout,
    functions: &[Option<Compiled>],
) -> Vec<Resources> {
    let mut totals: Vec<Resources> =
        functions.iter().map(|it| it.as_ref().map(own).unwrap_or_default()).collect();
    totals.resize(layout.functions.len(), Resources::default());
    for group in &layout.call_order {
        let callees = || group.iter().flat_map(|id| &layout.functions[id.index()].callees);
        if callees().next().is_none() {
            continue;
        }
        let recurses = group.len() > 1 || callees().any(|callee| *callee == group[0]);
        let mut all = Resources { dynamic_stack: recurses, ..Resources::default() };
        for used in group.iter().chain(callees()).map(|id| totals[id.index()]) {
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
            let scratch_bytes = scratch_bytes.next_multiple_of(STACK_ALIGN).saturating_add(deepest);
            totals[id.index()] = Resources { scratch_bytes, sgpr_spills, vgpr_spills, ..all };
        }
    }
    totals
}

fn own(compiled: &Compiled) -> Resources {
    let spilled = |scalar: bool| {
        let spills =
            compiled.allocation.spills.iter().filter(|spill| spill.place != SpillPlace::Remade);
        spills
            .filter(|spill| (spill.bank == Bank::Scalar) == scalar)
            .map(|spill| spill.bytes.div_ceil(4))
            .sum()
    };
    Resources { sgpr_spills: spilled(true), vgpr_spills: spilled(false), ..compiled.resources }
}
