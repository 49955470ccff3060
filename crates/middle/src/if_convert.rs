//! If-conversion: a branch around a few cheap instructions becomes selects.
//!
//! Needs every block to be reachable. Leaves some unreachable.

use wavec_ir::analysis::Cfg;
use wavec_ir::*;

use wavec_prepare::edit::{is_speculatable, rename_predecessor};

/// What both arms and the selects may cost together. A divergent branch takes about as many.
const MAX_COST: usize = 8;
/// A merge with more edges is left alone, which keeps the search of its phis short.
const MAX_EDGES: u32 = 8;

struct Converter<'a> {
    module: &'a mut Module,
    id: FuncId,
    /// How many edges go into each block.
    edges: Vec<u32>,
}

/// Returns whether anything changed.
pub fn convert(module: &mut Module, id: FuncId) -> bool {
    let cfg = Cfg::new(&module[id]);
    let edges = module[id].blocks().map(|it| cfg.predecessors(it).len() as u32).collect();
    let mut pass = Converter { module, id, edges };
    // Inner branches first, so that those around them may follow.
    cfg.rpo().iter().rev().fold(false, |changed, &block| pass.convert(block) | changed)
}

impl Converter<'_> {
    /// Where the edge to `block` comes to, and the block on the way if it is only for this edge.
    fn arm(&self, block: Block) -> (Block, Option<Block>) {
        let function = &self.module[self.id];
        match function.successors(block) {
            &[next] if self.edges[block.index()] == 1 && function.phis(block).is_empty() => {
                (next, Some(block))
            }
            _ => (block, None),
        }
    }

    fn cost(&self, arms: [Option<Block>; 2], merge: Block, sides: [Block; 2]) -> Option<usize> {
        let (module, function) = (&*self.module, &self.module[self.id]);
        let dwords = |inst: Inst| module.types.store_size(function[inst].ty).div_ceil(4) as usize;
        let mut cost = 0;
        for arm in arms.into_iter().flatten() {
            let (_, body) = function.insts(arm).split_last().filter(|it| it.1.len() <= MAX_COST)?;
            for &inst in body {
                let is_dear =
                    matches!(function[inst].op, Op::Binary(BinaryOp::FDiv | BinaryOp::FRem))
                        || matches!(function[inst].op, Op::Intrinsic(_));
                cost += (is_speculatable(function, inst) && !is_dear).then(|| dwords(inst))?;
            }
        }
        for &phi in function.phis(merge) {
            let [a, b] = sides.map(|side| function.incoming_from(phi, side));
            cost += if a == b { 0 } else { dwords(phi) };
        }
        Some(cost)
    }

    fn convert(&mut self, head: Block) -> bool {
        let function = &self.module[self.id];
        let branch = function.terminator(head);
        let (Op::CondBr, &[yes, no]) = (function[branch].op, function.targets(branch)) else {
            return false;
        };
        let (merge, arms) = match (self.arm(yes), self.arm(no)) {
            _ if yes == no => return false,
            ((to, arm @ Some(_)), _) if to == no => (no, [arm, None]),
            (_, (to, arm @ Some(_))) if to == yes => (yes, [None, arm]),
            ((to, a @ Some(_)), (other, b @ Some(_))) if to == other => (to, [a, b]),
            _ => return false,
        };
        let sides = arms.map(|arm| arm.unwrap_or(head));
        if merge == head
            || self.edges[merge.index()] > MAX_EDGES
            || self.cost(arms, merge, sides).is_none_or(|cost| cost > MAX_COST)
        {
            return false;
        }
        let function = &mut self.module[self.id];
        let (condition, loc) = (function.operands(branch)[0], function[branch].loc);
        function.pop_inst(head);
        for arm in arms.into_iter().flatten() {
            let mut insts = function.take_insts(arm);
            let end = insts.pop();
            insts.into_iter().for_each(|inst| function.append(head, inst));
            end.into_iter().for_each(|end| {
                function.rewrite(end, Op::Unreachable, &[], &[]);
                function.append(arm, end);
            });
        }
        for phi in function.phis(merge).to_vec() {
            let [Some(a), Some(b)] = sides.map(|side| function.incoming_from(phi, side)) else {
                continue;
            };
            let select = function.create(Op::Select, function[phi].ty, &[condition, a, b], loc);
            function.append(head, select);
            function.retain_incoming(phi, |_, from| !sides.contains(&from));
            function.add_incoming(phi, select.into(), head);
        }
        self.edges[merge.index()] -= 1;
        function.rewrite(branch, Op::Br, &[], &[merge]);
        function.append(head, branch);
        self.absorb(head, merge);
        true
    }

    /// Joins a short block to its only predecessor, which may then be an arm in its turn.
    fn absorb(&mut self, head: Block, merge: Block) {
        let function = &mut self.module[self.id];
        let is_short = function.insts(merge).len() <= MAX_COST;
        let &[next] = function.successors(merge) else { return };
        if self.edges[merge.index()] != 1 || !is_short || self.edges[next.index()] > MAX_EDGES {
            return;
        }
        let Some(branch) = function.pop_inst(head) else { return };
        for inst in function.take_insts(merge) {
            if function[inst].op == Op::Phi {
                // A cast that does nothing, until it is folded.
                let value = function.operands(inst)[0];
                function.rewrite(inst, Op::Cast(CastOp::Bitcast), &[value], &[]);
            }
            function.append(head, inst);
        }
        rename_predecessor(function, next, merge, head);
        function.rewrite(branch, Op::Unreachable, &[], &[]);
        function.append(merge, branch);
    }
}
