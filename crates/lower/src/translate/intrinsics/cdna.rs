//! MFMA, eight-bit floats, and the loads and lane swaps that feed them.

use smallvec::smallvec;
use wavec_dag::{Divergence, Machine, Op, Ty};
use wavec_ir::Intrinsic::*;
use wavec_target::access::AddressSpace;
use wavec_target::wait::{Counter, Wait};
use wavec_target::{Cache, Format, Generation, Matrix, Modifiers, Opcode, Switches, op};

use super::Call;
use crate::translate::{Parts, Result, Translator};

/// The bit of `op_sel` that writes the high half of the result.
const HIGH_RESULT: u8 = 8;

fn with(opcode: Opcode, modifiers: Modifiers) -> Machine {
    Machine { modifiers, ..opcode.into() }
}

fn across(opcode: Opcode, modifiers: Modifiers) -> Machine {
    Machine { divergence: Divergence::Always, ..with(opcode, modifiers) }
}

impl Translator<'_> {
    pub(super) fn cdna_intrinsic(&mut self, call: Call) -> Result<Option<Parts>> {
        let is_bf8 = matches!(call.intrinsic, CvtF32Bf8 | CvtPkF32Bf8 | CvtPkBf8F32 | CvtSrBf8F32);
        let (pick, plain) = (|fp8, bf8| if is_bf8 { bf8 } else { fp8 }, Modifiers::default());
        Ok(Some(match call.intrinsic {
            Mfma | Smfmac => self.matrix_core(call)?,
            CvtF32Fp8 | CvtF32Bf8 => {
                self.widen_part(call, pick(op::V_CVT_F32_FP8, op::V_CVT_F32_BF8), 8)?
            }
            CvtPkF32Fp8 | CvtPkF32Bf8 => {
                self.widen_part(call, pick(op::V_CVT_PK_F32_FP8, op::V_CVT_PK_F32_BF8), 16)?
            }
            CvtPkFp8F32 | CvtPkBf8F32 => {
                let op_sel = HIGH_RESULT * (self.immediate(call, 3)? as u8 & 1);
                let opcode = pick(op::V_CVT_PK_FP8_F32, op::V_CVT_PK_BF8_F32);
                self.instruction(call, with(opcode, Modifiers { op_sel, ..plain }), &[0, 1, 2])?
            }
            CvtSrFp8F32 | CvtSrBf8F32 => {
                let byte = self.immediate(call, 3)? as u8 & 3;
                let modifiers = match self.dag.subtarget.is_rdna() {
                    true => Modifiers::with_imm(byte.into()),
                    false => Modifiers { op_sel: byte << 2, ..plain },
                };
                self.instruction(
                    call,
                    with(pick(op::V_CVT_SR_FP8_F32, op::V_CVT_SR_BF8_F32), modifiers),
                    &[0, 1, 2],
                )?
            }
            CvtScalef32 => {
                let opcode = match self.name(call).trim_start_matches("amdgcn.cvt.scalef32.") {
                    "pk.fp8.f32" => op::V_CVT_SCALEF32_PK_FP8_F32,
                    "pk.bf8.f32" => op::V_CVT_SCALEF32_PK_BF8_F32,
                    _ => return Ok(None),
                };
                let op_sel = HIGH_RESULT * (self.immediate(call, 4)? as u8 & 1);
                self.instruction(call, with(opcode, Modifiers { op_sel, ..plain }), &[1, 2, 3, 0])?
            }
            GlobalLoadLds | GlobalLoadAsyncLds | LoadToLds => self.load_to_lds(call, &[0], 3)?,
            RawPtrBufferLoadLds | RawPtrBufferLoadAsyncLds => {
                self.load_to_lds(call, &[0, 3, 4], 5)?
            }
            // Waiting for every load is right whichever marks are meant.
            Asyncmark => Parts::new(),
            WaitAsyncmark => {
                let mut wait = Wait::NONE;
                wait.require(Counter::Load, 0);
                let imm = wait.waitcnt(&self.dag.subtarget);
                self.instruction(call, with(op::S_WAITCNT, Modifiers::with_imm(imm)), &[])?
            }
            Permlane16Swap => self.swap_lanes(call, op::V_PERMLANE16_SWAP_B32)?,
            Permlane32Swap => self.swap_lanes(call, op::V_PERMLANE32_SWAP_B32)?,
            DsReadTr4B64 | DsReadTr6B96 | DsReadTr8B64 | DsReadTr16B64 => {
                self.transposing_load(call)?
            }
            _ => return Ok(None),
        }))
    }

    /// Converts the part of a dword that the second argument numbers, in steps of `bits`.
    fn widen_part(&mut self, call: Call, opcode: Opcode, bits: u32) -> Result<Parts> {
        let (dword, shift) =
            (self.scalar(call.args[0])?, self.immediate(call, 1)? as u32 % (32 / bits) * bits);
        let part = self.dag.lshr(dword, shift);
        let result = self.machine(call, opcode, self.tuple_type(call.ty)?, &[part])?;
        self.unpacked(result, call.ty)
    }

    /// `llvm.amdgcn.mfma.RESULT.SHAPE...` is what some processor calls `v_mfma_RESULT_SHAPE...`.
    fn matrix_core(&mut self, call: Call) -> Result<Parts> {
        let is_scaled = self.name(call).contains(".scale.");
        let is_zero = |index| self.immediate(call, index).is_ok_and(|value| value == 0);
        // With both scales zero, the plain instruction does the same.
        let needs_scales = is_scaled && !(is_zero(6) && is_zero(8));
        let words = self.name(call).split('.').skip(1);
        let words =
            words.filter(|&word| !word.starts_with('v') && (word != "scale" || needs_scales));
        let name = ["v"].into_iter().chain(words).collect::<Vec<_>>().join("_");
        let Some(opcode) =
            Opcode::spelled(&name).find(|opcode| opcode.is_available(&self.dag.subtarget))
        else {
            return self.refuse_call(call);
        };
        let field = |index, limit| match self.immediate(call, index)? {
            value if value < limit => Ok(value as u8),
            _ => self.refuse_call(call),
        };
        let mut modifiers = Modifiers::default();
        let (control, sources): (_, &[usize]) = match (call.intrinsic, is_scaled) {
            (Smfmac, _) => {
                (Matrix { cbsz: field(4, 8)?, abid: field(5, 16)?, blgp: 0 }, &[0, 1, 3, 2])
            }
            (_, false) => {
                (Matrix { cbsz: field(3, 8)?, abid: field(4, 16)?, blgp: field(5, 8)? }, &[0, 1, 2])
            }
            // The formats from 2 on have narrower operands than the table's.
            (_, true) => (
                Matrix { cbsz: field(3, 2)?, abid: 0, blgp: field(4, 2)? },
                &[0, 1, 2, 6, 8][..if needs_scales { 5 } else { 3 }],
            ),
        };
        if needs_scales {
            let bytes = [field(5, 4)?, field(7, 4)?];
            modifiers.op_sel = bytes[0] & 1 | (bytes[1] & 1) << 1;
            modifiers.op_sel_hi = bytes[0] >> 1 | bytes[1] & 2;
        }
        modifiers.control = control.pack();
        self.instruction(call, across(opcode, modifiers), sources)
    }

    /// A node whose operands are the arguments at `address`, then the place in LDS. The offset is
    /// argument `offset_at`, and the cache policy follows it.
    fn load_to_lds(&mut self, call: Call, address: &[usize], offset_at: usize) -> Result<Parts> {
        let (subtarget, is_buffer) = (self.dag.subtarget, address.len() > 1);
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
        let is_global = is_buffer || self.type_of(call.args[0]) == wavec_ir::Type::GLOBAL_PTR;
        let fits = subtarget.offset_range(opcode.info().format).contains(&offset);
        if subtarget.generation() > Generation::Gfx10 || !is_global || !fits || policy > 0x1f {
            return self.refuse_call(call);
        }
        // Bit 3 says that a buffer is swizzled, which only forbids merging.
        let mut modifiers =
            Modifiers { offset, cache: Cache(policy as u8 & !8), ..Modifiers::default() };
        modifiers.switches.set(Switches::LDS, !opcode.info().defs().is_empty());
        let operands: Parts = address
            .iter()
            .chain(&[1])
            .map(|&index| self.packed(call.args[index]))
            .collect::<Result<_>>()?;
        self.chains.write(self.dag, AddressSpace::Flat, |dag, chain| {
            let args: Parts = [chain].into_iter().chain(operands).collect();
            dag.machine_node(Op::Effect, Ty::TOKEN, &args, with(opcode, modifiers))
        });
        Ok(Parts::new())
    }

    fn swap_lanes(&mut self, call: Call, opcode: Opcode) -> Result<Parts> {
        let op_sel = (self.immediate(call, 2)? | self.immediate(call, 3)? << 1) as u8;
        let members = self.members(call.ty)?;
        if members.len() != 2 || members.iter().any(|member| member.0 != wavec_ir::Type::I32) {
            return self.refuse_call(call);
        }
        let sources = [self.scalar(call.args[1])?, self.scalar(call.args[0])?];
        let first = self.machine(
            call,
            across(opcode, Modifiers { op_sel, ..Modifiers::default() }),
            Ty::I32,
            &sources,
        )?;
        Ok(smallvec![first, self.dag.result(first, 1, Ty::I32, true)])
    }

    /// `llvm.amdgcn.ds.read.trBITS.SIZE` is `ds_read_SIZE_tr_bBITS`.
    fn transposing_load(&mut self, call: Call) -> Result<Parts> {
        let mut words = self.name(call).trim_start_matches("amdgcn.ds.read.tr").split('.');
        let (bits, size) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let (subtarget, ty) = (self.dag.subtarget, self.tuple_type(call.ty)?);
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
        let machine = across(opcode, Modifiers::with_offset(offset));
        let result = self.chains.write(self.dag, AddressSpace::Lds, |dag, chain| {
            dag.machine_node(Op::Effect, ty, &[chain, base], machine)
        });
        self.unpacked(result, call.ty)
    }
}
