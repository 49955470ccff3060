//! Gives each instruction the shortest encoding that its registers allow.

use wavec_mir::{Function, Inst, Operand};
use wavec_target::{Bank, Form, Format, Modifiers, Opcode, PhysReg, Subtarget, Type, Unit, op};

/// A multiply-add, and its forms that accumulate, add a literal, and multiply by one.
const MULTIPLY_ADDS: [(Opcode, Opcode, Option<[Opcode; 2]>); 5] = [
    (op::V_FMA_F32, op::V_FMAC_F32, Some([op::V_FMAAK_F32, op::V_FMAMK_F32])),
    (op::V_FMA_F16, op::V_FMAC_F16, Some([op::V_FMAAK_F16, op::V_FMAMK_F16])),
    (op::V_MAD_F32, op::V_MAC_F32, Some([op::V_MADAK_F32, op::V_MADMK_F32])),
    (op::V_FMA_F64, op::V_FMAC_F64, None),
    (op::V_FMA_DX9_ZERO_F32, op::V_FMAC_DX9_ZERO_F32, None),
];

/// A compare, and its forms with an immediate that is extended with its sign, or with zeros.
const COMPARES: [(Opcode, Option<Opcode>, Option<Opcode>); 12] = [
    (op::S_CMP_EQ_I32, Some(op::S_CMPK_EQ_I32), Some(op::S_CMPK_EQ_U32)),
    (op::S_CMP_EQ_U32, Some(op::S_CMPK_EQ_I32), Some(op::S_CMPK_EQ_U32)),
    (op::S_CMP_LG_I32, Some(op::S_CMPK_LG_I32), Some(op::S_CMPK_LG_U32)),
    (op::S_CMP_LG_U32, Some(op::S_CMPK_LG_I32), Some(op::S_CMPK_LG_U32)),
    (op::S_CMP_GT_I32, Some(op::S_CMPK_GT_I32), None),
    (op::S_CMP_GE_I32, Some(op::S_CMPK_GE_I32), None),
    (op::S_CMP_LT_I32, Some(op::S_CMPK_LT_I32), None),
    (op::S_CMP_LE_I32, Some(op::S_CMPK_LE_I32), None),
    (op::S_CMP_GT_U32, None, Some(op::S_CMPK_GT_U32)),
    (op::S_CMP_GE_U32, None, Some(op::S_CMPK_GE_U32)),
    (op::S_CMP_LT_U32, None, Some(op::S_CMPK_LT_U32)),
    (op::S_CMP_LE_U32, None, Some(op::S_CMPK_LE_U32)),
];

pub fn run(function: &mut Function) {
    let subtarget = &function.subtarget;
    for inst in function.blocks.iter_mut().flat_map(|block| &mut block.insts) {
        match inst.opcode.info().unit {
            Unit::Valu if inst.opcode.info().format == Format::Vintrp => {
                let is_plain = inst.mods == Modifiers::with_imm(inst.mods.imm)
                    && inst.opcode.has_form(Form::E32, subtarget);
                inst.form = if is_plain { Form::E32 } else { inst.form };
            }
            Unit::Valu | Unit::Trans => shrink_vector(inst, subtarget),
            Unit::Salu if inst.mods.imm == 0 => shrink_scalar(inst, subtarget),
            _ => {}
        }
    }
}

pub fn is_vgpr(source: &Operand) -> bool {
    source.register().is_some_and(|reg| reg.bank() == Bank::Vector)
}

/// The value of a source that needs a literal.
fn literal(source: &Operand, ty: Type, subtarget: &Subtarget) -> Option<u32> {
    source
        .constant()
        .filter(|&value| !subtarget.is_inline_constant(value, ty))
        .map(|value| value as u32)
}

/// Exchanges the first two sources, if the operation has a twin for that.
pub fn commute(inst: &mut Inst, subtarget: &Subtarget) -> bool {
    let Some(twin) = inst.opcode.info().commuted.filter(|twin| twin.is_available(subtarget)) else {
        return false;
    };
    inst.opcode = twin;
    inst.srcs.swap(0, 1);
    true
}

fn shrink_vector(inst: &mut Inst, subtarget: &Subtarget) {
    let Modifiers { neg, neg_hi, abs, op_sel, omod, clamp, imm, .. } = inst.mods;
    let short = match inst.form {
        Form::Full if neg | abs == 0 => Form::E32,
        Form::FullDpp8 if neg | abs == 0 => Form::Dpp8,
        Form::FullDpp16 if neg | abs < 4 => Form::Dpp16,
        _ => return,
    };
    if neg_hi | op_sel | omod != 0 || clamp || imm != 0 || !fits_short_fields(inst, subtarget) {
        return;
    }
    if short == Form::E32 && inst.srcs.len() >= 3 && shrink_multiply_add(inst, subtarget) {
        return;
    }
    let info = inst.opcode.info();
    if short != Form::E32 && info.format == Format::Vop3p || !inst.opcode.has_form(short, subtarget)
    {
        return;
    }
    let takes_second = info.srcs().len() >= 2 && info.format != Format::Vop1;
    let twin_is_short = || info.commuted.is_some_and(|twin| twin.has_form(short, subtarget));
    if !takes_second
        || is_vgpr(&inst.srcs[1])
        || short == Form::E32
            && is_vgpr(&inst.srcs[0])
            && twin_is_short()
            && commute(inst, subtarget)
    {
        inst.form = short;
    }
    // A pair can hold a move, but not a bit reversal.
    if inst.opcode == op::V_MOV_B32 && inst.form == Form::E32 && !subtarget.has_vopd() {
        avoid_literal(inst, op::V_BFREV_B32, Some(op::V_NOT_B32), subtarget);
    }
}

/// Whether every mask is VCC, and every 16-bit operand is one that a 32-bit form can name.
fn fits_short_fields(inst: &Inst, subtarget: &Subtarget) -> bool {
    let info = inst.opcode.info();
    let defs = inst.defs.iter().map(|def| Some(def.reg)).zip(info.defs());
    let sources = inst.srcs.iter().map(Operand::register).zip(info.srcs());
    defs.chain(sources).all(|(reg, shape)| match reg {
        _ if shape.ty == Type::Mask => reg == Some(PhysReg::VCC),
        Some(reg) if shape.ty.is_16_bit() && subtarget.has_true16() && !reg.is_scalar() => {
            reg.index() < 128 && (reg.byte() == 0 || subtarget.names_half_registers())
        }
        _ => reg.is_none_or(|reg| reg.byte() == 0),
    })
}

fn shrink_multiply_add(inst: &mut Inst, subtarget: &Subtarget) -> bool {
    let Some(&(_, accumulating, with_literal)) =
        MULTIPLY_ADDS.iter().find(|row| row.0 == inst.opcode)
    else {
        return false;
    };
    // Before true16, the 16-bit forms differ in what they do to the high half.
    let keeps_high = inst.defs[0].keeps_rest && !subtarget.has_true16();
    if keeps_high {
        return false;
    }
    let ty = inst.opcode.info().srcs()[0].ty;
    let [a, b, c] = [inst.srcs[0], inst.srcs[1], inst.srcs[2]];
    let (a, b) = if is_vgpr(&b) { (a, b) } else { (b, a) };
    let is_literal = |source| literal(source, ty, subtarget).is_some();
    let (opcode, sources) = match with_literal {
        _ if is_vgpr(&b) && c.register() == Some(inst.defs[0].reg) => (accumulating, [a, b, c]),
        Some([added, _]) if is_vgpr(&b) && is_literal(&c) => (added, [a, b, c]),
        Some([_, scaled]) if is_vgpr(&c) && is_literal(&a) => (scaled, [b, a, c]),
        Some([_, scaled]) if is_vgpr(&c) && is_literal(&b) => (scaled, [a, b, c]),
        _ => return false,
    };
    if !opcode.is_available(subtarget) {
        return false;
    }
    inst.form = if opcode.is_short_only(subtarget) { Form::Full } else { Form::E32 };
    inst.opcode = opcode;
    inst.srcs[..3].copy_from_slice(&sources);
    true
}

/// Replaces a move of a literal with `reverse` or `invert` of an inline constant.
fn avoid_literal(inst: &mut Inst, reverse: Opcode, invert: Option<Opcode>, subtarget: &Subtarget) {
    let Some(value) = literal(&inst.srcs[0], Type::I32, subtarget) else { return };
    for (opcode, value) in [(Some(reverse), value.reverse_bits()), (invert, !value)] {
        if let Some(opcode) = opcode.filter(|_| (-16..=64).contains(&(value as i32))) {
            (inst.opcode, inst.srcs[0]) = (opcode, Operand::c32(value));
        }
    }
}

fn shrink_scalar(inst: &mut Inst, subtarget: &Subtarget) {
    let position =
        inst.srcs.iter().position(|source| source.bytes == 4 && source.constant().is_some());
    let Some(position) = position.filter(|&position| position < 2) else { return };
    let Some(value) = literal(&inst.srcs[position], Type::I32, subtarget) else { return };
    let (is_signed, is_unsigned) = (i16::try_from(value as i32).is_ok(), value <= 0xffff);
    let other =
        inst.srcs.get(1 - position).and_then(Operand::register).filter(|reg| reg.index() < 128);
    let in_place = is_signed && other.is_some() && other == inst.defs.first().map(|def| def.reg);
    let short = match inst.opcode {
        op::S_MOV_B32 if is_signed => Some(op::S_MOVK_I32),
        op::S_MOV_B32 => return avoid_literal(inst, op::S_BREV_B32, None, subtarget),
        op::S_ADD_I32 if in_place => Some(op::S_ADDK_I32),
        op::S_MUL_I32 if in_place => Some(op::S_MULK_I32),
        compare => {
            let compare = if position == 0 { compare.info().commuted } else { Some(compare) };
            let row = COMPARES.iter().find(|row| Some(row.0) == compare && other.is_some());
            row.and_then(|row| row.1.filter(|_| is_signed).or(row.2.filter(|_| is_unsigned)))
        }
    };
    if let Some(opcode) = short.filter(|opcode| opcode.is_available(subtarget)) {
        inst.srcs.remove(position);
        (inst.opcode, inst.mods.imm) = (opcode, value as u16);
    }
}
