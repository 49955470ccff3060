//! Lets a kernel whose occupancy its VGPRs limit give them back before its last stores finish.

use wavec_mir::{Function, FunctionKind, Inst};
use wavec_target::{Flags, Format, Unit, op};

use crate::registers::Usage;

pub const MSG_DEALLOC_VGPRS: u16 = 3;

pub fn run(function: &mut Function) {
    let subtarget = function.subtarget;
    if function.kind != FunctionKind::Kernel
        || function.shader.is_some()
        || !subtarget.can_release_vgprs()
    {
        return;
    }
    let mut has_stores = false;
    for inst in function.blocks.iter().flat_map(|block| &block.insts) {
        let info = inst.opcode.info();
        let stores = info.unit == Unit::Vmem && info.has(Flags::STORES);
        // The message also frees the wave's scratch, which a store may still be writing.
        let is_opaque = matches!(inst.opcode, op::S_SWAPPC_B64 | op::P_INLINE_ASM);
        if is_opaque || stores && matches!(info.format, Format::Scratch | Format::Flat) {
            return;
        }
        has_stores |= stores;
    }
    if !has_stores
        || subtarget.occupancy_with_vgprs(Usage::of(function).vgprs) == subtarget.max_waves()
    {
        return;
    }
    for block in &mut function.blocks {
        if let Some(end) = block.insts.pop_if(|inst| inst.opcode == op::S_ENDPGM) {
            let release = Inst::with_imm(op::S_SENDMSG, MSG_DEALLOC_VGPRS);
            block.insts.push(Inst { loc: end.loc, ..release });
            block.insts.push(end);
        }
    }
}
