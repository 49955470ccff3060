//! What the drivers share: LLVM's spelling of flags, and files that are written whole or not at all.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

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

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    if !is_standard_stream(path) {
        return fs::read(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}

/// Writes beside the file and then renames, so that a failure leaves any old file as it was.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if is_standard_stream(path) {
        let mut out = io::stdout().lock();
        return out.write_all(bytes).and_then(|()| out.flush());
    }
    // A device, a pipe or a link is written through, not replaced.
    if fs::symlink_metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes);
    }
    let mut partial = path.as_os_str().to_owned();
    partial.push(format!(".{}.part", std::process::id()));
    let written = fs::write(&partial, bytes).and_then(|()| fs::rename(&partial, path));
    written.inspect_err(|_| _ = fs::remove_file(&partial))
}

/// Writes to standard error. If that is closed there is nobody left to tell.
pub fn report(text: impl std::fmt::Display) {
    _ = writeln!(io::stderr(), "{text}");
}
