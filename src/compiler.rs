//! The entry points: a module is checked and prepared, its functions are compiled each on its own,
//! and the results are put together.

use std::panic::{AssertUnwindSafe, catch_unwind};

use wavec_ir::{FuncId, Module};
use wavec_lower::ModuleLayout;

use crate::dumps::Halt;
use crate::runner::{Job, Workers, is_worth_threads, through_ir, timed};
use crate::{Error, FileType, Options, Output, code_object, subtarget};

/// Reads a module from LLVM's text format or from bitcode, told apart by content. An empty text is
/// an empty module.
pub fn parse(text: impl AsRef<[u8]>) -> Result<Module, Error> {
    contained(|| Ok(timed("parse", || wavec_ir::parse_file(text.as_ref()))?))
}

/// Compiles a parsed or built module.
pub fn compile(module: &Module, options: &Options) -> Result<Output, Error> {
    Compiler::new().compile(module, options)
}

/// [`parse`] and then [`compile`], without a copy of the module in between.
pub fn compile_text(text: impl AsRef<[u8]>, options: &Options) -> Result<Output, Error> {
    Compiler::new().compile_text(text, options)
}

/// Compiles as [`compile`] and [`compile_text`] do, and keeps its arenas from one call to the next.
///
/// Any number of threads may use one at the same time. The bytes never depend on earlier calls.
///
/// ```
/// let (compiler, options) = (wavec::Compiler::new(), wavec::Options::new("gfx942"));
/// let kernel = "define amdgpu_kernel void @idle() { ret void }";
/// let first = compiler.compile_text(kernel, &options)?;
/// assert_eq!(compiler.compile_text(kernel, &options)?.bytes, first.bytes);
/// # Ok::<(), wavec::Error>(())
/// ```
#[derive(Default)]
pub struct Compiler {
    pub(crate) workers: Workers,
}

impl Compiler {
    /// A compiler that holds no memory yet.
    pub const fn new() -> Self {
        Self { workers: Workers::new() }
    }

    /// See [`compile`].
    pub fn compile(&self, module: &Module, options: &Options) -> Result<Output, Error> {
        contained(|| compile_module(module.clone(), options, &self.workers))
    }

    /// See [`compile_text`].
    pub fn compile_text(&self, text: impl AsRef<[u8]>, options: &Options) -> Result<Output, Error> {
        let module = parse(text)?;
        contained(|| compile_module(module, options, &self.workers))
    }
}

/// Keeps a fault of the compiler's own from unwinding into the program that hosts it.
pub(crate) fn contained<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(Error::general(format!("internal error: {text}")))
    })
}

pub(crate) fn compile_module(
    mut module: Module,
    options: &Options,
    workers: &Workers,
) -> Result<Output, Error> {
    let subtarget = subtarget::of_module(&module, options)?;
    options.check_pass_names()?;
    if let Some(triple) = &options.triple {
        module.triple = Some(triple.as_str().into());
    }
    if !options.line_table {
        module.lines = Default::default();
    }
    if matches!(options.file_type, FileType::Loadable | FileType::Null) {
        module.close_to_linking();
    }
    let mut dumps = Vec::new();
    match through_ir(&mut module, &subtarget, options, workers, &mut dumps) {
        Ok(()) => {}
        Err(Halt::Stopped(text)) => {
            return Ok(Output { bytes: text.into(), dumps, ..Output::default() });
        }
        Err(Halt::Failed(error)) => return Err(error.with_dumps(dumps)),
    }
    let layout = timed("lay-out", || ModuleLayout::new(&module, &subtarget))?;
    let job = Job { module: &module, layout: &layout, options, subtarget };
    let defined: Vec<FuncId> =
        module.function_ids().filter(|&id| !module[id].is_declaration()).collect();
    let threads = if is_worth_threads(&module) { options.threads } else { 1 };
    let results =
        workers.map(&defined, threads, subtarget, |&id, workspace| job.run(id, workspace));
    let (mut stopped, mut functions) = (String::new(), Vec::new());
    functions.resize_with(module.functions.len(), || None);
    for (id, (own_dumps, result)) in defined.iter().zip(results) {
        dumps.extend(own_dumps);
        match result {
            Ok(compiled) => functions[id.index()] = Some(compiled),
            Err(Halt::Stopped(text)) => stopped += &text,
            Err(Halt::Failed(error)) => return Err(error.with_dumps(dumps)),
        }
    }
    if options.stop_after.is_some() {
        return Ok(Output { bytes: stopped.into(), dumps, ..Output::default() });
    }
    let mut output = Output { dumps, ..code_object::write(&job, functions)? };
    if let Some(bitcode) = &module.bitcode {
        output.place_origins_in_listing(bitcode);
    }
    Ok(output)
}
