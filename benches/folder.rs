//! Times wavec and an installed llc on every `.ll` file of a folder.
//!
//! `cargo bench --bench folder -- FOLDER [--mcpu gfx1100] [--llc llc-22]`

#[path = "../src/bin/wavec-llc/timing.rs"]
mod timing;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use clap::Parser;
use wavec::{Compiler, FileType, Options};

#[derive(Parser)]
struct Flags {
    /// Without one, the repository's examples are timed.
    #[arg(default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/examples"))]
    folder: PathBuf,
    #[arg(long, default_value = "gfx1100")]
    mcpu: String,
    /// The llc to compare with. It is run with `-O2`.
    #[arg(long, default_value = "llc-22")]
    llc: String,
    /// Cargo passes this to every benchmark.
    #[arg(long, hide = true)]
    bench: bool,
}

/// The shortest of a few runs, or nothing if one fails.
fn fastest(runs: usize, mut run: impl FnMut() -> bool) -> Option<Duration> {
    let time = |_| {
        let start = Instant::now();
        run().then(|| start.elapsed())
    };
    (0..runs).map(time).min().flatten()
}

/// Without a file, llc compiles an empty module.
fn run_llc(flags: &Flags, file: Option<&Path>) -> bool {
    let mut llc = Command::new(&flags.llc);
    llc.args(["-O2", "-mtriple=amdgcn-amd-amdhsa", "-filetype=obj", "-o", "-"]);
    llc.arg(format!("-mcpu={}", flags.mcpu)).args(file);
    let status = llc.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    status.is_ok_and(|status| status.success())
}

fn main() -> Result<(), Box<dyn Error>> {
    let flags = Flags::parse();
    let mut files = Vec::new();
    for entry in
        fs::read_dir(&flags.folder).map_err(|it| format!("{}: {it}", flags.folder.display()))?
    {
        files.extend(Some(entry?.path()).filter(|path| path.extension() == Some("ll".as_ref())));
    }
    files.sort();
    let start_up =
        fastest(9, || run_llc(&flags, None)).ok_or(format!("cannot run `{}`", flags.llc))?;
    let (compiler, mut options) = (Compiler::new(), Options::new(&flags.mcpu));
    options.file_type = FileType::Object;

    let row = |name: &str, [ours, theirs]: [Duration; 2]| {
        let [ours, theirs] = [ours, theirs].map(|time| 1e3 * time.as_secs_f64());
        println!("{name:<48}{ours:>10.2}{theirs:>10.1}{:>8.1}", theirs / ours);
    };
    println!("{:<48}{:>10}{:>10}{:>8}", "file", "wavec ms", "llc ms", "ratio");
    let (mut totals, mut texts) = ([Duration::ZERO; 2], Vec::new());
    for file in &files {
        let (name, text) =
            (file.file_name().unwrap_or_default().to_string_lossy(), fs::read(file)?);
        let ours = fastest(3, || compiler.compile_text(&text, &options).is_ok());
        match (ours, fastest(1, || run_llc(&flags, Some(file)))) {
            (Some(ours), Some(theirs)) => {
                let theirs = theirs.saturating_sub(start_up);
                row(&name, [ours, theirs]);
                totals = [totals[0] + ours, totals[1] + theirs];
                texts.push(text);
            }
            (None, _) => println!("{name:<48}  wavec refuses it"),
            (_, None) => println!("{name:<48}  llc refuses it"),
        }
    }
    if texts.is_empty() {
        return Err(
            format!("{} has no `.ll` file that both compile", flags.folder.display()).into()
        );
    }
    row("total, without llc's start-up", totals);

    // Timing the passes takes time itself, so it gets a run of its own.
    let times = timing::PassTimes::start();
    texts.iter().try_for_each(|text| compiler.compile_text(text, &options).map(drop))?;
    println!("\n{times}");
    Ok(())
}
