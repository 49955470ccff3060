//! The address spaces. Every access must lie within one object and be as aligned as it claims.
//!
//! An LDS or private address is an object's number and an offset, so no overrun reaches another.

use wavec_device::memory::{Bytes, Memory, PRIVATE_APERTURE, SHARED_APERTURE, Slot};
use wavec_ir::{AddrSpace, Function};

use crate::image::Image;
use crate::races::{Accessor, Races};
use crate::run::address_high;
use crate::texture::DescriptorUse;
use crate::value::Scalar;
use crate::{Fault, FaultKind, Result};

/// No flat address reaches GDS. This only tells its addresses from others here.
const GDS_APERTURE: u32 = 0x3000_0000;
const OFFSET_BITS: u32 = 18;
pub const MAX_OBJECT_BYTES: u64 = 1 << OFFSET_BITS;
pub const MAX_OBJECTS: usize = (1 << (31 - OFFSET_BITS)) - 1;

pub fn object_address(index: usize) -> u64 {
    (index as u64 + 1) << OFFSET_BITS
}

fn aperture(space: AddrSpace) -> Option<u32> {
    match space {
        AddrSpace::LOCAL => Some(SHARED_APERTURE),
        AddrSpace::PRIVATE => Some(PRIVATE_APERTURE),
        AddrSpace::REGION => Some(GDS_APERTURE),
        _ => None,
    }
}

/// The address that a 32-bit constant pointer stands for in `function`.
pub fn widen_narrow_pointer(pointer: Scalar, function: &Function) -> Scalar {
    Scalar { bits: pointer.bits | u128::from(address_high(function)) << 32, ..pointer }
}

/// `addrspacecast`. The null of LDS and of private memory is all ones.
pub fn cast_pointer(pointer: u128, from: AddrSpace, to: AddrSpace) -> u128 {
    match (aperture(from), aperture(to)) {
        _ if (from, to) == (AddrSpace::BUFFER_RESOURCE, AddrSpace::BUFFER_FAT) => pointer << 32,
        (Some(_), None) if pointer == 0xffff_ffff => 0,
        (Some(high), None) => u128::from(high) << 32 | pointer,
        (None, Some(_)) if pointer == 0 => 0xffff_ffff,
        _ => pointer,
    }
}

/// A defined address in the flat address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address(pub u64);

impl Address {
    pub fn new(pointer: Scalar, space: AddrSpace, alignment: u64) -> Result<Self> {
        if space.0 > AddrSpace::PRIVATE.0 {
            return Err(Fault::unsupported(format!("address space {}", space.0)));
        }
        let address = cast_pointer(
            pointer
                .need("the address")
                .map_err(|fault| Fault { kind: FaultKind::PoisonAddress, ..fault })?,
            space,
            AddrSpace::FLAT,
        ) as u64;
        match address % alignment {
            0 => Ok(Self(address)),
            _ => Err(Fault::undefined(format!(
                "the address {address:#x} is not aligned to {alignment}"
            ))),
        }
    }

    pub fn is_in(self, space: AddrSpace) -> bool {
        aperture(space) == Some((self.0 >> 32) as u32)
    }

    fn object(self) -> (usize, u64) {
        (
            ((self.0 & 0xffff_ffff) as usize >> OFFSET_BITS).wrapping_sub(1),
            self.0 % MAX_OBJECT_BYTES,
        )
    }
}

/// The memory of one launch.
pub struct Spaces<'a> {
    pub global: &'a mut Memory,
    /// The running work-group's LDS objects.
    pub lds: Vec<Bytes>,
    pub gds: Bytes,
    pub descriptor_uses: &'a mut Option<Vec<DescriptorUse>>,
    /// For global memory and for LDS.
    pub races: Option<[Races; 2]>,
}

/// The work-item that makes an access.
pub struct Item<'a> {
    pub accessor: Accessor,
    pub lane: usize,
    pub private: &'a mut [Vec<Bytes>],
}

fn find<'a>(
    image: &Image<'_>,
    (global, lds, gds): (&'a mut Memory, &'a mut [Bytes], &'a mut Bytes),
    item: &'a mut Item<'_>,
    address: Address,
    size: usize,
    writes: bool,
) -> Result<(&'a mut [u8], &'a mut [u8])> {
    let (object, offset) = address.object();
    let (bytes, offset, name) = if address.is_in(AddrSpace::LOCAL) {
        (lds.get_mut(object), offset, "an LDS variable")
    } else if address.is_in(AddrSpace::REGION) {
        (Some(gds), address.0 & 0xffff_ffff, "GDS")
    } else if address.is_in(AddrSpace::PRIVATE) {
        (
            item.private.get_mut(object).and_then(|lanes| lanes.get_mut(item.lane)),
            offset,
            "a private object",
        )
    } else {
        let allows = |slot, offset: u64| match slot {
            Slot::Argument(_) => true,
            Slot::Image => {
                let variable = image.variables
                    [..image.variables.partition_point(|(extent, _)| extent.start <= offset)]
                    .last();
                variable.is_some_and(|(extent, writable)| {
                    offset.saturating_add(size as u64) <= extent.end && (*writable || !writes)
                })
            }
            _ => !writes,
        };
        let region = global
            .near(address.0)
            .filter(|region| allows(region.slot, address.0.wrapping_sub(region.base)));
        let offset = region.as_ref().map_or(0, |region| address.0.wrapping_sub(region.base));
        (region.map(|region| &mut region.bytes), offset, "a buffer")
    };
    let verb = if writes { "store" } else { "load" };
    match bytes {
        Some(bytes) if offset.saturating_add(size as u64) <= bytes.len() as u64 => Ok((
            &mut bytes.data[offset as usize..][..size],
            &mut bytes.undefined[offset as usize..][..size],
        )),
        Some(bytes) => Err(Fault::undefined(format!(
            "a {verb} of {size} bytes at offset {} of {name} of {} bytes",
            offset as i64,
            bytes.len()
        ))),
        None => Err(Fault::undefined(format!(
            "a {verb} of {size} bytes at {:#x}, where no object allows it",
            address.0
        ))),
    }
}

fn race(address: Address) -> Fault {
    Fault::new(FaultKind::Race, format!("another work-item also accesses {:#x}", address.0))
}

fn watcher(races: &mut Option<[Races; 2]>, address: Address) -> Option<&mut Races> {
    races
        .as_mut()
        .filter(|_| !address.is_in(AddrSpace::PRIVATE))
        .map(|races| &mut races[usize::from(address.is_in(AddrSpace::LOCAL))])
}

impl Spaces<'_> {
    pub fn read(
        &mut self,
        image: &Image<'_>,
        item: &mut Item<'_>,
        address: Address,
        size: usize,
        out: &mut Bytes,
    ) -> Result<()> {
        let by = item.accessor;
        let (data, undefined) =
            find(image, (self.global, &mut self.lds, &mut self.gds), item, address, size, false)?;
        (*data).clone_into(&mut out.data);
        (*undefined).clone_into(&mut out.undefined);
        match watcher(&mut self.races, address) {
            Some(races) => (0..size as u64)
                .all(|byte| !races.read(address.0 + byte, by))
                .then_some(())
                .ok_or_else(|| race(address)),
            None => Ok(()),
        }
    }

    pub fn write(
        &mut self,
        image: &Image<'_>,
        item: &mut Item<'_>,
        address: Address,
        new: &Bytes,
    ) -> Result<()> {
        let by = item.accessor;
        let (data, undefined) = find(
            image,
            (self.global, &mut self.lds, &mut self.gds),
            item,
            address,
            new.len(),
            true,
        )?;
        if let Some(races) = watcher(&mut self.races, address) {
            let changes = |byte: usize| {
                data[byte] != new.data[byte] || undefined[byte] != new.undefined[byte]
            };
            if (0..new.len()).any(|byte| races.write(address.0 + byte as u64, by, changes(byte))) {
                return Err(race(address));
            }
        }
        data.copy_from_slice(&new.data);
        undefined.copy_from_slice(&new.undefined);
        Ok(())
    }
}
