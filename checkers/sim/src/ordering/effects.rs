//! What an instruction reads, writes, counts and waits for.

use wavec_device::set_bits;
use wavec_mc::{Decoded, Inst, Operand};
use wavec_target::image::Image;
use wavec_target::{Bank, Flags, Format, Generation, Isa, PhysReg, Subtarget, Switches, Unit, op};

use crate::fault::{Fault, FaultKind};
use crate::rules::{Rule, Rules};
use crate::wave::RegisterCounts;

/// A set of registers, by [`PhysReg::dword`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers([u64; PhysReg::DWORDS / 64]);

impl Registers {
    pub fn of(operands: impl IntoIterator<Item = Operand>) -> Self {
        let mut set = Self::default();
        for (reg, bytes) in operands.into_iter().flat_map(Operand::entries) {
            // Null and the numbers past exec are no storage.
            if reg.whole() != PhysReg::NULL && !(reg.is_scalar() && reg.index() >= 128) {
                reg.dwords(bytes.into())
                    .filter(|&dword| dword < PhysReg::DWORDS)
                    .for_each(|dword| set.0[dword / 64] |= 1 << (dword % 64));
            }
        }
        set
    }

    pub fn has(&self, dword: u32) -> bool {
        self.0.get(dword as usize / 64).is_some_and(|word| word >> (dword % 64) & 1 != 0)
    }

    pub fn holds(&self, reg: PhysReg) -> bool {
        self.has(reg.dword() as u32)
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(a, b)| a & b != 0)
    }

    pub fn union(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn scalars(mut self) -> Self {
        self.0[4..].fill(0);
        self
    }

    pub fn vectors(mut self) -> Self {
        self.0[..4].fill(0);
        self
    }

    pub fn iter(self) -> impl Iterator<Item = u32> {
        (0..self.0.len())
            .flat_map(move |word| set_bits(self.0[word]).map(move |bit| (64 * word + bit) as u32))
    }
}

pub fn register(dword: u32) -> PhysReg {
    PhysReg::new([Bank::Scalar, Bank::Vector, Bank::Accumulator][dword as usize / 256 % 3], dword)
}

/// Before gfx12, `Lds` and `Scalar` are one hardware counter, and samples count as loads. Before
/// gfx10, so do stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Counter {
    Load,
    Store,
    Lds,
    Scalar,
    Export,
    Sample,
}

impl Counter {
    pub const COUNT: usize = 6;
    pub const ALL: [Self; Self::COUNT] =
        [Self::Load, Self::Store, Self::Lds, Self::Scalar, Self::Export, Self::Sample];

    pub fn bit(self) -> u8 {
        1 << self as u8
    }

    /// With this many outstanding, the next access waits for the oldest.
    pub fn capacity(self) -> u8 {
        if self == Self::Export { 7 } else { 63 }
    }
}

/// Where execution goes after an instruction. Targets are offsets in the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    Jump(u64),
    Either(u64),
    Call,
    /// `s_setpc_b64`: a return, a tail call or a long branch.
    Indirect,
    Stop,
}

#[derive(Clone, Debug)]
pub struct Effects {
    pub decoded: Decoded,
    pub offset: u64,
    pub unit: Unit,
    pub flow: Flow,
    /// Without the exec that vector instructions obey, and the kept half of a `d16` load.
    pub reads: Registers,
    pub writes: Registers,
    /// The set of counters that it increments.
    pub counters: u8,
    /// For each counter, the most accesses that it leaves outstanding.
    pub waits: [Option<u8>; Counter::COUNT],
    /// The cycles that a simple VALU instruction takes to issue.
    pub passes: u32,
    /// How many registers of each bank a wave must have.
    pub extent: RegisterCounts,
    /// CDNA also reads this VGPR, which follows the count of a 64-bit shift.
    after_count: Option<u32>,
}

impl Effects {
    pub fn new(decoded: Decoded, offset: u64, subtarget: &Subtarget) -> Self {
        let (inst, info) = (decoded.inst, decoded.inst.opcode.info());
        let both = || [Some(inst), decoded.dual].into_iter().flatten();
        let implicit = |flag, reg, bytes: u32| {
            if info.has(flag) { Operand::Reg(reg, bytes as u8) } else { Operand::Off }
        };
        let is_memory = matches!(info.unit, Unit::Lds | Unit::Vmem);
        let kept = info.tied.filter(|_| is_memory && !info.has(Flags::ATOMIC)).map(usize::from);
        let sources = both()
            .flat_map(|inst| inst.srcs.into_iter().enumerate())
            .filter(|&(index, _)| Some(index) != kept);
        let mask_bytes = subtarget.mask_bytes();
        let implicit_reads = [
            implicit(Flags::READS_M0, PhysReg::M0, 4),
            if inst.mods.switches.contains(Switches::GDS) {
                Operand::Reg(PhysReg::M0, 4)
            } else {
                Operand::Off
            },
            implicit(Flags::READS_VCC, PhysReg::VCC, mask_bytes),
            match aborts(&inst) && subtarget.generation() <= Generation::Gfx8 {
                true => Operand::Reg(PhysReg::sgpr(0), 8),
                false => Operand::Off,
            },
        ];
        let reads = Registers::of(sources.map(|(_, operand)| operand).chain(implicit_reads));
        let has_no_channels =
            info.format == Format::Image && Image::unpack(inst.mods.control).dmask == 0;
        let writes = Registers::of(
            both().flat_map(|inst| inst.defs).filter(|_| !has_no_channels).chain([implicit(
                Flags::WRITES_EXEC,
                PhysReg::EXEC,
                mask_bytes,
            )]),
        );
        let mut extent = RegisterCounts::default();
        for reg in reads.iter().chain(writes.iter()).map(register) {
            if !reg.is_scalar() || reg.index() < subtarget.addressable_sgprs() {
                let count = &mut extent.0[reg.bank() as usize];
                *count = (*count).max(reg.index() + 1);
            }
        }
        let is_wide_shift =
            matches!(inst.opcode, op::V_LSHLREV_B64 | op::V_LSHRREV_B64 | op::V_ASHRREV_I64);
        let count = inst.srcs[0].reg().filter(|reg| !reg.is_scalar() && reg.index() % 8 == 7);
        let after_count = count.filter(|_| is_wide_shift && subtarget.has_unified_vgpr_file());
        Self {
            decoded,
            offset,
            unit: info.unit,
            flow: flow(&inst, offset + decoded.size as u64, subtarget),
            reads,
            writes,
            counters: counters(&inst, subtarget),
            waits: waits(&inst, subtarget.generation()),
            passes: if subtarget.is_rdna() { subtarget.wave_size() / 32 } else { 4 },
            extent,
            after_count: after_count.map(|count| count.index() + 1),
        }
    }

    pub fn inst(&self) -> &Inst {
        &self.decoded.inst
    }

    pub fn name(&self) -> &'static str {
        self.decoded.inst.opcode.name()
    }

    pub fn is_valu(&self) -> bool {
        self.unit.is_vector_alu()
    }

    pub fn format(&self) -> Format {
        self.decoded.inst.opcode.info().format
    }

    pub fn uses_gds(&self) -> bool {
        self.inst().mods.switches.contains(Switches::GDS)
    }

    /// Whether it goes through the samplers, whose results may pass those of other loads.
    pub fn is_sample(&self) -> bool {
        is_sample(self.inst())
    }

    /// Whether it is the trap that stops the queue.
    pub fn aborts(&self) -> bool {
        aborts(self.inst())
    }

    pub fn returns(&self) -> bool {
        self.flow == Flow::Indirect && self.reads.holds(PhysReg::sgpr(30))
    }

    pub fn source(&self, index: usize) -> Registers {
        Registers::of([self.decoded.inst.srcs[index]])
    }

    pub fn instructions(&self) -> impl Iterator<Item = Inst> {
        [Some(self.decoded.inst), self.decoded.dual].into_iter().flatten()
    }

    #[inline]
    pub fn check_registers(&self, counts: RegisterCounts, allowed: Rules) -> Result<(), Fault> {
        match (0..3).find(|&bank| self.extent.0[bank] > counts.0[bank]) {
            Some(bank) => {
                let (name, count) =
                    (register(256 * bank as u32 + self.extent.0[bank] - 1), counts.0[bank]);
                Err(Fault::new(
                    FaultKind::BeyondDescriptor,
                    format!("{name:?} is used, but the descriptor gives {count} such registers"),
                ))
            }
            None if self.after_count.is_some_and(|index| index >= counts.0[1])
                && !allowed.contains(Rule::LastShiftCount) =>
            {
                let message = "the count of a 64-bit shift is in the wave's last VGPR";
                Err(Fault::new(FaultKind::BeyondDescriptor, message).breaking(Rule::LastShiftCount))
            }
            None => Ok(()),
        }
    }
}

fn aborts(inst: &Inst) -> bool {
    inst.opcode == op::S_TRAP && inst.mods.imm == 2
}

fn is_sample(inst: &Inst) -> bool {
    inst.opcode.info().format == Format::Image
        && (!inst.srcs[2].is_off() || inst.opcode == op::IMAGE_MSAA_LOAD)
}

fn flow(inst: &Inst, next: u64, subtarget: &Subtarget) -> Flow {
    let target = next.wrapping_add_signed(4 * i64::from(inst.mods.imm as i16));
    match inst.opcode {
        op::S_BRANCH => Flow::Jump(target),
        op::S_SWAPPC_B64 | op::S_CALL_B64 => Flow::Call,
        op::S_SETPC_B64 => Flow::Indirect,
        op::S_ENDPGM | op::S_ENDPGM_SAVED | op::S_CODE_END => Flow::Stop,
        op::S_TRAP if aborts(inst) && subtarget.isa() != Isa::Gfx11 => Flow::Stop,
        opcode if opcode.name().starts_with("s_cbranch_") => Flow::Either(target),
        _ => Flow::Next,
    }
}

fn counters(inst: &Inst, subtarget: &Subtarget) -> u8 {
    let info = inst.opcode.info();
    let only_stores =
        info.has(Flags::STORES) && inst.defs[0].is_off() && subtarget.has_store_counter();
    let vector = if only_stores { Counter::Store } else { Counter::Load }.bit();
    match info.unit {
        _ if matches!(inst.opcode, op::S_SENDMSG_RTN_B32 | op::S_SENDMSG_RTN_B64) => {
            Counter::Scalar.bit()
        }
        _ if inst.opcode == op::GLOBAL_INV => Counter::Load.bit(),
        _ if is_sample(inst) && subtarget.has_split_counters() => Counter::Sample.bit(),
        _ if matches!(info.format, Format::Exp | Format::Ldsdir) => Counter::Export.bit(),
        Unit::Smem => Counter::Scalar.bit(),
        Unit::Lds if inst.mods.switches.contains(Switches::GDS) => {
            Counter::Lds.bit() | Counter::Export.bit()
        }
        Unit::Lds if inst.opcode != op::DS_NOP => Counter::Lds.bit(),
        Unit::Vmem if inst.srcs.iter().chain(&inst.defs).all(|operand| operand.is_off()) => 0,
        // Without global instructions, nothing shows which flat ones may reach LDS.
        Unit::Vmem if info.format == Format::Flat && subtarget.has_global_instructions() => {
            vector | Counter::Lds.bit()
        }
        Unit::Vmem => vector,
        _ => 0,
    }
}

fn waits(inst: &Inst, generation: Generation) -> [Option<u8>; Counter::COUNT] {
    use Counter::*;
    let field = |at: u32, bits: u32| Some((inst.mods.imm >> at & ((1 << bits) - 1)) as u8);
    let (low, high) = (field(0, 6), field(8, 6));
    let given: &[_] = match inst.opcode {
        op::S_WAITCNT => {
            let split_load = field(0, 4).zip(field(14, 2)).map(|(low, high)| high << 4 | low);
            let (load, shared, export) = match generation {
                Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => {
                    (field(0, 4), field(8, 4), field(4, 3))
                }
                Generation::Gfx9 => (split_load, field(8, 4), field(4, 3)),
                Generation::Gfx10 => (split_load, high, field(4, 3)),
                _ => (field(10, 6), field(4, 6), field(0, 3)),
            };
            &[(Load, load), (Lds, shared), (Scalar, shared), (Export, export)]
        }
        op::S_WAIT_IDLE => return [Some(0); Counter::COUNT],
        op::S_WAITCNT_VMCNT | op::S_WAIT_LOADCNT => &[(Load, low)],
        op::S_WAITCNT_VSCNT | op::S_WAIT_STORECNT => &[(Store, low)],
        op::S_WAITCNT_LGKMCNT => &[(Lds, low), (Scalar, low)],
        op::S_WAIT_DSCNT => &[(Lds, low)],
        op::S_WAIT_KMCNT => &[(Scalar, low)],
        op::S_WAIT_SAMPLECNT => &[(Sample, low)],
        op::S_WAIT_LOADCNT_DSCNT => &[(Load, high), (Lds, low)],
        op::S_WAIT_STORECNT_DSCNT => &[(Store, high), (Lds, low)],
        op::S_WAITCNT_EXPCNT | op::S_WAIT_EXPCNT => &[(Export, field(0, 3))],
        opcode if opcode.info().format == Format::Vinterp => &[(Export, field(0, 3))],
        _ => &[],
    };
    Counter::ALL.map(|counter| given.iter().find(|wait| wait.0 == counter).and_then(|wait| wait.1))
}
