//! The hazards that need a number of wait states between two instructions: those of GCN
//! and CDNA, and one of gfx10. Each instruction is one wait state, and `s_nop N` is N + 1.

use wavec_mc::Operand;
use wavec_target::{
    Flags, Form, Format, Generation, Isa, PhysReg, Sdwa, Select, Subtarget, Switches, Unit, op,
};

use super::effects::{Effects, Registers};
use super::{Facts, Kind, Position, Violation};
use crate::fault::FaultKind;
use crate::rules::Rule;

/// No rule needs more wait states.
const LONGEST: u8 = 20;
/// None needs more after an instruction other than MFMA.
const LONGEST_PLAIN: u8 = 5;

/// Whether a rule applies to a pair, the wait states that it needs, and what it is about.
type Distance = (bool, u8, &'static str);

pub(super) fn check(facts: &Facts, at: Position<'_>) -> Option<Violation> {
    facts.iter().filter(|fact| fact.kind == Kind::Issued).find_map(|fact| {
        let (first, second) = (&at.program[fact.key as usize], at.this);
        let shortfall = |(applies, needed, what): Distance| {
            (applies && needed > fact.age)
                .then(|| format!("{what}: {needed} wait states are needed, there are {}", fact.age))
        };
        let plain = rules(first, second, at.subtarget).into_iter().find_map(shortfall);
        plain.map(|message| Violation::hazard(message, fact)).or_else(|| {
            named_rules(first, second, at.subtarget).into_iter().find_map(|(rule, distance)| {
                at.breaks(rule, FaultKind::Hazard, shortfall(distance)?, fact.origin)
            })
        })
    })
}

pub(super) fn update(facts: &mut Facts, at: Position<'_>) {
    let inst = at.this.inst();
    let elapsed = if inst.opcode == op::S_NOP { (inst.mods.imm & 15) as u8 + 1 } else { 1 };
    facts.retain_mut(|fact| {
        if fact.kind != Kind::Issued {
            return true;
        }
        fact.age += elapsed;
        let is_cleared =
            at.subtarget.is_rdna() && (at.this.is_valu() || at.this.name().starts_with("s_wait"));
        !is_cleared
            && fact.age
                < if at.program[fact.key as usize].unit == Unit::Matrix {
                    LONGEST
                } else {
                    LONGEST_PLAIN
                }
    });
    let matters = match at.subtarget.generation() {
        Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx9 => true,
        Generation::Gfx10 => is_float_atomic(at.this),
        _ => false,
    };
    if matters {
        facts.push(at.fact(Kind::Issued, at.index));
    }
}

fn is_float_atomic(this: &Effects) -> bool {
    this.unit == Unit::Vmem
        && this.inst().opcode.has(Flags::ATOMIC)
        && (this.name().ends_with("f32")
            || this.name().ends_with("f64")
            || this.name().starts_with("image_atomic_f"))
}

fn rules(first: &Effects, second: &Effects, subtarget: &Subtarget) -> Vec<Distance> {
    if subtarget.is_rdna() {
        return vec![(
            second.inst().opcode == op::S_DENORM_MODE,
            3,
            "the denormal mode changes after a float atomic",
        )];
    }
    let mut rules = common(first, second, subtarget).to_vec();
    if subtarget.has_scope_bits() {
        rules.extend(forwarding(first, second, subtarget));
    }
    if subtarget.generation() == Generation::Gfx6 {
        rules.extend(before_scalar_load(first, second));
    }
    if subtarget.isa() == Isa::Gfx908 {
        rules.extend(separate_accumulators(first, second, subtarget));
    } else if subtarget.has_accumulators() {
        rules.extend(before_matrix(first, second));
        if first.unit == Unit::Matrix {
            rules.extend(after_matrix(first, second, subtarget));
        }
    }
    rules
}

fn named_rules(first: &Effects, second: &Effects, subtarget: &Subtarget) -> [(Rule, Distance); 7] {
    let inst = first.inst();
    let is_wide_buffer_store = matches!(inst.opcode.info().format, Format::Mubuf | Format::Mtbuf)
        && inst.opcode.has(Flags::STORES)
        && matches!(inst.srcs[3], Operand::Reg(_, 9..));
    let overwrites_data = is_wide_buffer_store && first.source(3).meets(&second.writes);
    // The register is MODE, and the field covers bit 28.
    let (offset, width) = (inst.mods.imm >> 6 & 31, (inst.mods.imm >> 11) + 1);
    let sets_vskip = matches!(inst.opcode, op::S_SETREG_B32 | op::S_SETREG_IMM32_B32)
        && inst.mods.imm & 63 == 1
        && (offset..offset + width).contains(&28);
    let shares_sum = subtarget.isa() != Isa::Gfx908
        && first.unit == Unit::Matrix
        && second.unit == Unit::Matrix
        && inst.opcode != second.inst().opcode
        && first.writes.meets(&addend(second));
    let mixed = if shares_sum { mixed_chain(first, second, subtarget) } else { 0 };
    let interpolates_early = subtarget.generation() == Generation::Gfx9
        && first.unit == Unit::Salu
        && first.writes.holds(PhysReg::M0)
        && second.name().starts_with("v_interp");
    let is_early = subtarget.generation() <= Generation::Gfx7;
    let reads_m0 =
        second.uses_gds() || matches!(second.inst().opcode, op::S_SENDMSG | op::S_SENDMSGHALT);
    let reads_lane = matches!(second.inst().opcode, op::V_READLANE_B32 | op::V_READFIRSTLANE_B32);
    let is_interpolated = first.format() == Format::Vintrp && first.writes.meets(&second.reads);
    [
        (
            Rule::EarlyScalarRead,
            (
                is_early && feeds_memory(first, second),
                5,
                "a memory instruction reads an SGPR that the VALU wrote",
            ),
        ),
        (
            Rule::EarlyScalarRead,
            (
                is_early && reads_m0 && first.unit == Unit::Salu && first.writes.holds(PhysReg::M0),
                1,
                "m0 is read after the SALU wrote it",
            ),
        ),
        (
            Rule::LaneOfInterpolation,
            (
                subtarget.generation() == Generation::Gfx6 && reads_lane && is_interpolated,
                1,
                "a lane is read from the result of an interpolation",
            ),
        ),
        (Rule::HalfInterpolationM0, (interpolates_early, 1, "m0 is read after the SALU wrote it")),
        (
            Rule::WideStoreOffset,
            (
                subtarget.has_scope_bits() && second.is_valu() && overwrites_data,
                1,
                "the data of a wide store is overwritten",
            ),
        ),
        (
            Rule::VskipDelay,
            (sets_vskip && uses_vgprs(second), 2, "a vector instruction follows a write of vskip"),
        ),
        (
            Rule::MixedMfmaChain,
            (shares_sum, mixed, "an MFMA adds to the result of a different one"),
        ),
    ]
}

fn feeds_memory(first: &Effects, second: &Effects) -> bool {
    first.is_valu() && second.unit == Unit::Vmem && first.writes.scalars().meets(&second.reads)
}

fn before_scalar_load(first: &Effects, second: &Effects) -> [Distance; 2] {
    let feeds = second.unit == Unit::Smem && first.writes.meets(&second.reads);
    [
        (feeds && first.is_valu(), 4, "a scalar load reads an SGPR that the VALU wrote"),
        (
            feeds && first.unit == Unit::Salu && second.name().contains("buffer"),
            4,
            "a scalar buffer load reads an SGPR that the SALU wrote",
        ),
    ]
}

/// gfx908, where only MFMA and two moves reach the accumulator registers.
fn separate_accumulators(
    first: &Effects,
    second: &Effects,
    subtarget: &Subtarget,
) -> Vec<Distance> {
    let is = |this: &Effects, opcode| this.inst().opcode == opcode;
    let (is_mfma, moves_in) = (second.unit == Unit::Matrix, is(second, op::V_ACCVGPR_WRITE_B32));
    let is_read = first.writes.meets(&second.reads);
    let is_factor = is_mfma && first.writes.meets(&second.source(0).union(&second.source(1)));
    if first.unit == Unit::Matrix {
        let passes = timing(first, subtarget).1;
        return vec![
            (is_factor, 4, "an MFMA result is a factor of another"),
            (
                is_mfma && is_read && first.writes != addend(second),
                2,
                "an MFMA result is the addend of another",
            ),
            (!is_mfma && is_read, passes + 2, "an MFMA result is read"),
            (
                moves_in && first.writes.meets(&second.writes),
                passes - 1,
                "an MFMA result is overwritten",
            ),
            (
                moves_in && addend(first).meets(&second.writes),
                passes.saturating_sub(3),
                "the addend of an MFMA is overwritten",
            ),
        ];
    }
    let (moved_in, enters) = (is(first, op::V_ACCVGPR_WRITE_B32), is_mfma || moves_in);
    vec![
        (enters && valu_writes_exec(first), 4, "the matrix core follows a VALU write of exec"),
        (
            enters && first.is_valu() && !moved_in && is_read,
            2,
            "the matrix core reads a VGPR that the VALU wrote",
        ),
        (
            moved_in && is_read,
            if is_mfma && !is_factor { 1 } else { 3 },
            "an accumulator register is read after a move to it",
        ),
        (
            is(first, op::V_ACCVGPR_READ_B32)
                && matches!(second.unit, Unit::Vmem | Unit::Lds)
                && is_read,
            2,
            "memory reads a VGPR that came from an accumulator register",
        ),
    ]
}

fn is_lane_access(this: &Effects) -> bool {
    matches!(this.inst().opcode, op::V_READLANE_B32 | op::V_WRITELANE_B32)
}

fn valu_writes_exec(this: &Effects) -> bool {
    this.is_valu() && this.writes.holds(PhysReg::EXEC)
}

/// The data of a store that is too wide to be read when it issues.
fn late_store_data(this: &Effects) -> Registers {
    let inst = this.inst();
    let data = match inst.opcode.info().format {
        Format::Flat | Format::Global | Format::Scratch => inst.srcs[2],
        Format::Mubuf | Format::Mtbuf if inst.srcs[2].reg().is_none() => inst.srcs[3],
        _ => Operand::Off,
    };
    Registers::of(
        Some(data)
            .filter(|data| inst.opcode.has(Flags::STORES) && matches!(data, Operand::Reg(_, 9..))),
    )
}

fn common(first: &Effects, second: &Effects, subtarget: &Subtarget) -> [Distance; 8] {
    let (a, b) = (first.inst(), second.inst());
    let valu_sgprs = if first.is_valu() { first.writes.scalars() } else { Registers::default() };
    let is_dpp = b.form.is_dpp();
    let generation = subtarget.generation();
    let is_from_gfx8 = generation >= Generation::Gfx8;
    let sets = |opcode| matches!(opcode, op::S_SETREG_B32 | op::S_SETREG_IMM32_B32);
    let same_hardware_register = sets(a.opcode)
        && (sets(b.opcode) || b.opcode == op::S_GETREG_B32)
        && (a.mods.imm ^ b.mods.imm) & 63 == 0;
    let loads_to_lds = b.mods.switches.contains(Switches::LDS) || second.name().contains("_lds_");
    let reads_m0_early = matches!(b.opcode, op::S_SENDMSG | op::S_SENDMSGHALT)
        || second.uses_gds()
        || (subtarget.generation() == Generation::Gfx9
            && (loads_to_lds
                || second.name().starts_with("s_movrel")
                || second.format() == Format::Vintrp
                || second.name().contains("addtid")));
    [
        (
            is_from_gfx8 && feeds_memory(first, second),
            5,
            "a memory instruction reads an SGPR that the VALU wrote",
        ),
        (
            is_lane_access(second) && valu_sgprs.meets(&second.source(1)),
            4,
            "a lane is chosen by an SGPR that the VALU wrote",
        ),
        (
            second.name().starts_with("v_div_fmas") && valu_sgprs.holds(PhysReg::VCC),
            4,
            "v_div_fmas reads a VCC that the VALU wrote",
        ),
        (
            is_dpp && first.is_valu() && first.writes.vectors().meets(&second.reads),
            2,
            "DPP reads a VGPR that the VALU wrote",
        ),
        (is_dpp && valu_writes_exec(first), 5, "DPP follows a VALU write of exec"),
        (
            same_hardware_register,
            1 + u8::from(is_from_gfx8 || b.opcode == op::S_GETREG_B32),
            "a hardware register is used after it was set",
        ),
        (
            first.unit == Unit::Salu
                && first.writes.holds(PhysReg::M0)
                && reads_m0_early
                && is_from_gfx8,
            1,
            "m0 is read after the SALU wrote it",
        ),
        (
            generation != Generation::Gfx6
                && second.is_valu()
                && late_store_data(first).meets(&second.writes),
            1 + u8::from(subtarget.has_scope_bits()),
            "the data of a wide store is overwritten",
        ),
    ]
}

fn writes_part_of_dword(this: &Effects) -> bool {
    let inst = this.inst();
    match inst.form {
        Form::Sdwa => Sdwa::unpack(inst.mods.control).dst != Select::Dword,
        // LLVM pads these too: it keeps both selects in one bit. Nothing shows that to be needless.
        _ if inst.opcode.has(Flags::PACKED | Flags::MIX) && inst.mods.op_sel_hi & 1 != 0 => true,
        _ if this.name().contains("_sr_") || this.name().contains("_pk_fp4_") => {
            inst.mods.op_sel & 0b1100 != 0
        }
        _ => inst.mods.op_sel & 8 != 0 || inst.opcode == op::V_FMA_MIXHI_F16,
    }
}

/// gfx942 and gfx950 forward fewer results.
fn forwarding(first: &Effects, second: &Effects, subtarget: &Subtarget) -> [Distance; 7] {
    let both_valu = first.is_valu() && second.is_valu();
    let feeds = |set: Registers| both_valu && set.meets(&second.reads);
    let reads_lane = matches!(second.inst().opcode, op::V_READLANE_B32 | op::V_READFIRSTLANE_B32);
    let swaps_lanes = subtarget.isa() == Isa::Gfx950 && second.name().starts_with("v_permlane");
    let touches = feeds(first.writes.vectors())
        || (both_valu && first.writes.vectors().meets(&second.writes));
    [
        (
            first.unit == Unit::Trans && second.unit != Unit::Trans && feeds(first.writes),
            1,
            "a transcendental result is read",
        ),
        (
            writes_part_of_dword(first) && touches,
            1,
            "a register is used after a write to part of it",
        ),
        (feeds(first.writes.scalars()), 2, "the VALU reads an SGPR that it wrote"),
        (
            reads_lane && feeds(first.writes.vectors()),
            1,
            "a lane is read from a VGPR that the VALU wrote",
        ),
        (
            (reads_lane || is_lane_access(second)) && valu_writes_exec(first),
            4,
            "a lane access follows a VALU write of exec",
        ),
        (
            swaps_lanes && feeds(first.writes.vectors()),
            2,
            "a permlane reads a VGPR that the VALU wrote",
        ),
        (swaps_lanes && valu_writes_exec(first), 4, "a permlane follows a VALU write of exec"),
    ]
}

fn uses_vgprs(this: &Effects) -> bool {
    this.is_valu() || matches!(this.unit, Unit::Vmem | Unit::Lds)
}

fn before_matrix(first: &Effects, second: &Effects) -> [Distance; 3] {
    let is_plain_then_matrix =
        first.is_valu() && first.unit != Unit::Matrix && second.unit == Unit::Matrix;
    let is_dot =
        first.inst().opcode.has(Flags::DOT) && uses_vgprs(second) && second.unit != Unit::Matrix;
    let clashes = match first.inst().opcode == second.inst().opcode {
        true => first.writes.meets(&second.source(0)) || first.writes.meets(&second.source(1)),
        false => first.writes.meets(&second.reads) || first.writes.meets(&second.writes),
    };
    [
        (
            is_plain_then_matrix && first.writes.vectors().meets(&second.reads),
            2,
            "MFMA reads a register that the VALU wrote",
        ),
        (is_plain_then_matrix && valu_writes_exec(first), 4, "MFMA follows a VALU write of exec"),
        (is_dot && clashes, 3, "the result of a dot product is used"),
    ]
}

/// Which pipeline an MFMA instruction takes.
#[derive(Clone, Copy, PartialEq)]
enum Pipeline {
    Double,
    /// From gfx942 on, those with f32 factors.
    Single,
    Dense,
}

/// The pipeline, and the passes of four cycles that the instruction takes in it.
fn timing(this: &Effects, subtarget: &Subtarget) -> (Pipeline, u8) {
    let name = this.name();
    let passes = [("_4x4x", 2), ("_16x16x", 8)]
        .into_iter()
        .find(|(shape, _)| name.contains(shape))
        .map_or(16, |(_, passes)| passes);
    let has_blocks = name.contains("b_");
    let narrow_formats =
        this.inst().mods.control & 0x06 != 0 && this.inst().mods.control & 0x06_0000 != 0;
    match () {
        () if name.ends_with("_f64") => (Pipeline::Double, passes),
        () if !subtarget.has_scope_bits() => (Pipeline::Dense, passes),
        () if name.ends_with("_f32") => (Pipeline::Single, passes),
        () if has_blocks || (name.ends_with("f8f6f4") && !narrow_formats) => {
            (Pipeline::Dense, passes)
        }
        () => (Pipeline::Dense, passes / 2),
    }
}

/// A sparse product has its indices in the usual place, and adds to its own result.
fn addend_index(this: &Effects) -> usize {
    2 + usize::from(this.name().starts_with("v_smfmac"))
}

fn addend(this: &Effects) -> Registers {
    if addend_index(this) == 2 { this.source(2) } else { this.writes }
}

fn after_matrix(first: &Effects, second: &Effects, subtarget: &Subtarget) -> Vec<Distance> {
    let (pipeline, passes) = timing(first, subtarget);
    let (is_gfx950, is_gfx90a) =
        (matches!(subtarget.isa(), Isa::Gfx950 | Isa::Gfx94), !subtarget.has_scope_bits());
    let result = match pipeline {
        Pipeline::Double if passes == 2 => 6,
        Pipeline::Double => {
            if is_gfx950 {
                19
            } else {
                11
            }
        }
        Pipeline::Single => passes + 2,
        Pipeline::Dense => passes + 3 + u8::from(is_gfx950 && passes != 2),
    };
    if second.unit != Unit::Matrix {
        let is_memory = !second.is_valu();
        let read = if pipeline == Pipeline::Double && is_memory {
            if passes == 2 { 9 } else { 18 }
        } else {
            result
        };
        return vec![
            (
                uses_vgprs(second) && first.writes.meets(&second.reads),
                read,
                "an MFMA result is read",
            ),
            (
                uses_vgprs(second) && first.writes.meets(&second.writes),
                result,
                "an MFMA result is overwritten",
            ),
            (
                pipeline == Pipeline::Dense && addend(first).meets(&second.writes),
                passes - 1,
                "the addend of an MFMA is overwritten",
            ),
            (
                pipeline == Pipeline::Double
                    && matches!(second.inst().opcode, op::V_FMA_F64 | op::V_FMAC_F64),
                2,
                "an f64 FMA follows an f64 MFMA",
            ),
        ];
    }
    let next = timing(second, subtarget).0;
    let as_addend = match (pipeline, next) {
        (Pipeline::Double, Pipeline::Double) if passes == 2 => 4,
        _ if first.writes == addend(second) => {
            2 * u8::from(!is_gfx90a && passes == 2 && pipeline != Pipeline::Double)
        }
        _ => overlapping_sum(first, second, subtarget),
    };
    vec![
        (
            (0..5).any(|index| {
                index != addend_index(second) && first.writes.meets(&second.source(index))
            }),
            result,
            "an MFMA result is a factor of another",
        ),
        (first.writes.meets(&addend(second)), as_addend, "an MFMA result is the addend of another"),
    ]
}

/// The wait states before `second` may add to a result of `first` that it gets from the registers.
fn overlapping_sum(first: &Effects, second: &Effects, subtarget: &Subtarget) -> u8 {
    let ((pipeline, passes), (next, _)) = (timing(first, subtarget), timing(second, subtarget));
    let (is_gfx950, is_gfx90a) =
        (matches!(subtarget.isa(), Isa::Gfx950 | Isa::Gfx94), !subtarget.has_scope_bits());
    match (pipeline, next) {
        (Pipeline::Double | Pipeline::Single, Pipeline::Dense) => 0,
        (Pipeline::Double, _) if passes == 2 => 4,
        (Pipeline::Double, _) => {
            if is_gfx950 {
                17
            } else {
                9
            }
        }
        (Pipeline::Single, _) => passes,
        (Pipeline::Dense, _) if is_gfx90a => passes + u8::from(next == Pipeline::Double),
        (Pipeline::Dense, _) => {
            passes + 1 + u8::from(is_gfx950 && (next == Pipeline::Dense || passes != 2))
        }
    }
}

/// The same for two different operations, whose registers may be exactly the same.
fn mixed_chain(first: &Effects, second: &Effects, subtarget: &Subtarget) -> u8 {
    let (before, after) = (timing(first, subtarget), timing(second, subtarget));
    let is_like_chain = first.writes == addend(second) && before.1 == after.1;
    match (subtarget.isa(), before.0, after.0) {
        (Isa::Gfx90a, ..) if is_like_chain => 0,
        (Isa::Gfx942 | Isa::Gfx94, Pipeline::Single, Pipeline::Dense) if !is_like_chain => before.1,
        _ => overlapping_sum(first, second, subtarget),
    }
}
