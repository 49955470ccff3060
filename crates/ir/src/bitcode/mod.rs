//! The reader of bitcode, as LLVM 15 to 22 write it.
//!
//! One walk over a file gives either its [`Outline`], which is what is read, or its listing as text
//! IR, which an error or a report shows. Both hold only what a backend uses, and for a library only
//! the symbols that are wanted.

/// Formats into a [`Text`](text::Text), which cannot fail.
macro_rules! put {
    ($text:expr, $($format:tt)*) => {{
        _ = std::fmt::Write::write_fmt(&mut $text.0, format_args!($($format)*));
    }};
}

mod attributes;
mod body;
mod constants;
mod instruction;
mod metadata;
mod outline;
mod plain;
mod stream;
mod symbols;
mod text;
mod types;

use std::collections::VecDeque;

use self::attributes::Attributes;
use self::constants::Pool;
use self::metadata::{Nodes, Numbering};
use self::outline::Outliner;
use self::stream::{Records, Stream};
use self::symbols::Symbol;
use self::text::Text;
use self::types::{Spellings, TypeTable};
use crate::{Error, Loc, MAX_INPUT_BYTES, Outline};

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";
/// Shared constants let a small file stand for a huge text. Real files grow about fivefold.
const MAX_GROWTH: usize = 256;

mod block {
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_LISTS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const VALUE_NAMES: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const ATTACHMENTS: u64 = 16;
    pub const TYPES: u64 = 17;
    pub const BUNDLE_TAGS: u64 = 21;
    pub const METADATA_KINDS: u64 = 22;
    pub const STRING_TABLE: u64 = 23;
    pub const SYNC_SCOPES: u64 = 26;
}

/// Which exports of a library are wanted. `None` takes a whole module.
pub type Wanted<'a> = Option<&'a dyn Fn(&[u8]) -> bool>;

type Result<T> = std::result::Result<T, Error>;

#[cold]
fn malformed(problem: &str) -> Error {
    Error::new(Loc::NONE, format!("malformed bitcode: {problem}"))
}

#[cold]
fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::new(Loc::NONE, format!("{what} is not supported"))
}

#[cold]
fn too_large() -> Error {
    let limit = format!("{MAX_GROWTH} times its own size or 512 MiB");
    Error::new(Loc::NONE, format!("the bitcode stands for a text of more than {limit}"))
}

/// The entry that a number from the file names.
fn entry<T>(table: &[T], index: u64) -> Result<&T> {
    table.get(index as usize).ok_or_else(|| malformed("a record names something that is missing"))
}

/// Whether a file is bitcode, bare or in its wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

fn unwrapped(bytes: &[u8]) -> Option<&[u8]> {
    if !bytes.starts_with(WRAPPER_MAGIC) {
        return Some(bytes);
    }
    let word = |at| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    bytes.get(word(8)?..)?.get(..word(12)?)
}

/// A bitcode file whose tables have been read, but none of its function bodies.
pub struct Bitcode<'a> {
    stream: Stream<'a>,
    /// The module's own records.
    records: Records,
    types: TypeTable,
    attributes: Attributes,
    /// These are the first values. The module's constants come next.
    symbols: Vec<Symbol<'a>>,
    constants: Pool,
    metadata: Nodes<'a>,
    metadata_kinds: rustc_hash::FxHashMap<u64, Vec<u8>>,
    sync_scopes: Records,
    bundle_tags: Records,
    sections: Vec<Vec<u8>>,
    alloca_space: u64,
    max_text: usize,
}

impl<'a> Bitcode<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        crate::reader::check_size(bytes.len() as u64)?;
        let bytes = unwrapped(bytes).filter(|bytes| bytes.starts_with(MAGIC));
        let bytes = bytes.ok_or_else(|| malformed("the magic number is missing"))?;
        let (mut stream, outer) = Stream::open(bytes)?;
        let mut modules = outer.iter().filter(|span| span.id == block::MODULE);
        let module = modules.next().ok_or_else(|| malformed("there is no module"))?;
        if modules.next().is_some() {
            return Err(unsupported("bitcode that holds several modules"));
        }
        let mut records = Records::default();
        let blocks = stream.read(module, &mut records)?;
        stream.read_block_info(&blocks)?;
        let of = |id| stream.records_of(&blocks, id);
        let mut file = Bitcode {
            records,
            types: TypeTable::new(&of(block::TYPES)?)?,
            attributes: Attributes::new(of(block::ATTRIBUTE_LISTS)?, of(block::ATTRIBUTE_GROUPS)?),
            symbols: Vec::new(),
            constants: Pool::new(of(block::CONSTANTS)?),
            metadata: Nodes::new(&stream, of(block::METADATA)?)?,
            metadata_kinds: metadata::kinds(&of(block::METADATA_KINDS)?)?,
            sync_scopes: of(block::SYNC_SCOPES)?,
            bundle_tags: of(block::BUNDLE_TAGS)?,
            sections: Vec::new(),
            alloca_space: 0,
            max_text: bytes.len().saturating_mul(MAX_GROWTH).min(MAX_INPUT_BYTES),
            stream,
        };
        file.read_symbols(&outer, &blocks)?;
        Ok(file)
    }

    /// The names of the definitions that other modules can see.
    pub fn exports(&self) -> impl Iterator<Item = &[u8]> {
        self.symbols.iter().filter(|symbol| symbol.is_exported).map(|symbol| symbol.name)
    }

    /// The exports that are wanted, with all that they use; or else the whole module.
    pub fn outline(&self, is_wanted: Wanted) -> Result<Outline> {
        let Lister { out, types, outliner, .. } = self.walk(is_wanted, true)?;
        Ok(Outline { text: out.0.into_bytes(), types: types.types, decoded: outliner.decoded })
    }

    /// The same symbols as text IR.
    pub fn list(&self, is_wanted: Wanted) -> Result<Vec<u8>> {
        Ok(self.walk(is_wanted, false)?.out.0.into_bytes())
    }

    fn walk(&self, is_wanted: Wanted, is_outline: bool) -> Result<Lister<'_>> {
        self.stream.renew_budget();
        let mut lister = Lister {
            file: self,
            out: Text::default(),
            types: self.types.spellings.clone(),
            is_queued: vec![false; self.symbols.len()],
            queue: VecDeque::new(),
            numbering: Numbering::default(),
            is_outline,
            outliner: Outliner::default(),
            operands: Vec::new(),
            targets: Vec::new(),
        };
        for (index, symbol) in self.symbols.iter().enumerate() {
            if is_wanted.is_none_or(|is_wanted| symbol.is_exported && is_wanted(symbol.name)) {
                lister.want(index);
            }
        }
        lister.header()?;
        lister.named_metadata()?;
        while let Some(symbol) = lister.queue.pop_front() {
            lister.symbol(symbol)?;
            lister.check_size()?;
        }
        Ok(lister)
    }
}

/// One listing or outline of a file.
struct Lister<'a> {
    file: &'a Bitcode<'a>,
    out: Text,
    types: Spellings,
    is_queued: Vec<bool>,
    /// The symbols that are still to be listed.
    queue: VecDeque<usize>,
    numbering: Numbering,
    is_outline: bool,
    outliner: Outliner,
    /// Those of the instruction that was last decoded.
    operands: Vec<instruction::Operand>,
    targets: Vec<u64>,
}

impl Lister<'_> {
    fn want(&mut self, symbol: usize) {
        if !std::mem::replace(&mut self.is_queued[symbol], true) {
            self.queue.push_back(symbol);
        }
    }

    #[inline]
    fn check_size(&self) -> Result<()> {
        let fits = self.out.0.len() + self.outliner.bytes_left_out <= self.file.max_text;
        if fits { Ok(()) } else { Err(too_large()) }
    }

    fn ty(&mut self, ty: crate::Type) {
        self.out.push(self.types.spelling(ty));
    }
}
