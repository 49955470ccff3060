//! Passes on machine IR in SSA form.
//!
//! Internal to wavec: this interface may change in any release.

mod copies;
mod dead_code;
mod dpp;
mod edge_copies;
mod invariants;
mod lds_limit;
mod lds_pairs;
mod operand_rules;
mod parts;
mod sdwa;
mod uses;

use wavec_mir::Function;

pub use lds_limit::set_lds_limit;
pub use operand_rules::obey_operand_rules;

/// Removes the copies, phis and instructions that selection made and nothing needs.
pub fn simplify(function: &mut Function) {
    copies::forward(function);
    dpp::fold(function);
    sdwa::fold(function);
    dead_code::remove(function);
}

/// Rearranges what is read where, so that allocation needs fewer copies and puts them in cheaper
/// places.
pub fn spare_copies(function: &mut Function) {
    invariants::hoist(function);
    edge_copies::hoist(function);
    parts::read_in_tuples(function);
}

pub fn pair_lds_accesses(function: &mut Function) {
    lds_pairs::merge(function);
}
