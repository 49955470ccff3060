//! `llvm.experimental.constrained.*`: the plain operation, which the hardware rounds by the wave's
//! mode. The rounding argument only says what that mode is known to be.

use wavec_ir::*;

use super::Call;

pub(super) fn expand(b: &mut Builder, call: Call) -> Option<Value> {
    let module = &*b.module();
    let count = call.args.iter().take_while(|&&it| module.metadata_text(it).is_none()).count();
    let (args, remarks) = call.args.split_at(count);
    let remarks: Vec<String> = remarks.iter().filter_map(|&it| module.metadata_text(it)).collect();
    let (word, call) = (call.rest.split('.').next()?, Call { args, ..call });
    if let Some(mode) =
        remarks.iter().find(|it| it.starts_with("round.") && *it != "round.tonearest")
    {
        if (mode != "round.dynamic" || call.may_follow_setter)
            && rounds_only_to_nearest(b, word, call)
        {
            return None;
        }
        b.func_mut().attrs.flags.insert(FunctionFlags::FOLLOWS_FLOAT_MODE);
    }
    match word {
        "fcmp" | "fcmps" => {
            let predicate = FloatPredicate::from_keyword(remarks.first()?.as_bytes())?;
            Some(b.inst(Op::FCmp(predicate), call.data.ty, args))
        }
        "pow" => super::floats::power(b, call),
        "powi" => super::floats::integer_power(b, call),
        _ => plain(b, word, call),
    }
}

/// Whether the plain operation ignores the mode, or is a sequence that needs it to be the default.
fn rounds_only_to_nearest(b: &mut Builder, word: &str, call: Call) -> bool {
    let source = call.args.first().map_or(Type::VOID, |&it| b.type_of(it));
    let types = &b.module().types;
    let [source, result] = [source, call.data.ty].map(|it| types.scalar(it));
    match word {
        "fdiv" | "sqrt" | "rint" | "nearbyint" | "lrint" | "llrint" => true,
        "sitofp" | "uitofp" if types.bits(source) > 32 => true,
        "fptrunc" if (source, result) == (Type::F64, Type::F16) => true,
        _ => result == Type::BF16,
    }
}

/// The instruction, or the pure intrinsic, that `word` names.
pub(super) fn plain(b: &mut Builder, word: &str, call: Call) -> Option<Value> {
    // `trunc` also names a rounding, which keeps its type.
    let is_cast = call.args.first().is_some_and(|&it| b.type_of(it) != call.data.ty);
    let op = (BinaryOp::from_keyword(word.as_bytes()).map(Op::Binary))
        .or(CastOp::from_keyword(word.as_bytes()).filter(|_| is_cast).map(Op::Cast))
        .or((word == "fneg").then_some(Op::FNeg))
        .or(Some(Intrinsic::from_name(word)).filter(|it| it.is_pure()).map(Op::Intrinsic))?;
    let result = b.inst(op, call.data.ty, call.args);
    Some(b.with_flags(result, call.data.flags))
}
