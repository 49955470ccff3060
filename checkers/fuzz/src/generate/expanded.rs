//! What the compiler rewrites before selection: fat pointers, the stack, variadic calls and masked
//! accesses.

use super::Generator;
use super::memory::{AREA_BYTES, Area, SHARED_BYTES, pointer};
use super::types::Ty;
use super::values::{Value, list};
use crate::features::Features;

const FAT: &str = "ptr addrspace(7)";
const PRIVATE: &str = "ptr addrspace(5)";

impl Generator {
    /// A run-time index below `count`, for an instruction that is written as text.
    fn used_index(&mut self, count: u32) -> Value {
        let index = self.index_below(count);
        self.mark_used(&index);
        index
    }

    /// The start of `area`, through a resource that all lanes share or through each lane's own.
    fn fat_base(&mut self, area: &Area) -> String {
        let is_own = self.random.percent(25);
        let resource = self.buffer_resource(if is_own { &area.name } else { "%work" }, 1 << 20);
        let base = self.helper(format!("addrspacecast {} {resource} to {FAT}", pointer(8)));
        if is_own {
            return base;
        }
        let own = self.helper(format!("getelementptr [{AREA_BYTES} x i8], {FAT} {base}, i32 %id"));
        self.helper(format!("getelementptr i8, {FAT} {own}, i64 {SHARED_BYTES}"))
    }

    /// `area` is the work-item's part of `%work`.
    pub(super) fn fat_accesses(&mut self, area: &Area) {
        let mut base = self.fat_base(area);
        if self.random.percent(30) {
            let (other, condition) = (self.fat_base(area), self.operand(Ty::I1));
            self.mark_used(&condition);
            base = self.helper(format!("select {condition}, {FAT} {base}, {FAT} {other}"));
        }
        for _ in 0..self.random.between(1, 4) {
            let fits = |ty: Ty| ty.is_storable() && ty.bits().is_power_of_two() && ty.bits() <= 256;
            let ty = self.type_where(|ty| fits(ty) && ty.format().is_none());
            let (bytes, value) = (ty.bits() / 8, self.operand(ty));
            let index = self.used_index(AREA_BYTES / bytes);
            let place = self.helper(format!("getelementptr {ty}, {FAT} {base}, {index}"));
            let align = bytes.min(16);
            self.has_divergent_operand = true;
            match self.random.below(3) {
                0 => _ = self.emit(ty, format!("load {ty}, {FAT} {place}, align {align}"), &[]),
                1 if self.has(Features::ATOMICS) && [Ty::I32, Ty::I64].contains(&ty) => {
                    let op = self.random.of(&["xchg", "add", "sub", "umax", "min", "xor", "nand"]);
                    let text = format!("atomicrmw {op} {FAT} {place}, {value} monotonic");
                    self.emit(ty, text, &[&value]);
                }
                _ => {
                    self.mark_used(&value);
                    self.line(format!("store {value}, {FAT} {place}, align {align}"));
                }
            }
        }
    }

    fn private_effect(&mut self, name: &str, address: &str, rest: &[&Value]) {
        let arguments = [vec![(PRIVATE.into(), address.into())], self.arguments(rest)].concat();
        let call = self.call_text(name, "void", &arguments);
        self.line(call);
    }

    /// An array that lives across a few statements: of run-time size, or in a slot that others share.
    pub(super) fn scoped_array(&mut self) {
        let (least, align) = (self.random.between(1, 6), self.random.of(&[4, 4, 16, 128]));
        let is_dynamic = self.random.percent(50);
        let (array, end) = if is_dynamic {
            let more = self.index_below(9);
            let count = self.binary("add", &more, &Value::i32(least));
            self.mark_used(&count);
            let save = self.call_text("stacksave.p5", PRIVATE, &[]);
            let top = self.helper(save);
            let array = self.helper(format!("alloca i32, {count}, align {align}, addrspace(5)"));
            (array, ("stackrestore.p5", top))
        } else {
            let array = self.name("%h");
            let slot = format!("  {array} = alloca [{least} x i32], align {align}, addrspace(5)");
            self.body.slots.push(slot);
            self.private_effect("lifetime.start.p5", &array, &[]);
            (array.clone(), ("lifetime.end.p5", array))
        };
        let (byte, size) = (self.constant(Ty::int(8)), Value::i32(4 * least));
        let is_volatile = Value::bool(self.random.percent(50));
        self.private_effect("memset.p5.i32", &array, &[&byte, &size, &is_volatile]);
        let element = |this: &mut Self| {
            let index = this.used_index(least);
            this.helper(format!("getelementptr i32, {PRIVATE} {array}, {index}"))
        };
        let (value, place) = (self.operand(Ty::I32), element(self));
        self.mark_used(&value);
        self.line(format!("store {value}, {PRIVATE} {place}, align 4"));
        for _ in 0..self.random.below(4).min(self.budget) {
            self.statement();
        }
        let place = element(self);
        self.has_divergent_operand = true;
        self.emit(Ty::I32, format!("load i32, {PRIVATE} {place}, align 4"), &[]);
        self.private_effect(end.0, &end.1, &[]);
    }

    /// Calls a new function that gives back one of its variable arguments.
    pub(super) fn variadic_call(&mut self) {
        let fits =
            |ty: Ty| ty.is_storable() && ty.bits().is_power_of_two() && ty.format().is_none();
        let count = self.random.between(1, 6);
        let types: Vec<Ty> = (0..count).map(|_| self.type_where(fits)).collect();
        let values: Vec<Value> = types.iter().map(|&ty| self.operand(ty)).collect();
        let (chosen, name) = (self.random.below(count) as usize, self.name("@f"));
        let offset: u32 = types[..chosen].iter().map(|ty| ty.bits().div_ceil(32) * 4).sum();
        let start = self.call_text("va_start.p0", "void", &[("ptr".into(), "%flat".into())]);
        let (ty, inlining) = (types[chosen], self.random.of(&[" noinline", ""]));
        self.globals.insert(format!(
            "define internal {ty} {name}(i32 %fixed, ...){inlining} {{
entry:
  %list = alloca ptr, addrspace(5)
  %flat = addrspacecast {PRIVATE} %list to ptr
  {start}
  %first = load ptr, ptr %flat
  %place = getelementptr i8, ptr %first, i32 {offset}
  %result = load {ty}, ptr %place, align 4
  ret {ty} %result
}}"
        ));
        let call = format!("call {ty} (i32, ...) {name}(i32 %id, {})", list(&values));
        self.emit(ty, call, &Vec::from_iter(&values));
    }

    pub(super) fn masked_access(&mut self, area: &Area) {
        let element = self.type_where(|ty| [Ty::int(8), Ty::int(16), Ty::I64].contains(&ty));
        let (len, bytes) = (self.random.of(&[2, 3, 4, 8]), element.bits() / 8);
        let (ty, space) = (element.with_len(len), area.space);
        let [data, mask, indices] = self.concealed(|this| {
            let [data, a, b, any] = [(); 4].map(|()| this.input(ty));
            let mask = match this.random.percent(20) {
                true => this.constant(ty.with_int(1)),
                false => this.compare("ult", &a, &b),
            };
            [
                data,
                mask,
                this.binary("and", &any, &Value::splat(ty, (AREA_BYTES / bytes - 1).into())),
            ]
        });
        let (is_load, form) = (self.random.percent(50), self.random.below(3) as usize);
        let form = if form == 1 && !self.subtarget.has_flat_addresses() { 0 } else { form };
        let names = [["store", "load"], ["compressstore", "expandload"], ["scatter", "gather"]];
        let (mut address_type, mut address) = (pointer(space), area.name.clone());
        let suffix = match form {
            0 => format!(".p{space}"),
            1 if space == 0 => String::new(),
            // These take flat pointers only.
            1 => {
                let text = format!("addrspacecast {address_type} {address} to ptr");
                (address_type, address) = (pointer(0), self.helper(text));
                String::new()
            }
            _ => {
                self.mark_used(&indices);
                let text = format!("getelementptr {element}, {address_type} {address}, {indices}");
                (address_type, address) = (format!("<{len} x {address_type}>"), self.helper(text));
                format!(".v{len}p{space}")
            }
        };
        let name = format!("masked.{}.{}{suffix}", names[form][usize::from(is_load)], ty.suffix());
        let address = vec![(address_type, format!("align {bytes} {address}"))];
        let [data, mask] = [data, mask].map(|it| self.arguments(&[&it]));
        if is_load {
            let call = self.call_text(&name, &ty.to_string(), &[address, mask, data].concat());
            self.has_divergent_operand = true;
            let loaded = self.concealed(|this| this.emit(ty, call, &[]));
            self.observe(&loaded);
        } else {
            let call = self.call_text(&name, "void", &[data, address, mask].concat());
            self.line(call);
        }
    }
}
