//! Where one lane of a memory instruction points.

use wavec_device::memory::{Bits, PRIVATE_APERTURE, SHARED_APERTURE};
use wavec_mc::{Inst, Operand};
use wavec_target::{Format, Generation, PhysReg, Switches};

use super::Machine;
use super::operand::{read, read_dword};
use crate::fault::{Fault, FaultKind};
use crate::wave::Wave;

/// The bit of a buffer resource that adds the lane's number to the index.
const ADD_LANE: u32 = 96 + 23;

/// The resource through which processors without scratch instructions reach scratch: swizzled
/// by lane, without a limit.
pub const SCRATCH_RESOURCE: u128 = 1 << ADD_LANE | 0xffff_ffff << 64 | 1 << 63;

#[derive(Clone, Copy, Debug)]
pub enum Location {
    Global(u64),
    /// In a buffer, of which this many bytes remain. Past them, loads give zero and stores nothing.
    Buffer(u64, u64),
    Lds(u64),
    Gds(u64),
    Scratch(u64),
}

impl Location {
    pub fn advance(self, bytes: u64) -> Self {
        match self {
            Self::Global(address) => Self::Global(address.wrapping_add(bytes)),
            Self::Buffer(address, room) => {
                Self::Buffer(address.wrapping_add(bytes), room.saturating_sub(bytes))
            }
            Self::Lds(address) => Self::Lds(address.wrapping_add(bytes) & 0xffff_ffff),
            Self::Gds(address) => Self::Gds(address.wrapping_add(bytes) & 0xffff_ffff),
            Self::Scratch(address) => Self::Scratch(address.wrapping_add(bytes)),
        }
    }
}

impl Machine<'_> {
    /// The location with the instruction's offset added, unless that is one of two.
    pub(super) fn locate(
        &self,
        inst: &Inst,
        is_buffer: bool,
        offset: i64,
        wave: &Wave,
        lane: usize,
    ) -> Result<Location, Fault> {
        let [first, second, ..] = inst.srcs;
        let part = |operand| self.defined(read(wave, operand, lane), "the address");
        let location = match inst.opcode.info().format {
            Format::Smem if is_buffer => {
                let resource = self.resource(first, wave)?;
                let (stride, records) =
                    ((resource >> 48) as u64 & 0x3fff, u64::from((resource >> 64) as u32));
                let start = part(second)?.wrapping_add_signed(offset);
                let base = resource as u64 & 0xffff_ffff_ffff;
                return Ok(Location::Buffer(
                    base.wrapping_add(start),
                    (records * stride.max(1)).saturating_sub(start),
                ));
            }
            Format::Mubuf => return self.locate_in_buffer(inst, wave, lane),
            Format::Ds if inst.mods.switches.contains(Switches::GDS) => {
                let m0 = self.defined(wave.scalar(PhysReg::M0, 1), "the GDS window in m0")?;
                let address = Location::Gds(part(first)?).advance(offset as u64);
                return match address {
                    Location::Gds(within) if within >= m0 & 0xffff => Err(Fault::new(
                        FaultKind::OutOfBounds,
                        format!("offset {within} of GDS, of which m0 allows {} bytes", m0 & 0xffff),
                    )),
                    _ => Ok(address.advance(m0 >> 16)),
                };
            }
            Format::Ds
                if self.subtarget.generation() == Generation::Gfx6
                    && (offset, inst.mods.offset1) != (0, 0)
                    && (part(first)? as i32) < 0 =>
            {
                return Err(Fault::new(
                    FaultKind::OutOfBounds,
                    "on this processor an LDS address with an offset must not be negative",
                ));
            }
            Format::Ds => Location::Lds(part(first)?),
            // The aperture is chosen before the offset is added.
            Format::Flat => match part(first)? {
                address if (address >> 32) as u32 == SHARED_APERTURE => {
                    Location::Lds(address & 0xffff_ffff)
                }
                address if (address >> 32) as u32 == PRIVATE_APERTURE => {
                    Location::Scratch(address & 0xffff_ffff)
                }
                _ if offset != 0 && self.is_first_rdna() => {
                    return Err(Fault::new(
                        FaultKind::Hazard,
                        "this processor drops the offset of a flat access to global memory",
                    ));
                }
                address => Location::Global(address),
            },
            Format::Scratch => self.locate_in_scratch(inst, part(first)?, part(second)?)?,
            _ => Location::Global(part(first)?.wrapping_add(part(second)?)),
        };
        Ok(location.advance(offset as u64))
    }

    pub(super) fn is_first_rdna(&self) -> bool {
        crate::ordering::is_first_rdna(&self.subtarget)
    }

    fn locate_in_scratch(&self, inst: &Inst, vector: u64, scalar: u64) -> Result<Location, Fault> {
        let generation = self.subtarget.generation();
        let carries = (vector & 3) + (scalar.wrapping_add_signed(inst.mods.offset.into()) & 3) > 3;
        if self.options.strict
            && generation == Generation::Gfx11
            && carries
            && !inst.srcs[1].is_off()
        {
            let message = "the low two bits of the vector and scalar addresses carry, which this processor swizzles wrongly";
            return Err(Fault::new(FaultKind::Hazard, message));
        }
        // Only from gfx12 on may a register hold a negative part of the address.
        let widen =
            |part: u64| if generation >= Generation::Gfx12 { part as i32 as u64 } else { part };
        Ok(Location::Scratch(widen(vector).wrapping_add(widen(scalar))))
    }

    pub(super) fn resource(&self, operand: Operand, wave: &Wave) -> Result<u128, Fault> {
        (0..4).try_fold(0, |resource, dword| {
            Ok(resource
                | u128::from(
                    self.defined(read_dword(wave, operand, dword, 0), "the buffer resource")?,
                ) << (32 * dword))
        })
    }

    pub(super) fn locate_in_buffer(
        &self,
        inst: &Inst,
        wave: &Wave,
        lane: usize,
    ) -> Result<Location, Fault> {
        let [vector, resource, scalar, ..] = inst.srcs;
        let resource = self.resource(resource, wave)?;
        let (indexed, has_offset) = (
            inst.mods.switches.contains(Switches::IDXEN),
            inst.mods.switches.contains(Switches::OFFEN),
        );
        let part = |present: bool, dword| {
            self.defined(
                if present { read_dword(wave, vector, dword, lane) } else { Bits::default() },
                "the address",
            )
        };
        let index = part(indexed, 0)?;
        let offset = (part(has_offset, indexed.into())? + inst.mods.offset as u64) & 0xffff_ffff;
        let scalar = self.defined(read(wave, scalar, 0), "the address")?;
        let (base, stride) = (resource as u64 & 0xffff_ffff_ffff, (resource >> 48) as u64 & 0x3fff);
        let records = u64::from((resource >> 64) as u32);
        if inst.mods.switches.contains(Switches::ADDR64) {
            let address = self.defined(read(wave, vector, lane), "the address")?;
            let sum = address.wrapping_add(base + scalar + offset);
            return Ok(Location::Global(wavec_device::sign_extend(sum, 48) as u64));
        }
        if resource >> ADD_LANE & 1 != 0 && !self.subtarget.has_architected_scratch() {
            // The base and the scalar offset count the bytes of a whole wave.
            return Ok(Location::Scratch((base + scalar) / wave.lanes as u64 + offset));
        }
        if resource >> 63 & 1 != 0 && stride != 0 {
            return Err(Fault::new(FaultKind::Unsupported, "the simulator lacks swizzled buffers"));
        }
        let unlimited_if = |inside: bool| if inside { u64::MAX } else { 0 };
        let room = match (self.subtarget.is_rdna(), resource >> 124 & 3) {
            (true, 0) if index < records => stride.saturating_sub(offset),
            (true, 0 | 1) => unlimited_if(index < records),
            (true, 2) => unlimited_if(records != 0),
            (false, _) if indexed && stride != 0 => unlimited_if(index < records),
            _ => records.saturating_sub(offset + scalar),
        };
        Ok(Location::Buffer(base + scalar + index * stride + offset, room))
    }

    /// The LDS address that M0 holds.
    pub(super) fn lds_base(&self, wave: &Wave) -> Result<u64, Fault> {
        self.defined(wave.scalar(PhysReg::M0, 1).field(0, 18), "the LDS address in m0")
    }
}
