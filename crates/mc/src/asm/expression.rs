//! Expressions, and the symbols that they name.
//!
//! No instruction changes size once it is read, so a label's offset is final when it is defined.
//! An expression that names something later is kept, and evaluated at the end.

use std::cell::Cell;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavec_target::Subtarget;

use super::lexer::{Cursor, Kind, Parsed, fault};
use crate::elf::{Place, RelocationKind, Symbol};

/// Of parentheses, and of symbols defined by other symbols.
const MAX_DEPTH: u32 = 128;

/// The binary operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 6] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">="],
    &["+", "-"],
    &["|", "^", "&"],
    &["*", "/", "%", "<<", ">>"],
];
const FUNCTIONS: [&str; 6] = ["max", "min", "or", "alignto", "totalnumvgprs", "extrasgprs"];

#[derive(Clone, Copy, Debug)]
enum Step {
    Number(i64),
    Symbol(u32, Option<RelocationKind>),
    Unary(u8),
    Binary(&'static str),
    Call(&'static str, usize),
}

/// An expression in postfix order.
#[derive(Clone, Debug)]
pub struct Expression {
    steps: SmallVec<[Step; 2]>,
    /// Where a fault is reported, and where it is in the text that was being read.
    pub span: Range<usize>,
    pub written: Range<usize>,
}

/// `plus - minus + offset`, where `plus` and `minus` are labels or undefined symbols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub plus: Option<u32>,
    pub minus: Option<u32>,
    pub offset: i64,
    pub kind: Option<RelocationKind>,
}

impl Value {
    fn number(offset: i64) -> Self {
        Self { offset, ..Self::default() }
    }

    pub fn as_number(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.offset)
    }
}

#[derive(Default)]
pub struct Entry {
    pub symbol: Symbol,
    /// What `.set` gave it, if that was not yet a number.
    pub definition: Option<Expression>,
    /// The definition's value, once nothing can change it.
    settled: Cell<Option<Value>>,
}

impl Entry {
    pub fn is_defined(&self) -> bool {
        self.symbol.place != Place::Undefined || self.definition.is_some()
    }
}

pub struct Symbols {
    pub subtarget: Subtarget,
    pub entries: Vec<Entry>,
    /// The value of `.`.
    pub here: Place,
    /// Within an expansion, the place in the file that asked for it.
    pub origin: Option<Range<usize>>,
    /// The whole file has been read.
    pub is_complete: bool,
    by_name: FxHashMap<String, u32>,
    /// How often each numbered label has been defined.
    numbered: FxHashMap<u64, u32>,
}

impl Symbols {
    pub fn new(subtarget: Subtarget) -> Self {
        let (by_name, numbered) = Default::default();
        Self {
            subtarget,
            entries: Vec::new(),
            here: Place::Undefined,
            origin: None,
            is_complete: false,
            by_name,
            numbered,
        }
    }

    pub fn named(&mut self, name: &str) -> u32 {
        if let Some(&index) = self.by_name.get(name) {
            return index;
        }
        self.by_name.insert(name.into(), self.entries.len() as u32);
        self.entries.push(Entry {
            symbol: Symbol { name: name.into(), ..Symbol::default() },
            ..Entry::default()
        });
        self.entries.len() as u32 - 1
    }

    /// The last definition of a numbered label, or the next.
    pub fn numbered(&mut self, number: u64, is_next: bool) -> u32 {
        let count = self.numbered.get(&number).unwrap_or(&0) + u32::from(is_next);
        self.named(&format!(".L{number} ({count})"))
    }

    pub fn count_definition(&mut self, number: u64) {
        *self.numbered.entry(number).or_default() += 1;
    }

    pub fn parse(&mut self, cursor: &mut Cursor) -> Parsed<Expression> {
        self.parse_from(cursor, 0)
    }

    /// Stops before a `|`, which closes a magnitude.
    pub fn parse_tight(&mut self, cursor: &mut Cursor) -> Parsed<Expression> {
        self.parse_from(cursor, LEVELS.len())
    }

    fn parse_from(&mut self, cursor: &mut Cursor, level: usize) -> Parsed<Expression> {
        let (start, mut steps) = (cursor.peek().start, SmallVec::new());
        self.binary(cursor, level, 0, &mut steps)?;
        let written = cursor.span_from(start);
        Ok(Expression { steps, span: self.origin.clone().unwrap_or(written.clone()), written })
    }

    /// Reads an expression whose value is known here.
    pub fn number(&mut self, cursor: &mut Cursor) -> Parsed<i64> {
        let expression = self.parse(cursor)?;
        self.evaluate_number(&expression)
    }

    /// Reads a known value from `low` to `high`.
    pub fn bounded(&mut self, cursor: &mut Cursor, low: i64, high: i64) -> Parsed<i64> {
        let start = cursor.peek().start;
        match self.number(cursor)? {
            value if (low..=high).contains(&value) => Ok(value),
            _ => fault(cursor.span_from(start), format!("the value must be from {low} to {high}")),
        }
    }

    fn binary(
        &mut self,
        cursor: &mut Cursor,
        level: usize,
        depth: u32,
        steps: &mut SmallVec<[Step; 2]>,
    ) -> Parsed<()> {
        self.primary(cursor, depth, steps)?;
        loop {
            let token = cursor.peek();
            let mut operators = (level..LEVELS.len())
                .flat_map(|level| LEVELS[level].iter().map(move |&text| (level, text)));
            let found = operators
                .find(|operator| token.kind == Kind::Punctuation && operator.1 == token.text);
            let Some((own_level, operator)) = found else { return Ok(()) };
            cursor.advance();
            self.binary(cursor, own_level + 1, depth + 1, steps)?;
            steps.push(Step::Binary(operator));
        }
    }

    fn primary(
        &mut self,
        cursor: &mut Cursor,
        depth: u32,
        steps: &mut SmallVec<[Step; 2]>,
    ) -> Parsed<()> {
        let token = cursor.peek();
        if depth > MAX_DEPTH {
            return fault(token.span(), "the expression is nested too deeply");
        }
        if let Some(name) = FUNCTIONS.into_iter().find(|name| cursor.eat_call(name)) {
            let mut count = 0;
            while count == 0 || cursor.eat(",") {
                self.binary(cursor, 0, depth + 1, steps)?;
                count += 1;
            }
            steps.push(Step::Call(name, count));
            return cursor.expect(")");
        }
        let step = match (token.kind, token.text) {
            (Kind::Name | Kind::Text, name) if name != "." => {
                let symbol = self.named(&cursor.symbol_name()?);
                let step =
                    match (relocation_kind(cursor)?, self.entries[symbol as usize].symbol.place) {
                        // The symbol may be set again, and this use keeps its present value.
                        (None, Place::Absolute(value)) => Step::Number(value as i64),
                        (kind, _) => Step::Symbol(symbol, kind),
                    };
                steps.push(step);
                return Ok(());
            }
            (Kind::Name, _) => {
                let symbol = self.named(&format!(".L. ({})", self.entries.len()));
                self.entries[symbol as usize].symbol.place = self.here;
                Step::Symbol(symbol, None)
            }
            (Kind::Integer(value), _) => Step::Number(value as i64),
            (Kind::NumberedLabel(number, is_next), _) => {
                Step::Symbol(self.numbered(number, is_next), None)
            }
            (_, "(") => {
                cursor.advance();
                self.binary(cursor, 0, depth + 1, steps)?;
                return cursor.expect(")");
            }
            (_, "-" | "+" | "~" | "!") => {
                cursor.advance();
                self.primary(cursor, depth + 1, steps)?;
                steps.push(Step::Unary(token.text.as_bytes()[0]));
                return Ok(());
            }
            _ => return cursor.expected("an expression"),
        };
        cursor.advance();
        steps.push(step);
        Ok(())
    }

    pub fn evaluate_number(&self, expression: &Expression) -> Parsed<i64> {
        let value = self.evaluate(expression)?;
        let unknown =
            value.plus.or(value.minus).map(|index| &self.entries[index as usize].symbol.name);
        match unknown {
            None => Ok(value.offset),
            Some(name) => {
                fault(expression.span.clone(), format!("the value of `{name}` is not known here"))
            }
        }
    }

    pub fn evaluate(&self, expression: &Expression) -> Parsed<Value> {
        let mut budget = 1 << 16;
        self.run(expression, 0, &mut budget)
            .or_else(|message| fault(expression.span.clone(), message))
    }

    /// `budget` bounds the definitions that one evaluation may open.
    fn run(
        &self,
        expression: &Expression,
        depth: u32,
        budget: &mut u32,
    ) -> Result<Value, &'static str> {
        const NOT_A_NUMBER: &str = "the expression depends on an address that is not known";
        let mut stack = SmallVec::<[Value; 8]>::new();
        for &step in &expression.steps {
            let mut pop = || stack.pop().unwrap_or_default();
            let value = match step {
                Step::Number(value) => Value::number(value),
                Step::Symbol(index, kind) => match self.value_of(index, depth, budget)? {
                    value if kind.is_none() => value,
                    Value { plus: None, minus: None, offset, .. }
                        if kind == Some(RelocationKind::Abs32Lo) =>
                    {
                        Value::number(offset & 0xffff_ffff)
                    }
                    Value { plus: None, minus: None, offset, .. }
                        if kind == Some(RelocationKind::Abs32Hi) =>
                    {
                        Value::number(offset >> 32)
                    }
                    _ => Value { plus: Some(index), kind, ..Value::default() },
                },
                Step::Unary(b'+') => pop(),
                Step::Unary(b'-') => self.add(Value::default(), pop(), true).ok_or(NOT_A_NUMBER)?,
                Step::Unary(operator) => {
                    let operand = pop().as_number().ok_or(NOT_A_NUMBER)?;
                    Value::number(if operator == b'~' { !operand } else { (operand == 0).into() })
                }
                Step::Binary(operator) => match (pop(), pop()) {
                    (right, left) if matches!(operator, "+" | "-") => {
                        self.add(left, right, operator == "-").ok_or(NOT_A_NUMBER)?
                    }
                    (right, left) => {
                        let (left, right) =
                            left.as_number().zip(right.as_number()).ok_or(NOT_A_NUMBER)?;
                        Value::number(arithmetic(operator, left, right).ok_or("division by zero")?)
                    }
                },
                Step::Call(name, count) => {
                    let arguments = stack.drain(stack.len() - count..).map(Value::as_number);
                    let arguments = arguments.collect::<Option<Vec<_>>>().ok_or(NOT_A_NUMBER)?;
                    Value::number(
                        self.call(name, &arguments)
                            .ok_or("the function does not take these arguments")?,
                    )
                }
            };
            stack.push(value);
        }
        Ok(stack.pop().unwrap_or_default())
    }

    fn value_of(&self, index: u32, depth: u32, budget: &mut u32) -> Result<Value, &'static str> {
        let entry = &self.entries[index as usize];
        match (entry.settled.get(), &entry.definition, entry.symbol.place) {
            (Some(value), _, _) => Ok(value),
            (_, Some(_), _) if depth > MAX_DEPTH || *budget == 0 => {
                Err("a symbol is defined by itself, or through too many others")
            }
            (_, Some(definition), _) => {
                *budget -= 1;
                let value = self.run(definition, depth + 1, budget)?;
                entry.settled.set(Some(value).filter(|_| self.is_complete));
                Ok(value)
            }
            (_, None, Place::Absolute(value)) => Ok(Value::number(value as i64)),
            _ => Ok(Value { plus: Some(index), ..Value::default() }),
        }
    }

    /// The sum or difference, if it has at most one address of each sign.
    fn add(&self, left: Value, right: Value, subtracts: bool) -> Option<Value> {
        let right = match subtracts {
            true if right.kind.is_some() => return None,
            true => Value {
                plus: right.minus,
                minus: right.plus,
                offset: right.offset.wrapping_neg(),
                kind: None,
            },
            false => right,
        };
        let either =
            |a: Option<u32>, b: Option<u32>| (a.is_none() || b.is_none()).then_some(a.or(b));
        let (plus, minus) = (either(left.plus, right.plus)?, either(left.minus, right.minus)?);
        let sum = Value {
            plus,
            minus,
            offset: left.offset.wrapping_add(right.offset),
            kind: left.kind.or(right.kind),
        };
        let place =
            |index: Option<u32>| index.map(|index| self.entries[index as usize].symbol.place);
        Some(match (place(plus), place(minus)) {
            (Some(Place::Section(a, end)), Some(Place::Section(b, start)))
                if a == b && sum.kind.is_none() =>
            {
                Value::number(sum.offset.wrapping_add(end.wrapping_sub(start) as i64))
            }
            _ => sum,
        })
    }

    fn call(&self, name: &str, arguments: &[i64]) -> Option<i64> {
        let align = |value: i64, to: i64| {
            (value as u64).checked_next_multiple_of(to as u64).map(|aligned| aligned as i64)
        };
        match (name, arguments) {
            ("max", _) => arguments.iter().copied().max(),
            ("min", _) => arguments.iter().copied().min(),
            ("or", _) => Some(arguments.iter().fold(0, |bits, argument| bits | argument)),
            ("alignto", &[value, to]) => align(value, to),
            ("totalnumvgprs", &[agprs, vgprs])
                if self.subtarget.has_unified_vgpr_file() && agprs != 0 =>
            {
                align(vgprs, 4)?.checked_add(agprs)
            }
            ("totalnumvgprs", &[agprs, vgprs]) => Some(agprs.max(vgprs)),
            ("extrasgprs", &[vcc, flat_scratch, xnack]) => {
                let mut subtarget = self.subtarget;
                // A processor without the feature has no mask to count.
                subtarget.set_feature("xnack", xnack != 0).ok();
                Some(subtarget.extra_sgprs(vcc != 0, flat_scratch != 0).into())
            }
            _ => None,
        }
    }
}

/// Takes a suffix such as `@rel32@lo`.
fn relocation_kind(cursor: &mut Cursor) -> Parsed<Option<RelocationKind>> {
    let (start, mut parts) = (cursor.peek().start, Vec::new());
    while cursor.eat("@") {
        parts.push(cursor.advance().text);
    }
    let name = parts.join("@");
    match RelocationKind::NAMED.iter().find(|row| row.1.eq_ignore_ascii_case(&name)) {
        None if !parts.is_empty() => {
            fault(cursor.span_from(start), format!("unknown relocation `@{name}`"))
        }
        found => Ok(found.map(|row| row.0)),
    }
}

fn arithmetic(operator: &str, left: i64, right: i64) -> Option<i64> {
    // A comparison that holds is all ones.
    let truth = |holds: bool| -i64::from(holds);
    Some(match operator {
        "||" => (left != 0 || right != 0).into(),
        "&&" => (left != 0 && right != 0).into(),
        "==" => truth(left == right),
        "!=" => truth(left != right),
        "<" => truth(left < right),
        "<=" => truth(left <= right),
        ">" => truth(left > right),
        ">=" => truth(left >= right),
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "*" => left.wrapping_mul(right),
        "/" | "%" if right == 0 => return None,
        "/" => left.wrapping_div(right),
        "%" => left.wrapping_rem(right),
        "<<" => left.wrapping_shl(right as u32),
        _ => (left as u64).wrapping_shr(right as u32) as i64,
    })
}
