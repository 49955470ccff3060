//! What a function is given: its arguments, and the ids and pointers of the dispatch.

use wavec_dag::{Flags, Known, Op, Place, Ty, Value};
use wavec_target::PhysReg;
use wavec_target::access::{Access, AddressSpace};

use super::{Parts, Result, Translator, calls, memory};
use crate::{Inputs, KernelArguments};

/// The most kernel-argument bytes that are compiled.
const MAX_ARGUMENT_BYTES: u64 = 1 << 19;

#[derive(Default)]
pub(super) struct Entry {
    /// What a kernel's descriptor enables, and where its hidden arguments start.
    kernel: Option<(wavec_target::inputs::Inputs, u64)>,
    /// Where a result that does not fit the registers goes.
    pub result_address: Option<Value>,
    /// The target and arguments of a call that takes the place of the return.
    pub tail_call: Option<Vec<(Value, Place)>>,
}

impl Translator<'_> {
    pub(super) fn receive_arguments(&mut self) -> Result<()> {
        let function = self.function;
        self.dag.interface.is_kernel = function.is_kernel();
        if function.is_variadic {
            return self.refuse("a variadic function");
        } else if !function.is_kernel() {
            return self.receive_call();
        }
        let inputs = self.layout.functions[self.id.index()].inputs;
        let arguments = KernelArguments::new(self.module, function, inputs);
        if arguments.bytes > MAX_ARGUMENT_BYTES {
            return self
                .refuse(format_args!("more than {MAX_ARGUMENT_BYTES} bytes of kernel arguments"));
        }
        self.entry.kernel =
            Some((inputs.enabled(&arguments, &self.dag.subtarget), arguments.hidden_offset));
        let segment = Access {
            space: AddressSpace::Global,
            align_log2: 4,
            invariant: true,
            ..Access::default()
        };
        for (index, (param, &(offset, _))) in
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
                None => self.load_value(address, memory::at_offset(segment, offset), param.ty)?,
            };
            self.define(function.inst_count() + index, &parts);
        }
        Ok(())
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
        if let Some(dimension) = dimension.filter(|_| self.dag.subtarget.has_group_ids_in_ttmps()) {
            return self.group_id_from_trap_registers(dimension);
        }
        let sgpr = match self.entry.kernel {
            Some((_, offset)) if input == Inputs::HIDDEN_ARGUMENTS => {
                let start = self.dispatch_input(Inputs::KERNARG_POINTER);
                return self.advance(start, offset);
            }
            Some((enabled, _)) => {
                enabled.register(input.in_descriptor(), 0, &self.dag.subtarget).index()
            }
            None => match calls::INPUT_SGPRS.iter().find(|(passed, _)| *passed == input) {
                Some(&(_, sgpr)) => sgpr,
                None => return self.dag.constant(Ty::I64, 0),
            },
        };
        let value = self.input(PhysReg::sgpr(sgpr), if dimension.is_some() { 1 } else { 2 });
        if dimension.is_none() && input != Inputs::DISPATCH_ID {
            self.dag.assume(value, Known { zeros: 7, ones: 0 });
        }
        value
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
            return self.input(calls::ITEM_IDS, 1);
        }
        let last = self.layout.functions[self.id.index()].inputs.last_item_dimension();
        let ids = self.input(PhysReg::vgpr(0), 1);
        if self.dag.subtarget.has_packed_work_item_ids() {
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
        if is_kernel && size > 1 && (is_alone || !self.dag.subtarget.has_packed_work_item_ids()) {
            let id = self.input(PhysReg::vgpr(dimension), 1);
            self.dag.assume(id, known);
            return id;
        }
        let ids = self.packed_item_ids();
        let shifted = self.dag.lshr(ids, 10 * dimension);
        self.dag.and(shifted, known.max())
    }
}
