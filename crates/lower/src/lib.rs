//! From IR to DAGs that selection can match.
//!
//! Internal to wavec: this interface may change in any release.
//!
//! [`ModuleLayout`] settles what functions share. [`build`] then translates one function, making
//! its types legal as it goes, and [`legalise`] makes its operations legal by the action table.

mod actions;
mod custom;
mod module;
mod translate;

pub use actions::{legalise, legalise_from_now};
pub use module::{
    FunctionLayout, HiddenReads, InitialRegisters, Inputs, KernelArguments, ModuleLayout, Symbol,
    is_placed_by_driver,
};
pub use translate::{AsmConstraint, Liberties, build};
