//! Where a kernel finds its arguments and its inputs.

use wavec_ir::{Align, Function, Module};
use wavec_target::Subtarget;

use super::Inputs;

/// The kernel-argument segment.
#[derive(Clone, Debug)]
pub struct KernelArguments {
    /// The offset and size of each explicit argument.
    pub explicit: Vec<(u64, u64)>,
    /// Where the hidden arguments start, if the kernel has them.
    pub hidden_offset: u64,
    pub bytes: u64,
    pub align: u64,
}

impl KernelArguments {
    const HIDDEN_BYTES: u64 = 256;

    pub fn new(module: &Module, kernel: &Function, inputs: Inputs) -> Self {
        let (mut end, mut align) = (0, Align::new(4));
        let place = |param: &wavec_ir::Param| {
            let ty = param.attrs.byref.unwrap_or(param.ty);
            let own = param.attrs.byref.and(param.attrs.align).unwrap_or(module.types.align(ty));
            let (offset, size) = (own.round_up(end), module.types.alloc_size(ty));
            (end, align) = (offset.saturating_add(size), align.max(own));
            (offset, size)
        };
        let explicit = kernel.params.iter().map(place).collect();
        let hidden_offset = Align::new(8).round_up(end);
        if inputs.contains(Inputs::HIDDEN_ARGUMENTS) {
            (end, align) =
                (hidden_offset.saturating_add(Self::HIDDEN_BYTES), align.max(Align::new(8)));
        }
        Self { explicit, hidden_offset, bytes: Align::new(4).round_up(end), align: align.bytes() }
    }
}

/// The SGPRs that the hardware fills before a kernel starts.
#[derive(Clone, Copy, Debug)]
pub struct KernelRegisters {
    /// What the descriptor must ask for.
    pub enabled: Inputs,
    pub user_sgprs: u32,
    pub initial_sgprs: u32,
}

impl KernelRegisters {
    const USER_INPUTS: [Inputs; 4] = [
        Inputs::DISPATCH_POINTER,
        Inputs::QUEUE_POINTER,
        Inputs::KERNARG_POINTER,
        Inputs::DISPATCH_ID,
    ];

    pub fn new(subtarget: &Subtarget, inputs: Inputs, arguments: &KernelArguments) -> Self {
        let mut enabled = inputs | Inputs::GROUP_X;
        if arguments.bytes > 0 {
            enabled |= Inputs::KERNARG_POINTER;
        }
        let count =
            |inputs: &[Inputs]| inputs.iter().filter(|&&it| enabled.contains(it)).count() as u32;
        let (mut user_sgprs, system_sgprs) =
            (2 * count(&Self::USER_INPUTS), count(&Inputs::GROUPS));
        if subtarget.has_sgpr_init_bug() {
            user_sgprs = user_sgprs.max(16 - system_sgprs);
        }
        Self { enabled, user_sgprs, initial_sgprs: user_sgprs + system_sgprs }
    }

    /// The first SGPR of an enabled pointer or work-group id.
    pub(crate) fn sgpr(&self, input: Inputs) -> u32 {
        let before = |all: &[Inputs]| {
            let earlier = all.iter().take_while(|&&it| it != input);
            earlier.filter(|&&it| self.enabled.contains(it)).count() as u32
        };
        match Inputs::GROUPS.contains(&input) {
            true => self.user_sgprs + before(&Inputs::GROUPS),
            false => 2 * before(&Self::USER_INPUTS),
        }
    }
}
