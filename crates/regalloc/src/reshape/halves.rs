//! Has two 16-bit results written straight into the dword that they are packed in.

use wavec_mir::*;
use wavec_target::{Bank, Form, Modifiers, op};

use crate::partial::addresses_halves;

/// Turns each `v_pack_b32_f16` of results that nothing else reads into a vector of two halves.
pub fn write_in_place(function: &mut Function) {
    let is_pack = |inst: &Inst| {
        inst.opcode == op::V_PACK_B32_F16
            && inst.form == Form::Full
            && inst.mods == Modifiers::default()
            && inst.srcs.len() == 2
    };
    let insts = || function.blocks.iter().flat_map(|block| &block.insts);
    if !insts().any(is_pack) {
        return;
    }
    let mut reads = vec![0u8; function.temps.len()];
    for temp in insts().flat_map(|inst| &inst.srcs).filter_map(Operand::temp) {
        reads[temp.index()] = reads[temp.index()].saturating_add(1);
    }
    // Where each temporary that may be either half is defined.
    let mut defs = vec![None; function.temps.len()];
    for id in function.block_ids() {
        for index in 0..function.block(id).insts.len() {
            let inst = &function.block(id).insts[index];
            let Some(result) = inst.defs.first().and_then(Def::temp) else { continue };
            if function.class(result) != RegClass::V1 {
                continue;
            } else if !is_pack(inst) {
                let ty = inst.opcode.info().defs().first().map(|it| it.ty);
                if reads[result.index()] == 1 && addresses_halves(function, inst, ty) {
                    defs[result.index()] = Some((id, index));
                }
                continue;
            }
            let half = |source: Operand| {
                let temp = source.temp().filter(|_| source.offset == 0)?;
                defs[temp.index()].filter(|it| it.0 == id).map(|(_, index)| (temp, index))
            };
            let (Some(low), Some(high)) = (half(inst.srcs[0]), half(inst.srcs[1])) else {
                continue;
            };
            let insts = &mut function.blocks[id.index()].insts;
            for (side, (temp, def)) in [low, high].into_iter().enumerate() {
                function.temps[temp.index()] = RegClass::new(Bank::Vector, 2);
                (insts[def].defs[0].bytes, insts[def].defs[0].keeps_rest) = (2, true);
                insts[index].srcs[side] = Operand::from_temp(temp, 2);
            }
            insts[index].opcode = op::P_CREATE_VECTOR;
        }
    }
}
