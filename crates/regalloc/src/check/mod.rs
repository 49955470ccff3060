//! Symbolic checks of the allocator's work. They share no logic with it, not even liveness.

mod assignment;
mod copy;

pub use assignment::check_assignment;
pub use copy::check_copy;
