//! Which values, branches and loops may differ between the lanes of a wave.
//!
//! It needs a prepared function: reducible, with loop-closed values and one latch per loop.
//!
//! Divergence flows from operands to results, and from a divergent branch to the phis of its
//! *joins*: the blocks that disjoint paths from its two sides reach. Joins are found by giving each
//! side a label and pushing labels forward, earliest block first, until one is left. A label jumps
//! from a block straight to its frontier (the targets of edges that leave its subtree in the
//! [`BlockOrder`]), so nested regions are stepped over. If a label leaves the loop while another is
//! still about, the loop is divergent: its exits are joins, and act as the sides of a branch.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{BlockOrder, Flow, Lists, LoopId};
use crate::*;

/// Past this many steps per block, every merge is taken for a join. That is safe, and keeps time
/// linear on graphs such as long ladders.
const STEPS_PER_BLOCK: usize = 256;

#[derive(Clone, Debug)]
pub struct Uniformity {
    /// For a conditional branch, whether its condition is divergent.
    insts: Vec<bool>,
    args: Vec<bool>,
    joins: Vec<bool>,
    loops: Vec<bool>,
}

impl Uniformity {
    pub fn new(module: &Module, function: &Function, flow: &Flow, order: &BlockOrder) -> Self {
        let in_vgpr =
            |it: &Param| !function.is_kernel() && !it.attrs.flags.contains(ParamFlags::INREG);
        let facts = Uniformity {
            insts: vec![false; function.inst_count()],
            args: function.params.iter().map(in_vgpr).collect(),
            joins: vec![false; function.block_count()],
            loops: vec![false; flow.loops.len()],
        };
        let mut solver = Solver {
            function,
            flow,
            order,
            facts,
            frontiers: None,
            labels: Vec::new(),
            steps_left: STEPS_PER_BLOCK * function.block_count(),
            front: BinaryHeap::new(),
            new_phis: Vec::new(),
        };
        solver.sweep(module);
        solver.follow_back_edges();
        solver.facts
    }

    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst.index()],
            ValueKind::Arg(index) => self.args[index],
            ValueKind::Const(_) => false,
        }
    }

    /// Whether lanes may leave `block` by different edges.
    pub fn is_divergent_branch(&self, function: &Function, block: Block) -> bool {
        function.successors(block).len() > 1 && self.insts[function.terminator(block).index()]
    }

    /// Whether lanes may arrive by different edges or at different times, which makes every phi of
    /// the block divergent.
    pub fn is_join(&self, block: Block) -> bool {
        self.joins[block.index()]
    }

    /// Whether lanes may leave the loop at different times or by different exits.
    pub fn is_divergent_loop(&self, id: LoopId) -> bool {
        self.loops[id.index()]
    }
}

fn is_source_of_divergence(module: &Module, function: &Function, inst: Inst) -> bool {
    match function[inst].op {
        Op::Load(_) => {
            let pointer = module.value_type(function, function.operands(inst)[0]);
            pointer == Type::PRIVATE_PTR || pointer == Type::FLAT_PTR
        }
        Op::AtomicRmw(..) | Op::CmpXchg(..) | Op::Call(_) => true,
        Op::Intrinsic(intrinsic) => intrinsic.is_source_of_divergence(),
        Op::InlineAsm(asm) => module[asm].constraints.split(',').any(|constraint| {
            let class = constraint.trim_start_matches(['=', '&', '{']);
            let is_scalar = class.starts_with('s') && !class.contains(['v', 'a']);
            constraint.trim_start().starts_with('=') && !is_scalar
        }),
        _ => false,
    }
}

fn follows_operands(op: Op) -> bool {
    !matches!(op, Op::Intrinsic(intrinsic) if intrinsic.is_always_uniform())
}

struct Solver<'a> {
    function: &'a Function,
    flow: &'a Flow,
    order: &'a BlockOrder,
    facts: Uniformity,
    /// Made at the first divergent branch.
    frontiers: Option<Lists<Block>>,
    /// The label of each block that is in `front`.
    labels: Vec<Block>,
    steps_left: usize,
    /// Positions of labelled blocks.
    front: BinaryHeap<Reverse<usize>>,
    /// Phis that became divergent, and whose users may not know yet.
    new_phis: Vec<Inst>,
}

impl Solver<'_> {
    /// Settles everything that does not depend on a back edge.
    fn sweep(&mut self, module: &Module) {
        let function = self.function;
        for &block in self.order.blocks() {
            for &inst in function.insts(block) {
                let mut operands = function.operands(inst).iter();
                self.facts.insts[inst.index()] |=
                    match operands.any(|&it| self.facts.is_divergent(it)) {
                        true => follows_operands(function[inst].op),
                        false => is_source_of_divergence(module, function, inst),
                    };
            }
            if self.facts.is_divergent_branch(function, block) {
                self.diverge_at(block);
            }
        }
        // A join comes after its branch, so the sweep has seen its phis, unless all were marked.
        if self.steps_left != 0 {
            self.new_phis.clear();
        }
    }

    fn follow_back_edges(&mut self) {
        let function = self.function;
        for id in self.flow.loops.ids() {
            for &phi in function.phis(self.flow.loops[id].header) {
                if function.operands(phi).iter().any(|&it| self.facts.is_divergent(it)) {
                    self.mark_phi(phi);
                }
            }
        }
        if self.new_phis.is_empty() {
            return;
        }
        let mut uses = Vec::new();
        for user in function.all_insts().filter(|user| !self.facts.insts[user.index()]) {
            if follows_operands(function[user].op) {
                let operands = function.operands(user).iter().filter_map(|it| it.as_inst());
                uses.extend(operands.map(|operand| (operand.0, user)));
            }
        }
        let users = Lists::group(function.inst_count(), &uses);
        while let Some(inst) = self.new_phis.pop() {
            for &user in users.get(inst.index()) {
                if !std::mem::replace(&mut self.facts.insts[user.index()], true) {
                    match function[user].op {
                        Op::CondBr | Op::Switch => self.diverge_at(function[user].block),
                        _ => self.new_phis.push(user),
                    }
                }
            }
        }
    }

    fn mark_phi(&mut self, phi: Inst) {
        if !std::mem::replace(&mut self.facts.insts[phi.index()], true) {
            self.new_phis.push(phi);
        }
    }

    fn mark_join(&mut self, block: Block) {
        if !std::mem::replace(&mut self.facts.joins[block.index()], true) {
            self.function.phis(block).iter().for_each(|&phi| self.mark_phi(phi));
        }
    }

    /// Gives up at the step limit.
    fn compute_frontiers(&mut self) -> Option<Lists<Block>> {
        let Flow { cfg, .. } = self.flow;
        let (mut pairs, mut last_added) = (Vec::new(), vec![Block::NONE; cfg.block_count()]);
        for &target in self.order.blocks() {
            let stop = self.order.parent(target);
            for &from in
                cfg.predecessors(target).iter().filter(|&&it| !cfg.is_retreating(it, target))
            {
                let ancestors = std::iter::successors(Some(from), |&it| self.order.parent(it));
                for block in ancestors.take_while(|&it| Some(it) != stop) {
                    if std::mem::replace(&mut last_added[block.index()], target) == target {
                        break;
                    }
                    self.steps_left = self.steps_left.checked_sub(1)?;
                    pairs.push((block.0, target));
                }
            }
        }
        self.labels = vec![Block::NONE; cfg.block_count()];
        Some(Lists::group(cfg.block_count(), &pairs))
    }

    fn diverge_at(&mut self, block: Block) {
        if self.steps_left == 0 {
            return;
        }
        if let Some(frontiers) = self.frontiers.take().or_else(|| self.compute_frontiers()) {
            let loops = &self.flow.loops;
            let (mut sides, mut within) = (self.function.successors(block), loops.innermost(block));
            while let Some(id) = self.find_joins(&frontiers, sides, within) {
                if std::mem::replace(&mut self.facts.loops[id.index()], true) {
                    break;
                }
                (sides, within) = (frontiers.get(loops[id].header.index()), loops[id].parent);
                sides.iter().for_each(|&exit| self.mark_join(exit));
            }
            self.frontiers = Some(frontiers);
        }
        if self.steps_left == 0 {
            self.assume_the_worst();
        }
    }

    /// Marks the joins of `sides` inside the loop `within`, and returns that loop if it diverges.
    fn find_joins(
        &mut self,
        frontiers: &Lists<Block>,
        sides: &[Block],
        within: Option<LoopId>,
    ) -> Option<LoopId> {
        let mut escaped = false;
        for &side in sides {
            escaped |= !self.push_label(side, side, within);
        }
        while let Some(Reverse(position)) = self.front.pop() {
            let block = self.order.blocks()[position];
            let label = std::mem::replace(&mut self.labels[block.index()], Block::NONE);
            if !self.front.is_empty() && self.steps_left != 0 {
                for &next in frontiers.get(block.index()) {
                    escaped |= !self.push_label(next, label, within);
                }
            }
        }
        within.filter(|_| escaped)
    }

    /// Returns whether `block` is inside the loop.
    fn push_label(&mut self, block: Block, label: Block, within: Option<LoopId>) -> bool {
        self.steps_left = self.steps_left.saturating_sub(1);
        match within {
            Some(id) if !self.flow.loops.contains(id, block) => return false,
            Some(id) if self.flow.loops[id].header == block => return true,
            _ => {}
        }
        let present = self.labels[block.index()];
        if present == Block::NONE {
            self.labels[block.index()] = label;
            self.front.push(Reverse(self.order.position(block)));
        } else if present != label {
            self.labels[block.index()] = block;
            self.mark_join(block);
        }
        true
    }

    fn assume_the_worst(&mut self) {
        let Flow { cfg, loops, .. } = self.flow;
        self.facts.loops.fill(true);
        for &block in self.order.blocks().iter().filter(|&&it| loops.headed_by(it).is_none()) {
            let predecessors = cfg.predecessors(block);
            let exits = |&from: &Block| loops.left_between(from, block).next().is_some();
            if predecessors.len() > 1 || predecessors.iter().any(exits) {
                self.mark_join(block);
            }
        }
    }
}
