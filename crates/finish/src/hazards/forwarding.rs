//! gfx11's partial forwarding hazard, in wave64.
//!
//! Trigger: a VALU writes one VGPR, exec changes, and within 2 VALUs of the first another writes
//! a second VGPR. Victim: a VALU that reads both, within 4 VALUs of the second. Remedy:
//! `va_vdst(0)`.

use std::ops::Range;

use wavec_mir::{Function, Inst};

use super::{Family, Remedies, VA_VDST, drains_valu, leaves_function, unite};
use crate::dataflow;
use crate::registers::{is_vector, overlap, reads, writes, writes_exec};

const BETWEEN_WRITES: u8 = 2;
const BEFORE_READ: u8 = 4;

#[derive(Clone, PartialEq)]
struct Write {
    result: Range<usize>,
    /// The VALU instructions since.
    age: u8,
    /// Exec changed soon enough after it.
    precedes_exec: bool,
}

#[derive(Clone, Default)]
pub struct Recent(Vec<Write>);

impl dataflow::State for Recent {
    fn join(&mut self, other: &Self) -> bool {
        unite(&mut self.0, &other.0)
    }
}

impl Family for Recent {
    fn step(&mut self, issue: &[Inst], _: &Function, remedies: &mut Remedies) {
        let inst = &issue[0];
        if inst.opcode.info().unit.is_vector_alu() {
            let read = || {
                self.0
                    .iter()
                    .filter(|write| reads(inst).any(|range| overlap(&range, &write.result)))
            };
            let follows = |first: &Write| {
                read().any(|second| second.age < first.age && second.age <= BEFORE_READ)
            };
            if self.0.iter().any(|write| write.precedes_exec)
                && read().any(|first| first.precedes_exec && follows(first))
            {
                remedies.wait_for(VA_VDST);
                self.0.clear();
            }
            self.0.retain_mut(|write| {
                write.age += 1;
                write.age <= BEFORE_READ + if write.precedes_exec { BETWEEN_WRITES + 2 } else { 0 }
            });
            self.0.extend(writes(inst).filter(is_vector).map(|result| Write {
                result,
                age: 0,
                precedes_exec: false,
            }));
        }
        if leaves_function(inst) && !self.0.is_empty() {
            remedies.wait_for(VA_VDST);
        }
        if leaves_function(inst) || drains_valu(inst) {
            self.0.clear();
        } else if writes_exec(inst) {
            self.0.iter_mut().for_each(|write| write.precedes_exec |= write.age <= BETWEEN_WRITES);
        }
    }
}
