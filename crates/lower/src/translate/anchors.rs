//! Values that nothing looks through: `freeze`, `arithmetic.fence`, and arithmetic under a float mode
//! that the code changes.

use smallvec::SmallVec;
use wavec_dag::{Dag, Flags, Op, Value};
use wavec_ir::{self as ir, CastOp, Inst};

use super::{Parts, Result, Translator};

/// The flags under which a node may stand for something other than the bits that it computes.
const PROMISES: Flags = Flags::WRAP.union(Flags::NNAN).union(Flags::NSZ).union(Flags::CONTRACT);

/// Whether a fold could reach, through `value`, a node with a promise, a conversion that may
/// overflow, or an undefined part.
fn may_be_poison(dag: &Dag, value: Value) -> bool {
    const MOST_NODES: usize = 32;
    let mut pending = SmallVec::<[Value; 8]>::from_slice(&[value]);
    for _ in 0..MOST_NODES {
        let Some(value) = pending.pop() else { return false };
        let node = dag.node(value);
        if node.flags.intersects(PROMISES) || matches!(node.op, Op::Undef | Op::FToSi64) {
            return true;
        } else if !node.op.is_pinned() && !node.op.is_compare() && node.op != Op::Freeze {
            pending.extend_from_slice(dag.args(value));
        }
    }
    true
}

impl Translator<'_> {
    pub(super) fn freeze(&mut self, operand: ir::Value) -> Result<Parts> {
        Ok(self.get(operand)?.into_iter().map(|part| self.frozen(part)).collect())
    }

    fn frozen(&mut self, value: Value) -> Value {
        match self.dag.op(value) {
            Op::Undef => self.number(self.dag.ty(value), &[]),
            Op::Build => {
                let dwords: Parts =
                    self.dag.dwords(value).into_iter().map(|it| self.frozen(it)).collect();
                self.dag.build(&dwords)
            }
            _ if may_be_poison(self.dag, value) => {
                self.dag.make(Op::Freeze, self.dag.ty(value), value)
            }
            _ => value,
        }
    }

    pub(super) fn anchored(&mut self, parts: Parts) -> Parts {
        let place = self.position.into();
        let anchor = |part| match self.dag.op(part) {
            Op::Undef => part,
            _ => self.dag.get_node(Op::Anchor, self.dag.ty(part), &[part], place, Flags::empty()),
        };
        parts.into_iter().map(anchor).collect()
    }

    pub(super) fn reads_float_mode(&self, inst: Inst) -> bool {
        let is_float = |ty| self.module.types.scalar(ty).is_float();
        let computes = match self.function[inst].op {
            ir::Op::Cast(op) => op != CastOp::Bitcast,
            ir::Op::Intrinsic(intrinsic) => intrinsic.is_pure(),
            op => matches!(op, ir::Op::Binary(_) | ir::Op::FCmp(_)),
        };
        let operands = self.function.operands(inst).iter().map(|&it| self.type_of(it));
        computes && operands.chain([self.function[inst].ty]).any(is_float)
    }

    /// Translates an instruction so that it runs just where it stands.
    pub(super) fn translate_in_place(&mut self, inst: Inst) -> Result<Parts> {
        self.anchors_operands = true;
        let parts = self.translate(inst);
        self.anchors_operands = false;
        Ok(self.anchored(parts?))
    }
}
