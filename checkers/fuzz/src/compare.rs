//! Compares what compiled code leaves in memory and exports with what the interpreter does.

use std::fmt;

use wavec_device::expect::{ElementType, Expectation};
use wavec_device::launch::{Argument, Launch};
use wavec_device::memory::Bytes;
use wavec_device::shader::Exports;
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
        /// The argument or the export.
        place: String,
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
            Self::Byte { place, offset, found, expected } => {
                let found =
                    found.map_or("undefined bits".to_owned(), |byte| format!("{byte:#04x}"));
                write!(f, "wrong result: byte {offset} of {place} has {found}, not {expected:#04x}")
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
pub fn with_results(text: &str, launch: Launch, subtarget: Subtarget) -> Result<Launch, String> {
    let outcome = interpret(text, &launch, subtarget, STEP_LIMIT, CHOICES)?;
    Ok(expect_results(launch, outcome))
}

/// `launch`, expecting every byte that `outcome` defines.
pub(crate) fn expect_results(mut launch: Launch, outcome: Outcome) -> Launch {
    let exactly = |bytes: Bytes| {
        let skip = (0..bytes.len()).filter(|&at| bytes.undefined[at] != 0).collect();
        Expectation { skip, ..Expectation::exact(ElementType::U8, bytes.data) }
    };
    for (argument, bytes) in launch.args.iter_mut().chain(&mut launch.memory).zip(outcome.buffers.0)
    {
        if let Argument::Buffer { expect, .. } = argument {
            *expect = Some(exactly(bytes));
        }
    }
    if let Some(shader) = &mut launch.shader {
        shader.expect =
            outcome.exports.0.into_iter().map(|(name, plane)| (name, exactly(plane))).collect();
    }
    launch
}

/// How much of a launch's results a comparison can see, in dwords that were exported or changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    pub defined: usize,
    /// Those with bits that the IR leaves open.
    pub undefined: usize,
}

impl Coverage {
    pub(crate) fn of(launch: &Launch, outcome: &Outcome) -> Self {
        let mut coverage = Self::default();
        let exported = outcome.exports.0.iter().filter(|(name, _)| Exports::holds_values(name));
        let stored = outcome.buffers.0.iter().zip(launch.buffers()).enumerate();
        // A buffer that holds descriptors differs from its contents without any store.
        let stored =
            stored.filter(|(index, _)| launch.descriptors.iter().all(|it| it.holder != *index));
        let stored = stored.map(|(_, (bytes, argument))| (bytes, argument.contents()));
        for (bytes, before) in
            exported.map(|(_, plane)| (plane, vec![0; plane.len()])).chain(stored)
        {
            for ((data, undefined), before) in
                bytes.data.chunks(4).zip(bytes.undefined.chunks(4)).zip(before.chunks(4))
            {
                let is_open = undefined.iter().any(|&bits| bits != 0);
                coverage.undefined += usize::from(is_open);
                coverage.defined += usize::from(!is_open && data != before);
            }
        }
        coverage
    }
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

    pub fn coverage(&self, text: &str, launch: &Launch) -> Result<Coverage, String> {
        Ok(Coverage::of(launch, &self.interpret(text, launch)?))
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
        for (index, (found, expected)) in
            found.buffers.0.iter().zip(&expected.buffers.0).enumerate()
        {
            compare(format!("argument {index}"), found, expected)?;
        }
        // Masks first, since a pixel that should not be there explains its values.
        let mut names: Vec<_> = expected.exports.0.keys().chain(found.exports.0.keys()).collect();
        names.sort_by_key(|name| Exports::holds_values(name));
        for name in names {
            let [found, expected] = [&found.exports, &expected.exports]
                .map(|all| all.0.get(name).cloned().unwrap_or_default());
            compare(name.clone(), &found, &expected)?;
        }
        let wave64 = launch.shader.as_ref().is_some_and(|shader| shader.wave_size == 64);
        let on_other_paths =
            wavec_sim::check_functions(&object, wave64, self.allowed).map_err(unloadable)?;
        on_other_paths.into_iter().next().map_or(Ok(()), |fault| Err(Disagreement::Fault(fault)))
    }
}

/// Beyond its end, each side counts as zeros.
fn compare(place: String, found: &Bytes, expected: &Bytes) -> Result<(), Disagreement> {
    let pair =
        |at: usize| [found, expected].map(|bytes| bytes.read(at as u64, 1).unwrap_or_default());
    let is_wrong = |&at: &usize| {
        let [found, expected] = pair(at);
        (found.value ^ expected.value | found.undefined) & !expected.undefined != 0
    };
    let end = if found == expected { 0 } else { found.len().max(expected.len()) };
    let wrong = (0..end).find(is_wrong);
    wrong.map_or(Ok(()), |offset| {
        let [found, expected] = pair(offset);
        let found = Some(found.value as u8).filter(|_| found.undefined == 0);
        Err(Disagreement::Byte { place, offset, found, expected: expected.value as u8 })
    })
}
