//! The combiner: the rewrites that depend on a node's users.
//!
//! One run is one backward and one forward sweep. It is run a fixed number of times, never to a
//! fixed point.

mod arithmetic;
mod bytes;
mod channels;
mod demanded;
mod dots;
mod merge;
mod sink;
mod strides;

use crate::{Dag, Flags, Op, Rebuilder, Ty, Visit};

pub fn combine(dag: &mut Dag, rebuilder: &mut Rebuilder) {
    rebuilder.usage.count_uses(dag);
    rebuilder.usage.find_demanded_bits(dag);
    sink::fields(dag, &rebuilder.usage);
    let mut merges = merge::Plan::new(dag, &rebuilder.usage);
    let fusable = arithmetic::fusable_products(dag, &rebuilder.usage);
    // Whether a node's undemanded bits may have changed. Its users' promises were about those too.
    let mut inexact = vec![false; dag.node_count()];
    let (mut strides, mut dots) = (strides::Strides::default(), dots::Dots::default());
    let mut rewrite = |dag: &mut Dag, visit: &mut Visit| {
        if visit.args.is_empty() {
            return None;
        }
        let value = visit.value;
        let partial = visit.usage.demanded(value) != visit.old.ty(value).mask();
        if visit.old.data_args(value).iter().any(|arg| inexact[arg.index()]) {
            // Arithmetic on floats demands all of each operand, but a select does not.
            let about_arms = if visit.node.op == Op::Select { Flags::NSZ } else { Flags::empty() };
            visit.node.flags -= Flags::WRAP | about_arms;
            inexact[value.index()] = partial;
        }
        if matches!(visit.node.op, Op::Load | Op::Store | Op::BufferLoad | Op::Fetch) {
            let replaced = match visit.node.op {
                Op::Fetch => channels::narrow(dag, visit),
                _ => merges.rewrite(dag, visit).or_else(|| demanded::load(dag, visit)),
            };
            inexact[value.index()] = replaced.is_some() && partial;
            return replaced;
        }
        if partial && let Some(simpler) = demanded::simplify(dag, visit) {
            inexact[value.index()] = true;
            return Some(simpler);
        }
        if let Some(permuted) = bytes::rewrite(dag, visit) {
            inexact[value.index()] = partial;
            return Some(permuted);
        }
        if (visit.node.op, visit.node.ty) == (Op::Add, Ty::I32) {
            return dots.rewrite(dag, visit).or_else(|| strides.rewrite(dag, visit));
        }
        arithmetic::rewrite(dag, visit, &fusable)
    };
    rebuilder.rebuild(dag, |dag, visit| {
        let rewritten = rewrite(dag, visit)?;
        visit.rule = rewritten.name();
        Some(rewritten.result)
    });
}
