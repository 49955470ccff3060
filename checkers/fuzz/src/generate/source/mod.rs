//! Statements as clang writes those of C++: on variables in memory, with loops that test first.

mod control;
mod data;
mod library;

use super::Generator;
use super::expressions::Expression;
use super::memory::{AREA_BYTES, pointer};
use super::types::Ty;
use super::values::Value;

/// Lines that a branch on `a` or `b` may simplify.
const GUARDED: &str = "
(sdiv a 8)
(srem a 4)
(sdiv a (or (and b 7) 1))
(ashr a s)
(and a m)
(xor a p)
(xor (shl a 4) 5)
(add (xor (and a 240) 16) (xor (and a 240) 17))
(lshr (shl a s) s)
(xor (shl a 2) (shl (add a k) 2))
(sext8 a)
(zext8 a)
(sext16 (add a 1))
(zext16 (sub a b))
(sub a k)
(mul a p)
(select (slt a b) a b)
(select (ugt a b) a b)
(select (sge a b) k l)
(select (ult a 16) b c)
(select (slt (add a 1) 0) b c)
(select (eq a 0) b c)
(select (ule (add (zext8 a) (zext8 c)) (add (zext8 b) (zext8 c))) k l)
(select (slt (add a c) (add b c)) k l)
(select (ne (select (slt a b) 0 k) 0) a c)
";
const PREDICATES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const ARRAY: u32 = 8;

struct Scope {
    variables: Vec<String>,
    array: String,
    /// The counters of the loops around this point, which only those loops write.
    counters: Vec<String>,
    /// Where a `break` or `continue` says where it goes, and the block that then takes it there.
    way_out: Option<(String, String)>,
}

impl Generator {
    pub(super) fn source_scope(&mut self) {
        let array = self.local(&format!("[{ARRAY} x i32]"));
        let clear = [("ptr", &*array), ("i8", "0"), ("i64", "32"), ("i1", "false")];
        let call = self.call_text(
            "memset.p0.i64",
            "void",
            &clear.map(|(ty, it)| (ty.to_owned(), it.to_owned())),
        );
        self.line(call);
        let mut scope = Scope { variables: Vec::new(), array, counters: Vec::new(), way_out: None };
        for _ in 0..3 {
            self.wants_uniform = self.random.percent(40);
            let small = self.expression("(sub (and a 31) 8)", Ty::I32);
            let start = if self.random.percent(60) { small } else { self.operand(Ty::I32) };
            let variable = self.local("i32");
            self.assign(&format!("ptr {variable}"), &start);
            scope.variables.push(variable);
        }
        (0..self.random.between(1, 4)).for_each(|_| self.source_statement(&mut scope, 2));
        for variable in &scope.variables {
            let value = self.read(&format!("ptr {variable}"));
            self.observe(&value);
        }
        for index in 0..ARRAY {
            let element = self
                .helper(format!("getelementptr inbounds i32, ptr {}, i64 {index}", scope.array));
            let value = self.read(&format!("ptr {element}"));
            self.observe(&value);
        }
    }

    fn source_statement(&mut self, scope: &mut Scope, depth: u32) {
        (self.wants_uniform, self.has_divergent_operand) = (false, false);
        match self.random.below(if depth == 0 { 16 } else { 30 }) {
            0..4 => {
                let (value, place) = (self.source_value(scope), self.source_place(scope));
                self.assign(&place, &value);
            }
            4 => self.tested_again(scope),
            5 => self.lesser_by_reference(scope),
            6 => self.copy_of_struct(scope),
            7 => self.float_vectors(),
            8 => self.same_access_in_arms(scope),
            9 | 10 => self.leave_body(scope),
            11 if self.budget > 0 => self.statement(),
            11 => {}
            12 if self.random.percent(50) => self.size_of_group(),
            12 => self.call_through_argument(scope),
            13 => self.arithmetic_on_constants(),
            14 => self.shuffle_by_mask(scope),
            15 if self.random.percent(40) => self.reduced_twice(scope),
            15 => self.guarded_twice(scope),
            16..21 => self.source_if(scope, depth - 1),
            21 => self.source_switch(scope, depth - 1),
            22 => self.loop_of_structs(scope),
            23 | 24 => self.sum_of_inputs(scope),
            _ => self.source_loop(scope, depth - 1),
        }
    }

    fn read(&mut self, place: &str) -> Value {
        self.has_divergent_operand = true;
        self.emit(Ty::I32, format!("load i32, {place}, align 4"), &[])
    }

    fn assign(&mut self, place: &str, value: &Value) {
        self.mark_used(value);
        self.line(format!("store {value}, {place}, align 4"));
    }

    fn read_variable(&mut self, scope: &Scope) -> Value {
        let name = self.random.of(&[&scope.variables[..], &scope.counters].concat());
        self.read(&format!("ptr {name}"))
    }

    /// A typed pointer to a dword that this work-item may read and write.
    fn source_place(&mut self, scope: &Scope) -> String {
        let (base, space, len) = match self.random.below(4) {
            0 => (scope.array.clone(), 0, ARRAY),
            1 if !self.body.areas.is_empty() => {
                let area = self.random.of(&self.body.areas);
                (area.name, area.space, AREA_BYTES / 4)
            }
            _ => return format!("ptr {}", self.random.of(&scope.variables)),
        };
        let index = if self.random.percent(50) {
            self.read_variable(scope)
        } else {
            Value::i32(self.random.below(2))
        };
        let index = self.binary("and", &index, &Value::i32(len - 1));
        let (index, ty) = (self.cast("sext", &index, Ty::I64), pointer(space));
        self.mark_used(&index);
        format!("{ty} {}", self.helper(format!("getelementptr inbounds i32, {ty} {base}, {index}")))
    }

    fn source_value(&mut self, scope: &Scope) -> Value {
        let place = self.source_place(scope);
        let [mut a, mut b] = [
            self.read_variable(scope),
            if self.random.percent(50) { self.read(&place) } else { self.read_variable(scope) },
        ];
        let ty = if self.random.percent(30) { Ty::I64 } else { Ty::I32 };
        for operand in [&mut a, &mut b] {
            let extension = self.random.of(&["sext", "sext", "zext"]);
            *operand = self.cast(extension, operand, ty);
        }
        let line =
            if self.random.percent(60) { self.line_of(GUARDED) } else { self.idiom_line(ty, 30) };
        let value = self.evaluate(Expression::new(line, ty).with("a", &a).with("b", &b));
        self.resize("zext", &value, 32)
    }

    fn source_test(&mut self, scope: &Scope) -> Value {
        let mut a = self.read_variable(scope);
        let mut b = match self.random.below(3) {
            0 => self.read_variable(scope),
            _ => {
                Value::i32(self.random.of(&[0, 0, 1, 2, 7, 16, 127, 255, 256, !0, i32::MAX as u32]))
            }
        };
        if self.random.percent(25) {
            for operand in [&mut a, &mut b] {
                let extension = self.random.of(&["sext", "zext"]);
                *operand = self.cast(extension, operand, Ty::I64);
            }
        }
        let predicate = self.random.of(&PREDICATES);
        let mut truth = self.compare(predicate, &a, &b);
        if self.random.percent(15) {
            // C's `&`, `|` and `^` work on truth values as integers.
            let predicate = self.random.of(&PREDICATES);
            let (other, op) =
                (self.compare(predicate, &b, &a), self.random.of(&["and", "or", "xor"]));
            let [first, second] = [&truth, &other].map(|it| self.cast("zext", it, Ty::I32));
            let both = self.binary(op, &first, &second);
            truth = self.compare("ne", &both, &Value::i32(0));
        }
        self.mark_used(&truth);
        truth
    }
}
