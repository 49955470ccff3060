//! What a compilation gives back.

use crate::{Dump, Limit, Pressure, Spill};

/// A compiled module, and what is known about it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// The file that [`Options::file_type`](crate::Options::file_type) asked for.
    pub bytes: Vec<u8>,
    /// In the module's order.
    pub kernels: Vec<KernelUsage>,
    /// What [`Options::dumps`](crate::Options::dumps) asked for.
    pub dumps: Vec<Dump>,
    /// Requests that were not met as given, such as a register cap that is too low.
    pub warnings: Vec<String>,
    /// The work-items in a wave of this code: 32 or 64. Zero if no code was made.
    pub wave_size: u32,
}

/// What one kernel needs, with all that it calls.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelUsage {
    /// The kernel's symbol.
    pub name: String,
    /// Scalar registers for each wave.
    pub sgprs: u32,
    /// Vector registers for each work-item.
    pub vgprs: u32,
    /// For each work-group, without the dynamic part.
    pub lds_bytes: u32,
    /// For each work-item.
    pub scratch_bytes: u32,
    /// Recursion may take the stack beyond `scratch_bytes`.
    pub dynamic_stack: bool,
    /// The argument segment, with any hidden arguments.
    pub kernarg_bytes: u32,
    /// Values that did not fit the scalar registers.
    pub sgpr_spills: u32,
    /// The same for vector registers.
    pub vgpr_spills: u32,
    /// The waves per SIMD that these resources allow.
    pub occupancy: u32,
    /// The resource that sets `occupancy`.
    pub limited_by: Limit,
    /// For the kernel's own code, if [`Options::explain`](crate::Options::explain) is set.
    pub pressure: Vec<Pressure>,
    /// Each value that left its register, under the same condition.
    pub spills: Vec<Spill>,
    /// The kernel's requests for tuning that have no effect, under the same condition.
    pub unused_hints: Vec<&'static str>,
}
