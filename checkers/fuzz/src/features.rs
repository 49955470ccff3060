//! The switches of the program generator.

bitflags::bitflags! {
    /// What a random program may use beyond `i1`, `i32` and global memory. Each seed takes a random
    /// subset of the features that are on.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u64 {
        /// `i8` and `i16`.
        const NARROW = 1;
        const I64 = 1 << 1;
        /// Integers whose width is no power of two.
        const ODD = 1 << 2;
        const I128 = 1 << 3;
        const HALF = 1 << 4;
        const BFLOAT = 1 << 5;
        const FLOAT = 1 << 6;
        const DOUBLE = 1 << 7;
        const VECTORS = 1 << 8;
        const DIVISION = 1 << 9;
        const FREM = 1 << 10;
        /// Conversions and `fma` that come out wrong if they round twice.
        const ROUNDING = 1 << 11;
        /// The arithmetic intrinsics of `llvm.amdgcn`.
        const HARDWARE = 1 << 12;
        const BRANCHES = 1 << 13;
        const LOOPS = 1 << 14;
        /// Arbitrary graphs: several exits and latches, `switch`, early returns.
        const UNSTRUCTURED = 1 << 15;
        const IRREDUCIBLE = 1 << 16;
        const PRIVATE = 1 << 17;
        const LDS = 1 << 18;
        const FLAT = 1 << 19;
        const TABLES = 1 << 20;
        const UNALIGNED = 1 << 21;
        const ATOMICS = 1 << 22;
        const MEMCPY = 1 << 23;
        const BUFFERS = 1 << 24;
        const AGGREGATES = 1 << 25;
        const CROSS_LANE = 1 << 26;
        const WHOLE_WAVE = 1 << 27;
        const CALLS = 1 << 28;
        const PRESSURE = 1 << 29;
        /// Fast-math flags, on arithmetic that is exact however it is rearranged.
        const FAST_MATH = 1 << 30;
        /// Operands and results that are parts or other views of a register.
        const BITCASTS = 1 << 31;
        /// A value with a flag or range that may not hold, beside the same value without.
        const TWINS = 1 << 32;
        const FREEZE = 1 << 33;
        /// Pointers outside their object, indices that wrap, and ordered comparisons.
        const POINTERS = 1 << 34;
        /// `no-nans-fp-math` and its like, and denormal modes, for each function.
        const FLOAT_ATTRIBUTES = 1 << 35;
        /// Fast-math flags that `llvm.arithmetic.fence`, or an operand without them, makes void.
        const FENCES = 1 << 36;
        /// Arithmetic between changes of the rounding mode by `s.setreg`.
        const ROUNDING_MODES = 1 << 37;
        /// `sin`, `exp` and their like, against coarse bounds.
        const APPROXIMATE = 1 << 38;
        /// `fptoui` of a negative number to a narrow integer.
        const WRAPPING = 1 << 39;
        const BUFFER_ATOMICS = 1 << 40;
        const ASSEMBLY = 1 << 41;
        /// `tail` and `musttail` calls, and recursion.
        const TAIL_CALLS = 1 << 42;
        /// Several kernels, which share functions and LDS.
        const KERNELS = 1 << 43;
        /// Endless loops, traps and `unreachable`, on paths that are never taken.
        const DEAD_ENDS = 1 << 44;
        /// Chains of `uadd.with.overflow` or `usub.with.overflow`.
        const CARRIES = 1 << 45;
        /// Long vectors with run-time indices.
        const INDEXING = 1 << 46;
        /// `!tbaa`, `!alias.scope` and `!noalias`.
        const ALIASING = 1 << 47;
        const FAT_POINTERS = 1 << 48;
        /// `alloca` of run-time size, and slots with lifetimes.
        const STACK = 1 << 49;
        const VARIADICS = 1 << 50;
        /// Masked loads and stores, gathers and scatters.
        const MASKED = 1 << 51;
        /// Only pixel shaders have this and those below.
        const KILLS = 1 << 52;
        const DEMOTES = 1 << 53;
        /// Differences within a quad, and the intrinsics of whole-quad mode.
        const DERIVATIVES = 1 << 54;
        const IMAGES = 1 << 55;
        const INTERPOLATION = 1 << 56;
        /// The shader returns its results in registers, and does not export them.
        const EPILOGUE = 1 << 57;
        /// Exports before the end of the shader.
        const EARLY_EXPORTS = 1 << 58;
    }
}

impl Features {
    /// Pixel shaders have none of these.
    pub(crate) const EXPANDED: Self =
        Self::FAT_POINTERS.union(Self::STACK).union(Self::VARIADICS).union(Self::MASKED);
    pub(crate) const OF_KERNELS: Self = Self::from_bits_truncate(Self::KILLS.bits() - 1);

    /// Without what the processor cannot do.
    pub(crate) fn within_reach(mut self, subtarget: &wavec_target::Subtarget) -> Self {
        if !subtarget.has_flat_addresses() {
            self -= Self::FLAT | Self::VARIADICS;
        }

        self
    }

    pub fn names() -> impl Iterator<Item = String> {
        Self::all().iter_names().map(|(name, _)| name.to_lowercase().replace('_', "-"))
    }

    /// Reads a list such as `i64,loops` or `all,-calls`.
    pub fn parse(list: &str) -> Result<Self, String> {
        list.split(',').filter(|word| !word.is_empty()).try_fold(Self::empty(), |features, word| {
            let name = word.trim_start_matches('-');
            let named = if name == "all" {
                Some(Self::all())
            } else {
                Self::from_name(&name.to_uppercase().replace('-', "_"))
            };
            let named = named.ok_or_else(|| {
                format!(
                    "unknown feature `{name}`; there are {}",
                    Self::names().collect::<Vec<_>>().join(", ")
                )
            })?;
            Ok(if word.starts_with('-') { features - named } else { features | named })
        })
    }
}
