//! `llvm.experimental.constrained.*`: the plain operation, which the hardware rounds by the wave's
//! mode. The rounding argument only says what that mode is known to be.

use wavec_ir::*;

use super::Call;

pub(super) fn expand(b: &mut Builder, call: Call) -> Option<Value> {
    let module = &*b.module();
    let count = call.args.iter().take_while(|&&it| module.metadata_text(it).is_none()).count();
    let (args, remarks) = call.args.split_at(count);
    let remarks: Vec<String> = remarks.iter().filter_map(|&it| module.metadata_text(it)).collect();
    if remarks.iter().any(|it| it.starts_with("round.") && it != "round.tonearest") {
        b.func_mut().attrs.flags.insert(FunctionFlags::FOLLOWS_FLOAT_MODE);
    }
    let (word, call) = (call.rest.split('.').next()?, Call { args, ..call });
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
