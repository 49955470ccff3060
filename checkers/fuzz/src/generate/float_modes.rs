//! What changes the meaning of float arithmetic around it: a function's attributes, the rounding
//! mode, and the limits of fast-math flags.

use wavec_device::float::Format;

use super::Generator;
use super::expressions::Expression;
use super::promises::FLOAT_PROBES;
use super::types::Ty;
use super::values::Value;
use crate::features::Features;

/// How a function may use floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Floats {
    #[default]
    Free,
    /// Denormals may be flushed or not, so a result is stored and decides nothing.
    Contained,
    /// The function promises to meet no NaN, infinity or negative zero: only exact arithmetic.
    Finite,
}

pub const FLUSHING_MODES: [&str; 3] = [
    r#" "denormal-fp-math-f32"="preserve-sign,preserve-sign""#,
    r#" "denormal-fp-math"="preserve-sign,preserve-sign""#,
    r#" "denormal-fp-math"="preserve-sign,preserve-sign" "denormal-fp-math-f32"="ieee,ieee""#,
];
const DYNAMIC_MODE: &str = r#" "denormal-fp-math"="dynamic,dynamic""#;
const FINITE: [&str; 4] = [
    r#" "no-nans-fp-math"="true""#,
    r#" "no-nans-fp-math"="true" "no-signed-zeros-fp-math"="true""#,
    r#" "no-infs-fp-math"="true""#,
    r#" "no-nans-fp-math"="true" "no-infs-fp-math"="true" "no-signed-zeros-fp-math"="true""#,
];

/// Often a NaN, an infinity, a zero of either sign or a denormal.
const SPECIAL: &str = "
(sqrt a)
(fdiv a z)
(fmul a z)
(fmul a inf)
(fdiv a b)
(fdiv (fmul a k) b)
(canonicalize a)
";

/// The flags allow nothing here: a fence stands between, or only one side has them.
const FENCED: &str = "
(fadd.contract (arithmetic.fence (fmul.contract a b)) c)
(fsub.contract c (arithmetic.fence (fmul.contract a b)))
(fadd.contract (arithmetic.fence (fneg (fmul.contract a b))) c)
(fadd.contract (fneg (arithmetic.fence (fmul.contract a b))) c)
(fsub.contract (arithmetic.fence (fmul.contract a b)) (fmul a b))
(fadd.reassoc (arithmetic.fence (fadd.reassoc a k)) l)
(fmul.reassoc (arithmetic.fence (fmul.reassoc a k)) l)
(fsub.reassoc (arithmetic.fence (fadd.reassoc a b)) b)
(fdiv.contract 1.0 (arithmetic.fence (sqrt a)))
(fadd (fmul.contract a b) c)
(fadd.contract (fmul a b) c)
";

/// Bounds that any usable approximation meets, for a magnitude from 2^-10 to 2^-4.
const APPROXIMATE: &str = "
(ole (fabs (fsub (sin a) a)) (fmul (fabs a) 0.25))
(ole (fabs (fsub (cos a) 1.0)) 0.03125)
(ole (fabs (fsub (exp a) (fadd a 1.0))) 0.03125)
(ole (fabs (fsub (exp2 (log2 (fabs a))) (fabs a))) (fmul (fabs a) 0.25))
(ole (fabs (fadd (log (fabs a)) 4.75)) 2.5)
";

const ROUNDED: &str = "
(fadd a b)
(fsub a b)
(fmul a b)
(fma a b c)
(fadd (fmul a b) c)
";

/// The operand of `s.setreg` for the four rounding bits of MODE.
const ROUNDING_FIELD: u32 = 1 | 3 << 11;

impl Generator {
    /// Chooses how the next function uses floats, and gives the attributes that say so.
    pub(super) fn float_attributes(&mut self, is_kernel: bool) -> (Floats, String) {
        if !self.has(Features::FLOAT_ATTRIBUTES) {
            return (Floats::Free, String::new());
        }
        let mode =
            if !is_kernel && self.random.percent(50) { DYNAMIC_MODE } else { self.denormals };
        match self.random.percent(30) {
            true => (Floats::Finite, format!("{mode}{}", self.random.of(&FINITE))),
            false if self.denormals.is_empty() => (Floats::Free, mode.into()),
            false => (Floats::Contained, mode.into()),
        }
    }

    /// `ty`, or integers in its place where floats may not roam.
    pub(super) fn permitted(&self, ty: Ty) -> Ty {
        if self.body.floats == Floats::Free { ty } else { ty.with_int(ty.width()) }
    }

    fn float_type(&mut self, accept: impl Fn(Format) -> bool) -> Ty {
        let formats = [
            (Features::HALF, Format::F16),
            (Features::BFLOAT, Format::BF16),
            (Features::DOUBLE, Format::F64),
        ];
        let formats = formats.into_iter().filter(|it| self.has(it.0) && accept(it.1));
        let formats: Vec<_> = formats.map(|it| it.1).chain([Format::F32; 2]).collect();
        let len = if self.has(Features::VECTORS) { self.random.of(&[0, 0, 2, 3]) } else { 0 };
        Ty::float(self.random.of(&formats)).with_len(len)
    }

    /// Stores what `compute` gives, and lets nothing else use it.
    pub(super) fn contained(&mut self, compute: impl FnOnce(&mut Self) -> Value) {
        self.concealed(|this| {
            let result = compute(this);
            this.observe(&result);
        });
    }

    /// Arithmetic that would show another function's attributes.
    pub(super) fn sensitive_floats(&mut self) {
        if self.body.floats == Floats::Finite {
            return if self.callable().is_empty() { self.fast_arithmetic() } else { self.call() };
        }
        let ty = self.float_type(|_| true);
        self.contained(|this| match this.random.below(5) {
            0 => this.idiom(ty),
            1 => {
                let from = this.float_type(|_| true).with_len(ty.len);
                let value = this.input(from);
                this.convert(&value, ty)
            }
            choice => {
                let [a, b] = [(); 2].map(|()| this.input(ty));
                let special = Expression::new(this.line_of(SPECIAL), ty);
                let special = this.evaluate(special.with("a", &a).with("b", &b));
                if choice == 2 {
                    return special;
                }
                let probe = Expression::new(this.line_of(FLOAT_PROBES), ty);
                this.evaluate(probe.with("a", &special))
            }
        });
    }

    pub(super) fn fenced(&mut self) {
        let (ty, line) = (self.float_type(|_| true), self.line_of(FENCED));
        self.contained(|this| this.expression(line, ty));
    }

    pub(super) fn approximate(&mut self) {
        let (ty, line) =
            (self.float_type(|format| format == Format::F16), self.line_of(APPROXIMATE));
        let small = "(copysign (minimumnum (maximumnum (fabs a) 0.0009765625) 0.0625) (settled b))";
        self.contained(|this| {
            let small = this.expression(small, ty);
            this.evaluate(Expression::new(line, ty).with("a", &small))
        });
    }

    /// One expression in several rounding modes. Each block restores the mode that it found.
    pub(super) fn rounding_modes(&mut self) {
        let ty = self.float_type(|format| format != Format::BF16);
        let line = Expression::new(self.line_of(ROUNDED), ty);
        let set = |this: &mut Self, mode: u32| {
            this.effect("amdgcn.s.setreg", &[&Value::i32(ROUNDING_FIELD), &Value::i32(mode)]);
        };
        self.concealed(|this| {
            let line =
                ["a", "b", "c"].iter().fold(line, |line, name| line.with(name, &this.input(ty)));
            let rounded = |this: &mut Self| {
                let mode = this.random.below(16);
                set(this, mode);
                let result = this.evaluate(line.clone());
                set(this, 0);
                result
            };
            for _ in 0..this.random.between(1, 3) {
                let result = match this.random.below(4) {
                    0 => this.evaluate(line.clone()),
                    1 if this.has(Features::BRANCHES) => {
                        let condition = this.condition(0);
                        this.either(&condition, |this, _| Some(rounded(this)))
                    }
                    _ => rounded(this),
                };
                this.observe(&result);
            }
        });
    }
}
