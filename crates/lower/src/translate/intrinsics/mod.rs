//! Intrinsics, a file for each family. A family answers `None` for what is not its own.

mod buffers;
mod floats;
mod hardware;
mod images;
mod integers;
mod lanes;
mod loads;
mod matrix;
mod narrow_floats;
mod reductions;
mod shaders;
mod system;
mod texels;

use wavec_dag::{Divergence, Machine, Op, Ty, Value};
use wavec_ir::{self as ir, Inst, Intrinsic};
use wavec_target::access::AddressSpace;
use wavec_target::{Modifiers, Opcode};

use super::{Parts, Result, Translator};

/// One call of an intrinsic.
#[derive(Clone, Copy)]
struct Call<'a> {
    inst: Inst,
    intrinsic: Intrinsic,
    args: &'a [ir::Value],
    ty: ir::Type,
}

fn with(opcode: Opcode, modifiers: Modifiers) -> Machine {
    Machine { modifiers, ..opcode.into() }
}

/// An instruction whose result differs between lanes, whatever its operands.
fn across(opcode: Opcode, modifiers: Modifiers) -> Machine {
    Machine { divergence: Divergence::Always, ..with(opcode, modifiers) }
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
            Self::matrix_intrinsic,
            Self::narrow_float_intrinsic,
            Self::load_intrinsic,
            Self::image_intrinsic,
            Self::shader_intrinsic,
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
        self.refuse(format_args!("`llvm.{}` on {}", self.name(call), self.subtarget.name()))
    }

    /// The processor's instruction whose mnemonic is `prefix` and then `words`.
    fn spelled<'w>(
        &self,
        call: Call,
        prefix: &str,
        words: impl Iterator<Item = &'w str>,
    ) -> Result<Opcode> {
        let name = words.fold(prefix.to_owned(), |name, word| name + "_" + word);
        let found = Opcode::spelled(&name).find(|opcode| opcode.is_available(&self.subtarget));
        found.map_or_else(|| self.refuse_call(call), Ok)
    }

    /// The instruction that the intrinsic is named after: `amdgcn.s.dcache.wb` after `s_dcache_wb`,
    /// and `amdgcn.prng.b32` after `v_prng_b32`.
    fn namesake(&self, call: Call) -> Result<Opcode> {
        let mut words = self.name(call).split('.').skip(1).peekable();
        let prefix = words.next_if(|&word| matches!(word, "s" | "ds" | "buffer")).unwrap_or("v");
        self.spelled(call, prefix, words)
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
        let (machine, subtarget): (Machine, _) = (machine.into(), &self.subtarget);
        let info = machine.opcode.info();
        let fits = |bytes: u32, ty: Ty| ty == Ty::I1 || bytes.div_ceil(4) == ty.dword_count();
        let sources = &args[machine.keeps_old_value.into()..];
        let source_fits = |index| {
            fits(info.src_bytes(index, &machine.modifiers, subtarget), self.dag.ty(sources[index]))
        };
        if !machine.opcode.is_available(subtarget)
            || sources.len() < info.srcs().len()
            || !(0..info.srcs().len()).all(source_fits)
            || !info.defs().first().is_none_or(|slot| fits(slot.bytes(subtarget), ty))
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
