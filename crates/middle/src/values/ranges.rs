//! Derives the facts about each integer from those about its operands, and the flags that follow.

use wavec_ir::*;

use super::Sweep;
use super::facts::Facts;
use super::rules::rule;

const LARGEST_GROUP: u32 = 1024;

impl Sweep<'_> {
    /// What holds of `value` in this block.
    pub(super) fn facts_of(&self, value: Value) -> Facts {
        let everywhere = self.facts_everywhere(value);
        self.conditions.about(value).map_or(everywhere, |here| everywhere.both(here))
    }

    fn facts_everywhere(&self, value: Value) -> Facts {
        match value.kind() {
            ValueKind::Inst(inst) if self.facts[inst.index()] != Facts::UNSEEN => {
                self.facts[inst.index()]
            }
            _ => match (self.constant(value), self.width(self.type_of(value))) {
                (Some(number), _) => Facts::exactly(number),
                (None, bits) => Facts::any(bits.unwrap_or(64)),
            },
        }
    }

    /// Gives a constant if the facts leave one value.
    pub(super) fn learn_facts(&mut self, inst: Inst) -> Option<Value> {
        let InstData { op, ty, .. } = self.function[inst];
        if let Op::Gep(_) = op {
            self.note_forward_offset(inst);
        }
        let bits = self.width(ty)?;
        let (mut facts, flags) =
            self.derive(inst, bits).unwrap_or((Facts::any(bits), Flags::empty()));
        if let Some(range) = self.function.ranges.get(&inst)
            && let Some(max) = range.unsigned_max().filter(|&it| it <= Facts::any(bits).max as u64)
        {
            facts = facts.both(Facts::between(range.start as i64, max as i64));
        }
        self.function[inst].flags |= flags;
        self.facts[inst.index()] = facts;
        let only = facts.single().filter(|_| !op.has_side_effects())?;
        rule!(self, "one-possible-value", self.int(ty, only))
    }

    /// An offset that stays inside its object and is not negative cannot wrap.
    fn note_forward_offset(&mut self, gep: Inst) {
        let is_forward = |&index: &Value| self.facts_of(index).is_natural();
        if self.function[gep].flags & (Flags::NSW | Flags::NUW) == Flags::NSW
            && self.function.operands(gep)[1..].iter().all(is_forward)
        {
            self.function[gep].flags |= Flags::NUW;
        }
    }

    fn derive(&self, inst: Inst, bits: u32) -> Option<(Facts, Flags)> {
        let InstData { op, flags, .. } = self.function[inst];
        let facts = match (op, self.function.operands(inst)) {
            (Op::Binary(op), &[a, b]) => {
                return Some(self.facts_of(a).binary(op, self.facts_of(b), flags, bits));
            }
            (Op::Cast(CastOp::ZExt), &[a]) => {
                let (narrow, from) = (self.facts_of(a), self.width(self.type_of(a))?);
                if narrow.is_natural() || flags.contains(Flags::NNEG) {
                    return Some((Facts::between(0, i64::MAX).both(narrow), Flags::NNEG));
                }
                narrow.zero_extended(from)
            }
            (Op::Cast(CastOp::SExt), &[a]) => self.facts_of(a),
            (Op::Cast(CastOp::Trunc), &[a]) => self.facts_of(a).truncated(bits),
            (Op::Select, &[_, a, b]) => self.facts_of(a).either(self.facts_of(b)),
            (Op::Phi, values) => self.of_counter(inst, bits).or_else(|| {
                values.iter().map(|&it| self.facts_everywhere(it)).reduce(Facts::either)
            })?,
            (Op::Intrinsic(intrinsic), arguments) => {
                self.of_intrinsic(intrinsic, arguments, bits)?
            }
            _ => return None,
        };
        Some((facts, Flags::empty()))
    }

    /// A counter that cannot wrap stays on one side of its start.
    fn of_counter(&self, phi: Inst, bits: u32) -> Option<Facts> {
        self.flow.loops.headed_by(self.block)?;
        let (start, next, step) = self.as_counter(phi)?;
        // A step that is computed in the loop has no facts yet.
        let (start, step) = (self.facts_everywhere(start), self.facts_everywhere(step));
        let mut facts = Facts::any(bits);
        facts.zeros =
            super::facts::low_bits((start.zeros & step.zeros).trailing_ones().min(bits - 1));
        match self.function[next].flags.contains(Flags::NSW) {
            true if step.min >= 0 => facts.min = start.min,
            true if step.max <= 0 => facts.max = start.max,
            _ => {}
        }
        Some(Facts::any(bits).both(facts))
    }

    /// The start of a phi, the addition that it is on the back edge, and what that adds.
    pub(super) fn as_counter(&self, phi: Inst) -> Option<(Value, Inst, Value)> {
        let &[a, b] = self.function.operands(phi) else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(start, next)| {
            let [counter, step] = self.operands_of(next, Op::Binary(BinaryOp::Add))?;
            (counter == phi.into()).then_some((start, next.as_inst()?, step))
        })
    }

    fn of_intrinsic(&self, intrinsic: Intrinsic, arguments: &[Value], bits: u32) -> Option<Facts> {
        use Intrinsic::*;
        let facts = |index: usize| self.facts_of(arguments[index]);
        let attrs = Some(&self.function.attrs).filter(|_| self.function.is_kernel());
        let below_group_size = |axis: usize| {
            let required = attrs.and_then(|it| Some(it.reqd_work_group_size?[axis]));
            let size = required.or(attrs.and_then(|it| Some(it.flat_work_group_size?.1)));
            Facts::between(0, i64::from(size.unwrap_or(LARGEST_GROUP).max(1)) - 1)
        };
        let lanes_below = |most: i64| {
            facts(1).binary(BinaryOp::Add, Facts::between(0, most), Flags::empty(), 32).0
        };
        Some(match intrinsic {
            WorkitemIdX => below_group_size(0),
            WorkitemIdY => below_group_size(1),
            WorkitemIdZ => below_group_size(2),
            MbcntLo => lanes_below((i64::from(self.subtarget.wave_size()) - 1).min(32)),
            MbcntHi => lanes_below(31),
            Readfirstlane => facts(0),
            Ctpop | Ctlz | Cttz if bits >= 8 => Facts::between(0, bits.into()),
            Smin => Facts { max: facts(0).max.min(facts(1).max), ..facts(0).either(facts(1)) },
            Smax => facts(0)
                .either(facts(1))
                .both(Facts::between(facts(0).min.max(facts(1).min), i64::MAX)),
            Umin => {
                let bounds = [facts(0), facts(1)].into_iter().filter(|it| it.is_natural());
                Facts::between(0, bounds.map(|it| it.max).min()?)
            }
            Umax => facts(0).either(facts(1)),
            _ => return None,
        })
    }
}
