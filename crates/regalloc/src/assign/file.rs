//! Which temporary is in each register of one file, at one point.

use wavec_mir::Temp;

use crate::regset::RegSet;

/// The first byte of a temporary within its file.
pub type Address = u32;

const NOBODY: Temp = Temp(u32::MAX);
/// Owns a register whose bytes have owners of their own.
const SHARED: Temp = Temp(u32::MAX - 1);

pub struct RegFile {
    pub used: RegSet,
    /// The used registers that hold parts of a dword.
    pub shared: RegSet,
    /// Every register that was ever used.
    pub touched: RegSet,
    /// Meaningful for used registers only.
    owners: [Temp; 256],
    /// Empty until a register is shared.
    byte_owners: Vec<[Temp; 4]>,
}

impl RegFile {
    pub fn new() -> Self {
        let (used, shared, touched) = Default::default();
        RegFile { used, shared, touched, owners: [NOBODY; 256], byte_owners: Vec::new() }
    }

    pub fn clear(&mut self) {
        (self.used, self.shared) = Default::default();
    }

    fn byte_range(address: Address, bytes: u32) -> std::ops::Range<usize> {
        address as usize % 4..(address % 4 + bytes) as usize
    }

    #[inline]
    pub fn is_free(&self, address: Address, bytes: u32) -> bool {
        let first = address / 4;
        if bytes < 4 && self.shared.contains(first) {
            let owners = &self.byte_owners[first as usize][Self::byte_range(address, bytes)];
            return owners.iter().all(|&owner| owner == NOBODY);
        }
        !self.used.overlaps_range(first, bytes.div_ceil(4))
    }

    #[inline(always)]
    pub fn occupy(&mut self, temp: Temp, address: Address, bytes: u32) {
        let first = address / 4;
        if bytes != 4 {
            return self.occupy_any(temp, address, bytes);
        }
        self.owners[first as usize % 256] = temp;
        self.used.insert(first);
        self.touched.insert(first);
    }

    #[inline(never)]
    fn occupy_any(&mut self, temp: Temp, address: Address, bytes: u32) {
        let first = address / 4;
        if bytes < 4 {
            self.byte_owners.resize(256, [NOBODY; 4]);
            if !self.shared.contains(first) {
                self.byte_owners[first as usize] = [NOBODY; 4];
                self.shared.insert(first);
            }
            self.byte_owners[first as usize][Self::byte_range(address, bytes)].fill(temp);
        }
        for index in first..first + bytes.div_ceil(4) {
            self.owners[index as usize % 256] = if bytes < 4 { SHARED } else { temp };
            self.used.insert(index);
            self.touched.insert(index);
        }
    }

    #[inline]
    pub fn release(&mut self, address: Address, bytes: u32) {
        if bytes == 4 { self.used.remove(address / 4) } else { self.release_any(address, bytes) }
    }

    fn release_any(&mut self, address: Address, bytes: u32) {
        let first = address / 4;
        if bytes < 4 && self.shared.contains(first) {
            let owners = &mut self.byte_owners[first as usize];
            owners[Self::byte_range(address, bytes)].fill(NOBODY);
            if *owners != [NOBODY; 4] {
                return;
            }
            self.shared.remove(first);
        }
        (first..first + bytes.div_ceil(4)).for_each(|index| self.used.remove(index));
    }

    /// The temporary in a used register that is not shared.
    #[inline]
    pub fn sole_owner(&self, index: u32) -> Temp {
        self.owners[index as usize % 256]
    }

    /// The temporaries in a used register.
    pub fn owners(&self, index: u32) -> impl Iterator<Item = Temp> {
        let all = match self.owners[index as usize] {
            SHARED => &self.byte_owners[index as usize][..],
            _ => std::slice::from_ref(&self.owners[index as usize]),
        };
        all.chunk_by(Temp::eq).map(|run| run[0]).filter(|&temp| temp != NOBODY)
    }

    /// Visits every temporary in the file once.
    #[inline]
    pub fn for_each_temp(&self, mut visit: impl FnMut(Temp)) {
        let mut last = NOBODY;
        for index in self.used.iter() {
            match self.owners[index as usize] {
                SHARED => self.owners(index).for_each(&mut visit),
                temp if temp != last => visit(temp),
                _ => {}
            }
            last = self.owners[index as usize];
        }
    }
}
