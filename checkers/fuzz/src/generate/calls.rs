//! Functions for kernels to call: directly, through a pointer, from one another, or in tail position.

use super::float_modes::Floats;
use super::types::Ty;
use super::values::{Value, list};
use super::{Body, Generator};
use crate::features::Features;

/// One or two functions of one type.
#[derive(Clone, Debug)]
pub struct Callee {
    names: Vec<String>,
    parameters: Vec<Ty>,
    result: Ty,
    /// If it calls itself, the most times that it may. Its first parameter counts them.
    recursion: Option<u32>,
    alignment: Option<u32>,
}

/// What every function needs to read its input and write its output.
const CONTEXT: &str = "ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %id";

const SHALLOW_RECURSION: u32 = 3;
/// This many frames of this size overflow any stack, unless each takes the place of the last.
const DEEP_RECURSION: u32 = 80;
const LARGE_FRAME_BYTES: u32 = 2048;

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

impl Callee {
    fn has_floats(&self) -> bool {
        self.parameters.iter().chain([&self.result]).any(|ty| ty.format().is_some())
    }

    fn call_text(&self, target: &str, arguments: &[Value]) -> String {
        let all = list(std::iter::once(CONTEXT.to_owned()).chain(arguments.iter().map(passed)));
        format!("call{} {} {target}({all})", extension(self.result), self.result)
    }
}

impl Generator {
    /// The functions that this one can pass its values to.
    pub(super) fn callable(&self) -> Vec<Callee> {
        let fits = |callee: &&Callee| self.body.floats == Floats::Free || !callee.has_floats();
        self.callees.iter().filter(fits).cloned().collect()
    }

    fn signature(&mut self) -> Callee {
        // With many arguments, some go on the stack.
        let count = self.random.of(&[0, 1, 2, 3, 5, 30]);
        let mut types: Vec<_> = (0..=count).map(|_| self.any_type()).collect();
        if self.has(Features::FLOAT_ATTRIBUTES) && self.random.percent(60) {
            types.iter_mut().for_each(|ty| *ty = ty.with_int(ty.width()));
        }
        let alignment = self.has(Features::POINTERS).then(|| self.random.of(&[16, 64, 256]));
        let (result, parameters) = (types.remove(0), types);
        let mut callee =
            Callee { names: Vec::new(), parameters, result, recursion: None, alignment };
        if self.has(Features::TAIL_CALLS) {
            match (self.callable().pop(), self.random.below(4)) {
                (_, 0) => {
                    callee.parameters.insert(0, Ty::I32);
                    callee.recursion = Some(self.random.of(&[SHALLOW_RECURSION, DEEP_RECURSION]));
                }
                (Some(earlier), 1) => callee.result = earlier.result,
                (Some(earlier), _) => {
                    (callee.parameters, callee.result) = (earlier.parameters, earlier.result)
                }
                _ => {}
            }
        }
        callee
    }

    /// Defines one or two functions. One that has `large_lds` bytes of its own never has its address
    /// taken, so that only its direct callers need them.
    pub(super) fn callee(&mut self, large_lds: Option<u32>) {
        let (floats, attributes) = self.float_attributes(false);
        self.body = Body { floats, ..Body::default() };
        let mut callee = self.signature();
        callee.alignment.take_if(|_| large_lds.is_some());
        for _ in 0..if large_lds.is_some() { 1 } else { self.random.between(1, 2) } {
            self.body = Body { block: "entry".into(), depth: 1, floats, ..Body::default() };
            let parameters: Vec<_> =
                callee.parameters.iter().map(|&ty| self.parameter(ty, false)).collect();
            let name = self.name("@f");
            if callee.recursion == Some(DEEP_RECURSION) {
                self.large_frame(&parameters[0]);
            } else {
                self.private_area();
                self.callee_lds(large_lds);
                let count = self.random.between(1, 8);
                self.statements(count);
            }
            self.leave(&callee, &name, &parameters);
            let inlining = self.random.of(&[" noinline", " noinline", " alwaysinline", ""]);
            let alignment = callee.alignment.map_or(String::new(), |it| format!(" align {it}"));
            let body = self.body_text();
            self.globals.insert(format!(
                "define internal{} {} {name}({}){inlining}{attributes}{alignment} {{\nentry:\n{body}\n}}",
                extension(callee.result),
                callee.result,
                list(std::iter::once(CONTEXT.to_owned()).chain(parameters.iter().map(passed))),
            ));
            callee.names.push(name);
        }
        self.callees.push(callee);
    }

    fn large_frame(&mut self, index: &Value) {
        let frame =
            self.helper(format!("alloca [{LARGE_FRAME_BYTES} x i8], align 4, addrspace(5)"));
        let place = self.helper(format!("getelementptr i32, ptr addrspace(5) {frame}, {index}"));
        self.line(format!("store volatile i32 %id, ptr addrspace(5) {place}"));
        self.emit(Ty::I32, format!("load volatile i32, ptr addrspace(5) {place}"), &[]);
    }

    /// Ends the function `name`, with a return, or with a call whose result it returns.
    fn leave(&mut self, own: &Callee, name: &str, parameters: &[Value]) {
        let mut others = self.callable();
        others.retain(|other| other.result == own.result && self.has(Features::TAIL_CALLS));
        let (marker, call, goes_on) = if let Some(depth) = own.recursion {
            let mut arguments = vec![self.binary("add", &parameters[0], &Value::i32(!0))];
            arguments.extend(own.parameters[1..].iter().map(|&ty| self.operand(ty)));
            arguments.iter().for_each(|argument| self.mark_used(argument));
            let marker = self.random.of(&["", "tail ", "musttail "]);
            let marker = if depth == DEEP_RECURSION { "musttail " } else { marker };
            let goes_on = self.compare("ne", &parameters[0], &Value::i32(0));
            (marker, own.call_text(name, &arguments), Some(goes_on))
        } else if !others.is_empty() && self.random.percent(80) {
            let other = self.random.of(&others);
            let must = other.parameters == own.parameters && self.random.percent(60);
            let call = self.prepared_call(&other, !must);
            let goes_on = self.random.percent(40).then(|| self.condition(0));
            (if must { "musttail " } else { "tail " }, call, goes_on)
        } else {
            let result = self.variable(own.result);
            self.observe_unused(0);
            return self.line(format!("ret {result}"));
        };
        if let Some(goes_on) = goes_on {
            let (result, [done, more]) =
                (self.variable(own.result), [(); 2].map(|()| self.name("b")));
            [&goes_on, &result].into_iter().for_each(|value| self.mark_used(value));
            self.observe_unused(0);
            self.line(format!("br {goes_on}, label %{more}, label %{done}"));
            self.label(&done);
            self.line(format!("ret {result}"));
            self.label(&more);
        } else {
            self.observe_unused(0);
        }
        let result = self.helper(format!("{marker}{call}"));
        self.line(format!("ret {} {result}", own.result));
    }

    /// Computes the target and the arguments, and gives the text of the call.
    fn prepared_call(&mut self, callee: &Callee, may_be_indirect: bool) -> String {
        let target = match &callee.names[..] {
            [a, b] if may_be_indirect && self.random.percent(50) => {
                let condition = self.condition(0);
                self.mark_used(&condition);
                self.helper(format!("select {condition}, ptr {a}, ptr {b}"))
            }
            names => self.random.of(names),
        };
        let mut arguments = Vec::from_iter(callee.recursion.map(|depth| {
            // Within a loop or another recursion, a deep one would take too long.
            let runs_once = self.body.is_kernel && self.body.depth == 0;
            let depth = if runs_once { depth } else { SHALLOW_RECURSION };
            let fewer = self.index_below(SHALLOW_RECURSION);
            self.binary("sub", &Value::i32(depth), &fewer)
        }));
        let rest = &callee.parameters[arguments.len()..];
        arguments.extend(rest.iter().map(|&ty| self.operand(ty)));
        arguments.iter().for_each(|argument| self.mark_used(argument));
        callee.call_text(&target, &arguments)
    }

    pub(super) fn call_to(&mut self, callee: &Callee) {
        let call = self.prepared_call(callee, true);
        self.has_divergent_operand = true;
        self.emit(callee.result, call, &[]);
        if let Some(alignment) = callee.alignment.filter(|_| self.random.percent(20)) {
            let name = self.random.of(&callee.names);
            let address = self.helper(format!("ptrtoint ptr {name} to i32"));
            let low_bits = self.opaque(&Value::i32(alignment - 1));
            self.emit(Ty::I32, format!("and {low_bits}, {address}"), &[&low_bits]);
        }
    }

    pub(super) fn call(&mut self) {
        let callee = self.random.of(&self.callable());
        self.call_to(&callee);
    }
}
