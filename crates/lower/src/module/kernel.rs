//! Where a kernel finds its arguments.

use wavec_ir::{Align, Function, Module};
use wavec_target::inputs::HIDDEN_BYTES;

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
        Self { explicit, hidden_offset, bytes: Align::new(4).round_up(end), align: align.bytes() }
    }
}
