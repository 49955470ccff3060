//! The instructions that compute one lane's value from that lane's operands alone.

use smallvec::{SmallVec, smallvec};
use wavec_device::memory::Bytes;
use wavec_device::scramble;
use wavec_ir::{AddrSpace, BinaryOp, CastOp, Flags, GepStep, Inst, Intrinsic, Op, Type};

use crate::float::Environment;
use crate::image::Image;
use crate::memory::{cast_pointer, widen_narrow_pointer};
use crate::value::{Scalar, Scalars, float_format, mask, signed};
use crate::wave::Frame;
use crate::{Fault, Result, integer};

pub fn cast(
    image: &Image<'_>,
    op: CastOp,
    flags: Flags,
    floats: &Environment,
    from: Type,
    to: Type,
    value: &[Scalar],
) -> Result<Scalars> {
    let (types, source, width) = (&image.module.types, image.width(from), image.width(to));
    if op == CastOp::Bitcast && source != width {
        return reinterpret(image, from, to, value);
    }
    let (from, to) = (types.scalar(from), types.scalar(to));
    let element = |a: Scalar| match (op, float_format(from), float_format(to)) {
        (CastOp::Bitcast, ..) => a,
        (_, Some(from), Some(to)) => floats.convert(from, to, a),
        (CastOp::FpToUi, Some(from), None) => floats.to_unsigned(from, width, a),
        (_, Some(from), None) => floats.to_integer(from, width, true, false, a, f64::trunc),
        (_, None, Some(to)) => floats.of_integer(op, source, to, a),
        (CastOp::SExt, ..) => a.map(|bits| signed(bits, source) as u128 & mask(width)),
        (CastOp::AddrSpaceCast, ..) => {
            let spaces = from.addr_space().zip(to.addr_space());
            Scalar::or_poison(
                a.get().zip(spaces).map(|(pointer, (from, to))| cast_pointer(pointer, from, to)),
                width,
            )
        }
        _ => {
            let breaks_promise = (flags.contains(Flags::NNEG) && signed(a.bits, source) < 0)
                || (flags.contains(Flags::NUW) && a.bits > mask(width))
                || (flags.contains(Flags::NSW) && signed(a.bits, source) != signed(a.bits, width));
            if breaks_promise && a.undefined == 0 {
                Scalar::POISON
            } else {
                a.map(|bits| bits & mask(width))
            }
        }
    };
    Ok(value.iter().copied().map(element).collect())
}

/// The same bits as another type. Poison becomes undefined bits, as it does in memory.
pub fn reinterpret(image: &Image<'_>, from: Type, to: Type, value: &[Scalar]) -> Result<Scalars> {
    let (mut bytes, to) = (Bytes::default(), image.layout(to)?);
    image.layout(from)?.pack(value, &mut bytes);
    bytes.grow(to.bytes);
    Ok(to.unpack(&bytes))
}

fn select(condition: Scalar, a: Scalar, b: Scalar) -> Scalar {
    match condition.get() {
        Some(condition) => {
            if condition != 0 {
                a
            } else {
                b
            }
        }
        None if condition.is_poison() => Scalar::POISON,
        None => Scalar { bits: a.bits, undefined: a.undefined | b.undefined | a.bits ^ b.bits },
    }
}

/// One lane of one instruction.
#[derive(Clone, Copy)]
pub struct Computation<'a> {
    pub image: &'a Image<'a>,
    pub frame: &'a Frame<'a>,
    pub floats: &'a Environment,
    pub inst: Inst,
    pub lane: usize,
    /// See [`Options::frozen`](crate::Options::frozen).
    pub frozen: Option<u64>,
}

impl Computation<'_> {
    pub fn operand(&self, index: usize) -> &[Scalar] {
        self.frame.get(self.frame.function.operands(self.inst)[index], self.lane)
    }

    pub fn operand_type(&self, index: usize) -> Type {
        let operand = self.frame.function.operands(self.inst).get(index);
        operand
            .map_or(Type::VOID, |&value| self.image.module.value_type(self.frame.function, value))
    }

    pub fn ty(&self) -> Type {
        self.frame.function[self.inst].ty
    }

    pub fn poison(&self) -> Scalars {
        smallvec![Scalar::POISON; self.frame.plan.slot(self.inst.into()).count]
    }

    /// The operands' `index`th elements. A scalar operand serves every element.
    fn elements(&self, index: usize) -> SmallVec<[Scalar; 4]> {
        let operands = self
            .frame
            .function
            .operands(self.inst)
            .iter()
            .map(|&value| self.frame.get(value, self.lane));
        operands.filter_map(|scalars| scalars.get(index).or(scalars.first()).copied()).collect()
    }

    #[inline]
    fn each(&self, element: impl Fn(&[Scalar]) -> Result<Scalar>) -> Result<Scalars> {
        let mut result = Scalars::new();
        for index in 0..self.frame.plan.slot(self.inst.into()).count {
            result.push(element(&self.elements(index))?);
        }
        Ok(result)
    }

    fn binary(&self, op: BinaryOp, flags: Flags, ty: Type, a: Scalar, b: Scalar) -> Result<Scalar> {
        match float_format(ty) {
            Some(format) => Ok(self.floats.binary(op, format, a, b)),
            None => integer::binary(op, flags, self.image.width(ty), a, b),
        }
    }

    pub fn evaluate(&self) -> Result<Scalars> {
        let (data, types) = (&self.frame.function[self.inst], &self.image.module.types);
        let source = types.scalar(self.operand_type(0));
        let width = self.image.width(source);
        let index_at = |operand: usize| {
            self.operand(operand)[0].get().filter(|&index| index < self.operand(0).len() as u128)
        };
        match (data.op, float_format(source)) {
            (Op::Binary(op), _) => {
                self.each(|x| self.binary(op, self.floats.flags, source, x[0], x[1]))
            }
            (Op::FNeg, _) => {
                self.each(|x| Ok(Scalar { bits: x[0].bits ^ 1 << (width - 1), ..x[0] }))
            }
            (Op::Cast(CastOp::AddrSpaceCast), _)
                if source.addr_space() == Some(AddrSpace::CONSTANT_32) =>
            {
                self.each(|x| Ok(widen_narrow_pointer(x[0], self.frame.function)))
            }
            (Op::Cast(op), _) => cast(
                self.image,
                op,
                self.floats.flags,
                self.floats,
                self.operand_type(0),
                data.ty,
                self.operand(0),
            ),
            (Op::ICmp(predicate), _) => {
                self.each(|x| Ok(integer::compare(predicate, self.floats.flags, width, x[0], x[1])))
            }
            (Op::FCmp(predicate), Some(format)) => {
                self.each(|x| Ok(self.floats.compare(predicate, format, x[0], x[1])))
            }
            (Op::Select, _) => self.each(|x| Ok(select(x[0], x[1], x[2]))),
            (Op::Freeze, _) => {
                let leaves = self.image.layout(data.ty)?.leaves.iter().zip(self.operand(0));
                Ok(leaves.map(|(leaf, &a)| self.freeze(a, leaf.width)).collect())
            }
            (Op::InlineAsm(asm), _) => self.assembly(&self.image.module[asm]),
            (Op::Gep(_), _) => Ok(self.address(width)),
            (Op::ExtractElement, _) => Ok(smallvec![
                index_at(1).map_or(Scalar::POISON, |index| self.operand(0)[index as usize])
            ]),
            (Op::InsertElement, _) => {
                let mut vector = Scalars::from_slice(self.operand(0));
                match index_at(2) {
                    Some(index) => vector[index as usize] = self.operand(1)[0],
                    None => vector.fill(Scalar::POISON),
                }
                Ok(vector)
            }
            (Op::ShuffleVector, _) => {
                let element = |index: u128| {
                    self.operand(0).iter().chain(self.operand(1)).nth(index as usize).copied()
                };
                Ok(self
                    .operand(2)
                    .iter()
                    .map(|index| index.get().and_then(element).unwrap_or(Scalar::POISON))
                    .collect())
            }
            (Op::ExtractValue, _) => Ok(Scalars::from_slice(&self.operand(0)[self.member(1)?])),
            (Op::InsertValue, _) => {
                let mut aggregate = Scalars::from_slice(self.operand(0));
                aggregate[self.member(2)?].copy_from_slice(self.operand(1));
                Ok(aggregate)
            }
            (Op::Intrinsic(intrinsic), _) => self.intrinsic(intrinsic, source),
            (op, _) => Err(Fault::unsupported(format!("`{}`", op.keyword()))),
        }
    }

    /// Bits that are only undefined stay so: they may be the open choices of a NaN.
    fn freeze(&self, a: Scalar, width: u32) -> Scalar {
        let Some(seed) = self.frozen.filter(|_| a.is_poison()) else {
            return Scalar { undefined: a.undefined & mask(width), ..a };
        };
        let noise = scramble(scramble(seed) ^ (self.inst.index() << 6 | self.lane) as u64);
        let bits = match seed {
            0 => 0,
            1 => u128::MAX,
            _ => u128::from(scramble(noise)) << 64 | u128::from(noise),
        };
        Scalar::known(bits & mask(width))
    }

    fn address(&self, width: u32) -> Scalars {
        let (function, module) = (self.frame.function, self.image.module);
        let element = |scalars: &[Scalar], index: usize| *scalars.get(index).unwrap_or(&scalars[0]);
        // Only a fat pointer's offset moves.
        let is_fat = module.types.scalar(self.ty()).addr_space() == Some(AddrSpace::BUFFER_FAT);
        let moving = mask(if is_fat { 32 } else { width });
        let one = |index: usize| {
            let start = element(self.operand(0), index).get()?;
            let end = module.gep_steps(function, self.inst).try_fold(start, |address, step| {
                Some(address.wrapping_add(match step {
                    GepStep::Bytes(bytes) => bytes as u128,
                    GepStep::Scaled(value, stride) => {
                        let count = element(self.frame.get(value, self.lane), index).get()?;
                        (signed(count, self.image.width(module.value_type(function, value)))
                            as u128)
                            .wrapping_mul(stride.into())
                    }
                }))
            })?;
            Some(start & !moving | end & moving)
        };
        (0..self.frame.plan.slot(self.inst.into()).count)
            .map(|index| Scalar::or_poison(one(index), width))
            .collect()
    }

    /// The scalars of the first operand that the indices from operand `first` on name.
    fn member(&self, first: usize) -> Result<std::ops::Range<usize>> {
        let (types, mut ty, mut start) = (&self.image.module.types, self.operand_type(0), 0);
        let count = |ty| Ok(self.image.layout(ty)?.leaves.len());
        for operand in first..self.frame.function.operands(self.inst).len() {
            let index = self.operand(operand)[0].bits as u64;
            let member = |index| types.member(ty, index).map_or(Type::VOID, |(member, _)| member);
            start += (0..index).map(|earlier| count(member(earlier))).sum::<Result<usize>>()?;
            ty = member(index);
        }
        Ok(start..start + count(ty)?)
    }

    /// A generic intrinsic on single elements, the first of type `source`.
    fn element_intrinsic(
        &self,
        intrinsic: Intrinsic,
        source: Type,
        operands: &[Scalar],
    ) -> Result<Scalar> {
        let width = self.image.width(self.ty());
        let result = match float_format(source) {
            _ if operands.is_empty() || self.image.width(source) == 0 => None,
            Some(format) if intrinsic != Intrinsic::IsConstant => self.floats.intrinsic(
                intrinsic,
                format,
                [width, self.image.width(self.operand_type(1))],
                operands,
            ),
            _ => integer::intrinsic(intrinsic, self.image.width(source), width, operands),
        };
        result.ok_or_else(|| {
            Fault::unsupported(format!(
                "`llvm.{}`",
                self.image.module.intrinsic_name(&self.frame.function[self.inst])
            ))
        })
    }

    fn intrinsic(&self, intrinsic: Intrinsic, source: Type) -> Result<Scalars> {
        if let Some(step) = reduction_step(intrinsic) {
            let mut elements = (0..self.frame.function.operands(self.inst).len())
                .flat_map(|operand| self.operand(operand))
                .copied();
            let first = elements.next().unwrap_or(Scalar::POISON);
            return Ok(smallvec![elements.try_fold(first, |a, b| match step {
                Step::Binary(op) => self.binary(op, Flags::empty(), source, a, b),
                Step::Intrinsic(intrinsic) => self.element_intrinsic(intrinsic, source, &[a, b]),
            })?]);
        }
        if let [_, second] = *self.image.module.types.fields(self.ty()) {
            let pair = |x: &[Scalar]| match float_format(source) {
                Some(format) => (intrinsic == Intrinsic::Frexp)
                    .then(|| self.floats.split(format, self.image.width(second), x[0])),
                None => integer::with_overflow(
                    intrinsic,
                    self.image.width(source).max(1),
                    *x.first()?,
                    *x.get(1)?,
                ),
            };
            let count = self.frame.plan.slot(self.inst.into()).count / 2;
            if let Some(pairs) =
                (0..count).map(|index| pair(&self.elements(index))).collect::<Option<Vec<_>>>()
            {
                return Ok(pairs
                    .iter()
                    .map(|pair| pair.0)
                    .chain(pairs.iter().map(|pair| pair.1))
                    .collect());
            }
        }
        if self.ty() == Type::VOID {
            self.element_intrinsic(intrinsic, source, &[])?;
        }
        self.each(|operands| self.element_intrinsic(intrinsic, source, operands))
    }
}

#[derive(Clone, Copy)]
enum Step {
    Binary(BinaryOp),
    Intrinsic(Intrinsic),
}

fn reduction_step(intrinsic: Intrinsic) -> Option<Step> {
    use Intrinsic::*;
    Some(match intrinsic {
        VectorReduceAdd => Step::Binary(BinaryOp::Add),
        VectorReduceMul => Step::Binary(BinaryOp::Mul),
        VectorReduceAnd => Step::Binary(BinaryOp::And),
        VectorReduceOr => Step::Binary(BinaryOp::Or),
        VectorReduceXor => Step::Binary(BinaryOp::Xor),
        VectorReduceFadd => Step::Binary(BinaryOp::FAdd),
        VectorReduceFmul => Step::Binary(BinaryOp::FMul),
        VectorReduceSmin => Step::Intrinsic(Smin),
        VectorReduceSmax => Step::Intrinsic(Smax),
        VectorReduceUmin => Step::Intrinsic(Umin),
        VectorReduceUmax => Step::Intrinsic(Umax),
        VectorReduceFmin => Step::Intrinsic(Minnum),
        VectorReduceFmax => Step::Intrinsic(Maxnum),
        VectorReduceFminimum => Step::Intrinsic(Minimum),
        VectorReduceFmaximum => Step::Intrinsic(Maximum),
        _ => return None,
    })
}
