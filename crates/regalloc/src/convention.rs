//! The callee-saved registers, as the allocator's sets.

use wavec_mir::File;
use wavec_target::Bank;
use wavec_target::abi::{self, Conventions};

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

fn in_graphics(file: File) -> RegSet {
    if file == File::Scalar { RegSet(abi::GRAPHICS_CALLEE_SAVED) } else { callee_saved(file) }
}

/// What a function must leave as it found it.
pub fn kept_for_caller(conventions: Conventions, file: File) -> RegSet {
    if conventions.is_graphics { in_graphics(file) } else { callee_saved(file) }
}

/// What none of its calls changes.
pub fn kept_by_callees(conventions: Conventions, file: File) -> RegSet {
    match (conventions.calls_graphics, conventions.calls_others) {
        (true, true) => in_graphics(file) & callee_saved(file),
        (true, false) => in_graphics(file),
        (false, true) => callee_saved(file),
        (false, false) => kept_for_caller(conventions, file),
    }
}
