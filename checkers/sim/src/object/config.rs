//! `.AMDGPU.config`, which stands in for descriptors and metadata in an object of shaders.
//!
//! It is a list of hardware registers and their values: one run for each function, in the order of
//! their code, that starts with the stage's `RSRC1`.

use std::ops::Range;

use wavec_device::alu::Mode;
use wavec_mc::Operand;
use wavec_target::{Generation, PhysReg, Subtarget, Unit};

use super::{CodeObject, Function};
use crate::wave::RegisterCounts;

const PIXEL_RSRC1: u32 = 0xb028;
/// Of the vertex, geometry, export, hull and local stages.
const GEOMETRY_RSRC1: [u32; 5] = [0xb128, 0xb228, 0xb328, 0xb428, 0xb528];
/// A function that shaders call has this too, but no `COMPUTE_RSRC2`.
const COMPUTE_RSRC1: u32 = 0xb848;
const PIXEL_RSRC2: u32 = 0xb02c;
const COMPUTE_RSRC2: u32 = 0xb84c;
const SCRATCH_SIZES: [u32; 2] = [0x286e8, 0xb860];
const INPUTS_ENABLED: u32 = 0x286cc;
const INPUTS_ALLOCATED: u32 = 0x286d0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Pixel,
    Compute,
    /// Any stage before the rasteriser.
    Geometry,
}

#[derive(Clone, Debug)]
pub struct Shader {
    pub name: String,
    pub stage: Stage,
    /// Offsets in the image. A wave that runs off the end goes on in an epilogue.
    pub extent: Range<u64>,
    /// Whether the code names exec or VCC as a pair, since nothing else tells the wave size.
    pub shows_wave64: bool,
    uses_vcc: bool,
    registers: Vec<(u32, u32)>,
}

/// The shaders among the functions of `object`.
pub fn shaders(config: &[u8], object: &CodeObject) -> Result<Vec<Shader>, String> {
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    let pairs: Vec<_> =
        config.chunks_exact(8).map(|pair| (word(&pair[..4]), word(&pair[4..]))).collect();
    let starts_run = |register| {
        [PIXEL_RSRC1, COMPUTE_RSRC1].contains(&register) || GEOMETRY_RSRC1.contains(&register)
    };
    let runs: Vec<_> = pairs.chunk_by(|_, next| !starts_run(next.0)).collect();
    if runs.len() != object.functions.len() {
        let counts =
            format!("{} functions, but the object has {}", runs.len(), object.functions.len());
        return Err(format!("`.AMDGPU.config` describes {counts}"));
    }
    let shader = |(run, function): (&[(u32, u32)], &Function)| {
        let stage = match run[0].0 {
            PIXEL_RSRC1 => Stage::Pixel,
            COMPUTE_RSRC1 if run.iter().any(|pair| pair.0 == COMPUTE_RSRC2) => Stage::Compute,
            register => GEOMETRY_RSRC1.contains(&register).then_some(Stage::Geometry)?,
        };
        let (shows_wave64, uses_vcc) = survey(object, &function.extent);
        let (name, extent) = (function.name.clone(), function.extent.clone());
        Some(Shader { name, stage, extent, shows_wave64, uses_vcc, registers: run.to_vec() })
    };
    Ok(runs.into_iter().zip(&object.functions).filter_map(shader).collect())
}

/// Whether the scalar unit names exec or VCC as a pair, and whether anything names VCC.
fn survey(object: &CodeObject, extent: &Range<u64>) -> (bool, bool) {
    let mut code = object.image.get(extent.start as usize..extent.end as usize).unwrap_or_default();
    let (mut has_pair, mut uses_vcc) = (false, false);
    while let Ok(decoded) = wavec_mc::decode(code, &object.subtarget) {
        for operand in decoded.inst.defs.into_iter().chain(decoded.inst.srcs) {
            let is_pair = matches!(operand, Operand::Reg(PhysReg::EXEC | PhysReg::VCC, 8));
            has_pair |= is_pair && decoded.inst.opcode.info().unit == Unit::Salu;
            uses_vcc |= operand.reg() == Some(PhysReg::VCC);
        }
        code = &code[decoded.size..];
    }
    (has_pair, uses_vcc)
}

impl Shader {
    fn field(&self, register: u32, at: u32, bits: u32) -> u32 {
        let value = self.registers.iter().find(|pair| pair.0 == register).map_or(0, |pair| pair.1);
        value >> at & ((1 << bits) - 1)
    }

    fn rsrc1(&self, at: u32, bits: u32) -> u32 {
        self.field(self.registers[0].0, at, bits)
    }

    pub fn register_counts(&self, subtarget: &Subtarget) -> RegisterCounts {
        let sgprs = match subtarget.is_rdna() {
            true => subtarget.addressable_sgprs(),
            false => (self.rsrc1(6, 4) + 1) * 8 - 2 * u32::from(self.uses_vcc),
        };
        RegisterCounts([
            sgprs,
            ((self.rsrc1(0, 6) + 1) * subtarget.vgpr_encoding_granule()).min(256),
            0,
        ])
    }

    /// Only a compute shader states it.
    pub fn mode(&self, subtarget: &Subtarget) -> Option<Mode> {
        let ieee = self.rsrc1(23, 1) * u32::from(subtarget.generation() < Generation::Gfx12);
        let mode = Mode(self.rsrc1(12, 8) | Mode::CLAMP_NAN_TO_ZERO | (ieee * Mode::IEEE));
        (self.stage == Stage::Compute).then_some(mode)
    }

    /// For each lane.
    pub fn scratch_bytes(&self, subtarget: &Subtarget) -> u64 {
        let unit = if subtarget.generation() >= Generation::Gfx11 { 256 } else { 1024 };
        let units =
            SCRATCH_SIZES.map(|register| self.field(register, 12, 18)).into_iter().sum::<u32>();
        (u64::from(units) * unit / u64::from(subtarget.wave_size())).min(1 << 21)
    }

    /// The LDS that the shader asks for, where its stage has a field for that.
    pub fn lds_bytes(&self, subtarget: &Subtarget) -> Option<u32> {
        let block = if subtarget.generation() == Generation::Gfx6 { 256 } else { 512 };
        match self.stage {
            Stage::Pixel if subtarget.generation() >= Generation::Gfx11 => {
                Some(1024 * self.field(PIXEL_RSRC2, 8, 8))
            }
            Stage::Pixel => Some(block * self.field(PIXEL_RSRC2, 8, 8)),
            Stage::Compute => Some(block * self.field(COMPUTE_RSRC2, 15, 9)),
            Stage::Geometry => None,
        }
    }

    /// Whether the `index`th argument in VGPRs has registers, and whether they are filled.
    pub fn vector_input(&self, index: usize) -> (bool, bool) {
        let is_set = |register| {
            self.stage != Stage::Pixel || index >= 16 || self.field(register, index as u32, 1) != 0
        };
        (is_set(INPUTS_ALLOCATED), is_set(INPUTS_ENABLED))
    }

    /// What makes the hardware hang or misplace inputs, whatever the launch.
    pub fn problem(&self) -> Option<&'static str> {
        const WITH_PERSPECTIVE: u32 = 0xf;
        const WEIGHTS: u32 = 0x7f;
        const POSITION_W: u32 = 1 << 11;
        let [allocated, enabled] =
            [INPUTS_ALLOCATED, INPUTS_ENABLED].map(|it| self.field(it, 0, 16));
        Some(match () {
            () if !self.extent.start.is_multiple_of(256) => {
                "the entry point is not at a multiple of 256"
            }
            () if self.stage != Stage::Pixel => return None,
            () if enabled & !allocated != 0 => "a pixel input is enabled but not allocated",
            () if allocated & WEIGHTS == 0 => {
                "a pixel shader needs at least one pair of barycentric inputs"
            }
            () if allocated & POSITION_W != 0 && allocated & WITH_PERSPECTIVE == 0 => {
                "the position's w needs a barycentric input with perspective"
            }
            () => return None,
        })
    }
}
