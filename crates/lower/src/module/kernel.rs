//! Where a kernel finds its arguments, and what its registers hold when it starts.

use wavec_ir::{Align, Function, Module, ParamFlags};
use wavec_target::inputs::{HIDDEN_BYTES, Inputs as Enabled, MAX_USER_SGPRS};
use wavec_target::{PhysReg, Subtarget};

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
    /// How many of the first arguments ask to be preloaded.
    in_registers: usize,
}

impl KernelArguments {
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
                (hidden_offset.saturating_add(HIDDEN_BYTES.into()), align.max(Align::new(8)));
        }
        let asks = |param: &&wavec_ir::Param| {
            param.attrs.flags.contains(ParamFlags::INREG)
                && param.attrs.byref.is_none()
                && module.types.bits(param.ty) != 0
        };
        let in_registers = kernel.params.iter().take_while(asks).count();
        let bytes = Align::new(4).round_up(end);
        Self { explicit, hidden_offset, bytes, align: align.bytes(), in_registers }
    }
}

/// What a kernel's descriptor asks to have in registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct InitialRegisters {
    pub enabled: Enabled,
    /// The start of the argument segment, which follows the other user SGPRs.
    pub preloaded_dwords: u32,
}

impl InitialRegisters {
    pub fn new(inputs: Inputs, arguments: &KernelArguments, subtarget: &Subtarget) -> Self {
        let always = if arguments.bytes > 0 { Inputs::KERNARG_POINTER } else { Inputs::empty() };
        let mut enabled: Enabled =
            (inputs | always | Inputs::GROUP_X).iter().map(Inputs::in_descriptor).collect();
        // Only allocation knows whether there is a frame, and by then the registers are placed.
        enabled.set(Enabled::PRIVATE_SEGMENT_BUFFER, !subtarget.has_architected_scratch());
        let room = u64::from(MAX_USER_SGPRS - enabled.user_input_sgprs());
        let preloaded = arguments.explicit[..arguments.in_registers]
            .iter()
            .map(|&(offset, size)| offset.saturating_add(size).div_ceil(4))
            .take_while(|&end| end <= room && subtarget.has_kernarg_preload());
        Self { enabled, preloaded_dwords: preloaded.last().unwrap_or(0) as u32 }
    }

    /// The first register of `input`, once that is enabled.
    pub fn place(self, input: Enabled, subtarget: &Subtarget) -> PhysReg {
        (self.enabled | input).register(input, self.preloaded_dwords, subtarget)
    }
}
