//! What went wrong in a kernel, and where.

use std::fmt;

use crate::rules::Rule;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    /// The launch does not fit the kernel, or the kernel's descriptor does not fit the processor.
    Launch,
    /// Bytes that are no instruction, or an instruction that breaks an operand rule.
    IllegalInstruction,
    /// A valid instruction that the simulator lacks.
    Unsupported,
    MissingWait,
    Hazard,
    UndefinedValue,
    /// Registers, LDS or scratch beyond what the descriptor asks for.
    BeyondDescriptor,
    OutOfBounds,
    Barrier,
    /// A lane that only helps its quad has an effect.
    HelperLane,
    /// A pixel wave does not end with exactly one last export.
    Export,
    Trap,
    StepLimit,
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Launch => "cannot launch",
            Self::IllegalInstruction => "illegal instruction",
            Self::Unsupported => "not supported",
            Self::MissingWait => "missing wait",
            Self::Hazard => "hazard",
            Self::UndefinedValue => "undefined value",
            Self::BeyondDescriptor => "beyond the descriptor",
            Self::OutOfBounds => "out of bounds",
            Self::Barrier => "barrier",
            Self::HelperLane => "helper lane",
            Self::Export => "export",
            Self::Trap => "trap",
            Self::StepLimit => "step limit",
        })
    }
}

/// An instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub function: String,
    /// The address that a disassembler shows.
    pub address: u64,
    /// Its assembly text; empty where the bytes are no instruction.
    pub instruction: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    /// The named rule that is broken, if it is one.
    pub rule: Option<Rule>,
    /// The kernel that ran; empty for what [`crate::check`] finds.
    pub kernel: String,
    pub site: Option<Box<Site>>,
    /// The work-group, and the wave within it.
    pub wave: Option<([u32; 3], u32)>,
    pub lane: Option<u32>,
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            rule: None,
            kernel: String::new(),
            site: None,
            wave: None,
            lane: None,
        }
    }

    pub(crate) fn breaking(self, rule: Rule) -> Self {
        Self { rule: Some(rule), ..self }
    }

    pub(crate) fn in_lane(self, lane: usize) -> Self {
        Self { lane: Some(lane as u32), ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind, self.message)?;
        if let Some(rule) = self.rule {
            write!(f, " [{rule}]")?;
        }
        if let Some(site) = &self.site {
            write!(f, "\n  at {:#x} in {}: {}", site.address, site.function, site.instruction)?;
        }
        if !self.kernel.is_empty() {
            write!(f, "\n  kernel {}", self.kernel)?;
        }
        if let Some(([x, y, z], wave)) = self.wave {
            write!(f, ", work-group ({x}, {y}, {z}), wave {wave}")?;
        }
        self.lane.map_or(Ok(()), |lane| write!(f, ", lane {lane}"))
    }
}

impl std::error::Error for Fault {}
