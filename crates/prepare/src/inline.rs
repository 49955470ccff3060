//! Inlines direct calls, callees first.

use petgraph::graph::{DiGraph, NodeIndex};
use wavec_ir::*;

use crate::edit::expand_each;

/// How many instructions inlining may add: this many times the module's size, and then some.
const GROWTH_FACTOR: usize = 16;
const GROWTH_ALLOWANCE: usize = 100_000;

#[derive(Clone, Copy, Default)]
struct Callee {
    may_be_inlined: bool,
    calls: u32,
}

/// A call that can be inlined. Its callee's own calls have been dealt with.
pub struct CallSite<'a> {
    pub caller: &'a Function,
    pub call: Inst,
    pub callee: FuncId,
    /// How many direct calls the callee had at the start.
    pub calls: u32,
}

type Policy<'a> = &'a mut dyn FnMut(&Module, CallSite) -> bool;

pub fn inline_always(module: &mut Module) -> Result<(), Error> {
    mark_callees_of_pixel_shaders(module);
    if module.functions.iter().any(|it| it.attrs.flags.contains(FunctionFlags::ALWAYSINLINE)) {
        inline_where(module, &mut |_, _| false);
    }
    Ok(())
}

/// Only the shader itself knows which of its lanes are helpers, or have been killed.
fn mark_callees_of_pixel_shaders(module: &mut Module) {
    let is_pixel = |&id: &FuncId| module[id].convention == CallingConv::Pixel;
    let mut pending: Vec<FuncId> = module.function_ids().filter(is_pixel).collect();
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(id) = pending.pop() {
        let callees =
            module[id].all_insts().filter_map(|it| direct_callee(module, &module[id], it));
        pending.extend(callees.filter(|&it| seen.insert(it)));
    }
    for id in seen {
        module[id].attrs.flags.remove(FunctionFlags::NOINLINE);
        module[id].attrs.flags.insert(FunctionFlags::ALWAYSINLINE);
    }
}

/// Inlines the functions that ask for it, and the calls that `pays` picks.
pub fn inline_where(module: &mut Module, pays: Policy) {
    if module.functions.iter().all(|it| it.is_entry_point() || it.is_declaration()) {
        return;
    }
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<NodeIndex> = module.functions.iter().map(|_| graph.add_node(())).collect();
    let mut callees = vec![Callee::default(); nodes.len()];
    for (function, &node) in module.functions.iter().zip(&nodes) {
        for callee in function.all_insts().filter_map(|inst| direct_callee(module, function, inst))
        {
            graph.add_edge(node, nodes[callee.index()], ());
            callees[callee.index()].calls += 1;
        }
    }
    let size: usize = module.functions.iter().map(Function::inst_count).sum();
    let mut budget = GROWTH_FACTOR * size + GROWTH_ALLOWANCE;
    // Components come callees first.
    for component in petgraph::algo::kosaraju_scc(&graph) {
        for node in &component {
            inline_calls(module, FuncId::new(node.index()), &callees, pays, &mut budget);
        }
        if let [node] = component[..] {
            let is_recursive = graph.contains_edge(node, node);
            let (function, callee) = (&module.functions[node.index()], &mut callees[node.index()]);
            callee.may_be_inlined = callee.calls != 0 && !is_recursive && may_be_inlined(function);
        }
    }
    // What is left is past the budget, which a second run must not renew.
    module.functions.iter_mut().for_each(|it| it.attrs.flags.remove(FunctionFlags::ALWAYSINLINE));
}

pub fn direct_callee(module: &Module, function: &Function, inst: Inst) -> Option<FuncId> {
    let Op::Call(_) = function[inst].op else { return None };
    module.as_function(function.operands(inst)[0])
}

pub fn is_static_alloca(function: &Function, inst: Inst) -> bool {
    let data = &function[inst];
    matches!(data.op, Op::Alloca(..))
        && data.block == Block::ENTRY
        && function.operands(inst)[0].as_const().is_some()
}

fn may_be_inlined(function: &Function) -> bool {
    let grows_stack =
        |inst| matches!(function[inst].op, Op::Alloca(..)) && !is_static_alloca(function, inst);
    !(function.is_declaration()
        || function.is_entry_point()
        || function.is_variadic
        || function.attrs.flags.contains(FunctionFlags::NOINLINE)
        || function.linkage.is_interposable()
        || function.all_insts().any(grows_stack))
}

fn inline_calls(
    module: &mut Module,
    id: FuncId,
    facts: &[Callee],
    pays: Policy,
    budget: &mut usize,
) {
    let caller = &module[id];
    let mut callees = rustc_hash::FxHashMap::default();
    for call in caller.all_insts() {
        let Some(target) =
            direct_callee(module, caller, call).filter(|it| facts[it.index()].may_be_inlined)
        else {
            continue;
        };
        let callee = &module[target];
        let arg_types =
            caller.operands(call)[1..].iter().map(|&arg| module.value_type(caller, arg));
        let matches =
            arg_types.eq(callee.params.iter().map(|it| it.ty)) && caller[call].ty == callee.result;
        let site = CallSite { caller, call, callee: target, calls: facts[target.index()].calls };
        let is_wanted =
            callee.attrs.flags.contains(FunctionFlags::ALWAYSINLINE) || pays(module, site);
        if let Some(left) = budget.checked_sub(callee.inst_count()).filter(|_| matches && is_wanted)
        {
            *budget = left;
            callees.insert(call, target);
        }
    }
    if callees.is_empty() {
        return;
    }
    // A call in unreachable code may be its own argument.
    crate::flow::tidy(module, id);
    let mut allocas = Vec::new();
    expand_each(
        module,
        id,
        |_, inst| callees.contains_key(&inst),
        |b, call| {
            let callee = std::mem::take(&mut b.module()[callees[&call]]);
            let result = inline_call(b, call, &callee, &mut allocas);
            b.module()[callees[&call]] = callee;
            result
        },
    );
    crate::edit::prepend_all(
        &mut module[id],
        allocas.into_iter().map(|it| (Block::ENTRY, it)).collect(),
    );
}

/// A private copy of what a `byval` argument points to.
fn copy_argument(
    b: &mut Builder,
    param: &Param,
    ty: Type,
    argument: Value,
    allocas: &mut Vec<Inst>,
) -> Value {
    let (size, natural) = (b.module().types.alloc_size(ty), b.module().types.align(ty));
    let (align, one, loc) = (param.attrs.align.unwrap_or(natural), b.i32(1), b.func().loc);
    let copy =
        b.func_mut().create(Op::Alloca(ty, align.max(natural)), Type::PRIVATE_PTR, &[one], loc);
    allocas.push(copy);
    let args = [copy.into(), argument, b.int(Type::I64, size.into()), b.bool(false)];
    if let Some(memcpy) = b.intrinsic(Intrinsic::Memcpy, Type::VOID, &args).as_inst() {
        b.func_mut()[memcpy].arg_aligns = [align, param.attrs.align.unwrap_or(Align::ONE)];
    }
    b.cast(CastOp::AddrSpaceCast, copy.into(), param.ty)
}

fn inline_call(
    b: &mut Builder,
    call: Inst,
    callee: &Function,
    allocas: &mut Vec<Inst>,
) -> Option<Value> {
    let mut args = b.func().operands(call)[1..].to_vec();
    for (arg, param) in args.iter_mut().zip(&callee.params) {
        if let Some(ty) = param.attrs.byval {
            *arg = copy_argument(b, param, ty, *arg, allocas);
        }
    }
    let blocks = copy_body(b, callee, &args, allocas);
    let after = b.add_block();
    b.br(blocks[0]);
    let (function, mut returned) = (b.func_mut(), Vec::new());
    for block in blocks {
        for index in 0..function.insts(block).len() {
            let inst = function.insts(block)[index];
            match function[inst].op {
                Op::Ret => {
                    returned.extend(function.operands(inst).first().map(|&value| (value, block)));
                    function.rewrite(inst, Op::Br, &[], &[after]);
                }
                Op::Call(site) => {
                    let site = &mut function.calls[site.index()];
                    (site.tail, site.must_tail) = (false, false);
                }
                _ => {}
            }
        }
    }
    b.switch_to(after);
    (callee.result != Type::VOID).then(|| b.phi(callee.result, &returned))
}

/// Copies the blocks of `callee`, returns and all. Its static allocas are left in no block.
pub fn copy_body(
    b: &mut Builder,
    callee: &Function,
    args: &[Value],
    allocas: &mut Vec<Inst>,
) -> Vec<Block> {
    let blocks: Vec<Block> = callee.blocks().map(|_| b.add_block()).collect();
    let function = b.func_mut();
    let mut copies = vec![Inst::new(0); callee.inst_count()];
    callee.all_insts().for_each(|inst| copies[inst.index()] = function.import(callee, inst));
    for inst in callee.all_insts() {
        let copy = copies[inst.index()];
        function.targets_mut(copy).iter_mut().for_each(|it| *it = blocks[it.index()]);
        for operand in function.operands_mut(copy) {
            *operand = match operand.kind() {
                ValueKind::Inst(it) => copies[it.index()].into(),
                ValueKind::Arg(index) => args[index],
                ValueKind::Const(_) => *operand,
            };
        }
        match is_static_alloca(callee, inst) {
            true => allocas.push(copy),
            false => function.append(blocks[callee[inst].block.index()], copy),
        }
    }
    blocks
}
