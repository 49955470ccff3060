//! Turns compiled functions into the output that the options ask for.

use wavec_finish::Encoded;
use wavec_mc::module::{Body, Kernel, Module};
use wavec_regalloc::Allocation;
use wavec_target::Subtarget;

use crate::runner::{Job, timed};
use crate::{Error, FileType, KernelUsage, Limit, Output};

/// `functions` has an entry for each function of the module, which is empty for a declaration.
pub(crate) fn write(
    job: &Job,
    functions: Vec<Option<(Encoded, Allocation)>>,
) -> Result<Output, Error> {
    let Job { module, layout, options, subtarget } = *job;
    let follows_groups =
        |it: &Option<(Encoded, _)>| it.as_ref().is_some_and(|it| it.0.follows_groups);
    let grouped: Vec<bool> = functions.iter().map(follows_groups).collect();
    let (code, allocations): (_, Vec<_>) = functions.into_iter().map(Option::unzip).unzip();
    let version = options.code_object_version;
    let object =
        timed("gather", || wavec_finish::gather(module, layout, subtarget, version, code))?;
    let mut output = Output { wave_size: subtarget.wave_size(), ..Output::default() };
    let symbols = &object.globals[module.globals.len()..];
    let results = allocations.into_iter().zip(grouped);
    for ((function, symbol), (allocation, follows_groups)) in
        module.functions.iter().zip(symbols).zip(results)
    {
        let (Some(allocation), name) = (allocation, &function.name) else { continue };
        if allocation.raised_cap {
            output.warnings.push(format!("`@{name}` needs more registers than the cap allows"));
        }
        if let Body::Kernel(_, kernel) = &symbol.body {
            let mut usage = usage(name, kernel, &subtarget);
            if options.explain {
                crate::report::explain(&mut usage, function, &allocation);
                usage.unused_hints =
                    crate::report::unused_hints(function, kernel.resources.agprs, follows_groups);
            }
            output.kernels.push(usage);
        }
    }
    if options.verify {
        timed("check", || check_code(&object))?;
    }
    let bytes = || match options.file_type {
        FileType::Assembly => object.assembly().map(String::into_bytes),
        FileType::Object => object.relocatable(),
        FileType::Loadable => object.loadable(),
        FileType::Null => Ok(Vec::new()),
    };
    Ok(Output { bytes: timed("write", bytes).map_err(Error::general)?, ..output })
}

/// Runs the simulator's static check of waits and hazards on the encoded output.
fn check_code(object: &Module) -> Result<(), Error> {
    let bytes = object.relocatable().map_err(Error::general)?;
    let faults =
        wavec_sim::check_in(&bytes, object.subtarget.is_wave64()).map_err(Error::general)?;
    faults.first().map_or(Ok(()), |fault| {
        Err(Error::general(format!("internal error: the output fails its check: {fault}")))
    })
}

fn usage(name: &str, kernel: &Kernel, subtarget: &Subtarget) -> KernelUsage {
    let used = kernel.allocated(subtarget);
    let (sgprs, vgprs) = (used.total_sgprs(subtarget), used.total_vgprs(subtarget));
    let limits = [
        (subtarget.occupancy_with_lds(used.lds_bytes, kernel.max_group_size), Limit::Lds),
        (subtarget.occupancy_with_vgprs(vgprs.max(kernel.reserved_vgprs)), Limit::Vgprs),
        (subtarget.occupancy_with_sgprs(sgprs), Limit::Sgprs),
    ];
    let unlimited = (subtarget.max_waves(), Limit::WaveSlots);
    let (occupancy, limited_by) =
        limits.into_iter().fold(unlimited, |least, it| if it.0 < least.0 { it } else { least });
    KernelUsage {
        name: name.to_owned(),
        sgprs,
        vgprs,
        lds_bytes: used.lds_bytes,
        scratch_bytes: used.scratch_bytes,
        dynamic_stack: used.dynamic_stack,
        kernarg_bytes: kernel.kernarg_bytes(),
        sgpr_spills: used.sgpr_spills,
        vgpr_spills: used.vgpr_spills,
        occupancy,
        limited_by,
        pressure: Vec::new(),
        spills: Vec::new(),
        unused_hints: Vec::new(),
    }
}
