//! Where a function's values meet fixed registers: on entry, on return, at calls and at inline
//! assembly. Lowering decides this, and selection carries it out.

use wavec_target::abi::Conventions;
use wavec_target::shader::Shader;
use wavec_target::{Bank, PhysReg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub bank: Bank,
    pub dwords: u32,
    /// Any register of the bank will do if there is none.
    pub reg: Option<PhysReg>,
}

impl Place {
    pub fn at(reg: PhysReg, dwords: u32) -> Self {
        Self { bank: reg.bank(), dwords, reg: Some(reg) }
    }

    /// Whether both name registers, and some of them the same.
    pub fn overlaps(&self, other: &Self) -> bool {
        let range = |place: &Self| Some(place.reg?.dwords(4 * place.dwords));
        range(self).zip(range(other)).is_some_and(|(a, b)| a.start < b.end && b.start < a.end)
    }
}

/// The registers of a `Call` or `Asm` node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Site {
    /// One for each data operand.
    pub operands: Vec<Place>,
    /// Indexed by `Result` nodes. Clobbered registers are results that nothing reads.
    pub results: Vec<Place>,
    /// The results that share the register of an operand, each with that operand.
    pub ties: Vec<(usize, usize)>,
    /// The module's number for the text of inline assembly.
    pub text: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    pub is_entry_point: bool,
    pub shader: Option<Shader>,
    pub conventions: Conventions,
    /// It turns on its helper lanes when it starts.
    pub starts_with_quads: bool,
    /// It ends by going on into the code that is put after it.
    pub falls_through: bool,
    /// Indexed by `Input` nodes.
    pub inputs: Vec<Place>,
    /// One for each exit value of the block that returns.
    pub outputs: Vec<Place>,
    /// Indexed by `Call` and `Asm` nodes.
    pub sites: Vec<Site>,
    /// The scratch bytes of each lane that lowering has laid out.
    pub frame_bytes: u32,
    /// How much of the global data share it may reach.
    pub gds_bytes: u32,
}
