//! Statements that compute: comparisons, conversions, vector operations and intrinsics.

use wavec_device::float::Format;

use super::Generator;
use super::float_modes::Floats;
use super::types::Ty;
use super::values::{Value, list};
use crate::features::Features;

const INTEGER_PREDICATES: [&str; 10] =
    ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
const FLOAT_PREDICATES: [&str; 14] = [
    "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
    "une",
];

impl Generator {
    pub(super) fn arithmetic(&mut self) {
        let ty = self.any_type();
        let result = match self.random.below(100) {
            0..8 => self.comparison(ty),
            8..15 => {
                let shape = if self.random.percent(60) { ty.len } else { 0 };
                let (condition, a, b) = (self.condition(shape), self.operand(ty), self.operand(ty));
                self.select(&condition, &a, &b)
            }
            15..27 => {
                let from = self.any_type().with_len(ty.len);
                let value = self.variable(if from.bits() <= 512 { from } else { ty });
                self.convert(&value, ty)
            }
            27..31 => self.reinterpretation(ty),
            31..36 if ty.len > 0 => self.built_vector(ty),
            36..55 if ty.len > 0 => self.vector_operation(ty),
            62 => self.partly_poison(ty),
            55..62 if ty.format().is_some() => self.float_intrinsic(ty),
            55..62 if ty.width() > 1 => self.integer_intrinsic(ty),
            _ => self.idiom(ty),
        };
        if self.has(Features::BITCASTS) && self.random.percent(20) {
            self.observe_packed(&result);
        }
    }

    pub(super) fn predicate(&mut self, ty: Ty) -> &'static str {
        self.random.of(if ty.format().is_some() {
            &FLOAT_PREDICATES[..]
        } else {
            &INTEGER_PREDICATES
        })
    }

    fn comparison(&mut self, ty: Ty) -> Value {
        let predicate = self.predicate(ty);
        let (a, b) = (self.variable(ty), self.operand(ty));
        self.compare(predicate, &a, &b)
    }

    /// An `i1`, or `len` of them, that is often true and often false.
    pub(super) fn condition(&mut self, len: u32) -> Value {
        match self.random.below(3) {
            0 => self.variable(Ty::I1.with_len(len)),
            1 => {
                let line = self.random.of(&[
                    "(eq (and a 1) 0)",
                    "(ne (and a 6) 0)",
                    "(ult (and a 7) 3)",
                    "(slt a b)",
                ]);
                self.expression(line, Ty::I32.with_len(len))
            }
            _ => {
                let ty = self.type_where(|ty| ty.width() * len <= 512).with_len(len);
                self.comparison(ty)
            }
        }
    }

    /// `value` as another type of the same shape.
    pub(super) fn convert(&mut self, value: &Value, to: Ty) -> Value {
        let (from, signed) = (value.ty, self.random.percent(50));
        // Through `float`, no conversion has a second rounding to get wrong.
        let is_delicate = matches!(to.format(), Some(Format::BF16 | Format::F16))
            && from.format() != Some(Format::F32)
            && from != to;
        if is_delicate
            && (from.width() == to.width() && from.format().is_some()
                || from.width() > 16 && !self.has(Features::ROUNDING))
        {
            let single = self.convert(value, Ty::F32.with_len(to.len));
            return self.convert(&single, to);
        }
        match (from.format(), to.format()) {
            (None, None) => self.resize(if signed { "sext" } else { "zext" }, value, to.width()),
            (None, Some(_)) => self.cast(if signed { "sitofp" } else { "uitofp" }, value, to),
            (Some(_), Some(_)) => {
                self.cast(if to.width() < from.width() { "fptrunc" } else { "fpext" }, value, to)
            }
            (Some(_), None) => self.float_to_integer(value, to, signed),
        }
    }

    fn float_to_integer(&mut self, value: &Value, to: Ty, signed: bool) -> Value {
        let op = if signed { "fptosi" } else { "fptoui" };
        if self.random.percent(35) && to.width() <= 64 {
            return self.intrinsic_as(
                &format!("{op}.sat.{}.{}", to.suffix(), value.ty.suffix()),
                to,
                &[value],
            );
        }
        // llc's code wraps a negative number in these widths, and wavec promises the same.
        let wraps = self.has(Features::WRAPPING) && matches!(to.width(), 2..=15 | 17..=31);
        let magnitude = self.intrinsic("fabs", &[value]);
        let limit = Value::float(value.ty, 2f64.powi((to.width() - u32::from(signed)) as i32));
        let fits = self.compare("olt", &magnitude, &limit);
        let converted = self.cast(op, if signed || wraps { value } else { &magnitude }, to);
        let (converted, fallback) = (self.hide(converted), self.constant(to));
        self.select(&fits, &converted, &fallback)
    }

    fn reinterpretation(&mut self, to: Ty) -> Value {
        let scalar = self.fresh_scalar();
        let count = to.bits() / scalar.width();
        let from = match to.bits() % scalar.width() {
            0 if count == 1 => scalar,
            0 if count <= 32 && self.has(Features::VECTORS) => scalar.with_len(count),
            _ if to.bits() <= 64 && (self.has(Features::ODD) || to.bits().is_power_of_two()) => {
                Ty::int(to.bits())
            }
            _ => to.with_int(to.width()),
        };
        let value = self.variable(from);
        let value = self.settled(&value);
        self.cast("bitcast", &value, to)
    }

    /// A vector that starts as poison and gets each element, as front ends build one.
    fn built_vector(&mut self, ty: Ty) -> Value {
        let whole = (0..ty.len).fold("poison".to_owned(), |vector, index| {
            let element = if self.random.percent(30) {
                self.input(ty.with_len(0))
            } else {
                self.operand(ty.with_len(0))
            };
            self.mark_used(&element);
            self.helper(format!("insertelement {ty} {vector}, {element}, i32 {index}"))
        });
        self.emit(ty, format!("freeze {ty} {whole}"), &[])
    }

    /// A value that is poison only where it is not selected.
    fn partly_poison(&mut self, ty: Ty) -> Value {
        let (condition, a, b) = (self.condition(0), self.variable(ty), self.operand(ty));
        let filler = self.random.of(&["poison", "undef"]);
        let partial = if self.has(Features::BRANCHES) {
            let [before, then, after] = [self.body.block.clone(), self.name("b"), self.name("b")];
            self.line(format!("br {condition}, label %{then}, label %{after}"));
            self.label(&then);
            let doubled = self.helper(format!(
                "{} {a}, {}",
                if ty.format().is_some() { "fadd" } else { "add" },
                a.text
            ));
            self.line(format!("br label %{after}"));
            self.label(&after);
            self.helper(format!("phi {ty} [ {filler}, %{before} ], [ {doubled}, %{then} ]"))
        } else {
            self.helper(format!("select {condition}, {a}, {ty} {filler}"))
        };
        self.emit(ty, format!("select {condition}, {ty} {partial}, {b}"), &[&condition, &a, &b])
    }

    fn vector_operation(&mut self, ty: Ty) -> Value {
        let (vector, scalar) = (self.variable(ty), ty.with_len(0));
        match self.random.below(10) {
            0..3 => {
                let index = self.index_below(ty.len);
                self.emit(scalar, format!("extractelement {vector}, {index}"), &[&vector, &index])
            }
            3..6 => {
                let (element, index) = (self.operand(scalar), self.index_below(ty.len));
                self.emit(
                    ty,
                    format!("insertelement {vector}, {element}, {index}"),
                    &[&vector, &element, &index],
                )
            }
            6..9 => {
                let (other, len) = (self.operand(ty), self.random.of(&[ty.len, ty.len, 2, 3, 4]));
                let mask = Value::of_elements(
                    Ty::I32.with_len(len),
                    &(0..len).map(|_| self.random.below(2 * ty.len).into()).collect::<Vec<_>>(),
                );
                self.emit(
                    ty.with_len(len),
                    format!("shufflevector {vector}, {other}, {mask}"),
                    &[&vector, &other],
                )
            }
            _ if ty.format().is_some() => {
                let (name, start) = (self.random.of(&["fadd", "fmul"]), self.operand(scalar));
                self.intrinsic_as(
                    &format!("vector.reduce.{name}.{}", ty.suffix()),
                    scalar,
                    &[&start, &vector],
                )
            }
            _ => {
                let name = self
                    .random
                    .of(&["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"]);
                self.intrinsic_as(
                    &format!("vector.reduce.{name}.{}", ty.suffix()),
                    scalar,
                    &[&vector],
                )
            }
        }
    }

    /// Calls an intrinsic that returns two values, and returns the second.
    fn pair(&mut self, name: &str, types: [Ty; 2], operands: &[&Value]) -> Value {
        let (result, arguments) = (format!("{{ {} }}", list(types)), self.arguments(operands));
        let call = self.call_text(name, &result, &arguments);
        let pair = self.helper(call);
        if self.random.percent(80) {
            self.emit(types[0], format!("extractvalue {result} {pair}, 0"), &[]);
        }
        self.emit(types[1], format!("extractvalue {result} {pair}, 1"), &[])
    }

    fn integer_intrinsic(&mut self, ty: Ty) -> Value {
        let (a, b, sign) = (self.variable(ty), self.operand(ty), self.random.of(&["s", "u"]));
        match self.random.below(4) {
            0 if ty.width() <= 32 || (ty.width() == 64 && self.has(Features::I128)) => {
                let [a, b] = [a, b].map(|factor| {
                    self.resize(if sign == "s" { "sext" } else { "zext" }, &factor, 2 * ty.width())
                });
                let product = self.binary("mul", &a, &b);
                let high =
                    self.binary("lshr", &product, &Value::splat(product.ty, ty.width().into()));
                self.resize("zext", &high, ty.width())
            }
            1 => self.intrinsic_as(
                &format!("{sign}cmp.{}.{}", ty.with_int(32).suffix(), ty.suffix()),
                ty.with_int(32),
                &[&a, &b],
            ),
            _ => {
                let op =
                    self.random.of(&["add", "sub", if ty.width() <= 64 { "mul" } else { "add" }]);
                self.pair(
                    &format!("{sign}{op}.with.overflow.{}", ty.suffix()),
                    [ty, ty.with_int(1)],
                    &[&a, &b],
                )
            }
        }
    }

    fn float_intrinsic(&mut self, ty: Ty) -> Value {
        let (a, exponents) = (self.variable(ty), ty.with_int(32));
        let types = format!("{}.{}", ty.suffix(), exponents.suffix());
        match self.random.below(4) {
            0 => {
                // Which kind of NaN an operation gives is not settled.
                let classes = self.random.below(256) << 2 | self.random.of(&[0, 3]);
                self.intrinsic_as(
                    &format!("is.fpclass.{}", ty.suffix()),
                    ty.with_int(1),
                    &[&a, &Value::i32(classes)],
                )
            }
            1 => {
                let line = self.random.of(&["(sext8 a)", "(sub (and a 15) 8)", "b"]);
                let exponent = self.expression(line, exponents);
                self.intrinsic_as(&format!("ldexp.{types}"), ty, &[&a, &exponent])
            }
            2 => {
                let magnitude = self.intrinsic("fabs", &[&a]);
                let is_finite = self.compare("one", &magnitude, &Value::float(ty, f64::INFINITY));
                let finite = self.select(&is_finite, &a, &Value::float(ty, 1.0));
                self.pair(&format!("frexp.{types}"), [ty, exponents], &[&finite])
            }
            _ if ty.format() == Some(Format::F32) && self.has(Features::HALF) => {
                let halves = Ty::float(Format::F16).with_len(ty.len);
                let [b, c] = [(); 2].map(|()| {
                    let half = self.variable(halves);
                    self.cast("fpext", &half, ty)
                });
                let mixed = self.intrinsic("fma", &[&b, &c, &a]);
                self.cast("fptrunc", &mixed, halves)
            }
            _ => {
                let byte = self.expression("(and (lshr a s) 255)", exponents);
                self.cast("uitofp", &byte, ty)
            }
        }
    }

    pub(super) fn hardware(&mut self) {
        const OF_WORDS: [(&str, usize); 12] = [
            ("ubfe.i32", 3),
            ("sbfe.i32", 3),
            ("perm", 3),
            ("alignbyte", 3),
            ("lerp", 3),
            ("sad.u8", 3),
            ("sad.u16", 3),
            ("msad.u8", 3),
            ("mul.u24.i32", 2),
            ("mul.i24.i32", 2),
            ("mulhi.u24", 2),
            ("mulhi.i24", 2),
        ];
        let (name, result, operands) = if self.has(Features::FLOAT)
            && self.body.floats == Floats::Free
            && self.random.percent(40)
        {
            let [a, b, c] = [(); 3].map(|()| self.operand(Ty::F32));
            match self.random.below(4) {
                0 => ("fract.f32", Ty::F32, vec![a]),
                1 => ("frexp.mant.f32", Ty::F32, vec![a]),
                2 => ("cvt.pkrtz", Ty::float(Format::F16).with_len(2), vec![a, b]),
                _ => {
                    // Without NaNs and negative zeros, the median has one meaning.
                    let plain = [a, b, c].map(|value| {
                        let number = self.settled(&value);
                        self.binary("fadd", &number, &Value::float(Ty::F32, 0.0))
                    });
                    ("fmed3.f32", Ty::F32, plain.into())
                }
            }
        } else {
            let (name, count) = self.random.of(&OF_WORDS);
            let has_perm = wavec_target::op::V_PERM_B32.is_available(&self.subtarget);
            let name = if name == "perm" && !has_perm { "lerp" } else { name };
            (name, Ty::I32, (0..count).map(|_| self.operand(Ty::I32)).collect())
        };
        self.intrinsic_as(&format!("amdgcn.{name}"), result, &operands.iter().collect::<Vec<_>>());
    }

    /// Builds two nested structs, selects one, and takes it apart.
    pub(super) fn aggregate(&mut self) {
        let (first, second) = (self.any_type(), self.any_type());
        let ty = format!("{{ {first}, [2 x {second}] }}");
        let members = [(first, "0"), (second, "1, 0"), (second, "1, 1")];
        let [a, b] = ["poison", "zeroinitializer"].map(|start| {
            members.iter().fold(start.to_owned(), |whole, &(member, path)| {
                let value = self.operand(member);
                self.mark_used(&value);
                self.helper(format!("insertvalue {ty} {whole}, {value}, {path}"))
            })
        });
        let condition = self.condition(0);
        self.mark_used(&condition);
        let chosen = self.helper(format!("select {condition}, {ty} {a}, {ty} {b}"));
        for (member, path) in members {
            self.emit(member, format!("extractvalue {ty} {chosen}, {path}"), &[]);
        }
    }
}
