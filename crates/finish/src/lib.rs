//! Everything after register allocation: the last passes, encoding, and the code object.
//!
//! The passes need every operand in a register, and no pseudo-instruction but `p_startpgm`,
//! branches, fences, scheduling barriers, symbol addresses, indexed moves, traps, calls, returns and inline
//! assembly. They keep only the linear CFG. They leave real instructions and `p_inline_asm`.
//!
//! Internal to wavec: this interface may change in any release.

mod branches;
mod dataflow;
mod edits;
mod emit;
mod endings;
mod forced_waits;
mod hazards;
mod indexed_moves;
mod inline_asm;
mod interpolation;
mod memory_model;
mod object;
pub mod peephole;
mod prologue;
mod pseudos;
mod registers;
mod traps;
mod waits;

pub use branches::run as place_branches;
pub use emit::{EmitError, Encoded, emit};
pub use forced_waits::run as force_waits;
pub use hazards::export_priority::run as set_export_priority;
pub use hazards::run as mend_hazards;
pub use hazards::shift_counts::run as move_shift_counts;
pub use indexed_moves::run as expand_indexed_moves;
pub use interpolation::run as round_interpolation;
pub use memory_model::run as order_memory;
pub use object::gather;
pub use prologue::scratch::run as set_up_scratch;
pub use pseudos::run as expand_pseudos;
pub use traps::run as guard_traps;
pub use waits::run as insert_waits;
