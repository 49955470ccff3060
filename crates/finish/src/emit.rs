//! Encodes a function that the passes after allocation have finished.

use wavec_ir::{InlineAsm, Loc, SourcePlace};
use wavec_lower::InitialRegisters;
use wavec_mc::elf::RelocationKind;
use wavec_mc::module::Resources;
use wavec_mc::{BranchError, Code, CodeBuilder, EncodeError, Scattered};
use wavec_mir::{Function, Inst, OperandKind, Payload, SymbolPart};
use wavec_target::shader::Shader;
use wavec_target::{Flags, Form, Format, Modifiers, PhysReg, Subtarget, Type, image, op};

use crate::inline_asm;
use crate::prologue::preload;
use crate::registers::Usage;

/// A function's code, and what it uses without its callees.
pub struct Encoded {
    pub code: Code,
    pub resources: Resources,
    pub shader: Option<Shader>,
    pub follows_groups: bool,
}

/// Why a function has no machine code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EmitError {
    /// `loc` is the instruction's source-location id.
    #[error("cannot encode {cause}")]
    Instruction { loc: u32, cause: EncodeError },
    #[error("inline assembly: {cause}")]
    InlineAssembly { loc: u32, cause: String },
    #[error(transparent)]
    Branch(#[from] BranchError),
}

impl EmitError {
    pub fn loc(&self) -> Option<u32> {
        match *self {
            Self::Instruction { loc, .. } | Self::InlineAssembly { loc, .. } => Some(loc),
            _ => None,
        }
    }
}

/// The function's code, and the registers and scratch that it uses itself. `start` is the
/// source line of what comes before any instruction that has its own.
pub fn emit(
    function: &Function,
    asms: &[InlineAsm],
    line_of: impl Fn(Loc) -> Option<SourcePlace>,
    start: Option<SourcePlace>,
    registers: InitialRegisters,
) -> Result<Encoded, EmitError> {
    let subtarget = &function.subtarget;
    let count = function.blocks.iter().map(|block| block.insts.len()).sum();
    let mut builder = CodeBuilder::new(*subtarget, function.blocks.len(), count);
    set_line(&mut builder, start);
    preload::emit(&mut builder, registers, 0, subtarget)
        .map_err(|cause| EmitError::Instruction { loc: 0, cause })?;
    for (label, block) in (0..).zip(&function.blocks) {
        builder.bind(label);
        let mut insts = block.insts.iter();
        while let Some(inst) = insts.next() {
            set_line(&mut builder, line_of(Loc(inst.loc)));
            if let Some(asm) = inst.assembly().and_then(|it| asms.get(it)) {
                let bytes = inline_asm::bytes(asm, inst, subtarget);
                builder.push_bytes(
                    &bytes.map_err(|cause| EmitError::InlineAssembly { loc: inst.loc, cause })?,
                );
                continue;
            }
            let partner = if inst.form == Form::DualX { insts.next() } else { None };
            let pushed = push(&mut builder, inst, partner, subtarget);
            pushed.map_err(|cause| EmitError::Instruction { loc: inst.loc, cause })?;
        }
    }
    let Usage { sgprs, vgprs, agprs, uses_vcc, uses_flat_scratch } = Usage::of(function);
    let scratch_bytes = function.frame_bytes;
    let resources = Resources {
        sgprs,
        vgprs,
        agprs,
        uses_vcc,
        uses_flat_scratch,
        scratch_bytes,
        ..Resources::default()
    };
    Ok(Encoded {
        code: builder.finish()?,
        resources,
        shader: function.shader,
        follows_groups: function.follows_groups,
    })
}

fn set_line(builder: &mut CodeBuilder, place: Option<SourcePlace>) {
    if let Some(SourcePlace { file, line, column }) = place {
        builder.set_line(file, line, column);
    }
}

fn push(
    builder: &mut CodeBuilder,
    inst: &Inst,
    partner: Option<&Inst>,
    subtarget: &Subtarget,
) -> Result<(), EncodeError> {
    if let Payload::Target(block) = inst.payload {
        return builder.push_branch(inst.opcode, block.0);
    }
    let mut machine = machine_inst(inst, subtarget);
    match (partner, inst.payload) {
        (Some(partner), _) => builder.push_dual(&machine, &machine_inst(partner, subtarget)),
        (None, Payload::Symbol(symbol, part)) => {
            let kind = match part {
                SymbolPart::Absolute => RelocationKind::Abs32Lo,
                SymbolPart::Low | SymbolPart::Whole => RelocationKind::Rel32Lo,
                SymbolPart::High => RelocationKind::Rel32Hi,
                SymbolPart::TableLow | SymbolPart::WholeFromTable => RelocationKind::GotPcRel32Lo,
                SymbolPart::TableHigh => RelocationKind::GotPcRel32Hi,
            };
            let literal = usize::from(part != SymbolPart::Absolute);
            (machine.srcs[literal], machine.mods) =
                (wavec_mc::Operand::Literal(0), Modifiers::default());
            builder.push_relative(&machine, kind, symbol, inst.mods.offset.into())
        }
        (None, _) => builder.push(&machine),
    }
}

/// The instruction with the operands that the table lists, and no others.
#[inline]
fn machine_inst(inst: &Inst, subtarget: &Subtarget) -> wavec_mc::Inst {
    use wavec_mc::Operand;
    let info = inst.opcode.info();
    let mut machine = wavec_mc::Inst {
        form: inst.form,
        mods: inst.mods,
        ..wavec_mc::Inst::new(inst.opcode, &[], &[])
    };
    let defs = inst.defs.iter().filter(|def| def.reg != PhysReg::SCC);
    for ((slot, def), shape) in machine.defs.iter_mut().zip(defs).zip(info.defs()) {
        // A 16-bit result may have a whole dword to itself.
        *slot = Operand::Reg(def.reg, if shape.bytes(subtarget) == 2 { 2 } else { def.bytes });
    }
    for (index, (source, shape)) in inst.srcs.iter().zip(info.srcs()).enumerate() {
        machine.srcs[index] = match (source.constant(), source.kind) {
            (_, OperandKind::Off | OperandKind::Undef) => Operand::Off,
            _ if shape.ty == Type::Absent => Operand::Off,
            (Some(value), _) => Operand::Const(value),
            _ if info.format == Format::Vop3p && source.reg.byte() == 2 => {
                machine.mods.op_sel |= 1 << index;
                machine.mods.op_sel_hi |= u8::from(info.has(Flags::PACKED)) << index;
                Operand::Reg(source.reg.whole(), 4)
            }
            _ => Operand::Reg(source.reg, source.bytes),
        };
    }
    if info.format == Format::Image {
        size_image_operands(&mut machine, inst, subtarget);
    }
    // Any pass may move a constant, which before gfx10 only the 32-bit form can hold.
    if (inst.opcode, inst.form) == (op::V_MOV_B32, Form::Full)
        && machine.srcs[0].constant().is_some()
    {
        machine.form = Form::E32;
    }
    machine
}

/// An image instruction's further address registers follow the sources of so many roles.
const ROLES: usize = 4;

pub(crate) fn has_scattered_address(inst: &Inst) -> bool {
    inst.opcode.info().format == Format::Image && inst.srcs.len() > ROLES
}

#[cold]
fn size_image_operands(machine: &mut wavec_mc::Inst, inst: &Inst, subtarget: &Subtarget) {
    for data in [&mut machine.defs[0], &mut machine.srcs[ROLES - 1]] {
        if let wavec_mc::Operand::Reg(_, bytes) = data {
            *bytes = 4 * image::named_data_dwords(inst.opcode, &inst.mods, subtarget) as u8;
        }
    }
    if let [first, _, _, _, _, ..] = &inst.srcs[..] {
        let add = |list: Scattered, it: &wavec_mir::Operand| list.with(it.reg, it.bytes.into());
        let list =
            [first].into_iter().chain(&inst.srcs[ROLES..]).try_fold(Scattered::default(), add);
        machine.srcs[0] = list.map_or(wavec_mc::Operand::Off, wavec_mc::Operand::Scattered);
    }
}
