//! An interpreter for LLVM IR kernels and shaders. It runs whole waves, tracks poison and undefined bits, and
//! stops at undefined behaviour. It shares no analysis with the compiler.
//!
//! Internal to wavec: this interface may change in any release.

mod access;
mod assembly;
mod compute;
mod cross_lane;
mod float;
mod hardware;
mod image;
mod integer;
mod interpolation;
mod lane_modes;
mod masked;
mod memory;
mod plan;
mod races;
mod registers;
mod run;
mod texture;
mod value;
mod wave;

use std::fmt;

pub use registers::{argument_types, dwords_in_registers, returned_registers};
pub use run::{Interpreter, Outcome, address_high, kernel_interface};
pub use texture::{DescriptorUse, Purpose};
use wavec_ir::Loc;
use wavec_target::Subtarget;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Settles the wave size, and the meaning of a few intrinsics.
    pub subtarget: Subtarget,
    /// The most instructions that the waves of one launch may execute together.
    pub step_limit: u64,
    /// Leave undefined what the IR leaves to the compiler: a NaN's sign and payload, the sign of
    /// some zeros, and whether a denormal is flushed. Otherwise they are as the hardware would give them.
    pub open_choices: bool,
    /// Give the hardware's result, not poison, where an instruction breaks the promise of a flag or
    /// converts a float that is out of range.
    pub lenient: bool,
    /// Stop at a data race.
    pub detect_races: bool,
    /// With a seed, take other choices that the IR allows: the order of work-items, whether
    /// `fmuladd` rounds once, and the error of approximate operations.
    pub vary: Option<u64>,
    /// With a seed, `freeze` picks a value for poison, as a compiler must: zero for 0, all ones for
    /// 1, and otherwise noise. Without one its bits stay undefined, and two uses may disagree.
    pub frozen: Option<u64>,
}

impl Options {
    pub fn new(subtarget: Subtarget) -> Self {
        Self {
            subtarget,
            step_limit: 100_000_000,
            open_choices: false,
            lenient: false,
            detect_races: false,
            vary: None,
            frozen: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The launch does not fit the kernel.
    Launch,
    /// Valid IR that the interpreter lacks.
    Unsupported,
    UndefinedBehaviour,
    /// The undefined behaviour of an access through a poison address.
    PoisonAddress,
    Race,
    Trap,
    StepLimit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    /// The instruction's place in the text.
    pub loc: Loc,
    /// The work-group, and the wave within it.
    pub wave: Option<([u32; 3], u32)>,
    pub lane: Option<u32>,
}

impl Fault {
    fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), loc: Loc::NONE, wave: None, lane: None }
    }

    fn undefined(message: impl Into<String>) -> Self {
        Self::new(FaultKind::UndefinedBehaviour, message)
    }

    fn unsupported(what: impl fmt::Display) -> Self {
        Self::new(FaultKind::Unsupported, format!("the interpreter lacks {what}"))
    }

    fn in_lane(self, lane: usize) -> Self {
        Self { lane: Some(lane as u32), ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            FaultKind::Launch => "cannot launch",
            FaultKind::Unsupported => "not supported",
            FaultKind::UndefinedBehaviour | FaultKind::PoisonAddress => "undefined behaviour",
            FaultKind::Race => "data race",
            FaultKind::Trap => "trap",
            FaultKind::StepLimit => "step limit",
        };
        write!(f, "{kind}: {}", self.message)?;
        if let Some(([x, y, z], wave)) = self.wave {
            write!(f, "\n  work-group ({x}, {y}, {z}), wave {wave}")?;
        }
        self.lane.map_or(Ok(()), |lane| write!(f, ", lane {lane}"))
    }
}

impl std::error::Error for Fault {}

type Result<T> = std::result::Result<T, Fault>;
