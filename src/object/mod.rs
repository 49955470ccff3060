//! Puts compiled functions and the module's variables together as one code object.

mod data;
mod kernel;
mod totals;

use wavec_ir::{Linkage, Op, Visibility};
use wavec_mc::dwarf::SourceFile;
use wavec_mc::elf;
use wavec_mc::module::{Body, Global, Module};

use crate::pipeline::{Compiled, Job};
use crate::{Error, FileType, Output};

/// `functions` has an entry for each function of the module, which is empty for a declaration.
pub(crate) fn write(job: &Job, functions: Vec<Option<Compiled>>) -> Result<Output, Error> {
    let module = job.module;
    // For code, version 4 differs from 5 only in where the implicit arguments are.
    let own = module.flags.code_object_version;
    let own = if own == Some(4) && !reads_implicit_arguments(module) { Some(5) } else { own };
    let version = job.options.code_object_version.map(u32::from).or(own);
    let mut object = match version.unwrap_or(6) {
        version @ (5 | 6) => Module::new(job.subtarget, version as u8),
        other => {
            return Err(Error::general(format!("code object version {other} is not supported")));
        }
    };
    object.printf_formats = module.flags.printf_formats.iter().map(|it| it.to_string()).collect();
    object.source_files.extend(module.lines.files.iter().map(|file| SourceFile {
        directory: file.directory.as_bytes().into(),
        name: file.name.as_bytes().into(),
    }));
    data::check_total_size(module)?;
    // Symbols are numbered as lowering numbers them: variables first.
    for variable in &module.globals {
        object.globals.push(global(
            &variable.name,
            variable.linkage,
            variable.visibility,
            data::body(module, variable)?,
        ));
    }
    let mut output = Output { wave_size: job.subtarget.wave_size(), ..Output::default() };
    let totals = totals::with_callees(job.layout, &functions);
    for ((id, compiled), resources) in module.function_ids().zip(functions).zip(totals) {
        let function = &module[id];
        if compiled.as_ref().is_some_and(|compiled| compiled.allocation.raised_cap) {
            output
                .warnings
                .push(format!("`@{}` needs more registers than the cap allows", function.name));
        }
        let body = match compiled {
            Some(Compiled { code, allocation, .. }) if function.is_kernel() => {
                kernel::check_scratch(function, &resources, &job.subtarget)?;
                let kernel = kernel::describe(job, id, resources);
                let mut usage = kernel::usage(&function.name, &kernel, &job.subtarget);
                if job.options.explain {
                    crate::report::explain(&mut usage, function, &allocation);
                }
                output.kernels.push(usage);
                Body::Kernel(code, Box::new(kernel))
            }
            Some(compiled) => Body::Function(compiled.code),
            None => Body::Undefined,
        };
        object.globals.push(global(&function.name, function.linkage, function.visibility, body));
    }
    output.bytes = match job.options.file_type {
        FileType::Assembly => object.assembly().map(String::into_bytes),
        FileType::Object => object.relocatable(),
        FileType::Loadable => object.loadable(),
        FileType::Null => Ok(Vec::new()),
    }
    .map_err(Error::general)?;
    Ok(output)
}

fn reads_implicit_arguments(module: &wavec_ir::Module) -> bool {
    let mut ops = module.functions.iter().flat_map(|it| it.all_insts().map(|inst| it[inst].op));
    ops.any(|op| matches!(op, Op::Intrinsic(it) if it.name() == "amdgcn.implicitarg.ptr"))
}

fn global(name: &str, linkage: Linkage, visibility: Visibility, body: Body) -> Global {
    let binding = match linkage {
        Linkage::External | Linkage::Appending => elf::Binding::Global,
        _ if linkage.is_local() => elf::Binding::Local,
        _ => elf::Binding::Weak,
    };
    let visibility = match visibility {
        Visibility::Default => elf::Visibility::Default,
        Visibility::Hidden => elf::Visibility::Hidden,
        Visibility::Protected => elf::Visibility::Protected,
    };
    Global { name: name.to_owned(), binding, visibility, body }
}
