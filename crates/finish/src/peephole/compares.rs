//! Lets a compare whose mask only narrows exec write exec itself, and a branch test a compare's VCC
//! directly. It needs chains of blocks merged, since the two start out in different blocks.

use wavec_mir::{Def, Function, Inst, Operand};
use wavec_target::{Flags, Form, Format, PhysReg, Subtarget, op};

use crate::registers::{EXEC, VCC, overlap, reads, writes, writes_exec, written_by};

/// How far a compare may be from the instruction that applies its mask.
const WINDOW: usize = 8;

pub fn run(function: &mut Function) {
    let subtarget = function.subtarget;
    if !subtarget.has_stale_vccz() {
        function.blocks.iter_mut().for_each(|block| _ = branch_on_vcc(&mut block.insts));
    }
    // Earlier processors' `v_cmpx` writes a mask too, and has hazards of its own. On RDNA1 it
    // would mostly need a wait.
    if !subtarget.cmpx_writes_only_exec() || subtarget.has_overwrite_hazards() {
        return;
    }
    for block in &mut function.blocks {
        (0..block.insts.len())
            .rev()
            .for_each(|position| fuse_compare(&mut block.insts, position, &subtarget));
    }
}

/// A compare leaves the bits of inactive lanes clear, so masking it with exec changes nothing.
fn branch_on_vcc(insts: &mut Vec<Inst>) -> Option<()> {
    let [before @ .., test, branch] = &insts[..] else { return None };
    let tests_vcc = branch.opcode == op::P_CBRANCH_SCC
        && matches!(test.opcode, op::S_AND_B32 | op::S_AND_B64)
        && test.defs[0].dead
        && test.srcs.iter().map(Operand::register).eq([PhysReg::VCC, PhysReg::EXEC].map(Some));
    let is_writer = |inst: &&Inst| {
        writes_exec(inst)
            || inst.opcode.has(Flags::SIDE_EFFECTS | Flags::BRANCH)
            || writes(inst).any(|range| overlap(&range, &VCC))
    };
    let writer = before.iter().rev().take(4 * WINDOW).find(is_writer).filter(|_| tests_vcc)?;
    (writer.opcode.info().format == Format::Vopc
        && writer.form == Form::Full
        && !writes_exec(writer))
    .then(|| {
        let loc = insts.pop().map_or(0, |branch| branch.loc);
        insts.pop();
        insts.push(Inst { loc, ..Inst::new(op::S_CBRANCH_VCCNZ, &[], &[]) });
    })
}

/// Turns `v_cmp m` and `s_and exec, exec, m` (or its saving form) into `v_cmpx`, which spares the
/// scalar unit a wait for the vector unit.
fn fuse_compare(insts: &mut Vec<Inst>, position: usize, subtarget: &Subtarget) {
    let Some(apply) = insts.get(position) else { return };
    let is_exec = |source: &Operand| source.register() == Some(PhysReg::EXEC);
    let (mask, saved) = match (apply.opcode, &apply.defs[..], &apply.srcs[..]) {
        (op::S_AND_SAVEEXEC_B32 | op::S_AND_SAVEEXEC_B64, &[saved], &[mask]) => {
            (mask, Some(saved).filter(|saved| !saved.dead))
        }
        (op::S_AND_B32 | op::S_AND_B64, [def], &[a, b])
            if def.reg == PhysReg::EXEC && is_exec(&a) != is_exec(&b) =>
        {
            (if is_exec(&a) { b } else { a }, None)
        }
        _ => return,
    };
    let Some(mask_reg) = mask.register() else { return };
    let is_overwritten = saved.is_some_and(|saved| saved.reg == mask_reg);
    if !mask.kill && !is_overwritten || u32::from(mask.bytes) != subtarget.mask_bytes() {
        return;
    }
    let mask_range = mask_reg.dwords(mask.bytes.into());
    let touches_mask =
        |inst: &Inst| reads(inst).chain(writes(inst)).any(|range| overlap(&range, &mask_range));
    let Some(found) =
        (position.saturating_sub(WINDOW)..position).rfind(|&index| touches_mask(&insts[index]))
    else {
        return;
    };
    let compare = &insts[found];
    let is_compare = compare.opcode.info().format == Format::Vopc && compare.form == Form::Full;
    if !is_compare || compare.defs.first().is_none_or(|def| def.reg != mask_reg) {
        return;
    }
    // The compare moves down, past these and past the copy of exec.
    let is_source = |written| reads(compare).any(|range| overlap(&range, &written));
    let is_obstacle = |inst: &Inst| {
        writes_exec(inst)
            || inst.opcode.has(Flags::SIDE_EFFECTS | Flags::BRANCH)
            || writes(inst).any(is_source)
    };
    if insts[found + 1..position].iter().any(is_obstacle)
        || saved.is_some_and(|saved| is_source(written_by(&saved)))
        // The second half of the wave would read what the first has written.
        || subtarget.issues_wave_in_halves() && is_source(EXEC)
    {
        return;
    }
    let Some(opcode) = compare.opcode.info().exec_twin.filter(|twin| twin.is_available(subtarget))
    else {
        return;
    };
    insts[found..=position].rotate_left(1);
    insts[position].opcode = opcode;
    insts[position].defs.clear();
    let exec = Def::from_reg(PhysReg::EXEC, subtarget.mask_bytes());
    let copy = if subtarget.is_wave64() { op::S_MOV_B64 } else { op::S_MOV_B32 };
    match saved {
        Some(saved) => {
            insts[position - 1] = Inst {
                loc: insts[position - 1].loc,
                ..Inst::new(copy, &[saved], &[exec.operand()])
            }
        }
        None => drop(insts.remove(position - 1)),
    }
}
