//! Points a kernel at its wave's scratch, on processors whose hardware does not: the buffer
//! resource in s[0:3], and FLAT_SCRATCH if flat accesses may reach scratch.
//!
//! It runs after allocation, which settles whether there is a frame. The instructions go first in
//! the kernel, where the initial registers are still intact.

use wavec_ir::{Error, InlineAsm, Loc};
use wavec_lower::InitialRegisters;
use wavec_mir::{Def, Function, FunctionKind, Inst, Operand};
use wavec_target::inputs::Inputs;
use wavec_target::{Modifiers, Opcode, PhysReg, Subtarget, abi, op};

use crate::inline_asm;

/// `hwreg(HW_REG_FLAT_SCR_LO)`, all 32 bits. The high half is the next register.
const FLAT_SCRATCH_LOW: u16 = 20 | 31 << 11;
/// Without scratch instructions, FLAT_SCRATCH holds an offset in units of 256 bytes.
const OFFSET_UNIT_LOG2: u32 = 8;

fn insts(function: &Function) -> impl Iterator<Item = &Inst> {
    function.blocks.iter().flat_map(|block| &block.insts)
}

fn needs_resource(function: &Function) -> bool {
    !function.subtarget.has_architected_scratch()
        && (function.kind == FunctionKind::Callable
            || function.frame_bytes != 0
            || function.shader.is_some_and(|it| it.has_stack)
            || insts(function).any(|inst| matches!(inst.opcode, op::P_CALL | op::P_WRITE_STACK)))
}

/// The location of inline assembly that would overwrite the resource while it is needed. A clobber
/// alone does not: lists that name every register are common.
fn conflicting_assembly(function: &Function, asms: &[InlineAsm]) -> Option<u32> {
    let resource = abi::SCRATCH_RESOURCE.dwords(16);
    let is_in_resource = |reg: PhysReg| resource.contains(&reg.dword());
    let conflicts = |inst: &&Inst| {
        let asm = inst.assembly().and_then(|it| asms.get(it));
        asm.is_some_and(|asm| {
            let (outputs, clobbers) = inst.defs.split_at(inline_asm::output_count(asm, inst));
            let sources = inst.srcs.iter().filter_map(Operand::register);
            sources.chain(outputs.iter().map(|def| def.reg)).any(is_in_resource)
                || clobbers.iter().any(|def| is_in_resource(def.reg))
                    && inline_asm::may_write(asm, inst, &function.subtarget, is_in_resource)
        })
    };
    (needs_resource(function) && !function.places_resource_last())
        .then(|| insts(function).find(conflicts))?
        .map(|inst| inst.loc)
}

/// Says whether the function now reads its scratch wave offset.
pub fn run(
    function: &mut Function,
    registers: InitialRegisters,
    asms: &[InlineAsm],
) -> Result<bool, Error> {
    if let Some(loc) = conflicting_assembly(function, asms) {
        let message = "inline assembly names one of s0 to s3, which hold the scratch resource";
        return Err(Error::new(Loc(loc), message));
    }
    let subtarget = function.subtarget;
    if let Some(shader) = function.shader {
        super::shader::start(function, shader, needs_resource(function));
        return Ok(false);
    } else if function.kind != FunctionKind::Kernel || !needs_resource(function) {
        return Ok(false);
    }
    let wave_offset = dword(registers.place(Inputs::SCRATCH_WAVE_OFFSET, &subtarget));
    let mut setup = sum(abi::SCRATCH_RESOURCE, abi::SCRATCH_RESOURCE, wave_offset);
    if registers.enabled.contains(Inputs::FLAT_SCRATCH_INIT) {
        let init = registers.place(Inputs::FLAT_SCRATCH_INIT, &subtarget);
        setup.extend(flat_scratch(init, wave_offset, &subtarget));
    }
    function.blocks[0].insts.splice(0..0, setup);
    Ok(true)
}

pub(super) fn dword(reg: PhysReg) -> Operand {
    Operand::from_reg(reg, 4)
}

pub(super) fn scalar(opcode: Opcode, result: PhysReg, sources: &[Operand]) -> Inst {
    Inst::new(opcode, &[Def::from_reg(result, 4)], sources)
}

/// Adds a dword to a pair of registers.
pub(super) fn sum(result: PhysReg, base: PhysReg, offset: Operand) -> Vec<Inst> {
    vec![
        scalar(op::S_ADD_U32, result, &[dword(base), offset]),
        scalar(op::S_ADDC_U32, result.advance(4), &[dword(base.advance(4)), Operand::c32(0)]),
    ]
}

/// `init` is the pair that the dispatch provides: an address, or before gfx9 an offset and a size.
fn flat_scratch(init: PhysReg, wave_offset: Operand, subtarget: &Subtarget) -> Vec<Inst> {
    if !op::SCRATCH_LOAD_B32.is_available(subtarget) {
        let (size, offset) = (subtarget.flat_scratch(), subtarget.flat_scratch().advance(4));
        return vec![
            scalar(op::S_MOV_B32, size, &[dword(init.advance(4))]),
            scalar(op::S_ADD_U32, init, &[dword(init), wave_offset]),
            scalar(op::S_LSHR_B32, offset, &[dword(init), Operand::c32(OFFSET_UNIT_LOG2)]),
        ];
    }
    if subtarget.has_flat_scratch_sgprs() {
        return sum(subtarget.flat_scratch(), init, wave_offset);
    }
    // From gfx10 on it is a hardware register, and the sum is made in place.
    let mut setup = sum(init, init, wave_offset);
    setup.extend((FLAT_SCRATCH_LOW..).zip([init, init.advance(4)]).map(|(register, half)| Inst {
        mods: Modifiers::with_imm(register),
        ..Inst::new(op::S_SETREG_B32, &[], &[dword(half)])
    }));
    setup
}
