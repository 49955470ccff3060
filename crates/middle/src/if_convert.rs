//! If-conversion: a branch around a few cheap instructions becomes selects, and two tests in a row
//! that share an outcome become one.
//!
//! Needs every block to be reachable. Leaves some unreachable.

use wavec_ir::analysis::Cfg;
use wavec_ir::*;

use wavec_prepare::edit::{is_speculatable, rename_predecessor};

/// What both arms and the selects may cost together, in half instructions. A divergent branch takes
/// about as many.
const MAX_COST: usize = 16;
/// The same for a second test, which saves only part of a branch where the first is uniform.
const MAX_TEST_COST: usize = 8;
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
    cfg.rpo()
        .iter()
        .rev()
        .fold(false, |changed, &block| (pass.convert(block) || pass.join_tests(block)) | changed)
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
        // A truth value is mostly the scalar unit's work, which runs beside the rest.
        let price = |inst: Inst| match function[inst].ty {
            Type::I1 => 1,
            _ if matches!(function[inst].op, Op::Cast(CastOp::Bitcast | CastOp::Trunc)) => 0,
            ty => 2 * module.types.store_size(ty).div_ceil(4) as usize,
        };
        let mut cost = 0;
        for arm in arms.into_iter().flatten() {
            let (_, body) = function.insts(arm).split_last().filter(|it| it.1.len() <= MAX_COST)?;
            for &inst in body {
                let is_dear =
                    matches!(function[inst].op, Op::Binary(BinaryOp::FDiv | BinaryOp::FRem))
                        || matches!(function[inst].op, Op::Intrinsic(_));
                cost += (is_speculatable(function, inst) && !is_dear).then(|| price(inst))?;
            }
        }
        for &phi in function.phis(merge) {
            let [a, b] = sides.map(|side| function.incoming_from(phi, side));
            cost += if a == b { 0 } else { price(phi) };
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

    /// Makes one branch of `if (a && b)`, and of its like.
    fn join_tests(&mut self, head: Block) -> bool {
        let function = &self.module[self.id];
        let outcomes = |block: Block| match (
            function[function.terminator(block)].op,
            function.successors(block),
        ) {
            (Op::CondBr, &[yes, no]) if yes != no => Some([yes, no]),
            _ => None,
        };
        let Some(first) = outcomes(head) else { return false };
        let joinable = |side: usize| {
            let (second, shared) = (first[side], first[1 - side]);
            let shared_side = outcomes(second)?.iter().position(|&it| it == shared)?;
            let other = function.successors(second)[1 - shared_side];
            let is_short = [shared, other].iter().all(|it| self.edges[it.index()] <= MAX_EDGES);
            (self.edges[second.index()] == 1 && function.phis(second).is_empty() && is_short)
                .then_some(())?;
            let cost = self.cost([Some(second), None], shared, [second, head])?;
            (cost <= MAX_TEST_COST).then_some((side, shared_side, other))
        };
        let Some((side, shared_side, other)) = joinable(0).or_else(|| joinable(1)) else {
            return false;
        };
        let (second, shared) = (first[side], first[1 - side]);
        let (to_shared, function) =
            (self.module.consts.bool(shared_side == 0).into(), &mut self.module[self.id]);
        let (old, branch) = (function.terminator(head), function.terminator(second));
        let (condition, loc) = (function.operands(old)[0], function[old].loc);
        function.pop_inst(head);
        function.pop_inst(second);
        function.move_insts(second, head);
        let choose = |function: &mut Function, ty, after_second: Value, at_once: Value| {
            let [a, b] = if side == 0 { [after_second, at_once] } else { [at_once, after_second] };
            let select = function.create(Op::Select, ty, &[condition, a, b], loc);
            function.append(head, select);
            Value::from(select)
        };
        for phi in function.phis(shared).to_vec() {
            if let [Some(a), Some(b)] = [second, head].map(|from| function.incoming_from(phi, from))
            {
                let value = choose(function, function[phi].ty, a, b);
                function.retain_incoming(phi, |_, from| from != second && from != head);
                function.add_incoming(phi, value, head);
            }
        }
        function.operands_mut(branch)[0] =
            choose(function, Type::I1, function.operands(branch)[0], to_shared);
        function.append(head, branch);
        rename_predecessor(function, other, second, head);
        function.rewrite(old, Op::Unreachable, &[], &[]);
        function.append(second, old);
        self.edges[shared.index()] -= 1;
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
