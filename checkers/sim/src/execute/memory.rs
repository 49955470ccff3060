//! Loads, stores and atomics in every address space, with their bounds checks.
//!
//! A load that starts inside a buffer may run on to the end of its 64-byte line, as compilers
//! widen aligned loads; the bytes past the buffer are undefined.

use wavec_device::alu::Mode;
use wavec_device::memory::{Bits, Slot};
use wavec_device::{set_bits, sign_extend};
use wavec_mc::{Inst, Operand};
use wavec_target::{Flags, Format, PhysReg, Switches};

use super::address::Location;
use super::atomic::Atomic;
use super::element::{read_field, write_field};
use super::operand::{read_dword, write};
use super::{Machine, Store};
use crate::fault::{Fault, FaultKind};
use crate::rules::Rule;
use crate::wave::{UNDEFINED, Wave};

const LINE_BYTES: u64 = 64;

#[derive(Clone, Copy, Debug)]
enum Kind {
    /// `half` is the half of the register that a `d16` load fills.
    Load {
        signed: bool,
        half: Option<u32>,
    },
    /// Stores from this bit of the register up.
    Store(u32),
    Atomic(Atomic),
    /// Loads into LDS at M0, one slot a lane.
    LoadToLds {
        signed: bool,
    },
    /// `ds_append` and `ds_consume`: adds this much for each active lane.
    Count(i64),
    /// `ds_ordered_count`: adds the first active lane's value to a counter, or puts it there.
    Ordered {
        swaps: bool,
    },
    /// An LDS load whose elements of this many bits are then transposed within 16 lanes.
    Transposed(u32),
}

#[derive(Clone, Debug)]
pub struct Access {
    inst: Inst,
    kind: Kind,
    bytes: u32,
    is_buffer: bool,
    /// The byte offset of each address: two for the `2addr` forms.
    offsets: Vec<i64>,
    /// What is stored, for each address; or the operands of an atomic.
    data: [Operand; 2],
}

/// The size and signedness in a word such as `b128`, `i8` or `ushort`.
fn element(word: &str) -> Option<(u32, bool)> {
    let bits: u32 = match word {
        "ubyte" | "sbyte" => 8,
        "ushort" | "sshort" => 16,
        "dword" => 32,
        "dwordx3" => 96,
        "dwordx4" => 128,
        _ => word.strip_prefix(['b', 'u', 'i'])?.parse().ok()?,
    };
    Some((bits / 8, word.starts_with(['i', 's'])))
}

impl Access {
    pub fn new(inst: &Inst) -> Option<Self> {
        let (name, format) = (inst.opcode.name(), inst.opcode.info().format);
        let is_buffer = name.contains("buffer_");
        let mut words: Vec<_> = name
            .split('_')
            .skip(1)
            .filter(|&word| !matches!(word, "buffer" | "atomic" | "rtn"))
            .collect();
        let mut take = |word: &str| {
            words.iter().position(|&other| other == word).map(|at| words.remove(at)).is_some()
        };
        let (two, strided, d16, high) = (take("2addr"), take("stride64"), take("d16"), take("hi"));
        let to_lds = take("lds") || inst.mods.switches.contains(Switches::LDS);
        let (kind, bytes) = match words[..] {
            ["load", word] => {
                let (bytes, signed) = element(word)?;
                (
                    if to_lds {
                        Kind::LoadToLds { signed }
                    } else {
                        Kind::Load { signed, half: d16.then_some(high.into()) }
                    },
                    bytes,
                )
            }
            ["store", word] if !to_lds && format != Format::Smem => {
                (Kind::Store(16 * u32::from(high)), element(word)?.0)
            }
            ["append"] => (Kind::Count(1), 4),
            ["consume"] => (Kind::Count(-1), 4),
            // The top two bits ask for several counters at once.
            ["ordered", "count"] if inst.mods.offset >> 14 == 0 => {
                (Kind::Ordered { swaps: inst.mods.offset >> 12 & 1 != 0 }, 4)
            }
            ["read", size, "tr", word] => {
                (Kind::Transposed(word[1..].parse().ok()?), element(size)?.0)
            }
            _ => {
                let atomic = Atomic::parse(&words.join("_")).filter(|_| format != Format::Smem)?;
                (Kind::Atomic(atomic), atomic.bits / 8)
            }
        };
        let offsets = match two {
            true => [inst.mods.offset.into(), inst.mods.offset1.into()]
                .map(|n: i64| n * i64::from(bytes) * if strided { 64 } else { 1 })
                .into(),
            false => vec![inst.mods.offset.into()],
        };
        let data = match (format, inst.srcs[if format == Format::Mubuf { 3 } else { 2 }]) {
            (Format::Ds, _) => [inst.srcs[1], inst.srcs[2]],
            (_, data @ Operand::Reg(reg, size)) => [data, Operand::Reg(reg.advance(bytes), size)],
            (_, data) => [data; 2],
        };
        Some(Self { inst: *inst, kind, bytes, is_buffer, offsets, data })
    }
}

pub(super) fn write_undefined(def: Operand, wave: &mut Wave, lane: usize) {
    if let Operand::Reg(reg, bytes) = def {
        (0..u32::from(bytes).div_ceil(4))
            .for_each(|dword| wave.set_dword(reg, dword, lane, UNDEFINED));
    }
}

fn extend(bits: Bits, bytes: u32, signed: bool) -> Bits {
    if signed { bits.map(|bits| sign_extend(bits, 8 * bytes) as u64) } else { bits }
}

impl Machine<'_> {
    pub(super) fn access(
        &mut self,
        access: &Access,
        wave: &mut Wave,
        offset: u64,
    ) -> Result<(), Fault> {
        let inst = &access.inst;
        if inst.opcode.info().format == Format::Smem {
            let location = self.locate(inst, access.is_buffer, access.offsets[0], wave, 0)?;
            return self.scalar_load(access, location, wave);
        }
        if self.subtarget.lds_needs_m0()
            && inst.opcode.info().format == Format::Ds
            && !inst.opcode.has(Flags::READS_M0)
        {
            self.defined(wave.scalar(PhysReg::M0, 1), "the LDS limit in m0")?;
        }
        if matches!(access.kind, Kind::Count(_) | Kind::Ordered { .. }) {
            return self.count(access, wave, offset);
        }
        for lane in set_bits(wave.exec()) {
            let store = Store { offset, group: self.group, wave: wave.index, lane };
            self.access_lane(access, wave, store).map_err(|fault| fault.in_lane(lane))?;
        }
        if let Kind::Transposed(bits) = access.kind {
            transpose(inst.defs[0], bits, 8 * access.bytes / bits, wave);
        }
        Ok(())
    }

    fn scalar_load(
        &mut self,
        access: &Access,
        location: Location,
        wave: &mut Wave,
    ) -> Result<(), Fault> {
        let (Location::Global(address)
        | Location::Buffer(address, _)
        | Location::Lds(address)
        | Location::Gds(address)
        | Location::Scratch(address)) = location;
        let misalignment = address % u64::from(access.bytes.min(4));
        if misalignment != 0 && self.options.strict {
            return Err(Fault::new(
                FaultKind::Hazard,
                format!("a scalar load ignores the low bits of its address {address:#x}"),
            ));
        }
        let aligned = match location {
            Location::Buffer(_, room) => Location::Buffer(address - misalignment, room),
            _ => Location::Global(address - misalignment),
        };
        self.load_registers(access, aligned, 0, wave, 0)
    }

    /// The operations that change one counter once for the whole wave.
    fn count(&mut self, access: &Access, wave: &mut Wave, offset: u64) -> Result<(), Fault> {
        let Some(lane) = set_bits(wave.exec()).next() else { return Ok(()) };
        let in_gds = || {
            self.defined(wave.scalar(PhysReg::M0, 1).field(16, 16), "the GDS address in m0")
                .map(Location::Gds)
        };
        let within = access.offsets[0] as u64;
        let location = match access.kind {
            Kind::Ordered { .. } => in_gds()?.advance(within & 0xfc),
            _ if access.inst.mods.switches.contains(Switches::GDS) => in_gds()?.advance(within),
            _ => Location::Lds(self.lds_base(wave)?).advance(within),
        };
        let old = self.load(location, 4, false, wave, lane)?;
        let operand = match access.kind {
            Kind::Count(step) => Bits::known((step * i64::from(wave.exec().count_ones())) as u64),
            _ => read_dword(wave, access.inst.srcs[0], 0, lane),
        };
        let new = match access.kind {
            Kind::Ordered { swaps: true } => operand,
            _ => Bits {
                value: old.value.wrapping_add(operand.value),
                undefined: old.undefined | operand.undefined,
            },
        };
        self.store(
            location,
            4,
            new,
            wave,
            Store { offset, group: self.group, wave: wave.index, lane },
        )?;
        set_bits(wave.exec()).for_each(|lane| write(wave, access.inst.defs[0], lane, old));
        Ok(())
    }

    fn access_lane(&mut self, access: &Access, wave: &mut Wave, store: Store) -> Result<(), Fault> {
        let (inst, lane, bytes) = (&access.inst, store.lane, access.bytes);
        let dwords = bytes.div_ceil(4);
        // Everything is read before a result may overwrite it.
        let first = match self.locate(inst, access.is_buffer, access.offsets[0], wave, lane) {
            Err(fault) if self.is_stray_load(inst, &fault) => {
                write_undefined(inst.defs[0], wave, lane);
                return Ok(());
            }
            located => located?,
        };
        self.check_wide_alignment(access, first)?;
        let operand = |data| {
            (0..dwords.min(2)).fold(Bits::default(), |bits, i| {
                bits.with_field(32 * i, 32, read_dword(wave, data, i, lane))
            })
        };
        let operands = match access.kind {
            Kind::Atomic(atomic) if atomic.has_second_operand() || access.offsets.len() > 1 => {
                access.data.map(operand)
            }
            Kind::Atomic(_) => [operand(access.data[0]), Bits::default()],
            _ => Default::default(),
        };
        for (part, offset) in access.offsets.iter().enumerate() {
            let location = first.advance((offset - access.offsets[0]) as u64);
            match access.kind {
                Kind::Store(shift) => {
                    for dword in 0..dwords {
                        let bits =
                            read_dword(wave, access.data[part], dword, lane).field(shift, 32);
                        self.store(
                            location.advance(4 * u64::from(dword)),
                            bytes.min(4),
                            bits,
                            wave,
                            store,
                        )?;
                    }
                }
                Kind::Atomic(atomic) => {
                    self.check_alignment(location, bytes)?;
                    let old = self.load(location, bytes, false, wave, lane)?;
                    let second =
                        if atomic.has_second_operand() { operands[1] } else { Bits::default() };
                    let mode = if matches!(location, Location::Lds(_)) {
                        wave.mode
                    } else {
                        Mode::DEFAULT
                    };
                    self.store(
                        location,
                        bytes,
                        atomic.update(old, operands[part], second, mode),
                        wave,
                        store,
                    )?;
                    if let Some(reg) = inst.defs[0].reg() {
                        write(
                            wave,
                            Operand::Reg(reg.advance(part as u32 * bytes), bytes as u8),
                            lane,
                            old,
                        );
                    }
                }
                Kind::LoadToLds { signed } => {
                    let slot = if bytes > 4 { 16 } else { 4 };
                    let target =
                        Location::Lds(self.lds_base(wave)? + *offset as u64 + slot * lane as u64);
                    for at in (0..u64::from(dwords)).map(|dword| 4 * dword) {
                        let bits =
                            self.load(location.advance(at), bytes.min(4), false, wave, lane)?;
                        self.send_to_lds(
                            target.advance(at),
                            extend(bits, bytes.min(4), signed),
                            wave,
                            store,
                        )?;
                    }
                }
                _ => self.load_registers(access, location, part as u32 * dwords, wave, lane)?,
            }
        }
        Ok(())
    }

    /// A helper lane may run a load whose address only live lanes computed. That is harmless where
    /// the hardware checks the range, and only the result is undefined.
    pub(super) fn is_stray_load(&self, inst: &Inst, fault: &Fault) -> bool {
        let info = inst.opcode.info();
        fault.kind == FaultKind::UndefinedValue
            && self.shader.is_some_and(|shader| shader.is_pixel)
            && !info.has(Flags::STORES)
            && matches!(info.format, Format::Mubuf | Format::Mtbuf | Format::Scratch | Format::Ds)
    }

    /// gfx6 drops the low bits of a buffer address. RDNA1 misplaces the dwords of an LDS access that
    /// spans them, unless in CU mode.
    fn check_wide_alignment(&self, access: &Access, location: Location) -> Result<(), Fault> {
        let (address, needed) = match location {
            Location::Global(address) | Location::Buffer(address, 1..)
                if self.subtarget.generation() == wavec_target::Generation::Gfx6 =>
            {
                (address, access.bytes.min(4))
            }
            Location::Lds(address)
                if access.bytes > 4 && self.is_first_rdna() && !self.subtarget.cumode() =>
            {
                (address, access.bytes.next_power_of_two())
            }
            _ => return Ok(()),
        };
        if !self.options.strict || address.is_multiple_of(needed.into()) {
            return Ok(());
        }
        Err(Fault::new(
            FaultKind::Hazard,
            format!("this processor needs {address:#x} aligned to {needed} bytes"),
        ))
    }

    fn check_alignment(&self, location: Location, bytes: u32) -> Result<(), Fault> {
        match location {
            Location::Global(address) | Location::Buffer(address, 1..) | Location::Lds(address)
                if self.options.strict && address % u64::from(bytes) != 0 =>
            {
                Err(Fault::new(
                    FaultKind::Hazard,
                    format!("an atomic of {bytes} bytes is not aligned at {address:#x}"),
                ))
            }
            _ => Ok(()),
        }
    }

    /// Fills the def from its `first` dword on.
    fn load_registers(
        &mut self,
        access: &Access,
        location: Location,
        first: u32,
        wave: &mut Wave,
        lane: usize,
    ) -> Result<(), Fault> {
        let Some(reg) = access.inst.defs[0].reg() else { return Ok(()) };
        for dword in 0..access.bytes.div_ceil(4) {
            let mut bits = self.load(
                location.advance(4 * u64::from(dword)),
                access.bytes.min(4),
                dword > 0,
                wave,
                lane,
            )?;
            if let Kind::Load { signed, half } = access.kind {
                bits = extend(bits, access.bytes.min(4), signed);
                if let Some(half) = half {
                    let other = if self.subtarget.d16_loads_preserve() {
                        wave.dword(reg, 0, lane)
                    } else {
                        Bits::default()
                    };
                    bits = other.with_field(16 * half, 16, bits);
                }
            }
            wave.set_dword(reg, first + dword, lane, bits);
        }
        Ok(())
    }

    /// Hardware drops an access beyond LDS or scratch; strict mode reports it.
    fn beyond(&self, space: &str, address: u64, bytes: u32, size: u64) -> Result<(), Fault> {
        match self.options.strict {
            true => Err(Fault::new(
                FaultKind::BeyondDescriptor,
                format!(
                    "{bytes} bytes at offset {} of {space}, which has {size} bytes",
                    address as i64
                ),
            )),
            false => Ok(()),
        }
    }

    fn miss(&mut self, address: u64, bytes: u32) -> Fault {
        Fault::new(FaultKind::OutOfBounds, self.memory.describe_miss(address, bytes as usize))
    }

    /// `continues` says that this is a later part of a load whose start was in bounds.
    #[inline]
    pub(super) fn load(
        &mut self,
        location: Location,
        bytes: u32,
        continues: bool,
        wave: &Wave,
        lane: usize,
    ) -> Result<Bits, Fault> {
        let size = bytes as usize;
        let may_overrun = |offset: u64, length: u64| {
            (continues || offset < length)
                && offset.saturating_add(bytes.into()) <= length.next_multiple_of(LINE_BYTES)
        };
        match location {
            Location::Buffer(_, room) if room < bytes.into() => Ok(Bits::default()),
            Location::Global(address) | Location::Buffer(address, _) => {
                match self.memory.near(address) {
                    Some(region)
                        if may_overrun(
                            address.wrapping_sub(region.base),
                            region.bytes.len() as u64,
                        ) =>
                    {
                        Ok(region.bytes.read_padded(address - region.base, size))
                    }
                    _ => Err(self.miss(address, bytes)),
                }
            }
            Location::Lds(address) if may_overrun(address, self.lds.len() as u64) => {
                Ok(self.lds.read_padded(address, size))
            }
            Location::Lds(address) => {
                self.beyond("LDS", address, bytes, self.lds.len() as u64).map(|()| Bits::default())
            }
            Location::Gds(address) => match self.gds.read(address, size) {
                Some(bits) => Ok(bits),
                None => self
                    .beyond("GDS", address, bytes, self.gds.len() as u64)
                    .map(|()| Bits::default()),
            },
            Location::Scratch(address) if may_overrun(address, self.scratch_bytes) => {
                Ok(wave.scratch[lane].read_padded(address, size))
            }
            Location::Scratch(address) => self
                .beyond("scratch", address, bytes, self.scratch_bytes)
                .map(|()| UNDEFINED.field(0, 8 * bytes)),
        }
    }

    #[inline]
    pub(super) fn store(
        &mut self,
        location: Location,
        bytes: u32,
        bits: Bits,
        wave: &mut Wave,
        store: Store,
    ) -> Result<(), Fault> {
        let size = bytes as usize;
        match location {
            Location::Buffer(_, room) if room < bytes.into() => Ok(()),
            Location::Global(address) | Location::Buffer(address, _) => {
                if wave.helpers >> store.lane & 1 != 0 {
                    self.store_by_helper(location)?;
                }
                self.store_global(address, bytes, bits, store)
            }
            Location::Gds(address) => match self.gds.write(address, size, bits) {
                Some(()) => Ok(()),
                None => self.beyond("GDS", address, bytes, self.gds.len() as u64),
            },
            Location::Lds(address) => match self.lds.write(address, size, bits) {
                Some(()) => Ok(()),
                None => self.beyond("LDS", address, bytes, self.lds.len() as u64),
            },
            Location::Scratch(address)
                if address.saturating_add(bytes.into()) <= self.scratch_bytes =>
            {
                let scratch = &mut wave.scratch[store.lane];
                scratch.grow(address as usize + size);
                scratch.write(address, size, bits);
                Ok(())
            }
            Location::Scratch(address) => {
                self.beyond("scratch", address, bytes, self.scratch_bytes)
            }
        }
    }

    /// llc keeps helpers from buffers and images, but not from plain addresses.
    fn store_by_helper(&self, location: Location) -> Result<(), Fault> {
        let fault = Fault::new(FaultKind::HelperLane, "a lane without a pixel stores");
        match location {
            _ if !self.options.strict => Ok(()),
            Location::Global(_) if self.options.allowed.contains(Rule::HelperStore) => Ok(()),
            Location::Global(_) => Err(fault.breaking(Rule::HelperStore)),
            _ => Err(fault),
        }
    }

    fn store_global(
        &mut self,
        address: u64,
        bytes: u32,
        bits: Bits,
        store: Store,
    ) -> Result<(), Fault> {
        let Some(region) = self.memory.near(address) else { return Err(self.miss(address, bytes)) };
        let offset = address.wrapping_sub(region.base);
        let is_writable = match region.slot {
            Slot::Argument(_) => true,
            Slot::Image => self.object.writable.iter().any(|range| range.contains(&offset)),
            _ => false,
        };
        if !is_writable {
            return Err(Fault::new(
                FaultKind::OutOfBounds,
                format!("a store to offset {offset} of {}, which is read-only there", region.slot),
            ));
        }
        if region.bytes.write(offset, bytes as usize, bits).is_none() {
            return Err(self.miss(address, bytes));
        }
        if bits.undefined != 0 {
            let undefined = (0..bytes).filter(|byte| bits.field(8 * byte, 8).undefined != 0);
            self.undefined.stores.extend(undefined.map(|byte| (address + u64::from(byte), store)));
        }
        Ok(())
    }
}

/// Each 16 lanes have loaded the rows of a matrix that is 16 elements wide; each gets one column.
fn transpose(def: Operand, bits: u32, per_lane: u32, wave: &mut Wave) {
    let Some(first) = def.reg() else { return };
    let element = |(lane, row): (usize, u32)| {
        let position = 16 * row + lane as u32 % 16;
        let from = lane / 16 * 16 + (position / per_lane) as usize;
        (lane, row, read_field(wave, def, position % per_lane * bits, bits, from))
    };
    let places = set_bits(wave.exec()).flat_map(|lane| (0..per_lane).map(move |row| (lane, row)));
    for (lane, row, value) in places.map(element).collect::<Vec<_>>() {
        write_field(wave, first, row * bits, bits, lane, value);
    }
}
