//! Gives the arguments of a long call temporaries of their own.
//!
//! An argument that outlives its call, or is passed twice, counts twice there, and spilling cannot
//! help with what one instruction reads. A copy made beforehand counts once.

use wavec_mir::*;
use wavec_target::{Bank, op};

use crate::budget::Budget;
use crate::edit::{Point, insert_all};

/// The VGPRs that spilled scalars may yet take from the budget.
const MARGIN: i32 = 16;

/// Says whether any copy was made.
pub fn copy_crowded(function: &mut Function, budget: &Budget) -> bool {
    let is_argument = |source: &Operand| source.fixed && source.reg.bank() == Bank::Vector;
    let mut copies = Vec::new();
    for id in function.block_ids() {
        for index in 0..function.block(id).insts.len() {
            let call = &function.block(id).insts[index];
            let dwords = || {
                call.srcs
                    .iter()
                    .filter(|it| is_argument(it))
                    .map(|it| i32::from(it.bytes.div_ceil(4)))
            };
            if !matches!(call.opcode, op::P_CALL | op::P_RETURN)
                || 2 * dwords().sum::<i32>() + MARGIN <= budget.spill_limit(File::Vector)
            {
                continue;
            }
            let (mut sources, loc) = (call.srcs.clone(), call.loc);
            for source in sources.iter_mut().filter(|it| is_argument(it) && it.temp().is_some()) {
                let own = function.new_def(RegClass::new(Bank::Vector, source.bytes.into()));
                let mut original = *source;
                original.fixed = false;
                let copy = Inst::new(op::P_PARALLELCOPY, &[own], &[original]);
                copies.push((Point::new(id, index), Inst { loc, ..copy }));
                *source = own.operand().fixed_to(source.reg);
            }
            function.block_mut(id).insts[index].srcs = sources;
        }
    }
    let has_copies = !copies.is_empty();
    insert_all(function, copies);
    has_copies
}
