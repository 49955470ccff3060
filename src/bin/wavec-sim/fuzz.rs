//! The commands that test a compiler against the interpreter.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use clap::Args;
use rayon::prelude::*;
use wavec_fuzz::{
    Disagreement, Features, Judge, Program, Verdict, generate, invent, shrink, with_results,
};

use crate::files::{about, launch_file, parse, read, read_launches, read_text, write};
use crate::{Target, complain, print};

#[derive(Args)]
struct Compiler {
    /// A command that takes llc's flags, in place of the built-in compiler
    #[arg(long, value_name = "COMMAND")]
    llc: Option<String>,
    /// The time that the compiler has for one program
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    timeout: u64,
    /// Run the built-in compiler as -O0 does
    #[arg(long, conflicts_with = "llc")]
    no_optimize: bool,
    /// Give the built-in compiler only this many VGPRs, to force spills
    #[arg(long, value_name = "N", conflicts_with = "llc")]
    max_vgprs: Option<u32>,
    /// Likewise for SGPRs
    #[arg(long, value_name = "N", conflicts_with = "llc")]
    max_sgprs: Option<u32>,
    /// Do not report these named rules; llvm-22 stands for all that llc 22's code breaks
    #[arg(long, value_name = "RULE,...")]
    allow: Option<wavec_sim::Rules>,
    /// The most edits to try when shrinking a program
    #[arg(long, value_name = "N", default_value_t = 3000)]
    attempts: u32,
    #[command(flatten)]
    target: Target,
}

impl Compiler {
    fn compile(&self, text: &str) -> Result<Vec<u8>, String> {
        self.llc.as_ref().map_or_else(|| self.built_in(text), |llc| self.external(llc, text))
    }

    /// Compiles on a thread of its own, so that a panic or an endless loop is one more failure.
    fn built_in(&self, text: &str) -> Result<Vec<u8>, String> {
        let mut options = wavec::Options::new(&self.target.mcpu);
        options.features.clone_from(&self.target.mattr);
        (options.file_type, options.verify, options.threads) = (wavec::FileType::Object, true, 1);
        (options.optimize, options.max_vgprs, options.max_sgprs) =
            (!self.no_optimize, self.max_vgprs, self.max_sgprs);
        let ((sender, receiver), text) = (std::sync::mpsc::channel(), text.to_owned());
        let worker = std::thread::spawn(move || {
            sender.send(wavec::compile_text(text.as_bytes(), &options)).is_ok()
        });
        match receiver.recv_timeout(Duration::from_secs(self.timeout)) {
            Ok(result) => {
                result.map(|output| output.bytes).map_err(|error| error.message().to_owned())
            }
            Err(RecvTimeoutError::Timeout) => Err(format!("no result in {} s", self.timeout)),
            Err(RecvTimeoutError::Disconnected) => {
                let message =
                    worker.join().err().and_then(|payload| payload.downcast::<String>().ok());
                Err(format!("panic: {}", message.unwrap_or_default()))
            }
        }
    }

    /// `llc` reads standard input and writes standard output.
    fn external(&self, llc: &str, text: &str) -> Result<Vec<u8>, String> {
        let mut words = llc.split_whitespace();
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).args([
            "-mtriple=amdgcn-amd-amdhsa",
            &format!("-mcpu={}", self.target.mcpu),
            "-filetype=obj",
            "-",
            "-o",
            "-",
        ]);
        command
            .args((!self.target.mattr.is_empty()).then(|| format!("-mattr={}", self.target.mattr)));
        let cannot_run = |error| format!("`{llc}` cannot be run: {error}");
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(cannot_run)?;
        let (input, output, errors) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        std::thread::scope(|scope| {
            let (sender, receiver) = std::sync::mpsc::channel();
            scope.spawn(|| input.map(|mut input| input.write_all(text.as_bytes())));
            scope.spawn(move || sender.send(drain(output)));
            let errors = scope.spawn(|| drain(errors));
            let object = receiver.recv_timeout(Duration::from_secs(self.timeout));
            if object.is_err() {
                child.kill().map_err(cannot_run)?;
            }
            let (status, errors) =
                (child.wait().map_err(cannot_run)?, errors.join().unwrap_or_default());
            match (object, String::from_utf8_lossy(&errors).lines().next()) {
                (Err(_), _) => Err(format!("no result in {} s", self.timeout)),
                (Ok(object), _) if status.success() => Ok(object),
                (_, Some(first_line)) => Err(first_line.to_owned()),
                (_, None) => Err(status.to_string()),
            }
        })
    }
}

/// What a pipe gives before it ends or fails.
fn drain(pipe: Option<impl Read>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = pipe.map(|mut pipe| pipe.read_to_end(&mut bytes));
    bytes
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
    write(&stem.with_extension("json"), &launch_file(vec![program.launch])?)
}

#[derive(Args)]
pub struct Fuzz {
    /// A seed, or a range such as 0..1000
    #[arg(value_parser = seed_range)]
    seeds: Range<u64>,
    /// What programs may use, such as `i64,loops` or `all,-calls`
    #[arg(long, value_name = "LIST", default_value = "all", value_parser = Features::parse)]
    features: Features,
    /// The folder for the shrunk programs
    #[arg(long, value_name = "FOLDER", default_value = "fuzz-failures")]
    out: PathBuf,
    /// How many programs to shrink for each kind of failure
    #[arg(long, value_name = "N", default_value_t = 1)]
    shrink: usize,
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
            let program = generate(seed, self.features, subtarget);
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
            let Program { text, launch } = generate(seed, self.features, subtarget);
            let (text, failure) =
                shrink(&judge(seed), &text, &launch, failure.clone(), self.compiler.attempts);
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
    /// What the program may use, such as `i64,loops` or `all,-calls`
    #[arg(long, value_name = "LIST", default_value = "all", value_parser = Features::parse)]
    features: Features,
    #[command(flatten)]
    target: Target,
}

impl Generate {
    pub fn run(&self) -> Result<(), String> {
        let subtarget = self.target.subtarget()?;
        let Program { text, launch } = generate(self.seed, self.features, subtarget);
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
                    let (text, failure) =
                        shrink(&judge, &text, &launch, failure, self.compiler.attempts);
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
