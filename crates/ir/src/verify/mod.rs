//! The verifier. A module that passes has the shape that every later stage assumes: ids in range,
//! operands of the right number and type, phis that match their edges, and uses that their
//! definitions dominate.

mod signature;
mod typing;

use rustc_hash::FxHashSet;

use crate::analysis::{Cfg, DomTree, Lists};
use crate::*;
pub(crate) use typing::member_type;

/// Checks a whole module, and reports its first fault.
pub fn verify(module: &Module) -> Result<(), Error> {
    verify_tables(module)?;
    module.functions.iter().try_for_each(|function| verify_function(module, function))
}

/// Checks all but the functions, which rely on it.
pub fn verify_tables(module: &Module) -> Result<(), Error> {
    for ty in module.types.iter() {
        module.types.check(ty).map_err(|problem| Error::new(Loc::NONE, problem))?;
    }
    verify_constants(module)?;
    let mut names = FxHashSet::default();
    let globals = module.globals.iter().map(|global| (&global.name, global.loc));
    let functions = module.functions.iter().map(|it| (&it.name, it.loc));
    let aliases = module.aliases.iter().map(|it| (&it.name, it.loc));
    for (name, loc) in globals.chain(functions).chain(aliases) {
        if name.is_empty() || name.contains('\0') {
            return Err(Error::new(loc, "a symbol's name cannot be empty or hold a zero byte"));
        } else if !names.insert(name) {
            return Err(Error::new(loc, format!("'@{name}' is defined twice")));
        }
    }
    for global in &module.globals {
        let matches = |value: Const| module.consts.get_type(value) == Some(global.ty);
        if !module.types.is_value(global.ty) || !global.initializer.is_none_or(matches) {
            return Err(Error::new(
                global.loc,
                "the initializer does not have the variable's type",
            ));
        }
    }
    Ok(())
}

fn verify_constants(module: &Module) -> Result<(), Error> {
    let Module { types, consts, .. } = module;
    let mut depths = Vec::with_capacity(consts.iter().len());
    for constant in consts.iter() {
        let ty = consts.ty(constant);
        let deepest =
            consts.parts(constant).map(|part| depths.get(part.index()).unwrap_or(&u8::MAX));
        let depth = deepest.max().map_or(0, |depth| depth.saturating_add(1));
        depths.push(depth);
        let is_valid = u32::from(depth) <= MAX_NESTING
            && types.is_value(ty)
            && match *consts.kind(constant) {
                ConstKind::Int(value) => {
                    types.is_int(ty)
                        && (128 - value.leading_zeros()..=128).contains(&types.bits(ty))
                }
                ConstKind::WideInt(ref words) => {
                    let count = types.bits(ty).div_ceil(64) as usize;
                    types.is_int(ty) && count > 2 && words.len() == count
                }
                ConstKind::Float(bits) => ty.is_float() && bits >> (types.bits(ty) - 1) <= 1,
                ConstKind::Zero => ty.addr_space().is_some() || types.is_aggregate(ty),
                ConstKind::Undef | ConstKind::Poison => true,
                ConstKind::Aggregate(ref members) => {
                    (types.is_aggregate(ty) || types.is_vector(ty))
                        && members.len() as u64 == types.member_count(ty)
                        && members.iter().zip(0..).all(|(&member, index)| {
                            types.member(ty, index).is_some_and(|it| it.0 == consts.ty(member))
                        })
                }
                ConstKind::Global(global) => {
                    module.globals.get(global.index()).is_some_and(|it| Type::ptr(it.space) == ty)
                }
                ConstKind::Function(function) => {
                    function.index() < module.functions.len() && ty == Type::FLAT_PTR
                }
                ConstKind::Alias(alias) => (module.aliases.get(alias.index()))
                    .is_some_and(|it| consts.get_type(it.address) == Some(ty)),
                ConstKind::Offset(base, _) => consts.ty(base) == ty && ty.addr_space().is_some(),
                ConstKind::Cast(op, operand) => op.is_valid(types, consts.ty(operand), ty),
                ConstKind::Binary(op, left, right) => {
                    [left, right].map(|it| consts.ty(it)) == [ty; 2]
                        && !op.is_float()
                        && types.is_int(types.scalar(ty))
                }
            };
        if !is_valid {
            return Err(Error::new(Loc::NONE, "a constant does not fit its type"));
        }
    }
    Ok(())
}

/// Checks one function against the module's types, constants and signatures.
pub fn verify_function(module: &Module, function: &Function) -> Result<(), Error> {
    let fail =
        |problem: &str| Err(Error::new(function.loc, format!("'@{}' {problem}", function.name)));
    let is_param_type = |param: &Param| {
        let ParamAttrs { byval, byref, sret, .. } = param.attrs;
        let pointee = byval.or(byref).or(sret);
        module.types.is_value(param.ty)
            && pointee.is_none_or(|ty| module.types.is_value(ty) && param.ty.addr_space().is_some())
    };
    if !function.params.iter().all(is_param_type) || !module.types.contains(function.result) {
        return fail("has an invalid parameter or result type");
    } else if function.is_kernel() && (function.result != Type::VOID || function.is_variadic) {
        return fail("is a kernel, so it must return void and take a fixed list of arguments");
    } else if function.is_declaration() {
        return Ok(());
    }
    let Some(positions) = check_layout(function)? else {
        return fail("has a block that does not end in a terminator");
    };
    let flow = (function.block_count() > 1).then(|| {
        let cfg = Cfg::new(function);
        (DomTree::new(&cfg), cfg)
    });
    let reaches = |definition: Inst, block: Block, position: u32| match &flow {
        Some((_, cfg)) if !cfg.is_reachable(block) => true,
        _ if function[definition].block == block => positions[definition.index()] < position,
        Some((tree, _)) => tree.dominates(function[definition].block, block),
        None => false,
    };
    let mut operand_types = Vec::new();
    for inst in function.all_insts() {
        let data = &function[inst];
        operand_types.clear();
        for (index, &operand) in function.operands(inst).iter().enumerate() {
            let ty = match operand.kind() {
                ValueKind::Const(constant) => module.consts.get_type(constant),
                ValueKind::Arg(index) => function.params.get(index).map(|param| param.ty),
                ValueKind::Inst(it) if positions.get(it.index()).is_none_or(|&at| at == 0) => None,
                ValueKind::Inst(definition) => {
                    let (block, position) = match data.op {
                        Op::Phi => (function.targets(inst)[index], u32::MAX),
                        _ => (data.block, positions[inst.index()]),
                    };
                    if !reaches(definition, block, position) {
                        let name = function.inst_name(definition).unwrap_or("?");
                        let message = format!("'%{name}' is not defined on every path to this use");
                        return Err(Error::new(data.loc, message));
                    }
                    Some(function[definition].ty)
                }
            };
            match ty.filter(|&ty| module.types.is_value(ty)) {
                Some(ty) => operand_types.push(ty),
                None => return Err(Error::new(data.loc, "an operand is not a value")),
            }
        }
        typing::check(module, function, inst, &operand_types)?;
    }
    check_phi_edges(function)
}

/// Checks where phis, terminators and their targets are. Returns each live instruction's place in
/// its block, counted from 1, or nothing if a block is left open.
fn check_layout(function: &Function) -> Result<Option<Vec<u32>>, Error> {
    let mut positions = vec![0; function.inst_count()];
    for block in function.blocks() {
        let insts = function.insts(block);
        if insts.last().is_none_or(|&last| !function[last].op.is_terminator()) {
            return Ok(None);
        }
        let phi_count = function.phis(block).len();
        for (index, &inst) in insts.iter().enumerate() {
            let data = &function[inst];
            let is_target = |to: &Block| {
                to.index() < function.block_count() && (data.op == Op::Phi || *to != Block::ENTRY)
            };
            let problem = if data.block != block || positions[inst.index()] != 0 {
                "this instruction is in two places"
            } else if data.op == Op::Phi && (index >= phi_count || block == Block::ENTRY) {
                "a phi must be at the start of a block other than the entry"
            } else if data.op.is_terminator() && index + 1 != insts.len() {
                "a terminator must be the last instruction of its block"
            } else if !function
                .targets
                .get(data.target_range())
                .is_some_and(|it| it.iter().all(is_target))
            {
                "a branch must go to a block of this function other than the entry"
            } else {
                positions[inst.index()] = index as u32 + 1;
                continue;
            };
            return Err(Error::new(data.loc, problem));
        }
    }
    Ok(Some(positions))
}

fn check_phi_edges(function: &Function) -> Result<(), Error> {
    if function.blocks().all(|block| function[function.insts(block)[0]].op != Op::Phi) {
        return Ok(());
    }
    let edges: Vec<_> = function
        .blocks()
        .flat_map(|from| function.successors(from).iter().map(move |to| (to.0, from)))
        .collect();
    let predecessors = Lists::group(function.block_count(), &edges);
    let mut incoming = Vec::new();
    for block in function.blocks() {
        for &phi in function.phis(block) {
            incoming.clear();
            incoming.extend(function.incoming(phi).map(|(value, from)| (from, value)));
            incoming.sort_unstable();
            let sources = incoming.iter().map(|(from, _)| from);
            let problem = if !sources.eq(predecessors.get(block.index())) {
                "a phi must have one value for each edge into its block"
            } else if incoming.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[0] != pair[1]) {
                "this phi has two different values for one block"
            } else {
                continue;
            };
            return Err(Error::new(function[phi].loc, problem));
        }
    }
    Ok(())
}
