//! Passes on the control-flow graph.

mod close_loops;
mod endless;
mod exits;
mod irreducible;
mod loop_shape;
mod switches;
mod tidy;

pub use exits::unify as unify_exits;
pub use tidy::tidy;
use wavec_ir::analysis::Flow;
use wavec_ir::{FuncId, Module};

pub const MAX_ROUNDS: u32 = 4;

/// Gives a function the graph and the loop-closed values that the crate promises.
pub fn normalize(module: &mut Module, id: FuncId) -> Flow {
    // Phis that lost edges may be down to one value, which may decide more branches.
    let mut rounds = 0;
    while tidy(module, id) {
        rounds += 1;
        if rounds == MAX_ROUNDS {
            break;
        }
        crate::simplify::run(module, id);
        crate::dead_code::remove(&mut module[id]);
    }
    tidy::hide_constant_conditions(module, id);
    switches::lower(module, id);
    exits::unify(module, id);
    let mut flow = Flow::new(&module[id]);
    if !flow.loops.is_reducible() {
        irreducible::add_dispatch_headers(module, id);
        switches::lower(module, id);
        flow = Flow::new(&module[id]);
    }
    if loop_shape::add_preheaders_and_latches(&mut module[id], &flow) {
        flow = Flow::new(&module[id]);
    }
    if endless::add_exits(module, id, &flow) {
        tidy::hide_constant_conditions(module, id);
        exits::unify(module, id);
        flow = Flow::new(&module[id]);
    }
    close_loops::close(&mut module[id], &flow);
    flow
}
