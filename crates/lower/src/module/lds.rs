//! Gives each LDS variable its address.

use rustc_hash::FxHashMap;
use wavec_ir::{Align, Error, GlobalId, Module};
use wavec_target::Subtarget;

use super::ModuleLayout;
use super::uses::{Uses, sort_unique};

pub(super) fn lay_out(
    module: &Module,
    subtarget: &Subtarget,
    uses: &Uses,
    layout: &mut ModuleLayout,
) -> Result<(), Error> {
    let all = || module.functions.iter().zip(&uses.functions);
    let callable = all().filter(|(function, _)| !function.is_kernel());
    let mut shared: Vec<GlobalId> = callable.flat_map(|(_, uses)| &uses.lds).copied().collect();
    sort_unique(&mut shared);
    let (shared_end, shared_dynamic) = place(module, shared, 0, &mut layout.shared_lds)?;
    let mut kernels = Vec::new();
    for (index, (_, uses)) in all().enumerate().filter(|(_, (function, _))| function.is_kernel()) {
        let is_shared =
            |id: &GlobalId| layout.shared_lds.contains_key(id) || shared_dynamic.contains(id);
        let shares = uses.lds.iter().any(is_shared) || !layout.functions[index].callees.is_empty();
        let own = uses.lds.iter().copied().filter(|id| !is_shared(id)).collect();
        let start = if shares { shared_end } else { 0 };
        let (end, dynamic) = place(module, own, start, &mut layout.functions[index].lds)?;
        kernels.push((index, shares && !shared_dynamic.is_empty(), end, dynamic));
    }
    // Dynamic variables all start where the static ones end. One that callable functions name must
    // start at the same place in every kernel.
    let start_of = |dynamic: &[GlobalId], end| {
        dynamic.iter().map(|&id| module[id].align).max().unwrap_or(Align::ONE).round_up(end)
    };
    let ends = kernels.iter().filter(|kernel| kernel.1).map(|kernel| start_of(&kernel.3, kernel.2));
    let shared_start = start_of(&shared_dynamic, ends.max().unwrap_or(shared_end));
    layout.shared_lds.extend(shared_dynamic.iter().map(|&id| (id, shared_start as u32)));
    for (index, shares_dynamic, end, dynamic) in kernels {
        let (bytes, limit) = (
            if shares_dynamic { shared_start } else { start_of(&dynamic, end) },
            subtarget.max_lds_bytes(),
        );
        if bytes > limit.into() {
            let (kernel, processor) = (&module.functions[index], subtarget.name());
            let message = format!(
                "`@{}` needs {bytes} bytes of LDS, but {processor} has {limit}",
                kernel.name
            );
            return Err(Error::new(kernel.loc, message));
        }
        layout.functions[index].lds_bytes = bytes as u32;
        layout.functions[index].has_dynamic_lds = shares_dynamic || !dynamic.is_empty();
        layout.functions[index].lds.extend(dynamic.iter().map(|&id| (id, bytes as u32)));
    }
    Ok(())
}

/// Places the variables of known size from `end` on. Gives the new end, and the other variables.
fn place(
    module: &Module,
    mut variables: Vec<GlobalId>,
    mut end: u64,
    addresses: &mut FxHashMap<GlobalId, u32>,
) -> Result<(u64, Vec<GlobalId>), Error> {
    variables.sort_by_key(|&id| std::cmp::Reverse(module[id].align));
    let mut dynamic = Vec::new();
    for id in variables {
        let (variable, size) = (&module[id], module.types.alloc_size(module[id].ty));
        if variable.initializer.is_some_and(|value| !module.consts.is_undefined(value)) {
            let message = format!("LDS variable `@{}` cannot have an initial value", variable.name);
            return Err(Error::new(variable.loc, message));
        } else if size == 0 {
            dynamic.push(id);
        } else {
            let start = variable.align.round_up(end);
            addresses.insert(id, start as u32);
            end = start.saturating_add(size);
        }
    }
    Ok((end, dynamic))
}
