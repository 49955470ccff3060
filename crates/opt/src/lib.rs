//! Passes on machine IR in SSA form.
//!
//! Internal to wavec: this interface may change in any release.

mod copies;
mod dead_code;
mod dpp;
mod lds_pairs;
mod uses;

use wavec_mir::Function;

/// Removes the copies, phis and instructions that selection made and nothing needs.
pub fn simplify(function: &mut Function) {
    copies::forward(function);
    dpp::fold(function);
    dead_code::remove(function);
}

pub fn pair_lds_accesses(function: &mut Function) {
    lds_pairs::merge(function);
}
