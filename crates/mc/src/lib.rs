//! Machine code: the encoder, decoder, printer and assembler, and code objects.
//!
//! Internal to wavec: this interface may change in any release.

mod codec;
mod inst;
mod syntax;

pub use codec::{Cause, DecodeError, EncodeError, Encoded, decode, encode, encode_dual};
pub use inst::{Decoded, Inst, Operand, Slot};
