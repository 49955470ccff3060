//! Finds the pairs.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavec_ir::analysis::Flow;
use wavec_ir::analysis::alias::Location;
use wavec_ir::*;
use wavec_prepare::edit::is_speculatable;

/// How many of the instructions that do one thing to one value are tried as a mate.
const MAX_CANDIDATES: usize = 4;

pub struct Pairs {
    /// Each instruction's mate, and whether it is itself the high one.
    mates: Vec<Option<(Inst, bool)>>,
    /// The pairs whose later instruction may move up to the earlier, each in that order.
    pub moved: Vec<[Inst; 2]>,
}

/// A vector, or a pointer, and a number of elements from its start.
type Slot = (Value, i64);

struct Matcher<'a> {
    module: &'a Module,
    function: &'a Function,
    pairs: Pairs,
    /// Where each instruction is in its block, once moved.
    positions: Vec<u32>,
    /// Whether each instruction has a mate, or may yet get one.
    may_pair: Vec<bool>,
    /// The instructions of this block that have no mate yet: by what they take out of a vector or of
    /// memory, and by their operation and an operand that may pair.
    slots: FxHashMap<(Op, Slot), Inst>,
    waiting: FxHashMap<(Op, Value), SmallVec<[Inst; MAX_CANDIDATES]>>,
}

impl Pairs {
    pub fn find(module: &Module, function: &Function, flow: &Flow) -> Pairs {
        let pairs = Pairs { mates: vec![None; function.inst_count()], moved: Vec::new() };
        let (positions, (slots, waiting)) = (vec![0; function.inst_count()], Default::default());
        let mut matcher = Matcher {
            module,
            function,
            pairs,
            positions,
            may_pair: vec![false; function.inst_count()],
            slots,
            waiting,
        };
        // Whoever orders a block's instructions by hints has counted them as they are.
        let is_hint = |&inst: &Inst| {
            matches!(
                function[inst].op,
                Op::Intrinsic(Intrinsic::SchedGroupBarrier | Intrinsic::IglpOpt)
            )
        };
        for &block in flow.cfg.rpo().iter().filter(|&&it| !function.insts(it).iter().any(is_hint)) {
            (matcher.slots, matcher.waiting) = Default::default();
            for (&inst, position) in function.insts(block).iter().zip(0..) {
                matcher.positions[inst.index()] = position;
                matcher.visit(inst);
            }
        }
        matcher.pairs
    }

    pub fn mate(&self, value: Value) -> Option<Inst> {
        Some(self.mates[value.as_inst()?.index()]?.0)
    }

    pub fn is_high(&self, inst: Inst) -> bool {
        self.mates[inst.index()].is_some_and(|it| it.1)
    }
}

impl Matcher<'_> {
    fn join(&mut self, first: Inst, second: Inst, second_is_high: bool) {
        self.pairs.mates[first.index()] = Some((second, !second_is_high));
        self.pairs.mates[second.index()] = Some((first, second_is_high));
    }

    fn join_and_move(&mut self, first: Inst, second: Inst, second_is_high: bool) {
        self.join(first, second, second_is_high);
        self.positions[second.index()] = self.positions[first.index()];
        self.pairs.moved.push([first, second]);
    }

    fn slot(&self, inst: Inst) -> Option<Slot> {
        match (self.function[inst].op, self.function.operands(inst)) {
            (Op::ExtractElement, &[vector, index]) => {
                Some((vector, self.module.const_u64(index)? as i64))
            }
            (Op::Load(_), _) if self.function[inst].ty == Type::F32 => {
                let (base, offset) = Location::of(self.module, self.function, inst)?.address();
                (offset % 4 == 0).then_some((base, offset / 4))
            }
            (Op::Phi, values) => {
                let is_element = |&it: &Inst| self.function[it].op == Op::ExtractElement;
                self.slot(values.iter().filter_map(|it| it.as_inst()).find(is_element)?)
            }
            _ => None,
        }
    }

    fn visit(&mut self, inst: Inst) {
        let InstData { op, ty, .. } = self.function[inst];
        if let Some((whole, index)) = self.slot(inst) {
            self.may_pair[inst.index()] = true;
            // Loads differ in their alignment.
            let kind = if let Op::Load(_) = op { Op::Load(MemAccess::default()) } else { op };
            match self.slots.remove(&(kind, (whole, index ^ 1))) {
                Some(first) if op == Op::ExtractElement => {
                    self.join_and_move(first, inst, index & 1 == 1)
                }
                Some(first) => self.join(first, inst, index & 1 == 1),
                None => _ = self.slots.insert((kind, (whole, index)), inst),
            }
        } else if is_speculatable(self.function, inst)
            && !self.module.types.is_vector(ty)
            && self.function.operands(inst).len() <= 3
        {
            let operands = self.function.operands(inst);
            let mut sources = operands.iter().filter_map(|it| it.as_inst());
            let found = sources.clone().find_map(|own| {
                let (mate, is_high) = self.pairs.mates[own.index()]?;
                let mut candidates = self.waiting.get(&(op, mate.into()))?.iter();
                Some((*candidates.find(|&&first| self.are_alike(first, inst, is_high))?, is_high))
            });
            if let Some((first, is_high)) = found {
                self.may_pair[inst.index()] = true;
                return self.pair_with_operands(first, inst, is_high);
            }
            while let Some(own) = sources.find(|it| self.may_pair[it.index()]) {
                self.may_pair[inst.index()] = true;
                let list = self.waiting.entry((op, own.into())).or_default();
                list.retain(|it| self.pairs.mates[it.index()].is_none());
                list.extend((list.len() < MAX_CANDIDATES).then_some(inst));
            }
        }
    }

    fn are_alike(&self, first: Inst, second: Inst, is_high: bool) -> bool {
        let (function, block) = (self.function, self.function[first].block);
        let is_early = |it: Inst| {
            function[it].block != block
                || self.positions[it.index()] < self.positions[first.index()]
        };
        let is_free = |it: Inst| {
            self.pairs.mates[it.index()].is_none()
                && (function[it].block != block || function[it].op == Op::Phi)
        };
        let fit = |(&a, &b): (&Value, &Value)| match (a.as_inst(), b.as_inst()) {
            _ if a == b => true,
            (Some(a), Some(b)) if self.pairs.mates[b.index()] == Some((a, is_high)) => is_early(b),
            // An operation that stays scalar takes any operands.
            (_, b) if !super::has_packed_form(&function[first]) => b.is_none_or(is_early),
            (Some(a), Some(b)) => {
                is_free(a) && is_free(b) && function[a].block == function[b].block
            }
            _ => false,
        };
        let (a, b) = (function.operands(first), function.operands(second));
        self.pairs.mates[first.index()].is_none()
            && function[first].ty == function[second].ty
            && a.len() == b.len()
            && a.iter().zip(b).all(fit)
    }

    fn pair_with_operands(&mut self, first: Inst, second: Inst, is_high: bool) {
        for (a, b) in self.function.operands(first).iter().zip(self.function.operands(second)) {
            if let (Some(a), Some(b)) = (a.as_inst(), b.as_inst())
                && a != b
                && super::has_packed_form(&self.function[first])
                && [a, b].iter().all(|it| self.pairs.mates[it.index()].is_none())
            {
                self.join(a, b, is_high);
            }
        }
        self.join_and_move(first, second, is_high);
    }
}
