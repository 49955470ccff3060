//! Branches, calls, returns and stack objects.

use wavec_device::memory::Bytes;
use wavec_device::set_bits;
use wavec_ir::{AddrSpace, Block, CallId, Inst, Op, Type, Value};

use super::Run;
use super::step::within;
use crate::memory::{Address, MAX_OBJECT_BYTES, MAX_OBJECTS, cast_pointer, object_address};
use crate::registers::to_registers;
use crate::value::{Scalar, Scalars};
use crate::wave::{Frame, Wave};
use crate::{Fault, Result};

const MAX_CALL_DEPTH: usize = 2048;

/// Makes a private object of `size` bytes in each of `lanes`, and returns its address as `pointer`.
pub fn allocate(
    private: &mut Vec<Vec<Bytes>>,
    lanes: u64,
    size: u64,
    pointer: Type,
) -> Result<Scalar> {
    if size > MAX_OBJECT_BYTES || private.len() >= MAX_OBJECTS {
        return Err(Fault::unsupported("room for this stack"));
    }
    let fresh = Bytes::uninitialised(size as usize);
    private.push(
        (0..64 - lanes.leading_zeros())
            .map(|lane| if lanes >> lane & 1 != 0 { fresh.clone() } else { Bytes::default() })
            .collect(),
    );
    let space = pointer.addr_space().unwrap_or(AddrSpace::PRIVATE);
    Ok(Scalar::known(cast_pointer(
        object_address(private.len() - 1).into(),
        AddrSpace::PRIVATE,
        space,
    )))
}

/// Puts `callee` on the wave's stack. After a `musttail` call by all its lanes, `caller` is gone.
pub fn push_call<'m>(wave: &mut Wave<'m>, caller: Frame<'m>, mut callee: Frame<'m>, call: CallId) {
    let has_copies = wave.private.len() > callee.stack_mark;
    let is_whole = callee.active == caller.active && !caller.has_waiting_lanes();
    if caller.function.calls[call.index()].must_tail && is_whole && !has_copies {
        wave.private.truncate(caller.stack_mark);
        callee.stack_mark = caller.stack_mark;
    } else {
        wave.frames.push(caller);
    }
    wave.frames.push(callee);
}

/// Puts `frame` back at the next block where lanes wait, if there is one.
pub fn resume<'m>(wave: &mut Wave<'m>, mut frame: Frame<'m>) {
    if frame.resume() {
        wave.frames.push(frame);
    } else {
        wave.private.truncate(frame.stack_mark);
    }
}

/// Sends each active lane on from the terminator `inst`.
fn branch(frame: &mut Frame<'_>, inst: Inst) -> Result<()> {
    let (op, targets) = (frame.function[inst].op, frame.function.targets(inst));
    let mut edges: Vec<(Block, u64)> = Vec::new();
    for lane in set_bits(frame.active) {
        let condition = || {
            frame
                .operand(inst, 0, lane)
                .need("the branch condition")
                .map_err(|fault| fault.in_lane(lane))
        };
        let target = targets[match op {
            Op::Br => 0,
            Op::CondBr => usize::from(condition()? == 0),
            _ => {
                let value = condition()?;
                (1..targets.len())
                    .find(|&case| frame.operand(inst, case, lane).bits == value)
                    .unwrap_or(0)
            }
        }];
        match edges.iter_mut().find(|edge| edge.0 == target) {
            Some(edge) => edge.1 |= 1 << lane,
            None => edges.push((target, 1 << lane)),
        }
    }
    edges.into_iter().for_each(|(target, lanes)| frame.take_edge(target, lanes));
    Ok(())
}

impl<'m> Run<'_, 'm> {
    /// `frame` is the wave's innermost, taken off its stack. It goes back unless it has ended.
    pub(super) fn terminate(
        &mut self,
        wave: &mut Wave<'m>,
        mut frame: Frame<'m>,
        inst: Inst,
    ) -> Result<()> {
        if wave.stage.helpers != 0
            && matches!(frame.function[inst].op, Op::CondBr | Op::Switch | Op::Unreachable)
        {
            // A helper may lack a condition that only the live lanes need.
            let is_lost = |&lane: &usize| frame.operand(inst, 0, lane).get().is_none();
            let lost = set_bits(frame.active & wave.stage.helpers)
                .filter(is_lost)
                .fold(0, |all, lane| all | 1 << lane);
            wave.drop_lanes(&mut frame, lost);
        }
        match (
            frame.function[inst].op,
            frame.function.operands(inst).first(),
            wave.frames.last_mut(),
        ) {
            _ if frame.active == 0 => {}
            (Op::Unreachable, ..) => return Err(Fault::undefined("`unreachable` is reached")),
            (Op::Ret, Some(&value), Some(caller)) => {
                set_bits(frame.active).for_each(|lane| {
                    caller.set(caller.current().into(), lane, frame.get(value, lane))
                });
            }
            (Op::Ret, Some(&value), None) => {
                let (types, ty) = (&self.image.module.types, frame.function.result);
                let registers = |lane| (lane, to_registers(types, ty, frame.get(value, lane)));
                wave.stage.returned.extend(set_bits(frame.active).map(registers));
            }
            (Op::Ret, ..) => {}
            _ => branch(&mut frame, inst)?,
        }
        resume(wave, frame);
        Ok(())
    }

    /// Starts the call for the lanes that share the next callee. `None` once all have made it.
    pub(super) fn call(
        &mut self,
        wave: &mut Wave<'m>,
        caller: &mut Frame<'m>,
        inst: Inst,
        call: CallId,
    ) -> Result<Option<Frame<'m>>> {
        let remaining = caller.active & !caller.called;
        let Some(first) = set_bits(remaining).next() else {
            caller.called = 0;
            return Ok(None);
        };
        let target = caller.operand(inst, 0, first);
        let lanes = set_bits(remaining)
            .filter(|&lane| caller.operand(inst, 0, lane) == target)
            .fold(0, |lanes, lane| lanes | 1 << lane);
        caller.called |= lanes;
        let (module, arguments) = (self.image.module, &caller.function.operands(inst)[1..]);
        let fixed = caller.function.calls[call.index()].fixed_args.map(|it| it as usize);
        let (arguments, further) =
            arguments.split_at(fixed.unwrap_or(usize::MAX).min(arguments.len()));
        let types = arguments.iter().map(|&argument| module.value_type(caller.function, argument));
        let callee = self.image.function_at(target.need("the callee")?);
        let Some(callee) =
            callee.filter(|&id| types.eq(module[id].params.iter().map(|param| param.ty)))
        else {
            return Err(Fault::undefined("the callee is no function of the call's type"));
        };
        if wave.frames.len() >= MAX_CALL_DEPTH {
            return Err(Fault::unsupported(format!("calls more than {MAX_CALL_DEPTH} deep")));
        }
        let mut frame = self.frame(callee, wave, lanes)?;
        if fixed.is_some() {
            frame.further_arguments =
                self.pass_further(wave, caller, (inst, call), further.len(), lanes)?;
        }
        for (index, (&argument, param)) in arguments.iter().zip(&module[callee].params).enumerate()
        {
            let at_call =
                caller.function.calls[call.index()].args.get(index).and_then(|attrs| attrs.byval);
            let Some(copied) = param.attrs.byval.or(at_call) else {
                let (range, width) = (param.attrs.range, self.image.width(param.ty));
                let bounded = |&value| range.map_or(value, |range| within(range, value, width));
                for lane in set_bits(lanes) {
                    let value: Scalars = caller.get(argument, lane).iter().map(bounded).collect();
                    frame.set(Value::arg(index), lane, &value);
                }
                continue;
            };
            let (size, space) = (
                module.types.alloc_size(copied),
                param.ty.addr_space().unwrap_or(AddrSpace::PRIVATE),
            );
            let copy = allocate(&mut wave.private, lanes, size, param.ty)?;
            for lane in set_bits(lanes) {
                let mut item = self.item(wave, lane);
                let original = Address::new(caller.operand(inst, index + 1, lane), space, 1)?;
                self.spaces.read(
                    self.image,
                    &mut item,
                    original,
                    size as usize,
                    &mut self.buffer,
                )?;
                self.spaces.write(
                    self.image,
                    &mut item,
                    Address::new(copy, space, 1)?,
                    &self.buffer,
                )?;
                frame.set(Value::arg(index), lane, &[copy]);
            }
        }
        Ok(Some(frame))
    }

    /// Lays out the last `count` arguments of a variadic call, each at a multiple of four bytes.
    fn pass_further(
        &mut self,
        wave: &mut Wave<'m>,
        caller: &Frame<'m>,
        (inst, call): (Inst, CallId),
        count: usize,
        lanes: u64,
    ) -> Result<Scalar> {
        let (module, operands) = (self.image.module, caller.function.operands(inst));
        let (mut places, mut size) = (Vec::new(), 0);
        for (index, &operand) in operands.iter().enumerate().skip(operands.len() - count) {
            let attrs = caller.function.calls[call.index()].args.get(index - 1);
            let (own, pointee) = (
                module.value_type(caller.function, operand),
                attrs.and_then(|it| it.byval.or(it.byref)),
            );
            places.push((index, own, pointee, size));
            size += module.types.alloc_size(pointee.unwrap_or(own)).next_multiple_of(4);
        }
        let area = allocate(&mut wave.private, lanes, size, Type::FLAT_PTR)?;
        for lane in set_bits(lanes) {
            let mut item = self.item(wave, lane);
            for &(index, ty, pointee, offset) in &places {
                if let Some(pointee) = pointee {
                    let from = Address::new(
                        caller.operand(inst, index, lane),
                        ty.addr_space().unwrap_or_default(),
                        1,
                    )?;
                    let bytes = module.types.alloc_size(pointee) as usize;
                    self.spaces.read(self.image, &mut item, from, bytes, &mut self.buffer)?;
                } else {
                    self.image
                        .layout(ty)?
                        .pack(caller.get(operands[index], lane), &mut self.buffer);
                }
                let to = Scalar::known(area.need("the arguments")? + u128::from(offset));
                self.spaces.write(
                    self.image,
                    &mut item,
                    Address::new(to, AddrSpace::FLAT, 1)?,
                    &self.buffer,
                )?;
            }
        }
        Ok(area)
    }
}

/// Ends the active lanes' variables that are younger than the saved stack. Other lanes keep theirs.
pub fn free_since(private: &mut Vec<Vec<Bytes>>, frame: &Frame, restore: Inst) -> Result<()> {
    let mut oldest = usize::MAX;
    for lane in set_bits(frame.active) {
        let saved = frame.operand(restore, 0, lane).need("the saved stack")? as u32;
        let first = ((saved / object_address(0) as u32) as usize).saturating_sub(1);
        let own = private.iter_mut().skip(first).filter_map(|it| it.get_mut(lane));
        own.for_each(|bytes| *bytes = Bytes::default());
        oldest = oldest.min(first);
    }
    let is_dead = |object: &Vec<Bytes>| object.iter().all(|it| it.data.is_empty());
    while private.len() > oldest && private.last().is_some_and(is_dead) {
        private.pop();
    }
    Ok(())
}
