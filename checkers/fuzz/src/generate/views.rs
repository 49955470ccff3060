//! One register seen as a vector, as an integer and as its parts. A compiler often leaves the bits
//! around a narrow value unspecified, and these statements show where it then relies on them.

use wavec_device::float::Format;

use super::Generator;
use super::expressions::Expression;
use super::types::Ty;
use super::values::Value;
use crate::features::Features;

/// What front ends do to packed floats as integers: `p` is the sign of one part, `m` its other bits.
const ON_SIGNS: &str = "
(xor a p)
(or a p)
(and a m)
(and a (xor p -1))
(or (and a m) (and b p))
(xor a (and b p))
";

impl Generator {
    /// A type with as many bits as `ty`, made of whole bytes if `ty` is.
    pub(super) fn view_of(&mut self, ty: Ty) -> Ty {
        let (part, bits) = (self.part_type(), ty.bits());
        match bits / part.width() {
            _ if !ty.is_storable() || !bits.is_power_of_two() => ty,
            1 if self.random.percent(50) => part,
            count @ 2..=16 if self.random.percent(70) => part.with_len(count),
            _ if bits == 64 && self.has(Features::DOUBLE) && self.random.percent(40) => {
                self.permitted(Ty::float(Format::F64))
            }
            _ if bits <= 64 => Ty::int(bits),
            _ => Ty::I32.with_len(bits / 32),
        }
    }

    fn part_type(&mut self) -> Ty {
        let floats = [
            (Features::HALF, Format::F16),
            (Features::HALF, Format::F16),
            (Features::HALF, Format::F16),
            (Features::BFLOAT, Format::BF16),
            (Features::FLOAT, Format::F32),
        ];
        let floats = floats.into_iter().filter(|it| self.has(it.0)).map(|it| Ty::float(it.1));
        let choices: Vec<_> = floats.chain([8, 16, 16, 32].map(Ty::int)).collect();
        let ty = self.random.of(&choices);
        self.permitted(ty)
    }

    /// A variable with no open bits.
    fn whole(&mut self, ty: Ty) -> Value {
        if ty.format().is_some() && self.random.percent(70) {
            return self.input(ty);
        }
        let value = self.variable(ty);
        self.settled(&value)
    }

    fn part_of(&mut self, whole: &Value, part: Ty, index: u32) -> Value {
        let bits = whole.ty.bits();
        if self.random.percent(50) {
            let vector = self.cast("bitcast", whole, part.with_len(bits / part.width()));
            return self.emit(part, format!("extractelement {vector}, i32 {index}"), &[&vector]);
        }
        let mut integer = self.cast("bitcast", whole, Ty::int(bits));
        if index > 0 {
            let count = Value::splat(integer.ty, (index * part.width()).into());
            let shift = self.random.of(&["lshr", "ashr"]);
            integer = self.binary(shift, &integer, &count);
        }
        let narrow = self.resize("zext", &integer, part.width());
        self.cast("bitcast", &narrow, part)
    }

    fn with_part(&mut self, whole: &Value, part: &Value, index: u32) -> Value {
        let (bits, width) = (whole.ty.bits(), part.ty.width());
        if self.random.percent(50) {
            let vector = self.cast("bitcast", whole, part.ty.with_len(bits / width));
            let text = format!("insertelement {vector}, {part}, i32 {index}");
            return self.emit(vector.ty, text, &[&vector, part]);
        }
        let ty = Ty::int(bits);
        let integer = self.cast("bitcast", part, Ty::int(width));
        let wide = self.resize("zext", &integer, bits);
        let placed = self.binary("shl", &wide, &Value::splat(ty, (index * width).into()));
        let others = self.cast("bitcast", whole, ty);
        let hole = Value::splat(ty, !(((1 << width) - 1) << (index * width)));
        let others = self.binary("and", &others, &hole);
        self.binary("or", &others, &placed)
    }

    /// A type that holds several of `part`, and the index of one of them.
    fn container(&mut self, part: Ty) -> (Ty, u32) {
        let count = (self.random.of(&[32, 32, 32, 64]) / part.width()).max(2);
        let (packed, anywhere) = (part.with_len(count), self.random.below(count));
        let ty = if self.random.percent(50) { packed } else { self.view_of(packed) };
        (ty, self.random.of(&[0, anywhere]))
    }

    /// An operand that is part of something wider, or another view of something as wide.
    pub(super) fn disguised(&mut self, ty: Ty) -> Value {
        if ty.len == 0 && matches!(ty.width(), 8 | 16 | 32) && self.random.percent(70) {
            let (container, index) = self.container(ty);
            let whole = self.whole(container);
            return self.part_of(&whole, ty, index);
        }
        let view = self.view_of(ty);
        let whole = self.whole(view);
        self.cast("bitcast", &whole, ty)
    }

    /// Stores `value` as part of something wider. It may have open bits, which must go no further.
    pub(super) fn observe_packed(&mut self, value: &Value) {
        if value.ty.len > 0 || !matches!(value.ty.width(), 8 | 16 | 32) {
            return self.observe(value);
        }
        let (ty, index) = self.container(value.ty);
        let around = if self.random.percent(50) { Value::splat(ty, 0) } else { self.whole(ty) };
        self.concealed(|this| {
            let packed = this.with_part(&around, value, index);
            this.observe(&packed);
        });
    }

    /// A constant of type `ty`, and its part. The other parts are zero, the same, or anything.
    fn constant_whole(&mut self, ty: Ty, part: Ty, index: u32) -> (Value, Value) {
        let [own, other] = [(); 2].map(|()| self.constant_bits(part));
        let other = self.random.of(&[0, 0, own, other]);
        let count = ty.bits() / part.width();
        let elements: Vec<_> = (0..count).map(|at| if at == index { own } else { other }).collect();
        let vector = Value::of_elements(part.with_len(count), &elements);
        (self.cast("bitcast", &vector, ty), Value::splat(part, own))
    }

    /// Computes on parts of two values, and on the values as wholes.
    pub(super) fn parts_and_wholes(&mut self) {
        let part = self.part_type();
        let (ty, index) = self.container(part);
        let mut first = self.whole(ty);
        if self.random.percent(25) {
            let integer = self.cast("bitcast", &first, Ty::int(ty.bits()));
            let (sign, place) = (1 << (part.width() - 1), index * part.width());
            let changed = Expression::new(self.line_of(ON_SIGNS), integer.ty)
                .with("a", &integer)
                .with("p", &Value::splat(integer.ty, sign << place))
                .with("m", &Value::splat(integer.ty, (sign - 1) << place));
            let changed = self.evaluate(changed);
            first = self.cast("bitcast", &changed, ty);
        }
        let a = self.part_of(&first, part, index);
        let (second, b) = if self.random.percent(50) {
            self.constant_whole(ty, part, index)
        } else {
            let whole = self.whole(ty);
            let b = self.part_of(&whole, part, index);
            (whole, b)
        };
        if self.random.percent(50) {
            let predicate = self.predicate(part);
            let condition = self.compare(predicate, &a, &b);
            let [x, y] = self.random.of(&[[&first, &second], [&second, &first]]);
            self.select(&condition, x, y);
        } else {
            let idiom = Expression::new(self.idiom_line(part, 20), part);
            let result = self.evaluate(idiom.with("a", &a).with("b", &b));
            self.concealed(|this| {
                let packed = this.with_part(&first, &result, index);
                this.observe(&packed);
            });
        }
    }
}
