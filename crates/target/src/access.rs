//! What a memory access carries from the DAG down to machine IR.

/// Which memory an address points into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AddressSpace {
    /// Global, LDS or scratch memory, told apart at run time.
    #[default]
    Flat,
    Global,
    Lds,
    Scratch,
}

impl AddressSpace {
    pub fn overlaps(self, other: Self) -> bool {
        self == other || self == Self::Flat || other == Self::Flat
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Ordering {
    #[default]
    NotAtomic,
    Monotonic,
    Acquire,
    Release,
    AcquireRelease,
    SequentiallyConsistent,
    /// Of a compare-and-swap that releases nothing when it succeeds.
    ConsistentOnFailure,
}

impl Ordering {
    pub fn acquires(self) -> bool {
        self >= Self::Acquire && self != Self::Release
    }

    pub fn releases(self) -> bool {
        self >= Self::Release
    }
}

/// The work-items that an atomic operation or fence synchronises with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scope {
    SingleThread,
    Wavefront,
    Workgroup,
    Agent,
    #[default]
    System,
}

/// Accesses of two different known classes never touch the same byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AliasClass(pub u16);

impl AliasClass {
    pub const UNKNOWN: Self = Self(0);

    pub fn overlaps(self, other: Self) -> bool {
        self == other || self == Self::UNKNOWN || other == Self::UNKNOWN
    }
}

/// A load, store, atomic operation or fence. A fence's `space` is the memory that it orders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Access {
    pub space: AddressSpace,
    pub class: AliasClass,
    /// Zero where the size is not known.
    pub bytes: u8,
    pub align_log2: u8,
    pub ordering: Ordering,
    pub scope: Scope,
    /// The ordering covers `space` alone (the `one-as` scopes).
    pub one_space: bool,
    pub volatile: bool,
    pub nontemporal: bool,
    /// Nothing writes this memory while the kernel runs.
    pub invariant: bool,
    /// With the space of LDS: it goes to the global data share instead.
    pub in_gds: bool,
    /// A load into LDS and an access to LDS need no wait between them if either has this.
    pub unawaited: bool,
}

impl Access {
    /// Neither volatile nor atomic: it may be merged, widened, dropped or reordered.
    pub fn is_simple(&self) -> bool {
        !self.volatile && self.ordering == Ordering::NotAtomic
    }

    pub fn may_alias(&self, other: &Self) -> bool {
        !self.invariant
            && !other.invariant
            && self.space.overlaps(other.space)
            && self.class.overlaps(other.class)
    }
}

/// What differs from the default, as in `global 4 align 4 class 2 invariant`.
impl std::fmt::Display for Access {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let lower = |name: &dyn std::fmt::Debug| format!("{name:?}").to_lowercase();
        write!(f, "{} {} align {}", lower(&self.space), self.bytes, 1u64 << self.align_log2)?;
        if self.class != AliasClass::UNKNOWN {
            write!(f, " class {}", self.class.0)?;
        }
        if self.ordering != Ordering::NotAtomic {
            write!(f, " {} {}", lower(&self.ordering), lower(&self.scope))?;
        }
        let switches = [
            (self.one_space, " one_space"),
            (self.volatile, " volatile"),
            (self.nontemporal, " nontemporal"),
            (self.invariant, " invariant"),
            (self.in_gds, " gds"),
            (self.unawaited, " unawaited"),
        ];
        switches.iter().filter(|switch| switch.0).try_for_each(|switch| f.write_str(switch.1))
    }
}
