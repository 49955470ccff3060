//! `wavec-sim`: runs kernels and shaders on the CPU and checks them, and tests compilers against the results.
//!
//! The exit status is 0 if everything held, 1 if a kernel or a file is at fault, and 2 if the
//! command line is.

#[path = "../common/files.rs"]
mod common;
mod compare;
mod compiler;
mod files;
mod fuzz;
mod picture;
mod run;

use std::io::Write;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use wavec_target::Subtarget;

/// Runs the kernels and shaders of an AMD GPU code object, or of LLVM IR, on the CPU, and compares
/// their results with what the launch file expects.
#[derive(Parser)]
#[command(
    name = "wavec-sim",
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true
)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Compare compiled random programs with the interpreter, and shrink those that disagree
    Fuzz(fuzz::Fuzz),
    /// Write one random program and its launch file
    Generate(fuzz::Generate),
    /// Shrink IR on which the compiler disagrees with the interpreter
    Shrink(fuzz::Shrink),
    /// Print launches for the kernels and shaders of IR, with the interpreter's results as expectations
    Invent(fuzz::Invent),
    /// Compare the compiled shaders of IR with the interpreter, on invented launches
    Compare(compare::Compare),
}

#[derive(Args)]
struct Target {
    /// The processor that IR is interpreted and compiled for
    #[arg(long, value_name = "CPU", default_value = "gfx1100")]
    mcpu: String,
    /// Its features, such as +wavefrontsize64
    #[arg(
        long,
        value_name = "FEATURES",
        default_value = "",
        allow_hyphen_values = true,
        hide_default_value = true
    )]
    mattr: String,
}

impl Target {
    fn subtarget(&self) -> Result<Subtarget, String> {
        Subtarget::new(&self.mcpu, &self.mattr).map_err(|error| format!("error: {error}"))
    }
}

/// A closed pipe ends the output, not the run: the exit status still tells the result.
fn print(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

fn complain(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

fn main() -> ExitCode {
    let command_line = CommandLine::parse();
    let held = match command_line.command {
        None => command_line.run.run(),
        Some(Command::Fuzz(command)) => command.run(),
        Some(Command::Compare(command)) => command.run(),
        Some(Command::Generate(command)) => command.run().map(|()| true),
        Some(Command::Shrink(command)) => command.run().map(|()| true),
        Some(Command::Invent(command)) => command.run().map(|()| true),
    };
    if held.inspect_err(|error| complain(error)) == Ok(true) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
