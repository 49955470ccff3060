//! What a runtime prepares for a launch: buffers, LDS offsets, the kernel argument segment with
//! its hidden arguments, the dispatch packet and the queue.

use wavec_target::Generation;

use crate::expect::Buffers;
use crate::launch::{Argument, Launch};
use crate::memory::{Bytes, Memory, PRIVATE_APERTURE, SHARED_APERTURE, Slot};
use crate::resource::bind;

/// The argument segment is readable up to a multiple of this, as a runtime's allocation is.
const KERNARG_GRANULE: usize = 64;
const MAX_KERNARG_BYTES: usize = 1 << 20;

/// The bytes of hidden arguments in code object versions 5 and 6.
pub const HIDDEN_BYTES: usize = 256;

/// The hidden arguments that get a value, with their offset and size in versions 5 and 6.
pub const HIDDEN_ARGUMENTS: [(&str, usize, usize); 17] = [
    ("hidden_block_count_x", 0, 4),
    ("hidden_block_count_y", 4, 4),
    ("hidden_block_count_z", 8, 4),
    ("hidden_group_size_x", 12, 2),
    ("hidden_group_size_y", 14, 2),
    ("hidden_group_size_z", 16, 2),
    ("hidden_remainder_x", 18, 2),
    ("hidden_remainder_y", 20, 2),
    ("hidden_remainder_z", 22, 2),
    ("hidden_global_offset_x", 40, 8),
    ("hidden_global_offset_y", 48, 8),
    ("hidden_global_offset_z", 56, 8),
    ("hidden_grid_dims", 64, 2),
    ("hidden_dynamic_lds_size", 120, 4),
    ("hidden_private_base", 192, 4),
    ("hidden_shared_base", 196, 4),
    ("hidden_queue_ptr", 200, 8),
];

/// One argument's place in the argument segment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArgumentSlot {
    /// The metadata's `.value_kind`; a hidden argument's starts with `hidden_`.
    pub kind: String,
    pub offset: usize,
    pub size: usize,
}

impl ArgumentSlot {
    /// Whether the runtime fills it, and not the launch.
    pub fn is_hidden(&self) -> bool {
        self.kind.starts_with("hidden_")
    }
}

/// What the runtime must know of a kernel.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub arguments: Vec<ArgumentSlot>,
    pub kernarg_bytes: usize,
    pub static_lds_bytes: u32,
    pub scratch_bytes: u32,
    pub descriptor_address: u64,
}

/// The addresses and sizes that a prepared launch hands to its waves.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dispatch {
    pub kernarg: u64,
    pub packet: u64,
    pub queue: u64,
    pub lds_bytes: u32,
}

impl Dispatch {
    /// Maps everything that `launch` needs into `memory`.
    pub fn prepare(
        memory: &mut Memory,
        launch: &Launch,
        interface: &Interface,
        generation: Generation,
    ) -> Result<Self, String> {
        launch.validate()?;
        if interface.kernarg_bytes > MAX_KERNARG_BYTES {
            return Err(format!(
                "the kernel asks for {} bytes of arguments",
                interface.kernarg_bytes
            ));
        }
        let (hidden, explicit): (Vec<_>, Vec<_>) =
            interface.arguments.iter().partition(|slot| slot.is_hidden());
        if explicit.len() != launch.args.len() {
            return Err(format!(
                "the kernel takes {} arguments, the launch gives {}",
                explicit.len(),
                launch.args.len()
            ));
        }
        let mut kernarg =
            Bytes::uninitialised(interface.kernarg_bytes.max(1).next_multiple_of(KERNARG_GRANULE));
        let mut put = |slot: &ArgumentSlot, bytes: &[u8]| {
            let fits = slot
                .offset
                .checked_add(slot.size)
                .is_some_and(|end| end <= interface.kernarg_bytes);
            let written = fits.then(|| {
                let mut padded = bytes.to_vec();
                padded.resize(slot.size, 0);
                kernarg.write_slice(slot.offset as u64, &padded)
            });
            written.flatten().ok_or_else(|| {
                format!("the argument at offset {} lies outside the segment", slot.offset)
            })
        };

        let mut lds_end = u64::from(interface.static_lds_bytes) + u64::from(launch.dynamic_lds);
        let arguments = launch.args.iter().zip(bind(memory, launch, generation)?);
        for (index, (slot, (argument, bound))) in explicit.into_iter().zip(arguments).enumerate() {
            let bytes = match argument {
                Argument::Local(size) => {
                    let offset = lds_end.next_multiple_of(16);
                    lds_end = offset + u64::from(*size);
                    (offset as u32).to_le_bytes().to_vec()
                }
                _ => bound,
            };
            if bytes.len() > slot.size {
                return Err(format!(
                    "argument {index} has {} bytes, the launch gives {}",
                    slot.size,
                    bytes.len()
                ));
            }
            put(slot, &bytes)?;
        }
        let lds_bytes = u32::try_from(lds_end)
            .map_err(|_| format!("no processor has {lds_end} bytes of LDS"))?;

        let queue = memory.map(Slot::Queue, queue());
        for slot in hidden {
            let value =
                hidden_value(&slot.kind, launch, lds_bytes - interface.static_lds_bytes, queue);
            put(slot, &value.to_le_bytes())?;
        }
        let kernarg = memory.map(Slot::Kernarg, kernarg);
        let packet = memory.map(Slot::Packet, packet(launch, interface, lds_bytes, kernarg));
        Ok(Self { kernarg, packet, queue, lds_bytes })
    }

    /// Takes the launch's buffers out of `memory`.
    pub fn collect(memory: &mut Memory, launch: &Launch) -> Buffers {
        Buffers(
            (0..launch.buffers().count())
                .map(|index| memory.unmap(Slot::Argument(index)))
                .collect(),
        )
    }
}

/// Offsets and remainders are zero, and so is the address of every service that is not offered.
fn hidden_value(kind: &str, launch: &Launch, dynamic_lds: u32, queue: u64) -> u64 {
    let value = match kind {
        "hidden_block_count_x" => launch.groups[0],
        "hidden_block_count_y" => launch.groups[1],
        "hidden_block_count_z" => launch.groups[2],
        "hidden_group_size_x" => launch.group_size[0],
        "hidden_group_size_y" => launch.group_size[1],
        "hidden_group_size_z" => launch.group_size[2],
        "hidden_grid_dims" => launch.dimensions(),
        "hidden_dynamic_lds_size" => dynamic_lds,
        "hidden_private_base" => PRIVATE_APERTURE,
        "hidden_shared_base" => SHARED_APERTURE,
        "hidden_queue_ptr" => return queue,
        _ => 0,
    };
    value.into()
}

/// An HSA kernel dispatch packet.
fn packet(launch: &Launch, interface: &Interface, lds_bytes: u32, kernarg: u64) -> Bytes {
    const DISPATCH_WITH_BARRIER_AND_SYSTEM_FENCES: u16 = 2 | 1 << 8 | 2 << 9 | 2 << 11;
    let [x, y, z] = launch.group_size.map(|size| size as u16);
    let halves = [DISPATCH_WITH_BARRIER_AND_SYSTEM_FENCES, launch.dimensions() as u16, x, y, z, 0];
    let mut data: Vec<u8> = halves.into_iter().flat_map(u16::to_le_bytes).collect();
    data.extend((0..3).flat_map(|d| (launch.groups[d] * launch.group_size[d]).to_le_bytes()));
    data.extend([interface.scratch_bytes, lds_bytes].into_iter().flat_map(u32::to_le_bytes));
    data.extend(
        [interface.descriptor_address, kernarg, 0, 0].into_iter().flat_map(u64::to_le_bytes),
    );
    Bytes::defined(data)
}

/// An `amd_queue_t`, of which kernels read only the apertures.
fn queue() -> Bytes {
    let mut data = vec![0; 256];
    data[0x40..0x44].copy_from_slice(&SHARED_APERTURE.to_le_bytes());
    data[0x44..0x48].copy_from_slice(&PRIVATE_APERTURE.to_le_bytes());
    Bytes::defined(data)
}
