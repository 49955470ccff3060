//! One instruction's record, listed from its opcode to its last operand.

use super::attributes::{FUNCTION, RESULT};
use super::body::Body;
use super::stream::{Fields, signed};
use super::types::{TypeTable, pointer};
use super::{Lister, Result, entry, malformed, unsupported};
use crate::*;

pub(super) mod code {
    pub const BLOCK_COUNT: u64 = 1;
    pub const BINARY: u64 = 2;
    pub const CAST: u64 = 3;
    pub const EXTRACT_ELEMENT: u64 = 6;
    pub const INSERT_ELEMENT: u64 = 7;
    pub const SHUFFLE: u64 = 8;
    pub const RETURN: u64 = 10;
    pub const BRANCH: u64 = 11;
    pub const SWITCH: u64 = 12;
    pub const INVOKE: u64 = 13;
    pub const UNREACHABLE: u64 = 15;
    pub const PHI: u64 = 16;
    pub const ALLOCA: u64 = 19;
    pub const LOAD: u64 = 20;
    pub const VA_ARG: u64 = 23;
    pub const EXTRACT_VALUE: u64 = 26;
    pub const INSERT_VALUE: u64 = 27;
    pub const COMPARE: u64 = 28;
    pub const SELECT: u64 = 29;
    pub const INDIRECT_BRANCH: u64 = 31;
    pub const SAME_DEBUG_LOCATION: u64 = 33;
    pub const CALL: u64 = 34;
    pub const DEBUG_LOCATION: u64 = 35;
    pub const FENCE: u64 = 36;
    pub const ATOMIC_LOAD: u64 = 41;
    pub const GEP: u64 = 43;
    pub const STORE: u64 = 44;
    pub const ATOMIC_STORE: u64 = 45;
    pub const CMPXCHG: u64 = 46;
    pub const OPERAND_BUNDLE: u64 = 55;
    pub const NEGATE: u64 = 56;
    pub const CALL_BRANCH: u64 = 57;
    pub const FREEZE: u64 = 58;
    pub const ATOMIC_RMW: u64 = 59;
    pub const BLOCK_ADDRESS_USERS: u64 = 60;
    pub const FIRST_DEBUG_RECORD: u64 = 61;
    pub const LAST_DEBUG_RECORD: u64 = 66;
}

// The bits of a call's second field, around its calling convention.
const TAIL: u64 = 1;
const MUST_TAIL: u64 = 1 << 14;
const HAS_FAST_MATH: u64 = 1 << 17;

/// The words for the bits of a field of flags, lowest first.
type FlagWords = &'static [&'static str];
const FAST_MATH: FlagWords =
    &[" fast", " nnan", " ninf", " nsz", " arcp", " contract", " afn", " reassoc"];
const WRAPS: FlagWords = &[" nuw", " nsw"];

pub(super) fn is_instruction(code: u64) -> bool {
    use code::*;
    !matches!(code, BLOCK_COUNT | DEBUG_LOCATION | SAME_DEBUG_LOCATION | OPERAND_BUNDLE)
        && !matches!(code, BLOCK_ADDRESS_USERS | FIRST_DEBUG_RECORD..=LAST_DEBUG_RECORD)
}

pub(super) fn is_terminator(code: u64) -> bool {
    use code::*;
    matches!(code, RETURN | BRANCH | SWITCH | UNREACHABLE)
}

pub(super) fn has_result(types: &TypeTable, code: u64, fields: Fields) -> Result<bool> {
    let refuse = |name| Err(unsupported(format_args!("the instruction '{name}'")));
    match code {
        code::CALL => {
            let signature = fields.at(2 + usize::from(fields.at(1) & HAS_FAST_MATH != 0));
            Ok(types.get(types.signature(signature)?.result)? != Type::VOID)
        }
        code::STORE | code::ATOMIC_STORE | code::FENCE => Ok(false),
        code::INVOKE => refuse("invoke"),
        code::VA_ARG => refuse("va_arg"),
        code::INDIRECT_BRANCH => refuse("indirectbr"),
        code::CALL_BRANCH => refuse("callbr"),
        _ => Ok(!is_terminator(code)),
    }
}

pub(super) fn binary_op(number: u64, is_float: bool) -> Result<BinaryOp> {
    use BinaryOp::*;
    match (is_float, *entry(&BinaryOp::ALL[..=Xor as usize], number)?) {
        (false, op) => Ok(op),
        (_, Add) => Ok(FAdd),
        (_, Sub) => Ok(FSub),
        (_, Mul) => Ok(FMul),
        (_, SDiv) => Ok(FDiv),
        (_, SRem) => Ok(FRem),
        _ => Err(malformed("an integer operation has float operands")),
    }
}

pub(super) fn cast_op(number: u64) -> Result<CastOp> {
    use CastOp::*;
    #[rustfmt::skip]
    const OPS: &[CastOp] = &[
        Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt,
        PtrToInt, IntToPtr, Bitcast, AddrSpaceCast, PtrToInt,
    ];
    entry(OPS, number).copied()
}

fn rmw_op(number: u64) -> Result<RmwOp> {
    use RmwOp::*;
    #[rustfmt::skip]
    const OPS: &[RmwOp] = &[
        Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin, FAdd, FSub, FMax, FMin,
        UIncWrap, UDecWrap, USubCond, USubSat, FMaximum, FMinimum,
    ];
    let unknown = || unsupported(format_args!("the atomic operation with bitcode number {number}"));
    OPS.get(number as usize).copied().ok_or_else(unknown)
}

/// A value's id, and its type.
type Operand = (u64, Type);

/// An instruction being listed.
struct Statement<'l, 'a, 'b> {
    lister: &'l mut Lister<'a>,
    body: &'b Body<'b>,
    fields: Fields<'b>,
}

impl Lister<'_> {
    /// Returns the type of the result.
    pub(super) fn instruction(&mut self, body: &Body, code: u64, fields: Fields) -> Result<Type> {
        let mut statement = Statement { lister: self, body, fields };
        match code {
            code::BINARY => statement.binary(),
            code::CAST => statement.cast(),
            code::COMPARE => statement.compare(),
            code::GEP => statement.gep(),
            code::PHI => statement.phi(),
            code::CALL => statement.call(),
            code::ALLOCA => statement.alloca(),
            code::LOAD | code::ATOMIC_LOAD => statement.load(code == code::ATOMIC_LOAD),
            code::STORE | code::ATOMIC_STORE => statement.store(code == code::ATOMIC_STORE),
            code::ATOMIC_RMW => statement.atomic_rmw(),
            code::CMPXCHG => statement.cmpxchg(),
            code::FENCE => {
                statement.push("fence");
                statement.scope_and_ordering(0).map(|()| Type::VOID)
            }
            _ if is_terminator(code) => statement.terminator(code).map(|()| Type::VOID),
            _ => statement.data_movement(code),
        }
    }
}

impl Statement<'_, '_, '_> {
    fn push(&mut self, text: &str) {
        self.lister.out.push(text);
    }

    fn types(&self) -> &Types {
        &self.lister.types.types
    }

    fn flags(&mut self, words: FlagWords, bits: u64) {
        let set = words.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 != 0);
        set.for_each(|(_, word)| self.push(word));
    }

    fn take_type(&mut self) -> Result<Type> {
        self.lister.file.types.get(self.fields.next()?)
    }

    /// Takes an operand whose type the record leaves out.
    fn take_of(&mut self, ty: Type) -> Result<Operand> {
        Ok((self.body.next_value().wrapping_sub(self.fields.next()?) & 0xffff_ffff, ty))
    }

    /// Takes an operand, and then its type if it is defined further on.
    fn take(&mut self) -> Result<Operand> {
        let (id, _) = self.take_of(Type::VOID)?;
        match id < self.body.next_value() {
            true => Ok((id, self.lister.value_type(self.body, id)?)),
            false => Ok((id, self.take_type()?)),
        }
    }

    fn ty(&mut self, prefix: &str, ty: Type) {
        self.push(prefix);
        self.lister.ty(ty);
    }

    fn value(&mut self, prefix: &str, id: u64) -> Result<()> {
        self.push(prefix);
        self.lister.value(self.body, id)
    }

    fn operand(&mut self, prefix: &str, (id, ty): Operand) -> Result<()> {
        self.ty(prefix, ty);
        self.value(" ", id)
    }

    fn operands(&mut self, operands: &[Operand]) -> Result<()> {
        let mut each = operands.iter().enumerate();
        each.try_for_each(|(index, &it)| self.operand(if index == 0 { " " } else { ", " }, it))
    }

    fn target(&mut self, prefix: &str) -> Result<()> {
        self.lister.block(self.body, prefix, self.fields.next()?)
    }

    fn binary(&mut self) -> Result<Type> {
        use BinaryOp::*;
        let left = self.take()?;
        let right = self.take_of(left.1)?;
        let op = binary_op(self.fields.next()?, self.types().scalar(left.1).is_float())?;
        self.push(op.keyword());
        let words: FlagWords = match op {
            Add | Sub | Mul | Shl => WRAPS,
            UDiv | SDiv | LShr | AShr => &[" exact"],
            Or => &[" disjoint"],
            URem | SRem | And | Xor => &[],
            FAdd | FSub | FMul | FDiv | FRem => FAST_MATH,
        };
        self.flags(words, self.fields.at(0));
        self.operand(" ", left)?;
        self.value(", ", right.0).map(|()| left.1)
    }

    fn cast(&mut self) -> Result<Type> {
        let (from, to, op) = (self.take()?, self.take_type()?, cast_op(self.fields.next()?)?);
        self.push(op.keyword());
        let words: FlagWords = match op {
            CastOp::Trunc => WRAPS,
            CastOp::ZExt | CastOp::UiToFp => &[" nneg"],
            CastOp::FpTrunc | CastOp::FpExt => FAST_MATH,
            _ => &[],
        };
        self.flags(words, self.fields.at(0));
        self.operand(" ", from)?;
        self.ty(" to ", to);
        Ok(to)
    }

    fn compare(&mut self) -> Result<Type> {
        let left = self.take()?;
        let right = self.take_of(left.1)?;
        let (opcode, words, predicate): (_, FlagWords, _) = match self.fields.next()? {
            number @ ..32 => ("fcmp", FAST_MATH, entry(FloatPredicate::ALL, number)?.keyword()),
            number => ("icmp", &[" samesign"], entry(IntPredicate::ALL, number - 32)?.keyword()),
        };
        self.push(opcode);
        self.flags(words, self.fields.at(0));
        self.push(" ");
        self.push(predicate);
        self.operand(" ", left)?;
        self.value(", ", right.0)?;
        self.lister.types.with_scalar(left.1, Type::I1)
    }

    fn gep(&mut self) -> Result<Type> {
        let (flags, source, base) = (self.fields.next()?, self.take_type()?, self.take()?);
        self.push("getelementptr");
        self.flags(&[" inbounds", " nusw", " nuw"], flags & !((flags & 1) << 1));
        self.ty(" ", source);
        self.operand(", ", base)?;
        let mut shape = base.1;
        while !self.fields.is_empty() {
            let index = self.take()?;
            self.operand(", ", index)?;
            shape = if self.types().is_vector(index.1) { index.1 } else { shape };
        }
        self.lister.types.with_scalar(shape, self.types().scalar(base.1))
    }

    fn phi(&mut self) -> Result<Type> {
        let ty = self.take_type()?;
        let edges = self.fields.0.chunks_exact(2);
        self.push("phi");
        self.flags(FAST_MATH, Fields(edges.remainder()).at(0));
        self.ty(" ", ty);
        for (index, edge) in edges.enumerate() {
            let id = self.body.next_value().wrapping_sub(signed(edge[0]) as u64);
            self.value(if index == 0 { " [ " } else { ", [ " }, id)?;
            self.lister.block(self.body, ", %", edge[1])?;
            self.push(" ]");
        }
        Ok(ty)
    }

    /// The instructions that only copy values or their parts, and `fneg`.
    fn data_movement(&mut self, code: u64) -> Result<Type> {
        let unknown = || unsupported(format_args!("the instruction with bitcode number {code}"));
        let opcode = match code {
            code::NEGATE => "fneg",
            code::FREEZE => "freeze",
            code::SELECT => "select",
            code::EXTRACT_ELEMENT => "extractelement",
            code::INSERT_ELEMENT => "insertelement",
            code::SHUFFLE => "shufflevector",
            code::EXTRACT_VALUE => "extractvalue",
            code::INSERT_VALUE => "insertvalue",
            _ => return Err(unknown()),
        };
        self.push(opcode);
        let first @ (_, ty) = self.take()?;
        let element = self.types().scalar(ty);
        match code {
            code::SELECT => {
                let (second, condition) = (self.take_of(ty)?, self.take()?);
                self.flags(FAST_MATH, self.fields.at(0));
                self.operands(&[condition, first, second]).map(|()| ty)
            }
            code::EXTRACT_ELEMENT => {
                let operands = [first, self.take()?];
                self.operands(&operands).map(|()| element)
            }
            code::INSERT_ELEMENT => {
                let operands = [first, self.take_of(element)?, self.take()?];
                self.operands(&operands).map(|()| ty)
            }
            code::SHUFFLE => {
                let operands = [first, self.take_of(ty)?, self.take()?];
                self.operands(&operands)?;
                self.lister.types.with_scalar(operands[2].1, element)
            }
            code::EXTRACT_VALUE => self.operands(&[first]).and_then(|()| self.member_path(ty)),
            code::INSERT_VALUE => {
                let operands = [first, self.take()?];
                self.operands(&operands)?;
                self.member_path(ty).map(|_| ty)
            }
            _ => {
                self.flags(FAST_MATH, self.fields.at(1));
                self.operands(&[first]).map(|()| ty)
            }
        }
    }

    fn member_path(&mut self, aggregate: Type) -> Result<Type> {
        self.fields.0.iter().try_fold(aggregate, |ty, &index| {
            put!(self.lister.out, ", {index}");
            let member = self.types().member(ty, index).map(|(member, _)| member);
            member.ok_or_else(|| malformed("an aggregate has no such member"))
        })
    }

    fn terminator(&mut self, code: u64) -> Result<()> {
        match (code, self.fields.0) {
            (code::RETURN, []) => self.push("ret void"),
            (code::RETURN, _) => self.take().and_then(|value| self.operand("ret ", value))?,
            (code::BRANCH, [_]) => self.target("br label %")?,
            (code::BRANCH, _) => {
                let targets = self.fields.take(2)?;
                self.take_of(Type::I1).and_then(|condition| self.operand("br ", condition))?;
                self.fields = targets;
                (0..2).try_for_each(|_| self.target(", label %"))?;
            }
            (code::SWITCH, _) => {
                let ty = self.take_type()?;
                self.take_of(ty).and_then(|value| self.operand("switch ", value))?;
                self.target(", label %")?;
                self.push(" [");
                while !self.fields.is_empty() {
                    self.fields.next().and_then(|case| self.operand(" ", (case, ty)))?;
                    self.target(", label %")?;
                }
                self.push(" ]");
            }
            _ => self.push("unreachable"),
        }
        Ok(())
    }

    fn alloca(&mut self) -> Result<Type> {
        let (ty, count_type) = (self.take_type()?, self.take_type()?);
        let (count, packed) = (self.fields.next()?, self.fields.next()?);
        let space = self.fields.next().unwrap_or(self.lister.file.alloca_space);
        self.ty("alloca ", ty);
        self.operand(", ", (count, count_type))?;
        // Three flags sit in the middle of the alignment.
        self.lister.out.alignment(", ", packed & 31 | (packed >> 8 & 7) << 5);
        put!(self.lister.out, ", addrspace({space})");
        pointer(space)
    }

    fn ordering(&mut self, field: usize) -> Result<()> {
        put!(self.lister.out, " {}", entry(Ordering::ALL, self.fields.at(field))?.keyword());
        Ok(())
    }

    /// The ordering is at `field`, and the scope follows it.
    fn scope_and_ordering(&mut self, field: usize) -> Result<()> {
        let (scopes, scope) = (&self.lister.file.sync_scopes, self.fields.at(field + 1) as usize);
        if scope >= scopes.len() {
            return Err(malformed("a synchronisation scope has no name"));
        } else if !scopes.get(scope).1.is_empty() {
            self.push(" syncscope(");
            self.lister.out.string(scopes.get(scope).1.bytes());
            self.push(")");
        }
        self.ordering(field)
    }

    /// What is left of a load or a store is: alignment, volatility, ordering and scope.
    fn access(&mut self, opcode: &str, is_atomic: bool) {
        self.push(opcode);
        self.lister.out.push_if(is_atomic, " atomic");
        self.flags(&[" volatile"], self.fields.at(1));
    }

    fn end_access(&mut self, is_atomic: bool) -> Result<()> {
        if is_atomic {
            self.scope_and_ordering(2)?;
        }
        self.lister.out.alignment(", ", self.fields.at(0));
        Ok(())
    }

    fn load(&mut self, is_atomic: bool) -> Result<Type> {
        let (address, ty) = (self.take()?, self.take_type()?);
        self.access("load", is_atomic);
        self.ty(" ", ty);
        self.operand(", ", address)?;
        self.end_access(is_atomic).map(|()| ty)
    }

    fn store(&mut self, is_atomic: bool) -> Result<Type> {
        let (address, value) = (self.take()?, self.take()?);
        self.access("store", is_atomic);
        self.operands(&[value, address])?;
        self.end_access(is_atomic).map(|()| Type::VOID)
    }

    fn atomic_rmw(&mut self) -> Result<Type> {
        let (address, value, op) = (self.take()?, self.take()?, rmw_op(self.fields.next()?)?);
        self.push("atomicrmw");
        self.flags(&[" volatile"], self.fields.at(0));
        put!(self.lister.out, " {}", op.keyword());
        self.operands(&[address, value])?;
        self.scope_and_ordering(1)?;
        self.lister.out.alignment(", ", self.fields.at(3));
        Ok(value.1)
    }

    fn cmpxchg(&mut self) -> Result<Type> {
        let (address, expected) = (self.take()?, self.take()?);
        let new = self.take_of(expected.1)?;
        self.push("cmpxchg");
        self.flags(&[" weak"], self.fields.at(4));
        self.flags(&[" volatile"], self.fields.at(0));
        self.operands(&[address, expected, new])?;
        self.scope_and_ordering(1)?;
        self.ordering(3)?;
        self.lister.out.alignment(", ", self.fields.at(5));
        self.lister.types.unnamed_pair(new.1, Type::I1)
    }

    fn call(&mut self) -> Result<Type> {
        let table = &self.lister.file.types;
        let (attributes, how) = (self.fields.next()?, self.fields.next()?);
        let fast_math = if how & HAS_FAST_MATH != 0 { self.fields.next()? } else { 0 };
        let (signature, (callee, callee_type)) =
            (table.signature(self.fields.next()?)?, self.take()?);
        let result = table.get(signature.result)?;
        self.push(match () {
            _ if how & MUST_TAIL != 0 => "musttail call",
            _ if how & TAIL != 0 => "tail call",
            _ => "call",
        });
        self.flags(FAST_MATH, fast_math);
        self.lister.calling_convention(how >> 1 & 0x3ff);
        self.lister.attributes(attributes, RESULT)?;
        if let Some(AddrSpace(space @ 1..)) = callee_type.addr_space() {
            put!(self.lister.out, " addrspace({space})");
        }
        self.ty(" ", result);
        self.value(" ", callee)?;
        self.push("(");
        let mut count = 0;
        while !self.fields.is_empty() {
            self.lister.out.push_if(count != 0, ", ");
            let param = signature.params.get(count);
            count += 1;
            let (id, ty) = match param {
                Some(&param) if table.is_metadata(param) => {
                    self.fields.next()?;
                    self.push("metadata !{}");
                    continue;
                }
                Some(&param) => self.take_of(table.get(param)?)?,
                None => self.take()?,
            };
            self.ty("", ty);
            self.lister.attributes(attributes, count as u64)?;
            self.value(" ", id)?;
        }
        self.push(")");
        self.lister.attributes(attributes, FUNCTION)?;
        Ok(result)
    }
}
