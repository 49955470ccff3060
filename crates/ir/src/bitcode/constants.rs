//! Constants. They are numbered values in bitcode, and are spelled out at each use in text.

use super::attributes::take_range;
use super::body::Body;
use super::instruction::{binary_op, cast_op};
use super::stream::{Fields, Records, signed};
use super::{Lister, Result, entry, malformed, unsupported};
use crate::outline::Constant;
use crate::*;

mod code {
    pub const SET_TYPE: u64 = 1;
    pub const NULL: u64 = 2;
    pub const UNDEF: u64 = 3;
    pub const INTEGER: u64 = 4;
    pub const WIDE_INTEGER: u64 = 5;
    pub const FLOAT: u64 = 6;
    pub const AGGREGATE: u64 = 7;
    pub const STRING: u64 = 8;
    pub const C_STRING: u64 = 9;
    pub const BINARY: u64 = 10;
    pub const CAST: u64 = 11;
    pub const PLAIN_GEP: u64 = 12;
    pub const SELECT: u64 = 13;
    pub const COMPARE: u64 = 17;
    pub const INBOUNDS_GEP: u64 = 20;
    pub const BLOCK_ADDRESS: u64 = 21;
    pub const DATA: u64 = 22;
    pub const GEP_WITH_RANGE_INDEX: u64 = 24;
    pub const POISON: u64 = 26;
    pub const INLINE_ASM_WITHOUT_TYPE: u64 = 28;
    pub const INLINE_ASM: u64 = 30;
    pub const GEP_WITH_RANGE: u64 = 31;
    pub const GEP: u64 = 32;
}

/// The constants of a module or a function.
#[derive(Default)]
pub(super) struct Pool {
    records: Records,
    /// Each constant's record, and its entry in the type table unless it is the initial `i32`.
    entries: Vec<(usize, Option<u64>)>,
}

impl Pool {
    pub fn new(records: Records) -> Self {
        let (mut entries, mut ty) = (Vec::new(), None);
        for (index, (code, fields)) in records.iter().enumerate() {
            match code {
                code::SET_TYPE => ty = Some(fields.at(0)),
                _ => entries.push((index, ty)),
            }
        }
        Pool { records, entries }
    }

    pub fn len(&self) -> u64 {
        self.entries.len() as u64
    }
}

impl<'a> Lister<'a> {
    fn constant_record<'b>(&self, body: &'b Body, id: u64) -> Result<(Type, u64, Fields<'b>)>
    where
        'a: 'b,
    {
        let file = self.file;
        let (pool, index) = match id.wrapping_sub(file.symbols.len() as u64) {
            index if index < file.constants.len() => (&file.constants, index),
            _ => (&body.constants, id.wrapping_sub(body.first_constant)),
        };
        let &(record, ty) = entry(&pool.entries, index)?;
        let (code, fields) = pool.records.get(record);
        Ok((ty.map_or(Ok(Type::I32), |ty| file.types.get(ty))?, code, fields))
    }

    pub(super) fn constant_type(&self, body: &Body, id: u64) -> Result<Type> {
        match self.file.symbols.get(id as usize) {
            Some(symbol) => Ok(symbol.ty),
            None => Ok(self.constant_record(body, id)?.0),
        }
    }

    /// A constant that is one number or one word, and so needs no text in an outline.
    pub(super) fn simple_constant(&self, body: &Body, id: u64) -> Result<Option<Constant>> {
        if id < self.file.symbols.len() as u64 {
            return Ok(None);
        }
        let (ty, code, mut fields) = self.constant_record(body, id)?;
        let is_int = self.types.types.is_int(ty);
        Ok(Some(match code {
            _ if ty == Type::VOID => return Ok(None),
            code::NULL if is_int => Constant::Integer(ty, 0),
            code::INTEGER if is_int => Constant::Integer(ty, signed(fields.next()?)),
            code::NULL if ty.is_float() => Constant::Simple(ty, ConstKind::Float(0)),
            code::FLOAT if ty.is_float() => Constant::Simple(ty, ConstKind::Float(fields.next()?)),
            code::UNDEF => Constant::Simple(ty, ConstKind::Undef),
            code::POISON => Constant::Simple(ty, ConstKind::Poison),
            _ => return Ok(None),
        }))
    }

    pub(super) fn typed_constant(&mut self, body: &Body, id: u64, depth: u32) -> Result<()> {
        self.ty(self.constant_type(body, id)?);
        self.out.push(" ");
        self.constant(body, id, depth)
    }

    pub(super) fn constant(&mut self, body: &Body, id: u64, depth: u32) -> Result<()> {
        self.check_size()?;
        if depth > MAX_NESTING {
            return Err(Error::new(
                Loc::NONE,
                format!("nesting is deeper than {MAX_NESTING} levels"),
            ));
        } else if let Some(symbol) = self.file.symbols.get(id as usize) {
            if let Some(aliasee) = symbol.aliasee {
                return self.constant(body, aliasee, depth + 1);
            }
            self.want(id as usize);
            self.symbol_name(symbol);
            return Ok(());
        }
        let (ty, code, mut fields) = self.constant_record(body, id)?;
        let types = &self.types.types;
        match code {
            code::NULL if types.is_int(ty) => self.out.push("0"),
            code::NULL if ty.addr_space().is_some() => self.out.push("null"),
            code::NULL => self.out.push("zeroinitializer"),
            code::UNDEF => self.out.push("undef"),
            code::POISON => self.out.push("poison"),
            code::INTEGER | code::WIDE_INTEGER | code::FLOAT if types.is_vector(ty) => {
                put!(self.out, "splat ({} ", self.types.spelling(types.scalar(ty)));
                self.number(code, fields)?;
                self.out.push(")");
            }
            code::INTEGER | code::WIDE_INTEGER | code::FLOAT => self.number(code, fields)?,
            code::STRING | code::C_STRING => {
                self.out.push("c");
                self.out.string(fields.bytes().chain((code == code::C_STRING).then_some(0)));
            }
            code::AGGREGATE => {
                self.members(ty, fields, |this, id| this.typed_constant(body, id, depth + 1))?;
            }
            code::DATA => {
                let element = types.member(ty, 0).ok_or_else(|| malformed("data has no type"))?.0;
                self.members(ty, fields, |this, bits| {
                    this.ty(element);
                    match element.is_float() {
                        true => put!(this.out, " f0x{bits:X}"),
                        false => put!(this.out, " {bits}"),
                    }
                    Ok(())
                })?;
            }
            code::INLINE_ASM | code::INLINE_ASM_WITHOUT_TYPE => {
                fields.take((code == code::INLINE_ASM).into())?;
                self.inline_asm(fields)?;
            }
            _ => self.expression(body, ty, code, fields, depth + 1)?,
        }
        Ok(())
    }

    fn number(&mut self, code: u64, mut fields: Fields) -> Result<()> {
        match code {
            code::FLOAT => put!(self.out, "f0x{:X}", fields.next()?),
            code::INTEGER => {
                let value = signed(fields.next()?);
                self.out.push_if(value < 0, "-");
                self.out.number(value.unsigned_abs());
            }
            _ => {
                self.out.push("u0x");
                fields.0.iter().rev().for_each(|&word| put!(self.out, "{:016X}", signed(word)));
            }
        }
        Ok(())
    }

    fn members(
        &mut self,
        ty: Type,
        fields: Fields,
        mut member: impl FnMut(&mut Self, u64) -> Result<()>,
    ) -> Result<()> {
        let (open, close) = match self.types.types.kind(ty) {
            TypeKind::Vector { .. } => ("<", ">"),
            TypeKind::Array { .. } => ("[", "]"),
            TypeKind::Struct { packed: true, .. } => ("<{ ", " }>"),
            _ => ("{ ", " }"),
        };
        self.out.push(open);
        for (index, &field) in fields.0.iter().enumerate() {
            self.out.push_if(index != 0, ", ");
            member(self, field)?;
            self.check_size()?;
        }
        self.out.push(close);
        Ok(())
    }

    fn inline_asm(&mut self, mut fields: Fields) -> Result<()> {
        self.out.push(if fields.next()? & 1 != 0 { "asm sideeffect" } else { "asm" });
        for separator in [" ", ", "] {
            let length = fields.next()?;
            self.out.push(separator);
            self.out.string(fields.take(length)?.bytes());
        }
        Ok(())
    }

    fn expression(
        &mut self,
        body: &Body,
        ty: Type,
        code: u64,
        mut fields: Fields,
        depth: u32,
    ) -> Result<()> {
        match code {
            code::CAST => {
                put!(self.out, "{} (", cast_op(fields.next()?)?.keyword());
                self.typed_constant(body, fields.at(1), depth)?;
                put!(self.out, " to {}", self.types.spelling(ty));
            }
            code::BINARY => {
                put!(self.out, "{} (", binary_op(fields.next()?, false)?.keyword());
                self.typed_constant(body, fields.next()?, depth)?;
                self.out.push(", ");
                self.typed_constant(body, fields.next()?, depth)?;
            }
            code::PLAIN_GEP
            | code::INBOUNDS_GEP
            | code::GEP_WITH_RANGE_INDEX
            | code::GEP_WITH_RANGE
            | code::GEP => {
                self.out.push("getelementptr (");
                self.ty(self.file.types.get(fields.next()?)?);
                // Flags and ranges do not change the address.
                fields.take((code >= code::GEP_WITH_RANGE_INDEX).into())?;
                if code == code::GEP_WITH_RANGE {
                    let bits = fields.next()?;
                    take_range(&mut fields, bits)?;
                }
                for type_and_value in fields.0.chunks_exact(2) {
                    self.out.push(", ");
                    self.typed_constant(body, type_and_value[1], depth)?;
                }
            }
            code::SELECT => return Err(unsupported("the constant 'select'")),
            code::COMPARE => return Err(unsupported("the constant 'icmp'")),
            code::BLOCK_ADDRESS => return Err(unsupported("the constant 'blockaddress'")),
            _ => return Err(unsupported(format_args!("the constant with bitcode number {code}"))),
        }
        self.out.push(")");
        Ok(())
    }
}
