//! What memory nodes and machine nodes say beyond their operands.

use wavec_target::access::Access;
use wavec_target::{Form, Modifiers, Opcode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AtomicOp {
    Swap,
    CompareSwap,
    Add,
    Sub,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    Increment,
    Decrement,
    FAdd,
    FMin,
    FMax,
    SubIfEnough,
    BFloatPairAdd,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Memory {
    pub access: Access,
    /// A narrow load extends the sign.
    pub signed: bool,
    /// The load goes through the scalar cache.
    pub scalar: bool,
    /// Bytes to add to the address, within what the instruction can encode.
    pub offset: i32,
    pub atomic: Option<AtomicOp>,
    /// The cache-policy operand of a buffer intrinsic.
    pub policy: u8,
    /// The buffer's neighbouring dwords need not be neighbours in memory.
    pub is_swizzled: bool,
}

/// When a machine node's result differs between lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Divergence {
    FromOperands,
    Always,
    Never,
}

/// An instruction whose sources are the node's operands, in the order of the instruction table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Machine {
    pub opcode: Opcode,
    pub form: Form,
    pub modifiers: Modifiers,
    pub divergence: Divergence,
    /// The first operand is no source: it is the value of the lanes that are not written.
    pub keeps_old_value: bool,
    /// The memory of an image or buffer instruction, whose operands are not in the table's order.
    /// An image's are the descriptor, the sampler, the data, and each register of the address. A
    /// buffer's are those of `BufferStore`.
    pub access: Option<Access>,
}

impl From<Opcode> for Machine {
    fn from(opcode: Opcode) -> Self {
        Self {
            opcode,
            form: Form::Full,
            modifiers: Modifiers::default(),
            divergence: Divergence::FromOperands,
            keeps_old_value: false,
            access: None,
        }
    }
}
