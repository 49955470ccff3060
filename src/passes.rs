//! What a pass is, and which passes the options ask for.

use wavec_ir::Module;
use wavec_lower::Liberties;
use wavec_prepare::{CleanUp, Work};

use crate::pipeline::PIPELINE;
use crate::runner::{MachineUnit, Workspace};
use crate::{Error, Options};

/// One step of the compiler. Its name is for debugging, and may change in any release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pass {
    /// What the options call it.
    pub name: &'static str,
    /// It only improves the code, so it can be disabled.
    pub is_optional: bool,
}

/// A row of the pipeline.
pub(crate) struct Step {
    pub pass: Pass,
    pub action: Action,
    /// It also runs on a function that is about to be inlined.
    pub cleans_callees: bool,
}

/// A pass's code, by what it works on.
#[derive(Clone, Copy)]
pub(crate) enum Action {
    Module(fn(&mut Module) -> Result<(), wavec_ir::Error>),
    Inline(fn(&mut Module, CleanUp)),
    Ir(fn(&mut Work)),
    /// From IR to DAGs.
    Build,
    /// An improvement that `build` makes as it goes, because it needs both the IR and the nodes.
    InBuild(fn(&mut Liberties) -> &mut bool),
    Dag(fn(&mut Workspace)),
    /// From DAGs to machine IR.
    Select,
    Machine(fn(&mut wavec_mir::Function)),
    /// On machine IR, with the options and what earlier passes found.
    Unit(fn(&mut MachineUnit) -> Result<(), Error>),
}

pub(crate) const fn needed(name: &'static str, action: Action) -> Step {
    Step { pass: Pass { name, is_optional: false }, action, cleans_callees: false }
}

pub(crate) const fn optional(name: &'static str, action: Action) -> Step {
    Step { pass: Pass { name, is_optional: true }, action, cleans_callees: false }
}

impl Step {
    pub(crate) const fn also_on_callees(self) -> Step {
        Step { cleans_callees: true, ..self }
    }
}

/// The passes, in the order in which they run.
///
/// ```
/// assert!(wavec::passes().any(|pass| pass.name == "schedule" && pass.is_optional));
/// ```
pub fn passes() -> impl Iterator<Item = Pass> {
    PIPELINE.iter().map(|step| step.pass)
}

pub(crate) fn named(name: &str) -> Result<&'static Step, Error> {
    PIPELINE.iter().find(|step| step.pass.name == name).ok_or_else(|| {
        let names: Vec<_> = passes().map(|pass| pass.name).collect();
        Error::general(format!("there is no pass `{name}`; the passes are {}", names.join(", ")))
    })
}

impl Options {
    pub(crate) fn runs(&self, pass: Pass) -> bool {
        !pass.is_optional || self.optimize && !self.disabled_passes.iter().any(|it| it == pass.name)
    }

    pub(crate) fn check_pass_names(&self) -> Result<(), Error> {
        for name in &self.disabled_passes {
            if !named(name)?.pass.is_optional {
                return Err(Error::general(format!("correct code needs the pass `{name}`")));
            }
        }
        for name in self.dumps.after_passes.iter().chain(&self.stop_after) {
            if !self.runs(named(name)?.pass) {
                return Err(Error::general(format!("the pass `{name}` does not run")));
            }
        }
        Ok(())
    }
}
