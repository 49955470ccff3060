//! Reads, verifies and prints each IR file named, and checks that the printed text reads back the same.

use std::process::ExitCode;

fn reprint(text: &[u8]) -> Result<String, wavec_ir::Error> {
    let module = wavec_ir::parse(text)?;
    wavec_ir::verify(&module)?;
    Ok(module.to_string())
}

fn main() -> std::io::Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    for path in std::env::args().skip(1) {
        let text = std::fs::read(&path)?;
        match reprint(&text) {
            Ok(printed) if reprint(printed.as_bytes()).as_ref() == Ok(&printed) => {
                print!("{printed}");
                continue;
            }
            Ok(printed) => {
                eprintln!("{path}: reads back differently: {:?}", reprint(printed.as_bytes()).err())
            }
            Err(error) => {
                let (line, column) = error.loc.line_column(&text).unwrap_or_default();
                eprintln!("{path}:{line}:{column}: error: {error}");
            }
        }
        status = ExitCode::FAILURE;
    }
    Ok(status)
}
