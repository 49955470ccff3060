//! The commands that test a compiler against the interpreter.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::Args;
use rayon::prelude::*;
use wavec_fuzz::{
    Disagreement, Features, Judge, Program, Verdict, generate, generate_pixel_shader,
    generate_unoptimised, invent, shrink, with_results,
};
use wavec_target::Subtarget;

use crate::compiler::Compiler;
use crate::files::{about, launch_file, parse, read, read_launches, read_text, write};
use crate::{Target, complain, print};

const ATTEMPTS: u32 = 3000;

/// The kind of random program.
#[derive(Args)]
struct Programs {
    /// What programs may use, such as `i64,loops` or `all,-calls`
    #[arg(long, value_name = "LIST", default_value = "all", value_parser = Features::parse)]
    features: Features,
    /// Make pixel shaders, not kernels
    #[arg(long)]
    pixels: bool,
    /// Make kernels as clang leaves them before any optimiser
    #[arg(long, conflicts_with = "pixels")]
    unoptimised: bool,
}

impl Programs {
    fn generate(&self, seed: u64, subtarget: Subtarget) -> Program {
        let generator = match self {
            Self { pixels: true, .. } => generate_pixel_shader,
            Self { unoptimised: true, .. } => generate_unoptimised,
            _ => generate,
        };
        generator(seed, self.features, subtarget)
    }
}

fn seed_range(text: &str) -> Result<Range<u64>, String> {
    let number = |word: &str| {
        word.parse::<u64>().map_err(|_| "expected a seed, or a range such as 0..1000".to_owned())
    };
    match text.split_once("..") {
        Some((first, end)) => Some(number(first)?..number(end)?)
            .filter(|range| !range.is_empty())
            .ok_or("the range is empty".into()),
        None => number(text).map(|seed| seed..seed.saturating_add(1)),
    }
}

/// Writes `STEM.ll` and `STEM.json`.
fn save(stem: &Path, program: Program) -> Result<(), String> {
    write(&stem.with_extension("ll"), &program.text)?;
    write(&stem.with_extension("json"), launch_file(vec![program.launch])?)
}

#[derive(Args)]
pub struct Fuzz {
    /// A seed, or a range such as 0..1000
    #[arg(value_parser = seed_range)]
    seeds: Range<u64>,
    #[command(flatten)]
    programs: Programs,
    /// The folder for the shrunk programs
    #[arg(long, value_name = "FOLDER", default_value = "fuzz-failures")]
    out: PathBuf,
    /// How many programs to shrink for each kind of failure
    #[arg(long, value_name = "N", default_value_t = 1)]
    shrink: usize,
    /// The most edits to try when shrinking a program
    #[arg(long, value_name = "N", default_value_t = ATTEMPTS)]
    attempts: u32,
    #[command(flatten)]
    compiler: Compiler,
}

impl Fuzz {
    /// Whether every program agreed.
    pub fn run(&self) -> Result<bool, String> {
        let (subtarget, compile) =
            (self.compiler.target.subtarget()?, |text: &str| self.compiler.compile(text));
        // Every other program runs with the approximate instructions perturbed.
        let judge = |seed: u64| Judge {
            perturb: (seed % 2 == 1).then_some(seed),
            allowed: self.compiler.allow.unwrap_or_default(),
            ..Judge::new(subtarget, &compile)
        };
        let verdict = |seed| {
            let program = self.programs.generate(seed, subtarget);
            Some((seed, judge(seed).judge(&program.text, &program.launch)))
                .filter(|(_, verdict)| *verdict != Verdict::Agree)
        };
        let failures: Vec<_> = self.seeds.clone().into_par_iter().filter_map(verdict).collect();
        let mut kinds = BTreeMap::<String, Vec<(u64, &Disagreement)>>::new();
        for (seed, verdict) in &failures {
            match verdict {
                Verdict::Disagree(failure) => {
                    kinds.entry(failure.signature()).or_default().push((*seed, failure))
                }
                Verdict::Invalid(reason) => {
                    complain(format!("seed {seed}: the interpreter does not finish: {reason}"))
                }
                Verdict::Agree => {}
            }
        }
        for (signature, cases) in &kinds {
            let seeds: Vec<_> = cases.iter().take(12).map(|(seed, _)| seed.to_string()).collect();
            print(format!("{} x {signature} (seeds {})", cases.len(), seeds.join(" ")));
        }
        let chosen: Vec<_> =
            kinds.values().flat_map(|cases| cases.iter().take(self.shrink)).collect();
        chosen.into_par_iter().try_for_each(|&(seed, failure)| {
            let Program { text, launch } = self.programs.generate(seed, subtarget);
            let (text, failure) =
                shrink(&judge(seed), &text, &launch, failure.clone(), self.attempts);
            let stem = self.out.join(format!("seed-{seed}"));
            std::fs::create_dir_all(&self.out).map_err(|error| about(&self.out, error))?;
            save(&stem, Program { text, launch })
                .map(|()| complain(about(&stem.with_extension("ll"), failure)))
        })?;
        let total = self.seeds.end - self.seeds.start;
        print(format!(
            "{}: {} of {total} programs agree",
            subtarget.name(),
            total - failures.len() as u64
        ));
        Ok(failures.is_empty())
    }
}

#[derive(Args)]
pub struct Generate {
    seed: u64,
    /// The files to write, without their `.ll` and `.json`
    stem: PathBuf,
    #[command(flatten)]
    programs: Programs,
    #[command(flatten)]
    target: Target,
}

impl Generate {
    pub fn run(&self) -> Result<(), String> {
        let subtarget = self.target.subtarget()?;
        let Program { text, launch } = self.programs.generate(self.seed, subtarget);
        let launch = with_results(&text, launch, subtarget)?;
        save(&self.stem, Program { text, launch })
    }
}

#[derive(Args)]
pub struct Shrink {
    /// LLVM IR whose results the IR fixes to the bit; the shrunk form is printed
    input: PathBuf,
    /// Its launch file; the first launch that disagrees is used
    launches: PathBuf,
    /// Move the results of approximate instructions within their documented error
    #[arg(long, value_name = "SEED")]
    perturb: Option<u64>,
    /// The most edits to try when shrinking a program
    #[arg(long, value_name = "N", default_value_t = ATTEMPTS)]
    attempts: u32,
    #[command(flatten)]
    compiler: Compiler,
}

impl Shrink {
    pub fn run(&self) -> Result<(), String> {
        let (text, compile) = (read_text(&self.input)?, |text: &str| self.compiler.compile(text));
        let judge = Judge {
            perturb: self.perturb,
            allowed: self.compiler.allow.unwrap_or_default(),
            ..Judge::new(self.compiler.target.subtarget()?, &compile)
        };
        for launch in read_launches(&self.launches)? {
            match judge.judge(&text, &launch) {
                Verdict::Agree => {}
                Verdict::Invalid(reason) => {
                    complain(format!("{}: warning: {reason}", self.input.display()))
                }
                Verdict::Disagree(failure) => {
                    let (text, failure) = shrink(&judge, &text, &launch, failure, self.attempts);
                    failure.to_string().lines().for_each(|line| print(format!("; {line}")));
                    print(text.trim_end());
                    return Ok(());
                }
            }
        }
        Err(about(&self.input, "no launch disagrees with the interpreter"))
    }
}

#[derive(Args)]
pub struct Invent {
    /// LLVM IR
    input: PathBuf,
    #[command(flatten)]
    target: Target,
}

impl Invent {
    pub fn run(&self) -> Result<(), String> {
        let module = parse(&self.input, &read(&self.input)?)?;
        let launches =
            invent(&module, self.target.subtarget()?).map_err(|fault| about(&self.input, fault))?;
        launch_file(launches).map(|text| print(text.trim_end()))
    }
}
