//! Everything in an instruction that is neither its opcode nor a register or constant operand.

/// The modifiers of one instruction. The default changes nothing, except that packed operations
/// need [`Modifiers::packed`].
///
/// In the bit sets, bit `i` belongs to source `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    /// The byte offset of a memory access. For the two-address DS operations it is `offset0`, in
    /// elements.
    pub offset: i32,
    /// The packed [`Dpp16`], [`Dpp8`], [`Sdwa`], [`Matrix`] or [`crate::image::Image`] control: the
    /// form and opcode say which.
    pub control: u32,
    /// The 16-bit immediate of SOPK and SOPP, or an instruction's one small field of its own:
    /// `bitop3`, `byte_sel`, `index_key`, a typed buffer's format, an export's target, an
    /// interpolation's attribute times four plus its channel, or the message of `s_sendmsg_rtn`.
    pub imm: u16,
    /// `offset1` of the two-address DS operations, in elements.
    pub offset1: u8,
    /// Negates a source; for packed operations, its low half.
    pub neg: u8,
    /// Negates the high half of a packed source.
    pub neg_hi: u8,
    /// Takes a source's magnitude, before `neg`. The `v_fma_mix` family uses this too.
    pub abs: u8,
    /// Reads a source's high half; bit 3 writes the result's. A 16-bit VGPR operand of an
    /// operation that is not packed may say the same by its register's byte address.
    pub op_sel: u8,
    /// For packed operations, the half that each source gives the high result.
    pub op_sel_hi: u8,
    /// Scales the result: 1 by two, 2 by four, 3 by a half.
    pub omod: u8,
    pub clamp: bool,
    pub cache: Cache,
    pub switches: Switches,
}

impl Modifiers {
    /// What a packed operation has when assembly names nothing: high halves from high halves.
    pub fn packed() -> Self {
        Self { op_sel_hi: 0b111, ..Self::default() }
    }

    pub fn with_offset(offset: i32) -> Self {
        Self { offset, ..Self::default() }
    }

    pub fn with_imm(imm: u16) -> Self {
        Self { imm, ..Self::default() }
    }
}

/// The cache policy of a memory access, in the bits of its own generation.
///
/// These are also the bits of the buffer intrinsics' `aux` argument. The bit that makes an atomic
/// return its old value need not be set: the encoder derives it from the def.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cache(pub u8);

impl Cache {
    pub const NONE: Self = Self(0);
    pub const GLC: Self = Self(1);
    pub const SLC: Self = Self(2);
    pub const DLC: Self = Self(4);
    pub const SCC: Self = Self(16);
    /// gfx942's names for GLC, SCC and SLC.
    pub const SC0: Self = Self::GLC;
    pub const SC1: Self = Self::SCC;
    pub const NT: Self = Self::SLC;
    /// Two bits that assemblers accept on gfx12, and that its first processors ignore.
    pub const NV: Self = Self(32);
    pub const SCALE_OFFSET: Self = Self(64);

    /// gfx12's policy: a temporal hint below 8, and a scope from 0 (CU) to 3 (system).
    pub const fn hinted(temporal_hint: u8, scope: u8) -> Self {
        Self(temporal_hint & 7 | (scope & 3) << 3)
    }

    pub const fn temporal_hint(self) -> u8 {
        self.0 & 7
    }

    pub const fn scope(self) -> u8 {
        self.0 >> 3 & 3
    }

    pub const fn contains(self, bits: Self) -> bool {
        self.0 & bits.0 == bits.0
    }
}

impl std::ops::BitOr for Cache {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

bitflags::bitflags! {
    /// One-bit options of memory and export instructions.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Switches: u8 {
        /// A buffer address holds an offset.
        const OFFEN = 1;
        /// A buffer address holds an index, before any offset.
        const IDXEN = 1 << 1;
        /// The load writes LDS at M0, and has no def.
        const LDS = 1 << 2;
        const GDS = 1 << 3;
        /// A buffer or image load writes one more dword, of status.
        const TFE = 1 << 4;
        const DONE = 1 << 5;
        const COMPR = 1 << 6;
        /// A buffer address has 64 bits, and is not checked. It shares its bit with an export's `COMPR`.
        const ADDR64 = 1 << 6;
        /// An export's `vm`, or `row_en` from gfx11 on.
        const VM = 1 << 7;
    }
}

/// The control of [`crate::Form::Dpp16`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dpp16 {
    /// The hardware's nine-bit pattern, as in `llvm.amdgcn.update.dpp`.
    pub pattern: u16,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// An invalid source lane gives zero, where otherwise the lane is not written.
    pub bound_ctrl: bool,
    pub fetch_inactive: bool,
}

impl Dpp16 {
    /// Whether each lane's source is in its own quad.
    pub const fn permutes_quads(self) -> bool {
        self.pattern <= 0xff
    }

    /// Whether each lane's source is in its own row: the quad permutations, rotations and mirrors.
    pub const fn permutes_rows(self) -> bool {
        matches!(self.pattern, 0..=0xff | 0x121..=0x12f | 0x140 | 0x141)
    }

    pub const fn pack(self) -> u32 {
        self.pattern as u32 & 0x1ff
            | (self.fetch_inactive as u32) << 10
            | (self.bound_ctrl as u32) << 11
            | (self.bank_mask as u32 & 15) << 16
            | (self.row_mask as u32 & 15) << 20
    }

    pub const fn unpack(control: u32) -> Self {
        Self {
            pattern: control as u16 & 0x1ff,
            fetch_inactive: control >> 10 & 1 != 0,
            bound_ctrl: control >> 11 & 1 != 0,
            bank_mask: (control >> 16) as u8 & 15,
            row_mask: (control >> 20) as u8 & 15,
        }
    }
}

/// The control of [`crate::Form::Dpp8`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dpp8 {
    /// Three bits for each of eight lanes: the lane that it reads.
    pub lanes: u32,
    pub fetch_inactive: bool,
}

impl Dpp8 {
    pub const fn pack(self) -> u32 {
        self.lanes & 0xff_ffff | (self.fetch_inactive as u32) << 24
    }

    pub const fn unpack(control: u32) -> Self {
        Self { lanes: control & 0xff_ffff, fetch_inactive: control >> 24 & 1 != 0 }
    }
}

/// The part of a dword that SDWA reads or writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

impl Select {
    /// In the order of the hardware's numbers.
    pub const ALL: [Self; 7] =
        [Self::Byte0, Self::Byte1, Self::Byte2, Self::Byte3, Self::Word0, Self::Word1, Self::Dword];
}

/// What SDWA does with the rest of the result's dword.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unused {
    #[default]
    Pad,
    SignExtend,
    Preserve,
}

impl Unused {
    /// In the order of the hardware's numbers.
    pub const ALL: [Self; 3] = [Self::Pad, Self::SignExtend, Self::Preserve];
}

/// The control of [`crate::Form::Sdwa`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sdwa {
    pub dst: Select,
    pub unused: Unused,
    pub src: [Select; 2],
    pub sign_extend: [bool; 2],
}

impl Sdwa {
    pub const fn pack(self) -> u32 {
        self.dst as u32
            | (self.unused as u32) << 3
            | (self.src[0] as u32) << 8
            | (self.sign_extend[0] as u32) << 11
            | (self.src[1] as u32) << 16
            | (self.sign_extend[1] as u32) << 19
    }

    pub fn unpack(control: u32) -> Self {
        let select = |at: u32| Select::ALL[(control as usize >> at & 7).min(6)];
        Self {
            dst: select(0),
            unused: Unused::ALL[(control as usize >> 3 & 3).min(2)],
            src: [select(8), select(16)],
            sign_extend: [control >> 11 & 1 != 0, control >> 19 & 1 != 0],
        }
    }
}

/// The control of an MFMA instruction. For doubles on gfx942, `blgp` is the `neg` bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Matrix {
    pub cbsz: u8,
    pub abid: u8,
    pub blgp: u8,
}

impl Matrix {
    pub const fn pack(self) -> u32 {
        u32::from_le_bytes([self.cbsz, self.abid, self.blgp, 0])
    }

    pub const fn unpack(control: u32) -> Self {
        let [cbsz, abid, blgp, _] = control.to_le_bytes();
        Self { cbsz, abid, blgp }
    }
}
