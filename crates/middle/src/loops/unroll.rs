//! Unrolls innermost loops with a constant trip count: wholly if the result is short, and else by a
//! factor of the count. Every lane counts alike, so convergent operations meet the same lanes.

use rustc_hash::FxHashSet;
use wavec_ir::analysis::induction::trip_count;
use wavec_ir::analysis::{Flow, Lists, LoopId, Object, underlying_object};
use wavec_ir::*;

/// The size, in instructions that cost something, up to which a loop is unrolled wholly.
const WHOLE: u64 = 400;
/// The same where that makes the indices into a private array constant.
const WHOLE_FOR_ARRAY: u64 = 2000;
const PARTIAL: u64 = 128;
/// In a longer body, the count and the branch are too small a part to be worth the code.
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

impl Unroller {
    pub fn new(function: &Function) -> Self {
        let budget = GROWTH_FACTOR * function.inst_count() as u64 + GROWTH_ALLOWANCE;
        Unroller { budget, values: Vec::new(), blocks: Vec::new() }
    }

    /// Returns whether a loop was unrolled. The function then needs tidying.
    pub fn run(&mut self, module: &mut Module, id: FuncId, flow: &Flow) -> bool {
        let Flow { cfg, loops, .. } = flow;
        let member = |&block: &Block| Some((loops.innermost(block)?.index() as u32, block));
        let members: Vec<_> = cfg.rpo().iter().filter_map(member).collect();
        let members = Lists::group(loops.len(), &members);
        let mut is_innermost = vec![true; loops.len()];
        loops
            .ids()
            .filter_map(|it| loops[it].parent)
            .for_each(|it| is_innermost[it.index()] = false);
        let function = &module[id];
        let trips: Vec<_> = loops.ids().map(|it| trip_count(module, function, loops, it)).collect();
        let is_counted =
            |block| loops.innermost(block).is_some_and(|it| trips[it.index()].is_some());
        if trips.iter().all(Option::is_none) {
            return false;
        }
        let uncounted = cfg.rpo().iter().filter(|&&block| !is_counted(block));
        let insts = uncounted.flat_map(|&block| function.insts(block));
        let lasting = insts.filter_map(|&inst| indexed_array(module, function, inst)).collect();
        let mut plans = Vec::new();
        for found in loops.ids().filter(|it| is_innermost[it.index()]) {
            let Some(trips) = trips[found.index()] else { continue };
            let factor = self.factor(module, function, members.get(found.index()), trips, &lasting);
            plans.extend(factor.map(|factor| (found, (trips, factor))));
        }
        let function = &mut module[id];
        self.values = (0..function.inst_count()).map(|it| Inst::new(it).into()).collect();
        self.blocks = function.blocks().collect();
        for &(found, (trips, factor)) in &plans {
            self.unroll(function, flow, found, members.get(found.index()), factor, factor == trips);
        }
        !plans.is_empty()
    }

    /// How many copies of the body there should be. No unrolling frees the `lasting` arrays of indices.
    fn factor(
        &mut self,
        module: &Module,
        function: &Function,
        blocks: &[Block],
        trips: u64,
        lasting: &FxHashSet<Inst>,
    ) -> Option<u64> {
        let (mut count, mut size, mut limit, mut branches) = (0, 0u64, WHOLE, 0);
        for &inst in blocks.iter().flat_map(|&block| function.insts(block)) {
            (count, size) = (count + 1, size + cost(module, function, inst));
            match function[inst].op {
                _ if function[inst].flags.contains(Flags::NO_UNROLL) => return None,
                // Assembly may define labels.
                Op::InlineAsm(_) | Op::Alloca(..) => return None,
                Op::CondBr => branches += 1,
                _ if indexed_array(module, function, inst)
                    .is_some_and(|it| !lasting.contains(&it)) =>
                {
                    limit = WHOLE_FOR_ARRAY;
                }
                _ => {}
            }
        }
        // Copies of a body with branches cannot overlap, so only an array gains from them.
        if branches > 1 && limit == WHOLE && trips > 1 {
            return None;
        }
        // The count, its test and the branch are not repeated.
        let size = size.saturating_sub(3).max(1);
        let factor = match size.saturating_mul(trips) <= limit || trips == 1 {
            true => trips,
            false if size > PARTIAL_BODY => return None,
            false => (2..=MAX_FACTOR.min(PARTIAL / size)).rfind(|&it| trips.is_multiple_of(it))?,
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

    /// Copies the blocks, which are in topological order, but for the header's phis. Edges to the
    /// header still go to the original.
    fn copy_body(&mut self, function: &mut Function, blocks: &[Block]) {
        let header = blocks[0];
        blocks.iter().for_each(|block| self.blocks[block.index()] = function.add_block());
        for &block in blocks {
            let skipped = if block == header { function.phis(block).len() } else { 0 };
            for index in skipped..function.insts(block).len() {
                let inst = function.insts(block)[index];
                let (copy, is_phi) = (function.duplicate(inst), function[inst].op == Op::Phi);
                function.operands_mut(copy).iter_mut().for_each(|it| *it = self.latest(*it));
                for target in
                    function.targets_mut(copy).iter_mut().filter(|to| is_phi || **to != header)
                {
                    *target = self.blocks[target.index()];
                }
                function.append(self.blocks[block.index()], copy);
                self.values[inst.index()] = copy.into();
            }
        }
    }
}
