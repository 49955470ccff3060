//! Buffers, global memory and a private array.

use super::Generator;
use super::resources::{
    COLUMNS, CONSTANT_BUFFER, CONSTANTS, COUNTER_BUFFER, FORMAT_BUFFER, SLOT_BUFFER, SLOTS,
};
use super::values::{Spread, Ty, Value};
use crate::features::Features;
use crate::scene;

impl Generator {
    /// Loads `dwords` dwords from the table, and gives them with their type.
    pub(super) fn descriptor(&mut self, offset: u32, dwords: u32) -> String {
        let address = self
            .helper(format!("getelementptr inbounds i8, ptr addrspace(6) %table, i32 {offset}"));
        let loaded = self.helper(format!(
            "load <{dwords} x i32>, ptr addrspace(6) {address}, align 16, !invariant.load !0"
        ));
        format!("<{dwords} x i32> {loaded}")
    }

    /// The byte offset of the pixel's next slot. Helpers beyond the picture have slots too.
    fn next_slot(&mut self) -> String {
        self.slots += 1;
        let row = self.helper(format!("mul i32 %row, {COLUMNS}"));
        let pixel = self.helper(format!("add i32 {row}, %column"));
        let first = self.helper(format!("mul i32 {pixel}, {}", 4 * SLOTS));
        self.helper(format!("add i32 {first}, {}", 4 * (self.slots % SLOTS)))
    }

    pub(super) fn store_in_slot(&mut self, value: &Value) {
        let (bits, buffer, offset) =
            (self.bits_as(value, Ty::Int), self.descriptor(SLOT_BUFFER, 4), self.next_slot());
        self.line(format!("call void @llvm.amdgcn.raw.buffer.store.i32(i32 {bits}, {buffer}, i32 {offset}, i32 0, i32 0)"));
    }

    pub(super) fn global_store(&mut self) {
        let (value, offset) = (self.operand(Ty::Int), self.next_slot());
        let address =
            self.helper(format!("getelementptr i8, ptr addrspace(1) %global, i32 {offset}"));
        self.line(format!("store {value}, ptr addrspace(1) {address}, align 4"));
    }

    pub(super) fn constant_from_buffer(&mut self) -> Value {
        let widest = self.any_spread();
        let (index, buffer) =
            (self.index_below(CONSTANTS / 4, widest), self.descriptor(CONSTANT_BUFFER, 4));
        let (scaled, more) =
            (self.helper(format!("shl {index}, 2")), 4 * self.random.below(CONSTANTS / 2));
        let offset = self.helper(format!("add i32 {scaled}, {more}"));
        Value {
            text: self.helper(format!(
                "call i32 @llvm.amdgcn.s.buffer.load.i32({buffer}, i32 {offset}, i32 0)"
            )),
            ..index
        }
    }

    /// Some indices lie beyond the buffer, and give zeros.
    fn formatted_load(&mut self) -> Value {
        let (index, buffer) =
            (self.index_below(16, Spread::Lane), self.descriptor(FORMAT_BUFFER, 4));
        let typed = scene::format("8_8_8_8_unorm").in_instruction(self.subtarget.generation());
        let (name, format) = match typed.filter(|_| self.random.percent(40)) {
            Some(format) => ("tbuffer.load", format!("i32 {format}, ")),
            None => ("buffer.load.format", String::new()),
        };
        let texel = self.helper(format!("call <4 x float> @llvm.amdgcn.struct.{name}.v4f32({buffer}, {index}, i32 0, i32 0, {format}i32 0)"));
        let channel = self.random.below(4);
        Value::from_operands(
            self.helper(format!("extractelement <4 x float> {texel}, i32 {channel}")),
            Ty::Float,
            &[&index],
        )
    }

    pub(super) fn buffer_access(&mut self) {
        let result = match self.random.below(6) {
            0 => self.constant_from_buffer(),
            1 => self.formatted_load(),
            choice @ (2 | 3) if self.has(Features::BUFFER_ATOMICS) => {
                // The sum in a shared counter does not depend on the order, but the old values do.
                let (is_shared, amount) = (choice == 2, self.sure_integer(Spread::Lane));
                let buffer =
                    self.descriptor(if is_shared { COUNTER_BUFFER } else { SLOT_BUFFER }, 4);
                let offset = if is_shared {
                    (4 * self.random.below(4)).to_string()
                } else {
                    self.next_slot()
                };
                let old = self.helper(format!("call i32 @llvm.amdgcn.raw.buffer.atomic.add.i32({amount}, {buffer}, i32 {offset}, i32 0, i32 0)"));
                if is_shared {
                    return;
                }
                Value { is_sure: false, ..Value::new(old, Ty::Int, Spread::Lane) }
            }
            _ => {
                let value = self.operand(Ty::Int);
                return self.store_in_slot(&value);
            }
        };
        self.offer(result);
    }

    /// Helpers must make these stores, since a derivative may want what is loaded later.
    pub(super) fn private_access(&mut self) {
        let [to, from] = [(); 2].map(|()| {
            let index = self.index_below(8, Spread::Lane);
            self.helper(format!("getelementptr inbounds i32, ptr addrspace(5) %private, {index}"))
        });
        let (value, volatile) =
            (self.sure_integer(Spread::Lane), self.random.of(&["", "", "volatile "]));
        self.line(format!("store {volatile}{value}, ptr addrspace(5) {to}, align 4"));
        let text = self.helper(format!("load i32, ptr addrspace(5) {from}, align 4"));
        self.offer(Value::new(text, Ty::Int, Spread::Lane));
    }
}
