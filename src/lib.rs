//! Compiles LLVM IR to AMD GPU code objects, without LLVM.
//!
//! ```
//! let module = wavec::parse(
//!     "define amdgpu_kernel void @answer(ptr addrspace(1) %out) {
//!        store i32 42, ptr addrspace(1) %out
//!        ret void
//!      }",
//! )?;
//! let output = wavec::compile(&module, &wavec::Options::new("gfx1100"))?;
//! assert!(output.bytes.starts_with(b"\x7fELF"));
//! assert_eq!(output.kernels[0].name, "answer");
//! # Ok::<(), wavec::Error>(())
//! ```
//!
//! No input makes the library print, exit or unwind into its caller: every fault is an [`Error`].

#![warn(missing_docs)]

pub mod assembler;
mod code_object;
mod compiler;
mod dumps;
mod error;
mod linker;
mod options;
mod output;
mod passes;
mod pipeline;
mod report;
mod runner;
mod single_pass;
mod subtarget;

pub use compiler::{Compiler, compile, compile_text, parse};
pub use dumps::{DagFormat, DagStage, Dump, DumpOptions, dump_page};
pub use error::Error;
pub use linker::Linker;
pub use options::{FileType, Options};
pub use output::{KernelUsage, Output};
pub use passes::{Pass, passes};
pub use report::{Limit, Origin, Pressure, Spill};
pub use single_pass::run_pass;
pub use subtarget::processors;

/// The text in a file as an editor or a shell saved it: UTF-8, or UTF-16 with a byte-order mark.
/// For bitcode it is the listing that positions in errors and reports refer to.
///
/// ```
/// assert_eq!(wavec::decode_text(b"\xff\xfeo\0k\0"), "ok");
/// ```
pub fn decode_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    match wavec_ir::decode_text(bytes) {
        std::borrow::Cow::Borrowed(text) => String::from_utf8_lossy(text),
        std::borrow::Cow::Owned(text) => String::from_utf8_lossy(&text).into_owned().into(),
    }
}

/// IR modules, and the builder that makes them without text.
///
/// [`Builder`](ir::Builder)'s methods, and printing a [`Module`](ir::Module), are stable. The fields
/// and other methods of modules and functions are not.
pub mod ir {
    pub use wavec_ir::{
        AddrSpace, Align, BinaryOp, Block, Builder, CastOp, Flags, FloatPredicate, FuncId,
        IntPredicate, Intrinsic, MemAccess, MemFlags, Module, Ordering, RmwOp, Scope, Type, Value,
    };
}
