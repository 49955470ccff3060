//! `wavec-mc`: assembles and disassembles, with llvm-mc's command line.
//!
//! The exit status is 0 if every line was good, and 1 if not.

#[path = "../common/mod.rs"]
mod common;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use wavec::assembler::{self, Assembler, Diagnostic, Format};

use self::common::report;

/// Assembles and disassembles AMD GPU code. Long flags take one dash or two.
#[derive(Parser)]
#[command(name = "wavec-mc", version, args_override_self = true)]
struct Flags {
    /// The input file, or - for standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// The output file, or - for standard output
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The target triple
    #[arg(long, aliases = ["mtriple", "arch"], default_value = "amdgcn-amd-amdhsa", value_parser = triple)]
    triple: String,
    /// The processor, or `help` to list them
    #[arg(long, value_name = "CPU", default_value = "gfx1100")]
    mcpu: String,
    /// Features, such as +wavefrontsize64
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
    #[arg(long, value_enum, default_value = "asm")]
    filetype: Kind,
    /// Print each instruction's bytes
    #[arg(long)]
    show_encoding: bool,
    /// Assemble the input (the default)
    #[arg(long)]
    assemble: bool,
    /// Disassemble a code object, or text that lists bytes
    #[arg(long, conflicts_with_all = ["assemble", "filetype"])]
    disassemble: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Asm,
    Obj,
    Hsaco,
    Null,
}

fn triple(text: &str) -> Result<String, &'static str> {
    let is_ours = text.starts_with("amdg") && !text.contains("pal");
    if is_ours {
        Ok(text.to_owned())
    } else {
        Err("only amdgcn-amd-amdhsa and amdgcn-mesa-mesa3d are supported")
    }
}

/// What there is to write, and the faults.
type Outcome = (Option<Vec<u8>>, Vec<Diagnostic>);

fn translate(flags: &Flags, input: &[u8]) -> Result<Outcome, assembler::Error> {
    if flags.disassemble && input.starts_with(b"\x7fELF") {
        return Ok((Some(assembler::disassemble(input)?.into()), Vec::new()));
    }
    let assembler = Assembler::new(&flags.mcpu, &flags.mattr.join(","))?;
    let source = &*wavec::decode_text(input);
    let listing = match flags.filetype {
        Kind::Obj => return Ok((Some(assembler.assemble(source, Format::Object)?), Vec::new())),
        Kind::Hsaco => {
            return Ok((Some(assembler.assemble(source, Format::Loadable)?), Vec::new()));
        }
        Kind::Null => {
            return assembler.assemble(source, Format::Object).map(|_| (None, Vec::new()));
        }
        Kind::Asm if flags.disassemble => assembler.list_bytes(source, flags.show_encoding),
        Kind::Asm => assembler.list(source, flags.show_encoding),
    };
    // The good lines are worth seeing, but not worth losing a file for.
    let is_wanted = listing.diagnostics.is_empty() || common::is_standard_stream(&flags.output);
    Ok((is_wanted.then(|| listing.text.into()), listing.diagnostics))
}

fn run(flags: &Flags) -> Result<(), String> {
    let write = |bytes: &[u8]| {
        common::write(&flags.output, bytes)
            .map_err(|error| format!("{}: error: {error}", flags.output.display()))
    };
    if flags.mcpu == "help" {
        return write(
            assembler::processors().flat_map(|name| [name, "\n"]).collect::<String>().as_bytes(),
        );
    }
    let name = match common::is_standard_stream(&flags.input) {
        true => "<stdin>".into(),
        false => flags.input.to_string_lossy(),
    };
    let input = common::read(&flags.input).map_err(|error| format!("{name}: error: {error}"))?;
    let (output, diagnostics) =
        translate(flags, &input).unwrap_or_else(|error| (None, error.diagnostics));
    output.as_deref().map_or(Ok(()), write)?;
    let rendered: Vec<_> = diagnostics.iter().map(|diagnostic| diagnostic.render(&name)).collect();
    if rendered.is_empty() { Ok(()) } else { Err(rendered.join("\n")) }
}

fn main() -> ExitCode {
    match Flags::try_parse_from(common::arguments()) {
        Ok(flags) => run(&flags).map_err(report).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS),
        Err(error) => {
            _ = error.print();
            ExitCode::from(u8::from(error.use_stderr()))
        }
    }
}
