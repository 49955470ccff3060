//! Rewrites of arithmetic into forms that the hardware does faster, with the same result unless a
//! flag allows another.

use crate::rule::{Rewrite, rule};
use crate::{Dag, Flags, Graph, Op, Ty, Usage, Value, Visit};

pub(super) fn rewrite(dag: &mut Dag, visit: &Visit, fusable: &[bool]) -> Option<Rewrite> {
    match (visit.node.op, visit.node.ty, visit.args) {
        (Op::FAdd, ..) => fuse(dag, visit, fusable),
        (Op::Mul, Ty::I32, &[a, b]) if visit.node.divergent => {
            quick_product(dag, a, b).or_else(|| distribute(dag, visit))
        }
        (Op::Add, Ty::I64, _) => multiply_add(dag, visit),
        _ => None,
    }
}

/// The product that is operand `index` of a sum which may be fused with it, and whether the sum
/// takes it negated.
fn product_in(graph: &Graph, usage: &Usage, sum: Value, index: usize) -> Option<(Value, bool)> {
    let (node, term) = (graph.node(sum), graph.arg(sum, index));
    let negation = graph.as_op(term, Op::FNeg).filter(|_| usage.count(term) == 1);
    let product = negation.map_or(term, |[product]| product);
    let factors = graph.node(product);
    let fusable = factors.op == Op::FMul
        && (factors.ty, factors.block, graph.node(term).ty) == (node.ty, node.block, node.ty)
        && (factors.flags & node.flags).contains(Flags::CONTRACT);
    fusable.then_some((product, negation.is_some()))
}

/// Marks the products that only sums use, so that fusing makes them disappear.
pub(super) fn fusable_products(dag: &Dag, usage: &Usage) -> Vec<bool> {
    let mut sums = vec![0; dag.node_count()];
    for sum in dag.values().filter(|&value| dag.op(value) == Op::FAdd && usage.is_live(value)) {
        for (product, _) in (0..2).filter_map(|index| product_in(dag, usage, sum, index)) {
            sums[product.index()] += 1;
        }
    }
    dag.values().map(|value| sums[value.index()] == usage.count(value)).collect()
}

fn fuse(dag: &mut Dag, visit: &Visit, fusable: &[bool]) -> Option<Rewrite> {
    let (index, (product, negated)) = (0..2)
        .filter_map(|index| Some((index, product_in(visit.old, visit.usage, visit.value, index)?)))
        .filter(|(_, (product, _))| fusable[product.index()])
        .min_by_key(|(_, (product, _))| (visit.usage.count(*product), u32::MAX - product.0))?;
    let ty = visit.node.ty;
    let [a, mut b] = visit.old.as_op(product, Op::FMul)?.map(|factor| visit.renamed(factor));
    if negated {
        b = dag.make(Op::FNeg, ty, b);
    }
    rule!(
        "fuse-multiply-add",
        dag.make_with(Op::Fma, ty, (a, b, visit.args[1 - index]), visit.node.flags)
    )
}

/// The full 32-bit multiplier takes four times as long as the 24-bit one, or as a shift.
fn quick_product(dag: &mut Dag, a: Value, b: Value) -> Option<Rewrite> {
    if dag.op(b) == Op::Const && dag.known(b).ones.count_ones() <= 1 {
        None
    } else if dag.active_bits(a).max(dag.active_bits(b)) <= 24 {
        rule!("product-u24", dag.make(Op::MulU24, Ty::I32, (a, b)))
    } else if dag.signed_bits(a).max(dag.signed_bits(b)) <= 24 {
        rule!("product-i24", dag.make(Op::MulI24, Ty::I32, (a, b)))
    } else {
        // A constant that is the sum or difference of two powers of two.
        let k = dag.as_constant(b)? as u32;
        let lowest = 1 << k.trailing_zeros();
        let (op, other) = [(Op::Add, k - lowest), (Op::Sub, k.wrapping_add(lowest))]
            .into_iter()
            .find(|(_, other)| other.is_power_of_two())?;
        let (high, low) = (dag.shl(a, other.trailing_zeros()), dag.shl(a, k.trailing_zeros()));
        rule!("product-by-two-shifts", dag.make(op, Ty::I32, (high, low)))
    }
}

/// `(x + k) * y` with a uniform `y` is `x * y + k * y`, and neighbours with another `k` share the
/// slow product.
fn distribute(dag: &mut Dag, visit: &Visit) -> Option<Rewrite> {
    (0..2).find_map(|index| {
        let (sum, y) = (visit.args[index], visit.args[1 - index]);
        let (x, k) = dag.as_op_with_constant(sum, Op::Add)?;
        if dag.is_divergent(y) || visit.usage.count(visit.old.arg(visit.value, index)) != 1 {
            return None;
        }
        let (product, step) = (dag.mul(x, y), dag.mul(y, k));
        rule!("distribute-product", dag.add(product, step))
    })
}

/// `base + index * scale` with a 32-bit index, as one wide multiply-add.
fn multiply_add(dag: &mut Dag, visit: &Visit) -> Option<Rewrite> {
    dag.target.has_wide_multiply_add.then_some(())?;
    (0..2).find_map(|index| {
        let (old, product) = (visit.old.arg(visit.value, index), visit.args[index]);
        let here = visit.old.node(old).block == visit.node.block;
        if visit.usage.count(old) != 1 || !here || !dag.is_divergent(product) {
            return None;
        }
        let (a, b) = match dag.as_op_with_constant(product, Op::Shl) {
            Some(_) if dag.target.has_shift_add_64 => return None,
            Some((a, amount @ ..31)) => (a, dag.constant(Ty::I64, 1 << amount)),
            // The new product is already lowered.
            _ => visit.old.as_op(old, Op::Mul)?.map(|factor| visit.renamed(factor)).into(),
        };
        let wide = if dag.active_bits(a).max(dag.active_bits(b)) <= 32 {
            rule!("multiply-add-u64", Op::MadU64)?
        } else if dag.signed_bits(a).max(dag.signed_bits(b)) <= 32 {
            rule!("multiply-add-i64", Op::MadI64)?
        } else {
            return None;
        };
        let (a, b) = (dag.low(a), dag.low(b));
        wide.giving(dag.make(wide.result, Ty::I64, (a, b, visit.args[1 - index])))
    })
}
