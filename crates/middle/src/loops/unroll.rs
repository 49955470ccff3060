//! Unrolls loops with a constant trip count, inner ones first: wholly if the result is short or a
//! pragma asks, and else by a factor of the count.
//!
//! Every lane counts alike, so convergent operations meet the same lanes.

use rustc_hash::FxHashSet;
use wavec_ir::analysis::induction::trip_count;
use wavec_ir::analysis::{BlockOrder, Flow, LoopId, Object, underlying_object};
use wavec_ir::*;

/// The size, in instructions that cost something, up to which a loop is unrolled wholly.
const WHOLE: u64 = 400;
/// The same where that makes the indices into a private array constant.
const WHOLE_FOR_ARRAY: u64 = 2000;
const WHOLE_FOR_PRAGMA: u64 = 16_000;
/// Copies of a body with branches cannot overlap, and gain only from the constant counter.
const WHOLE_WITH_BRANCHES: u64 = 200;
/// A loop with more levels inside it stays, which bounds how often a block is measured.
const MAX_INNER_LEVELS: u32 = 2;
const PARTIAL: u64 = 128;
/// In a longer body, the count and the branch are too small a part to be worth the code. One
/// that loads may be twice as long, since the copies wait together.
const PARTIAL_BODY: u64 = 32;
const DIVISION: u64 = 10;
const MAX_FACTOR: u64 = 16;
/// How many instructions unrolling may add to a function: this many times its size, and then some.
const GROWTH_FACTOR: u64 = 2;
const GROWTH_ALLOWANCE: u64 = 20_000;

pub struct Unroller {
    budget: u64,
    /// For each instruction and block of the loop, its latest copy.
    values: Vec<Value>,
    blocks: Vec<Block>,
}

/// About how many machine instructions it becomes.
fn cost(module: &Module, function: &Function, inst: Inst) -> u64 {
    use BinaryOp::*;
    let elements = || u64::from(module.types.vector_len(function[inst].ty).unwrap_or(1));
    match function[inst].op {
        Op::Phi | Op::Br | Op::Freeze | Op::Cast(CastOp::Bitcast | CastOp::Trunc) => 0,
        Op::ExtractValue | Op::InsertValue | Op::ShuffleVector | Op::Gep(_) => 0,
        Op::ExtractElement | Op::InsertElement => {
            u64::from(function.operands(inst).last().is_some_and(|it| it.as_const().is_none()))
        }
        Op::Binary(FDiv | FRem) => DIVISION * elements(),
        Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::Cast(_) => elements(),
        Op::Call(_) => PARTIAL / 2,
        _ => 1,
    }
}

/// The private array in which `inst` computes an address from a run-time index.
fn indexed_array(module: &Module, function: &Function, inst: Inst) -> Option<Inst> {
    let is_indexed = matches!(function[inst].op, Op::Gep(_))
        && function[inst].ty == Type::PRIVATE_PTR
        && function.operands(inst)[1..].iter().any(|index| index.as_const().is_none());
    match is_indexed.then(|| underlying_object(module, function, inst.into()))? {
        Object::Alloca(array) => Some(array),
        _ => None,
    }
}

#[derive(Default)]
struct Body {
    count: u64,
    size: u64,
    branches: u32,
    frees_array: bool,
    loads: bool,
    pragma: Unroll,
}

/// Nothing if the blocks cannot be copied. No unrolling frees the `lasting` arrays of indices.
fn measure(
    module: &Module,
    function: &Function,
    flow: &Flow,
    blocks: &[Block],
    lasting: &FxHashSet<Inst>,
) -> Option<Body> {
    let mut body = Body::default();
    for &block in blocks {
        let pragma = function[function.terminator(block)].unroll;
        if pragma != Unroll::ANY && flow.loops.innermost(block) == flow.loops.innermost(blocks[0]) {
            body.pragma = pragma;
        }
        for &inst in function.insts(block) {
            (body.count, body.size) = (body.count + 1, body.size + cost(module, function, inst));
            body.frees_array |=
                indexed_array(module, function, inst).is_some_and(|it| !lasting.contains(&it));
            match function[inst].op {
                // Assembly may define labels.
                Op::InlineAsm(_) | Op::Alloca(..) => return None,
                Op::Load(_) => body.loads = true,
                Op::CondBr => body.branches += 1,
                _ => {}
            }
        }
    }
    Some(body)
}

impl Unroller {
    pub fn new(function: &Function) -> Self {
        let budget = GROWTH_FACTOR * function.inst_count() as u64 + GROWTH_ALLOWANCE;
        Unroller { budget, values: Vec::new(), blocks: Vec::new() }
    }

    /// Returns whether a loop was unrolled. The function then needs tidying.
    pub fn run(&mut self, module: &mut Module, id: FuncId, flow: &Flow) -> bool {
        let Flow { cfg, loops, .. } = flow;
        let count = |it| {
            trip_count(module, &module[id], loops, it)
                .or_else(|| super::trips::by_running(module, id, loops, it))
        };
        let trips: Vec<_> = loops.ids().map(count).collect();
        let function = &module[id];
        let is_counted =
            |block| loops.innermost(block).is_some_and(|it| trips[it.index()].is_some());
        if trips.iter().all(Option::is_none) {
            return false;
        }
        let uncounted = cfg.rpo().iter().filter(|&&block| !is_counted(block));
        let insts = uncounted.flat_map(|&block| function.insts(block));
        let lasting = insts.filter_map(|&inst| indexed_array(module, function, inst)).collect();
        let order = BlockOrder::new(flow);
        let members = |found: LoopId| &order.blocks()[order.subtree(loops[found].header)];
        // How many levels of loops each one holds; too many, once one of those is unrolled.
        let (mut plans, mut levels) = (Vec::new(), vec![0; loops.len()]);
        for found in loops.ids().rev() {
            let mut own = levels[found.index()];
            if let Some(trips) = trips[found.index()].filter(|_| own <= MAX_INNER_LEVELS)
                && let size = measure(module, function, flow, members(found), &lasting)
                && let Some(factor) = size.and_then(|size| self.factor(size, trips, own == 0))
            {
                plans.push((found, (trips, factor)));
                own = MAX_INNER_LEVELS;
            }
            if let Some(parent) = loops[found].parent {
                levels[parent.index()] = levels[parent.index()].max(own + 1);
            }
        }
        let function = &mut module[id];
        self.values = (0..function.inst_count()).map(|it| Inst::new(it).into()).collect();
        self.blocks = function.blocks().collect();
        for &(found, (trips, factor)) in &plans {
            self.unroll(function, flow, found, members(found), factor, factor == trips);
        }
        !plans.is_empty()
    }

    /// How many copies of the body there should be.
    fn factor(&mut self, body: Body, trips: u64, is_innermost: bool) -> Option<u64> {
        // The count, its test and the branch are not repeated.
        let (count, size) = (body.count, body.size.saturating_sub(3).max(1));
        let asked = body.pragma.count().map_or(0, u64::from);
        let limit = match body.pragma {
            Unroll::NEVER => return None,
            pragma if pragma == Unroll::WHOLLY || trips <= asked => WHOLE_FOR_PRAGMA,
            _ if asked != 0 => 0,
            _ if body.frees_array => WHOLE_FOR_ARRAY,
            _ if !is_innermost => 0,
            _ if body.branches > 1 => WHOLE_WITH_BRANCHES,
            _ => WHOLE,
        };
        let most = match asked {
            0 if size > PARTIAL_BODY * (1 + u64::from(body.loads)) || body.branches > 1 => 0,
            0 => MAX_FACTOR.min(PARTIAL / size),
            _ => asked.min(WHOLE_FOR_PRAGMA / size),
        };
        let factor = match size.saturating_mul(trips) <= limit || trips == 1 {
            true => trips,
            false => (2..=most).rfind(|&it| trips.is_multiple_of(it))?,
        };
        self.budget = self.budget.checked_sub(count * (factor - 1))?;
        Some(factor)
    }

    fn latest(&self, value: Value) -> Value {
        value.as_inst().and_then(|inst| self.values.get(inst.index()).copied()).unwrap_or(value)
    }

    fn unroll(
        &mut self,
        function: &mut Function,
        flow: &Flow,
        id: LoopId,
        blocks: &[Block],
        factor: u64,
        is_whole: bool,
    ) {
        let (header, latch) = (flow.loops[id].header, flow.loops[id].latch);
        let branch = function.terminator(latch);
        // Each phi that an edge out of the loop or round it feeds, with its value and the source.
        let mut fed = Vec::new();
        for &from in blocks {
            for &to in function.successors(from) {
                if to == header || !flow.loops.contains(id, to) {
                    let edge = |&phi: &Inst| Some((phi, function.incoming_from(phi, from)?, from));
                    fed.extend(function.phis(to).iter().filter_map(edge));
                }
            }
        }
        // The pragma is spent.
        for &block in blocks.iter().filter(|&&it| flow.loops.innermost(it) == Some(id)) {
            let end = function.terminator(block);
            let is_kept = !is_whole && function[end].unroll != Unroll::ANY;
            function[end].unroll = if is_kept { Unroll::NEVER } else { Unroll::ANY };
        }
        let mut joints = Vec::new();
        for _ in 1..factor {
            let carried = fed.iter().filter(|it| function[it.0].block == header);
            let carried: Vec<_> =
                carried.map(|&(phi, value, _)| (phi, self.latest(value))).collect();
            carried.into_iter().for_each(|(phi, value)| self.values[phi.index()] = value);
            let last_latch = self.blocks[latch.index()];
            self.copy_body(function, blocks);
            joints.push((last_latch, self.blocks[header.index()]));
            for &(phi, value, from) in fed.iter().filter(|it| it.2 != latch) {
                function.add_incoming(phi, self.latest(value), self.blocks[from.index()]);
            }
        }
        let last_latch = self.blocks[latch.index()];
        for &(phi, value, _) in fed.iter().filter(|it| it.2 == latch) {
            function.retain_incoming(phi, |_, from| from != latch);
            if !is_whole || function[phi].block != header {
                function.add_incoming(phi, self.latest(value), last_latch);
            }
        }
        let exit = function.targets(branch).iter().copied().find(|&to| to != header);
        joints.extend(exit.filter(|_| is_whole).map(|exit| (last_latch, exit)));
        for (from, to) in joints {
            function.rewrite(function.terminator(from), Op::Br, &[], &[to]);
        }
    }

    /// Copies the blocks, but for the phis of the first, which is the header. Edges to the header
    /// still go to the original.
    fn copy_body(&mut self, function: &mut Function, blocks: &[Block]) {
        let (header, first) = (blocks[0], function.inst_count());
        for &block in blocks {
            self.blocks[block.index()] = function.add_block();
            let skipped = if block == header { function.phis(block).len() } else { 0 };
            for index in skipped..function.insts(block).len() {
                let inst = function.insts(block)[index];
                let copy = function.duplicate(inst);
                function.append(self.blocks[block.index()], copy);
                self.values[inst.index()] = copy.into();
            }
        }
        for copy in (first..function.inst_count()).map(Inst::new) {
            let is_phi = function[copy].op == Op::Phi;
            function.operands_mut(copy).iter_mut().for_each(|it| *it = self.latest(*it));
            for target in
                function.targets_mut(copy).iter_mut().filter(|to| is_phi || **to != header)
            {
                *target = self.blocks[target.index()];
            }
        }
    }
}
