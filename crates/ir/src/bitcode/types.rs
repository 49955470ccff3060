//! The type table. A type that is not supported is an error only where it is used.

use super::stream::{Fields, Records};
use super::{Lister, Result, entry, malformed, unsupported};
use crate::*;

mod code {
    pub const COUNT: u64 = 1;
    pub const VOID: u64 = 2;
    pub const FLOAT: u64 = 3;
    pub const DOUBLE: u64 = 4;
    pub const OPAQUE: u64 = 6;
    pub const INTEGER: u64 = 7;
    pub const TYPED_POINTER: u64 = 8;
    pub const HALF: u64 = 10;
    pub const ARRAY: u64 = 11;
    pub const VECTOR: u64 = 12;
    pub const X86_FP80: u64 = 13;
    pub const FP128: u64 = 14;
    pub const METADATA: u64 = 16;
    pub const STRUCT: u64 = 18;
    pub const STRUCT_NAME: u64 = 19;
    pub const NAMED_STRUCT: u64 = 20;
    pub const FUNCTION: u64 = 21;
    pub const TOKEN: u64 = 22;
    pub const BFLOAT: u64 = 23;
    pub const POINTER: u64 = 25;
    pub const TARGET: u64 = 26;
}

/// A function's type. Its parts are entries of the table.
pub(super) struct Signature {
    pub result: u64,
    pub params: Box<[u64]>,
    pub is_variadic: bool,
}

enum Entry {
    Value(Type),
    Function(Signature),
    Metadata,
}

/// Types with their text. A struct is spelled by a name, which keeps every spelling short.
#[derive(Clone, Default)]
pub(super) struct Spellings {
    pub types: Types,
    texts: Vec<Box<str>>,
}

impl Spellings {
    pub fn intern(&mut self, kind: TypeKind) -> Result<Type> {
        let ty =
            self.types.intern_checked(kind).map_err(|problem| Error::new(Loc::NONE, problem))?;
        for new in self.types.iter().skip(self.texts.len()) {
            self.texts.push(match *self.types.kind(new) {
                TypeKind::Struct { .. } => format!("%T{}", new.index()).into(),
                TypeKind::Array { element, len } => {
                    format!("[{len} x {}]", self.spelling(element)).into()
                }
                _ => self.types.display(new).to_string().into(),
            });
        }
        Ok(ty)
    }

    /// `scalar`, or a vector of it if `shape` is a vector.
    pub fn with_scalar(&mut self, shape: Type, scalar: Type) -> Result<Type> {
        let len = self.types.vector_len(shape);
        len.map_or(Ok(scalar), |len| self.intern(TypeKind::Vector { element: scalar, len }))
    }

    /// A struct that the file's table may lack, so that no name for it may have been listed.
    pub fn unnamed_pair(&mut self, first: Type, second: Type) -> Result<Type> {
        let ty = self.intern(TypeKind::Struct { fields: [first, second].into(), packed: false })?;
        let text = format!("{{ {}, {} }}", self.spelling(first), self.spelling(second));
        if self.types.depth(ty) == 1 {
            self.texts[ty.index()] = text.into();
        }
        Ok(ty)
    }

    pub fn spelling(&self, ty: Type) -> &str {
        &self.texts[ty.index()]
    }
}

pub(super) fn pointer(space: u64) -> Type {
    Type::ptr(AddrSpace::numbered(space))
}

pub(super) struct TypeTable {
    entries: Vec<Result<Entry>>,
    pub spellings: Spellings,
}

impl TypeTable {
    pub fn new(records: &Records) -> Result<Self> {
        let mut table = TypeTable { entries: Vec::new(), spellings: Spellings::default() };
        table.spellings.intern(TypeKind::Void)?;
        for (code, fields) in records.iter() {
            if code != code::COUNT && code != code::STRUCT_NAME {
                let entry = table.read(code, fields);
                table.entries.push(entry);
            }
        }
        Ok(table)
    }

    fn read(&mut self, code: u64, mut fields: Fields) -> Result<Entry> {
        let small = |number: u64| number.min(u32::MAX.into()) as u32;
        let kind = match code {
            code::VOID => TypeKind::Void,
            code::HALF => TypeKind::Half,
            code::BFLOAT => TypeKind::BFloat,
            code::FLOAT => TypeKind::Float,
            code::DOUBLE => TypeKind::Double,
            code::INTEGER => TypeKind::Int(small(fields.next()?)),
            code::POINTER => return Ok(Entry::Value(pointer(fields.at(0)))),
            code::TYPED_POINTER => return Ok(Entry::Value(pointer(fields.at(1)))),
            code::ARRAY => {
                TypeKind::Array { len: fields.next()?, element: self.get(fields.at(0))? }
            }
            code::VECTOR if fields.at(2) != 0 => return Err(unsupported("a scalable vector")),
            code::VECTOR => {
                TypeKind::Vector { len: small(fields.next()?), element: self.get(fields.at(0))? }
            }
            code::OPAQUE | code::STRUCT | code::NAMED_STRUCT => {
                let packed = fields.next()? != 0;
                let fields = fields.0.iter().map(|&field| self.get(field));
                TypeKind::Struct { fields: fields.collect::<Result<_>>()?, packed }
            }
            code::FUNCTION => {
                let (is_variadic, result) = (fields.next()? != 0, fields.next()?);
                let params = fields.0.into();
                return Ok(Entry::Function(Signature { result, params, is_variadic }));
            }
            code::METADATA => return Ok(Entry::Metadata),
            code::X86_FP80 => return Err(unsupported("type 'x86_fp80'")),
            code::FP128 => return Err(unsupported("type 'fp128'")),
            code::TOKEN => return Err(unsupported("type 'token'")),
            code::TARGET => return Err(unsupported("type 'target'")),
            _ => return Err(unsupported(format_args!("the type with bitcode number {code}"))),
        };
        self.spellings.intern(kind).map(Entry::Value)
    }

    /// The type of a value, or void.
    #[inline]
    pub fn get(&self, id: u64) -> Result<Type> {
        match entry(&self.entries, id)? {
            Ok(Entry::Value(ty)) => Ok(*ty),
            Ok(_) => Err(malformed("a value has a type that no value can have")),
            Err(error) => Err(error.clone()),
        }
    }

    pub fn signature(&self, id: u64) -> Result<&Signature> {
        match entry(&self.entries, id)? {
            Ok(Entry::Function(signature)) => Ok(signature),
            _ => Err(malformed("a function does not have a function's type")),
        }
    }

    pub fn is_metadata(&self, id: u64) -> bool {
        matches!(self.entries.get(id as usize), Some(Ok(Entry::Metadata)))
    }
}

impl Lister<'_> {
    pub(super) fn struct_definitions(&mut self) -> Result<()> {
        let Spellings { types, texts } = &self.types;
        for (ty, name) in types.iter().zip(texts).filter(|(_, name)| name.starts_with('%')) {
            let packed = matches!(types.kind(ty), TypeKind::Struct { packed: true, .. });
            put!(self.out, "{name} = type {}", if packed { "<{" } else { "{" });
            for (index, field) in types.fields(ty).iter().enumerate() {
                self.out.push(if index == 0 { " " } else { ", " });
                self.out.push(&texts[field.index()]);
                self.check_size()?;
            }
            self.out.push(if packed { " }>\n" } else { " }\n" });
        }
        Ok(())
    }
}
