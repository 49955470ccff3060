//! A wave's call stack, and how its lanes move through a function.

use std::collections::BTreeMap;
use std::rc::Rc;

use wavec_device::alu::Mode;
use wavec_device::lanes::whole_quads;
use wavec_device::memory::{Bits, Bytes};
use wavec_device::shader::WaveExports;
use wavec_device::{low_mask, set_bits};
use wavec_ir::{Block, Function, Inst, ParamFlags, Value};

use crate::lane_modes::Reach;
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
    /// Where a variadic function's are.
    pub further_arguments: Scalar,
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
            further_arguments: Scalar::POISON,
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
        // Where the wave moves as one, a phi of a whole-wave section moves in its inactive lanes too.
        let place = self.plan.waiting_place(self.block, to);
        let is_as_one = lanes == self.active && !self.waiting.contains_key(&place);
        let moved: Vec<_> = moves
            .iter()
            .map(|&(phi, _)| if is_as_one { self.reached(phi) } else { lanes })
            .collect();
        let mut incoming: Vec<Scalars> = Vec::new();
        for lane in set_bits(moved.iter().fold(0, |all, lanes| all | lanes)) {
            incoming
                .extend(moves.iter().map(|&(_, value)| Scalars::from_slice(self.get(value, lane))));
            for ((&(phi, _), scalars), moved) in moves.iter().zip(incoming.drain(..)).zip(&moved) {
                if moved >> lane & 1 != 0 {
                    self.set(phi.into(), lane, &scalars);
                }
            }
        }
        self.waiting.entry(place).or_insert((to, 0)).1 |= lanes;
    }

    /// The lanes in which `inst` runs.
    #[inline]
    pub fn reached(&self, inst: Inst) -> u64 {
        match self.plan.modes.reach(inst) {
            Reach::Active => self.active,
            Reach::Quads => whole_quads(self.active),
            Reach::Wave => low_mask(self.lanes as u32),
        }
    }

    /// Makes poison of the values that a compiler need not keep for `lanes`, which have ended.
    pub fn forget(&mut self, lanes: u64) {
        let function = self.function;
        let arguments = (0..function.params.len())
            .filter(|&index| !function.params[index].attrs.flags.contains(ParamFlags::INREG));
        let results =
            function.all_insts().filter(|&inst| self.plan.modes.reach(inst) == Reach::Active);
        for value in arguments.map(Value::arg).chain(results.map(Value::from)) {
            let slot = self.plan.slot(value);
            for lane in set_bits(lanes) {
                self.values[slot.start * self.lanes + lane * slot.count..][..slot.count]
                    .fill(Scalar::POISON);
            }
        }
    }

    /// Ends every lane, the waiting ones too.
    pub fn abandon(&mut self) {
        self.active = 0;
        self.waiting.clear();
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

#[derive(Default)]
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
    pub stage: Stage,
}

/// What only a shader's wave has.
#[derive(Default)]
pub struct Stage {
    /// The lanes that have no effect: those without a pixel, and those that were demoted or killed.
    pub helpers: u64,
    /// The lanes that had a pixel at the start.
    pub covered: u64,
    /// The lanes that have ended early. A compiler may let them run on as helpers.
    pub dropped: u64,
    /// The attributes, as they lie in LDS.
    pub parameters: Bytes,
    pub sent: WaveExports,
    /// The SGPRs and VGPRs of each lane that has returned.
    pub returned: BTreeMap<usize, [Vec<Bits>; 2]>,
}
