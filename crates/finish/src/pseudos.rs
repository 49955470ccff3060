//! Replaces the pseudo-instructions that allocation leaves with real ones, but for branches,
//! fences and inline assembly.

use wavec_mir::{Def, Function, Inst, Masks, Operand, Payload, SymbolPart};
use wavec_target::abi::{RETURN_ADDRESS, STACK_POINTER};
use wavec_target::access::{Access, AddressSpace};
use wavec_target::{Subtarget, op};

use crate::edits::Edits;

pub fn run(function: &mut Function) {
    let (mut edits, masks) = (Edits::default(), Masks::new(&function.subtarget));
    let set_exec = |opcode, mask| Inst::new(opcode, &[masks.exec_def()], &[mask]);
    for block in &mut function.blocks {
        let mut has_leftovers = false;
        for (index, inst) in block.insts.iter_mut().enumerate() {
            let mut restored = None;
            if let Some([lanes, saved]) = inst.own_lanes() {
                edits.insert(index, set_exec(masks.mov, lanes));
                inst.srcs.truncate(inst.srcs.len() - 3);
                restored = Some(saved).filter(|_| inst.opcode != op::P_FALL_THROUGH);
                has_leftovers = true;
            }
            restored
                .into_iter()
                .for_each(|saved| edits.insert(index + 1, set_exec(masks.mov, saved)));
            match inst.opcode {
                op::P_STARTPGM if inst.mods.imm == 1 => {
                    for &live in inst.defs.iter().filter(|def| !def.fixed && !def.dead) {
                        edits.insert(index, Inst::new(masks.mov, &[live], &[masks.exec()]));
                    }
                    edits.insert(index, set_exec(masks.whole_quads, masks.exec()));
                    has_leftovers = true;
                }
                op::P_STARTPGM | op::P_SCHED_BARRIER | op::P_SCHED_GROUP => has_leftovers = true,
                // Without a source, no pass takes it for a constant.
                op::P_SYMBOL_ADDRESS
                    if matches!(inst.payload, Payload::Symbol(_, SymbolPart::Absolute)) =>
                {
                    inst.opcode = op::S_MOV_B32;
                    inst.srcs.push(Operand::OFF);
                }
                op::P_SYMBOL_ADDRESS => {
                    symbol_address(inst, &function.subtarget, |step| edits.insert(index, step));
                    has_leftovers = true;
                }
                // The further operands stay, to say which registers are in use.
                op::P_CALL => {
                    inst.opcode = op::S_SWAPPC_B64;
                    inst.defs.insert(0, Def::from_reg(RETURN_ADDRESS, 8));
                }
                op::P_READ_STACK => {
                    inst.opcode = op::S_MOV_B32;
                    inst.srcs.push(Operand::from_reg(STACK_POINTER, 4));
                }
                op::P_WRITE_STACK => {
                    inst.opcode = op::S_MOV_B32;
                    inst.defs.push(Def::from_reg(STACK_POINTER, 4));
                }
                op::P_RETURN => inst.opcode = op::S_SETPC_B64,
                _ => {}
            }
        }
        if has_leftovers {
            edits.apply(&mut block.insts);
            let is_spent = |inst: &Inst| {
                matches!(
                    inst.opcode,
                    op::P_STARTPGM | op::P_SCHED_BARRIER | op::P_SCHED_GROUP | op::P_SYMBOL_ADDRESS
                )
            };
            block.insts.retain(|inst| !is_spent(inst));
        }
    }
}

fn symbol_address(pseudo: &Inst, subtarget: &Subtarget, mut push: impl FnMut(Inst)) {
    let Some(pair) = pseudo.defs.first().map(|def| Def::from_reg(def.reg, 8)) else { return };
    let halves = [0, 4].map(|byte| Def::from_reg(pair.reg.advance(byte), 4));
    let located = |inst: Inst| Inst { loc: pseudo.loc, ..inst };
    let add = |half: usize, constant: u32| {
        let (opcode, def) = ([op::S_ADD_U32, op::S_ADDC_U32][half], halves[half]);
        located(Inst::new(opcode, &[def], &[def.operand(), Operand::c32(constant)]))
    };
    push(located(Inst::new(op::S_GETPC_B64, &[pair], &[])));
    if subtarget.getpc_extends_with_zeros() {
        push(located(Inst::new(op::S_SEXT_I32_I16, &halves[1..], &[halves[1].operand()])));
    }
    let Payload::Symbol(symbol, way) = pseudo.payload else { return };
    let (through_table, offset) = (way == SymbolPart::WholeFromTable, pseudo.mods.offset);
    let parts = match through_table {
        true => [SymbolPart::TableLow, SymbolPart::TableHigh],
        false => [SymbolPart::Low, SymbolPart::High],
    };
    for (half, part) in parts.into_iter().enumerate() {
        let mut sum = add(half, 0);
        sum.payload = Payload::Symbol(symbol, part);
        sum.mods.offset = if through_table { 0 } else { offset };
        push(sum);
    }
    if through_table {
        let access = Access { space: AddressSpace::Global, invariant: true, ..Access::default() };
        let load = Inst::new(op::S_LOAD_B64, &[pair], &[pair.operand(), Operand::OFF]);
        push(located(Inst { payload: Payload::Access(access), ..load }));
        if offset != 0 {
            push(add(0, offset as u32));
            push(add(1, (offset >> 31) as u32));
        }
    }
}
