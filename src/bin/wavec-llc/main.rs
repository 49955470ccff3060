//! `wavec-llc`: compiles LLVM IR, with llc's command line.
//!
//! The exit status is 0 if the output was written, and 1 if it was not.

#[path = "../common/mod.rs"]
mod common;
mod flags;
mod timing;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use wavec::{Error, Linker};

use self::common::report;
use self::flags::Flags;

fn main() -> ExitCode {
    let flags = match Flags::try_parse_from(common::arguments()) {
        Ok(flags) => flags,
        Err(error) => {
            _ = error.print();
            return ExitCode::from(u8::from(error.use_stderr()));
        }
    };
    let times = flags.time_passes.then(timing::PassTimes::start);
    let result = match flags.mcpu.as_deref() {
        Some("help") => list_processors(),
        _ if flags.list_passes => list_passes(),
        _ => run(&flags),
    };
    times.into_iter().for_each(report);
    result.map_err(report).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn list_processors() -> Result<(), String> {
    let list: String = wavec::processors().flat_map(|name| [name, "\n"]).collect();
    write(Path::new("-"), list.as_bytes())
}

fn list_passes() -> Result<(), String> {
    let note = |pass: wavec::Pass| if pass.is_optional { " (optional)\n" } else { "\n" };
    let list: String = wavec::passes().flat_map(|pass| [pass.name, note(pass)]).collect();
    write(Path::new("-"), list.as_bytes())
}

/// A file's name in messages, and its contents.
fn read(path: &Path) -> Result<(String, Vec<u8>), String> {
    let name = match common::is_standard_stream(path) {
        true => "<stdin>".into(),
        false => path.to_string_lossy(),
    };
    let bytes = common::read(path).map_err(|error| format!("{name}: error: {error}"))?;
    Ok((name.into_owned(), bytes))
}

fn run(flags: &Flags) -> Result<(), String> {
    let read_all =
        |paths: &[PathBuf]| paths.iter().map(|it| read(it)).collect::<Result<Vec<_>, _>>();
    let (modules, libraries) = (read_all(&flags.inputs)?, read_all(&flags.link_builtin_bitcode)?);
    let ((name, source), options) = (&modules[0], flags.options());
    if let Some(pass) = &flags.run_pass {
        let text = wavec::run_pass(pass, source, &options).map_err(|it| it.render(name, source))?;
        return flags.output().map_or(Ok(()), |path| write(&path, text.as_bytes()));
    }
    let mut linker = Linker::new();
    modules.iter().for_each(|(name, bytes)| _ = linker.add_module(name, bytes));
    libraries.iter().for_each(|(name, bytes)| _ = linker.add_library(name, bytes));
    let result = linker.compile(&options);
    let dumps = result.as_ref().map_or_else(Error::dumps, |output| &output.dumps);
    dumps.iter().filter(|dump| !dump.is_for_page()).for_each(|dump| report(&dump.text));
    if let Some(path) = &flags.dump_html {
        write(path, wavec::dump_page(name, source, dumps).as_bytes())?;
    }
    let output = result.map_err(|error| linker.render(&error))?;
    output.warnings.iter().for_each(|warning| report(format_args!("{name}: warning: {warning}")));
    match flags.report.as_deref() {
        Some("json") => report(output.report_json(source).trim_end()),
        Some(_) => report(output.report_text(source).trim_end()),
        None => {}
    }
    flags.output().map_or(Ok(()), |path| write(&path, &output.bytes))
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), String> {
    common::write(path, bytes).map_err(|error| format!("{}: error: {error}", path.display()))
}
