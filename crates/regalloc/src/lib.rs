//! Register allocation on machine SSA. This crate is internal to wavec and has no stable interface.
//!
//! | phase | leaves true |
//! |---|---|
//! | `reshape` | parts of tuples are read in place, and dead parts free their registers; above the budget, matrices are in accumulator registers and cheap values are computed at their uses |
//! | `spill` | no point needs more registers than the budget has |
//! | `affinity` | temporaries that copies connect know their offsets from one another |
//! | `assign` | every operand has a register; moves are listed beside the code |
//! | `check` | on request: each source provably holds the value that it names |
//! | `lower` | no phi, copy, spill or edge marker is left, and the frame is laid out |
//!
//! Nothing is renamed. A reload defines its temporary again, and a move only changes where the
//! temporary is, so no phase repairs SSA.

mod affinity;
mod assign;
mod budget;
mod check;
mod convention;
mod copy;
mod edit;
mod linear;
mod lower;
mod partial;
mod regset;
mod report;
mod reshape;
mod spill;

use assign::Assignment;
use budget::Budget;
pub use report::{Allocation, Peak, Spill, SpillPlace};
pub use reshape::{Survey, split_tuples};
use wavec_mir::{Function, Liveness};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Caps the VGPRs, accumulator registers included, of a kernel without calls.
    pub max_vgprs: Option<u32>,
    /// Caps the numbered SGPRs of a kernel without calls.
    pub max_sgprs: Option<u32>,
    /// Runs the symbolic checker on the assignment and on every lowered copy.
    pub verify: bool,
    /// Finds where demand peaks, and what is live there.
    pub find_peaks: bool,
    /// For tests: moves values about for no reason, so that rare paths run.
    pub stress: bool,
}

/// Why a function could not be allocated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The source-location id of the instruction at fault, if one is.
    pub loc: Option<u32>,
    pub message: String,
}

impl Error {
    fn at(inst: &wavec_mir::Inst, message: impl Into<String>) -> Self {
        Error { loc: Some(inst.loc), message: message.into() }
    }

    fn new(message: impl Into<String>) -> Self {
        Error { loc: None, message: message.into() }
    }
}

/// How far below the budget to spill, attempt by attempt. Demand does not count the gaps that fixed
/// registers and alignment can leave, so assignment may fail with a full file.
const SLACKS: [i32; 5] = [0, 2, 4, 12, 32];

/// Replaces a function's temporaries by registers.
pub fn allocate(
    function: &mut Function,
    survey: Option<Survey>,
    options: &Options,
) -> Result<Allocation, Error> {
    let survey = survey.filter(|it| it.still_suits(function));
    let survey = survey.unwrap_or_else(|| Survey::new(function));
    if options.verify {
        survey.check(function)?;
    }
    let Survey { mut traits, mut liveness } = survey;
    let peaks =
        if options.find_peaks { report::find_peaks(function, &liveness) } else { Vec::new() };
    traits.demand = liveness.max_demand();
    let mut remade = reshape::relieve(function, &mut liveness, &mut traits, options);
    let original = Budget::new(function, options, &traits, 0).may_fail().then(|| function.clone());
    let mut slacks = SLACKS.into_iter();
    let (budget, spills, assignment) = loop {
        let mut budget = Budget::new(function, options, &traits, slacks.next().unwrap_or(0));
        let attempt = spill::run(function, &mut liveness, &mut budget).and_then(|spills| {
            Ok((spills, assign::run(function, &liveness, &budget, options.stress)?))
        });
        match (attempt, &original) {
            (Ok((spills, assignment)), _) => break (budget, spills, assignment),
            (Err(_), Some(original)) if slacks.len() != 0 => {
                function.clone_from(original);
                liveness = Liveness::new(function);
            }
            (Err(error), _) => return Err(error),
        }
    };
    if options.verify {
        let Assignment { shuffles, linear_base, .. } = &assignment;
        check::check_assignment(function, shuffles, &spills.memory_phis, *linear_base)?;
    }
    let allocation = lower::run(function, &budget, &spills, assignment, options.verify)?;
    remade.extend(spills.records);
    Ok(Allocation { spills: remade, peaks, ..allocation })
}
