//! Runs the `.ll`, `.mir` and `.s` files under `tests/`. `docs/contributing.md` describes them.

mod assembly;
mod difference;
mod directives;
mod kernels;
mod outputs;
mod refusals;

use std::fs;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Language {
    Ir,
    MachineIr,
    Assembly,
}

/// What a file tests, which its folder decides.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Kernels,
    Refusals,
    Outputs(Language),
}

struct TestFile {
    path: PathBuf,
    text: String,
    kind: Kind,
}

impl TestFile {
    fn read(path: PathBuf) -> Option<Self> {
        let language = match path.extension()?.to_str()? {
            "ll" => Language::Ir,
            "mir" => Language::MachineIr,
            "s" => Language::Assembly,
            _ => return None,
        };
        let kind = match path.parent()?.file_name()?.to_str()? {
            "run" => Kind::Kernels,
            "refuse" => Kind::Refusals,
            "shaders" => return None,
            _ => Kind::Outputs(language),
        };
        let text = fs::read_to_string(&path).unwrap();
        if let Some((line, word)) = directives::first_unknown(&text, kind) {
            panic!("{}:{line}: `{word}` is no directive for this file", path.display());
        }
        Some(Self { path, text, kind })
    }

    fn all(is_wanted: impl Fn(Kind) -> bool) -> Vec<Self> {
        let files = paths().into_iter().filter_map(Self::read);
        let files: Vec<_> = files.filter(|file| is_wanted(file.kind)).collect();
        assert!(!files.is_empty());
        files
    }
}

/// Everything in the folders of `tests/`.
fn paths() -> Vec<PathBuf> {
    let list = |folder: &Path| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let folders = list(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests"));
    let mut paths: Vec<_> = folders.filter(|it| it.is_dir()).flat_map(|it| list(&it)).collect();
    paths.sort();
    paths
}
