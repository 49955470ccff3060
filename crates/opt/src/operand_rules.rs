//! Avoids the combinations of operands that encode, but that the hardware gets wrong.
//!
//! It runs once no pass will change an instruction's sources any more.

use wavec_mir::{Function, Inst, RegClass};
use wavec_target::{Flags, Type};

pub fn obey_operand_rules(function: &mut Function) {
    let Function { blocks, temps, subtarget, .. } = function;
    let insts = blocks.iter_mut().flat_map(|block| &mut block.insts);
    if subtarget.issues_wave_in_halves() {
        insts.for_each(|inst| keep_mask_off_scalars(inst, temps));
    } else if subtarget.has_packed_f32_select_bug() {
        insts.for_each(select_high_dword_first);
    }
}

/// The first 32 lanes write their half of a mask before the others read the scalar sources. A mask
/// source is safe, since each pass reads its own half.
fn keep_mask_off_scalars(inst: &mut Inst, temps: &[RegClass]) {
    let info = inst.opcode.info();
    let Some(index) = info.defs().iter().position(|def| def.ty == Type::Mask) else { return };
    let reads_scalar = inst.srcs.iter().zip(info.srcs()).any(|(source, shape)| {
        shape.ty != Type::Mask && source.temp().is_some_and(|it| temps[it.index()].is_scalar())
    });
    if let Some(mask) = inst.defs.get_mut(index).filter(|def| def.temp().is_some()) {
        mask.early_clobber |= reads_scalar;
    }
}

/// Turns `op_sel:[0,1]` of packed `f32` arithmetic into `op_sel:[1,0]` by exchanging the sources.
fn select_high_dword_first(inst: &mut Inst) {
    let (info, mods) = (inst.opcode.info(), &mut inst.mods);
    let is_packed_f32 = info.has(Flags::PACKED) && info.srcs()[0].ty == Type::PackedF32;
    if let Some(twin) = info.commuted.filter(|_| is_packed_f32 && mods.op_sel & 0b11 == 0b10) {
        for bits in [&mut mods.op_sel, &mut mods.op_sel_hi, &mut mods.neg, &mut mods.neg_hi] {
            *bits = *bits & !0b11 | (*bits & 1) << 1 | *bits >> 1 & 1;
        }
        inst.opcode = twin;
        inst.srcs.swap(0, 1);
    }
}
