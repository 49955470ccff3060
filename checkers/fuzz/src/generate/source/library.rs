//! What HIP's headers and the device libraries bring into a kernel.

use super::super::types::Ty;
use super::super::values::Value;
use super::super::{Floats, Generator};
use super::Scope;

const ON_CONSTANTS: &str = "
(fadd k l)
(fmul k (fneg l))
(fdiv k l)
(fsub (fabs k) l)
(fma k l 1.5)
(sqrt (fabs k))
(rint (floor k))
(copysign 2.0 (ceil 0.25))
(select (olt k l) 1.0 2.0)
";

impl Generator {
    /// `blockDim.x`, which is less in a partial group.
    pub(super) fn size_of_group(&mut self) {
        if !self.body.is_kernel {
            return;
        }
        let (hidden, group) = (
            self.call_text("amdgcn.implicitarg.ptr", "ptr addrspace(4)", &[]),
            self.call_text("amdgcn.workgroup.id.x", "i32", &[]),
        );
        let (hidden, group) = (self.helper(hidden), self.helper(group));
        let count = self.helper(format!("load i32, ptr addrspace(4) {hidden}"));
        let [whole, partial] = [12, 18].map(|offset| {
            let place = self.helper(format!(
                "getelementptr inbounds i8, ptr addrspace(4) {hidden}, i64 {offset}"
            ));
            self.helper(format!("load i16, ptr addrspace(4) {place}"))
        });
        let is_whole = self.helper(format!("icmp ult i32 {group}, {count}"));
        let size = self.helper(format!("select i1 {is_whole}, i16 {whole}, i16 {partial}"));
        self.emit(Ty::I32, format!("zext i16 {size} to i32"), &[]);
    }

    pub(super) fn arithmetic_on_constants(&mut self) {
        if self.body.floats != Floats::Free {
            return;
        }
        self.concealed(|this| {
            let (ty, line) = (
                this.random.of(&[Ty::F32, Ty::float(wavec_device::float::Format::F64)]),
                this.line_of(ON_CONSTANTS),
            );
            let result = this.expression(line, ty);
            let classes = Value::i32(this.random.of(&[3, 64, 96, 0x90, 0x204, 0x108]));
            let settled = this.settled(&result);
            let canonical = this.intrinsic("canonicalize", &[&settled]);
            let tested = this.random.of(&[result, canonical]);
            let class = this.intrinsic_as(
                &format!("is.fpclass.{}", ty.suffix()),
                Ty::I1,
                &[&tested, &classes],
            );
            let small = Value::i32(this.random.of(&[0, 1, 77, !0, 1 << 24 | 1]));
            let number = this.cast("sitofp", &small, ty);
            let pair = format!("{{ {ty}, i32 }}");
            let split = this.call_text(
                &format!("frexp.{}.i32", ty.suffix()),
                &pair,
                &[(ty.to_string(), number.text.clone())],
            );
            let split = this.helper(split);
            let exponent = this.emit(Ty::I32, format!("extractvalue {pair} {split}, 1"), &[]);
            let (whole, bits) = (
                this.cast("fptosi", &number, Ty::I64),
                this.cast("bitcast", &number, ty.with_int(ty.width())),
            );
            [settled, class, exponent, whole, bits].iter().for_each(|it| this.observe(it));
        });
    }

    /// `__shfl_xor`.
    pub(super) fn shuffle_by_mask(&mut self, scope: &Scope) {
        if !self.body.converged {
            return;
        }
        let (value, width) = (self.read_variable(scope), self.random.of(&[4, 16, 32, 32]));
        let (mask, all) = (self.random.of(&[1, 2, 3, 4, 4, 7, 8, 16, 16, 21]), Value::i32(!0));
        let low = self.intrinsic_as("amdgcn.mbcnt.lo", Ty::I32, &[&all, &Value::i32(0)]);
        let lane = self.intrinsic_as("amdgcn.mbcnt.hi", Ty::I32, &[&all, &low]);
        let steps = [("add nsw", width), ("and", u32::wrapping_neg(width))];
        let steps = if self.random.percent(50) { steps } else { [steps[1], steps[0]] };
        let end = steps
            .into_iter()
            .fold(lane.clone(), |it, (op, k)| self.binary(op, &it, &Value::i32(k)));
        let other = self.binary("xor", &lane, &Value::i32(mask));
        let is_outside = self.compare("sge", &other, &end);
        let source = self.select(&is_outside, &lane, &other);
        let address = self.binary("shl", &source, &Value::i32(2));
        self.intrinsic_as("amdgcn.ds.bpermute", Ty::I32, &[&address, &value]);
    }

    /// A function that applies the one that it is passed.
    pub(super) fn call_through_argument(&mut self, scope: &Scope) {
        self.globals.insert(
            "define internal i32 @triple(i32 %x) {\n  %r = mul i32 %x, 3\n  ret i32 %r\n}".into(),
        );
        self.globals.insert("define internal i32 @apply(ptr %f, i32 %x) {\n  %r = call i32 %f(i32 %x)\n  ret i32 %r\n}".into());
        let value = self.read_variable(scope);
        self.emit(Ty::I32, format!("call i32 @apply(ptr @triple, {value})"), &[&value]);
    }

    /// A loop that only reads, up to a bound that lanes may share. It may take one of two ways.
    pub(super) fn sum_of_inputs(&mut self, scope: &Scope) {
        self.wants_uniform = self.random.percent(80);
        let [start, length] =
            ["(and a 3)", "(add (and a 15) 1)"].map(|it| self.expression(it, Ty::I32));
        let (way, step) =
            (self.expression("(eq (and a 1) 0)", Ty::I32), self.random.of(&[1, 1, 2, 3]));
        let length = self.binary("mul", &length, &Value::i32(step));
        let (end, test) =
            (self.binary("add", &start, &length), self.random.of(&["slt", "ult", "ne", "sle"]));
        [&way, &end].into_iter().for_each(|it| self.mark_used(it));
        let ([head, arm, join, after], counter) = (self.labels(), self.local("i32"));
        let total = format!("ptr {}", scope.variables[2]);
        self.assign(&format!("ptr {counter}"), &start);
        self.fall_into(&head);
        let count = self.helper(format!("load i32, ptr {counter}"));
        let add_input = |this: &mut Self, base: u32| {
            let index = this.helper(format!("add i32 {count}, {base}"));
            let place =
                this.helper(format!("getelementptr i32, ptr addrspace(1) %in, i32 {index}"));
            let (input, sum) = (
                this.helper(format!("load i32, ptr addrspace(1) {place}")),
                this.helper(format!("load i32, {total}")),
            );
            let sum = this.helper(format!("mul i32 {sum}, 3"));
            let sum = this.helper(format!("add i32 {sum}, {input}"));
            this.line(format!("store i32 {sum}, {total}"));
        };
        add_input(self, 512);
        if self.random.percent(40) {
            self.line(format!("br {way}, label %{arm}, label %{join}"));
            self.label(&arm);
            add_input(self, 600);
            self.fall_into(&join);
        }
        let next = self.helper(format!("add i32 {count}, {step}"));
        self.line(format!("store i32 {next}, ptr {counter}"));
        let goes_on = self.helper(format!("icmp {test} i32 {next}, {}", end.text));
        self.line(format!("br i1 {goes_on}, label %{head}, label %{after}"));
        self.label(&after);
    }

    /// `sin` and `cos` each reduce the angle, in one of two ways.
    pub(super) fn reduced_twice(&mut self, scope: &Scope) {
        let (condition, angle) = (self.source_test(scope), self.read_variable(scope));
        let mut sources = vec![angle.text.clone()];
        self.mark_used(&angle);
        for _ in 0..self.random.between(2, 3) {
            let [short, long, after] = self.labels();
            self.line(format!("br {condition}, label %{short}, label %{long}"));
            let [a, b] = [(&short, 1), (&long, 10)].map(|(arm, steps)| {
                self.label(arm);
                let mut value = self.helper(format!("mul i32 {}, {}", angle.text, 3 + steps));
                for _ in 0..steps {
                    let other = if self.random.percent(5) {
                        self.random.of(&sources)
                    } else {
                        angle.text.clone()
                    };
                    let op = self.random.of(&["add", "xor", "sub"]);
                    value = self.helper(format!("{op} i32 {value}, {other}"));
                }
                self.jump(&after);
                value
            });
            self.label(&after);
            let reduced = self.emit(
                Ty::I32,
                format!("phi i32 [ {a}, %{short} ], [ {b}, %{long} ]"),
                &[&condition, &angle],
            );
            self.observe(&reduced);
            sources.push(reduced.text);
        }
    }

    /// Triton guards a last step by a branch, and then by a select.
    pub(super) fn guarded_twice(&mut self, scope: &Scope) {
        let ([arm, after], place) = (self.labels(), format!("ptr {}", scope.variables[0]));
        let (condition, before) = (self.source_test(scope), self.read(&place));
        self.line(format!("br {condition}, label %{arm}, label %{after}"));
        self.label(&arm);
        self.enclosed(|this| {
            let input = this.input(Ty::I32);
            this.assign(&place, &input);
        });
        self.fall_into(&after);
        let later = self.read(&place);
        let [a, b] = self.random.of(&[[&later, &before], [&later, &before], [&before, &later]]);
        self.select(&condition, a, b);
    }
}
