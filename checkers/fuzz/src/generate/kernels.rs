//! What the inner loops of real kernels are made of: counted loops over strided addresses, and
//! arithmetic under fast-math flags.

use super::Generator;
use super::float_modes::Floats;
use super::types::Ty;
use super::values::Value;

/// The dword of the input at which every walk starts. None goes further than this either way.
const MIDDLE: i32 = 1100;

impl Generator {
    /// Sums `input[MIDDLE + i * stride + own]` over one or two counters.
    pub(super) fn counted_loop(&mut self) {
        let own = self.index_below(64);
        self.mark_used(&own);
        let own = match self.random.below(3) {
            0 => self.helper(format!("sub nsw i32 0, {}", own.text)),
            1 => self.helper("and i32 %id, 63".into()),
            _ => own.text,
        };
        let depth = self.random.of(&[1, 1, 2]);
        let sum = self.nest(depth, &own, "0");
        self.has_divergent_operand = true;
        self.emit(Ty::I32, format!("freeze i32 {sum}"), &[]);
    }

    /// One loop of at most 9 trips, which moves `offset` by less than 400. Gives the new sum.
    fn nest(&mut self, depth: u32, offset: &str, start: &str) -> String {
        let (trips, stride) = (self.index_below(8), self.index_below(20));
        [&trips, &stride].into_iter().for_each(|value| self.mark_used(value));
        let (step, first) = (self.random.of(&[1, 1, 1, 2, -1, -2]), self.random.of(&[0, 0, 3, -3]));
        let span = self.helper(format!("mul nsw i32 {}, {step}", trips.text));
        let end = self.helper(format!("add nsw i32 {span}, {}", first + step));
        // The counter is as wide as an address, or as an index.
        let ty = self.random.of(&["i32", "i32", "i64"]);
        let end = if ty == "i64" { self.helper(format!("sext i32 {end} to i64")) } else { end };

        let [before, body, latch, after] =
            [self.body.block.clone(), self.name("b"), self.name("b"), self.name("b")];
        let [next, sum] = ["%next", "%sum"].map(|name| self.name(name));
        self.line(format!("br label %{body}"));
        self.label(&body);
        let counter = self.helper(format!("phi {ty} [ {first}, %{before} ], [ {next}, %{latch} ]"));
        let so_far = self.helper(format!("phi i32 [ {start}, %{before} ], [ {sum}, %{latch} ]"));
        let narrow = match ty {
            "i64" => self.helper(format!("trunc i64 {counter} to i32")),
            _ => counter.clone(),
        };
        let nsw = self.random.of(&["nsw ", "nsw ", ""]);
        let scaled = self.helper(format!("mul {nsw}i32 {narrow}, {}", stride.text));
        let index = self.helper(format!("add {nsw}i32 {scaled}, {offset}"));
        let mut total = if depth > 1 { self.nest(depth - 1, &index, &so_far) } else { so_far };
        for _ in 0..self.random.between(1, 3) {
            let element = self.element_near(&index);
            let mixed = self.helper(format!("xor i32 {total}, {narrow}"));
            total = self.helper(format!("add i32 {mixed}, {element}"));
        }
        self.line(format!("br label %{latch}"));
        self.label(&latch);
        self.line(format!("{sum} = mul i32 {total}, 3"));
        let nuw = if first >= 0 && step > 0 { self.random.of(&["nuw ", ""]) } else { "" };
        self.line(format!("{next} = add {nuw}{nsw}{ty} {counter}, {step}"));
        let ordered = match step > 0 {
            true if first >= 0 => self.random.of(&["slt", "ult"]),
            true => "slt",
            false => "sgt",
        };
        let predicate = self.random.of(&["ne", ordered]);
        let goes_on = self.helper(format!("icmp {predicate} {ty} {next}, {end}"));
        self.line(format!("br i1 {goes_on}, label %{body}, label %{after}"));
        self.label(&after);
        match self.random.percent(30) {
            true => self.helper(format!("add i32 {sum}, {index}")),
            false => sum,
        }
    }

    /// Loads a dword close to `input[MIDDLE + index]`. The index may be negative, and the constant
    /// is added before it is widened, or to the pointer before or after it.
    fn element_near(&mut self, index: &str) -> String {
        let constant = MIDDLE + self.random.of(&[0, 1, 2, 3, 16, 100]);
        let step = |this: &mut Self, flag: &str, base: &str, index: String| {
            this.helper(format!("getelementptr {flag}i32, ptr addrspace(1) {base}, {index}"))
        };
        let address = match self.random.below(3) {
            0 => {
                let flag = self.random.of(&["nsw ", ""]);
                let sum = self.helper(format!("add {flag}i32 {index}, {constant}"));
                let extension = self.random.of(&["sext", "zext", "zext nneg"]);
                let wide = self.helper(format!("{extension} i32 {sum} to i64"));
                let flag = self.random.of(&["inbounds ", "inbounds nuw ", ""]);
                step(self, flag, "%in", format!("i64 {wide}"))
            }
            1 => {
                let base = step(self, "inbounds ", "%in", format!("i64 {constant}"));
                step(self, "inbounds ", &base, format!("i32 {index}"))
            }
            _ => {
                let base = step(self, "", "%in", format!("i32 {index}"));
                step(self, "", &base, format!("i64 {constant}"))
            }
        };
        self.helper(format!("load i32, ptr addrspace(1) {address}, align 4"))
    }

    /// An expression whose every subexpression is exact in any order, so that flags change nothing.
    pub(super) fn fast_arithmetic(&mut self) {
        let ty = self.type_where(|ty| ty.format().is_some_and(|it| it.fraction_bits >= 10));
        let ty = if ty.format().is_some() { ty } else { Ty::F32.with_len(self.random.of(&[0, 2])) };
        let magnitude = |this: &mut Self| {
            let result = this.exact(ty, 2);
            // The sign of a zero is not settled.
            this.intrinsic("fabs", &[&result])
        };
        match self.body.floats {
            Floats::Free => drop(magnitude(self)),
            _ => self.contained(magnitude),
        }
    }

    /// Its leaves are the numbers from 1 to 4, so two levels need at most 9 bits.
    fn exact(&mut self, ty: Ty, depth: u32) -> Value {
        if depth == 0 {
            if self.random.percent(25) {
                return Value::float(ty, self.random.between(1, 4).into());
            }
            let integers = ty.with_int(32);
            let any = self.variable(integers);
            let low = self.binary("and", &any, &Value::splat(integers, 3));
            let small = self.binary("add", &low, &Value::splat(integers, 1));
            return self.cast("uitofp", &small, ty);
        }
        let flags = self.random.of(&[
            "contract",
            "nnan ninf nsz",
            "nnan contract",
            "reassoc nnan ninf nsz arcp contract",
        ]);
        let (a, b) = (self.exact(ty, depth - 1), self.exact(ty, depth - 1));
        let text = match self.random.of(&["fadd", "fsub", "fmul", "fmul", "fdiv", "max", "select"])
        {
            "fdiv" => format!("fdiv {flags} {a}, {}", Value::float(ty, -2.0).text),
            "max" => {
                let name = self.random.of(&["minnum", "maxnum", "minimum", "maximum"]);
                let (name, arguments) =
                    (format!("{name}.{}", ty.suffix()), self.arguments(&[&a, &b]));
                let call = self.call_text(&name, &ty.to_string(), &arguments);
                call.replacen("call", &format!("call {flags}"), 1)
            }
            "select" => {
                let predicate = self.random.of(&["olt", "ogt", "ule", "uge"]);
                let holds = self.helper(format!("fcmp {flags} {predicate} {a}, {}", b.text));
                format!("select {flags} {} {holds}, {a}, {b}", ty.with_int(1))
            }
            op => format!("{op} {flags} {a}, {}", b.text),
        };
        let result = self.emit(ty, text, &[&a, &b]);
        self.mark_used(&result);
        self.hide(result)
    }
}
