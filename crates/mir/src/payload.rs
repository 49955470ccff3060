//! What an instruction refers to, beside its operands.

use std::fmt;

use wavec_target::access::Access;

use crate::{BlockId, Temp};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Payload {
    #[default]
    None,
    /// The memory that it touches or orders.
    Access(Access),
    /// Where a real branch goes. Until those are placed, the CFG says so.
    Target(BlockId),
    /// The module's symbol of this number. The addend is `mods.offset`.
    Symbol(u32, SymbolPart),
    /// The module's assembly text of this number.
    Assembly(u32),
    /// A spill slot, named after a temporary that it holds.
    Slot(Temp),
}

/// How an instruction reaches a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolPart {
    /// `p_symbol_address` gives the whole address.
    Whole,
    /// The same, through the global offset table.
    WholeFromTable,
    /// The literal of an `s_add_u32` or `s_addc_u32` is this half of the distance to the symbol.
    Low,
    High,
    /// Or of the distance to the symbol's entry in the global offset table.
    TableLow,
    TableHigh,
    /// Its value is a dword: the result of `p_symbol_address`, or the literal of an `s_mov_b32`.
    Absolute,
}

impl fmt::Display for Payload {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Payload::None => Ok(()),
            Payload::Access(access) => write!(f, " <{access}>"),
            Payload::Target(block) => write!(f, " <to {}>", block.0),
            Payload::Symbol(number, part) => write!(f, " <symbol {number} {part:?}>"),
            Payload::Assembly(number) => write!(f, " <assembly {number}>"),
            Payload::Slot(temp) => write!(f, " <slot {}>", temp.0),
        }
    }
}
