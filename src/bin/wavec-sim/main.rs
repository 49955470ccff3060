//! `wavec-sim`: runs kernels on the CPU and checks them.
//!
//! The exit status is 0 if everything held, 1 if a kernel or a file is at fault, and 2 if the
//! command line is.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use wavec_sim::{Buffers, Launch, LaunchFile, Options, Simulator};

/// Runs the kernels of an AMD GPU code object on the CPU, and compares their buffers with what the
/// launch file expects.
#[derive(Parser)]
#[command(name = "wavec-sim", version)]
struct Arguments {
    /// A code object (.o or .hsaco)
    input: PathBuf,
    /// The launch file (JSON)
    #[arg(required_unless_present = "check")]
    launches: Option<PathBuf>,
    /// Check waits, hazards and register counts over all paths, without running anything
    #[arg(long)]
    check: bool,
    /// Do not report missing waits, hazards, undefined values or accesses beyond the descriptor
    #[arg(long)]
    lenient: bool,
    /// Print each launch's instruction counts and estimated cycles
    #[arg(long)]
    stats: bool,
    /// Print every instruction executed, with its results
    #[arg(long)]
    trace: bool,
    /// Move the results of approximate instructions within their documented error
    #[arg(long, value_name = "SEED")]
    perturb: Option<u64>,
    /// The most instructions that one launch may execute
    #[arg(long, value_name = "N", default_value_t = Options::default().step_limit)]
    step_limit: u64,
}

/// The messages of everything that did not hold.
type Errors = Vec<String>;

fn about(path: &Path, error: impl std::fmt::Display) -> String {
    format!("{}: error: {error}", path.display())
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| about(path, error))
}

fn read_launches(path: &Path) -> Result<Vec<Launch>, String> {
    let text = std::fs::read_to_string(path).map_err(|error| about(path, error))?;
    Ok(LaunchFile::parse(&text).map_err(|error| about(path, error))?.launches)
}

/// Runs each launch with `run`, and compares what it leaves with the expectations.
fn judge(
    input: &Path,
    launches: &[Launch],
    mut run: impl FnMut(&str, &Launch) -> Result<Buffers, String>,
) -> Errors {
    let mut errors = Errors::new();
    for (index, launch) in launches.iter().enumerate() {
        let label = format!(
            "launch {index} ({})",
            if launch.name.is_empty() { &launch.kernel } else { &launch.name }
        );
        let problems = match run(&label, launch) {
            Ok(buffers) => buffers.mismatches(launch).iter().map(ToString::to_string).collect(),
            Err(fault) => vec![fault],
        };
        errors.extend(problems.iter().map(|problem| about(input, format!("{label}: {problem}"))));
    }
    errors
}

fn simulate(arguments: &Arguments, object: &[u8], launches: &[Launch]) -> Result<Errors, String> {
    let mut simulator = Simulator::load(object).map_err(|error| about(&arguments.input, error))?;
    let options = Options {
        strict: !arguments.lenient,
        perturb: arguments.perturb,
        step_limit: arguments.step_limit,
        ..Options::default()
    };
    // A closed pipe ends the output, not the run: the exit status still tells the result.
    let mut out = BufWriter::new(std::io::stdout().lock());
    Ok(judge(&arguments.input, launches, |label, launch| {
        let mut print = |line: &str| drop(writeln!(out, "{line}"));
        let outcome = simulator.run_traced(
            launch,
            &options,
            if arguments.trace { Some(&mut print) } else { None },
        );
        let outcome = outcome.map_err(|fault| fault.to_string())?;
        if arguments.stats {
            print(&format!("{label}\n{}", outcome.stats));
        }
        Ok(outcome.buffers)
    }))
}

fn run(arguments: &Arguments) -> Result<Errors, String> {
    let input = read(&arguments.input)?;
    let mut errors = Errors::new();
    if arguments.check {
        let faults = wavec_sim::check(&input).map_err(|error| about(&arguments.input, error))?;
        errors.extend(faults.iter().map(|fault| about(&arguments.input, fault)));
    }
    if let Some(path) = &arguments.launches {
        errors.extend(simulate(arguments, &input, &read_launches(path)?)?);
    }
    Ok(errors)
}

fn main() -> ExitCode {
    let errors = run(&Arguments::parse()).unwrap_or_else(|error| vec![error]);
    for error in &errors {
        let _ = writeln!(std::io::stderr(), "{error}");
    }
    if errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
