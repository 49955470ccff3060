//! Computes `z + (x + k) * y` from a neighbour with another `k`, as unrolled loops over rows have
//! them: one addition of a step that is the same for all.

use rustc_hash::FxHashMap;

use crate::rule::{Rewrite, rule};
use crate::{BlockId, Dag, Op, Value, Visit};

/// The latest sum of each family, by its block and its old `z`, `x` and `y`, with its `k`.
#[derive(Default)]
pub(super) struct Strides(FxHashMap<(BlockId, [Value; 3]), (Value, u64)>);

impl Strides {
    /// For an addition in `I32`. It notes every member that it sees.
    pub fn rewrite(&mut self, dag: &mut Dag, visit: &Visit) -> Option<Rewrite> {
        let old = visit.old;
        let [a, b] = old.as_op(visit.value, Op::Add)?;
        let is_product = |&(it, _): &(Value, Value)| {
            old.op(it) == Op::Mul && old.node(it).block == visit.node.block
        };
        let (product, z) = [(a, b), (b, a)].into_iter().find(is_product)?;
        let [a, b] = old.as_op(product, Op::Mul)?;
        if old.op(b) == Op::Const || visit.usage.demanded(visit.value) != old.ty(z).mask() {
            return None;
        }
        let mut result = None;
        for (row, y) in [(a, b), (b, a)] {
            let (x, k) = old.as_op_with_constant(row, Op::Add).unwrap_or((row, 0));
            let key = (visit.node.block, [z, x, y]);
            if let Some((earlier, its_k)) = self.0.insert(key, (visit.value, k))
                && (!old.is_divergent(y) || k.wrapping_sub(its_k) == 1)
                && earlier != visit.value
                && visit.usage.count(product) == 1
            {
                let step = dag.mul(visit.renamed(y), k.wrapping_sub(its_k));
                result = rule!("stride", dag.add(visit.renamed(earlier), step));
            }
        }
        result
    }
}
