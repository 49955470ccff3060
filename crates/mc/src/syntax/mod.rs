//! The assembly syntax of single instructions, as LLVM spells it.

mod immediate;
mod names;
mod order;
mod print;
