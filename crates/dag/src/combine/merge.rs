//! Merges loads, and stores, of adjacent bytes.
//!
//! Loads move up to the first of their group and stores move down to the last, so a group ends at
//! any access that may touch its bytes, and at anything that orders memory.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavec_target::access::Access;

use crate::rule::{Rewrite, rule};
use crate::{BlockId, Dag, Flags, Memory, Op, Ty, Usage, Value, Visit};

/// How many accesses wait for neighbours while others are checked against them.
const WINDOW: usize = 64;

#[derive(Clone, Copy)]
struct Candidate {
    value: Value,
    /// For a load from a buffer, its resource and scalar offset. `base` is then the other offset.
    resource: Option<[Value; 2]>,
    base: Option<Value>,
    offset: i64,
    memory: Memory,
}

impl Candidate {
    fn end(&self) -> i64 {
        self.offset.saturating_add(self.memory.access.bytes.into())
    }

    /// What accesses must have in common to merge.
    fn kind(&self) -> (Option<[Value; 2]>, Option<Value>, Memory) {
        let access = Access { bytes: 0, align_log2: 0, ..self.memory.access };
        (self.resource, self.base, Memory { access, ..self.memory })
    }

    fn conflicts(&self, other: &Self) -> bool {
        let apart = self.end() <= other.offset || other.end() <= self.offset;
        let same_base = (self.resource, self.base) == (other.resource, other.base)
            && self.memory.access.space == other.memory.access.space;
        self.memory.access.may_alias(&other.memory.access) && !(same_base && apart)
    }
}

struct Group {
    /// Its part of `Plan::members`, in address order.
    members: Range<usize>,
    memory: Memory,
    last: Value,
    load: Option<Value>,
}

#[derive(Default)]
pub(super) struct Plan {
    members: Vec<Candidate>,
    groups: Vec<Group>,
    /// The group and byte offset of each member.
    places: FxHashMap<Value, (usize, u32)>,
}

impl Plan {
    pub fn new(dag: &Dag, usage: &Usage) -> Self {
        let mut plan = Self::default();
        let [mut invariant, mut loads, mut stores] = [const { Vec::new() }; 3];
        let mut block = BlockId::ENTRY;
        for value in dag.values().filter(|&x| dag.op(x).is_chained() && usage.is_live(x)) {
            let node = dag.node(value);
            if std::mem::replace(&mut block, node.block) != node.block {
                [&mut invariant, &mut loads, &mut stores]
                    .into_iter()
                    .for_each(|open| plan.close(dag, open));
            }
            let is_in_buffer = node.op == Op::BufferLoad;
            let may_merge = is_in_buffer || matches!(node.op, Op::Load | Op::Store);
            if !may_merge || !dag.memory(value).access.is_simple() {
                [&mut loads, &mut stores].into_iter().for_each(|open| plan.close(dag, open));
                continue;
            }
            let (base, offset) = dag.split_offset(dag.arg(value, 1 + usize::from(is_in_buffer)));
            let resource = is_in_buffer.then(|| [1, 3].map(|it| dag.arg(value, it)));
            if is_in_buffer && !is_checked_alike(dag, value) {
                plan.close(dag, &mut stores);
                continue;
            }
            let memory = dag.memory(value);
            let offset = offset.saturating_add(memory.offset.into());
            let this = Candidate { value, resource, base, offset, memory };
            if this.memory.access.invariant {
                invariant.push(this);
                continue;
            }
            let is_store = node.op == Op::Store;
            for (open, checked) in [(&mut stores, true), (&mut loads, is_store)] {
                if open.len() >= WINDOW || checked && open.iter().any(|it| this.conflicts(it)) {
                    plan.close(dag, open);
                }
            }
            if is_store {
                // A later load that joined an open group would move up past this store.
                let passes = |load: &Candidate| load.memory.access.may_alias(&this.memory.access);
                if loads.iter().any(passes) {
                    plan.close(dag, &mut loads);
                }
                stores.push(this);
            } else {
                loads.push(this);
            }
        }
        [&mut invariant, &mut loads, &mut stores]
            .into_iter()
            .for_each(|open| plan.close(dag, open));
        plan
    }

    fn close(&mut self, dag: &Dag, open: &mut Vec<Candidate>) {
        open.retain(|access| !access.memory.signed);
        open.sort_unstable_by_key(|access| (access.kind(), access.offset, access.value));
        let mut rest = &open[..];
        while let [first, ..] = rest {
            let mut length = 1;
            for count in 2..=rest.len() {
                let (previous, next) = (&rest[count - 2], &rest[count - 1]);
                let bytes = next.end().saturating_sub(first.offset);
                if next.kind() != first.kind() || next.offset != previous.end() || bytes > 64 {
                    break;
                }
                if is_one_access(dag, first.memory, bytes as u32) {
                    length = count;
                }
            }
            let members;
            (members, rest) = rest.split_at(length);
            if length > 1 {
                self.add_group(members);
            }
        }
        open.clear();
    }

    fn add_group(&mut self, members: &[Candidate]) {
        let mut group = Group {
            members: self.members.len()..self.members.len() + members.len(),
            memory: members[0].memory,
            last: members[0].value,
            load: None,
        };
        for member in members {
            let offset = (member.offset - members[0].offset) as u32;
            self.places.insert(member.value, (self.groups.len(), offset));
            group.memory.access.bytes = offset as u8 + member.memory.access.bytes;
            group.last = group.last.max(member.value);
        }
        self.members.extend_from_slice(members);
        self.groups.push(group);
    }

    /// The replacement of a load or store, if it is in a group.
    pub fn rewrite(&mut self, dag: &mut Dag, visit: &mut Visit) -> Option<Rewrite> {
        let &(index, offset) = self.places.get(&visit.value)?;
        let group = &mut self.groups[index];
        let members = &self.members[group.members.clone()];
        let (chain, lowest) = (visit.args[0], members[0]);
        let address = |dag: &mut Dag| {
            let old = visit
                .old
                .node(visit.old.arg(lowest.value, 1 + usize::from(lowest.resource.is_some())));
            let offset = lowest.offset.wrapping_sub(lowest.memory.offset.into());
            match lowest.base.map(|base| visit.renamed(base)) {
                Some(base) => {
                    let flags = old.flags
                        & if lowest.resource.is_some() { Flags::NUW } else { Flags::INBOUNDS };
                    dag.make_with(Op::Add, dag.ty(base), (base, offset), flags)
                }
                None => dag.constant(old.ty, offset as u64),
            }
        };
        if visit.node.op == Op::Store {
            if visit.value != group.last {
                return rule!("store-later", chain);
            }
            let mut fields = SmallVec::<[_; 16]>::new();
            for member in members {
                let bits = 8 * u32::from(member.memory.access.bytes).min(4);
                let dwords = dag.dwords(visit.renamed(visit.old.arg(member.value, 2)));
                fields.extend(dwords.into_iter().map(|dword| (dword, bits)));
            }
            let dwords = dag.concatenate(&fields);
            let args = [chain, address(dag), dag.build(&dwords)];
            return rule!(
                "merge-stores",
                dag.memory_node(Op::Store, Ty::TOKEN, &args, group.memory)
            );
        }
        let load = *group.load.get_or_insert_with(|| {
            let ty = Ty::dwords(u32::from(group.memory.access.bytes).div_ceil(4));
            let mut args = SmallVec::<[_; 4]>::from_slice(visit.args);
            args[1 + usize::from(lowest.resource.is_some())] = address(dag);
            dag.memory_node(visit.node.op, ty, &args, group.memory)
        });
        visit.chain = Some(load);
        let bits = 8 * u32::from(dag.memory_at(visit.node.imm).access.bytes).min(4);
        let dwords: SmallVec<[_; 8]> = (0..visit.node.ty.dword_count())
            .map(|dword| dag.field(load, 8 * offset + 32 * dword, bits))
            .collect();
        let value = dag.build(&dwords);
        if bits < 32 && visit.usage.demanded(visit.value) >> bits != 0 {
            return rule!("merge-extending-loads", dag.extend_in_reg(value, bits, false));
        }
        rule!("merge-loads", value)
    }
}

/// Whether one instruction moves `bytes` from where `first` starts.
fn is_one_access(dag: &Dag, first: Memory, bytes: u32) -> bool {
    if first.scalar {
        return bytes.is_power_of_two();
    }
    bytes <= dag.target.widest_access(first.access)
        && (matches!(bytes, 2 | 4 | 8 | 16) || bytes == 12 && dag.target.moves_triples)
}

/// Whether a buffer load's dwords are in range, or out of it, just as they would be in a longer load.
/// That one's offsets would not wrap.
fn is_checked_alike(dag: &Dag, load: Value) -> bool {
    let (memory, address) = (dag.memory(load), dag.arg(load, 2));
    let (base, offset) = dag.split_offset(address);
    let cannot_wrap = offset == 0
        || offset > 0
            && (base.is_none_or(|it| dag.is_non_negative(it))
                || dag.node(address).flags.contains(Flags::NUW));
    dag.ty(address) == Ty::I32 && memory.access.bytes >= 4 && !memory.is_swizzled && cannot_wrap
}
