//! The callee-saved registers, as the allocator's sets.

use wavec_mir::File;
use wavec_target::{Bank, abi};

use crate::regset::RegSet;

pub fn callee_saved(file: File) -> RegSet {
    match file {
        File::Scalar => RegSet(abi::callee_saved(Bank::Scalar)),
        File::Vector => RegSet(abi::callee_saved(Bank::Vector)),
        File::Accumulator => RegSet(abi::callee_saved(Bank::Accumulator)),
        // As many as one stripe holds. Those that cross a call are given callee-saved VGPRs in the end.
        File::LinearVector => RegSet::below(8),
    }
}
