//! The selection DAG: nodes, `get_node`, known bits, combines and dumps.
//!
//! Internal to wavec: this interface may change in any release.

mod address;
mod builder;
mod cfg;
mod combine;
mod dag;
pub mod dump;
mod float_mode;
mod fold;
mod graph;
mod interface;
mod known;
mod op;
mod payload;
mod rebuild;
mod rule;
mod target_rules;
mod types;
mod usage;

pub use builder::{Operand, Operands, float_bits, float_value};
pub use cfg::{Block, BlockId, Cfg, Exit, Loop};
pub use combine::combine;
pub use dag::{Dag, Legaliser};
pub use float_mode::{Denormals, FloatMode};
pub use graph::{Graph, Node, Value};
pub use interface::{Interface, Place, Site};
pub use known::Known;
pub use op::Op;
pub use payload::{AtomicOp, Divergence, Machine, Memory};
pub use rebuild::{Rebuilder, Visit};
pub use target_rules::TargetRules;
pub use types::{Flags, Ty, low_bits, sign_extend};
pub use usage::Usage;
