//! Makes one 64-bit move of two adjacent ones into an aligned pair of registers.

use wavec_mir::{Def, Function, Inst, Operand};
use wavec_target::{Form, Modifiers, PhysReg, Subtarget, Type, op};

pub fn run(function: &mut Function) {
    let subtarget = function.subtarget;
    for block in &mut function.blocks {
        block.insts.dedup_by(|second, first| {
            joined(first, second, &subtarget).map(|it| *first = it).is_some()
        });
    }
}

fn joined(first: &Inst, second: &Inst, subtarget: &Subtarget) -> Option<Inst> {
    let opcode = match first.opcode {
        _ if first.opcode != second.opcode => return None,
        op::S_MOV_B32 => op::S_MOV_B64,
        op::V_MOV_B32 if op::V_MOV_B64.is_available(subtarget) => op::V_MOV_B64,
        _ => return None,
    };
    let is_plain = |inst: &Inst| {
        inst.form == Form::Full && inst.mods == Modifiers::default() && inst.srcs.len() == 1
    };
    let is_pair = |low: PhysReg, high: PhysReg| {
        let is_ordinary = !low.is_scalar() || high.index() < subtarget.addressable_sgprs();
        low.index().is_multiple_of(2) && low.advance(4) == high && is_ordinary
    };
    let (low, high) = if first.defs[0].reg.index() < second.defs[0].reg.index() {
        (first, second)
    } else {
        (second, first)
    };
    if !is_plain(first) || !is_plain(second) || !is_pair(low.defs[0].reg, high.defs[0].reg) {
        return None;
    }
    // Aligned pairs are the same or apart, so neither move reads what the other writes.
    let source = match [low.srcs[0], high.srcs[0]].map(|it| (it.register(), it.constant())) {
        [(Some(low), _), (Some(high), _)] if is_pair(low, high) => Operand::from_reg(low, 8),
        [(_, Some(low)), (_, Some(high))]
            if subtarget.is_inline_constant(high << 32 | low, Type::U64) =>
        {
            Operand::from_constant(high << 32 | low, 8)?
        }
        _ => return None,
    };
    Some(Inst {
        loc: first.loc,
        ..Inst::new(opcode, &[Def::from_reg(low.defs[0].reg, 8)], &[source])
    })
}
