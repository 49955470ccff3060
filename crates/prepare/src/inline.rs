//! Inlines direct calls, callees first.

use petgraph::graph::{DiGraph, NodeIndex};
use wavec_ir::*;

use crate::edit::expand_each;
use crate::splice::Splicer;

/// How many instructions inlining may add: this many times the module's size, and then some.
const GROWTH_FACTOR: usize = 16;
const GROWTH_ALLOWANCE: usize = 100_000;
/// A function that is passed as an argument is called directly only once its taker is inlined.
const MAX_ROUNDS: u32 = 3;

#[derive(Clone, Copy, Default)]
struct Callee {
    may_be_inlined: bool,
    calls: u32,
    size: usize,
    indirect_calls: usize,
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

/// Improves a function before it is inlined.
pub type CleanUp<'a> = &'a mut dyn FnMut(&mut Module, FuncId);

pub fn inline_always(module: &mut Module) -> Result<(), Error> {
    mark_callees_of_pixel_shaders(module);
    if module.functions.iter().any(|it| it.attrs.flags.contains(FunctionFlags::ALWAYSINLINE)) {
        inline_where(module, &mut |_, _| (), &mut |_, _| false);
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
pub fn inline_where(module: &mut Module, clean_up: CleanUp, pays: Policy) {
    if module.functions.iter().all(|it| it.is_entry_point() || it.is_declaration()) {
        return;
    }
    let size: usize = module.functions.iter().map(Function::inst_count).sum();
    let mut budget = GROWTH_FACTOR * size + GROWTH_ALLOWANCE;
    // Which functions must keep their float arithmetic in place is known only after inlining.
    let clean_up =
        if crate::float_mode::is_set_in(module) { &mut |_: &mut Module, _| () } else { clean_up };
    for _ in 0..MAX_ROUNDS {
        if !inline_once(module, clean_up, pays, &mut budget) {
            break;
        }
    }
    // What is left is past the budget, which a second run must not renew.
    module.functions.iter_mut().for_each(|it| it.attrs.flags.remove(FunctionFlags::ALWAYSINLINE));
}

fn count_indirect_calls(module: &Module, function: &Function) -> usize {
    let is_indirect = |&inst: &Inst| {
        matches!(function[inst].op, Op::Call(_)) && direct_callee(module, function, inst).is_none()
    };
    function.all_insts().filter(is_indirect).count()
}

/// Returns whether an indirect call may have become direct.
fn inline_once(module: &mut Module, clean_up: CleanUp, pays: Policy, budget: &mut usize) -> bool {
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
    let mut has_new_calls = false;
    // Components come callees first.
    for component in petgraph::algo::kosaraju_scc(&graph) {
        for &node in &component {
            let id = FuncId::new(node.index());
            let indirect_calls = |module: &Module| count_indirect_calls(module, &module[id]);
            let (own, brought) =
                (indirect_calls(module), inline_calls(module, id, &callees, pays, budget));
            let callee = &mut callees[node.index()];
            let is_recursive = component.len() > 1 || graph.contains_edge(node, node);
            callee.may_be_inlined =
                callee.calls != 0 && !is_recursive && may_be_inlined(&module[id]);
            let is_variable = |&inst: &Inst| is_static_alloca(&module[id], inst);
            let is_untidy =
                || brought.is_some() || module[id].insts(Block::ENTRY).iter().any(is_variable);
            if callee.may_be_inlined && is_untidy() || brought.is_some_and(|it| it != 0) {
                clean_up(module, id);
            }
            (callee.size, callee.indirect_calls) =
                (module[id].all_insts().count(), indirect_calls(module));
            has_new_calls |= callee.indirect_calls < own + brought.unwrap_or(0);
        }
    }
    has_new_calls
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

/// If any was inlined, returns how many indirect calls they have brought.
fn inline_calls(
    module: &mut Module,
    id: FuncId,
    facts: &[Callee],
    pays: Policy,
    budget: &mut usize,
) -> Option<usize> {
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
        if let Some(left) =
            budget.checked_sub(facts[target.index()].size).filter(|_| matches && is_wanted)
        {
            *budget = left;
            callees.insert(call, target);
        }
    }
    if callees.is_empty() {
        return None;
    }
    // A call in unreachable code may be its own argument.
    crate::flow::tidy(module, id);
    let mut splicer = Splicer::default();
    let is_inlined = |_: &Module, inst| callees.contains_key(&inst);
    expand_each(module, id, is_inlined, |b, call| splicer.inline_call(b, call, callees[&call]));
    splicer.finish(&mut module[id]);
    Some(callees.values().map(|it| facts[it.index()].indirect_calls).sum())
}
