//! Writes instructions, and finds or makes an operand of any type.

use std::fmt;

use super::Generator;
use super::types::Ty;
use crate::features::Features;

#[derive(Clone, Debug)]
pub struct Value {
    pub text: String,
    pub ty: Ty,
    /// A guess that steers choices; nothing relies on it.
    pub uniform: bool,
    /// Its place in `Generator::values`, unless it is a constant or a helper.
    index: Option<usize>,
}

impl Value {
    pub fn constant(ty: Ty, text: String) -> Self {
        Self { text, ty, uniform: true, index: None }
    }

    pub fn splat(ty: Ty, bits: u128) -> Self {
        Self::of_elements(ty, &vec![bits; ty.len.max(1) as usize])
    }

    pub fn of_elements(ty: Ty, elements: &[u128]) -> Self {
        let typed: Vec<_> = elements
            .iter()
            .map(|&bits| format!("{} {}", ty.with_len(0), ty.literal(bits)))
            .collect();
        Self::constant(
            ty,
            if ty.len == 0 { ty.literal(elements[0]) } else { format!("<{}>", typed.join(", ")) },
        )
    }

    pub fn i32(number: u32) -> Self {
        Self::splat(Ty::I32, number.into())
    }

    pub fn bool(truth: bool) -> Self {
        Self::splat(Ty::I1, truth.into())
    }

    pub fn float(ty: Ty, number: f64) -> Self {
        Self::splat(ty, ty.format().map_or(0, |format| format.nearest(number).into()))
    }
}

/// With its type, as an operand list has it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Generator {
    pub(super) fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub(super) fn line(&mut self, text: String) {
        self.body.lines.push(format!("  {text}"));
    }

    /// Writes an instruction whose result is never chosen as an operand, and returns its name.
    pub(super) fn helper(&mut self, text: String) -> String {
        let name = self.name("%h");
        self.line(format!("{name} = {text}"));
        name
    }

    pub(super) fn parameter(&mut self, ty: Ty, uniform: bool) -> Value {
        let value = Value { text: self.name("%v"), ty, uniform, index: Some(self.values.len()) };
        self.body.visible.extend((!self.conceals).then_some(self.values.len()));
        self.values.push((value.clone(), false));
        value
    }

    pub(super) fn mark_used(&mut self, value: &Value) {
        self.has_divergent_operand |= !value.uniform;
        if let Some(index) = value.index {
            self.values[index].1 = true;
        }
    }

    pub(super) fn emit(&mut self, ty: Ty, text: String, operands: &[&Value]) -> Value {
        operands.iter().for_each(|operand| self.mark_used(operand));
        let value = self.parameter(ty, !self.has_divergent_operand);
        self.line(format!("{} = {text}", value.text));
        value
    }

    /// Keeps a value that may be poison, or whose bits are not all settled, from other uses.
    pub(super) fn hide(&mut self, value: Value) -> Value {
        self.body.visible.retain(|&index| Some(index) != value.index);
        value
    }

    /// Hides every value that `write` makes.
    pub(super) fn concealed<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.conceals, true);
        let result = write(self);
        self.conceals = before;
        result
    }

    /// Offers a value that was made in concealment.
    pub(super) fn reveal(&mut self, value: Value) {
        self.body.visible.extend(value.index);
    }

    /// Gives the last instruction a flag, or the last call an attribute of its result.
    pub(super) fn flag(&mut self, flag: &str) {
        if let Some(line) = self.body.lines.last_mut()
            && let Some((name, text)) = line.split_once(" = ")
        {
            *line = format!("{name} = {}", text.replacen(' ', &format!(" {flag} "), 1));
        }
    }

    /// Gives the last instruction metadata.
    pub(super) fn attach(&mut self, metadata: &str) {
        self.body.lines.last_mut().into_iter().for_each(|line| *line += &format!(", {metadata}"));
    }

    /// A copy of `value` of which no compiler can know anything.
    pub(super) fn opaque(&mut self, value: &Value) -> Value {
        let integers = value.ty.with_int(value.ty.width());
        let (bits, zero) = (self.cast("bitcast", value, integers), self.opaque_zero(integers));
        let copy = self.binary("xor", &bits, &zero);
        self.cast("bitcast", &copy, value.ty)
    }

    /// A condition that is false, though no compiler can know.
    pub(super) fn never(&mut self) -> Value {
        self.concealed(|this| this.expression("(ne z 0)", Ty::I32))
    }

    pub(super) fn set_uniform(&mut self, value: Value, uniform: bool) -> Value {
        if let Some(index) = value.index {
            self.values[index].0.uniform = uniform;
        }
        Value { uniform, ..value }
    }

    pub(super) fn binary(&mut self, op: &str, a: &Value, b: &Value) -> Value {
        self.emit(a.ty, format!("{op} {a}, {}", b.text), &[a, b])
    }

    pub(super) fn compare(&mut self, predicate: &str, a: &Value, b: &Value) -> Value {
        let op = if a.ty.format().is_some() { "fcmp" } else { "icmp" };
        self.emit(a.ty.with_int(1), format!("{op} {predicate} {a}, {}", b.text), &[a, b])
    }

    pub(super) fn select(&mut self, condition: &Value, a: &Value, b: &Value) -> Value {
        self.emit(a.ty, format!("select {condition}, {a}, {b}"), &[condition, a, b])
    }

    pub(super) fn cast(&mut self, op: &str, value: &Value, to: Ty) -> Value {
        if value.ty == to {
            value.clone()
        } else {
            self.emit(to, format!("{op} {value} to {to}"), &[value])
        }
    }

    /// Truncates, or extends with `extension`.
    pub(super) fn resize(&mut self, extension: &str, value: &Value, width: u32) -> Value {
        self.cast(
            if width < value.ty.width() { "trunc" } else { extension },
            value,
            value.ty.with_int(width),
        )
    }

    /// Declares `llvm.NAME` and returns the text of a call to it. Each argument is a type and a value.
    pub(super) fn call_text(
        &mut self,
        name: &str,
        result: &str,
        arguments: &[(String, String)],
    ) -> String {
        self.globals.insert(format!(
            "declare {result} @llvm.{name}({})",
            list(arguments.iter().map(|argument| &argument.0))
        ));
        format!(
            "call {result} @llvm.{name}({})",
            list(arguments.iter().map(|(ty, value)| format!("{ty} {value}")))
        )
    }

    pub(super) fn arguments(&mut self, values: &[&Value]) -> Vec<(String, String)> {
        values.iter().for_each(|value| self.mark_used(value));
        values.iter().map(|value| (value.ty.to_string(), value.text.clone())).collect()
    }

    /// Calls the intrinsic with this full name.
    pub(super) fn intrinsic_as(&mut self, name: &str, result: Ty, operands: &[&Value]) -> Value {
        let arguments = self.arguments(operands);
        let text = self.call_text(name, &result.to_string(), &arguments);
        self.emit(result, text, &[])
    }

    /// Calls an intrinsic that gives no value.
    pub(super) fn effect(&mut self, name: &str, operands: &[&Value]) {
        let arguments = self.arguments(operands);
        let call = self.call_text(name, "void", &arguments);
        self.line(call);
    }

    /// Calls an intrinsic that is overloaded on its first operand's type, which its result has too.
    pub(super) fn intrinsic(&mut self, name: &str, operands: &[&Value]) -> Value {
        self.intrinsic_as(&format!("{name}.{}", operands[0].ty.suffix()), operands[0].ty, operands)
    }

    pub(super) fn constant_with(
        &mut self,
        ty: Ty,
        mut element: impl FnMut(&mut Self) -> u128,
    ) -> Value {
        if self.random.percent(60) {
            return Value::splat(ty, element(self));
        }
        Value::of_elements(ty, &(0..ty.len.max(1)).map(|_| element(self)).collect::<Vec<_>>())
    }

    /// Never a signalling NaN, which a `float` literal cannot spell exactly.
    pub(super) fn constant_bits(&mut self, ty: Ty) -> u128 {
        match (ty.sample(&mut self.random), ty.format()) {
            (bits, Some(format)) if format.is_nan(bits as u64) => format.nan().into(),
            (bits, _) => bits,
        }
    }

    pub(super) fn constant(&mut self, ty: Ty) -> Value {
        self.constant_with(ty, |this| this.constant_bits(ty))
    }

    /// A visible value that `accept` takes; a recent or unused one more likely.
    pub(super) fn existing(&mut self, accept: impl Fn(Ty) -> bool) -> Option<Value> {
        let visible = self.body.visible.iter().rev().map(|&index| &self.values[index]);
        let candidates: Vec<_> = visible
            .filter(|(value, _)| accept(value.ty) && (value.uniform || !self.wants_uniform))
            .collect();
        let unused = candidates.iter().find(|(_, used)| !used).filter(|_| self.random.percent(50));
        let reach = self.random.of(&[3, 8, usize::MAX]).min(candidates.len()).max(1);
        let value = unused.or(candidates.get(self.random.below(reach as u32) as usize))?.0.clone();
        self.mark_used(&value);
        Some(value)
    }

    /// An operand that is no constant.
    pub(super) fn variable(&mut self, ty: Ty) -> Value {
        if self.has(Features::BITCASTS) && self.random.percent(10) {
            return self.disguised(ty);
        }
        if let Some(value) =
            self.random.percent(85).then(|| self.existing(|other| other == ty)).flatten()
        {
            return value;
        }
        match self.random.percent(50).then(|| self.existing(|other| other.len == ty.len)).flatten()
        {
            Some(other) => self.convert(&other, ty),
            None => self.input(ty),
        }
    }

    pub(super) fn operand(&mut self, ty: Ty) -> Value {
        if self.random.percent(25) { self.constant(ty) } else { self.variable(ty) }
    }

    /// An `i32` below `limit`.
    pub(super) fn index_below(&mut self, limit: u32) -> Value {
        if self.random.percent(40) {
            return Value::i32(self.random.below(limit));
        }
        let value = self.variable(Ty::I32);
        match limit.is_power_of_two() {
            true => self.binary("and", &value, &Value::i32(limit - 1)),
            false => {
                let low = self.binary("and", &value, &Value::i32(limit.next_power_of_two() - 1));
                self.intrinsic("umin", &[&low, &Value::i32(limit - 1)])
            }
        }
    }

    /// `value` with its NaNs replaced, so that all its bits are settled.
    pub(super) fn settled(&mut self, value: &Value) -> Value {
        if value.ty.format().is_none() {
            return value.clone();
        }
        let is_nan = self.compare("uno", value, value);
        let stand_in = Value::float(value.ty, self.random.of(&[0.0, -1.5]));
        self.select(&is_nan, &stand_in, value)
    }
}
