//! From a mnemonic and its operands to an encoding: picks the operation, then its shortest legal
//! form.

use std::ops::Range;

use wavec_target::{
    Cache, Flags, Form, Format, Generation, Immediate, Isa, Kinds, Opcode, PhysReg, Subtarget,
    Type, Unit, inline_constant, op,
};

use super::expression::{Expression, Symbols};
use super::immediate::Reader;
use super::lexer::{Cursor, Fault, Kind, Parsed, Token, fault};
use super::modifier::Settings;
use super::operand::{self, Term, Written};
use crate::syntax::names::PARAMETERS;
use crate::syntax::order::{self, Item};
use crate::{Decoded, EncodeError, Encoded, Inst, Operand, Slot, encode, encode_dual};

const SUFFIXES: [(&str, &[Form]); 5] = [
    ("_e64_dpp", &[Form::FullDpp16, Form::FullDpp8]),
    ("_dpp", &[Form::Dpp16, Form::Dpp8]),
    ("_sdwa", &[Form::Sdwa]),
    ("_e32", &[Form::E32]),
    ("_e64", &[Form::Full]),
];
/// From the shortest.
const FORMS: [Form; 7] =
    [Form::E32, Form::Full, Form::Sdwa, Form::Dpp16, Form::FullDpp16, Form::Dpp8, Form::FullDpp8];

pub struct Matched {
    pub decoded: Decoded,
    pub encoded: Encoded,
    /// What the literal, or a branch's distance, is to be.
    pub deferred: Option<Expression>,
}

pub fn instruction(cursor: &mut Cursor, symbols: &mut Symbols) -> Parsed<Matched> {
    let (mnemonic, subtarget) = (cursor.advance(), symbols.subtarget);
    let name = mnemonic.text.to_ascii_lowercase();
    if name.starts_with("v_dual_") {
        return dual(mnemonic, cursor, symbols);
    }
    let suffix =
        SUFFIXES.iter().find_map(|&(suffix, forms)| Some((name.strip_suffix(suffix)?, forms)));
    let (name, forms) = suffix.unwrap_or((&name, &FORMS));
    let opcode =
        find_opcode(name, &subtarget).or_else(|message| fault(mnemonic.span(), message))?;
    // An instruction with one short encoding may be called `_e32`.
    let is_plain = opcode.is_short_only(&subtarget) || !opcode.info().unit.is_vector_alu();
    let forms = if forms == [Form::E32] && is_plain { &[Form::Full] } else { forms };

    let info = opcode.info();
    let is_flat = matches!(info.format, Format::Flat | Format::Global | Format::Scratch);
    let may_not_return = is_flat && info.has(Flags::ATOMIC) || info.has(Flags::TO_LDS);
    let readings = [
        Some(Reading { returns: is_flat || !info.has(Flags::ATOMIC), omits_vcc: false }),
        may_not_return.then_some(Reading { returns: false, omits_vcc: false }),
        opcode
            .has_form(Form::E32, &subtarget)
            .then_some(Reading { returns: true, omits_vcc: true }),
    ];
    // Of the faults, one in encoding says more than one in reading, and a later one more than an earlier.
    let mut best: Option<((bool, usize), Fault)> = None;
    for reading in readings.into_iter().flatten() {
        let mut attempt = *cursor;
        let draft =
            Draft::read(opcode, mnemonic, reading, &mut Reader { cursor: &mut attempt, symbols });
        let (rank, failure) = match draft.and_then(|draft| attempt.finish().map(|()| draft)) {
            Err(failure) => ((false, failure.span.start), failure),
            Ok(draft) => match draft.encode(forms, &subtarget) {
                Ok(matched) => return Ok(matched),
                Err(failure) => ((!reading.omits_vcc, 0), failure),
            },
        };
        if best.as_ref().is_none_or(|(known, _)| rank > *known) {
            best = Some((rank, failure));
        }
    }
    best.map_or_else(|| cursor.expected("operands"), |(_, failure)| Err(failure))
}

/// The operation that the processor calls `name`. From gfx11 on, and for MFMA, the names of earlier
/// processors still hold.
fn find_opcode(name: &str, subtarget: &Subtarget) -> Result<Opcode, String> {
    let named_on = |isa| {
        Opcode::spelled(name)
            .find(|opcode| opcode.encoding(isa).is_some_and(|at| at.name() == name))
    };
    let isa = subtarget.isa();
    if let Some(opcode) = named_on(isa) {
        return Ok(opcode);
    }
    let columns: Vec<_> =
        Isa::ALL.into_iter().filter_map(|isa| Some((isa, named_on(isa)?))).collect();
    let earlier = columns.iter().rfind(|column| column.0 < isa).map(|column| column.1);
    let successor = earlier.map(|opcode| match opcode {
        op::V_DOT4_I32_I8 => op::V_DOT4_I32_IU8,
        op::V_DOT8_I32_I4 => op::V_DOT8_I32_IU4,
        same => same,
    });
    let keeps_names = |opcode: &Opcode| isa >= Isa::Gfx11 || opcode.info().unit == Unit::Matrix;
    if let Some(opcode) =
        successor.filter(|opcode| opcode.is_available(subtarget) && keeps_names(opcode))
    {
        return Ok(opcode);
    }
    let own_name = columns.iter().rev().find_map(|column| column.1.encoding(isa));
    let hint = own_name
        .map(|at| format!("; {} calls it `{}`", subtarget.name(), at.name()))
        .unwrap_or_default();
    Err(match columns.first() {
        None if name.starts_with("image_bvh") => "ray tracing is not supported".into(),
        None => format!("unknown instruction `{name}`"),
        Some(&(first, _)) if first > isa && first >= Isa::Gfx10 => {
            format!("`{name}` needs {} or later{hint}", first.name())
        }
        Some(_) => {
            let runs = columns.chunk_by(|a, b| a.0 as usize + 1 == b.0 as usize);
            let names: Vec<_> = runs
                .map(|run| match run {
                    [first, .., last] => format!("{} to {}", first.0.name(), last.0.name()),
                    _ => run[0].0.name().into(),
                })
                .collect();
            format!("`{name}` exists only on {}{hint}", names.join(", "))
        }
    })
}

fn dual(first: Token, cursor: &mut Cursor, symbols: &mut Symbols) -> Parsed<Matched> {
    let subtarget = symbols.subtarget;
    if !subtarget.has_vopd() {
        return fault(first.span(), "a VOPD pair needs gfx11 or later, in wave32");
    }
    let mut half = |mnemonic: Token, form: Form, cursor: &mut Cursor| {
        let name = mnemonic
            .text
            .to_ascii_lowercase()
            .strip_prefix("v_dual_")
            .map(|rest| ["v_", rest].concat());
        let opcode = name.and_then(|name| {
            Opcode::spelled(&name).find(|opcode| opcode.has_form(form, &subtarget))
        });
        let Some(opcode) = opcode else {
            return fault(
                mnemonic.span(),
                format!("`{}` cannot be this half of a VOPD pair", mnemonic.text),
            );
        };
        let draft = Draft::read(
            opcode,
            mnemonic,
            Reading { returns: true, omits_vcc: true },
            &mut Reader { cursor, symbols },
        )?;
        if draft.settings.family.is_some() {
            return fault(draft.span, "a VOPD pair takes no modifiers");
        }
        Ok((draft.inst(form, &subtarget)?, draft))
    };
    let (x, x_draft) = half(first, Form::DualX, cursor)?;
    cursor.expect("::")?;
    let (y, y_draft) = half(cursor.advance(), Form::DualY, cursor)?;
    cursor.finish()?;
    let blame = |error: EncodeError| {
        if error.opcode == y.opcode { y_draft.blame(error) } else { x_draft.blame(error) }
    };
    let encoded = encode_dual(&x, &y, &subtarget).map_err(blame)?;
    let deferred =
        sole_deferred(x_draft.operands.into_iter().chain(y_draft.operands), &[x, y], &subtarget)?;
    Ok(Matched {
        decoded: Decoded { inst: x, dual: Some(y), size: encoded.bytes().len() },
        encoded,
        deferred,
    })
}

/// The expression that the literal waits for. Nothing else may need the literal then.
fn sole_deferred(
    operands: impl Iterator<Item = (Slot, Written)>,
    insts: &[Inst],
    subtarget: &Subtarget,
) -> Parsed<Option<Expression>> {
    let needs_literal = |inst: &Inst, index: usize| match inst.srcs[index] {
        Operand::Const(value) => {
            !subtarget.is_inline_constant(value, inst.opcode.info().src_type(index, &inst.mods))
        }
        other => matches!(other, Operand::Literal(_)),
    };
    let literals = || {
        insts
            .iter()
            .map(|inst| (0..Inst::MAX_SRCS).filter(|&index| needs_literal(inst, index)).count())
            .sum::<usize>()
    };
    for (_, written) in operands {
        match written.term {
            Term::Deferred(_) if literals() > 1 => {
                return fault(written.span, "an instruction can hold only one literal");
            }
            Term::Deferred(expression) => return Ok(Some(expression)),
            _ => {}
        }
    }
    Ok(None)
}

/// One way to take an operand list whose length varies.
#[derive(Clone, Copy)]
struct Reading {
    /// A memory access lists a result.
    returns: bool,
    /// The VCC operands of a 32-bit form are left out.
    omits_vcc: bool,
}

/// An instruction as it is written, before its form is chosen.
struct Draft {
    opcode: Opcode,
    span: Range<usize>,
    operands: Vec<(Slot, Written)>,
    settings: Settings,
    label: Option<Expression>,
}

impl Draft {
    fn read(
        opcode: Opcode,
        mnemonic: Token,
        reading: Reading,
        reader: &mut Reader,
    ) -> Parsed<Self> {
        let info = opcode.info();
        let mut draft = Self {
            opcode,
            span: mnemonic.span(),
            operands: Vec::new(),
            settings: Settings::new(opcode),
            label: None,
        };
        let is_mask = |item| matches!(item, Item::Operand(slot) if slot.info(info).is_some_and(|shape| shape.ty == Type::Mask));
        let items = order::items(opcode, reading.returns, &reader.symbols.subtarget);
        for (index, item) in
            items.into_iter().filter(|&item| !(reading.omits_vcc && is_mask(item))).enumerate()
        {
            let is_optional = item == Item::ScalarOffset || info.immediate == Immediate::Optional;
            if reader.cursor.is_at_end() && !is_optional {
                return reader.cursor.expected("another operand");
            }
            if index > 0 {
                reader.cursor.eat(",");
            }
            if !reader.cursor.is_at_end() || !is_optional {
                draft.read_item(item, reader)?;
            }
        }
        draft.settings.read_all(reader)?;
        draft.span = reader.cursor.span_from(mnemonic.start);
        Ok(draft)
    }

    fn read_item(&mut self, item: Item, reader: &mut Reader) -> Parsed<()> {
        let (immediate, mods) = (self.opcode.info().immediate, &mut self.settings.mods);
        match item {
            Item::Immediate if immediate == Immediate::Label => {
                let expression = reader.symbols.parse(reader.cursor)?;
                match reader.symbols.evaluate_number(&expression) {
                    Ok(distance @ -0x8000..=0xffff) => mods.imm = distance as u16,
                    Ok(_) => return fault(expression.span, "the distance does not fit in 16 bits"),
                    Err(_) => self.label = Some(expression),
                }
            }
            Item::Immediate
                if immediate == Immediate::Optional || self.opcode.has(Flags::UNSIGNED_IMM) =>
            {
                mods.imm = reader.small(0, 0xffff)?
            }
            Item::Immediate => mods.imm = reader.immediate(immediate)?,
            Item::Parameter => {
                let span = reader.cursor.peek().span();
                let term = Term::Integer(
                    reader.cursor.one_of("`p0`, `p10` or `p20`", &PARAMETERS)?.into(),
                );
                let written =
                    Written { term, span, neg: false, abs: false, sext: false, is_literal: false };
                self.operands.push((Slot::Src(0), written));
            }
            Item::ScalarOffset
                if reader.cursor.peek().kind == Kind::Name
                    && operand::starts_register(reader.cursor, 0) =>
            {
                return self.read_item(Item::Operand(Slot::Src(1)), reader);
            }
            Item::ScalarOffset if reader.symbols.subtarget.generation() <= Generation::Gfx7 => {
                mods.offset =
                    4 * reader.symbols.bounded(reader.cursor, 0, (i32::MAX / 4).into())? as i32;
            }
            Item::ScalarOffset | Item::Offset => {
                mods.offset =
                    reader.symbols.bounded(reader.cursor, i32::MIN.into(), i32::MAX.into())? as i32;
            }
            Item::Operand(slot @ Slot::Src(0)) if self.opcode.info().format == Format::Image => {
                self.operands.push((slot, operand::parse_address(reader.cursor, reader.symbols)?));
            }
            Item::Operand(slot) => {
                let written = operand::parse(reader.cursor, reader.symbols)?;
                // Otherwise a modifier could pass for the operand that a shorter reading lacks.
                let shape = slot.info(self.opcode.info());
                if matches!(written.term, Term::Deferred(_))
                    && !shape.is_some_and(|shape| shape.accepts(Kinds::LITERAL))
                {
                    return fault(
                        written.span,
                        "expected a register, or a value that is known here",
                    );
                }
                if written.sext && self.settings.family.is_none() {
                    self.settings.family = Some(Form::Sdwa);
                }
                self.operands.push((slot, written));
            }
        }
        Ok(())
    }

    fn blame(&self, error: EncodeError) -> Fault {
        let written = self.operands.iter().find(|operand| Some(operand.0) == error.slot);
        Fault {
            span: written.map_or(&self.span, |operand| &operand.1.span).clone(),
            message: error.cause.to_string(),
        }
    }

    /// Encodes the first of `forms` that can hold the instruction.
    fn encode(self, forms: &[Form], subtarget: &Subtarget) -> Parsed<Matched> {
        let family = |form| match form {
            Form::Dpp16 | Form::FullDpp16 => Some(Form::Dpp16),
            Form::Dpp8 | Form::FullDpp8 => Some(Form::Dpp8),
            _ => Some(form).filter(|_| form == Form::Sdwa),
        };
        let suits = |&form: &Form| {
            family(form) == self.settings.family
                || form == Form::Sdwa
                    && self.settings.family.is_none()
                    && (forms.len() == 1 || self.settings.mods.clamp)
        };
        let mut failure = Fault {
            span: self.span.clone(),
            message: format!("the instruction has no such form on {}", subtarget.name()),
        };
        for form in forms
            .iter()
            .copied()
            .filter(suits)
            .filter(|&form| self.opcode.has_form(form, subtarget))
        {
            let attempt = self.inst(form, subtarget).and_then(|inst| {
                Ok((inst, encode(&inst, subtarget).map_err(|error| self.blame(error))?))
            });
            match attempt {
                Ok((inst, encoded)) => {
                    let deferred = sole_deferred(self.operands.into_iter(), &[inst], subtarget)?
                        .or(self.label);
                    return Ok(Matched {
                        decoded: Decoded { inst, dual: None, size: encoded.bytes().len() },
                        encoded,
                        deferred,
                    });
                }
                Err(latest) => failure = latest,
            }
        }
        Err(failure)
    }

    fn inst(&self, form: Form, subtarget: &Subtarget) -> Parsed<Inst> {
        let info = self.opcode.info();
        let mut inst = Inst { form, mods: self.settings.mods, ..Inst::new(self.opcode, &[], &[]) };
        inst.mods.control = self.settings.control(form);
        // Any mask that is not written is VCC.
        let vcc = Operand::Reg(PhysReg::VCC, subtarget.mask_bytes() as u8);
        for slot in [Slot::Def(0), Slot::Def(1), Slot::Src(2), Slot::Src(3)] {
            let is_exec = info.has(Flags::WRITES_EXEC) && subtarget.cmpx_writes_only_exec();
            if slot.info(info).is_some_and(|shape| shape.ty == Type::Mask && !is_exec) {
                inst[slot] = vcc;
            }
        }
        for (slot, written) in &self.operands {
            self.place(&mut inst, *slot, written, subtarget)?;
        }
        if info.defs().get(1).is_some_and(|def| def.ty != Type::Mask) {
            (inst.defs[1], inst.srcs[1]) = (inst.srcs[0], inst.defs[0]);
        }
        if info.has(Flags::ATOMIC) && info.unit != Unit::Lds {
            match (inst.mods.cache.contains(Cache::GLC), info.tied) {
                (true, Some(data)) => inst.defs[0] = inst.srcs[usize::from(data)],
                (false, _) if inst.defs[0].reg().is_some() => {
                    return fault(
                        self.span.clone(),
                        "an atomic with a result needs `glc`, `sc0` or `th:TH_ATOMIC_RETURN`",
                    );
                }
                _ => {}
            }
        }
        Ok(inst)
    }

    /// Puts one operand, with its own modifiers, into `inst`.
    fn place(
        &self,
        inst: &mut Inst,
        slot: Slot,
        written: &Written,
        subtarget: &Subtarget,
    ) -> Parsed<()> {
        let (info, refuse) = (self.opcode.info(), |message| fault(written.span.clone(), message));
        let Some(shape) = slot.info(info) else { return Ok(()) };
        // A constant of `v_fma_mix` is written as a half.
        let ty = match (shape.ty, &written.term) {
            _ if info.has(Flags::MIX) => Type::F16,
            // LLVM never takes the bits of a half for an inline constant in a scalar compare.
            (Type::F16, Term::Integer(_)) if info.format == Format::Sopc => Type::I16,
            (ty, _) => ty.resolve(subtarget),
        };
        inst[slot] = written.operand(ty, subtarget)?;
        let index = if let Slot::Src(index) = slot { index } else { 3 };
        match inst[slot] {
            Operand::Reg(_, 2) if shape.bytes(subtarget) != 2 && !shape.accepts(Kinds::HALF) => {
                return refuse("the operand must be a whole register");
            }
            Operand::Reg(reg, 2)
                if self.settings.has_op_sel
                    && (reg.byte() == 2) != (inst.mods.op_sel >> index & 1 != 0) =>
            {
                return refuse("`op_sel` contradicts the half that is named");
            }
            Operand::Reg(PhysReg::NULL, _) if info.unit == Unit::Smem && slot == Slot::Src(1) => {
                inst[slot] = Operand::Off
            }
            Operand::Const(value) if info.has(Flags::MIX) => {
                let inline = subtarget
                    .inline_code(value, ty)
                    .and_then(|code| inline_constant(code, info.src_type(index, &inst.mods)));
                inst[slot] = inline.map_or(Operand::Literal(value), Operand::Const);
            }
            Operand::Const(_) if subtarget.has_temporal_hints() && info.unit == Unit::Vmem => {
                return refuse("the operand must be a register");
            }
            _ => {}
        }
        if !(written.neg || written.abs || written.sext) {
            return Ok(());
        }
        let is_listed = info.format == Format::Vop3p && !info.has(Flags::MIX);
        let takes_sext =
            index < 2 && (!shape.accepts(Kinds::NEG) || self.opcode == op::V_CNDMASK_B32);
        match inst[slot] {
            _ if index > 2
                || is_listed
                || written.sext && (!takes_sext || written.neg || written.abs) =>
            {
                return refuse("the operand does not take this modifier");
            }
            _ if written.sext => {
                let mut control = wavec_target::Sdwa::unpack(inst.mods.control);
                control.sign_extend[index] = true;
                inst.mods.control = control.pack();
            }
            // A 32-bit form has no modifier bits, so they change the constant itself.
            Operand::Const(value) if inst.form == Form::E32 && ty.is_float() => {
                let sign = 1 << (ty.constant_bits() - 1);
                let magnitude = if written.abs { value & !sign } else { value };
                inst[slot] = Operand::Const(if written.neg { magnitude ^ sign } else { magnitude });
            }
            _ => {
                inst.mods.neg |= u8::from(written.neg) << index;
                inst.mods.abs |= u8::from(written.abs) << index;
            }
        }
        Ok(())
    }
}
