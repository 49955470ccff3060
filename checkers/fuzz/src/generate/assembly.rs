//! Inline assembly. Each statement is right under any allocation that its constraints allow, and
//! reads its inputs as late as they let it.

use super::Generator;
use super::types::Ty;
use super::values::{Value, list};

/// The constraints of one statement, in the order in which the IR wants them.
#[derive(Default)]
struct Statement {
    outputs: Vec<(String, Ty)>,
    inputs: Vec<(String, Value)>,
    clobbers: Vec<String>,
    lines: Vec<String>,
}

impl Statement {
    /// All outputs must come first. Gives the operand as the text names it.
    fn output(&mut self, constraint: &str, ty: Ty) -> String {
        self.outputs.push((constraint.into(), ty));
        format!("${}", self.outputs.len() - 1)
    }

    fn input(&mut self, constraint: &str, value: Value) -> String {
        self.inputs.push((constraint.into(), value));
        format!("${}", self.outputs.len() + self.inputs.len() - 1)
    }
}

impl Generator {
    fn finish(&mut self, statement: Statement) {
        let Statement { outputs, inputs, clobbers, lines } = statement;
        let constraints = outputs.iter().map(|it| it.0.clone());
        let constraints = constraints.chain(inputs.iter().map(|it| it.0.clone()));
        let constraints: Vec<_> =
            constraints.chain(clobbers.iter().map(|name| format!("~{{{name}}}"))).collect();
        inputs.iter().for_each(|input| self.mark_used(&input.1));
        let asm = format!(
            "asm {}\"{}\", \"{}\"({})",
            self.random.of(&["", "sideeffect "]),
            lines.join("\\0A"),
            constraints.join(","),
            list(inputs.iter().map(|input| &input.1))
        );
        if let [(_, ty)] = outputs[..] {
            return drop(self.emit(ty, format!("call {ty} {asm}"), &[]));
        }
        let all = format!("{{ {} }}", list(outputs.iter().map(|output| output.1)));
        let call = self.helper(format!("call {all} {asm}"));
        for (index, &(_, ty)) in outputs.iter().enumerate() {
            self.emit(ty, format!("extractvalue {all} {call}, {index}"), &[]);
        }
    }

    fn immediate(&mut self, statement: &mut Statement) -> String {
        let ty = Ty::int(self.random.of(&[8, 16, 16, 32]));
        let (constraint, value) = match self.random.below(5) {
            0 => ("I", Value::splat(ty, (i128::from(self.random.below(81)) - 16) as u128)),
            _ => (self.random.of(&["i", "n"]), self.constant(ty)),
        };
        statement.input(constraint, value)
    }

    /// An `i32` that is the same in every lane.
    fn scalar_operand(&mut self) -> Value {
        if !self.body.is_kernel || self.random.percent(30) {
            return self.constant(Ty::I32);
        }
        self.wants_uniform = true;
        self.input(Ty::I32)
    }

    /// Fills its temporaries one by one, then combines all that it has into its result.
    fn vector_statement(&mut self) {
        let (mut statement, mut next_register) =
            (Statement::default(), self.random.of(&[0, 0, 1, 4]));
        let mut register = || {
            next_register += 1;
            format!("v{}", next_register - 1)
        };
        let mut place = |this: &mut Self| match this.random.percent(15) {
            true => format!("{{{}}}", register()),
            false => "v".to_owned(),
        };
        let is_early = self.random.percent(50);
        let result = format!("={}{}", if is_early { "&" } else { "" }, place(self));
        let result = statement.output(&result, Ty::I32);
        let mut temporaries: Vec<_> = is_early.then(|| result.clone()).into_iter().collect();
        if self.random.percent(25) {
            temporaries.push(statement.output(&format!("=&{}", place(self)), Ty::I32));
        }
        let mut readable = Vec::new();
        for _ in 0..self.random.between(1, 3) {
            readable.push(statement.input(&place(self), self.operand(Ty::I32)));
        }
        if self.random.percent(25) {
            statement.input("0", self.operand(Ty::I32));
            readable.push(result.clone());
        }
        statement.clobbers.extend((0..self.random.of(&[0, 0, 1, 2, 4])).map(|_| register()));
        temporaries.extend(statement.clobbers.iter().cloned());
        // With a temporary, every value can reach the result.
        let mut steps: Vec<_> = temporaries.iter().map(|to| (to.clone(), None)).collect();
        if let Some(sum) = temporaries.first() {
            let others = readable.iter().chain(&temporaries[1..]).filter(|&other| other != sum);
            steps.extend(others.map(|other| (sum.clone(), Some(other.clone()))));
        }
        steps.push((result, temporaries.first().cloned()));
        for (to, other) in steps {
            let first = match (other.as_ref(), self.random.below(5)) {
                (Some(other), _) if *other != to => other.clone(),
                (_, 0 | 1) => self.immediate(&mut statement),
                (_, 2) => statement.input("s", self.scalar_operand()),
                _ => self.random.of(&readable),
            };
            let accumulates = other.is_some() && readable.contains(&to);
            let second = if accumulates { to.clone() } else { self.random.of(&readable) };
            let op = self.random.of(&["and_b32", "or_b32", "min_u32", "max_i32", "xor_b32"]);
            let op = if accumulates { "xor_b32" } else { op };
            statement.lines.push(format!("v_{op} {to}, {first}, {second}"));
            readable.push(to);
        }
        self.finish(statement);
    }

    /// It reads nothing that it has written, which would need a wait on gfx12.
    fn scalar_statement(&mut self) {
        let mut statement = Statement::default();
        let result = statement.output("=s", Ty::I32);
        let mut spoiled: Vec<_> =
            self.random.percent(40).then(|| statement.output("=&s", Ty::I32)).into_iter().collect();
        // Where scratch is a buffer, its resource stays in the first four.
        let reserved = if self.subtarget.has_architected_scratch() { 0 } else { 4 };
        let first = reserved + self.random.of(&[0, 2, 4]);
        statement.clobbers.extend((first..first + self.random.below(4)).map(|at| format!("s{at}")));
        spoiled.extend(statement.clobbers.iter().cloned());
        statement.clobbers.push("scc".into());
        for register in spoiled {
            statement.lines.push(format!("s_mov_b32 {register}, {}", self.random.below(1000)));
        }
        let a = statement.input("s", self.scalar_operand());
        let b = match self.random.percent(50) {
            true => self.immediate(&mut statement),
            false => statement.input("s", self.scalar_operand()),
        };
        let op = self.random.of(&["and_b32", "or_b32", "xor_b32", "min_u32"]);
        statement.lines.push(format!("s_{op} {result}, {a}, {b}"));
        self.finish(statement);
    }

    /// An `i1` is the low bit of a vector register, whatever the other bits are.
    fn boolean_statement(&mut self) {
        let (mut statement, place) = (Statement::default(), self.random.of(&["v", "{v1}"]));
        let line = if self.random.percent(40) {
            let to = statement.output(&format!("={place}"), Ty::I1);
            format!("v_not_b32 {to}, {}", statement.input("v", self.variable(Ty::I32)))
        } else {
            let to = statement.output("=v", Ty::I32);
            format!("v_and_b32 {to}, 1, {}", statement.input(place, self.condition(0)))
        };
        statement.lines.push(line);
        self.finish(statement);
    }

    /// No instruction: the usual way to hide a value from an optimiser.
    fn barrier_statement(&mut self) {
        let mut statement = Statement::default();
        let ty = self.type_where(|ty| ty.is_storable() && matches!(ty.bits(), 16 | 32 | 64 | 128));
        statement.output("=v", ty);
        statement.input("0", self.operand(ty));
        statement
            .clobbers
            .extend(self.random.of(&[None, Some("memory"), Some("vcc")]).map(Into::into));
        self.finish(statement);
    }

    pub(super) fn inline_assembly(&mut self) {
        match self.random.below(10) {
            0 | 1 => self.scalar_statement(),
            2 => self.boolean_statement(),
            3 => self.barrier_statement(),
            _ => self.vector_statement(),
        }
    }
}
