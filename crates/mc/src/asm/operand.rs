//! Reads registers and constants.

use std::ops::Range;

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Status};
use wavec_target::{Bank, PhysReg, Subtarget, Type, literal_value};

use super::expression::{Expression, Symbols};
use super::lexer::{Cursor, Kind, Parsed, fault};
use crate::syntax::{is_register_name, names};
use crate::{Operand, Scattered};

pub enum Term {
    Off,
    /// A register and its size. A named half has two bytes.
    Register(PhysReg, u8),
    Scattered(Scattered),
    Integer(i64),
    Float(f64),
    /// An expression whose value is not known yet.
    Deferred(Expression),
}

/// An operand as it is written.
pub struct Written {
    pub term: Term,
    pub span: Range<usize>,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
    /// Written with `lit()`.
    pub is_literal: bool,
}

pub fn starts_register(cursor: &Cursor, offset: usize) -> bool {
    let (token, next) = (cursor.ahead(offset), cursor.ahead(offset + 1));
    token.text == "["
        || token.kind == Kind::Name && (is_register_name(token.text) || next.text == "[")
}

pub fn parse(cursor: &mut Cursor, symbols: &mut Symbols) -> Parsed<Written> {
    let start = cursor.peek().start;
    let mut closers = smallvec::SmallVec::<[&str; 4]>::new();
    let mut open = |is_open: bool, closer| {
        closers.extend(is_open.then_some(closer));
        is_open
    };
    let sext = open(cursor.eat_call("sext"), ")");
    // Before a number, a minus sign is part of it.
    let is_modifier = cursor.peek().text == "-"
        && (starts_register(cursor, 1) || matches!(cursor.ahead(1).text, "|" | "abs"));
    let neg = is_modifier && cursor.eat("-") || open(cursor.eat_call("neg"), ")");
    let has_bars = open(cursor.eat("|"), "|");
    let abs = has_bars || open(cursor.eat_call("abs"), ")");
    let is_literal = open(cursor.eat_call("lit"), ")");
    let term = match (cursor.peek().kind, cursor.ahead(1).kind) {
        _ if cursor.eat("off") => Term::Off,
        _ if starts_register(cursor, 0) => {
            let (reg, bytes) = register(cursor, symbols)?;
            Term::Register(reg, bytes)
        }
        (Kind::Float(value), _) => {
            cursor.advance();
            Term::Float(value)
        }
        (_, Kind::Float(value)) if cursor.eat("-") => {
            cursor.advance();
            Term::Float(-value)
        }
        _ => {
            let expression =
                if has_bars { symbols.parse_tight(cursor) } else { symbols.parse(cursor) }?;
            symbols.evaluate_number(&expression).map_or(Term::Deferred(expression), Term::Integer)
        }
    };
    closers.iter().rev().try_for_each(|closer| cursor.expect(closer))?;
    Ok(Written { term, span: cursor.span_from(start), neg, abs, sext, is_literal })
}

/// Reads an image's address, whose list of registers may be in any order.
pub fn parse_address(cursor: &mut Cursor, symbols: &mut Symbols) -> Parsed<Written> {
    let start = cursor.peek().start;
    if !symbols.subtarget.names_image_dimension() || !cursor.eat("[") {
        return parse(cursor, symbols);
    }
    let mut list = Scattered::default();
    let term = loop {
        let (reg, bytes) = single_register(cursor, symbols)?;
        if list == Scattered::default() && cursor.eat("]") {
            break Term::Register(reg, bytes);
        }
        let Some(longer) = list.with(reg, bytes.into()) else {
            let message = "an address lists at most 13 VGPRs, and only the last may be a tuple";
            return fault(cursor.span_from(start), message);
        };
        list = longer;
        if cursor.eat("]") {
            break Term::Scattered(list);
        }
        cursor.expect(",")?;
    };
    let span = cursor.span_from(start);
    Ok(Written { term, span, neg: false, abs: false, sext: false, is_literal: false })
}

fn register(cursor: &mut Cursor, symbols: &mut Symbols) -> Parsed<(PhysReg, u8)> {
    if !cursor.eat("[") {
        return single_register(cursor, symbols);
    }
    let (first, mut bytes) = single_register(cursor, symbols)?;
    while cursor.eat(",") {
        let start = cursor.peek().start;
        if single_register(cursor, symbols)? != (first.advance(bytes.into()), 4) || bytes >= 128 {
            return fault(cursor.span_from(start), "a list holds at most 32 consecutive registers");
        }
        bytes += 4;
    }
    cursor.expect("]")?;
    Ok((first, bytes))
}

fn single_register(cursor: &mut Cursor, symbols: &mut Symbols) -> Parsed<(PhysReg, u8)> {
    let (token, subtarget) = (cursor.advance(), symbols.subtarget);
    if let Some(found) = named_register(token.text, &subtarget) {
        return Ok(found);
    }
    let (name, mut half) = token.text.split_at(token.text.find('.').unwrap_or(token.text.len()));
    let (prefix, digits) =
        name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
    let (bank, base, count) = match prefix {
        "v" => (Bank::Vector, 0, 256),
        "a" | "acc" if subtarget.has_accumulators() => (Bank::Accumulator, 0, 256),
        "s" => (Bank::Scalar, 0, subtarget.addressable_sgprs()),
        "ttmp" => {
            (Bank::Scalar, names::first_ttmp(&subtarget), 124 - names::first_ttmp(&subtarget))
        }
        _ => {
            return fault(
                token.span(),
                format!("{} has no register `{}`", subtarget.name(), token.text),
            );
        }
    };
    let (mut first, mut last) = (digits.parse().unwrap_or(-1), digits.parse().unwrap_or(-1));
    if digits.is_empty() {
        cursor.expect("[")?;
        first = symbols.number(cursor)?;
        last = if cursor.eat(":") { symbols.number(cursor)? } else { first };
        cursor.expect("]")?;
        half = [".l", ".h"].into_iter().find(|half| cursor.eat(half)).unwrap_or_default();
    }
    let span = cursor.span_from(token.start);
    if first < 0 || last < first || last >= count.into() || last - first >= 32 {
        return fault(
            span,
            format!(
                "the register is not among {prefix}0 to {prefix}{}, or the range is not of 1 to 32",
                count - 1
            ),
        );
    }
    let reg = PhysReg::new(bank, base + first as u32);
    match half {
        "" => Ok((reg, 4 * (last - first + 1) as u8)),
        ".l" | ".h" if bank == Bank::Vector && first == last && subtarget.has_true16() => {
            Ok((reg.advance(if half == ".h" { 2 } else { 0 }), 2))
        }
        _ => fault(span, "only a VGPR has named halves, from gfx11 on"),
    }
}

fn named_register(name: &str, subtarget: &Subtarget) -> Option<(PhysReg, u8)> {
    let pair = |name| names::REGISTER_PAIRS.number(name, subtarget.isa());
    let (number, bytes) = (pair(name).map(|number| (number, 8)))
        .or_else(|| Some((pair(name.strip_suffix("_lo")?)?, 4)))
        .or_else(|| Some((pair(name.strip_suffix("_hi")?)? + 1, 4)))
        .or_else(|| Some((names::special_register(name, subtarget.isa())?, 4)))?;
    Some((PhysReg::sgpr(number.into()), bytes))
}

impl Written {
    /// The operand that this is to a source of the resolved type `ty`.
    pub fn operand(&self, ty: Type, subtarget: &Subtarget) -> Parsed<Operand> {
        let constant = match self.term {
            Term::Off => return Ok(Operand::Off),
            Term::Register(reg, bytes) => return Ok(Operand::Reg(reg, bytes)),
            Term::Scattered(list) => return Ok(Operand::Scattered(list)),
            Term::Deferred(_) => return Ok(Operand::Literal(0)),
            Term::Integer(value) => integer(value, ty, self.is_literal, subtarget),
            Term::Float(value) => float(value, ty, subtarget).map(Operand::Const),
        };
        match constant {
            Ok(Operand::Const(value)) if self.is_literal => Ok(Operand::Literal(value)),
            other => other.or_else(|message| fault(self.span.clone(), message)),
        }
    }
}

fn integer(
    value: i64,
    ty: Type,
    is_literal: bool,
    subtarget: &Subtarget,
) -> Result<Operand, &'static str> {
    let fits = |bits: u32| (-1 << (bits - 1)..1 << bits).contains(&value);
    let is_inline = subtarget.is_inline_constant(value as u64, ty) && !is_literal;
    match ty.constant_bits() {
        64 if is_inline => Ok(Operand::Const(value as u64)),
        // The number is the literal dword, however the instruction extends it.
        64 if fits(32) => match literal_value(value as u32, ty) {
            extended if ty == Type::F64 => Ok(Operand::Const(extended)),
            extended => Ok(Operand::Literal(extended)),
        },
        64 => Err("the constant fits neither an inline constant nor a 32-bit literal"),
        16 if fits(16) && ty == Type::I16 && !is_inline => {
            Ok(Operand::Literal(u64::from(value as u32)))
        }
        16 if value < 0 && !is_inline => Err("a 16-bit float takes its bits as a positive number"),
        bits if fits(bits) => Ok(Operand::Const(ty.truncate(value as u64))),
        _ => Err("the constant is too wide for the operand"),
    }
}

fn float(value: f64, ty: Type, subtarget: &Subtarget) -> Result<u64, &'static str> {
    fn narrow<T: Float>(value: f64) -> Result<u64, &'static str>
    where
        Double: FloatConvert<T>,
    {
        let narrowed = Double::from_bits(value.to_bits().into()).convert(&mut false);
        match narrowed.status.intersects(Status::OVERFLOW | Status::UNDERFLOW) {
            true => Err("the constant is out of the range of the operand's type"),
            false => Ok(narrowed.value.to_bits() as u64),
        }
    }
    const INVERSE_TWO_PI: f64 = 0.15915494;
    match ty {
        Type::I16 => Err("a 16-bit integer operand takes no floating-point constant"),
        Type::F16 | Type::PackedF16 => narrow::<Half>(value),
        // The hardware's constant is rounded down.
        Type::Bf16 | Type::PackedBf16 if value == INVERSE_TWO_PI => Ok(0x3e22),
        Type::Bf16 | Type::PackedBf16 => narrow::<BFloat>(value),
        _ if ty.constant_bits() == 32 => narrow::<Single>(value),
        _ if subtarget.is_inline_constant(value.to_bits(), ty) => Ok(value.to_bits()),
        // A literal is the high dword of a double.
        Type::F64 => Ok(value.to_bits() >> 32 << 32),
        _ => Err("a 64-bit integer operand takes no floating-point literal"),
    }
}
