//! Folds a move across lanes into the one instruction that reads it.

use wavec_mir::{Function, Inst, Operand};
use wavec_target::{Bank, Dpp16, Flags, Form, Modifiers, OperandInfo, Subtarget, Type, op};

use crate::uses::count_uses;

pub fn fold(function: &mut Function) {
    let insts = || function.blocks.iter().flat_map(|block| &block.insts);
    if !insts().any(is_foldable_move) {
        return;
    }
    let uses = count_uses(function);
    for block in 0..function.blocks.len() {
        // Exec is the same throughout a block, so the reader sees the lanes that the move would.
        let mut moves = rustc_hash::FxHashMap::default();
        for position in 0..function.blocks[block].insts.len() {
            let inst = &function.blocks[block].insts[position];
            if is_foldable_move(inst) {
                let result = inst.defs[0].temp().filter(|temp| uses[temp.index()] == 1);
                moves.extend(
                    result.map(|temp| (temp, (inst.srcs[0], inst.mods.control, inst.own_lanes()))),
                );
                continue;
            }
            let commutes = inst.opcode.info().commuted == Some(inst.opcode)
                && inst.mods.neg | inst.mods.abs == 0;
            let mut candidates = inst.srcs.iter().enumerate().take(1 + usize::from(commutes));
            let found =
                candidates.find_map(|(index, source)| Some((index, *moves.get(&source.temp()?)?)));
            if let Some((index, (source, control, lanes))) = found
                && lanes == inst.own_lanes()
                && takes_dpp(function, inst)
            {
                let form = dpp_form(&function.subtarget);
                let inst = &mut function.blocks[block].insts[position];
                inst.srcs.swap(0, index);
                (inst.srcs[0], inst.form, inst.mods.control) = (source, form, control);
            }
        }
    }
}

/// A move that writes every active lane, so that no old value shows through.
fn is_foldable_move(inst: &Inst) -> bool {
    let control = Dpp16::unpack(inst.mods.control);
    (inst.opcode, inst.form) == (op::V_MOV_B32, Form::Dpp16)
        && control.bound_ctrl
        && control.row_mask & control.bank_mask == 15
}

fn takes_dpp(function: &Function, inst: &Inst) -> bool {
    let is_vgpr = |source: &Operand| {
        source.bytes == 4
            && source.temp().is_some_and(|temp| function.class(temp).bank == Bank::Vector)
    };
    // An operation with a 64-bit result takes only one pattern.
    let is_narrow = |def: &OperandInfo| def.ty == Type::Mask || def.bytes(&function.subtarget) <= 4;
    inst.form == Form::Full
        && inst.opcode.has_form(dpp_form(&function.subtarget), &function.subtarget)
        && (function.subtarget.has_vop3_dpp() || fits_short_form(inst))
        // The hardware is reported to move the wrong source of a reversed instruction.
        && !inst.opcode.has(Flags::REVERSED | Flags::PACKED | Flags::MIX | Flags::CROSS_LANE)
        && own_sources(inst).iter().all(is_vgpr)
        && inst.opcode.info().defs().iter().all(is_narrow)
}

fn own_sources(inst: &Inst) -> &[Operand] {
    &inst.srcs[..inst.srcs.len() - if inst.own_lanes().is_some() { 3 } else { 0 }]
}

fn dpp_form(subtarget: &Subtarget) -> Form {
    if subtarget.has_vop3_dpp() { Form::FullDpp16 } else { Form::Dpp16 }
}

/// The short form has no field for a mask, a third source or a result modifier.
fn fits_short_form(inst: &Inst) -> bool {
    matches!(inst.opcode.info().defs(), [def] if def.ty != Type::Mask)
        && own_sources(inst).len() <= 2
        && Modifiers { neg: 0, abs: 0, ..inst.mods } == Modifiers::default()
}
