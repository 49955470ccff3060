//! Machine code: the encoder, decoder, printer and assembler, and code objects.
//!
//! Internal to wavec: this interface may change in any release.

pub mod asm;
mod code;
mod codec;
pub mod descriptor;
pub mod disassembly;
pub mod dwarf;
pub mod elf;
mod inst;
mod listing;
pub mod metadata;
pub mod module;
mod syntax;

pub use code::{BranchError, Code, CodeBuilder};
pub use codec::{Cause, DecodeError, EncodeError, Encoded, decode, encode, encode_dual};
pub use inst::{Decoded, Inst, Operand, Scattered, Slot};
pub use syntax::register_name;
