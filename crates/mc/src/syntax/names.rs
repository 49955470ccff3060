//! The names that assembly gives to numbers, and the columns in which each holds.

use std::ops::RangeInclusive;

use wavec_target::Isa::{self, *};
use wavec_target::{Cache, Flags, Generation, Opcode, PhysReg, Subtarget};

/// Numbers with names.
pub struct Names(&'static [(u16, &'static str, RangeInclusive<Isa>)]);

impl Names {
    pub fn name(&self, number: u16, isa: Isa) -> Option<&'static str> {
        self.0.iter().find(|row| row.0 == number && row.2.contains(&isa)).map(|row| row.1)
    }

    pub fn number(&self, name: &str, isa: Isa) -> Option<u16> {
        self.0.iter().find(|row| row.1 == name && row.2.contains(&isa)).map(|row| row.0)
    }
}

/// After `HW_REG_`. Where a number has two names in one column, the first is printed.
pub const HARDWARE_REGISTERS: Names = Names(&[
    (1, "WAVE_MODE", Gfx12..=Gfx12),
    (2, "WAVE_STATUS", Gfx12..=Gfx12),
    (4, "WAVE_STATE_PRIV", Gfx12..=Gfx12),
    (5, "WAVE_GPR_ALLOC", Gfx12..=Gfx12),
    (6, "WAVE_LDS_ALLOC", Gfx12..=Gfx12),
    (10, "PERF_SNAPSHOT_DATA", Gfx12..=Gfx12),
    (11, "PERF_SNAPSHOT_PC_LO", Gfx12..=Gfx12),
    (12, "PERF_SNAPSHOT_PC_HI", Gfx12..=Gfx12),
    (15, "PERF_SNAPSHOT_DATA1", Gfx12..=Gfx12),
    (16, "PERF_SNAPSHOT_DATA2", Gfx12..=Gfx12),
    (17, "WAVE_EXCP_FLAG_PRIV", Gfx12..=Gfx12),
    (18, "WAVE_EXCP_FLAG_USER", Gfx12..=Gfx12),
    (19, "WAVE_TRAP_CTRL", Gfx12..=Gfx12),
    (20, "WAVE_SCRATCH_BASE_LO", Gfx12..=Gfx12),
    (21, "WAVE_SCRATCH_BASE_HI", Gfx12..=Gfx12),
    (23, "WAVE_HW_ID1", Gfx12..=Gfx12),
    (24, "WAVE_HW_ID2", Gfx12..=Gfx12),
    (26, "WAVE_SCHED_MODE", Gfx12..=Gfx12),
    (29, "SHADER_CYCLES_LO", Gfx12..=Gfx12),
    (30, "SHADER_CYCLES_HI", Gfx12..=Gfx12),
    (31, "WAVE_DVGPR_ALLOC_LO", Gfx12..=Gfx12),
    (32, "WAVE_DVGPR_ALLOC_HI", Gfx12..=Gfx12),
    (1, "MODE", Gfx6..=Gfx12),
    (2, "STATUS", Gfx6..=Gfx12),
    (3, "TRAPSTS", Gfx6..=Gfx115),
    (4, "HW_ID", Gfx6..=Gfx950),
    (5, "GPR_ALLOC", Gfx6..=Gfx12),
    (6, "LDS_ALLOC", Gfx6..=Gfx12),
    (7, "IB_STS", Gfx6..=Gfx12),
    (15, "SH_MEM_BASES", Gfx9..=Gfx115),
    (16, "TBA_LO", Gfx9..=Gfx103),
    (17, "TBA_HI", Gfx9..=Gfx103),
    (18, "TMA_LO", Gfx9..=Gfx103),
    (19, "TMA_HI", Gfx9..=Gfx103),
    (18, "PERF_SNAPSHOT_PC_LO", Gfx11..=Gfx115),
    (19, "PERF_SNAPSHOT_PC_HI", Gfx11..=Gfx115),
    (20, "XCC_ID", Gfx94..=Gfx950),
    (21, "SQ_PERF_SNAPSHOT_DATA", Gfx94..=Gfx950),
    (22, "SQ_PERF_SNAPSHOT_DATA1", Gfx94..=Gfx950),
    (23, "SQ_PERF_SNAPSHOT_PC_LO", Gfx94..=Gfx950),
    (24, "SQ_PERF_SNAPSHOT_PC_HI", Gfx94..=Gfx950),
    (20, "FLAT_SCR_LO", Gfx10..=Gfx115),
    (21, "FLAT_SCR_HI", Gfx10..=Gfx115),
    (22, "XNACK_MASK", Gfx10..=Gfx1013),
    (23, "HW_ID1", Gfx10..=Gfx12),
    (24, "HW_ID2", Gfx10..=Gfx12),
    (25, "POPS_PACKER", Gfx10..=Gfx103),
    (27, "PERF_SNAPSHOT_DATA", Gfx11..=Gfx115),
    (29, "SHADER_CYCLES", Gfx103..=Gfx115),
]);

/// After `MSG_`.
pub const MESSAGES: Names = Names(&[
    (1, "INTERRUPT", Gfx6..=Gfx12),
    (2, "GS", Gfx6..=Gfx103),
    (3, "GS_DONE", Gfx6..=Gfx103),
    (2, "HS_TESSFACTOR", Gfx11..=Gfx12),
    (3, "DEALLOC_VGPRS", Gfx11..=Gfx12),
    (4, "SAVEWAVE", Gfx8..=Gfx103),
    (5, "STALL_WAVE_GEN", Gfx9..=Gfx115),
    (6, "HALT_WAVES", Gfx9..=Gfx115),
    (7, "ORDERED_PS_DONE", Gfx9..=Gfx103),
    (8, "EARLY_PRIM_DEALLOC", Gfx9..=Gfx103),
    (9, "GS_ALLOC_REQ", Gfx9..=Gfx12),
    (10, "GET_DOORBELL", Gfx9..=Gfx103),
    (11, "GET_DDID", Gfx10..=Gfx103),
    (15, "SYSMSG", Gfx6..=Gfx103),
    (128, "RTN_GET_DOORBELL", Gfx11..=Gfx12),
    (129, "RTN_GET_DDID", Gfx11..=Gfx12),
    (130, "RTN_GET_TMA", Gfx11..=Gfx12),
    (131, "RTN_GET_REALTIME", Gfx11..=Gfx12),
    (132, "RTN_SAVE_WAVE", Gfx11..=Gfx12),
    (133, "RTN_GET_TBA", Gfx11..=Gfx12),
    (134, "RTN_GET_TBA_TO_PC", Gfx11..=Gfx12),
    (135, "RTN_GET_SE_AID_ID", Gfx12..=Gfx12),
]);

/// Numbered as in the immediate: the operation times 16, plus the message.
pub const MESSAGE_OPERATIONS: Names = Names(&[
    (0x12, "GS_OP_CUT", Gfx6..=Gfx103),
    (0x22, "GS_OP_EMIT", Gfx6..=Gfx103),
    (0x32, "GS_OP_EMIT_CUT", Gfx6..=Gfx103),
    (0x03, "GS_OP_NOP", Gfx6..=Gfx103),
    (0x13, "GS_OP_CUT", Gfx6..=Gfx103),
    (0x23, "GS_OP_EMIT", Gfx6..=Gfx103),
    (0x33, "GS_OP_EMIT_CUT", Gfx6..=Gfx103),
    (0x1f, "SYSMSG_OP_ECC_ERR_INTERRUPT", Gfx6..=Gfx103),
    (0x2f, "SYSMSG_OP_REG_RD", Gfx6..=Gfx103),
    (0x3f, "SYSMSG_OP_HOST_TRAP_ACK", Gfx6..=Gfx810),
    (0x4f, "SYSMSG_OP_TTRACE_PC", Gfx6..=Gfx103),
]);

/// After `depctr_`: name, position and width, in the order of printing.
const DEPENDENCY_COUNTERS: [(&str, u16, u16); 7] = [
    ("hold_cnt", 7, 1),
    ("sa_sdst", 0, 1),
    ("va_vdst", 12, 4),
    ("va_sdst", 9, 3),
    ("va_ssrc", 8, 1),
    ("va_vcc", 1, 1),
    ("vm_vsrc", 2, 3),
];

pub fn dependency_counters(subtarget: &Subtarget) -> &'static [(&'static str, u16, u16)] {
    &DEPENDENCY_COUNTERS[usize::from(!subtarget.has_hold_counter())..]
}

pub const DELAYS: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
pub const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
/// The fields of `s_delay_alu`: name, position, width and values.
pub const DELAY_FIELDS: [(&str, u16, u16, &[&str]); 3] =
    [("instid0", 0, 4, &DELAYS), ("instskip", 4, 3, &SKIPS), ("instid1", 7, 4, &DELAYS)];

pub const INDEXED_OPERANDS: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];
pub const VERSIONS: [(u16, &str); 7] = [
    (0, "UC_VERSION_GFX7"),
    (4, "UC_VERSION_GFX10"),
    (6, "UC_VERSION_GFX11"),
    (9, "UC_VERSION_GFX12"),
    (0x2000, "UC_VERSION_W64_BIT"),
    (0x4000, "UC_VERSION_W32_BIT"),
    (0x8000, "UC_VERSION_MDP_BIT"),
];
pub const PARAMETERS: [&str; 3] = ["p10", "p20", "p0"];
pub const SELECTS: [&str; 7] =
    ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
pub const UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
pub const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];
pub const FLOATS: [&str; 8] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"];

/// DPP patterns that take a number: the name, the pattern for zero, and the numbers allowed.
pub const DPP_PATTERNS: [(&str, u16, RangeInclusive<u16>); 12] = [
    ("row_shl", 0x100, 1..=15),
    ("row_shr", 0x110, 1..=15),
    ("row_ror", 0x120, 1..=15),
    ("wave_shl", 0x12f, 1..=1),
    ("wave_rol", 0x133, 1..=1),
    ("wave_shr", 0x137, 1..=1),
    ("wave_ror", 0x13b, 1..=1),
    ("row_bcast", 0x142 - 15, 15..=15),
    ("row_bcast", 0x143 - 31, 31..=31),
    ("row_share", 0x150, 0..=15),
    ("row_newbcast", 0x150, 0..=15),
    ("row_xmask", 0x160, 0..=15),
];
pub const DPP_MIRRORS: [(&str, u16); 2] = [("row_mirror", 0x140), ("row_half_mirror", 0x141)];

/// Scalar registers with names of their own. Those with two dwords also have `_lo` and `_hi`.
pub const REGISTER_PAIRS: Names = Names(&[
    (PhysReg::FLAT_SCRATCH.index() as u16, "flat_scratch", Gfx8..=Gfx950),
    (104, "flat_scratch", Gfx7..=Gfx7),
    (PhysReg::XNACK_MASK.index() as u16, "xnack_mask", Gfx8..=Gfx950),
    (PhysReg::VCC.index() as u16, "vcc", Gfx6..=Gfx12),
    (108, "tba", Gfx6..=Gfx810),
    (110, "tma", Gfx6..=Gfx810),
    (PhysReg::EXEC.index() as u16, "exec", Gfx6..=Gfx12),
]);
pub const REGISTERS: Names = Names(&[
    (PhysReg::NULL.index() as u16, "null", Gfx10..=Gfx12),
    (PhysReg::M0.index() as u16, "m0", Gfx6..=Gfx12),
    (PhysReg::SHARED_BASE.index() as u16, "src_shared_base", Gfx9..=Gfx12),
    (PhysReg::SHARED_LIMIT.index() as u16, "src_shared_limit", Gfx9..=Gfx12),
    (PhysReg::PRIVATE_BASE.index() as u16, "src_private_base", Gfx9..=Gfx12),
    (PhysReg::PRIVATE_LIMIT.index() as u16, "src_private_limit", Gfx9..=Gfx12),
    (PhysReg::POPS_EXITING_WAVE_ID.index() as u16, "src_pops_exiting_wave_id", Gfx9..=Gfx103),
    (PhysReg::VCCZ.index() as u16, "src_vccz", Gfx6..=Gfx103),
    (PhysReg::EXECZ.index() as u16, "src_execz", Gfx6..=Gfx103),
    (PhysReg::SCC.index() as u16, "src_scc", Gfx6..=Gfx12),
    (PhysReg::LDS_DIRECT.index() as u16, "src_lds_direct", Gfx6..=Gfx103),
]);

/// The number of one of `REGISTERS`, whose `src_` may be left out.
pub fn special_register(name: &str, isa: Isa) -> Option<u16> {
    let is_named = |known: &str| known == name || known.strip_prefix("src_") == Some(name);
    REGISTERS.0.iter().find(|row| is_named(row.1) && row.2.contains(&isa)).map(|row| row.0)
}

/// The operand number of `ttmp0`.
pub fn first_ttmp(subtarget: &Subtarget) -> u32 {
    if subtarget.generation() <= Generation::Gfx8 { 112 } else { 108 }
}

/// The cache bits before gfx12, in the order of printing.
pub fn cache_bits(opcode: Opcode, subtarget: &Subtarget) -> &'static [(&'static str, Cache)] {
    match subtarget.has_scope_bits() && opcode.info().format != wavec_target::Format::Smem {
        true => &[("sc0", Cache::SC0), ("nt", Cache::NT), ("sc1", Cache::SC1)],
        false => {
            &[("glc", Cache::GLC), ("slc", Cache::SLC), ("dlc", Cache::DLC), ("scc", Cache::SCC)]
        }
    }
}

/// The prefix of an operation's temporal hints, and the name of each. Some have no name.
pub fn temporal_hints(opcode: Opcode, scope: u8) -> (&'static str, [&'static str; 8]) {
    let third = |name| if scope == 3 { "BYPASS" } else { name };
    if opcode.has(Flags::ATOMIC) {
        let [rt, nt] = if scope >= 2 { ["CASCADE_RT", "CASCADE_NT"] } else { ["", ""] };
        ("TH_ATOMIC_", ["RT", "RETURN", "NT", "NT_RETURN", rt, "", nt, ""])
    } else if opcode.has(Flags::STORES) {
        ("TH_STORE_", ["RT", "NT", "HT", third("WB"), "NT_RT", "RT_NT", "NT_HT", "NT_WB"])
    } else {
        ("TH_LOAD_", ["RT", "NT", "HT", third("LU"), "NT_RT", "RT_NT", "NT_HT", ""])
    }
}

pub fn export_target(number: u16, subtarget: &Subtarget) -> String {
    let is_gfx11 = subtarget.generation() >= Generation::Gfx11;
    match number {
        0..8 => format!("mrt{number}"),
        8 => "mrtz".into(),
        9 if !is_gfx11 => "null".into(),
        12..=16 if number < 16 || subtarget.is_rdna() => format!("pos{}", number - 12),
        20 if subtarget.is_rdna() => "prim".into(),
        21 | 22 if is_gfx11 => format!("dual_src_blend{}", number - 21),
        32..64 if !is_gfx11 => format!("param{}", number - 32),
        _ => format!("invalid_target_{number}"),
    }
}

/// After `BUF_DATA_FORMAT_`.
pub const DATA_FORMATS: [&str; 16] = [
    "INVALID",
    "8",
    "16",
    "8_8",
    "32",
    "16_16",
    "10_11_11",
    "11_11_10",
    "10_10_10_2",
    "2_10_10_10",
    "8_8_8_8",
    "32_32",
    "16_16_16_16",
    "32_32_32",
    "32_32_32_32",
    "RESERVED_15",
];
/// After `BUF_NUM_FORMAT_`.
pub fn number_formats(subtarget: &Subtarget) -> [&'static str; 8] {
    let sixth = if subtarget.generation() <= Generation::Gfx7 { "SNORM_OGL" } else { "RESERVED_6" };
    ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", sixth, "FLOAT"]
}

/// RDNA's buffer formats in order from 1, each as a data format and a number format.
pub fn unified_formats(subtarget: &Subtarget) -> impl Iterator<Item = (usize, usize)> {
    // For each data format, the number formats that exist.
    let mut exist: [u8; 15] =
        [0, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0xbf, 0xbf, 0x3f, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0];
    if subtarget.generation() >= Generation::Gfx11 {
        exist[6..9].copy_from_slice(&[0x80, 0x80, 0x33]);
    }
    let all = (0..15).flat_map(|data| (0..8).map(move |number| (data, number)));
    all.filter(move |&(data, number)| exist[data] >> number & 1 != 0)
}

/// After `SQ_RSRC_IMG_`, in the order of their numbers.
pub const DIMENSIONS: [&str; 8] =
    ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"];
