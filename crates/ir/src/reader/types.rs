//! Types. A pointer keeps only its address space, and a named type is replaced by its body.

use rustc_hash::FxHashMap;

use super::cursor::decimal;
use super::{Name, Reader, Result, to_string};
use crate::*;

#[derive(Clone, Copy)]
enum Named {
    /// Not read yet; the body starts here.
    At(u32),
    BeingRead,
    Known(Type),
}

#[derive(Default)]
pub(super) struct NamedTypes<'a> {
    types: FxHashMap<Name<'a>, Named>,
    searched_ahead: bool,
}

/// Whether `word` starts a type, supported or not.
pub(super) fn is_type_word(word: &[u8]) -> bool {
    match word {
        [b'i', digits @ ..] if decimal(digits).is_some() => true,
        b"void" | b"ptr" | b"half" | b"bfloat" | b"float" | b"double" => true,
        b"fp128" | b"x86_fp80" | b"ppc_fp128" | b"token" | b"metadata" | b"target" => true,
        _ => false,
    }
}

impl<'a> Reader<'a> {
    pub(super) fn type_definition(&mut self) -> Result<()> {
        let name = self.name()?;
        self.expect(b'=')?;
        self.expect_word("type")?;
        self.define_type(name).map(drop)
    }

    fn define_type(&mut self, name: Name<'a>) -> Result<Type> {
        self.named_types.types.insert(name.clone(), Named::BeingRead);
        let is_opaque = self.eat_word("opaque");
        let ty = if is_opaque { self.module.types.structure(&[], false) } else { self.ty()? };
        self.named_types.types.insert(name, Named::Known(ty));
        Ok(ty)
    }

    /// Notes where every later line that defines a type has its body.
    fn search_type_definitions(&mut self) {
        let resume = self.pos;
        for line in memchr::memchr_iter(b'\n', self.rest()) {
            self.pos = resume + line + 1;
            self.pos += self.rest().iter().take_while(|&&b| b == b' ' || b == b'\t').count();
            if self.peek() == b'%'
                && let Ok(name) = self.name()
                && self.eat(b'=')
                && self.eat_word("type")
            {
                self.named_types.types.entry(name).or_insert(Named::At(self.pos as u32));
            }
        }
        self.pos = resume;
        self.named_types.searched_ahead = true;
    }

    fn named_type(&mut self) -> Result<Type> {
        let loc = self.loc();
        let name = self.name()?;
        if self.peek() == b'*' || self.peek_word() == b"addrspace" {
            // Only a pointer to it is wanted, which is how a type may name itself.
            return Ok(Type::I8);
        }
        if !self.named_types.searched_ahead && !self.named_types.types.contains_key(&name) {
            self.search_type_definitions();
        }
        let problem = match self.named_types.types.get(&name) {
            Some(&Named::Known(ty)) => return Ok(ty),
            Some(&Named::At(pos)) => return self.at(pos, |reader| reader.define_type(name)),
            Some(Named::BeingRead) => "contains itself",
            None => "is not defined",
        };
        Err(Error::new(loc, format!("type '%{}' {problem}", to_string(&name))))
    }

    /// An `addrspace(N)`, if one comes next.
    #[inline]
    pub(super) fn addr_space(&mut self) -> Result<Option<AddrSpace>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        if let [b'(', digit @ b'0'..=b'9', b')', ..] = *self.rest() {
            self.advance(3);
            return Ok(Some(AddrSpace(digit - b'0')));
        }
        Ok(Some(AddrSpace::numbered(self.number_argument()?)))
    }

    /// Any type. A function type reads as its result type.
    #[inline]
    pub(super) fn ty(&mut self) -> Result<Type> {
        // The commonest types, with the space that nearly always follows.
        let (ty, len) = match *self.rest() {
            [b'i', b'3', b'2', b' ', ..] => (Type::I32, 3),
            [b'i', b'6', b'4', b' ', ..] => (Type::I64, 3),
            [b'f', b'l', b'o', b'a', b't', b' ', ..] => (Type::F32, 5),
            [b'i', b'1', b' ', ..] => (Type::I1, 2),
            _ => return self.any_type(),
        };
        self.advance(len);
        self.type_suffixes(ty)
    }

    fn any_type(&mut self) -> Result<Type> {
        if let Some(&[digit @ b'0'..=b'9', b')', ..]) = self.rest().strip_prefix(b"ptr addrspace(")
        {
            self.advance("ptr addrspace(0)".len());
            return self.type_suffixes(Type::ptr(AddrSpace(digit - b'0')));
        }
        let word = self.peek_word();
        let ty = match word {
            b"i32" => Type::I32,
            b"float" => Type::F32,
            b"i64" => Type::I64,
            b"i1" => Type::I1,
            b"ptr" => {
                self.advance(3);
                let space = self.addr_space()?.unwrap_or_default();
                return self.type_suffixes(Type::ptr(space));
            }
            b"i8" => Type::I8,
            b"i16" => Type::I16,
            b"half" => Type::F16,
            b"double" => Type::F64,
            b"void" => Type::VOID,
            b"bfloat" => Type::BF16,
            _ => {
                let ty = self.nested(Self::uncommon_type)?;
                return self.type_suffixes(ty);
            }
        };
        self.advance(word.len());
        self.type_suffixes(ty)
    }

    /// The type of a value, which cannot be void.
    #[inline]
    pub(super) fn value_type(&mut self) -> Result<Type> {
        let loc = self.loc();
        match self.ty()? {
            Type::VOID => Err(Error::new(loc, "a value cannot have type void")),
            ty => Ok(ty),
        }
    }

    #[inline]
    fn type_suffixes(&mut self, ty: Type) -> Result<Type> {
        if matches!(self.peek(), b'*' | b'a' | b'(') { self.pointer_suffixes(ty) } else { Ok(ty) }
    }

    fn pointer_suffixes(&mut self, mut ty: Type) -> Result<Type> {
        loop {
            if self.peek() == b'(' {
                self.skip_brackets()?;
            } else if self.eat(b'*') {
                ty = Type::FLAT_PTR;
            } else if let Some(space) = self.addr_space()? {
                self.expect(b'*')?;
                ty = Type::ptr(space);
            } else {
                return Ok(ty);
            }
        }
    }

    fn uncommon_type(&mut self) -> Result<Type> {
        let loc = self.loc();
        let kind = if self.peek() == b'%' {
            return self.named_type();
        } else if self.eat(b'<') {
            let kind = if self.eat(b'{') { self.fields(true)? } else { self.vector_body()? };
            self.expect(b'>')?;
            kind
        } else if self.eat(b'[') {
            let len = self.number()?;
            self.expect_word("x")?;
            let element = self.value_type()?;
            self.expect(b']')?;
            TypeKind::Array { element, len }
        } else if self.eat(b'{') {
            self.fields(false)?
        } else {
            match self.word() {
                word if !is_type_word(word) => return Err(Error::new(loc, "expected a type")),
                [b'i', digits @ ..] => {
                    TypeKind::Int(decimal(digits).unwrap_or(0).min(u32::MAX.into()) as u32)
                }
                word => {
                    let message = format!("type '{}' is not supported", to_string(word));
                    return Err(Error::new(loc, message));
                }
            }
        };
        self.module.types.intern_checked(kind).map_err(|problem| Error::new(loc, problem))
    }

    fn vector_body(&mut self) -> Result<TypeKind> {
        if self.peek() == b'v' {
            return self.fail("scalable vectors are not supported");
        }
        let len = self.number()?.min(u32::MAX.into()) as u32;
        self.expect_word("x")?;
        Ok(TypeKind::Vector { element: self.value_type()?, len })
    }

    fn fields(&mut self, packed: bool) -> Result<TypeKind> {
        let mut fields = Vec::new();
        self.list(b'}', |reader| reader.value_type().map(|field| fields.push(field)))?;
        Ok(TypeKind::Struct { fields: fields.into(), packed })
    }
}
