//! Adds four products of bytes with one dot-product instruction.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use wavec_target::Modifiers;

use super::bytes::Byte;
use crate::rule::{Rewrite, rule};
use crate::{Dag, Machine, Op, Ty, Value, Visit};

/// The old sums that have become dot products.
#[derive(Default)]
pub(super) struct Dots(FxHashSet<Value>);

#[derive(Default)]
struct Terms {
    products: SmallVec<[[Byte; 2]; 4]>,
    signed: Option<bool>,
    others: SmallVec<[Value; 4]>,
}

impl Dots {
    /// For an addition in `I32`.
    pub fn rewrite(&mut self, dag: &mut Dag, visit: &Visit) -> Option<Rewrite> {
        let is_product = |&arg: &Value| visit.old.op(arg) == Op::Mul;
        if !visit.node.divergent || !visit.old.args(visit.value).iter().any(is_product) {
            return None;
        }
        let mut terms = Terms::default();
        self.gather(dag, visit, visit.value, &mut terms, 4);
        let mut products: [[Byte; 2]; 4] = terms.products[..].try_into().ok()?;
        let (opcode, neg) = dag.target.byte_dots[usize::from(terms.signed?)]?;
        // It pays if one side comes from few dwords. That side sets the order.
        let dwords = |side: usize| {
            let is_new = |&it: &usize| {
                products[..it].iter().all(|p| p[side].dword != products[it][side].dword)
            };
            (0..4).filter(is_new).count()
        };
        let side = (0..2).min_by_key(|&side| dwords(side))?;
        if dwords(side) > 2 {
            return None;
        }
        products.sort_by_key(|product| product[side]);
        let [a, b] = [0, 1].map(|side| pack(dag, products.map(|product| product[side])));
        let zero = dag.i32(0);
        let rest = terms.others.iter().fold(zero, |sum, &term| dag.add(sum, term));
        self.0.insert(visit.value);
        let machine =
            Machine { modifiers: Modifiers { neg, ..Modifiers::packed() }, ..opcode.into() };
        rule!("dot-product", dag.instruction(machine, Ty::I32, (a, b, rest)))
    }

    fn gather(&self, dag: &Dag, visit: &Visit, sum: Value, terms: &mut Terms, depth: u32) {
        for &term in visit.old.args(sum) {
            let is_own =
                visit.usage.count(term) == 1 && visit.old.node(term).block == visit.node.block;
            let factors = visit.old.as_op::<2>(term, Op::Mul).filter(|_| is_own);
            match factors.map(|it| it.map(|factor| byte_of(dag, visit.renamed(factor)))) {
                Some([Some((a, signed)), Some((b, too))])
                    if signed == too && *terms.signed.get_or_insert(signed) == signed =>
                {
                    // A matrix row keeps its side, whichever way the product was written.
                    let swaps = terms
                        .products
                        .last()
                        .is_some_and(|last| last[0].dword == b.dword || last[1].dword == a.dword);
                    terms.products.push(if swaps { [b, a] } else { [a, b] });
                }
                _ if is_own
                    && depth > 1
                    && visit.old.op(term) == Op::Add
                    && !self.0.contains(&term) =>
                {
                    self.gather(dag, visit, term, terms, depth - 1);
                }
                _ => terms.others.push(visit.renamed(term)),
            }
        }
    }
}

/// The byte that `value` is the extension of, and whether with its sign.
fn byte_of(dag: &Dag, value: Value) -> Option<(Byte, bool)> {
    let constant = |index| dag.as_constant(dag.arg(value, index));
    let (dword, offset, signed) = match dag.op(value) {
        Op::BfeS if constant(2)? == 8 => (dag.arg(value, 0), constant(1)?, true),
        op @ (Op::Ashr | Op::Lshr) if constant(1)? == 24 => (dag.arg(value, 0), 24, op == Op::Ashr),
        Op::And if constant(1)? == 0xff => {
            let source = dag.arg(value, 0);
            let (dword, offset) = dag.as_op_with_constant(source, Op::Lshr).unwrap_or((source, 0));
            (dword, offset, false)
        }
        _ => return None,
    };
    (offset % 8 == 0).then_some((Byte { dword, index: offset as u32 / 8 }, signed))
}

fn pack(dag: &mut Dag, bytes: [Byte; 4]) -> Value {
    let (low, high) = (bytes[0].dword, bytes[3].dword);
    if (0..).zip(bytes).all(|(index, byte)| byte == Byte { dword: low, index }) {
        return low;
    }
    let selectors = |picks: [u32; 4]| u32::from_le_bytes(picks.map(|pick| pick as u8));
    if bytes.iter().all(|byte| byte.dword == low || byte.dword == high) {
        let picks = bytes.map(|byte| byte.index + if byte.dword == low { 0 } else { 4 });
        return dag.make(Op::Perm, Ty::I32, (high, low, selectors(picks)));
    }
    // Each first step also picks the bytes' neighbours, which the next column of a matrix wants.
    let [(low, from_low), (high, from_high)] =
        [[bytes[0], bytes[1]], [bytes[2], bytes[3]]].map(|[a, b]| {
            let odd = a.index & 1;
            let picks =
                [a.index ^ odd, 4 + (b.index ^ odd), a.index ^ odd ^ 1, 4 + (b.index ^ odd ^ 1)];
            (dag.make(Op::Perm, Ty::I32, (b.dword, a.dword, selectors(picks))), 2 * odd)
        });
    let picks = [from_low, from_low + 1, from_high + 4, from_high + 5];
    dag.make(Op::Perm, Ty::I32, (high, low, selectors(picks)))
}
