//! The bitstream container: nested blocks of records, which are lists of numbers.
//!
//! A block is read on its own, and the blocks inside it are only located. So a function that
//! nobody wants costs nothing.

use std::cell::Cell;
use std::ops::Range;

use super::{Result, malformed};

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const BLOCK_INFO: u64 = 0;
const SET_BLOCK_ID: u64 = 1;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
/// Abbreviations can make numbers out of no bits at all, so their total is bounded.
const MAX_NUMBERS_PER_BYTE: usize = 8;

/// Where a block is.
#[derive(Clone)]
pub(super) struct Span {
    pub id: u64,
    code_width: u32,
    bytes: Range<usize>,
}

/// The records of one or more blocks.
#[derive(Default)]
pub(super) struct Records {
    numbers: Vec<u64>,
    /// Where each record's code is in `numbers`. Its fields follow.
    starts: Vec<usize>,
}

impl Records {
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn get(&self, index: usize) -> (u64, Fields<'_>) {
        let (start, end) = (self.starts[index], self.starts.get(index + 1));
        let fields = &self.numbers[start + 1..end.copied().unwrap_or(self.numbers.len())];
        (self.numbers[start], Fields(fields))
    }

    pub fn iter(&self) -> impl Iterator<Item = (u64, Fields<'_>)> {
        (0..self.len()).map(|index| self.get(index))
    }
}

/// The fields of a record that are still to be read.
#[derive(Clone, Copy, Default)]
pub(super) struct Fields<'a>(pub &'a [u64]);

impl<'a> Fields<'a> {
    pub fn next(&mut self) -> Result<u64> {
        self.0.split_off_first().copied().ok_or_else(|| malformed("a record is too short"))
    }

    pub fn take(&mut self, count: u64) -> Result<Fields<'a>> {
        let taken = self.0.split_off(..count as usize);
        taken.map(Fields).ok_or_else(|| malformed("a record is too short"))
    }

    /// A field that may be left out, which then means zero.
    pub fn at(self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(self) -> impl Iterator<Item = u8> + Clone + use<'a> {
        self.0.iter().map(|&byte| byte as u8)
    }
}

/// A number whose sign is in its lowest bit.
pub(super) fn signed(number: u64) -> i64 {
    match number {
        1 => i64::MIN,
        _ if number & 1 == 0 => (number >> 1) as i64,
        _ => -((number >> 1) as i64),
    }
}

pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Bits { bytes, position: 0 }
    }

    /// At most 32 bits.
    #[inline]
    fn fixed(&mut self, width: u32) -> Result<u64> {
        if self.position + width as usize > 8 * self.bytes.len() {
            return Err(malformed("it ends too soon"));
        }
        let rest = &self.bytes[self.position / 8..];
        let word = match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        let value = word >> (self.position % 8) & ((1 << width) - 1);
        self.position += width as usize;
        Ok(value)
    }

    /// Chunks of `width` bits, whose top bit says that another follows.
    #[inline]
    pub fn variable(&mut self, width: u32) -> Result<u64> {
        let (more, mut value, mut shift) = (1 << (width - 1), 0, 0);
        while shift < 64 {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Ok(value);
            }
            shift += width - 1;
        }
        Err(malformed("a number is too long"))
    }

    /// Takes `count` bytes between 32-bit boundaries.
    fn aligned_bytes(&mut self, count: u64) -> Result<Range<usize>> {
        let start = self.position.next_multiple_of(32) / 8;
        let end = start.saturating_add(count as usize);
        if end > self.bytes.len() {
            return Err(malformed("it ends too soon"));
        }
        self.position = 8 * end.next_multiple_of(4);
        Ok(start..end)
    }

    fn block_header(&mut self) -> Result<Span> {
        let (id, code_width) = (self.variable(8)?, self.variable(4)?);
        if !(2..=32).contains(&code_width) {
            return Err(malformed("a block's codes have an impossible width"));
        }
        self.aligned_bytes(0)?;
        let words = self.fixed(32)?;
        Ok(Span { id, code_width: code_width as u32, bytes: self.aligned_bytes(4 * words)? })
    }

    fn abbreviation(&mut self) -> Result<Abbreviation> {
        let encoding = |bits: &mut Self| {
            if bits.fixed(1)? == 1 {
                return Ok(Encoding::Literal(bits.variable(8)?));
            }
            Ok(match bits.fixed(3)? {
                kind @ (1 | 2) => match (kind, bits.variable(5)?) {
                    (_, 0) => Encoding::Literal(0),
                    (1, width @ 1..=32) => Encoding::Fixed(width as u32),
                    (2, width @ 2..=32) => Encoding::Variable(width as u32),
                    _ => return Err(malformed("a field has an impossible width")),
                },
                3 => Encoding::Array,
                4 => Encoding::Char6,
                5 => Encoding::Blob,
                _ => return Err(malformed("a field has an unknown encoding")),
            })
        };
        (0..self.variable(5)?).map(|_| encoding(self)).collect()
    }

    #[inline]
    fn scalar(&mut self, encoding: Option<&Encoding>) -> Result<u64> {
        match encoding {
            Some(&Encoding::Literal(value)) => Ok(value),
            Some(&Encoding::Fixed(width)) => self.fixed(width),
            Some(&Encoding::Variable(width)) => self.variable(width),
            Some(Encoding::Char6) => Ok(CHAR6[self.fixed(6)? as usize].into()),
            _ => Err(malformed("an array has no element encoding")),
        }
    }
}

#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
    /// A count, then elements in the encoding that follows.
    Array,
    /// Read as two numbers: where its bytes start and end in the file.
    Blob,
}

type Abbreviation = Vec<Encoding>;

pub(super) struct Stream<'a> {
    bytes: &'a [u8],
    /// The abbreviations that all blocks of a kind start with, by block id.
    shared: Vec<Vec<Abbreviation>>,
    numbers_left: Cell<usize>,
}

impl<'a> Stream<'a> {
    /// `bytes` start with the magic number. Also gives the outermost blocks.
    pub fn open(bytes: &'a [u8]) -> Result<(Self, Vec<Span>)> {
        let (mut bits, mut blocks) = (Bits { bytes, position: 32 }, Vec::new());
        // Padding may follow the last block.
        while bits.position / 8 + 8 < bytes.len() && bits.fixed(2)? == ENTER_BLOCK {
            blocks.push(bits.block_header()?);
        }
        let stream = Stream { bytes, shared: vec![Vec::new(); 32], numbers_left: Cell::new(0) };
        stream.renew_budget();
        Ok((stream, blocks))
    }

    /// Allows one more reading of the whole file.
    pub fn renew_budget(&self) {
        self.numbers_left.set(MAX_NUMBERS_PER_BYTE * self.bytes.len());
    }

    /// The bytes of the blob that ends a record.
    pub fn blob(&self, fields: Fields) -> Result<&'a [u8]> {
        let range = fields.0.last_chunk().map(|&[start, end]| start as usize..end as usize);
        range.and_then(|range| self.bytes.get(range)).ok_or_else(|| malformed("a blob is missing"))
    }

    /// Takes in the abbreviations that the block-info blocks among `blocks` define.
    pub fn read_block_info(&mut self, blocks: &[Span]) -> Result<()> {
        for span in blocks.iter().filter(|span| span.id == BLOCK_INFO) {
            let (mut bits, mut subject) = (self.enter(span), usize::MAX);
            loop {
                match bits.fixed(span.code_width)? {
                    END_BLOCK => break,
                    DEFINE_ABBREVIATION => {
                        let abbreviation = bits.abbreviation()?;
                        if let Some(list) = self.shared.get_mut(subject) {
                            list.push(abbreviation);
                        }
                    }
                    UNABBREVIATED => {
                        let mut record = Vec::new();
                        self.plain_record(&mut bits, &mut record)?;
                        if let [SET_BLOCK_ID, id] = record[..] {
                            subject = id as usize;
                        }
                    }
                    _ => return Err(malformed("the block-info block holds something else")),
                }
            }
        }
        Ok(())
    }

    fn enter(&self, span: &Span) -> Bits<'a> {
        Bits { bytes: &self.bytes[..span.bytes.end], position: 8 * span.bytes.start }
    }

    /// The records of all the blocks of one kind among `blocks`.
    pub fn records_of(&self, blocks: &[Span], id: u64) -> Result<Records> {
        let mut records = Records::default();
        for span in blocks.iter().filter(|span| span.id == id) {
            self.read(span, &mut records)?;
        }
        Ok(records)
    }

    /// Adds a block's records to `records`, and gives the blocks inside it.
    pub fn read(&self, span: &Span, records: &mut Records) -> Result<Vec<Span>> {
        let shared = self.shared.get(span.id as usize).map_or(&[][..], Vec::as_slice);
        let (mut bits, mut own, mut inner) = (self.enter(span), Vec::new(), Vec::new());
        loop {
            let start = records.numbers.len();
            match bits.fixed(span.code_width)? {
                END_BLOCK => return Ok(inner),
                ENTER_BLOCK => inner.push(bits.block_header()?),
                DEFINE_ABBREVIATION => own.push(bits.abbreviation()?),
                UNABBREVIATED => self.plain_record(&mut bits, &mut records.numbers)?,
                number => {
                    let index = number as usize - 4;
                    let known = shared.get(index).or_else(|| own.get(index - shared.len()));
                    let known = known.ok_or_else(|| malformed("an abbreviation is not defined"))?;
                    self.abbreviated_record(&mut bits, known, &mut records.numbers)?;
                }
            }
            if records.numbers.len() > start {
                records.starts.push(start);
            }
        }
    }

    /// Accounts for a shared record that is gone through once more. Common ones are short, and free.
    pub fn spend_on_rereading(&self, fields: Fields) -> Result<()> {
        self.spend(fields.0.len() as u64 / 256)
    }

    pub fn spend(&self, numbers: u64) -> Result<()> {
        let left = self.numbers_left.get().checked_sub(numbers as usize);
        left.map(|left| self.numbers_left.set(left))
            .ok_or_else(|| malformed("a record is too long"))
    }

    fn plain_record(&self, bits: &mut Bits, numbers: &mut Vec<u64>) -> Result<()> {
        numbers.push(bits.variable(6)?);
        for _ in 0..bits.variable(6)? {
            numbers.push(bits.variable(6)?);
        }
        Ok(())
    }

    fn abbreviated_record(
        &self,
        bits: &mut Bits,
        encodings: &[Encoding],
        numbers: &mut Vec<u64>,
    ) -> Result<()> {
        self.spend(encodings.len() as u64)?;
        let mut encodings = encodings.iter();
        while let Some(encoding) = encodings.next() {
            match encoding {
                Encoding::Array => {
                    let (count, element) = (bits.variable(6)?, encodings.next());
                    self.spend(count)?;
                    for _ in 0..count {
                        numbers.push(bits.scalar(element)?);
                    }
                }
                Encoding::Blob => {
                    let count = bits.variable(6)?;
                    let bytes = bits.aligned_bytes(count)?;
                    numbers.extend([bytes.start as u64, bytes.end as u64]);
                }
                _ => numbers.push(bits.scalar(Some(encoding))?),
            }
        }
        Ok(())
    }
}
