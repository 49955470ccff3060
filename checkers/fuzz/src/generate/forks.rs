//! Single branches around an expression, and branches that are never taken.

use super::Generator;
use super::expressions::Expression;
use super::types::Ty;
use super::values::Value;

/// Two spellings of one `i32`, which only a late simplification finds to be the same.
const SPELLINGS: [[&str; 2]; 5] = [
    ["a", "a"],
    ["(urem a 7)", "(sub a (mul (udiv a 7) 7))"],
    ["(add a a)", "(shl a 1)"],
    ["(and a 255)", "(lshr (shl a 24) 24)"],
    ["(xor a -1)", "(sub -1 a)"],
];

impl Generator {
    /// The phi of what `arm` gives where `condition` is true and where it is false; zero for `None`.
    /// It must be called in concealment, because the arms' values dominate nothing after them.
    pub(super) fn either(
        &mut self,
        condition: &Value,
        mut arm: impl FnMut(&mut Self, bool) -> Option<Value>,
    ) -> Value {
        let [yes, no, after] = [(); 3].map(|()| self.name("b"));
        self.line(format!("br {condition}, label %{yes}, label %{no}"));
        let mut ty = Ty::I32;
        let [first, second] = [(yes, true), (no, false)].map(|(label, truth)| {
            self.label(&label);
            let value = arm(self, truth).inspect(|value| ty = value.ty);
            self.line(format!("br label %{after}"));
            let text = value.map_or("zeroinitializer".into(), |value| value.text);
            format!("[ {text}, %{} ]", self.body.block)
        });
        self.label(&after);
        self.emit(ty, format!("phi {ty} {first}, {second}"), &[condition])
    }

    pub(super) fn when(
        &mut self,
        condition: &Value,
        mut arm: impl FnMut(&mut Self) -> Value,
    ) -> Value {
        self.either(condition, |this, truth| truth.then(|| arm(this)))
    }

    /// Both arms of a branch compute the same.
    pub(super) fn twin_arms(&mut self) {
        let (ty, spellings) = (self.type_where(|ty| ty.len == 0), self.random.of(&SPELLINGS));
        let idiom = Expression::new(self.idiom_line(ty, 50), ty);
        let (idiom, source) = (self.bound(idiom), self.bound(Expression::new("a", Ty::I32)));
        let condition = self.condition(0);
        let result = self.concealed(|this| {
            this.either(&condition, |this, truth| {
                let number = this.evaluate(source.with_line(spellings[usize::from(truth)]));
                let operand = match ty.format() {
                    Some(_) => this.convert(&number, ty),
                    None => this.resize("zext", &number, ty.width()),
                };
                let result = this.evaluate(idiom.with("a", &operand));
                this.observe(&result);
                Some(result)
            })
        });
        self.reveal(result);
    }

    /// Like an early return, it leaves open where lanes that have parted meet again.
    pub(super) fn dead_end(&mut self) {
        if self.body.is_kernel && self.body.depth > 0 && !self.body.may_return {
            return;
        }
        self.body.converged &= self.body.depth == 0;
        let (never, [end, stay]) = (self.never(), [(); 2].map(|()| self.name("b")));
        self.line(format!("br {never}, label %{end}, label %{stay}"));
        self.label(&end);
        if self.random.percent(70) {
            self.line("store volatile i32 1, ptr addrspace(1) %out".into());
        }
        match self.random.below(4) {
            0 => self.line("unreachable".into()),
            1 => {
                self.effect("trap", &[]);
                self.line("unreachable".into());
            }
            _ => self.line(format!("br label %{end}")),
        }
        self.label(&stay);
    }
}
