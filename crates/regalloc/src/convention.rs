//! The registers of LLVM's calling convention.

use wavec_mir::File;
use wavec_target::PhysReg;

use crate::regset::RegSet;

pub const STACK_POINTER: PhysReg = PhysReg::sgpr(32);
pub const FRAME_POINTER: PhysReg = PhysReg::sgpr(33);
pub const STACK_ALIGNMENT: u32 = 16;

/// The registers that a callee must leave as it found them, apart from the stack and frame pointers.
/// They alternate with the others in stripes of eight, so that a small function has some of each.
pub fn callee_saved(file: File) -> RegSet {
    match file {
        File::Scalar => {
            let stripes = RegSet::repeating(0x00ff_00ff_00ff_00ff) & RegSet::range(48, 48);
            RegSet::range(34, 6) | stripes | RegSet::range(96, 10)
        }
        File::Vector => RegSet::repeating(0xff00_ff00_ff00_ff00) - RegSet::below(40),
        File::Accumulator => !RegSet::below(32),
        // As many as one stripe holds. Those that cross a call are given callee-saved VGPRs in the end.
        File::LinearVector => RegSet::below(8),
    }
}
