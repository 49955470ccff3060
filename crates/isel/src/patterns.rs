//! The decision tree that the build script makes of `patterns/*.txt`, and what its tests call.

// Every rule is generated in the same general form, however simple it is.
#![allow(clippy::all, irrefutable_let_patterns, unused_mut, unused_parens, unused_variables)]

use wavec_dag::{Dag, Op, Ty, Value, float_bits};
use wavec_mir::Def;
use wavec_target::{Subtarget, op};

use crate::selector::Selector;
use crate::sources::{Source, plain};

include!(concat!(env!("OUT_DIR"), "/patterns.rs"));

#[inline]
fn is(dag: &Dag, value: Value, op: Op, ty: Ty) -> bool {
    let node = dag.node(value);
    node.op == op && node.ty == ty
}

/// A node's operands, and if it commutes and `both` is set, the same with the first two swapped.
fn orders<const N: usize>(dag: &Dag, value: Value, both: bool) -> impl Iterator<Item = [Value; N]> {
    let straight: Option<[Value; N]> = dag.args(value).try_into().ok();
    let swapped = straight.filter(|_| both && dag.op(value).commutes()).map(|mut args| {
        args.swap(0, 1);
        args
    });
    straight.into_iter().chain(swapped)
}
