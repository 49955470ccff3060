//! Expands the moves whose VGPR an index picks. Until now each was one pseudo-instruction, so that no
//! pass took it for a plain move.

use wavec_mir::{Def, Function, Inst, Operand};
use wavec_target::{Form, PhysReg, op};

use crate::edits::Edits;

/// The operands of `v_mov_b32` that `s_set_gpr_idx_on` can index.
const INDEXED_SOURCE: u16 = 1;
const INDEXED_RESULT: u16 = 8;

pub fn run(function: &mut Function) {
    let (mut edits, is_relative) =
        (Edits::default(), op::V_MOVRELS_B32.is_available(&function.subtarget));
    for block in &mut function.blocks {
        for (place, inst) in block.insts.iter_mut().enumerate() {
            let (tuple, index, written) = match (inst.opcode, &inst.srcs[..]) {
                (op::P_INDEXED_READ, &[tuple, index]) => (tuple, index, None),
                (op::P_INDEXED_WRITE, &[tuple, index, written]) => (tuple, index, Some(written)),
                _ => continue,
            };
            let (first, loc) = (tuple.reg.advance(4 * inst.mods.offset as u32), inst.loc);
            let (opcode, mode, defs, source) = match written {
                Some(written) => {
                    let defs =
                        [Def::from_reg(first, 4), Def::from_reg(tuple.reg, tuple.bytes.into())];
                    (op::V_MOVRELD_B32, INDEXED_RESULT, defs.to_vec(), written)
                }
                None => (
                    op::V_MOVRELS_B32,
                    INDEXED_SOURCE,
                    vec![inst.defs[0]],
                    Operand::from_reg(first, 4),
                ),
            };
            // The whole tuple stays an operand, for the waits and the hazards.
            let opcode = if is_relative { opcode } else { op::V_MOV_B32 };
            *inst =
                Inst { form: Form::E32, loc, ..Inst::new(opcode, &defs, &[source, index, tuple]) };
            if !is_relative {
                let mut start =
                    Inst::new(op::S_SET_GPR_IDX_ON, &[Def::from_reg(PhysReg::M0, 4)], &[index]);
                (start.mods.imm, start.loc) = (mode, loc);
                edits.insert(place, start);
                edits.insert(place + 1, Inst { loc, ..Inst::new(op::S_SET_GPR_IDX_OFF, &[], &[]) });
            }
        }
        edits.apply(&mut block.insts);
    }
}
