//! The rewrites that let other IR passes and the addressing see through a front end's code. Those
//! that only save an instruction belong to the DAG.

mod aggregates;
mod casts;
mod compares;
mod floats;
mod integers;
mod launch;
mod phis;
mod shuffles;

pub use aggregates::Members;
use wavec_ir::*;

use super::Sweep;

/// `Some` result of the rule with this name. The tests of `tests/rules` demand a case that fires it.
macro_rules! rule {
    ($sweep:ident, $name:literal, $result:expr $(,)?) => {{
        let result = $result;
        $sweep.fired.note($name, $sweep.loc);
        Some(result)
    }};
}
pub(super) use rule;

impl Sweep<'_> {
    pub(super) fn apply_rules(&mut self, inst: Inst) -> Option<Value> {
        let InstData { op, ty, flags, .. } = self.function[inst];
        match (op, self.function.operands(inst)) {
            (Op::Binary(op), &[a, b]) if !op.is_float() => {
                self.rewrite_integers(op, self.width(ty)?, [a, b], flags)
            }
            (Op::Cast(op), &[value]) => self.rewrite_cast(op, value, ty),
            (Op::ICmp(predicate), &[a, b]) => self.rewrite_compare(predicate, a, b),
            (Op::FCmp(predicate), &[a, b]) => self.compare_floats(predicate, a, b),
            (Op::Select, &[condition, a, b]) => self.rewrite_select(condition, a, b, flags),
            (Op::ExtractValue, _) => self.member_of(inst),
            (Op::ExtractElement, &[vector, index]) => self.element_of(vector, index),
            (Op::Intrinsic(Intrinsic::MbcntHi), &[_, count])
                if self.subtarget.wave_size() == 32 =>
            {
                rule!(self, "no-high-lanes", count)
            }
            (Op::Intrinsic(Intrinsic::Canonicalize), &[value]) => self.canonicalize(value),
            (Op::Intrinsic(Intrinsic::IsFpclass), &[value, classes]) => {
                self.classify(value, classes, ty)
            }
            (Op::Intrinsic(Intrinsic::DsBpermute), &[address, value]) => {
                self.shuffle_by_mask(address, value)
            }
            (Op::Load(_), _) => self.size_of_partial_group(inst),
            (Op::Phi, _) => self.rewrite_phi(inst),
            (Op::Binary(_) | Op::FNeg | Op::Intrinsic(_), _) => self.compute_floats(inst),
            _ => None,
        }
    }
}
