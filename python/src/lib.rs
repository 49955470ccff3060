//! `wavec._native`: plain values in and out, with the interpreter's lock released meanwhile.
//! `wavec/__init__.py` makes the public interface of these.

mod selftest;
#[cfg(unix)]
mod triton;

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use wavec::assembler::{self, Assembler, Format};
use wavec::{Compiler, FileType, Linker, Options};
use wavec_sim::{Argument, Launch, Simulator};

static COMPILER: Compiler = Compiler::new();

pyo3::create_exception!(wavec, Error, PyException, "The base of wavec's exceptions.");
pyo3::create_exception!(wavec, CompileError, Error, "The input was refused.");
pyo3::create_exception!(wavec, SimulationError, Error, "A kernel could not run, or went wrong.");

/// The keyword arguments of `wavec.compile`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    mcpu: String,
    mattr: String,
    filetype: String,
    optimize: bool,
    fuse_freely: bool,
    code_object_version: Option<u8>,
    max_vgprs: Option<u32>,
    max_sgprs: Option<u32>,
    line_table: bool,
    verify: bool,
    threads: usize,
}

impl Settings {
    fn options(self) -> PyResult<Options> {
        let mut options = Options::new(&self.mcpu);
        options.features = self.mattr;
        options.file_type = match self.filetype.as_str() {
            "hsaco" => FileType::Loadable,
            "obj" => FileType::Object,
            "asm" => FileType::Assembly,
            "report" => FileType::Null,
            other => return Err(PyValueError::new_err(format!("there is no file type '{other}'"))),
        };
        options.explain = options.file_type == FileType::Null;
        (options.optimize, options.fuse_freely) = (self.optimize, self.fuse_freely);
        (options.max_vgprs, options.max_sgprs) = (self.max_vgprs, self.max_sgprs);
        options.code_object_version = self.code_object_version;
        (options.line_table, options.verify) = (self.line_table, self.verify);
        options.threads = self.threads;
        Ok(options)
    }
}

/// An error whose `line` and `column` say where the fault is, if one place is to blame.
fn refusal(py: Python, (message, place): (String, Option<(usize, usize)>)) -> PyErr {
    let error = CompileError::new_err(message);
    let value = error.value(py);
    let (line, column) = place.unzip();
    value.setattr("line", line).and(value.setattr("column", column)).err().unwrap_or(error)
}

fn assembler_refusal(py: Python, error: assembler::Error) -> PyErr {
    refusal(py, (error.render("<input>"), error.diagnostics.first().and_then(|it| it.position)))
}

/// Gives the output and the warnings.
#[pyfunction]
fn compile(
    py: Python,
    modules: Vec<(String, PyBackedBytes)>,
    libraries: Vec<(String, PyBackedBytes)>,
    settings: Settings,
) -> PyResult<(Vec<u8>, Vec<String>)> {
    let options = settings.options()?;
    let result = py.detach(|| {
        let mut linker = Linker::new();
        modules.iter().for_each(|(name, bytes)| _ = linker.add_module(name, bytes));
        libraries.iter().for_each(|(name, bytes)| _ = linker.add_library(name, bytes));
        let mut output = linker.compile_with(&COMPILER, &options).map_err(|error| {
            let place = linker.locate(&error).map(|(_, line, column)| (line as _, column as _));
            (linker.render(&error), place)
        })?;
        if let Some((_, source)) = modules.first().filter(|_| options.explain) {
            output.bytes = output.report_json(source).into_bytes();
        }
        Ok((output.bytes, output.warnings))
    });
    result.map_err(|fault| refusal(py, fault))
}

#[pyfunction]
fn assemble(py: Python, text: &[u8], mcpu: &str, mattr: &str, loadable: bool) -> PyResult<Vec<u8>> {
    let format = if loadable { Format::Loadable } else { Format::Object };
    py.detach(|| Assembler::new(mcpu, mattr)?.assemble(&wavec::decode_text(text), format))
        .map_err(|error| assembler_refusal(py, error))
}

#[pyfunction]
fn disassemble(py: Python, code: &[u8]) -> PyResult<String> {
    py.detach(|| assembler::disassemble(code)).map_err(|error| assembler_refusal(py, error))
}

#[pyfunction]
fn processors() -> Vec<&'static str> {
    wavec::processors().collect()
}

/// The arguments of `wavec.run`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Run {
    kernel: String,
    groups: [u32; 3],
    group_size: [u32; 3],
    dynamic_lds: u32,
    args: Vec<RunArgument>,
    strict: bool,
    step_limit: u64,
}

#[derive(FromPyObject)]
enum RunArgument {
    Value(PyBackedBytes),
    Local(u32),
    Buffer((PyBackedBytes,)),
}

/// Gives what each argument's buffer holds afterwards, and the instructions and cycles counted.
#[pyfunction]
fn run(py: Python, code: &[u8], run: Run) -> PyResult<(Vec<Vec<u8>>, u64, u64)> {
    let args = run.args.iter().map(|argument| match argument {
        RunArgument::Value(bytes) => Argument::Value(bytes.to_vec()),
        RunArgument::Local(size) => Argument::Local(*size),
        RunArgument::Buffer((bytes,)) => Argument::buffer(bytes.to_vec()),
    });
    let Run { groups, group_size, dynamic_lds, strict, step_limit, .. } = run;
    let launch = Launch {
        groups,
        group_size,
        dynamic_lds,
        ..Launch::new(&run.kernel, 1, 1, args.collect())
    };
    launch.validate().map_err(PyValueError::new_err)?;
    let options = wavec_sim::Options { strict, step_limit, ..Default::default() };
    let outcome = py.detach(|| {
        let mut simulator = Simulator::load(code).map_err(|error| error.to_string())?;
        simulator.run(&launch, &options).map_err(|fault| fault.to_string())
    });
    let wavec_sim::Outcome { buffers, stats, .. } = outcome.map_err(SimulationError::new_err)?;
    Ok((buffers.0.into_iter().map(|it| it.data).collect(), stats.instructions, stats.cycles))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    // A panic becomes an exception, and need not be printed too.
    std::panic::set_hook(Box::new(|_| {}));
    let py = module.py();
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("Error", py.get_type::<Error>())?;
    module.add("CompileError", py.get_type::<CompileError>())?;
    module.add("SimulationError", py.get_type::<SimulationError>())?;
    module.add_function(wrap_pyfunction!(compile, module)?)?;
    module.add_function(wrap_pyfunction!(assemble, module)?)?;
    module.add_function(wrap_pyfunction!(disassemble, module)?)?;
    module.add_function(wrap_pyfunction!(processors, module)?)?;
    module.add_function(wrap_pyfunction!(selftest::random_program, module)?)?;
    module.add_function(wrap_pyfunction!(selftest::simulate, module)?)?;
    module.add_function(wrap_pyfunction!(selftest::argument_offsets, module)?)?;
    module.add_function(wrap_pyfunction!(run, module)?)
}
