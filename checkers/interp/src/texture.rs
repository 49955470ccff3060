//! One lane of an access to an image, or to a buffer with a format.

use smallvec::smallvec;
use wavec_device::memory::{Bits, Bytes};
use wavec_device::resource::{
    Dimension, Element, Level, Lookup, ResourceError, Sampler, Texel, TexelFormat, Texture,
    UNDEFINED_TEXEL, element_of_buffer,
};
use wavec_device::set_bits;
use wavec_ir::image::{self, Arguments, Atomic, ImageIntrinsic, Operation};
use wavec_ir::{RmwOp, Type};

use crate::access::Access;
use crate::memory::Address;
use crate::value::{Scalar, Scalars, float_format};
use crate::{Fault, Result};

/// What an access takes a descriptor for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// `atomic_bytes` is 0 for any other access.
    Image {
        dimension: Dimension,
        atomic_bytes: u32,
    },
    Sampler,
    Buffer {
        has_records: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DescriptorUse {
    pub dwords: Vec<u32>,
    pub purpose: Purpose,
}

impl From<ResourceError> for Fault {
    fn from(error: ResourceError) -> Self {
        match error {
            ResourceError::Unmodelled(what) => Self::unsupported(what),
            ResourceError::Misuse(problem) => Self::undefined(problem),
        }
    }
}

/// `None` for the one that compares.
fn modification(atomic: Atomic) -> Option<RmwOp> {
    Some(match atomic {
        Atomic::CompareSwap => return None,
        Atomic::Swap => RmwOp::Xchg,
        Atomic::Add => RmwOp::Add,
        Atomic::Sub => RmwOp::Sub,
        Atomic::SMin => RmwOp::Min,
        Atomic::UMin => RmwOp::UMin,
        Atomic::SMax => RmwOp::Max,
        Atomic::UMax => RmwOp::UMax,
        Atomic::And => RmwOp::And,
        Atomic::Or => RmwOp::Or,
        Atomic::Xor => RmwOp::Xor,
        Atomic::Increment => RmwOp::UIncWrap,
        Atomic::Decrement => RmwOp::UDecWrap,
        Atomic::FMin | Atomic::FMinNumber => RmwOp::FMin,
        Atomic::FMax | Atomic::FMaxNumber => RmwOp::FMax,
        Atomic::FAdd | Atomic::AddHalves | Atomic::AddBfloats => RmwOp::FAdd,
    })
}

impl Access<'_, '_> {
    pub fn descriptor(&mut self, operand: usize, purpose: Purpose) -> Result<Vec<u32>> {
        let mut bytes = Bytes::default();
        self.lane
            .image
            .layout(self.lane.operand_type(operand))?
            .pack(self.lane.operand(operand), &mut bytes);
        if bytes.undefined.iter().any(|&bits| bits != 0) {
            return Err(Fault::undefined("the descriptor is undefined"));
        }
        let dwords = (0..bytes.len() as u64 / 4)
            .map(|at| bytes.read_padded(4 * at, 4).value as u32)
            .collect();
        let used = DescriptorUse { dwords, purpose };
        if let Some(uses) =
            self.spaces.descriptor_uses.as_mut().filter(|uses| !uses.contains(&used))
        {
            uses.push(used.clone());
        }
        Ok(used.dwords)
    }

    /// The type of the loaded value, without the status that may come with it.
    pub fn loaded_type(&self) -> Type {
        let ty = self.lane.ty();
        self.lane.image.module.types.fields(ty).first().copied().unwrap_or(ty)
    }

    /// The result that holds `channels`. Every texel is resident, so any status is zero.
    fn loaded(
        &self,
        mut channels: impl Iterator<Item = Bits>,
        format: TexelFormat,
    ) -> Result<Scalars> {
        let leaves = self.lane.image.layout(self.loaded_type())?.leaves.iter();
        let scalars = leaves.map(|leaf| match channels.next() {
            Some(channel) if leaf.width == 16 => Scalar::widen(format.to_half(channel)),
            Some(channel) => Scalar::widen(channel),
            None => Scalar::undef(leaf.width),
        });
        Ok(scalars.chain([Scalar::default()]).collect())
    }

    /// Stores the elements of the first operand as the channels in `dmask`. The others are zero.
    fn store_texel(
        &mut self,
        address: Option<u64>,
        format: TexelFormat,
        dmask: u64,
    ) -> Result<Scalars> {
        let (width, mut texel) =
            (self.lane.image.width(self.lane.operand_type(0)), Texel::default());
        for (index, channel) in set_bits(dmask & 15).enumerate() {
            let given =
                self.lane.operand(0).get(index).map_or(UNDEFINED_TEXEL[0], |it| it.narrow(width));
            texel[channel] = if width == 16 { format.of_half(given) } else { given };
        }
        if let Some(address) = address {
            let (data, undefined) =
                format.pack(texel).map(|byte| (byte.value as u8, byte.undefined as u8)).unzip();
            self.spaces.write(
                self.lane.image,
                &mut self.item,
                Address(address),
                &Bytes { data, undefined },
            )?;
        }
        Ok(Scalars::new())
    }

    /// `is_typed` says that the format is the last operand but one, and not the descriptor's.
    pub fn formatted(&mut self, stores: bool, is_typed: bool) -> Result<Scalars> {
        let (first, count) =
            (usize::from(stores), self.lane.frame.function.operands(self.lane.inst).len());
        let (resource, Address(address), room) =
            self.in_buffer(first, count - 1 - usize::from(is_typed))?;
        let element = match is_typed {
            true => Element::of_instruction(
                self.lane.operand(count - 2)[0].bits as u32,
                self.generation,
            )?,
            false => element_of_buffer(resource, self.generation)?,
        };
        let format = element.map_or(TexelFormat::UINT_32, |element| element.format);
        let address = element.and((room >= format.bytes() as usize).then_some(address));
        if stores {
            return self.store_texel(address, format, (1 << self.lane.operand(0).len().min(4)) - 1);
        }
        let texel =
            element.map_or(Ok(Texel::default()), |it| it.load(self.spaces.global, address))?;
        self.loaded(texel.into_iter(), format)
    }

    fn float(&self, operand: usize, lane: usize) -> Option<f64> {
        let bits = self.lane.frame.operand(self.lane.inst, operand, lane).get()?;
        Some(float_format(self.lane.operand_type(operand))?.value(bits as u64))
    }

    fn floats<const N: usize>(
        &self,
        operands: impl Iterator<Item = usize>,
        lane: usize,
    ) -> Option<[f64; N]> {
        let mut values = [0.0; N];
        for (value, operand) in values.iter_mut().zip(operands) {
            *value = self.float(operand, lane)?;
        }
        Some(values)
    }

    /// The operands of a sample, if the lane's own are defined.
    fn lookup(&self, call: ImageIntrinsic, at: &Arguments, dimension: Dimension) -> Option<Lookup> {
        let (lane, axes) = (self.lane.lane, dimension.axes());
        let optional =
            |operand: Option<usize>| operand.map_or(Some(0.0), |operand| self.float(operand, lane));
        let level = match call.level {
            image::Level::Zero | image::Level::Given => Level::Given(optional(at.level)?),
            image::Level::Gradients | image::Level::CoarseGradients => {
                let along =
                    |skipped| self.floats(at.gradients.clone().skip(skipped).take(axes), lane);
                Level::Gradients([along(0)?, along(axes)?])
            }
            image::Level::Implicit | image::Level::Biased => Level::of_quad(|corner| {
                let other =
                    Some(lane & !3 | corner).filter(|other| self.active >> other & 1 != 0)?;
                self.floats(at.coordinates.clone().take(axes), other)
            }),
        };
        let integer = |operand: Option<usize>| {
            operand.map_or(Some(0), |operand| self.lane.operand(operand)[0].get())
        };
        Some(Lookup {
            dimension,
            coordinates: self.floats(at.coordinates.clone(), lane)?,
            level,
            bias: optional(at.bias)?,
            least_level: optional(at.level.filter(|_| call.clamps))?,
            offsets: integer(at.offset)? as u32,
            reference: Some(optional(at.reference)?).filter(|_| call.compares),
            unnormalized: integer(at.unorm)? != 0,
        })
    }

    /// The coordinates and the level of an access without a sampler, if they are defined.
    fn whole_numbers(&self, at: &Arguments) -> Option<([u32; 4], u32)> {
        let number = |operand| Some(self.lane.operand(operand)[0].get()? as u32);
        let mut coordinates = [0; 4];
        for (value, operand) in coordinates.iter_mut().zip(at.coordinates.clone()) {
            *value = number(operand)?;
        }
        Some((coordinates, at.level.map_or(Some(0), number)?))
    }

    pub fn image(&mut self) -> Result<Scalars> {
        let (module, data) = (self.lane.image.module, &self.lane.frame.function[self.lane.inst]);
        let call = ImageIntrinsic::of(module, data)
            .ok_or_else(|| Fault::unsupported("this image intrinsic"))?;
        let (at, dimension) = (call.arguments(), Dimension::numbered(call.dimension as u32));
        let is_atomic = matches!(call.operation, Operation::Atomic(_));
        let atomic_bytes = if is_atomic { module.types.store_size(data.ty) as u32 } else { 0 };
        let texture = self.descriptor(at.resource, Purpose::Image { dimension, atomic_bytes })?;
        let sampler =
            at.sampler.map(|operand| self.descriptor(operand, Purpose::Sampler)).transpose()?;
        let texture = Texture::decode(&texture, self.generation)?;
        if call.operation != Operation::GetResInfo {
            texture.suits(dimension)?;
        }
        let (format, dmask) = (
            texture.image.format,
            at.dmask.map_or(0, |it| self.lane.operand(it)[0].bits as u64 & 15),
        );
        let channel = set_bits(dmask).next().unwrap_or(0);
        let texel = match (call.operation, sampler) {
            (Operation::Store | Operation::Atomic(_), _) => {
                let (coordinates, level) = self
                    .whole_numbers(&at)
                    .ok_or_else(|| Fault::undefined("the coordinates are undefined"))?;
                let address = texture.locate(dimension, coordinates, level);
                return match call.operation {
                    Operation::Atomic(atomic) => self.image_atomic(atomic, address, format),
                    _ => self.store_texel(address, format, dmask),
                };
            }
            (operation, Some(sampler)) => {
                let (sampler, lookup) = (
                    Sampler::decode(&sampler, self.generation)?,
                    self.lookup(call, &at, dimension),
                );
                lookup.map_or(Ok(UNDEFINED_TEXEL), |lookup| match operation {
                    Operation::Sample => lookup.sample(self.spaces.global, &texture, &sampler),
                    Operation::Gather => {
                        lookup.gather(self.spaces.global, &texture, &sampler, channel)
                    }
                    _ => Ok(lookup.level_of_detail(&texture, &sampler)),
                })?
            }
            (operation, None) => {
                self.whole_numbers(&at).map_or(Ok(UNDEFINED_TEXEL), |(coordinates, level)| {
                    match operation {
                        Operation::GetResInfo => Ok(texture.info(level)),
                        Operation::MsaaLoad => texture.four_samples(
                            self.spaces.global,
                            dimension,
                            coordinates,
                            channel,
                        ),
                        _ => texture.element.load(
                            self.spaces.global,
                            texture.locate(dimension, coordinates, level),
                        ),
                    }
                })?
            }
        };
        let gives_four =
            matches!(call.operation, Operation::Gather | Operation::MsaaLoad) && dmask != 0;
        self.loaded(
            set_bits(if gives_four { 15 } else { dmask }).map(|channel| texel[channel]),
            format,
        )
    }

    fn image_atomic(
        &mut self,
        atomic: Atomic,
        address: Option<u64>,
        format: TexelFormat,
    ) -> Result<Scalars> {
        let layout = self.lane.image.layout(self.lane.ty())?;
        let Some(address) = address.map(Address) else {
            return Ok(smallvec![Scalar::default(); layout.leaves.len()]);
        };
        if layout.bytes != format.bytes() as usize {
            return Err(Fault::undefined(format!(
                "an atomic of {} bytes on the format `{format}`",
                layout.bytes
            )));
        }
        self.item.accessor.atomic = true;
        match modification(atomic) {
            Some(op) => self.modify(address, op, 0),
            None => self.exchange(address, 1, 0),
        }
    }
}
