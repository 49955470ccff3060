//! Splits buffer fat pointers into a resource and an offset, so that the resource can stay uniform,
//! and turns accesses through them into buffer intrinsics. Needs a normalised function.
//!
//! In memory, in aggregates and as an integer, a pointer is its offset in the low 32 bits and the
//! rest above them. A parameter or result is a struct of the two, as with llc.

mod access;

use rustc_hash::FxHashMap;
use wavec_ir::analysis::Flow;
use wavec_ir::*;
use wavec_target::Subtarget;

use crate::edit::Replacements;

/// The resource, with the index below it if the pointer is strided, and the offset.
type Parts = [Value; 2];

#[inline]
pub fn is_fat(types: &Types, ty: Type) -> bool {
    matches!(types.scalar(ty).addr_space(), Some(AddrSpace::BUFFER_FAT | AddrSpace::BUFFER_STRIDED))
}

struct Splitter<'a, 'm> {
    b: Builder<'m>,
    subtarget: &'a Subtarget,
    /// For each fat value, its parts and its type.
    split: FxHashMap<Value, (Parts, Type)>,
    replacements: Replacements,
    phis: Vec<Inst>,
}

pub fn fat_pointers(module: &mut Module, id: FuncId, flow: &Flow, subtarget: &Subtarget) {
    let function = &module[id];
    let operands = function.all_insts().flat_map(|inst| function.operands(inst));
    let is_fat_constant = |it: &Const| is_fat(&module.types, module.consts.ty(*it));
    let constants: Vec<Const> =
        operands.filter_map(|it| it.as_const()).filter(is_fat_constant).collect();
    let mut this = Splitter {
        b: Builder::at_end_of(module, id, Block::ENTRY),
        subtarget,
        split: FxHashMap::default(),
        replacements: Replacements::default(),
        phis: Vec::new(),
    };
    for &block in flow.cfg.rpo() {
        let insts = this.b.func_mut().take_insts(block);
        this.b.switch_to(block);
        if block == Block::ENTRY {
            this.enter(&constants);
        }
        insts.into_iter().for_each(|inst| this.visit(inst));
    }
    for phi in std::mem::take(&mut this.phis) {
        for (value, from) in this.b.func().incoming(phi).collect::<Vec<_>>() {
            for (own, part) in this.parts(phi.into()).into_iter().zip(this.parts(value)) {
                this.b.add_incoming(own, part, from);
            }
        }
    }
    this.replacements.apply(this.b.func_mut());
}

impl Splitter<'_, '_> {
    fn is_fat(&mut self, ty: Type) -> bool {
        is_fat(&self.b.module().types, ty)
    }

    fn parts(&self, value: Value) -> Parts {
        self.split[&value].0
    }

    /// Integers of `bits` bits, in the shape of `ty`.
    fn integers(&mut self, ty: Type, bits: u32) -> Type {
        let types = &mut self.b.module().types;
        let element = types.int(bits);
        types.with_scalar(ty, element)
    }

    fn pointer_bits(&mut self, ty: Type) -> u32 {
        let types = &self.b.module().types;
        types.bits(types.scalar(ty))
    }

    fn part_types(&mut self, ty: Type) -> [Type; 2] {
        let head = match self.pointer_bits(ty) - 32 {
            128 => self.b.module().types.with_scalar(ty, Type::ptr(AddrSpace::BUFFER_RESOURCE)),
            bits => self.integers(ty, bits),
        };
        [head, self.integers(ty, 32)]
    }

    /// The type that stands for `ty` in a signature.
    fn passed_type(&mut self, ty: Type) -> Type {
        if !self.is_fat(ty) {
            return ty;
        }
        let fields = self.part_types(ty);
        self.b.module().types.structure(&fields, false)
    }

    fn enter(&mut self, constants: &[Const]) {
        self.b.set_loc(self.b.func().loc);
        self.b.func_mut().result = self.passed_type(self.b.func().result);
        for index in 0..self.b.func().params.len() {
            let (arg, Param { ty, attrs, .. }) = (Value::arg(index), &self.b.func().params[index]);
            let (ty, flags) = (*ty, attrs.flags & ParamFlags::INREG);
            if self.is_fat(ty) {
                let passed = self.passed_type(ty);
                let param = &mut self.b.func_mut().params[index];
                (param.ty, param.attrs) = (passed, ParamAttrs { flags, ..ParamAttrs::default() });
                self.receive(arg, ty);
            }
        }
        for &constant in constants {
            if !self.split.contains_key(&constant.into()) {
                let parts = self.constant(constant);
                self.split.insert(constant.into(), (parts, self.b.type_of(constant.into())));
            }
        }
    }

    fn receive(&mut self, pair: Value, ty: Type) {
        let parts = [0, 1].map(|field| self.b.extract_value(pair, &[field]));
        self.split.insert(pair, (parts, ty));
    }

    fn constant(&mut self, constant: Const) -> Parts {
        let ty = self.b.type_of(constant.into());
        let types = self.part_types(ty);
        match *self.b.module().consts.kind(constant) {
            ConstKind::Zero => types.map(|it| self.b.zero(it)),
            ConstKind::Undef => types.map(|it| self.b.module().consts.undef(it).into()),
            ConstKind::Poison => types.map(|it| self.b.poison(it)),
            ConstKind::Offset(base, bytes) => {
                let ([head, offset], bytes) = (self.constant(base), self.b.i32(bytes as i32));
                [head, self.b.add(offset, bytes)]
            }
            ConstKind::Cast(CastOp::AddrSpaceCast, source) => {
                self.widen(source.into(), ty).unwrap_or_else(|| self.take_apart(constant.into()))
            }
            _ => self.take_apart(constant.into()),
        }
    }

    /// The pointer to the start of a resource, if `source` is one.
    fn widen(&mut self, source: Value, ty: Type) -> Option<Parts> {
        let ([head, offset], from) = (self.part_types(ty), self.b.type_of(source));
        (self.pointer_bits(from) == 128).then_some(())?;
        if head == from {
            return Some([source, self.b.zero(offset)]);
        }
        let (resource, index_bits) =
            (self.b.cast(CastOp::PtrToInt, source, head), self.b.int(head, 32));
        Some([self.b.shl(resource, index_bits), self.b.zero(offset)])
    }

    fn take_apart(&mut self, pointer: Value) -> Parts {
        let ty = self.b.type_of(pointer);
        let ([head, offset], bits) = (self.part_types(ty), self.pointer_bits(ty));
        let (wide, upper) = (self.integers(ty, bits), self.integers(ty, bits - 32));
        let (whole, count) = (self.b.cast(CastOp::PtrToInt, pointer, wide), self.b.int(wide, 32));
        let high = self.b.lshr(whole, count);
        let high = self.b.resize(high, upper);
        [self.b.cast(CastOp::IntToPtr, high, head), self.b.resize(whole, offset)]
    }

    /// An operand for an instruction that takes pointers whole, or for a call if `is_passed`.
    fn joined(&mut self, value: Value, is_passed: bool) -> Value {
        let Some(&([head, offset], ty)) = self.split.get(&value) else { return value };
        if is_passed {
            let pair = self.passed_type(ty);
            let pair = self.b.poison(pair);
            let pair = self.b.insert_value(pair, head, &[0]);
            return self.b.insert_value(pair, offset, &[1]);
        }
        let bits = self.pointer_bits(ty);
        let (wide, upper) = (self.integers(ty, bits), self.integers(ty, bits - 32));
        let head = self.b.cast(CastOp::PtrToInt, head, upper);
        let [high, low] = [head, offset].map(|it| self.b.resize(it, wide));
        let count = self.b.int(wide, 32);
        let high = self.b.shl(high, count);
        let whole = self.b.or(high, low);
        self.b.cast(CastOp::IntToPtr, whole, ty)
    }

    fn visit(&mut self, inst: Inst) {
        let InstData { op, ty, loc, .. } = self.b.func()[inst];
        self.b.set_loc(loc);
        let is_fat = self.is_fat(ty);
        if is_fat && let Some(parts) = self.compute(inst) {
            self.split.insert(inst.into(), (parts, ty));
            return;
        }
        let is_passed = matches!(op, Op::Call(_) | Op::Ret);
        let result = self.access(inst).unwrap_or_else(|| {
            for index in 0..self.b.func().operands(inst).len() {
                let operand = self.joined(self.b.func().operands(inst)[index], is_passed);
                self.b.func_mut().operands_mut(inst)[index] = operand;
            }
            let block = self.b.block();
            self.b.func_mut().append(block, inst);
            inst.into()
        });
        if is_fat && is_passed {
            self.b.func_mut()[inst].ty = self.passed_type(ty);
            self.receive(result, ty);
        } else if is_fat {
            let parts = self.take_apart(result);
            self.split.insert(inst.into(), (parts, ty));
        } else if result != inst.into() && ty != Type::VOID {
            self.replacements.set(inst, result);
        }
    }

    /// The parts of a fat result, if they follow from those of the operands.
    fn compute(&mut self, inst: Inst) -> Option<Parts> {
        let (InstData { op, ty, .. }, operands) =
            (self.b.func()[inst], self.b.func().operands(inst).to_vec());
        let types = self.part_types(ty);
        Some(match op {
            Op::Phi => {
                self.phis.push(inst);
                types.map(|it| self.b.phi(it, &[]))
            }
            Op::Select
            | Op::Freeze
            | Op::ExtractElement
            | Op::InsertElement
            | Op::ShuffleVector => [0, 1].map(|part| {
                let own = |it: &Value| self.split.get(it).map_or(*it, |it| it.0[part]);
                let operands: Vec<Value> = operands.iter().map(own).collect();
                self.b.inst(op, types[part], &operands)
            }),
            Op::Gep(_) => self.advance(inst, types),
            Op::Cast(CastOp::AddrSpaceCast) => self.widen(operands[0], ty)?,
            Op::Intrinsic(Intrinsic::MakeBufferRsrc) => {
                let resource = self.b.inst(op, Type::ptr(AddrSpace::BUFFER_RESOURCE), &operands);
                self.widen(resource, ty)?
            }
            Op::Intrinsic(Intrinsic::Ptrmask) if self.b.type_of(operands[1]) == types[1] => {
                let [head, offset] = self.parts(operands[0]);
                [head, self.b.and(offset, operands[1])]
            }
            _ => return None,
        })
    }

    /// `value`, in every lane if it is a scalar and `shape` is a vector.
    fn spread(&mut self, value: Value, shape: Type) -> Value {
        let (own, types) = (self.b.type_of(value), &mut self.b.module().types);
        let Some(count) = types.vector_len(shape).filter(|_| !types.is_vector(own)) else {
            return value;
        };
        let one = types.vector(own, 1);
        let (empty, first) = (self.b.poison(one), self.b.i32(0));
        let one = self.b.insert_element(empty, value, first);
        self.b.shuffle(one, one, &vec![0; count as usize])
    }

    fn advance(&mut self, gep: Inst, [_, ty]: [Type; 2]) -> Parts {
        let (id, base) = (self.b.id(), self.b.func().operands(gep)[0]);
        let [head, mut offset] = self.parts(base).map(|it| self.spread(it, ty));
        let module = &*self.b.module();
        for step in module.gep_steps(&module[id], gep).collect::<Vec<_>>() {
            let bytes = match step {
                GepStep::Bytes(bytes) => self.b.int(ty, bytes.into()),
                GepStep::Scaled(index, stride) => {
                    let index = self.spread(index, ty);
                    let is_narrow = self.pointer_bits(self.b.type_of(index)) < 32;
                    let op = if is_narrow { CastOp::SExt } else { CastOp::Trunc };
                    let (index, stride) =
                        (self.b.cast(op, index, ty), self.b.int(ty, stride.into()));
                    self.b.mul(index, stride)
                }
            };
            offset = self.b.add(offset, bytes);
        }
        [head, offset]
    }
}
