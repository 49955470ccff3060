//! Ordering instructions: for latency before allocation, and for the hardware's rules after it.
//!
//! Internal to wavec: this interface may change in any release.

pub mod after;
pub mod before;
