//! Spends what aliasing metadata says, while the instructions still stand where it was said of them.
//!
//! A load that no store of the kernel can reach becomes invariant. Another goes up past the stores
//! of its block that it does not overlap, where it can merge and be issued with its neighbours.

use smallvec::SmallVec;
use wavec_ir::analysis::alias::{Location, Tag, is_opaque};
use wavec_ir::*;
use wavec_prepare::edit::is_speculatable;

const MOST_KINDS_OF_STORE: usize = 64;
const MOST_PASSED_STORES: usize = 32;
/// The scheduler cannot move these loads down again, so what they hold at once is bounded.
const MOST_RAISED_BYTES: u64 = 128;
const LONGEST_ADDRESS: usize = 12;

pub fn run(module: &mut Module, id: FuncId) {
    if module[id].is_kernel() {
        mark_invariant(module, id);
    }
    let mut raiser = Raiser { is_held: vec![false; module[id].inst_count()], ..Raiser::default() };
    for block in module[id].blocks() {
        module[id].insts(block).iter().for_each(|&inst| raiser.visit(module, &module[id], inst));
        raiser.release();
        module[id].take_insts(block);
        raiser.settled.drain(..).for_each(|inst| module[id].append(block, inst));
    }
}

/// Whether an instruction that is no plain store leaves global memory as it was.
fn spares_global_memory(module: &Module, function: &Function, inst: Inst) -> bool {
    use Intrinsic::*;
    match function[inst].op {
        Op::Intrinsic(SBarrier | WaveBarrier | LifetimeStart | LifetimeEnd | Assume) => true,
        Op::Fence(access) => access.scope <= Scope::Workgroup,
        Op::AtomicRmw(_, access) | Op::CmpXchg(access, _) => {
            module.value_type(function, function.operands(inst)[0]).addr_space()
                == Some(AddrSpace::LOCAL)
                && access.scope <= Scope::Workgroup
        }
        op => !is_opaque(op),
    }
}

fn mark_invariant(module: &mut Module, id: FuncId) {
    let function = &module[id];
    let (mut stores, mut loads) = (Vec::<(Location, Tag)>::new(), Vec::new());
    // Memory may be used again for another type, so types say nothing where the pointer is the same.
    let mut stored_through = rustc_hash::FxHashSet::default();
    for inst in function.all_insts() {
        let Some(place) = Location::of(module, function, inst) else {
            if spares_global_memory(module, function, inst) {
                continue;
            }
            return;
        };
        let (tag, pointer) = (Tag::of(function, inst), function.operands(inst)[0]);
        if matches!(function[inst].op, Op::Load(_)) {
            let is_global = module.value_type(function, pointer) == Type::GLOBAL_PTR;
            loads.extend((is_global && tag.excludes_a_type()).then_some((inst, place, tag)));
        } else {
            stored_through.insert(place.address());
            if !stores.iter().any(|it| it.1 == tag && it.0.is_in_same_region(&place)) {
                stores.push((place, tag));
            }
        }
        if stores.len() > MOST_KINDS_OF_STORE {
            return;
        }
    }
    for (inst, place, tag) in loads {
        if !stored_through.contains(&place.address())
            && stores
                .iter()
                .all(|it| tag.has_another_type_than(it.1) || !place.may_share_object(&it.0))
            && let Some(access) = module[id][inst].op.mem_access_mut()
        {
            access.flags |= MemFlags::INVARIANT;
        }
    }
}

#[derive(Default)]
struct Raiser {
    /// The block so far: a load goes up by joining the first part, and the second starts with a store.
    settled: Vec<Inst>,
    held: Vec<Inst>,
    is_held: Vec<bool>,
    stores: Vec<(Location, Tag)>,
    raised_bytes: u64,
}

impl Raiser {
    fn visit(&mut self, module: &Module, function: &Function, inst: Inst) {
        let (op, tag) = (function[inst].op, || Tag::of(function, inst));
        match (op, Location::of(module, function, inst)) {
            (Op::Store(_), Some(place)) => {
                if self.stores.len() == MOST_PASSED_STORES {
                    self.release();
                }
                self.stores.push((place, tag()));
            }
            (_, Some(place))
                if !place.is_constant()
                    && self.stores.iter().any(|it| place.may_share_object(&it.0)) =>
            {
                let tag = tag();
                self.raised_bytes += module.types.store_size(function[inst].ty).max(4);
                let is_free = self.raised_bytes <= MOST_RAISED_BYTES
                    && self
                        .stores
                        .iter()
                        .all(|it| tag.is_apart_from(it.1) || !place.may_overlap(&it.0));
                if !(is_free && self.raise_address(function, inst)) {
                    self.release();
                }
                return self.settled.push(inst);
            }
            _ if is_opaque(op) => self.release(),
            _ => {}
        }
        self.is_held[inst.index()] = !self.stores.is_empty();
        if self.stores.is_empty() { &mut self.settled } else { &mut self.held }.push(inst);
    }

    /// Settles the held arithmetic that a load needs, if it needs nothing else.
    fn raise_address(&mut self, function: &Function, load: Inst) -> bool {
        let (mut slice, mut done) = (SmallVec::<[Inst; 8]>::from_elem(load, 1), 0);
        while let Some(&user) = slice.get(done) {
            for inst in function.operands(user).iter().filter_map(|it| it.as_inst()) {
                if !self.is_held[inst.index()] || slice.contains(&inst) {
                    continue;
                } else if slice.len() > LONGEST_ADDRESS || !is_speculatable(function, inst) {
                    return false;
                }
                slice.push(inst);
            }
            done += 1;
        }
        while slice.len() > 1 {
            let is_ready = |inst: &Inst| {
                let mut sources = function.operands(*inst).iter().filter_map(|it| it.as_inst());
                *inst != load && sources.all(|it| !self.is_held[it.index()])
            };
            // Only unreachable code has a cycle.
            let Some(place) = slice.iter().position(is_ready) else { return false };
            let inst = slice.remove(place);
            self.is_held[inst.index()] = false;
            self.settled.push(inst);
        }
        true
    }

    fn release(&mut self) {
        let still_held = |it: &Inst| std::mem::take(&mut self.is_held[it.index()]);
        self.settled.extend(self.held.drain(..).filter(still_held));
        self.stores.clear();
        self.raised_bytes = 0;
    }
}
