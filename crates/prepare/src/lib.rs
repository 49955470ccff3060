//! IR-to-IR passes that bring a verified module into the shape that lowering needs. This crate is
//! internal to wavec and has no stable interface.
//!
//! After [`prepare`], in every defined function:
//!
//! - Every block is reachable. There is no `switch` or `unreachable`, and no conditional branch has
//!   a constant condition or equal targets. At most one block returns, and every block leads to
//!   it, or else to the one loop that has no exit.
//! - The graph is reducible. Every loop has a preheader whose only successor is the header, and one
//!   latch, which is in no inner loop. Other critical edges are left.
//! - A value defined in a loop is used outside it only by phis, on the loop's exit edges. A block
//!   with one predecessor has no other phi.
//! - Calls are inlined where that pays. A function that nothing needs any more is a declaration.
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
mod float_mode;
mod flow;
mod inline;
mod loops;
mod memory;
mod number;
mod passes;
mod promote;
mod simplify;
mod sink;
mod survey;
mod tail_calls;

pub use check::check_prepared;
pub use passes::{PASSES, Pass};
use wavec_ir::{Error, FuncId, Module};
use wavec_target::Subtarget;

/// Prepares every defined function of a verified module. An optional pass runs only if `is_wanted`
/// says so of its name. `after` sees each function after each pass.
pub fn prepare(
    module: &mut Module,
    subtarget: &Subtarget,
    is_wanted: &dyn Fn(&str) -> bool,
    after: &mut dyn FnMut(&'static str, &Module, FuncId),
) -> Result<(), Error> {
    tail_calls::loop_cycles(module)?;
    inline::run(module);
    float_mode::mark_followers(module);
    for id in module.function_ids() {
        if module[id].is_declaration() {
            continue;
        }
        after("inline", module, id);
        // The optional passes move and share arithmetic as if it depended on its operands alone.
        let may_move =
            !module[id].attrs.flags.contains(wavec_ir::FunctionFlags::FOLLOWS_FLOAT_MODE);
        let mut work = passes::Work::new(module, id, subtarget);
        for pass in PASSES.iter().filter(|it| !it.is_optional || may_move && is_wanted(it.name)) {
            (pass.run)(&mut work);
            after(pass.name, work.module, id);
        }
    }
    Ok(())
}
