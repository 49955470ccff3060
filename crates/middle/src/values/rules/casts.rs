//! Shortens chains of casts.

use wavec_ir::CastOp::*;
use wavec_ir::*;

use super::{Sweep, rule};

impl Sweep<'_> {
    fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        if self.type_of(value) == to { value } else { self.make(Op::Cast(op), to, &[value]) }
    }

    /// Truncates an integer, or extends it by `extension`.
    fn resize(&mut self, extension: CastOp, value: Value, to: Type) -> Value {
        let narrows = self.module.types.bits(to) < self.module.types.bits(self.type_of(value));
        self.cast(if narrows { Trunc } else { extension }, value, to)
    }

    /// The low dword of a result needs only those of the operands.
    fn narrow_arithmetic(&mut self, wide: Value) -> Option<Value> {
        use BinaryOp::*;
        let (Op::Binary(op), operands) =
            self.defined::<2>(wide).filter(|_| self.has_one_use(wide))?
        else {
            return None;
        };
        let is_short_shift =
            op == Shl && self.constant(operands[1]).is_some_and(|it| (0..32).contains(&it));
        (is_short_shift || matches!(op, Add | Sub | Mul | And | Or | Xor)).then_some(())?;
        let [a, b] = operands.map(|it| self.cast(Trunc, it, Type::I32));
        rule!(self, "low-dword-of-arithmetic", self.binary(op, a, b, Flags::empty()))
    }

    pub(super) fn rewrite_cast(&mut self, op: CastOp, value: Value, to: Type) -> Option<Value> {
        if let Some(constant) = value.as_const() {
            return self.convert_constant(op, constant, to);
        } else if op == SExt && self.width(to).is_some() && self.facts_of(value).is_natural() {
            return rule!(self, "extend-with-zeros", self.cast(ZExt, value, to));
        } else if (op, to) == (Trunc, Type::I32)
            && let Some(narrow) = self.narrow_arithmetic(value)
        {
            return Some(narrow);
        }
        let (Op::Cast(inner), [source]) = self.defined(value)? else { return None };
        match (inner, op) {
            (Bitcast, Bitcast) => rule!(self, "two-bit-casts", self.cast(Bitcast, source, to)),
            (ZExt | SExt, Trunc) => {
                rule!(self, "truncate-extended", self.resize(inner, source, to))
            }
            (ZExt, ZExt | SExt) | (SExt, SExt) | (Trunc, Trunc) => {
                rule!(self, "resize-twice", self.cast(inner, source, to))
            }
            (Trunc, ZExt | SExt) => {
                let (facts, middle) = (self.facts_of(source), self.width(self.type_of(value))?);
                self.width(self.type_of(source))?;
                let is_whole = match op {
                    ZExt => facts.is_natural() && facts.max >> middle == 0,
                    _ => facts.fits(middle),
                };
                is_whole.then_some(())?;
                rule!(self, "extend-what-fitted", self.resize(op, source, to))
            }
            _ => None,
        }
    }
}
