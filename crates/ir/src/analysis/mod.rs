//! Facts about a function. Each is computed whole, and is stale once the function changes.

mod cfg;
mod dominators;

pub use cfg::{Cfg, Lists};
pub use dominators::DomTree;
