//! IR-to-IR passes that bring a verified module into the shape that lowering needs. This crate is
//! internal to wavec and has no stable interface.
//!
//! After [`prepare`], in every defined function:
//!
//! - Every block is reachable. There is no `switch` or `unreachable`, and no conditional branch has
//!   a constant condition or equal targets. At most one block returns.
//! - The graph is reducible. Every loop has a preheader whose only successor is the header, and one
//!   latch, which is in no inner loop. Other critical edges are left.
//! - A value defined in a loop is used outside it only by phis, on the loop's exit edges. A block
//!   with one predecessor has no other phi.
//! - Allocas are private, and flat pointers have a specific address space where one is known.
//! - There is no dead code, and no `lifetime`, `assume` or `expect` intrinsic.

mod address_spaces;
mod check;
mod dead_code;
mod edit;
mod flow;
mod simplify;
mod survey;

pub use check::check_prepared;
use survey::Contents;
use wavec_ir::{Error, FuncId, Module};
use wavec_target::Subtarget;

/// Prepares every defined function of a verified module.
pub fn prepare(module: &mut Module, _subtarget: &Subtarget) -> Result<(), Error> {
    for id in module.function_ids() {
        if !module[id].is_declaration() {
            prepare_function(module, id);
        }
    }
    Ok(())
}

fn prepare_function(module: &mut Module, id: FuncId) {
    let contents = Contents::of(module, id);
    flow::tidy(module, id);
    simplify::run(module, id);
    if contents.contains(Contents::FLAT_POINTERS) {
        address_spaces::infer(module, id);
    }
    dead_code::remove(&mut module[id]);
    flow::normalize(module, id);
}
