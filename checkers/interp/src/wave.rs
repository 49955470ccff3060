//! A wave's call stack, and how its lanes move through a function.

use std::collections::BTreeMap;
use std::rc::Rc;

use wavec_device::alu::Mode;
use wavec_device::memory::Bytes;
use wavec_device::set_bits;
use wavec_ir::{Block, Function, Inst, Value};

use crate::plan::Plan;
use crate::value::{Scalar, Scalars};

/// One call in progress, for some of a wave's lanes.
pub struct Frame<'m> {
    pub function: &'m Function,
    pub plan: Rc<Plan>,
    /// How many lanes have room for values.
    pub lanes: usize,
    values: Vec<Scalar>,
    pub block: Block,
    /// The index in `block` of the next instruction.
    pub next: usize,
    pub active: u64,
    /// The lanes that wait for their turn, by place in the order of blocks.
    waiting: BTreeMap<u32, (Block, u64)>,
    /// The active lanes that have made the current call already, to another callee.
    pub called: u64,
    /// How many private objects the wave had on entry.
    pub stack_mark: usize,
}

impl<'m> Frame<'m> {
    pub fn new(
        function: &'m Function,
        plan: Rc<Plan>,
        lanes: usize,
        active: u64,
        stack_mark: usize,
    ) -> Self {
        let values = vec![Scalar::POISON; plan.scalars_per_lane * lanes];
        Self {
            function,
            plan,
            lanes,
            values,
            block: Block::ENTRY,
            next: 0,
            active,
            waiting: BTreeMap::new(),
            called: 0,
            stack_mark,
        }
    }

    pub fn current(&self) -> Inst {
        self.function.insts(self.block)[self.next]
    }

    #[inline]
    pub fn get(&self, value: Value, lane: usize) -> &[Scalar] {
        match value.as_const() {
            Some(constant) => &self.plan.constants[&constant],
            None => {
                let slot = self.plan.slot(value);
                &self.values[slot.start * self.lanes + lane * slot.count..][..slot.count]
            }
        }
    }

    /// The first scalar of an instruction's operand.
    #[inline]
    pub fn operand(&self, inst: Inst, index: usize, lane: usize) -> Scalar {
        let scalars = self.function.operands(inst).get(index).map(|&value| self.get(value, lane));
        scalars.and_then(<[Scalar]>::first).copied().unwrap_or(Scalar::POISON)
    }

    #[inline]
    pub fn set(&mut self, value: Value, lane: usize, scalars: &[Scalar]) {
        let slot = self.plan.slot(value);
        let place = &mut self.values[slot.start * self.lanes + lane * slot.count..][..slot.count];
        place.iter_mut().zip(scalars).for_each(|(old, new)| *old = *new);
    }

    /// Sends `lanes` from the current block to `to`, through its phis.
    pub fn take_edge(&mut self, to: Block, lanes: u64) {
        let function = self.function;
        let moves: Vec<_> = function
            .phis(to)
            .iter()
            .filter_map(|&phi| Some((phi, function.incoming_from(phi, self.block)?)))
            .collect();
        let mut incoming: Vec<Scalars> = Vec::new();
        for lane in set_bits(lanes) {
            incoming
                .extend(moves.iter().map(|&(_, value)| Scalars::from_slice(self.get(value, lane))));
            moves
                .iter()
                .zip(incoming.drain(..))
                .for_each(|(&(phi, _), scalars)| self.set(phi.into(), lane, &scalars));
        }
        self.waiting.entry(self.plan.waiting_place(self.block, to)).or_insert((to, 0)).1 |= lanes;
    }

    pub fn has_waiting_lanes(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Moves on to the earliest block at which lanes wait. False if there is none.
    pub fn resume(&mut self) -> bool {
        let Some((_, (block, lanes))) = self.waiting.pop_first() else { return false };
        (self.block, self.active, self.next) = (block, lanes, self.function.phis(block).len());
        true
    }
}

pub struct Wave<'m> {
    pub index: u32,
    /// The lanes that have a work-item.
    pub present: u64,
    /// Empty once the wave has ended.
    pub frames: Vec<Frame<'m>>,
    /// Each live `alloca`, with each lane's bytes.
    pub private: Vec<Vec<Bytes>>,
    pub mode: Mode,
    pub barrier_signals: u32,
    pub at_barrier: bool,
}
