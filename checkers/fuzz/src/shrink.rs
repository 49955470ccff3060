//! Makes a failing program small while it still fails in the same way.
//!
//! It edits the IR, so it serves any kernel. Each kind of edit is tried on large runs of
//! instructions, then on ever smaller ones. The interpreter refuses an edit that makes the program
//! undefined, and the race detector one that makes work-items share memory.

use std::collections::{HashMap, HashSet};

use wavec_device::launch::Launch;
use wavec_interp::Interpreter;
use wavec_ir::{Block, CastOp, Function, Inst, Intrinsic, Module, Op, Type, Value};

use crate::compare::{Disagreement, Judge, Verdict};

#[derive(Clone, Copy, Debug)]
enum Edit {
    /// Drop an instruction with an effect.
    Remove,
    /// Always take this successor.
    Branch(usize),
    /// Use this number in place of the result.
    Constant(i128),
    /// Use this operand in place of the result.
    Operand(usize),
}

const EDITS: [Edit; 8] = [
    Edit::Remove,
    Edit::Branch(1),
    Edit::Branch(0),
    Edit::Constant(0),
    Edit::Operand(0),
    Edit::Operand(1),
    Edit::Operand(2),
    Edit::Constant(1),
];

fn applies(module: &Module, function: &Function, inst: Inst, edit: Edit) -> bool {
    let data = &function[inst];
    let is_value = data.ty != Type::VOID && module.types.scalar(data.ty).addr_space().is_none();
    // Addresses differ from one compiler to the next, so none may become a result.
    let is_address = |inst: Inst| function[inst].op == Op::Cast(CastOp::PtrToInt);
    let uses_address = function.operands(inst).iter().filter_map(|it| it.as_inst()).any(is_address);
    match edit {
        Edit::Constant(_) if is_address(inst) => false,
        Edit::Operand(_) if uses_address => false,
        Edit::Remove => data.op.has_side_effects() && !data.op.is_terminator(),
        Edit::Branch(_) => {
            matches!(data.op, Op::CondBr | Op::Switch) && function.targets(inst).len() > 1
        }
        Edit::Constant(number) => is_value && (number == 0 || !module.types.is_aggregate(data.ty)),
        // Without its fence, the arithmetic around it would have more than one right result.
        Edit::Operand(_) if data.op == Op::Intrinsic(Intrinsic::ArithmeticFence) => false,
        Edit::Operand(index) => function
            .operands(inst)
            .get(index)
            .is_some_and(|&operand| module.value_type(function, operand) == data.ty),
    }
}

fn sites(module: &Module, edit: Edit) -> Vec<(usize, Inst)> {
    let in_function = |(index, function)| {
        Function::all_insts(function)
            .filter(move |&inst| applies(module, function, inst, edit))
            .map(move |inst| (index, inst))
    };
    module.functions.iter().enumerate().flat_map(in_function).collect()
}

fn apply(module: &Module, edit: Edit, sites: &[(usize, Inst)]) -> String {
    let mut module = module.clone();
    let Module { functions, consts, types, .. } = &mut module;
    for (index, function) in
        functions.iter_mut().enumerate().filter(|(_, function)| !function.is_declaration())
    {
        let mut replacements = HashMap::new();
        for &(_, inst) in sites.iter().filter(|site| site.0 == index) {
            let ty = function[inst].ty;
            let replacement: Value = match edit {
                Edit::Branch(successor) => {
                    let target = function.targets(inst)[successor];
                    function.rewrite(inst, Op::Br, &[], &[target]);
                    continue;
                }
                Edit::Remove if ty == Type::VOID => inst.into(),
                Edit::Remove | Edit::Constant(0) => consts.zero(types, ty).into(),
                Edit::Constant(number) if types.scalar(ty).is_float() => {
                    consts.float(types, ty, number as f64).into()
                }
                Edit::Constant(number) => consts.int(types, ty, number).into(),
                Edit::Operand(operand) => function.operands(inst)[operand],
            };
            replacements.insert(inst, replacement);
        }
        // A chain of replacements is no longer than their number, unless it is a cycle.
        let next = |value: &Value| replacements.get(&value.as_inst()?).copied();
        function.map_operands(|value| {
            std::iter::successors(Some(value), next)
                .take(replacements.len() + 1)
                .last()
                .unwrap_or(value)
        });
        function.blocks().for_each(|block| {
            function.retain_insts(block, |inst, _| !replacements.contains_key(&inst))
        });
        remove_dead_blocks(function);
        remove_dead_instructions(function);
        merge_blocks(function);
    }
    without_unused_globals(&module.to_string())
}

fn remove_dead_blocks(function: &mut Function) {
    let (mut reached, mut pending) = (HashSet::new(), vec![Block::ENTRY]);
    while let Some(block) = pending.pop() {
        if reached.insert(block) {
            pending.extend(function.successors(block));
        }
    }
    let kept: Vec<_> = function.blocks().filter(|block| reached.contains(block)).collect();
    for &block in &kept {
        for phi in function.phis(block).to_vec() {
            let edges =
                |from: Block| function.successors(from).iter().filter(|&&to| to == block).count();
            let mut room: HashMap<_, _> =
                function.targets(phi).iter().map(|&from| (from, edges(from))).collect();
            function.retain_incoming(phi, |_, from| {
                room.insert(from, room[&from].saturating_sub(1)) > Some(0)
            });
        }
    }
    function.renumber_blocks(&kept);
}

/// Appends to each block the successor that it alone jumps to.
fn merge_blocks(function: &mut Function) {
    let mut entries = vec![0; function.block_count()];
    function
        .blocks()
        .flat_map(|block| function.successors(block))
        .for_each(|to| entries[to.index()] += 1);
    for block in function.blocks() {
        while !function.insts(block).is_empty()
            && let [next] = *function.successors(block)
            && next != block
            && entries[next.index()] == 1
            && function.phis(next).is_empty()
        {
            function.pop_inst(block);
            function.take_insts(next).into_iter().for_each(|inst| function.append(block, inst));
            let phis: Vec<_> = function
                .successors(block)
                .iter()
                .flat_map(|&to| function.phis(to))
                .copied()
                .collect();
            for phi in phis {
                function
                    .targets_mut(phi)
                    .iter_mut()
                    .filter(|from| **from == next)
                    .for_each(|from| *from = block);
            }
        }
    }
    let kept: Vec<_> =
        function.blocks().filter(|&block| !function.insts(block).is_empty()).collect();
    function.renumber_blocks(&kept);
}

fn remove_dead_instructions(function: &mut Function) {
    let mut pending: Vec<_> =
        function.all_insts().filter(|&inst| function[inst].op.has_side_effects()).collect();
    let mut live = HashSet::new();
    while let Some(inst) = pending.pop() {
        if live.insert(inst) {
            pending.extend(function.operands(inst).iter().filter_map(|operand| operand.as_inst()));
        }
    }
    function
        .blocks()
        .for_each(|block| function.retain_insts(block, |inst, _| live.contains(&inst)));
}

fn global_names(text: &str) -> impl Iterator<Item = &str> {
    text.split('@').skip(1).filter_map(|rest| rest.split([' ', '(', ',', ')', '\n']).next())
}

/// Drops the internal functions and variables whose name occurs only once.
fn without_unused_globals(text: &str) -> String {
    let mut is_skipping = false;
    let keeps = |line: &&str| {
        let is_definition =
            (line.starts_with("define") || line.starts_with('@')) && line.contains(" internal ");
        is_skipping |= is_definition
            && global_names(line)
                .next()
                .is_some_and(|name| global_names(text).filter(|&other| other == name).count() == 1);
        let keep = !is_skipping;
        is_skipping &= !(*line == "}" || line.starts_with('@'));
        keep
    };
    text.lines().filter(keeps).flat_map(|line| [line, "\n"]).collect()
}

fn is_racy(judge: &Judge<'_>, text: &str, launch: &Launch) -> bool {
    let options = wavec_interp::Options {
        detect_races: true,
        step_limit: judge.step_limit,
        ..wavec_interp::Options::new(judge.subtarget)
    };
    wavec_ir::parse(text.as_bytes()).is_ok_and(|module| {
        Interpreter::new(&module)
            .and_then(|mut interpreter| interpreter.run(launch, &options))
            .is_err()
    })
}

/// The smallest program found in at most `attempts` tries, and how it fails.
pub fn shrink(
    judge: &Judge<'_>,
    text: &str,
    launch: &Launch,
    mut failure: Disagreement,
    mut attempts: u32,
) -> (String, Disagreement) {
    let steps = judge.interpret(text, launch).map_or(judge.step_limit, |outcome| outcome.steps);
    let judge = Judge { step_limit: 2 * steps + 1000, ..*judge };
    let (signature, mut text) = (failure.signature(), text.to_owned());
    let minds_races =
        !matches!(failure, Disagreement::Compiler(_)) && !is_racy(&judge, &text, launch);
    let Ok(mut module) = wavec_ir::parse(text.as_bytes()) else { return (text, failure) };
    let mut has_shrunk = true;
    while std::mem::take(&mut has_shrunk) {
        for edit in EDITS {
            let mut run = sites(&module, edit).len();
            while run > 0 {
                // From the end, so that the sites yet to be tried keep their places.
                let mut end = usize::MAX;
                while end > 0 && attempts > 0 {
                    let sites = sites(&module, edit);
                    let range = end.min(sites.len()).saturating_sub(run)..end.min(sites.len());
                    (end, attempts) = (range.start, attempts - 1);
                    let candidate = apply(&module, edit, &sites[range]);
                    if candidate != text
                        && let Verdict::Disagree(new) = judge.judge(&candidate, launch)
                        && new.signature() == signature
                        && !(minds_races && is_racy(&judge, &candidate, launch))
                        && let Ok(smaller) = wavec_ir::parse(candidate.as_bytes())
                    {
                        (module, text, failure, has_shrunk) = (smaller, candidate, new, true);
                    }
                }
                run /= 2;
            }
        }
    }
    (text, failure)
}
