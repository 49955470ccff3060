//! Loads, stores and atomics through buffer resources.

use super::Generator;
use super::memory::{AREA_BYTES, Area, SHARED_BYTES, pointer};
use super::types::Ty;
use super::values::Value;
use crate::features::Features;

const ATOMICS: [&str; 14] = [
    "swap", "add", "sub", "smin", "umin", "smax", "umax", "and", "or", "xor", "inc", "dec",
    "cmpswap", "cmpswap",
];

/// The operands of an access from its resource on, each a type and a value.
type Place = Vec<(String, String)>;

impl Generator {
    /// A resource for `size` bytes at `base`.
    pub(super) fn buffer_resource(&mut self, base: &str, size: u32) -> String {
        let flags = if self.subtarget.is_rdna() { 0x3102_7000 } else { 0x2_7000 };
        let fields = self.arguments(&[
            &Value::splat(Ty::int(16), 0),
            &Value::splat(Ty::I64, size.into()),
            &Value::i32(flags),
        ]);
        let make = self.call_text(
            "amdgcn.make.buffer.rsrc.p8.p1",
            &pointer(8),
            &[vec![(pointer(1), base.to_owned())], fields].concat(),
        );
        self.helper(make)
    }

    fn buffer_place(&mut self, base: &str, size: u32, offset: &Value) -> Place {
        let resource = (pointer(8), self.buffer_resource(base, size));
        [vec![resource], self.arguments(&[offset, &Value::i32(0), &Value::i32(0)])].concat()
    }

    fn buffer_call(&mut self, name: &str, result: &str, data: &[&Value], place: &Place) -> String {
        let arguments = [self.arguments(data), place.clone()].concat();
        self.call_text(&format!("amdgcn.raw.ptr.buffer.{name}"), result, &arguments)
    }

    fn load_from_buffer(&mut self, ty: Ty, place: &Place) -> Value {
        let load = self.buffer_call(&format!("load.{}", ty.suffix()), &ty.to_string(), &[], place);
        self.emit(ty, load, &[])
    }

    /// Reads the input through a resource that covers only part of what the offset can reach.
    pub(super) fn buffer_load(&mut self) {
        let ty = self.random.of(&[Ty::I32, Ty::F32, Ty::I32.with_len(2), Ty::I32.with_len(4)]);
        let offset = self.expression("(add (and a 4080) 16)", Ty::I32);
        let place = self.buffer_place("%in", 3072, &offset);
        self.load_from_buffer(self.permitted(ty), &place);
    }

    /// A place in `area`, which is the work-item's part of `%work`. The resource is the same in all
    /// lanes, or else each lane's own, and then covers only part of the area.
    fn own_buffer_place(&mut self, area: &Area, bytes: u32) -> Place {
        let index = self.index_below(AREA_BYTES / bytes);
        let offset = self.binary("mul", &index, &Value::i32(bytes));
        self.has_divergent_operand = true;
        if self.random.percent(20) {
            return self.buffer_place(&area.name, AREA_BYTES - 16, &offset);
        }
        let own = self.emit(Ty::I32, format!("mul i32 %id, {AREA_BYTES}"), &[]);
        let own = self.binary("add", &own, &offset);
        let offset = self.binary("add", &own, &Value::i32(SHARED_BYTES));
        self.buffer_place("%work", 1 << 20, &offset)
    }

    pub(super) fn buffer_update(&mut self, area: &Area) {
        let ty = if self.has(Features::I64) && self.random.percent(30) { Ty::I64 } else { Ty::I32 };
        let place = self.own_buffer_place(area, ty.bits() / 8);
        let value = if self.random.percent(40) { self.input(ty) } else { self.operand(ty) };
        if self.random.percent(15) {
            let store =
                self.buffer_call(&format!("store.{}", ty.suffix()), "void", &[&value], &place);
            return self.line(store);
        }
        let op = self.random.of(&ATOMICS);
        let expected = (op == "cmpswap").then(|| match self.random.percent(50) {
            true => self.load_from_buffer(ty, &place),
            false => self.operand(ty),
        });
        let data: Vec<_> = [&value].into_iter().chain(&expected).collect();
        let name = format!("atomic.{op}.{}", ty.suffix());
        let call = self.buffer_call(&name, &ty.to_string(), &data, &place);
        let old = self.emit(ty, call, &[]);
        if self.random.percent(25) {
            self.mark_used(&old);
        }
    }
}
