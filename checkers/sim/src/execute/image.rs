//! Image loads, stores, atomics, samples and queries.

use wavec_device::alu::Mode;
use wavec_device::memory::Bits;
use wavec_device::resource::{Dimension, ResourceError, Sampler, Texel, Texture, UNDEFINED_TEXEL};
use wavec_device::set_bits;
use wavec_mc::{Inst, Operand};
use wavec_target::PhysReg;
use wavec_target::image::Image;

use super::address::Location;
use super::atomic::Atomic;
use super::image_address::Address;
use super::operand::{read, read_dword, write};
use super::texel::Packing;
use super::{Machine, Store};
use crate::fault::{Fault, FaultKind};
use crate::wave::Wave;

#[derive(Clone, Copy, Debug)]
enum Kind {
    Load,
    /// One channel of four samples.
    LoadSamples,
    Info,
    Sample,
    Gather,
    LevelOfDetail,
    Store,
    Atomic(Atomic),
}

#[derive(Clone, Debug)]
pub struct ImageAccess {
    inst: Inst,
    control: Image,
    kind: Kind,
}

fn atomic(name: &str, dmask: u8) -> Option<Atomic> {
    let (stem, ty) = match name {
        "smin" | "smax" => (&name[1..], 'i'),
        "umin" | "umax" => (&name[1..], 'u'),
        "fmin" | "fmax" | "fcmpswap" => (&name[1..], 'f'),
        "add_flt" => ("add", 'f'),
        _ if name.starts_with("pk_") => {
            let mut atomic = Atomic::parse(name)?;
            atomic.bits = 32 * dmask.count_ones();
            return (atomic.bits <= 64).then_some(atomic);
        }
        _ => (name, 'u'),
    };
    let operands = if stem == "cmpswap" { 2 } else { 1 };
    let bits = 32 * dmask.count_ones() / operands;
    Atomic::parse(&format!("{stem}_{ty}{bits}")).filter(|_| matches!(bits, 32 | 64))
}

impl ImageAccess {
    pub fn new(inst: &Inst) -> Option<Self> {
        let control = Image::unpack(inst.mods.control);
        let kind = match inst.opcode.name().strip_prefix("image_")? {
            "load" | "load_mip" | "msaa_load_x" => Kind::Load,
            "msaa_load" => Kind::LoadSamples,
            "store" | "store_mip" => Kind::Store,
            "get_resinfo" => Kind::Info,
            "get_lod" => Kind::LevelOfDetail,
            name => match name.split_once('_').unwrap_or((name, "")) {
                ("sample", _) => Kind::Sample,
                ("gather4", _) => Kind::Gather,
                ("atomic", operation) => Kind::Atomic(atomic(operation, control.dmask)?),
                _ => return None,
            },
        };
        Some(Self { inst: *inst, control, kind })
    }

    fn channels(&self) -> impl Iterator<Item = usize> + use<> {
        set_bits(self.control.dmask.into())
    }
}

/// What is the same for all lanes of one access.
struct Bound {
    texture: Texture,
    dimension: Dimension,
    address: Address,
    packing: Packing,
}

impl Machine<'_> {
    fn descriptor(&self, operand: Operand, dwords: u32, wave: &Wave) -> Result<Vec<u32>, Fault> {
        (0..dwords)
            .map(|at| Ok(self.defined(read_dword(wave, operand, at, 0), "the descriptor")? as u32))
            .collect()
    }

    fn bind(&self, access: &ImageAccess, wave: &Wave) -> Result<Bound, Fault> {
        let (control, subtarget) = (access.control, &self.subtarget);
        let dwords =
            self.descriptor(access.inst.srcs[1], if control.r128 { 4 } else { 8 }, wave)?;
        let texture = Texture::decode(&dwords, subtarget.generation())?;
        let dimension = match subtarget.names_image_dimension() {
            true => Dimension::numbered(control.dimension as u32),
            false => texture.image.dimension.with_layers(control.has_layers),
        };
        if !matches!(access.kind, Kind::Info) {
            texture.suits(dimension)?;
        }
        let packing = match (control.d16, subtarget.packs_d16()) {
            (false, _) => Packing::Dwords,
            (true, true) => Packing::Halves,
            (true, false) => Packing::Unpacked,
        };
        Ok(Bound {
            texture,
            dimension,
            address: Address::new(&access.inst, dimension, subtarget),
            packing,
        })
    }

    /// Before gfx10 only the descriptor tells how many registers an address has.
    pub fn unnamed_address(&self, access: &ImageAccess, wave: &Wave) -> Vec<PhysReg> {
        let bound = (!self.subtarget.names_image_dimension()).then(|| self.bind(access, wave).ok());
        bound.flatten().map_or(Vec::new(), |bound| bound.address.registers)
    }

    pub(super) fn image(
        &mut self,
        access: &ImageAccess,
        wave: &mut Wave,
        offset: u64,
    ) -> Result<(), Fault> {
        if wave.exec() == 0 {
            return Ok(());
        }
        let bound = self.bind(access, wave)?;
        let sampler = match access.inst.srcs[2] {
            Operand::Off => Sampler::default(),
            operand => {
                Sampler::decode(&self.descriptor(operand, 4, wave)?, self.subtarget.generation())?
            }
        };
        // A result may overwrite the coordinates that another lane of its quad reads.
        let mut results = Vec::new();
        for lane in set_bits(wave.exec()) {
            let store = Store { offset, group: self.group, wave: wave.index, lane };
            let done = match access.kind {
                Kind::Store | Kind::Atomic(_) => self.change_texel(access, &bound, wave, store),
                _ => self
                    .read_texel(access, &bound, &sampler, wave, store)
                    .map(|texel| results.push((lane, texel))),
            };
            done.map_err(|fault| fault.in_lane(lane))?;
        }
        let Some(first) = access.inst.defs[0].reg() else { return Ok(()) };
        let gives_four = matches!(access.kind, Kind::Gather | Kind::LoadSamples);
        for (lane, texel) in results {
            let channels = set_bits(if gives_four { 15 } else { access.control.dmask.into() });
            bound.packing.write(
                wave,
                first,
                lane,
                channels.map(|at| texel[at]),
                bound.texture.image.format,
            );
        }
        Ok(())
    }

    fn read_texel(
        &mut self,
        access: &ImageAccess,
        bound: &Bound,
        sampler: &Sampler,
        wave: &Wave,
        at: Store,
    ) -> Result<Texel, Fault> {
        let Bound { texture, dimension, address, .. } = bound;
        let channel = access.channels().next().unwrap_or(0);
        if matches!(access.kind, Kind::Sample | Kind::Gather | Kind::LevelOfDetail) {
            let Some(lookup) = address.lookup(wave, at.lane) else { return Ok(UNDEFINED_TEXEL) };
            if self.undefined.derivative.is_none()
                && wave.helpers >> at.lane & 1 == 0
                && lookup.lacks_level(texture, sampler)
            {
                self.undefined.derivative = Some(at);
            }
            return Ok(match access.kind {
                Kind::Sample => lookup.sample(self.memory, texture, sampler)?,
                Kind::Gather => lookup.gather(self.memory, texture, sampler, channel)?,
                _ => lookup.level_of_detail(texture, sampler),
            });
        }
        let Some((coordinates, level)) = address.whole_numbers(wave, at.lane) else {
            return Ok(UNDEFINED_TEXEL);
        };
        Ok(match access.kind {
            Kind::Info => texture.info(level),
            Kind::LoadSamples => {
                texture.four_samples(self.memory, *dimension, coordinates, channel)?
            }
            _ => {
                texture.element.load(self.memory, texture.locate(*dimension, coordinates, level))?
            }
        })
    }

    fn change_texel(
        &mut self,
        access: &ImageAccess,
        bound: &Bound,
        wave: &mut Wave,
        store: Store,
    ) -> Result<(), Fault> {
        let (Bound { texture, dimension, address, packing }, lane) = (bound, store.lane);
        let (format, Some(data)) = (texture.image.format, access.inst.srcs[3].reg()) else {
            return Ok(());
        };
        let address = match address.whole_numbers(wave, lane) {
            Some((coordinates, level)) => texture.locate(*dimension, coordinates, level),
            None if self.options.strict => {
                return Err(Fault::new(
                    FaultKind::UndefinedValue,
                    "the coordinates have undefined bits",
                ));
            }
            None => None,
        };
        let Kind::Atomic(atomic) = access.kind else {
            let mut texel = Texel::default();
            for (index, channel) in access.channels().enumerate() {
                texel[channel] = packing.read(wave, data, lane, index, format);
            }
            return address
                .map_or(Ok(()), |address| self.store_texel(address, format, texel, wave, store));
        };
        let bytes = atomic.bits / 8;
        if address.is_some() && format.bytes() != bytes {
            return Err(ResourceError::Misuse(format!(
                "an atomic of {bytes} bytes on the format `{format}`"
            ))
            .into());
        }
        let location = Location::Buffer(address.unwrap_or(0), address.map_or(0, |_| bytes.into()));
        let operand =
            |index| read(wave, Operand::Reg(data.advance(index * bytes), bytes as u8), lane);
        let (first, second) =
            (operand(0), if atomic.has_second_operand() { operand(1) } else { Bits::default() });
        let old = self.load(location, bytes, false, wave, lane)?;
        self.store(location, bytes, atomic.update(old, first, second, Mode::DEFAULT), wave, store)?;
        if !access.inst.defs[0].is_off() {
            write(wave, Operand::Reg(data, bytes as u8), lane, old);
        }
        Ok(())
    }
}
