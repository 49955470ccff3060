//! The passes after allocation that only improve the code.

pub(crate) mod blocks;
mod clauses;
mod compares;
mod delays;
mod dual_issue;
mod edge_copies;
mod exec_writes;
pub(crate) mod release_vgprs;
mod shrink;
mod wide_moves;

pub use blocks::run as merge_blocks;
pub use clauses::run as mark_clauses;
pub use compares::run as fuse_compares;
pub use delays::run as hint_delays;
pub use dual_issue::run as pair_vopd;
pub use edge_copies::run as lift_edge_copies;
pub use exec_writes::run as remove_exec_writes;
pub use release_vgprs::run as release_vgprs;
pub use shrink::run as shrink;
pub use wide_moves::run as join_moves;
