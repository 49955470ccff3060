//! The registers that allocated instructions touch, as ranges of [`PhysReg::dword`] numbers.

use std::ops::Range;

use wavec_mir::{Def, Function, Inst, Operand};
use wavec_target::{Bank, Flags, PhysReg};

pub const FIRST_VECTOR: usize = PhysReg::vgpr(0).dword();
pub const VCC: Range<usize> = PhysReg::VCC.dwords(8);
pub const EXEC: Range<usize> = PhysReg::EXEC.dwords(8);

#[inline]
fn touched(reg: PhysReg, bytes: u8) -> Range<usize> {
    let range = reg.dwords(bytes.into());
    if range.start >= FIRST_VECTOR && range.end <= PhysReg::DWORDS {
        return range;
    }
    // The null register and the apertures hold nothing that code can write.
    let is_value =
        reg == PhysReg::NULL || reg.is_scalar() && reg.index() >= 128 && reg != PhysReg::SCC;
    if is_value { 0..0 } else { range.start.min(PhysReg::DWORDS)..range.end.min(PhysReg::DWORDS) }
}

#[inline]
pub fn read_by(source: &Operand) -> Range<usize> {
    source.register().map_or(0..0, |reg| touched(reg, source.bytes))
}

#[inline]
pub fn written_by(def: &Def) -> Range<usize> {
    touched(def.reg, def.bytes)
}

/// What the operands read. Exec is included only where it is an operand.
#[inline]
pub fn reads(inst: &Inst) -> impl Iterator<Item = Range<usize>> {
    let vcc = inst.opcode.has(Flags::READS_VCC).then_some(VCC);
    inst.srcs.iter().map(read_by).chain(vcc)
}

#[inline]
pub fn writes(inst: &Inst) -> impl Iterator<Item = Range<usize>> {
    inst.defs.iter().map(written_by)
}

#[inline]
pub fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

pub fn is_vector(range: &Range<usize>) -> bool {
    range.start >= FIRST_VECTOR
}

pub fn reads_exec(inst: &Inst) -> bool {
    inst.opcode.has(Flags::READS_EXEC) || reads(inst).any(|range| overlap(&range, &EXEC))
}

#[inline]
pub fn writes_exec(inst: &Inst) -> bool {
    inst.opcode.has(Flags::WRITES_EXEC)
        || inst.defs.iter().any(|def| def.reg.dword() | 1 == EXEC.end - 1)
}

/// How many registers of each bank a function needs, its callees left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub uses_vcc: bool,
    pub uses_flat_scratch: bool,
}

impl Usage {
    pub fn of(function: &Function) -> Self {
        let (mut usage, subtarget) = (Self::default(), &function.subtarget);
        let ordinary = subtarget.addressable_sgprs();
        let mut add = |reg: PhysReg, bytes: u8| {
            let end = (reg.byte_address() + u32::from(bytes)).div_ceil(4);
            match reg.bank() {
                Bank::Vector => usage.vgprs = usage.vgprs.max(end),
                Bank::Accumulator => usage.agprs = usage.agprs.max(end),
                Bank::Scalar if reg.index() < ordinary => usage.sgprs = usage.sgprs.max(end),
                Bank::Scalar => {
                    usage.uses_vcc |= reg.index() & !1 == PhysReg::VCC.index();
                    usage.uses_flat_scratch |= reg.index() & !1 == subtarget.flat_scratch().index()
                        && subtarget.has_flat_scratch_sgprs();
                }
            }
        };
        for inst in function.blocks.iter().flat_map(|block| &block.insts) {
            inst.defs.iter().for_each(|def| add(def.reg, def.bytes));
            inst.srcs
                .iter()
                .filter(|source| source.register().is_some())
                .for_each(|source| add(source.reg, source.bytes));
        }
        usage
    }
}
