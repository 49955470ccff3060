//! Prints each IR file named as it is after preparation for gfx1100, and checks the result.

use std::error::Error;
use std::process::ExitCode;

fn prepared(path: &str) -> Result<wavec_ir::Module, Box<dyn Error>> {
    let mut module = wavec_ir::parse(&std::fs::read(path)?)?;
    wavec_ir::verify(&module)?;
    let subtarget = wavec_target::Subtarget::new("gfx1100", "")?;
    wavec_prepare::prepare(&mut module, &subtarget, &|_| true, &mut |_, _, _| {}).unwrap();
    wavec_prepare::check_prepared(&module)?;
    Ok(module)
}

fn main() -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    for path in std::env::args().skip(1) {
        match prepared(&path) {
            Ok(module) => print!("{module}"),
            Err(error) => {
                eprintln!("{path}: error: {error}");
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}
