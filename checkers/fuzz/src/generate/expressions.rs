//! A small language of expressions, in which the tables of idioms and promises are written.
//!
//! All operands have one type. An operator is an instruction, a comparison's predicate, `select`,
//! or an intrinsic; `zext8` and its like keep that many low bits and extend them again. Flags
//! follow it, each after a `.`: those of the IR, `fpmath` for that metadata, and `poison` for the
//! last operand of `ctlz`, `cttz` and `abs`. A name stands for one value throughout its line:
//!
//! | name | value |
//! |---|---|
//! | `a` `b` `c` | any operands |
//! | `k` `l` | constants |
//! | `s` `t`, `n` | shift counts below the width: constant, variable |
//! | `m`, `p` | a constant mask of low bits; a constant power of two |
//! | `d` | a constant divisor, neither 0 nor -1 |
//! | `w`, `top` | the width; the width less one |
//! | `z` | a zero that no compiler can know |

use super::Generator;
use super::types::Ty;
use super::values::Value;

const PREDICATES: [&str; 19] = [
    "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge", "olt", "ole", "oeq", "one",
    "uno", "ogt", "une", "ord", "ueq",
];
const INSTRUCTIONS: [&str; 18] = [
    "add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem",
    "fadd", "fsub", "fmul", "fdiv", "frem",
];
const FLAGS: [&str; 15] = [
    "nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "nnan", "ninf", "nsz", "arcp",
    "contract", "afn", "reassoc", "fpmath", "poison",
];

/// A line, and the values that its names have so far.
#[derive(Clone)]
pub struct Expression {
    line: &'static str,
    ty: Ty,
    bindings: Vec<(&'static str, Value)>,
    has_flags: bool,
}

impl Expression {
    pub fn new(line: &'static str, ty: Ty) -> Self {
        Self { line, ty, bindings: Vec::new(), has_flags: true }
    }

    /// Another line over the same values.
    pub fn with_line(&self, line: &'static str) -> Self {
        Self { line, ..self.clone() }
    }

    pub fn with(&self, name: &'static str, value: &Value) -> Self {
        let mut expression = self.clone();
        expression.bindings.insert(0, (name, value.clone()));
        expression
    }

    pub fn with_flags(&self, has_flags: bool) -> Self {
        Self { has_flags, ..self.clone() }
    }
}

/// An operator keeps its `(`, and each `)` stands alone.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split_whitespace().flat_map(|word| {
        let stem = word.trim_end_matches(')');
        std::iter::once(stem).chain(std::iter::repeat_n(")", word.len() - stem.len()))
    })
}

impl Generator {
    pub(super) fn line_of(&mut self, table: &'static str) -> &'static str {
        self.random.of(&table.trim().lines().collect::<Vec<_>>())
    }

    pub(super) fn expression(&mut self, line: &'static str, ty: Ty) -> Value {
        self.evaluate(Expression::new(line, ty))
    }

    /// Gives every name its value here, so that the line can be written more than once.
    pub(super) fn bound(&mut self, mut expression: Expression) -> Expression {
        for name in words(expression.line).filter(|word| !word.starts_with(['(', ')'])) {
            self.leaf(name, &mut expression);
        }
        expression
    }

    pub(super) fn evaluate(&mut self, mut expression: Expression) -> Value {
        let mut open = Vec::<(&str, Vec<Value>)>::new();
        let mut last = Value::splat(expression.ty, 0);
        for word in words(expression.line) {
            if let Some(operator) = word.strip_prefix('(') {
                open.push((operator, Vec::new()));
                continue;
            }
            last = match open.pop_if(|_| word == ")") {
                Some((operator, operands)) => {
                    let (mut flags, name): (Vec<_>, Vec<_>) =
                        operator.split('.').partition(|part| FLAGS.contains(part));
                    flags.retain(|_| expression.has_flags);
                    self.operator(&name.join("."), &flags, &operands)
                }
                None => self.leaf(word, &mut expression),
            };
            open.last_mut().into_iter().for_each(|(_, operands)| operands.push(last.clone()));
        }
        last
    }

    fn leaf(&mut self, name: &'static str, expression: &mut Expression) -> Value {
        let (ty, bindings) = (expression.ty, &mut expression.bindings);
        if let Some((_, value)) = bindings.iter().find(|binding| binding.0 == name) {
            return value.clone();
        }
        let width = ty.width();
        let count = |this: &mut Self| {
            let anywhere = this.random.below(width);
            this.random.of(&[anywhere, anywhere, anywhere, 1, 8, 16, 24, 32, width - 1]) % width
        };
        let value = match name {
            "a" => self.variable(ty),
            "b" | "c" => self.operand(ty),
            "k" | "l" => self.constant(ty),
            "s" | "t" => self.constant_with(ty, |this| count(this).into()),
            "m" => self.constant_with(ty, |this| (1 << count(this)) - 1),
            "p" => self.constant_with(ty, |this| 1 << count(this)),
            // A divisor that is safe whether signed or not.
            "d" => self.constant_with(ty, |this| match ty.sample(&mut this.random) {
                bits if bits == 0 || bits.count_ones() == width => 3,
                bits => bits,
            }),
            "n" if width.is_power_of_two() => self.expression("(and a top)", ty),
            "n" => self.expression("(umin a top)", ty),
            "z" => self.opaque_zero(ty),
            "poison" => Value::constant(ty, name.into()),
            "w" => Value::splat(ty, width.into()),
            "top" => Value::splat(ty, (width - 1).into()),
            number if ty.format().is_some() => Value::float(ty, number.parse().unwrap_or(0.0)),
            number => Value::splat(ty, number.parse::<i128>().unwrap_or(0) as u128),
        };
        bindings.push((name, value.clone()));
        value
    }

    fn operator(&mut self, name: &str, flags: &[&str], operands: &[Value]) -> Value {
        let (first, all) = (&operands[0], operands.iter().collect::<Vec<_>>());
        if let Some((extension, bits)) = name.split_at_checked(4)
            && let Ok(bits) = bits.parse()
        {
            return self.extended(extension, bits, flags, first);
        }
        let result = match name {
            _ if PREDICATES.contains(&name) => self.compare(name, first, &operands[1]),
            _ if INSTRUCTIONS.contains(&name) => self.binary(name, first, &operands[1]),
            "select" => self.select(first, &operands[1], &operands[2]),
            "settled" => self.settled(first),
            "fneg" => self.emit(first.ty, format!("fneg {first}"), &[first]),
            "ctlz" | "cttz" | "abs" => {
                return self.intrinsic(name, &[first, &Value::bool(flags == ["poison"])]);
            }
            "minnum" | "maxnum" => {
                let open_zero = self.intrinsic(name, &all);
                self.hide(open_zero)
            }
            _ => self.intrinsic(name, &all),
        };
        flags.iter().for_each(|flag| match *flag {
            "fpmath" => self.attach("!fpmath !{float 2.5}"),
            _ => self.flag(flag),
        });
        result
    }

    /// The low `bits` of `value`, extended to its width again.
    fn extended(&mut self, extension: &str, bits: u32, flags: &[&str], value: &Value) -> Value {
        let width = value.ty.width();
        if bits >= width {
            return value.clone();
        }
        if flags.is_empty() && (self.random.percent(50) || bits == 24) {
            if extension == "zext" {
                return self.binary("and", value, &Value::splat(value.ty, (1 << bits) - 1));
            }
            let spare = Value::splat(value.ty, (width - bits).into());
            let raised = self.binary("shl", value, &spare);
            return self.binary("ashr", &raised, &spare);
        }
        let narrow = self.resize(extension, value, bits);
        flags.iter().filter(|&&flag| flag != "nneg").for_each(|flag| self.flag(flag));
        let wide = self.resize(extension, &narrow, width);
        flags.iter().filter(|&&flag| flag == "nneg").for_each(|flag| self.flag(flag));
        wide
    }
}
