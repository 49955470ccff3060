//! What a graphics driver and a shader agree on.

use crate::{Generation, PhysReg, Subtarget};

/// What loads a code object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Runtime {
    #[default]
    Hsa,
    /// `mesa3d`: a shader's first two SGPRs point at its scratch.
    Mesa,
    /// Shaders under a triple that names no runtime. Relocations give their scratch.
    Unnamed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Pixel,
    Vertex,
    Geometry,
    Hull,
    Export,
    Local,
    Compute,
}

/// The most registers that arguments, and results, can take.
pub const MOST_SGPRS: u32 = 44;
pub const MOST_VGPRS: u32 = 136;

/// The targets of exports that the compiler itself cares about.
pub const FIRST_COLOUR: u16 = 0;
pub const DEPTH: u16 = 8;
pub const NO_TARGET: u16 = 9;
pub const DUAL_SOURCES: [u64; 2] = [21, 22];

/// The lanes that a shader turns on for itself, where the hardware leaves exec unset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FirstLanes {
    Mask(u64),
    /// As many as the seven bits from `shift` on of an input say.
    Counted {
        input: PhysReg,
        shift: u32,
    },
}

/// Where the address of a shader's scratch comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScratchSource {
    /// `s[0:1]` holds it for a compute shader, and points at it for any other.
    FirstSgprs,
    /// The driver patches in the module's symbol of this number, and the next.
    Symbols(u32),
}

/// How a shader starts and ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shader {
    pub stage: Stage,
    /// The registers that its arguments take.
    pub sgprs: u32,
    pub vgprs: u32,
    /// A bit for each pixel input that has registers, and for each that is read.
    pub placed_inputs: u32,
    pub enabled_inputs: u32,
    pub first_lanes: Option<FirstLanes>,
    pub scratch: ScratchSource,
    /// It has a stack, so the scratch resource must be where callees expect it.
    pub has_stack: bool,
    /// The target of the export that a wave owes when its last lane is killed.
    pub last_export: Option<u16>,
}

impl Shader {
    /// The SGPR with the wave's offset into scratch, where scratch is not architected.
    pub fn wave_offset(&self, subtarget: &Subtarget) -> PhysReg {
        let is_merged = matches!(self.stage, Stage::Geometry | Stage::Hull);
        PhysReg::sgpr(if is_merged && subtarget.merges_stages() { 5 } else { self.sgprs })
    }

    /// Where the prologue leaves what `input` holds: the scratch resource may need its place.
    pub fn kept_in(&self, input: PhysReg, subtarget: &Subtarget) -> PhysReg {
        let is_displaced = self.has_stack && !subtarget.has_architected_scratch();
        match is_displaced && input.is_scalar() && input.index() < 4 {
            true => PhysReg::sgpr((self.sgprs.max(5) + 1).next_multiple_of(2) + input.index()),
            false => input,
        }
    }
}

/// The last dword of a buffer resource before gfx8 needs a format, although plain accesses ignore it.
pub const WHOLE_DWORDS: u32 = 0xf000;

impl Subtarget {
    /// The last dword of a scratch resource: swizzled by lane, in dwords.
    pub fn scratch_resource_flags(&self) -> u32 {
        const ADDS_LANE: u32 = 1 << 23;
        let stride = if self.is_wave64() { 3 << 21 } else { 2 << 21 };
        let rest = match self.generation() {
            Generation::Gfx6 | Generation::Gfx7 => 1 << 19 | WHOLE_DWORDS,
            Generation::Gfx8 => 1 << 19,
            Generation::Gfx9 => 0,
            _ => 0x3101_6000,
        };
        ADDS_LANE | stride | rest
    }
}
