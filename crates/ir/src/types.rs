//! Interned types, and their layout under the amdgcn data layout.
//!
//! Types are structural: a named struct is its fields, and a typed pointer is its address space.

use std::fmt;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// A numbered address space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AddrSpace(pub u8);

impl AddrSpace {
    pub const FLAT: Self = Self(0);
    pub const GLOBAL: Self = Self(1);
    pub const REGION: Self = Self(2);
    pub const LOCAL: Self = Self(3);
    pub const CONSTANT: Self = Self(4);
    pub const PRIVATE: Self = Self(5);
    pub const CONSTANT_32: Self = Self(6);
    pub const BUFFER_FAT: Self = Self(7);
    pub const BUFFER_RESOURCE: Self = Self(8);
    pub const BUFFER_STRIDED: Self = Self(9);

    pub fn pointer_bits(self) -> u32 {
        match self.0 {
            2 | 3 | 5 | 6 => 32,
            7 => 160,
            8 => 128,
            9 => 192,
            _ => 64,
        }
    }

    /// The width in which `getelementptr` computes offsets.
    pub fn index_bits(self) -> u32 {
        match self.0 {
            2 | 3 | 5 | 6 | 7 | 9 => 32,
            8 => 48,
            _ => 64,
        }
    }

    /// As with llc, a number that the target gives no meaning is another name for global memory.
    pub(crate) fn numbered(number: u64) -> Self {
        if number <= MAX_ADDR_SPACE.into() { Self(number as u8) } else { Self::GLOBAL }
    }

    pub fn is_constant(self) -> bool {
        self == Self::CONSTANT || self == Self::CONSTANT_32
    }
}

/// A power-of-two alignment, kept as its logarithm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    pub const ONE: Align = Align(0);

    /// The largest power of two, up to 2^32, that divides `bytes`.
    pub const fn new(bytes: u64) -> Self {
        Align((bytes | 1 << 32).trailing_zeros() as u8)
    }

    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    pub const fn log2(self) -> u32 {
        self.0 as u32
    }

    /// The alignment of an address `offset` bytes past one with this alignment.
    pub fn at_offset(self, offset: u64) -> Self {
        self.min(Align::new(offset))
    }

    /// Rounds `offset` up to this alignment, saturating.
    pub fn round_up(self, offset: u64) -> u64 {
        offset.saturating_add(self.bytes() - 1) & !(self.bytes() - 1)
    }
}

id!(
    /// An interned type: equal ids mean equal types.
    Type,
    "type"
);

impl Type {
    pub const VOID: Type = Type(0);
    pub const I1: Type = Type(1);
    pub const I8: Type = Type(2);
    pub const I16: Type = Type(3);
    pub const I32: Type = Type(4);
    pub const I64: Type = Type(5);
    pub const I128: Type = Type(6);
    pub const F16: Type = Type(7);
    pub const BF16: Type = Type(8);
    pub const F32: Type = Type(9);
    pub const F64: Type = Type(10);
    pub const FLAT_PTR: Type = Type(11);
    pub const GLOBAL_PTR: Type = Type(12);
    pub const REGION_PTR: Type = Type(13);
    pub const LOCAL_PTR: Type = Type(14);
    pub const CONSTANT_PTR: Type = Type(15);
    pub const PRIVATE_PTR: Type = Type(16);

    /// Pointer types need no table: there is one for each address space up to 9.
    pub fn ptr(space: AddrSpace) -> Type {
        Type(Type::FLAT_PTR.0 + u32::from(space.0.min(MAX_ADDR_SPACE)))
    }

    /// The address space, if this is a scalar pointer.
    #[inline]
    pub fn addr_space(self) -> Option<AddrSpace> {
        let space = self.0.wrapping_sub(Type::FLAT_PTR.0);
        (space <= u32::from(MAX_ADDR_SPACE)).then_some(AddrSpace(space as u8))
    }

    /// Whether this is a scalar floating-point type.
    #[inline]
    pub fn is_float(self) -> bool {
        (Type::F16.0..=Type::F64.0).contains(&self.0)
    }
}

pub const MAX_ADDR_SPACE: u8 = 9;
pub const MAX_INT_BITS: u32 = 4096;
pub const MAX_VECTOR_LEN: u32 = 4096;
/// How deep types, constants and metadata may nest; recursion over them is safe.
pub const MAX_NESTING: u32 = 64;
pub const MAX_TYPE_FIELDS: u32 = 1 << 16;
pub const MAX_TYPE_BYTES: u64 = 1 << 48;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
    Ptr(AddrSpace),
    Vector { element: Type, len: u32 },
    Array { element: Type, len: u64 },
    Struct { fields: Box<[Type]>, packed: bool },
}

impl TypeKind {
    pub(crate) fn map_parts(mut self, new: impl Fn(Type) -> Type) -> Self {
        match &mut self {
            TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => {
                *element = new(*element);
            }
            TypeKind::Struct { fields, .. } => fields.iter_mut().for_each(|it| *it = new(*it)),
            _ => {}
        }
        self
    }
}

#[derive(Clone, Copy, Debug)]
struct Layout {
    store_size: u64,
    /// Zero for aggregates and void.
    bits: u32,
    /// Where a struct's field offsets start in `Types::offsets`.
    offsets: u32,
    scalar: Type,
    depth: u16,
    /// The types named in spelling it out. Shared parts can make this huge in a short text.
    weight: u32,
    align: Align,
}

/// The types of a module.
#[derive(Clone, Debug)]
pub struct Types {
    kinds: IndexSet<TypeKind, FxBuildHasher>,
    layouts: Vec<Layout>,
    offsets: Vec<u64>,
}

impl Default for Types {
    fn default() -> Self {
        use TypeKind::*;
        let kinds = IndexSet::with_capacity_and_hasher(48, FxBuildHasher);
        let mut types = Types { kinds, layouts: Vec::with_capacity(48), offsets: Vec::new() };
        let ints = [1, 8, 16, 32, 64, 128].map(Int);
        let pointers = (0..=MAX_ADDR_SPACE).map(|space| Ptr(AddrSpace(space)));
        let floats = [Half, BFloat, Float, Double];
        for kind in [Void].into_iter().chain(ints).chain(floats).chain(pointers) {
            types.intern(kind);
        }
        types
    }
}

impl Types {
    pub fn intern(&mut self, kind: TypeKind) -> Type {
        let (index, is_new) = self.kinds.insert_full(kind);
        if is_new {
            let layout = self.lay_out(Type::new(index));
            self.layouts.push(layout);
        }
        Type::new(index)
    }

    /// Leaves no trace of a type that is refused.
    pub(crate) fn intern_checked(&mut self, kind: TypeKind) -> Result<Type, String> {
        let known = self.layouts.len();
        let ty = self.intern(kind);
        if ty.index() == known
            && let Err(problem) = self.check(ty)
        {
            self.split_off(known);
            return Err(problem);
        }
        Ok(ty)
    }

    /// Takes out all but the first `kept` types.
    pub(crate) fn split_off(&mut self, kept: usize) -> Vec<TypeKind> {
        let kinds: Vec<_> = self.kinds.drain(kept..).collect();
        let structs = kinds.iter().zip(self.layouts.drain(kept..));
        let mut structs = structs.filter(|(kind, _)| matches!(kind, TypeKind::Struct { .. }));
        if let Some((_, first)) = structs.next() {
            self.offsets.truncate(first.offsets as usize);
        }
        drop(structs);
        kinds
    }

    fn lay_out(&mut self, ty: Type) -> Layout {
        let first_class = |bits: u32, max_align: u64| {
            let store_size = u64::from(bits.div_ceil(8));
            let align = Align::new(store_size.next_power_of_two().min(max_align));
            Layout { store_size, bits, offsets: 0, scalar: ty, depth: 0, weight: 1, align }
        };
        match self.kinds[ty.index()] {
            TypeKind::Void => first_class(0, 1),
            TypeKind::Int(bits) => first_class(bits, 8),
            TypeKind::Half | TypeKind::BFloat => first_class(16, 8),
            TypeKind::Float => first_class(32, 8),
            TypeKind::Double => first_class(64, 8),
            TypeKind::Ptr(space) => first_class(space.pointer_bits(), 32),
            TypeKind::Vector { element, len } => {
                let bits = self.bits(element).saturating_mul(len);
                Layout { scalar: element, ..first_class(bits, u64::MAX) }
            }
            TypeKind::Array { element, len } => Layout {
                store_size: self.alloc_size(element).saturating_mul(len),
                align: self.align(element),
                depth: self.layouts[element.index()].depth.saturating_add(1),
                weight: self.layouts[element.index()].weight.saturating_add(1),
                ..first_class(0, 1)
            },
            TypeKind::Struct { ref fields, packed } => {
                let mut layout = Layout { offsets: self.offsets.len() as u32, ..first_class(0, 1) };
                for &field in fields {
                    let align = if packed { Align::ONE } else { self.align(field) };
                    let offset = align.round_up(layout.store_size);
                    self.offsets.push(offset);
                    layout.store_size = offset.saturating_add(self.alloc_size(field));
                    layout.align = layout.align.max(align);
                    let depth = self.layouts[field.index()].depth.saturating_add(1);
                    layout.depth = layout.depth.max(depth);
                    layout.weight =
                        layout.weight.saturating_add(self.layouts[field.index()].weight);
                }
                layout.store_size = layout.align.round_up(layout.store_size);
                layout
            }
        }
    }

    pub fn int(&mut self, bits: u32) -> Type {
        self.intern(TypeKind::Int(bits))
    }

    pub fn vector(&mut self, element: Type, len: u32) -> Type {
        self.intern(TypeKind::Vector { element, len })
    }

    pub fn array(&mut self, element: Type, len: u64) -> Type {
        self.intern(TypeKind::Array { element, len })
    }

    pub fn structure(&mut self, fields: &[Type], packed: bool) -> Type {
        self.intern(TypeKind::Struct { fields: fields.into(), packed })
    }

    /// `scalar` if `shape` is a scalar, else a vector of it with as many elements as `shape`.
    pub fn with_scalar(&mut self, shape: Type, scalar: Type) -> Type {
        self.vector_len(shape).map_or(scalar, |len| self.vector(scalar, len))
    }

    #[inline]
    pub(crate) fn contains(&self, ty: Type) -> bool {
        ty.index() < self.layouts.len()
    }

    /// Whether a value of this module can have this type.
    #[inline]
    pub(crate) fn is_value(&self, ty: Type) -> bool {
        ty != Type::VOID && self.contains(ty)
    }

    /// Says how a type is malformed or past a limit, given that its parts are not.
    pub(crate) fn check(&self, ty: Type) -> Result<(), String> {
        Err(match *self.kind(ty) {
            TypeKind::Int(bits) if !(1..=MAX_INT_BITS).contains(&bits) => {
                format!("an integer must have 1 to {MAX_INT_BITS} bits")
            }
            TypeKind::Ptr(AddrSpace(space)) if space > MAX_ADDR_SPACE => {
                format!("address space {space} is not supported")
            }
            TypeKind::Vector { len, .. } if !(1..=MAX_VECTOR_LEN).contains(&len) => {
                format!("a vector must have 1 to {MAX_VECTOR_LEN} elements")
            }
            TypeKind::Vector { element, .. }
                if self.bits(element) == 0 || self.is_vector(element) =>
            {
                "a vector's elements must be numbers or pointers".into()
            }
            TypeKind::Array { element: Type::VOID, .. } => "an array cannot hold void".into(),
            _ if self.fields(ty).contains(&Type::VOID) => "a struct cannot hold void".into(),
            _ if self.depth(ty) > MAX_NESTING => {
                format!("types nest deeper than {MAX_NESTING} levels")
            }
            _ if self.layouts[ty.index()].weight > MAX_TYPE_FIELDS => {
                format!("a type has more than {MAX_TYPE_FIELDS} fields at all levels")
            }
            _ if self.store_size(ty) > MAX_TYPE_BYTES => "a type is larger than 2^48 bytes".into(),
            _ => return Ok(()),
        })
    }

    /// The member that an index of an `extractvalue` or an `insertvalue` names.
    pub(crate) fn path_member(&self, ty: Type, index: u64) -> Option<Type> {
        self.member(ty, index).filter(|_| index <= i32::MAX as u64).map(|(member, _)| member)
    }

    /// A struct's fields; none for another type.
    pub fn fields(&self, ty: Type) -> &[Type] {
        if let TypeKind::Struct { fields, .. } = self.kind(ty) { fields } else { &[] }
    }

    /// Every type, each after the types that it is made of.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Type> + use<> {
        (0..self.layouts.len()).map(Type::new)
    }

    #[inline]
    pub fn kind(&self, ty: Type) -> &TypeKind {
        &self.kinds[ty.index()]
    }

    /// A vector's element type; any other type itself.
    #[inline]
    pub fn scalar(&self, ty: Type) -> Type {
        self.layouts[ty.index()].scalar
    }

    #[inline]
    pub fn is_vector(&self, ty: Type) -> bool {
        self.scalar(ty) != ty
    }

    #[inline]
    pub fn vector_len(&self, ty: Type) -> Option<u32> {
        match *self.kind(ty) {
            TypeKind::Vector { len, .. } => Some(len),
            _ => None,
        }
    }

    /// Whether this is a scalar integer.
    #[inline]
    pub fn is_int(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Int(_))
    }

    /// Whether this is an array or a struct.
    #[inline]
    pub fn is_aggregate(&self, ty: Type) -> bool {
        self.bits(ty) == 0 && ty != Type::VOID
    }

    /// The width of a scalar or a whole vector; 0 for an aggregate or void.
    #[inline]
    pub fn bits(&self, ty: Type) -> u32 {
        self.layouts[ty.index()].bits
    }

    /// The bytes that a store writes.
    #[inline]
    pub fn store_size(&self, ty: Type) -> u64 {
        self.layouts[ty.index()].store_size
    }

    /// The distance between neighbours in an array.
    #[inline]
    pub fn alloc_size(&self, ty: Type) -> u64 {
        self.align(ty).round_up(self.store_size(ty))
    }

    #[inline]
    pub fn align(&self, ty: Type) -> Align {
        self.layouts[ty.index()].align
    }

    /// How many aggregates nest inside one another here.
    pub fn depth(&self, ty: Type) -> u32 {
        self.layouts[ty.index()].depth.into()
    }

    /// The number of elements or fields; 0 for a scalar.
    pub fn member_count(&self, ty: Type) -> u64 {
        match self.kind(ty) {
            TypeKind::Vector { len, .. } => u64::from(*len),
            TypeKind::Array { len, .. } => *len,
            TypeKind::Struct { fields, .. } => fields.len() as u64,
            _ => 0,
        }
    }

    /// The type and byte offset of an element or field. As in `getelementptr`, an index into an
    /// array or vector is not checked against its length.
    pub fn member(&self, ty: Type, index: u64) -> Option<(Type, u64)> {
        match *self.kind(ty) {
            TypeKind::Vector { element, .. } => {
                Some((element, self.store_size(element).wrapping_mul(index)))
            }
            TypeKind::Array { element, .. } => {
                Some((element, self.alloc_size(element).wrapping_mul(index)))
            }
            TypeKind::Struct { ref fields, .. } => {
                let index = usize::try_from(index).ok()?;
                let field = *fields.get(index)?;
                Some((field, self.offsets[self.layouts[ty.index()].offsets as usize + index]))
            }
            _ => None,
        }
    }

    /// The type as text IR spells it.
    pub fn display(&self, ty: Type) -> impl fmt::Display {
        TypeText(self, ty)
    }
}

struct TypeText<'a>(&'a Types, Type);

impl fmt::Display for TypeText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |ty| TypeText(self.0, ty);
        match *self.0.kind(self.1) {
            TypeKind::Void => f.write_str("void"),
            TypeKind::Int(bits) => write!(f, "i{bits}"),
            TypeKind::Half => f.write_str("half"),
            TypeKind::BFloat => f.write_str("bfloat"),
            TypeKind::Float => f.write_str("float"),
            TypeKind::Double => f.write_str("double"),
            TypeKind::Ptr(AddrSpace::FLAT) => f.write_str("ptr"),
            TypeKind::Ptr(space) => write!(f, "ptr addrspace({})", space.0),
            TypeKind::Vector { element, len } => write!(f, "<{len} x {}>", text(element)),
            TypeKind::Array { element, len } => write!(f, "[{len} x {}]", text(element)),
            TypeKind::Struct { ref fields, packed } => {
                f.write_str(if packed { "<{" } else { "{" })?;
                for (index, &field) in fields.iter().enumerate() {
                    write!(f, "{} {}", if index == 0 { "" } else { "," }, text(field))?;
                }
                f.write_str(if packed { " }>" } else { " }" })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layouts_follow_the_amdgcn_data_layout() {
        let mut types = Types::default();
        let v3f32 = types.vector(Type::F32, 3);
        assert_eq!((types.store_size(v3f32), types.alloc_size(v3f32)), (12, 16));
        let v8i1 = types.vector(Type::I1, 8);
        assert_eq!(types.store_size(v8i1), 1);
        assert_eq!(types.align(Type::I128).bytes(), 8);
        let record = types.structure(&[Type::I8, Type::LOCAL_PTR, Type::F64, Type::I16], false);
        assert_eq!(types.member(record, 2), Some((Type::F64, 8)));
        assert_eq!(types.alloc_size(record), 24);
        let packed = types.structure(&[Type::I8, Type::I32], true);
        assert_eq!(types.alloc_size(packed), 5);
    }
}
