//! Float operations on one scalar: correctly rounded unless the IR allows less and a seed asks
//! for it.

use wavec_device::alu::Mode;
use wavec_device::float::{Format, Rounding, split_exponent};
use wavec_device::scramble;
use wavec_ir::{
    BinaryOp, CastOp, DenormalMode, Flags, FloatPredicate, Function, InstData, Intrinsic,
};

use crate::Options;
use crate::value::{Scalar, mask, signed};

#[derive(Clone, Copy, Debug, Default)]
struct Flushing {
    inputs: bool,
    outputs: bool,
}

impl Flushing {
    /// A function whose mode is dynamic flushes as its kernel has set the wave to.
    fn new(declared: DenormalMode, mode: Mode, format: Format) -> Self {
        Self {
            inputs: declared.flush_inputs || mode.input(format, 1) == 0,
            outputs: declared.flush_outputs || mode.output(format, 1) == 0,
        }
    }
}

/// What an instruction's function, flags and launch say about its floats.
#[derive(Clone, Copy, Debug, Default)]
pub struct Environment {
    /// For f32 and bf16, and for f16 and f64.
    denormals: [Flushing; 2],
    rounding: [Rounding; 2],
    pub flags: Flags,
    lenient: bool,
    has_error_bound: bool,
    open_choices: bool,
    /// Only `llvm.canonicalize` must flush: any other operation may be folded away, or widened.
    may_keep_denormals: bool,
    vary: Option<u64>,
}

impl Environment {
    pub fn new(function: &Function, inst: &InstData, mode: Mode, options: &Options) -> Self {
        Self {
            denormals: [
                Flushing::new(function.attrs.denormal_f32, mode, Format::F32),
                Flushing::new(function.attrs.denormal_f16_f64, mode, Format::F64),
            ],
            rounding: [Format::F32, Format::F64].map(|format| mode.rounding(format)),
            flags: if options.lenient {
                inst.flags & (Flags::FAST - Flags::NNAN - Flags::NINF)
            } else {
                inst.flags
            },
            lenient: options.lenient,
            has_error_bound: inst.fpmath_quarter_ulps > 0,
            open_choices: options.open_choices,
            may_keep_denormals: options.open_choices,
            vary: options.vary,
        }
    }

    fn denormals(&self, format: Format) -> Flushing {
        self.denormals[usize::from(format.exponent_bits != 8)]
    }

    fn rounding(&self, format: Format) -> Rounding {
        self.rounding[usize::from(format.exponent_bits != 8)]
    }

    fn value(&self, format: Format, bits: u64) -> f64 {
        format.value(if self.denormals(format).inputs { format.flush(bits) } else { bits })
    }

    fn forbids(&self, value: f64) -> bool {
        (self.flags.contains(Flags::NNAN) && value.is_nan())
            || (self.flags.contains(Flags::NINF) && value.is_infinite())
    }

    /// An operation's result. `inexact` says that it need not be the nearest value.
    pub fn result(&self, format: Format, bits: u64, inexact: bool) -> Scalar {
        let flushes = self.denormals(format).outputs;
        // The smallest normal number may be a denormal that was rounded up.
        let is_tiny = (1..=1 << format.fraction_bits).contains(&format.magnitude(bits));
        if flushes && is_tiny && self.may_keep_denormals {
            return Scalar::undef(format.bits());
        }
        let mut bits = if flushes { format.flush(bits) } else { bits };
        let value = format.value(bits);
        let is_loose = inexact
            || self.has_error_bound
            || self.flags.intersects(Flags::AFN | Flags::ARCP | Flags::REASSOC | Flags::CONTRACT);
        if let Some(seed) = self.vary.filter(|_| {
            is_loose && value.is_normal() && format.magnitude(bits) + 1 < format.infinity()
        }) {
            // The first two seeds lean one way throughout, where errors at random would cancel.
            bits = bits + if seed < 2 { 2 * seed } else { scramble(scramble(seed) ^ bits) % 3 } - 1;
        }
        match () {
            () if self.forbids(value) => Scalar::POISON,
            () if !self.open_choices => Scalar::known(bits),
            () if value.is_nan() => Scalar {
                bits: format.nan().into(),
                undefined: mask(format.bits()) & !u128::from(format.nan()),
            },
            () if value == 0.0 && self.flags.contains(Flags::NSZ) => either_zero(format),
            () => Scalar::known(bits),
        }
    }

    /// Applies `function` to operands whose sign may be undefined, or that are NaNs whatever their
    /// undefined bits. Any other undefined bit spoils the whole result.
    pub fn apply(
        &self,
        format: Format,
        width: u32,
        operands: &[Scalar],
        function: impl Fn([f64; 3]) -> Scalar,
    ) -> Scalar {
        let with = |ones: usize| {
            let fill = |i: usize, x: &Scalar| {
                x.bits
                    ^ if ones >> i & 1 != 0 {
                        x.undefined & u128::from(format.sign_bit())
                    } else {
                        0
                    }
            };
            let values = std::array::from_fn(|i| {
                operands.get(i).map_or(0.0, |x| self.value(format, fill(i, x) as u64))
            });
            if values.iter().any(|&value| self.forbids(value)) {
                Scalar::POISON
            } else {
                function(values)
            }
        };
        let is_denormal = |x: &Scalar| format.flush(x.bits as u64) != x.bits as u64;
        let spoiled = Scalar::spoiled(operands, width);
        if self.denormals(format).inputs
            && self.may_keep_denormals
            && operands.iter().any(is_denormal)
        {
            return spoiled.unwrap_or(Scalar::undef(width));
        }
        let Some(spoiled) = spoiled else { return with(0) };
        if !operands.iter().all(|&x| is_tame(format, x)) {
            return spoiled;
        }
        (1..1 << operands.len()).map(with).fold(with(0), |all, one| Scalar {
            undefined: all.undefined | one.undefined | all.bits ^ one.bits,
            ..all
        })
    }

    /// An operation that is exact in `f64`, or whose second rounding is known to be harmless.
    fn simple(
        &self,
        format: Format,
        operands: &[Scalar],
        inexact: bool,
        function: impl Fn([f64; 3]) -> f64,
    ) -> Scalar {
        self.apply(format, format.bits(), operands, |values| {
            self.result(format, format.nearest(function(values)), inexact)
        })
    }

    /// An operation that folds away, such as a product with 1, may leave a signalling NaN as it is.
    fn passing_on_signal(
        &self,
        from: Format,
        operands: &[Scalar],
        to: Format,
        result: Scalar,
    ) -> Scalar {
        let may_signal = |x: &Scalar| {
            from.is_nan(x.bits as u64) && (!x.bits | x.undefined) as u64 & from.quiet_bit() != 0
        };
        let is_open = self.open_choices && operands.iter().any(may_signal);
        Scalar {
            undefined: result.undefined | if is_open { to.quiet_bit().into() } else { 0 },
            ..result
        }
    }

    pub fn binary(&self, op: BinaryOp, format: Format, a: Scalar, b: Scalar) -> Scalar {
        let rounding = self.rounding(format);
        let result = self.apply(format, format.bits(), &[a, b], |[a, b, _]| {
            let bits = match op {
                BinaryOp::FAdd => format.sum(a, b, rounding),
                BinaryOp::FSub => format.sum(a, if b.is_nan() { b } else { -b }, rounding),
                BinaryOp::FMul => format.product(a, b, rounding),
                BinaryOp::FDiv => format.nearest(a / b),
                _ => format.nearest(a % b),
            };
            self.result(format, bits, false)
        });
        self.passing_on_signal(format, &[a, b], format, result)
    }

    pub fn compare(
        &self,
        predicate: FloatPredicate,
        format: Format,
        a: Scalar,
        b: Scalar,
    ) -> Scalar {
        self.apply(format, 1, &[a, b], |[a, b, _]| {
            let outcome =
                a.partial_cmp(&b).map_or(8, |order| [4, 1, 2][(order as i8 + 1) as usize]);
            Scalar::known(predicate as u8 & outcome != 0)
        })
    }

    pub fn convert(&self, from: Format, to: Format, a: Scalar) -> Scalar {
        let result =
            self.apply(from, to.bits(), &[a], |[a, ..]| self.result(to, to.nearest(a), false));
        self.passing_on_signal(from, &[a], to, result)
    }

    pub fn of_integer(&self, op: CastOp, width: u32, to: Format, a: Scalar) -> Scalar {
        let value = signed(a.bits, width);
        let (negative, magnitude) =
            if op == CastOp::SiToFp { (value < 0, value.unsigned_abs()) } else { (false, a.bits) };
        let result = (value >= 0 || !self.flags.contains(Flags::NNEG))
            .then(|| to.from_integer(negative, magnitude, Rounding::NearestEven).into());
        Scalar::spoiled(&[a], to.bits()).unwrap_or(Scalar::or_poison(result, to.bits()))
    }

    /// Out of range, the result is poison unless it saturates.
    pub fn to_integer(
        self,
        from: Format,
        width: u32,
        is_signed: bool,
        saturates: bool,
        a: Scalar,
        round: fn(f64) -> f64,
    ) -> Scalar {
        self.apply(from, width, &[a], |[a, ..]| {
            let (a, limit) = (round(a), 2f64.powi((width - u32::from(is_signed)) as i32));
            let bits = match is_signed {
                true => (a as i128).clamp(-1 << (width - 1), (mask(width) >> 1) as i128) as u128,
                false => (a as u128).min(mask(width)),
            };
            Scalar::or_poison(
                (saturates
                    || self.lenient
                    || (a < limit && a >= if is_signed { -limit } else { 0.0 }))
                .then_some(bits),
                width,
            )
        })
    }

    /// `fptoui`. To a width that the hardware lacks, llc converts with the sign and truncates, and
    /// quantisers rely on that: a negative number wraps.
    pub fn to_unsigned(self, from: Format, width: u32, a: Scalar) -> Scalar {
        let is_negative = a.bits as u64 & from.sign_bit() != 0 && a.undefined == 0;
        if is_negative && matches!(width, 2..=15 | 17..=31) {
            self.to_integer(from, width + 1, true, false, a, f64::trunc)
                .map(|bits| bits & mask(width))
        } else {
            self.to_integer(from, width, false, false, a, f64::trunc)
        }
    }

    fn extreme(&self, intrinsic: Intrinsic, format: Format, operands: &[Scalar]) -> Scalar {
        use Intrinsic::*;
        let is_vague = matches!(intrinsic, Minnum | Maxnum) && self.open_choices;
        if is_vague && operands.iter().any(|x| format.is_signalling(x.bits as u64)) {
            return Scalar::undef(format.bits());
        }
        self.apply(format, format.bits(), operands, |[a, b, _]| {
            let chosen = match (a.is_nan(), b.is_nan()) {
                (true, _) | (_, true) if matches!(intrinsic, Minimum | Maximum) => f64::NAN,
                (true, _) => b,
                (_, true) => a,
                _ if is_vague && a == b && a.to_bits() != b.to_bits() => {
                    return either_zero(format);
                }
                _ if a.total_cmp(&b).is_lt()
                    == matches!(intrinsic, Minnum | Minimum | Minimumnum) =>
                {
                    a
                }
                _ => b,
            };
            Self { vary: None, ..*self }.result(format, format.nearest(chosen), false)
        })
    }

    /// The fraction and the exponent of `llvm.frexp`.
    pub fn split(&self, format: Format, width: u32, a: Scalar) -> (Scalar, Scalar) {
        let exponent = |[a, ..]: [f64; 3]| match a.is_finite() || !self.open_choices {
            true => Scalar::known(split_exponent(a).1 as u128 & mask(width)),
            false => Scalar::undef(width),
        };
        (
            self.simple(format, &[a], false, |[a, ..]| split_exponent(a).0),
            self.apply(format, width, &[a], exponent),
        )
    }

    /// `format` is that of the first operand; `widths` are those of the result and of the second
    /// operand. `None` if this is no generic float intrinsic.
    pub fn intrinsic(
        &self,
        intrinsic: Intrinsic,
        format: Format,
        widths: [u32; 2],
        operands: &[Scalar],
    ) -> Option<Scalar> {
        use Intrinsic::*;
        let (first, sign) = (operands[0], u128::from(format.sign_bit()));
        let exact =
            |function: fn(f64) -> f64| self.simple(format, operands, false, |[a, ..]| function(a));
        let approximate =
            |function: fn(f64) -> f64| self.simple(format, operands, true, |[a, ..]| function(a));
        let with_integer = |function: &dyn Fn(f64, i64) -> Scalar| {
            let integer = signed(operands[1].bits, widths[1]).clamp(-1 << 31, 1 << 31) as i64;
            Scalar::spoiled(&operands[1..], widths[0]).unwrap_or_else(|| {
                self.apply(format, widths[0], &[first], |[a, ..]| function(a, integer))
            })
        };
        Some(match intrinsic {
            ArithmeticFence => first,
            Fabs => first.map(|bits| bits & !sign),
            Copysign if first.is_poison() || operands[1].is_poison() => Scalar::POISON,
            Copysign => Scalar {
                bits: first.bits & !sign | operands[1].bits & sign,
                undefined: first.undefined & !sign | operands[1].undefined & sign,
            },
            Canonicalize => Self { may_keep_denormals: false, ..*self }.simple(
                format,
                operands,
                false,
                |[a, ..]| a,
            ),
            Sqrt => exact(f64::sqrt),
            Floor => exact(f64::floor),
            Ceil => exact(f64::ceil),
            Trunc => exact(f64::trunc),
            Rint | Nearbyint | Roundeven => exact(f64::round_ties_even),
            Round => exact(f64::round),
            Sin => approximate(f64::sin),
            Cos => approximate(f64::cos),
            Tan => approximate(f64::tan),
            Exp => approximate(f64::exp),
            Exp2 => approximate(f64::exp2),
            Exp10 => approximate(|a| 10f64.powf(a)),
            Log => approximate(f64::ln),
            Log2 => approximate(f64::log2),
            Log10 => approximate(f64::log10),
            Pow => self.simple(format, operands, true, |[a, b, _]| a.powf(b)),
            Powi => {
                with_integer(&|a, n| self.result(format, format.nearest(a.powf(n as f64)), true))
            }
            Ldexp => with_integer(&|a, n| {
                self.result(format, format.scaled(a, n, Rounding::NearestEven), false)
            }),
            Minnum | Maxnum | Minimum | Maximum | Minimumnum | Maximumnum => {
                self.extreme(intrinsic, format, operands)
            }
            Fmuladd if self.vary.is_some_and(|seed| seed % 2 == 1) => self.binary(
                BinaryOp::FAdd,
                format,
                self.binary(BinaryOp::FMul, format, first, operands[1]),
                operands[2],
            ),
            Fma | Fmuladd => self.apply(format, widths[0], operands, |values| {
                self.result(format, format.fused(values, 0, self.rounding(format)), false)
            }),
            Lrint | Llrint => {
                self.to_integer(format, widths[0], true, false, first, f64::round_ties_even)
            }
            Lround | Llround => self.to_integer(format, widths[0], true, false, first, f64::round),
            FptosiSat | FptouiSat => {
                self.to_integer(format, widths[0], intrinsic == FptosiSat, true, first, f64::trunc)
            }
            IsFpclass | Class => {
                let is_in = |bits: u128| operands[1].bits >> format.class(bits as u64) & 1;
                let (low, high) = (is_in(first.bits), is_in(first.bits ^ first.undefined & sign));
                let is_tame = is_tame(format, first);
                Scalar::spoiled(&operands[usize::from(is_tame)..], 1)
                    .unwrap_or(Scalar { bits: low, undefined: low ^ high })
            }
            _ => return None,
        })
    }
}

fn either_zero(format: Format) -> Scalar {
    Scalar { bits: 0, undefined: format.sign_bit().into() }
}

/// Whether only the sign is undefined, or only the sign and payload of a NaN.
fn is_tame(format: Format, x: Scalar) -> bool {
    let is_nan = format.is_nan(x.bits as u64) && x.undefined & u128::from(format.infinity()) == 0;
    is_nan || x.undefined & !u128::from(format.sign_bit()) == 0
}
