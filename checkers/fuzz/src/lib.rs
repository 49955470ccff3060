//! Tests a compiler against the IR interpreter: random programs, launches invented for real
//! kernels, and a shrinker for whatever disagrees.
//!
//! Internal to wavec: this interface may change in any release.

mod compare;
mod features;
mod generate;
mod invent;
mod random;
mod shrink;

pub use compare::{Compiler, Disagreement, Judge, Verdict, with_results};
pub use features::Features;
pub use generate::{Program, generate};
pub use invent::invent;
pub use shrink::shrink;
