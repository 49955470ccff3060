//! Operations that become loops, or other code with branches, before lowering sees them.

mod atomics;
mod block_memory;
mod frozen;
mod remainder;
mod waterfall;

pub use atomics::atomics;
pub use block_memory::{block_memory, is_block_memory};
pub use frozen::settle_frozen;
pub use remainder::float_remainders;
pub use waterfall::{scalar_operands, waterfalls};
