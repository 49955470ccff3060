//! Leaves at most one block that returns, and no `unreachable`, so that lanes meet before the end.

use wavec_ir::*;

use crate::edit::new_phi;

pub fn unify(module: &mut Module, id: FuncId) {
    let function = &mut module.functions[id.index()];
    let exits: Vec<Block> =
        function.blocks().filter(|&it| function.successors(it).is_empty()).collect();
    let result = function.result;
    let mut returned = |function: &Function, exit| {
        let value = function.operands(function.terminator(exit)).first().copied();
        (result != Type::VOID).then(|| value.unwrap_or_else(|| module.consts.poison(result).into()))
    };
    match *exits {
        [] => {}
        [exit] => {
            let value = returned(function, exit);
            function.rewrite(function.terminator(exit), Op::Ret, value.as_slice(), &[]);
        }
        [.., last] => {
            let loc = function[function.terminator(last)].loc;
            let is_bare_return = |&it: &Block| {
                let first = function.insts(it)[0];
                result == Type::VOID && function[first].op == Op::Ret
            };
            let bare_return = exits.iter().copied().rfind(is_bare_return);
            let target = bare_return.unwrap_or_else(|| function.add_block());
            let mut incoming = Vec::new();
            for &exit in exits.iter().filter(|&&exit| exit != target) {
                incoming.extend(returned(function, exit).map(|value| (value, exit)));
                function.rewrite(function.terminator(exit), Op::Br, &[], &[target]);
            }
            if bare_return.is_none() {
                let phi = (result != Type::VOID).then(|| new_phi(function, result, &incoming, loc));
                let ret =
                    function.create(Op::Ret, Type::VOID, phi.map(Value::from).as_slice(), loc);
                phi.into_iter().chain([ret]).for_each(|inst| function.append(target, inst));
            }
        }
    }
}
