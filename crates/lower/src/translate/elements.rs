//! How IR types are held in DAG values, and how they are packed into dwords and back.

use smallvec::{SmallVec, smallvec};
use wavec_dag::{Op, Ty, Value};
use wavec_ir::{Type, TypeKind};

use super::{Parts, Result, Translator};

/// The widest integer that is compiled.
const MAX_INTEGER_BITS: u32 = 512;
/// The most elements that one value may have.
const MAX_PARTS: u64 = 1 << 14;

/// A scalar or vector within a value: its type, byte offset and elements.
type Member<'p> = (Type, u64, &'p [Value]);

/// A scalar type. A pointer is an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Element {
    Int(u32),
    Float(Ty),
    BFloat,
}

impl Element {
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::Float(Ty::F16) | Self::BFloat => 16,
            Self::Float(ty) => ty.bits(),
        }
    }

    /// The type of the DAG value. A wide integer is a tuple of whole 64-bit limbs.
    pub fn storage(self) -> Ty {
        match self.bits() {
            1 => Ty::I1,
            ..=32 => Ty::I32,
            bits => Ty::dwords(2 * bits.div_ceil(64)),
        }
    }
}

impl Translator<'_> {
    /// The scalar type, or a vector's element type.
    #[inline]
    pub(super) fn element(&self, ty: Type) -> Result<Element> {
        let types = &self.module.types;
        Ok(match types.scalar(ty) {
            Type::F16 => Element::Float(Ty::F16),
            Type::BF16 => Element::BFloat,
            Type::F32 => Element::Float(Ty::F32),
            Type::F64 => Element::Float(Ty::F64),
            scalar if (1..=MAX_INTEGER_BITS).contains(&types.bits(scalar)) => {
                Element::Int(types.bits(scalar))
            }
            _ => return self.refuse(format_args!("type `{}` here", types.display(ty))),
        })
    }

    /// How many DAG values hold a value of type `ty`.
    pub(super) fn part_count(&self, ty: Type) -> u64 {
        match self.module.types.kind(ty) {
            TypeKind::Void => 0,
            &TypeKind::Vector { len, .. } => len.into(),
            &TypeKind::Array { element, len } => len.saturating_mul(self.part_count(element)),
            TypeKind::Struct { fields, .. } => {
                fields.iter().fold(0, |sum, &field| sum.saturating_add(self.part_count(field)))
            }
            _ => 1,
        }
    }

    /// The scalars and vectors in a type, with their byte offsets.
    pub(super) fn members(&self, ty: Type) -> Result<SmallVec<[(Type, u64); 2]>> {
        let types = &self.module.types;
        if !types.is_aggregate(ty) {
            return Ok(if ty == Type::VOID { smallvec![] } else { smallvec![(ty, 0)] });
        }
        let mut members = SmallVec::new();
        match self.part_count(ty) {
            0 => return Ok(members),
            1..=MAX_PARTS => {}
            _ => return self.refuse(format_args!("a value of more than {MAX_PARTS} elements")),
        }
        for (member, start) in
            (0..types.member_count(ty)).filter_map(|index| types.member(ty, index))
        {
            members
                .extend(self.members(member)?.into_iter().map(|(ty, offset)| (ty, start + offset)));
        }
        Ok(members)
    }

    /// Each member's type and offset with its share of `parts`.
    pub(super) fn split_members<'p>(
        &self,
        ty: Type,
        mut parts: &'p [Value],
    ) -> Result<SmallVec<[Member<'p>; 2]>> {
        let share = |(ty, offset)| {
            let own;
            (own, parts) = parts.split_at(self.part_count(ty) as usize);
            (ty, offset, own)
        };
        Ok(self.members(ty)?.into_iter().map(share).collect())
    }

    /// A value of type `ty` whose every element `make` gives.
    pub(super) fn filled(
        &mut self,
        ty: Type,
        make: impl Fn(&mut Self, Ty) -> Value,
    ) -> Result<Parts> {
        let mut parts = Parts::new();
        for (member, _) in self.members(ty)? {
            let value = make(self, self.element(member)?.storage());
            parts.extend((0..self.part_count(member)).map(|_| value));
        }
        Ok(parts)
    }

    /// An element in dwords: a bit becomes 0 or 1.
    pub(super) fn as_number(&mut self, value: Value) -> Value {
        if self.dag.ty(value) == Ty::I1 { self.dag.select(Ty::I32, value, 1, 0) } else { value }
    }

    /// The reverse of `as_number`, from the low `bits`.
    pub(super) fn as_element(&mut self, number: Value, bits: u32) -> Value {
        if bits != 1 {
            return number;
        }
        let low = self.dag.low(number);
        let bit = self.dag.and(low, 1);
        self.dag.ne(bit, 0)
    }

    /// The bits of a scalar or vector, as they lie in memory.
    pub(super) fn pack(&mut self, parts: &[Value], ty: Type) -> Result<Parts> {
        let bits = self.element(ty)?.bits();
        if bits == 32 {
            return Ok(Parts::from_slice(parts));
        }
        let mut fields = SmallVec::<[(Value, u32); 16]>::new();
        for &part in parts {
            let number = self.as_number(part);
            let dwords = 0..bits.div_ceil(32);
            fields
                .extend(dwords.map(|it| (self.dag.extract(number, it), (bits - 32 * it).min(32))));
        }
        Ok(self.dag.concatenate(&fields))
    }

    /// The reverse of `pack`.
    pub(super) fn unpack(&mut self, dwords: &[Value], ty: Type) -> Result<Parts> {
        let (element, count) = (self.element(ty)?, self.part_count(ty) as u32);
        let bits = element.bits();
        if bits == 32 {
            return Ok(Parts::from_slice(&dwords[..count as usize]));
        }
        let mut parts = Parts::new();
        for index in 0..count {
            let mut own = Parts::new();
            for done in (0..bits).step_by(32) {
                let start = index * bits + done;
                let (first, shift) = (start as usize / 32, start % 32);
                own.push(match shift + (bits - done).min(32) {
                    ..=32 if self.dag.op(dwords[first]) == Op::Undef => dwords[first],
                    ..=32 => self.dag.lshr(dwords[first], shift),
                    _ => {
                        self.dag.make(Op::Fshr, Ty::I32, (dwords[first + 1], dwords[first], shift))
                    }
                });
            }
            if own.len() < element.storage().dword_count() as usize {
                own.push(self.dag.i32(0));
            }
            let number = self.dag.build(&own);
            parts.push(self.as_element(number, bits));
        }
        Ok(parts)
    }

    /// A scalar or vector as one tuple of dwords.
    pub(super) fn packed(&mut self, value: wavec_ir::Value) -> Result<Value> {
        let parts = self.get(value)?;
        let dwords = self.pack(&parts, self.type_of(value))?;
        if dwords.len() > Ty::MAX_DWORDS as usize {
            return self.refuse("an operand of more than 32 registers");
        }
        Ok(self.dag.build(&dwords))
    }

    /// The type of the tuple that holds a scalar or vector.
    pub(super) fn tuple_type(&self, ty: Type) -> Result<Ty> {
        match self.module.types.bits(ty).div_ceil(32) {
            dwords @ 1..=Ty::MAX_DWORDS => Ok(Ty::dwords(dwords)),
            _ => self.refuse(format_args!("type `{}` here", self.module.types.display(ty))),
        }
    }

    pub(super) fn unpacked(&mut self, tuple: Value, ty: Type) -> Result<Parts> {
        let dwords = self.dag.dwords(tuple);
        self.unpack(&dwords, ty)
    }

    /// Whether a vector's elements share dwords when it crosses blocks or is operated on bitwise.
    pub(super) fn is_packed(&self, ty: Type) -> bool {
        let types = &self.module.types;
        types.is_vector(ty) && matches!(types.bits(types.scalar(ty)), 8 | 16)
    }

    /// Applies `each` to the operands' dwords. They and the result have the same packed type.
    pub(super) fn dwordwise(
        &mut self,
        operands: &[wavec_ir::Value],
        mut each: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Result<Parts> {
        let ty = self.type_of(operands[0]);
        let mut lists = SmallVec::<[Parts; 3]>::new();
        for &operand in operands {
            let parts = self.get(operand)?;
            lists.push(self.pack(&parts, ty)?);
        }
        let dwords: Parts = (0..lists[0].len())
            .map(|index| each(self, &lists.iter().map(|list| list[index]).collect::<Parts>()))
            .collect();
        self.unpack(&dwords, ty)
    }
}
