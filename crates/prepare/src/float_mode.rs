//! Finds the functions whose float arithmetic may run under a mode that the code itself sets.
//!
//! The IR does not order arithmetic against such a change. Those who write one expect that it does.

use wavec_ir::*;

/// The low six bits of a hardware-register operand name the register.
const MODE_REGISTER: u64 = 1;

fn sets_mode(module: &Module, function: &Function, inst: Inst) -> bool {
    match function[inst].op {
        Op::Intrinsic(Intrinsic::SSetreg) => {
            module.const_u64(function.operands(inst)[0]).is_none_or(|it| it & 63 == MODE_REGISTER)
        }
        Op::InlineAsm(asm) => {
            let text = module[asm].text.to_ascii_lowercase();
            ["s_setreg", "s_round_mode", "s_denorm_mode"].iter().any(|it| text.contains(it))
        }
        _ => false,
    }
}

fn is_setter(module: &Module, function: &Function) -> bool {
    function.attrs.flags.contains(FunctionFlags::FOLLOWS_FLOAT_MODE)
        || function.all_insts().any(|it| sets_mode(module, function, it))
}

pub fn is_set_in(module: &Module) -> bool {
    module.functions.iter().any(|it| is_setter(module, it))
}

/// A mode lasts across calls and returns, so if one function of a call graph sets it, all follow.
pub fn mark_followers(module: &mut Module) -> Result<(), Error> {
    let makes_or_takes_calls = |function: &Function| {
        !function.is_entry_point()
            || function.all_insts().any(|it| matches!(function[it].op, Op::Call(_)))
    };
    let setters: Vec<bool> = module.functions.iter().map(|it| is_setter(module, it)).collect();
    let crosses_calls =
        module.functions.iter().zip(&setters).any(|(it, &sets)| sets && makes_or_takes_calls(it));
    for (function, sets) in module.functions.iter_mut().zip(setters) {
        let follows = sets || crosses_calls && makes_or_takes_calls(function);
        function.attrs.flags.set(FunctionFlags::FOLLOWS_FLOAT_MODE, follows);
    }
    Ok(())
}
