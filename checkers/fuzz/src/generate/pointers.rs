//! Pointers that leave their object and come back, indices that wrap, and comparisons of addresses.
//! Without `inbounds`, all of that is defined.

use super::Generator;
use super::memory::{AREA_BYTES, Area, pointer};
use super::types::Ty;
use super::values::Value;
use crate::features::Features;

#[derive(Clone)]
struct Pointer {
    name: String,
    space: u32,
}

impl std::fmt::Display for Pointer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", pointer(self.space), self.name)
    }
}

impl Pointer {
    fn bits(&self) -> u32 {
        if self.space < 3 { 64 } else { 32 }
    }
}

impl Generator {
    fn flat(&mut self, from: Pointer) -> Pointer {
        match from.space {
            0 => from,
            _ if !self.subtarget.has_flat_addresses() => from,
            _ => Pointer { name: self.helper(format!("addrspacecast {from} to ptr")), space: 0 },
        }
    }

    fn step(&mut self, element: &str, from: &Pointer, index: &Value) -> Pointer {
        self.mark_used(index);
        Pointer { name: self.helper(format!("getelementptr {element}, {from}, {index}")), ..*from }
    }

    /// `number`, as a constant or as a value of which nothing is known.
    fn number(&mut self, ty: Ty, number: i64) -> Value {
        let constant = Value::splat(ty, number as u128);
        self.wants_uniform = self.random.percent(40);
        if self.random.percent(35) { constant } else { self.opaque(&constant) }
    }

    /// The same pointer, where a compiler has more trouble to follow it.
    fn relayed(&mut self, from: Pointer) -> Pointer {
        let (ty, integer) = (pointer(from.space), Ty::int(from.bits()));
        let name = match self.random.below(6) {
            0 if self.has(Features::CALLS) => {
                let name = format!("@relay{}", from.space);
                self.globals.insert(format!(
                    "define internal {ty} {name}({ty} %p) noinline {{\n  ret {ty} %p\n}}"
                ));
                self.helper(format!("call {ty} {name}({from})"))
            }
            1 => {
                let (never, other) = (self.never(), self.step("i32", &from, &Value::i32(1)));
                self.helper(format!("select {never}, {other}, {from}"))
            }
            2 => {
                let address = self.emit(integer, format!("ptrtoint {from} to {integer}"), &[]);
                let address = self.opaque(&address);
                self.helper(format!("inttoptr {address} to {ty}"))
            }
            _ => return from,
        };
        Pointer { name, ..from }
    }

    fn out_and_back(&mut self, from: &Pointer, element: &str) -> Pointer {
        let ty = self.random.of(&[Ty::I32, Ty::I64]);
        let far = 1 << self.random.below(ty.width() - 1);
        let distance =
            self.random.of(&[1, 1, 4, 17, 100, 1000, far]) * self.random.of(&[-1, -1, 1]);
        let (out, back) = (self.number(ty, distance), self.number(ty, -distance));
        // A twin that promises to stay inside, and whose poison is never chosen.
        let twin =
            self.random.percent(20).then(|| self.step(&format!("inbounds {element}"), from, &out));
        let mut outside = self.step(element, from, &out);
        if let Some(twin) = twin {
            let never = self.never();
            outside.name = self.helper(format!("select {never}, {twin}, {outside}"));
        }
        let outside = self.relayed(outside);
        self.step(element, &outside, &back)
    }

    /// Adds an `i32` index that is computed at the edge of its range, and an `i64` that undoes it.
    fn wrapping_index(&mut self, from: &Pointer, element: &str) -> Pointer {
        let edge: u32 = self.random.of(&[0, 1 << 31, 1 << 31, 1 << 30]);
        let start = edge.wrapping_add_signed(self.random.below(16) as i32 - 8);
        let (scale, addend) =
            (self.random.of(&[1, 1, 1, 2, 3]), self.random.of(&[4, 8, 16, -8, -16]));
        let mut column = self.opaque(&Value::i32(start));
        if scale > 1 {
            column = self.binary("mul", &column, &Value::i32(scale));
        }
        column = self.binary("add", &column, &Value::i32(addend as u32));
        let scaled = start.wrapping_mul(scale);
        for (flag, holds) in [
            ("nsw", (scaled as i32).checked_add(addend).is_some()),
            ("nuw", scaled.checked_add(addend as u32).is_some()),
        ] {
            if holds && self.random.percent(50) {
                self.flag(flag);
            }
        }
        let sum = scaled.wrapping_add_signed(addend);
        let (column, reach) = match self.random.below(4) {
            0 => (self.resize("zext", &column, 64), i64::from(sum)),
            1 => (self.resize("sext", &column, 64), i64::from(sum as i32)),
            _ => (column, i64::from(sum as i32)),
        };
        let row = self.number(Ty::I64, -reach);
        let [first, second] = self.random.of(&[[&row, &column], [&column, &row]]);
        if self.random.percent(50) {
            let text = format!("getelementptr [1 x {element}], {from}, {first}, {second}");
            return Pointer { name: self.helper(text), ..*from };
        }
        let halfway = self.step(element, from, first);
        self.step(element, &halfway, second)
    }

    /// Another way to `place`, a typed pointer in `space`.
    pub(super) fn detour(&mut self, place: &str, space: u32) -> String {
        let mut from = Pointer { name: place.rsplit(' ').next().unwrap_or(place).into(), space };
        if self.random.percent(if space == 1 { 20 } else { 60 }) {
            from = self.flat(from);
        }
        let element = self.random.of(&["i8", "i32", "i32", "<4 x i32>"]);
        let to = self.concealed(|this| match this.random.percent(60) {
            true => this.out_and_back(&from, element),
            false => this.wrapping_index(&from, element),
        });
        to.to_string()
    }

    /// A pointer near `base`. Only one of 64 bits may leave the area: where the others wrap depends
    /// on the compiler's layout.
    fn near(&mut self, base: &Pointer) -> Pointer {
        if self.random.percent(30) {
            return base.clone();
        }
        let line = if base.bits() == 64 { "(sub (and a 31) 16)" } else { "(and a 15)" };
        let index = self.expression(line, Ty::I32);
        self.step("i32", base, &index)
    }

    pub(super) fn compare_pointers(&mut self, area: &Area) {
        let mut base = Pointer { name: area.name.clone(), space: area.space };
        self.has_divergent_operand = true;
        if self.random.percent(25) {
            // Flat null is below every object, though null is all ones in LDS and private memory.
            let (condition, ty) = (self.condition(0), pointer(base.space));
            let null = match base.space {
                0 => "null".into(),
                _ => format!("addrspacecast (ptr null to {ty})"),
            };
            let name = self.helper(format!("select {condition}, {ty} {null}, {base}"));
            let [either, base] = [Pointer { name, ..base }, base].map(|it| self.flat(it));
            let predicate = self.random.of(&["eq", "ne", "ult", "ule", "ugt", "uge"]);
            // Where pointers cannot be made flat, zero may be the object's address.
            let null = if base.space == 0 { "null" } else { &null };
            let other = self.random.of(&[&base.name, null]);
            self.emit(Ty::I1, format!("icmp {predicate} {either}, {other}"), &[&condition]);
            return;
        }
        if self.random.percent(70) {
            base = self.flat(base);
        }
        if base.bits() == 64 && self.has(Features::LOOPS) && self.random.percent(25) {
            return self.walk_backwards(&base);
        }
        let [a, b] = [(); 2].map(|()| self.near(&base));
        if self.random.percent(75) {
            let predicate = self.predicate(Ty::I32);
            self.emit(Ty::I1, format!("icmp {predicate} {a}, {}", b.name), &[]);
        } else {
            let ty = Ty::int(base.bits());
            let [a, b] = [a, b].map(|it| self.helper(format!("ptrtoint {it} to {ty}")));
            self.emit(ty, format!("sub {ty} {a}, {b}"), &[]);
        }
    }

    /// Sums dwords downwards, until the pointer is below `first`.
    fn walk_backwards(&mut self, first: &Pointer) {
        let (last, ty) = (self.index_below(AREA_BYTES / 8), pointer(first.space));
        let last = self.step("i32", first, &last).name;
        let [before, body, after] = [self.body.block.clone(), self.name("b"), self.name("b")];
        let [next, sum] = ["%next", "%sum"].map(|name| self.name(name));
        self.line(format!("br label %{body}"));
        self.label(&body);
        let at = self.helper(format!("phi {ty} [ {last}, %{before} ], [ {next}, %{body} ]"));
        let so_far = self.helper(format!("phi i32 [ 0, %{before} ], [ {sum}, %{body} ]"));
        let element = self.helper(format!("load i32, {ty} {at}, align 4"));
        self.line(format!("{sum} = add i32 {so_far}, {element}"));
        self.line(format!("{next} = getelementptr i32, {ty} {at}, i32 -1"));
        let goes_on = self.helper(format!("icmp uge {ty} {next}, {}", first.name));
        self.line(format!("br i1 {goes_on}, label %{body}, label %{after}"));
        self.label(&after);
        self.emit(Ty::I32, format!("freeze i32 {sum}"), &[]);
    }
}
