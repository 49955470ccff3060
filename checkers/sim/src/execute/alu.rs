//! Scalar and vector arithmetic: picks an instruction's operands apart, with their modifiers,
//! halves, DPP and SDWA, and applies the lane operation to them.

use wavec_device::alu::{Flag, Kind, Mode, Operation, Settings, Type};
use wavec_device::lanes::{Dpp, dpp8};
use wavec_device::memory::Bits;
use wavec_device::{low_mask, set_bits};
use wavec_mc::{Inst, Operand};
use wavec_target::{
    Dpp8, Dpp16, Flags, Form, Format, Generation, Isa, PhysReg, Sdwa, Select, Subtarget, Unit,
    Unused, op,
};

use super::Machine;
use super::operand::{Destination, Lanes, Rest, Source, read};
use crate::fault::{Fault, FaultKind};
use crate::wave::Wave;

/// Where `src0` comes from.
#[derive(Clone, Copy, Debug)]
enum Permutation {
    None,
    Dpp16(Dpp, bool),
    Dpp8(Dpp8),
}

#[derive(Clone, Debug)]
pub struct Alu {
    operation: Operation,
    settings: Settings,
    /// Runs once, whatever exec holds.
    scalar: bool,
    sources: [Source; 3],
    /// The sources of a packed operation's high half.
    high_sources: Option<[Source; 3]>,
    carry: Operand,
    result: Option<Destination>,
    flag: Option<PhysReg>,
    writes_exec: bool,
    /// gfx6's `v_div_scale_f64` gives no usable condition.
    spoils_flag: bool,
    permutation: Permutation,
    /// The operands that M0 indexes: the three sources in bits 0 to 2, the result in bit 3.
    relative: u64,
    /// The table of `v_bitop3`, applied in place of `operation`.
    truth_table: Option<u8>,
    /// Bits that count as set in MODE.
    forced_mode: u32,
}

struct Results {
    values: Lanes,
    flags: Bits,
    written: u64,
}

/// Room for the operands and results of one instruction or VOPD pair.
pub struct Workspace {
    sources: Box<[Lanes; 3]>,
    results: Box<[Results; 2]>,
}

impl Default for Workspace {
    fn default() -> Self {
        let lanes = [Bits::default(); 64];
        let results = || Results { values: lanes, flags: Bits::default(), written: 0 };
        Self { sources: Box::new([lanes; 3]), results: Box::new([results(), results()]) }
    }
}

fn bit(set: u8, index: usize) -> bool {
    set >> index & 1 != 0
}

fn sdwa_field(select: Select) -> (u32, u32) {
    match select {
        Select::Dword => (0, 32),
        Select::Word0 | Select::Word1 => (16 * (select as u32 - Select::Word0 as u32), 16),
        byte => (8 * byte as u32, 8),
    }
}

/// The lane operation of a vector instruction, and whether it is applied to two halves.
fn vector_operation(name: &str, subtarget: &Subtarget) -> Option<(Operation, bool)> {
    let name = match name {
        "movreld_b32" | "movrels_b32" | "movrelsd_b32" => "mov_b32",
        "bitop3_b32" => "med3_u32",
        "bitop3_b16" => "med3_u16",
        other => other,
    };
    ignoring_nans(name, subtarget).or_else(|| plain_or_packed(name))
}

/// gfx12 has the operations that ignore signalling NaNs under the old rows, in both units.
fn ignoring_nans(name: &str, subtarget: &Subtarget) -> Option<(Operation, bool)> {
    match name.rsplit_once('_')? {
        (stem, ty @ ("f16" | "f32" | "f64")) if subtarget.generation() >= Generation::Gfx12 => {
            plain_or_packed(&format!("{stem}_num_{ty}"))
        }
        _ => None,
    }
}

/// The bits of MODE that keep denormals of every size, in and out.
const KEEP_DENORMALS: u32 = 0xf0;

/// Up to gfx8 a minimum, maximum or median gives one of its sources as it is.
fn keeps_denormals(inst: &Inst, subtarget: &Subtarget) -> bool {
    const EXTREMES: [wavec_target::Opcode; 9] = [
        op::V_MIN_F16,
        op::V_MIN_F32,
        op::V_MIN_F64,
        op::V_MAX_F16,
        op::V_MAX_F32,
        op::V_MAX_F64,
        op::V_MIN3_F32,
        op::V_MAX3_F32,
        op::V_MED3_F32,
    ];
    subtarget.generation() <= Generation::Gfx8 && EXTREMES.contains(&inst.opcode)
}

fn plain_or_packed(name: &str) -> Option<(Operation, bool)> {
    let half = name.strip_prefix("pk_");
    Some((Operation::vector(half.unwrap_or(name))?, half.is_some()))
}

impl Alu {
    pub fn new(inst: &Inst, subtarget: &Subtarget) -> Option<Self> {
        let (prefix, name) = inst.opcode.name().split_at_checked(2)?;
        let (operation, packed) = match prefix {
            "s_" => ignoring_nans(name, subtarget)
                .or_else(|| Some((Operation::scalar(name)?, false)))?,
            _ => vector_operation(name, subtarget)?,
        };
        let settings = Settings {
            clamp: inst.mods.clamp,
            output_scale: [0, 1, 2, -1][usize::from(inst.mods.omod & 3)],
            unsigned_zero_fp8: subtarget.isa() == Isa::Gfx942,
            ..Settings::default()
        };
        let mut operands = inst.srcs;
        let result = inst.defs[0];
        let relative = match name {
            "movrels_b32" => 0b0001,
            "movreld_b32" => 0b1000,
            "movrelsd_b32" => 0b1001,
            _ => 0,
        };
        let (mut carry, flag) =
            (operands[operation.arity], if operation.has_value { inst.defs[1] } else { result });
        let mut flag = flag.reg();
        if inst.opcode.info().unit == Unit::Salu {
            carry = Operand::Reg(PhysReg::SCC, 4);
            flag = (!matches!(operation.flag, Flag::None) && !operation.result.is_float()
                || !operation.has_value)
                .then_some(PhysReg::SCC);
        }
        if inst.opcode.info().format == Format::Sopk {
            let signed = operation.sources[0].kind == Kind::Signed;
            let immediate = Operand::Const(if signed {
                inst.mods.imm as i16 as u64
            } else {
                inst.mods.imm.into()
            });
            operands[usize::from(!operation.has_value)] = immediate;
        }
        if operation.accumulates {
            operands[operation.arity - 1] = result;
        }
        operands[operation.arity..].fill(Operand::Off);
        let destination = |reg: PhysReg| Destination {
            reg,
            shift: 8 * reg.byte(),
            bits: operation.result.bits,
            rest: Rest::Keep,
        };
        let mut alu = Self {
            operation,
            settings,
            scalar: prefix == "s_" || name.starts_with("s_"),
            sources: std::array::from_fn(|i| Source::new(operands[i], operation.sources[i].bits)),
            high_sources: None,
            carry: if operation.reads_carry { carry } else { Operand::Off },
            result: result.reg().filter(|_| operation.has_value).map(destination),
            flag,
            writes_exec: name.starts_with("cmpx_"),
            spoils_flag: name == "div_scale_f64" && subtarget.generation() == Generation::Gfx6,
            permutation: Permutation::new(inst),
            relative,
            truth_table: name.starts_with("bitop3").then_some(inst.mods.imm as u8),
            forced_mode: if keeps_denormals(inst, subtarget) { KEEP_DENORMALS } else { 0 },
        };
        if packed {
            alu.select_packed(inst, name == "pk_mov_b32");
        } else if name.contains("_mix") {
            alu.select_mixed(inst, name.contains("mixhi"));
        } else if name.starts_with("dot") {
            alu.select_dot(inst, name);
        } else {
            alu.select_plain(inst, name, subtarget);
        }
        Some(alu)
    }

    fn apply_sign_modifiers(&mut self, inst: &Inst, index: usize) {
        let sign = 1 << (self.operation.sources[index].bits - 1);
        self.sources[index].clear = if bit(inst.mods.abs, index) { sign } else { 0 };
        self.sources[index].flip = if bit(inst.mods.neg, index) { sign } else { 0 };
    }

    fn select_plain(&mut self, inst: &Inst, name: &str, subtarget: &Subtarget) {
        let op_sel = inst.mods.op_sel;
        for index in 0..self.operation.arity {
            self.apply_sign_modifiers(inst, index);
            // An accumulator is in the result's half.
            let selector = if self.operation.accumulates && index == 2 { 3 } else { index };
            if bit(op_sel, selector) && self.sources[index].bits == 16 {
                self.sources[index].shift = 16;
            }
        }
        let gfx12 = subtarget.generation() >= Generation::Gfx12;
        if matches!(name, "cvt_f32_fp8" | "cvt_f32_bf8") && gfx12 {
            (self.sources[0].shift, self.sources[0].bits) = (8 * u32::from(inst.mods.imm & 3), 8);
        }
        if let Some(result) = self.result.as_mut().filter(|result| result.bits < 32) {
            if result.bits == 8 {
                result.shift = 8 * if gfx12 {
                    u32::from(inst.mods.imm & 3)
                } else {
                    u32::from(op_sel >> 2 & 3)
                };
            } else if bit(op_sel, 3) {
                result.shift = 16;
            }
            let keeps_other_half = match subtarget.generation() {
                Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => false,
                Generation::Gfx9 => {
                    inst.opcode.has(Flags::OP_SEL)
                        || matches!(name, "mac_f16" | "madak_f16" | "madmk_f16")
                }
                _ => true,
            };
            result.rest = if keeps_other_half { Rest::Keep } else { Rest::Zero };
        }
        if inst.form == Form::Sdwa {
            self.select_sdwa(Sdwa::unpack(inst.mods.control));
        }
    }

    fn select_sdwa(&mut self, sdwa: Sdwa) {
        for (index, source) in self.sources.iter_mut().enumerate().take(2) {
            let (shift, bits) = sdwa_field(sdwa.src[index]);
            let extend_to = if sdwa.sign_extend[index] { source.bits } else { 0 };
            *source = Source { shift, bits: bits.min(source.bits), extend_to, ..*source };
        }
        if let Some(result) = self.result.as_mut().filter(|result| result.bits <= 32) {
            (result.shift, result.bits) = sdwa_field(sdwa.dst);
            result.rest = match sdwa.unused {
                Unused::Pad => Rest::Zero,
                Unused::SignExtend => Rest::SignExtend,
                Unused::Preserve => Rest::Keep,
            };
        }
    }

    fn select_packed(&mut self, inst: &Inst, is_move: bool) {
        let (mods, bits) = (inst.mods, self.operation.result.bits);
        let half = |operand, high: bool, negate: bool| Source {
            shift: if high { bits } else { 0 },
            flip: u64::from(negate) << (bits - 1),
            ..Source::new(operand, bits)
        };
        // `v_pk_fmac_f16` has no modifiers.
        let op_sel_hi = if self.operation.accumulates { 0b111 } else { mods.op_sel_hi };
        let operands = self.sources.map(|source| source.operand);
        let mut high =
            std::array::from_fn(|i| half(operands[i], bit(op_sel_hi, i), bit(mods.neg_hi, i)));
        if is_move {
            high[0] = half(inst.srcs[1], bit(mods.op_sel, 1), false);
        }
        self.sources =
            std::array::from_fn(|i| half(operands[i], bit(mods.op_sel, i), bit(mods.neg, i)));
        self.high_sources = Some(high);
        self.result.iter_mut().for_each(|result| result.bits *= 2);
    }

    fn select_mixed(&mut self, inst: &Inst, writes_high_half: bool) {
        for index in 0..3 {
            let source = &mut self.sources[index];
            if bit(inst.mods.op_sel_hi, index) {
                self.operation.sources[index] = Type::F16;
                (source.shift, source.bits) = (16 * u32::from(bit(inst.mods.op_sel, index)), 16);
            }
            self.apply_sign_modifiers(inst, index);
        }
        self.result.iter_mut().for_each(|result| result.shift = 16 * u32::from(writes_high_half));
    }

    fn select_dot(&mut self, inst: &Inst, name: &str) {
        let mods = inst.mods;
        if !self.operation.result.is_float() {
            for index in (0..2).filter(|&index| name.contains("_iu") && bit(mods.neg, index)) {
                self.operation.sources[index] = Type::I32;
            }
            return;
        }
        let high_negations = if inst.opcode.has(Flags::PACKED) { mods.neg_hi } else { mods.neg };
        for (index, source) in self.sources.iter_mut().enumerate().take(2) {
            source.flip =
                u64::from(bit(mods.neg, index)) << 15 | u64::from(bit(high_negations, index)) << 31;
            source.clear = if bit(mods.abs, index) { 0x8000_8000 } else { 0 };
        }
        self.apply_sign_modifiers(inst, 2);
        // With 8-bit factors, `neg_hi` takes the absolute value of the addend.
        if inst.opcode.info().srcs()[0].ty == wavec_target::Type::I32 && bit(mods.neg_hi, 2) {
            self.sources[2].clear = 1 << 31;
        }
        if let Some(result) = self.result.as_mut().filter(|result| result.bits == 16) {
            self.sources[2].shift |= 16 * u32::from(bit(mods.op_sel, 2));
            result.shift |= 16 * u32::from(bit(mods.op_sel, 3));
        }
    }

    /// How far M0 moves each source and the result up the register file.
    fn displacements(&self, wave: &Wave, m0: u64) -> [u32; 4] {
        let (indexed, index) =
            if wave.indexes_vgprs { (m0 >> 12, m0 & 0xff) } else { (self.relative, m0) };
        std::array::from_fn(|i| if indexed >> i & 1 != 0 { index as u32 } else { 0 })
    }

    fn compute(
        &self,
        wave: &Wave,
        settings: &Settings,
        further: [u32; 4],
        sources: &mut [Lanes; 3],
        results: &mut Results,
    ) {
        let (lanes, exec) = if self.scalar { (1, 1) } else { (wave.lanes, wave.exec()) };
        let carry = read(wave, self.carry, 0);
        results.flags = Bits::default();
        for (half, selected) in
            [Some(&self.sources), self.high_sources.as_ref()].into_iter().flatten().enumerate()
        {
            for (index, source) in selected.iter().enumerate() {
                source.gather(wave, further[index], &mut sources[index][..lanes]);
            }
            results.written = self.permutation.apply(
                &mut sources[0],
                selected[0].modify(Bits::default()),
                exec,
                lanes,
            );
            for lane in set_bits(results.written) {
                let inputs = [sources[0][lane], sources[1][lane], sources[2][lane]];
                let outcome = self.operation.evaluate(
                    settings,
                    inputs,
                    carry.field(lane as u32, 1),
                    lane as u32,
                );
                let value =
                    self.truth_table.map_or(outcome.value, |table| look_up_bits(table, inputs));
                let bits = self.operation.result.bits;
                results.values[lane] = if half == 0 {
                    value
                } else {
                    results.values[lane].with_field(bits, bits, value)
                };
                results.flags.value |= outcome.flag.value << lane;
                results.flags.undefined |= outcome.flag.undefined << lane;
            }
        }
    }

    fn commit(&self, wave: &mut Wave, further: u32, results: &Results) {
        if let Some(result) = &self.result {
            result.scatter(wave, further, results.written, &results.values);
        }
        match self.flag {
            Some(PhysReg::SCC) => wave.scc = results.flags,
            Some(mask) if self.spoils_flag => wave.set_mask(mask, crate::wave::UNDEFINED),
            Some(mask) => wave.set_mask(mask, results.flags),
            None => {}
        }
        if self.writes_exec {
            wave.set_mask(PhysReg::EXEC, results.flags);
        }
    }
}

/// Each result bit is the entry of `table` that the three source bits index.
fn look_up_bits(table: u8, sources: [Bits; 3]) -> Bits {
    // The positions at which the sources spell `entry`, or with `open` could.
    let matching = |entry: usize, open: u64| {
        let agrees = |i: usize| {
            (if entry >> (2 - i) & 1 != 0 { sources[i].value } else { !sources[i].value })
                | sources[i].undefined & open
        };
        agrees(0) & agrees(1) & agrees(2)
    };
    let giving = |result: bool, open| {
        (0..8)
            .filter(|&entry| bit(table, entry) == result)
            .fold(0, |all, entry| all | matching(entry, open))
    };
    Bits { value: giving(true, 0), undefined: giving(true, !0) & giving(false, !0) }
}

impl Permutation {
    fn new(inst: &Inst) -> Self {
        match inst.form {
            Form::Dpp16 | Form::FullDpp16 => {
                let Dpp16 { pattern, row_mask, bank_mask, bound_ctrl, fetch_inactive } =
                    Dpp16::unpack(inst.mods.control);
                Self::Dpp16(
                    Dpp { control: pattern, row_mask, bank_mask, bound_control: bound_ctrl },
                    fetch_inactive,
                )
            }
            Form::Dpp8 | Form::FullDpp8 => Self::Dpp8(Dpp8::unpack(inst.mods.control)),
            _ => Self::None,
        }
    }

    /// Moves `values` between lanes, and returns the lanes that are written. A lane without a
    /// source reads `zero`.
    #[inline]
    fn apply(self, values: &mut Lanes, zero: Bits, exec: u64, lanes: usize) -> u64 {
        let (source, fetch_inactive, reads_zero, enabled): (
            &dyn Fn(usize) -> Option<usize>,
            _,
            _,
            _,
        ) = match &self {
            Self::None => return exec,
            Self::Dpp16(dpp, fetch_inactive) => {
                let enabled = set_bits(exec)
                    .filter(|&lane| dpp.writes(lane))
                    .fold(0, |mask, lane| mask | 1 << lane);
                (&|lane| dpp.source(lane), *fetch_inactive, dpp.bound_control, enabled)
            }
            Self::Dpp8(dpp) => {
                (&|lane| Some(dpp8(lane, dpp.lanes)), dpp.fetch_inactive, true, exec)
            }
        };
        let (old, readable) = (*values, if fetch_inactive { low_mask(lanes as u32) } else { exec });
        set_bits(enabled).fold(0, |written, lane| {
            let from = source(lane).filter(|from| readable >> from & 1 != 0);
            values[lane] = from.map_or(zero, |from| old[from]);
            written | u64::from(from.is_some() || reads_zero) << lane
        })
    }
}

impl Machine<'_> {
    /// Every one of `group` reads its sources before any writes.
    pub(super) fn alu(&mut self, group: &[Alu], wave: &mut Wave) -> Result<(), Fault> {
        let first = &group[0];
        let mut further = [0; 4];
        if first.relative != 0 || (wave.indexes_vgprs && !first.scalar) {
            further = first.displacements(
                wave,
                self.defined(wave.scalar(PhysReg::M0, 1), "the register index in m0")?,
            );
            let is_lost = |result: &Destination| {
                wave.vector_mut(result.reg, further[3]).is_empty() && wave.exec() != 0
            };
            if self.options.strict && first.result.as_ref().is_some_and(is_lost) {
                return Err(Fault::new(
                    FaultKind::BeyondDescriptor,
                    format!("m0 moves the result by {} registers", further[3]),
                ));
            }
        }
        let Workspace { sources, results } = &mut self.workspace;
        for (alu, results) in group.iter().zip(results.iter_mut()) {
            let settings = Settings {
                mode: Mode(wave.mode.0 | alu.forced_mode),
                perturb: self.options.perturb,
                ..alu.settings
            };
            alu.compute(wave, &settings, further, sources, results);
        }
        group
            .iter()
            .zip(results.iter())
            .for_each(|(alu, results)| alu.commit(wave, further[3], results));
        Ok(())
    }
}
