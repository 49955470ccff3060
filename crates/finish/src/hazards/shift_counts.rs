//! On CDNA, a 64-bit shift goes wrong if its count is in the last VGPR that the wave has. The
//! count's pair then changes places with a low pair, around the shift.

use wavec_mir::{Def, Function, Inst, Operand};
use wavec_target::{Bank, PhysReg, op};

use crate::edits::Edits;
use crate::registers::Usage;

pub fn run(function: &mut Function) {
    if !function.subtarget.misreads_last_shift_count() {
        return;
    }
    let (count, mut edits) = (Usage::of(function).vgprs, Edits::default());
    if count == 0 || !count.is_multiple_of(function.subtarget.vgpr_granule()) {
        return;
    }
    let (last, last_pair) = (PhysReg::vgpr(count - 1), count - 2);
    for block in &mut function.blocks {
        for (index, inst) in block.insts.iter_mut().enumerate() {
            if !matches!(inst.opcode, op::V_LSHLREV_B64 | op::V_LSHRREV_B64 | op::V_ASHRREV_I64)
                || inst.srcs[0].register() != Some(last)
            {
                continue;
            }
            let operands = [Some(inst.defs[0].reg), inst.srcs[1].register()];
            let is_spare = |&pair: &u32| !operands.contains(&Some(PhysReg::vgpr(pair)));
            let spare = [0, 2].into_iter().find(is_spare).unwrap_or(4);
            for (place, half) in [(index, 0), (index, 1), (index + 1, 0), (index + 1, 1)] {
                let [a, b] = [spare, last_pair].map(|pair| PhysReg::vgpr(pair + half));
                let defs = [a, b].map(|reg| Def::from_reg(reg, 4));
                let sources = [b, a].map(|reg| Operand::from_reg(reg, 4));
                let swap = Inst { loc: inst.loc, ..Inst::new(op::V_SWAP_B32, &defs, &sources) };
                edits.insert(place, swap);
            }
            let sources = inst.srcs.iter_mut().filter(|it| it.register().is_some());
            for reg in sources.map(|it| &mut it.reg).chain([&mut inst.defs[0].reg]) {
                if reg.bank() == Bank::Vector && reg.index() >= last_pair {
                    *reg = PhysReg::vgpr(reg.index() - last_pair + spare);
                }
            }
        }
        edits.apply(&mut block.insts);
    }
}
