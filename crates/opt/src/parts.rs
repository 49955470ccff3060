//! Lets the later readers of a value that went into a tuple read it there. The value then dies
//! where the tuple is made, and can be computed in its place without a copy.

use wavec_mir::{Function, Operand, Temp};
use wavec_target::{Flags, Type, op};

const NOWHERE: u32 = u32::MAX;

pub fn read_in_tuples(function: &mut Function) {
    let mut insts = function.blocks.iter().flat_map(|block| &block.insts);
    if !insts.any(|inst| inst.opcode == op::P_CREATE_VECTOR) {
        return;
    }
    if op::V_PK_MUL_F32.is_available(&function.subtarget) {
        drop_unread_halves(function);
    }
    // For each temporary: the block that defines it, and the last one that reads it.
    let mut blocks = vec![(NOWHERE, 0); function.temps.len()];
    for (index, block) in (0..).zip(&function.blocks) {
        for inst in &block.insts {
            let reader = if inst.is_phi() { NOWHERE } else { index };
            for temp in inst.srcs.iter().filter_map(Operand::temp) {
                blocks[temp.index()].1 = reader.max(blocks[temp.index()].1);
            }
            for temp in inst.defs.iter().filter_map(|def| def.temp()) {
                blocks[temp.index()].0 = index;
            }
        }
    }
    let mut homes: Vec<Option<(Temp, u8)>> = vec![None; function.temps.len()];
    let classes = &function.temps;
    for (index, block) in (0..).zip(&mut function.blocks) {
        for inst in &mut block.insts {
            for source in &mut inst.srcs {
                if let Some((tuple, offset)) = source.temp().and_then(|it| homes[it.index()]) {
                    source.set_temp(tuple);
                    source.offset += offset;
                }
            }
            let made = inst.defs.first().filter(|_| inst.opcode == op::P_CREATE_VECTOR);
            let Some(tuple) = made.and_then(|def| def.temp()) else { continue };
            let (class, mut offset) = (classes[tuple.index()], 0u8);
            for source in &inst.srcs {
                if let Some(part) = source.temp() {
                    let (own, (defined_in, last_read_in)) =
                        (classes[part.index()], blocks[part.index()]);
                    // A part that outlived the tuple's readers would keep the rest of it alive,
                    // which for a pair takes no more than the copy would.
                    let is_short_lived = last_read_in != NOWHERE
                        && (class.bytes == 8 || last_read_in <= blocks[tuple.index()].1);
                    if (own.bank, own.bytes, source.bytes, offset % 4) == (class.bank, 4, 4, 0)
                        && !own.linear_vgpr
                        && !class.linear_vgpr
                        && defined_in == index
                        && is_short_lived
                    {
                        homes[part.index()].get_or_insert((tuple, offset));
                    }
                }
                offset = offset.saturating_add(source.bytes);
            }
        }
    }
}

/// A pair of floats whose readers all select its low one needs no high one.
fn drop_unread_halves(function: &mut Function) {
    let mut is_high_read = vec![false; function.temps.len()];
    for inst in function.blocks.iter().flat_map(|block| &block.insts) {
        let (slots, high) = (inst.opcode.info().srcs(), inst.mods.op_sel | inst.mods.op_sel_hi);
        for (index, source) in inst.srcs.iter().enumerate() {
            let selects_low = inst.opcode.has(Flags::PACKED)
                && slots.get(index).is_some_and(|slot| slot.ty == Type::PackedF32)
                && high >> index & 1 == 0;
            source.temp().into_iter().for_each(|it| is_high_read[it.index()] |= !selects_low);
        }
    }
    for inst in function.blocks.iter_mut().flat_map(|block| &mut block.insts) {
        if let (op::P_CREATE_VECTOR, [pair], [low, high]) =
            (inst.opcode, &inst.defs[..], &mut inst.srcs[..])
            && [low.bytes, high.bytes] == [4, 4]
            && pair.temp().is_some_and(|it| !is_high_read[it.index()])
        {
            *high = Operand::undef(4);
        }
    }
}
