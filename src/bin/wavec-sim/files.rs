//! Reads and writes the files that the commands take. An error is a finished message.

use std::fmt::Display;
use std::path::Path;

use wavec_ir::{Loc, Module};
use wavec_sim::{Launch, LaunchFile};

pub fn about(path: &Path, error: impl Display) -> String {
    format!("{}: error: {error}", path.display())
}

pub fn read(path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| about(path, error))
}

pub fn read_text(path: &Path) -> Result<String, String> {
    Ok(wavec::decode_text(&read(path)?).into_owned())
}

pub fn read_launches(path: &Path) -> Result<Vec<Launch>, String> {
    Ok(LaunchFile::parse(&read_text(path)?).map_err(|error| about(path, error))?.launches)
}

pub fn launch_file(launches: Vec<Launch>) -> Result<String, String> {
    LaunchFile { launches }.to_json().map_err(|error| format!("error: {error}"))
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), String> {
    crate::common::write(path, contents.as_ref()).map_err(|error| about(path, error))
}

/// `path`, with the line and column of `loc` if it has any.
pub fn position(path: &Path, text: &[u8], loc: Loc) -> String {
    let line_column = loc
        .line_column(&wavec_ir::decode_text(text))
        .map(|(line, column)| format!(":{line}:{column}"));
    format!("{}{}", path.display(), line_column.unwrap_or_default())
}

/// Reads and verifies IR.
pub fn parse(path: &Path, text: &[u8]) -> Result<Module, String> {
    let module = wavec_ir::parse(&wavec_ir::decode_text(text))
        .and_then(|module| wavec_ir::verify(&module).map(|()| module));
    module.map_err(|error| format!("{}: error: {}", position(path, text, error.loc), error.message))
}
