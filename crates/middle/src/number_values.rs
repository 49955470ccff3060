//! Value numbering: an instruction that repeats one that dominates it is replaced by that one, and
//! a load by the value that was last loaded from or stored to its place.
//!
//! Leaves values in loops open.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavec_ir::analysis::Flow;
use wavec_ir::*;

use wavec_ir::analysis::alias::{Location, Writes, is_opaque};
use wavec_prepare::edit::Replacements;

/// How many places' contents are remembered at once.
const MAX_KNOWN: usize = 32;

type Key = (Op, Type, SmallVec<[Value; 3]>);

struct Numbering<'a> {
    flow: &'a Flow,
    /// The latest instruction of each kind. In a preorder of dominators, no earlier one can serve.
    latest: FxHashMap<Key, Inst>,
    known: Vec<(Location, Value)>,
    replacements: Replacements,
}

/// Returns whether anything was replaced.
pub fn run(module: &mut Module, id: FuncId, flow: &Flow) -> bool {
    let mut writes = Writes::default();
    module[id].all_insts().for_each(|inst| writes.note(module, &module[id], inst));
    let mut order = flow.cfg.rpo().to_vec();
    order.sort_unstable_by_key(|&block| flow.dominators.preorder_index(block));
    let latest = FxHashMap::with_capacity_and_hasher(module[id].inst_count(), Default::default());
    let (known, replacements) = Default::default();
    let mut pass = Numbering { flow, latest, known, replacements };
    // What was known at the end of each block above this one.
    let mut above: Vec<(Block, Vec<(Location, Value)>)> = Vec::new();
    for block in order {
        while above.pop_if(|it| !flow.dominators.dominates(it.0, block)).is_some() {}
        pass.known = above.last().map(|it| it.1.clone()).unwrap_or_default();
        if flow.cfg.predecessors(block).len() > 1 {
            pass.known.retain(|(place, _)| !writes.may_change(place));
        }
        for index in 0..module[id].insts(block).len() {
            let inst = module[id].insts(block)[index];
            let operands = module[id].operands_mut(inst);
            operands.iter_mut().for_each(|it| *it = pass.replacements.resolve(*it));
            match module[id][inst].op {
                Op::Load(_) | Op::Store(_) => pass.access(module, &module[id], inst),
                op if is_opaque(op) => pass.known.clear(),
                op if op.is_pure() => pass.compute(&mut module[id], inst),
                _ => {}
            }
        }
        above.push((block, std::mem::take(&mut pass.known)));
    }
    let changed = !pass.replacements.is_empty();
    pass.replacements.apply(&mut module[id]);
    changed
}

impl Numbering<'_> {
    fn compute(&mut self, function: &mut Function, inst: Inst) {
        let data = function[inst];
        let mut operands = SmallVec::from_slice(function.operands(inst));
        match data.op {
            // The members of a family differ in name alone, and two freezes may differ.
            Op::Intrinsic(intrinsic) if intrinsic.name().ends_with('.') => return,
            Op::Intrinsic(Intrinsic::SGetpc) | Op::Freeze => return,
            Op::Binary(op) if op.is_commutative() => operands.sort_unstable(),
            _ => {}
        }
        let earlier = self.latest.entry((data.op, data.ty, operands)).or_insert(inst);
        // A range makes the values outside it poison.
        let range = |inst: Inst| function.ranges.get(&inst).map(|it| (it.start, it.end));
        if *earlier != inst
            && self.flow.dominators.dominates(function[*earlier].block, data.block)
            && range(*earlier) == range(inst)
        {
            let kept = &mut function[*earlier];
            kept.flags &= data.flags;
            kept.fpmath_quarter_ulps = kept.fpmath_quarter_ulps.min(data.fpmath_quarter_ulps);
            self.replacements.set(inst, (*earlier).into());
        } else {
            *earlier = inst;
        }
    }

    fn access(&mut self, module: &Module, function: &Function, inst: Inst) {
        let Some(place) = Location::of(module, function, inst) else { return self.known.clear() };
        let value = match function.operands(inst).get(1) {
            Some(&stored) => {
                self.known.retain(|(other, _)| !other.may_overlap(&place));
                stored
            }
            None => {
                let holds_it = |&&(other, value): &&(Location, Value)| {
                    other.is_same(&place) && module.value_type(function, value) == function[inst].ty
                };
                if let Some(&(_, value)) = self.known.iter().find(holds_it) {
                    return self.replacements.set(inst, value);
                } else if function.ranges.contains_key(&inst) {
                    return;
                }
                inst.into()
            }
        };
        if self.known.len() == MAX_KNOWN {
            self.known.remove(0);
        }
        self.known.push((place, value));
    }
}
