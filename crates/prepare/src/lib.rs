//! IR-to-IR passes that bring a verified module into the shape that lowering needs. This crate is
//! internal to wavec and has no stable interface.
//!
//! After the last of them, in every defined function:
//!
//! - Every block is reachable. There is no `switch` or `unreachable`, and no conditional branch has
//!   a constant condition or equal targets. At most one block returns, and every block leads to
//!   it, or else to the one loop that has no exit.
//! - The graph is reducible. Every loop has a preheader whose only successor is the header, and one
//!   latch, which is in no inner loop. Other critical edges are left.
//! - A value defined in a loop is used outside it only by phis, on the loop's exit edges. A block
//!   with one predecessor has no other phi.
//! - A function that nothing needs any more is a declaration.
//! - There is no variadic function or call, and no access through a buffer fat pointer.
//! - Allocas are private, of constant size and outside loops. Flat pointers have a specific address
//!   space where one is known.
//! - There is no `frem`, `memcpy`, `memmove` or `memset`, and no atomic that the processor lacks.
//! - An indirect callee, a descriptor and a buffer's scalar offset are uniform.
//! - A `kill` or `wqm.demote` ends its block. Lanes that a join could bring back branch to the return.
//! - There is no dead code, and no `lifetime`, `assume` or `expect` intrinsic.

mod address_spaces;
mod check;
mod constructors;
pub mod dead_code;
pub mod edit;
mod expand;
mod float_mode;
mod flow;
mod generic;
mod inline;
mod lifetimes;
mod passes;
mod quads;
pub mod simplify;
mod splice;
mod survey;
mod tail_calls;
mod unused;
mod variadic;
mod work;

pub use check::check_prepared;
pub use constructors::lower_constructors;
pub use float_mode::mark_followers as mark_float_mode_followers;
pub use flow::tidy;
pub use generic::expand_generic_intrinsics;
pub use inline::{CallSite, CleanUp, inline_always, inline_where};
pub use passes::{
    expand_block_memory, expand_operations, fold, note_lifetimes, settle_quads, shape_cfg,
    share_stack_slots,
};
pub use survey::Contents;
pub use tail_calls::loop_cycles as loop_tail_calls;
pub use unused::remove_unused_functions;
pub use variadic::expand_variadics;
pub use work::{Fired, Work};
