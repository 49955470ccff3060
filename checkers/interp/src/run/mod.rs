//! Runs a launch: work-groups one after another, and the waves of a group in turns.

mod control;
mod step;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use wavec_device::alu::Mode;
use wavec_device::dispatch::{ArgumentSlot, Dispatch, HIDDEN_ARGUMENTS, HIDDEN_BYTES, Interface};
use wavec_device::expect::Buffers;
use wavec_device::launch::Launch;
use wavec_device::memory::{Bytes, Memory, Slot};
use wavec_device::{low_mask, set_bits};
use wavec_ir::{DenormalMode, FuncId, Function, Module, Type, Value};

use crate::image::Image;
use crate::memory::{MAX_OBJECT_BYTES, MAX_OBJECTS, Spaces, object_address};
use crate::plan::Plan;
use crate::value::{Scalar, Scalars};
use crate::wave::{Frame, Wave};
use crate::{Fault, FaultKind, Options, Result};

/// The instructions that a wave runs before the next has its turn, so that spinning waves progress.
const TURN: u32 = 4096;

#[derive(Clone, Debug)]
pub struct Outcome {
    pub buffers: Buffers,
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
        Ok(Self { image, plans: vec![None; module.functions.len()], memory })
    }

    /// Runs `launch` and returns its buffers. It does not compare them with the expectations.
    pub fn run(&mut self, launch: &Launch, options: &Options) -> Result<Outcome> {
        let (image, module) = (&self.image, self.image.module);
        let refusal = |problem: String| Fault::new(FaultKind::Launch, problem);
        let kernel = module
            .function_named(&launch.kernel)
            .filter(|&id| module[id].is_kernel() && !module[id].is_declaration());
        let kernel = kernel
            .ok_or_else(|| refusal(format!("the module has no kernel `{}`", launch.kernel)))?;
        // Dynamic LDS and the `local` arguments are one more object, after the variables.
        let static_lds_bytes = object_address(image.lds_sizes.len()) as u32;
        let interface = Interface { static_lds_bytes, ..kernel_interface(module, &module[kernel]) };
        let dispatch = Dispatch::prepare(&mut self.memory, launch, &interface).map_err(refusal)?;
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
        let sizes =
            image.lds_sizes.iter().copied().chain([
                u64::from(dispatch.lds_bytes - static_lds_bytes).min(MAX_OBJECT_BYTES) as usize,
            ]);
        let fresh_lds: Vec<_> = sizes.map(Bytes::uninitialised).collect();
        let mut run = Run {
            image,
            plans: &mut self.plans,
            spaces: Spaces {
                global: &mut self.memory,
                lds: Vec::new(),
                races: options.detect_races.then(Default::default),
            },
            options,
            launch,
            dispatch,
            hidden_arguments: dispatch.kernarg + (interface.kernarg_bytes - HIDDEN_BYTES) as u64,
            group: [0; 3],
            group_number: 0,
            buffer: Bytes::default(),
            stored_types: FxHashMap::default(),
            steps: 0,
        };
        for id in launch.group_ids() {
            run.group = if run.is_reversed() {
                std::array::from_fn(|d| launch.groups[d] - 1 - id[d])
            } else {
                id
            };
            run.group_number = run.group_number.wrapping_add(1);
            run.spaces.lds.clone_from(&fresh_lds);
            run.spaces.races.iter_mut().for_each(|[_, lds]| *lds = Default::default());
            run.work_group(kernel, &arguments)?;
        }
        let Run { stored_types, steps, .. } = run;
        Ok(Outcome { buffers: Dispatch::collect(&mut self.memory, launch), stored_types, steps })
    }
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
        let lanes =
            if plan.whole_wave.is_empty() { wave.present.count_ones() } else { self.wave_size() };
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
        let mut wave = Wave {
            index,
            present,
            frames: Vec::new(),
            private: Vec::new(),
            mode,
            barrier_signals: 0,
            at_barrier: false,
        };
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

    fn work_group(&mut self, kernel: FuncId, arguments: &[Scalars]) -> Result<()> {
        let count = self.launch.items_per_group().div_ceil(self.wave_size());
        let mut waves = (0..count)
            .map(|index| self.start_wave(kernel, arguments, index))
            .collect::<Result<Vec<_>>>()?;
        if self.is_reversed() {
            waves.reverse();
        }
        while waves.iter().any(|wave| !wave.frames.is_empty()) {
            for wave in &mut waves {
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
