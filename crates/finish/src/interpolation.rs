//! The 16-bit interpolations need the mode in which halves round toward zero. Everything else, and
//! every edge between blocks, has the usual one.

use wavec_mir::{Function, Inst, Operand};
use wavec_target::{Flags, Modifiers, Type, op};

use crate::edits::Edits;

/// `hwreg(HW_REG_MODE, 2, 2)`: how halves and doubles round.
const ROUNDING: u16 = 1 | 2 << 6 | 1 << 11;
const TOWARD_ZERO: u32 = 3;

fn truncates(inst: &Inst) -> bool {
    matches!(inst.opcode, op::V_INTERP_P1LL_F16 | op::V_INTERP_P1LV_F16 | op::V_INTERP_P2_F16)
}

fn may_see_mode(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    let mut types = info.defs().iter().chain(info.srcs()).map(|it| it.ty);
    info.has(Flags::SIDE_EFFECTS | Flags::BRANCH | Flags::MIX | Flags::WRITES_MODE)
        || types.any(|ty| ty.is_float() && ty != Type::F32)
}

pub fn run(function: &mut Function) {
    if !op::V_INTERP_P2_F16.is_available(&function.subtarget) {
        return;
    }
    let mut edits = Edits::default();
    for block in &mut function.blocks {
        let mut is_set = false;
        for (index, inst) in block.insts.iter().enumerate() {
            let is_wanted = truncates(inst) || is_set && !may_see_mode(inst);
            if std::mem::replace(&mut is_set, is_wanted) != is_wanted && inst.opcode != op::S_ENDPGM
            {
                let mode = Operand::c32(if is_wanted { TOWARD_ZERO } else { 0 });
                let set = Inst::new(op::S_SETREG_IMM32_B32, &[], &[mode]);
                edits.insert(
                    index,
                    Inst { loc: inst.loc, mods: Modifiers::with_imm(ROUNDING), ..set },
                );
            }
        }
        edits.apply(&mut block.insts);
    }
}
