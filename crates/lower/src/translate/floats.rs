//! Float arithmetic and comparisons. `bfloat` is computed in `F32` and rounded back.

use smallvec::SmallVec;
use wavec_dag::{Flags, Op, Ty, Value, float_value};
use wavec_ir::{self as ir, BinaryOp, FloatPredicate, Inst};
use wavec_target::op;

use super::{Element, Parts, Result, Translator};
use crate::custom::conversion::{fma_to_odd, narrow_to_bfloat};
use crate::custom::float_division::{reciprocal_root, refined_reciprocal_root};

impl Translator<'_> {
    pub(super) fn float_flags(&self, inst: Inst) -> Flags {
        let data = &self.function[inst];
        let has = |flag| data.flags.contains(flag);
        let mut flags = Flags::empty();
        flags.set(Flags::NNAN, has(ir::Flags::NNAN));
        flags.set(Flags::NSZ, has(ir::Flags::NSZ));
        flags.set(Flags::CONTRACT, has(ir::Flags::CONTRACT) || self.liberties.fuse_freely);
        flags.set(Flags::APPROX, has(ir::Flags::AFN));
        flags.set(Flags::RELAXED, data.fpmath_ulps() >= 2.5);
        flags
    }

    pub(super) fn float_binary(&mut self, inst: Inst, op: BinaryOp) -> Result<Parts> {
        let (data, operands, flags) =
            (&self.function[inst], self.function.operands(inst), self.float_flags(inst));
        let subtract = |this: &mut Self, ty, it: &[Value]| {
            let negated = this.dag.make(Op::FNeg, ty, it[1]);
            this.dag.make_with(Op::FAdd, ty, (it[0], negated), flags)
        };
        match op {
            BinaryOp::FAdd => self.float_operation(inst, Op::FAdd, operands),
            BinaryOp::FMul => self.float_operation(inst, Op::FMul, operands),
            BinaryOp::FSub if self.pairs_floats(data.ty) => self.pairwise(operands, subtract),
            BinaryOp::FSub => self.floatwise(operands, true, subtract),
            BinaryOp::FDiv => {
                let by_reciprocal = data.flags.contains(ir::Flags::ARCP);
                let is_shared = by_reciprocal && self.is_shared_divisor(operands[1]);
                self.floatwise(operands, false, |this, ty, it| {
                    if is_shared && !flags.contains(Flags::APPROX) {
                        let one = this.dag.constant(ty.storage(), wavec_dag::float_bits(ty, 1.0));
                        let inverse = this.divide(ty, one, it[1], flags, true);
                        return this.dag.make_with(Op::FMul, ty, (it[0], inverse), flags);
                    }
                    this.divide(ty, it[0], it[1], flags, by_reciprocal)
                })
            }
            _ => self.refuse("an `frem` that was not prepared"),
        }
    }

    /// Whether several divisions that allow a reciprocal have this divisor.
    fn is_shared_divisor(&mut self, divisor: ir::Value) -> bool {
        let function = self.function;
        let counts = self.divisors.get_or_insert_with(|| {
            let mut counts = rustc_hash::FxHashMap::default();
            for inst in function.all_insts() {
                if function[inst].op == ir::Op::Binary(BinaryOp::FDiv)
                    && function[inst].flags.contains(ir::Flags::ARCP)
                {
                    *counts.entry(function.operands(inst)[1]).or_default() += 1;
                }
            }
            counts
        });
        divisor.as_const().is_none() && counts.get(&divisor).is_some_and(|&count| count > 1)
    }

    fn divide(&mut self, ty: Ty, n: Value, d: Value, flags: Flags, by_reciprocal: bool) -> Value {
        let number = |value| self.dag.as_constant(value).and_then(|bits| float_value(ty, bits));
        let (numerator, denominator) = (number(n), number(d));
        let is_tame = |k: &f64| {
            (1.0 / 16384.0..=16384.0).contains(&k.abs())
                || ty != Ty::F16 && (1e-30..1e30).contains(&k.abs())
        };
        if let Some(k) =
            denominator.filter(is_tame).filter(|k| by_reciprocal || k.to_bits() << 12 == 0)
        {
            return self.dag.make_with(Op::FMul, ty, (n, 1.0 / k), flags);
        }
        let root = self.dag.as_op::<1>(d, Op::FSqrt).filter(|_| self.dag.node(d).ty == ty);
        let both = self.dag.node(d).flags & flags;
        let root = root.filter(|_| both.contains(Flags::CONTRACT)).map(|[x]| x);
        if let (Some(x), Some(sign @ (1.0 | -1.0))) = (root, numerator) {
            let inverse = match ty {
                Ty::F16 => Some(self.dag.make(Op::Rsq, ty, x)),
                Ty::F64 => {
                    both.contains(Flags::APPROX).then(|| refined_reciprocal_root(self.dag, x))
                }
                _ if both.contains(Flags::APPROX) => Some(self.dag.make(Op::Rsq, ty, x)),
                _ => flags.contains(Flags::RELAXED).then(|| reciprocal_root(self.dag, x)),
            };
            if let Some(inverse) = inverse {
                return if sign < 0.0 { self.dag.make(Op::FNeg, ty, inverse) } else { inverse };
            }
        }
        if ty == Ty::F64 || !flags.contains(Flags::APPROX) {
            return self.dag.make_with(Op::FDiv, ty, (n, d), flags);
        }
        let inverse = match root.filter(|_| both.contains(Flags::APPROX)) {
            Some(x) => self.dag.make(Op::Rsq, ty, x),
            None => self.dag.make(Op::Rcp, ty, d),
        };
        if numerator == Some(1.0) {
            inverse
        } else {
            self.dag.make_with(Op::FMul, ty, (n, inverse), flags)
        }
    }

    /// The operation `op` on each element.
    pub(super) fn float_operation(
        &mut self,
        inst: Inst,
        op: Op,
        operands: &[ir::Value],
    ) -> Result<Parts> {
        let (ty, flags) = (self.type_of(operands[0]), self.float_flags(inst));
        if matches!(op, Op::FNeg | Op::FAbs) && self.element(ty)? == Element::BFloat {
            return self.dwordwise(operands, |this, it| this.dag.make(op, Ty::V2F16, it[0]));
        }
        if self.function[inst].op == ir::Op::Intrinsic(ir::Intrinsic::Fma)
            && self.element(ty)? == Element::BFloat
        {
            return self.floatwise(operands, false, |this, _, it| {
                fma_to_odd(this.dag, [it[0], it[1], it[2]])
            });
        }
        if matches!(op, Op::FAdd | Op::FMul | Op::Fma) && self.pairs_floats(ty) {
            return self
                .pairwise(operands, |this, ty, args| this.dag.get_node(op, ty, args, 0, flags));
        }
        let pairs =
            matches!(op, Op::FNeg | Op::FAbs | Op::FAdd | Op::FMul | Op::Fma | Op::FCanonicalize);
        self.floatwise(operands, pairs, |this, ty, args| this.dag.get_node(op, ty, args, 0, flags))
    }

    /// Whether one instruction can add or multiply two `float` elements of this type.
    fn pairs_floats(&self, ty: ir::Type) -> bool {
        self.module.types.is_vector(ty)
            && self.module.types.scalar(ty) == ir::Type::F32
            && op::V_PK_FMA_F32.is_available(&self.subtarget)
    }

    /// Whether two elements cannot be in one aligned pair of registers as they are.
    fn needs_moves(&self, elements: &[Value]) -> bool {
        let &[low, high] = elements else { return false };
        let pair = |element| {
            let [tuple] = self.dag.as_op(element, Op::Extract)?;
            self.dag.is_divergent(tuple).then(|| (tuple, self.dag.node(element).imm / 2))
        };
        let is_constant = |element| self.dag.op(element) == Op::Const;
        pair(low) != pair(high) || is_constant(low) != is_constant(high)
    }

    /// Applies `each` to two `float` elements at a time, and to a last odd one alone.
    fn pairwise(
        &mut self,
        operands: &[ir::Value],
        mut each: impl FnMut(&mut Self, Ty, &[Value]) -> Value,
    ) -> Result<Parts> {
        let lists: SmallVec<[Parts; 3]> =
            operands.iter().map(|&it| self.get(it)).collect::<Result<_>>()?;
        let mut results = Parts::new();
        for first in (0..lists[0].len()).step_by(2) {
            let elements = first..lists[0].len().min(first + 2);
            if lists.iter().any(|list| self.needs_moves(&list[elements.clone()])) {
                for index in elements {
                    let args: Parts = lists.iter().map(|list| list[index]).collect();
                    results.push(each(self, Ty::F32, &args));
                }
                continue;
            }
            let args: Parts =
                lists.iter().map(|list| self.dag.build(&list[elements.clone()])).collect();
            let result = each(self, if elements.len() == 2 { Ty::V2F32 } else { Ty::F32 }, &args);
            results.extend(self.dag.dwords(result));
        }
        Ok(results)
    }

    /// Applies `each` to the elements of up to three operands of one float type, in the type that
    /// it is given. If `pairs` is set, that may be `V2F16`.
    pub(super) fn floatwise(
        &mut self,
        operands: &[ir::Value],
        pairs: bool,
        mut each: impl FnMut(&mut Self, Ty, &[Value]) -> Value,
    ) -> Result<Parts> {
        let (ty, count) = (self.type_of(operands[0]), operands.len());
        let element = self.element(ty)?;
        if pairs && element == Element::Float(Ty::F16) && self.pairs_up(ty) {
            return self.dwordwise(operands, |this, dwords| each(this, Ty::V2F16, dwords));
        }
        let mut apply = |this: &mut Self, args: &mut [Value]| {
            let mut ty = Ty::F32;
            args.iter_mut().for_each(|arg| (*arg, ty) = this.computable(*arg, element));
            let result = each(this, ty, args);
            Ok(this.rounded(result, element))
        };
        match count {
            1 => self.elementwise::<1>(operands, |this, mut args| apply(this, &mut args)),
            2 => self.elementwise::<2>(operands, |this, mut args| apply(this, &mut args)),
            _ => self.elementwise::<3>(operands, |this, mut args| apply(this, &mut args)),
        }
    }

    /// A float element in a type that the hardware computes in.
    pub(super) fn computable(&mut self, value: Value, element: Element) -> (Value, Ty) {
        match element {
            Element::Float(ty) => (value, ty),
            _ => (self.dag.shl(value, 16), Ty::F32),
        }
    }

    /// The reverse of `computable`.
    pub(super) fn rounded(&mut self, value: Value, element: Element) -> Value {
        if element == Element::BFloat { narrow_to_bfloat(self.dag, value) } else { value }
    }

    pub(super) fn float_compare(
        &mut self,
        inst: Inst,
        predicate: FloatPredicate,
        operands: &[ir::Value],
    ) -> Result<Parts> {
        use FloatPredicate::*;
        let (element, flags) =
            (self.element_of(operands[0])?, self.float_flags(inst) & Flags::NNAN);
        self.elementwise(operands, |this, [a, b]| {
            let op = match predicate {
                False | True => return Ok(this.dag.boolean(predicate == True)),
                Oeq => Op::FOeq,
                One => Op::FOne,
                Olt | Ogt => Op::FOlt,
                Ole | Oge => Op::FOle,
                Ord => Op::FOrd,
                Ueq => Op::FUeq,
                Une => Op::FUne,
                Ult | Ugt => Op::FUlt,
                Ule | Uge => Op::FUle,
                Uno => Op::FUno,
            };
            let ((a, ty), (b, _)) = (this.computable(a, element), this.computable(b, element));
            let operands = if matches!(predicate, Ogt | Oge | Ugt | Uge) { (b, a) } else { (a, b) };
            Ok(this.dag.make_with(op, ty, operands, flags))
        })
    }
}
