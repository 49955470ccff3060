//! Inputs, outputs, and accesses to the memory that each work-item has to itself.

use wavec_device::float::Format;

use super::Generator;
use super::types::{Element, Ty};
use super::values::{Value, list};
use crate::features::Features;

/// The size of an area, and its alignment in global memory.
pub const AREA_BYTES: u32 = 64;
/// The input has one section for each of these, filled with its edge values, then one of zeros.
const SECTIONS: [Ty; 9] = [
    Ty::int(8),
    Ty::int(16),
    Ty::I32,
    Ty::I64,
    Ty::int(128),
    Ty::float(Format::F16),
    Ty::float(Format::BF16),
    Ty::F32,
    Ty::float(Format::F64),
];
const SECTION_BYTES: u32 = 1024;
/// The start of `%work`: counters that all work-items share, then an area for each work-group.
pub const SHARED_BYTES: u32 = 4 * AREA_BYTES;

/// Defined bytes that only this work-item writes, aligned to 16.
#[derive(Clone, Debug)]
pub struct Area {
    pub name: String,
    pub space: u32,
    /// Atomics may not be used on what might be private memory.
    takes_atomics: bool,
}

pub fn pointer(space: u32) -> String {
    if space == 0 { "ptr".into() } else { format!("ptr addrspace({space})") }
}

fn as_stored(ty: Ty) -> Ty {
    match ty.element {
        Element::Int(width) => ty.with_int(width.next_power_of_two().max(8)),
        Element::Float(_) => ty,
    }
}

impl Generator {
    pub(super) fn input_bytes(&mut self) -> Vec<u8> {
        let elements = SECTIONS
            .into_iter()
            .flat_map(|ty| std::iter::repeat_n(ty, (8 * SECTION_BYTES / ty.width()) as usize));
        elements
            .flat_map(|ty| {
                ty.sample(&mut self.random).to_le_bytes().into_iter().take(ty.width() as usize / 8)
            })
            .chain([0; SECTION_BYTES as usize])
            .collect()
    }

    pub(super) fn work_bytes(&mut self, items: u32) -> Vec<u8> {
        (0..SHARED_BYTES + items * AREA_BYTES).map(|_| self.random.bits() as u8).collect()
    }

    /// A value from the input buffer.
    pub(super) fn input(&mut self, ty: Ty) -> Value {
        let load = self.input_load(as_stored(ty));
        let value = self.emit(as_stored(ty), load, &[]);
        self.cast("trunc", &value, ty)
    }

    pub(super) fn opaque_zero(&mut self, ty: Ty) -> Value {
        let load = self.section_load(SECTIONS.len() as u32, as_stored(ty));
        self.concealed(|this| {
            let value = this.emit(as_stored(ty), load, &[]);
            this.cast("trunc", &value, ty)
        })
    }

    /// The text of a load of edge values.
    pub(super) fn input_load(&mut self, stored: Ty) -> String {
        let section = SECTIONS.iter().position(|section| section.element == stored.element);
        self.section_load(section.unwrap_or(0) as u32, stored)
    }

    fn section_load(&mut self, section: u32, stored: Ty) -> String {
        let step = stored.width() / 8;
        let slots = (SECTION_BYTES / 2 / step).min(128);
        let mut address = "%in".to_owned();
        if !self.wants_uniform {
            let spread = self.helper(format!("mul i32 %id, {}", self.names % 16 * 2 + 1));
            let index = self.helper(format!("and i32 {spread}, {}", slots - 1));
            address = self.helper(format!(
                "getelementptr inbounds {}, ptr addrspace(1) %in, i32 {index}",
                stored.with_len(0)
            ));
            self.has_divergent_operand = true;
        }
        let room = (SECTION_BYTES / 2).saturating_sub(stored.bits() / 8) / step;
        let offset = section * SECTION_BYTES + step * self.random.below(room + 1);
        let address = self
            .helper(format!("getelementptr inbounds i8, ptr addrspace(1) {address}, i64 {offset}"));
        format!("load {stored}, ptr addrspace(1) {address}, align {step}")
    }

    /// Stores `value` to a place of its own in the output.
    pub(super) fn observe(&mut self, value: &Value) {
        let extension = self.random.of(&["zext", "sext"]);
        let width = value.ty.width().next_power_of_two().max(if self.has(Features::NARROW) {
            8
        } else {
            32
        });
        let value = if value.ty.is_storable() {
            value.clone()
        } else {
            self.resize(extension, value, width)
        };
        let is_recast = self.has(Features::BITCASTS) && self.random.percent(15);
        let view = if is_recast { self.view_of(value.ty) } else { value.ty };
        let value = self.concealed(|this| this.cast("bitcast", &value, view));
        self.mark_used(&value);
        let bytes = value.ty.bits() / 8;
        let alignment = self.alignment(value.ty);
        let offset = self.output_bytes.next_multiple_of(alignment);
        self.output_bytes = offset + bytes;
        let address =
            self.helper(format!("getelementptr inbounds i8, ptr addrspace(1) %out, i64 {offset}"));
        self.line(format!("store {value}, ptr addrspace(1) {address}, align {alignment}"));
    }

    /// Observes the unused values from the `first` visible one on.
    pub(super) fn observe_unused(&mut self, first: usize) {
        for position in first..self.body.visible.len() {
            if let (value, false) = self.values[self.body.visible[position]].clone() {
                self.observe(&value);
            }
        }
    }

    fn alignment(&mut self, ty: Ty) -> u32 {
        let natural = |bits: u32| bits.div_ceil(8).next_power_of_two().min(16);
        let loose = if self.has(Features::UNALIGNED) {
            self.random.of(&[1, 2])
        } else {
            natural(ty.width())
        };
        self.random.of(&[natural(ty.bits()), natural(ty.width()), loose])
    }

    fn add_area(&mut self, name: String, space: u32, is_fresh: bool) {
        for offset in (0..AREA_BYTES).step_by(4).filter(|_| is_fresh) {
            let address = self.helper(format!(
                "getelementptr inbounds i8, {} {name}, i32 {offset}",
                pointer(space)
            ));
            let bits = self.random.bits() as i32;
            let word = if self.random.percent(50) {
                self.helper(format!("xor i32 %id, {bits}"))
            } else {
                bits.to_string()
            };
            self.line(format!("store i32 {word}, {} {address}, align 4", pointer(space)));
        }
        self.body.areas.push(Area { name, space, takes_atomics: space != 5 });
    }

    /// Must come first in its function.
    pub(super) fn private_area(&mut self) {
        if self.has(Features::PRIVATE) {
            let ty = self.random.of(&[
                "[16 x i32]",
                "[64 x i8]",
                "[8 x i64]",
                "{ [4 x <2 x float>], [16 x i16] }",
            ]);
            let name = self.helper(format!("alloca {ty}, align 16, addrspace(5)"));
            self.add_area(name, 5, true);
        }
    }

    /// The work-item's part of an LDS variable, after `padding` bytes.
    fn lds_area(&mut self, name: &str, padding: u32, item: &str, is_fresh: bool) {
        let (area, count) =
            (format!("[{AREA_BYTES} x i8]"), self.group_size + padding / AREA_BYTES);
        self.globals.insert(format!(
            "{name} = internal addrspace(3) global [{count} x {area}] poison, align {}",
            (padding % 256).next_power_of_two().max(16)
        ));
        let own = self.helper(format!(
            "getelementptr inbounds {area}, ptr addrspace(3) {name}, i32 {item}, i32 {}",
            padding / AREA_BYTES * AREA_BYTES
        ));
        self.add_area(own, 3, is_fresh);
    }

    /// One of two variables that any function or kernel may use.
    fn pool_area(&mut self, item: &str) {
        let (name, padding) = self.random.of(&[("@pool0", 0), ("@pool1", 128)]);
        self.lds_area(name, padding, item, true);
    }

    /// LDS that a function shares with its kernels, or with other functions, or has to itself.
    pub(super) fn callee_lds(&mut self, large: Option<u32>) {
        if !self.has(Features::LDS) || !self.has(Features::KERNELS) {
            return;
        }
        let item = self.helper(format!("urem i32 %id, {}", self.group_size));
        match (large, self.random.below(3)) {
            (Some(bytes), _) => {
                let name = self.name("@large");
                self.lds_area(&name, bytes - self.group_size * AREA_BYTES, &item, true)
            }
            (None, 0) => self.pool_area(&item),
            (None, _) => self.lds_area("@lds", 0, &item, false),
        }
    }

    pub(super) fn kernel_areas(&mut self, item: &Value, group: &Value) {
        self.private_area();
        let area = format!("[{AREA_BYTES} x i8]");
        self.line(format!("%common = getelementptr inbounds {area}, ptr addrspace(1) %work, {group}, i32 {AREA_BYTES}"));
        let own = self.helper(format!(
            "getelementptr inbounds {area}, ptr addrspace(1) %work, i32 %id, i32 {SHARED_BYTES}"
        ));
        self.add_area(own, 1, false);
        if self.has(Features::LDS) {
            self.lds_area("@lds", 0, &item.text, true);
            if self.has(Features::KERNELS) && self.random.percent(40) {
                self.pool_area(&item.text);
            }
        }
        if self.has(Features::FLAT) {
            let [a, b] = [(); 2].map(|()| {
                let Area { name, space, takes_atomics } = self.random.of(&self.body.areas);
                Area {
                    name: self.helper(format!("addrspacecast {} {name} to ptr", pointer(space))),
                    space: 0,
                    takes_atomics,
                }
            });
            let condition = self.condition(0);
            let name = self.helper(format!("select {condition}, ptr {}, ptr {}", a.name, b.name));
            let either = Area { name, space: 0, takes_atomics: a.takes_atomics && b.takes_atomics };
            self.body.areas.extend([a, either]);
        }
    }

    /// The typed address of `bytes` bytes somewhere in `area`.
    fn place(&mut self, area: &Area, bytes: u32, alignment: u32) -> String {
        let (ty, places) = (pointer(area.space), (AREA_BYTES - bytes) / alignment + 1);
        let fixed = self.random.below(places);
        let index = self.index_below(places - fixed);
        self.mark_used(&index);
        // A constant part may be negative, once the variable part has made up for it.
        let (flag, bias) = if self.random.percent(20) {
            ("", self.random.of(&[-64, 64, 5000]))
        } else {
            ("inbounds ", 0)
        };
        let moved = self.helper(format!("add i32 {}, {bias}", index.text));
        let element = format!("[{alignment} x i8]");
        let variable = self.helper(format!(
            "getelementptr {flag}{element}, {ty} {}, i32 {}",
            area.name,
            if bias == 0 { &index.text } else { &moved }
        ));
        format!(
            "{ty} {}",
            self.helper(format!(
                "getelementptr {flag}{element}, {ty} {variable}, i32 {}",
                fixed as i32 - bias
            ))
        )
    }

    pub(super) fn memory_statement(&mut self) {
        let ty = self.type_where(|ty| ty.is_storable() && ty.bits() <= 256);
        let alignment = self.alignment(ty);
        let Some(area) = (!self.body.areas.is_empty()).then(|| self.random.of(&self.body.areas))
        else {
            return drop(self.input(ty));
        };
        let volatile = self.random.of(&["", "", "", "", "", "", "", " volatile"]);
        let has_expanded = self.has(Features::FAT_POINTERS | Features::MASKED);
        match self.random.below(if has_expanded { 33 } else { 26 }) {
            0..3 if self.has(Features::ATOMICS) && area.takes_atomics => self.atomic(&area),
            3 if self.has(Features::ATOMICS)
                && self.body.areas.iter().any(|area| area.space == 1) =>
            {
                self.shared_counter()
            }
            4 | 5 if self.has(Features::TABLES) => self.table(ty),
            6 if self.has(Features::MEMCPY) => self.copy(&area),
            7 | 8 if self.has(Features::LDS) && self.body.whole_group => self.exchange(ty),
            9 | 10 if self.has(Features::BUFFERS) => self.buffer_load(),
            11 if self.body.whole_group && self.group_size <= 32 => self.uniform_memory(),
            19 if self.has(Features::LOOPS) => self.walk(&area),
            20..23 if self.has(Features::POINTERS) => self.compare_pointers(&area),
            23..26 if self.has(Features::BUFFER_ATOMICS) && area.space == 1 => {
                self.buffer_update(&area)
            }
            26..30 if self.has(Features::FAT_POINTERS) && area.space == 1 => {
                self.fat_accesses(&area)
            }
            30..33 if self.has(Features::MASKED) => self.masked_access(&area),
            12..16 => {
                let value = self.operand(ty);
                let value = self.settled(&value);
                self.mark_used(&value);
                let place = self.either_place(&area, ty.bits() / 8, alignment);
                self.line(format!("store{volatile} {value}, {place}, align {alignment}"));
            }
            _ => {
                let place = self.either_place(&area, ty.bits() / 8, alignment);
                self.has_divergent_operand = true;
                self.emit(ty, format!("load{volatile} {ty}, {place}, align {alignment}"), &[]);
            }
        }
    }

    /// A loop that steps a pointer through `area`, replacing each element with the sum so far.
    fn walk(&mut self, area: &Area) {
        let ty = self.type_where(|ty| {
            ty.is_storable()
                && ty.format().is_none()
                && ty.bits() <= 64
                && ty.bits().is_power_of_two()
        });
        let (bytes, pointer) = (ty.bits() / 8, pointer(area.space));
        let (last, start) = (self.index_below(8), self.operand(ty));
        let end =
            self.helper(format!("getelementptr inbounds {ty}, {pointer} {}, {last}", area.name));
        let [before, body, after] = [self.body.block.clone(), self.name("b"), self.name("b")];
        let [at, next, sum] = ["%at", "%next", "%sum"].map(|name| self.name(name));
        self.line(format!("br label %{body}"));
        self.label(&body);
        self.line(format!(
            "{at} = phi {pointer} [ {}, %{before} ], [ {next}, %{body} ]",
            area.name
        ));
        let so_far =
            self.helper(format!("phi {ty} [ {}, %{before} ], [ {sum}, %{body} ]", start.text));
        let element = self.helper(format!("load {ty}, {pointer} {at}, align {bytes}"));
        self.line(format!("{sum} = add {ty} {so_far}, {element}"));
        self.line(format!("store {ty} {so_far}, {pointer} {at}, align {bytes}"));
        self.line(format!("{next} = getelementptr inbounds {ty}, {pointer} {at}, i32 1"));
        let is_last = self.helper(format!("icmp eq {pointer} {at}, {end}"));
        self.line(format!("br i1 {is_last}, label %{after}, label %{body}"));
        self.label(&after);
        self.has_divergent_operand = true;
        let kept = self.helper(format!("load {ty}, {pointer} {at}, align {bytes}"));
        self.emit(ty, format!("xor {ty} {sum}, {kept}"), &[&last, &start]);
    }

    /// A place in `area`, or one of two.
    fn either_place(&mut self, area: &Area, bytes: u32, alignment: u32) -> String {
        let first = self.place(area, bytes, alignment);
        if self.has(Features::POINTERS) && self.random.percent(50) {
            return self.detour(&first, area.space);
        }
        if self.random.percent(85) {
            return first;
        }
        let (second, condition) = (self.place(area, bytes, alignment), self.condition(0));
        self.mark_used(&condition);
        format!(
            "{} {}",
            pointer(area.space),
            self.helper(format!("select {condition}, {first}, {second}"))
        )
    }

    fn ordering(&mut self) -> String {
        let scope = self.random.of(&[
            "",
            "syncscope(\"agent\") ",
            "syncscope(\"workgroup\") ",
            "syncscope(\"wavefront\") ",
        ]);
        format!(
            "{scope}{}",
            self.random.of(&["monotonic", "monotonic", "acquire", "release", "acq_rel", "seq_cst"])
        )
    }

    fn atomic(&mut self, area: &Area) {
        const OPERATIONS: [&str; 13] = [
            "xchg",
            "add",
            "sub",
            "and",
            "nand",
            "or",
            "xor",
            "max",
            "min",
            "umax",
            "umin",
            "uinc_wrap",
            "udec_wrap",
        ];
        let ty = self.type_where(|ty| {
            ty.len == 0
                && matches!(
                    ty.element,
                    Element::Int(8 | 16 | 32 | 64) | Element::Float(Format::F32 | Format::F64)
                )
        });
        let (bytes, ordering) = (ty.bits() / 8, self.ordering());
        let (place, value) = (self.place(area, bytes, bytes), self.operand(ty));
        self.has_divergent_operand = true;
        if ty.format().is_some() {
            // The sum may be a NaN, whose bits must not stay in the area.
            let (start, op) = (self.operand(ty), self.random.of(&["fadd", "fsub"]));
            self.line(format!("store {start}, {place}, align {bytes}"));
            self.emit(ty, format!("atomicrmw {op} {place}, {value} {ordering}"), &[&value, &start]);
            self.emit(ty, format!("load {ty}, {place}, align {bytes}"), &[]);
            self.line(format!("store {ty} 1.0, {place}, align {bytes}"));
        } else if self.random.percent(25) {
            let expected = if self.random.percent(50) {
                self.emit(ty, format!("load {ty}, {place}, align {bytes}"), &[])
            } else {
                self.operand(ty)
            };
            let pair =
                self.helper(format!("cmpxchg {place}, {expected}, {value} {ordering} monotonic"));
            self.emit(ty, format!("extractvalue {{ {ty}, i1 }} {pair}, 0"), &[&value, &expected]);
            self.emit(Ty::I1, format!("extractvalue {{ {ty}, i1 }} {pair}, 1"), &[]);
        } else {
            let op = self.random.of(&OPERATIONS);
            let old =
                self.emit(ty, format!("atomicrmw {op} {place}, {value} {ordering}"), &[&value]);
            if self.random.percent(30) {
                self.mark_used(&old);
            }
        }
    }

    /// Each counter has one operation, so the order of the work-items does not matter.
    fn shared_counter(&mut self) {
        let (index, op) =
            self.random.of(&[(0, "add"), (1, "xor"), (2, "umax"), (3, "min"), (4, "sub")]);
        let (value, address) = (
            self.operand(Ty::I32),
            self.helper(format!("getelementptr inbounds i32, ptr addrspace(1) %work, i32 {index}")),
        );
        self.mark_used(&value);
        self.helper(format!(
            "atomicrmw {op} ptr addrspace(1) {address}, {value} syncscope(\"agent\") monotonic"
        ));
    }

    /// A load from a uniform address that the wave has just written: it must not be a scalar load.
    fn uniform_memory(&mut self) {
        let offset = self.random.below(2);
        let address = self
            .helper(format!("getelementptr inbounds i32, ptr addrspace(1) %common, i32 {offset}"));
        let byte = self.helper(format!(
            "getelementptr inbounds i8, ptr addrspace(1) %common, i32 {}",
            self.names % 8
        ));
        self.line(format!("store i8 {}, ptr addrspace(1) {byte}, align 1", self.names % 100));
        self.emit(Ty::I32, format!("load i32, ptr addrspace(1) {address}, align 4"), &[]);
    }

    fn table(&mut self, ty: Ty) {
        let (name, len, space) =
            (self.name("@table"), self.random.between(2, 9), self.random.of(&[4, 4, 1]));
        let entries = list((0..len).map(|_| self.constant(ty)));
        self.globals.insert(format!(
            "{name} = internal addrspace({space}) constant [{len} x {ty}] [{entries}], align 16"
        ));
        let index = self.index_below(len);
        let address = self
            .helper(format!("getelementptr inbounds {ty}, ptr addrspace({space}) {name}, {index}"));
        self.emit(
            ty,
            format!(
                "load {ty}, ptr addrspace({space}) {address}, align {}",
                (ty.width() / 8).next_power_of_two().min(8)
            ),
            &[&index],
        );
    }

    fn copy(&mut self, to: &Area) {
        let (from, most) =
            (self.random.of(&self.body.areas), self.random.of(&[1, 3, 8, 13, 16, 32, 40]));
        let typed = |place: String| {
            place
                .rsplit_once(' ')
                .map(|(ty, name)| (ty.to_owned(), name.to_owned()))
                .unwrap_or_default()
        };
        let length =
            if self.random.percent(30) { self.index_below(most + 1) } else { Value::i32(most) };
        let destination = typed(self.place(to, most, 1));
        let (name, source) = match self.random.below(3) {
            0 => {
                let byte = self.operand(Ty::int(8));
                (format!("memset.p{}.i32", to.space), self.arguments(&[&byte]).remove(0))
            }
            1 => (format!("memcpy.p{}.p1.i32", to.space), (pointer(1), "%in".to_owned())),
            _ => (
                format!("memmove.p{}.p{}.i32", to.space, from.space),
                typed(self.place(&from, most, 1)),
            ),
        };
        let arguments =
            [vec![destination, source], self.arguments(&[&length, &Value::bool(false)])].concat();
        let call = self.call_text(&name, "void", &arguments);
        self.line(call);
    }

    fn barrier(&mut self) {
        self.line("fence syncscope(\"workgroup\") release".into());
        self.effect("amdgcn.s.barrier", &[]);
        self.line("fence syncscope(\"workgroup\") acquire".into());
    }

    /// Reads another work-item's LDS, between two barriers.
    fn exchange(&mut self, ty: Ty) {
        let (other, alignment) = (self.index_below(self.group_size), self.alignment(ty));
        self.mark_used(&other);
        let name = self.helper(format!(
            "getelementptr inbounds [{AREA_BYTES} x i8], ptr addrspace(3) @lds, {other}"
        ));
        self.barrier();
        let place =
            self.place(&Area { name, space: 3, takes_atomics: false }, ty.bits() / 8, alignment);
        self.emit(ty, format!("load {ty}, {place}, align {alignment}"), &[]);
        self.barrier();
    }
}
