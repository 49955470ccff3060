//! Facts about a function. Each is computed whole, and is stale once the function changes.

pub mod alias;
mod cfg;
mod dominators;
pub mod induction;
pub mod linear;
mod loops;
mod order;
mod uniformity;

pub use alias::{Object, underlying_object};
pub use cfg::{Cfg, Lists};
pub use dominators::DomTree;
pub use loops::{Loop, LoopId, Loops};
pub use order::BlockOrder;
pub use uniformity::Uniformity;

/// The graph, its dominators and its loops.
#[derive(Clone, Debug)]
pub struct Flow {
    pub cfg: Cfg,
    pub dominators: DomTree,
    pub loops: Loops,
}

impl Flow {
    pub fn new(function: &crate::Function) -> Self {
        let cfg = Cfg::new(function);
        let dominators = DomTree::new(&cfg);
        let loops = Loops::new(function, &cfg, &dominators);
        Flow { cfg, dominators, loops }
    }
}
