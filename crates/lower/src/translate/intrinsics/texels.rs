//! The data of the instructions that convert between a format in memory and channels in registers.

use wavec_dag::{Machine, Op, Ty, Value};
use wavec_ir::{self as ir, Type};

use super::Call;
use crate::translate::{Parts, Result, Translator};

/// How a value lies in channels.
#[derive(Clone, Copy)]
pub(super) struct Texel {
    pub ty: Type,
    pub channels: u32,
    /// The channels have 16 bits.
    pub is_narrow: bool,
    /// A dword of status follows them.
    pub has_status: bool,
}

impl Translator<'_> {
    /// `ty` is a scalar or vector, or a structure of one and a status.
    pub(super) fn texel(&self, call: Call, ty: Type) -> Result<Texel> {
        let (ty, has_status) = match self.members(ty)?[..] {
            [(only, _)] => (only, false),
            [(data, _), (Type::I32, _)] if self.subtarget.has_fetch_status() => (data, true),
            _ => return self.refuse_call(call),
        };
        let (is_narrow, bits) = (self.element(ty)?.bits() == 16, self.module.types.bits(ty));
        let size = if is_narrow { 16 } else { 32 };
        if !bits.is_multiple_of(size) || bits > 4 * size {
            return self.refuse_call(call);
        }
        Ok(Texel { ty, channels: bits / size, is_narrow, has_status })
    }

    fn shares_dwords(&self, texel: Texel) -> bool {
        texel.is_narrow && self.subtarget.packs_d16()
    }

    /// The dwords that `channels` of the texel take, without a status.
    pub(super) fn texel_dwords(&self, texel: Texel, channels: u32) -> u32 {
        if self.shares_dwords(texel) { channels.div_ceil(2) } else { channels }
    }

    /// The tuple that a store of `channels` takes.
    pub(super) fn texel_to_store(
        &mut self,
        value: ir::Value,
        texel: Texel,
        channels: u32,
    ) -> Result<Value> {
        let mut dwords = self.get(value)?;
        if !texel.is_narrow || self.shares_dwords(texel) {
            dwords = self.pack(&dwords, texel.ty)?;
        }
        dwords.resize(self.texel_dwords(texel, channels) as usize, self.dag.undef(Ty::I32));
        Ok(self.dag.build(&dwords))
    }

    /// What the result of a load starts as. One that fails writes only its status.
    pub(super) fn before_load(&mut self, texel: Texel, ty: Ty) -> Value {
        if !texel.has_status {
            return self.dag.undef(Ty::I32);
        }
        let zeros = Parts::from_elem(self.dag.i32(0), ty.dword_count() as usize);
        self.dag.build(&zeros)
    }

    /// The value of a load's tuple. The channels that it lacks are undefined.
    pub(super) fn loaded_texel(&mut self, tuple: Value, texel: Texel) -> Result<Parts> {
        let mut dwords = self.dag.dwords(tuple);
        let status = texel.has_status.then(|| dwords.pop()).flatten();
        dwords.resize(self.texel_dwords(texel, texel.channels) as usize, self.dag.undef(Ty::I32));
        if !texel.is_narrow || self.shares_dwords(texel) {
            dwords = self.unpack(&dwords, texel.ty)?;
        }
        dwords.extend(status);
        Ok(dwords)
    }

    /// The node of an instruction with an access, in its place among the others.
    pub(super) fn described_access(
        &mut self,
        call: Call,
        machine: Machine,
        ty: Ty,
        operands: &[Value],
    ) -> Result<Value> {
        let Some(access) = machine.access.filter(|_| machine.opcode.is_available(&self.subtarget))
        else {
            return self.refuse_call(call);
        };
        let is_fetch = !call.intrinsic.has_side_effects() && access.is_simple();
        let make = |dag: &mut wavec_dag::Dag, chain| {
            let args: Parts = [chain].iter().chain(operands).copied().collect();
            dag.machine_node(if is_fetch { Op::Fetch } else { Op::Effect }, ty, &args, machine)
        };
        Ok(match is_fetch {
            true => self.chains.read(self.dag, access, make),
            false if access.is_simple() => self.chains.write(self.dag, access.space, make),
            false => self.chains.write(self.dag, wavec_target::access::AddressSpace::Flat, make),
        })
    }
}
