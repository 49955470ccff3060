//! Compiles `patterns/*.txt` into Rust. `patterns/README.md` gives the syntax.

mod generate;
mod parse;

use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=patterns");
    let mut paths: Vec<_> = fs::read_dir("patterns")?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
    paths.sort();
    let mut rules = Vec::new();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        rules.extend(parse::file(&name, &fs::read_to_string(&path)?)?);
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("patterns.rs"), generate::tree(&rules))?;
    Ok(())
}
