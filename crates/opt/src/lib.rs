//! Passes on machine IR in SSA form.
//!
//! Internal to wavec: this interface may change in any release.

mod copies;
mod dead_code;

use wavec_mir::Function;

/// Removes the copies, phis and instructions that selection made and nothing needs.
pub fn simplify(function: &mut Function) {
    copies::forward(function);
    dead_code::remove(function);
}
