//! Checks a call against an intrinsic's signature, whose letters the list of intrinsics explains.

use super::typing::is_mask_for;
use crate::*;

pub(super) fn matches(
    module: &Module,
    intrinsic: Intrinsic,
    result: Type,
    args: &[Value],
    arg_types: &[Type],
) -> bool {
    let types = &module.types;
    let &[result_letter, _, ref letters @ ..] = intrinsic.signature().as_bytes() else {
        return false;
    };
    let (letters, count_fits) = match letters.strip_suffix(b"*") {
        Some(fixed) => (fixed, args.len() >= fixed.len()),
        None => (letters, args.len() == letters.len()),
    };
    let typed_letters = || letters.iter().zip(arg_types).chain([(&result_letter, &result)]);
    let overloaded = typed_letters().find(|(letter, _)| matches!(letter, b'a' | b'f' | b'i'));
    let overloaded = overloaded.map(|(_, &ty)| ty);
    let shape = overloaded.unwrap_or(Type::VOID);
    let is_ints = |ty| types.is_int(types.scalar(ty));
    let is_ints_in_shape = |ty| is_ints(ty) && types.vector_len(ty) == types.vector_len(shape);
    let fits = |letter: u8, ty: Type| match letter {
        b'a' => ty == shape && types.bits(ty) != 0,
        b'f' => ty == shape && types.scalar(ty).is_float(),
        b'i' => ty == shape && is_ints(ty),
        b'r' => ty == types.scalar(shape) && ty != shape,
        b'm' => is_mask_for(types, ty, shape),
        b'o' => matches!(*types.fields(ty), [a, b] if a == shape && is_mask_for(types, b, a)),
        b'e' => matches!(*types.fields(ty), [a, b] if a == shape && is_ints_in_shape(b)),
        b'v' => ty == Type::VOID,
        b'b' | b'B' => ty == Type::I1,
        b'c' => ty == Type::I8,
        b'h' => ty == Type::I16,
        b'w' | b'W' => ty == Type::I32,
        b'l' => ty == Type::I64,
        b's' => ty == Type::F32,
        // The exponent of `powi` is one number even for a vector.
        b'n' => is_ints_in_shape(ty) || (intrinsic == Intrinsic::Powi && types.is_int(ty)),
        b'#' => types.is_int(ty),
        b'p' => ty.addr_space().is_some(),
        b'd' => types.bits(ty) == 32,
        b'q' => types.bits(ty) == 128,
        _ => ty != Type::VOID || intrinsic == Intrinsic::Unknown,
    };
    let is_immediate_where_needed = |(letter, &arg): (&u8, &Value)| {
        !matches!(letter, b'B' | b'W' | b'#') || module.const_u64(arg).is_some()
    };
    count_fits
        && typed_letters().all(|(&letter, &ty)| fits(letter, ty))
        && letters.iter().zip(args).all(is_immediate_where_needed)
}
