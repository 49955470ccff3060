//! Waiting without a mask for each block, where lanes wait for many blocks at once.
//!
//! A mask for each would take a register, and a phi at every join: their product is quadratic. So
//! a *crowded* block is in no list. A lane on its way there writes the block's number, its ticket,
//! in one linear VGPR, which is zero in every lane that runs. The wave stops at each crowded block
//! that an earlier edge leads to, whichever path it took, and calls the lanes with that ticket.
//! That edge's source descends from the block's parent, and so does every block between the two:
//! the wave has run all that dominates the block.

use std::collections::BTreeSet;

use wavec_dag::{self as dag, Cfg, Exit};
use wavec_mir::{BlockId, Def, Inst, Operand, OperandKind, RegClass};
use wavec_target::{Bank, Form, Opcode, op};

use super::waiting::Stop;
use super::{Lineariser, Phi, PhiKind};

/// How many blocks and loops may have masks in a list at once.
const MOST_MASKS: usize = 24;

pub(super) const TICKETS: RegClass = RegClass { linear_vgpr: true, ..RegClass::V1 };

/// Whether each block is crowded. It follows the waits of all paths at once, so no list is longer.
pub(super) fn find_crowded(
    cfg: &Cfg,
    divergent: &[bool],
    exits: &[Vec<dag::BlockId>],
) -> Vec<bool> {
    let mut crowded = vec![false; cfg.blocks.len()];
    if cfg.blocks.len() <= MOST_MASKS {
        return crowded;
    }
    let (mut waiting, mut with_masks) = (BTreeSet::new(), Vec::new());
    for block in cfg.ids() {
        while waiting.first().is_some_and(|&first| first <= Stop::at(block)) {
            waiting.pop_first();
        }
        with_masks.retain(|&target| target > block);
        let inner = cfg.block(block).inner_loop.map(|index| index as usize);
        if let Some(index) = inner.filter(|&it| divergent[it] && cfg.loops[it].header == block) {
            waiting.insert(Stop::after(cfg.loops[index].latch));
            with_masks.extend(exits[index].iter().filter(|&&exit| waiting.insert(Stop::at(exit))));
        }
        let exit = cfg.block(block).exit;
        for target in exit.successors().filter(|&target| target > block) {
            let waits = waiting.first().is_some_and(|&first| first < Stop::at(target))
                || matches!(exit, Exit::Branch { not_taken, divergent: true, .. } if not_taken == target);
            if waits && waiting.insert(Stop::at(target)) {
                with_masks.push(target);
            }
        }
        if with_masks.len() + cfg.loop_depth(block) as usize > MOST_MASKS {
            with_masks.drain(..).for_each(|target| crowded[target.index()] = true);
        }
    }
    crowded
}

impl Lineariser<'_> {
    /// A block that rejoins needs no ticket: its lanes are its parent's.
    pub(super) fn takes_tickets(&self, block: dag::BlockId) -> bool {
        self.shape.crowded[block.index()] && !self.shape.rejoins[block.index()]
    }

    /// Clears the tickets on entry, and moves into VGPRs what would travel in lists to crowded blocks.
    pub(super) fn prepare_crowded_blocks(&mut self) {
        for block in self.cfg.ids() {
            if !self.shape.crowded[block.index()] {
                continue;
            }
            let mut phis = std::mem::take(&mut self.selected[block.index()].phis);
            let mut read_back = Vec::new();
            for phi in phis.iter_mut().filter(|phi| phi.kind != PhiKind::Vector) {
                self.carry_in_vgprs(phi, &mut read_back);
            }
            self.selected[block.index()].insts.splice(0..0, read_back);
            self.selected[block.index()].phis = phis;
            if self.takes_tickets(block) && self.tickets.is_none() {
                let tickets = self.function.new_def(TICKETS);
                let clear = Inst::new(op::P_PARALLELCOPY, &[tickets], &[Operand::c32(0)]);
                let entry = &mut self.selected[dag::BlockId::ENTRY.index()].insts;
                let start = entry.iter().take_while(|inst| inst.opcode == op::P_STARTPGM).count();
                entry.insert(start, clear);
                self.tickets = Some(tickets.operand());
            }
        }
    }

    /// Makes a scalar or mask phi a vector one. `read_back` gets what defines its old result.
    fn carry_in_vgprs(&mut self, phi: &mut Phi, read_back: &mut Vec<Inst>) {
        let is_mask = phi.kind == PhiKind::Mask;
        let bytes = if is_mask { 4 } else { phi.def.bytes.into() };
        let (class, [zero, one]) = (RegClass::new(Bank::Vector, bytes), [0, 1].map(Operand::c32));
        for (from, value) in &mut phi.incoming {
            *value = match value.constant() {
                _ if value.kind == OperandKind::Undef => Operand::undef(bytes),
                Some(bits) if is_mask => Operand::c32((bits != 0).into()),
                _ => {
                    let copy = self.function.new_def(class);
                    self.selected[from.index()].insts.push(match is_mask {
                        true => Inst::new(op::V_CNDMASK_B32, &[copy], &[zero, one, *value]),
                        false => Inst::new(op::P_PARALLELCOPY, &[copy], &[*value]),
                    });
                    copy.operand()
                }
            };
        }
        let (result, carried) = (phi.def, self.function.new_def(class));
        (phi.def, phi.kind) = (carried, PhiKind::Vector);
        if is_mask {
            return read_back.push(Inst::new(
                op::V_CMP_NE_U32,
                &[result],
                &[zero, carried.operand()],
            ));
        }
        let mut whole = Inst::new(op::P_CREATE_VECTOR, &[result], &[]);
        for offset in (0..bytes).step_by(4) {
            let (dword, source) =
                (self.function.new_def(RegClass::S1), carried.operand().slice(offset, 4));
            read_back.push(Inst::new(op::V_READFIRSTLANE_B32, &[dword], &[source]));
            whole.srcs.push(dword.operand());
        }
        read_back.push(whole);
    }

    /// Gives the active lanes at the end of `at` their ticket for `target`, if it takes one.
    pub(super) fn hand_out_tickets(&mut self, at: BlockId, target: dag::BlockId) {
        if self.takes_tickets(target) {
            self.change_tickets(at, op::V_OR_B32, target.0);
        }
    }

    /// Makes the lanes that wait for `block` the active ones, and takes their tickets.
    pub(super) fn call_tickets(&mut self, at: BlockId, block: dag::BlockId) {
        let Some(tickets) = self.tickets else { return self.fail("no lane has a ticket") };
        let (masks, number) = (self.masks, self.function.new_def(RegClass::S1));
        self.push(at, op::S_MOV_B32, &[number], &[Operand::c32(block.0)]);
        self.push(at, masks.mov, &[masks.exec_def()], &[masks.constant(true)]);
        let lanes = self.mask(at, op::V_CMP_EQ_U32, &[number.operand(), tickets]);
        self.push(at, masks.mov, &[masks.exec_def()], &[lanes]);
        self.change_tickets(at, op::V_AND_B32, 0);
    }

    fn change_tickets(&mut self, at: BlockId, opcode: Opcode, bits: u32) {
        let Some(old) = self.tickets else { return self.fail("no lane has a ticket") };
        // The tie keeps the tickets of the inactive lanes.
        let new: Def = self.function.new_def(TICKETS).tie_to(1);
        let inst =
            Inst { form: Form::E32, ..Inst::new(opcode, &[new], &[Operand::c32(bits), old]) };
        let block = self.function.block_mut(at);
        wavec_mir::make_room(&mut block.insts, 2);
        block.insts.insert(block.end_of_body(), inst);
        self.tickets = Some(new.operand());
    }
}
