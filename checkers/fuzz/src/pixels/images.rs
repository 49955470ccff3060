//! Samples, gathers, queries, loads, stores and atomics of images.

use wavec_device::resource::Dimension;
use wavec_target::Generation;

use super::Generator;
use super::resources::{ATOMIC_IMAGE, IMAGE_BYTES, SAMPLERS, STORAGE_IMAGE, TEXTURES};
use super::values::{Spread, Ty, Value};
use crate::features::Features;

/// An image intrinsic's call as it is put together.
#[derive(Default)]
struct Call {
    arguments: Vec<String>,
    /// The types after the name, but for the result's.
    suffixes: String,
    operands: Vec<Value>,
}

impl Generator {
    /// Adds `count` floats or halves.
    fn floats(&mut self, call: &mut Call, count: usize, are_halves: bool) {
        for _ in 0..count {
            let value = self.operand(Ty::Float);
            let argument = if are_halves {
                format!("half {}", self.helper(format!("fptrunc {value} to half")))
            } else {
                value.to_string()
            };
            call.arguments.push(argument);
            call.operands.push(value);
        }
    }

    /// Likewise for those that put their type in the name.
    fn overloaded_floats(&mut self, call: &mut Call, count: usize, are_halves: bool) {
        self.floats(call, count, are_halves);
        call.suffixes += if are_halves { ".f16" } else { ".f32" };
    }

    /// Chooses a texture, and gives its descriptor. A varying one takes a loop over the wave.
    fn texture(&mut self, is_flat: bool, widest: Spread) -> (Dimension, &'static str, String) {
        let index = if is_flat { 0 } else { self.random.of(&[0, 0, 1, 2, 3, 4, 5]) };
        let (dimension, name) = TEXTURES[index as usize];
        if index > 0 || self.random.percent(70) {
            return (dimension, name, self.descriptor(IMAGE_BYTES * index, 8));
        }
        // llc takes every 32-bit pointer to be uniform.
        let choice = self.index_below(2, widest);
        let table = self.helper("addrspacecast ptr addrspace(6) %table to ptr addrspace(4)".into());
        let address =
            self.helper(format!("getelementptr <8 x i32>, ptr addrspace(4) {table}, {choice}"));
        let loaded = self.helper(format!("load <8 x i32>, ptr addrspace(4) {address}, align 32"));
        (dimension, name, format!("<8 x i32> {loaded}"))
    }

    /// Makes the call, whose arguments lack only the first and the last two, and offers some of
    /// the `count` channels that it gives.
    fn fetch(&mut self, name: &str, dmask: u32, count: u32, call: &Call, is_sure: bool) {
        let may_narrow = self.has(Features::HALF) && !name.starts_with("get");
        let is_half = may_narrow && self.subtarget.has_d16_images() && self.random.percent(25);
        let has_status = !is_half && !name.starts_with("get") && self.random.percent(10);
        let (element, suffix) = if is_half { ("half", "v4f16") } else { ("float", "v4f32") };
        let vector = format!("<4 x {element}>");
        let (ty, suffix) = if has_status {
            (format!("{{ {vector}, i32 }}"), "sl_v4f32i32s")
        } else {
            (vector.clone(), suffix)
        };
        let Call { arguments, suffixes, operands } = call;
        let mut texel = self.helper(format!(
            "call {ty} @llvm.amdgcn.image.{name}.{suffix}{suffixes}(i32 {dmask}, {}, i32 {}, i32 0)",
            arguments.join(", "),
            u8::from(has_status)
        ));
        let is_sure = is_sure && operands.iter().all(|operand| operand.is_sure);
        if has_status {
            let status = self.helper(format!("extractvalue {ty} {texel}, 1"));
            self.offer(Value { is_sure, ..Value::new(status, Ty::Int, Spread::Lane) });
            texel = self.helper(format!("extractvalue {ty} {texel}, 0"));
        }
        for _ in 0..self.random.between(1, 3) {
            let channel = self.random.below(count);
            let mut text = self.helper(format!("extractelement {vector} {texel}, i32 {channel}"));
            if is_half {
                text = self.helper(format!("fpext half {text} to float"));
            }
            // A size is an integer in a float's register.
            let ty = if name.starts_with("getresinfo") { Ty::Int } else { Ty::Float };
            let text = self.bits_as(&Value::new(text, Ty::Float, Spread::Lane), ty);
            self.offer(Value { is_sure, ..Value::new(text, ty, Spread::Lane) });
        }
    }

    pub(super) fn sample(&mut self) {
        let operation =
            self.random.of(&["sample", "sample", "sample", "sample", "gather4", "getlod"]);
        let level = match operation {
            "sample" => self.random.of(&["", "", "", ".b", ".l", ".lz", ".d"]),
            "gather4" => self.random.of(&["", ".lz"]),
            _ => "",
        };
        let takes_derivatives = matches!(level, "" | ".b");
        let (dimension, dimension_name, texture) = self.texture(
            operation == "gather4",
            if takes_derivatives { Spread::Quad } else { Spread::Lane },
        );
        let mut option = |name, is_allowed: bool| {
            if is_allowed && operation != "getlod" && self.random.percent(20) { name } else { "" }
        };
        let (compares, offset) =
            (option(".c", true), option(".o", operation == "sample" || level == ".lz"));
        let clamps = option(".cl", operation == "sample" && !level.starts_with(".l"));
        let has_halves = self.has(Features::HALF);
        let a16 = has_halves && self.subtarget.has_a16() && self.random.percent(20);

        let mut call = Call::default();
        if !offset.is_empty() {
            call.arguments.push(self.sure_integer(Spread::Lane).to_string());
        }
        if level == ".b" {
            self.overloaded_floats(&mut call, 1, a16);
        }
        self.floats(&mut call, usize::from(!compares.is_empty()), false);
        if level == ".d" {
            let g16 = if self.is_from(Generation::Gfx10) {
                has_halves && self.random.percent(30)
            } else {
                a16
            };
            self.overloaded_floats(&mut call, 2 * dimension.axes(), g16);
        }
        self.overloaded_floats(
            &mut call,
            dimension.coordinates() + usize::from(level == ".l" || !clamps.is_empty()),
            a16,
        );
        let sampler = SAMPLERS + 16 * self.random.below(2);
        call.arguments.extend([texture, self.descriptor(sampler, 4), "i1 false".into()]);
        let (dmask, count) = match operation {
            "gather4" => (1 << self.random.below(4), 4),
            "getlod" => (3, 2),
            _ => {
                let dmask = if self.random.percent(60) { 15 } else { self.random.between(1, 15) };
                (dmask, dmask.count_ones())
            }
        };
        let name = format!("{operation}{compares}{level}{clamps}{offset}.{dimension_name}");
        self.fetch(&name, dmask, count, &call, !takes_derivatives || self.has_whole_quads());
    }

    fn image_load(&mut self) {
        let (dimension, dimension_name, texture) = self.texture(false, Spread::Lane);
        let name = self.random.of(&["load", "load", "load.mip", "getresinfo"]);
        let is_narrow =
            self.has(Features::HALF) && self.subtarget.has_a16() && self.random.percent(25);
        let mut call =
            Call { suffixes: if is_narrow { ".i16" } else { ".i32" }.into(), ..Call::default() };
        let coordinates = if name == "getresinfo" { 0 } else { dimension.coordinates() };
        for limit in [8, 4, 2][..coordinates].iter().chain((name != "load").then_some(&2)) {
            let index = self.index_below(*limit, Spread::Lane);
            call.arguments.push(if is_narrow {
                format!("i16 {}", self.helper(format!("trunc {index} to i16")))
            } else {
                index.to_string()
            });
        }
        call.arguments.push(texture);
        self.fetch(&format!("{name}.{dimension_name}"), 15, 4, &call, true);
    }

    pub(super) fn image_access(&mut self) {
        const PLACE: &str = "i32 %column, i32 %row";
        match self.random.below(4) {
            0 => {
                let mut texel = "zeroinitializer".to_owned();
                for channel in 0..self.random.between(1, 4) {
                    let value = self.operand(Ty::Float);
                    texel = self.helper(format!(
                        "insertelement <4 x float> {texel}, {value}, i32 {channel}"
                    ));
                }
                let image = self.descriptor(STORAGE_IMAGE, 8);
                self.line(format!("call void @llvm.amdgcn.image.store.2d.v4f32.i32(<4 x float> {texel}, i32 15, {PLACE}, {image}, i32 0, i32 0)"));
            }
            1 if self.has(Features::ATOMICS) => {
                let name = self
                    .random
                    .of(&["add", "sub", "swap", "umax", "smin", "xor", "inc", "cmpswap"]);
                let mut data = self.sure_integer(Spread::Lane).to_string();
                if name == "cmpswap" {
                    data += &format!(", {}", self.index_below(128, Spread::Lane));
                }
                let image = self.descriptor(ATOMIC_IMAGE, 8);
                let old = self.helper(format!("call i32 @llvm.amdgcn.image.atomic.{name}.2d.i32.i32({data}, {PLACE}, {image}, i32 0, i32 0)"));
                let is_used = self.random.percent(30);
                self.visible.push((
                    Value { is_sure: false, ..Value::new(old, Ty::Int, Spread::Lane) },
                    is_used,
                ));
            }
            _ => self.image_load(),
        }
    }
}
