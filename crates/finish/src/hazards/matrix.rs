//! The wait states that MFMA and dot products need on CDNA. An MFMA runs for a number of *passes*,
//! and nothing interlocks its registers meanwhile.

use std::ops::Range;

use wavec_mir::Inst;
use wavec_target::{Flags, Matrix, Opcode, Subtarget, Unit, op};

use super::wait_states::Trigger;
use crate::registers::{overlap, read_by, reads, writes};

/// The part of the matrix core that an MFMA runs on.
#[derive(Clone, Copy, PartialEq)]
enum Core {
    /// Narrow inputs; on gfx90a, floats too.
    Xdl,
    Single,
    Double,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Mfma {
    opcode: Opcode,
    core: Core,
    passes: u8,
}

impl Mfma {
    fn of(inst: &Inst, subtarget: &Subtarget) -> Self {
        let info = inst.opcode.info();
        let Matrix { cbsz, blgp, .. } = Matrix::unpack(inst.mods.control);
        let has_formats = info.srcs()[0].bytes(subtarget) == 32;
        let (core, passes) = match () {
            _ if info.has(Flags::DOUBLE) => (Core::Double, info.passes),
            // gfx90a runs even the newer shapes at the older rate.
            _ if !subtarget.has_cdna3_matrix_core() && info.passes > 2 => {
                (Core::Xdl, if info.has(Flags::LARGE_TILE) { 16 } else { 8 })
            }
            _ if info.has(Flags::SINGLE_MATRIX) && subtarget.has_cdna3_matrix_core() => {
                (Core::Single, info.passes)
            }
            // Without an eight-bit input it takes half as long.
            _ if has_formats && cbsz >= 2 && blgp >= 2 => (Core::Xdl, info.passes / 2),
            _ => (Core::Xdl, info.passes),
        };
        Self { opcode: inst.opcode, core, passes }
    }

    pub fn reach(self) -> u8 {
        if self.core == Core::Double { 19 } else { self.passes + 4 }
    }

    /// Until anything but an accumulator input may touch the result.
    fn latency(self, subtarget: &Subtarget) -> u8 {
        let is_slower = subtarget.has_slower_matrix_results();
        match (self.core, self.passes) {
            (Core::Double, 4) => 6,
            (Core::Double, _) => {
                if is_slower {
                    19
                } else {
                    11
                }
            }
            (Core::Single, passes) => passes + 2,
            (Core::Xdl, passes) => passes + 3 + u8::from(is_slower && passes != 2),
        }
    }

    /// Until `next` may accumulate onto registers that overlap the result.
    fn accumulation(self, next: Self, is_same_tuple: bool, subtarget: &Subtarget) -> u8 {
        let (is_cdna3, is_slower) =
            (subtarget.has_cdna3_matrix_core(), subtarget.has_slower_matrix_results());
        let is_small_double = |mfma: Self| (mfma.core, mfma.passes) == (Core::Double, 4);
        // Only a chain of like instructions passes its sum along inside the matrix core.
        let is_chain = is_same_tuple
            && (self.core, self.passes) == (next.core, next.passes)
            && (self.opcode == next.opcode || !subtarget.chains_only_equal_mfmas());
        match (self.core, next.core) {
            _ if is_chain && is_small_double(self) => 4,
            _ if is_chain => 2 * u8::from(is_cdna3 && self.passes == 2),
            (Core::Double, Core::Xdl) => 0,
            (Core::Double, _) if self.passes == 4 => 4,
            (Core::Double, _) => {
                if is_slower {
                    17
                } else {
                    9
                }
            }
            (Core::Single, _) => self.passes,
            (Core::Xdl, core) if is_cdna3 => {
                self.passes + 1 + u8::from(is_slower && (self.passes != 2 || core == Core::Xdl))
            }
            (Core::Xdl, core) => self.passes + u8::from(core == Core::Double),
        }
    }
}

/// The source that an MFMA adds to.
fn accumulator(inst: &Inst) -> usize {
    inst.opcode.info().tied.map_or(2, usize::from)
}

pub fn triggers(inst: &Inst, subtarget: &Subtarget, mut add: impl FnMut(Trigger, Range<usize>)) {
    let mfma = Mfma::of(inst, subtarget);
    writes(inst).for_each(|result| add(Trigger::MatrixWrites(mfma), result));
    // An accumulator in the result's own registers is covered by the result.
    let addend = inst
        .srcs
        .get(accumulator(inst))
        .map(read_by)
        .filter(|addend| !writes(inst).any(|result| result == *addend));
    if let Some(addend) = addend.filter(|_| mfma.core == Core::Xdl) {
        add(Trigger::MatrixAccumulates(mfma), addend);
    }
}

/// The wait states that must lie between a trigger on `registers`, `age` ago, and `inst`.
pub fn distance(
    trigger: Trigger,
    registers: &Range<usize>,
    age: u8,
    inst: &Inst,
    subtarget: &Subtarget,
) -> u8 {
    let info = inst.opcode.info();
    let is_memory = matches!(info.unit, Unit::Vmem | Unit::Lds | Unit::Export);
    let is_read = || reads(inst).any(|range| overlap(&range, registers));
    let is_written = || writes(inst).any(|range| overlap(&range, registers));
    let reading =
        || inst.srcs.iter().map(read_by).enumerate().filter(|(_, range)| overlap(range, registers));
    match trigger {
        // A chain of one dot product may pass its sum along.
        Trigger::Dot(opcode) if opcode == inst.opcode => {
            3 * u8::from(reading().any(|(index, _)| index != 2))
        }
        Trigger::Dot(_) => 3 * u8::from(is_read() || is_written()),
        Trigger::MatrixWrites(mfma) if info.unit == Unit::Matrix => {
            let needs = reading().map(|(index, range)| match index == accumulator(inst) {
                true => {
                    mfma.accumulation(Mfma::of(inst, subtarget), range == *registers, subtarget)
                }
                false => mfma.latency(subtarget),
            });
            needs.max().unwrap_or(0)
        }
        Trigger::MatrixWrites(Mfma { core: Core::Double, passes, .. })
            if is_memory && is_read() =>
        {
            if passes == 4 {
                9
            } else {
                18
            }
        }
        Trigger::MatrixWrites(mfma) if is_read() || is_written() => mfma.latency(subtarget),
        // A double MFMA delays `v_fma_f64`, and on gfx90a hides a VALU result from a store.
        Trigger::MatrixWrites(Mfma { core: Core::Double, .. })
            if matches!(inst.opcode, op::V_FMA_F64 | op::V_FMAC_F64) =>
        {
            2
        }
        Trigger::MatrixWrites(Mfma { core: Core::Double, .. }) => {
            u8::from(age == 0 && info.unit == Unit::Vmem && !subtarget.has_cdna3_matrix_core())
        }
        Trigger::MatrixAccumulates(mfma) if info.unit != Unit::Matrix && is_written() => {
            mfma.passes - 1
        }
        _ => 0,
    }
}
