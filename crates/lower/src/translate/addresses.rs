//! Address arithmetic, in the shape that addressing modes look for: a uniform base, plus a
//! divergent offset, plus one constant last.

use wavec_dag::{Flags, Known, Op, Ty, Value};
use wavec_ir::{self as ir, Align, GepStep, Inst, Type};
use wavec_target::{PhysReg, abi};

use super::Liberties;
use super::indices::Offset;
use super::{Parts, Result, Translator};

pub(super) const STACK_ALIGN: u64 = abi::STACK_ALIGNMENT as u64;

impl Translator<'_> {
    pub(super) fn element_address(&mut self, gep: Inst) -> Result<Parts> {
        let data = &self.function[gep];
        let bases = self.get(self.function.operands(gep)[0])?;
        let ty = self.dag.ty(bases[0]);
        if ty.is_tuple() {
            return self.refuse("`getelementptr` on a buffer pointer");
        }
        let mut addresses = Parts::new();
        for lane in 0..self.part_count(data.ty) as usize {
            let whole = bases[lane.min(bases.len() - 1)];
            let (mut base, mut bytes) = self.dag.split_offset(whole);
            let mut flags = Flags::empty();
            flags.set(Flags::INBOUNDS, data.flags.contains(ir::Flags::INBOUNDS));
            flags.set(Flags::NUW, data.flags.contains(ir::Flags::NUW));
            if bytes != 0 && base.is_some() {
                flags &= self.dag.node(whole).flags;
            }
            let mut offset = self.offset(gep, lane, whole)?;
            // Leaving a constant until later may lead outside the object on the way.
            if !offset.terms.is_empty() && (bytes != 0 && base.is_some() || offset.constant != 0) {
                flags = Flags::empty();
            }
            bytes = bytes.wrapping_add(offset.constant);
            offset
                .terms
                .sort_by_key(|&term| (self.dag.node(term).block, self.dag.is_divergent(term)));
            for term in offset.terms {
                base = Some(base.map_or(term, |base| self.add_offset(base, term)));
            }
            addresses.push(match base {
                Some(base) => self.dag.make_with(Op::Add, ty, (base, bytes), flags),
                None => self.dag.constant(ty, bytes as u64),
            });
        }
        Ok(addresses)
    }

    /// What the indices of a `getelementptr` add to one lane of its base.
    fn offset(&mut self, gep: Inst, lane: usize, base: Value) -> Result<Offset> {
        let ty = self.dag.ty(base);
        // Where one vector instruction scales and adds, four scalar ones are no better.
        let has_uniform_base = ty == Ty::I64
            && !self.dag.is_divergent(base)
            && !wavec_target::op::V_LSHL_ADD_U64.is_available(&self.subtarget);
        let Liberties { split_indices: may_split, regroup_indices: may_regroup, .. } =
            self.liberties;
        let mut offset = Offset { has_uniform_base, may_split, may_regroup, ..Offset::default() };
        for step in self.module.gep_steps(self.function, gep) {
            match step {
                GepStep::Bytes(bytes) => offset.constant = offset.constant.wrapping_add(bytes),
                GepStep::Scaled(index, stride) => {
                    let (indices, bits) = (self.get(index)?, self.element_of(index)?.bits());
                    let wide =
                        self.resize(indices[lane.min(indices.len() - 1)], bits, ty.bits(), true);
                    let is_promised = |inst: Inst| {
                        self.function[inst].flags.contains(ir::Flags::NNEG)
                            && self.type_of(self.function.operands(inst)[0]) == Type::I32
                    };
                    let is_non_negative = index.as_inst().is_some_and(is_promised);
                    offset.add(self.dag, wide, stride as i64, is_non_negative);
                }
            }
        }
        Ok(offset)
    }

    fn add_offset(&mut self, base: Value, offset: Value) -> Value {
        let dag = &mut *self.dag;
        match dag.as_scalar_plus_offset(base) {
            Some((scalar, vector)) if !dag.is_divergent(offset) => {
                let scalar = dag.add(scalar, offset);
                dag.add(scalar, vector)
            }
            Some((scalar, vector)) if dag.active_bits(vector).max(dag.active_bits(offset)) < 32 => {
                let vector = dag.add(vector, offset);
                dag.add(scalar, vector)
            }
            _ => dag.add(base, offset),
        }
    }

    /// An address within the same object.
    pub(super) fn advance(&mut self, address: Value, bytes: u64) -> Value {
        self.dag.make_with(
            Op::Add,
            self.dag.ty(address),
            (address, bytes),
            Flags::INBOUNDS | Flags::NUW,
        )
    }

    pub(super) fn alloca(&mut self, inst: Inst, ty: Type, align: Align) -> Result<Value> {
        let count =
            self.function.operands(inst).first().map_or(Some(1), |&it| self.module.const_u64(it));
        match count {
            Some(count) if self.dag.cfg.inner_loop(self.dag.block).is_none() => {
                self.frame_slot(self.module.types.alloc_size(ty).saturating_mul(count), align)
            }
            _ => self.refuse("an `alloca` of run-time size, or in a loop,"),
        }
    }

    /// The address of new room in the frame.
    pub(super) fn frame_slot(&mut self, bytes: u64, align: Align) -> Result<Value> {
        let realigns = !self.function.is_entry_point() && align.bytes() > STACK_ALIGN;
        let (placed, slack) = if realigns {
            (Align::new(STACK_ALIGN), align.bytes() - STACK_ALIGN)
        } else {
            (align, 0)
        };
        let start = placed.round_up(self.dag.interface.frame_bytes.into()).saturating_add(slack);
        let end = start.saturating_add(bytes);
        let limit = self.subtarget.max_scratch_bytes();
        if end > limit.into() {
            return self.refuse(format_args!("more than {limit} bytes of scratch for each lane"));
        }
        self.dag.interface.frame_bytes = end as u32;
        let address = self.frame_address(start);
        Ok(if realigns { self.dag.and(address, align.bytes().wrapping_neg()) } else { address })
    }

    pub(super) fn frame_address(&mut self, offset: u64) -> Value {
        if self.function.is_entry_point() {
            return self.dag.i32(offset as u32);
        }
        let start = self.stack_register(abi::FRAME_POINTER);
        self.advance(start, offset)
    }

    pub(super) fn stack_register(&mut self, sgpr: PhysReg) -> Value {
        let register =
            self.dag.get_node(Op::Register, Ty::I32, &[], sgpr.index().into(), Flags::empty());
        let scale = self.subtarget.stack_scale_log2();
        let known = Known::at_most(u64::from(self.subtarget.max_scratch_bytes()) << scale);
        let zeros = known.zeros | ((STACK_ALIGN << scale) - 1);
        self.dag.assume(register, Known { zeros, ones: 0 });
        self.dag.lshr(register, scale)
    }
}
