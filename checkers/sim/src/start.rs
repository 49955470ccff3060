//! Checks that a launch suits its kernel, and gives each wave the registers that the descriptor
//! asks for. Every other register stays undefined.

use wavec_device::dispatch::Dispatch;
use wavec_device::launch::Launch;
use wavec_device::low_mask;
use wavec_device::memory::{Bits, Memory};
use wavec_target::{Generation, PhysReg, Subtarget};

use crate::execute::SCRATCH_RESOURCE;
use crate::fault::{Fault, FaultKind};
use crate::object::{Descriptor, Kernel};
use crate::rules::{Rule, Rules};
use crate::wave::{UNDEFINED, Wave};

/// Preloading firmware skips the code that loads the arguments for firmware that does not.
pub const PRELOAD_ENTRY_OFFSET: u64 = 256;

/// The sizes in dwords of the seven kinds of user SGPR.
const USER_INPUT_DWORDS: [u32; 7] = [4, 2, 2, 2, 2, 2, 1];
const QUEUE_INPUT: u32 = 2;

/// What is wrong with a descriptor whatever the launch.
pub fn descriptor_fault(kernel: &Kernel, subtarget: &Subtarget, allowed: Rules) -> Option<Fault> {
    if let Some(problem) = descriptor_problem(kernel, subtarget) {
        return Some(Fault::new(FaultKind::Launch, problem));
    }
    // The field for a wave's scratch counts up to 8 MiB, or on gfx12 to 64 MiB, less one unit.
    let most = match subtarget.generation() {
        Generation::Gfx12 => (64 << 20) - 256,
        Generation::Gfx11 => (8 << 20) - 256,
        _ => (8 << 20) - 1024,
    };
    let bytes = u64::from(kernel.descriptor.scratch_bytes) * u64::from(subtarget.wave_size());
    (bytes > most && !allowed.contains(Rule::ScratchLimit)).then(|| {
        let message = format!("a wave needs {bytes} bytes of scratch, and can have {most}");
        Fault::new(FaultKind::Launch, message).breaking(Rule::ScratchLimit)
    })
}

/// Whether the kernel starts with the queue's address in `s[0:1]`.
pub fn starts_with_queue(kernel: &Kernel) -> bool {
    (0..=QUEUE_INPUT).find(|&input| kernel.descriptor.wants_user_input(input)) == Some(QUEUE_INPUT)
}

/// Up to gfx8, a kernel that traps must have asked for the queue's address in some way.
pub fn queue_for_trap(kernel: &Kernel, subtarget: &Subtarget, allowed: Rules) -> Result<(), Fault> {
    let has_queue = kernel.descriptor.wants_user_input(QUEUE_INPUT)
        || kernel.interface.arguments.iter().any(|slot| slot.kind == "hidden_queue_ptr");
    if has_queue || subtarget.generation() > Generation::Gfx8 || allowed.contains(Rule::TrapQueue) {
        return Ok(());
    }
    let message = "the trap handler needs the queue's address, which the kernel does not ask for";
    Err(Fault::new(FaultKind::Hazard, message).breaking(Rule::TrapQueue))
}

fn descriptor_problem(kernel: &Kernel, subtarget: &Subtarget) -> Option<String> {
    let descriptor = &kernel.descriptor;
    let inputs = (0..7)
        .filter(|&input| descriptor.wants_user_input(input))
        .map(|input| USER_INPUT_DWORDS[input as usize]);
    let needed = inputs.sum::<u32>() + descriptor.preloaded_dwords().len() as u32;
    let system = (0..3).filter(|&d| descriptor.wants_group_id(d)).count() as u32
        + u32::from(descriptor.wants_group_info());
    let user = descriptor.user_sgprs();
    Some(if !kernel.entry.is_multiple_of(256) {
        "the entry point is not at a multiple of 256".to_owned()
    } else if needed > user {
        format!("the descriptor enables {needed} user SGPRs but counts {user}")
    } else if subtarget.has_sgpr_init_bug() && user + system < 16 {
        format!(
            "this processor needs at least 16 initial SGPRs in wave32, the descriptor asks for {}",
            user + system
        )
    } else if matches!(subtarget.name(), "gfx802" | "gfx805") && descriptor.total_sgprs() != 96 {
        format!(
            "this processor needs exactly 96 SGPRs, the descriptor asks for {}",
            descriptor.total_sgprs()
        )
    } else if !descriptor.has_scratch()
        && (descriptor.scratch_bytes > 0 || descriptor.has_dynamic_stack())
    {
        "the descriptor has a scratch size but does not enable scratch".to_owned()
    } else if subtarget.has_architected_scratch()
        && (descriptor.wants_user_input(0) || descriptor.wants_user_input(5))
    {
        "the descriptor asks for scratch SGPRs that this processor does not have".to_owned()
    } else {
        return None;
    })
}

pub fn launch_problem(
    kernel: &Kernel,
    subtarget: &Subtarget,
    launch: &Launch,
    dispatch: &Dispatch,
) -> Option<String> {
    let items = launch.items_per_group();
    let vgprs = kernel.descriptor.total_vgprs(subtarget);
    Some(match (kernel.max_group_size, kernel.required_group_size) {
        (Some(most), _) if items > most => {
            format!("the kernel takes at most {most} work-items in a group, not {items}")
        }
        (_, Some(size)) if size != launch.group_size => {
            format!("the kernel needs a work-group size of {size:?}")
        }
        _ if dispatch.lds_bytes > subtarget.max_lds_bytes() => {
            format!(
                "{} bytes of LDS exceed the processor's {}",
                dispatch.lds_bytes,
                subtarget.max_lds_bytes()
            )
        }
        _ if subtarget.occupancy_with_vgprs(vgprs) < subtarget.min_occupancy(items) => {
            format!("a work-group of {items} work-items does not fit with {vgprs} VGPRs a wave")
        }
        _ => return None,
    })
}

/// What all the waves of a launch start from.
pub struct Starter<'a> {
    kernel: &'a Kernel,
    launch: &'a Launch,
    subtarget: Subtarget,
    user_sgprs: Vec<Bits>,
}

fn user_sgprs(descriptor: &Descriptor, dispatch: &Dispatch, memory: &mut Memory) -> Vec<Bits> {
    let values: [u128; 7] = [
        SCRATCH_RESOURCE,
        dispatch.packet.into(),
        dispatch.queue.into(),
        dispatch.kernarg.into(),
        0,
        0,
        descriptor.scratch_bytes.next_multiple_of(4).into(),
    ];
    let mut sgprs = Vec::new();
    for input in (0..7).filter(|&input| descriptor.wants_user_input(input as u32)) {
        sgprs.extend(
            (0..USER_INPUT_DWORDS[input])
                .map(|dword| Bits::known((values[input] >> (32 * dword)) as u64)),
        );
    }
    if let Some(kernarg) = memory.near(dispatch.kernarg) {
        sgprs.extend(
            descriptor
                .preloaded_dwords()
                .map(|dword| kernarg.bytes.read_padded(4 * u64::from(dword), 4)),
        );
    }
    sgprs.resize(descriptor.user_sgprs() as usize, UNDEFINED);
    sgprs
}

impl<'a> Starter<'a> {
    pub fn new(
        kernel: &'a Kernel,
        launch: &'a Launch,
        subtarget: Subtarget,
        dispatch: &Dispatch,
        memory: &mut Memory,
    ) -> Self {
        Self {
            kernel,
            launch,
            subtarget,
            user_sgprs: user_sgprs(&kernel.descriptor, dispatch, memory),
        }
    }

    fn wave_count(&self) -> u32 {
        self.launch.items_per_group().div_ceil(self.subtarget.wave_size())
    }

    pub fn group(&self, id: [u32; 3]) -> Vec<Wave> {
        (0..self.wave_count()).map(|index| self.wave(id, index)).collect()
    }

    fn wave(&self, group: [u32; 3], index: u32) -> Wave {
        let (descriptor, subtarget) = (&self.kernel.descriptor, &self.subtarget);
        let skipped =
            if descriptor.preloaded_dwords().is_empty() { 0 } else { PRELOAD_ENTRY_OFFSET };
        let (size, entry) = (subtarget.wave_size(), self.kernel.entry.wrapping_add(skipped));
        let mut wave = Wave::new(
            index,
            size as usize,
            descriptor.registers(subtarget),
            descriptor.mode(subtarget),
            entry,
        );
        let active = (self.launch.items_per_group() - index * size).min(size);
        wave.set_scalar(PhysReg::EXEC, 2, Bits::known(low_mask(active)));
        self.set_scalars(&mut wave, group);

        let dimensions = descriptor.item_id_dimensions();
        for lane in 0..active {
            let id = self.launch.item_id(index * size + lane).map(|id| Bits::known(id.into()));
            if subtarget.has_packed_work_item_ids() {
                let packed = (0..dimensions)
                    .fold(Bits::default(), |word, d| word.with_field(10 * d as u32, 10, id[d]));
                wave.set_dword(PhysReg::vgpr(0), 0, lane as usize, packed);
            } else {
                (0..dimensions)
                    .for_each(|d| wave.set_dword(PhysReg::vgpr(0), d as u32, lane as usize, id[d]));
            }
        }
        wave
    }

    fn set_scalars(&self, wave: &mut Wave, group: [u32; 3]) {
        let descriptor = &self.kernel.descriptor;
        let known = |value: u32| Bits::known(value.into());
        let mut sgprs = self.user_sgprs.clone();
        if self.subtarget.has_group_ids_in_ttmps() {
            let z = if descriptor.wants_group_id(2) { group[2] } else { 0 };
            wave.set_scalar(PhysReg::ttmp(9), 1, known(group[0]));
            wave.set_scalar(PhysReg::ttmp(8), 1, UNDEFINED.with_field(25, 5, known(wave.index)));
            wave.set_scalar(PhysReg::ttmp(7), 1, known(group[1] & 0xffff | z << 16));
        } else {
            sgprs.extend((0..3).filter(|&d| descriptor.wants_group_id(d)).map(|d| known(group[d])));
        }
        if descriptor.wants_group_info() {
            let first = u32::from(wave.index == 0) << 31;
            sgprs.push(known(first | wave.index << 20 | wave.index << 6 | self.wave_count()));
        }
        if descriptor.has_scratch() && !self.subtarget.has_architected_scratch() {
            // The wave's offset into the scratch resource.
            sgprs.push(known(0));
        }
        for (index, bits) in sgprs.into_iter().enumerate() {
            wave.set_scalar(PhysReg::sgpr(index as u32), 1, bits);
        }
    }
}
