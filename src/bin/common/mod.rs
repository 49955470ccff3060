//! What the drivers share: LLVM's spelling of flags, and files that are written whole or not at all.

mod files;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

pub use files::{is_standard_stream, write};

/// The command line with a second dash on each long flag, since LLVM's tools take one or two.
pub fn arguments() -> impl Iterator<Item = OsString> {
    std::env::args_os().map(|argument| {
        let name = argument.to_str().and_then(|text| text.strip_prefix('-')?.split('=').next());
        let is_long = |name: &str| {
            name.len() > 1
                && !name.starts_with(['-', 'O'])
                && !name.contains(|c: char| c.is_ascii_digit())
        };
        if name.is_some_and(is_long) {
            ["-".into(), argument].into_iter().collect()
        } else {
            argument
        }
    })
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let check = |size| {
        wavec_ir::check_size(size).map_err(|error| io::Error::other(error.message.to_string()))
    };
    let (source, size): (Box<dyn Read>, _) = match is_standard_stream(path) {
        true => (Box::new(io::stdin()), 0),
        false => (Box::new(fs::File::open(path)?), fs::metadata(path)?.len()),
    };
    check(size)?;
    let mut bytes = Vec::with_capacity(size as usize);
    let count = source.take(wavec_ir::MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    check(count as u64).map(|()| bytes)
}

/// Writes to standard error. If that is closed there is nobody left to tell.
pub fn report(text: impl std::fmt::Display) {
    _ = writeln!(io::stderr(), "{text}");
}
