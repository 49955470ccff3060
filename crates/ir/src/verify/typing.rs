//! The number and types of each instruction's operands.

use super::signature;
use crate::*;

impl CastOp {
    /// Whether this cast can turn a `from` into a `to`.
    pub fn is_valid(self, types: &Types, from: Type, to: Type) -> bool {
        let (a, b) = (types.scalar(from), types.scalar(to));
        let (a_bits, b_bits) = (types.bits(a), types.bits(b));
        let is_ptr = |ty: Type| ty.addr_space().is_some();
        let elements_fit = match self {
            CastOp::Trunc => types.is_int(a) && types.is_int(b) && a_bits > b_bits,
            CastOp::ZExt | CastOp::SExt => types.is_int(a) && types.is_int(b) && a_bits < b_bits,
            CastOp::FpTrunc => a.is_float() && b.is_float() && a_bits > b_bits,
            CastOp::FpExt => a.is_float() && b.is_float() && a_bits < b_bits,
            CastOp::FpToUi | CastOp::FpToSi => a.is_float() && types.is_int(b),
            CastOp::UiToFp | CastOp::SiToFp => types.is_int(a) && b.is_float(),
            CastOp::PtrToInt => is_ptr(a) && types.is_int(b),
            CastOp::IntToPtr => types.is_int(a) && is_ptr(b),
            CastOp::AddrSpaceCast => is_ptr(a) && is_ptr(b) && a != b,
            CastOp::Bitcast => {
                let keeps_pointers = a == b || !(is_ptr(a) || is_ptr(b));
                return a_bits != 0 && types.bits(from) == types.bits(to) && keeps_pointers;
            }
        };
        elements_fit && types.vector_len(from) == types.vector_len(to)
    }
}

/// Whether `ty` is `i1` in the shape of `shape`.
pub(super) fn is_mask_for(types: &Types, ty: Type, shape: Type) -> bool {
    types.scalar(ty) == Type::I1 && types.vector_len(ty) == types.vector_len(shape)
}

/// The type that the constant indices of an `extractvalue` or `insertvalue` lead to.
pub(crate) fn member_type(module: &Module, aggregate: Type, path: &[Value]) -> Option<Type> {
    let types = &module.types;
    path.iter().try_fold(aggregate, |ty, &index| {
        let index = module.const_u64(index).filter(|&index| index < types.member_count(ty))?;
        types.member(ty, index).filter(|_| types.is_aggregate(ty)).map(|(member, _)| member)
    })
}

pub(super) fn check(
    module: &Module,
    function: &Function,
    inst: Inst,
    operand_types: &[Type],
) -> Result<(), Error> {
    let data = &function[inst];
    if module.types.contains(data.ty) && is_well_typed(module, function, inst, operand_types) {
        return Ok(());
    }
    let name = match data.op {
        Op::Intrinsic(_) => format!("llvm.{}", module.intrinsic_name(data)),
        op => op.keyword().to_owned(),
    };
    let list: Vec<_> =
        operand_types.iter().map(|&ty| module.types.display(ty).to_string()).collect();
    let message = format!("invalid operands or result for '{name}' on ({})", list.join(", "));
    Err(Error::new(data.loc, message))
}

fn is_well_typed(module: &Module, function: &Function, inst: Inst, operand_types: &[Type]) -> bool {
    let Module { types, consts, .. } = module;
    let (InstData { op, ty, .. }, operands) = (function[inst], function.operands(inst));
    let is_ints = |ty| types.is_int(types.scalar(ty));
    let is_floats = |ty| types.scalar(ty).is_float();
    let is_ptr = |ty: Type| ty.addr_space().is_some();
    let is_atomic_type = |ty| types.bits(ty) >= 8 && types.bits(ty).is_power_of_two();
    let fits_access =
        |access: MemAccess, ty| access.ordering == Ordering::NotAtomic || is_atomic_type(ty);
    let is_void = ty == Type::VOID;
    match (op, operand_types) {
        (Op::Binary(op), &[a, b]) => {
            a == ty && b == ty && if op.is_float() { is_floats(ty) } else { is_ints(ty) }
        }
        (Op::FNeg, &[a]) => a == ty && is_floats(ty),
        (Op::Cast(op), &[from]) => op.is_valid(types, from, ty),
        (Op::ICmp(_), &[a, b]) => {
            a == b && (is_ints(a) || is_ptr(types.scalar(a))) && is_mask_for(types, ty, a)
        }
        (Op::FCmp(_), &[a, b]) => a == b && is_floats(a) && is_mask_for(types, ty, a),
        (Op::Select, &[condition, a, b]) => {
            a == ty && b == ty && (condition == Type::I1 || is_mask_for(types, condition, ty))
        }
        (Op::Freeze, &[a]) => a == ty,
        (Op::Phi, values) => !is_void && values.iter().all(|&value| value == ty),
        (Op::Gep(source), &[base, ref indices @ ..]) => {
            let fits = |it| !types.is_vector(it) || types.vector_len(it) == types.vector_len(ty);
            types.is_value(source)
                && is_ptr(types.scalar(base))
                && types.scalar(base) == types.scalar(ty)
                && fits(base)
                && indices.iter().all(|&index| is_ints(index) && fits(index))
                && types.is_vector(ty) == operand_types.iter().any(|&it| types.is_vector(it))
                && (indices.len() < 2 || module.gep_steps(function, inst).count() == indices.len())
        }
        (Op::Alloca(contents, _), &[count]) => {
            types.is_value(contents)
                && types.is_int(count)
                && (ty == Type::PRIVATE_PTR || ty == Type::FLAT_PTR)
        }
        (Op::Load(access), &[pointer]) => is_ptr(pointer) && !is_void && fits_access(access, ty),
        (Op::Store(access), &[pointer, value]) => {
            is_ptr(pointer) && is_void && fits_access(access, value)
        }
        (Op::AtomicRmw(op, access), &[pointer, value]) => {
            let fits_op = if op.is_float() { is_floats(ty) } else { types.is_int(ty) };
            is_ptr(pointer)
                && value == ty
                && is_atomic_type(ty)
                && (fits_op || op == RmwOp::Xchg)
                && access.ordering >= Ordering::Monotonic
        }
        (Op::CmpXchg(access, on_failure), &[pointer, expected, new]) => {
            is_ptr(pointer)
                && expected == new
                && is_atomic_type(new)
                && (types.is_int(new) || is_ptr(new))
                && types.fields(ty) == [new, Type::I1]
                && access.ordering.min(on_failure) >= Ordering::Monotonic
        }
        (Op::Fence(access), []) => is_void && access.ordering >= Ordering::Acquire,
        (Op::ExtractElement, &[vector, index]) => {
            types.is_vector(vector) && types.scalar(vector) == ty && types.is_int(index)
        }
        (Op::InsertElement, &[vector, element, index]) => {
            vector == ty && element != ty && types.scalar(ty) == element && types.is_int(index)
        }
        (Op::ShuffleVector, &[a, b, mask]) => {
            let limit = u128::from(types.member_count(a)) * 2;
            let is_lane =
                |lane| consts.is_undefined(lane) || consts.as_uint(lane).is_some_and(|i| i < limit);
            let is_mask = |mask| match consts.kind(mask) {
                ConstKind::Aggregate(lanes) => lanes.iter().copied().all(is_lane),
                _ => consts.is_undefined(mask),
            };
            a == b
                && types.is_vector(a)
                && types.is_vector(mask)
                && types.scalar(mask) == Type::I32
                && types.scalar(a) == types.scalar(ty)
                && types.vector_len(mask) == types.vector_len(ty)
                && operands[2].as_const().is_some_and(is_mask)
        }
        (Op::ExtractValue, &[aggregate, _, ..]) => {
            member_type(module, aggregate, &operands[1..]) == Some(ty)
        }
        (Op::InsertValue, &[aggregate, member, _, ..]) => {
            aggregate == ty && member_type(module, aggregate, &operands[2..]) == Some(member)
        }
        (Op::Intrinsic(intrinsic), _) => {
            let fits = |it: image::ImageIntrinsic| it.accepts(module, operands, operand_types);
            signature::matches(module, intrinsic, ty, operands, operand_types)
                && (!intrinsic.is_image()
                    || image::ImageIntrinsic::of(module, &function[inst]).is_some_and(fits))
        }
        (Op::Call(site), &[callee, ref args @ ..]) => {
            let site = function.calls.get(site.index());
            let fits = |(attrs, &ty): (&ParamAttrs, &Type)| {
                attrs.byval.is_none_or(|contents| types.is_value(contents) && is_ptr(ty))
            };
            matches!(callee, Type::FLAT_PTR | Type::GLOBAL_PTR | Type::CONSTANT_PTR)
                && site.is_some_and(|site| {
                    site.args.len() == args.len() && site.args.iter().zip(args).all(fits)
                })
        }
        (Op::InlineAsm(asm), _) => asm.index() < module.asms.len(),
        (Op::Br | Op::Unreachable, []) | (Op::CondBr, [Type::I1]) => is_void,
        (Op::Switch, &[value, ref cases @ ..]) => {
            let mut values = operands[1..].to_vec();
            values.sort_unstable();
            let is_number =
                |it| matches!(consts.kind(it), ConstKind::Int(_) | ConstKind::WideInt(_));
            is_void
                && types.is_int(value)
                && cases.iter().all(|&case| case == value)
                && values.iter().all(|case| case.as_const().is_some_and(is_number))
                && values.windows(2).all(|pair| pair[0] != pair[1])
        }
        (Op::Ret, []) => is_void && function.result == Type::VOID,
        (Op::Ret, &[value]) => is_void && function.result == value,
        _ => false,
    }
}
