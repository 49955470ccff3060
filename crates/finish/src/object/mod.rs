//! Puts compiled functions and the module's variables together as one code object.

mod data;
mod expression;
mod kernel;
mod totals;

use wavec_ir::{Alias, Error, Linkage, Loc, Op, Visibility};
use wavec_lower::{ModuleLayout, Symbol, is_placed_by_driver};
use wavec_mc::dwarf::SourceFile;
use wavec_mc::elf;
use wavec_mc::module::{Body, Global, Module};

use wavec_target::Subtarget;

use crate::Encoded;

#[derive(Clone, Copy)]
struct Job<'a> {
    module: &'a wavec_ir::Module,
    layout: &'a ModuleLayout,
    subtarget: Subtarget,
}

/// `functions` has an entry for each function of the module, which is empty for a declaration.
/// `version` overrides the module's code object version.
pub fn gather(
    module: &wavec_ir::Module,
    layout: &ModuleLayout,
    subtarget: Subtarget,
    version: Option<u8>,
    functions: Vec<Option<Encoded>>,
) -> Result<Module, Error> {
    let job = &Job { module, layout, subtarget };
    // For code, version 4 differs from 5 only in where the implicit arguments are.
    let own = module.flags.code_object_version;
    let own = if own == Some(4) && !reads_implicit_arguments(module) { Some(5) } else { own };
    let version = version.map(u32::from).or(own);
    let mut object = match version.unwrap_or(6) {
        5 if subtarget.is_generic() => {
            let message = format!("{} needs code object version 6", subtarget.name());
            return Err(Error::new(Loc::NONE, message));
        }
        version @ (5 | 6) => Module::new(job.subtarget, version as u8),
        other => {
            return Err(Error::new(
                Loc::NONE,
                format!("code object version {other} is not supported"),
            ));
        }
    };
    object.runtime = layout.runtime;
    object.printf_formats = module.flags.printf_formats.iter().map(|it| it.to_string()).collect();
    object.source_files.extend(module.lines.files.iter().map(|file| SourceFile {
        directory: file.directory.as_bytes().into(),
        name: file.name.as_bytes().into(),
    }));
    data::check_total_size(module)?;
    // Symbols are numbered as lowering numbers them: variables first.
    for variable in &module.globals {
        let body = match is_placed_by_driver(variable, layout.runtime) {
            true => Body::Lds {
                size: module.types.alloc_size(variable.ty),
                align: variable.align.bytes(),
            },
            false => data::body(module, variable)?,
        };
        let own = global(&variable.name, variable.linkage, variable.visibility, body);
        object
            .globals
            .push(Global { section: variable.section.as_deref().map(String::from), ..own });
    }
    let totals = totals::with_callees(job, &functions);
    for ((id, compiled), resources) in module.function_ids().zip(functions).zip(totals) {
        let function = &module[id];
        let body = match compiled {
            Some(Encoded { code, shader, .. }) if function.is_entry_point() => {
                kernel::check_scratch(function, &resources, &job.subtarget)?;
                Body::Kernel(code, Box::new(kernel::describe(job, id, resources, shader)))
            }
            Some(compiled) => Body::Function(compiled.code, resources),
            None => Body::Undefined,
        };
        object.globals.push(Global {
            section: function.attrs.section.as_deref().map(String::from),
            code_align: function.attrs.align.map_or(1, |align| align.bytes()),
            ..global(&function.name, function.linkage, function.visibility, body)
        });
    }
    for alias in &module.aliases {
        let mut body = alias_body(module, alias)?;
        // A runtime finds a kernel by its descriptor and metadata, so an alias gets its own.
        if let Body::Alias { global, offset: 0 } = body
            && let kernel @ Body::Kernel(..) = &object.globals[global as usize].body
            && !alias.linkage.is_local()
        {
            body = kernel.clone();
        }
        object.globals.push(global(&alias.name, alias.linkage, alias.visibility, body));
    }
    let patched = layout.patched.iter();
    object.globals.extend(
        patched.map(|name| global(name, Linkage::External, Visibility::Default, Body::Undefined)),
    );
    Ok(object)
}

/// An alias has no symbol if it names LDS, or a function that nothing needs.
fn alias_body(module: &wavec_ir::Module, alias: &Alias) -> Result<Body, Error> {
    const MOST_ALIASES: u32 = 64;
    let mut offset = 0i64;
    let mut address = alias.address;
    if module.types.bits(module.consts.ty(address)) != 64 {
        return Ok(Body::Undefined);
    }
    for _ in 0..MOST_ALIASES {
        let Some((symbol, more)) = data::address(module, address) else {
            let message = format!("`@{}` is not an address plus a constant", alias.name);
            return Err(Error::new(alias.loc, message));
        };
        offset = offset.wrapping_add(more);
        match symbol {
            Symbol::Alias(id) => address = module[id].address,
            Symbol::Function(id) if module[id].is_declaration() && alias.linkage.is_local() => {
                return Ok(Body::Undefined);
            }
            _ => return Ok(Body::Alias { global: symbol.number(module), offset: offset as u64 }),
        }
    }
    Err(Error::new(alias.loc, format!("`@{}` leads through too many aliases", alias.name)))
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
    Global { name: name.to_owned(), binding, visibility, body, ..Global::default() }
}
