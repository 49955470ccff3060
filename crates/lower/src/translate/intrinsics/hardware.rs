//! Intrinsics that stand for one arithmetic instruction.

use smallvec::smallvec;
use wavec_dag::{Op, Ty};
use wavec_ir::Intrinsic::{self, *};
use wavec_ir::Type;
use wavec_target::{Modifiers, Opcode, op};

use super::{Call, with};
use crate::custom::float_division::scaling_condition;
use crate::translate::{Parts, Result, Translator};

/// The instruction that takes the intrinsic's arguments in order. `ty` is that of the first.
fn direct(intrinsic: Intrinsic, ty: Type) -> Option<Opcode> {
    Some(match (intrinsic, ty) {
        (TrigPreop, Type::F64) => op::V_TRIG_PREOP_F64,
        (DivFmas, Type::F32) => op::V_DIV_FMAS_F32,
        (DivFmas, Type::F64) => op::V_DIV_FMAS_F64,
        (DivFixup, Type::F16) => op::V_DIV_FIXUP_F16,
        (DivFixup, Type::F32) => op::V_DIV_FIXUP_F32,
        (DivFixup, Type::F64) => op::V_DIV_FIXUP_F64,
        (Fmed3, Type::F16) => op::V_MED3_F16,
        (Fmed3, Type::F32) => op::V_MED3_F32,
        (FmadFtz, Type::F16) => op::V_MAD_F16,
        (FmadFtz, Type::F32) => op::V_MAD_F32,
        (RcpLegacy, Type::F32) => op::V_RCP_LEGACY_F32,
        (RsqLegacy, Type::F32) => op::V_RSQ_LEGACY_F32,
        (LogClamp, Type::F32) => op::V_LOG_CLAMP_F32,
        (FmulLegacy, _) => op::V_MUL_DX9_ZERO_F32,
        (FmaLegacy, _) => op::V_FMA_DX9_ZERO_F32,
        (Cubeid, _) => op::V_CUBEID_F32,
        (Cubema, _) => op::V_CUBEMA_F32,
        (Cubesc, _) => op::V_CUBESC_F32,
        (Cubetc, _) => op::V_CUBETC_F32,
        (Ubfe, Type::I32) => op::V_BFE_U32,
        (Sbfe, Type::I32) => op::V_BFE_I32,
        (MulhiU24, _) => op::V_MUL_HI_U32_U24,
        (MulhiI24, _) => op::V_MUL_HI_I32_I24,
        (Sffbh, Type::I32) => op::V_CLS_I32,
        (Perm, _) => op::V_PERM_B32,
        (Alignbyte, _) => op::V_ALIGNBYTE_B32,
        (Lerp, _) => op::V_LERP_U8,
        (SadU8, _) => op::V_SAD_U8,
        (SadHiU8, _) => op::V_SAD_HI_U8,
        (SadU16, _) => op::V_SAD_U16,
        (MsadU8, _) => op::V_MSAD_U8,
        (QsadPkU16U8, _) => op::V_QSAD_PK_U16_U8,
        (MqsadPkU16U8, _) => op::V_MQSAD_PK_U16_U8,
        (MqsadU32U8, _) => op::V_MQSAD_U32_U8,
        (AshrPkI8I32, _) => op::V_ASHR_PK_I8_I32,
        (AshrPkU8I32, _) => op::V_ASHR_PK_U8_I32,
        (Prng, _) => op::V_PRNG_B32,
        (CvtOffF32I4, _) => op::V_CVT_OFF_F32_I4,
        (CvtPkrtz, _) => op::V_CVT_PK_RTZ_F16_F32,
        (CvtPknormI16, _) => op::V_CVT_PK_NORM_I16_F32,
        (CvtPknormU16, _) => op::V_CVT_PK_NORM_U16_F32,
        (CvtPkI16, _) => op::V_CVT_PK_I16_I32,
        (CvtPkU16, _) => op::V_CVT_PK_U16_U32,
        (CvtPkU8F32, _) => op::V_CVT_PK_U8_F32,
        (Fdot2F16F16, _) => op::V_DOT2_F16_F16,
        (Fdot2Bf16Bf16, _) => op::V_DOT2_BF16_BF16,
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn hardware_intrinsic(&mut self, call: Call) -> Result<Option<Parts>> {
        let Some(ty) = call.args.first().map(|&first| self.type_of(first)) else { return Ok(None) };
        // As plain arithmetic, a constant field can be scalar and takes part in folds.
        if let (Ubfe | Sbfe, Type::I32, &[value, offset, width]) = (call.intrinsic, ty, call.args)
            && let [Some(offset), Some(width @ 1..32)] =
                [offset, width].map(|it| self.module.const_u64(it))
            && offset + width <= 32
        {
            let value = self.scalar(value)?;
            let field = self.dag.lshr(value, offset as u32);
            return Ok(Some(smallvec![self.dag.extend_in_reg(
                field,
                width as u32,
                call.intrinsic == Sbfe
            )]));
        }
        if let Some(opcode) = direct(call.intrinsic, ty) {
            return self.instruction(call, opcode, &[0, 1, 2, 3][..call.args.len()]).map(Some);
        }
        Ok(Some(match call.intrinsic {
            MulU24 | MulI24 => {
                let (signed, bits) = (call.intrinsic == MulI24, self.element(call.ty)?.bits());
                self.elementwise::<2>(call.args, |this, factors| {
                    let [a, b] = factors.map(|factor| this.resize(factor, 24, bits, signed));
                    Ok(this.arithmetic(Op::Mul, bits, a, b, wavec_dag::Flags::empty()))
                })?
            }
            DivScale if matches!(ty, Type::F32 | Type::F64) => {
                let opcode =
                    if ty == Type::F32 { op::V_DIV_SCALE_F32 } else { op::V_DIV_SCALE_F64 };
                let (n, d) = (self.scalar(call.args[0])?, self.scalar(call.args[1])?);
                let chosen = if self.immediate(call, 2)? == 1 { n } else { d };
                let scaled = self.machine(call, opcode, self.dag.ty(n), &[chosen, d, n])?;
                let float = if ty == Type::F32 { Ty::F32 } else { Ty::F64 };
                smallvec![scaled, scaling_condition(self.dag, float, scaled, [n, d])]
            }
            Bitop3 if matches!(ty, Type::I16 | Type::I32) => {
                let table = Modifiers::with_imm(self.immediate(call, 3)? as u16 & 0xff);
                self.instruction(call, with(op::V_BITOP3_B32, table), &[0, 1, 2])?
            }
            Dot4F32 => {
                self.instruction(call, with(self.namesake(call)?, Modifiers::packed()), &[0, 1, 2])?
            }
            _ => return self.dot_product(call),
        }))
    }

    fn dot_product(&mut self, call: Call) -> Result<Option<Parts>> {
        const BOTH_SIGNED: u8 = 3;
        let has = |opcode: Opcode| opcode.is_available(&self.subtarget);
        let signs = || {
            Ok::<_, wavec_ir::Error>(
                (self.immediate(call, 0)? | self.immediate(call, 2)? << 1) as u8,
            )
        };
        let (opcode, neg) = match call.intrinsic {
            Fdot2 => (op::V_DOT2_F32_F16, 0),
            Fdot2F32Bf16 | Fdot2cF32Bf16 => (op::V_DOT2_F32_BF16, 0),
            Sdot2 => (op::V_DOT2_I32_I16, 0),
            Udot2 => (op::V_DOT2_U32_U16, 0),
            Udot4 => (op::V_DOT4_U32_U8, 0),
            Udot8 => (op::V_DOT8_U32_U4, 0),
            Sdot4 if has(op::V_DOT4_I32_I8) => (op::V_DOT4_I32_I8, 0),
            Sdot8 if has(op::V_DOT8_I32_I4) => (op::V_DOT8_I32_I4, 0),
            Sdot4 => (op::V_DOT4_I32_IU8, BOTH_SIGNED),
            Sdot8 => (op::V_DOT8_I32_IU4, BOTH_SIGNED),
            Sudot4 => (op::V_DOT4_I32_IU8, signs()?),
            Sudot8 => (op::V_DOT8_I32_IU4, signs()?),
            _ => return Ok(None),
        };
        let clamp = self.immediate(call, call.args.len() - 1)? != 0;
        let machine = with(opcode, Modifiers { neg, clamp, ..Modifiers::packed() });
        self.instruction(call, machine, if call.args.len() == 6 { &[1, 3, 4] } else { &[0, 1, 2] })
            .map(Some)
    }
}
