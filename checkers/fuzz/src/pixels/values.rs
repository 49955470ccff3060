//! Values, the choice of operands, and plain arithmetic.
//!
//! Floats pass through only a few operations between being made from small numbers and being
//! reduced to a fraction again, so none is infinite or a NaN.

use std::fmt;

use super::{Generator, SURE_SUM, UNSURE_SUM};
use crate::features::Features;

const DEEPEST_FLOAT: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    Int,
    Float,
}

/// The lanes that are sure to share a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    Wave,
    Quad,
    Lane,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    pub text: String,
    pub ty: Ty,
    pub spread: Spread,
    /// It is defined in every lane that runs, helpers included.
    pub is_sure: bool,
    /// How many float operations are behind it.
    pub depth: u32,
}

impl Value {
    pub fn new(text: String, ty: Ty, spread: Spread) -> Self {
        Self { text, ty, spread, is_sure: true, depth: 0 }
    }

    /// What is computed from `operands` in each lane by itself.
    pub fn from_operands(text: String, ty: Ty, operands: &[&Value]) -> Self {
        let spread = operands.iter().map(|it| it.spread).max().unwrap_or(Spread::Wave);
        Self { is_sure: operands.iter().all(|it| it.is_sure), ..Self::new(text, ty, spread) }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Ty::Int { "i32" } else { "float" })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

impl Generator {
    pub(super) fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub(super) fn line(&mut self, text: String) {
        self.lines.push(format!("  {text}"));
    }

    /// Names a result that is not offered as an operand.
    pub(super) fn helper(&mut self, text: String) -> String {
        let name = self.name("%v");
        self.line(format!("{name} = {text}"));
        name
    }

    /// Offers a value as an operand. If nothing takes it, it is observed at the end of its scope.
    pub(super) fn offer(&mut self, value: Value) {
        self.visible.push((value, false));
    }

    pub(super) fn inputs(&mut self) {
        self.line("%column = and i32 %fixed, 65535".into());
        self.line("%row = lshr i32 %fixed, 16".into());
        let corner = self.helper("and i32 %fixed, -65538".into());
        let [quad, pixel] = [corner, "%fixed".into()].map(|position| {
            let spread = self.helper(format!("mul i32 {position}, -1640531535"));
            self.helper(format!("lshr i32 {spread}, 19"))
        });
        let scaled =
            ["%x", "%y"].map(|axis| self.helper(format!("fmul float {axis}, 1.250000e-01")));
        let ints = [
            ("%u0".into(), Spread::Wave),
            ("%u1".into(), Spread::Wave),
            (quad, Spread::Quad),
            (pixel, Spread::Lane),
        ];
        let ints = ints.map(|(text, spread)| Value::new(text, Ty::Int, spread));
        let floats = scaled.map(|text| Value::new(text, Ty::Float, Spread::Lane));
        self.visible.extend(ints.into_iter().chain(floats).map(|value| (value, true)));
        // Each of these changes which inputs take registers.
        for (text, ty) in
            [("%z", Ty::Float), ("%w", Ty::Float), ("%face", Ty::Int), ("%coverage", Ty::Int)]
        {
            if self.random.percent(25) {
                self.offer(Value::new(text.into(), ty, Spread::Lane));
            }
        }
    }

    /// A value that `accept` takes, with a liking for recent ones. The inputs see to it that
    /// there is a sure one of each type, and an integer of each spread.
    fn choose(&mut self, accept: impl Fn(&Value) -> bool) -> Value {
        let fitting: Vec<_> =
            (0..self.visible.len()).filter(|&at| accept(&self.visible[at].0)).collect();
        let skipped = if self.random.percent(60) { fitting.len().saturating_sub(3) } else { 0 };
        let chosen = self.random.of(&fitting[skipped..]);
        self.visible[chosen].1 = true;
        self.visible[chosen].0.clone()
    }

    /// Mostly a sure one, since an unsure one hides what it is combined with.
    pub(super) fn operand(&mut self, ty: Ty) -> Value {
        let may_be_unsure = self.random.percent(15);
        self.choose(|value| {
            value.ty == ty && value.depth < DEEPEST_FLOAT && (value.is_sure || may_be_unsure)
        })
    }

    pub(super) fn sure_integer(&mut self, widest: Spread) -> Value {
        self.choose(|value| value.ty == Ty::Int && value.is_sure && value.spread <= widest)
    }

    pub(super) fn any_spread(&mut self) -> Spread {
        self.random.of(&[Spread::Wave, Spread::Quad, Spread::Quad, Spread::Lane, Spread::Lane])
    }

    /// A sure integer below `limit`, which is a power of two.
    pub(super) fn index_below(&mut self, limit: u32, widest: Spread) -> Value {
        let (source, shift) = (self.sure_integer(widest), self.random.below(4));
        let shifted = self.helper(format!("lshr {source}, {shift}"));
        Value { text: self.helper(format!("and i32 {shifted}, {}", limit - 1)), ..source }
    }

    /// A sure condition that fails about once in `odds`, and its spread.
    pub(super) fn condition(&mut self, odds: u32, widest: Spread) -> (String, Spread) {
        if widest == Spread::Lane && self.random.percent(30) {
            let float = self.choose(|value| value.ty == Ty::Float && value.is_sure);
            let predicate = self.random.of(&["ogt", "oge", "ugt", "uge"]);
            let bound = if odds > 2 { "1.250000e-01" } else { "5.000000e-01" };
            return (self.helper(format!("fcmp {predicate} {float}, {bound}")), float.spread);
        }
        let (index, unlucky) = (self.index_below(odds, widest), self.random.below(odds));
        (self.helper(format!("icmp ne {index}, {unlucky}")), index.spread)
    }

    pub(super) fn bits_as(&mut self, value: &Value, ty: Ty) -> String {
        if value.ty == ty {
            value.text.clone()
        } else {
            self.helper(format!("bitcast {value} to {ty}"))
        }
    }

    /// What a variable may take: sure, and with no float operations behind it.
    pub(super) fn variable_value(&mut self, ty: Ty) -> Value {
        let value = self.choose(|value| value.ty == ty && value.is_sure);
        let text = if value.depth > 0 {
            self.helper(format!("call float @llvm.amdgcn.fract.f32({value})"))
        } else {
            value.text
        };
        Value::new(text, ty, Spread::Lane)
    }

    pub(super) fn observe(&mut self, value: &Value) {
        let share = if value.is_sure { 15 } else { 70 };
        if self.has(Features::BUFFERS) && self.random.percent(share) {
            return self.store_in_slot(value);
        }
        let (bits, sum) =
            (self.bits_as(value, Ty::Int), if value.is_sure { SURE_SUM } else { UNSURE_SUM });
        let scaled = self.helper(format!("mul i32 {}, 33", self.variables[sum].text));
        self.variables[sum].text = self.helper(format!("add i32 {scaled}, {bits}"));
    }

    /// Ends the lives of the values from the `first` on.
    pub(super) fn close_scope(&mut self, first: usize) {
        for (value, is_used) in self.visible.split_off(first) {
            if !is_used {
                self.observe(&value);
            }
        }
    }

    pub(super) fn arithmetic(&mut self) {
        let ty = self.random.of(&[Ty::Int, Ty::Float]);
        let (a, b) = match ty {
            // The scalar unit's arithmetic keeps SCC live across changes of exec.
            Ty::Int if self.random.percent(30) => {
                (self.sure_integer(Spread::Wave), self.sure_integer(Spread::Wave))
            }
            _ => (self.operand(ty), self.operand(ty)),
        };
        let mut result = Value::from_operands(String::new(), ty, &[&a, &b]);
        let text = match (ty, self.random.below(6)) {
            (_, 0) => {
                let (condition, spread) = self.condition(2, result.spread);
                (result.spread, result.depth) = (result.spread.max(spread), a.depth.max(b.depth));
                format!("select i1 {condition}, {a}, {b}")
            }
            (Ty::Int, 1) => {
                let low = self.helper(format!("and {a}, 255"));
                let float = self.helper(format!("uitofp i32 {low} to float"));
                result.ty = Ty::Float;
                format!("fmul float {float}, 7.812500e-03")
            }
            (Ty::Int, 2) if self.has(Features::I64) => {
                let [a, b] = [&a, &b].map(|it| self.helper(format!("zext {it} to i64")));
                let product = self.helper(format!("mul i64 {a}, {b}"));
                let sum = self.helper(format!("add i64 {product}, 4294967291"));
                let high = self.helper(format!("lshr i64 {sum}, 7"));
                format!("trunc i64 {high} to i32")
            }
            (Ty::Int, _) => {
                format!("{} {a}, {}", self.random.of(&["add", "sub", "xor", "mul"]), b.text)
            }
            (Ty::Float, 1) => {
                let bits = self.bits_as(&a, Ty::Int);
                result.ty = Ty::Int;
                format!("lshr i32 {bits}, {}", self.random.between(1, 16))
            }
            (Ty::Float, 2) => format!("call float @llvm.amdgcn.fract.f32({a})"),
            (Ty::Float, _) => {
                result.depth = a.depth.max(b.depth) + 1;
                format!("{} {a}, {}", self.random.of(&["fadd", "fsub", "fmul"]), b.text)
            }
        };
        result.text = self.helper(text);
        self.offer(result);
    }
}
