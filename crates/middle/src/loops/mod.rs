//! Passes on loops. Each needs a normalised function.

mod hoist;
mod rotate;
mod strength;
mod unroll;

pub use hoist::hoist;
pub use rotate::rotate;
pub use strength::reduce_strength;
pub use unroll::Unroller;
