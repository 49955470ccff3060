//! Choosing and moving elements: select, and the vector and aggregate instructions.

use smallvec::smallvec;
use wavec_dag::{Flags, Op, Ty, Value};
use wavec_ir::{self as ir, Inst, Type};

use super::{Parts, Result, Translator};

impl Translator<'_> {
    pub(super) fn select(&mut self, inst: Inst) -> Result<Parts> {
        let (data, operands) = (&self.function[inst], self.function.operands(inst));
        if self.is_packed(data.ty) && self.type_of(operands[0]) == Type::I1 {
            let condition = self.scalar(operands[0])?;
            return self.dwordwise(&operands[1..], |this, it| this.choose(condition, it[0], it[1]));
        }
        if self.part_count(data.ty) == 0 {
            return Ok(Parts::new());
        }
        let flags = self.float_flags(inst) & Flags::NSZ;
        let is_16_bit = self.module.types.bits(self.module.types.scalar(data.ty)) == 16;
        self.elementwise(operands, |this, [condition, a, b]| {
            Ok(match this.dag.ty(a) {
                _ if is_16_bit => this.dag.make_with(Op::Select, Ty::F16, (condition, a, b), flags),
                ty if ty.is_tuple() => this.choose(condition, a, b),
                ty => this.dag.make_with(Op::Select, ty, (condition, a, b), flags),
            })
        })
    }

    /// A select of one element, of any width.
    pub(super) fn choose(&mut self, condition: Value, a: Value, b: Value) -> Value {
        if !self.dag.ty(a).is_tuple() {
            return self.dag.select(self.dag.ty(a), condition, a, b);
        }
        let pairs = self.dag.dwords(a).into_iter().zip(self.dag.dwords(b));
        let dwords: Parts = pairs.map(|(a, b)| self.dag.select(Ty::I32, condition, a, b)).collect();
        self.dag.build(&dwords)
    }

    /// A dynamic index as a dword. One that does not fit gives poison, so any value will do.
    fn index(&mut self, index: ir::Value) -> Result<Value> {
        let (value, bits) = (self.scalar(index)?, self.element_of(index)?.bits());
        Ok(self.resize(value, bits, 32, false))
    }

    fn extract_element(&mut self, vector: ir::Value, index: ir::Value) -> Result<Parts> {
        if let (Some(parts @ [_, ..]), Some(index)) =
            (self.defined(vector), self.module.const_u64(index))
        {
            return Ok(smallvec![parts[index.min(parts.len() as u64 - 1) as usize]]);
        }
        let (parts, index, ty) = (self.get(vector)?, self.index(index)?, self.type_of(vector));
        if !self.is_packed(ty) || self.dag.op(index) == Op::Const {
            return Ok(smallvec![self.pick(parts, index, 0)]);
        }
        let (dwords, bits) = (self.pack(&parts, ty)?, self.element(ty)?.bits());
        let dword = self.pick(dwords, index, (32 / bits).ilog2());
        let shift = self.dag.shl(index, bits.ilog2());
        Ok(smallvec![self.dag.lshr(dword, shift)])
    }

    /// Halves the candidates by each bit of the index from `bit` on.
    fn pick(&mut self, mut candidates: Parts, index: Value, mut bit: u32) -> Value {
        while candidates.len() > 1 {
            let masked = self.dag.and(index, 1u32 << bit);
            let is_odd = self.dag.ne(masked, 0);
            let pairs = candidates.chunks(2);
            candidates =
                pairs.map(|pair| self.choose(is_odd, pair[pair.len() - 1], pair[0])).collect();
            bit += 1;
        }
        candidates[0]
    }

    fn insert_element(&mut self, operands: &[ir::Value]) -> Result<Parts> {
        let (mut parts, element) = (self.get(operands[0])?, self.scalar(operands[1])?);
        if let Some(index) = self.module.const_u64(operands[2]) {
            parts.get_mut(index as usize).into_iter().for_each(|part| *part = element);
            return Ok(parts);
        }
        let index = self.index(operands[2])?;
        for (position, part) in (0u32..).zip(&mut parts) {
            let is_here = self.dag.eq(index, position);
            *part = self.choose(is_here, element, *part);
        }
        Ok(parts)
    }

    pub(super) fn shuffle(&mut self, inst: Inst) -> Result<Parts> {
        let operands = self.function.operands(inst);
        let mut sources = self.get(operands[0])?;
        sources.extend(self.get(operands[1])?);
        let undefined = self.dag.undef(self.dag.ty(sources[0]));
        let source = |lane| {
            let index = self.module.consts.shuffle_source(operands[2].as_const()?, lane)?;
            sources.get(index as usize).copied()
        };
        let lanes = 0..self.part_count(self.function[inst].ty) as usize;
        Ok(lanes.map(|lane| source(lane).unwrap_or(undefined)).collect())
    }

    /// Inserts or extracts an element of a vector, or a member of an aggregate.
    pub(super) fn access_member(&mut self, inst: Inst) -> Result<Parts> {
        if let Some(parts) = self.member_of_long_value(inst)? {
            return Ok(parts);
        }
        let (op, operands) = (self.function[inst].op, self.function.operands(inst));
        let first_index = match op {
            ir::Op::ExtractElement => return self.extract_element(operands[0], operands[1]),
            ir::Op::InsertElement => return self.insert_element(operands),
            ir::Op::ExtractValue => 1,
            _ => 2,
        };
        let mut parts = self.get(operands[0])?;
        let Some(place) = self.place_of_member(self.type_of(operands[0]), &operands[first_index..])
        else {
            return self.refuse("this index into an aggregate");
        };
        if op == ir::Op::ExtractValue {
            return Ok(Parts::from_slice(&parts[place]));
        }
        parts[place].copy_from_slice(&self.get(operands[1])?);
        Ok(parts)
    }
}
