//! Control flow. A region is a small graph whose nodes hold statements, further regions included.
//! A few variables flow through it in phis, and the first is the fuel that every back edge burns.

use super::Generator;
use super::types::Ty;
use super::values::{Value, list};
use crate::features::Features;

/// Each node's successors. Node 0 is the entry and the last is the exit; every other node has an
/// edge from an earlier one, and its own last edge goes to a later one.
struct Graph {
    successors: Vec<Vec<usize>>,
    /// An `if`, or a loop with one exit: which lanes are active in it is beyond doubt.
    is_structured: bool,
}

impl Graph {
    fn predecessors(&self, node: usize) -> impl Iterator<Item = usize> {
        (0..self.successors.len()).filter(move |&from| self.successors[from].contains(&node))
    }

    /// For each node, the set of nodes that dominate it.
    fn dominators(&self) -> Vec<u32> {
        let count = self.successors.len();
        let mut sets: Vec<u32> = (0..count).map(|node| if node == 0 { 1 } else { !0 }).collect();
        for node in (0..count).flat_map(|_| 1..count) {
            sets[node] =
                self.predecessors(node).fold(!0, |common, from| common & sets[from]) | 1 << node;
        }
        sets
    }
}

/// What holds at the end of a node.
#[derive(Default)]
struct End {
    block: String,
    variables: Vec<Value>,
    visible: Vec<usize>,
}

impl Generator {
    fn graph(&mut self) -> Option<Graph> {
        let structured = |successors: &[&[usize]]| Graph {
            successors: successors.iter().map(|edges| edges.to_vec()).collect(),
            is_structured: true,
        };
        Some(match self.random.below(7) {
            0 if self.has(Features::BRANCHES) => structured(&[&[1, 2], &[2], &[]]),
            1 if self.has(Features::BRANCHES) => structured(&[&[1, 2], &[3], &[3], &[]]),
            2 if self.has(Features::LOOPS) => structured(&[&[1], &[1, 2], &[]]),
            3 if self.has(Features::LOOPS) => structured(&[&[1, 2], &[1, 2], &[]]),
            4.. if self.has(Features::UNSTRUCTURED | Features::IRREDUCIBLE) => {
                self.arbitrary_graph()
            }
            _ => return None,
        })
    }

    fn arbitrary_graph(&mut self) -> Graph {
        let last = self.random.between(3, 7) as usize;
        let mut later = |node: usize| self.random.between(node as u32 + 1, last as u32) as usize;
        let mut graph = Graph {
            successors: (0..last).map(|node| vec![later(node)]).chain([Vec::new()]).collect(),
            is_structured: false,
        };
        for node in 1..=last {
            if graph.predecessors(node).next().is_none() || self.random.percent(30) {
                let from = node - 1 - self.random.below(node.min(3) as u32) as usize;
                graph.successors[from].push(node);
            }
        }
        let dominators = graph.dominators();
        for node in
            (1..last).filter(|_| self.features.intersects(Features::LOOPS | Features::IRREDUCIBLE))
        {
            let head = self.random.between(1, node as u32) as usize;
            let is_allowed =
                dominators[node] >> head & 1 != 0 || self.features.contains(Features::IRREDUCIBLE);
            if is_allowed && graph.successors[node].len() == 1 && self.random.percent(70) {
                graph.successors[node].insert(0, head);
            }
        }
        graph
    }

    pub(super) fn label(&mut self, name: &str) {
        self.body.lines.push(format!("{name}:"));
        self.body.block = name.to_owned();
    }

    pub(super) fn region(&mut self) {
        let Some(graph) = (0..4).find_map(|_| self.graph()) else { return self.arithmetic() };
        let (dominators, last) = (graph.dominators(), graph.successors.len() - 1);
        let labels: Vec<_> = (0..=last).map(|_| self.name("b")).collect();
        let (was_converged, was_whole, uniform_share) =
            (self.body.converged, self.body.whole_group, self.random.of(&[0, 30, 60, 100]));
        self.wants_uniform = self.random.percent(uniform_share);
        let mut variables = vec![self.index_below(if self.body.depth == 0 { 8 } else { 4 })];
        for _ in 0..self.random.between(1, 4) {
            (self.wants_uniform, self.has_divergent_operand) = (self.random.percent(30), false);
            let ty = if self.random.percent(25) { Ty::I1 } else { self.any_type() };
            variables.push(self.operand(ty));
        }
        let (mut ends, mut phis) = (Vec::<End>::new(), Vec::new());
        let mut has_return = false;
        for node in 0..=last {
            if node > 0 {
                let above = (dominators[node] & !(1 << node)).ilog2() as usize;
                self.body.visible.clone_from(&ends[above].visible);
                self.label(&labels[node]);
                variables.clone_from(&ends[above].variables);
            }
            let mark = self.body.visible.len();
            if graph.successors.iter().flatten().filter(|&&to| to == node).count() > 1 {
                for (index, variable) in variables.iter_mut().enumerate() {
                    *variable = self.parameter(variable.ty, variable.uniform);
                    phis.push((self.body.lines.len(), node, index));
                    self.line(format!("{} = phi {} ", variable.text, variable.ty));
                }
            }
            if node == last {
                break;
            }
            if node > 0 {
                (self.body.converged, self.body.whole_group) =
                    (was_converged && graph.is_structured && !has_return, false);
                self.node(&mut variables, mark);
                has_return |= self.early_return() || (graph.is_structured && !self.body.converged);
            }
            (self.wants_uniform, self.has_divergent_operand) =
                (self.random.percent(uniform_share), false);
            self.terminator(node, &graph.successors[node], &labels, &mut variables[0]);
            variables.iter().for_each(|variable| self.mark_used(variable));
            ends.push(End {
                block: self.body.block.clone(),
                variables: variables.clone(),
                visible: self.body.visible.clone(),
            });
        }
        for (line, node, index) in phis {
            let edges = ends.iter().zip(&graph.successors).flat_map(|(end, targets)| {
                targets.iter().filter(|&&to| to == node).map(move |_| end)
            });
            self.body.lines[line] += &list(
                edges.map(|end| format!("[ {}, %{} ]", end.variables[index].text, end.block)),
            );
        }
        // Where a nested region may have returned, the lanes need not meet again.
        (self.body.converged, self.body.whole_group) = (
            was_converged && !has_return && !self.body.may_return,
            was_whole && !self.body.may_return,
        );
    }

    /// The statements of one node, which may give the variables new values.
    fn node(&mut self, variables: &mut [Value], mark: usize) {
        self.body.depth += 1;
        for _ in 0..self.random.below(4).min(self.budget) {
            self.statement();
        }
        self.body.depth -= 1;
        for variable in &mut variables[1..] {
            (self.wants_uniform, self.has_divergent_operand) = (variable.uniform, false);
            let step = if variable.ty.format().is_some() {
                "fadd"
            } else {
                self.random.of(&["add", "xor"])
            };
            *variable = match self.random.below(5) {
                0 => self.operand(variable.ty),
                1 | 2 => {
                    let change = self.operand(variable.ty);
                    self.binary(step, variable, &change)
                }
                _ => continue,
            };
            self.mark_used(variable);
        }
        // Variables that trade places need a parallel copy.
        if let [_, a, b, ..] = variables
            && a.ty == b.ty
        {
            std::mem::swap(a, b);
        }
        self.observe_unused(mark);
    }

    fn early_return(&mut self) -> bool {
        let returns =
            self.body.may_return && self.has(Features::UNSTRUCTURED) && self.random.percent(15);
        if returns {
            let (condition, leave, stay) =
                (self.expression("(eq (and a 7) 5)", Ty::I32), self.name("b"), self.name("b"));
            self.mark_used(&condition);
            self.line(format!("br {condition}, label %{leave}, label %{stay}"));
            self.label(&leave);
            self.line("ret void".into());
            self.label(&stay);
        }
        returns
    }

    fn terminator(&mut self, node: usize, targets: &[usize], labels: &[String], fuel: &mut Value) {
        let label = |index: usize| format!("label %{}", labels[targets[index]]);
        let (condition, text) = match *targets {
            [_] => return self.line(format!("br {}", label(0))),
            [first, _] => {
                let mut condition = self.condition(0);
                if first <= node {
                    let has_fuel = self.compare("sgt", fuel, &Value::i32(0));
                    *fuel = self.binary("add nsw", fuel, &Value::i32(!0));
                    self.mark_used(&condition);
                    condition = if self.random.percent(50) {
                        has_fuel
                    } else {
                        self.binary("and", &has_fuel, &condition)
                    };
                }
                if self.random.percent(30) {
                    condition = self.binary("xor", &condition, &Value::bool(true));
                    (condition.clone(), format!("br {condition}, {}, {}", label(1), label(0)))
                } else {
                    (condition.clone(), format!("br {condition}, {}, {}", label(0), label(1)))
                }
            }
            _ => {
                let selector = self.expression("(and a 7)", Ty::I32);
                let cases: Vec<_> = (1..targets.len())
                    .map(|case| format!("i32 {}, {}", case * 3 % 8, label(case)))
                    .collect();
                (
                    selector.clone(),
                    format!("switch {selector}, {} [ {} ]", label(0), cases.join(" ")),
                )
            }
        };
        self.mark_used(&condition);
        self.line(text);
    }
}
