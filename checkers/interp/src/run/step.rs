//! Executes one instruction for a wave's active lanes.

use smallvec::smallvec;
use wavec_device::alu::{Mode, Settings};
use wavec_device::lanes::whole_quads;
use wavec_device::memory::Bits;
use wavec_device::{low_mask, set_bits};
use wavec_ir::{AddrSpace, BinaryOp, CastOp, Inst, IntRange, Intrinsic, Op, Type};
use wavec_target::Isa;

use super::Run;
use super::control::{allocate, push_call, resume};
use super::pixels::{has_outer_effect, within_bounds};
use crate::access::{Access, touches_memory};
use crate::compute::Computation;
use crate::cross_lane::is_cross_lane;
use crate::float::Environment;
use crate::interpolation::is_interpolation;
use crate::memory::{Address, Item, cast_pointer, object_address};
use crate::races::Accessor;
use crate::value::{Scalar, Scalars, mask};
use crate::wave::{Frame, Wave};
use crate::{Fault, FaultKind, Result, hardware};

/// Hints, and what only orders or delays: memory here is coherent.
fn has_no_effect(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(
        intrinsic,
        LifetimeStart
            | LifetimeEnd
            | InvariantStart
            | InvariantEnd
            | Prefetch
            | Debugtrap
            | WaveBarrier
            | Asyncmark
            | WaitAsyncmark
            | SchedBarrier
            | SchedGroupBarrier
            | IglpOpt
            | SWaitcnt
            | SSleep
            | SNop
            | SSetprio
            | SSendmsg
            | InitExec
            | InitExecFromInput
            | SDcacheInv
            | SDcacheWb
            | BufferWbinvl1
            | BufferWbinvl1Vol
    )
}

fn only_sets_lane_mode(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, Wqm | Softwqm | StrictWqm | Wwm | StrictWwm)
}

/// Of the operations that may round, only sums and products follow the wave's rounding mode here.
fn only_rounds_to_nearest(op: Op, result: Type) -> bool {
    use {BinaryOp::*, CastOp::*, Intrinsic::*};
    match op {
        Op::Binary(FAdd | FSub | FMul) | Op::Intrinsic(Fma) => result == Type::BF16,
        Op::Intrinsic(Fabs | Copysign) => false,
        Op::Binary(_)
        | Op::Cast(FpTrunc | SiToFp | UiToFp)
        | Op::Intrinsic(_)
        | Op::AtomicRmw(..) => result.is_float(),
        _ => false,
    }
}

pub(super) fn within(range: IntRange, value: Scalar, width: u32) -> Scalar {
    let from_start = |bits: u128| bits.wrapping_sub(range.start.into()) & mask(width);
    let is_outside = value.undefined == 0
        && width <= 64
        && from_start(value.bits) >= from_start(range.end.into());
    if is_outside { Scalar::POISON } else { value }
}

impl<'m> Run<'_, 'm> {
    pub(super) fn item<'w>(&self, wave: &'w mut Wave<'m>, lane: usize) -> Item<'w> {
        let item = (wave.index * self.wave_size()) as u16 + lane as u16;
        Item {
            accessor: Accessor {
                group: self.group_number,
                epoch: wave.barrier_signals,
                item,
                atomic: false,
            },
            lane,
            private: &mut wave.private,
        }
    }

    pub(super) fn step(&mut self, wave: &mut Wave<'m>) -> Result<()> {
        self.steps += 1;
        if self.steps > self.options.step_limit {
            return Err(Fault::new(
                FaultKind::StepLimit,
                format!(
                    "the launch is still running after {} instructions",
                    self.options.step_limit
                ),
            ));
        }
        let Some(mut frame) = wave.frames.pop() else { return Ok(()) };
        let inst = frame.current();
        match frame.function[inst].op {
            op if op.is_terminator() => return self.terminate(wave, frame, inst),
            Op::Call(call) => {
                if let Some(callee) = self.call(wave, &mut frame, inst, call)? {
                    push_call(wave, frame, callee, call);
                    return Ok(());
                }
            }
            Op::Intrinsic(Intrinsic::Endpgm) => {
                wave.frames.clear();
                return Ok(());
            }
            Op::Intrinsic(intrinsic @ (Intrinsic::Kill | Intrinsic::WqmDemote)) => {
                self.discard(wave, &mut frame, inst, intrinsic == Intrinsic::Kill)?;
                if frame.active == 0 {
                    resume(wave, frame);
                    return Ok(());
                }
            }
            Op::Fence(_) => {}
            Op::Alloca(ty, _) => {
                let mut counts = set_bits(frame.active)
                    .map(|lane| frame.operand(inst, 0, lane).need("the size of an alloca"));
                let count = counts
                    .try_fold(0, |most, count| count.map(|count| count.max(most)))?
                    .min(u32::MAX.into()) as u64;
                let size = self.image.module.types.alloc_size(ty).saturating_mul(count);
                let address =
                    allocate(&mut wave.private, frame.active, size, frame.function[inst].ty)?;
                set_bits(frame.active).for_each(|lane| frame.set(inst.into(), lane, &[address]));
            }
            Op::Intrinsic(intrinsic) if self.changes_wave(wave, &frame, inst, intrinsic)? => {}
            _ => self.each_lane(wave, &mut frame, inst)?,
        }
        frame.next += 1;
        wave.frames.push(frame);
        Ok(())
    }

    /// Carries out an intrinsic that gives no value; false for any other.
    fn changes_wave(
        &self,
        wave: &mut Wave<'m>,
        frame: &Frame<'m>,
        inst: Inst,
        intrinsic: Intrinsic,
    ) -> Result<bool> {
        use Intrinsic::*;
        let uniform = |operand| {
            frame.operand(inst, operand, frame.active.trailing_zeros() as usize).need("an operand")
        };
        match intrinsic {
            Trap | Ubsantrap | SSendmsghalt => {
                return Err(Fault::new(FaultKind::Trap, "the kernel traps or halts"));
            }
            Assume
                if set_bits(frame.active)
                    .any(|lane| frame.operand(inst, 0, lane).get() != Some(1)) =>
            {
                return Err(Fault::undefined("an assumption does not hold"));
            }
            SBarrier | SBarrierSignal
                if frame.active != wave.present && self.options.detect_races =>
            {
                return Err(Fault::undefined("a barrier is not reached by every lane"));
            }
            SBarrier | SBarrierSignal | SBarrierWait => {
                wave.barrier_signals =
                    wave.barrier_signals.wrapping_add(u32::from(intrinsic != SBarrierWait));
                wave.at_barrier = intrinsic != SBarrierSignal;
            }
            Export | ExportCompr => self.export(wave, frame, inst, intrinsic == ExportCompr)?,
            SSendmsg if self.launch.shader.is_some() => {
                let m0 = frame.operand(inst, 1, frame.active.trailing_zeros() as usize).narrow(32);
                wave.stage.sent.message(
                    uniform(0)? as u32,
                    m0,
                    self.options.subtarget.generation(),
                );
            }
            Stackrestore => super::control::free_since(&mut wave.private, frame, inst)?,
            SSetreg if uniform(0)? & 63 == 1 => {
                let (field, old) = (uniform(0)? as u32, Bits::known(wave.mode.0.into()));
                wave.mode = Mode(
                    old.with_field(
                        field >> 6 & 31,
                        (field >> 11 & 31) + 1,
                        Bits::known(uniform(1)? as u64),
                    )
                    .value as u32,
                );
                if (u64::from(wave.mode.0) ^ old.value) & 0xf0 != 0 {
                    return Err(Fault::unsupported("changes of the denormal mode"));
                }
            }
            _ => return Ok(intrinsic == Assume || has_no_effect(intrinsic)),
        }
        Ok(true)
    }

    /// The intrinsics that tell a lane where it runs.
    fn query(
        &self,
        wave: &Wave<'m>,
        lane: &Computation<'_>,
        intrinsic: Intrinsic,
    ) -> Option<Scalar> {
        use Intrinsic::*;
        let item = || self.launch.item_id(wave.index * self.wave_size() + lane.lane as u32);
        let points_to = |space| {
            Some(Scalar::or_poison(
                lane.operand(0)[0].get().map(|address| Address(address as u64).is_in(space).into()),
                1,
            ))
        };
        let has = |lanes: u64| lanes >> lane.lane & 1;
        Some(Scalar::known(match intrinsic {
            WorkitemIdX | WorkitemIdY | WorkitemIdZ if self.launch.shader.is_some() => return None,
            // A compiler may ask before or after a demotion.
            PsLive if has(wave.stage.helpers & wave.stage.covered) != 0 => {
                return Some(Scalar::undef(1));
            }
            PsLive | LiveMask => has(!wave.stage.helpers),
            ImplicitBufferPtr => self.rings,
            WorkitemIdX => item()[0].into(),
            WorkitemIdY => item()[1].into(),
            WorkitemIdZ => item()[2].into(),
            WorkgroupIdX => self.group[0].into(),
            WorkgroupIdY => self.group[1].into(),
            WorkgroupIdZ => self.group[2].into(),
            WaveId => wave.index.into(),
            Wavefrontsize => self.wave_size().into(),
            DispatchPtr => self.dispatch.packet,
            QueuePtr => self.dispatch.queue,
            KernargSegmentPtr => self.dispatch.kernarg,
            ImplicitargPtr => self.hidden_arguments,
            DispatchId => 0,
            Stacksave => object_address(wave.private.len()),
            IsShared => return points_to(AddrSpace::LOCAL),
            IsPrivate => return points_to(AddrSpace::PRIVATE),
            Readcyclecounter | Readsteadycounter | SMemtime | SMemrealtime | SGetpc | SGetreg
            | Groupstaticsize => {
                return Some(Scalar::undef(self.image.width(lane.ty())));
            }
            MakeBufferRsrc if self.image.width(lane.ty()) == 128 => {
                let fields = [(0, 48), (48, 16), (64, 32), (96, 32)].into_iter().enumerate();
                let mut fields = fields.map(|(operand, (at, width))| {
                    Some((lane.operand(operand)[0].get()? & mask(width)) << at)
                });
                let resource = fields.try_fold(0, |all, field| Some(all | field?));
                let to = lane.ty().addr_space()?;
                let pointer = resource.map(|it| cast_pointer(it, AddrSpace::BUFFER_RESOURCE, to));
                return Some(Scalar::or_poison(pointer, 128));
            }
            _ => return None,
        }))
    }

    fn each_lane(&mut self, wave: &mut Wave<'m>, frame: &mut Frame<'m>, inst: Inst) -> Result<()> {
        let (image, function, options) = (self.image, frame.function, self.options);
        let data = &function[inst];
        if wave.mode.0 & 0xf != 0
            && only_rounds_to_nearest(data.op, image.module.types.scalar(data.ty))
        {
            return Err(Fault::unsupported("this operation in another rounding mode"));
        }
        let floats = Environment::new(function, data, wave.mode, options);
        let intrinsic = if let Op::Intrinsic(intrinsic) = data.op { Some(intrinsic) } else { None };
        let hardware =
            intrinsic.zip(function.operands(inst).first()).and_then(|(intrinsic, &first)| {
                let name = Some(image.module.intrinsic_name(data))
                    .filter(|name| name.starts_with("amdgcn."))?;
                hardware::operation(
                    intrinsic,
                    name,
                    image.module.value_type(function, first),
                    data.ty,
                )
            });
        let settings = Settings {
            mode: wave.mode,
            perturb: options.vary,
            unsigned_zero_fp8: options.subtarget.isa() == Isa::Gfx942,
            ..Settings::default()
        };
        let bounds = wave.lane_bounds(frame, inst);
        let active = match intrinsic {
            Some(Intrinsic::SetInactive) => low_mask(frame.lanes as u32),
            Some(Intrinsic::LdsParamLoad | Intrinsic::LdsDirectLoad) => whole_quads(frame.active),
            _ => frame.reached(inst),
        };
        // Undefined behaviour is harmless in a lane whose result only other lanes could want.
        let idle = wave.stage.helpers | !frame.active;
        // The first lane acts for the wave.
        let leader = matches!(intrinsic, Some(Intrinsic::DsOrderedAdd | Intrinsic::DsOrderedSwap))
            .then_some((active & !idle).trailing_zeros() as usize);
        let (range, reversed) =
            (function.ranges.get(&inst), self.is_reversed() && leader.is_none());
        for lane in set_bits(if reversed { active.reverse_bits() } else { active })
            .map(|lane| if reversed { 63 - lane } else { lane })
        {
            let computation =
                Computation { image, frame, floats: &floats, inst, lane, frozen: options.frozen };
            let result: Result<Scalars> = match (intrinsic, hardware) {
                _ if idle >> lane & 1 != 0 && has_outer_effect(&computation) => {
                    Ok(computation.poison())
                }
                _ if leader.is_some_and(|leader| leader != lane) => {
                    Ok(Scalars::from_slice(frame.get(inst.into(), leader.unwrap_or(lane))))
                }
                (Some(intrinsic), _) if is_interpolation(intrinsic) => {
                    computation.interpolate(intrinsic, &wave.stage.parameters, wave.mode, bounds[0])
                }
                (Some(Intrinsic::SetInactive), _) => Ok(Scalars::from_slice(
                    computation.operand(usize::from(frame.active >> lane & 1 == 0)),
                )),
                (Some(intrinsic), _) if only_sets_lane_mode(intrinsic) => {
                    Ok(Scalars::from_slice(computation.operand(0)))
                }
                _ if touches_memory(image.module, data) => {
                    let item = self.item(wave, lane);
                    Access {
                        lane: computation,
                        spaces: &mut self.spaces,
                        item,
                        buffer: &mut self.buffer,
                        generation: options.subtarget.generation(),
                        active: bounds[0],
                        stored_types: &mut self.stored_types,
                    }
                    .execute()
                }
                (Some(intrinsic), Some(operation)) => {
                    computation.hardware(intrinsic, operation, settings)
                }
                (Some(intrinsic), _) if is_cross_lane(intrinsic) => {
                    within_bounds(&computation, bounds, |active| {
                        computation.cross_lane(intrinsic, active, &options.subtarget)
                    })
                }
                _ => {
                    match intrinsic.and_then(|intrinsic| self.query(wave, &computation, intrinsic))
                    {
                        Some(value) => Ok(smallvec![value]),
                        None => computation.evaluate(),
                    }
                }
            };
            let mut value = match result {
                Err(Fault {
                    kind: FaultKind::UndefinedBehaviour | FaultKind::PoisonAddress,
                    ..
                }) if idle >> lane & 1 != 0 => computation.poison(),
                result => result.map_err(|fault| fault.in_lane(lane))?,
            };
            if let Some(&range) = range {
                value
                    .iter_mut()
                    .for_each(|element| *element = within(range, *element, image.width(data.ty)));
            }
            frame.set(inst.into(), lane, &value);
        }
        Ok(())
    }
}
