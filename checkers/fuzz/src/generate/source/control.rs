//! `if`, `&&`, `switch`, loops and the ways out of them.

use super::super::Generator;
use super::super::types::Ty;
use super::super::values::Value;
use super::{PREDICATES, Scope};

/// A counter's start, its test and its step. `N` is below 8.
const COUNTS: [[&str; 3]; 10] = [
    ["0", "slt i32 I, 4", "add nsw i32 I, 1"],
    ["0", "slt i32 I, N", "add nsw i32 I, 1"],
    ["N", "ult i32 I, 9", "add i32 I, 3"],
    ["N", "sgt i32 I, -2", "sub nsw i32 I, 2"],
    ["1", "ne i32 I, 7", "add i32 I, 1"],
    ["16", "sgt i32 I, 0", "ashr i32 I, 1"],
    ["8", "ugt i32 I, 0", "udiv i32 I, 2"],
    ["1", "slt i32 I, 20", "mul nsw i32 I, 3"],
    ["0", "slt i32 I, 0", "add nsw i32 I, 1"],
    ["2147483645", "sgt i32 I, 0", "add i32 I, 1"],
];
const PRAGMAS: [&str; 4] = [r#"enable""#, r#"full""#, r#"disable""#, r#"count", i32 2"#];

impl Generator {
    pub(super) fn labels<const N: usize>(&mut self) -> [String; N] {
        [(); N].map(|()| self.name("b"))
    }

    pub(super) fn jump(&mut self, to: &str) {
        self.line(format!("br label %{to}"));
    }

    pub(super) fn fall_into(&mut self, label: &str) {
        self.jump(label);
        self.label(label);
    }

    /// Writes code whose values nothing after it may use.
    pub(super) fn enclosed(&mut self, write: impl FnOnce(&mut Self)) {
        let (mark, was_whole) = (self.body.visible.len(), self.body.whole_group);
        (self.body.depth, self.body.whole_group) = (self.body.depth + 1, false);
        write(self);
        self.observe_unused(mark);
        self.body.visible.truncate(mark);
        (self.body.depth, self.body.whole_group) =
            (self.body.depth - 1, was_whole && !self.body.may_return);
    }

    fn block_of_statements(&mut self, scope: &mut Scope, depth: u32) {
        self.enclosed(|this| {
            (0..this.random.between(1, 3)).for_each(|_| this.source_statement(scope, depth))
        });
    }

    /// Branches on one comparison, on `&&` or `||` of several, or on a `bool` that holds that.
    pub(super) fn branch(&mut self, scope: &Scope, [yes, no]: [&str; 2], depth: u32) {
        let [next, other, join] = self.labels();
        match self.random.below(if depth == 0 { 1 } else { 6 }) {
            way @ (1 | 2) => {
                self.branch(scope, if way == 1 { [&next, no] } else { [yes, &next] }, depth - 1);
                self.label(&next);
                self.branch(scope, [yes, no], depth - 1);
            }
            3 => {
                let (flag, constant) = (self.local("i8"), self.random.below(2));
                self.branch(scope, [&next, &other], depth - 1);
                self.label(&next);
                self.line(format!("store i8 {constant}, ptr {flag}"));
                self.jump(&join);
                self.label(&other);
                let truth = self.concealed(|this| this.source_test(scope));
                let byte = self.helper(format!("zext {truth} to i8"));
                self.line(format!("store i8 {byte}, ptr {flag}"));
                self.fall_into(&join);
                let byte = self.helper(format!("load i8, ptr {flag}"));
                let truth = self.helper(format!("trunc i8 {byte} to i1"));
                self.line(format!("br i1 {truth}, label %{yes}, label %{no}"));
            }
            _ => {
                let truth = self.concealed(|this| this.source_test(scope));
                self.line(format!("br {truth}, label %{yes}, label %{no}"));
            }
        }
    }

    pub(super) fn source_if(&mut self, scope: &mut Scope, depth: u32) {
        let ([yes, no, after], has_else) = (self.labels(), self.random.percent(50));
        let (was_converged, terms) = (self.body.converged, self.random.below(3));
        self.branch(scope, [&yes, if has_else { &no } else { &after }], terms);
        self.body.converged &= terms == 0;
        for arm in [yes, no].into_iter().take(1 + usize::from(has_else)) {
            self.label(&arm);
            self.block_of_statements(scope, depth);
            self.jump(&after);
        }
        self.label(&after);
        self.body.converged = was_converged && scope.way_out.is_none() && !self.body.may_return;
    }

    /// An arm that compares again what its branch has compared.
    pub(super) fn tested_again(&mut self, scope: &Scope) {
        let ([arm, after], [a, b]) =
            (self.labels(), [self.read_variable(scope), self.read_variable(scope)]);
        let [first, second] = [(); 2].map(|()| self.random.of(&PREDICATES));
        let condition = self.compare(first, &a, &b);
        self.mark_used(&condition);
        self.line(format!("br {condition}, label %{arm}, label %{after}"));
        self.label(&arm);
        self.enclosed(|this| {
            let truth = this.compare(second, &a, &b);
            let number = this.cast("zext", &truth, Ty::I32);
            this.assign(&format!("ptr {}", scope.variables[1]), &number);
        });
        self.fall_into(&after);
    }

    pub(super) fn source_switch(&mut self, scope: &mut Scope, depth: u32) {
        let ([a, b, c, after], value) = (self.labels(), self.read_variable(scope));
        let selector = self.binary("and", &value, &Value::i32(3));
        self.mark_used(&selector);
        self.line(format!("switch {selector}, label %{c} [ i32 0, label %{a} i32 1, label %{b} i32 3, label %{b} ]"));
        let was_converged = std::mem::take(&mut self.body.converged);
        for (case, next) in [(&a, &b), (&b, &c), (&c, &after)] {
            self.label(case);
            self.block_of_statements(scope, depth);
            let falls_through = self.random.percent(30);
            self.jump(if falls_through { next } else { &after });
        }
        self.label(&after);
        self.body.converged = was_converged && scope.way_out.is_none() && !self.body.may_return;
    }

    /// A conditional `break` or `continue`.
    pub(super) fn leave_body(&mut self, scope: &mut Scope) {
        let Some((way, cleanup)) = scope.way_out.clone() else { return };
        let ([leave, stay], number) = (self.labels(), self.random.between(1, 2));
        self.branch(scope, [&leave, &stay], 1);
        self.label(&leave);
        self.enclosed(|this| {
            let (value, place) = (this.source_value(scope), this.source_place(scope));
            this.assign(&place, &value);
        });
        self.line(format!("store i32 {number}, ptr {way}"));
        self.jump(&cleanup);
        self.label(&stay);
    }

    pub(super) fn source_loop(&mut self, scope: &mut Scope, depth: u32) {
        let [head, body, cleanup, rest, step, after] = self.labels();
        let (counter, way, bound) = (self.local("i32"), self.local("i32"), self.index_below(8));
        let [start, test, next] = self.random.of(&COUNTS).map(|it| it.replace('N', &bound.text));
        self.mark_used(&bound);
        self.line(format!("store i32 {start}, ptr {counter}"));
        self.fall_into(&head);
        let count = self.helper(format!("load i32, ptr {counter}"));
        let goes_on = self.helper(format!("icmp {}", test.replace('I', &count)));
        self.line(format!("br i1 {goes_on}, label %{body}, label %{after}"));
        self.label(&body);

        let way_out = self.random.percent(50).then(|| (way.clone(), cleanup.clone()));
        let (outer, was_converged) =
            (std::mem::replace(&mut scope.way_out, way_out), self.body.converged);
        self.body.converged &= scope.way_out.is_none() && !self.body.may_return;
        scope.counters.push(counter.clone());
        self.block_of_statements(scope, depth);
        self.line(format!("store i32 0, ptr {way}"));
        self.fall_into(&cleanup);
        let chosen = self.helper(format!("load i32, ptr {way}"));
        self.line(format!(
            "switch i32 {chosen}, label %{rest} [ i32 1, label %{after} i32 2, label %{step} ]"
        ));
        self.label(&rest);
        scope.way_out = None;
        self.block_of_statements(scope, 0);
        scope.counters.pop();
        self.fall_into(&step);
        let stepped = self.helper(next.replace('I', &count));
        self.line(format!("store i32 {stepped}, ptr {counter}"));
        self.jump(&head);
        if self.random.percent(40) {
            let pragma = self.random.of(&PRAGMAS);
            self.attach(&format!(r#"!llvm.loop !{{!{{!"llvm.loop.unroll.{pragma}}}}}"#));
        }
        self.label(&after);
        (scope.way_out, self.body.converged) = (outer, was_converged && !self.body.may_return);
    }
}
