//! Runs a launch: work-groups one after another, and the waves of a group in turns.

mod control;
mod pixels;
mod shader;
mod step;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use wavec_device::alu::Mode;
use wavec_device::dispatch::{ArgumentSlot, Dispatch, HIDDEN_ARGUMENTS, HIDDEN_BYTES, Interface};
use wavec_device::expect::Buffers;
use wavec_device::launch::Launch;
use wavec_device::memory::{Bytes, GDS_BYTES, Memory, Slot};
use wavec_device::shader::{Draw, Exports, Shader};
use wavec_device::{low_mask, set_bits};
use wavec_ir::{AddrSpace, DenormalMode, FuncId, Function, Module, Type, Value};

pub use shader::address_high;

use crate::image::Image;
use crate::memory::{MAX_OBJECT_BYTES, MAX_OBJECTS, Spaces, object_address};
use crate::plan::Plan;
use crate::texture::DescriptorUse;
use crate::value::{Scalar, Scalars};
use crate::wave::{Frame, Wave};
use crate::{Fault, FaultKind, Options, Result};

/// The instructions that a wave runs before the next has its turn, so that spinning waves progress.
const TURN: u32 = 4096;

#[derive(Clone, Debug)]
pub struct Outcome {
    pub buffers: Buffers,
    pub exports: Exports,
    /// Whether every wave of a shader made its last export, returned to an epilogue or was killed.
    pub is_always_done: bool,
    /// For each argument whose buffer was stored to, the scalar types of the values.
    pub stored_types: FxHashMap<usize, Vec<Type>>,
    /// Instructions executed, each for a whole wave.
    pub steps: u64,
}

/// A verified module, ready to run. Its global variables keep their values from launch to launch.
#[derive(Clone)]
pub struct Interpreter<'m> {
    image: Image<'m>,
    plans: Vec<Option<Rc<Plan>>>,
    memory: Memory,
    /// If present, it gets each descriptor that an access is given, also by one that then faults.
    pub descriptor_uses: Option<Vec<DescriptorUse>>,
}

/// Where the ABI puts a kernel's arguments. The hidden ones follow the explicit ones.
pub fn kernel_interface(module: &Module, kernel: &Function) -> Interface {
    let mut interface = Interface::default();
    let mut end = 0;
    for param in &kernel.params {
        let ty = param.attrs.byref.unwrap_or(param.ty);
        let offset = param
            .attrs
            .byref
            .and(param.attrs.align)
            .unwrap_or(module.types.align(ty))
            .round_up(end);
        end = offset + module.types.alloc_size(ty);
        interface.arguments.push(ArgumentSlot {
            kind: "by_value".into(),
            offset: offset as usize,
            size: (end - offset) as usize,
        });
    }
    let hidden = end.next_multiple_of(8) as usize;
    interface.arguments.extend(HIDDEN_ARGUMENTS.map(|(kind, offset, size)| ArgumentSlot {
        kind: kind.into(),
        offset: hidden + offset,
        size,
    }));
    Interface { kernarg_bytes: hidden + HIDDEN_BYTES, ..interface }
}

fn launch_problem(kernel: &Function, launch: &Launch) -> Option<String> {
    let (least, most) = kernel.attrs.flat_work_group_size.unwrap_or((1, 1024));
    match kernel.attrs.reqd_work_group_size {
        Some(size) if size != launch.group_size => {
            Some(format!("the kernel needs a work-group size of {size:?}"))
        }
        _ if launch.items_per_group() > most => {
            Some(format!("the kernel takes {least} to {most} work-items in a group"))
        }
        _ => None,
    }
}

impl<'m> Interpreter<'m> {
    /// `module` must have passed `wavec_ir::verify`.
    pub fn new(module: &'m Module) -> Result<Self> {
        let image = Image::new(module)?;
        if image.lds_sizes.len() >= MAX_OBJECTS
            || image.lds_sizes.iter().any(|&size| size as u64 > MAX_OBJECT_BYTES)
        {
            return Err(Fault::unsupported("room for this much LDS"));
        }
        let mut memory = Memory::default();
        memory.map(Slot::Image, image.contents()?);
        Ok(Self { image, plans: vec![None; module.functions.len()], memory, descriptor_uses: None })
    }

    /// Runs `launch` and returns its buffers. It does not compare them with the expectations.
    pub fn run(&mut self, launch: &Launch, options: &Options) -> Result<Outcome> {
        if let Some(shader) = &launch.shader {
            return self.draw(launch, shader, options);
        }
        let (image, module) = (&self.image, self.image.module);
        let kernel = module
            .function_named(&launch.kernel)
            .filter(|&id| module[id].is_kernel() && !module[id].is_declaration());
        let kernel = kernel
            .ok_or_else(|| refusal(format!("the module has no kernel `{}`", launch.kernel)))?;
        // Dynamic LDS and the `local` arguments are one more object, after the variables.
        let static_lds_bytes = object_address(image.lds_sizes.len()) as u32;
        let interface = Interface { static_lds_bytes, ..kernel_interface(module, &module[kernel]) };
        let dispatch =
            Dispatch::prepare(&mut self.memory, launch, &interface, options.subtarget.generation())
                .map_err(refusal)?;
        if let Some(problem) = launch_problem(&module[kernel], launch) {
            return Err(refusal(problem));
        }
        let arguments = kernel_arguments(
            image,
            &module[kernel],
            &interface,
            &mut self.memory,
            dispatch.kernarg,
        )?;
        let fresh_lds = self.fresh_lds(dispatch.lds_bytes - static_lds_bytes);
        let hidden_arguments = dispatch.kernarg + (interface.kernarg_bytes - HIDDEN_BYTES) as u64;
        let mut run = Run { dispatch, hidden_arguments, ..self.start(launch, options) };
        for id in launch.group_ids() {
            run.group = if run.is_reversed() {
                std::array::from_fn(|d| launch.groups[d] - 1 - id[d])
            } else {
                id
            };
            let count = launch.items_per_group().div_ceil(run.wave_size());
            let waves = (0..count).map(|index| run.start_wave(kernel, &arguments, index));
            let mut waves = waves.collect::<Result<Vec<_>>>()?;
            run.work_group(&mut waves, &fresh_lds)?;
        }
        Ok(run.finish(Exports::default(), false))
    }

    fn draw(&mut self, launch: &Launch, settings: &Shader, options: &Options) -> Result<Outcome> {
        let module = self.image.module;
        let id = module.function_named(&launch.kernel).filter(|&id| module[id].is_shader());
        let id =
            id.ok_or_else(|| refusal(format!("the module has no shader `{}`", launch.kernel)))?;
        let subtarget = options.subtarget.with_wave64(settings.wave_size == 64);
        let draw = Draw::prepare(&mut self.memory, launch, settings, subtarget.generation())
            .map_err(refusal)?;
        // The driver decides how much LDS lies behind a variable without a size.
        let has_lds = module.globals.iter().any(|global| global.space == AddrSpace::LOCAL);
        let (fresh_lds, options) = (
            self.fresh_lds(u32::from(has_lds) * subtarget.max_lds_bytes()),
            Options { subtarget, ..*options },
        );
        let mut run = Run { rings: draw.rings, ..self.start(launch, &options) };
        let (mut exports, mut is_always_done) = (Exports::default(), true);
        for starts in draw.groups() {
            run.group = starts[0].group;
            let waves = starts.iter().map(|start| run.start_shader_wave(id, &draw, start));
            let mut waves = waves.collect::<Result<Vec<_>>>()?;
            run.work_group(&mut waves, &fresh_lds)?;
            waves.sort_by_key(|wave| wave.index);
            for (start, wave) in starts.iter().zip(waves) {
                is_always_done &= wave.stage.sent.is_done || !wave.stage.returned.is_empty();
                draw.collect(&mut exports, start, shader::sent(wave.stage));
            }
        }
        Ok(run.finish(exports, is_always_done))
    }

    /// The variables in LDS, and one more object for what the launch adds.
    fn fresh_lds(&self, dynamic_bytes: u32) -> Vec<Bytes> {
        let dynamic = u64::from(dynamic_bytes).min(MAX_OBJECT_BYTES) as usize;
        self.image.lds_sizes.iter().copied().chain([dynamic]).map(Bytes::uninitialised).collect()
    }

    fn start<'a>(&'a mut self, launch: &'a Launch, options: &'a Options) -> Run<'a, 'm> {
        Run {
            image: &self.image,
            plans: &mut self.plans,
            spaces: Spaces {
                global: &mut self.memory,
                lds: Vec::new(),
                gds: Bytes::defined(vec![0; GDS_BYTES]),
                descriptor_uses: &mut self.descriptor_uses,
                races: options.detect_races.then(Default::default),
            },
            options,
            launch,
            dispatch: Dispatch::default(),
            hidden_arguments: 0,
            rings: 0,
            group: [0; 3],
            group_number: 0,
            buffer: Bytes::default(),
            stored_types: FxHashMap::default(),
            steps: 0,
        }
    }
}

fn refusal(problem: String) -> Fault {
    Fault::new(FaultKind::Launch, problem)
}

fn kernel_arguments(
    image: &Image<'_>,
    kernel: &Function,
    interface: &Interface,
    memory: &mut Memory,
    base: u64,
) -> Result<Vec<Scalars>> {
    let segment = memory.near(base).map(|region| region.bytes.clone()).unwrap_or_default();
    let value = |(param, slot): (&wavec_ir::Param, &ArgumentSlot)| match param.attrs.byref {
        Some(_) => Ok(smallvec![Scalar::known(base + slot.offset as u64)]),
        None => Ok(image
            .layout(param.ty)?
            .unpack(&Bytes::defined(segment.data[slot.offset..][..slot.size].to_vec()))),
    };
    kernel.params.iter().zip(&interface.arguments).map(value).collect()
}

struct Run<'a, 'm> {
    image: &'a Image<'m>,
    plans: &'a mut [Option<Rc<Plan>>],
    spaces: Spaces<'a>,
    options: &'a Options,
    launch: &'a Launch,
    dispatch: Dispatch,
    hidden_arguments: u64,
    rings: u64,
    group: [u32; 3],
    group_number: u32,
    buffer: Bytes,
    stored_types: FxHashMap<usize, Vec<Type>>,
    steps: u64,
}

impl<'m> Run<'_, 'm> {
    /// Whether groups, waves and lanes take their turns from last to first.
    fn is_reversed(&self) -> bool {
        self.options.vary.is_some_and(|seed| seed & 2 != 0)
    }

    fn wave_size(&self) -> u32 {
        self.options.subtarget.wave_size()
    }

    fn frame(&mut self, id: FuncId, wave: &Wave<'m>, active: u64) -> Result<Frame<'m>> {
        let function = &self.image.module[id];
        if function.is_declaration() {
            return Err(Fault::new(
                FaultKind::Launch,
                format!("`{}` is not defined", function.name),
            ));
        }
        let plan = match &self.plans[id.index()] {
            Some(plan) => plan.clone(),
            None => {
                self.plans[id.index()].insert(Rc::new(Plan::new(self.image, function)?)).clone()
            }
        };
        let lanes = if plan.modes.reaches_inactive_lanes() {
            self.wave_size()
        } else {
            wave.present.count_ones()
        };
        Ok(Frame::new(function, plan, lanes as usize, active, wave.private.len()))
    }

    fn start_wave(
        &mut self,
        kernel: FuncId,
        arguments: &[Scalars],
        index: u32,
    ) -> Result<Wave<'m>> {
        let present = low_mask(
            (self.launch.items_per_group() - index * self.wave_size()).min(self.wave_size()),
        );
        let attrs = &self.image.module[kernel].attrs;
        let field =
            |mode: DenormalMode| u32::from(mode.flush_inputs) | u32::from(mode.flush_outputs) << 1;
        let flushed = field(attrs.denormal_f32) << 4 | field(attrs.denormal_f16_f64) << 6;
        let mode = Mode(Mode::DEFAULT.0 & !flushed);
        let mut wave = Wave { index, present, mode, ..Wave::default() };
        let mut frame = self.frame(kernel, &wave, present)?;
        for lane in set_bits(low_mask(frame.lanes as u32)) {
            arguments
                .iter()
                .enumerate()
                .for_each(|(index, value)| frame.set(Value::arg(index), lane, value));
        }
        wave.frames.push(frame);
        Ok(wave)
    }

    fn finish(self, exports: Exports, is_always_done: bool) -> Outcome {
        let Self { spaces, launch, stored_types, steps, .. } = self;
        Outcome {
            buffers: Dispatch::collect(spaces.global, launch),
            exports,
            is_always_done,
            stored_types,
            steps,
        }
    }

    fn work_group(&mut self, waves: &mut [Wave<'m>], fresh_lds: &[Bytes]) -> Result<()> {
        self.group_number = self.group_number.wrapping_add(1);
        fresh_lds.clone_into(&mut self.spaces.lds);
        self.spaces.races.iter_mut().for_each(|[_, lds]| *lds = Default::default());
        if self.is_reversed() {
            waves.reverse();
        }
        while waves.iter().any(|wave| !wave.frames.is_empty()) {
            for wave in waves.iter_mut() {
                for _ in 0..TURN {
                    let Some(frame) = wave.frames.last().filter(|_| !wave.at_barrier) else {
                        break;
                    };
                    let loc = frame.function[frame.current()].loc;
                    self.step(wave).map_err(|fault| Fault {
                        loc,
                        wave: Some((self.group, wave.index)),
                        ..fault
                    })?;
                }
            }
            let complete = waves.iter().map(|wave| wave.barrier_signals).min().unwrap_or(0);
            waves.iter_mut().for_each(|wave| wave.at_barrier &= wave.barrier_signals > complete);
            if waves.iter().any(|wave| wave.at_barrier)
                && waves.iter().all(|wave| wave.at_barrier || wave.frames.is_empty())
            {
                return Err(Fault::undefined("a barrier is not reached by every wave"));
            }
        }
        Ok(())
    }
}
