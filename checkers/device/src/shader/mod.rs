//! What surrounds a shader: the launch's fields for it, the waves that they start, and what the
//! waves send out.

mod draw;
mod exports;
pub mod interpolation;
mod raster;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use draw::{Draw, WaveStart};
pub use exports::{Export, Exports, WaveExports};
pub use raster::{Attribute, INPUT_DWORDS, Pixels, Triangle};

use crate::alu::Mode;
use crate::expect::Expectation;
use crate::launch::Launch;

/// The most pixels, or work-items of another stage, in one launch.
const MAX_ITEMS: u64 = 1 << 22;

/// What a driver sets for a shader, since its code object does not say.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Shader {
    pub wave_size: u32,
    /// The low byte of MODE: rounding, and which denormals are kept.
    pub float_mode: u8,
    /// The high half of the address that a 32-bit pointer stands for.
    pub address_high: u32,
    /// The buffer that `llvm.amdgcn.implicit.buffer.ptr` points to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rings: Option<usize>,
    /// How many SGPRs and VGPRs the shader returns to an epilogue.
    pub returns: [u8; 2],
    /// Makes it a pixel shader. Any other stage runs in work-groups, as a kernel does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pixels: Option<Pixels>,
    /// By the names of [`Exports`].
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub expect: BTreeMap<String, Expectation>,
}

impl Default for Shader {
    fn default() -> Self {
        Self {
            wave_size: 64,
            float_mode: Mode::DEFAULT.0 as u8,
            address_high: 0,
            rings: None,
            returns: [0; 2],
            pixels: None,
            expect: BTreeMap::new(),
        }
    }
}

impl Shader {
    /// Graphics stages do not follow IEEE in their handling of signalling NaNs.
    pub fn mode(&self) -> Mode {
        Mode(u32::from(self.float_mode) | Mode::CLAMP_NAN_TO_ZERO)
    }

    /// The pixels, or else the lanes of all waves.
    fn items(&self, launch: &Launch) -> u64 {
        let (factors, last) = match &self.pixels {
            Some(pixels) => (&pixels.size[..], 1),
            None => (&launch.groups[..], launch.items_per_group().next_multiple_of(self.wave_size)),
        };
        factors.iter().fold(last.into(), |all: u64, &factor| all.saturating_mul(factor.into()))
    }

    pub(crate) fn validate(&self, launch: &Launch) -> Result<(), String> {
        if !matches!(self.wave_size, 32 | 64) {
            return Err("`wave_size` must be 32 or 64".into());
        }
        let returned = u64::from(self.returns[0]) + u64::from(self.returns[1]);
        let most = MAX_ITEMS / returned.div_ceil(4).max(1);
        if !(1..=most).contains(&self.items(launch)) {
            return Err(format!("this shader runs for 1 to {most} pixels or work-items"));
        }
        self.pixels.as_ref().map_or(Ok(()), Pixels::validate)?;
        self.expect.iter().try_for_each(|(name, expect)| {
            let checked = if Exports::is_name(name) {
                expect.validate(u64::MAX)
            } else {
                Err("there is no such export".into())
            };
            checked.map_err(|problem| format!("`{name}`: {problem}"))
        })
    }
}
