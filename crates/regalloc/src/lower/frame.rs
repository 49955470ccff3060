//! The prologue and epilogue.
//!
//! A callable function's frame starts at the stack pointer that it is entered with: its own objects,
//! then spill slots, then saved registers. A function that moves the stack pointer keeps that start
//! in the frame pointer; any other uses the stack pointer in its place. Saved SGPRs go to lanes, and
//! VGPRs that are written regardless of exec are saved for the whole wave.

use wavec_mir::*;
use wavec_target::abi::{FRAME_POINTER, STACK_ALIGNMENT, STACK_POINTER};
use wavec_target::{PhysReg, op};

use super::spills::Direction;
use super::{Emitter, reg};
use crate::Error;
use crate::budget::Budget;
use crate::convention::{kept_by_callees, kept_for_caller};
use crate::regset::RegSet;

pub struct Frame {
    is_callable: bool,
    moves_stack: bool,
    saved_scalars: Vec<PhysReg>,
    saved_vectors: Vec<PhysReg>,
    linear_vgprs: RegSet,
}

impl Frame {
    pub fn new(function: &Function, budget: &Budget, touched: &[RegSet; 4]) -> Self {
        let is_callable = function.kind == FunctionKind::Callable;
        let moves_stack = budget.traits.has_calls
            || budget.follows_convention
                && touched[File::Scalar as usize].contains(STACK_POINTER.index());
        let saved = |file: File| {
            let written = touched[file as usize] | !kept_by_callees(budget.conventions, file);
            let written = written & kept_for_caller(budget.conventions, file);
            written
                .iter()
                .filter(move |_| is_callable)
                .map(move |index| PhysReg::new(file.bank(), index))
        };
        Frame {
            is_callable,
            moves_stack,
            // Assembly may clobber numbers that name no register.
            saved_scalars: saved(File::Scalar)
                .filter(|it| {
                    it.index() < function.subtarget.addressable_sgprs()
                        || function.subtarget.has_flat_scratch_sgprs()
                })
                .chain((is_callable && moves_stack).then_some(FRAME_POINTER))
                .collect(),
            // The convention keeps no separate accumulator register.
            saved_vectors: saved(File::Vector)
                .chain(
                    saved(File::Accumulator)
                        .filter(|_| function.subtarget.has_general_accumulators()),
                )
                .collect(),
            linear_vgprs: touched[File::LinearVector as usize],
        }
    }

    /// How many lanes the saved SGPRs take.
    pub fn lanes(&self) -> u32 {
        self.saved_scalars.len() as u32
    }

    /// The register that holds the frame's address in the body; none if that is zero.
    pub fn base(&self) -> Option<PhysReg> {
        self.is_callable.then_some(if self.moves_stack { FRAME_POINTER } else { STACK_POINTER })
    }

    /// Adds the prologue and the epilogues, and settles the frame's size.
    pub(super) fn finish(
        &self,
        function: &mut Function,
        emitter: &mut Emitter,
        first_lane: u32,
    ) -> Result<(), Error> {
        if !self.is_callable && !self.moves_stack {
            return Ok(());
        }
        let linear =
            self.linear_vgprs.iter().map(|index| PhysReg::vgpr(emitter.linear_base + index));
        let whole_wave: Vec<_> =
            linear.chain(emitter.lane_vgprs.iter().copied()).filter(|_| self.is_callable).collect();
        let first_byte = function.frame_bytes.next_multiple_of(4);
        let saved_bytes = 4 * (whole_wave.len() + self.saved_vectors.len()) as u32;
        function.frame_bytes = (first_byte + saved_bytes).next_multiple_of(STACK_ALIGNMENT);
        let stack = [(STACK_POINTER, 4)];
        let size = Operand::c32(function.frame_bytes << function.subtarget.stack_scale_log2());

        self.transfer_vectors(emitter, Direction::Store, &whole_wave, first_byte)?;
        self.transfer_scalars(emitter, Direction::Store, first_lane);
        if !self.is_callable {
            emitter.emit(op::S_MOV_B32, &stack, &[size]);
        } else if self.moves_stack {
            emitter.emit(op::S_MOV_B32, &[(FRAME_POINTER, 4)], &[reg(STACK_POINTER, 4)]);
            emitter.emit(op::S_ADD_U32, &stack, &[reg(STACK_POINTER, 4), size]);
        } else {
            let sources =
                function.blocks.iter_mut().flat_map(|it| &mut it.insts).flat_map(|it| &mut it.srcs);
            sources
                .filter(|it| it.register() == Some(FRAME_POINTER))
                .for_each(|it| it.reg = STACK_POINTER);
        }
        let entry = &mut function.blocks[0].insts;
        let start = entry.iter().take_while(|inst| inst.opcode == op::P_STARTPGM).count();
        entry.splice(start..start, emitter.out.drain(..));

        for block in &mut function.blocks {
            let Some(ret) = block.insts.pop_if(|inst| inst.opcode == op::P_RETURN) else {
                continue;
            };
            (emitter.loc, emitter.held_address) = (ret.loc, None);
            if self.moves_stack {
                emitter.emit(op::S_MOV_B32, &stack, &[reg(FRAME_POINTER, 4)]);
            }
            self.transfer_scalars(emitter, Direction::Load, first_lane);
            self.transfer_vectors(emitter, Direction::Load, &whole_wave, first_byte)?;
            block.insts.extend(emitter.out.drain(..).chain([ret]));
        }
        Ok(())
    }

    fn transfer_scalars(&self, emitter: &mut Emitter, direction: Direction, first_lane: u32) {
        for (&value, lane) in self.saved_scalars.iter().zip(first_lane..) {
            emitter.access_lane(direction, value, lane);
        }
    }

    fn transfer_vectors(
        &self,
        emitter: &mut Emitter,
        direction: Direction,
        whole_wave: &[PhysReg],
        first_byte: u32,
    ) -> Result<(), Error> {
        let mut offsets = (first_byte..).step_by(4);
        let mut transfer = |emitter: &mut Emitter, values: &[PhysReg]| {
            let mut places = values.iter().zip(offsets.by_ref());
            places.try_for_each(|(&value, offset)| {
                emitter.access_frame(direction, value, 1, Some(STACK_POINTER), offset)
            })
        };
        transfer(emitter, &self.saved_vectors)?;
        if !whole_wave.is_empty() {
            // VCC carries nothing into or out of a call.
            let saved = (PhysReg::VCC, emitter.subtarget.mask_bytes());
            let enable_all = emitter.for_mask([op::S_OR_SAVEEXEC_B32, op::S_OR_SAVEEXEC_B64]);
            emitter.emit(enable_all, &[saved], &[emitter.all_lanes()]);
            transfer(emitter, whole_wave)?;
            emitter.set_exec(reg(saved.0, saved.1));
        }
        Ok(())
    }
}
