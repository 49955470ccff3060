//! Casts between integers, floats and address spaces.

use wavec_dag::{Op, Ty, Value};
use wavec_ir::{AddrSpace, CastOp, Type};

use super::{Element, Parts, Result, Translator, wide};
use crate::custom::conversion::{narrow_to_bfloat, narrow_to_odd};

impl Translator<'_> {
    pub(super) fn cast(
        &mut self,
        op: CastOp,
        parts: &[Value],
        from: Type,
        to: Type,
    ) -> Result<Parts> {
        let (source, result) = (self.element(from)?, self.element(to)?);
        if op == CastOp::Bitcast && source.bits() != result.bits() {
            let dwords = self.pack(parts, from)?;
            return self.unpack(&dwords, to);
        }
        let space = |ty| self.module.types.scalar(ty).addr_space().unwrap_or_default();
        let spaces = (space(from), space(to));
        let mut results = Parts::new();
        for &part in parts {
            results.push(match op {
                CastOp::Bitcast => part,
                CastOp::Trunc
                | CastOp::ZExt
                | CastOp::SExt
                | CastOp::PtrToInt
                | CastOp::IntToPtr => {
                    self.resize(part, source.bits(), result.bits(), op == CastOp::SExt)
                }
                CastOp::FpExt | CastOp::FpTrunc => self.convert_float(part, source, result),
                CastOp::FpToSi | CastOp::FpToUi => {
                    self.float_to_integer(part, source, result.bits(), op == CastOp::FpToSi)
                }
                CastOp::SiToFp | CastOp::UiToFp => {
                    self.integer_to_float(part, source.bits(), result, op == CastOp::SiToFp)
                }
                CastOp::AddrSpaceCast => self.change_space(part, spaces.0, spaces.1)?,
            });
        }
        Ok(results)
    }

    pub(super) fn convert_float(&mut self, value: Value, from: Element, to: Element) -> Value {
        let float = match (self.computable(value, from), to.bits()) {
            _ if from == to => return value,
            ((half, Ty::F16), _) => self.dag.make(Op::FExtend, Ty::F16, half),
            ((double, Ty::F64), 32) => self.dag.make(Op::FNarrow, Ty::F32, double),
            ((double, Ty::F64), _) => narrow_to_odd(self.dag, double),
            ((float, _), _) => float,
        };
        match to {
            Element::Float(Ty::F16) => self.dag.make(Op::FNarrow, Ty::F16, float),
            Element::Float(Ty::F64) => self.dag.make(Op::FExtend, Ty::F32, float),
            Element::BFloat => narrow_to_bfloat(self.dag, float),
            _ => float,
        }
    }

    pub(super) fn float_to_integer(
        &mut self,
        value: Value,
        from: Element,
        bits: u32,
        signed: bool,
    ) -> Value {
        let (float, ty) = self.computable(value, from);
        let number = match (bits, signed) {
            // A negative number is poison as an unsigned one, but kernels rely on llc's wrapping.
            (..32, _) | (32, true) => self.dag.make(Op::FToSi, ty, float),
            (32, false) => self.dag.make(Op::FToUi, ty, float),
            (..=64, true) => self.dag.make(Op::FToSi64, ty, float),
            (..=64, false) => self.dag.make(Op::FToUi64, ty, float),
            _ => {
                let double = self.convert_float(value, from, Element::Float(Ty::F64));
                let size = self.dag.make(Op::FAbs, Ty::F64, double);
                let magnitude = wide::from_double(self.dag, size, Element::Int(bits).storage());
                let negative = wide::is_negative(self.dag, double);
                if signed { wide::negate_if(self.dag, magnitude, negative) } else { magnitude }
            }
        };
        self.as_element(number, bits)
    }

    fn integer_to_float(&mut self, value: Value, bits: u32, to: Element, signed: bool) -> Value {
        let number = self.resize(value, bits, Element::Int(bits.max(2)).storage().bits(), signed);
        let op = match (bits, signed) {
            (..=32, true) => Op::SiToF,
            (..=32, false) => Op::UiToF,
            (_, true) => Op::Si64ToF,
            (_, false) => Op::Ui64ToF,
        };
        let width =
            if signed { self.dag.signed_bits(number) } else { self.dag.active_bits(number) };
        let exact = match to {
            _ if bits > 64 => None,
            Element::Float(ty) => return self.dag.make(op, ty, number),
            _ if width <= 24 => Some(Ty::F32),
            _ => (width <= 53).then_some(Ty::F64),
        };
        if let Some(ty) = exact {
            let float = self.dag.make(op, ty, number);
            return self.convert_float(float, Element::Float(ty), to);
        }
        // Keeping a few bits more than the result has, the last of them sticky, rounds alike.
        let mut number = self.resize(value, bits, bits.max(128).next_multiple_of(64), signed);
        let negative =
            if signed { wide::is_negative(self.dag, number) } else { self.dag.boolean(false) };
        number = wide::negate_if(self.dag, number, negative);
        let kept = if to == Element::Float(Ty::F64) { 64 } else { 48 };
        let (top, exponent) = wide::leading_bits(self.dag, number, kept);
        let top = self.dag.make(Op::Ui64ToF, Ty::F64, top);
        let size = self.dag.make(Op::FLdexp, Ty::F64, (top, exponent));
        let negated = self.dag.make(Op::FNeg, Ty::F64, size);
        let double = self.dag.select(Ty::F64, negative, negated, size);
        self.convert_float(double, Element::Float(Ty::F64), to)
    }

    /// A 32-bit constant pointer with the high dword that the function's attribute gives.
    pub(super) fn widen_constant_pointer(&mut self, pointer: Value) -> Result<Value> {
        let high = self.numeric_attribute("amdgpu-32bit-address-high-bits")?.unwrap_or(0);
        let stays_inside = self
            .dag
            .node(pointer)
            .flags
            .intersects(wavec_dag::Flags::NUW | wavec_dag::Flags::INBOUNDS);
        Ok(match self.dag.split_offset(pointer) {
            (Some(base), offset @ 1..) if stays_inside => {
                let base = self.dag.pair(base, high);
                self.advance(base, offset as u64)
            }
            _ => self.dag.pair(pointer, high),
        })
    }

    /// The null pointer of LDS and scratch is all ones.
    pub(super) fn change_space(
        &mut self,
        pointer: Value,
        from: AddrSpace,
        to: AddrSpace,
    ) -> Result<Value> {
        let is_segment = |space| matches!(space, AddrSpace::LOCAL | AddrSpace::PRIVATE);
        Ok(match (from.pointer_bits(), to.pointer_bits()) {
            (64, 64) => pointer,
            (32, 64) if is_segment(from) && to == AddrSpace::FLAT => {
                let (is_null, aperture) = (self.dag.eq(pointer, -1), self.aperture(from)?);
                let halves =
                    [pointer, aperture].map(|half| self.dag.select(Ty::I32, is_null, 0, half));
                self.dag.build(&halves)
            }
            (64, 32) if is_segment(to) && from == AddrSpace::FLAT => {
                let (is_null, low) = (self.dag.eq(pointer, 0), self.dag.low(pointer));
                self.dag.select(Ty::I32, is_null, -1, low)
            }
            (32, 64) if from == AddrSpace::CONSTANT_32 => self.widen_constant_pointer(pointer)?,
            (64, 32) if to == AddrSpace::CONSTANT_32 => self.dag.low(pointer),
            // No address lies in both, so only a path that is never taken may use the result.
            (32 | 64, bits @ (32 | 64)) => self.number(Ty::dwords(bits / 32), &[]),
            _ => {
                return self
                    .refuse(format_args!("a cast from address space {} to {}", from.0, to.0));
            }
        })
    }
}
