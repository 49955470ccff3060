//! What a kernel or shader does before its own code.

pub mod preload;
pub mod scratch;
mod shader;
