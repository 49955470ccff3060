//! Choosing and moving elements: select, and the vector and aggregate instructions.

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
