//! Compares what compiled code leaves in memory with what the interpreter does.

use std::fmt;

use wavec_device::expect::{Buffers, ElementType, Expectation};
use wavec_device::launch::{Argument, Launch};
use wavec_interp::{Interpreter, Outcome};
use wavec_sim::Simulator;
use wavec_target::Subtarget;

/// Compiles IR text to a code object, or says why not.
pub type Compiler<'a> = &'a (dyn Fn(&str) -> Result<Vec<u8>, String> + Sync);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Disagreement {
    /// The compiler refuses the program, crashes, or writes no valid code object.
    Compiler(String),
    Fault(wavec_sim::Fault),
    /// The first byte in which a bit that the interpreter defines is different or undefined.
    Byte {
        argument: usize,
        offset: usize,
        found: Option<u8>,
        expected: u8,
    },
}

impl Disagreement {
    /// Disagreements with the same signature are likely to have the same cause.
    pub fn signature(&self) -> String {
        match self {
            Self::Compiler(message) => {
                let reason = message.rsplit("error: ").next().unwrap_or_default();
                reason.chars().filter(|c| !c.is_ascii_digit()).take(40).collect()
            }
            Self::Fault(fault) => fault.rule.map_or(fault.kind.to_string(), |it| it.name().into()),
            Self::Byte { .. } => "wrong result".to_owned(),
        }
    }
}

impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compiler(message) => write!(f, "does not compile: {message}"),
            Self::Fault(fault) => fault.fmt(f),
            Self::Byte { argument, offset, found, expected } => {
                let found =
                    found.map_or("undefined bits".to_owned(), |byte| format!("{byte:#04x}"));
                write!(
                    f,
                    "wrong result: byte {offset} of argument {argument} has {found}, not {expected:#04x}"
                )
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agree,
    /// The interpreter does not finish, so there is nothing to compare.
    Invalid(String),
    Disagree(Disagreement),
}

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub subtarget: Subtarget,
    pub compiler: Compiler<'a>,
    /// The seed that moves the compiled code's approximate instructions within their error.
    pub perturb: Option<u64>,
    /// The most instructions that the interpreter executes.
    pub step_limit: u64,
    /// The named rules that the compiled code may break.
    pub allowed: wavec_sim::Rules,
}

/// How many machine instructions one IR instruction may take: a wide division is a loop.
const EXPANSION: u64 = 500;

const STEP_LIMIT: u64 = 1_000_000;

/// How many values to try for frozen poison, before a result counts as independent of it.
const CHOICES: u64 = 4;

/// `launch` with the interpreter's results as expectations, for another emulator to check.
pub fn with_results(
    text: &str,
    mut launch: Launch,
    subtarget: Subtarget,
) -> Result<Launch, String> {
    let buffers = interpret(text, &launch, subtarget, STEP_LIMIT, CHOICES)?.buffers;
    for (argument, bytes) in launch.args.iter_mut().zip(buffers.0) {
        if let Argument::Buffer { expect, .. } = argument {
            let skip = (0..bytes.len()).filter(|&at| bytes.undefined[at] != 0).collect();
            *expect = Some(Expectation { skip, ..Expectation::exact(ElementType::U8, bytes.data) });
        }
    }
    Ok(launch)
}

/// Leaves undefined the bits that differ between `choices` of frozen poison.
fn interpret(
    text: &str,
    launch: &Launch,
    subtarget: Subtarget,
    step_limit: u64,
    choices: u64,
) -> Result<Outcome, String> {
    let at = |loc: wavec_ir::Loc| {
        loc.line_column(text.as_bytes()).map_or(String::new(), |(line, _)| format!("line {line}: "))
    };
    let module = wavec_ir::parse(text.as_bytes())
        .and_then(|module| wavec_ir::verify(&module).map(|()| module));
    let module = module.map_err(|error| format!("{}{}", at(error.loc), error.message))?;
    let options = wavec_interp::Options {
        open_choices: true,
        step_limit,
        ..wavec_interp::Options::new(subtarget)
    };
    let run = |choice| {
        let options = wavec_interp::Options { frozen: Some(choice), ..options };
        Interpreter::new(&module)
            .and_then(|mut interpreter| interpreter.run(launch, &options))
            .map_err(|fault| format!("{}{fault}", at(fault.loc)))
    };
    let mut outcome = run(0)?;
    for choice in 1..if text.contains("freeze") { choices } else { 1 } {
        for (kept, other) in outcome.buffers.0.iter_mut().zip(run(choice)?.buffers.0) {
            for at in 0..kept.len() {
                kept.undefined[at] |= other.undefined[at] | kept.data[at] ^ other.data[at];
            }
        }
    }
    Ok(outcome)
}

impl<'a> Judge<'a> {
    pub fn new(subtarget: Subtarget, compiler: Compiler<'a>) -> Self {
        Self {
            subtarget,
            compiler,
            perturb: None,
            step_limit: STEP_LIMIT,
            allowed: Default::default(),
        }
    }

    pub fn judge(&self, text: &str, launch: &Launch) -> Verdict {
        let verdict =
            |choices| match interpret(text, launch, self.subtarget, self.step_limit, choices) {
                Ok(outcome) => self
                    .simulate(text, launch, &outcome)
                    .map_or_else(Verdict::Disagree, |()| Verdict::Agree),
                Err(reason) => Verdict::Invalid(reason),
            };
        // A generated program gives the same for any frozen value, but a shrunk one may not.
        match verdict(1) {
            Verdict::Disagree(Disagreement::Byte { .. } | Disagreement::Fault(_))
                if text.contains("freeze") =>
            {
                verdict(CHOICES)
            }
            first => first,
        }
    }

    pub(crate) fn interpret(&self, text: &str, launch: &Launch) -> Result<Outcome, String> {
        interpret(text, launch, self.subtarget, self.step_limit, 1)
    }

    fn simulate(
        &self,
        text: &str,
        launch: &Launch,
        expected: &Outcome,
    ) -> Result<(), Disagreement> {
        let object = (self.compiler)(text).map_err(Disagreement::Compiler)?;
        let unloadable = |error: wavec_sim::LoadError| Disagreement::Compiler(error.to_string());
        let step_limit = EXPANSION * (expected.steps + 2000);
        let options = wavec_sim::Options {
            strict: true,
            allow_undefined_results: true,
            perturb: self.perturb,
            step_limit,
            allowed: self.allowed,
        };
        let found = Simulator::load(&object)
            .map_err(unloadable)?
            .run(launch, &options)
            .map_err(Disagreement::Fault)?;
        compare(&found.buffers, &expected.buffers)?;
        let on_other_paths =
            wavec_sim::check_allowing(&object, self.allowed).map_err(unloadable)?;
        on_other_paths.into_iter().next().map_or(Ok(()), |fault| Err(Disagreement::Fault(fault)))
    }
}

fn compare(found: &Buffers, expected: &Buffers) -> Result<(), Disagreement> {
    for (argument, (found, expected)) in found.0.iter().zip(&expected.0).enumerate() {
        let is_wrong = |&at: &usize| {
            (found.data[at] ^ expected.data[at] | found.undefined[at]) & !expected.undefined[at]
                != 0
        };
        if let Some(offset) = (0..found.len()).find(is_wrong) {
            let found = Some(found.data[offset]).filter(|_| found.undefined[offset] == 0);
            return Err(Disagreement::Byte {
                argument,
                offset,
                found,
                expected: expected.data[offset],
            });
        }
    }
    Ok(())
}
