//! Reads and replaces the element of a vector that an index names.
//!
//! A uniform index picks a register of a long vector, and any other goes through selects. Small
//! elements are shifted and masked within their dwords.

use smallvec::smallvec;
use wavec_dag::{Flags, Op, Ty, Value};
use wavec_ir as ir;

use super::{Parts, Result, Translator};

/// A shorter vector takes fewer instructions with selects.
const LEAST_INDEXED_ELEMENTS: usize = 5;

/// What must fit beside the vector, which cannot be spilled in part while it is indexed.
const OTHER_VGPRS: u32 = 8;

impl Translator<'_> {
    /// A dynamic index as a dword. One that does not fit gives poison, so any value will do.
    fn index(&mut self, index: ir::Value) -> Result<Value> {
        let (value, bits) = (self.scalar(index)?, self.element_of(index)?.bits());
        Ok(self.resize(value, bits, 32, false))
    }

    pub(super) fn extract_element(&mut self, vector: ir::Value, index: ir::Value) -> Result<Parts> {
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

    pub(super) fn insert_element(&mut self, operands: &[ir::Value]) -> Result<Parts> {
        let (mut parts, element) = (self.get(operands[0])?, self.scalar(operands[1])?);
        if let Some(index) = self.module.const_u64(operands[2]) {
            parts.get_mut(index as usize).into_iter().for_each(|part| *part = element);
            return Ok(parts);
        }
        let (index, ty) = (self.index(operands[2])?, self.type_of(operands[0]));
        if !self.is_packed(ty) || self.dag.op(index) == Op::Const {
            return Ok(self.replace(parts, index, element));
        }
        let (dwords, bits) = (self.pack(&parts, ty)?, self.element(ty)?.bits());
        let (skipped, shift) = ((32 / bits).ilog2(), self.dag.shl(index, bits.ilog2()));
        let (old, ones) =
            (self.pick(dwords.clone(), index, skipped), self.dag.i32((1 << bits) - 1));
        let (mask, placed) = (self.dag.shl(ones, shift), self.dag.shl(element, shift));
        let others = self.dag.not(mask);
        let (placed, kept) = (self.dag.and(mask, placed), self.dag.and(others, old));
        let (new, index) = (self.dag.or(placed, kept), self.dag.lshr(index, skipped));
        let dwords = self.replace(dwords, index, new);
        self.unpack(&dwords, ty)
    }

    /// The elements as one tuple, and the dword at which the chosen one starts, if a move can index it.
    /// `copies` of it must fit: a write needs two if the old vector is still wanted.
    fn as_registers(
        &mut self,
        elements: &[Value],
        index: Value,
        copies: u32,
    ) -> Option<(Value, Value)> {
        let ty = self.dag.ty(elements[0]);
        let waves = self.layout.min_waves(self.module, self.id);
        let room = self.subtarget.vgpr_budget(waves).saturating_sub(OTHER_VGPRS) / copies;
        let is_suited = elements.len() >= LEAST_INDEXED_ELEMENTS
            && ty != Ty::I1
            && elements.len() as u32 * ty.dword_count() <= Ty::MAX_DWORDS.min(room)
            && self.dag.op(index) != Op::Const
            && !self.dag.is_divergent(index);
        if !is_suited {
            return None;
        }
        let dwords: Parts = elements.iter().flat_map(|&it| self.dag.dwords(it)).collect();
        // Beyond the end lie the registers of other values.
        let index = match elements.len() as u32 {
            count if count.is_power_of_two() => self.dag.and(index, count - 1),
            count => self.dag.umin(index, count - 1),
        };
        Some((self.dag.build(&dwords), self.dag.mul(index, ty.dword_count())))
    }

    /// The candidate that the bits of `index` from `bit` on name.
    fn pick(&mut self, mut candidates: Parts, index: Value, mut bit: u32) -> Value {
        let number = self.dag.lshr(index, bit);
        if candidates.iter().any(|&it| self.dag.is_divergent(it))
            && let Some((tuple, start)) = self.as_registers(&candidates, number, 1)
        {
            let count = self.dag.ty(candidates[0]).dword_count();
            let read = |dword| {
                self.dag.get_node(Op::IndexedRead, Ty::I32, &[tuple, start], dword, Flags::empty())
            };
            let dwords: Parts = (0..count.into()).map(read).collect();
            return self.dag.build(&dwords);
        }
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

    fn replace(&mut self, mut elements: Parts, index: Value, new: Value) -> Parts {
        if elements.iter().chain([&new]).any(|&it| self.dag.is_divergent(it))
            && let Some((mut tuple, start)) = self.as_registers(&elements, index, 2)
        {
            let dwords = self.dag.dwords(new);
            for (&dword, place) in dwords.iter().zip(0..) {
                let (ty, args) = (self.dag.ty(tuple), [tuple, start, dword]);
                tuple = self.dag.get_node(Op::IndexedWrite, ty, &args, place, Flags::empty());
            }
            return self
                .dag
                .dwords(tuple)
                .chunks(dwords.len())
                .map(|it| self.dag.build(it))
                .collect();
        }
        for (position, element) in (0u32..).zip(&mut elements) {
            let is_here = self.dag.eq(index, position);
            *element = self.choose(is_here, new, *element);
        }
        elements
    }
}
