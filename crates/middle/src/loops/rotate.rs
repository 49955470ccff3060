//! Turns `while (test) body` into `if (test) do body while (test)`.
//!
//! The header is copied into the preheader, and itself becomes the end of the loop. Each of its
//! values gets a phi in the first block of the body, which is the new header.

use rustc_hash::FxHashMap;
use wavec_ir::analysis::{Flow, LoopId, Loops};
use wavec_ir::*;

use wavec_ir::analysis::induction::Induction;
use wavec_prepare::edit::{move_to_starts, new_phi, prepend_all};

/// The most instructions, phis apart, of a header that is copied.
const MAX_HEADER: usize = 16;

struct Rotation {
    id: LoopId,
    body: Block,
    exit: Block,
}

fn can_copy(op: Op) -> bool {
    match op {
        Op::Intrinsic(intrinsic) => !intrinsic.is_convergent(),
        _ => !matches!(op, Op::Call(_) | Op::InlineAsm(_) | Op::Alloca(..)),
    }
}

fn plan(function: &Function, flow: &Flow, id: LoopId) -> Option<Rotation> {
    let found = flow.loops[id];
    let (&[a, b], &[_]) = (function.successors(found.header), function.successors(found.latch))
    else {
        return None;
    };
    let (body, exit) = if flow.loops.contains(id, a) { (a, b) } else { (b, a) };
    let insts = &function.insts(found.header)[function.phis(found.header).len()..];
    // An empty latch that only splits an edge belongs to a loop that is tested at its end.
    let ends_in_test =
        function.insts(found.latch).len() == 1
            && flow.cfg.predecessors(found.latch).iter().all(|&from| {
                function.successors(from).iter().any(|&to| !flow.loops.contains(id, to))
            });
    (!flow.loops.contains(id, exit)
        && !ends_in_test
        && insts.len() <= MAX_HEADER
        && insts.iter().all(|&inst| can_copy(function[inst].op)))
    .then_some(Rotation { id, body, exit })
}

/// Returns whether a loop was rotated. The function then needs tidying.
pub fn rotate(module: &mut Module, id: FuncId, flow: &Flow) -> bool {
    let rotations: Vec<_> = flow.loops.ids().filter_map(|it| plan(&module[id], flow, it)).collect();
    if rotations.is_empty() {
        return false;
    }
    let mut unneeded = Vec::new();
    for rotation in &rotations {
        let first = unneeded.len();
        rotation.find_unneeded(&module[id], &flow.loops, &mut unneeded);
        rotation.bound_counter(module, id, &flow.loops, &unneeded[first..]);
    }
    let function = &mut module[id];
    move_to_starts(function, unneeded);
    let (mut in_body, mut phis) = (vec![None; function.inst_count()], Vec::new());
    for rotation in &rotations {
        rotation.copy_header(function, &flow.loops, &mut in_body, &mut phis);
    }
    prepend_all(function, phis);
    for user in function.all_insts().collect::<Vec<_>>() {
        for index in 0..function.operands(user).len() {
            let Some(value) = function.operands(user)[index].as_inst() else { continue };
            let is_phi = function[user].op == Op::Phi;
            let place = if is_phi { function.targets(user)[index] } else { function[user].block };
            if let Some(&Some(phi)) = in_body.get(value.index())
                && place != function[value].block
            {
                function.operands_mut(user)[index] = phi;
            }
        }
    }
    true
}

impl Rotation {
    /// Lists what the header computes for the body alone, with the block that it should go to.
    fn find_unneeded(&self, function: &Function, loops: &Loops, list: &mut Vec<(Block, Inst)>) {
        let (header, first) = (loops[self.id].header, list.len());
        let on_exit = function.phis(self.exit).iter();
        let mut needed: Vec<Value> =
            on_exit.filter_map(|&phi| function.incoming_from(phi, header)).collect();
        for &inst in function.insts(header)[function.phis(header).len()..].iter().rev() {
            match function[inst].op.is_pure() && !needed.contains(&inst.into()) {
                true => list.push((self.body, inst)),
                false => needed.extend(function.operands(inst)),
            }
        }
        list[first..].reverse();
    }

    /// A counter that is below something when one is added to it does not wrap.
    fn bound_counter(
        &self,
        module: &mut Module,
        id: FuncId,
        loops: &Loops,
        unneeded: &[(Block, Inst)],
    ) -> Option<()> {
        let (function, header) = (&module[id], loops[self.id].header);
        let branch = function.terminator(header);
        let test = function.operands(branch)[0].as_inst()?;
        let (op, &[phi, bound]) = (function[test].op, function.operands(test)) else { return None };
        let counter = Induction::of(function, loops, self.id, phi.as_inst()?)?;
        let is_guarded = function.targets(branch)[0] == self.body
            && (function[counter.next].block != header
                || unneeded.contains(&(self.body, counter.next)));
        let is_positive = |value: Value| {
            let number = value.as_const().and_then(|it| module.consts.as_int(&module.types, it));
            number.is_some_and(|it| it >= 0)
        };
        let flags = match op {
            _ if !is_guarded || module.const_u64(counter.step) != Some(1) => return None,
            _ if !is_positive(counter.step) => return None,
            Op::ICmp(IntPredicate::Ult) if is_positive(bound) => Flags::NUW | Flags::NSW,
            Op::ICmp(IntPredicate::Slt) if is_positive(counter.start) => Flags::NUW | Flags::NSW,
            Op::ICmp(IntPredicate::Ult) => Flags::NUW,
            Op::ICmp(IntPredicate::Slt) => Flags::NSW,
            _ => return None,
        };
        module[id][counter.next].flags |= flags;
        Some(())
    }

    fn copy_header(
        &self,
        function: &mut Function,
        loops: &Loops,
        in_body: &mut [Option<Value>],
        phis: &mut Vec<(Block, Inst)>,
    ) {
        let (header, preheader) = (loops[self.id].header, loops[self.id].preheader);
        let mut copies = FxHashMap::<Value, Value>::default();
        let copy_of = |copies: &FxHashMap<_, _>, value| *copies.get(&value).unwrap_or(&value);
        function.pop_inst(preheader);
        for inst in function.insts(header).to_vec() {
            let InstData { op, ty, loc, .. } = function[inst];
            let first = match function.incoming_from(inst, preheader).filter(|_| op == Op::Phi) {
                Some(start) => {
                    function.retain_incoming(inst, |_, from| from != preheader);
                    start
                }
                None => {
                    let copy = function.duplicate(inst);
                    function
                        .operands_mut(copy)
                        .iter_mut()
                        .for_each(|it| *it = copy_of(&copies, *it));
                    function.append(preheader, copy);
                    copy.into()
                }
            };
            if ty != Type::VOID {
                copies.insert(inst.into(), first);
                let phi = new_phi(function, ty, &[(first, preheader), (inst.into(), header)], loc);
                in_body[inst.index()] = Some(phi.into());
                phis.push((self.body, phi));
            }
        }
        let [old_end, new_end] = [loops[self.id].latch, header].map(|it| function.terminator(it));
        function[new_end].unroll = std::mem::take(&mut function[old_end].unroll);
        for phi in function.phis(self.exit).to_vec() {
            if let Some(value) = function.incoming_from(phi, header) {
                function.add_incoming(phi, copy_of(&copies, value), preheader);
            }
        }
    }
}
