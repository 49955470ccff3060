//! The ways in which a wave ends other than by running into `s_endpgm`.

use wavec_mir::{Block, BlockId, Function, Inst, Masks, Operand, Payload};
use wavec_target::{Switches, op};

/// Adds the blocks that `p_end_unless_scc` and `p_fall_through` go to, and makes branches of them.
/// The other blocks must be in their final order.
pub(crate) fn add_blocks(function: &mut Function) {
    let ends_early = |inst: &Inst| inst.opcode == op::P_END_UNLESS_SCC;
    let (count, mut has_early_end) = (function.blocks.len(), false);
    for inst in function.blocks.iter_mut().flat_map(|it| &mut it.insts).filter(|it| ends_early(it))
    {
        *inst = branch(op::S_CBRANCH_SCC0, count, inst.loc);
        has_early_end = true;
    }
    if has_early_end {
        function.blocks.push(Block { insts: without_lanes(function), ..Block::default() });
    }
    let end = function.blocks.len();
    let falls_through =
        |block: &Block| block.insts.last().is_some_and(|it| it.opcode == op::P_FALL_THROUGH);
    if let Some(index) = function.blocks.iter().position(falls_through) {
        let insts = &mut function.blocks[index].insts;
        let loc = insts.pop().map_or(0, |it| it.loc);
        insts.extend((index + 1 != end).then(|| branch(op::S_BRANCH, end, loc)));
        function.blocks.push(Block::default());
    }
}

fn branch(opcode: wavec_target::Opcode, target: usize, loc: u32) -> Inst {
    Inst { payload: Payload::Target(BlockId(target as u32)), loc, ..Inst::new(opcode, &[], &[]) }
}

/// The hardware waits for a pixel shader's last export, even if that has nothing in it.
fn without_lanes(function: &Function) -> Vec<Inst> {
    let (masks, mut insts) = (Masks::new(&function.subtarget), Vec::new());
    if let Some(target) = function.shader.and_then(|it| it.last_export) {
        let mut export = Inst::new(op::EXP, &[], &[Operand::OFF; 4]);
        (export.mods.imm, export.mods.switches) = (target, Switches::DONE);
        export.mods.switches.set(Switches::VM, function.subtarget.has_null_export());
        insts = vec![Inst::new(masks.mov, &[masks.exec_def()], &[masks.constant(false)]), export];
    }
    insts.push(Inst::new(op::S_ENDPGM, &[], &[]));
    insts
}
