//! The processors. A row holds what differs within a column; `features.rs` has the rest.

use crate::opcode::COLUMN_NAMES;

/// A family of processors that share their instruction formats. Only encodings may depend on it:
/// all else asks for a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// A column of the instruction table: processors with the same instructions, opcodes and features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Isa {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx810,
    /// What all of gfx900 to gfx906 have.
    Gfx9,
    Gfx900,
    Gfx904,
    Gfx906,
    Gfx908,
    Gfx90a,
    /// What both gfx942 and gfx950 have.
    Gfx94,
    Gfx942,
    Gfx950,
    /// What all of RDNA1 has.
    Gfx10,
    Gfx1011,
    Gfx1013,
    Gfx103,
    Gfx11,
    Gfx115,
    Gfx12,
}

impl Isa {
    /// The table's build counts the columns.
    pub const COUNT: usize = COLUMN_NAMES.len();

    pub const ALL: [Self; Self::COUNT] = {
        use Isa::*;
        [
            Gfx6, Gfx7, Gfx8, Gfx810, Gfx9, Gfx900, Gfx904, Gfx906, Gfx908, Gfx90a, Gfx94, Gfx942,
            Gfx950, Gfx10, Gfx1011, Gfx1013, Gfx103, Gfx11, Gfx115, Gfx12,
        ]
    };

    /// The column's name in the table.
    pub const fn name(self) -> &'static str {
        COLUMN_NAMES[self as usize]
    }

    pub const fn generation(self) -> Generation {
        use Isa::*;
        match self {
            Gfx6 => Generation::Gfx6,
            Gfx7 => Generation::Gfx7,
            Gfx8 | Gfx810 => Generation::Gfx8,
            Gfx9 | Gfx900 | Gfx904 | Gfx906 => Generation::Gfx9,
            Gfx908 | Gfx90a | Gfx94 | Gfx942 | Gfx950 => Generation::Gfx9,
            Gfx10 | Gfx1011 | Gfx1013 | Gfx103 => Generation::Gfx10,
            Gfx11 | Gfx115 => Generation::Gfx11,
            Gfx12 => Generation::Gfx12,
        }
    }
}

pub(crate) struct Processor {
    pub name: &'static str,
    pub isa: Isa,
    /// Its number in the ELF header.
    pub machine: u8,
    /// The VGPRs of one SIMD, in wave64. There are twice as many in wave32.
    pub vgprs: u32,
    /// The step in which the hardware hands them out.
    pub vgpr_granule: u32,
    /// A set of the constants in [`quirk`].
    pub quirks: u8,
}

pub(crate) mod quirk {
    /// Code for it runs on a whole family.
    pub const GENERIC: u8 = 1;
    /// It has `xnack`, although its column does not.
    pub const XNACK: u8 = 1 << 1;
    /// Wave32 kernels must ask for at least 16 initial SGPRs.
    pub const PADDED_SGPRS: u8 = 1 << 2;
    /// Every wave must ask for exactly 96 SGPRs.
    pub const FIXED_SGPRS: u8 = 1 << 3;
    /// LDS has 16 banks, and not 32.
    pub const NARROW_LDS: u8 = 1 << 4;
    pub const EXPORT_PRIORITY: u8 = 1 << 5;
    pub const WIDE_GATHERS: u8 = 1 << 6;
    /// A member of the family may run with ECC on, which the code object cannot say.
    pub const HIDDEN_ECC: u8 = 1 << 7;
}

const fn row(
    name: &'static str,
    isa: Isa,
    machine: u8,
    vgprs: u32,
    vgpr_granule: u32,
    quirks: u8,
) -> Processor {
    Processor { name, isa, machine, vgprs, vgpr_granule, quirks }
}

#[rustfmt::skip]
pub(crate) const PROCESSORS: &[Processor] = { use {Isa::*, quirk::*}; &[
    row("gfx600",  Gfx6,    0x20, 256,  4, 0),
    row("gfx601",  Gfx6,    0x21, 256,  4, 0),
    row("gfx602",  Gfx6,    0x3a, 256,  4, 0),
    row("gfx700",  Gfx7,    0x22, 256,  4, 0),
    row("gfx701",  Gfx7,    0x23, 256,  4, 0),
    row("gfx702",  Gfx7,    0x24, 256,  4, NARROW_LDS),
    row("gfx703",  Gfx7,    0x25, 256,  4, NARROW_LDS),
    row("gfx704",  Gfx7,    0x26, 256,  4, 0),
    row("gfx705",  Gfx7,    0x3b, 256,  4, NARROW_LDS),
    row("gfx801",  Gfx8,    0x28, 256,  4, XNACK),
    row("gfx802",  Gfx8,    0x29, 256,  4, FIXED_SGPRS),
    row("gfx803",  Gfx8,    0x2a, 256,  4, 0),
    row("gfx805",  Gfx8,    0x3c, 256,  4, FIXED_SGPRS),
    row("gfx810",  Gfx810,  0x2b, 256,  4, NARROW_LDS | WIDE_GATHERS),
    row("gfx900",  Gfx900,  0x2c, 256,  4, WIDE_GATHERS),
    row("gfx902",  Gfx900,  0x2d, 256,  4, WIDE_GATHERS),
    row("gfx904",  Gfx904,  0x2e, 256,  4, WIDE_GATHERS),
    row("gfx906",  Gfx906,  0x2f, 256,  4, WIDE_GATHERS),
    row("gfx908",  Gfx908,  0x30, 256,  4, WIDE_GATHERS),
    row("gfx909",  Gfx900,  0x31, 256,  4, WIDE_GATHERS),
    row("gfx90a",  Gfx90a,  0x3f, 512,  8, 0),
    row("gfx90c",  Gfx900,  0x32, 256,  4, WIDE_GATHERS),
    row("gfx942",  Gfx942,  0x4c, 512,  8, 0),
    row("gfx950",  Gfx950,  0x4f, 512,  8, 0),
    row("gfx1010", Gfx10,   0x33, 512,  4, 0),
    row("gfx1011", Gfx1011, 0x34, 512,  4, 0),
    row("gfx1012", Gfx1011, 0x35, 512,  4, 0),
    row("gfx1013", Gfx1013, 0x42, 512,  4, 0),
    row("gfx1030", Gfx103,  0x36, 512,  8, 0),
    row("gfx1031", Gfx103,  0x37, 512,  8, 0),
    row("gfx1032", Gfx103,  0x38, 512,  8, 0),
    row("gfx1033", Gfx103,  0x39, 512,  8, 0),
    row("gfx1034", Gfx103,  0x3e, 512,  8, 0),
    row("gfx1035", Gfx103,  0x3d, 512,  8, 0),
    row("gfx1036", Gfx103,  0x45, 512,  8, 0),
    row("gfx1100", Gfx11,   0x41, 768, 12, PADDED_SGPRS),
    row("gfx1101", Gfx11,   0x46, 768, 12, 0),
    row("gfx1102", Gfx11,   0x47, 512,  8, PADDED_SGPRS),
    row("gfx1103", Gfx11,   0x44, 512,  8, 0),
    row("gfx1150", Gfx115,  0x43, 512,  8, EXPORT_PRIORITY),
    row("gfx1151", Gfx115,  0x4a, 768, 12, EXPORT_PRIORITY),
    row("gfx1152", Gfx115,  0x55, 512,  8, EXPORT_PRIORITY),
    row("gfx1153", Gfx115,  0x58, 512,  8, EXPORT_PRIORITY),
    row("gfx1200", Gfx12,   0x48, 768, 12, 0),
    row("gfx1201", Gfx12,   0x4e, 768, 12, 0),
    row("gfx9-generic",    Gfx9,    0x51, 256,  4, GENERIC | WIDE_GATHERS | HIDDEN_ECC),
    row("gfx9-4-generic",  Gfx94,   0x5f, 512,  8, GENERIC),
    row("gfx10-1-generic", Gfx10,   0x52, 512,  4, GENERIC),
    row("gfx10-3-generic", Gfx103,  0x53, 512,  8, GENERIC),
    row("gfx11-generic",   Gfx11,   0x54, 512,  8, GENERIC | PADDED_SGPRS | EXPORT_PRIORITY),
    row("gfx12-generic",   Gfx12,   0x59, 768, 12, GENERIC),
]};

/// The names of products that llc also takes.
pub(crate) const OTHER_NAMES: &[(&str, &str)] = &[
    ("tahiti", "gfx600"),
    ("pitcairn", "gfx601"),
    ("verde", "gfx601"),
    ("hainan", "gfx602"),
    ("oland", "gfx602"),
    ("kaveri", "gfx700"),
    ("hawaii", "gfx701"),
    ("kabini", "gfx703"),
    ("mullins", "gfx703"),
    ("bonaire", "gfx704"),
    ("carrizo", "gfx801"),
    ("iceland", "gfx802"),
    ("tonga", "gfx802"),
    ("fiji", "gfx803"),
    ("polaris10", "gfx803"),
    ("polaris11", "gfx803"),
    ("tongapro", "gfx805"),
    ("stoney", "gfx810"),
];
