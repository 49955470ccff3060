//! What each arithmetic instruction computes for one lane, looked up by mnemonic.
//!
//! A mnemonic is a stem and its types: `mad_u32_u24` is `mad` with a `u32` result and `u24`
//! sources. One entry serves every type that its stem comes in.

mod approximate;
mod convert;
mod division;
mod floating;
mod integer;
mod scalar;

use std::cmp::Ordering;

pub use convert::next_random;

use crate::float::{Format, Rounding};
use crate::memory::Bits;
use crate::{low_mask, scramble, sign_extend};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float(Format),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub bits: u32,
}

impl Type {
    pub const U16: Self = Self::unsigned(16);
    pub const U32: Self = Self::unsigned(32);
    pub const U64: Self = Self::unsigned(64);
    pub const I32: Self = Self { kind: Kind::Signed, bits: 32 };
    pub const F16: Self = Self::float(Format::F16);
    pub const F32: Self = Self::float(Format::F32);

    pub const fn unsigned(bits: u32) -> Self {
        Self { kind: Kind::Unsigned, bits }
    }

    pub const fn float(format: Format) -> Self {
        Self { kind: Kind::Float(format), bits: format.bits() }
    }

    fn parse(word: &str) -> Option<Self> {
        let bits =
            || word[1..].parse().ok().filter(|bits| matches!(bits, 4 | 8 | 16 | 24 | 32 | 64));
        match word {
            "f16" => Some(Self::F16),
            "bf16" => Some(Self::float(Format::BF16)),
            "f32" => Some(Self::F32),
            "f64" => Some(Self::float(Format::F64)),
            _ if word.starts_with(['u', 'b']) => bits().map(Self::unsigned),
            _ if word.starts_with('i') => bits().map(|bits| Self { kind: Kind::Signed, bits }),
            _ => None,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float(_))
    }

    /// The float format; for an integer type, the usual one of its width.
    #[inline]
    pub fn format(self) -> Format {
        match (self.kind, self.bits) {
            (Kind::Float(format), _) => format,
            (_, 16) => Format::F16,
            (_, 64) => Format::F64,
            _ => Format::F32,
        }
    }

    #[inline]
    fn integer(self, bits: u64) -> i128 {
        match self.kind {
            Kind::Signed => sign_extend(bits, self.bits).into(),
            _ => (bits & low_mask(self.bits)).into(),
        }
    }

    fn saturate(self, x: i128) -> u64 {
        let lowest = if self.kind == Kind::Signed { -1 << (self.bits - 1) } else { 0 };
        x.clamp(lowest, lowest + i128::from(low_mask(self.bits))) as u64 & low_mask(self.bits)
    }
}

/// The wave's MODE register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode(pub u32);

impl Default for Mode {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Mode {
    pub const CLAMP_NAN_TO_ZERO: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    pub const CLAMP_F16_OVERFLOW: u32 = 1 << 23;
    /// Round to nearest, keep denormals, follow IEEE.
    pub const DEFAULT: Self = Self(0xf0 | Self::CLAMP_NAN_TO_ZERO | Self::IEEE);

    /// The format's two bits of a four-bit field: f32 has the low two, f16 and f64 share the others.
    #[inline]
    fn field(self, at: u32, format: Format) -> u32 {
        self.0 >> if format.exponent_bits == 8 { at } else { at + 2 } & 3
    }

    #[inline]
    pub fn rounding(self, format: Format) -> Rounding {
        Rounding::from_bits(self.field(0, format))
    }

    #[inline]
    pub fn input(self, format: Format, bits: u64) -> u64 {
        if self.field(4, format) & 1 == 0 { format.flush(bits) } else { bits }
    }

    #[inline]
    pub fn output(self, format: Format, bits: u64) -> u64 {
        if self.field(4, format) & 2 == 0 { format.flush(bits) } else { bits }
    }

    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }
}

/// What is the same for every lane of one instruction.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub mode: Mode,
    pub clamp: bool,
    /// The result is multiplied by 2 to this power.
    pub output_scale: i32,
    /// The seed that moves approximate results within their error bounds.
    pub perturb: Option<u64>,
    /// Whether 8-bit floats are gfx942's variant.
    pub unsigned_zero_fp8: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            mode: Mode::DEFAULT,
            clamp: false,
            output_scale: 0,
            perturb: None,
            unsigned_zero_fp8: false,
        }
    }
}

/// One lane's inputs. Each source holds no bits above its type's width.
#[derive(Clone, Copy)]
pub struct Lane<'a> {
    operation: &'a Operation,
    settings: &'a Settings,
    a: u64,
    b: u64,
    c: u64,
    /// SCC, or the lane's bit of a mask operand.
    carry: bool,
    index: u32,
}

impl Lane<'_> {
    #[inline]
    fn raw(&self, source: usize) -> u64 {
        [self.a, self.b, self.c][source]
    }

    /// A source as the integer that its type makes of it.
    #[inline]
    fn int(&self, source: usize) -> i128 {
        self.operation.sources[source].integer(self.raw(source))
    }

    /// A float source's bits, flushed if the mode says so.
    #[inline]
    fn flushed(&self, source: usize) -> u64 {
        self.settings.mode.input(self.operation.sources[source].format(), self.raw(source))
    }

    #[inline]
    fn float(&self, source: usize) -> f64 {
        self.operation.sources[source].format().value(self.flushed(source))
    }

    #[inline]
    fn width(&self) -> u32 {
        self.operation.result.bits
    }

    /// The result's format.
    #[inline]
    fn format(&self) -> Format {
        self.operation.result.format()
    }

    #[inline]
    fn rounding(&self) -> Rounding {
        self.settings.mode.rounding(self.format())
    }

    #[inline]
    fn round(&self, x: f64) -> u64 {
        self.format().round(x, self.rounding())
    }

    /// Wraps, or with the clamp modifier saturates.
    #[inline]
    fn fit(&self, x: i128) -> u64 {
        if self.settings.clamp { self.operation.result.saturate(x) } else { x as u64 }
    }

    /// A shift count, of which only the bits below the result's width count.
    #[inline]
    fn count(&self, source: usize) -> u32 {
        self.raw(source) as u32 & (self.width() - 1)
    }

    #[inline]
    fn order(&self) -> Option<Ordering> {
        match self.operation.sources[0].is_float() {
            true => self.float(0).partial_cmp(&self.float(1)),
            false => Some(self.int(0).cmp(&self.int(1))),
        }
    }
}

type ValueFn = fn(&Lane<'_>) -> u64;

/// The one-bit result: SCC, or the lane's bit of a mask.
#[derive(Clone, Copy, Debug)]
pub enum Flag {
    None,
    NonZero,
    Computed(fn(&Lane<'_>) -> bool),
    /// A comparison, true for the outcomes in this set: less 1, equal 2, greater 4, unordered 8.
    Relation(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Operation {
    pub result: Type,
    pub sources: [Type; 3],
    /// How many sources there are, an accumulator included.
    pub arity: usize,
    /// The last source is the destination's old value.
    pub accumulates: bool,
    pub reads_carry: bool,
    /// False for comparisons, which give only the flag.
    pub has_value: bool,
    pub flag: Flag,
    value: ValueFn,
}

/// A mnemonic without its `v_` or `s_`, taken apart.
#[derive(Clone, Copy)]
struct Name<'a> {
    stem: &'a str,
    result: Type,
    source: Type,
}

impl<'a> Name<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let (rest, last) = name.rsplit_once('_')?;
        let source = Type::parse(last)?;
        let earlier =
            rest.rsplit_once('_').and_then(|(stem, word)| Some((stem, Type::parse(word)?)));
        let (stem, result) = earlier.unwrap_or((rest, source));
        Some(Self { stem, result, source })
    }

    /// The operation with this name's types.
    fn op(self, arity: usize, value: ValueFn) -> Operation {
        // Narrower types name fields inside a full register.
        let widen =
            |ty: Type| if matches!(ty.bits, 4 | 8 | 24) { Type { bits: 32, ..ty } } else { ty };
        let source = if self.source.bits == 24 { self.source } else { widen(self.source) };
        Operation::new(widen(self.result), [source; 3], arity, value)
    }

    fn test(self, arity: usize, flag: Flag) -> Operation {
        Operation { has_value: false, flag, ..self.op(arity, |_| 0) }
    }

    fn comparison(self, relation: &str) -> Option<Operation> {
        const RELATIONS: [&str; 16] = [
            "f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq",
            "nlt", "t",
        ];
        let relation = match relation {
            "ne" => "lg",
            "tru" => "t",
            "class" => {
                let is_in =
                    |x: &Lane<'_>| x.b >> x.operation.sources[0].format().class(x.a) & 1 != 0;
                return Some(
                    self.test(2, Flag::Computed(is_in))
                        .source(1, Type::unsigned(self.source.bits.min(32))),
                );
            }
            other => other,
        };
        RELATIONS
            .iter()
            .position(|&name| name == relation)
            .map(|set| self.test(2, Flag::Relation(set as u8)))
    }
}

/// A result with its undefined bits: the value, and the flag in bit 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub value: Bits,
    pub flag: Bits,
}

impl Operation {
    fn new(result: Type, sources: [Type; 3], arity: usize, value: ValueFn) -> Self {
        Self {
            result,
            sources,
            arity,
            accumulates: false,
            reads_carry: false,
            has_value: true,
            flag: Flag::None,
            value,
        }
    }

    fn source(mut self, index: usize, ty: Type) -> Self {
        self.sources[index] = ty;
        self
    }

    fn giving(self, result: Type) -> Self {
        Self { result, ..self }
    }

    fn flag(self, flag: fn(&Lane<'_>) -> bool) -> Self {
        Self { flag: Flag::Computed(flag), ..self }
    }

    fn flag_non_zero(self) -> Self {
        Self { flag: Flag::NonZero, ..self }
    }

    fn with_carry(self) -> Self {
        Self { reads_carry: true, ..self }
    }

    fn accumulating(self) -> Self {
        Self { accumulates: true, ..self }
    }

    /// The vector instruction `v_NAME`. A packed one is looked up without its `pk_`, and applied
    /// to each half.
    pub fn vector(name: &str) -> Option<Self> {
        convert::by_full_name(name).or_else(|| {
            let name = Name::parse(name)?;
            if let Some(relation) =
                name.stem.strip_prefix("cmp_").or(name.stem.strip_prefix("cmpx_"))
            {
                name.comparison(relation)
            } else if name.stem.starts_with("cvt") {
                convert::lookup(name)
            } else if name.source.is_float() {
                floating::lookup(name)
                    .or_else(|| approximate::lookup(name))
                    .or_else(|| division::lookup(name))
            } else {
                integer::lookup(name)
            }
        })
    }

    /// The scalar instruction `s_NAME`.
    pub fn scalar(name: &str) -> Option<Self> {
        let parsed = Name::parse(name)?;
        if parsed.source.is_float() || parsed.result.is_float() || parsed.stem.starts_with("cmp") {
            return Self::vector(&name.replace("cmpk_", "cmp_"));
        }
        scalar::lookup(parsed)
    }

    /// The value and the flag for defined sources, each already cut to its type's width.
    #[inline]
    pub fn apply(
        &self,
        settings: &Settings,
        [a, b, c]: [u64; 3],
        carry: bool,
        lane: u32,
    ) -> (u64, bool) {
        let lane = Lane { operation: self, settings, a, b, c, carry, index: lane };
        let mut value = (self.value)(&lane) & low_mask(self.result.bits);
        if let Kind::Float(format) = self.result.kind {
            value = settings.mode.output(format, value);
            if settings.clamp || settings.output_scale != 0 {
                value = modify_output(format, value, settings);
            }
        }
        let flag = match self.flag {
            Flag::None => false,
            Flag::NonZero => value != 0,
            Flag::Computed(flag) => flag(&lane),
            Flag::Relation(set) => set >> lane.order().map_or(3, |order| order as i8 + 1) & 1 != 0,
        };
        (value, flag)
    }

    /// Like `apply`, for sources that may have undefined bits.
    ///
    /// A result bit is undefined if it changes when the undefined input bits do. The trials set
    /// each source's undefined bits to all zeros and all ones in every combination, which is exact
    /// for bitwise operations and moves; then to noise; then to the other source's bits, which
    /// makes comparisons come out equal. So a defined bit is never called undefined.
    pub fn evaluate(
        &self,
        settings: &Settings,
        sources: [Bits; 3],
        carry: Bits,
        lane: u32,
    ) -> Outcome {
        let (value, flag) =
            self.apply(settings, sources.map(|source| source.value), carry.value & 1 != 0, lane);
        let mut outcome = Outcome { value: Bits::known(value), flag: Bits::known(flag.into()) };
        let inputs = [sources[0], sources[1], sources[2], carry.field(0, 1)];
        let open = (0..4).fold(0u64, |set, i| set | u64::from(inputs[i].undefined != 0) << i);
        if open == 0 {
            return outcome;
        }
        let mut trial = |fill: &dyn Fn(usize) -> u64| {
            let [a, b, c, carry] = [0, 1, 2, 3]
                .map(|i| inputs[i].value & !inputs[i].undefined | fill(i) & inputs[i].undefined);
            let (other_value, other_flag) = self.apply(settings, [a, b, c], carry != 0, lane);
            outcome.value.undefined |= value ^ other_value;
            outcome.flag.undefined |= u64::from(flag != other_flag);
        };
        for ones in (0..=open).filter(|ones| ones & !open == 0) {
            trial(&|i| (ones >> i & 1).wrapping_neg());
        }
        trial(&|i| scramble(inputs[i].value ^ i as u64));
        trial(&|i| inputs[i ^ 1].value);
        outcome
    }
}

#[cold]
fn modify_output(format: Format, bits: u64, settings: &Settings) -> u64 {
    let mode = settings.mode;
    // The hardware ignores the scale in IEEE mode and where it keeps denormal results.
    let scales = !mode.has(Mode::IEEE) && mode.output(format, 1) == 0;
    let bits = match settings.output_scale {
        scale if scale != 0 && scales => {
            format.flush(format.scaled(format.value(bits), scale.into(), mode.rounding(format)))
        }
        _ => bits,
    };
    match format.value(bits) {
        _ if !settings.clamp => bits,
        x if x.is_nan() && !mode.has(Mode::CLAMP_NAN_TO_ZERO) => bits,
        x if x > 1.0 => format.one(),
        x if x > 0.0 => bits,
        _ => 0,
    }
}

#[cfg(test)]
mod tests;
