//! References, structs and short vectors.

use super::super::Generator;
use super::super::memory::{AREA_BYTES, pointer};
use super::super::types::Ty;
use super::super::values::Value;
use super::Scope;

/// Types of 32 bytes for one variable, as the members of a union are.
const LAYOUTS: [&str; 5] = [
    "{ i32, i8, ptr, <2 x float>, i16 }",
    "{ [3 x i8], half, i64, [2 x { i32, i1 }] }",
    "[32 x i8]",
    "{ double, [6 x float] }",
    "<{ i8, i32, [27 x i8] }>",
];

impl Generator {
    fn as_flat(&mut self, place: &str) -> String {
        match place.strip_prefix("ptr %") {
            Some(_) => place.to_owned(),
            None => format!("ptr {}", self.helper(format!("addrspacecast {place} to ptr"))),
        }
    }

    /// `std::min`, which takes and gives references.
    pub(super) fn lesser_by_reference(&mut self, scope: &Scope) {
        self.globals.insert(
            "define linkonce_odr ptr @lesser(ptr %a, ptr %b) {
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %less = icmp slt i32 %y, %x
  br i1 %less, label %second, label %done
second:
  br label %done
done:
  %chosen = phi ptr [ %a, %0 ], [ %b, %second ]
  ret ptr %chosen
}"
            .into(),
        );
        let [a, b] = [(); 2].map(|()| {
            let place = self.source_place(scope);
            self.as_flat(&place)
        });
        let chosen = format!("ptr {}", self.helper(format!("call ptr @lesser({a}, {b})")));
        if self.random.percent(30) {
            let (value, place) = (self.source_value(scope), self.source_place(scope));
            let target = if self.random.percent(50) { &place } else { &chosen };
            self.assign(target, &value);
        }
        let (value, place) = (self.read(&chosen), self.source_place(scope));
        self.assign(&place, &value);
    }

    fn copy_bytes(&mut self, to: &str, from: &str, bytes: u32) {
        let arguments = [("ptr", to), ("ptr", from), ("i64", &bytes.to_string()), ("i1", "false")];
        let call = self.call_text(
            "memcpy.p0.p0.i64",
            "void",
            &arguments.map(|(ty, it)| (ty.to_owned(), it.to_owned())),
        );
        self.line(call);
    }

    /// Takes the array through a struct, and part of it back to another place.
    pub(super) fn copy_of_struct(&mut self, scope: &Scope) {
        let layout = self.random.of(&LAYOUTS);
        let copy = self.local(layout);
        self.copy_bytes(&copy, &scope.array, 32);
        let bytes = self.random.of(&[32, 28, 16, 8, 7, 4, 1]);
        let [from, to] = [&copy, &scope.array].map(|base| {
            let offset = self.random.below(33 - bytes) & self.random.of(&[!0, !3, !3]);
            self.helper(format!("getelementptr inbounds i8, ptr {base}, i64 {offset}"))
        });
        self.copy_bytes(&to, &from, bytes);
    }

    /// Both arms start with one load, and end with a load or a store at places of their own.
    pub(super) fn same_access_in_arms(&mut self, scope: &Scope) {
        let Some(area) = self.body.areas.first().cloned() else { return };
        let ([yes, no, after], ty) = (self.labels(), pointer(area.space));
        let (shared, ends_in_store) = (self.source_place(scope), self.random.percent(50));
        self.branch(scope, [&yes, &no], 0);
        for arm in [yes, no] {
            self.label(&arm);
            self.enclosed(|this| {
                if this.random.percent(20) {
                    this.assign(&shared, &Value::i32(77));
                }
                let first = this.read(&shared);
                let index = this.binary("and", &first, &Value::i32(AREA_BYTES / 4 - 1));
                this.mark_used(&index);
                let [from, to] = [index.text, this.random.below(2).to_string()].map(|index| {
                    format!(
                        "{ty} {}",
                        this.helper(format!("getelementptr i32, {ty} {}, i32 {index}", area.name))
                    )
                });
                let value = this.read(&from);
                this.assign(
                    &if ends_in_store { to } else { format!("ptr {}", scope.variables[0]) },
                    &value,
                );
            });
            self.jump(&after);
        }
        self.label(&after);
    }

    /// A loop as Triton writes it: its state is one struct, with an index into a ring of buffers.
    pub(super) fn loop_of_structs(&mut self, scope: &Scope) {
        const STATE: &str = "{ i32, [2 x i32], i32, i32 }";
        let (start, ring, [head, after]) =
            (self.read_variable(scope), self.random.between(1, 2), self.labels());
        let first = self.helper(format!("insertvalue {STATE} zeroinitializer, {start}, 1, 0"));
        let (before, state, next, trips) =
            (self.body.block.clone(), self.name("%h"), self.name("%h"), self.index_below(4));
        [&start, &trips].into_iter().for_each(|it| self.mark_used(it));
        self.fall_into(&head);
        self.line(format!("{state} = phi {STATE} [ {first}, %{before} ], [ {next}, %{head} ]"));
        let [count, sum, index, twin] = ["0", "1, 0", "2", "3"]
            .map(|path| self.helper(format!("extractvalue {STATE} {state}, {path}")));
        let [counted, stepped, twin] =
            [&count, &index, &twin].map(|it| self.helper(format!("add i32 {it}, 1")));
        let fits = self.helper(format!("icmp slt i32 {stepped}, {ring}"));
        let wrapped = self.helper(format!("select i1 {fits}, i32 {stepped}, i32 0"));
        let [sum, other] =
            [(&sum, &index), (&twin, &sum)].map(|(a, b)| self.helper(format!("add i32 {a}, {b}")));
        let mut whole = state.clone();
        for (member, path) in
            [(&counted, "0"), (&sum, "1, 0"), (&twin, "3"), (&other, "1, 1"), (&wrapped, "2")]
        {
            whole = self.helper(format!("insertvalue {STATE} {whole}, i32 {member}, {path}"));
        }
        let is_early = self.helper(format!("icmp ult i32 {count}, 2"));
        let late = self.helper(format!("insertvalue {STATE} {whole}, i32 5, 1, 0"));
        self.line(format!("{next} = select i1 {is_early}, {STATE} {whole}, {STATE} {late}"));
        let goes_on = self.helper(format!("icmp ult i32 {count}, {}", trips.text));
        self.line(format!("br i1 {goes_on}, label %{head}, label %{after}"));
        self.label(&after);
        let inner = self.helper(format!("extractvalue {STATE} {next}, 1"));
        let value = self.emit(Ty::I32, format!("extractvalue [2 x i32] {inner}, 1"), &[]);
        self.assign(&format!("ptr {}", scope.variables[1]), &value);
    }

    /// The same few operations on each element of two vectors, one element or one operation at a time.
    pub(super) fn float_vectors(&mut self) {
        if self.body.floats != super::super::Floats::Free {
            return;
        }
        let vectors = [(); 2].map(|()| self.variable(Ty::F32.with_len(4)));
        let (scale, steps) = (self.operand(Ty::F32), self.random.between(1, 4));
        let steps: Vec<_> = (0..steps)
            .map(|_| (self.random.of(&["fadd", "fsub", "fmul", "fneg"]), self.random.below(4)))
            .collect();
        let order = self.random.of(&[[0, 1, 2, 3], [3, 2, 1, 0], [0, 2, 1, 3]]);
        let element = |this: &mut Self, vector: &Value, lane: usize| {
            this.emit(Ty::F32, format!("extractelement {vector}, i32 {lane}"), &[vector])
        };
        let mut work: Vec<_> =
            (0..steps.len()).flat_map(|step| order.map(|lane| (step, lane))).collect();
        if self.random.percent(50) {
            work.sort_by_key(|&(_, lane)| order[lane]);
        }
        self.concealed(|this| {
            let mut values = [0, 1, 2, 3].map(|lane| element(this, &vectors[0], lane));
            for (step, lane) in work {
                let other = match steps[step].1 {
                    0 => scale.clone(),
                    1 => values[lane ^ 1].clone(),
                    _ => element(this, &vectors[1], lane),
                };
                values[lane] = match steps[step].0 {
                    "fneg" => this.emit(Ty::F32, format!("fneg {}", values[lane]), &[]),
                    op => this.binary(op, &values[lane], &other),
                };
            }
            for value in &values {
                let settled = this.settled(value);
                this.observe(&settled);
            }
        });
    }
}
