//! The reader of text IR, in the spellings of LLVM 14 to 24.
//!
//! It makes one pass over the bytes, with no token objects. Attribute groups and metadata come last
//! in a file, so their positions are noted and the few that matter are read at the end. The result
//! has every name resolved; [`verify`](crate::verify) checks the rest.

mod aliasing;
mod attributes;
mod body;
mod constants;
mod cursor;
mod debug;
mod float;
mod instruction;
mod metadata;
mod metadata_operand;
mod outline;
mod symbols;
mod types;
mod upgrade;

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::*;
pub(crate) use cursor::is_word_byte;

/// The largest input: positions and ids must fit in 30 bits.
pub const MAX_INPUT_BYTES: usize = 1 << 29;

type Result<T> = std::result::Result<T, Error>;

/// Turns a file's bytes into the text that [`parse`] reads: UTF-16 is converted, a byte-order
/// mark is dropped, lines that all end in a bare CR get an LF, and bitcode that can be read is
/// listed.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, [u8]> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = rest.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect();
        Cow::Owned(String::from_utf16_lossy(&units).into_bytes())
    };
    let mut text = match bytes {
        [0xef, 0xbb, 0xbf, rest @ ..] => Cow::Borrowed(rest),
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ if is_bitcode(bytes) => {
            return list_bitcode(bytes).map_or(Cow::Borrowed(bytes), Cow::Owned);
        }
        _ => Cow::Borrowed(bytes),
    };
    if !text.contains(&b'\n') && text.contains(&b'\r') {
        text.to_mut().iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    text
}

fn list_bitcode(bytes: &[u8]) -> Result<Vec<u8>> {
    Bitcode::open(bytes)?.list(None)
}

/// Refuses an input of more than [`MAX_INPUT_BYTES`].
pub fn check_size(bytes: u64) -> Result<()> {
    if bytes > MAX_INPUT_BYTES as u64 {
        return Err(Error::new(Loc::NONE, "the input is larger than 512 MiB"));
    }
    Ok(())
}

/// Reads a module from text or bitcode. It is not yet verified.
pub fn parse(bytes: &[u8]) -> Result<Module> {
    if is_bitcode(bytes) {
        let module = Bitcode::open(bytes)?.outline(None)?.read()?;
        return Ok(Module { bitcode: Some(bytes.into()), ..module });
    }
    check_size(bytes.len() as u64)?;
    let pos = if bytes.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 };
    Reader { text: bytes, pos, ..Reader::default() }.read()
}

/// [`parse`] for text in any encoding, or bitcode. [`Source`] shows the positions.
pub fn parse_file(bytes: &[u8]) -> Result<Module> {
    if is_bitcode(bytes) { parse(bytes) } else { parse(&decode_text(bytes)) }
}

pub(crate) fn read_outline(Outline { text, types, decoded }: Outline) -> Result<Module> {
    let outline = outline::Progress::new(&decoded);
    let mut reader = Reader { text: &text, outline, ..Reader::default() };
    reader.module.types = types;
    reader.read()
}

/// A name as written, without its sigil and quotes. Only escapes make it owned.
type Name<'a> = Cow<'a, [u8]>;

#[derive(Default)]
struct Reader<'a> {
    text: &'a [u8],
    /// The start of the next token: white space is skipped after each token, not before.
    pos: usize,
    depth: u32,
    module: Module,
    named_types: types::NamedTypes<'a>,
    symbols: FxHashMap<Name<'a>, symbols::Symbol>,
    aliases: symbols::Aliases<'a>,
    /// The present function's calls of intrinsics that are not known.
    unknown_calls: Vec<Inst>,
    intrinsics: FxHashMap<Name<'a>, (Intrinsic, u32)>,
    /// Elements that splats and zero vectors have expanded to, which a short text can make many.
    expanded_elements: u64,
    attribute_groups: attributes::Groups,
    metadata: metadata::Metadata,
    debug: debug::DebugInfo,
    outline: outline::Progress<'a>,
    function: Function,
    locals: body::Locals<'a>,
    operands: Vec<Value>,
    targets: Vec<Block>,
}

fn to_string(bytes: &[u8]) -> Box<str> {
    String::from_utf8_lossy(bytes).into()
}

impl Reader<'_> {
    fn read(mut self) -> Result<Module> {
        self.skip_space();
        while self.pos < self.text.len() {
            self.top_level_entity()?;
        }
        self.check_symbols_defined()?;
        self.apply_attribute_groups()?;
        self.apply_metadata()?;
        self.apply_debug_locations();
        Ok(self.module)
    }

    fn top_level_entity(&mut self) -> Result<()> {
        let start = self.loc();
        match self.peek() {
            b'%' => self.type_definition(),
            b'@' => self.global_definition(),
            b'!' => self.metadata_definition(),
            b'$' | b'^' => {
                self.skip_line();
                Ok(())
            }
            _ => match self.word() {
                b"define" => self.function(start, true),
                b"declare" => self.function(start, false),
                b"attributes" => self.attribute_group(),
                b"source_filename" => {
                    self.expect(b'=')?;
                    self.module.source_filename = Some(to_string(&self.string()?));
                    Ok(())
                }
                b"target" => self.target(),
                b"module" => {
                    self.expect_word("asm")?;
                    if self.string()?.iter().all(u8::is_ascii_whitespace) {
                        return Ok(());
                    }
                    Err(Error::new(start, "module-level assembly is not supported"))
                }
                b"uselistorder" | b"uselistorder_bb" => {
                    self.skip_line();
                    Ok(())
                }
                _ => Err(Error::new(start, "expected a definition or a declaration")),
            },
        }
    }

    fn target(&mut self) -> Result<()> {
        let is_triple = self.eat_word("triple");
        if !is_triple {
            self.expect_word("datalayout")?;
        }
        self.expect(b'=')?;
        let loc = self.loc();
        let value = to_string(&self.string()?);
        if !is_triple {
            let checked = crate::target::check_data_layout(&value, &mut self.module.types);
            checked.map_err(|problem| Error::new(loc, problem))?;
        } else if !value.is_empty() {
            read_triple(&value).map_err(|problem| Error::new(loc, problem))?;
            self.module.triple = Some(value);
        }
        Ok(())
    }

    /// Runs `read` one level deeper, within the nesting limit.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_NESTING {
            return self.fail(format!("nesting is deeper than {MAX_NESTING} levels"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Runs `read` at another position, and comes back.
    fn at<T>(&mut self, pos: u32, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let resume = std::mem::replace(&mut self.pos, pos as usize);
        let result = self.nested(read);
        self.pos = resume;
        result
    }

    /// Reads `item, item, ...` up to and including `close`.
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(b',') {
                return self.expect(close);
            }
        }
    }
}
