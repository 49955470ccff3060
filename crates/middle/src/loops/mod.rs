//! Passes on loops. Each needs a normalised function.

mod hoist;
mod overlap;
mod rotate;
mod strength;
mod trips;
mod unroll;
mod unswitch;

pub use hoist::hoist;
pub use overlap::overlap_trips;
pub use rotate::rotate;
pub use strength::reduce_strength;
pub use unroll::Unroller;
pub use unswitch::unswitch;
