//! A function's DAGs as text or as Graphviz DOT, block by block.

use std::fmt::Write;

use petgraph::dot::{Config, Dot};
use petgraph::graph::DiGraph;

use crate::{Dag, Exit, Op, Ty, Usage, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Dot,
}

/// Prints the live nodes. `note` may add to a node's line, such as the instruction chosen for it.
pub fn dump(dag: &Dag, title: &str, format: Format, note: &dyn Fn(Value) -> String) -> String {
    let mut usage = Usage::default();
    usage.count_uses(dag);
    let is_shown = |&value: &Value| usage.is_live(value) && dag.op(value) != Op::Const;
    let mut shown: Vec<Value> = dag.values().filter(is_shown).collect();
    shown.sort_by_key(|&value| dag.node(value).block);
    let line = |value| format!("{value}: {}{}", describe(dag, value), note(value));
    match format {
        Format::Text => text(dag, title, &shown, &line),
        Format::Dot => dot(dag, title, &shown, &line),
    }
}

fn text(dag: &Dag, title: &str, shown: &[Value], line: &dyn Fn(Value) -> String) -> String {
    let mut out = format!("; {}\n", title.escape_debug());
    let mut shown = shown.iter().peekable();
    for block in dag.cfg.ids() {
        _ = writeln!(out, "{block}:");
        while let Some(&value) = shown.next_if(|&&value| dag.node(value).block == block) {
            _ = writeln!(out, "  {}", line(value));
        }
        _ = writeln!(out, "  {}", exit(dag, block));
    }
    out
}

fn dot(dag: &Dag, title: &str, shown: &[Value], line: &dyn Fn(Value) -> String) -> String {
    let mut graph = DiGraph::<String, &str>::new();
    let mut indices = vec![None; dag.node_count()];
    for &value in shown {
        let label = format!("{} {}", dag.node(value).block, line(value));
        indices[value.index()] = Some(graph.add_node(label));
    }
    let mut users: Vec<_> = (shown.iter().zip(graph.node_indices()))
        .map(|(&value, index)| {
            let chains = dag.args(value).len() - dag.data_args(value).len();
            let mut operands = dag.args(value).to_vec();
            if dag.op(value) == Op::Phi {
                operands.extend(dag.incoming(value).iter().map(|&(_, value)| value));
            }
            (index, chains, operands)
        })
        .collect();
    for block in dag.cfg.ids() {
        let chain = dag.exit_chain(block);
        let operands = chain.iter().chain(dag.exit_values(block)).copied().collect();
        let index = graph.add_node(format!("{block} {}", exit(dag, block)));
        users.push((index, chain.iter().len(), operands));
    }
    for (user, chains, operands) in users {
        for (position, operand) in operands.into_iter().enumerate() {
            if let Some(operand) = indices[operand.index()] {
                graph.add_edge(operand, user, if position < chains { "dashed" } else { "solid" });
            }
        }
    }
    let body = Dot::with_attr_getters(
        &graph,
        &[Config::EdgeNoLabel, Config::GraphContentOnly],
        &|_, edge| format!("style = {} ", edge.weight()),
        &|_, _| "shape = box ".to_owned(),
    );
    format!("digraph {{\n    label = \"{}\"\n{body}}}\n", title.escape_default())
}

fn operand(dag: &Dag, value: Value) -> String {
    match (dag.as_constant(value), dag.as_signed(value)) {
        (Some(bit), _) if dag.ty(value) == Ty::I1 => (bit == 1).to_string(),
        (_, Some(small @ -4096..=4096)) => small.to_string(),
        (Some(bits), _) => format!("{bits:#x}"),
        _ => value.to_string(),
    }
}

fn operands(dag: &Dag, values: &[Value]) -> String {
    values.iter().map(|&value| operand(dag, value)).collect::<Vec<_>>().join(", ")
}

/// A node's operation, type, operands and properties.
pub fn describe(dag: &Dag, value: Value) -> String {
    let node = dag.node(value);
    let mut out = node.op.name().to_owned();
    if node.ty != Ty::TOKEN {
        _ = write!(out, ".{}", node.ty);
    }
    if matches!(node.op, Op::Machine | Op::Convergent | Op::Effect | Op::Fetch) {
        _ = write!(out, " {}", dag.machine(value).opcode.name());
    }
    if !dag.args(value).is_empty() {
        _ = write!(out, " {}", operands(dag, dag.args(value)));
    }
    match node.op {
        Op::Const => _ = write!(out, " {}", operand(dag, value)),
        Op::Phi => {
            for &(block, value) in dag.incoming(value) {
                _ = write!(out, " [{} from {block}]", operand(dag, value));
            }
        }
        Op::Input
        | Op::Register
        | Op::Symbol
        | Op::Extract
        | Op::IndexedRead
        | Op::IndexedWrite
        | Op::Result
        | Op::Call
        | Op::Asm => {
            _ = write!(out, " #{}", node.imm as u32);
        }
        op if op.is_chained() && !matches!(op, Op::Effect | Op::Fetch) => {
            let memory = dag.memory(value);
            _ = write!(out, " <{}", memory.access);
            memory.atomic.iter().for_each(|op| _ = write!(out, " {op:?}"));
            if memory.offset != 0 {
                _ = write!(out, " offset {}", memory.offset);
            }
            out += if memory.signed { " signed" } else { "" };
            out += if memory.scalar { " scalar>" } else { ">" };
        }
        _ => {}
    }
    node.flags.iter_names().for_each(|(name, _)| _ = write!(out, " {}", name.to_lowercase()));
    if node.divergent && node.ty != Ty::TOKEN {
        out += " divergent";
    }
    out
}

fn exit(dag: &Dag, block: crate::BlockId) -> String {
    let values = operands(dag, dag.exit_values(block));
    let mut out = match dag.cfg.block(block).exit {
        Exit::Jump(target) => format!("jump {target}"),
        Exit::Branch { taken, not_taken, divergent } => {
            let kind = if divergent { "divergent_branch" } else { "branch" };
            format!("{kind} {values} ? {taken} : {not_taken}")
        }
        Exit::Return => format!("return {values}").trim_end().to_owned(),
    };
    dag.exit_chain(block).iter().for_each(|chain| _ = write!(out, " after {chain}"));
    out
}
