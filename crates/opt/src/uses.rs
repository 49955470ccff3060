//! How often each temporary is read.

use wavec_mir::{Function, Operand};

pub fn count_uses(function: &Function) -> Vec<u32> {
    let mut uses = vec![0; function.temps.len()];
    let sources = function.blocks.iter().flat_map(|block| &block.insts).flat_map(|inst| &inst.srcs);
    sources.filter_map(Operand::temp).for_each(|temp| uses[temp.index()] += 1);
    uses
}
