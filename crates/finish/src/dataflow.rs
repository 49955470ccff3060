//! Forward dataflow over the linear CFG, for passes that insert instructions where a state
//! demands them.

use wavec_mir::{BlockId, Function};

use crate::edits::Edits;

/// What is known at the start of a block. Joining can only make it more demanding, and only
/// finitely often.
pub trait State: Clone {
    /// Adds what `other` demands, and says whether that changed anything.
    fn join(&mut self, other: &Self) -> bool;
}

/// Visits each block until its state has settled, then makes the edits of its last visit.
/// `visit` turns the state at the start of a block into that at its end.
pub fn run<S: State>(
    function: &mut Function,
    entry: S,
    mut visit: impl FnMut(&Function, BlockId, &mut S, &mut Edits),
) {
    let count = function.blocks.len();
    let mut states: Vec<Option<S>> = vec![None; count];
    let mut edits: Vec<Edits> = std::iter::repeat_with(Edits::default).take(count).collect();
    let mut is_due = vec![false; count];
    let Some(first) = states.first_mut() else { return };
    (*first, is_due[0]) = (Some(entry), true);

    // A loop is visited twice before what follows it, which is nearly always enough. Further
    // changes wait for the next sweep, so that a nest of loops does not multiply the visits.
    let mut has_repeated = vec![false; count];
    let mut sweep = Some(0);
    while let Some(mut next) = sweep.take() {
        while next < count {
            let index = next;
            next += 1;
            let is_wanted = std::mem::take(&mut is_due[index]);
            let Some(mut state) = states[index].as_ref().filter(|_| is_wanted).cloned() else {
                continue;
            };
            edits[index].clear();
            visit(function, BlockId(index as u32), &mut state, &mut edits[index]);
            for successor in function.blocks[index].linear_succs.iter().map(|id| id.index()) {
                let has_changed = match &mut states[successor] {
                    Some(known) => known.join(&state),
                    unknown => unknown.replace(state.clone()).is_none(),
                };
                is_due[successor] |= has_changed;
                if has_changed && successor <= index {
                    match std::mem::replace(&mut has_repeated[successor], true) {
                        false => next = next.min(successor),
                        true => sweep = Some(sweep.unwrap_or(successor).min(successor)),
                    }
                }
            }
        }
    }
    for (block, edits) in function.blocks.iter_mut().zip(&mut edits) {
        edits.apply(&mut block.insts);
    }
}
