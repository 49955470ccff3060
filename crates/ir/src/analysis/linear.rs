//! Integers and addresses as sums of a loop's counters and of what the loop does not change.
//!
//! An extension is carried down to the terms only through operations that promise not to wrap, so
//! the sum is the value wherever that is not poison.

use crate::analysis::{LoopId, Loops};
use crate::*;
use smallvec::SmallVec;

use super::induction::{Induction, is_invariant};

/// How many instructions of one expression are looked at.
const MAX_STEPS: u32 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Extension {
    None,
    Signed,
    Unsigned,
}

/// A value, brought to the width of the sum.
pub type Factor = (Value, Extension);

/// `coefficient * value * scale`. Only `value` can be a counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term {
    pub is_counter: bool,
    pub value: Factor,
    pub scale: Option<Factor>,
    pub coefficient: i64,
}

pub type Terms = SmallVec<[Term; 4]>;

#[derive(Clone, Default)]
pub struct Sum {
    /// For an address, the invariant pointer that the terms are added to.
    pub base: Option<Value>,
    /// Sorted, counters last.
    pub terms: Terms,
    pub constant: i64,
}

pub struct Expander<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub loops: &'a Loops,
    pub id: LoopId,
}

/// What a subexpression is multiplied by, and how it is widened.
#[derive(Clone, Copy)]
struct Context {
    extension: Extension,
    scale: Option<Factor>,
    coefficient: i64,
}

impl Context {
    fn times(self, factor: i64) -> Context {
        Context { coefficient: self.coefficient.wrapping_mul(factor), ..self }
    }

    fn passes(self, flags: Flags) -> bool {
        match self.extension {
            Extension::None => true,
            Extension::Signed => flags.contains(Flags::NSW),
            Extension::Unsigned => flags.contains(Flags::NUW),
        }
    }
}

const WHOLE: Context = Context { extension: Extension::None, scale: None, coefficient: 1 };

impl Expander<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        is_invariant(self.function, self.loops, self.id, value)
    }

    /// Of an integer of at most 64 bits, or a pointer of 64, that changes with some counter.
    pub fn expand(&self, mut value: Value) -> Option<Sum> {
        let (mut sum, mut steps) = (Sum::default(), MAX_STEPS);
        if self.module.value_type(self.function, value).addr_space().is_none() {
            self.add(&mut sum, value, WHOLE, &mut steps)?;
        } else {
            while !self.is_invariant(value) {
                steps = steps.checked_sub(1)?;
                let gep =
                    value.as_inst().filter(|&it| matches!(self.function[it].op, Op::Gep(_)))?;
                for step in self.module.gep_steps(self.function, gep) {
                    let (index, stride) = match step {
                        GepStep::Scaled(index, stride) => (index, stride),
                        GepStep::Bytes(bytes) => {
                            sum.constant = sum.constant.wrapping_add(bytes);
                            continue;
                        }
                    };
                    let extension = match self.module.value_type(self.function, index) {
                        Type::I64 => Extension::None,
                        Type::I32 => Extension::Signed,
                        _ => return None,
                    };
                    let context = Context { extension, ..WHOLE.times(stride as i64) };
                    self.add(&mut sum, index, context, &mut steps)?;
                }
                value = self.function.operands(gep)[0];
            }
            sum.base = Some(value);
        }
        sum.terms.sort_unstable();
        sum.terms.last().is_some_and(|term| term.is_counter).then_some(sum)
    }

    fn constant(&self, value: Value, extension: Extension) -> Option<i64> {
        let (consts, constant) = (&self.module.consts, value.as_const()?);
        Some(match extension {
            Extension::Unsigned => consts.as_uint(constant)? as i64,
            _ => consts.as_int(&self.module.types, constant)? as i64,
        })
    }

    fn add(&self, sum: &mut Sum, value: Value, context: Context, steps: &mut u32) -> Option<()> {
        use BinaryOp::*;
        *steps = steps.checked_sub(1)?;
        let Context { extension, scale, coefficient } = context;
        let mut push = |is_counter, value, scale, coefficient| {
            sum.terms.push(Term { is_counter, value, scale, coefficient });
            Some(())
        };
        if let Some(constant) = self.constant(value, extension) {
            let product = coefficient.wrapping_mul(constant);
            match scale {
                Some(scale) => return push(false, scale, None, product),
                None => sum.constant = sum.constant.wrapping_add(product),
            }
            return Some(());
        }
        let Some(inst) = value.as_inst().filter(|_| !self.is_invariant(value)) else {
            return push(false, (value, extension), scale, coefficient);
        };
        let InstData { op, flags, .. } = self.function[inst];
        let mut add = |sum: &mut Sum, value, context| self.add(sum, value, context, steps);
        match (op, self.function.operands(inst)) {
            (Op::Phi, _) => {
                let counter = Induction::of(self.function, self.loops, self.id, inst)?;
                context.passes(self.function[counter.next].flags).then_some(())?;
                push(true, (value, extension), scale, coefficient)
            }
            (Op::Cast(CastOp::SExt), &[narrow]) if extension != Extension::Unsigned => {
                add(sum, narrow, Context { extension: Extension::Signed, ..context })
            }
            (Op::Cast(CastOp::ZExt), &[narrow]) => {
                let (before, signed) =
                    (sum.clone(), Context { extension: Extension::Signed, ..context });
                let as_signed = flags.contains(Flags::NNEG).then(|| add(sum, narrow, signed));
                as_signed.flatten().or_else(|| {
                    *sum = before;
                    add(sum, narrow, Context { extension: Extension::Unsigned, ..context })
                })
            }
            (Op::Binary(Or), &[a, b]) if flags.contains(Flags::DISJOINT) => {
                add(sum, a, context).and_then(|()| add(sum, b, context))
            }
            _ if !context.passes(flags) => None,
            (Op::Binary(op @ (Add | Sub)), &[a, b]) => {
                add(sum, a, context)?;
                add(sum, b, context.times(if op == Add { 1 } else { -1 }))
            }
            (Op::Binary(Shl), &[a, amount]) => {
                let amount = self.module.const_u64(amount).filter(|&it| it < 63)?;
                add(sum, a, context.times(1 << amount))
            }
            (Op::Binary(Mul), &[a, b]) => {
                let (a, b) = if self.is_invariant(b) { (a, b) } else { (b, a) };
                match self.constant(b, extension) {
                    Some(factor) => add(sum, a, context.times(factor)),
                    None if scale.is_none() && self.is_invariant(b) => {
                        add(sum, a, Context { scale: Some((b, extension)), ..context })
                    }
                    None => None,
                }
            }
            _ => None,
        }
    }
}
