//! Gives DS instructions the M0 that they check addresses against on gfx8: no limit at all.
//!
//! It runs late, so that no pass that rewrites instructions meets the further source.

use wavec_mir::{Function, Inst, Operand, RegClass};
use wavec_target::{Flags, PhysReg, Switches, Unit, op};

fn checks_address(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    info.unit == Unit::Lds
        && info.has(Flags::LOADS | Flags::STORES)
        && !info.has(Flags::READS_M0)
        && !inst.mods.switches.contains(Switches::GDS)
}

pub fn set_lds_limit(function: &mut Function) {
    if !function.subtarget.lds_needs_m0() {
        return;
    }
    for block in 0..function.blocks.len() {
        if !function.blocks[block].insts.iter().any(checks_address) {
            continue;
        }
        let (mut limit, mut insts) = (None, Vec::new());
        for mut inst in std::mem::take(&mut function.blocks[block].insts) {
            if checks_address(&inst) {
                let source = *limit.get_or_insert_with(|| {
                    let def = function.new_def(RegClass::S1).fixed_to(PhysReg::M0);
                    let set = Inst::new(op::S_MOV_B32, &[def], &[Operand::c32(u32::MAX)]);
                    insts.push(Inst { loc: inst.loc, ..set });
                    def.operand().fixed_to(PhysReg::M0)
                });
                inst.srcs.insert(inst.opcode.info().srcs().len(), source);
            } else if matches!(inst.opcode, op::P_CALL | op::P_INLINE_ASM)
                || inst.srcs.iter().any(|source| source.fixed && source.reg == PhysReg::M0)
            {
                // Setting it again is cheaper than keeping it elsewhere.
                limit = None;
            }
            insts.push(inst);
        }
        function.blocks[block].insts = insts;
    }
}
