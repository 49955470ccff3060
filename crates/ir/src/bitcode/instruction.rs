//! Instructions' records: their codes, how they hold operands, and the listing of those that are not
//! plain, which are calls and atomics.

use super::attributes::{FUNCTION, RESULT};
use super::body::Body;
use super::stream::Fields;
use super::types::TypeTable;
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

/// What the bits of a field of fast-math flags mean, lowest first.
#[rustfmt::skip]
pub(super) const FAST_MATH: &[Flags] = &[
    Flags::FAST, Flags::NNAN, Flags::NINF, Flags::NSZ, Flags::ARCP, Flags::CONTRACT, Flags::AFN,
    Flags::REASSOC,
];

#[inline]
pub(super) fn flags_from(meanings: &[Flags], field: u64) -> Flags {
    let set = meanings.iter().enumerate().filter(|(bit, _)| field >> bit & 1 != 0);
    if field == 0 { Flags::empty() } else { set.map(|(_, &flags)| flags).collect() }
}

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
pub(super) type Operand = (u64, Type);

/// All of a call's record but its arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CallHead {
    attributes: u64,
    how: u64,
    fast_math: u64,
    signature: u64,
    callee: Operand,
}

/// An instruction being decoded or listed.
pub(super) struct Statement<'l, 'a, 'b> {
    pub lister: &'l mut Lister<'a>,
    pub body: &'b Body<'b>,
    pub fields: Fields<'b>,
}

impl Lister<'_> {
    /// Lists it from its opcode to its last operand, and returns the type of the result.
    pub(super) fn instruction(&mut self, body: &Body, code: u64, fields: Fields) -> Result<Type> {
        let plain = self.decode_plain(body, code, fields)?;
        let mut statement = Statement { lister: self, body, fields };
        if let Some(plain) = plain {
            return statement.list_plain(plain, false);
        }
        match code {
            code::CALL => statement.call(),
            code::ATOMIC_LOAD => statement.load().and_then(|it| statement.list_plain(it, true)),
            code::ATOMIC_STORE => statement.store().and_then(|it| statement.list_plain(it, true)),
            code::ATOMIC_RMW => statement.atomic_rmw(),
            code::CMPXCHG => statement.cmpxchg(),
            code::FENCE => {
                statement.push("fence");
                statement.scope_and_ordering(0).map(|()| Type::VOID)
            }
            _ => Err(unsupported(format_args!("the instruction with bitcode number {code}"))),
        }
    }

    /// Decodes a call of a symbol with a fixed list of values, which become the lister's operands.
    /// Gives the type of the result too.
    pub(super) fn decode_simple_call(
        &mut self,
        body: &Body,
        fields: Fields,
    ) -> Result<Option<(CallHead, Type)>> {
        let Bitcode { types, symbols, .. } = self.file;
        let mut statement = Statement { lister: self, body, fields };
        let head = statement.call_head()?;
        let signature = types.signature(head.signature)?;
        if head.callee.0 >= symbols.len() as u64
            || signature.params.len() != statement.fields.0.len()
            || signature.params.iter().any(|&param| types.is_metadata(param))
        {
            return Ok(None);
        }
        signature.params.iter().try_for_each(|&param| statement.add_of(types.get(param)?))?;
        Ok(Some((head, types.get(signature.result)?)))
    }
}

impl Statement<'_, '_, '_> {
    pub(super) fn push(&mut self, text: &str) {
        self.lister.out.push(text);
    }

    pub(super) fn types(&self) -> &Types {
        &self.lister.types.types
    }

    /// Lists `word` if the lowest bit of a field is set.
    fn word_for(&mut self, field: usize, word: &str) {
        self.lister.out.push_if(self.fields.at(field) & 1 != 0, word);
    }

    #[inline]
    pub(super) fn take_type(&mut self) -> Result<Type> {
        match self.lister.file.types.get(self.fields.next()?)? {
            Type::VOID => Err(malformed("a value has type void")),
            ty => Ok(ty),
        }
    }

    /// Takes an operand whose type the record leaves out.
    #[inline]
    pub(super) fn take_of(&mut self, ty: Type) -> Result<Operand> {
        Ok((self.body.next_value().wrapping_sub(self.fields.next()?) & 0xffff_ffff, ty))
    }

    /// Takes an operand, and then its type if it is defined further on.
    #[inline]
    pub(super) fn take(&mut self) -> Result<Operand> {
        let (id, _) = self.take_of(Type::VOID)?;
        match id < self.body.next_value() {
            true => Ok((id, self.lister.value_type(self.body, id)?)),
            false => Ok((id, self.take_type()?)),
        }
    }

    pub(super) fn ty(&mut self, prefix: &str, ty: Type) {
        self.push(prefix);
        self.lister.ty(ty);
    }

    pub(super) fn value(&mut self, prefix: &str, id: u64) -> Result<()> {
        self.push(prefix);
        self.lister.value(self.body, id)
    }

    pub(super) fn operand(&mut self, prefix: &str, (id, ty): Operand) -> Result<()> {
        self.ty(prefix, ty);
        self.value(" ", id)
    }

    pub(super) fn operands(&mut self, operands: &[Operand]) -> Result<()> {
        let mut each = operands.iter().enumerate();
        each.try_for_each(|(index, &it)| self.operand(if index == 0 { " " } else { ", " }, it))
    }

    fn ordering(&mut self, field: usize) -> Result<()> {
        put!(self.lister.out, " {}", entry(Ordering::ALL, self.fields.at(field))?.keyword());
        Ok(())
    }

    /// The ordering is at `field`, and the scope follows it.
    pub(super) fn scope_and_ordering(&mut self, field: usize) -> Result<()> {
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

    fn atomic_rmw(&mut self) -> Result<Type> {
        let (address, value, op) = (self.take()?, self.take()?, rmw_op(self.fields.next()?)?);
        self.push("atomicrmw");
        self.word_for(0, " volatile");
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
        self.word_for(4, " weak");
        self.word_for(0, " volatile");
        self.operands(&[address, expected, new])?;
        self.scope_and_ordering(1)?;
        self.ordering(3)?;
        self.lister.out.alignment(", ", self.fields.at(5));
        self.lister.types.unnamed_pair(new.1, Type::I1)
    }

    fn call_head(&mut self) -> Result<CallHead> {
        let (attributes, how) = (self.fields.next()?, self.fields.next()?);
        let fast_math = if how & HAS_FAST_MATH != 0 { self.fields.next()? } else { 0 };
        Ok(CallHead {
            attributes,
            how,
            fast_math,
            signature: self.fields.next()?,
            callee: self.take()?,
        })
    }

    fn call(&mut self) -> Result<Type> {
        let table = &self.lister.file.types;
        let CallHead { attributes, how, fast_math, signature, callee: (callee, callee_type) } =
            self.call_head()?;
        let signature = table.signature(signature)?;
        let result = table.get(signature.result)?;
        self.push(match () {
            _ if how & MUST_TAIL != 0 => "musttail call",
            _ if how & TAIL != 0 => "tail call",
            _ => "call",
        });
        self.lister.out.flags(flags_from(FAST_MATH, fast_math), false);
        self.lister.calling_convention(how >> 1 & 0x3ff);
        self.lister.attributes(attributes, RESULT)?;
        if let Some(AddrSpace(space @ 1..)) = callee_type.addr_space() {
            put!(self.lister.out, " addrspace({space})");
        }
        self.ty(" ", result);
        if signature.is_variadic {
            self.push(" (");
            for &param in &signature.params {
                self.ty("", table.get(param)?);
                self.push(", ");
            }
            self.push("...)");
        }
        self.value(" ", callee)?;
        self.push("(");
        let mut count = 0;
        while !self.fields.is_empty() {
            self.lister.out.push_if(count != 0, ", ");
            let param = signature.params.get(count);
            count += 1;
            let (id, ty) = match param {
                Some(&param) if table.is_metadata(param) => {
                    let (id, _) = self.take_of(Type::VOID)?;
                    self.lister.metadata_argument(self.body, id);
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
