//! Gives each LDS variable its address.
//!
//! A variable that a callable function names has one address in all the kernels that reach it, and
//! takes room in no other. The rest are placed kernel by kernel.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;
use wavec_ir::{Align, Error, FuncId, Function, GlobalId, Module};
use wavec_target::Subtarget;

use super::ModuleLayout;
use super::uses::{Uses, sort_unique};

/// The LDS of one kernel.
#[derive(Default)]
struct Segment {
    end: u64,
    /// What is free below `end` because other kernels hold a variable there, lowest first.
    gaps: Vec<Range<u64>>,
    /// The variables without a size, which all start where the others end.
    dynamic: Vec<GlobalId>,
}

impl Segment {
    /// The lowest free address from `least` on.
    fn first_fit(&self, least: u64, size: u64, align: Align) -> u64 {
        let mut starts =
            self.gaps.iter().map(|gap| (align.round_up(gap.start.max(least)), gap.end));
        let fit = starts.find(|&(start, end)| start.saturating_add(size) <= end);
        fit.map_or(align.round_up(self.end.max(least)), |(start, _)| start)
    }

    fn take(&mut self, start: u64, size: u64, align: Align) {
        let end = start.saturating_add(size);
        if let Some(index) = self.gaps.iter().position(|gap| gap.contains(&start)) {
            let gap = self.gaps[index].clone();
            let rest = [gap.start..start, end..gap.end].into_iter();
            self.gaps.splice(index..=index, rest.filter(|it| it.end >= it.start + align.bytes()));
        } else if start > align.round_up(self.end) {
            self.gaps.push(self.end..start);
        }
        self.end = self.end.max(end);
    }

    fn dynamic_start(&self, module: &Module) -> u64 {
        let start = |&id: &GlobalId| module[id].align.round_up(self.end);
        self.dynamic.iter().map(start).max().unwrap_or(self.end)
    }
}

/// For each variable that a callable function names, the kernels that reach it.
fn sharers(module: &Module, uses: &Uses, layout: &ModuleLayout) -> FxHashMap<GlobalId, Vec<usize>> {
    let callable = module.function_ids().filter(|&id| !module[id].is_entry_point());
    let named = callable.flat_map(|id| &uses.functions[id.index()].lds);
    let mut sharers: FxHashMap<GlobalId, Vec<usize>> = named.map(|&id| (id, Vec::new())).collect();
    if sharers.is_empty() {
        return sharers;
    }
    let named_by = |index: usize| uses.functions.get(index).map_or(&[][..], |it| &it.lds);
    let mut leads_to_lds = vec![false; layout.functions.len()];
    for group in &layout.call_order {
        let leads = group.iter().any(|id| {
            let mut callees = layout.functions[id.index()].callees.iter();
            !named_by(id.index()).is_empty() || callees.any(|it| leads_to_lds[it.index()])
        });
        group.iter().for_each(|id| leads_to_lds[id.index()] = leads);
    }
    let mut last_visitor = vec![None; layout.functions.len()];
    for kernel in module.function_ids().filter(|&id| module[id].is_entry_point()) {
        let mut pending = vec![kernel];
        while let Some(id) = pending.pop().map(FuncId::index) {
            if !leads_to_lds[id] || last_visitor[id].replace(kernel) == Some(kernel) {
                continue;
            }
            pending.extend(&layout.functions[id].callees);
            for variable in named_by(id) {
                sharers.entry(*variable).and_modify(|kernels| kernels.push(kernel.index()));
            }
        }
    }
    sharers.values_mut().for_each(sort_unique);
    sharers
}

pub(super) fn lay_out(
    module: &Module,
    subtarget: &Subtarget,
    uses: &Uses,
    layout: &mut ModuleLayout,
) -> Result<(), Error> {
    let sharers = sharers(module, uses, layout);
    let kernels =
        || module.function_ids().filter(|&id| module[id].is_entry_point()).map(FuncId::index);
    // The last stands for the callers, in other objects, of functions that no kernel here reaches.
    let mut segments: Vec<Segment> = (module.functions.iter())
        .map(|function| function.attrs.placed_lds_bytes.unwrap_or(0).into())
        .chain([0])
        .map(|end| Segment { end, ..Segment::default() })
        .collect();
    let outside = [module.functions.len()];
    let mut variables: Vec<(GlobalId, Vec<usize>)> = Vec::new();
    for (&id, kernels) in &sharers {
        variables.push((id, if kernels.is_empty() { outside.to_vec() } else { kernels.clone() }));
    }
    for kernel in kernels() {
        let own = uses.functions[kernel].lds.iter().filter(|id| !sharers.contains_key(id));
        variables.extend(own.map(|&id| (id, vec![kernel])));
    }
    variables.sort_by_key(|&(id, ref kernels)| {
        (module[id].lds_address.is_none(), Reverse((kernels.len(), module[id].align)), id)
    });
    let mut record = |id, kernels: &[usize], address: u64| match sharers.contains_key(&id) {
        true => layout.shared_lds.insert(id, address as u32),
        false => layout.functions[kernels[0]].lds.insert(id, address as u32),
    };
    let mut dynamic = Vec::new();
    for (id, kernels) in &variables {
        match place(module, *id, kernels, &mut segments)? {
            Some(address) => _ = record(*id, kernels, address),
            None => dynamic.push((*id, kernels)),
        }
    }
    // Kernels that reach a callable function's dynamic variable must end their static ones alike.
    let mut is_sharing = vec![false; segments.len()];
    let shared_dynamic = dynamic.iter().filter(|(id, _)| sharers.contains_key(id));
    shared_dynamic.flat_map(|it| it.1).for_each(|&kernel| is_sharing[kernel] = true);
    let sharing = || segments.iter().zip(&is_sharing).filter(|it| *it.1).map(|it| it.0);
    let all = Segment {
        end: sharing().map(|it| it.end).max().unwrap_or(0),
        dynamic: sharing().flat_map(|it| it.dynamic.iter().copied()).collect(),
        ..Segment::default()
    };
    let shared_end = all.dynamic_start(module);
    let ends: Vec<u64> = (segments.iter().zip(is_sharing))
        .map(|(it, is_sharing)| if is_sharing { shared_end } else { it.dynamic_start(module) })
        .collect();
    for (id, kernels) in dynamic {
        record(id, kernels, module[id].lds_address.map_or(ends[kernels[0]], u64::from));
    }
    for kernel in kernels() {
        let (bytes, limit) = (ends[kernel], subtarget.max_lds_bytes());
        if bytes > limit.into() {
            let (Function { name, loc, .. }, processor) =
                (&module.functions[kernel], subtarget.name());
            let message =
                format!("`@{name}` needs {bytes} bytes of LDS, but {processor} has {limit}");
            return Err(Error::new(*loc, message));
        }
        layout.functions[kernel].lds_bytes = bytes as u32;
        layout.functions[kernel].has_dynamic_lds = !segments[kernel].dynamic.is_empty();
    }
    Ok(())
}

/// Takes room for a variable in each of `kernels`, and gives its address unless it is dynamic.
fn place(
    module: &Module,
    id: GlobalId,
    kernels: &[usize],
    segments: &mut [Segment],
) -> Result<Option<u64>, Error> {
    let (variable, size) = (&module[id], module.types.alloc_size(module[id].ty));
    if variable.initializer.is_some_and(|value| !module.consts.is_undefined(value)) {
        let message = format!("LDS variable `@{}` cannot have an initial value", variable.name);
        return Err(Error::new(variable.loc, message));
    }
    if size == 0 {
        kernels.iter().for_each(|&kernel| segments[kernel].dynamic.push(id));
    }
    if let Some(address) = variable.lds_address.map(u64::from) {
        // Code may reach anything below it by number.
        let end = address.saturating_add(size);
        kernels.iter().for_each(|&kernel| segments[kernel].end = segments[kernel].end.max(end));
        return Ok((size != 0).then_some(address));
    } else if size == 0 {
        return Ok(None);
    }
    let next = |&least: &u64| {
        let fits = kernels.iter().map(|&it| segments[it].first_fit(least, size, variable.align));
        fits.max().filter(|&address| address != least)
    };
    let address = std::iter::successors(Some(0), next).last().unwrap_or(0);
    kernels.iter().for_each(|&kernel| segments[kernel].take(address, size, variable.align));
    Ok(Some(address))
}
