//! Lowerings of the operations that no instruction does.

pub(crate) mod conversion;
pub(crate) mod division;
pub(crate) mod doubles;
pub(crate) mod float_division;
pub(crate) mod halves;
pub(crate) mod math;
pub(crate) mod offsets;
pub(crate) mod widened;
