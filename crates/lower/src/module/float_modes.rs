//! The float mode of each function. Only a kernel's descriptor sets one, so a callable function has
//! the mode of the kernels that reach it, and that of its attributes if other objects can call it.

use wavec_dag::{Denormals, FloatMode};
use wavec_ir::{DenormalMode, Function, FunctionFlags, Module};
use wavec_target::Subtarget;

use super::ModuleLayout;

fn declared(function: &Function, subtarget: &Subtarget) -> FloatMode {
    let flags = function.attrs.flags;
    if flags.contains(FunctionFlags::FOLLOWS_FLOAT_MODE) {
        return FloatMode::UNKNOWN;
    }
    let is_off = |flag| flags.contains(flag) && subtarget.has_ieee_mode();
    let denormals = |mode: DenormalMode| match (mode.flush_inputs, mode.flush_outputs) {
        (true, true) => Denormals::Flushed,
        (false, false) if !mode.is_dynamic || function.is_entry_point() => Denormals::Kept,
        _ => Denormals::Unknown,
    };
    FloatMode {
        denormals: denormals(function.attrs.denormal_f32),
        keeps_other_denormals: denormals(function.attrs.denormal_f16_f64) == Denormals::Kept,
        ieee_is_off: !function.has_ieee_mode() && subtarget.has_ieee_mode(),
        clamps_nans: !is_off(FunctionFlags::NO_DX10_CLAMP),
        rounds_to_nearest: true,
    }
}

pub(super) fn propagate(module: &Module, subtarget: &Subtarget, layout: &mut ModuleLayout) {
    let mut of_callers = vec![None::<FloatMode>; layout.functions.len()];
    for group in layout.call_order.iter().rev() {
        let functions = || group.iter().filter_map(|id| module.functions.get(id.index()));
        let decides = |it: &&Function| {
            let follows = it.attrs.flags.contains(FunctionFlags::FOLLOWS_FLOAT_MODE);
            follows || it.is_entry_point() || !it.linkage.is_discardable()
        };
        let own = functions().filter(decides).map(|it| declared(it, subtarget));
        let modes = group.iter().filter_map(|id| of_callers[id.index()]).chain(own);
        let unreached = || functions().next().map(|it| declared(it, subtarget));
        let Some(mode) = modes.reduce(FloatMode::either).or_else(unreached) else { continue };
        for id in group {
            let function = &mut layout.functions[id.index()];
            function.float_mode = mode;
            for callee in &function.callees {
                let theirs = &mut of_callers[callee.index()];
                *theirs = Some(theirs.map_or(mode, |it| it.either(mode)));
            }
        }
    }
}
