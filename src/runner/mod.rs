//! Takes a module through the pipeline. Every pass goes through [`Recorder::run`], which traces,
//! times, dumps and verifies it.

mod dags;
mod ir;
mod machine;
mod workers;

use wavec_finish::Encoded;
use wavec_ir::{FuncId, Loc, Module};
use wavec_lower::ModuleLayout;
use wavec_regalloc::Allocation;
use wavec_target::Subtarget;

pub(crate) use self::dags::Workspace;
pub(crate) use self::ir::through_ir;
pub(crate) use self::machine::MachineUnit;
pub(crate) use self::workers::{Workers, is_worth_threads};
use crate::dumps::{Halt, Recorder};
use crate::{Dump, Error, Options};

/// What the functions of a prepared module share.
pub(crate) struct Job<'a> {
    pub module: &'a Module,
    pub layout: &'a ModuleLayout,
    pub options: &'a Options,
    pub subtarget: Subtarget,
}

/// What a pass leaves, for dumping and verifying.
pub(crate) trait Subject {
    fn dump(&self, pass: &'static str, recorder: &mut Recorder) -> Result<(), Halt>;
    fn verify(&self) -> Result<(), Error>;
}

/// Runs work inside the span that `-time-passes` and other subscribers see.
pub(crate) fn timed<T>(name: &'static str, work: impl FnOnce() -> T) -> T {
    tracing::info_span!("pass", name).in_scope(work)
}

impl Recorder<'_> {
    pub fn run<S: Subject>(
        &mut self,
        name: &'static str,
        subject: &mut S,
        pass: impl FnOnce(&mut S) -> Result<(), Error>,
    ) -> Result<(), Halt> {
        timed(name, || pass(subject))?;
        let dumped = if self.is_idle() { Ok(()) } else { subject.dump(name, self) };
        if self.verifies {
            timed("check", || subject.verify()).map_err(|error| {
                Error::new(error.loc, format!("internal error: after `{name}`, {error}"))
            })?;
        }
        dumped
    }
}

impl Job<'_> {
    /// Compiles one function.
    pub fn run(
        &self,
        id: FuncId,
        workspace: &mut Workspace,
    ) -> (Vec<Dump>, Result<(Encoded, Allocation), Halt>) {
        let mut recorder = Recorder::new(self.options, &self.module[id].name);
        let mut result = (self.through_dags(id, workspace, &mut recorder))
            .and_then(|unit| self.through_machine_ir(id, unit, &mut recorder));
        if let Err(Halt::Failed(error)) = &mut result
            && [Loc::NONE, Loc(0)].contains(&error.loc)
        {
            error.loc = self.module[id].loc;
        }
        (recorder.dumps, result)
    }
}
