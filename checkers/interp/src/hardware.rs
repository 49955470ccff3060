//! The `llvm.amdgcn` arithmetic intrinsics. Each is defined as one instruction, so each is
//! computed as the simulator computes that instruction.

use smallvec::smallvec;
use wavec_device::alu::{Kind, Operation, Settings, Type as LaneType};
use wavec_device::memory::Bits;
use wavec_ir::{BinaryOp, Intrinsic, Type};

use crate::Result;
use crate::compute::{Computation, reinterpret};
use crate::value::{Scalar, Scalars, float_format, mask};

/// The instruction without its `v_`; `T` stands for the first operand's float type.
fn mnemonic(intrinsic: Intrinsic, result: Type) -> Option<&'static str> {
    use Intrinsic::*;
    Some(match intrinsic {
        Rcp => "rcp_T",
        Rsq | RsqClamp => "rsq_T",
        RsqLegacy => "rsq_legacy_f32",
        RcpLegacy => "rcp_legacy_f32",
        LogClamp => "log_clamp_T",
        AmdgcnSqrt => "sqrt_T",
        AmdgcnExp2 => "exp_T",
        AmdgcnLog => "log_T",
        AmdgcnSin => "sin_T",
        AmdgcnCos => "cos_T",
        Fract => "fract_T",
        FrexpMant => "frexp_mant_T",
        FrexpExp if result == Type::I16 => "frexp_exp_i16_T",
        FrexpExp => "frexp_exp_i32_T",
        AmdgcnLdexp => "ldexp_T",
        TrigPreop => "trig_preop_T",
        DivScale => "div_scale_T",
        DivFmas => "div_fmas_T",
        DivFixup => "div_fixup_T",
        Fmed3 => "med3_T",
        FmadFtz => "mad_T",
        FdivFast => "mul_f32",
        FmulLegacy => "mul_legacy_f32",
        FmaLegacy => "fma_legacy_f32",
        Cubeid => "cubeid_f32",
        Cubema => "cubema_f32",
        Cubesc => "cubesc_f32",
        Cubetc => "cubetc_f32",
        Ubfe if result == Type::I32 => "bfe_u32",
        Sbfe if result == Type::I32 => "bfe_i32",
        MulU24 if result == Type::I64 => "mul_u64_u24",
        MulI24 if result == Type::I64 => "mul_i64_i24",
        MulU24 => "mul_u32_u24",
        MulI24 => "mul_i32_i24",
        MulhiU24 => "mul_hi_u32_u24",
        MulhiI24 => "mul_hi_i32_i24",
        Sffbh if result == Type::I32 => "cls_i32",
        MbcntLo => "mbcnt_lo_u32_b32",
        MbcntHi => "mbcnt_hi_u32_b32",
        Perm => "perm_b32",
        Alignbyte => "alignbyte_b32",
        Lerp => "lerp_u8",
        SadU8 => "sad_u8",
        SadHiU8 => "sad_hi_u8",
        SadU16 => "sad_u16",
        MsadU8 => "msad_u8",
        CvtPkrtz => "cvt_pk_rtz_f16_f32",
        CvtPknormI16 => "cvt_pk_norm_i16_f32",
        CvtPknormU16 => "cvt_pk_norm_u16_f32",
        CvtPkI16 => "cvt_pk_i16_i32",
        CvtPkU16 => "cvt_pk_u16_u32",
        CvtPkU8F32 => "cvt_pk_u8_f32",
        CvtF32Fp8 => "cvt_f32_fp8",
        CvtF32Bf8 => "cvt_f32_bf8",
        CvtPkF32Fp8 => "cvt_pk_f32_fp8",
        CvtPkF32Bf8 => "cvt_pk_f32_bf8",
        CvtPkFp8F32 => "cvt_pk_fp8_f32",
        CvtPkBf8F32 => "cvt_pk_bf8_f32",
        CvtSrFp8F32 => "cvt_sr_fp8_f32",
        CvtSrBf8F32 => "cvt_sr_bf8_f32",
        Fdot2 => "dot2_f32_f16",
        Fdot2F32Bf16 => "dot2_f32_bf16",
        Fdot2F16F16 => "dot2_f16_f16",
        Fdot2Bf16Bf16 => "dot2_bf16_bf16",
        Sdot2 => "dot2_i32_i16",
        Udot2 => "dot2_u32_u16",
        Sdot4 => "dot4_i32_i8",
        Udot4 => "dot4_u32_u8",
        Sdot8 => "dot8_i32_i4",
        Udot8 => "dot8_u32_u4",
        Sudot4 => "dot4_i32_iu8",
        Sudot8 => "dot8_i32_iu4",
        _ => return None,
    })
}

/// The instruction behind an intrinsic, given its full name and its first operand's type.
pub fn operation(
    intrinsic: Intrinsic,
    name: &str,
    source: Type,
    result: Type,
) -> Option<Operation> {
    if let Some(format) =
        name.strip_prefix("amdgcn.cvt.scalef32.pk.").and_then(|rest| rest.strip_suffix(".f32"))
    {
        return Operation::vector(&format!("cvt_scalef32_pk_{format}_f32"));
    }
    if matches!(intrinsic, Intrinsic::SWqm | Intrinsic::SQuadmask) {
        let stem = if intrinsic == Intrinsic::SWqm { "wqm" } else { "quadmask" };
        return Operation::scalar(&format!(
            "{stem}_b{}",
            if source == Type::I64 { 64 } else { 32 }
        ));
    }
    let float = float_format(source)
        .filter(|_| source != Type::BF16)
        .map_or(String::new(), |format| format!("f{}", format.bits()));
    Operation::vector(&mnemonic(intrinsic, result)?.replace('T', &float))
}

impl Computation<'_> {
    /// An operand's bits, a short vector's included.
    fn word(&self, index: usize) -> Bits {
        let width = self.image.width(self.operand_type(index));
        let elements = if width == 0 { &[] } else { self.operand(index) }
            .iter()
            .take((64 / width.max(1)) as usize)
            .enumerate();
        elements.fold(Bits::default(), |word, (at, element)| {
            word.with_field(at as u32 * width, width, element.narrow(width))
        })
    }

    pub fn hardware(
        &self,
        intrinsic: Intrinsic,
        mut operation: Operation,
        mut settings: Settings,
    ) -> Result<Scalars> {
        use Intrinsic::*;
        let (word, flag) = (|index| self.word(index), |index| self.word(index).value != 0);
        let mut sources = [0, 1, 2].map(word);
        // The old value that a narrow result goes into, and the operand that says where.
        let mut insertion = None;
        match intrinsic {
            FdivFast => {
                return Ok(smallvec![self.floats.binary(
                    BinaryOp::FDiv,
                    operation.result.format(),
                    self.operand(0)[0],
                    self.operand(1)[0]
                )]);
            }
            DivScale => sources = [word(usize::from(!flag(2))), word(1), word(0)],
            Fdot2 | Fdot2F32Bf16 | Sdot2 | Udot2 | Sdot4 | Udot4 | Sdot8 | Udot8 => {
                settings.clamp = flag(3)
            }
            Sudot4 | Sudot8 => {
                (sources, settings.clamp) = ([1, 3, 4].map(word), flag(5));
                (0..2)
                    .filter(|&source| flag(2 * source))
                    .for_each(|source| operation.sources[source] = LaneType::I32);
            }
            CvtF32Fp8 | CvtF32Bf8 => sources[0] = word(0).field(8 * (word(1).value as u32 & 3), 8),
            CvtPkF32Fp8 | CvtPkF32Bf8 => sources[0] = word(0).field(16 * u32::from(flag(1)), 16),
            CvtPkFp8F32 | CvtPkBf8F32 | CvtSrFp8F32 | CvtSrBf8F32 => {
                insertion = Some((word(2), word(3)))
            }
            CvtScalef32 => (sources, insertion) = ([1, 2, 3].map(word), Some((word(0), word(4)))),
            _ => {}
        }
        let sources = std::array::from_fn(|i| {
            sources[i].field(0, if i < operation.arity { operation.sources[i].bits } else { 0 })
        });
        let outcome = operation.evaluate(&settings, sources, word(3), self.lane as u32);
        let (mut value, bits) = (outcome.value, operation.result.bits);
        if let Some((old, place)) = insertion {
            value = old.with_field(bits * place.value as u32 % 32, bits, value);
        }
        let mut result = Scalar::widen(value);
        if let (Kind::Float(format), 0) = (operation.result.kind, value.undefined) {
            let overflows =
                intrinsic == RsqClamp && format.magnitude(value.value) == format.infinity();
            result = self.floats.result(format, value.value - u64::from(overflows), false);
        }
        match self.image.layout(self.ty())?.leaves[..] {
            _ if intrinsic == DivScale => Ok(smallvec![result, Scalar::widen(outcome.flag)]),
            [leaf] => Ok(smallvec![result.map(|bits| bits & mask(leaf.width))]),
            _ => reinterpret(self.image, Type::I64, self.ty(), &[result]),
        }
    }
}
