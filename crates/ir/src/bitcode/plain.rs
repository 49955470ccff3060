//! Plain instructions: those that are only an operation, flags, operands and targets. Their records
//! are decoded, and are spelled out only for a listing.

use super::body::Body;
use super::instruction::{FAST_MATH, Statement, binary_op, cast_op, code, flags_from};
use super::stream::{Fields, signed};
use super::types::pointer;
use super::{Lister, Result, entry, malformed};
use crate::*;

const WRAPS: &[Flags] = &[Flags::NUW, Flags::NSW];
const GEP_FLAGS: &[Flags] = &[Flags::INBOUNDS.union(Flags::NSW), Flags::NSW, Flags::NUW];

/// Its operands and targets are the lister's, in the order that text has them.
pub(super) struct Plain<'b> {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    /// The indices of an `extractvalue` or an `insertvalue`.
    pub member_path: &'b [u64],
}

impl Plain<'_> {
    fn new(op: Op, ty: Type) -> Self {
        Plain { op, ty, flags: Flags::empty(), member_path: &[] }
    }

    /// `meanings` has the flags for each bit of `field`, lowest first.
    fn with_flags(self, meanings: &[Flags], field: u64) -> Self {
        Plain { flags: flags_from(meanings, field), ..self }
    }
}

impl Lister<'_> {
    /// Nothing for an instruction that is not plain.
    pub(super) fn decode_plain<'b>(
        &mut self,
        body: &'b Body,
        code: u64,
        fields: Fields<'b>,
    ) -> Result<Option<Plain<'b>>> {
        self.operands.clear();
        self.targets.clear();
        let mut statement = Statement { lister: self, body, fields };
        Ok(Some(match code {
            code::BINARY => statement.binary()?,
            code::CAST => statement.cast()?,
            code::COMPARE => statement.compare()?,
            code::GEP => statement.gep()?,
            code::PHI => statement.phi()?,
            code::SELECT => statement.select()?,
            code::NEGATE => {
                let ty = statement.add()?;
                Plain::new(Op::FNeg, ty).with_flags(FAST_MATH, statement.fields.at(1))
            }
            code::FREEZE => Plain::new(Op::Freeze, statement.add()?),
            code::EXTRACT_ELEMENT | code::INSERT_ELEMENT | code::SHUFFLE => {
                statement.lanes(code)?
            }
            code::EXTRACT_VALUE | code::INSERT_VALUE => statement.members(code)?,
            code::ALLOCA => statement.alloca()?,
            code::LOAD => statement.load()?,
            code::STORE => statement.store()?,
            code::RETURN if fields.is_empty() => Plain::new(Op::Ret, Type::VOID),
            code::RETURN => statement.add().map(|_| Plain::new(Op::Ret, Type::VOID))?,
            code::BRANCH => Plain::new(statement.branch()?, Type::VOID),
            code::SWITCH => Plain::new(statement.switch()?, Type::VOID),
            code::UNREACHABLE => Plain::new(Op::Unreachable, Type::VOID),
            _ => return Ok(None),
        }))
    }
}

impl<'b> Statement<'_, '_, 'b> {
    /// Takes an operand, and gives its type.
    #[inline]
    fn add(&mut self) -> Result<Type> {
        let operand = self.take()?;
        self.lister.operands.push(operand);
        Ok(operand.1)
    }

    #[inline]
    pub(super) fn add_of(&mut self, ty: Type) -> Result<()> {
        self.take_of(ty).map(|operand| self.lister.operands.push(operand))
    }

    fn add_pair(&mut self) -> Result<Type> {
        let ty = self.add()?;
        self.add_of(ty).map(|()| ty)
    }

    fn add_target(&mut self) -> Result<()> {
        self.fields.next().map(|block| self.lister.targets.push(block))
    }

    fn binary(&mut self) -> Result<Plain<'b>> {
        use BinaryOp::*;
        let ty = self.add_pair()?;
        let op = binary_op(self.fields.next()?, self.types().scalar(ty).is_float())?;
        let meanings = match op {
            Add | Sub | Mul | Shl => WRAPS,
            UDiv | SDiv | LShr | AShr => &[Flags::EXACT],
            Or => &[Flags::DISJOINT],
            URem | SRem | And | Xor => &[],
            FAdd | FSub | FMul | FDiv | FRem => FAST_MATH,
        };
        Ok(Plain::new(Op::Binary(op), ty).with_flags(meanings, self.fields.at(0)))
    }

    fn cast(&mut self) -> Result<Plain<'b>> {
        self.add()?;
        let (to, op) = (self.take_type()?, cast_op(self.fields.next()?)?);
        let meanings = match op {
            CastOp::Trunc => WRAPS,
            CastOp::ZExt | CastOp::UiToFp => &[Flags::NNEG],
            CastOp::FpTrunc | CastOp::FpExt => FAST_MATH,
            _ => &[],
        };
        Ok(Plain::new(Op::Cast(op), to).with_flags(meanings, self.fields.at(0)))
    }

    fn compare(&mut self) -> Result<Plain<'b>> {
        let compared = self.add_pair()?;
        let (op, meanings) = match self.fields.next()? {
            number @ ..32 => (Op::FCmp(*entry(FloatPredicate::ALL, number)?), FAST_MATH),
            number => (Op::ICmp(*entry(IntPredicate::ALL, number - 32)?), &[Flags::SAMESIGN][..]),
        };
        let ty = self.lister.types.with_scalar(compared, Type::I1)?;
        Ok(Plain::new(op, ty).with_flags(meanings, self.fields.at(0)))
    }

    fn gep(&mut self) -> Result<Plain<'b>> {
        let (flags, source, base) = (self.fields.next()?, self.take_type()?, self.add()?);
        let mut shape = base;
        while !self.fields.is_empty() {
            let index = self.add()?;
            shape = if self.types().is_vector(index) { index } else { shape };
        }
        let ty = self.lister.types.with_scalar(shape, self.types().scalar(base))?;
        Ok(Plain::new(Op::Gep(source), ty).with_flags(GEP_FLAGS, flags))
    }

    fn phi(&mut self) -> Result<Plain<'b>> {
        let ty = self.take_type()?;
        let edges = self.fields.0.chunks_exact(2);
        let flags = Fields(edges.remainder()).at(0);
        for edge in edges {
            let id = self.body.next_value().wrapping_sub(signed(edge[0]) as u64);
            self.lister.operands.push((id, ty));
            self.lister.targets.push(edge[1]);
        }
        Ok(Plain::new(Op::Phi, ty).with_flags(FAST_MATH, flags))
    }

    fn select(&mut self) -> Result<Plain<'b>> {
        let if_true @ (_, ty) = self.take()?;
        let (if_false, condition) = (self.take_of(ty)?, self.take()?);
        self.lister.operands.extend([condition, if_true, if_false]);
        Ok(Plain::new(Op::Select, ty).with_flags(FAST_MATH, self.fields.at(0)))
    }

    fn lanes(&mut self, code: u64) -> Result<Plain<'b>> {
        let vector = self.add()?;
        let element = self.types().scalar(vector);
        if code == code::EXTRACT_ELEMENT {
            self.add().map(|_| Plain::new(Op::ExtractElement, element))
        } else if code == code::INSERT_ELEMENT {
            self.add_of(element)?;
            self.add().map(|_| Plain::new(Op::InsertElement, vector))
        } else {
            self.add_of(vector)?;
            let mask = self.add()?;
            Ok(Plain::new(Op::ShuffleVector, self.lister.types.with_scalar(mask, element)?))
        }
    }

    fn members(&mut self, code: u64) -> Result<Plain<'b>> {
        let aggregate = self.add()?;
        if code == code::INSERT_VALUE {
            self.add()?;
        }
        let member_path = self.fields.0;
        let step = |ty, &index: &u64| self.types().path_member(ty, index);
        let member = member_path.iter().try_fold(aggregate, step);
        let member = member.ok_or_else(|| malformed("an aggregate has no such member"))?;
        let (op, ty) = match code {
            code::INSERT_VALUE => (Op::InsertValue, aggregate),
            _ => (Op::ExtractValue, member),
        };
        Ok(Plain { member_path, ..Plain::new(op, ty) })
    }

    /// From a field that holds 1 + its logarithm, or 0 for that of the type.
    fn alignment(&self, field: u64, ty: Type) -> Result<Align> {
        match field {
            0 => Ok(self.types().align(ty)),
            1..=33 => Ok(Align::new(1 << (field - 1))),
            _ => Err(malformed("an alignment is more than 2^32")),
        }
    }

    fn alloca(&mut self) -> Result<Plain<'b>> {
        let (ty, count_type) = (self.take_type()?, self.take_type()?);
        let (count, packed) = (self.fields.next()?, self.fields.next()?);
        let space = self.fields.next().unwrap_or(self.lister.file.alloca_space);
        self.lister.operands.push((count, count_type));
        // Three flags sit in the middle of the alignment.
        let align = self.alignment(packed & 31 | (packed >> 8 & 7) << 5, ty)?;
        Ok(Plain::new(Op::Alloca(ty, align), pointer(space)))
    }

    /// What is left of a load or a store is its alignment and its volatility.
    fn access(&self, ty: Type) -> Result<MemAccess> {
        let mut access = MemAccess::aligned(self.alignment(self.fields.at(0), ty)?);
        access.flags.set(MemFlags::VOLATILE, self.fields.at(1) & 1 != 0);
        Ok(access)
    }

    pub(super) fn load(&mut self) -> Result<Plain<'b>> {
        self.add()?;
        let ty = self.take_type()?;
        Ok(Plain::new(Op::Load(self.access(ty)?), ty))
    }

    pub(super) fn store(&mut self) -> Result<Plain<'b>> {
        let (address, value) = (self.take()?, self.take()?);
        self.lister.operands.extend([value, address]);
        Ok(Plain::new(Op::Store(self.access(value.1)?), Type::VOID))
    }

    fn branch(&mut self) -> Result<Op> {
        self.add_target()?;
        if self.fields.is_empty() {
            return Ok(Op::Br);
        }
        self.add_target()?;
        self.add_of(Type::I1).map(|()| Op::CondBr)
    }

    fn switch(&mut self) -> Result<Op> {
        let ty = self.take_type()?;
        self.add_of(ty)?;
        self.add_target()?;
        while !self.fields.is_empty() {
            self.lister.operands.push((self.fields.next()?, ty));
            self.add_target()?;
        }
        Ok(Op::Switch)
    }

    /// Lists an instruction that has just been decoded, and gives the type of its result. An atomic
    /// load or store has its ordering and scope in the fields that are left.
    pub(super) fn list_plain(&mut self, plain: Plain, is_atomic: bool) -> Result<Type> {
        let Plain { op, ty, flags, member_path } = plain;
        let (operands, targets) = (self.lister.operands.clone(), self.lister.targets.clone());
        self.push(op.keyword());
        self.lister.out.push_if(is_atomic, " atomic");
        if op.mem_access().is_some_and(|access| access.flags.contains(MemFlags::VOLATILE)) {
            self.push(" volatile");
        }
        self.lister.out.flags(flags, matches!(op, Op::Gep(_)));
        match op {
            Op::ICmp(predicate) => put!(self.lister.out, " {}", predicate.keyword()),
            Op::FCmp(predicate) => put!(self.lister.out, " {}", predicate.keyword()),
            Op::Gep(ty) | Op::Alloca(ty, _) => self.leading_type(ty),
            Op::Load(_) => self.leading_type(ty),
            Op::Ret if operands.is_empty() => self.push(" void"),
            _ => {}
        }
        match op {
            Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) => {
                self.operand(" ", operands[0])?;
                self.value(", ", operands[1].0)?;
            }
            Op::Phi => {
                self.ty(" ", ty);
                for (index, (&(id, _), &block)) in operands.iter().zip(&targets).enumerate() {
                    self.value(if index == 0 { " [ " } else { ", [ " }, id)?;
                    self.lister.block(self.body, ", %", block)?;
                    self.push(" ]");
                }
            }
            Op::Switch => {
                for (index, (&operand, &block)) in operands.iter().zip(&targets).enumerate() {
                    self.operand(" ", operand)?;
                    self.lister.block(self.body, ", label %", block)?;
                    self.lister.out.push_if(index == 0, " [");
                }
                self.push(" ]");
            }
            _ => {
                self.operands(&operands)?;
                let prefix = if op == Op::Br { " label %" } else { ", label %" };
                targets.iter().try_for_each(|&it| self.lister.block(self.body, prefix, it))?;
            }
        }
        if is_atomic {
            self.scope_and_ordering(2)?;
        }
        match op {
            Op::Cast(_) => self.ty(" to ", ty),
            Op::Load(access) | Op::Store(access) => {
                put!(self.lister.out, ", align {}", access.align.bytes());
            }
            Op::Alloca(_, align) => {
                let space = ty.addr_space().unwrap_or_default().0;
                put!(self.lister.out, ", align {}, addrspace({space})", align.bytes());
            }
            _ => member_path.iter().for_each(|index| put!(self.lister.out, ", {index}")),
        }
        Ok(ty)
    }

    fn leading_type(&mut self, ty: Type) {
        self.ty(" ", ty);
        self.push(",");
    }
}
