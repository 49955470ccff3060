//! Unrolls a short loop that only reads and computes, whose count is known at run time, so that the
//! loads of several trips wait together.
//!
//! A new loop runs first, for as long as more than a round of trips is left. The old one does the
//! rest, which is at least one trip, so its exit stays as it is.

use rustc_hash::FxHashMap;
use wavec_ir::analysis::induction::Induction;
use wavec_ir::analysis::{BlockOrder, Flow, LoopId, Uniformity};
use wavec_ir::*;

/// The most instructions in the new loop.
const MAX_SIZE: usize = 256;
/// More than these are not worth the code.
const LOADS_IN_FLIGHT: usize = 4;

struct Plan {
    id: LoopId,
    factor: usize,
    counter: Inst,
    start: Value,
    bound: Value,
    /// How far the counter goes in a round.
    round: u64,
    /// How the counter compares with the bound while the loop goes on.
    goes_on: IntPredicate,
}

/// Returns whether there was such a loop.
pub fn overlap_trips(module: &mut Module, id: FuncId, flow: &Flow) -> bool {
    let mut plans: Vec<_> =
        flow.loops.ids().filter_map(|it| plan(module, &module[id], flow, it)).collect();
    if !plans.is_empty() {
        // Lanes with different counts would take turns in the two loops.
        let uniformity = Uniformity::new(module, &module[id], flow, &BlockOrder::new(flow));
        plans.retain(|it| !uniformity.is_divergent(it.start) && !uniformity.is_divergent(it.bound));
    }
    plans.iter().for_each(|it| it.apply(module, id, flow));
    !plans.is_empty()
}

fn plan(module: &Module, function: &Function, flow: &Flow, id: LoopId) -> Option<Plan> {
    use IntPredicate::*;
    let block = Some(flow.loops[id].header).filter(|&it| it == flow.loops[id].latch)?;
    let (&branch, body) = function.insts(block)[function.phis(block).len()..].split_last()?;
    let is_plain = |&inst: &Inst| {
        function[inst].op.is_pure()
            || matches!(function[inst].op, Op::Load(access) if access.is_simple())
    };
    let is_far_load = |&&inst: &&Inst| {
        matches!(function[inst].op, Op::Load(_))
            && matches!(
                module.value_type(function, function.operands(inst)[0]),
                Type::GLOBAL_PTR | Type::FLAT_PTR
            )
    };
    let wanted = LOADS_IN_FLIGHT.checked_div(body.iter().filter(is_far_load).count())?;
    let factor = wanted.min(MAX_SIZE / body.len());
    (factor > 1 && function[branch].unroll == Unroll::ANY && body.iter().all(is_plain))
        .then_some(())?;
    let test = function.operands(branch).first()?.as_inst()?;
    let (Op::ICmp(predicate), &[tested, bound]) = (function[test].op, function.operands(test))
    else {
        return None;
    };
    let goes_on =
        if function.targets(branch)[0] == block { predicate } else { predicate.negated() };
    let (counter, induction) = function.phis(block).iter().find_map(|&phi| {
        let induction = Induction::of(function, &flow.loops, id, phi)?;
        [phi, induction.next].map(Value::from).contains(&tested).then_some((phi, induction))
    })?;
    let step = module.const_u64(induction.step).filter(|it| (1..1 << 24).contains(it))?;
    let is_open =
        bound.as_const().is_none() && bound.as_inst().is_none_or(|it| function[it].block != block);
    (is_open
        && matches!(goes_on, Ne | Slt | Sle | Ult | Ule)
        && matches!(function[counter].ty, Type::I32 | Type::I64))
    .then_some(Plan {
        id,
        factor,
        counter,
        start: induction.start,
        bound,
        round: step * factor as u64,
        goes_on,
    })
}

impl Plan {
    /// Whether the distance from `count` to the bound is more than a round.
    fn has_room(&self, b: &mut Builder, count: Value) -> Value {
        let (distance, round) =
            (b.sub(self.bound, count), b.int(b.type_of(count), self.round.into()));
        b.icmp(IntPredicate::Ugt, distance, round)
    }

    fn apply(&self, module: &mut Module, id: FuncId, flow: &Flow) {
        let (block, before) = (flow.loops[self.id].header, flow.loops[self.id].preheader);
        let mut b = Builder::at_end_of(module, id, before);
        let (phis, insts) = (b.func().phis(block).to_vec(), b.func().insts(block).to_vec());
        let incoming =
            |b: &Builder, phi: Inst, from| b.func().incoming_from(phi, from).unwrap_or(phi.into());
        let [fast, rest] = [(); 2].map(|()| b.add_block());
        b.set_loc(b.func()[b.func().terminator(block)].loc);
        b.func_mut().pop_inst(before);
        let (is_below, has_room) =
            (b.icmp(self.goes_on, self.start, self.bound), self.has_room(&mut b, self.start));
        let enters = b.and(is_below, has_room);
        b.cond_br(enters, fast, rest);

        b.switch_to(fast);
        let first: Vec<Value> = phis
            .iter()
            .map(|&phi| {
                let start = incoming(&b, phi, before);
                b.phi(b.func()[phi].ty, &[(start, before)])
            })
            .collect();
        let mut latest: FxHashMap<Value, Value> =
            phis.iter().map(|&it| it.into()).zip(first.clone()).collect();
        let now = |latest: &FxHashMap<Value, Value>, value| *latest.get(&value).unwrap_or(&value);
        for _ in 0..self.factor {
            for &inst in &insts[phis.len()..insts.len() - 1] {
                let copy = b.func_mut().duplicate(inst);
                b.func_mut().operands_mut(copy).iter_mut().for_each(|it| *it = now(&latest, *it));
                b.func_mut().append(fast, copy);
                latest.insert(inst.into(), copy.into());
            }
            let next: Vec<_> = phis
                .iter()
                .map(|&phi| (phi.into(), now(&latest, incoming(&b, phi, block))))
                .collect();
            latest.extend(next);
        }
        let again = self.has_room(&mut b, latest[&self.counter.into()]);
        b.cond_br(again, fast, rest);

        b.switch_to(rest);
        for (&phi, own) in phis.iter().zip(first) {
            let (start, last) = (incoming(&b, phi, before), latest[&phi.into()]);
            b.add_incoming(own, last, fast);
            let resumed = b.phi(b.func()[phi].ty, &[(start, before), (last, fast)]);
            b.func_mut().retain_incoming(phi, |_, from| from != before);
            b.func_mut().add_incoming(phi, resumed, rest);
        }
        b.br(block);
    }
}
