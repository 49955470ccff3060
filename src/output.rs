//! What a compilation gives back.

use crate::{Dump, Limit, Pressure, Spill};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// The file that [`Options::file_type`](crate::Options::file_type) asked for.
    pub bytes: Vec<u8>,
    /// In the module's order.
    pub kernels: Vec<KernelUsage>,
    pub dumps: Vec<Dump>,
    pub warnings: Vec<String>,
    /// The work-items in a wave of this code: 32 or 64. Zero if no code was made.
    pub wave_size: u32,
}

/// What one kernel needs, with all that it calls.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelUsage {
    pub name: String,
    pub sgprs: u32,
    pub vgprs: u32,
    /// For each work-group, without the dynamic part.
    pub lds_bytes: u32,
    /// For each work-item.
    pub scratch_bytes: u32,
    /// Recursion may take the stack beyond `scratch_bytes`.
    pub dynamic_stack: bool,
    pub kernarg_bytes: u32,
    /// Values that did not fit the registers.
    pub sgpr_spills: u32,
    pub vgpr_spills: u32,
    /// The waves per SIMD that these resources allow.
    pub occupancy: u32,
    pub limited_by: Limit,
    /// For the kernel's own code, if [`Options::explain`](crate::Options::explain) is set.
    pub pressure: Vec<Pressure>,
    pub spills: Vec<Spill>,
}
