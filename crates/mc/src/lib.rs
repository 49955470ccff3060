//! Machine code: the encoder, decoder, printer and assembler, and code objects.
//!
//! Internal to wavec: this interface may change in any release.

mod inst;

pub use inst::{Decoded, Inst, Operand};
