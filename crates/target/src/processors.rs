//! The processors. A row holds what differs within a column; `features.rs` has the rest.

use crate::opcode::COLUMN_NAMES;

/// A family of processors that share their instruction formats. Only encodings may depend on it:
/// all else asks for a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Generation {
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// A column of the instruction table: processors with the same instructions, opcodes and features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Isa {
    Gfx8,
    Gfx9,
    Gfx906,
    Gfx90a,
    Gfx942,
    Gfx950,
    Gfx10,
    Gfx11,
    Gfx115,
    Gfx12,
}

impl Isa {
    /// The table's build counts the columns.
    pub const COUNT: usize = COLUMN_NAMES.len();

    pub const ALL: [Self; Self::COUNT] = {
        use Isa::*;
        [Gfx8, Gfx9, Gfx906, Gfx90a, Gfx942, Gfx950, Gfx10, Gfx11, Gfx115, Gfx12]
    };

    /// The column's name in the table.
    pub const fn name(self) -> &'static str {
        COLUMN_NAMES[self as usize]
    }

    pub const fn generation(self) -> Generation {
        match self {
            Isa::Gfx8 => Generation::Gfx8,
            Isa::Gfx9 | Isa::Gfx906 | Isa::Gfx90a | Isa::Gfx942 | Isa::Gfx950 => Generation::Gfx9,
            Isa::Gfx10 => Generation::Gfx10,
            Isa::Gfx11 | Isa::Gfx115 => Generation::Gfx11,
            Isa::Gfx12 => Generation::Gfx12,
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
    /// Wave32 kernels must ask for at least 16 initial SGPRs.
    pub has_sgpr_init_bug: bool,
}

const fn row(
    name: &'static str,
    isa: Isa,
    machine: u8,
    vgprs: u32,
    vgpr_granule: u32,
    has_sgpr_init_bug: bool,
) -> Processor {
    Processor { name, isa, machine, vgprs, vgpr_granule, has_sgpr_init_bug }
}

#[rustfmt::skip]
pub(crate) const PROCESSORS: &[Processor] = &[
    row("gfx803",  Isa::Gfx8,   0x2a, 256,  4, false),
    row("gfx900",  Isa::Gfx9,   0x2c, 256,  4, false),
    row("gfx906",  Isa::Gfx906, 0x2f, 256,  4, false),
    row("gfx90a",  Isa::Gfx90a, 0x3f, 512,  8, false),
    row("gfx942",  Isa::Gfx942, 0x4c, 512,  8, false),
    row("gfx950",  Isa::Gfx950, 0x4f, 512,  8, false),
    row("gfx1030", Isa::Gfx10,  0x36, 512,  8, false),
    row("gfx1031", Isa::Gfx10,  0x37, 512,  8, false),
    row("gfx1032", Isa::Gfx10,  0x38, 512,  8, false),
    row("gfx1033", Isa::Gfx10,  0x39, 512,  8, false),
    row("gfx1034", Isa::Gfx10,  0x3e, 512,  8, false),
    row("gfx1035", Isa::Gfx10,  0x3d, 512,  8, false),
    row("gfx1036", Isa::Gfx10,  0x45, 512,  8, false),
    row("gfx1100", Isa::Gfx11,  0x41, 768, 12, true),
    row("gfx1101", Isa::Gfx11,  0x46, 768, 12, false),
    row("gfx1102", Isa::Gfx11,  0x47, 512,  8, true),
    row("gfx1103", Isa::Gfx11,  0x44, 512,  8, false),
    row("gfx1150", Isa::Gfx115, 0x43, 512,  8, false),
    row("gfx1151", Isa::Gfx115, 0x4a, 768, 12, false),
    row("gfx1152", Isa::Gfx115, 0x55, 512,  8, false),
    row("gfx1153", Isa::Gfx115, 0x58, 512,  8, false),
    row("gfx1200", Isa::Gfx12,  0x48, 768, 12, false),
    row("gfx1201", Isa::Gfx12,  0x4e, 768, 12, false),
];
