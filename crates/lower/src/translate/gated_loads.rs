//! Moves what a branch does to a loaded value past the join, where the other edge brings a constant.
//!
//! The branch then ends without waiting for its load, and the loads of the branches after it overlap.

use smallvec::SmallVec;
use wavec_dag::{Op, Ty, Value};
use wavec_ir::Inst;

use super::Translator;

const MOST_STEPS: usize = 3;
/// How many of a block's latest such phis a new one may share.
const WINDOW: usize = 16;

/// A phi of a loaded dword and a constant.
pub(super) struct GatedLoad {
    loaded: Value,
    otherwise: Value,
    phi: Value,
}

impl Translator<'_> {
    /// The value of `phi`, if it is worth computing after the join.
    pub(super) fn after_gated_load(&mut self, phi: Inst, divergent: bool) -> Option<Value> {
        let (&[a, b], &[from_a, from_b]) =
            (self.function.operands(phi), self.function.targets(phi))
        else {
            return None;
        };
        let ((computed, gate), (constant, bypass)) = match a.as_const() {
            Some(_) => ((b, from_b), (a, from_a)),
            None => ((a, from_a), (b, from_b)),
        };
        let (&[mut loaded], gate) = (self.defined(computed)?, self.block_id(gate)) else {
            return None;
        };
        constant.as_const().filter(|_| self.dag.ty(loaded) == Ty::I32)?;
        let mut otherwise = self.scalar(constant).ok()?;
        let mut steps = SmallVec::<[Value; MOST_STEPS]>::new();
        while steps.len() < MOST_STEPS {
            let (node, args) = (*self.dag.node(loaded), self.dag.args(loaded));
            let keeps_zero = matches!(node.op, Op::Lshr | Op::Ashr | Op::Shl | Op::And | Op::BfeS)
                && args[1..].iter().all(|&arg| self.dag.op(arg) == Op::Const)
                || (node.op, node.ty) == (Op::FExtend, Ty::F16);
            if node.op != Op::FNeg && !(keeps_zero && self.dag.is_constant(otherwise, 0)) {
                break;
            }
            steps.push(loaded);
            loaded = args[0];
            if node.op == Op::FNeg {
                otherwise = self.dag.make(Op::FNeg, node.ty, otherwise);
            }
        }
        let load = self.dag.as_op(loaded, Op::Extract).map_or(loaded, |[tuple]| tuple);
        let is_gated =
            self.dag.is_simple_load(self.dag.node(load)) && self.dag.node(load).block == gate;
        if !is_gated || self.dag.op(otherwise) != Op::Const {
            return None;
        }
        let joined = self.gated_phi(loaded, otherwise, [gate, self.block_id(bypass)], divergent);
        Some(steps.iter().rfold(joined, |value, &step| {
            let (node, mut args) =
                (*self.dag.node(step), SmallVec::<[Value; 3]>::from_slice(self.dag.args(step)));
            args[0] = value;
            self.dag.get_node(node.op, node.ty, &args, 0, Default::default())
        }))
    }

    fn gated_phi(
        &mut self,
        loaded: Value,
        otherwise: Value,
        from: [wavec_dag::BlockId; 2],
        divergent: bool,
    ) -> Value {
        let is_same = |it: &&GatedLoad| {
            let node = self.dag.node(it.phi);
            (it.loaded, it.otherwise, node.block, node.divergent)
                == (loaded, otherwise, self.dag.block, divergent)
        };
        if let Some(earlier) = self.gated_loads.iter().rev().take(WINDOW).find(is_same) {
            return earlier.phi;
        }
        let phi = self.dag.phi(Ty::I32, divergent);
        self.dag.set_incoming(phi, from.into_iter().zip([loaded, otherwise]));
        self.gated_loads.push(GatedLoad { loaded, otherwise, phi });
        phi
    }
}
