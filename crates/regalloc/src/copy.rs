//! Copies: what the copying pseudo-instructions move, and the moves that assignment adds.

use wavec_mir::{Def, Inst, Operand};
use wavec_target::op;

use crate::edit::Point;

/// Calls `visit` with a def's index, a byte offset into it, and the source that goes there.
#[inline]
pub fn for_each_part(inst: &Inst, mut visit: impl FnMut(usize, u32, Operand)) {
    let mut offset = 0;
    match inst.opcode {
        op::P_CREATE_VECTOR => {
            for &source in &inst.srcs {
                visit(0, offset, source);
                offset += u32::from(source.bytes);
            }
        }
        op::P_SPLIT_VECTOR | op::P_EXTRACT_VECTOR => {
            offset = inst.mods.offset as u32;
            for (index, def) in inst.defs.iter().enumerate() {
                let left = u32::from(inst.srcs[0].bytes).saturating_sub(offset);
                visit(index, 0, inst.srcs[0].slice(offset, left.min(def.bytes.into())));
                offset += u32::from(def.bytes);
            }
        }
        _ => {
            for (index, (def, source)) in inst.defs.iter().zip(&inst.srcs).enumerate() {
                visit(index, 0, source.slice(0, def.bytes.min(source.bytes).into()));
            }
        }
    }
}

/// Moves that happen all at once, before the instruction at a point.
#[derive(Clone, Debug)]
pub struct Shuffle {
    pub point: Point,
    pub moves: Vec<(Def, Operand)>,
}
