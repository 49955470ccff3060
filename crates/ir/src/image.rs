//! The grammar of the image intrinsics' names, and the arguments that follow from a name.
//!
//! ```text
//! amdgcn.image.  load[.mip] | store[.mip] | msaa.load[.x] | getresinfo | getlod | atomic.NAME
//!              | (sample | gather4) [.c] [.b | .d | .cd | .l | .lz] [.cl] [.o]
//!              .DIMENSION [.nortn] TYPES
//! ```

use std::ops::Range;

use crate::intrinsic::is_type_suffix;
use crate::{InstData, Intrinsic, Module, Type, Value};

keywords! {
    /// In the order of the hardware's numbers.
    Dimension {
        D1 = "1d",
        D2 = "2d",
        D3 = "3d",
        Cube = "cube",
        D1Array = "1darray",
        D2Array = "2darray",
        D2Msaa = "2dmsaa",
        D2MsaaArray = "2darraymsaa",
    }
}

impl Dimension {
    /// With the layer, face and sample.
    pub fn coordinates(self) -> usize {
        [1, 2, 3, 3, 2, 3, 3, 4][self as usize]
    }

    /// How many gradients there are along each direction of the screen.
    pub fn gradients(self) -> usize {
        [1, 2, 3, 2, 1, 2, 2, 2][self as usize]
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, Self::D2Msaa | Self::D2MsaaArray)
    }
}

keywords! {
    Atomic {
        Swap = "swap",
        CompareSwap = "cmpswap",
        Add = "add",
        Sub = "sub",
        SMin = "smin",
        UMin = "umin",
        SMax = "smax",
        UMax = "umax",
        And = "and",
        Or = "or",
        Xor = "xor",
        Increment = "inc",
        Decrement = "dec",
        FMin = "fmin",
        FMax = "fmax",
        FAdd = "add.flt",
        FMinNumber = "min.flt",
        FMaxNumber = "max.flt",
        AddHalves = "pk.add.f16",
        AddBfloats = "pk.add.bf16",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Load,
    Store,
    /// One channel of four samples.
    MsaaLoad,
    /// gfx10's form, with a result for each bit of `dmask`.
    MsaaLoadX,
    Atomic(Atomic),
    Sample,
    /// One channel of the four texels around a point.
    Gather,
    GetLod,
    GetResInfo,
}

/// What chooses the level of detail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// It is the first: `lz`, and what takes no sampler and no `mip`.
    Zero,
    /// An argument: `l`, `mip`, and that of `getresinfo`.
    Given,
    /// The differences between the coordinates of a quad's lanes.
    Implicit,
    /// The same plus a bias: `b`.
    Biased,
    /// Gradients that are arguments: `d`.
    Gradients,
    /// The same, of which the hardware takes one set for each quad: `cd`.
    CoarseGradients,
}

/// What the name of an image intrinsic says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageIntrinsic {
    pub operation: Operation,
    pub dimension: Dimension,
    pub level: Level,
    /// `c`: texels are compared with a reference value.
    pub compares: bool,
    /// `cl`: an argument limits the level from below.
    pub clamps: bool,
    /// `o`: an argument holds offsets in texels, six bits in each byte.
    pub has_offset: bool,
    /// `nortn`: a sample without a result.
    pub drops_result: bool,
}

/// Which argument is which. They are in this order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arguments {
    /// What a store writes, or an atomic's operand and then the value that it compares with.
    pub data: Range<usize>,
    /// A constant. Atomics have none.
    pub dmask: Option<usize>,
    pub offset: Option<usize>,
    pub bias: Option<usize>,
    pub reference: Option<usize>,
    /// Those along x, and then those along y.
    pub gradients: Range<usize>,
    pub coordinates: Range<usize>,
    /// The level, or its limit.
    pub level: Option<usize>,
    pub resource: usize,
    pub sampler: Option<usize>,
    /// A constant: the coordinates count texels.
    pub unorm: Option<usize>,
    /// A constant: bit 0 is `tfe`, and bit 1 `lwe`.
    pub status: usize,
    /// A constant, and the last.
    pub cache_policy: usize,
}

impl ImageIntrinsic {
    /// Reads a name without its `llvm.`, such as `amdgcn.image.sample.c.lz.2d.f32.f32`.
    pub fn parse(name: &str) -> Option<Self> {
        let words: Vec<_> = name.strip_prefix("amdgcn.image.")?.split('.').collect();
        let dimension = |word: &str| Dimension::from_keyword(word.as_bytes());
        let (before, rest) = words.split_at(words.iter().position(|it| dimension(it).is_some())?);
        let drops_result = rest.get(1) == Some(&"nortn");
        rest[1 + usize::from(drops_result)..].iter().all(|it| is_type_suffix(it)).then_some(())?;

        let (operation, level, mut options) = match *before {
            ["load"] => (Operation::Load, Level::Zero, &[][..]),
            ["load", "mip"] => (Operation::Load, Level::Given, &[][..]),
            ["store"] => (Operation::Store, Level::Zero, &[][..]),
            ["store", "mip"] => (Operation::Store, Level::Given, &[][..]),
            ["msaa", "load"] => (Operation::MsaaLoad, Level::Zero, &[][..]),
            ["msaa", "load", "x"] => (Operation::MsaaLoadX, Level::Zero, &[][..]),
            ["getresinfo"] => (Operation::GetResInfo, Level::Given, &[][..]),
            ["getlod"] => (Operation::GetLod, Level::Implicit, &[][..]),
            ["atomic", ref name @ ..] => {
                let atomic = Atomic::from_keyword(name.join(".").as_bytes())?;
                (Operation::Atomic(atomic), Level::Zero, &[][..])
            }
            ["sample", ref options @ ..] => (Operation::Sample, Level::Implicit, options),
            ["gather4", ref options @ ..] => (Operation::Gather, Level::Implicit, options),
            _ => return None,
        };
        let mut has = |word| {
            options.split_first().filter(|it| *it.0 == word).map(|it| options = it.1).is_some()
        };
        let compares = has("c");
        let named = [
            ("b", Level::Biased),
            ("d", Level::Gradients),
            ("cd", Level::CoarseGradients),
            ("l", Level::Given),
            ("lz", Level::Zero),
        ];
        let level = named.into_iter().find(|it| has(it.0)).map_or(level, |it| it.1);
        let (clamps, has_offset) = (has("cl"), has("o"));
        let dimension = dimension(rest[0])?;
        let this = Self { operation, dimension, level, compares, clamps, has_offset, drops_result };
        (options.is_empty() && this.exists()).then_some(this)
    }

    /// The description of a call, if it is one of an image intrinsic.
    pub fn of(module: &Module, call: &InstData) -> Option<Self> {
        Self::parse(module.intrinsic_name(call))
    }

    fn exists(self) -> bool {
        let is_fixed = matches!(self.level, Level::Zero | Level::Given);
        let fits_dimension = match self.operation {
            Operation::MsaaLoad | Operation::MsaaLoadX => self.dimension.is_multisampled(),
            Operation::GetResInfo => true,
            Operation::Gather if self.has_gradients() => false,
            _ => {
                !self.dimension.is_multisampled()
                    || self.level == Level::Zero && !self.has_sampler()
            }
        };
        fits_dimension
            && !(self.clamps && is_fixed)
            && (!self.drops_result || self.operation == Operation::Sample)
    }

    pub fn intrinsic(self) -> Intrinsic {
        match self.operation {
            Operation::Load => Intrinsic::ImageLoad,
            Operation::Store => Intrinsic::ImageStore,
            Operation::MsaaLoad | Operation::MsaaLoadX => Intrinsic::ImageMsaaLoad,
            Operation::Atomic(_) => Intrinsic::ImageAtomic,
            Operation::Sample if self.drops_result => Intrinsic::ImageSampleNoReturn,
            Operation::Sample => Intrinsic::ImageSample,
            Operation::Gather => Intrinsic::ImageGather,
            Operation::GetLod => Intrinsic::ImageGetLod,
            Operation::GetResInfo => Intrinsic::ImageGetResInfo,
        }
    }

    pub fn has_sampler(self) -> bool {
        matches!(self.operation, Operation::Sample | Operation::Gather | Operation::GetLod)
    }

    pub fn has_gradients(self) -> bool {
        matches!(self.level, Level::Gradients | Level::CoarseGradients)
    }

    /// Whether it reads the coordinates of the other lanes of its quad.
    pub fn takes_derivatives(self) -> bool {
        matches!(self.level, Level::Implicit | Level::Biased)
    }

    pub fn arguments(self) -> Arguments {
        let mut next = 0;
        let mut take = |count: usize| {
            next += count;
            next - count..next
        };
        let data = take(match self.operation {
            Operation::Atomic(Atomic::CompareSwap) => 2,
            Operation::Atomic(_) | Operation::Store => 1,
            _ => 0,
        });
        let has_coordinates = self.operation != Operation::GetResInfo;
        Arguments {
            data,
            dmask: take((!matches!(self.operation, Operation::Atomic(_))).into()).next(),
            offset: take(self.has_offset.into()).next(),
            bias: take((self.level == Level::Biased).into()).next(),
            reference: take(self.compares.into()).next(),
            gradients: take(usize::from(self.has_gradients()) * 2 * self.dimension.gradients()),
            coordinates: take(usize::from(has_coordinates) * self.dimension.coordinates()),
            level: take((self.level == Level::Given || self.clamps).into()).next(),
            resource: take(1).start,
            sampler: take(self.has_sampler().into()).next(),
            unorm: take(self.has_sampler().into()).next(),
            status: take(1).start,
            cache_policy: take(1).start,
        }
    }

    /// Whether a call has the arguments that the name calls for.
    pub(crate) fn accepts(self, module: &Module, args: &[Value], types: &[Type]) -> bool {
        let at = self.arguments();
        if args.len() != at.cache_policy + 1 {
            return false;
        }
        let scalars =
            if self.has_sampler() { [Type::F16, Type::F32] } else { [Type::I16, Type::I32] };
        let are_alike = |range: Range<usize>| {
            types[range.clone()].iter().all(|ty| scalars.contains(ty) && *ty == types[range.start])
        };
        let has_bits = |index: usize, bits| module.types.bits(types[index]) == bits;
        let mut constants =
            [at.dmask, at.unorm, Some(at.status), Some(at.cache_policy)].into_iter().flatten();
        constants.all(|index| module.const_u64(args[index]).is_some())
            && types[at.data].windows(2).all(|pair| pair[0] == pair[1])
            && at.offset.is_none_or(|index| types[index] == Type::I32)
            && at.bias.is_none_or(|index| are_alike(index..index + 1))
            && at.reference.is_none_or(|index| types[index] == Type::F32)
            && are_alike(at.gradients)
            && are_alike(at.coordinates.start..at.resource)
            && (has_bits(at.resource, 256) || has_bits(at.resource, 128))
            && at.sampler.is_none_or(|index| has_bits(index, 128))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_the_places_of_its_arguments() {
        let name = "amdgcn.image.sample.c.d.cl.o.2darray.v4f32.f16.f32.v8i32.v4i32";
        let at = ImageIntrinsic::parse(name).unwrap().arguments();
        assert_eq!((at.dmask, at.offset, at.bias, at.reference), (Some(0), Some(1), None, Some(2)));
        assert_eq!((at.gradients, at.coordinates, at.level), (3..7, 7..10, Some(10)));
        assert_eq!((at.resource, at.sampler, at.cache_policy), (11, Some(12), 15));

        let at =
            ImageIntrinsic::parse("amdgcn.image.atomic.cmpswap.1d.i32.i32").unwrap().arguments();
        assert_eq!((at.data, at.dmask, at.coordinates, at.resource), (0..2, None, 2..3, 3));
    }

    #[test]
    fn names_outside_the_grammar_are_unknown() {
        for name in [
            "sample.lz.cl.2d",
            "gather4.d.2d",
            "sample.2dmsaa",
            "load.o.2d",
            "load.2d.nortn",
            "bvh.intersect.ray",
        ] {
            assert_eq!(Intrinsic::from_name(&format!("amdgcn.image.{name}")), Intrinsic::Unknown);
        }
    }
}
