//! Memory that knows which of its bits are undefined, and the global address space.
//!
//! Each region has a 64 GiB slot of addresses to itself, so no overrun reaches another region.

use crate::{low_mask, scramble};

/// Up to 64 bits, with a mask of those that are undefined. An undefined bit still has a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    pub value: u64,
    pub undefined: u64,
}

impl Bits {
    #[inline]
    pub const fn known(value: u64) -> Self {
        Self { value, undefined: 0 }
    }

    /// Applies a function that only moves, copies or clears bits.
    #[inline]
    pub fn map(self, rearrange: impl Fn(u64) -> u64) -> Self {
        Self { value: rearrange(self.value), undefined: rearrange(self.undefined) }
    }

    /// The `width` bits from `shift` up.
    #[inline]
    pub fn field(self, shift: u32, width: u32) -> Self {
        self.map(|bits| (bits >> shift) & low_mask(width))
    }

    /// `self` with the `width` bits from `shift` up replaced by the low bits of `part`.
    #[inline]
    pub fn with_field(self, shift: u32, width: u32, part: Self) -> Self {
        let mask = low_mask(width) << shift;
        let insert = |old: u64, new: u64| old & !mask | (new << shift) & mask;
        Self {
            value: insert(self.value, part.value),
            undefined: insert(self.undefined, part.undefined),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bytes {
    pub data: Vec<u8>,
    /// For each byte of `data`, its undefined bits.
    pub undefined: Vec<u8>,
}

#[inline]
fn read_le(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

#[inline]
fn write_le(bytes: &mut [u8], word: u64) {
    bytes.iter_mut().zip(word.to_le_bytes()).for_each(|(byte, new)| *byte = new);
}

impl Bytes {
    pub fn defined(data: Vec<u8>) -> Self {
        Self { undefined: vec![0; data.len()], data }
    }

    /// Undefined bytes, filled with noise so that a use shows even where nothing tracks it.
    pub fn uninitialised(size: usize) -> Self {
        let mut bytes = Self::default();
        bytes.grow(size);
        bytes
    }

    /// Appends undefined bytes up to `size`.
    pub fn grow(&mut self, size: usize) {
        if size > self.len() {
            self.data.extend((self.len()..size).map(|at| scramble(at as u64) as u8));
            self.undefined.resize(size, 0xff);
        }
    }

    pub fn len(&self) -> usize {
        self.data.len()
    }

    pub fn is_empty(&self) -> bool {
        self.data.is_empty()
    }

    #[inline]
    fn range(&self, offset: u64, size: usize) -> Option<std::ops::Range<usize>> {
        let end = offset.checked_add(size as u64).filter(|&end| end <= self.len() as u64)?;
        Some(offset as usize..end as usize)
    }

    /// Reads `size` bytes, at most 8; `None` if any lies outside.
    #[inline]
    pub fn read(&self, offset: u64, size: usize) -> Option<Bits> {
        let range = self.range(offset, size)?;
        Some(Bits {
            value: read_le(&self.data[range.clone()]),
            undefined: read_le(&self.undefined[range]),
        })
    }

    /// Like `read`, but bytes outside are undefined.
    pub fn read_padded(&self, offset: u64, size: usize) -> Bits {
        self.read(offset, size).unwrap_or_else(|| {
            (0..size as u32).fold(Bits::default(), |word, at| {
                let byte = self.read(offset.wrapping_add(at.into()), 1);
                word.with_field(8 * at, 8, byte.unwrap_or(Bits { value: 0xa5, undefined: 0xff }))
            })
        })
    }

    /// Writes `size` bytes, at most 8; `None`, and no write, if any lies outside.
    #[inline]
    pub fn write(&mut self, offset: u64, size: usize, bits: Bits) -> Option<()> {
        let range = self.range(offset, size)?;
        write_le(&mut self.data[range.clone()], bits.value);
        write_le(&mut self.undefined[range], bits.undefined);
        Some(())
    }

    pub fn write_slice(&mut self, offset: u64, bytes: &[u8]) -> Option<()> {
        let range = self.range(offset, bytes.len())?;
        self.data[range.clone()].copy_from_slice(bytes);
        self.undefined[range].fill(0);
        Some(())
    }
}

/// The high half of a flat address that points into LDS.
pub const SHARED_APERTURE: u32 = 0x1000_0000;
/// The high half of a flat address that points into the lane's scratch.
pub const PRIVATE_APERTURE: u32 = 0x2000_0000;

const SLOT_BITS: u32 = 36;
/// A table has a slot of this many bits among the 32-bit addresses, and starts in its middle.
const TABLE_BITS: u32 = 24;
pub const MAX_TABLES: usize = (1 << (32 - TABLE_BITS)) - 1;
pub const MAX_TABLE_BYTES: u64 = 1 << (TABLE_BITS - 2);
/// The size of the global data share, which starts each launch as zeros.
pub const GDS_BYTES: usize = 4 << 10;

/// What a region of global memory holds. It also settles the region's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Code, constants and global variables.
    Image,
    Kernarg,
    Packet,
    Queue,
    /// The table that a shader finds scratch through.
    Rings,
    Argument(usize),
}

impl Slot {
    fn index(self) -> usize {
        match self {
            Self::Image => 1,
            Self::Kernarg => 2,
            Self::Packet => 3,
            Self::Queue => 4,
            Self::Rings => 5,
            Self::Argument(index) => 16 + index,
        }
    }

    /// Where a region of `size` bytes starts. A buffer of over 256 bytes straddles a multiple of
    /// 2^32, so that an address computation that drops its carry goes wrong.
    pub fn base(self, size: usize) -> u64 {
        let boundary = ((self.index() as u64) << SLOT_BITS) + (1 << 35);
        match self {
            Self::Argument(_) => boundary - (size as u64 / 2).next_multiple_of(256),
            _ => boundary,
        }
    }
}

impl std::fmt::Display for Slot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Image => f.write_str("the program's image"),
            Self::Kernarg => f.write_str("the kernel arguments"),
            Self::Packet => f.write_str("the dispatch packet"),
            Self::Queue => f.write_str("the queue"),
            Self::Rings => f.write_str("the table of rings"),
            Self::Argument(index) => write!(f, "the buffer of argument {index}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Region {
    pub slot: Slot,
    pub base: u64,
    pub bytes: Bytes,
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    regions: Vec<Option<Region>>,
    /// The high half of the tables' addresses.
    window: Option<u32>,
}

impl Memory {
    /// Puts `bytes` in `slot`, in place of what was there, and returns their address.
    pub fn map(&mut self, slot: Slot, bytes: Bytes) -> u64 {
        let base = slot.base(bytes.len());
        if self.regions.len() <= slot.index() {
            self.regions.resize(slot.index() + 1, None);
        }
        self.regions[slot.index()] = Some(Region { slot, base, bytes });
        base
    }

    /// Maps the `index`th argument where a 32-bit pointer reaches it, and returns that pointer.
    pub fn map_table(&mut self, index: usize, high: u32, bytes: Bytes) -> u32 {
        let (slot, low) = (Slot::Argument(index), (2 * index as u32 + 3) << (TABLE_BITS - 1));
        self.map(slot, Bytes::default());
        self.regions[slot.index()] =
            Some(Region { slot, base: u64::from(high) << 32 | u64::from(low), bytes });
        self.window = Some(high);
        low
    }

    pub fn unmap(&mut self, slot: Slot) -> Bytes {
        self.regions
            .get_mut(slot.index())
            .and_then(Option::take)
            .map(|region| region.bytes)
            .unwrap_or_default()
    }

    /// The region whose slot has `address`. The address may still lie outside its bytes.
    #[inline]
    pub fn near(&mut self, address: u64) -> Option<&mut Region> {
        let index = match self.window == Some((address >> 32) as u32) {
            true => Slot::Argument((address as u32 as usize >> TABLE_BITS).checked_sub(1)?).index(),
            false => (address >> SLOT_BITS) as usize,
        };
        self.regions.get_mut(index)?.as_mut()
    }

    /// Says where an access that lies outside every region went.
    pub fn describe_miss(&mut self, address: u64, size: usize) -> String {
        match self.near(address) {
            Some(Region { slot, base, bytes }) => {
                let offset = address.wrapping_sub(*base) as i64;
                format!(
                    "{size} bytes at offset {offset} of {slot}, which has {} bytes",
                    bytes.len()
                )
            }
            None => format!("{size} bytes at {address:#x}, which is in no buffer"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn undefined_bits_survive_memory() {
        let mut bytes = Bytes::uninitialised(6);
        bytes.write(1, 2, Bits { value: 0x1234, undefined: 0x0100 }).unwrap();
        assert_eq!(bytes.read(0, 4).unwrap().undefined, 0xff01_00ff);
        assert_eq!(bytes.read(1, 2).unwrap().value, 0x1234);
        assert_eq!((bytes.read(3, 4), bytes.read(u64::MAX, 2)), (None, None));
    }

    #[test]
    fn a_large_buffer_needs_the_carry() {
        let base = Memory::default().map(Slot::Argument(0), Bytes::defined(vec![0; 1024]));
        assert_ne!(base >> 32, (base + 1023) >> 32);
    }
}
