//! What a function is given: its arguments, and the ids and pointers of the dispatch.

use wavec_dag::{Flags, Known, Op, Place, Ty, Value};
use wavec_ir::{AddrSpace, CallingConv, FunctionFlags, Type};
use wavec_target::access::{Access, AddressSpace};
use wavec_target::inputs::{HIDDEN_PRIVATE_BASE, HIDDEN_SHARED_BASE};
use wavec_target::shader::Runtime;
use wavec_target::{PhysReg, abi};

use super::{Parts, Result, Translator, calls, memory};
use crate::{InitialRegisters, Inputs, KernelArguments};

/// The most kernel-argument bytes that are compiled.
const MAX_ARGUMENT_BYTES: u64 = 1 << 19;

#[derive(Default)]
pub(super) struct Entry {
    /// A kernel's initial registers, and where its hidden arguments start.
    kernel: Option<(InitialRegisters, u64)>,
    /// Where a result that does not fit the registers goes.
    pub result_address: Option<Value>,
    /// The target and arguments of a call that takes the place of the return.
    pub tail_call: Option<Vec<(Value, Place)>>,
}

fn argument_access(align_log2: u8) -> Access {
    Access { space: AddressSpace::Global, align_log2, invariant: true, ..Access::default() }
}

impl Translator<'_> {
    pub(super) fn receive_arguments(&mut self) -> Result<()> {
        let function = self.function;
        self.dag.interface.is_entry_point = function.is_entry_point();
        self.dag.interface.starts_with_quads =
            function.attrs.flags.contains(FunctionFlags::WHOLE_QUADS);
        self.dag.interface.gds_bytes = self.layout.gds.bytes;
        if function.is_variadic {
            return self.refuse("a variadic function");
        } else if function.is_shader() {
            return self.receive_shader_arguments();
        } else if !function.is_kernel() {
            return self.receive_call();
        }
        let inputs = self.layout.functions[self.id.index()].inputs;
        let arguments = KernelArguments::new(self.module, function, inputs);
        if arguments.bytes > MAX_ARGUMENT_BYTES {
            return self
                .refuse(format_args!("more than {MAX_ARGUMENT_BYTES} bytes of kernel arguments"));
        }
        let registers = InitialRegisters::new(inputs, &arguments, &self.subtarget);
        self.entry.kernel = Some((registers, arguments.hidden_offset));
        let segment = argument_access(4);
        for (index, (param, &(offset, size))) in
            function.params.iter().zip(&arguments.explicit).enumerate()
        {
            let start = self.dispatch_input(Inputs::KERNARG_POINTER);
            let address = self.advance(start, offset);
            let parts = match param.attrs.byref {
                Some(_) if self.element(param.ty)?.bits() == 64 => Parts::from_slice(&[address]),
                Some(_) => {
                    return self
                        .refuse("a `byref` kernel argument outside the constant address space");
                }
                None if size != 0 && offset + size <= u64::from(4 * registers.preloaded_dwords) => {
                    let (first, bytes) = (
                        registers.enabled.user_input_sgprs(),
                        self.module.types.store_size(param.ty),
                    );
                    self.preloaded(first, offset as u32, bytes as u32, param.ty)?
                }
                None => self.load_value(address, memory::at_offset(segment, offset), param.ty)?,
            };
            self.define(function.inst_count() + index, &parts);
        }
        Ok(())
    }

    /// Whether the function is given the ids and pointers of a kernel's dispatch.
    pub(super) fn has_dispatch(&self) -> bool {
        self.layout.runtime == Runtime::Hsa && self.function.convention != CallingConv::Graphics
    }

    /// What `reg` holds on entry.
    pub(super) fn input(&mut self, reg: PhysReg, dwords: u32) -> Value {
        let (place, inputs) = (Place::at(reg, dwords), &mut self.dag.interface.inputs);
        let index = inputs.iter().position(|&known| known == place).unwrap_or_else(|| {
            inputs.push(place);
            inputs.len() - 1
        });
        self.dag.input(index as u32, Ty::dwords(dwords), !reg.is_scalar())
    }

    /// A pointer, the dispatch id or a work-group id.
    pub(super) fn dispatch_input(&mut self, input: Inputs) -> Value {
        let dimension = Inputs::GROUPS.iter().position(|&group| group == input);
        if let Some(dimension) = dimension.filter(|_| self.subtarget.has_group_ids_in_ttmps()) {
            return self.group_id_from_trap_registers(dimension);
        }
        let sgpr = match self.entry.kernel {
            Some((_, offset)) if input == Inputs::HIDDEN_ARGUMENTS => {
                let start = self.dispatch_input(Inputs::KERNARG_POINTER);
                return self.advance(start, offset);
            }
            Some((registers, _)) => registers.place(input.in_descriptor(), &self.subtarget).index(),
            None => match calls::INPUT_SGPRS.iter().find(|(passed, _)| *passed == input) {
                Some(&(_, sgpr)) => sgpr.index(),
                None => return self.dag.constant(Ty::I64, 0),
            },
        };
        let value = self.input(PhysReg::sgpr(sgpr), if dimension.is_some() { 1 } else { 2 });
        if dimension.is_none() && input != Inputs::DISPATCH_ID {
            self.dag.assume(value, Known { zeros: 7, ones: 0 });
        }
        value
    }

    /// Nothing gives graphics code what older processors need for flat pointers to LDS and scratch.
    pub(super) fn has_flat_pointers_to(&self, space: AddrSpace) -> bool {
        self.has_dispatch()
            || match space {
                AddrSpace::LOCAL => self.subtarget.has_aperture_registers(),
                _ => self.subtarget.has_architected_scratch(),
            }
    }

    /// The high dword of the flat addresses of LDS or scratch.
    pub(super) fn aperture(&mut self, space: AddrSpace) -> Result<Value> {
        let (register, offset) = match space {
            AddrSpace::LOCAL => (PhysReg::SHARED_BASE, HIDDEN_SHARED_BASE),
            _ => (PhysReg::PRIVATE_BASE, HIDDEN_PRIVATE_BASE),
        };
        if !self.has_flat_pointers_to(space) {
            return self.refuse(format_args!(
                "a flat pointer to address space {} in graphics code",
                space.0
            ));
        } else if self.subtarget.has_aperture_registers() {
            let number = register.index().into();
            let base = self.dag.get_node(Op::Register, Ty::I64, &[], number, Flags::empty());
            return Ok(self.dag.extract(base, 1));
        }
        let hidden = self.dispatch_input(Inputs::HIDDEN_ARGUMENTS);
        let address = self.advance(hidden, offset.into());
        Ok(self.load_bytes(address, argument_access(2), 4)?[0])
    }

    /// An argument of `bytes` at `offset`, from the SGPRs that start with `first`.
    fn preloaded(&mut self, first: u32, offset: u32, bytes: u32, ty: Type) -> Result<Parts> {
        let sgpr = first + offset / 4;
        let mut dwords = match bytes {
            8 if sgpr.is_multiple_of(2) => {
                let pair = self.input(PhysReg::sgpr(sgpr), 2);
                self.dag.dwords(pair).into_iter().collect()
            }
            _ => (0..bytes.div_ceil(4))
                .map(|dword| self.input(PhysReg::sgpr(sgpr + dword), 1))
                .collect::<Parts>(),
        };
        dwords[0] = self.dag.lshr(dwords[0], 8 * (offset % 4));
        self.unpack(&dwords, ty)
    }

    fn group_id_from_trap_registers(&mut self, dimension: usize) -> Value {
        let register = PhysReg::ttmp(if dimension == 0 { 9 } else { 7 }).index();
        let value = self.dag.get_node(Op::Register, Ty::I32, &[], register.into(), Flags::empty());
        match dimension {
            0 => value,
            1 => self.dag.and(value, 0xffff),
            _ => self.dag.lshr(value, 16),
        }
    }

    /// The work-item ids, ten bits each.
    pub(super) fn packed_item_ids(&mut self) -> Value {
        if self.entry.kernel.is_none() {
            return self.input(abi::ITEM_IDS, 1);
        }
        let last = self.layout.functions[self.id.index()].inputs.last_item_dimension();
        let ids = self.input(PhysReg::vgpr(0), 1);
        if self.subtarget.has_packed_work_item_ids() {
            return ids;
        }
        (1..=last).fold(ids, |ids, dimension| {
            let id = self.input(PhysReg::vgpr(dimension), 1);
            let shifted = self.dag.shl(id, 10 * dimension);
            self.dag.or(ids, shifted)
        })
    }

    pub(super) fn item_id(&mut self, dimension: u32) -> Value {
        let (attributes, is_kernel) = (&self.function.attrs, self.entry.kernel.is_some());
        let size = match (attributes.reqd_work_group_size, attributes.flat_work_group_size) {
            (Some(sizes), _) if is_kernel => sizes[dimension as usize],
            (_, Some((_, most))) if is_kernel => most,
            _ => 1024,
        };
        let known = Known::at_most(u64::from(size.clamp(1, 1024)) - 1);
        let is_alone = self.layout.functions[self.id.index()].inputs.last_item_dimension() == 0;
        if is_kernel && size > 1 && (is_alone || !self.subtarget.has_packed_work_item_ids()) {
            let id = self.input(PhysReg::vgpr(dimension), 1);
            self.dag.assume(id, known);
            return id;
        }
        let ids = self.packed_item_ids();
        let shifted = self.dag.lshr(ids, 10 * dimension);
        self.dag.and(shifted, known.max())
    }
}
