//! Functions for the kernel to call: directly, through a pointer, or from one another.

use super::types::Ty;
use super::values::{Value, list};
use super::{Body, Generator};

/// One or two functions of one type.
#[derive(Clone, Debug)]
pub struct Callee {
    names: Vec<String>,
    parameters: Vec<Ty>,
    result: Ty,
}

/// What every function needs to read its input and write its output.
const CONTEXT: &str = "ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %id";

/// Narrow integers travel extended, as C has them.
fn extension(ty: Ty) -> &'static str {
    match (ty.format(), ty.len, ty.width()) {
        (None, 0, 1 | 8) => " zeroext",
        (None, 0, 16) => " signext",
        _ => "",
    }
}

fn passed(value: &Value) -> String {
    format!("{}{} {}", value.ty, extension(value.ty), value.text)
}

impl Generator {
    pub(super) fn callee(&mut self) {
        // With many arguments, some go on the stack.
        let count = self.random.of(&[0, 1, 2, 3, 5, 30]);
        let mut callee = Callee {
            names: Vec::new(),
            parameters: (0..count).map(|_| self.any_type()).collect(),
            result: self.any_type(),
        };
        for _ in 0..self.random.between(1, 2) {
            self.body = Body { block: "entry".into(), depth: 1, ..Body::default() };
            let parameters: String = callee
                .parameters
                .iter()
                .map(|&ty| format!(", {}", passed(&self.parameter(ty, false))))
                .collect();
            self.private_area();
            let count = self.random.between(1, 8);
            self.statements(count);
            let result = self.variable(callee.result);
            self.observe_unused(0);
            let (name, attribute) =
                (self.name("@f"), self.random.of(&[" noinline", " noinline", " alwaysinline", ""]));
            let returned = extension(callee.result);
            let body = self.body.lines.join("\n");
            self.globals.insert(format!("define internal{returned} {} {name}({CONTEXT}{parameters}){attribute} {{\nentry:\n{body}\n  ret {result}\n}}", callee.result));
            callee.names.push(name);
        }
        self.callees.push(callee);
    }

    pub(super) fn call(&mut self) {
        let Callee { names, parameters, result } = self.random.of(&self.callees);
        let target = match &names[..] {
            [a, b] if self.random.percent(50) => {
                let condition = self.condition(0);
                self.mark_used(&condition);
                self.helper(format!("select {condition}, ptr {a}, ptr {b}"))
            }
            _ => self.random.of(&names),
        };
        let arguments: Vec<_> = parameters.iter().map(|&ty| self.operand(ty)).collect();
        let all = list(std::iter::once(CONTEXT.to_owned()).chain(arguments.iter().map(passed)));
        self.has_divergent_operand = true;
        self.emit(
            result,
            format!("call{} {result} {target}({all})", extension(result)),
            &arguments.iter().collect::<Vec<_>>(),
        );
    }
}
