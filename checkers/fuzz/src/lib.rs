//! Tests a compiler against the IR interpreter: random programs, launches invented for real
//! kernels and shaders, and a shrinker for whatever disagrees.
//!
//! Internal to wavec: this interface may change in any release.

mod compare;
mod discover;
mod features;
mod generate;
mod invent;
mod invent_shader;
mod pixels;
mod random;
mod scene;
mod shrink;

pub use compare::{Compiler, Coverage, Disagreement, Judge, Verdict, with_results};
pub use features::Features;
pub use generate::{Program, generate, generate_unoptimised};
pub use invent::invent;
pub use invent_shader::invent_for_shader;
pub use pixels::generate_pixel_shader;
pub use shrink::shrink;
