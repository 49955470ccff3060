//! Which loads of global memory no write can have preceded.

use super::class;
use crate::analysis::{BlockOrder, Flow, underlying_object};
use crate::{AddrSpace, Function, Intrinsic, Module, Op, Scope};
use rustc_hash::FxHashMap;
use wavec_target::access::AliasClass;

/// Code does this to see what others have written.
fn invalidates_cache(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, SDcacheInv | SDcacheInvVol | BufferWbinvl1 | BufferWbinvl1Vol)
}

/// Where global memory is first written, in instructions counted in block order. A write in a loop
/// counts from the start of the outermost loop.
#[derive(Default)]
pub struct FirstWrites {
    first: FxHashMap<AliasClass, u32>,
    first_of_any: Option<u32>,
    /// After this, other waves' writes may show, wherever they are in the code.
    first_synchronisation: Option<u32>,
}

impl FirstWrites {
    pub fn new(module: &Module, function: &Function, flow: &Flow, order: &BlockOrder) -> Self {
        let mut writes = Self::default();
        if !function.is_entry_point() {
            writes.note(AliasClass::UNKNOWN, 0);
            return writes;
        }
        let (mut position, mut since) = (0, 0);
        for &block in order.blocks() {
            let in_loop = flow.loops.depth(block) > 0;
            for &inst in function.insts(block) {
                position += 1;
                since = if in_loop { since } else { position };
                let (op, operands) = (function[inst].op, function.operands(inst));
                let access = op.mem_access().unwrap_or_default();
                let acquires = access.ordering.acquires()
                    || matches!(op, Op::CmpXchg(_, on_failure) if on_failure.acquires());
                let is_barrier =
                    matches!(op, Op::Intrinsic(it) if it.has_side_effects() && it.is_convergent());
                if acquires || is_barrier {
                    writes.first_synchronisation.get_or_insert(since);
                }
                let pointers = match op {
                    _ if acquires && access.scope > Scope::Workgroup => None,
                    Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) => Some(&operands[..1]),
                    Op::Intrinsic(intrinsic) if invalidates_cache(intrinsic) => None,
                    Op::Intrinsic(intrinsic) if intrinsic.writes_memory() => {
                        // A resource that is a plain vector may point anywhere.
                        let signature = intrinsic.signature().as_bytes()[2..].iter();
                        let is_untraceable = signature.zip(operands).any(|(&letter, &it)| {
                            letter == b'q' && module.value_type(function, it).addr_space().is_none()
                        });
                        (!is_untraceable && !intrinsic.is_image()).then_some(operands)
                    }
                    Op::Call(_) | Op::InlineAsm(_) => None,
                    _ => continue,
                };
                let Some(pointers) = pointers else {
                    writes.note(AliasClass::UNKNOWN, since);
                    continue;
                };
                for &pointer in pointers {
                    let space = module.value_type(function, pointer).addr_space();
                    if space.is_some_and(|space| {
                        !matches!(space, AddrSpace::LOCAL | AddrSpace::PRIVATE)
                    }) {
                        writes.note(
                            class(module, function, underlying_object(module, function, pointer)),
                            since,
                        );
                    }
                }
            }
        }
        writes
    }

    fn note(&mut self, class: AliasClass, position: u32) {
        self.first.entry(class).or_insert(position);
        self.first_of_any.get_or_insert(position);
    }

    fn first_to(&self, class: AliasClass) -> Option<u32> {
        match class {
            AliasClass::UNKNOWN => self.first_of_any,
            _ => [class, AliasClass::UNKNOWN]
                .iter()
                .filter_map(|it| self.first.get(it).copied())
                .min(),
        }
    }

    pub fn never_reach(&self, class: AliasClass) -> bool {
        self.first_to(class).is_none()
    }

    pub fn all_follow(&self, class: AliasClass, position: u32) -> bool {
        let earliest = self
            .first_to(class)
            .map(|first| first.min(self.first_synchronisation.unwrap_or(first)));
        earliest.is_none_or(|earliest| position < earliest)
    }
}
