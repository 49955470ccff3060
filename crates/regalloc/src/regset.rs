//! Sets of the 256 registers of one file.

use std::ops::{BitAnd, BitOr, Not, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet(pub [u64; 4]);

impl RegSet {
    pub const EMPTY: RegSet = RegSet([0; 4]);
    pub const EVEN: RegSet = RegSet::repeating(0x5555_5555_5555_5555);

    pub const fn repeating(word: u64) -> RegSet {
        RegSet([word; 4])
    }

    /// The registers numbered below `end`.
    pub fn below(end: u32) -> RegSet {
        RegSet(std::array::from_fn(|word| match end.saturating_sub(64 * word as u32) {
            64.. => u64::MAX,
            bits => (1 << bits) - 1,
        }))
    }

    /// `len` registers from `start` on; `len` is 1 to 64.
    #[inline]
    pub fn range(start: u32, len: u32) -> RegSet {
        let bits = u128::from(u64::MAX >> (64 - len)) << (start % 64);
        let first = start as usize / 64;
        RegSet(std::array::from_fn(|word| match word.wrapping_sub(first) {
            0 => bits as u64,
            1 => (bits >> 64) as u64,
            _ => 0,
        }))
    }

    /// The multiples of `step`, a power of two up to 32.
    #[inline]
    pub fn multiples_of(step: u32) -> RegSet {
        const WORDS: [u64; 6] = {
            let (mut words, mut log2) = ([0; 6], 0);
            while log2 < 6 {
                words[log2] = u64::MAX / ((1 << (1 << log2)) - 1);
                log2 += 1;
            }
            words
        };
        RegSet::repeating(WORDS[step.trailing_zeros() as usize])
    }

    #[inline]
    pub fn contains(&self, index: u32) -> bool {
        self.0[index as usize / 64 % 4] >> (index % 64) & 1 != 0
    }

    #[inline]
    pub fn insert(&mut self, index: u32) {
        self.0[index as usize / 64 % 4] |= 1 << (index % 64);
    }

    #[inline]
    pub fn remove(&mut self, index: u32) {
        self.0[index as usize / 64 % 4] &= !(1 << (index % 64));
    }

    #[inline]
    pub fn contains_range(&self, start: u32, len: u32) -> bool {
        start + len <= 256 && (start..start + len).all(|index| self.contains(index))
    }

    #[inline]
    pub fn overlaps_range(&self, start: u32, len: u32) -> bool {
        (start..start + len).any(|index| self.contains(index))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0[0] | self.0[1] | self.0[2] | self.0[3] == 0
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    #[inline]
    pub fn first(&self) -> Option<u32> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(word as u32 * 64 + self.0[word].trailing_zeros())
    }

    /// One more than the highest member; 0 if there is none.
    pub fn end(&self) -> u32 {
        let word = self.0.iter().rposition(|&word| word != 0);
        word.map_or(0, |word| word as u32 * 64 + 64 - self.0[word].leading_zeros())
    }

    pub fn iter(mut self) -> impl Iterator<Item = u32> {
        std::iter::from_fn(move || self.first().inspect(|&index| self.remove(index)))
    }

    /// The members at which a run of `len` members starts.
    #[inline]
    pub fn run_starts(mut self, len: u32) -> RegSet {
        let mut known = 1;
        while known < len {
            let step = known.min(len - known);
            let above = |word: usize| self.0.get(word + 1).map_or(0, |next| next << (64 - step));
            self = RegSet(std::array::from_fn(|word| {
                self.0[word] & (self.0[word] >> step | above(word))
            }));
            known += step;
        }
        self
    }

    /// The lowest run of `len` members that starts at a multiple of `align`.
    #[inline]
    pub fn first_run(self, len: u32, align: u32) -> Option<u32> {
        (self.run_starts(len) & RegSet::multiples_of(align)).first()
    }

    /// The members of the aligned groups of `len` (2, 4 or 8) that are wholly in the set.
    #[inline]
    pub fn whole_groups(self, len: u32) -> RegSet {
        RegSet(self.0.map(|word| {
            let runs = (0..len.ilog2()).fold(word, |runs, step| runs & runs >> (1 << step));
            let starts = runs & RegSet::multiples_of(len).0[0];
            (starts << len).wrapping_sub(starts)
        }))
    }

    /// The members that are also in `preferred`, if there are any.
    #[inline]
    pub fn preferring(self, preferred: RegSet) -> RegSet {
        if (self & preferred).is_empty() { self } else { self & preferred }
    }
}

macro_rules! operator {
    ($trait:ident $method:ident |$a:ident, $b:ident| $word:expr) => {
        impl $trait for RegSet {
            type Output = RegSet;

            #[inline]
            fn $method(self, other: RegSet) -> RegSet {
                RegSet(std::array::from_fn(|word| {
                    let ($a, $b) = (self.0[word], other.0[word]);
                    $word
                }))
            }
        }
    };
}

operator!(BitAnd bitand |a, b| a & b);
operator!(BitOr bitor |a, b| a | b);
operator!(Sub sub |a, b| a & !b);

impl Not for RegSet {
    type Output = RegSet;

    #[inline]
    fn not(self) -> RegSet {
        RegSet(self.0.map(|word| !word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_cross_words_and_respect_alignment() {
        let free = RegSet::range(3, 2) | RegSet::range(61, 9) | RegSet::range(250, 6);
        assert_eq!(free.first_run(2, 1), Some(3));
        assert_eq!(free.first_run(2, 2), Some(62));
        assert_eq!(free.first_run(9, 1), Some(61));
        assert_eq!(free.first_run(8, 4), None);
        assert_eq!(free.whole_groups(4), RegSet::range(64, 4) | RegSet::range(252, 4));
        assert_eq!((free.len(), free.end()), (17, 256));
    }
}
