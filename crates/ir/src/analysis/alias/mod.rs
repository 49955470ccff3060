//! What a pointer points into.

mod first_writes;
mod locations;

pub use first_writes::FirstWrites;
pub use locations::{Location, Writes, is_opaque};
use smallvec::SmallVec;
use wavec_target::access::AliasClass;

use crate::*;

/// How many values one query looks at.
const MAX_STEPS: usize = 32;

/// The allocation that a pointer is based on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Arg(usize),
    Global(GlobalId),
    Alloca(Inst),
    /// Any of the others, or something else.
    Unknown,
}

/// One of a function's combinations of aliasing metadata, with a bit for each that it never overlaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tag {
    pub own: u64,
    pub other_types: u64,
    pub other_scopes: u64,
    /// A scope may be declared in a loop, and then holds only within one trip.
    pub has_declared_scopes: bool,
    pub scalar: ScalarTag,
}

/// The same for the type that is accessed, among those of the module, so it holds of a copy too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScalarTag {
    pub own: u64,
    pub others: u64,
}

impl Tag {
    pub fn of(function: &Function, inst: Inst) -> Tag {
        function.alias_tags.get(&inst).copied().unwrap_or_default()
    }

    /// What holds of a copy of the instruction, in any function of the module.
    pub fn of_copy(self) -> Option<Tag> {
        (self.scalar.own != 0).then_some(Tag { scalar: self.scalar, ..Tag::default() })
    }

    pub fn excludes_a_type(self) -> bool {
        self.other_types | self.scalar.others != 0
    }

    pub fn has_another_type_than(self, other: Tag) -> bool {
        self.other_types & other.own | self.scalar.others & other.scalar.own != 0
    }

    pub fn is_always_apart_from(self, other: Tag) -> bool {
        self.has_another_type_than(other) || !self.has_declared_scopes && self.is_apart_from(other)
    }

    /// For two accesses in one block.
    pub fn is_apart_from(self, other: Tag) -> bool {
        self.has_another_type_than(other) || self.other_scopes & other.own != 0
    }
}

/// What plain pointer arguments point to, but for static LDS. All dynamic LDS starts at one address.
const SHARED: AliasClass = AliasClass(1);

/// The one rule of which objects may overlap: for IR passes, the DAG's chains and the scheduler.
pub fn class(module: &Module, function: &Function, object: Object) -> AliasClass {
    let own = |number: usize| u16::try_from(number + 2).map_or(AliasClass::UNKNOWN, AliasClass);
    let (arguments, globals) = (function.params.len(), module.globals.len());
    let may_point_to_lds = |index: usize| {
        matches!(
            function.params[index].ty.addr_space(),
            None | Some(AddrSpace::FLAT | AddrSpace::LOCAL)
        )
    };
    match object {
        Object::Arg(index) if function.params[index].attrs.flags.contains(ParamFlags::NOALIAS) => {
            own(index)
        }
        Object::Arg(index) if function.is_kernel() || !may_point_to_lds(index) => SHARED,
        Object::Global(id)
            if module[id].space == AddrSpace::LOCAL
                && module.types.alloc_size(module[id].ty) > 0 =>
        {
            own(arguments + id.index())
        }
        Object::Global(_) => SHARED,
        Object::Alloca(inst) => own(arguments + globals + inst.index()),
        _ => AliasClass::UNKNOWN,
    }
}

/// Follows offsets, casts, buffer resources, selects and phis to the one object behind `pointer`.
pub fn underlying_object(module: &Module, function: &Function, pointer: Value) -> Object {
    let mut pending = SmallVec::<[Value; 8]>::from_slice(&[pointer]);
    let mut merges = SmallVec::<[Inst; 8]>::new();
    let mut found = None;
    for _ in 0..MAX_STEPS {
        let Some(value) = pending.pop() else { return found.unwrap_or(Object::Unknown) };
        let mut object = None;
        match value.kind() {
            ValueKind::Arg(index) => object = Some(Object::Arg(index)),
            ValueKind::Const(constant) => match *module.consts.kind(constant) {
                ConstKind::Global(global) => object = Some(Object::Global(global)),
                ConstKind::Offset(base, _) | ConstKind::Cast(CastOp::AddrSpaceCast, base) => {
                    pending.push(base.into());
                }
                ConstKind::Undef | ConstKind::Poison => {}
                _ => break,
            },
            ValueKind::Inst(inst) => match (function[inst].op, function.operands(inst)) {
                (Op::Alloca(..), _) => object = Some(Object::Alloca(inst)),
                (Op::Gep(_) | Op::Cast(CastOp::AddrSpaceCast | CastOp::Bitcast), &[base, ..])
                | (Op::Intrinsic(Intrinsic::MakeBufferRsrc | Intrinsic::Ptrmask), &[base, ..]) => {
                    pending.push(base);
                }
                _ if merges.contains(&inst) => {}
                (Op::Select, [_, choices @ ..]) | (Op::Phi, choices)
                    if choices.len() < MAX_STEPS =>
                {
                    merges.push(inst);
                    pending.extend_from_slice(choices);
                }
                _ => break,
            },
        }
        if found.is_some() && object.is_some() && found != object {
            break;
        }
        found = found.or(object);
    }
    Object::Unknown
}
