//! The passes by name, for the options that print, skip or stop at one.

use wavec_mir::Function;
use wavec_sched::after;

use crate::{Error, Options};

/// A pass on machine IR in SSA form, and whether correct code can do without it.
pub(crate) type MachinePass = (&'static str, fn(&mut Function), bool);

/// In order, from selection to allocation.
pub(crate) const BEFORE_ALLOCATION: &[MachinePass] = &[
    ("simplify", wavec_opt::simplify, false),
    ("lds-pairs", wavec_opt::pair_lds_accesses, true),
    ("copies", wavec_opt::spare_copies, true),
    ("split", wavec_regalloc::split_tuples, true),
    ("schedule", wavec_sched::before::schedule, true),
    ("operand-rules", wavec_opt::obey_operand_rules, false),
    ("lds-limit", wavec_opt::set_lds_limit, false),
];

/// One step of the compiler. Its name is for debugging, and may change in any release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pass {
    /// What the options call it.
    pub name: &'static str,
    /// It only improves the code, so it can be disabled.
    pub is_optional: bool,
}

/// The passes, in the order in which they run.
///
/// ```
/// assert!(wavec::passes().any(|pass| pass.name == "schedule" && pass.is_optional));
/// ```
pub fn passes() -> impl Iterator<Item = Pass> {
    let on_dags = [("build", false), ("combine", true), ("lower", false), ("select", false)];
    [("inline", false)]
        .into_iter()
        .chain(wavec_prepare::PASSES.iter().map(|pass| (pass.name, pass.is_optional)))
        .chain([("prepare", false)])
        .chain(on_dags)
        .chain(BEFORE_ALLOCATION.iter().map(|&(name, _, is_optional)| (name, is_optional)))
        .chain([("regalloc", false)])
        .chain(after::PASSES.iter().map(|pass| (pass.name, pass.is_optional)))
        .map(|(name, is_optional)| Pass { name, is_optional })
}

fn named(name: &str) -> Result<Pass, Error> {
    passes().find(|pass| pass.name == name).ok_or_else(|| {
        let names: Vec<_> = passes().map(|pass| pass.name).collect();
        Error::general(format!("there is no pass `{name}`; the passes are {}", names.join(", ")))
    })
}

impl Options {
    /// Whether an optional pass runs.
    pub(crate) fn wants(&self, pass: &str) -> bool {
        self.optimize && !self.disabled_passes.iter().any(|disabled| disabled == pass)
    }

    pub(crate) fn check_pass_names(&self) -> Result<(), Error> {
        for name in &self.disabled_passes {
            if !named(name)?.is_optional {
                return Err(Error::general(format!("correct code needs the pass `{name}`")));
            }
        }
        for name in self.dumps.after_passes.iter().chain(&self.stop_after) {
            if named(name)?.is_optional && !self.wants(name) {
                return Err(Error::general(format!("the pass `{name}` does not run")));
            }
        }
        Ok(())
    }
}
