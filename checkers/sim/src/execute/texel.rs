//! Moves texels between registers and memory, for images and for buffers with a format.
//!
//! Every texel is resident. The hardware then leaves the status dword of `tfe` and `lwe` as it was,
//! so code must clear that itself.

use wavec_device::memory::Bits;
use wavec_device::resource::{Element, ResourceError, Texel, TexelFormat, element_of_buffer};
use wavec_device::set_bits;
use wavec_mc::Inst;
use wavec_target::{Format, PhysReg, Switches};

use super::address::Location;
use super::memory::write_undefined;
use super::{Machine, Store};
use crate::fault::{Fault, FaultKind};
use crate::wave::{UNDEFINED, Wave};

impl From<ResourceError> for Fault {
    fn from(error: ResourceError) -> Self {
        match error {
            ResourceError::Unmodelled(what) => {
                Self::new(FaultKind::Unsupported, format!("the simulator lacks {what}"))
            }
            ResourceError::Misuse(problem) => Self::new(FaultKind::OutOfBounds, problem),
        }
    }
}

/// How channels lie in consecutive VGPRs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Dwords,
    Halves,
    /// A half in the low bits of each register.
    Unpacked,
    /// One half from this bit on. The register's other half is kept.
    OneHalf(u32),
}

impl Packing {
    /// The register and the first bit of the `index`th channel.
    fn place(self, index: usize) -> (u32, u32) {
        match (self, index as u32) {
            (Self::Halves, index) => (index / 2, 16 * (index % 2)),
            (Self::OneHalf(shift), _) => (0, shift),
            (_, index) => (index, 0),
        }
    }

    pub fn read(
        self,
        wave: &Wave,
        first: PhysReg,
        lane: usize,
        index: usize,
        format: TexelFormat,
    ) -> Bits {
        let (further, shift) = self.place(index);
        let dword = wave.dword(first, further, lane);
        if self == Self::Dwords { dword } else { format.of_half(dword.field(shift, 16)) }
    }

    pub fn write(
        self,
        wave: &mut Wave,
        first: PhysReg,
        lane: usize,
        channels: impl Iterator<Item = Bits>,
        format: TexelFormat,
    ) {
        for (index, channel) in channels.enumerate() {
            let (further, shift) = self.place(index);
            let keeps_rest = shift > 0 || matches!(self, Self::OneHalf(_));
            let rest = if keeps_rest { wave.dword(first, further, lane) } else { UNDEFINED };
            let dword = if self == Self::Dwords {
                channel
            } else {
                rest.with_field(shift, 16, format.to_half(channel))
            };
            wave.set_dword(first, further, lane, dword);
        }
    }
}

/// A buffer load or store with a format.
#[derive(Clone, Debug)]
pub struct Formatted {
    inst: Inst,
    stores: bool,
    channels: usize,
    packing: Packing,
}

impl Formatted {
    pub fn new(inst: &Inst, keeps_halves: bool) -> Option<Self> {
        let words: Vec<_> = inst.opcode.name().split('_').collect();
        let has = |word| words.contains(&word);
        (has("format") && !inst.mods.switches.contains(Switches::LDS)).then_some(())?;
        let channels = words.iter().find(|word| word.starts_with('x'))?.len();
        let packing = match () {
            () if !has("d16") => Packing::Dwords,
            () if has("unpacked") => Packing::Unpacked,
            () if has("hi") => Packing::OneHalf(16),
            () if channels == 1 && keeps_halves => Packing::OneHalf(0),
            () => Packing::Halves,
        };
        Some(Self { inst: *inst, stores: has("store"), channels, packing })
    }
}

impl Machine<'_> {
    pub(super) fn store_texel(
        &mut self,
        address: u64,
        format: TexelFormat,
        texel: Texel,
        wave: &mut Wave,
        store: Store,
    ) -> Result<(), Fault> {
        let mut bytes = (address..).zip(format.pack(texel));
        bytes.try_for_each(|(address, byte)| {
            self.store(Location::Buffer(address, 1), 1, byte, wave, store)
        })
    }

    pub(super) fn formatted(
        &mut self,
        access: &Formatted,
        wave: &mut Wave,
        offset: u64,
    ) -> Result<(), Fault> {
        for lane in set_bits(wave.exec()) {
            let store = Store { offset, group: self.group, wave: wave.index, lane };
            match self.formatted_lane(access, wave, store) {
                Err(fault) if self.is_stray_load(&access.inst, &fault) => {
                    write_undefined(access.inst.defs[0], wave, lane)
                }
                done => done.map_err(|fault| fault.in_lane(lane))?,
            }
        }
        Ok(())
    }

    fn formatted_lane(
        &mut self,
        access: &Formatted,
        wave: &mut Wave,
        store: Store,
    ) -> Result<(), Fault> {
        let Formatted { ref inst, stores, channels, packing } = *access;
        let (generation, lane) = (self.subtarget.generation(), store.lane);
        let element = match inst.opcode.info().format {
            Format::Mtbuf => Element::of_instruction(inst.mods.imm.into(), generation)?,
            _ => element_of_buffer(self.resource(inst.srcs[1], wave)?, generation)?,
        };
        let format = element.map_or(TexelFormat::UINT_32, |element| element.format);
        let Location::Buffer(address, room) = self.locate_in_buffer(inst, wave, lane)? else {
            return Err(ResourceError::Unmodelled("formats in scratch".into()).into());
        };
        let address = element.and((room >= format.bytes().into()).then_some(address));
        let Some(data) = (if stores { inst.srcs[3] } else { inst.defs[0] }).reg() else {
            return Ok(());
        };
        if stores {
            let given = |index| {
                if index < channels {
                    packing.read(wave, data, lane, index, format)
                } else {
                    Bits::default()
                }
            };
            let texel = std::array::from_fn(given);
            return address
                .map_or(Ok(()), |address| self.store_texel(address, format, texel, wave, store));
        }
        let texel =
            element.map_or(Ok(Texel::default()), |element| element.load(self.memory, address))?;
        packing.write(wave, data, lane, texel.into_iter().take(channels), format);
        Ok(())
    }
}
