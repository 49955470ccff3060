//! Turns recursion through `musttail` calls into a loop, so that it takes no stack.
//!
//! A jump will not do: lanes leave the recursion at different times. The functions of a cycle have
//! one prototype, so their bodies become the cases of one loop in a new function, which each of them
//! then calls. A `musttail` call that is in no cycle needs only a bounded stack, and stays a call.

use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use wavec_ir::*;

use crate::edit::prepend_all;
use crate::inline::direct_callee;
use crate::splice::copy_body;

/// The `musttail` call with which a block ends.
fn tail_call(function: &Function, block: Block) -> Option<Inst> {
    let [.., call, last] = *function.insts(block) else { return None };
    let Op::Call(site) = function[call].op else { return None };
    (function.calls[site.index()].must_tail && function[last].op == Op::Ret).then_some(call)
}

fn prototype(function: &Function) -> Vec<Type> {
    function.params.iter().map(|param| param.ty).chain([function.result]).collect()
}

pub fn loop_cycles(module: &mut Module) -> Result<(), Error> {
    let has_one = |&id: &FuncId| module[id].calls.iter().any(|site| site.must_tail);
    let callers: Vec<FuncId> = module.function_ids().filter(has_one).collect();
    let mut graph = DiGraph::<Option<FuncId>, ()>::new();
    let nodes: FxHashMap<FuncId, NodeIndex> =
        callers.iter().map(|&id| (id, graph.add_node(Some(id)))).collect();
    // One node stands for all the calls through a pointer that have one prototype.
    let mut pointers = FxHashMap::default();
    for &id in &callers {
        let function = &module[id];
        let pointer = *pointers.entry(prototype(function)).or_insert_with(|| graph.add_node(None));
        graph.add_edge(pointer, nodes[&id], ());
        for call in function.blocks().filter_map(|block| tail_call(function, block)) {
            let arguments = function.operands(call)[1..].iter();
            let types = arguments.map(|&it| module.value_type(function, it));
            let callee = direct_callee(module, function, call);
            if !types.chain([function[call].ty]).eq(prototype(function))
                || callee.is_some_and(|it| prototype(&module[it]) != prototype(function))
            {
                let message = "a `musttail` call must have the prototype of its caller";
                return Err(Error::new(function[call].loc, message));
            }
            if let Some(&target) = callee.map_or(Some(&pointer), |it| nodes.get(&it)) {
                graph.add_edge(nodes[&id], target, ());
            }
        }
    }
    for component in petgraph::algo::kosaraju_scc(&graph) {
        if component.len() > 1 || graph.contains_edge(component[0], component[0]) {
            let mut members: Vec<FuncId> = component.iter().filter_map(|&it| graph[it]).collect();
            members.sort_unstable();
            check(module, &members)?;
            merge(module, &members);
        }
    }
    Ok(())
}

fn check(module: &Module, members: &[FuncId]) -> Result<(), Error> {
    for function in members.iter().map(|&id| &module[id]) {
        let obstacle = if function.params.iter().any(|it| it.attrs.byval.is_some()) {
            "a `byval` argument"
        } else if function.is_variadic {
            "a variadic function"
        } else if members.len() > 1 && function.linkage.is_interposable() {
            "a weak function"
        } else {
            continue;
        };
        let message = format!("recursion by `musttail` through {obstacle} is not supported");
        return Err(Error::new(function.loc, message));
    }
    Ok(())
}

/// The phis at the top of the loop: which member runs next, and its arguments.
struct State {
    header: Block,
    member: Value,
    args: Vec<Value>,
}

impl State {
    fn continue_with(&self, b: &mut Builder, member: Value, args: &[Value]) {
        let from = b.block();
        b.add_incoming(self.member, member, from);
        self.args.iter().zip(args).for_each(|(&phi, &arg)| b.add_incoming(phi, arg, from));
        b.br(self.header);
    }
}

fn merge(module: &mut Module, members: &[FuncId]) {
    let first = &module[members[0]];
    let (result, loc, attrs) = (first.result, first.loc, first.attrs.clone());
    let mut params: Vec<Type> = first.params.iter().map(|it| it.ty).collect();
    params.push(Type::I32);
    let name = format!(".L{}.tail_calls", first.name);
    let mut b = Builder::function(module, &name, &params, result);
    let merged = b.id();
    b.set_loc(loc);
    let function = b.func_mut();
    (function.loc, function.linkage) = (loc, Linkage::Private);
    function.attrs = FunctionAttrs { flags: FunctionFlags::empty(), ..attrs };

    let header = b.add_block();
    b.br(header);
    b.switch_to(header);
    let mut args: Vec<Value> =
        (0..params.len()).map(|it| b.phi(params[it], &[(Value::arg(it), Block::ENTRY)])).collect();
    let state = State { header, member: args.remove(params.len() - 1), args };
    let (mut cases, mut allocas, mut by_pointer) = (Vec::new(), Vec::new(), Vec::new());
    for (index, &id) in (0..).zip(members) {
        let body = std::mem::take(&mut b.module()[id]);
        let blocks = copy_body(&mut b, &body, &state.args, &mut allocas);
        b.module()[id] = body;
        cases.push((index, blocks[0]));
        for block in blocks {
            let Some(call) = tail_call(b.func(), block) else { continue };
            let operands = b.func().operands(call).to_vec();
            match b.module().as_function(operands[0]).map(|it| members.binary_search(&it)) {
                Some(Ok(next)) => {
                    reopen(&mut b, block);
                    let next = b.i32(next as i32);
                    state.continue_with(&mut b, next, &operands[1..]);
                }
                Some(Err(_)) => {}
                None => by_pointer.push(call),
            }
        }
    }
    follow_pointers(&mut b, &state, members, &by_pointer);
    b.switch_to(header);
    b.switch(state.member, cases[0].1, &cases[1..]);
    prepend_all(b.func_mut(), allocas.into_iter().map(|it| (Block::ENTRY, it)).collect());

    for (index, &id) in (0..).zip(members) {
        module[id].delete_body();
        let entry = module[id].add_block();
        let mut b = Builder::at_end_of(module, id, entry);
        b.set_loc(b.func().loc);
        let args: Vec<Value> =
            (0..state.args.len()).map(Value::arg).chain([b.i32(index)]).collect();
        let value = b.call(merged, &args);
        b.ret((result != Type::VOID).then_some(value));
    }
}

/// Takes the call and the return off the end of a block, and goes on from there.
fn reopen(b: &mut Builder, block: Block) {
    b.func_mut().pop_inst(block);
    b.func_mut().pop_inst(block);
    b.switch_to(block);
}

/// Brings the calls through pointers to one place, where a pointer to a member continues the loop
/// and any other is called.
fn follow_pointers(b: &mut Builder, state: &State, members: &[FuncId], calls: &[Inst]) {
    let Some(&kept) = calls.first() else { return };
    let (lookup, inside, outside) = (b.add_block(), b.add_block(), b.add_block());
    let sources: Vec<Block> = calls.iter().map(|&call| b.func()[call].block).collect();
    for &block in &sources {
        reopen(b, block);
        b.br(lookup);
    }
    b.switch_to(lookup);
    let mut operands = b.func().operands(kept).to_vec();
    for (index, operand) in operands.iter_mut().enumerate() {
        let values = calls.iter().map(|&call| b.func().operands(call)[index]);
        let incoming: Vec<_> = values.zip(sources.iter().copied()).collect();
        *operand = b.phi(b.type_of(*operand), &incoming);
    }
    let none = b.i32(-1);
    let next = (0..).zip(members).fold(none, |otherwise, (index, &id)| {
        let (address, index) = (b.module().function_address(id).into(), b.i32(index));
        let is_it = b.icmp(IntPredicate::Eq, operands[0], address);
        b.select(is_it, index, otherwise)
    });
    let is_member = b.icmp(IntPredicate::Ne, next, none);
    b.cond_br(is_member, inside, outside);
    b.switch_to(inside);
    state.continue_with(b, next, &operands[1..]);
    b.func_mut().operands_mut(kept).copy_from_slice(&operands);
    b.func_mut().append(outside, kept);
    b.switch_to(outside);
    b.ret((b.func()[kept].ty != Type::VOID).then_some(kept.into()));
}
