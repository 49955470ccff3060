//! Operations, and what the instruction table says about each.
//!
//! The rows are in `table/`, whose `README.md` gives their syntax. The compiled table holds no
//! pointers, so loading it costs nothing.
//!
//! # Operand order
//!
//! It is the same in every form and on every generation. SCC, exec and an implicit M0 are flags,
//! not operands. A role that an instruction lacks has [`Type::Absent`], or is cut off at the end.
//!
//! | format | defs | sources |
//! |---|---|---|
//! | ALU | result, carry or other mask | `src0`, `src1`, `src2`, then an implicit VCC |
//! | compare | mask (none for `v_cmpx` from gfx10 on) | `src0`, `src1` |
//! | SOPK, SOPP | result | the register read; the immediate is [`crate::Modifiers::imm`] |
//! | SMEM | result | base, offset register, data |
//! | DS | result | address, `data0`, `data1` |
//! | FLAT, GLOBAL, SCRATCH | result | vector address, scalar address, data |
//! | MUBUF, MTBUF | result | vector address, descriptor, scalar offset, data |
//! | EXP | | four values |
//! | images | result | address, image descriptor, sampler, data |
//!
//! What an instruction reads from its own result register is a last, tied source: the addend of
//! `v_fmac`, or the old value of `v_writelane`, `v_permlane16`, `s_cmov`, `s_addk` and the `d16`
//! loads (in the data role). A FLAT, buffer or scalar atomic returns a value if it has a def.
//! `v_fmaak` is `a * b + K` and `v_fmamk` is `a * K + b`, with the sources in that order.

use std::fmt;

use crate::{Generation, Isa, Kinds, Matrix, Modifiers, OperandInfo, Subtarget, Type};

/// One operation, whatever its name, number and form on a given processor.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Opcode(u16);

/// A space of opcode numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Format {
    Pseudo,
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Vintrp,
    Vinterp,
    Ldsdir,
    Ds,
    Flat,
    Global,
    Scratch,
    Mubuf,
    Mtbuf,
    Exp,
    /// MIMG, and gfx12's VIMAGE.
    Image,
    /// gfx12's VSAMPLE. It is only ever a cell's format: the row's is `Image`.
    Sample,
}

/// What executes an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    Pseudo,
    Salu,
    /// The SOPP instructions: branches, waits, barriers and messages.
    Control,
    Smem,
    Valu,
    /// The transcendental part of the VALU.
    Trans,
    /// MFMA and WMMA.
    Matrix,
    Lds,
    /// FLAT, GLOBAL, SCRATCH, buffer and image instructions.
    Vmem,
    Export,
}

impl Unit {
    /// Whether this is any part of the vector ALU.
    pub const fn is_vector_alu(self) -> bool {
        matches!(self, Unit::Valu | Unit::Trans | Unit::Matrix)
    }
}

/// Which of an operation's encodings an instruction takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Form {
    /// The most general one: VOP3 (`_e64`) or VOP3P for a VALU operation, and the only one for
    /// everything else, `v_fmaak` and other VALU operations without a 64-bit form included.
    #[default]
    Full,
    /// VOP1, VOP2 or VOPC: no modifiers, a VGPR as `src1`, and VCC for every mask.
    E32,
    Sdwa,
    Dpp16,
    Dpp8,
    /// DPP on the 64-bit form.
    FullDpp16,
    FullDpp8,
    /// The first half of a VOPD pair. The second half follows it at once.
    DualX,
    DualY,
}

impl Form {
    pub const fn is_dpp(self) -> bool {
        matches!(self, Form::Dpp16 | Form::Dpp8 | Form::FullDpp16 | Form::FullDpp8)
    }
}

bitflags::bitflags! {
    /// What an operation does, and which modifiers it takes. A row names them in lower case.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Flags: u64 {
        const READS_SCC = 1;
        const WRITES_SCC = 1 << 1;
        const READS_M0 = 1 << 2;
        /// Set for every vector instruction that obeys exec, and for scalar ones that read it.
        const READS_EXEC = 1 << 3;
        const WRITES_EXEC = 1 << 4;
        /// Reads VCC without an operand for it.
        const READS_VCC = 1 << 5;
        const LOADS = 1 << 6;
        const STORES = 1 << 7;
        /// Comes with `LOADS` and `STORES`.
        const ATOMIC = 1 << 8;
        /// Has an effect beyond its defs and the memory that it addresses.
        const SIDE_EFFECTS = 1 << 9;
        /// May continue somewhere other than at the next instruction.
        const BRANCH = 1 << 10;
        /// A lane's result depends on other lanes.
        const CROSS_LANE = 1 << 11;
        /// Must be skipped when no lane is active.
        const NEEDS_LANES = 1 << 12;
        /// The result must not overlap a source (but may be exactly a matrix accumulator).
        const EARLY_CLOBBER = 1 << 13;
        const WRITES_MODE = 1 << 14;
        const CLAMP = 1 << 15;
        const OMOD = 1 << 16;
        /// Takes `op_sel` on every generation from gfx9 on.
        const OP_SEL = 1 << 17;
        /// Takes `op_sel_hi`, and wants it set by default.
        const PACKED = 1 << 18;
        /// The `v_fma_mix` family: `op_sel_hi` makes a source a half, and is clear by default.
        const MIX = 1 << 19;
        /// A DS operation with `offset0` and `offset1`.
        const TWO_OFFSETS = 1 << 20;
        /// Has no 64-bit form, although it is VOP1 or VOP2.
        const NO_E64 = 1 << 21;
        const NO_SDWA = 1 << 22;
        const NO_DPP = 1 << 23;
        /// May read only one scalar value on any generation.
        const NARROW_BUS = 1 << 24;
        /// Runs at the rate of doubles.
        const DOUBLE = 1 << 25;
        /// A load that can write LDS in place of a register.
        const TO_LDS = 1 << 26;
        /// Exists only for GDS.
        const GDS_ONLY = 1 << 27;
        /// A dot product.
        const DOT = 1 << 28;
        /// Has a 64-bit form on CDNA only.
        const NO_E64_ON_RDNA = 1 << 29;
        /// An MFMA whose encoding starts with that of `v_mfma_ld_scale_b32`.
        const SCALED = 1 << 30;
        /// Takes its first two sources in the opposite of the usual order.
        const REVERSED = 1 << 40;
        /// An MFMA with float inputs.
        const SINGLE_MATRIX = 1 << 31;
        /// Its `CLAMP` holds only from gfx10 on.
        const CLAMP_ON_RDNA = 1 << 32;
        /// Widens 8-bit floats. Its SDWA form selects only the source: a byte if the result is one
        /// dword, and else a half.
        const SDWA_SOURCE_ONLY = 1 << 33;
        /// Invalidates a vector cache.
        const INVALIDATES = 1 << 34;
        /// Assembly has no spelling for it but with the names of register halves.
        const TRUE16_ONLY = 1 << 35;
        /// A vector memory atomic that computes on floats.
        const FLOAT_ATOMIC = 1 << 36;
        /// A matrix operation whose result has 32 rows and columns.
        const LARGE_TILE = 1 << 37;
        /// M0 is added to the number of an SGPR that it names.
        const INDEXES_SGPRS = 1 << 38;
        /// Assembly gives it four entries of `op_sel`, however many sources it has.
        const FOUR_OP_SELS = 1 << 39;
        /// Its immediate is extended with zeros.
        const UNSIGNED_IMM = 1 << 41;
        /// Has only a 32-bit form on gfx6 and gfx7.
        const NO_E64_BEFORE_GFX8 = 1 << 42;
        /// An image operation that can move its data as halves.
        const D16 = 1 << 48;
        /// It gives one channel of four texels or samples, whatever `dmask` says.
        const GATHERS = 1 << 49;
        /// It takes only images with several samples.
        const MULTISAMPLED = 1 << 50;
        /// It takes differences between the addresses of a quad's lanes.
        const DERIVATIVES = 1 << 51;
        /// What an image address holds before its coordinates, in this order.
        const TEXEL_OFFSET = 1 << 52;
        const BIAS = 1 << 53;
        const REFERENCE = 1 << 54;
        const GRADIENTS = 1 << 55;
        /// The gradients are halves.
        const G16 = 1 << 56;
        const NO_COORDINATES = 1 << 57;
        /// The address ends in a level of detail, or in a limit for it.
        const LEVEL = 1 << 58;
    }
}

/// What [`crate::Modifiers::imm`] means to an operation, and so how assembly spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    None,
    Decimal,
    Hex,
    /// Decimal, and left out when zero.
    Optional,
    /// A signed distance in dwords from the next instruction.
    Label,
    Waitcnt,
    Depctr,
    Delay,
    Hwreg,
    Sendmsg,
    GprIndex,
    Version,
    Bitop3,
    ByteSel,
    IndexKey,
    /// An attribute times four plus a channel, with `high` or the wait counts above bit 7.
    Attribute,
    WaitExp,
    /// The mode of `s_atc_probe`.
    Probe,
    /// The length of a scalar prefetch.
    Prefetch,
    /// The offset field, and not `imm`, is a swizzle pattern.
    Swizzle,
    BufferFormat,
    ExportTarget,
}

/// One row of the table, without its per-processor part.
#[derive(Debug)]
pub struct OpInfo {
    /// The format on gfx11, or else on the newest processor with the operation.
    pub format: Format,
    pub unit: Unit,
    pub flags: Flags,
    /// The operation that gives the same result with `src0` and `src1` exchanged.
    pub commuted: Option<Opcode>,
    /// The compare that gives this one's result to exec.
    pub exec_twin: Option<Opcode>,
    /// The source that shares its register with the first def.
    pub tied: Option<u8>,
    pub immediate: Immediate,
    /// How long an MFMA runs, in units of four cycles, on the newest processor that has it.
    pub passes: u8,
    dual: Option<u8>,
    def_count: u8,
    src_count: u8,
    profile: u16,
    name: u16,
}

impl OpInfo {
    #[inline]
    pub fn defs(&self) -> &'static [OperandInfo] {
        &OPERANDS[usize::from(self.profile)..][..usize::from(self.def_count)]
    }

    #[inline]
    pub fn srcs(&self) -> &'static [OperandInfo] {
        let first = usize::from(self.profile) + usize::from(self.def_count);
        &OPERANDS[first..][..usize::from(self.src_count)]
    }

    /// How source `index` reads a constant. Only the `v_fma_mix` family depends on `mods`.
    pub fn src_type(&self, index: usize, mods: &Modifiers) -> Type {
        match self.srcs().get(index) {
            Some(_) if self.has(Flags::MIX) && mods.op_sel_hi >> index & 1 != 0 => Type::F16,
            Some(source) => source.ty,
            None => Type::Absent,
        }
    }

    /// The size of source `index`. An `f8f6f4` MFMA has 32 elements of each factor, in the format
    /// that `mods` names.
    pub fn src_bytes(&self, index: usize, mods: &Modifiers, subtarget: &Subtarget) -> u32 {
        let bytes = self.srcs()[index].bytes(subtarget);
        if index >= 2 || self.passes == 0 || self.srcs()[0].bytes(subtarget) != 32 {
            return bytes;
        }
        let Matrix { cbsz, blgp, .. } = Matrix::unpack(mods.control);
        match [cbsz, blgp][index] {
            2 | 3 => 24,
            4 => 16,
            _ => bytes,
        }
    }

    /// Whether any of `flags` is set.
    pub const fn has(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }
}

/// An operation's place in one column of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    /// The shortest format that it has there.
    pub format: Format,
    pub number: u16,
    name: u16,
}

impl Encoding {
    /// The mnemonic there, without a suffix.
    pub fn name(&self) -> &'static str {
        name(self.name)
    }
}

include!(concat!(env!("OUT_DIR"), "/table.rs"));

fn name(index: u16) -> &'static str {
    let index = usize::from(index);
    &NAMES[NAME_STARTS[index] as usize..NAME_STARTS[index + 1] as usize]
}

impl Opcode {
    /// The number of values that [`Opcode::index`] takes.
    pub const COUNT: usize = OPCODE_COUNT;

    pub fn all() -> impl Iterator<Item = Self> {
        (0..OPCODE_COUNT as u16).map(Self)
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn info(self) -> &'static OpInfo {
        &INFO[self.index()]
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(self, flags: Flags) -> bool {
        self.info().has(flags)
    }

    /// The name of the row, and of the constant in [`op`].
    pub fn name(self) -> &'static str {
        name(self.info().name)
    }

    /// The operation whose row has this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::spelled(name).find(|opcode| opcode.name() == name)
    }

    /// The operations that some processor, or the table, calls `mnemonic`.
    pub fn spelled(mnemonic: &str) -> impl Iterator<Item = Self> {
        let first = SPELLINGS.partition_point(|&(index, _)| name(index) < mnemonic);
        let same = SPELLINGS[first..].iter().take_while(move |row| name(row.0) == mnemonic);
        same.map(|&(_, opcode)| Self(opcode))
    }

    /// The operation with this number in this format.
    pub fn from_number(isa: Isa, format: Format, number: u16) -> Option<Self> {
        let column = &BY_NUMBER[COLUMN_STARTS[isa as usize]..COLUMN_STARTS[isa as usize + 1]];
        let found = column.binary_search_by_key(&(format, number), |&opcode| {
            let encoding = Self(opcode).cell(isa);
            (encoding.format, encoding.number)
        });
        found.ok().map(|index| Self(column[index]))
    }

    #[inline]
    fn cell(self, isa: Isa) -> Encoding {
        let cell = CELLS[isa as usize * OPCODE_COUNT + self.index()];
        Encoding {
            format: FORMATS[cell as usize & 31],
            number: (cell >> 5) as u16 & 0x7ff,
            name: (cell >> 16) as u16,
        }
    }

    /// The operation's format, number and name in a column, if it exists there.
    #[inline]
    pub fn encoding(self, isa: Isa) -> Option<Encoding> {
        Some(self.cell(isa)).filter(|cell| cell.format != Format::Pseudo)
    }

    pub fn is_pseudo(self) -> bool {
        self.info().format == Format::Pseudo
    }

    /// Whether the processor has the operation. Pseudo-instructions are available everywhere.
    pub fn is_available(self, subtarget: &Subtarget) -> bool {
        self.encoding(subtarget.isa()).is_some() || self.is_pseudo()
    }

    /// The operation's number in a VOPD pair.
    #[inline]
    pub fn dual_number(self, isa: Isa) -> Option<u8> {
        self.info().dual.filter(|_| isa >= Isa::Gfx11)
    }

    pub fn from_dual_number(isa: Isa, number: u8) -> Option<Self> {
        let mut found = DUAL.iter().filter(|row| row.1 == number).map(|row| Self(row.0));
        found.find(|opcode| opcode.dual_number(isa).is_some())
    }

    /// Whether this is a VOP1 or VOP2 operation whose full form is its 32-bit one.
    pub fn is_short_only(self, subtarget: &Subtarget) -> bool {
        self.has(Flags::NO_E64.union(match subtarget.generation() {
            Generation::Gfx6 | Generation::Gfx7 => Flags::NO_E64_BEFORE_GFX8,
            Generation::Gfx8 | Generation::Gfx9 => Flags::empty(),
            _ => Flags::NO_E64_ON_RDNA,
        }))
    }

    /// Whether the processor has the operation in this form.
    pub fn has_form(self, form: Form, subtarget: &Subtarget) -> bool {
        let format = self.cell(subtarget.isa()).format;
        let info = self.info();
        let short = matches!(format, Format::Vop1 | Format::Vop2 | Format::Vopc);
        let wide = || {
            let mut operands = info.defs().iter().chain(info.srcs());
            operands.any(|operand| operand.ty != Type::Mask && operand.bytes(subtarget) > 4)
        };
        let dpp = || !info.has(Flags::NO_DPP) && (!wide() || short && subtarget.has_wide_dpp());
        let compare_without_dpp = format == Format::Vopc && !subtarget.has_vop3_dpp();
        let full_dpp = || {
            let long = matches!(format, Format::Vop3 | Format::Vop3p);
            subtarget.has_vop3_dpp() && (long || short && !self.is_short_only(subtarget)) && dpp()
        };
        let dual = || self.dual_number(subtarget.isa()).filter(|_| subtarget.has_vopd());
        match form {
            Form::Full => self.is_available(subtarget),
            Form::E32 => (short || format == Format::Vintrp) && !self.is_short_only(subtarget),
            Form::Sdwa => {
                let accumulates = info.tied.is_some()
                    && !subtarget.has_accumulating_sdwa()
                    && self != op::V_PK_FMAC_F16;
                short
                    && subtarget.has_sdwa()
                    && !info.has(Flags::NO_SDWA)
                    && (!wide() || info.has(Flags::SDWA_SOURCE_ONLY))
                    && !accumulates
            }
            Form::Dpp16 => short && dpp() && !compare_without_dpp && subtarget.has_dpp(),
            Form::Dpp8 => short && dpp() && !compare_without_dpp && subtarget.has_dpp8(),
            Form::FullDpp16 | Form::FullDpp8 => full_dpp(),
            Form::DualX => dual().is_some_and(|number| number < 16),
            Form::DualY => dual().is_some(),
        }
    }

    /// How many different SGPRs and literals this VALU operation may read.
    pub fn constant_bus_limit(self, subtarget: &Subtarget) -> u32 {
        if self.has(Flags::NARROW_BUS) { 1 } else { subtarget.constant_bus_limit() }
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
