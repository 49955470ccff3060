//! Which instructions can read or write either half of a register, by true16 or by SDWA.

use wavec_mir::*;
use wavec_target::{Form, Format, Sdwa, Select, Subtarget, Type, Unused, op};

/// Whether an operand of this instruction, of type `ty`, may be either half of a register.
pub fn addresses_halves(function: &Function, inst: &Inst, ty: Option<Type>) -> bool {
    let subtarget = &function.subtarget;
    // Its one 16-bit operand is the result, and M0 is no obstacle to that.
    if inst.opcode == op::V_INTERP_P2_F16 {
        return ty == Some(Type::F16) && subtarget.has_packed_16() && inst.own_lanes().is_none();
    }
    let has_form = || match subtarget.has_true16() {
        true => {
            let format = inst.opcode.info().format;
            matches!(
                format,
                Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vinterp
            ) && !inst.opcode.is_short_only(subtarget)
        }
        false => has_sdwa_form(&function.temps, inst, subtarget),
    };
    ty.is_some_and(Type::is_16_bit)
        && inst.form == Form::Full
        && inst.mods.op_sel == 0
        && !inst.has_constraints(subtarget)
        && inst.own_lanes().is_none()
        && has_form()
}

pub fn has_sdwa_form(temps: &[RegClass], inst: &Inst, subtarget: &Subtarget) -> bool {
    let (info, takes_scalars) = (inst.opcode.info(), subtarget.has_sdwa_scalars());
    let fits = |(index, source): (usize, &Operand)| match (source.temp(), source.constant()) {
        (Some(temp), _) => takes_scalars || !temps[temp.index()].is_scalar(),
        (_, Some(bits)) => {
            takes_scalars && subtarget.is_inline_constant(bits, info.src_type(index, &inst.mods))
        }
        _ => false,
    };
    matches!(info.format, Format::Vop1 | Format::Vop2)
        && inst.form == Form::Full
        && inst.opcode.has_form(Form::Sdwa, subtarget)
        && (inst.defs.len(), inst.mods.op_sel) == (1, 0)
        && inst.srcs.len() <= 2
        && (takes_scalars || inst.mods.omod == 0)
        && inst.srcs.iter().enumerate().all(fits)
}

/// Whether an assigned instruction names a high half, or must spare the rest of its result's dword.
pub fn is_partial(inst: &Inst) -> bool {
    inst.defs.iter().any(|def| def.keeps_rest || def.reg.byte() != 0)
        || inst.srcs.iter().filter_map(Operand::register).any(|reg| reg.byte() != 0)
}

/// Puts an assigned instruction in its SDWA form, which names whole registers and selects halves.
pub fn select_halves(inst: &mut Inst) {
    let mut sdwa = Sdwa::default();
    for (source, select) in inst.srcs.iter_mut().zip(&mut sdwa.src) {
        if source.register().is_some_and(|reg| reg.byte() == 2) {
            (*select, source.reg, source.bytes) = (Select::Word1, source.reg.whole(), 4);
        }
    }
    let def = &mut inst.defs[0];
    if def.keeps_rest || def.reg.byte() != 0 {
        sdwa.dst = if def.reg.byte() == 0 { Select::Word0 } else { Select::Word1 };
        sdwa.unused = if def.keeps_rest { Unused::Preserve } else { Unused::Pad };
        (def.reg, def.bytes) = (def.reg.whole(), 4);
    }
    (inst.form, inst.mods.control) = (Form::Sdwa, sdwa.pack());
}
