//! What instructions do to memory, as far as moving or removing a load needs to know.

use super::{class, underlying_object};
use crate::analysis::Loops;
use crate::*;
use smallvec::SmallVec;
use wavec_target::access::AliasClass;

/// How many written objects a summary tells apart.
const MAX_OBJECTS: usize = 8;
const MAX_OFFSET_STEPS: usize = 8;

/// The bytes that a load or store touches.
#[derive(Clone, Copy)]
pub struct Location {
    space: AddrSpace,
    class: AliasClass,
    /// A pointer, and a constant distance from it.
    base: Value,
    offset: i64,
    bytes: i64,
    /// Nothing writes here while the kernel runs.
    is_constant: bool,
}

impl Location {
    /// Of a load or store that is neither atomic nor volatile.
    pub fn of(module: &Module, function: &Function, inst: Inst) -> Option<Location> {
        let (Op::Load(access) | Op::Store(access)) = function[inst].op else { return None };
        let operands = function.operands(inst);
        let ty = operands.get(1).map_or(function[inst].ty, |&it| module.value_type(function, it));
        let mut place =
            Location::at(module, function, operands[0], ty).filter(|_| access.is_simple())?;
        place.is_constant |= access.flags.contains(MemFlags::INVARIANT);
        Some(place)
    }

    /// Of a value of type `ty` at `pointer`.
    pub fn at(module: &Module, function: &Function, pointer: Value, ty: Type) -> Option<Location> {
        let space = module.value_type(function, pointer).addr_space()?;
        let (base, offset) = split_offset(module, function, pointer);
        Some(Location {
            space,
            class: class(module, function, underlying_object(module, function, base)),
            base,
            offset,
            bytes: module.types.store_size(ty).min(1 << 30) as i64,
            is_constant: space.is_constant(),
        })
    }

    /// A pointer, and the distance from it.
    pub fn address(&self) -> (Value, i64) {
        (self.base, self.offset)
    }

    /// Whether all of it lies in an `alloca`, so that a load cannot fail.
    pub fn is_in_variable(&self, module: &Module, function: &Function) -> bool {
        let size = self.base.as_inst().and_then(|inst| module.alloca_bytes(function, inst));
        u64::try_from(self.offset).is_ok_and(|start| Some(start + self.bytes as u64) <= size)
    }

    pub fn is_same(&self, other: &Location) -> bool {
        (self.base, self.offset, self.bytes) == (other.base, other.offset, other.bytes)
    }

    pub fn may_overlap(&self, other: &Location) -> bool {
        if self.base == other.base {
            // Pointers of 32 bits wrap round.
            let distance = i64::from(other.offset.wrapping_sub(self.offset) as i32);
            return -other.bytes < distance && distance < self.bytes;
        }
        self.may_be_in((other.space, other.class))
    }

    pub fn is_constant(&self) -> bool {
        self.is_constant
    }

    pub fn is_in_same_region(&self, other: &Location) -> bool {
        (self.space, self.class) == (other.space, other.class)
    }

    /// Whether their address spaces and objects leave an overlap open.
    pub fn may_share_object(&self, other: &Location) -> bool {
        self.may_be_in((other.space, other.class))
    }

    fn may_be_in(&self, region: (AddrSpace, AliasClass)) -> bool {
        let is_apart = |space| matches!(space, AddrSpace::LOCAL | AddrSpace::PRIVATE);
        let spaces = [self.space, region.0];
        let may_meet = self.space == region.0
            || spaces.contains(&AddrSpace::FLAT)
            || !spaces.into_iter().any(is_apart);
        may_meet && self.class.overlaps(region.1)
    }
}

fn split_offset(module: &Module, function: &Function, mut pointer: Value) -> (Value, i64) {
    let mut offset = 0i64;
    for _ in 0..MAX_OFFSET_STEPS {
        let Some(gep) = pointer.as_inst().filter(|&it| matches!(function[it].op, Op::Gep(_)))
        else {
            break;
        };
        let total = module.gep_steps(function, gep).try_fold(offset, |sum, step| match step {
            GepStep::Bytes(bytes) => Some(sum.wrapping_add(bytes)),
            GepStep::Scaled(..) => None,
        });
        let Some(total) = total else { break };
        (pointer, offset) = (function.operands(gep)[0], total);
    }
    (pointer, offset)
}

/// What some stretch of code may change.
#[derive(Clone, Default)]
pub struct Writes {
    regions: SmallVec<[(AddrSpace, AliasClass); 4]>,
    /// It calls or synchronises, so anything may change, and it may not come to its end.
    pub is_opaque: bool,
}

/// Whether an instruction other than a plain store may change memory, or show others' changes.
pub fn is_opaque(op: Op) -> bool {
    !op.is_terminator()
        && op.has_side_effects()
        && !matches!(op, Op::Store(access) if access.is_simple())
}

impl Writes {
    /// Of each loop, with those inside it.
    pub fn of_loops(module: &Module, function: &Function, loops: &Loops) -> Vec<Writes> {
        let mut all = vec![Writes::default(); loops.len()];
        for (block, id) in function.blocks().filter_map(|it| Some((it, loops.innermost(it)?))) {
            function.insts(block).iter().for_each(|&it| all[id.index()].note(module, function, it));
        }
        for (id, parent) in loops.ids().rev().filter_map(|id| Some((id, loops[id].parent?))) {
            let inner = all[id.index()].clone();
            all[parent.index()].include(&inner);
        }
        all
    }

    pub fn note(&mut self, module: &Module, function: &Function, inst: Inst) {
        match function[inst].op {
            _ if self.is_opaque => {}
            op if is_opaque(op) => self.is_opaque = true,
            Op::Store(_) => match Location::of(module, function, inst) {
                Some(location) => self.add((location.space, location.class)),
                None => self.is_opaque = true,
            },
            _ => {}
        }
    }

    fn add(&mut self, region: (AddrSpace, AliasClass)) {
        if self.regions.len() == MAX_OBJECTS {
            self.is_opaque = true;
        } else if !self.regions.contains(&region) {
            self.regions.push(region);
        }
    }

    pub fn include(&mut self, other: &Writes) {
        self.is_opaque |= other.is_opaque;
        other.regions.iter().for_each(|&region| self.add(region));
    }

    pub fn may_change(&self, location: &Location) -> bool {
        let is_hit = |&region: &_| location.may_be_in(region);
        !location.is_constant && (self.is_opaque || self.regions.iter().any(is_hit))
    }
}
