//! Invents a launch for a shader of any stage, from how it uses its arguments.

use wavec_device::float::Format;
use wavec_device::launch::{Argument, Launch};
use wavec_device::resource::{Descriptor, Placement};
use wavec_device::shader::{INPUT_DWORDS, Shader};
use wavec_interp::{
    Fault, Interpreter, Options, address_high, argument_types, dwords_in_registers,
    returned_registers,
};
use wavec_ir::{
    AddrSpace, BinaryOp, CallingConv, CastOp, DenormalMode, Function, Inst, Intrinsic, Module, Op,
    ParamFlags, Type, Value,
};
use wavec_target::{Generation, Subtarget};

use crate::compare::Coverage;
use crate::discover::add_descriptors;
use crate::random::Random;
use crate::scene::{self, AttributeKind};

const ATTEMPTS: u64 = 6;
const STEP_LIMIT: u64 = 100_000;
const BUFFER_BYTES: usize = 16 << 10;
const PICTURE: [u32; 2] = [14, 9];
/// How many values the lanes of an argument take in turn. A descriptor or a pointer has fewer.
const LANE_VALUES: usize = 61;
const LANE_RESOURCES: usize = 3;
/// Two counts below 64, for an argument that is taken apart into bytes.
const PACKED_COUNTS: u32 = 0x2830;
/// Asks a direct load for the second dword of LDS.
const DIRECT_DWORD: u32 = 2 << 16 | 4;

struct Inventor<'a> {
    module: &'a Module,
    function: &'a Function,
    /// Later attempts fill buffers with small integers, and make scalars smaller or aligned.
    attempt: u64,
}

fn little_endian(dwords: impl IntoIterator<Item = u32>) -> Vec<u8> {
    dwords.into_iter().flat_map(u32::to_le_bytes).collect()
}

impl Inventor<'_> {
    fn users(&self, value: Value) -> impl Iterator<Item = Inst> {
        self.function.all_insts().filter(move |&inst| self.function.operands(inst).contains(&value))
    }

    fn calls(&self) -> impl Iterator<Item = (Inst, Intrinsic)> {
        self.function.all_insts().filter_map(|inst| match self.function[inst].op {
            Op::Intrinsic(intrinsic) => Some((inst, intrinsic)),
            _ => None,
        })
    }

    fn constant(&self, inst: Inst, operand: usize) -> Option<u64> {
        self.module.const_u64(*self.function.operands(inst).get(operand)?)
    }

    /// Whether `value`, or its bits as another type, is counted with.
    fn is_integer(&self, value: Value) -> bool {
        self.users(value).any(|user| match self.function[user].op {
            Op::Cast(CastOp::Bitcast) => self.is_integer(user.into()),
            Op::Binary(_) => !self.module.types.scalar(self.function[user].ty).is_float(),
            op => matches!(op, Op::ICmp(_) | Op::Gep(_) | Op::Switch),
        })
    }

    fn buffer(&self, random: &mut Random) -> Argument {
        let dword = |_| {
            if self.attempt % 3 == 2 { random.below(16) } else { random.float(0.0, 1.0).to_bits() }
        };
        let mut dwords: Vec<_> = (0..BUFFER_BYTES / 4).map(dword).collect();
        let counts = self
            .calls()
            .filter(|&(inst, it)| it == Intrinsic::SBufferLoad && self.is_integer(inst.into()));
        for offset in counts.filter_map(|(inst, _)| self.constant(inst, 1)) {
            dwords
                .iter_mut()
                .skip(offset as usize / 4)
                .take(1)
                .for_each(|count| *count = random.between(2, 5));
        }
        Argument::buffer(little_endian(dwords))
    }

    fn attributes(&self) -> Vec<AttributeKind> {
        use Intrinsic::*;
        let mut kinds = Vec::new();
        for (inst, intrinsic) in self.calls() {
            let feeds = |wanted: &[Intrinsic]| {
                self.users(inst.into()).any(|user| matches!(self.function[user].op, Op::Intrinsic(it) if wanted.contains(&it)))
            };
            let (operand, kind) = match intrinsic {
                InterpMov => (2, AttributeKind::Flat),
                InterpP1 => (2, AttributeKind::Smooth),
                InterpP2 => (3, AttributeKind::Smooth),
                InterpP1F16 => (2, AttributeKind::Halves),
                InterpP2F16 => (3, AttributeKind::Halves),
                LdsParamLoad if feeds(&[InterpInregP10F16, InterpP10RtzF16]) => {
                    (1, AttributeKind::Halves)
                }
                LdsParamLoad if feeds(&[InterpInregP10, InterpInregP2]) => {
                    (1, AttributeKind::Smooth)
                }
                LdsParamLoad => (1, AttributeKind::Flat),
                _ => continue,
            };
            let Some(index) = self.constant(inst, operand).filter(|&index| index <= 32) else {
                continue;
            };
            kinds.resize(kinds.len().max(index as usize + 1), None);
            let known = &mut kinds[index as usize];
            *known = known.filter(|&known| known != AttributeKind::Flat).or(Some(kind));
        }
        kinds.resize(kinds.len().max(1), None);
        kinds.into_iter().map(|kind| kind.unwrap_or(AttributeKind::Smooth)).collect()
    }

    /// The dwords of one value of a parameter that is no pointer to memory.
    fn value(&self, random: &mut Random, ty: Type, dwords: usize) -> Vec<u32> {
        let types = &self.module.types;
        let scalar = types.scalar(ty);
        let (limit, unit) =
            ([8, 4, 2][self.attempt as usize / 2], [1, 8][self.attempt as usize % 2]);
        let mut dword = |index: usize| {
            let (mut float, is_low) = (|| random.float(-0.5, 1.5), index.is_multiple_of(2));
            match scalar {
                Type::F32 => float().to_bits(),
                Type::F16 => {
                    (Format::F16.nearest(float().into())
                        | Format::F16.nearest(float().into()) << 16) as u32
                }
                Type::F64 if !is_low => (f64::from(float()).to_bits() >> 32) as u32,
                Type::I64 if !is_low => 0,
                Type::I16 if types.is_vector(ty) => random.below(limit) << 16 | random.below(limit),
                Type::I1 => random.below(2),
                _ => unit * random.below(limit),
            }
        };
        (0..dwords).map(&mut dword).collect()
    }

    fn is_descriptor(&self, value: Value) -> bool {
        let ty = self.module.value_type(self.function, value);
        let takes_it = |user: Inst| match self.function[user].op {
            Op::Intrinsic(intrinsic) => {
                let is_data = intrinsic.writes_memory() && self.function.operands(user)[0] == value;
                !is_data
                    && (intrinsic.is_image()
                        || self.module.intrinsic_name(&self.function[user]).contains("buffer."))
            }
            op => {
                matches!(op, Op::Cast(_) | Op::Select | Op::Phi)
                    && !self.module.types.scalar(ty).is_float()
            }
        };
        matches!(self.module.types.bits(ty), 128 | 256) && self.users(value).any(takes_it)
    }

    /// What an `i32` in an SGPR must be for its use to make sense.
    fn special_scalar(&self, value: Value) -> Option<Argument> {
        use Intrinsic::*;
        self.users(value).find_map(|user| match self.function[user].op {
            Op::Intrinsic(
                InterpMov | InterpP1 | InterpP2 | InterpP1F16 | InterpP2F16 | LdsParamLoad,
            ) => (self.function.operands(user).last() == Some(&value))
                .then_some(Argument::Primitives),
            Op::Intrinsic(LdsDirectLoad) => Some(Argument::Value(little_endian([DIRECT_DWORD]))),
            Op::Intrinsic(InitExecFromInput | Ubfe) | Op::Binary(BinaryOp::LShr) => {
                Some(Argument::Value(little_endian([PACKED_COUNTS])))
            }
            _ => None,
        })
    }

    fn is_in_sgprs(&self, index: usize) -> bool {
        self.function.params[index].attrs.flags.contains(ParamFlags::INREG)
    }

    /// Whether the parameters in VGPRs are a pixel shader's inputs as the hardware has them.
    fn takes_hardware_inputs(&self) -> bool {
        let params = (0..self.function.params.len()).filter(|&index| !self.is_in_sgprs(index));
        let sizes: Vec<_> = params
            .map(|index| dwords_in_registers(&self.module.types, self.function.params[index].ty))
            .collect();
        self.function.convention == CallingConv::Pixel && INPUT_DWORDS.starts_with(&sizes)
    }

    /// Adds a parameter, or a member of it. Returns whether its lanes still need their addresses.
    fn add_argument(
        &self,
        random: &mut Random,
        launch: &mut Launch,
        (index, ty): (usize, Type),
    ) -> bool {
        let value = Value::arg(index);
        let (mut dwords, is_scalar) =
            (dwords_in_registers(&self.module.types, ty).max(1), self.is_in_sgprs(index));
        let points_to_memory = matches!(
            ty.addr_space(),
            Some(AddrSpace::FLAT | AddrSpace::GLOBAL | AddrSpace::CONSTANT)
        );
        let is_descriptor = self.is_descriptor(value);
        // A first pixel input that is not used gets the hardware's two registers, or none.
        let is_first_input = !is_scalar && (0..index).all(|earlier| self.is_in_sgprs(earlier));
        let has_fixed_inputs =
            self.function.attrs.other.iter().any(|it| &*it.0 == "InitialPSInputAddr");
        if self.function.convention == CallingConv::Pixel
            && is_first_input
            && !has_fixed_inputs
            && self.users(value).next().is_none()
        {
            dwords = INPUT_DWORDS[0];
        }
        let one = |random: &mut Random| match ty.addr_space() {
            _ if is_descriptor => (0..dwords).map(|_| random.bits() as u32).collect(),
            Some(_) => vec![0; dwords],
            None => self.value(random, ty, dwords),
        };
        launch.args.push(
            match self.special_scalar(value).filter(|_| is_scalar && ty == Type::I32) {
                Some(special) => special,
                None if !is_scalar => {
                    let count = if is_descriptor || points_to_memory {
                        LANE_RESOURCES
                    } else {
                        LANE_VALUES
                    };
                    Argument::Each {
                        dwords: dwords as u32,
                        data: little_endian((0..count).flat_map(|_| one(random))),
                    }
                }
                None if points_to_memory => self.buffer(random),
                None if ty.addr_space() == Some(AddrSpace::CONSTANT_32) => Argument::Table {
                    size: BUFFER_BYTES as u64,
                    init: self.buffer(random).contents(),
                },
                None => Argument::Value(little_endian(one(random))),
            },
        );
        points_to_memory && !is_scalar && dwords == 2
    }

    fn settings(&self, random: &mut Random, subtarget: Subtarget) -> Shader {
        let Self { module, function, .. } = *self;
        let kept =
            |mode: DenormalMode| u8::from(!mode.flush_inputs) | u8::from(!mode.flush_outputs) << 1;
        let features = function.attrs.target_features.as_deref().unwrap_or_default();
        let mut pixels = (function.convention == CallingConv::Pixel)
            .then(|| scene::pixels(random, PICTURE, &self.attributes()));
        let packs = self.calls().any(|(_, intrinsic)| intrinsic == Intrinsic::CvtPkrtz);
        pixels.iter_mut().for_each(|pixels| pixels.half_colours = packs);
        Shader {
            wave_size: if features.contains("+wavefrontsize64") {
                64
            } else {
                subtarget.wave_size()
            },
            float_mode: kept(function.attrs.denormal_f32) << 4
                | kept(function.attrs.denormal_f16_f64) << 6,
            address_high: address_high(function),
            returns: returned_registers(&module.types, function.result)
                .map(|count| count.min(255) as u8),
            pixels,
            ..Shader::default()
        }
    }

    /// A launch without descriptors.
    fn launch(&self, random: &mut Random, subtarget: Subtarget) -> Launch {
        let mut launch =
            Launch::of_shader(&self.function.name, self.settings(random, subtarget), Vec::new());
        let listed = (0..self.function.params.len())
            .filter(|&index| self.is_in_sgprs(index) || !self.takes_hardware_inputs());
        let parts = listed.flat_map(|index| {
            argument_types(&self.module.types, self.function.params[index].ty)
                .into_iter()
                .map(move |ty| (index, ty))
        });
        let pointers: Vec<_> =
            parts.map(|part| self.add_argument(random, &mut launch, part)).collect();
        for holder in (0..pointers.len()).filter(|&holder| pointers[holder]) {
            let of = Some(launch.buffers().count());
            launch.memory.push(self.buffer(random));
            let address = |at: usize| Placement {
                holder,
                at: 8 * at,
                of,
                descriptor: Descriptor::Address(4096 * at as u32),
            };
            launch.descriptors.extend((0..LANE_RESOURCES).map(address));
        }
        if self.calls().any(|(_, intrinsic)| intrinsic == Intrinsic::ImplicitBufferPtr) {
            let (index, mut rings) = (launch.buffers().count(), self.buffer(random).contents());
            // The first is scratch.
            rings[..16].fill(0);
            launch.memory.push(Argument::buffer(rings));
            launch.shader.iter_mut().for_each(|shader| shader.rings = Some(index));
        }
        launch
    }

    /// From gfx10 on, a shader may say that it exports nothing, and then need not when it is killed.
    fn may_skip_export(&self, subtarget: Subtarget) -> bool {
        let mut attributes = self.function.attrs.other.iter();
        subtarget.generation() >= Generation::Gfx10
            && attributes.any(|it| (&*it.0, &*it.1) == ("amdgpu-color-export", "0"))
    }
}

/// The first launch that the interpreter finishes with some result, or else one that it finishes.
/// It has no expectations.
pub fn invent_for_shader(
    module: &Module,
    function: &Function,
    subtarget: Subtarget,
) -> Result<Launch, Fault> {
    let fresh = Interpreter::new(module)?;
    let options = Options { open_choices: true, step_limit: STEP_LIMIT, ..Options::new(subtarget) };
    let attempt = |attempt| {
        let (inventor, mut random) = (Inventor { module, function, attempt }, Random::new(attempt));
        let mut launch = inventor.launch(&mut random, subtarget);
        add_descriptors(&fresh, &mut launch, &options, &mut random, |random| {
            inventor.buffer(random)
        });
        let outcome = fresh.clone().run(&launch, &options)?;
        if let Some(pixels) = launch.shader.as_mut().and_then(|shader| shader.pixels.as_mut()) {
            pixels.awaits_done = outcome.is_always_done && !inventor.may_skip_export(subtarget);
        }
        Ok((Coverage::of(&launch, &outcome).defined > 0, launch))
    };
    let mut best: Result<_, Fault> = attempt(0);
    for next in 1..ATTEMPTS {
        if matches!(best, Ok((true, _))) {
            break;
        }
        best = match attempt(next) {
            Ok(found) if found.0 || best.is_err() => Ok(found),
            _ => best,
        };
    }
    best.map(|(_, launch)| launch)
}
