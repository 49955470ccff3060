//! Bitcode on its way to the reader: its listing, with most statements left out and held as numbers.
//!
//! What says how to treat something (headers, attributes, metadata, scopes, constant expressions)
//! stays text, so the text reader decides it for both forms. An outline has the same lines as the
//! listing, which is how a position in it is shown.

use crate::function::Names;
use crate::*;

/// Ends each piece of text within a body, so that no piece is read as more of the one before.
pub(crate) const END_OF_PIECE: &str = "|";

/// A module of bitcode, or the wanted part of a library, ready to be read.
#[derive(Default)]
pub struct Outline {
    pub(crate) text: Vec<u8>,
    pub(crate) types: Types,
    pub(crate) decoded: Decoded,
}

impl Outline {
    /// Every position in the module is below this.
    pub fn extent(&self) -> usize {
        self.text.len()
    }

    /// The module, not yet verified. [`Source`] shows its positions.
    pub fn read(self) -> Result<Module, Error> {
        crate::reader::read_outline(self)
    }
}

#[derive(Default)]
pub(crate) struct Decoded {
    /// One for each definition in the text.
    pub bodies: Vec<Body>,
    pub constants: Vec<Constant>,
}

/// A function's locals are numbered from 0: arguments, then results, then blocks. The text knows
/// them by these numbers too.
#[derive(Default)]
pub(crate) struct Body {
    /// What the listing calls each local.
    pub names: Names,
    pub value_count: usize,
    pub block_count: usize,
    pub statements: Vec<Statement>,
    /// Those of all statements, in order.
    pub operands: Vec<(Operand, Type)>,
    pub targets: Vec<u32>,
    /// Where the closing brace is.
    pub end: u32,
}

pub(crate) struct Statement {
    pub loc: Loc,
    pub form: Form,
    pub has_result: bool,
    pub operand_count: u32,
    pub target_count: u32,
    /// Where its text starts: the instruction if that is listed, and then any attachments.
    pub text: u32,
    pub place: Option<Place>,
}

#[derive(Clone, Copy)]
pub(crate) enum Form {
    Plain(Op, Type, Flags),
    Listed,
    /// The same call as this one of the body's listed statements, with other arguments.
    Repeated(u32),
}

#[derive(Clone, Copy)]
pub(crate) enum Operand {
    Local(u32),
    /// An entry of [`Decoded::constants`].
    Constant(u32),
}

pub(crate) enum Constant {
    Integer(Type, i64),
    Simple(Type, ConstKind),
    /// Its type and value are at this position in the text.
    Listed(u32),
}

/// A `!DILocation`.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub line: u32,
    pub column: u32,
    /// The number of a metadata node in the text.
    pub scope: u32,
}
