//! Runs a launch: work-groups one after another, and the waves of a group in turns.

use std::fmt::Write;

use wavec_device::dispatch::Dispatch;
use wavec_device::expect::Buffers;
use wavec_device::launch::Launch;
use wavec_device::memory::{Bits, Bytes, Memory, Slot};
use wavec_device::set_bits;
use wavec_device::shader::Exports;
use wavec_mc::Operand;
use wavec_target::{Generation, PhysReg};

use crate::draw;
use crate::execute::{Action, Machine, Store};
use crate::fault::{Fault, FaultKind};
use crate::object::{CodeObject, Kernel, LoadError};
use crate::ordering::{Flow, Monitor, Violation};
use crate::program::{Program, site};
use crate::rules::{Rule, Rules};
use crate::start::{Starter, descriptor_fault, launch_problem};
use crate::stats::Stats;
use crate::wave::{Status, Wave};

/// The instructions that a wave runs before the next has its turn, so that spinning waves progress.
const TURN: u32 = 4096;
/// The scratch that a lane gets on top where the descriptor says that the stack is dynamic.
const DYNAMIC_STACK_BYTES: u32 = 128 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Report what hardware may punish though a plain emulator would not.
    pub strict: bool,
    /// In strict mode, let undefined bits stay in buffers, for the caller to judge.
    pub allow_undefined_results: bool,
    /// The seed that moves the results of approximate instructions within their error bounds.
    pub perturb: Option<u64>,
    /// The most instructions that the waves of one launch may execute together.
    pub step_limit: u64,
    /// The named rules that strict mode lets the code break.
    pub allowed: Rules,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            strict: true,
            allow_undefined_results: false,
            perturb: None,
            step_limit: 100_000_000,
            allowed: Rules::default(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub buffers: Buffers,
    pub exports: Exports,
    pub stats: Stats,
}

/// A loaded code object. Its global variables keep their values from launch to launch.
pub struct Simulator {
    object: CodeObject,
    memory: Memory,
    /// For wave32 and wave64.
    programs: [Prepared; 2],
}

/// What is known of the instructions that have run, in one wave size.
pub(crate) struct Prepared {
    pub program: Program,
    /// Parallel to the program's instructions.
    actions: Vec<Result<Action, Fault>>,
    pub monitor: Monitor,
}

pub(crate) type Trace<'a> = Option<&'a mut dyn FnMut(&str)>;

impl Simulator {
    /// Loads a relocatable (`.o`) or shared (`.hsaco`) code object.
    pub fn load(bytes: &[u8]) -> Result<Self, LoadError> {
        let object = CodeObject::load(bytes)?;
        let mut memory = Memory::default();
        memory.map(Slot::Image, Bytes::defined(object.image.clone()));
        let programs = [false, true].map(|wave64| Prepared {
            program: Program::new(object.subtarget.with_wave64(wave64)),
            actions: Vec::new(),
            monitor: Monitor::new(Rules::default()),
        });
        Ok(Self { object, memory, programs })
    }

    /// Where each explicit argument of a kernel lies in its argument segment.
    pub fn argument_offsets(&self, kernel: &str) -> Option<Vec<usize>> {
        let slots = &self.object.kernels.iter().find(|it| it.name == kernel)?.interface.arguments;
        Some(slots.iter().filter(|slot| !slot.is_hidden()).map(|slot| slot.offset).collect())
    }

    /// Runs `launch` and returns its buffers. It does not compare them with the expectations.
    pub fn run(&mut self, launch: &Launch, options: &Options) -> Result<Outcome, Fault> {
        self.run_traced(launch, options, None)
    }

    /// Like `run`; `trace` gets one line for each instruction executed.
    pub fn run_traced(
        &mut self,
        launch: &Launch,
        options: &Options,
        trace: Trace<'_>,
    ) -> Result<Outcome, Fault> {
        self.launch(launch, options, trace)
            .map_err(|fault| Fault { kernel: launch.kernel.clone(), ..fault })
    }

    fn launch(
        &mut self,
        launch: &Launch,
        options: &Options,
        trace: Trace<'_>,
    ) -> Result<Outcome, Fault> {
        let Self { object, memory, programs } = self;
        let refusal = |problem: String| Fault::new(FaultKind::Launch, problem);
        if let Some(name) = object.unresolved.first() {
            return Err(refusal(format!("the symbol `{name}` is not defined")));
        }
        for prepared in programs.iter_mut().filter(|it| it.monitor.allowed != options.allowed) {
            prepared.monitor = Monitor::new(options.allowed);
        }
        if let Some(shader) = &launch.shader {
            let prepared = &mut programs[usize::from(shader.wave_size == 64)];
            return draw::run((object, memory, prepared), (launch, shader), options, trace);
        }
        let kernel = object.kernels.iter().find(|kernel| kernel.name == launch.kernel);
        let kernel = kernel.ok_or_else(|| refusal("the code object has no such kernel".into()))?;
        let prepared = &mut programs[usize::from(kernel.descriptor.is_wave64())];
        let mut subtarget = prepared.program.subtarget;
        // No processor refuses this feature.
        subtarget.set_feature("cumode", kernel.descriptor.stays_on_one_unit()).ok();
        let dispatch = Dispatch::prepare(memory, launch, &kernel.interface, subtarget.generation())
            .map_err(refusal)?;
        if options.strict
            && let Some(fault) = descriptor_fault(kernel, &subtarget, options.allowed)
        {
            return Err(fault);
        } else if let Some(problem) = launch_problem(kernel, &subtarget, launch, &dispatch) {
            return Err(refusal(problem));
        }

        let starter = Starter::new(kernel, launch, subtarget, &dispatch, memory);
        let machine = Machine::new(object, subtarget, *options, memory, scratch_bytes(kernel));
        let mut run = Run::new(machine, prepared, dispatch.queue, trace);
        let fresh_lds = Bytes::uninitialised(dispatch.lds_bytes as usize);
        for id in launch.group_ids() {
            run.machine.group = id;
            run.machine.lds.clone_from(&fresh_lds);
            run.group(&mut starter.group(id))?;
        }
        run.finish(launch, Exports::default())
    }
}

fn scratch_bytes(kernel: &Kernel) -> u64 {
    let dynamic = if kernel.descriptor.has_dynamic_stack() { DYNAMIC_STACK_BYTES } else { 0 };
    (u64::from(kernel.descriptor.scratch_bytes) + u64::from(dynamic))
        .next_multiple_of(4)
        .min(1 << 21)
}

pub(crate) struct Run<'a, 't> {
    pub machine: Machine<'a>,
    prepared: &'a mut Prepared,
    queue: u64,
    stats: Stats,
    trace: Trace<'t>,
}

impl<'a, 't> Run<'a, 't> {
    pub fn new(
        machine: Machine<'a>,
        prepared: &'a mut Prepared,
        queue: u64,
        trace: Trace<'t>,
    ) -> Self {
        Self { machine, prepared, queue, stats: Stats::default(), trace }
    }

    fn locate(&self, fault: Fault, wave: &Wave, offset: u64) -> Fault {
        let site = Some(Box::new(site(self.machine.object, &self.machine.subtarget, offset)));
        Fault { site, wave: Some((self.machine.group, wave.index)), ..fault }
    }

    pub fn group(&mut self, waves: &mut [Wave]) -> Result<(), Fault> {
        while waves.iter().any(|wave| wave.status != Status::Ended) {
            for wave in waves.iter_mut() {
                for _ in 0..TURN {
                    if wave.status != Status::Running {
                        break;
                    }
                    let offset = wave.pc;
                    self.step(wave).map_err(|fault| self.locate(fault, wave, offset))?;
                }
            }
            self.release_barrier(waves)?;
        }
        self.stats.count_waves(waves);
        Ok(())
    }

    /// Hardware stops counting a wave that has ended; strict mode reports that.
    fn release_barrier(&self, waves: &mut [Wave]) -> Result<(), Fault> {
        let counted =
            waves.iter().filter(|wave| self.machine.options.strict || wave.status != Status::Ended);
        let Some(slowest) = counted.min_by_key(|wave| wave.barrier_signals) else { return Ok(()) };
        let (complete, slowest) = (slowest.barrier_signals, slowest.index);
        let now = waves.iter().map(|wave| wave.clock.cycles).max().unwrap_or(0);
        for wave in waves
            .iter_mut()
            .filter(|wave| wave.status == Status::AtBarrier && wave.barrier_signals <= complete)
        {
            (wave.status, wave.clock.cycles) = (Status::Running, now);
        }
        match waves.iter().find(|wave| wave.status == Status::AtBarrier) {
            Some(stuck) if waves.iter().all(|wave| wave.status != Status::Running) => {
                let fault = Fault::new(
                    FaultKind::Barrier,
                    format!("wave {slowest} ends without reaching this barrier"),
                );
                Err(self.locate(fault, stuck, stuck.pc - 4))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn step(&mut self, wave: &mut Wave) -> Result<(), Fault> {
        let Options { strict, step_limit, allowed, .. } = self.machine.options;
        if self.stats.instructions >= step_limit {
            return Err(Fault::new(
                FaultKind::StepLimit,
                format!("the launch is still running after {step_limit} instructions"),
            ));
        }
        let Prepared { program, actions, monitor } = self.prepared;
        let index = program.fetch(self.machine.object, wave.pc)?;
        let effects = &program.effects[index];
        if index == actions.len() {
            actions.push(Action::new(&effects.decoded, &program.subtarget));
        }
        let exec = wave.exec();
        if strict {
            let explain =
                |violation: Violation| violation.into_fault(self.machine.object, &program.effects);
            effects.check_registers(wave.counts, allowed)?;
            if effects.aborts()
                && program.subtarget.generation() <= Generation::Gfx8
                && wave.scalar(PhysReg::sgpr(0), 2) != Bits::known(self.queue)
                && !allowed.contains(Rule::TrapQueue)
            {
                let message = "the kernel traps without the queue's address in s[0:1]";
                return Err(Fault::new(FaultKind::Hazard, message).breaking(Rule::TrapQueue));
            }
            if let Ok(Action::Image(access)) = &actions[index] {
                let unnamed = self.machine.unnamed_address(access, wave);
                monitor.check_reads(wave.ordering, unnamed, &program.subtarget).map_err(explain)?;
            }
            let next = monitor.advance(wave.ordering, &program.effects, index, &program.subtarget);
            wave.ordering = next.map_err(explain)?;
        }
        self.stats.count(effects, &mut wave.clock);
        wave.pc += effects.decoded.size as u64;
        self.machine.execute(
            actions[index].as_ref().map_err(Fault::clone)?,
            wave,
            effects.offset,
        )?;
        self.machine.receive_in_lds(effects, wave)?;
        if let Some(lane) = set_bits(wave.mask(PhysReg::EXEC).undefined).next().filter(|_| strict) {
            return Err(Fault::new(
                FaultKind::UndefinedValue,
                "an undefined condition decides which lanes run",
            )
            .in_lane(lane));
        }
        // A function may start where the shader ends.
        let may_leave =
            self.machine.shader.is_some() && !matches!(effects.flow, Flow::Call | Flow::Indirect);
        if self.trace.is_some() {
            self.trace(index, wave, exec);
        }
        if may_leave { self.leave_if_at_epilogue(wave) } else { Ok(()) }
    }

    pub fn leave_if_at_epilogue(&mut self, wave: &mut Wave) -> Result<(), Fault> {
        if wave.status == Status::Ended
            || self.machine.shader.is_none_or(|shader| shader.epilogue != wave.pc)
        {
            return Ok(());
        }
        let Prepared { program, monitor, .. } = &self.prepared;
        let waited = monitor.check_epilogue(wave.ordering, &program.subtarget);
        waited.map_err(|violation| violation.into_fault(self.machine.object, &program.effects))?;
        self.machine.return_to_epilogue(wave)
    }

    /// Shows the instruction, and what it left in its defs, for the lanes in `exec`.
    fn trace(&mut self, index: usize, wave: &Wave, exec: u64) {
        let effects = &self.prepared.program.effects[index];
        let site = site(self.machine.object, &self.machine.subtarget, effects.offset);
        let [x, y, z] = self.machine.group;
        let mut line = format!(
            "({x},{y},{z}).{} {:#06x} exec={exec:x} {}",
            wave.index, site.address, site.instruction
        );
        for def in effects.instructions().flat_map(|inst| inst.defs) {
            let Operand::Reg(reg, bytes) = def else { continue };
            for dword in 0..u32::from(bytes).div_ceil(4) {
                let lanes = if reg.is_scalar() { 1 } else { exec };
                let mut values: Vec<_> =
                    set_bits(lanes).map(|lane| hexadecimal(wave.dword(reg, dword, lane))).collect();
                if values.windows(2).all(|pair| pair[0] == pair[1]) {
                    values.truncate(1);
                }
                let _ =
                    write!(line, " ; {:?}={}", reg.whole().advance(4 * dword), values.join(","));
            }
        }
        self.trace.iter_mut().for_each(|trace| trace(&line));
    }

    pub fn finish(self, launch: &Launch, mut exports: Exports) -> Result<Outcome, Fault> {
        let Machine { object, subtarget, options, memory, undefined, .. } = self.machine;
        let mut buffers = Dispatch::collect(memory, launch);
        if !options.strict {
            buffers
                .0
                .iter_mut()
                .chain(exports.0.values_mut())
                .for_each(|bytes| bytes.undefined.fill(0));
        } else if !options.allow_undefined_results
            && let Some((message, Store { offset, group, wave, lane })) =
                undefined.first_that_matters(launch, &buffers, &exports)
        {
            let site = Some(Box::new(site(object, &subtarget, offset)));
            let fault = Fault::new(FaultKind::UndefinedValue, message).in_lane(lane);
            return Err(Fault { site, wave: Some((group, wave)), ..fault });
        }
        Ok(Outcome { buffers, exports, stats: self.stats })
    }
}

/// Eight digits, with `?` for each that has an undefined bit.
fn hexadecimal(bits: Bits) -> String {
    let digit = |part: Bits| {
        char::from_digit(part.value as u32, 16).filter(|_| part.undefined == 0).unwrap_or('?')
    };
    (0..8).rev().map(|at| digit(bits.field(4 * at, 4))).collect()
}
