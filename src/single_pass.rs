//! Runs chosen passes alone, for tests and for debugging.

use wavec_ir::Loc;
use wavec_mir::Function;

use crate::compiler::contained;
use crate::dumps::{Halt, Recorder};
use crate::passes::{Action, Step, named};
use crate::pipeline::PIPELINE;
use crate::runner::{MachineUnit, Subject};
use crate::{Error, Options};

/// Runs `pass`, or several with commas between them, and gives the text after the last.
///
/// Machine IR goes through those passes alone, in the order given. Each of its functions names its
/// own processor. LLVM IR also goes through the earlier passes that correct code needs.
///
/// The text form of machine IR is internal, and may change in any release.
pub fn run_pass(pass: &str, text: &[u8], options: &Options) -> Result<String, Error> {
    let steps = pass.split(',').map(named).collect::<Result<Vec<_>, _>>()?;
    let text = crate::decode_text(text);
    let mut words =
        text.lines().filter_map(|line| line.split(';').next()?.split_whitespace().next());
    match words.next() {
        Some("kernel" | "callable") => contained(|| on_machine_ir(&steps, &text, options)),
        _ => on_llvm_ir(&steps, &text, options),
    }
}

fn on_llvm_ir(steps: &[&Step], text: &str, options: &Options) -> Result<String, Error> {
    let is_named = |pass: &crate::Pass| steps.iter().any(|step| step.pass == *pass);
    let others = crate::passes().filter(|pass| pass.is_optional && !is_named(pass));
    let options = Options {
        optimize: true,
        disabled_passes: others.map(|pass| pass.name.into()).collect(),
        stop_after: crate::passes().filter(is_named).last().map(|pass| pass.name.into()),
        ..options.clone()
    };
    Ok(String::from_utf8_lossy(&crate::compile_text(text, &options)?.bytes).into_owned())
}

fn on_machine_ir(steps: &[&Step], text: &str, options: &Options) -> Result<String, Error> {
    if let Some(step) =
        steps.iter().find(|step| !matches!(step.action, Action::Machine(_) | Action::Unit(_)))
    {
        let name = step.pass.name;
        return Err(Error::general(format!("the pass `{name}` does not take machine IR")));
    }
    let before_first = PIPELINE.iter().take_while(|step| step.pass != steps[0].pass);
    let is_allocated = before_first.map(|step| step.pass.name).any(|name| name == "regalloc");
    let mut printed = String::new();
    for function in Function::parse(text).map_err(|it| Error::new(Loc(it.offset), it.message))? {
        let mut recorder = Recorder::new(options, &function.name);
        let mut unit = MachineUnit::new(function, options);
        unit.allocation = is_allocated.then(Default::default);
        unit.verify()?;
        if let Err(Halt::Failed(error)) =
            steps.iter().try_for_each(|it| unit.run(it, &mut recorder))
        {
            return Err(error);
        }
        printed += &unit.function.to_string();
    }
    Ok(printed)
}
