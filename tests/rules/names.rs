//! Finds the rules in the compiler's sources.

use std::fs;
use std::path::{Path, PathBuf};

/// The files below a folder of the project that have this extension, with their text.
pub fn files(folder: impl AsRef<Path>, extension: &str) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(&path, extension));
        } else if path.extension().is_some_and(|it| it == extension) {
            found.push((path.clone(), fs::read_to_string(path).unwrap()));
        }
    }
    found.sort();
    found
}

/// The name in each `rule!` below a folder, in order.
pub fn in_folder(folder: &str) -> Vec<String> {
    let mut names = Vec::new();
    for (path, text) in files(folder, "rs").into_iter().filter(|it| !it.0.ends_with("rule.rs")) {
        assert!(!text.contains("Rewrite::named"), "{path:?} must name its rules with `rule!`");
        for call in text.split("rule!(").skip(1) {
            names.push(call.split('"').nth(1).unwrap().to_owned());
        }
    }
    names.sort();
    names
}
