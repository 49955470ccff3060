//! Stale reads of an SGPR that the VALU has read before.
//!
//! Trigger: a VALU reads an SGPR, and an ALU instruction later writes it. On gfx11 in wave64 the
//! read must be as a lane mask; on gfx12 any read of either register of a pair counts, for good.
//! Victim: on gfx12, an ALU instruction that reads the new value, unless a VALU wrote it and the
//! SALU reads it. On gfx11 any reader, because LLVM lets none go without the wait.
//! Remedy: `sa_sdst(0)`, `va_sdst(0)` or `va_vcc(0)`, by who wrote what.

use std::ops::Range;

use wavec_mir::{Function, FunctionKind, Inst};
use wavec_target::{Flags, Format, PhysReg, Type, Unit, op};

use super::{Family, Remedies, SA_SDST, VA_SDST, VA_VCC, leaves_function, waits_for};
use crate::dataflow;
use crate::registers::{VCC, read_by, reads, writes};

/// A bit for each scalar register. M0, exec and the null register are safe.
type Set = u128;
const EXPOSABLE: Set = (1 << PhysReg::NULL.dword()) - 1;
const EVEN: Set = Set::MAX / 3;
const VCC_SET: Set = 3 << VCC.start;

fn set_of(ranges: impl Iterator<Item = Range<usize>>) -> Set {
    let scalars = ranges.filter(|range| range.end <= Set::BITS as usize);
    scalars.fold(0, |set, range| set | ((1 << range.len()) - 1) << range.start) & EXPOSABLE
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Recent {
    /// The VALU has read these.
    exposed: Set,
    /// Written since, and not waited for.
    from_salu: Set,
    from_valu: Set,
}

impl dataflow::State for Recent {
    fn join(&mut self, other: &Self) -> bool {
        let before = *self;
        self.exposed |= other.exposed;
        self.from_salu |= other.from_salu;
        self.from_valu |= other.from_valu;
        *self != before
    }
}

impl Recent {
    pub fn at_entry(function: &Function) -> Self {
        Self {
            exposed: if function.kind == FunctionKind::Callable { EXPOSABLE } else { 0 },
            ..Self::default()
        }
    }

    fn settle(&mut self, fields: u16) {
        let settled = |field: u16, set: Set| if fields & field != 0 { set } else { 0 };
        self.from_salu &= !settled(SA_SDST, EXPOSABLE);
        self.from_valu &= !(settled(VA_VCC, VCC_SET) | settled(VA_SDST, !VCC_SET));
    }
}

impl Family for Recent {
    #[inline]
    fn step(&mut self, issue: &[Inst], function: &Function, remedies: &mut Remedies) {
        let (inst, info) = (&issue[0], issue[0].opcode.info());
        let any_read_counts = function.subtarget.has_sgpr_read_hazard();
        let is_opaque = leaves_function(inst) || inst.opcode == op::P_INLINE_ASM;
        let is_valu = info.unit.is_vector_alu();
        match info.format {
            // These wait for every outstanding scalar write by themselves.
            Format::Smem | Format::Mubuf | Format::Mtbuf if any_read_counts => {
                return self.settle(u16::MAX);
            }
            _ if inst.opcode == op::S_WAITCNT_DEPCTR => {
                let fields =
                    [SA_SDST, VA_SDST, VA_VCC].into_iter().filter(|&field| waits_for(inst, field));
                return self.settle(fields.sum());
            }
            _ if is_valu || is_opaque || info.unit == Unit::Salu || info.has(Flags::READS_VCC) => {}
            _ if any_read_counts => return,
            _ => {}
        }
        // VCC is tracked as a whole.
        let whole = |set: Set| if set & VCC_SET != 0 { set | VCC_SET } else { set };
        let read = if is_opaque { EXPOSABLE } else { whole(set_of(issue.iter().flat_map(reads))) };
        let stale =
            if is_valu || is_opaque || !any_read_counts { read & self.from_valu } else { 0 };
        let needs = [
            (read & self.from_salu, SA_SDST),
            (stale & VCC_SET, VA_VCC),
            (stale & !VCC_SET, VA_SDST),
        ];
        let fields = needs.into_iter().filter(|need| need.0 != 0).map(|need| need.1).sum();
        if fields != 0 {
            remedies.wait_for(fields);
            self.settle(fields);
        }
        if is_opaque {
            self.exposed = EXPOSABLE;
            // A callee waits for its own writes. In assembly, either unit may have made them.
            if inst.opcode == op::P_INLINE_ASM {
                let written = set_of(writes(inst));
                (self.from_salu, self.from_valu) = (written, written);
            }
            return;
        }
        if is_valu && any_read_counts {
            let pairs = (read | read >> 1) & EVEN;
            self.exposed |= pairs | pairs << 1;
        } else if is_valu {
            let masks =
                inst.srcs.iter().zip(info.srcs()).filter(|(_, shape)| shape.ty == Type::Mask);
            self.exposed |= set_of(masks.map(|(source, _)| read_by(source)));
        }
        if !is_valu && info.unit != Unit::Salu {
            return;
        }
        let written = set_of(writes(inst)) & self.exposed;
        *if is_valu { &mut self.from_valu } else { &mut self.from_salu } |= written;
        // Only the wait for a SALU write ends the exposure of a lane mask.
        if !any_read_counts && !is_valu {
            self.exposed &= !written;
        }
    }
}
