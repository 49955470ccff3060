//! Finds a member or an element where it was inserted.

use rustc_hash::FxHashMap;
use wavec_ir::*;

use super::super::Operands;
use super::{Sweep, rule};

/// How many insertions are looked through for each instruction of the function.
const STEPS_PER_INST: usize = 16;

/// The last chain of insertions that was searched. Front ends read all members of one in a row.
pub struct Members {
    whole: Option<Value>,
    /// The latest insertion at each first index, of those above `rest`.
    insertions: FxHashMap<Value, Inst>,
    rest: Value,
    steps_left: usize,
}

impl Members {
    pub fn new(inst_count: usize) -> Self {
        let steps_left = STEPS_PER_INST * inst_count;
        Members { whole: None, insertions: FxHashMap::default(), rest: Value::arg(0), steps_left }
    }
}

impl Sweep<'_> {
    /// The latest insertion into `whole` at this first index, or else the value that has the member.
    fn insertion_at(&mut self, whole: Value, index: Value) -> Result<Inst, Value> {
        let Members { whole: searched, insertions, rest, steps_left } = &mut self.members;
        if searched.replace(whole) != Some(whole) {
            (*insertions, *rest) = (FxHashMap::default(), whole);
        }
        loop {
            if let Some(&found) = insertions.get(&index) {
                return Ok(found);
            }
            let is_insertion =
                |&it: &Inst| self.function[it].op == Op::InsertValue && *steps_left > 0;
            let insertion = rest.as_inst().filter(is_insertion).ok_or(*rest)?;
            let operands = self.function.operands(insertion);
            insertions.entry(operands[2]).or_insert(insertion);
            (*rest, *steps_left) = (operands[0], *steps_left - 1);
        }
    }

    fn extract(&mut self, whole: Value, path: &[Value], ty: Type) -> Value {
        if path.is_empty() {
            return whole;
        }
        let operands: Operands = [whole].iter().chain(path).copied().collect();
        self.make(Op::ExtractValue, ty, &operands)
    }

    fn constant_member(&mut self, whole: Const, index: Value, ty: Type) -> Option<Value> {
        let (index, Module { consts, types, .. }) =
            (self.module.const_u64(index)?, &mut *self.module);
        let member = match consts.kind(whole) {
            ConstKind::Aggregate(members) => *members.get(index as usize)?,
            ConstKind::Zero => consts.zero(types, ty),
            ConstKind::Undef | ConstKind::Poison => consts.undef(ty),
            _ => return None,
        };
        rule!(self, "constant-member", member.into())
    }

    pub(super) fn member_of(&mut self, inst: Inst) -> Option<Value> {
        let (operands, ty) =
            (Operands::from_slice(self.function.operands(inst)), self.function[inst].ty);
        let (&whole, path) = operands.split_first()?;
        let (source, path) = match (self.insertion_at(whole, path[0]), whole.as_const()) {
            (_, Some(constant)) if path.len() == 1 => {
                return self.constant_member(constant, path[0], ty);
            }
            (Err(rest), _) if rest == whole => return None,
            (Err(rest), _) => (rest, path),
            (Ok(insertion), _) => {
                let (values, place) = self.function.operands(insertion).split_at(2);
                match path.strip_prefix(place) {
                    Some(inner) => (values[1], inner),
                    None if place.starts_with(path) => return None,
                    None => (values[0], path),
                }
            }
        };
        rule!(self, "inserted-member", self.extract(source, path, ty))
    }

    pub(super) fn element_of(&mut self, mut vector: Value, index: Value) -> Option<Value> {
        let lane = self.module.const_u64(index)?;
        while let Some([rest, element, at]) = self.operands_of(vector, Op::InsertElement) {
            self.members.steps_left = self.members.steps_left.checked_sub(1)?;
            if self.module.const_u64(at)? == lane {
                return rule!(self, "inserted-element", element);
            }
            vector = rest;
        }
        self.constant_member(
            vector.as_const()?,
            index,
            self.module.types.scalar(self.type_of(vector)),
        )
    }
}
