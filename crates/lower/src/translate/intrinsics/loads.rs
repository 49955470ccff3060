//! Loads into LDS, loads that transpose, and the LDS counters.

use wavec_dag::{Machine, Op, Ty};
use wavec_ir::Intrinsic::*;
use wavec_ir::{AddrSpace, Type};
use wavec_target::access::{Access, AddressSpace};
use wavec_target::{Cache, Format, Modifiers, Opcode, Switches, op};

use super::{Call, across, with};
use crate::translate::{Parts, Result, Translator};

impl Translator<'_> {
    pub(super) fn load_intrinsic(&mut self, call: Call) -> Result<Option<Parts>> {
        Ok(Some(match call.intrinsic {
            GlobalLoadLds | GlobalLoadAsyncLds | LoadToLds => self.load_to_lds(call, &[0], 3)?,
            RawPtrBufferLoadLds | RawPtrBufferLoadAsyncLds | RawBufferLoadLds => {
                self.load_to_lds(call, &[0, 3, 4], 5)?
            }
            StructPtrBufferLoadLds | StructBufferLoadLds => {
                self.load_to_lds(call, &[0, 3, 4, 5], 6)?
            }
            Asyncmark => self.instruction(call, op::P_ASYNC_MARK, &[])?,
            WaitAsyncmark => {
                let outstanding = Modifiers::with_imm(self.immediate(call, 0)? as u16);
                self.instruction(call, with(op::P_ASYNC_WAIT, outstanding), &[])?
            }
            DsReadTr4B64 | DsReadTr6B96 | DsReadTr8B64 | DsReadTr16B64 => {
                self.transposing_load(call)?
            }
            GlobalLoadTrB64 => self.transposing_global_load(call, op::GLOBAL_LOAD_TR_B64)?,
            GlobalLoadTrB128 => self.transposing_global_load(call, op::GLOBAL_LOAD_TR_B128)?,
            DsAppend | DsConsume => {
                let switches = match self.type_of(call.args[0]).addr_space() {
                    Some(AddrSpace::LOCAL) => Switches::empty(),
                    Some(AddrSpace::REGION) if self.subtarget.has_gds() => Switches::GDS,
                    _ => return self.refuse_call(call),
                };
                let opcode =
                    if call.intrinsic == DsAppend { op::DS_APPEND } else { op::DS_CONSUME };
                self.instruction(
                    call,
                    across(opcode, Modifiers { switches, ..Modifiers::default() }),
                    &[0],
                )?
            }
            _ => return Ok(None),
        }))
    }

    /// A node whose operands are the arguments at `address`, then the place in LDS. The offset is
    /// argument `offset_at`, and the cache policy follows it.
    fn load_to_lds(&mut self, call: Call, address: &[usize], offset_at: usize) -> Result<Parts> {
        let (subtarget, is_buffer) = (self.subtarget, address.len() > 1);
        let candidates = match self.immediate(call, 2)? {
            1 => [op::BUFFER_LOAD_U8, op::GLOBAL_LOAD_LDS_UBYTE, op::GLOBAL_LOAD_U8],
            2 => [op::BUFFER_LOAD_U16, op::GLOBAL_LOAD_LDS_USHORT, op::GLOBAL_LOAD_U16],
            4 => [op::BUFFER_LOAD_B32, op::GLOBAL_LOAD_LDS_DWORD, op::GLOBAL_LOAD_B32],
            12 if op::GLOBAL_LOAD_LDS_DWORDX3.is_available(&subtarget) => {
                [op::BUFFER_LOAD_B96, op::GLOBAL_LOAD_LDS_DWORDX3, op::GLOBAL_LOAD_B96]
            }
            16 if op::GLOBAL_LOAD_LDS_DWORDX4.is_available(&subtarget) => {
                [op::BUFFER_LOAD_B128, op::GLOBAL_LOAD_LDS_DWORDX4, op::GLOBAL_LOAD_B128]
            }
            _ => return self.refuse_call(call),
        };
        let opcode = candidates
            [if is_buffer { 0 } else { 2 - usize::from(candidates[1].is_available(&subtarget)) }];
        let (offset, policy) =
            (self.immediate(call, offset_at)? as i32, self.immediate(call, offset_at + 1)?);
        let is_global = is_buffer || self.type_of(call.args[0]) == Type::GLOBAL_PTR;
        let fits = subtarget.offset_range(opcode.info().format).contains(&offset);
        if !subtarget.has_loads_to_lds() || !is_global || !fits {
            return self.refuse_call(call);
        }
        let mut modifiers = Modifiers {
            offset,
            cache: Cache((policy & self.encoded_policy_bits()) as u8),
            ..Modifiers::default()
        };
        modifiers.switches.set(Switches::LDS, !opcode.info().defs().is_empty());
        let mut operands: Parts = address
            .iter()
            .chain(&[1])
            .map(|&index| self.packed(call.args[index]))
            .collect::<Result<_>>()?;
        if let [_, index, offset, _, _] = operands[..] {
            operands[1] = self.dag.pair(index, offset);
            operands.remove(2);
        }
        let access = Access {
            class: self.access(call.args[1], Default::default(), false)?.class,
            unawaited: matches!(call.intrinsic, GlobalLoadAsyncLds | RawPtrBufferLoadAsyncLds),
            space: AddressSpace::Lds,
            ..Access::default()
        };
        let machine = Machine { access: Some(access), ..with(opcode, modifiers) };
        self.chains.write(self.dag, AddressSpace::Flat, |dag, chain| {
            let args: Parts = [chain].into_iter().chain(operands).collect();
            dag.machine_node(Op::Effect, Ty::TOKEN, &args, machine)
        });
        Ok(Parts::new())
    }

    /// `llvm.amdgcn.ds.read.trBITS.SIZE` is `ds_read_SIZE_tr_bBITS`.
    fn transposing_load(&mut self, call: Call) -> Result<Parts> {
        let mut words = self.name(call).trim_start_matches("amdgcn.ds.read.tr").split('.');
        let (bits, size) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let (subtarget, ty) = (self.subtarget, self.tuple_type(call.ty)?);
        let fits = |opcode: &Opcode| {
            opcode.is_available(&subtarget)
                && opcode.info().defs()[0].bytes(&subtarget) == 4 * ty.dword_count()
        };
        let opcode = Opcode::from_name(&format!("ds_read_{size}_tr_b{bits}")).filter(fits);
        let (Some(opcode), &[pointer]) = (opcode, call.args) else { return self.refuse_call(call) };
        let address = self.scalar(pointer)?;
        let (base, offset) = self.dag.split_offset(address);
        let offset = i32::try_from(offset)
            .ok()
            .filter(|offset| subtarget.offset_range(Format::Ds).contains(offset));
        let (base, offset) = base.zip(offset).unwrap_or((address, 0));
        let access = self.access_of(call.inst, pointer, Default::default(), true)?;
        let machine =
            Machine { access: Some(access), ..across(opcode, Modifiers::with_offset(offset)) };
        let result = self.chains.write(self.dag, AddressSpace::Lds, |dag, chain| {
            dag.machine_node(Op::Effect, ty, &[chain, base], machine)
        });
        self.unpacked(result, call.ty)
    }

    fn transposing_global_load(&mut self, call: Call, opcode: Opcode) -> Result<Parts> {
        let (subtarget, ty) = (self.subtarget, self.tuple_type(call.ty)?);
        if !opcode.is_available(&subtarget)
            || opcode.info().defs()[0].bytes(&subtarget) != 4 * ty.dword_count()
            || self.type_of(call.args[0]) != Type::GLOBAL_PTR
        {
            return self.refuse_call(call);
        }
        let address = self.scalar(call.args[0])?;
        let result = self.chains.write(self.dag, AddressSpace::Global, |dag, chain| {
            dag.machine_node(
                Op::Effect,
                ty,
                &[chain, address],
                across(opcode, Modifiers::default()),
            )
        });
        self.unpacked(result, call.ty)
    }
}
