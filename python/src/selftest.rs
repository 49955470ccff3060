//! What `wavec.selftest` needs: random programs with their results, and a kernel's layout.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use wavec_fuzz::{Features, Program};
use wavec_sim::{LaunchFile, Options, Simulator};
use wavec_target::Subtarget;

use crate::SimulationError;

fn invalid(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn failed(error: impl ToString) -> PyErr {
    SimulationError::new_err(error.to_string())
}

/// Gives the IR, and a launch file that expects the interpreter's results.
#[pyfunction]
pub fn random_program(
    py: Python,
    seed: u64,
    mcpu: &str,
    mattr: &str,
    features: &str,
) -> PyResult<(String, String)> {
    let subtarget = Subtarget::new(mcpu, mattr).map_err(invalid)?;
    let features = Features::parse(features).map_err(invalid)?;
    py.detach(|| {
        let Program { text, launch } = wavec_fuzz::generate(seed, features, subtarget);
        let launch = wavec_fuzz::with_results(&text, launch, subtarget).map_err(failed)?;
        Ok((text, LaunchFile { launches: vec![launch] }.to_json().map_err(failed)?))
    })
}

/// What each argument holds after the file's first launch. Undefined bits may stay in them.
#[pyfunction]
pub fn simulate(py: Python, code: &[u8], launch_file: &str) -> PyResult<Vec<Vec<u8>>> {
    let launches = LaunchFile::parse(launch_file).map_err(invalid)?.launches;
    let launch = launches.first().ok_or_else(|| invalid("the file has no launch"))?;
    let options = Options { allow_undefined_results: true, ..Options::default() };
    py.detach(|| {
        let outcome = Simulator::load(code).map_err(failed)?.run(launch, &options);
        Ok(outcome.map_err(failed)?.buffers.0.into_iter().map(|it| it.data).collect())
    })
}

#[pyfunction]
pub fn argument_offsets(code: &[u8], kernel: &str) -> PyResult<Vec<usize>> {
    let offsets = Simulator::load(code).map_err(failed)?.argument_offsets(kernel);
    offsets.ok_or_else(|| failed("the code object has no such kernel"))
}
