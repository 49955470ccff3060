//! The state of one wave. Every register bit is defined or not, and starts undefined.

use wavec_device::alu::Mode;
use wavec_device::memory::{Bits, Bytes};
use wavec_device::shader::WaveExports;
use wavec_device::{low_mask, scramble};
use wavec_target::{Bank, PhysReg};

use crate::ordering::StateId;
use crate::stats::Clock;

/// How many SGPRs, VGPRs and accumulator registers, in the order of [`Bank`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterCounts(pub [u32; 3]);

/// One dword of a register.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cell {
    value: u32,
    undefined: u32,
}

impl Cell {
    fn noise(seed: usize) -> Self {
        Self { value: scramble(seed as u64) as u32, undefined: !0 }
    }

    #[inline]
    pub fn bits(self) -> Bits {
        Bits { value: self.value.into(), undefined: self.undefined.into() }
    }

    #[inline]
    pub fn from_bits(bits: Bits) -> Self {
        Self { value: bits.value as u32, undefined: bits.undefined as u32 }
    }
}

pub const UNDEFINED: Bits = Bits { value: 0xbad0_bad0_bad0_bad1, undefined: !0 };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Running,
    /// Until every wave has signalled as often as this one.
    AtBarrier,
    Ended,
}

pub struct Wave {
    /// The next instruction's offset in the image.
    pub pc: u64,
    pub index: u32,
    pub lanes: usize,
    pub status: Status,
    pub barrier_signals: u64,
    pub scc: Bits,
    pub mode: Mode,
    /// Whether M0 indexes the VGPR operands of VALU instructions.
    pub indexes_vgprs: bool,
    pub counts: RegisterCounts,
    /// Each lane's scratch, as far as it has been touched.
    pub scratch: Vec<Bytes>,
    pub ordering: StateId,
    pub clock: Clock,
    pub arrivals: crate::execute::arrivals::Arrivals,
    /// The lanes of a pixel wave that have no pixel.
    pub helpers: u64,
    pub sent: WaveExports,
    scalars: [Cell; 128],
    /// VGPRs, then accumulator registers; the lanes of each are adjacent.
    vectors: Vec<Cell>,
}

impl Wave {
    pub fn new(index: u32, lanes: usize, counts: RegisterCounts, mode: Mode, pc: u64) -> Self {
        Self {
            pc,
            index,
            lanes,
            status: Status::Running,
            barrier_signals: 0,
            scc: UNDEFINED.field(0, 1),
            mode,
            indexes_vgprs: false,
            counts,
            scratch: vec![Bytes::default(); lanes],
            ordering: StateId::default(),
            clock: Clock::default(),
            arrivals: Default::default(),
            helpers: 0,
            sent: WaveExports::default(),
            scalars: std::array::from_fn(Cell::noise),
            vectors: (0..(counts.0[1] + counts.0[2]) as usize * lanes).map(Cell::noise).collect(),
        }
    }

    /// Reads one or two scalar registers, or a special source.
    #[inline]
    pub fn scalar(&self, reg: PhysReg, dwords: u32) -> Bits {
        let index = reg.index() as usize;
        match reg.whole() {
            PhysReg::NULL => Bits::default(),
            _ if index >= self.scalars.len() => self.special(reg.whole()).field(0, 32 * dwords),
            _ if dwords == 1 => self.scalars[index].bits(),
            _ => self.scalars[index].bits().with_field(
                32,
                32,
                self.scalars[(index + 1) % 128].bits(),
            ),
        }
    }

    fn special(&self, reg: PhysReg) -> Bits {
        use wavec_device::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
        let aperture = |high: u32, low: u32| Bits::known(u64::from(high) << 32 | u64::from(low));
        match reg {
            PhysReg::SHARED_BASE => aperture(SHARED_APERTURE, 0),
            PhysReg::SHARED_LIMIT => aperture(SHARED_APERTURE, !0),
            PhysReg::PRIVATE_BASE => aperture(PRIVATE_APERTURE, 0),
            PhysReg::PRIVATE_LIMIT => aperture(PRIVATE_APERTURE, !0),
            PhysReg::SCC => self.scc,
            PhysReg::VCCZ => is_zero(self.mask(PhysReg::VCC)),
            PhysReg::EXECZ => is_zero(self.mask(PhysReg::EXEC)),
            _ => UNDEFINED,
        }
    }

    #[inline]
    pub fn set_scalar(&mut self, reg: PhysReg, dwords: u32, bits: Bits) {
        if reg.whole() != PhysReg::NULL {
            for (dword, cell) in
                self.scalars.iter_mut().skip(reg.index() as usize).take(dwords as usize).enumerate()
            {
                *cell = Cell::from_bits(bits.field(32 * dword as u32, 32));
            }
        }
    }

    #[inline]
    pub fn mask(&self, reg: PhysReg) -> Bits {
        self.scalar(reg, self.lanes as u32 / 32)
    }

    #[inline]
    pub fn set_mask(&mut self, reg: PhysReg, bits: Bits) {
        self.set_scalar(reg, self.lanes as u32 / 32, bits);
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.mask(PhysReg::EXEC).value
    }

    pub fn all_lanes(&self) -> u64 {
        low_mask(self.lanes as u32)
    }

    /// Where the lanes of the `further`th register after `reg` are, if the wave has it.
    #[inline]
    fn row(&self, reg: PhysReg, further: u32) -> Option<std::ops::Range<usize>> {
        let index = reg
            .index()
            .checked_add(further)
            .filter(|&index| index < self.counts.0[reg.bank() as usize])?;
        let start = (index + if reg.bank() == Bank::Accumulator { self.counts.0[1] } else { 0 })
            as usize
            * self.lanes;
        Some(start..start + self.lanes)
    }

    /// The lanes of a vector register. One that the wave lacks is undefined.
    #[inline]
    pub fn vector(&self, reg: PhysReg, further: u32) -> &[Cell] {
        const ABSENT: [Cell; 64] = [Cell { value: UNDEFINED.value as u32, undefined: !0 }; 64];
        self.row(reg, further).map_or(&ABSENT[..self.lanes], |row| &self.vectors[row])
    }

    /// The lanes of a vector register, or none if the wave lacks it: such a write is lost.
    #[inline]
    pub fn vector_mut(&mut self, reg: PhysReg, further: u32) -> &mut [Cell] {
        self.row(reg, further).map_or(&mut [], |row| &mut self.vectors[row])
    }

    /// One lane of the `further`th register after `reg`, of any bank.
    #[inline]
    pub fn dword(&self, reg: PhysReg, further: u32, lane: usize) -> Bits {
        match reg.is_scalar() {
            true => self.scalar(reg.advance(4 * further), 1),
            false => self.vector(reg, further)[lane].bits(),
        }
    }

    #[inline]
    pub fn set_dword(&mut self, reg: PhysReg, further: u32, lane: usize, bits: Bits) {
        if reg.is_scalar() {
            self.set_scalar(reg.advance(4 * further), 1, bits);
        } else if let Some(cell) = self.vector_mut(reg, further).get_mut(lane) {
            *cell = Cell::from_bits(bits);
        }
    }
}

/// One defined set bit settles it.
pub fn is_zero(bits: Bits) -> Bits {
    let is_open = bits.value & !bits.undefined == 0 && bits.undefined != 0;
    Bits { value: (bits.value == 0).into(), undefined: is_open.into() }
}
