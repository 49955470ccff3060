//! Compiles LLVM IR to AMD GPU code objects, without LLVM.

pub mod emit;
