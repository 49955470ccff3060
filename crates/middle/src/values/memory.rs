//! What places in memory hold: replaces loads, and drops stores that nothing can read.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavec_ir::analysis::Flow;
use wavec_ir::analysis::alias::{Location, Writes, is_opaque};
use wavec_ir::*;

use super::Sweep;
use super::rules::rule;

/// How many places' contents are remembered at once.
const MAX_KNOWN: usize = 32;
/// What is known does not pass a merge of more edges, or so many merges without being read.
const MAX_EDGES: usize = 4;
const MAX_MERGES: u8 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Is(Value),
    /// It differs between the edges into this block, which is the last of so many such merges.
    Merged(Block, u8),
}

#[derive(Clone, Copy)]
struct Known {
    place: Location,
    ty: Type,
    content: Content,
    /// The store in this block that put it there, while nothing can have read it.
    unread: Option<Inst>,
}

pub struct Memory {
    known: Vec<Known>,
    at_ends: Vec<Vec<Known>>,
    of_loops: Vec<Writes>,
    phis: FxHashMap<(Block, (Value, i64), Type), Value>,
}

impl Memory {
    pub fn new(module: &Module, function: &Function, flow: &Flow) -> Self {
        Memory {
            known: Vec::new(),
            at_ends: vec![Vec::new(); function.block_count()],
            of_loops: Writes::of_loops(module, function, &flow.loops),
            phis: FxHashMap::default(),
        }
    }

    pub fn leave(&mut self, block: Block) {
        self.note_read(|_| true);
        self.at_ends[block.index()] = std::mem::take(&mut self.known);
    }

    fn note_read(&mut self, is_read: impl Fn(&Location) -> bool) {
        let stored = self.known.iter_mut().filter(|it| it.unread.is_some());
        stored.filter(|it| is_read(&it.place)).for_each(|it| it.unread = None);
    }

    fn remember(&mut self, known: Known) {
        if self.known.len() == MAX_KNOWN {
            self.known.remove(0);
        }
        self.known.push(known);
    }

    fn at_end_of(&self, block: Block, place: &Location) -> Option<Known> {
        self.at_ends[block.index()].iter().find(|it| it.place.is_same(place)).copied()
    }
}

impl Sweep<'_> {
    pub(super) fn enter_memory(&mut self) {
        let (flow, block, memory) = (self.flow, self.block, &self.memory);
        let edges = flow.cfg.predecessors(block);
        let id = flow.loops.headed_by(block);
        let entries =
            edges.iter().filter(|&&from| id.is_none_or(|id| !flow.loops.contains(id, from)));
        let entries: SmallVec<[Block; MAX_EDGES]> = entries.copied().collect();
        let Some((first, others)) = entries.split_first().filter(|_| entries.len() <= MAX_EDGES)
        else {
            return;
        };
        let lasts = |known: &&Known| {
            id.is_none_or(|id| !memory.of_loops[id.index()].may_change(&known.place))
        };
        let merged = |known: &Known| {
            let merges =
                |it: &Known| if let Content::Merged(_, count) = it.content { count } else { 0 };
            let (mut differs, mut most) = (false, merges(known));
            for &from in others {
                let other = memory.at_end_of(from, &known.place)?;
                let is_alike = other.place.is_constant() == known.place.is_constant();
                (is_alike && self.can_stand_for(other.ty, known.ty)).then_some(())?;
                (differs, most) =
                    (differs || other.content != known.content, most.max(merges(&other)));
            }
            match differs {
                true if id.is_some() || most == MAX_MERGES => None,
                true => Some(Known { content: Content::Merged(block, most + 1), ..*known }),
                false => Some(*known),
            }
        };
        self.memory.known =
            memory.at_ends[first.index()].iter().filter(lasts).filter_map(merged).collect();
    }

    fn can_stand_for(&self, held: Type, wanted: Type) -> bool {
        held == wanted || CastOp::Bitcast.is_valid(&self.module.types, held, wanted)
    }

    pub(super) fn access_memory(&mut self, inst: Inst) -> Option<Value> {
        match self.function[inst].op {
            Op::Load(access) | Op::Store(access) if access.is_simple() => {
                let place = Location::of(self.module, self.function, inst);
                match (place, self.function.operands(inst)) {
                    (Some(place), &[_, value]) => self.store(inst, place, value),
                    (Some(place), _) => return self.load(inst, place),
                    _ => self.memory.known.clear(),
                }
            }
            op if is_opaque(op) => self.memory.known.retain(|it| it.place.is_constant()),
            Op::Intrinsic(intrinsic) if intrinsic.reads_memory() => self.memory.note_read(|_| true),
            _ => {}
        }
        None
    }

    fn store(&mut self, inst: Inst, place: Location, value: Value) {
        let ty = self.type_of(value);
        match self.memory.known.iter().find(|it| it.place.is_same(&place)) {
            Some(&Known { unread: Some(earlier), .. }) if !self.module.types.is_aggregate(ty) => {
                self.left.extend(rule!(self, "overwritten-store", self.block));
                (self.function[earlier].block, self.has_changed) = (Block::NONE, true);
            }
            _ => {}
        }
        self.memory.known.retain(|it| !it.place.may_overlap(&place));
        self.memory.remember(Known { place, ty, content: Content::Is(value), unread: Some(inst) });
    }

    fn load(&mut self, inst: Inst, place: Location) -> Option<Value> {
        let ty = self.function[inst].ty;
        if let Some(known) = self.held_at(&place, ty) {
            return rule!(self, "load-of-what-is-known", self.recall(known, ty));
        } else if let Some(value) = self.load_from_either(inst) {
            return rule!(self, "load-from-either", value);
        }
        self.memory.note_read(|other| other.may_overlap(&place));
        if !self.function.ranges.contains_key(&inst) {
            self.memory.known.retain(|it| !it.place.is_same(&place));
            self.memory.remember(Known {
                place,
                ty,
                content: Content::Is(inst.into()),
                unread: None,
            });
        }
        None
    }

    fn held_at(&self, place: &Location, ty: Type) -> Option<Known> {
        let known = self.memory.known.iter().find(|it| it.place.is_same(place))?;
        // An invariant load's value outlives stores, which may be invisible only to its own type.
        let is_current = known.place.is_constant() <= place.is_constant();
        (is_current && self.can_stand_for(known.ty, ty)).then_some(*known)
    }

    fn recall(&mut self, known: Known, ty: Type) -> Value {
        let value = self.materialise(known);
        for entry in self.memory.known.iter_mut().filter(|it| it.place.is_same(&known.place)) {
            entry.content = Content::Is(value);
        }
        if known.ty == ty { value } else { self.make(Op::Cast(CastOp::Bitcast), ty, &[value]) }
    }

    fn materialise(&mut self, Known { place, ty, content, .. }: Known) -> Value {
        let block = match content {
            Content::Is(value) => return value,
            Content::Merged(block, _) => block,
        };
        if let Some(&phi) = self.memory.phis.get(&(block, place.address(), ty)) {
            return phi;
        }
        let mut incoming = SmallVec::<[(Value, Block); MAX_EDGES]>::new();
        for &from in self.flow.cfg.predecessors(block) {
            let Some(known) = self.memory.at_end_of(from, &place) else { continue };
            let repeated = incoming.iter().find(|it| it.1 == from).map(|it| it.0);
            let mut value = repeated.unwrap_or_else(|| self.materialise(known));
            if self.type_of(value) != ty {
                let cast = self.create(Op::Cast(CastOp::Bitcast), ty, &[value]);
                self.function.insert(from, self.function.insts(from).len() - 1, cast);
                value = cast.into();
            }
            incoming.push((value, from));
        }
        let phi = self.create(Op::Phi, ty, &[]);
        incoming.into_iter().for_each(|(value, from)| self.function.add_incoming(phi, value, from));
        self.function[phi].block = block;
        self.new_phis.push((block, phi));
        self.memory.phis.insert((block, place.address(), ty), phi.into());
        phi.into()
    }

    /// A load through a choice of pointers, such as `std::min` makes, keeps variables in memory.
    /// Both can be read if each is a variable, or is known.
    fn load_from_either(&mut self, load: Inst) -> Option<Value> {
        let ty = self.function[load].ty;
        let [condition, a, b] = self.operands_of(self.function.operands(load)[0], Op::Select)?;
        let arm = |pointer: Value| {
            let cast = self.operands_of(pointer, Op::Cast(CastOp::AddrSpaceCast));
            let pointer = cast.map_or(pointer, |[it]| it);
            let place = Location::at(self.module, self.function, pointer, ty)?;
            let known = self.held_at(&place, ty);
            (known.is_some() || place.is_in_variable(self.module, self.function))
                .then_some((pointer, known))
        };
        let [a, b] = [arm(a)?, arm(b)?].map(|(pointer, known)| match known {
            Some(known) => self.recall(known, ty),
            // The alignment and the flags were promised only of the chosen one.
            None => self.make(Op::Load(MemAccess::aligned(Align::ONE)), ty, &[pointer]),
        });
        Some(self.make(Op::Select, ty, &[condition, a, b]))
    }
}
