//! Which lane each cross-lane operation reads.

/// A DPP16 operand: the lane pattern, and the rows and banks that are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dpp {
    pub control: u16,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// A lane with no valid source reads zero, rather than staying unwritten.
    pub bound_control: bool,
}

impl Dpp {
    pub fn writes(self, lane: usize) -> bool {
        self.row_mask >> (lane / 16) & 1 != 0 && self.bank_mask >> (lane / 4 % 4) & 1 != 0
    }

    /// `None` where the source lies outside the row or the wave.
    pub fn source(self, lane: usize) -> Option<usize> {
        let (row, column, n) = (lane & !15, lane & 15, usize::from(self.control & 15));
        match self.control {
            0..=0xff => Some(quad(lane, self.control)),
            0x101..=0x10f => (column + n < 16).then_some(lane + n),
            0x111..=0x11f => column.checked_sub(n).map(|column| row + column),
            0x121..=0x12f => Some(row + (column + 16 - n) % 16),
            0x130 => (lane < 63).then_some(lane + 1),
            0x134 => Some((lane + 1) % 64),
            0x138 => lane.checked_sub(1),
            0x13c => Some((lane + 63) % 64),
            0x140 => Some(lane ^ 15),
            0x141 => Some(lane ^ 7),
            0x142 => row.checked_sub(1),
            0x143 => (lane >= 32).then_some(31),
            0x150..=0x15f => Some(row + n),
            0x160..=0x16f => Some(lane ^ n),
            _ => None,
        }
    }
}

fn quad(lane: usize, selects: u16) -> usize {
    lane & !3 | usize::from(selects) >> (2 * (lane & 3)) & 3
}

/// All four lanes of each quad that has one of `lanes`.
pub fn whole_quads(lanes: u64) -> u64 {
    ((lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & 0x1111_1111_1111_1111) * 15
}

pub fn dpp8(lane: usize, selects: u32) -> usize {
    lane & !7 | selects as usize >> (3 * (lane & 7)) & 7
}

/// `v_permlane16`, or with `cross` `v_permlanex16`, given the 4-bit select of this lane.
pub fn permlane16(lane: usize, select: u64, cross: bool) -> usize {
    (lane & !15 ^ if cross { 16 } else { 0 }) | select as usize & 15
}

/// `ds_swizzle_b32`.
pub fn swizzle(lane: usize, pattern: u16) -> usize {
    let (half, low, bits) = (lane & 32, lane & 31, usize::from(pattern));
    let mask = bits & 31;
    half | match pattern {
        0xe000.. => usize::from((low as u8).reverse_bits() >> 3) >> mask.count_ones() | low & mask,
        0xc000.. => {
            let distance = bits >> 5 & 31;
            let rotated = if bits & 0x400 != 0 { low + 32 - distance } else { low + distance };
            (low & mask | rotated & !mask) & 31
        }
        0x8000.. => quad(low, pattern),
        _ => (low & mask | bits >> 5 & 31) ^ (bits >> 10 & 31),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn row_shifts_stop_at_the_row() {
        let shift_right_2 = Dpp { control: 0x112, ..Dpp::default() };
        assert_eq!([17, 18, 31].map(|lane| shift_right_2.source(lane)), [None, Some(16), Some(29)]);
    }

    #[test]
    fn swizzles_stay_in_their_half() {
        assert_eq!(swizzle(35, 0x401f), 51);
        assert_eq!(swizzle(5, 0x801b), 6);
        assert_eq!(swizzle(63, 0xc020), 32);
    }
}
