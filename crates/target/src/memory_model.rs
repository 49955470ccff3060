//! The cache bits, waits, write-backs and invalidations that give an access its ordering.

use crate::access::{Access, AddressSpace, Ordering, Scope};
use crate::wait::{Counter, Wait};
use crate::{Cache, Isa, Opcode, Subtarget, op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Load,
    Store,
    /// A read-modify-write, with or without a result.
    Update {
        returns: bool,
    },
    Fence,
}

/// A cache instruction and its policy.
pub type CacheOperation = (Opcode, Cache);

/// What goes on one side of an access, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Steps {
    pub write_back: Option<CacheOperation>,
    pub wait: Wait,
    pub invalidate: &'static [CacheOperation],
}

impl Steps {
    pub const NONE: Self = Self { write_back: None, wait: Wait::NONE, invalidate: &[] };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sequence {
    pub before: Steps,
    pub cache: Cache,
    pub after: Steps,
}

/// One generation's caches. The arrays are by scope: work-group, agent, system.
struct Model {
    atomic_load: [Cache; 3],
    atomic_store: [Cache; 3],
    update: [Cache; 3],
    write_back: [Option<CacheOperation>; 3],
    invalidate: [&'static [CacheOperation]; 3],
    /// For a load and for a store.
    volatile: [Cache; 2],
    nontemporal: [Cache; 2],
}

const NONE: Cache = Cache::NONE;
const GLC: Cache = Cache::GLC;
const fn both(a: Cache, b: Cache) -> Cache {
    Cache(a.0 | b.0)
}
const GLC_SLC: Cache = both(GLC, Cache::SLC);
const GLC_DLC: Cache = both(GLC, Cache::DLC);
const SC0_SC1: Cache = both(Cache::SC0, Cache::SC1);

const L1: CacheOperation = (op::BUFFER_WBINVL1_VOL, NONE);
const GCN: Model = Model {
    atomic_load: [NONE, GLC, GLC],
    atomic_store: [NONE; 3],
    update: [NONE; 3],
    write_back: [None; 3],
    invalidate: [&[], &[L1], &[L1]],
    volatile: [GLC, NONE],
    nontemporal: [GLC_SLC; 2],
};

const WHOLE_L1: CacheOperation = (op::BUFFER_WBINVL1, NONE);
const FIRST_GCN: Model = Model { invalidate: [&[], &[WHOLE_L1], &[WHOLE_L1]], ..GCN };

const CDNA2: Model = Model {
    write_back: [None, None, Some((op::BUFFER_WBL2, NONE))],
    invalidate: [&[], &[L1], &[(op::BUFFER_INVL2, NONE), L1]],
    ..GCN
};

const CDNA3: Model = Model {
    atomic_load: [Cache::SC0, Cache::SC1, SC0_SC1],
    atomic_store: [Cache::SC0, Cache::SC1, SC0_SC1],
    update: [NONE, NONE, Cache::SC1],
    write_back: [None, Some((op::BUFFER_WBL2, Cache::SC1)), Some((op::BUFFER_WBL2, SC0_SC1))],
    invalidate: [&[], &[(op::BUFFER_INV, Cache::SC1)], &[(op::BUFFER_INV, SC0_SC1)]],
    volatile: [SC0_SC1; 2],
    nontemporal: [Cache::NT; 2],
};

const SPLIT_CDNA2: Model = Model {
    atomic_load: [GLC; 3],
    invalidate: [&[L1], CDNA2.invalidate[1], CDNA2.invalidate[2]],
    ..CDNA2
};

const SPLIT_CDNA3: Model = Model {
    invalidate: [&[(op::BUFFER_INV, Cache::SC0)], CDNA3.invalidate[1], CDNA3.invalidate[2]],
    ..CDNA3
};

const GL0: CacheOperation = (op::BUFFER_GL0_INV, NONE);
const GL1: CacheOperation = (op::BUFFER_GL1_INV, NONE);
const RDNA2: Model = Model {
    atomic_load: [GLC, GLC_DLC, GLC_DLC],
    invalidate: [&[GL0], &[GL1, GL0], &[GL1, GL0]],
    volatile: [GLC_DLC, NONE],
    nontemporal: [Cache::SLC, GLC_SLC],
    ..GCN
};

const RDNA3: Model = Model {
    atomic_load: [GLC; 3],
    volatile: [GLC_DLC, Cache::DLC],
    nontemporal: [both(Cache::SLC, Cache::DLC), both(GLC_SLC, Cache::DLC)],
    ..RDNA2
};

const SCOPES: [Cache; 3] = [Cache::hinted(0, 1), Cache::hinted(0, 2), Cache::hinted(0, 3)];
const RDNA4: Model = Model {
    atomic_load: SCOPES,
    atomic_store: SCOPES,
    update: SCOPES,
    write_back: [None, None, Some((op::GLOBAL_WB, SCOPES[2]))],
    invalidate: [
        &[(op::GLOBAL_INV, SCOPES[0])],
        &[(op::GLOBAL_INV, SCOPES[1])],
        &[(op::GLOBAL_INV, SCOPES[2])],
    ],
    volatile: [SCOPES[2]; 2],
    nontemporal: [Cache::hinted(1, 0); 2],
};

impl Subtarget {
    fn model(&self) -> &'static Model {
        match self.isa() {
            Isa::Gfx6 => &FIRST_GCN,
            Isa::Gfx7 | Isa::Gfx8 | Isa::Gfx810 => &GCN,
            Isa::Gfx9 | Isa::Gfx900 | Isa::Gfx904 | Isa::Gfx906 | Isa::Gfx908 => &GCN,
            Isa::Gfx90a if self.splits_groups() => &SPLIT_CDNA2,
            Isa::Gfx90a => &CDNA2,
            Isa::Gfx94 | Isa::Gfx942 | Isa::Gfx950 if self.splits_groups() => &SPLIT_CDNA3,
            Isa::Gfx94 | Isa::Gfx942 | Isa::Gfx950 => &CDNA3,
            Isa::Gfx10 | Isa::Gfx1011 | Isa::Gfx1013 | Isa::Gfx103 => &RDNA2,
            Isa::Gfx11 | Isa::Gfx115 => &RDNA3,
            Isa::Gfx12 => &RDNA4,
        }
    }

    /// What a vector memory or LDS instruction, or a fence, needs to behave as `access` says.
    pub fn memory_sequence(&self, operation: Operation, access: &Access) -> Sequence {
        let mut sequence = Sequence { before: Steps::NONE, cache: NONE, after: Steps::NONE };
        let is_plain = access.ordering == Ordering::NotAtomic;
        match (operation, access.space) {
            _ if !is_plain => self.order(operation, access, &mut sequence),
            (Operation::Update { .. } | Operation::Fence, _) | (_, AddressSpace::Lds) => {}
            _ => {
                let is_store = operation == Operation::Store;
                if access.nontemporal && (!access.volatile || self.has_temporal_hints()) {
                    sequence.cache = self.model().nontemporal[usize::from(is_store)];
                }
                if access.volatile {
                    sequence.cache = sequence.cache | self.model().volatile[usize::from(is_store)];
                    self.drain(
                        &mut sequence.after,
                        &[if is_store { Counter::Store } else { Counter::Load }],
                    );
                }
            }
        }
        sequence
    }

    /// What a store that is not atomic, and has the policy `cache`, must wait for.
    pub fn wait_before_store(&self, cache: Cache) -> Wait {
        let mut steps = Steps::NONE;
        if self.system_stores_overtake() && cache.scope() == SCOPES[2].scope() {
            self.drain(&mut steps, &[Counter::Load, Counter::Store, Counter::Scalar]);
        }
        steps.wait
    }

    fn drain(&self, steps: &mut Steps, counters: &[Counter]) {
        counters.iter().for_each(|counter| steps.wait.require(counter.on(self), 0));
    }

    fn order(&self, operation: Operation, access: &Access, sequence: &mut Sequence) {
        let Access { space, ordering, one_space, .. } = *access;
        let is_fence = operation == Operation::Fence;
        let level = match (access.scope, space) {
            (Scope::SingleThread | Scope::Wavefront, _) | (_, AddressSpace::Scratch) => return,
            (_, AddressSpace::Lds) | (Scope::Workgroup, _) => 0,
            (Scope::Agent, _) => 1,
            (Scope::System, _) => 2,
        };
        let model = self.model();
        let (is_global, is_lds) =
            (space.overlaps(AddressSpace::Global), space.overlaps(AddressSpace::Lds));
        let orders_global = is_global || !one_space && !is_fence;
        // Every wave sees LDS accesses in one order, so they need a wait only against other memory.
        let orders_lds = !one_space && (is_lds || !is_fence);
        // A work-group on one compute unit of RDNA shares its first cache.
        let shares_cache = level == 0 && self.has_group_processors() && self.cumode();
        let awaits_memory = level > 0
            || self.splits_groups()
            || !self.has_coherent_groups() && (!shares_cache || ordering.releases());

        if is_global && !shares_cache {
            sequence.cache = match operation {
                Operation::Load => model.atomic_load[level],
                Operation::Store => model.atomic_store[level],
                Operation::Update { .. } => model.update[level],
                Operation::Fence => NONE,
            };
        }
        if ordering.releases() || is_fence && ordering.acquires() {
            if orders_global && ordering.releases() && operation != Operation::Load {
                sequence.before.write_back = model.write_back[level];
            }
            if orders_global && awaits_memory {
                self.drain(&mut sequence.before, &[Counter::Load, Counter::Store]);
            }
            if orders_lds {
                self.drain(&mut sequence.before, &[Counter::Lds]);
            }
        }
        if ordering.acquires() && operation != Operation::Store {
            let is_silent = operation == Operation::Update { returns: false };
            let is_seen_at_once = shares_cache && ordering == Ordering::ConsistentOnFailure;
            if !is_fence && is_global && awaits_memory && !is_seen_at_once {
                self.drain(
                    &mut sequence.after,
                    &[if is_silent { Counter::Store } else { Counter::Load }],
                );
            }
            if !is_fence && is_lds && orders_lds && !self.splits_groups() {
                self.drain(&mut sequence.after, &[Counter::Lds]);
            }
            if orders_global && !shares_cache {
                sequence.after.invalidate = model.invalidate[level];
            }
        }
    }
}
