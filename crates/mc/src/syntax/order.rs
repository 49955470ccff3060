//! The order in which assembly lists an instruction's operands. Printer and parser share it.

use smallvec::SmallVec;
use wavec_target::{Flags, Form, Format, Immediate, Kinds, Opcode, Subtarget, Type};

use crate::Slot;

/// One entry of the comma-separated list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Operand(Slot),
    /// `Modifiers::imm`, spelled as the table says.
    Immediate,
    /// A scalar access's offset: its register if it has one, and else its number.
    ScalarOffset,
    /// The number alone, as the scalar prefetches have it.
    Offset,
    /// The parameter that `v_interp_mov_f32` reads.
    Parameter,
}

/// `returns` says whether an atomic or a load that can go to LDS has a result.
pub fn items(opcode: Opcode, returns: bool, subtarget: &Subtarget) -> SmallVec<[Item; 8]> {
    let info = opcode.info();
    let mut items = SmallVec::<[Item; 8]>::new();
    let (def, src) =
        (|index| Item::Operand(Slot::Def(index)), |index| Item::Operand(Slot::Src(index)));
    let is_tied = |index: usize| info.tied == Some(index as u8);
    let data = |index| if returns && !info.defs().is_empty() { def(0) } else { src(index) };
    match info.format {
        Format::Smem => match info.immediate {
            Immediate::Probe => items.extend([Item::Immediate, src(0), Item::ScalarOffset]),
            Immediate::Prefetch => items.extend([src(0), Item::Offset, src(1), Item::Immediate]),
            _ if info.srcs().is_empty() => items.push(def(0)),
            _ => items.extend([data(2), src(0), Item::ScalarOffset]),
        },
        Format::Mubuf | Format::Mtbuf | Format::Image => {
            items.extend([data(3), src(0), src(1), src(2)])
        }
        Format::Flat | Format::Global | Format::Scratch => {
            items.extend(returns.then_some(def(0)));
            items.push(src(0));
            items.extend((!is_tied(2)).then_some(src(2)));
            items.push(src(1));
        }
        _ => {
            let is_swap = info.defs().get(1).is_some_and(|def| def.ty != Type::Mask);

            if !(info.has(Flags::WRITES_EXEC)
                && info.format == Format::Vopc
                && subtarget.cmpx_writes_only_exec())
            {
                items.extend((0..if is_swap { 1 } else { 2 }).map(def));
            }
            for (index, source) in info.srcs().iter().enumerate().take(if is_swap { 1 } else { 5 })
            {
                let is_vcc = source.accepts(Kinds::IMPLICIT_VCC);
                items.extend((!is_tied(index) && !is_vcc).then_some(src(index)));
            }
            place_immediate(opcode, &mut items);
        }
    }
    items.retain(|item| !matches!(item, Item::Operand(slot) if slot.info(info).is_none()));
    items
}

fn place_immediate(opcode: Opcode, items: &mut SmallVec<[Item; 8]>) {
    let info = opcode.info();
    items.retain(|item| !matches!(item, Item::Operand(slot) if slot.info(info).is_none()));
    match (info.immediate, info.format) {
        (Immediate::None, _) => {}
        (Immediate::Hwreg, _) if info.defs().is_empty() => items.insert(0, Item::Immediate),
        (Immediate::ExportTarget, _) => items.insert(0, Item::Immediate),
        (Immediate::Attribute, _) => {
            if info.srcs().first().is_some_and(|source| source.kinds == Kinds::INLINE) {
                items[1] = Item::Parameter;
            }
            items.insert(items.len().min(2), Item::Immediate);
        }
        (_, Format::Sop1 | Format::Sopc | Format::Sopk | Format::Sopp) => {
            items.push(Item::Immediate)
        }
        _ => {}
    }
}

/// The suffix that names a form.
pub fn suffix(opcode: Opcode, form: Form, subtarget: &Subtarget) -> &'static str {
    let has_both = opcode.has_form(Form::E32, subtarget);
    // Without operands, the 32-bit form goes by the bare name.
    let is_bare = opcode.info().srcs().is_empty();
    match form {
        Form::Full if has_both => "_e64",
        Form::E32 if !is_bare => "_e32",
        Form::Sdwa if opcode.info().format != Format::Vopc || subtarget.has_sdwa_scalars() => {
            "_sdwa"
        }
        Form::Dpp16 | Form::Dpp8 if !is_bare && opcode.info().format != Format::Vopc => "_dpp",
        Form::FullDpp16 | Form::FullDpp8 => "_e64_dpp",
        _ => "",
    }
}

/// The bits of `Modifiers::op_sel` that the entries of `op_sel:[...]` stand for.
pub fn op_sel_bits(opcode: Opcode) -> &'static [u8] {
    let info = opcode.info();
    let tied = usize::from(info.tied.is_some());
    let count = (info.srcs().len() - tied).min(3);
    match info.format {
        Format::Vop3p if info.has(Flags::SCALED) => &[1, 2, 4],
        Format::Vop3p => &[1, 2, 4][..count],
        _ if info.has(Flags::CROSS_LANE) && tied == 1 => &[1, 2],
        _ if info.has(Flags::FOUR_OP_SELS) || info.immediate == Immediate::Attribute => {
            &[1, 2, 4, 8]
        }
        _ => [&[8][..], &[1, 8], &[1, 2, 8], &[1, 2, 4, 8]][count],
    }
}
