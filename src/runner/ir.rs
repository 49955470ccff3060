//! Runs the passes on IR.

use wavec_ir::Module;
use wavec_prepare::Work;
use wavec_target::Subtarget;

use super::{Subject, timed};
use crate::dumps::{Halt, Recorder};
use crate::passes::Action;
use crate::pipeline::PIPELINE;
use crate::{Dump, Error, Options};

impl Subject for Module {
    fn dump(&self, pass: &'static str, recorder: &mut Recorder) -> Result<(), Halt> {
        for function in self.functions.iter().filter(|it| !it.is_declaration()) {
            let mut own = recorder.of_function(&function.name);
            own.ir(pass, self, function);
            recorder.dumps.append(&mut own.dumps);
        }
        recorder.stop_with(pass, String::new)
    }

    fn verify(&self) -> Result<(), Error> {
        Ok(wavec_ir::verify(self)?)
    }
}

impl Subject for Work<'_> {
    fn dump(&self, pass: &'static str, recorder: &mut Recorder) -> Result<(), Halt> {
        recorder.ir(pass, self.module, self.function());
        recorder.stop_with(pass, String::new)
    }

    fn verify(&self) -> Result<(), Error> {
        Ok(wavec_ir::verify_function(self.module, self.function())?)
    }
}

/// If one of these passes is to be the last, the result is the whole module's text.
pub(crate) fn through_ir(
    module: &mut Module,
    subtarget: &Subtarget,
    options: &Options,
    dumps: &mut Vec<Dump>,
) -> Result<(), Halt> {
    let steps = || PIPELINE.iter().filter(|step| options.runs(step.pass));
    let mut recorder = Recorder::new(options, "");
    let mut result = steps().try_for_each(|step| match step.action {
        Action::Module(pass) => recorder.run(step.pass.name, module, |it| Ok(pass(it)?)),
        _ => Ok(()),
    });
    dumps.append(&mut recorder.dumps);
    let functions = result.is_ok().then(|| module.function_ids());
    for id in functions.into_iter().flatten() {
        if module[id].is_declaration() || matches!(result, Err(Halt::Failed(_))) {
            continue;
        }
        let mut recorder = Recorder::new(options, &module[id].name);
        let mut work = Work::new(module, id, subtarget);
        result = steps().try_for_each(|step| match step.action {
            Action::Ir(pass) => recorder.run(step.pass.name, &mut work, |it| {
                pass(it);
                Ok(())
            }),
            _ => Ok(()),
        });
        dumps.append(&mut recorder.dumps);
    }
    match result {
        Err(Halt::Stopped(_)) => Err(Halt::Stopped(module.to_string())),
        Ok(()) if options.verify => Ok(timed("check", || wavec_prepare::check_prepared(module))?),
        other => other,
    }
}
