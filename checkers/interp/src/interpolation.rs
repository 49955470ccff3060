//! The intrinsics that read and interpolate a pixel's attributes.

use smallvec::smallvec;
use wavec_device::alu::{Mode, Settings, Type as LaneType};
use wavec_device::float::Rounding;
use wavec_device::memory::{Bits, Bytes};
use wavec_device::shader::interpolation::{self, Parameter};
use wavec_device::sign_extend;
use wavec_ir::{Intrinsic, Op, Type};

use crate::compute::{Computation, reinterpret};
use crate::value::{Scalar, Scalars};
use crate::{Fault, Result};

pub fn is_interpolation(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(
        intrinsic,
        InterpMov | InterpP1 | InterpP2 | InterpP1F16 | InterpP2F16 | LdsParamLoad | LdsDirectLoad
    ) || reads_quad(intrinsic)
}

/// Those that take their parameters from the other lanes of the quad.
fn reads_quad(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(
        intrinsic,
        InterpInregP10
            | InterpInregP2
            | InterpInregP10F16
            | InterpInregP2F16
            | InterpP10RtzF16
            | InterpP2RtzF16
    )
}

const UNDEFINED: Bits = Bits { value: 0, undefined: 0xffff_ffff };

impl Computation<'_> {
    /// An operand that the hardware takes from one lane for all.
    fn uniform(&self, index: usize) -> Result<u32> {
        let lane = self.frame.active.trailing_zeros() as usize;
        Ok(self.frame.operand(self.inst, index, lane).need("the place of an attribute")? as u32)
    }

    /// An operand in the lane of the quad that holds `which`. Only a parameter load is sure to have
    /// filled a lane that is not among `computed`.
    fn in_quad(&self, index: usize, which: Parameter, computed: u64) -> Bits {
        let (function, lane) = (self.frame.function, self.lane & !3 | which as usize);
        let source = function.operands(self.inst)[index].as_inst().map(|inst| function[inst].op);
        let is_there =
            computed >> lane & 1 != 0 || source == Some(Op::Intrinsic(Intrinsic::LdsParamLoad));
        if is_there { self.frame.operand(self.inst, index, lane).narrow(32) } else { UNDEFINED }
    }

    /// `parameters` are the wave's attributes in LDS.
    pub fn interpolate(
        &self,
        intrinsic: Intrinsic,
        parameters: &Bytes,
        mode: Mode,
        computed: u64,
    ) -> Result<Scalars> {
        use {Intrinsic::*, Parameter::*};
        let (own, count) = (
            |index| self.operand(index)[0].narrow(32),
            self.frame.function.operands(self.inst).len(),
        );
        // The channel and the attribute are at `first`, and m0 is last.
        let in_lds = |which: Option<Parameter>, first: usize| -> Result<Bits> {
            let (channel, m0) = (
                self.uniform(first)? & 3 | (self.uniform(first + 1)? & 63) << 2,
                self.uniform(count - 1)?,
            );
            Ok(which.map_or(UNDEFINED, |which| {
                parameters.read_padded(which.address(m0, self.lane, channel), 4)
            }))
        };
        let quad = |index, which| self.in_quad(index, which, computed);
        let (sources, is_first) = match intrinsic {
            InterpMov => {
                return Ok(smallvec![Scalar::widen(in_lds(Parameter::moved(own(0).value), 1)?)]);
            }
            LdsParamLoad => {
                return Ok(smallvec![Scalar::widen(in_lds(Parameter::loaded(self.lane), 0)?)]);
            }
            LdsDirectLoad => return self.load_directly(parameters),
            InterpP1 | InterpP1F16 => ([in_lds(Some(P10), 1)?, own(0), in_lds(Some(P0), 1)?], true),
            InterpP2 | InterpP2F16 => ([in_lds(Some(P20), 2)?, own(1), own(0)], false),
            InterpInregP10 | InterpInregP10F16 | InterpP10RtzF16 => {
                ([quad(0, P10), own(1), quad(2, P0)], true)
            }
            _ => ([quad(0, P20), own(1), own(2)], false),
        };
        let (high, rounds_to_zero) = match intrinsic {
            InterpP1F16 | InterpP2F16 => (Some(count - 2), true),
            InterpInregP10F16 | InterpInregP2F16 => (Some(3), false),
            InterpP10RtzF16 | InterpP2RtzF16 => (Some(3), true),
            _ => (None, false),
        };
        let (slope, shift) =
            high.map_or((LaneType::F32, 0), |index| (LaneType::F16, 16 * own(index).value as u32));
        let (base, result) = if is_first { (slope, LaneType::F32) } else { (LaneType::F32, slope) };
        let operation = interpolation::step(slope, base, result)
            .ok_or_else(|| Fault::unsupported("this interpolation"))?;
        let sources = std::array::from_fn(|at| {
            if operation.sources[at].bits == 16 {
                sources[at].field(shift, 16)
            } else {
                sources[at]
            }
        });
        let mode = if rounds_to_zero {
            interpolation::rounding_all(mode, Rounding::TowardZero)
        } else {
            mode
        };
        let value = operation
            .evaluate(&Settings { mode, ..Settings::default() }, sources, Bits::default(), 0)
            .value;
        Ok(smallvec![match value.undefined {
            0 => self.floats.result(result.format(), value.value, false),
            _ => Scalar::undef(result.bits),
        }])
    }

    fn load_directly(&self, parameters: &Bytes) -> Result<Scalars> {
        if !self.image.lds_sizes.is_empty() {
            return Err(Fault::unsupported("direct loads beside variables in LDS"));
        }
        let place = interpolation::direct_load(self.uniform(0)?);
        let (address, bytes, signed) =
            place.ok_or_else(|| Fault::undefined("a direct load names no type"))?;
        let extend = |bits| if signed { sign_extend(bits, 8 * bytes as u32) as u64 } else { bits };
        let dword = parameters.read_padded(address, bytes).map(extend).field(0, 32);
        reinterpret(self.image, Type::I32, self.ty(), &[Scalar::widen(dword)])
    }
}
