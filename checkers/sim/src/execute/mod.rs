//! Turns a decoded instruction into an [`Action`], once, and carries actions out on a wave.
//!
//! An instruction's meaning comes from its name in the table and from nothing else there that the
//! compiler relies on. One that has no meaning here is refused by name.

mod address;
mod alu;
pub mod arrivals;
mod atomic;
mod control;
mod cross_lane;
mod element;
mod export;
mod image;
mod image_address;
mod interpolate;
mod matrix;
mod memory;
mod operand;
mod scaled;
mod texel;
mod undefined;

use wavec_device::memory::{Bits, Bytes, GDS_BYTES, Memory};
use wavec_mc::{Decoded, Inst};
use wavec_target::{Format, Generation, Subtarget, Unit};

use crate::fault::{Fault, FaultKind};
use crate::object::CodeObject;
use crate::run::Options;
use crate::wave::Wave;

pub use address::SCRATCH_RESOURCE;
pub use export::ShaderState;
pub use undefined::Store;

pub enum Action {
    Alu(Box<alu::Alu>),
    Dual(Box<[alu::Alu; 2]>),
    Control(control::Control, Inst),
    CrossLane(cross_lane::CrossLane, Inst),
    Matrix(matrix::Product, Inst),
    Scaled(scaled::Conversion, Inst),
    Memory(Box<memory::Access>),
    Formatted(Box<texel::Formatted>),
    Image(Box<image::ImageAccess>),
    Interpolation(Box<interpolate::Interpolation>),
    Export(Inst),
}

impl Action {
    pub fn new(decoded: &Decoded, subtarget: &Subtarget) -> Result<Self, Fault> {
        let Decoded { inst, dual, .. } = *decoded;
        let unsupported = |inst: &Inst| {
            Fault::new(FaultKind::Unsupported, format!("the simulator lacks `{}`", inst.opcode))
        };
        let alu = |inst: &Inst| alu::Alu::new(inst, subtarget).ok_or_else(|| unsupported(inst));
        if let Some(second) = dual {
            return Ok(Self::Dual(Box::new([alu(&inst)?, alu(&second)?])));
        }
        if let Some(control) = control::Control::new(&inst) {
            return Ok(Self::Control(control, inst));
        }
        if let Some(cross_lane) = cross_lane::CrossLane::new(&inst) {
            return Ok(Self::CrossLane(cross_lane, inst));
        }
        if let Some(conversion) = scaled::Conversion::new(&inst, subtarget) {
            return Ok(Self::Scaled(conversion, inst));
        }
        if let Some(interpolation) = interpolate::Interpolation::new(&inst) {
            return Ok(Self::Interpolation(Box::new(interpolation)));
        }
        if let Some(access) = texel::Formatted::new(&inst, subtarget.d16_loads_preserve()) {
            return Ok(Self::Formatted(Box::new(access)));
        }
        let action = match inst.opcode.info().unit {
            Unit::Export => Some(Self::Export(inst)),
            Unit::Vmem if inst.opcode.info().format == Format::Image => {
                image::ImageAccess::new(&inst).map(Box::new).map(Self::Image)
            }
            Unit::Matrix => {
                matrix::Product::new(&inst, subtarget).map(|product| Self::Matrix(product, inst))
            }
            Unit::Smem | Unit::Lds | Unit::Vmem => {
                memory::Access::new(&inst).map(Box::new).map(Self::Memory)
            }
            _ => Some(Self::Alu(Box::new(alu(&inst)?))),
        };
        action.ok_or_else(|| unsupported(&inst))
    }
}

/// What the waves of the running work-group share.
pub struct Machine<'a> {
    pub object: &'a CodeObject,
    pub subtarget: Subtarget,
    pub options: Options,
    pub memory: &'a mut Memory,
    pub group: [u32; 3],
    pub lds: Bytes,
    gds: Bytes,
    /// The scratch of each lane.
    scratch_bytes: u64,
    /// Absent for a kernel.
    pub shader: Option<ShaderState>,
    pub undefined: undefined::Undefined,
    workspace: alu::Workspace,
}

impl<'a> Machine<'a> {
    pub fn new(
        object: &'a CodeObject,
        subtarget: Subtarget,
        options: Options,
        memory: &'a mut Memory,
        scratch_bytes: u64,
    ) -> Self {
        Self {
            object,
            subtarget,
            options,
            memory,
            group: [0; 3],
            lds: Bytes::default(),
            gds: Bytes::defined(vec![0; GDS_BYTES]),
            scratch_bytes,
            shader: None,
            undefined: Default::default(),
            workspace: Default::default(),
        }
    }

    /// `offset` is the instruction's; the wave's `pc` is already past it.
    #[inline]
    pub fn execute(&mut self, action: &Action, wave: &mut Wave, offset: u64) -> Result<(), Fault> {
        match action {
            Action::Alu(alu) => self.alu(std::slice::from_ref(&**alu), wave),
            Action::Dual(pair) => self.alu(&pair[..], wave),
            Action::Control(control, inst) => self.control(*control, inst, wave, offset),
            Action::CrossLane(cross_lane, inst) => {
                // On gfx10 and gfx11 the LDS crossbar serves each half of a wave64 apart.
                let halves =
                    matches!(self.subtarget.generation(), Generation::Gfx10 | Generation::Gfx11);
                cross_lane.execute(inst, wave, !halves);
                Ok(())
            }
            Action::Matrix(product, inst) => product.execute(inst, wave, self.options.strict),
            Action::Scaled(conversion, inst) => {
                conversion.execute(inst, wave);
                Ok(())
            }
            Action::Memory(access) => self.access(access, wave, offset),
            Action::Formatted(access) => self.formatted(access, wave, offset),
            Action::Image(access) => self.image(access, wave, offset),
            Action::Interpolation(interpolation) => self.interpolate(interpolation, wave),
            Action::Export(inst) => self.export(inst, wave, offset),
        }
    }

    /// The value of `bits`, which strict mode wants defined because they are `what`.
    #[inline]
    fn defined(&self, bits: Bits, what: &str) -> Result<u64, Fault> {
        match bits.undefined {
            open if open != 0 && self.options.strict => Err(Fault::new(
                FaultKind::UndefinedValue,
                format!("{what} has undefined bits ({open:#x})"),
            )),
            _ => Ok(bits.value),
        }
    }
}
