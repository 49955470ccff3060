//! Interned constants, and their bytes in memory.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::{AliasId, BinaryOp, CastOp, FuncId, GlobalId, Type, TypeKind, Types};

id!(
    /// An interned constant: equal ids mean equal constants.
    Const,
    "const"
);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstKind {
    /// An integer of at most 128 bits, zero-extended.
    Int(u128),
    /// A wider integer: little-endian words, zero-extended.
    WideInt(Box<[u64]>),
    /// The bits of a float of the constant's own type.
    Float(u64),
    /// All bits clear, for a pointer, array or struct only. Zero numbers are `Int` and `Float`, and
    /// a zero vector is an `Aggregate`.
    Zero,
    Undef,
    Poison,
    /// Every element of a vector or array, or every field of a struct.
    Aggregate(Box<[Const]>),
    /// The address of a global variable.
    Global(GlobalId),
    /// The address of a function.
    Function(FuncId),
    /// The address of an alias that a linker may replace.
    Alias(AliasId),
    /// A pointer plus a number of bytes: what a constant `getelementptr` folds to.
    Offset(Const, i64),
    Cast(CastOp, Const),
    Binary(BinaryOp, Const, Const),
}

impl ConstKind {
    pub(crate) fn map_parts(mut self, new: impl Fn(Const) -> Const) -> Self {
        match &mut self {
            ConstKind::Aggregate(parts) => parts.iter_mut().for_each(|it| *it = new(*it)),
            ConstKind::Offset(part, _) | ConstKind::Cast(_, part) => *part = new(*part),
            ConstKind::Binary(_, left, right) => (*left, *right) = (new(*left), new(*right)),
            _ => {}
        }
        self
    }
}

/// The constants of a module.
#[derive(Clone, Debug, Default)]
pub struct Constants {
    entries: IndexSet<(Type, ConstKind), FxBuildHasher>,
    /// The entries' types again, densely: they are asked for far more often than the rest.
    types: Vec<Type>,
}

impl Constants {
    pub fn intern(&mut self, ty: Type, kind: ConstKind) -> Const {
        let (index, is_new) = self.entries.insert_full((ty, kind));
        if is_new {
            self.types.push(ty);
        }
        Const::new(index)
    }

    /// Takes out all but the first `kept` constants.
    pub(crate) fn split_off(&mut self, kept: usize) -> Vec<(Type, ConstKind)> {
        self.types.truncate(kept);
        self.entries.drain(kept..).collect()
    }

    /// Changes what an id means. No other constant may mean `kind` already.
    pub(crate) fn redefine(&mut self, constant: Const, kind: ConstKind) {
        let replaced = self.entries.replace_index(constant.index(), (self.ty(constant), kind));
        debug_assert!(replaced.is_ok());
    }

    #[inline]
    pub(crate) fn get_type(&self, constant: Const) -> Option<Type> {
        self.types.get(constant.index()).copied()
    }

    /// Every constant, each after the constants that it is made of.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Const> + use<> {
        (0..self.types.len()).map(Const::new)
    }

    #[inline]
    pub fn ty(&self, constant: Const) -> Type {
        self.types[constant.index()]
    }

    #[inline]
    pub fn kind(&self, constant: Const) -> &ConstKind {
        &self.entries[constant.index()].1
    }

    /// An integer, truncated or sign-extended to `ty`; a splat if `ty` is a vector.
    pub fn int(&mut self, types: &Types, ty: Type, value: i128) -> Const {
        let scalar = types.scalar(ty);
        let bits = types.bits(scalar).max(1);
        let kind = if bits <= 128 {
            ConstKind::Int(value as u128 & (u128::MAX >> (128 - bits)))
        } else {
            let word = |index: u32| {
                let unused = (64 * (index + 1)).saturating_sub(bits);
                (value >> (64 * index).min(127)) as u64 & (u64::MAX >> unused)
            };
            ConstKind::WideInt((0..bits.div_ceil(64)).map(word).collect())
        };
        let element = self.intern(scalar, kind);
        self.splat(types, ty, element)
    }

    pub fn bool(&mut self, value: bool) -> Const {
        self.intern(Type::I1, ConstKind::Int(value.into()))
    }

    pub fn i32(&mut self, value: i32) -> Const {
        self.intern(Type::I32, ConstKind::Int((value as u32).into()))
    }

    /// A float, rounded to `ty`; a splat if `ty` is a vector.
    pub fn float(&mut self, types: &Types, ty: Type, value: f64) -> Const {
        let scalar = types.scalar(ty);
        let bits = match scalar {
            Type::F16 => half::f16::from_f64(value).to_bits().into(),
            Type::BF16 => half::bf16::from_f64(value).to_bits().into(),
            Type::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        let element = self.intern(scalar, ConstKind::Float(bits));
        self.splat(types, ty, element)
    }

    /// `element` in every lane if `ty` is a vector; else `element` itself.
    pub fn splat(&mut self, types: &Types, ty: Type, element: Const) -> Const {
        if !types.is_vector(ty) {
            return element;
        }
        let elements = vec![element; types.member_count(ty) as usize];
        self.intern(ty, ConstKind::Aggregate(elements.into()))
    }

    /// The value of any type whose bits are all clear.
    pub fn zero(&mut self, types: &Types, ty: Type) -> Const {
        let scalar = types.scalar(ty);
        let element = match types.kind(scalar) {
            TypeKind::Int(_) => self.int(types, scalar, 0),
            _ if scalar.is_float() => self.intern(scalar, ConstKind::Float(0)),
            _ => self.intern(scalar, ConstKind::Zero),
        };
        self.splat(types, ty, element)
    }

    pub fn undef(&mut self, ty: Type) -> Const {
        self.intern(ty, ConstKind::Undef)
    }

    pub fn poison(&mut self, ty: Type) -> Const {
        self.intern(ty, ConstKind::Poison)
    }

    /// The pointer `bytes` past `base`.
    pub fn offset(&mut self, base: Const, bytes: i64) -> Const {
        let (base, bytes) = match *self.kind(base) {
            ConstKind::Offset(inner, more) => (inner, bytes.wrapping_add(more)),
            _ => (base, bytes),
        };
        if bytes == 0 { base } else { self.intern(self.ty(base), ConstKind::Offset(base, bytes)) }
    }

    /// The value of a scalar integer of at most 128 bits, zero-extended.
    #[inline]
    pub fn as_uint(&self, constant: Const) -> Option<u128> {
        match *self.kind(constant) {
            ConstKind::Int(value) => Some(value),
            _ => None,
        }
    }

    /// The value of a scalar integer of at most 128 bits, sign-extended.
    pub fn as_int(&self, types: &Types, constant: Const) -> Option<i128> {
        let value = self.as_uint(constant)?;
        let unused = 128u32.saturating_sub(types.bits(self.ty(constant))).min(127);
        Some((value << unused) as i128 >> unused)
    }

    /// Whether this is `undef` or `poison`.
    #[inline]
    pub fn is_undefined(&self, constant: Const) -> bool {
        matches!(self.kind(constant), ConstKind::Undef | ConstKind::Poison)
    }

    /// The constants that this one is directly made of.
    pub fn parts(&self, constant: Const) -> impl Iterator<Item = Const> {
        let (list, pair): (&[Const], _) = match *self.kind(constant) {
            ConstKind::Aggregate(ref members) => (members, [None, None]),
            ConstKind::Offset(part, _) | ConstKind::Cast(_, part) => (&[], [Some(part), None]),
            ConstKind::Binary(_, left, right) => (&[], [Some(left), Some(right)]),
            _ => (&[], [None, None]),
        };
        list.iter().copied().chain(pair.into_iter().flatten())
    }

    /// Which element of its two inputs a `shufflevector` with this mask puts in `lane`.
    pub fn shuffle_source(&self, mask: Const, lane: usize) -> Option<u32> {
        match self.kind(mask) {
            ConstKind::Aggregate(lanes) => self.as_uint(*lanes.get(lane)?).map(|i| i as u32),
            _ => None,
        }
    }

    /// Writes the constant's memory image at `offset` in `out`, which must be zeroed and long enough.
    /// Addresses and expressions are left zero and listed in `symbolic` with their offsets.
    pub fn write_bytes(
        &self,
        types: &Types,
        constant: Const,
        out: &mut [u8],
        offset: usize,
        symbolic: &mut Vec<(usize, Const)>,
    ) {
        self.write_bits(types, constant, out, offset * 8, symbolic);
    }

    fn write_bits(
        &self,
        types: &Types,
        constant: Const,
        out: &mut [u8],
        at: usize,
        symbolic: &mut Vec<(usize, Const)>,
    ) {
        let mut put = |at: usize, word: u64| {
            let bytes = (u128::from(word) << (at % 8)).to_le_bytes();
            out.iter_mut().skip(at / 8).zip(&bytes[..9]).for_each(|(to, byte)| *to |= byte);
        };
        match self.kind(constant) {
            ConstKind::Int(value) => {
                put(at, *value as u64);
                put(at + 64, (value >> 64) as u64);
            }
            ConstKind::WideInt(words) => {
                words.iter().enumerate().for_each(|(index, &word)| put(at + 64 * index, word));
            }
            ConstKind::Float(bits) => put(at, *bits),
            ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => {}
            ConstKind::Aggregate(members) => {
                let ty = self.ty(constant);
                for (index, &member) in members.iter().enumerate() {
                    // A vector's elements are packed bit by bit.
                    let offset = if types.is_vector(ty) {
                        index * types.bits(types.scalar(ty)) as usize
                    } else {
                        types.member(ty, index as u64).map_or(0, |(_, bytes)| bytes as usize * 8)
                    };
                    self.write_bits(types, member, out, at + offset, symbolic);
                }
            }
            _ => symbolic.push((at / 8, constant)),
        }
    }
}
