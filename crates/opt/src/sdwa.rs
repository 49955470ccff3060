//! Lets instructions read bytes and halves in place, and write high halves, on processors with SDWA.
//!
//! An extraction folds only if all of its readers can take it, so that it disappears. No instruction
//! with an input or output modifier is changed. What is left unused goes with the dead code.

use wavec_mir::{Function, Inst, Operand, Temp};
use wavec_target::{Bank, Flags, Form, Modifiers, Sdwa, Select, Type, Unused, op};

use crate::uses::count_uses;

/// The selector with which `v_perm_b32` puts two low halves side by side.
const LOW_HALVES: u64 = 0x0504_0100;

/// A byte or a half of a VGPR, extended to a dword.
#[derive(Clone, Copy)]
struct Field {
    dword: Operand,
    select: Select,
    is_signed: bool,
}

/// What is known of the instruction that defines a temporary.
#[derive(Clone, Copy)]
enum Origin {
    Other,
    Extraction(Field),
    LowHalves,
}

pub fn fold(function: &mut Function) {
    if !function.subtarget.has_sdwa() {
        return;
    }
    let mut origins = vec![Origin::Other; function.temps.len()];
    let mut has_candidates = false;
    for inst in function.blocks.iter().flat_map(|block| &block.insts) {
        has_candidates |= matches!(inst.opcode, op::V_PACK_B32_F16 | op::V_PERM_B32);
        let Some(temp) = inst.defs.first().and_then(|def| def.temp()) else { continue };
        if let Some(field) = extraction(function, inst) {
            (origins[temp.index()], has_candidates) = (Origin::Extraction(field), true);
        } else if matches!(inst.opcode, op::P_PARALLELCOPY | op::S_MOV_B32)
            && inst.srcs[0].constant() == Some(LOW_HALVES)
        {
            origins[temp.index()] = Origin::LowHalves;
        }
    }
    if has_candidates {
        let uses = count_uses(function);
        fold_sources(function, &origins, uses);
        fold_packing(function, &origins);
    }
}

fn is_vgpr(function: &Function, operand: &Operand) -> bool {
    let class = operand.temp().map(|temp| function.class(temp));
    class.is_some_and(|class| class.bank == Bank::Vector && !class.linear_vgpr && class.bytes >= 4)
        && operand.offset.is_multiple_of(4)
        && !operand.fixed
}

fn extraction(function: &Function, inst: &Inst) -> Option<Field> {
    let constant = |operand: &Operand| operand.constant().map(|bits| bits as u32);
    let (dword, offset, width) = match (inst.opcode, &inst.srcs[..]) {
        (op::V_LSHRREV_B32 | op::V_ASHRREV_I32, [amount, dword]) => {
            (dword, constant(amount)?, 32 - constant(amount)? % 32)
        }
        (op::V_BFE_U32 | op::V_BFE_I32, [dword, offset, width]) => {
            (dword, constant(offset)?, constant(width)?)
        }
        (op::V_AND_B32, [a, b]) => {
            match constant(a).map(|it| (b, it)).or(constant(b).map(|it| (a, it)))? {
                (dword, 0xff) => (dword, 0, 8),
                (dword, 0xffff) => (dword, 0, 16),
                _ => return None,
            }
        }
        _ => return None,
    };
    let select = match (offset, width) {
        (0 | 8 | 16 | 24, 8) => Select::ALL[offset as usize / 8],
        (0, 16) => Select::Word0,
        (16, 16) => Select::Word1,
        _ => return None,
    };
    let is_signed = matches!(inst.opcode, op::V_ASHRREV_I32 | op::V_BFE_I32);
    (is_unmodified(inst) && is_vgpr(function, dword)).then_some(Field {
        dword: *dword,
        select,
        is_signed,
    })
}

fn is_unmodified(inst: &Inst) -> bool {
    matches!(inst.form, Form::Full | Form::E32) && inst.mods == Modifiers::default()
}

/// Whether the instruction, as it is, could be written in the SDWA form.
fn takes_sdwa(function: &Function, inst: &Inst) -> bool {
    let (info, subtarget) = (inst.opcode.info(), &function.subtarget);
    let ([def], [result]) = (&inst.defs[..], info.defs()) else { return false };
    let has_scalars = subtarget.has_sdwa_scalars();
    let fits = |(source, row): (&Operand, &wavec_target::OperandInfo)| match source.constant() {
        _ if row.ty == Type::Mask => false,
        Some(bits) => has_scalars && subtarget.is_inline_constant(bits, row.ty),
        None => {
            let is_sgpr = source.temp().is_some_and(|temp| function.class(temp).is_scalar());
            is_vgpr(function, source) || has_scalars && is_sgpr && source.offset.is_multiple_of(4)
        }
    };
    info.unit.is_vector_alu()
        && (inst.form == Form::Sdwa || is_unmodified(inst))
        && inst.opcode.has_form(Form::Sdwa, subtarget)
        && info.tied.is_none()
        && inst.srcs.len() == info.srcs().len()
        && !def.fixed
        && if result.ty == Type::Mask { has_scalars } else { def.bytes >= 4 }
        && inst.srcs.iter().zip(info.srcs()).all(fits)
}

/// The field that source `index` is, if the instruction can read that in place.
fn field_for(origins: &[Origin], inst: &Inst, index: usize) -> Option<(Temp, Field)> {
    let temp = inst.srcs[index].temp()?;
    let Origin::Extraction(mut field) = origins[temp.index()] else { return None };
    let info = inst.opcode.info();
    let ty = info.srcs().get(index)?.ty;
    if info.has(Flags::SDWA_SOURCE_ONLY) {
        return Some((temp, narrow_floats_in(field, info.defs()[0].ty == Type::PackedF32)?));
    }
    field.is_signed &= !(ty.is_16_bit() && matches!(field.select, Select::Word0 | Select::Word1));
    // Only integer sources can have their sign extended.
    (!field.is_signed || matches!(ty, Type::I16 | Type::I32)).then_some((temp, field))
}

/// The one or two 8-bit floats at the start of `field`, as the selector that their conversion takes.
fn narrow_floats_in(field: Field, is_pair: bool) -> Option<Field> {
    let select = match (field.select, is_pair) {
        (Select::Word0, false) => Select::Byte0,
        (Select::Word1, false) => Select::Byte2,
        (select, false) | (select @ (Select::Word0 | Select::Word1), true) => select,
        _ => return None,
    };
    Some(Field { select, is_signed: false, ..field })
}

/// `unfolded` starts as the number of uses of each temporary.
fn fold_sources(function: &mut Function, origins: &[Origin], mut unfolded: Vec<u32>) {
    let mut readers = Vec::new();
    for (block, insts) in function.blocks.iter().map(|block| &block.insts).enumerate() {
        for (position, inst) in insts.iter().enumerate().filter(|(_, inst)| inst.srcs.len() <= 2) {
            for index in 0..inst.srcs.len() {
                if let Some((temp, field)) = field_for(origins, inst, index)
                    && takes_sdwa(function, inst)
                {
                    unfolded[temp.index()] -= 1;
                    readers.push((block, position, index, temp, field));
                }
            }
        }
    }
    for (block, position, index, temp, field) in readers {
        let inst = &mut function.blocks[block].insts[position];
        if unfolded[temp.index()] == 0 {
            let mut control = control(inst);
            (control.src[index], control.sign_extend[index]) = (field.select, field.is_signed);
            (inst.form, inst.mods.control) = (Form::Sdwa, control.pack());
            inst.srcs[index] = field.dword;
        }
    }
}

fn control(inst: &Inst) -> Sdwa {
    if inst.form == Form::Sdwa { Sdwa::unpack(inst.mods.control) } else { Sdwa::default() }
}

/// The low and the high half of an instruction that only packs them.
fn packed_halves(origins: &[Origin], inst: &Inst) -> Option<[Operand; 2]> {
    let is_selector = |operand: &Operand| match operand.temp() {
        Some(temp) => matches!(origins[temp.index()], Origin::LowHalves),
        None => operand.constant() == Some(LOW_HALVES),
    };
    match (inst.opcode, &inst.srcs[..]) {
        (op::V_PACK_B32_F16, &[low, high]) => Some([low, high]),
        (op::V_PERM_B32, &[high, low, selector]) if is_selector(&selector) => Some([low, high]),
        _ => None,
    }
    .filter(|_| is_unmodified(inst))
}

/// The instruction that computes a high half takes the place of the packing, and writes its result
/// into the register of the low half.
fn fold_packing(function: &mut Function, origins: &[Origin]) {
    // On gfx942 the next reader of such a register must wait, which costs what the packing does.
    if function.subtarget.has_forwarding_hazards() {
        return;
    }
    let uses = count_uses(function);
    let mut places = vec![(u32::MAX, 0); function.temps.len()];
    for block in 0..function.blocks.len() {
        for position in 0..function.blocks[block].insts.len() {
            let insts = &function.blocks[block].insts;
            let inst = &insts[position];
            if let Some(temp) = inst.defs.first().and_then(|def| def.temp()) {
                places[temp.index()] = (block as u32, position as u32);
            }
            let Some([low, high]) = packed_halves(origins, inst) else { continue };
            let own = |half: &Operand| {
                half.temp().filter(|temp| {
                    is_vgpr(function, half)
                        && function.class(*temp).bytes == 4
                        && uses[temp.index()] == 1
                })
            };
            let place = own(&low).and(own(&high)).map(|temp| places[temp.index()]);
            let producer =
                place.filter(|place| place.0 == block as u32).map(|place| &insts[place.1 as usize]);
            let Some(producer) = producer
                .filter(|it| takes_sdwa(function, it) && !it.opcode.has(Flags::SDWA_SOURCE_ONLY))
            else {
                continue;
            };
            let mut merged = producer.clone();
            let control =
                Sdwa { dst: Select::Word1, unused: Unused::Preserve, ..control(producer) };
            (merged.form, merged.mods.control) = (Form::Sdwa, control.pack());
            merged.defs[0] = inst.defs[0].tie_to(merged.srcs.len() as u8);
            merged.srcs.push(low.slice(0, 4));
            function.blocks[block].insts[position] = merged;
        }
    }
}
