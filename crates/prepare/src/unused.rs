//! Turns the functions that nothing needs into declarations.

use wavec_ir::*;

pub fn remove_unused_functions(module: &mut Module) -> Result<(), Error> {
    if module.functions.iter().all(|it| it.is_entry_point() || it.is_declaration()) {
        return Ok(());
    }
    let mut is_needed = vec![false; module.functions.len()];
    let mut is_seen = vec![false; module.consts.iter().len()];
    let mut constants: Vec<Const> = module.globals.iter().filter_map(|it| it.initializer).collect();
    constants.extend(&module.used);
    constants
        .extend(module.aliases.iter().filter(|it| !it.linkage.is_local()).map(|it| it.address));
    let is_root =
        |&id: &FuncId| module[id].is_entry_point() || !module[id].linkage.is_discardable();
    let mut functions: Vec<FuncId> = module.function_ids().filter(is_root).collect();
    loop {
        if let Some(constant) = constants.pop() {
            if !std::mem::replace(&mut is_seen[constant.index()], true) {
                functions.extend(module.as_function(constant.into()));
                constants.extend(module.consts.parts(constant));
                if let ConstKind::Alias(alias) = *module.consts.kind(constant) {
                    constants.push(module[alias].address);
                }
            }
        } else if let Some(id) = functions.pop() {
            let function = &module[id];
            if !std::mem::replace(&mut is_needed[id.index()], true) {
                let operands = function.all_insts().flat_map(|inst| function.operands(inst));
                constants.extend(operands.filter_map(|operand| operand.as_const()));
            }
        } else {
            break;
        }
    }
    module
        .functions
        .iter_mut()
        .zip(is_needed)
        .filter(|(_, needed)| !needed)
        .for_each(|(it, _)| it.delete_body());
    Ok(())
}
