//! What a pointer points into.

mod first_writes;
mod locations;

pub use first_writes::{FirstWrites, class};
pub use locations::{Location, Writes, is_opaque};
use smallvec::SmallVec;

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

impl Object {
    /// Whether accesses based on the two may touch the same byte, if one of them writes.
    pub fn may_alias(self, other: Object, module: &Module, function: &Function) -> bool {
        let is_noalias =
            |index: usize| function.params[index].attrs.flags.contains(ParamFlags::NOALIAS);
        match (self, other) {
            (Object::Unknown, _) | (_, Object::Unknown) => true,
            _ if self == other => true,
            (Object::Alloca(_), _) | (_, Object::Alloca(_)) => false,
            (Object::Arg(a), Object::Arg(b)) => !is_noalias(a) && !is_noalias(b),
            (Object::Arg(arg), _) | (_, Object::Arg(arg)) => !is_noalias(arg),
            // All dynamic LDS starts at one address.
            (Object::Global(a), Object::Global(b)) => {
                module[a].initializer.is_none() && module[b].initializer.is_none()
            }
        }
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
