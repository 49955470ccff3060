//! Checks what the crate promises of its output.

use wavec_ir::analysis::Flow;
use wavec_ir::*;

/// Verifies a module, and that it has the shape that [`prepare`](crate::prepare) leaves.
pub fn check_prepared(module: &Module) -> Result<(), Error> {
    verify(module)?;
    for function in module.functions.iter().filter(|function| !function.is_declaration()) {
        if let Some(problem) = first_problem(function) {
            let message = format!("internal error: preparing '@{}' left {problem}", function.name);
            return Err(Error::new(function.loc, message));
        }
    }
    Ok(())
}

fn first_problem(function: &Function) -> Option<&'static str> {
    let Flow { cfg, loops, .. } = Flow::new(function);
    let lacks_shape = |id| loops[id].latch == Block::NONE || loops[id].preheader == Block::NONE;
    if cfg.rpo().len() != function.block_count() {
        return Some("an unreachable block");
    } else if !loops.is_reducible() {
        return Some("an irreducible cycle");
    } else if loops.ids().any(lacks_shape) {
        return Some("a loop without a preheader or a latch");
    } else if function.all_insts().filter(|&inst| function[inst].op == Op::Ret).count() > 1 {
        return Some("two returns");
    }
    function.all_insts().find_map(|inst| {
        let (data, operands, targets) =
            (&function[inst], function.operands(inst), function.targets(inst));
        let escapes = |(index, operand): (usize, &Value)| {
            let used_in = if data.op == Op::Phi { targets[index] } else { data.block };
            let defined_in = operand.as_inst().and_then(|it| loops.innermost(function[it].block));
            defined_in.is_some_and(|id| !loops.contains(id, used_in))
        };
        match data.op {
            Op::Switch | Op::Unreachable => Some("a switch or an unreachable"),
            Op::CondBr if targets[0] == targets[1] || operands[0].as_const().is_some() => {
                Some("a branch with a known outcome")
            }
            Op::Alloca(..) if data.ty != Type::PRIVATE_PTR => Some("a flat alloca"),
            _ if operands.iter().enumerate().any(escapes) => Some("a value that escapes its loop"),
            _ => None,
        }
    })
}
