//! LLVM's calling convention for amdgcn, from both sides.
//!
//! Arguments are split into dwords, which fill v0 to v30 and then the stack; `inreg` ones fill SGPRs
//! first. A result comes back in v0 to v31, or through a hidden pointer if it is larger.

use smallvec::smallvec;
use wavec_dag::{Flags, Op, Place, Site, Ty, Value};
use wavec_ir::{self as ir, Align, CallId, CallingConv, Inst, ParamAttrs, ParamFlags, Type};
use wavec_target::abi::{self, ITEM_IDS, RESULT_DWORDS, RETURN_ADDRESS, TAIL_TARGET};
use wavec_target::access::{Access, AddressSpace};
use wavec_target::{Bank, PhysReg, Subtarget};

use super::{Parts, Result, Translator, memory};
use crate::Inputs;

pub(super) const INPUT_SGPRS: [(Inputs, PhysReg); 7] = [
    (Inputs::DISPATCH_POINTER, abi::DISPATCH_POINTER),
    (Inputs::QUEUE_POINTER, abi::QUEUE_POINTER),
    (Inputs::HIDDEN_ARGUMENTS, abi::HIDDEN_ARGUMENTS),
    (Inputs::DISPATCH_ID, abi::DISPATCH_ID),
    (Inputs::GROUP_X, abi::GROUP_IDS[0]),
    (Inputs::GROUP_Y, abi::GROUP_IDS[1]),
    (Inputs::GROUP_Z, abi::GROUP_IDS[2]),
];
const ANY_POINTER: Place = Place { bank: Bank::Scalar, dwords: 2, reg: None };

fn stack(align_log2: u32) -> Access {
    Access { space: AddressSpace::Scratch, align_log2: align_log2 as u8, ..Access::default() }
}

enum Slot {
    Register(PhysReg),
    Stack(u64),
}

/// Hands out the places of argument dwords in order.
#[derive(Default)]
struct Slots {
    sgprs: u32,
    vgprs: u32,
    stack_bytes: u64,
    is_graphics: bool,
}

impl Slots {
    fn new(convention: CallingConv) -> Self {
        Slots { is_graphics: convention == CallingConv::Graphics, ..Slots::default() }
    }

    /// The most dwords that come back in registers.
    fn result_dwords(&self) -> u32 {
        if self.is_graphics { wavec_target::shader::MOST_VGPRS } else { RESULT_DWORDS }
    }

    fn next(&mut self, attributes: &ParamAttrs, subtarget: &Subtarget) -> Slot {
        let (scalar, vector) = match self.is_graphics {
            true => (
                abi::GRAPHICS_SGPRS.map(PhysReg::sgpr).nth(self.sgprs as usize),
                abi::GRAPHICS_VGPRS.map(PhysReg::vgpr).nth(self.vgprs as usize),
            ),
            false => {
                (abi::scalar_argument(self.sgprs, subtarget), abi::vector_argument(self.vgprs))
            }
        };
        if let Some(reg) = scalar.filter(|_| attributes.flags.contains(ParamFlags::INREG)) {
            self.sgprs += 1;
            Slot::Register(reg)
        } else if let Some(reg) = vector {
            self.vgprs += 1;
            Slot::Register(reg)
        } else {
            Slot::Stack(self.reserve(4, Align::ONE))
        }
    }

    /// `amdgpu_gfx` has no register for a bit.
    fn of_argument(
        &mut self,
        scalar: Type,
        attributes: &ParamAttrs,
        subtarget: &Subtarget,
    ) -> Slot {
        match self.is_graphics && scalar == Type::I1 {
            true => Slot::Stack(self.reserve(4, Align::ONE)),
            false => self.next(attributes, subtarget),
        }
    }

    fn reserve(&mut self, bytes: u64, align: Align) -> u64 {
        let start = align.max(Align::new(4)).round_up(self.stack_bytes);
        self.stack_bytes = start.saturating_add(bytes);
        start
    }
}

impl Translator<'_> {
    /// Whether a member's elements each have dwords of their own. Only halves share.
    fn passes_apart(&self, member: Type) -> bool {
        let types = &self.module.types;
        !(self.is_packed(member)
            && types.bits(types.scalar(member)) == 16
            && types.bits(member) > 16)
    }

    pub(super) fn dword_count(&self, ty: Type) -> Result<u32> {
        self.members(ty)?.iter().try_fold(0, |sum, &(member, _)| {
            let apart = self.element(member)?.bits().div_ceil(32) * self.part_count(member) as u32;
            Ok(sum
                + if self.passes_apart(member) {
                    apart
                } else {
                    self.module.types.bits(member).div_ceil(32)
                })
        })
    }

    pub(super) fn dwords_to_pass(
        &mut self,
        parts: &[Value],
        ty: Type,
        attributes: &ParamAttrs,
    ) -> Result<Parts> {
        let signed = attributes.flags.contains(ParamFlags::SIGNEXT);
        let extends = signed || attributes.flags.contains(ParamFlags::ZEROEXT);
        let mut dwords = Parts::new();
        for (member, _, parts) in self.split_members(ty, parts)? {
            if !self.passes_apart(member) {
                dwords.extend(self.pack(parts, member)?);
                continue;
            }
            let (bits, scalar) = (self.element(member)?.bits(), self.module.types.scalar(member));
            for &part in parts {
                match extends && bits < 32 {
                    true => dwords.push(self.resize(part, bits, 32, signed)),
                    false => dwords.extend(self.pack(&[part], scalar)?),
                }
            }
        }
        Ok(dwords)
    }

    pub(super) fn passed_value(&mut self, mut dwords: &[Value], ty: Type) -> Result<Parts> {
        let mut parts = Parts::new();
        for (member, _) in self.members(ty)? {
            let (unit, count) = match self.passes_apart(member) {
                true => (self.module.types.scalar(member), self.part_count(member)),
                false => (member, 1),
            };
            for _ in 0..count {
                parts.extend(self.unpack(dwords, unit)?);
                dwords = &dwords[self.module.types.bits(unit).div_ceil(32) as usize..];
            }
        }
        Ok(parts)
    }

    fn byval_layout(&self, ty: Type, attributes: &ParamAttrs) -> Result<(u64, Align)> {
        let (bytes, align) = (
            self.module.types.alloc_size(ty),
            attributes.align.unwrap_or(self.module.types.align(ty)),
        );
        if bytes > 1 << 16 || align.bytes() > 1 << 16 {
            return self.refuse("a `byval` argument whose size or alignment is over 64 KiB");
        }
        Ok((bytes, align))
    }

    pub(super) fn receive_call(&mut self) -> Result<()> {
        let (function, mut slots) = (self.function, Slots::new(self.function.convention));
        self.dag.interface.conventions.is_graphics = slots.is_graphics;
        if self.dword_count(function.result)? > slots.result_dwords() {
            slots.next(&ParamAttrs::default(), &self.subtarget);
            self.entry.result_address = Some(self.input(abi::RESULT_ADDRESS, 1));
        }
        for (index, param) in function.params.iter().enumerate() {
            let mut dwords = Parts::new();
            if let Some(ty) = param.attrs.byval {
                let (bytes, align) = self.byval_layout(ty, &param.attrs)?;
                dwords.push(self.frame_address(slots.reserve(bytes, align)));
                if param.ty != Type::PRIVATE_PTR {
                    return self.refuse("a `byval` argument outside the private address space");
                }
            }
            for _ in dwords.len() as u32..self.dword_count(param.ty)? {
                let dword = match slots.of_argument(
                    self.module.types.scalar(param.ty),
                    &param.attrs,
                    &self.subtarget,
                ) {
                    Slot::Register(reg) => self.input(reg, 1),
                    Slot::Stack(offset) => {
                        let address = self.frame_address(offset);
                        self.load_bytes(address, stack(2), 4)?[0]
                    }
                };
                let is_uniform = param.attrs.flags.contains(ParamFlags::INREG);
                let spilt = is_uniform && self.dag.is_divergent(dword);
                dwords.push(if spilt {
                    self.dag.make(Op::ReadFirstLane, Ty::I32, dword)
                } else {
                    dword
                });
            }
            let parts = self.passed_value(&dwords, param.ty)?;
            self.define(function.inst_count() + index, &parts);
        }
        self.frame_slot(slots.stack_bytes, Align::ONE)?;
        self.realign_arguments()
    }

    /// The stack is only aligned to 16 bytes, so a `byval` argument that asks for more is copied.
    fn realign_arguments(&mut self) -> Result<()> {
        for (index, param) in self.function.params.iter().enumerate() {
            let Some(ty) = param.attrs.byval else { continue };
            let (bytes, align) = self.byval_layout(ty, &param.attrs)?;
            if align.bytes() > super::addresses::STACK_ALIGN {
                let (passed, own) =
                    (self.scalar(ir::Value::arg(index))?, self.frame_slot(bytes, align)?);
                for offset in (0..bytes).step_by(16) {
                    let [from, to] = [passed, own].map(|it| self.advance(it, offset));
                    let size = (bytes - offset).min(16) as u32;
                    let dwords = self.load_bytes(from, stack(4), size)?;
                    self.store_bytes(to, stack(4), &dwords, size)?;
                }
                self.define(self.function.inst_count() + index, &[own]);
            }
        }
        Ok(())
    }

    pub(super) fn return_values(&mut self, result: Option<ir::Value>) -> Result<Parts> {
        if self.function.is_entry_point() {
            return result.map_or(Ok(Parts::new()), |result| self.shader_results(result));
        }
        if let Some(passed) = self.entry.tail_call.take() {
            self.dag.interface.outputs = passed.iter().map(|it| it.1).collect();
            return Ok(passed.iter().map(|it| it.0).collect());
        }
        let mut values: Parts = smallvec![self.input(RETURN_ADDRESS, 2)];
        if let Some(result) = result {
            let (parts, ty) = (self.get(result)?, self.function.result);
            match self.entry.result_address {
                Some(address) => self.store_value(address, stack(2), &parts, ty)?,
                None => {
                    values.extend(self.dwords_to_pass(&parts, ty, &self.function.result_attrs)?)
                }
            }
        }
        let registers =
            (0..values.len() as u32 - 1).map(|index| Place::at(PhysReg::vgpr(index), 1));
        self.dag.interface.outputs =
            [Place::at(RETURN_ADDRESS, 2)].into_iter().chain(registers).collect();
        Ok(values)
    }

    pub(super) fn call(&mut self, inst: Inst, site: CallId) -> Result<Parts> {
        let (ty, operands) = (self.function[inst].ty, self.function.operands(inst));
        let callee = self.module.as_function(operands[0]);
        let mut passed = vec![(self.scalar(operands[0])?, ANY_POINTER)];
        let inputs = match callee {
            Some(id) if !crate::module::is_outside(self.module, id) => {
                self.layout.functions[id.index()].inputs
            }
            _ if self.layout.functions[self.id.index()].calls_outside => Inputs::FOR_ANY_CALLEE,
            _ => self.layout.indirect_inputs,
        };
        let convention = callee
            .map_or(self.function.calls[site.index()].convention, |id| self.module[id].convention);
        let (mut slots, mut result_dwords, mut result_address) =
            (Slots::new(convention), self.dword_count(ty)?, None);
        let conventions = &mut self.dag.interface.conventions;
        conventions.calls_graphics |= slots.is_graphics;
        conventions.calls_others |= !slots.is_graphics;
        let keeps_same_registers = conventions.is_graphics == slots.is_graphics;
        if !slots.is_graphics && self.has_dispatch() {
            self.pass_inputs(inputs, &mut passed);
        }
        if result_dwords > slots.result_dwords() {
            let address = self.frame_slot(self.module.types.alloc_size(ty), Align::new(4))?;
            self.pass(address, slots.next(&ParamAttrs::default(), &self.subtarget), &mut passed)?;
            (result_dwords, result_address) = (0, Some(address));
        }
        for (index, &argument) in operands[1..].iter().enumerate() {
            // The callee's own attributes say where it looks, whatever the call repeats of them.
            let declared =
                callee.and_then(|id| self.module[id].params.get(index)).map(|param| &param.attrs);
            let attributes = declared.unwrap_or(&self.function.calls[site.index()].args[index]);
            if let Some(ty) = attributes.byval {
                let (bytes, align) = self.byval_layout(ty, attributes)?;
                let (source, access) = (
                    self.scalar(argument)?,
                    self.access(argument, ir::MemAccess::aligned(align), true)?,
                );
                let start = slots.reserve(bytes, align);
                for offset in (0..bytes).step_by(16) {
                    let (size, from) =
                        ((bytes - offset).min(16) as u32, self.advance(source, offset));
                    let dwords = self.load_bytes(from, memory::at_offset(access, offset), size)?;
                    self.store_argument(start + offset, &dwords, size)?;
                }
                continue;
            }
            let parts = self.get(argument)?;
            for dword in self.dwords_to_pass(&parts, self.type_of(argument), attributes)? {
                let scalar = self.module.types.scalar(self.type_of(argument));
                self.pass(
                    dword,
                    slots.of_argument(scalar, attributes, &self.subtarget),
                    &mut passed,
                )?;
            }
        }
        let fits_registers = slots.stack_bytes == 0 && slots.sgprs == 0 && result_address.is_none();
        // A graphics function must restore the register that a tail call jumps through.
        if fits_registers
            && keeps_same_registers
            && !slots.is_graphics
            && self.is_last_before_return(inst, site)
        {
            passed[0].1 = Place::at(TAIL_TARGET, 2);
            passed.push((self.input(RETURN_ADDRESS, 2), Place::at(RETURN_ADDRESS, 2)));
            self.entry.tail_call = Some(passed);
            return self.filled(ty, |this, ty| this.dag.undef(ty));
        }
        let results = (0..result_dwords).map(|index| Place::at(PhysReg::vgpr(index), 1)).collect();
        let call = self.site(Op::Call, &passed, results, Vec::new(), 0);
        if let Some(address) = result_address {
            return self.load_value(address, stack(2), ty);
        }
        let dwords: Parts =
            (0..result_dwords).map(|index| self.dag.result(call, index, Ty::I32, true)).collect();
        self.passed_value(&dwords, ty)
    }

    /// Whether a call can be a jump, from which the callee returns to this function's caller.
    fn is_last_before_return(&self, call: Inst, site: CallId) -> bool {
        let (function, site) = (self.function, &self.function.calls[site.index()]);
        let [.., before, last] = *function.insts(function[call].block) else { return false };
        let extension = |attributes: &ParamAttrs| {
            attributes.flags & (ParamFlags::ZEROEXT | ParamFlags::SIGNEXT)
        };
        site.tail
            && !function.is_entry_point()
            && (before, function[last].op) == (call, ir::Op::Ret)
            && function.operands(last).iter().all(|&result| result == call.into())
            && extension(&site.result) == extension(&function.result_attrs)
            && !self.uniformity.is_divergent(function.operands(call)[0])
    }

    fn pass_inputs(&mut self, inputs: Inputs, passed: &mut Vec<(Value, Place)>) {
        let in_trap_registers = self.subtarget.has_group_ids_in_ttmps();
        for (input, sgpr) in INPUT_SGPRS.into_iter().filter(|&(input, _)| inputs.contains(input)) {
            if !(in_trap_registers && Inputs::GROUPS.contains(&input)) {
                let value = self.dispatch_input(input);
                passed.push((value, Place::at(sgpr, self.dag.ty(value).dword_count())));
            }
        }
        if Inputs::ITEMS.iter().any(|&item| inputs.contains(item)) {
            passed.push((self.packed_item_ids(), Place::at(ITEM_IDS, 1)));
        }
    }

    fn pass(&mut self, dword: Value, slot: Slot, passed: &mut Vec<(Value, Place)>) -> Result<()> {
        match slot {
            Slot::Register(reg) => passed.push((dword, Place::at(reg, 1))),
            Slot::Stack(offset) => self.store_argument(offset, &[dword], 4)?,
        }
        Ok(())
    }

    fn store_argument(&mut self, offset: u64, dwords: &[Value], bytes: u32) -> Result<()> {
        let top = self.stack_top();
        let address = self.advance(top, offset);
        self.store_bytes(address, memory::at_offset(stack(4), offset), dwords, bytes)
    }

    /// A `Call` or `Asm` node.
    pub(super) fn site(
        &mut self,
        op: Op,
        passed: &[(Value, Place)],
        results: Vec<Place>,
        ties: Vec<(usize, usize)>,
        text: u32,
    ) -> Value {
        let sites = &mut self.dag.interface.sites;
        sites.push(Site { operands: passed.iter().map(|it| it.1).collect(), results, text, ties });
        let index = sites.len() as u64 - 1;
        self.chains.write(self.dag, AddressSpace::Flat, |dag, chain| {
            let args: Parts = [chain].into_iter().chain(passed.iter().map(|it| it.0)).collect();
            dag.get_node(op, Ty::TOKEN, &args, index, Flags::empty())
        })
    }
}
