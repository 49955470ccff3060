//! Operations that become loops, or other code with branches, before lowering sees them.

mod atomics;
mod block_memory;
mod fat_pointers;
mod frozen;
mod image_atomics;
mod remainder;
mod special_registers;
mod stack;
mod waterfall;

pub use atomics::atomics;
pub use block_memory::{block_memory, is_block_memory};
pub use fat_pointers::{fat_pointers, is_fat};
pub use frozen::settle_frozen;
pub use image_atomics::image_atomics;
pub use remainder::float_remainders;
pub use special_registers::{is_special, special_registers};
pub use stack::dynamic_allocas;
pub use waterfall::{scalar_operands, waterfalls};
