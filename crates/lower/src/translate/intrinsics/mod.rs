//! Intrinsics, a file for each family. A family answers `None` for what is not its own.

mod buffers;
mod cdna;
mod floats;
mod hardware;
mod integers;
mod lanes;
mod system;

use wavec_dag::{Machine, Op, Ty, Value};
use wavec_ir::{self as ir, Inst, Intrinsic};
use wavec_target::access::AddressSpace;

use super::{Parts, Result, Translator};

/// One call of an intrinsic.
#[derive(Clone, Copy)]
struct Call<'a> {
    inst: Inst,
    intrinsic: Intrinsic,
    args: &'a [ir::Value],
    ty: ir::Type,
}

impl<'a> Translator<'a> {
    pub(super) fn intrinsic(&mut self, inst: Inst, intrinsic: Intrinsic) -> Result<Parts> {
        let call = Call {
            inst,
            intrinsic,
            args: self.function.operands(inst),
            ty: self.function[inst].ty,
        };
        let families = [
            Self::float_intrinsic,
            Self::system_intrinsic,
            Self::integer_intrinsic,
            Self::lane_intrinsic,
            Self::buffer_intrinsic,
            Self::hardware_intrinsic,
            Self::cdna_intrinsic,
        ];
        for family in families {
            if let Some(parts) = family(self, call)? {
                return Ok(parts);
            }
        }
        self.refuse_call(call)
    }

    fn name(&self, call: Call) -> &'a str {
        self.module.intrinsic_name(&self.function[call.inst])
    }

    fn refuse_call<T>(&self, call: Call) -> Result<T> {
        self.refuse(format_args!("`llvm.{}` on {}", self.name(call), self.dag.subtarget.name()))
    }

    /// An argument that the signature requires to be a constant.
    fn immediate(&self, call: Call, index: usize) -> Result<u64> {
        let constant = call.args.get(index).and_then(|&arg| self.module.const_u64(arg));
        constant.map_or_else(|| self.refuse_call(call), Ok)
    }

    /// A machine node for `call`, which is refused if the processor lacks the instruction or the
    /// operands do not fit it.
    fn machine(
        &mut self,
        call: Call,
        machine: impl Into<Machine>,
        ty: Ty,
        args: &[Value],
    ) -> Result<Value> {
        let (machine, subtarget): (Machine, _) = (machine.into(), &self.dag.subtarget);
        let info = machine.opcode.info();
        let fits = |slot: &wavec_target::OperandInfo, ty: Ty| {
            ty == Ty::I1 || slot.bytes(subtarget).div_ceil(4) == ty.dword_count()
        };
        let sources = args.iter().skip(machine.keeps_old_value.into());
        if !machine.opcode.is_available(subtarget)
            || sources.len() < info.srcs().len()
            || !info.srcs().iter().zip(sources).all(|(slot, &arg)| fits(slot, self.dag.ty(arg)))
            || !info.defs().first().is_none_or(|slot| fits(slot, ty))
        {
            return self.refuse_call(call);
        }
        if !call.intrinsic.has_side_effects() {
            let op = if call.intrinsic.is_convergent() { Op::Convergent } else { Op::Machine };
            return Ok(self.dag.machine_node(op, ty, args, machine));
        }
        Ok(self.chains.write(self.dag, AddressSpace::Flat, |dag, chain| {
            let args: Parts = [chain].iter().chain(args).copied().collect();
            dag.machine_node(Op::Effect, ty, &args, machine)
        }))
    }

    /// One instruction on the given arguments, each as a tuple, whose result is the call's.
    fn instruction(
        &mut self,
        call: Call,
        machine: impl Into<Machine>,
        indices: &[usize],
    ) -> Result<Parts> {
        let mut args = Parts::new();
        for &index in indices {
            args.push(match call.args.get(index) {
                Some(&arg) if self.type_of(arg) == ir::Type::I1 => self.scalar(arg)?,
                Some(&arg) => self.packed(arg)?,
                None => return self.refuse_call(call),
            });
        }
        if call.ty == ir::Type::VOID {
            return self.machine(call, machine, Ty::TOKEN, &args).map(|_| Parts::new());
        }
        let result = self.machine(call, machine, self.tuple_type(call.ty)?, &args)?;
        self.unpacked(result, call.ty)
    }
}
