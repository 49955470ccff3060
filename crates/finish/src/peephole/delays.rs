//! Adds `s_delay_alu` before an ALU instruction whose sources are still in a pipeline, so that the
//! hardware runs another wave and does not stall. The hints never affect results, so the model
//! simply follows the blocks in their order.

use wavec_mir::{Function, Inst};
use wavec_target::{Flags, Form, PhysReg, Subtarget, Unit, op};

use crate::edits::Edits;
use crate::registers::{is_vector, reads, writes};

/// How many instructions of each pipeline back a hint can name, and the first of its codes.
const VALU: (u32, u16) = (4, 1);
const TRANS: (u32, u16) = (3, 5);
const SALU: (u32, u16) = (3, 9);
/// The most instructions between the two that one hint serves.
const MAX_SKIP: usize = 5;

/// The latest write of a register.
#[derive(Clone, Copy, Default)]
struct Write {
    /// The cycle at which its value is there.
    ready: u32,
    /// Its number among the instructions of its pipeline.
    number: u16,
    pipeline: Pipeline,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Pipeline {
    #[default]
    Valu,
    Trans,
    Salu,
}

struct Model {
    subtarget: Subtarget,
    cycle: u32,
    issued: [u16; 3],
    /// The cycle until which vector writes are known to have finished.
    drained: u32,
    writes: [Write; PhysReg::DWORDS],
}

pub fn run(function: &mut Function) {
    let subtarget = function.subtarget;
    if !subtarget.has_delay_alu() {
        return;
    }
    let writes = [Write::default(); PhysReg::DWORDS];
    let mut model = Model { subtarget, cycle: 0, issued: [0; 3], drained: 0, writes };
    let mut edits = Edits::default();
    for block in &mut function.blocks {
        // The hint that still has room, as the number of instructions since it.
        let mut since_hint = None;
        let mut index = 0;
        while index < block.insts.len() {
            let end = block
                .insts
                .len()
                .min(index + 1 + usize::from(block.insts[index].form == Form::DualX));
            let [first, second] = model.issue(&block.insts[index..end]);
            match (since_hint.filter(|&skip| skip <= MAX_SKIP && second == 0), edits.last_mut()) {
                _ if first == 0 => {}
                (Some(skip), Some((_, hint))) => {
                    hint.mods.imm |= (skip as u16) << 4 | first << 7;
                    since_hint = None;
                }
                _ => {
                    let hint = Inst::with_imm(op::S_DELAY_ALU, first | second << 7);
                    edits.insert(index, Inst { loc: block.insts[index].loc, ..hint });
                    since_hint = (second == 0).then_some(0);
                }
            }
            let is_opaque = block.insts[index].opcode == op::P_INLINE_ASM;
            since_hint = since_hint.filter(|_| !is_opaque).map(|count| count + 1);
            index = end;
        }
        edits.apply(&mut block.insts);
    }
}

impl Model {
    /// Issues one instruction or pair, and gives the codes of up to two delays that it needs.
    fn issue(&mut self, insts: &[Inst]) -> [u16; 2] {
        let info = insts[0].opcode.info();
        let (pipeline, latency) = match info.unit {
            Unit::Salu => (
                Pipeline::Salu,
                if info.srcs().iter().any(|source| source.ty.is_float()) { 4 } else { 2 },
            ),
            Unit::Valu | Unit::Trans if info.has(Flags::DOUBLE) => (Pipeline::Valu, 38),
            Unit::Trans => (Pipeline::Trans, 10),
            Unit::Valu | Unit::Matrix => (Pipeline::Valu, 5),
            unit => {
                // These wait for the vector ALU by themselves.
                let drains = matches!(unit, Unit::Vmem | Unit::Lds | Unit::Export)
                    || insts[0].opcode == op::S_WAITCNT_DEPCTR && insts[0].mods.imm >> 12 == 0;
                self.cycle = 1 + if drains { self.cycle.max(self.drained) } else { self.cycle };
                return [0; 2];
            }
        };
        let codes = self.await_sources(insts, pipeline);
        self.issued[pipeline as usize] = self.issued[pipeline as usize].wrapping_add(1);
        let write =
            Write { ready: self.cycle + latency, number: self.issued[pipeline as usize], pipeline };
        insts.iter().flat_map(writes).for_each(|range| self.writes[range].fill(write));
        if pipeline != Pipeline::Salu {
            self.drained = self.drained.max(write.ready);
        }
        // A vector instruction of a wave64 issues twice.
        self.cycle += 1 + u32::from(pipeline != Pipeline::Salu && self.subtarget.is_wave64());
        codes
    }

    fn await_sources(&mut self, insts: &[Inst], reader: Pipeline) -> [u16; 2] {
        // For each pipeline: how many instructions back the nearest source is, or for the scalar
        // one how many cycles it is away.
        let (mut distances, mut ready) = ([0u32; 3], self.cycle);
        for range in insts.iter().flat_map(reads) {
            // The scalar unit's interlocks need no help.
            if reader == Pipeline::Salu && !is_vector(&range) {
                continue;
            }
            for write in self.writes[range].iter().filter(|write| write.ready > self.cycle) {
                let slot = write.pipeline as usize;
                let back = u32::from(self.issued[slot].wrapping_sub(write.number)) + 1;
                distances[slot] = match write.pipeline {
                    Pipeline::Salu => distances[slot].max(write.ready - self.cycle),
                    _ if distances[slot] == 0 => back,
                    _ => distances[slot].min(back),
                };
                ready = ready.max(write.ready);
            }
        }
        self.cycle = ready;
        let named = distances
            .into_iter()
            .zip([VALU, TRANS, SALU])
            .filter(|(distance, (reach, _))| (1..=*reach).contains(distance));
        let mut codes = named.map(|(distance, (_, first))| first + distance as u16 - 1);
        [(); 2].map(|()| codes.next().unwrap_or(0))
    }
}
