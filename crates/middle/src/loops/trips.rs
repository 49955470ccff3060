//! Counts the trips of a loop whose variables start as constants, by running it: for those that
//! halve or double a variable, which no formula covers.

use smallvec::SmallVec;
use wavec_ir::analysis::{LoopId, Loops};
use wavec_ir::*;

use crate::suppose::evaluate;

const MAX_TRIPS: u64 = 64;
const MAX_VARIABLES: usize = 4;

/// How often the body runs, if the latch decides that. Other exits may end the loop sooner.
pub fn by_running(module: &mut Module, id: FuncId, loops: &Loops, found: LoopId) -> Option<u64> {
    let Module { functions, types, consts, .. } = module;
    let (function, found) = (&functions[id.index()], loops[found]);
    let branch = function.terminator(found.latch);
    let &condition = function.operands(branch).first()?;
    let started = |&phi: &Inst| {
        let start = function.incoming_from(phi, found.preheader)?;
        consts.as_uint(start.as_const()?).map(|_| (phi, start))
    };
    let mut variables: SmallVec<[_; MAX_VARIABLES]> =
        function.phis(found.header).iter().filter_map(started).take(MAX_VARIABLES).collect();
    for trips in 1..=MAX_TRIPS {
        let holds = evaluate(types, consts, function, &variables, condition)?.as_const()?;
        if function.targets(branch)[usize::from(consts.as_uint(holds)? == 0)] != found.header {
            return Some(trips);
        }
        let step = |&(phi, _): &(Inst, Value)| {
            Some((
                phi,
                evaluate(
                    types,
                    consts,
                    function,
                    &variables,
                    function.incoming_from(phi, found.latch)?,
                )?,
            ))
        };
        variables = variables.iter().filter_map(step).collect();
    }
    None
}
