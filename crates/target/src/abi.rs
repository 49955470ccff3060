//! The registers of LLVM's calling convention for amdgcn. `inputs` has a kernel's.

use std::ops::Range;

use crate::{Bank, PhysReg, Subtarget};

/// The first of four, where scratch is not architected.
pub const SCRATCH_RESOURCE: PhysReg = PhysReg::sgpr(0);
pub const DISPATCH_POINTER: PhysReg = PhysReg::sgpr(4);
pub const QUEUE_POINTER: PhysReg = PhysReg::sgpr(6);
pub const HIDDEN_ARGUMENTS: PhysReg = PhysReg::sgpr(8);
pub const DISPATCH_ID: PhysReg = PhysReg::sgpr(10);
pub const GROUP_IDS: [PhysReg; 3] = [PhysReg::sgpr(12), PhysReg::sgpr(13), PhysReg::sgpr(14)];
/// Holds no argument of a tail call, and is not restored by the epilogue before it.
pub const TAIL_TARGET: PhysReg = PhysReg::sgpr(16);
pub const RETURN_ADDRESS: PhysReg = PhysReg::sgpr(30);
/// The end of the frame, where a callee finds its stack arguments.
pub const STACK_POINTER: PhysReg = PhysReg::sgpr(32);
pub const FRAME_POINTER: PhysReg = PhysReg::sgpr(33);
pub const STACK_ALIGNMENT: u32 = 16;

/// The three work-item ids, ten bits each.
pub const ITEM_IDS: PhysReg = PhysReg::vgpr(31);
/// A result comes back in as many VGPRs from v0 on.
pub const RESULT_DWORDS: u32 = 32;
/// Where a larger result goes: a hidden first argument.
pub const RESULT_ADDRESS: PhysReg = PhysReg::vgpr(0);

/// The register of the argument dword that follows `earlier` ones in VGPRs, if one is left.
pub fn vector_argument(earlier: u32) -> Option<PhysReg> {
    (earlier < ITEM_IDS.index()).then(|| PhysReg::vgpr(earlier))
}

/// The same for `inreg` arguments, which go around the registers of the dispatch's inputs.
pub fn scalar_argument(earlier: u32, subtarget: &Subtarget) -> Option<PhysReg> {
    const FREE: [Range<u32>; 2] = [0..4, 16..30];
    let resource = if subtarget.has_architected_scratch() { 0 } else { 4 };
    FREE.into_iter().flatten().nth((resource + earlier) as usize).map(PhysReg::sgpr)
}

/// A bit for each register that a callee must leave as it found it, apart from the stack and frame
/// pointers. They alternate with the others in stripes of eight, so that a small function has some
/// of each.
pub const fn callee_saved(bank: Bank) -> [u64; 4] {
    const EVEN_STRIPES: u64 = 0x00ff_00ff_00ff_00ff;
    const ODD_STRIPES: u64 = !EVEN_STRIPES;
    match bank {
        // s34 to s39, the stripes from s48 on, and s96 to s105.
        Bank::Scalar => [0x3f << 34 | EVEN_STRIPES << 48, EVEN_STRIPES >> 32 | 0x3ff << 32, 0, 0],
        // The stripes from v40 on.
        Bank::Vector => [ODD_STRIPES << 32, ODD_STRIPES, ODD_STRIPES, ODD_STRIPES],
        // From a32 on.
        Bank::Accumulator => [u64::MAX << 32, u64::MAX, u64::MAX, u64::MAX],
    }
}

/// `amdgpu_gfx` passes no inputs of a dispatch, and has these registers for arguments.
pub const GRAPHICS_SGPRS: Range<u32> = 4..30;
pub const GRAPHICS_VGPRS: Range<u32> = 0..32;
/// Its callee-saved SGPRs: s4 to s31, and s64 to s105. The vector registers are the usual ones.
pub const GRAPHICS_CALLEE_SAVED: [u64; 4] = [0xffff_fff0, (1 << 42) - 1, 0, 0];

/// Which of the two calling conventions a function has to do with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conventions {
    pub is_graphics: bool,
    pub calls_graphics: bool,
    pub calls_others: bool,
}
