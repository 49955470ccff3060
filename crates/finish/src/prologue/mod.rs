//! What a kernel does before its own code.

pub mod preload;
pub mod scratch;
