//! LLVM IR for the amdgcn target: the data model, readers, a linker, a printer, a verifier, a builder and
//! analyses. This crate is internal to wavec and has no stable interface.
//!
//! A [`Module`] owns interned [`Types`] and [`Constants`], [`Global`]s and [`Function`]s. A function
//! owns arenas of instructions and blocks. Everything is named by a 32-bit id, and there are no use
//! lists: passes sweep. [`Op`] documents each instruction's operands.

#[macro_use]
mod id;

pub mod analysis;
mod apart;
mod attributes;
mod bitcode;
mod builder;
mod constant;
mod error;
mod function;
mod ignored;
pub mod image;
mod inst;
mod intrinsic;
mod lines;
mod link;
mod module;
mod outline;
mod printer;
mod reader;
mod source;
mod target;
mod types;
mod verify;

pub use apart::{Reworked, Workbench};
pub use attributes::*;
pub use bitcode::{Bitcode, Wanted, is_bitcode};
pub use builder::Builder;
pub use constant::*;
pub use error::*;
pub use function::*;
pub use ignored::{IGNORED, Remark};
pub use inst::*;
pub use intrinsic::*;
pub use lines::*;
pub use link::{Unit, link};
pub use module::*;
pub use outline::Outline;
pub use reader::{MAX_INPUT_BYTES, check_size, decode_text, parse, parse_file};
pub use source::Source;
pub use target::{TripleProcessor, read_triple};
pub use types::*;
pub use verify::{verify, verify_function, verify_tables};
