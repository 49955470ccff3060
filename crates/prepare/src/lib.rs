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
//! - Calls are inlined where they may be. A function that nothing needs any more is a declaration.
//! - Allocas are private, and those that can live in registers are gone. Flat pointers have a
//!   specific address space where one is known.
//! - There is no `frem`, `memcpy`, `memmove` or `memset`, and no atomic that the processor lacks.
//! - An indirect callee, a buffer resource and a buffer's scalar offset are uniform.
//! - There is no dead code, and no `lifetime`, `assume` or `expect` intrinsic.

mod address_spaces;
mod check;
mod dead_code;
mod edit;
mod expand;
mod flow;
mod inline;
mod promote;
mod simplify;
mod survey;

pub use check::check_prepared;
use survey::Contents;
use wavec_ir::{Error, FuncId, Module};
use wavec_target::Subtarget;

/// Promoting one alloca can expose another whose address it held.
const MAX_PROMOTION_ROUNDS: u32 = 3;

/// Prepares every defined function of a verified module.
pub fn prepare(module: &mut Module, subtarget: &Subtarget) -> Result<(), Error> {
    inline::run(module);
    for id in module.function_ids() {
        if !module[id].is_declaration() {
            prepare_function(module, id, subtarget);
        }
    }
    Ok(())
}

fn prepare_function(module: &mut Module, id: FuncId, subtarget: &Subtarget) {
    let contents = Contents::of(module, id);
    let clean_up = |module: &mut Module| {
        simplify::run(module, id);
        if contents.contains(Contents::FLAT_POINTERS) {
            address_spaces::infer(module, id);
        }
        dead_code::remove(&mut module[id]);
    };
    flow::tidy(module, id);
    clean_up(module);
    if contents.contains(Contents::BLOCK_MEMORY) {
        expand::block_memory(module, id);
    }
    for _ in (0..MAX_PROMOTION_ROUNDS).filter(|_| contents.contains(Contents::ALLOCAS)) {
        if !promote::run(module, id) {
            break;
        }
        clean_up(module);
    }
    if contents.contains(Contents::ATOMICS) {
        expand::atomics(module, id, subtarget);
    }
    if contents.contains(Contents::FLOAT_REMAINDER) {
        expand::float_remainders(module, id);
    }
    flow::normalize(module, id);
    if contents.contains(Contents::SCALAR_OPERANDS) && expand::waterfalls(module, id) {
        flow::normalize(module, id);
    }
}
