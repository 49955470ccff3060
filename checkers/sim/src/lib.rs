//! Runs AMD GPU code objects on the CPU, and reports what hardware would punish.
//!
//! [`Simulator`] executes launches; [`check`] examines every path of a code object without running
//! it; [`verify`] runs a whole launch file against its expectations.
//!
//! Internal to wavec: this interface may change in any release.

mod check;
mod draw;
mod execute;
mod fault;
mod object;
mod ordering;
mod program;
mod rules;
mod run;
mod start;
mod stats;
mod wave;

pub use check::{check, check_allowing, check_functions, check_in};
pub use fault::{Fault, FaultKind, Site};
pub use object::LoadError;
pub use rules::{Rule, Rules};
pub use run::{Options, Outcome, Simulator};
pub use stats::Stats;
pub use wavec_device::expect::{Buffers, ElementType, Expectation, Mismatch};
pub use wavec_device::launch::{Argument, Launch, LaunchFile, LaunchFileError};
pub use wavec_device::shader::Exports;

/// Why [`verify`] did not pass.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("launch {0}: {1}")]
    Fault(usize, Fault),
    #[error("launch {0}: {1}")]
    Mismatch(usize, Mismatch),
}

/// Runs `launches` in order, and stops at the first fault or unmet expectation.
pub fn verify(object: &[u8], launches: &[Launch], options: &Options) -> Result<(), Failure> {
    let mut simulator = Simulator::load(object)?;
    for (index, launch) in launches.iter().enumerate() {
        let outcome =
            simulator.run(launch, options).map_err(|fault| Failure::Fault(index, fault))?;
        let exported = outcome.exports.mismatches(launch);
        if let Some(mismatch) =
            outcome.buffers.mismatches(launch).into_iter().chain(exported).next()
        {
            return Err(Failure::Mismatch(index, mismatch));
        }
    }
    Ok(())
}
