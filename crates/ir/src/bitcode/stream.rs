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

    #[inline]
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

/// Reading never fails, which keeps the inner loops short. Past the end there are only zeros, which
/// end a block, and [`Bits::check`] then tells.
pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
    has_long_number: bool,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8], position: usize) -> Self {
        Bits { bytes, position, has_long_number: false }
    }

    /// Whether all that has been read so far was there.
    pub fn check(&self) -> Result<()> {
        match self.position > 8 * self.bytes.len() {
            _ if self.has_long_number => Err(malformed("a number is too long")),
            true => Err(malformed("it ends too soon")),
            false => Ok(()),
        }
    }

    /// At most 32 bits.
    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let first = self.position / 8;
        let word = match self.bytes.get(first..first + 8).and_then(<[u8]>::first_chunk) {
            Some(&word) => u64::from_le_bytes(word),
            None => last_word(self.bytes, first),
        };
        let value = word >> (self.position % 8) & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    /// Chunks of `width` bits, whose top bit says that another follows.
    #[inline(always)]
    pub fn variable(&mut self, width: u32) -> u64 {
        let (more, mut value, mut shift) = (1 << (width - 1), 0, 0);
        while shift < 64 {
            let chunk = self.fixed(width);
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return value;
            }
            shift += width - 1;
        }
        self.has_long_number = true;
        0
    }

    /// How many things follow, each of which takes at least a bit.
    #[inline]
    fn count(&mut self, width: u32) -> Result<usize> {
        let count = self.variable(width) as usize;
        let is_possible = count <= (8 * self.bytes.len()).saturating_sub(self.position);
        if is_possible { Ok(count) } else { Err(malformed("it ends too soon")) }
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
        let (id, code_width) = (self.variable(8), self.variable(4));
        if !(2..=32).contains(&code_width) {
            return Err(malformed("a block's codes have an impossible width"));
        }
        self.aligned_bytes(0)?;
        let words = self.fixed(32);
        Ok(Span { id, code_width: code_width as u32, bytes: self.aligned_bytes(4 * words)? })
    }

    fn abbreviation(&mut self) -> Result<Abbreviation> {
        let encoding = |bits: &mut Self| {
            if bits.fixed(1) == 1 {
                return Ok(Encoding::Literal(bits.variable(8)));
            }
            Ok(match bits.fixed(3) {
                kind @ (1 | 2) => match (kind, bits.variable(5)) {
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
        (0..self.count(5)?).map(|_| encoding(self)).collect()
    }

    /// Adds `count` numbers of one encoding.
    #[inline(always)]
    fn scalars(
        &mut self,
        encoding: Option<&Encoding>,
        count: usize,
        to: &mut Vec<u64>,
    ) -> Result<()> {
        let each = 0..count;
        match encoding {
            Some(&Encoding::Literal(value)) => to.extend(each.map(|_| value)),
            Some(&Encoding::Fixed(width)) => to.extend(each.map(|_| self.fixed(width))),
            Some(&Encoding::Variable(width)) => to.extend(each.map(|_| self.variable(width))),
            Some(Encoding::Char6) => {
                to.extend(each.map(|_| u64::from(CHAR6[self.fixed(6) as usize])))
            }
            _ => return Err(malformed("an array has no element encoding")),
        }
        Ok(())
    }

    #[inline(always)]
    fn plain_record(&mut self, numbers: &mut Vec<u64>) -> Result<()> {
        numbers.push(self.variable(6));
        let count = self.count(6)?;
        self.scalars(Some(&Encoding::Variable(6)), count, numbers)
    }
}

#[cold]
fn last_word(bytes: &[u8], first: usize) -> u64 {
    let rest = bytes.get(first..).unwrap_or_default();
    rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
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
        let (mut bits, mut blocks) = (Bits::new(bytes, 32), Vec::new());
        // Padding may follow the last block.
        while bits.position / 8 + 8 < bytes.len() && bits.fixed(2) == ENTER_BLOCK {
            blocks.push(bits.block_header()?);
        }
        bits.check()?;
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
                match bits.fixed(span.code_width) {
                    END_BLOCK => break bits.check()?,
                    DEFINE_ABBREVIATION => {
                        let abbreviation = bits.abbreviation()?;
                        if let Some(list) = self.shared.get_mut(subject) {
                            list.push(abbreviation);
                        }
                    }
                    UNABBREVIATED => {
                        let mut record = Vec::new();
                        bits.plain_record(&mut record)?;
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
        Bits::new(&self.bytes[..span.bytes.end], 8 * span.bytes.start)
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
        // About what real blocks hold, unless other blocks fill them.
        let expected = span.bytes.len().min(1 << 14);
        records.numbers.reserve(expected);
        records.starts.reserve(expected / 4);
        loop {
            let start = records.numbers.len();
            match bits.fixed(span.code_width) {
                END_BLOCK => return bits.check().map(|()| inner),
                ENTER_BLOCK => inner.push(bits.block_header()?),
                DEFINE_ABBREVIATION => own.push(bits.abbreviation()?),
                UNABBREVIATED => bits.plain_record(&mut records.numbers)?,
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

    #[inline(always)]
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
                    let (count, element) = (bits.variable(6), encodings.next());
                    self.spend(count)?;
                    bits.scalars(element, count as usize, numbers)?;
                }
                Encoding::Blob => {
                    let count = bits.variable(6);
                    let bytes = bits.aligned_bytes(count)?;
                    numbers.extend([bytes.start as u64, bytes.end as u64]);
                }
                _ => bits.scalars(Some(encoding), 1, numbers)?,
            }
        }
        Ok(())
    }
}
