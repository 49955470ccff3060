//! The main command: simulates or interprets the launches of a file, or checks a code object.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use wavec_interp::{FaultKind, Interpreter};
use wavec_sim::{Buffers, Exports, Launch, Options, Rules, Simulator};

use crate::files::{about, parse, position, read, read_launches, write};
use crate::{Target, complain, picture, print};

#[derive(Args)]
pub struct Arguments {
    /// A code object (.o or .hsaco), or LLVM IR (.ll) to interpret
    #[arg(required = true)]
    input: Option<PathBuf>,
    /// The launch file (JSON)
    #[arg(required_unless_present = "check")]
    launches: Option<PathBuf>,
    /// Check waits, hazards and register counts over all paths, without running anything
    #[arg(long)]
    check: bool,
    /// Do not report missing waits, hazards, undefined values or accesses beyond the descriptor
    #[arg(long)]
    lenient: bool,
    /// Do not report these named rules; llvm-22 stands for all that llc 22's code breaks
    #[arg(long, value_name = "RULE,...")]
    allow: Option<Rules>,
    /// Print each launch's instruction counts and estimated cycles
    #[arg(long)]
    stats: bool,
    /// Print every instruction executed, with its results
    #[arg(long)]
    trace: bool,
    /// Move the results of approximate instructions within their documented error
    #[arg(long, value_name = "SEED")]
    perturb: Option<u64>,
    /// The most instructions that one launch may execute
    #[arg(long, value_name = "N", default_value_t = Options::default().step_limit)]
    step_limit: u64,
    /// Write the colours that the last launch's pixel shader exports
    #[arg(long, value_name = "FILE.png", requires = "launches")]
    draw: Option<PathBuf>,
    /// In IR, report data races
    #[arg(long)]
    races: bool,
    #[command(flatten)]
    target: Target,
}

impl Arguments {
    /// Runs each launch with `run`, and reports how what it leaves differs from the expectations.
    fn judge(
        &self,
        input: &Path,
        launches: &[Launch],
        mut run: impl FnMut(&str, &Launch) -> Result<(Buffers, Exports), String>,
    ) -> Result<bool, String> {
        let mut held = true;
        for (index, launch) in launches.iter().enumerate() {
            let label = format!(
                "launch {index} ({})",
                if launch.name.is_empty() { &launch.kernel } else { &launch.name }
            );
            let problems = match run(&label, launch) {
                Ok((buffers, exports)) => {
                    if let Some(path) = self.draw.as_deref().filter(|_| index + 1 == launches.len())
                    {
                        write(
                            path,
                            picture::png(launch, &exports).map_err(|error| about(path, error))?,
                        )?;
                    }
                    let wrong = [buffers.mismatches(launch), exports.mismatches(launch)];
                    wrong.iter().flatten().map(ToString::to_string).collect()
                }
                Err(fault) => vec![fault],
            };
            problems
                .iter()
                .for_each(|problem| complain(about(input, format!("{label}: {problem}"))));
            held &= problems.is_empty();
        }
        Ok(held)
    }

    /// Whether everything held.
    pub fn run(&self) -> Result<bool, String> {
        let path = self.input.as_deref().ok_or("error: no input")?;
        let (input, launches) = (
            read(path)?,
            self.launches.as_deref().map(read_launches).transpose()?.unwrap_or_default(),
        );
        let is_object = input.starts_with(b"\x7fELF")
            || path.extension().is_some_and(|end| end == "o" || end == "hsaco");
        if !is_object && (self.check || self.trace) {
            return Err(about(path, "--check and --trace need a code object"));
        }
        if self.draw.is_some() && launches.is_empty() {
            return Err(about(path, "there is no launch to draw"));
        }
        if !is_object {
            return self.interpret(path, &input, &launches);
        }
        let faults = if self.check {
            let mut shaders = launches.iter().filter_map(|launch| launch.shader.as_ref());
            let wave64 =
                self.target.subtarget()?.is_wave64() || shaders.any(|it| it.wave_size == 64);
            wavec_sim::check_functions(&input, wave64, self.allow.unwrap_or_default())
                .map_err(|error| about(path, error))?
        } else {
            Vec::new()
        };
        faults.iter().for_each(|fault| complain(about(path, fault)));
        Ok(self.simulate(path, &input, &launches)? && faults.is_empty())
    }

    fn simulate(&self, path: &Path, object: &[u8], launches: &[Launch]) -> Result<bool, String> {
        let mut simulator = Simulator::load(object).map_err(|error| about(path, error))?;
        let options = Options {
            strict: !self.lenient,
            perturb: self.perturb,
            step_limit: self.step_limit,
            allowed: self.allow.unwrap_or_default(),
            ..Options::default()
        };
        self.judge(path, launches, |label, launch| {
            let mut out = BufWriter::new(std::io::stdout().lock());
            let mut show = |line: &str| drop(writeln!(out, "{line}"));
            let outcome = simulator.run_traced(
                launch,
                &options,
                if self.trace { Some(&mut show) } else { None },
            );
            let outcome = outcome.map_err(|fault| fault.to_string())?;
            if self.stats {
                show(&format!("{label}\n{}", outcome.stats));
            }
            Ok((outcome.buffers, outcome.exports))
        })
    }

    fn interpret(&self, path: &Path, text: &[u8], launches: &[Launch]) -> Result<bool, String> {
        let module = parse(path, text)?;
        let options = wavec_interp::Options {
            step_limit: self.step_limit,
            lenient: self.lenient,
            detect_races: self.races,
            vary: self.perturb,
            ..wavec_interp::Options::new(self.target.subtarget()?)
        };
        let mut interpreter = Interpreter::new(&module).map_err(|fault| about(path, fault))?;
        self.judge(path, launches, |label, launch| {
            let mut unspent = interpreter.clone();
            let mut result = interpreter.run(launch, &options);
            // Math libraries rely on wrapped sums and saturated conversions that the IR calls poison.
            let poisoned = match &result {
                Ok(outcome) => outcome
                    .buffers
                    .mismatches(launch)
                    .iter()
                    .any(|wrong| wrong.found.is_none())
                    .then_some("a result"),
                Err(fault) => (fault.kind == FaultKind::PoisonAddress).then_some("an address"),
            };
            if let Some(what) = poisoned
                && let Ok(outcome) =
                    unspent.run(launch, &wavec_interp::Options { lenient: true, ..options })
                && outcome.buffers.mismatches(launch).is_empty()
            {
                let cause = "poison from an overflow or a conversion out of range";
                complain(format!(
                    "{}: warning: {label}: {cause} reaches {what}; the hardware's value is taken",
                    path.display()
                ));
                (interpreter, result) = (unspent, Ok(outcome));
            }
            let outcome = result
                .map_err(|fault| format!("{fault}\n  at {}", position(path, text, fault.loc)))?;
            if self.stats {
                print(format!("{label}\n{:>12}  instructions", outcome.steps));
            }
            Ok((outcome.buffers, outcome.exports))
        })
    }
}
