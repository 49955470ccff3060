//! Operations that become loops, or other code with branches, before lowering sees them.

mod atomics;
mod block_memory;
mod frozen;
mod remainder;
mod waterfall;
mod wave_atomics;

pub use atomics::atomics;
pub use block_memory::{block_memory, is_block_memory};
pub use frozen::settle_frozen;
pub use remainder::float_remainders;
pub use waterfall::{scalar_operands, waterfalls};
pub use wave_atomics::wave_atomics;
use wavec_ir::{Builder, Value};

/// Builds `do { state = body(state) } while (again)`. `body` returns the next state and `again`, and
/// this returns the last state.
fn repeat<const N: usize>(
    b: &mut Builder,
    initial: [Value; N],
    body: impl FnOnce(&mut Builder, [Value; N]) -> ([Value; N], Value),
) -> [Value; N] {
    let (before, header) = (b.block(), b.add_block());
    b.br(header);
    b.switch_to(header);
    let phis = initial.map(|value| b.phi(b.type_of(value), &[(value, before)]));
    let (next, again) = body(b, phis);
    let (latch, after) = (b.block(), b.add_block());
    phis.into_iter().zip(next).for_each(|(phi, value)| b.add_incoming(phi, value, latch));
    b.cond_br(again, header, after);
    b.switch_to(after);
    next
}

/// Builds `if condition { arm(true) } else { arm(false) }`, and merges the arms' values.
fn choose(
    b: &mut Builder,
    condition: Value,
    mut arm: impl FnMut(&mut Builder, bool) -> Option<Value>,
) -> Option<Value> {
    let [if_true, if_false, after] = [(); 3].map(|()| b.add_block());
    b.cond_br(condition, if_true, if_false);
    let mut incoming = Vec::new();
    for (block, is_true) in [(if_true, true), (if_false, false)] {
        b.switch_to(block);
        incoming.extend(arm(b, is_true).map(|value| (value, b.block())));
        b.br(after);
    }
    b.switch_to(after);
    incoming.first().map(|&(value, _)| b.phi(b.type_of(value), &incoming))
}
