//! Runs each rule of value numbering, fold, combine and selection pattern on its own, on edge values, against the
//! interpreter. `docs/contributing.md` describes the cases.

mod cases;
mod expression;
mod kernel;
mod names;
#[path = "../../crates/isel/build/parse.rs"]
#[allow(dead_code)]
mod parse;
mod types;

use std::sync::LazyLock;

use rayon::prelude::*;
use wavec::Options;
use wavec_device::expect::Buffers;
use wavec_interp::Interpreter;
use wavec_sim::Simulator;
use wavec_target::Subtarget;

use self::cases::{Case, Forms};
use self::kernel::{Inputs, Kernel, Variant};

/// How the inputs come, and the processors that the kernel is compiled for.
type Run = (Inputs, &'static [&'static str]);

const VECTOR: Run = (Inputs::PerLane, &["gfx600", "gfx803", "gfx942", "gfx1100", "gfx1201"]);
const SCALAR: Run = (Inputs::Uniform, &["gfx803", "gfx1201"]);
/// Few rewrites depend on the processor.
const REWRITES: [Run; 2] = [(Inputs::PerLane, &["gfx1100"]), (Inputs::Uniform, &["gfx900"])];

static ON_IR: LazyLock<Vec<String>> = LazyLock::new(|| names::in_folder("crates/middle/src"));

/// The rules that need a loop, a struct or a launch. `tests/middle/values.ll` has their cases.
const BEYOND_EXPRESSIONS: [&str; 9] = [
    "choice-made-by-branch",
    "constant-member",
    "group-is-whole",
    "inserted-member",
    "load-from-either",
    "no-partial-group",
    "same-counter",
    "shuffle-by-mask",
    "steady-variable",
];

fn interpret(kernel: &Kernel, processor: &str) -> Result<Buffers, String> {
    let module = wavec_ir::parse(kernel.text.as_bytes()).map_err(|error| error.message)?;
    wavec_ir::verify(&module).map_err(|error| error.message)?;
    let mut options = wavec_interp::Options::new(Subtarget::new(processor, "").unwrap());
    options.open_choices = true;
    let outcome = Interpreter::new(&module).and_then(|mut it| it.run(&kernel.launch, &options));
    let buffers = outcome.map_err(|fault| fault.to_string())?.buffers;
    kernel.require_defined_results(&buffers)?;
    Ok(buffers)
}

/// The code object, and whether `rule` fired on an instruction of the case itself.
fn compile(kernel: &Kernel, processor: &str, rule: &str) -> Result<(Vec<u8>, bool), String> {
    let mut options = Options::new(processor);
    (options.verify, options.dumps.trace) = (true, true);
    // Other passes on the IR must not do the rule's work for it.
    let own_pass = if ON_IR.iter().any(|name| name == rule) { "number-values" } else { "" };
    let on_ir =
        wavec::passes().take_while(|pass| pass.name != "build").filter(|it| it.name != own_pass);
    options.disabled_passes = on_ir.filter(|it| it.is_optional).map(|it| it.name.into()).collect();
    let output = wavec::compile_text(&kernel.text, &options).map_err(|error| error.to_string())?;
    let (as_rewrite, as_pattern) = (format!("  {rule}: "), format!("({rule})"));
    let fired = (output.dumps.iter().flat_map(|dump| dump.text.lines()))
        .filter(|line| line.starts_with(&as_rewrite) || line.contains(&as_pattern))
        .filter_map(|line| line.rsplit_once('@')?.1.parse().ok())
        .any(|loc| kernel.body.contains(&loc));
    Ok((output.bytes, fired))
}

fn simulate(kernel: &Kernel, object: &[u8], expected: &Buffers) -> Result<(), String> {
    let options =
        wavec_sim::Options { strict: true, allow_undefined_results: true, ..Default::default() };
    let mut simulator = Simulator::load(object).map_err(|error| error.to_string())?;
    let outcome = simulator.run(&kernel.launch, &options).map_err(|fault| fault.to_string())?;
    kernel.compare(&outcome.buffers, expected)
}

/// Checks one variant of a case on each processor of `run`, and says whether its rule fired.
fn agrees(case: &Case, forms: &Forms, run: Run, variant: Variant) -> Result<bool, String> {
    let (inputs, processors) = run;
    let Some(kernel) = Kernel::new(&case.text, forms, inputs, variant)? else { return Ok(false) };
    let expected = interpret(&kernel, processors[0])?;
    let mut fired = false;
    for processor in processors {
        let place = |error| format!("{processor}, {inputs:?}, {variant:?}: {error}");
        let (object, fired_here) = compile(&kernel, processor, &case.rule).map_err(place)?;
        simulate(&kernel, &object, &expected).map_err(place)?;
        fired |= fired_here;
    }
    Ok(fired)
}

/// `fallback` is tried only if the rule has not fired by then.
fn check(case: &Case, forms: &Forms, runs: &[Run], fallback: Option<Run>) -> Result<(), String> {
    let mut fired = false;
    for &run in runs {
        fired |= agrees(case, forms, run, Variant::Plain)?;
    }
    if let Some(run) = fallback.filter(|_| case.fires == Some(true) && !fired) {
        fired = agrees(case, forms, run, Variant::Plain)?;
    }
    let (inputs, processors) = runs[0];
    for variant in [Variant::Flushing, Variant::TwinBefore, Variant::TwinAfter] {
        agrees(case, forms, (inputs, &processors[processors.len() - 1..]), variant)?;
    }
    match (case.fires, fired) {
        (Some(true), false) => Err("the rule does not fire".into()),
        (Some(false), true) => Err("the rule fires".into()),
        _ => Ok(()),
    }
}

/// Checks the cases whose rule's name contains `$RULE`, or all.
fn check_all(cases: &[Case], check: impl Fn(&Case, &Forms) -> Result<(), String> + Sync) {
    let (forms, wanted) = (Forms::read(), std::env::var("RULE").unwrap_or_default());
    let failure = |case: &Case| {
        check(case, &forms).err().map(|error| format!("{}: {}\n    {error}", case.rule, case.text))
    };
    let failures: Vec<_> =
        cases.par_iter().filter(|case| case.rule.contains(&wanted)).filter_map(failure).collect();
    assert!(failures.is_empty(), "{} cases fail:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn every_rewrite_has_a_case() {
    let (mut names, cases) =
        (names::in_folder("crates/dag/src"), cases::in_folder("tests/rules/rewrites"));
    names.extend(ON_IR.iter().filter(|it| !BEYOND_EXPRESSIONS.contains(&it.as_str())).cloned());
    names.sort();
    let shared: Vec<_> = names.windows(2).filter(|pair| pair[0] == pair[1]).collect();
    assert!(shared.is_empty(), "rules share a name: {shared:?}");
    let is_tested =
        |name: &&String| cases.iter().any(|case| case.fires == Some(true) && case.rule == **name);
    let untested: Vec<_> = names.iter().filter(|name| !is_tested(name)).collect();
    assert!(untested.is_empty(), "these rules need a `fires` line in tests/rules: {untested:?}");
    let stale: Vec<_> = cases.iter().map(|it| &it.rule).filter(|it| !names.contains(it)).collect();
    assert!(stale.is_empty(), "there are no such rules: {stale:?}");
}

#[test]
fn rewrites_agree_with_the_interpreter() {
    check_all(&cases::in_folder("tests/rules/rewrites"), |case, forms| {
        check(case, forms, &REWRITES, None)
    });
}

#[test]
fn vector_patterns_agree_with_the_interpreter() {
    // Some apply only to uniform values that the scalar unit cannot compute.
    check_all(&cases::of_patterns(false), |case, forms| {
        check(case, forms, &[VECTOR], Some(SCALAR))
    });
}

#[test]
fn scalar_patterns_agree_with_the_interpreter() {
    check_all(&cases::of_patterns(true), |case, forms| check(case, forms, &[SCALAR], None));
}

#[test]
fn a_rule_that_fires_only_around_the_case_does_not_count() {
    let fires = |text: &str| {
        let case = Case { rule: "mul-power-of-two".into(), fires: Some(true), text: text.into() };
        agrees(&case, &Forms::read(), REWRITES[0], Variant::Plain)
    };
    // Every kernel multiplies by a power of two to find its inputs.
    assert_eq!((fires("(mul a 8)"), fires("(xor a b)")), (Ok(true), Ok(false)));
}

#[test]
fn wrong_code_and_cases_without_results_are_noticed() {
    let kernel = |text| Kernel::new(text, &Forms::read(), Inputs::PerLane, Variant::Plain);
    let kernel = |text| kernel(text).unwrap().unwrap();
    let right = kernel("(lshr.i16 a 3)");
    let expected = interpret(&right, "gfx1100").unwrap();
    let object = |text| compile(&kernel(text), "gfx1100", "").unwrap().0;
    assert_eq!(simulate(&right, &object("(lshr.i16 a 3)"), &expected), Ok(()));
    // This one takes the bits above its operand for zeros.
    assert!(simulate(&right, &object("(as.i16 (lshr.i32 a 3))"), &expected).is_err());
    assert!(interpret(&kernel("(shl a 40)"), "gfx1100").unwrap_err().contains("defined"));
}
