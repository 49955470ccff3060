//! Runs one pass on machine IR in text form, for tests and for debugging.

use wavec_ir::Loc;
use wavec_mir::Function;

use crate::compiler::contained;
use crate::passes::BEFORE_ALLOCATION;
use crate::{Error, Options};

/// Reads machine IR, verifies it, runs `pass` on each function, and prints the result. The passes
/// are those after `select`, up to `regalloc`. Each function names its own processor.
///
/// The text form is internal, and may change in any release.
pub fn run_pass(pass: &str, text: &[u8], options: &Options) -> Result<String, Error> {
    contained(|| {
        let text = wavec_ir::decode_text(text);
        let text = std::str::from_utf8(&text).map_err(Error::general)?;
        let at = |loc: Option<u32>, message| Error::new(loc.map_or(Loc::NONE, Loc), message);
        let mut printed = String::new();
        for mut function in Function::parse(text).map_err(|it| at(Some(it.offset), it.message))? {
            function.verify().map_err(|error| at(error.loc, error.message))?;
            match (pass, BEFORE_ALLOCATION.iter().find(|known| known.0 == pass)) {
                (_, Some((_, run, _))) => run(&mut function),
                ("regalloc", _) => {
                    let result = wavec_regalloc::allocate(&mut function, &options.for_allocation());
                    result.map_err(|error| at(error.loc, error.message))?;
                }
                _ => {
                    return Err(Error::general(format!(
                        "there is no pass `{pass}` on machine SSA"
                    )));
                }
            }
            printed += &function.to_string();
        }
        Ok(printed)
    })
}
