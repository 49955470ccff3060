//! Keeps allocas in SSA values.
//!
//! An alloca whose address is only offset, loaded from and stored to is cut into *cells*, so that
//! every access covers whole cells. Each cell becomes a variable. If some index is not a constant,
//! the cells are of one size, and that access selects among them as among a vector's elements.
//!
//! Needs every block to be reachable.

mod cells;
mod copies;
mod rename;
mod uses;

pub use copies::split as split_copies;
use wavec_ir::analysis::{Cfg, DomTree};
use wavec_ir::{FuncId, Module};

/// Returns whether an alloca was promoted. Without `takes_indexed`, those with run-time indices stay.
pub fn run(module: &mut Module, id: FuncId, takes_indexed: bool) -> bool {
    let cfg = Cfg::new(&module[id]);
    let (mut candidates, pointers) = uses::find(module, &module[id], &cfg);
    let cells = cells::cut(&mut module.types, &mut candidates, &pointers, takes_indexed);
    if candidates.iter().all(|candidate| candidate.escapes) {
        return false;
    }
    rename::run(module, id, (&cfg, &DomTree::new(&cfg)), &candidates, &pointers, &cells);
    true
}
