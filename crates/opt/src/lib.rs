//! Passes on machine IR in SSA form.
//!
//! Internal to wavec: this interface may change in any release.

mod constants;
mod copies;
mod dead_code;
mod dpp;
mod edge_copies;
mod invariants;
mod lds_limit;
mod lds_pairs;
mod live_lanes;
mod operand_rules;
mod parts;
mod sdwa;
mod uses;

pub use constants::share as share_constants;
pub use copies::forward as forward_copies;
pub use dead_code::remove as remove_dead_code;
pub use dpp::fold as fold_dpp;
pub use edge_copies::hoist as hoist_edge_copies;
pub use invariants::hoist as hoist_invariant_moves;
pub use lds_limit::set_lds_limit;
pub use lds_pairs::merge as pair_lds_accesses;
pub use live_lanes::track as track_live_lanes;
pub use operand_rules::obey_operand_rules;
pub use parts::read_in_tuples;
pub use sdwa::fold as fold_sdwa;
