//! Conversions to and from floats of eight bits or fewer, and those that round stochastically.

use smallvec::SmallVec;
use wavec_ir::Intrinsic::*;
use wavec_ir::Type;
use wavec_target::{Form, Modifiers, Opcode, Sdwa, Select, op};

use super::{Call, with};
use crate::translate::{Parts, Result, Translator};

/// The bit of `op_sel` that writes the high half of the result.
const HIGH_RESULT: u8 = 8;

impl Translator<'_> {
    pub(super) fn narrow_float_intrinsic(&mut self, call: Call) -> Result<Option<Parts>> {
        let is_bf8 = matches!(call.intrinsic, CvtF32Bf8 | CvtPkF32Bf8 | CvtPkBf8F32 | CvtSrBf8F32);
        let (pick, plain) = (|fp8, bf8| if is_bf8 { bf8 } else { fp8 }, Modifiers::default());
        Ok(Some(match call.intrinsic {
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
                let modifiers = match self.subtarget.has_byte_select() {
                    true => Modifiers::with_imm(byte.into()),
                    false => Modifiers { op_sel: byte << 2, ..plain },
                };
                self.instruction(
                    call,
                    with(pick(op::V_CVT_SR_FP8_F32, op::V_CVT_SR_BF8_F32), modifiers),
                    &[0, 1, 2],
                )?
            }
            CvtScalef32 | CvtSrF16F32 | CvtSrBf16F32 => self.convert_part(call)?,
            _ => return Ok(None),
        }))
    }

    /// Converts the part of a dword that the second argument numbers, in steps of `bits`.
    fn widen_part(&mut self, call: Call, opcode: Opcode, bits: u32) -> Result<Parts> {
        let (dword, shift) =
            (self.scalar(call.args[0])?, self.immediate(call, 1)? as u32 % (32 / bits) * bits);
        // The extraction becomes an SDWA selector; gfx12 has a modifier for it.
        let (part, modifiers) = match self.subtarget.has_sdwa() {
            true if shift == 0 => (dword, Modifiers::default()),
            true => {
                let shifted = self.dag.lshr(dword, shift);
                (self.dag.and(shifted, (1u32 << bits) - 1), Modifiers::default())
            }
            false if bits == 8 => (dword, Modifiers::with_imm(shift as u16 / 8)),
            false => (dword, Modifiers { op_sel: (shift / 16) as u8, ..Modifiers::default() }),
        };
        let mut machine = with(opcode, modifiers);
        if bits == 8 && self.subtarget.widens_fp8_only_in_sdwa() {
            let first_byte = Sdwa { src: [Select::Byte0, Select::Dword], ..Sdwa::default() };
            (machine.form, machine.modifiers.control) = (Form::Sdwa, first_byte.pack());
        }
        let result = self.machine(call, machine, self.tuple_type(call.ty)?, &[part])?;
        self.unpacked(result, call.ty)
    }

    /// The arguments are the value whose other parts the result keeps, if it has any; the sources;
    /// and constants that pick a half (`i1`) or a byte (`i32`), of the source and then of the result.
    fn convert_part(&mut self, call: Call) -> Result<Parts> {
        let opcode = self.namesake(call)?;
        let (count, keeps) = (opcode.info().srcs().len(), opcode.info().tied.is_some());
        let mut op_sel = 0;
        for index in count..call.args.len() {
            let part = self.immediate(call, index)? as u8 & 3;
            op_sel |= match self.type_of(call.args[index]) {
                _ if !keeps || index + 1 < call.args.len() => part,
                Type::I1 => HIGH_RESULT * part,
                _ => part << 2,
            };
        }
        let order: SmallVec<[usize; 4]> =
            (0..count).map(|index| (index + usize::from(keeps)) % count).collect();
        self.instruction(call, with(opcode, Modifiers { op_sel, ..Modifiers::default() }), &order)
    }
}
