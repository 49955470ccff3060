//! Runs the passes on IR.

use std::sync::{Mutex, MutexGuard, PoisonError};

use wavec_ir::{FuncId, Function, Module, Workbench};
use wavec_prepare::Work;
use wavec_target::Subtarget;

use super::{Subject, Workers, is_worth_threads, timed};
use crate::dumps::{Halt, Recorder};
use crate::passes::{Action, Step};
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

/// Verifies the module first. If one of these passes is to be the last, the result is the whole
/// module's text.
pub(crate) fn through_ir(
    module: &mut Module,
    subtarget: &Subtarget,
    options: &Options,
    workers: &Workers,
    dumps: &mut Vec<Dump>,
) -> Result<(), Halt> {
    let runner = Runner { subtarget, options, workers };
    runner.verify(module)?;
    let mut recorder = Recorder::new(options, "");
    let mut result = runner.steps().try_for_each(|step| match step.action {
        Action::Module(pass) => recorder.run(step.pass.name, module, |it| Ok(pass(it)?)),
        Action::Inline(pass) => recorder.run(step.pass.name, module, |it| {
            pass(it, &mut |module, id| runner.on_callee(module, id));
            Ok(())
        }),
        _ => Ok(()),
    });
    dumps.append(&mut recorder.dumps);
    if result.is_ok() {
        for (own_dumps, own_result) in runner.on_each_function(module) {
            dumps.extend(own_dumps);
            result = own_result;
            if matches!(result, Err(Halt::Failed(_))) {
                break;
            }
        }
    }
    match result {
        Err(Halt::Stopped(_)) => Err(Halt::Stopped(module.to_string())),
        Ok(()) if options.verify => Ok(timed("check", || wavec_prepare::check_prepared(module))?),
        other => other,
    }
}

type Outcome = (Vec<Dump>, Result<(), Halt>);

struct Runner<'a> {
    subtarget: &'a Subtarget,
    options: &'a Options,
    workers: &'a Workers,
}

impl Runner<'_> {
    fn steps(&self) -> impl Iterator<Item = &'static Step> {
        PIPELINE.iter().filter(|step| self.options.runs(step.pass))
    }

    fn in_parallel<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        self.workers.map(items, self.options.threads, *self.subtarget, |item, _| work(item))
    }

    fn verify(&self, module: &Module) -> Result<(), wavec_ir::Error> {
        if self.options.threads < 2 || !is_worth_threads(module) {
            return timed("verify", || wavec_ir::verify(module));
        }
        timed("verify", || wavec_ir::verify_tables(module))?;
        let verify = |it: &Function| timed("verify", || wavec_ir::verify_function(module, it));
        self.in_parallel(&module.functions, verify).into_iter().collect()
    }

    /// The way depends on the module alone, so that the number of threads cannot change a byte.
    fn on_each_function(&self, module: &mut Module) -> Vec<Outcome> {
        let defined = module.function_ids().filter(|&id| !module[id].is_declaration());
        let defined: Vec<FuncId> = defined.collect();
        if !is_worth_threads(module) {
            return defined.iter().map(|&id| self.on_function(module, id)).collect();
        }
        let take = |&id| (id, Mutex::new(module.take_definition(id)));
        let (definitions, idle): (Vec<_>, _) =
            (defined.iter().map(take).collect(), Mutex::new(vec![]));
        let done = self.in_parallel(&definitions, |(id, function)| {
            let kept = locked(&idle).pop();
            let mut bench = kept.unwrap_or_else(|| Workbench::new(module));
            let function = std::mem::take(&mut *locked(function));
            let done = bench.rework(*id, function, |copy| self.on_function(copy, *id));
            locked(&idle).push(bench);
            done
        });
        let put_back = |(id, (reworked, outcome))| {
            module.put_back(id, reworked);
            outcome
        };
        defined.into_iter().zip(done).map(put_back).collect()
    }

    fn on_callee(&self, module: &mut Module, id: FuncId) {
        let mut work = Work::new(module, id, self.subtarget);
        for step in self.steps().filter(|step| step.cleans_callees) {
            if let Action::Ir(pass) = step.action {
                pass(&mut work);
            }
        }
    }

    fn on_function(&self, module: &mut Module, id: FuncId) -> Outcome {
        let mut recorder = Recorder::new(self.options, &module[id].name);
        let mut work = Work::new(module, id, self.subtarget);
        work.fuses_freely = self.options.fuse_freely;
        work.fired.0 = recorder.wants_trace().then(Vec::new);
        let result = self.steps().try_for_each(|step| {
            let Action::Ir(pass) = step.action else { return Ok(()) };
            recorder.run(step.pass.name, &mut work, |it| {
                pass(it);
                Ok(())
            })?;
            if let Some(fired) = work.fired.0.as_mut().filter(|it| !it.is_empty()) {
                recorder.trace(
                    step.pass.name,
                    fired.drain(..).map(|(rule, loc)| format!("{rule}: @{}", loc.0)),
                );
            }
            Ok(())
        });
        (recorder.dumps, result)
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
