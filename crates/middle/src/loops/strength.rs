//! Strength reduction: a 64-bit address or a product that grows evenly with a loop's counters
//! becomes a phi that is stepped.
//!
//! Uses with the same base and the same counters share one phi, and add what sets them apart. A
//! small offset that differs between lanes stays outside a phi that is otherwise uniform, so that
//! the step is scalar and the access can name a scalar base.

use wavec_ir::analysis::{BlockOrder, Flow, LoopId, Uniformity};
use wavec_ir::*;

use wavec_ir::analysis::induction::{Induction, trip_count};
use wavec_ir::analysis::linear::{Expander, Extension, Factor, Sum, Term, Terms};
use wavec_prepare::edit::{insert_all, new_phi, prepend_all};

/// How many phis and offsets one loop may be given to keep in registers.
const MAX_VALUES: usize = 12;

/// An access whose address is reduced, or a multiplication.
struct Use {
    id: LoopId,
    inst: Inst,
    sum: Sum,
}

impl Use {
    fn counters(&self) -> &[Term] {
        &self.sum.terms[self.sum.terms.partition_point(|term| !term.is_counter)..]
    }

    fn group(&self) -> (LoopId, bool, Option<Value>, &[Term]) {
        (self.id, self.sum.base.is_none(), self.sum.base, self.counters())
    }
}

fn find_uses(module: &Module, function: &Function, flow: &Flow) -> Vec<Use> {
    let (loops, mut uses) = (&flow.loops, Vec::new());
    for (block, id) in function.blocks().filter_map(|it| Some((it, loops.innermost(it)?))) {
        let expander = Expander { module, function, loops, id };
        // Lowering bounds the counters of such a loop, and keeps its offsets in 32 bits.
        let is_counted = trip_count(module, function, loops, id).is_some();
        for &inst in function.insts(block) {
            let value = match (function[inst].op, function.operands(inst)) {
                (Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..), &[pointer, ..]) => {
                    let space = module.value_type(function, pointer).addr_space();
                    let is_wide = matches!(
                        space,
                        Some(AddrSpace::FLAT | AddrSpace::GLOBAL | AddrSpace::CONSTANT)
                    );
                    is_wide.then_some(pointer)
                }
                (Op::Binary(BinaryOp::Mul), &[_, factor]) if factor.as_const().is_none() => {
                    matches!(function[inst].ty, Type::I32 | Type::I64).then_some(inst.into())
                }
                _ => None,
            };
            let sum = value.and_then(|value| expander.expand(value));
            let pays = |sum: &Sum| {
                !is_counted || sum.terms.iter().any(|it| it.is_counter && it.scale.is_some())
            };
            uses.extend(sum.filter(pays).map(|sum| Use { id, inst, sum }));
        }
    }
    uses
}

/// A bound on a value that is made from work-item ids and constants.
fn upper_bound(module: &Module, function: &Function, value: Value, depth: u32) -> Option<u64> {
    use BinaryOp::*;
    use Intrinsic::*;
    let Some(inst) = value.as_inst() else {
        return module.const_u64(value).filter(|&it| it < 1 << 31);
    };
    let bound = |value| upper_bound(module, function, value, depth.checked_sub(1)?);
    let most = match (function[inst].op, function.operands(inst)) {
        _ if !matches!(function[inst].ty, Type::I32 | Type::I64) => return None,
        (Op::Intrinsic(WorkitemIdX | WorkitemIdY | WorkitemIdZ), _) => 1023,
        (Op::Cast(CastOp::ZExt | CastOp::SExt) | Op::Binary(LShr), &[a, ..]) => bound(a)?,
        (Op::Binary(And), &[a, b]) => bound(b).or_else(|| bound(a))?,
        (Op::Binary(Add | Or | Xor), &[a, b]) => bound(a)? + bound(b)?,
        (Op::Binary(Mul), &[a, b]) => bound(a)? * bound(b)?,
        (Op::Binary(Shl), &[a, b]) => bound(a)? << bound(b).filter(|&it| it < 31)?,
        _ => return None,
    };
    (most < 1 << 31).then_some(most)
}

struct Reducer<'a, 'm> {
    b: Builder<'m>,
    flow: &'a Flow,
    uniformity: Uniformity,
    phis: Vec<(Block, Inst)>,
    /// New instructions, each after the one that it goes before.
    insertions: Vec<(Inst, Inst)>,
}

/// Returns whether anything changed. The function is then normalised still, but has dead code.
pub fn reduce_strength(module: &mut Module, id: FuncId, flow: &Flow) -> bool {
    let mut uses = find_uses(module, &module[id], flow);
    if uses.is_empty() {
        return false;
    }
    let uniformity = Uniformity::new(module, &module[id], flow, &BlockOrder::new(flow));
    // A scalar multiplication costs no more than the step would.
    uses.retain(|it| {
        it.sum.base.is_some()
            || module[id][it.inst].ty == Type::I64
            || uniformity.is_divergent(it.inst.into())
    });
    uses.sort_by(|a, b| a.group().cmp(&b.group()));
    let b = Builder::at_end_of(module, id, Block::ENTRY);
    let mut reducer = Reducer { b, flow, uniformity, phis: Vec::new(), insertions: Vec::new() };
    for in_loop in uses.chunk_by(|a, b| a.id == b.id) {
        let mut room = MAX_VALUES;
        for group in in_loop.chunk_by(|a, b| a.group() == b.group()) {
            reducer.reduce(group, &mut room);
        }
    }
    let Reducer { phis, insertions, .. } = reducer;
    let changed = !phis.is_empty();
    insert_all(&mut module[id], insertions);
    prepend_all(&mut module[id], phis);
    changed
}

/// `all` without one of each of `some`.
fn without(all: &[Term], some: &[Term]) -> Terms {
    let mut rest = Terms::from_slice(all);
    for term in some {
        rest.iter().position(|it| it == term).map(|index| rest.remove(index));
    }
    rest
}

impl Reducer<'_, '_> {
    fn is_divergent(&self, term: &Term) -> bool {
        [Some(term.value), term.scale].iter().flatten().any(|it| self.uniformity.is_divergent(it.0))
    }

    /// Whether the terms add up to less than 2^31.
    fn are_small(&mut self, terms: &[Term]) -> bool {
        let id = self.b.id();
        let module = &*self.b.module();
        let bound = |term: &Term| {
            let coefficient =
                u32::try_from(term.coefficient).ok().filter(|_| term.scale.is_none())?;
            Some(upper_bound(module, &module[id], term.value.0, 5)? * u64::from(coefficient))
        };
        let total = terms.iter().try_fold(0u64, |sum, term| sum.checked_add(bound(term)?));
        total.is_some_and(|it| it < 1 << 31)
    }

    /// The terms that go in a group's phi.
    fn shared_terms(&mut self, group: &[Use]) -> Terms {
        let mut shared = group[0].sum.terms.clone();
        for other in &group[1..] {
            shared = without(&shared, &without(&shared, &other.sum.terms));
        }
        let (divergent, uniform): (Terms, Terms) =
            shared.iter().copied().partition(|it| !it.is_counter && self.is_divergent(it));
        let is_uniform = !uniform.iter().any(|it| self.is_divergent(it))
            && group[0].sum.base.is_none_or(|base| !self.uniformity.is_divergent(base));
        let adds_anyway = group.iter().all(|it| it.sum.terms.len() > shared.len());
        if is_uniform && (adds_anyway || self.are_small(&divergent)) { uniform } else { shared }
    }

    fn reduce(&mut self, group: &[Use], room: &mut usize) {
        let shared = self.shared_terms(group);
        let rests: Vec<Terms> = group.iter().map(|it| without(&it.sum.terms, &shared)).collect();
        let mut offsets: Vec<&Terms> = rests.iter().filter(|it| !it.is_empty()).collect();
        offsets.sort_unstable();
        offsets.dedup();
        let Some(left) = room.checked_sub(1 + offsets.len()) else { return };
        *room = left;

        let Use { id, inst, ref sum } = group[0];
        let (found, InstData { ty, loc, .. }) = (self.flow.loops[id], self.b.func()[inst]);
        let ty = if sum.base.is_some() { Type::I64 } else { ty };
        let branch = self.b.func_mut().pop_inst(found.preheader);
        self.b.switch_to(found.preheader);
        self.b.set_loc(loc);
        let (mut starts, mut steps) = (shared.clone(), Terms::new());
        for term in starts.iter_mut().filter(|term| term.is_counter) {
            let phi = term.value.0.as_inst();
            let counter =
                phi.and_then(|phi| Induction::of(self.b.func(), &self.flow.loops, id, phi));
            if let Some(Induction { start, step, .. }) = counter {
                steps.push(Term { value: (step, term.value.1), ..*term });
                term.value.0 = start;
            }
        }
        let (start, step) = (self.total(&starts, ty), self.total(&steps, ty));
        let start = sum.base.map_or(start, |base| self.b.gep(Type::I8, base, &[start]));
        let values: Vec<Value> = offsets.iter().map(|terms| self.offset(terms, ty)).collect();
        branch.into_iter().for_each(|it| self.b.func_mut().append(found.preheader, it));

        let phi_ty = self.b.type_of(start);
        let phi = new_phi(self.b.func_mut(), phi_ty, &[(start, found.preheader)], loc);
        self.phis.push((found.header, phi));
        let next = self.advance(self.b.func().terminator(found.latch), phi.into(), step);
        self.b.func_mut().add_incoming(phi, next, found.latch);
        for (Use { inst, sum, .. }, rest) in group.iter().zip(&rests) {
            let mut value = phi.into();
            if let Ok(index) = offsets.binary_search(&rest) {
                value = self.advance(*inst, value, values[index]);
            }
            let constant = self.b.int(ty, sum.constant.into());
            if sum.base.is_none() {
                self.b.func_mut().rewrite(
                    *inst,
                    Op::Binary(BinaryOp::Add),
                    &[value, constant],
                    &[],
                );
                continue;
            } else if sum.constant != 0 {
                value = self.advance(*inst, value, constant);
            }
            self.b.func_mut().operands_mut(*inst)[0] = value;
        }
    }

    /// `value` plus `distance`, computed just before `user`.
    fn advance(&mut self, user: Inst, value: Value, distance: Value) -> Value {
        let (ty, loc) = (self.b.type_of(value), self.b.func()[user].loc);
        let op =
            if ty.addr_space().is_some() { Op::Gep(Type::I8) } else { Op::Binary(BinaryOp::Add) };
        let inst = self.b.func_mut().create(op, ty, &[value, distance], loc);
        self.insertions.push((user, inst));
        inst.into()
    }

    fn offset(&mut self, terms: &[Term], ty: Type) -> Value {
        let narrow = if self.are_small(terms) { Type::I32 } else { ty };
        let total = self.total(terms, narrow);
        self.b.resize(total, ty)
    }

    fn widened(&mut self, (value, extension): Factor, ty: Type) -> Value {
        let from = self.b.type_of(value);
        let types = &self.b.module().types;
        match extension {
            Extension::Signed if types.bits(from) < types.bits(ty) => {
                self.b.cast(CastOp::SExt, value, ty)
            }
            _ => self.b.resize(value, ty),
        }
    }

    fn total(&mut self, terms: &[Term], ty: Type) -> Value {
        let mut total = self.b.int(ty, 0);
        // Uniform terms first, so that their sum is scalar.
        let (divergent, uniform): (Terms, Terms) =
            terms.iter().copied().partition(|it| self.is_divergent(it));
        for term in uniform.into_iter().chain(divergent) {
            let mut product = self.widened(term.value, ty);
            if let Some(scale) = term.scale {
                let scale = self.widened(scale, ty);
                product = self.b.mul(product, scale);
            }
            let coefficient = self.b.int(ty, term.coefficient.into());
            let product = self.b.mul(product, coefficient);
            total = self.b.add(product, total);
        }
        total
    }
}
