//! What the hardware and the runtime hand a kernel: initial registers and hidden arguments.

use std::ops::Range;

use crate::{PhysReg, Subtarget};

bitflags::bitflags! {
    /// The values that a kernel asks to find in registers, in the order in which they arrive.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Inputs: u16 {
        const PRIVATE_SEGMENT_BUFFER = 1;
        const DISPATCH_PTR = 1 << 1;
        const QUEUE_PTR = 1 << 2;
        const KERNARG_PTR = 1 << 3;
        const DISPATCH_ID = 1 << 4;
        const FLAT_SCRATCH_INIT = 1 << 5;
        const PRIVATE_SEGMENT_SIZE = 1 << 6;
        const GROUP_ID_X = 1 << 7;
        const GROUP_ID_Y = 1 << 8;
        const GROUP_ID_Z = 1 << 9;
        const GROUP_INFO = 1 << 10;
        /// The wave's offset in scratch, where the hardware does not add it.
        const SCRATCH_WAVE_OFFSET = 1 << 11;
        /// The id in x always arrives.
        const ITEM_ID_Y = 1 << 12;
        const ITEM_ID_Z = 1 << 13;
    }
}

/// The SGPRs of each user input, in order.
const USER_SIZES: [u32; 7] = [4, 2, 2, 2, 2, 2, 1];
const SYSTEM_IDS: Inputs = Inputs::from_bits_retain(0xf << 7);

impl Inputs {
    /// The SGPRs that the user inputs fill. Preloaded arguments follow them.
    pub fn user_input_sgprs(self) -> u32 {
        USER_SIZES
            .iter()
            .enumerate()
            .map(|(bit, size)| size * u32::from(self.bits() >> bit & 1))
            .sum()
    }

    /// The descriptor's user SGPR count: inputs, `preloaded` dwords of arguments, and padding.
    pub fn user_sgpr_count(self, preloaded: u32, subtarget: &Subtarget) -> u32 {
        let padded = 16 - (self & SYSTEM_IDS).bits().count_ones();
        (self.user_input_sgprs() + preloaded).max(if subtarget.has_sgpr_init_bug() {
            padded
        } else {
            0
        })
    }

    /// How many SGPRs hold something when the kernel starts.
    pub fn initial_sgprs(self, preloaded: u32, subtarget: &Subtarget) -> u32 {
        let system = self & (SYSTEM_IDS | Self::SCRATCH_WAVE_OFFSET);
        let in_sgprs =
            if subtarget.has_group_ids_in_ttmps() { 0 } else { system.bits().count_ones() };
        self.user_sgpr_count(preloaded, subtarget) + in_sgprs
    }

    /// The first SGPR of `input`, which is one scalar member of this set. With
    /// [`Subtarget::has_group_ids_in_ttmps`], y and z are the halves of ttmp7.
    pub fn register(self, input: Self, preloaded: u32, subtarget: &Subtarget) -> PhysReg {
        let before = self & Self::from_bits_retain(input.bits().wrapping_sub(1));
        match input {
            Self::GROUP_ID_X if subtarget.has_group_ids_in_ttmps() => PhysReg::ttmp(9),
            Self::GROUP_ID_Y | Self::GROUP_ID_Z if subtarget.has_group_ids_in_ttmps() => {
                PhysReg::ttmp(7)
            }
            _ if input.bits() < Self::GROUP_ID_X.bits() => PhysReg::sgpr(before.user_input_sgprs()),
            _ => PhysReg::sgpr(
                self.user_sgpr_count(preloaded, subtarget)
                    + (before & SYSTEM_IDS).bits().count_ones(),
            ),
        }
    }

    /// The highest dimension whose work-item id arrives, from 0 to 2.
    pub fn last_item_id(self) -> u32 {
        if self.contains(Self::ITEM_ID_Z) { 2 } else { self.contains(Self::ITEM_ID_Y).into() }
    }
}

/// The most user SGPRs, preloaded arguments included.
pub const MAX_USER_SGPRS: u32 = 16;

/// Firmware that preloads arguments starts a kernel this far past its entry.
pub const PRELOAD_ENTRY_BYTES: u32 = 256;

/// Where the hidden arguments have the high dwords of the apertures' bases.
pub const HIDDEN_PRIVATE_BASE: u32 = 192;
pub const HIDDEN_SHARED_BASE: u32 = 196;

/// The size of the block of hidden arguments, which follows the explicit ones at a multiple of 8.
pub const HIDDEN_BYTES: u32 = 256;

/// The hidden arguments of code object versions 5 and 6: name after `hidden_`, offset and size.
pub const HIDDEN_ARGUMENTS: [(&str, u32, u32); 23] = [
    ("block_count_x", 0, 4),
    ("block_count_y", 4, 4),
    ("block_count_z", 8, 4),
    ("group_size_x", 12, 2),
    ("group_size_y", 14, 2),
    ("group_size_z", 16, 2),
    ("remainder_x", 18, 2),
    ("remainder_y", 20, 2),
    ("remainder_z", 22, 2),
    ("global_offset_x", 40, 8),
    ("global_offset_y", 48, 8),
    ("global_offset_z", 56, 8),
    ("grid_dims", 64, 2),
    ("printf_buffer", 72, 8),
    ("hostcall_buffer", 80, 8),
    ("multigrid_sync_arg", 88, 8),
    ("heap_v1", 96, 8),
    ("default_queue", 104, 8),
    ("completion_action", 112, 8),
    ("dynamic_lds_size", 120, 4),
    ("private_base", HIDDEN_PRIVATE_BASE, 4),
    ("shared_base", HIDDEN_SHARED_BASE, 4),
    ("queue_ptr", 200, 8),
];

bitflags::bitflags! {
    /// The hidden arguments that a runtime sets up only on request: those after `grid_dims`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Services: u16 {
        const PRINTF_BUFFER = 1;
        const HOSTCALL_BUFFER = 1 << 1;
        const MULTIGRID_SYNC = 1 << 2;
        const HEAP = 1 << 3;
        const DEFAULT_QUEUE = 1 << 4;
        const COMPLETION_ACTION = 1 << 5;
        const DYNAMIC_LDS_SIZE = 1 << 6;
        /// For processors without aperture registers.
        const APERTURES = 3 << 7;
        const QUEUE_PTR = 1 << 9;
    }
}

/// How many hidden arguments every kernel with any has.
const ALWAYS: usize = 13;

impl Services {
    /// Those that have a byte in this range of the hidden arguments.
    pub fn within(bytes: Range<u64>) -> Self {
        let optional = HIDDEN_ARGUMENTS[ALWAYS..].iter().zip(0..);
        let touched = optional.filter(|&(&(_, offset, size), _)| {
            bytes.start < u64::from(offset + size) && u64::from(offset) < bytes.end
        });
        touched.map(|(_, bit)| Self::from_bits_retain(1 << bit)).collect()
    }

    /// The hidden arguments of a kernel that asks for these.
    pub fn hidden_arguments(self) -> impl Iterator<Item = (&'static str, u32, u32)> {
        let is_wanted =
            move |index: usize| index < ALWAYS || self.bits() >> (index - ALWAYS) & 1 != 0;
        HIDDEN_ARGUMENTS
            .into_iter()
            .enumerate()
            .filter(move |row| is_wanted(row.0))
            .map(|row| row.1)
    }
}
