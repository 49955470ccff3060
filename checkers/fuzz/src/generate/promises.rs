//! Flags, metadata and attributes that promise something of one value, and are often wrong. The
//! poison is kept from the results by a guard, or by `freeze`. A compiler that lets the promise
//! reach the value's plain twin, or pass the `freeze`, gets another result.

use super::Generator;
use super::expressions::Expression;
use super::types::Ty;
use super::values::Value;
use crate::features::Features;

/// Each line is a promise, then a condition under which it holds.
const OF_INTEGERS: &str = "
(add.nuw a b) if (uge (add a b) a)
(add.nuw a p) if (uge (add a p) a)
(add.nsw a b) if (sge (and (xor (add a b) a) (xor (add a b) b)) 0)
(add.nsw a k) if (sge (and (xor (add a k) a) (xor (add a k) k)) 0)
(add.nsw (lshr a 1) (lshr b 1)) if (sge (add (lshr a 1) (lshr b 1)) 0)
(sub.nuw a b) if (uge a b)
(sub.nuw m a) if (uge m a)
(sub.nsw a b) if (sge (and (xor a b) (xor (sub a b) a)) 0)
(mul.nuw a 3) if (ult a 64)
(mul.nsw a a) if (ult a 8)
(shl.nuw a n) if (eq (lshr (shl a n) n) a)
(shl.nuw a s) if (eq (lshr (shl a s) s) a)
(shl.nsw a s) if (eq (ashr (shl a s) s) a)
(shl.nsw (lshr a 1) s) if (eq (ashr (shl (lshr a 1) s) s) (lshr a 1))
(lshr.exact a s) if (eq (shl (lshr a s) s) a)
(ashr.exact a n) if (eq (shl (ashr a n) n) a)
(udiv.exact a 6) if (eq (urem a 6) 0)
(sdiv.exact a 4) if (eq (and a 3) 0)
(or.disjoint a b) if (eq (and a b) 0)
(or.disjoint a p) if (eq (and a p) 0)
(zext8.nuw a) if (eq (zext8 a) a)
(zext32.nuw a) if (eq (zext32 a) a)
(sext16.nsw a) if (eq (sext16 a) a)
(zext16.nneg a) if (sge (sext16 a) 0)
(zext32.nneg a) if (sge (sext32 a) 0)
(ctlz.poison a) if (ne a 0)
(cttz.poison (and a m)) if (ne (and a m) 0)
(abs.poison (shl a s)) if (ne (shl a s) (shl 1 top))
(select (ult.samesign a b) a b) if (sge (xor a b) 0)
(select (slt.samesign a k) b c) if (sge (xor a k) 0)
";

/// A flag that allows another result than the exact one never holds.
const OF_FLOATS: &str = "
(fadd.nnan a b) if (ord (fadd a b) 0.0)
(fmul.nnan a b) if (ord (fmul a b) 0.0)
(fdiv.nnan a a) if (ord (fdiv a a) 0.0)
(sqrt.nnan a) if (ogt a 0.0)
(fsub.ninf a b) if (one (fabs (fsub a b)) inf)
(fmul.nnan.ninf a b) if (one (fabs (fmul a b)) inf)
(fneg.nnan a) if (ord a a)
(fabs.nnan.ninf a) if (one (fabs a) inf)
(maximum.nnan (sqrt a) b) if (ord (sqrt a) b)
(minimumnum.nnan a b) if (ord a b)
(select (olt.nnan a b) a b) if (ord a b)
(select.nnan.nsz (ogt a b) a b) if (and (one a 0.0) (one b 0.0))
(fadd.nsz a 0.0) if (one a 0.0)
(fsub.nsz 0.0 a) if (one a 0.0)
(fneg.nsz (fsub a b)) if (one a b)
(fmul.nnan.nsz a 0.0) if (one z 0.0)
(fadd.contract (fmul.contract a b) c) if (one z 0.0)
(fadd.reassoc.nsz (fadd.reassoc.nsz a k) l) if (one z 0.0)
(fdiv.arcp a k) if (one z 0.0)
(fdiv.afn a b) if (one z 0.0)
(fdiv.fpmath a b) if (one z 0.0)
(sqrt.afn a) if (one z 0.0)
";

/// These are poison without a flag, so they have no twin.
const WITHOUT_TWIN: &str = "
(shl a b) if (ult b w)
(lshr a b) if (ult b w)
(ashr k a) if (ult a w)
(lshr (and a m) b) if (ult b w)
(add poison 0) if (ne z 0)
";

/// Uses that fold away if something is known of `a`.
const INTEGER_PROBES: &str = "
(slt a 0)
(ult a k)
(ult a b)
(ugt a m)
(eq (and a p) 0)
(lshr a top)
(lshr a s)
(ashr a s)
(and a m)
(zext8 a)
(sext16 a)
(umin a m)
(smax a 0)
(ctlz a)
(mul a (zext24 b))
(shl (lshr a s) s)
";

pub const FLOAT_PROBES: &str = "
(uno a a)
(ult a b)
(ueq a k)
(oeq (fabs a) inf)
(maximum a k)
(minimum a b)
(minimumnum a k)
(fsub a a)
(fmul a 0.0)
(fadd a 0.0)
(select (olt a b) a b)
(select (ugt a k) a k)
(minimumnum (maximumnum a 0.0) 1.0)
";

/// What carries a range.
enum Bounded {
    /// The text of a load.
    Load(String),
    /// The result of `llvm.umax` on these.
    Call(Value, Value),
    /// The parameter of a function that returns it.
    Parameter(Value),
}

enum Promise {
    Flags { value: Expression, holds: Expression },
    Range { of: Bounded, ty: Ty, start: u128, end: u128 },
}

impl Generator {
    fn range_promise(&mut self, ty: Ty) -> Promise {
        let of = match self.random.below(5) {
            0 => Bounded::Call(self.variable(ty), self.operand(ty)),
            1 if self.has(Features::CALLS) => Bounded::Parameter(self.variable(ty)),
            _ => Bounded::Load(self.input_load(ty)),
        };
        let size = (1 << self.random.between(1, ty.width() - 1)) - self.random.of(&[0, 0, 1]);
        let start = if self.random.percent(75) { 0 } else { ty.sample(&mut self.random) };
        Promise::Range { of, ty, start, end: start + size }
    }

    /// A promise about a value, and a use of that value, which it calls `a`.
    fn promise(&mut self, needs_twin: bool) -> (Promise, Expression) {
        let ty = self.type_where(|ty| (8..=64).contains(&ty.width()));
        let (table, probes) = match ty.format() {
            Some(_) => (OF_FLOATS, FLOAT_PROBES),
            None if !needs_twin && self.random.percent(20) => (WITHOUT_TWIN, INTEGER_PROBES),
            None => (OF_INTEGERS, INTEGER_PROBES),
        };
        let takes_range = ty == Ty::int(ty.width().next_power_of_two());
        let (promise, names) = if takes_range && self.random.percent(40) {
            (self.range_promise(ty), Expression::new("", ty))
        } else {
            let (value, holds) = self.line_of(table).split_once(" if ").unwrap_or_default();
            let value = self.bound(Expression::new(value, ty));
            let holds = self.bound(value.with_line(holds));
            (Promise::Flags { value, holds: holds.clone() }, holds)
        };
        // To divide by poison is undefined behaviour.
        let line =
            if self.random.percent(70) { self.line_of(probes) } else { self.idiom_line(ty, 0) };
        (promise, self.bound(names.with_line(line).with("a", &Value::splat(ty, 0))))
    }

    /// The value that `promise` is about, with the promise or without.
    fn subject(&mut self, promise: &Promise, is_made: bool) -> Value {
        let (of, ty, [start, end]) = match *promise {
            Promise::Flags { ref value, .. } => return self.evaluate(value.with_flags(is_made)),
            Promise::Range { ref of, ty, start, end } => {
                (of, ty, [start, end].map(|bound| ty.literal(bound)))
            }
        };
        let attribute = format!("range({ty} {start}, {end})");
        let value = match of {
            Bounded::Load(load) => self.emit(ty, load.clone(), &[]),
            Bounded::Call(a, b) => self.intrinsic("umax", &[a, b]),
            Bounded::Parameter(value) if is_made => {
                let name = self.name("@bounded");
                self.globals.insert(format!(
                    "define internal {ty} {name}({ty} {attribute} %x) {{\n  ret {ty} %x\n}}"
                ));
                self.emit(ty, format!("call {ty} {name}({value})"), &[value])
            }
            Bounded::Parameter(value) => value.clone(),
        };
        match of {
            Bounded::Load(_) if is_made => {
                self.attach(&format!("!range !{{{ty} {start}, {ty} {end}}}"))
            }
            Bounded::Call(..) if is_made => self.flag(&attribute),
            _ => {}
        }
        value
    }

    fn holds(&mut self, promise: &Promise) -> Value {
        match *promise {
            Promise::Flags { ref holds, .. } => self.evaluate(holds.clone()),
            Promise::Range { ty, start, end, .. } => {
                let value = self.subject(promise, false);
                let distance = self.binary("sub", &value, &Value::splat(ty, start));
                self.compare("ult", &distance, &Value::splat(ty, end - start))
            }
        }
    }

    fn probed(&mut self, promise: &Promise, is_made: bool, probe: &Expression) -> Value {
        let subject = self.subject(promise, is_made);
        self.evaluate(probe.with("a", &subject))
    }

    /// The probe of the promised value where the promise holds, and zero elsewhere.
    fn guarded(&mut self, promise: &Promise, probe: &Expression) -> Value {
        if !self.has(Features::BRANCHES) || self.random.percent(60) {
            let (result, holds) = (self.probed(promise, true, probe), self.holds(promise));
            return self.select(&holds, &result, &Value::splat(result.ty, 0));
        }
        let everywhere = |this: &mut Self| match this.holds(promise) {
            holds if holds.ty.len == 0 => holds,
            holds => {
                let name = format!("vector.reduce.and.{}", holds.ty.suffix());
                this.intrinsic_as(&name, Ty::I1, &[&holds])
            }
        };
        let condition = if self.random.percent(40) { self.never() } else { everywhere(self) };
        self.when(&condition, |this| {
            let result = this.probed(promise, true, probe);
            if this.random.percent(30) {
                let holds = everywhere(this);
                this.effect("assume", &[&holds]);
            }
            result
        })
    }

    pub(super) fn twins(&mut self) {
        let (promise, probe) = self.promise(true);
        let promised_first = self.random.percent(65);
        for is_made in [promised_first, !promised_first] {
            let result = self.concealed(|this| match is_made {
                true => this.guarded(&promise, &probe),
                false => this.probed(&promise, false, &probe),
            });
            self.reveal(result);
        }
    }

    /// Whatever `freeze` picks, a probe finds the same in it as in a copy of which nothing is known.
    pub(super) fn frozen(&mut self) {
        let (promise, probe) = self.promise(false);
        self.concealed(|this| {
            let subject = this.subject(&promise, true);
            let frozen = this.emit(subject.ty, format!("freeze {subject}"), &[&subject]);
            let copy = this.opaque(&frozen);
            let [seen, actual] = [&frozen, &copy].map(|it| this.evaluate(probe.with("a", it)));
            let difference = match seen.ty.format() {
                Some(_) => "(or (one a b) (xor (uno a a) (uno b b)))",
                None => "(xor a b)",
            };
            let operands = Expression::new(difference, seen.ty).with("a", &seen).with("b", &actual);
            let difference = this.evaluate(operands);
            this.observe(&difference);
            let holds = this.holds(&promise);
            let kept = this.select(&holds, &frozen, &Value::splat(frozen.ty, 0));
            this.observe(&kept);
        });
    }
}
