//! HIP's `__shfl_xor` with a constant mask, which reductions are made of. It is written as a
//! permutation through the LDS unit, and the vector unit can do it without that wait.

use wavec_ir::BinaryOp::*;
use wavec_ir::Intrinsic::*;
use wavec_ir::*;
use wavec_target::op;

use super::{Sweep, rule};

/// Patterns of DPP, to which a distance is added.
const ROW_SHL: i64 = 0x100;
const ROW_SHR: i64 = 0x110;
const ROW_ROR: i64 = 0x120;
const ROW_XMASK: i64 = 0x160;
const ALL_BANKS: i64 = 15;

impl Sweep<'_> {
    /// `lane ^ mask < (lane & -width) + width`: the other lane is in the same group, for a mask
    /// below the width.
    pub(super) fn is_in_same_group(&mut self, other: Value, end: Value) -> Option<Value> {
        let (lane, mask) = self.as_op_with_constant(other, Xor)?;
        let (start, width) = match self.as_op_with_constant(end, And) {
            Some((sum, high)) => (self.as_op_with_constant(sum, Add)?
                == (lane, high.wrapping_neg()))
                .then_some((lane, high.wrapping_neg()))?,
            None => {
                let (start, width) = self.as_op_with_constant(end, Add)?;
                (
                    self.as_op_with_constant(start, And)
                        .filter(|it| it.1 == width.wrapping_neg())?
                        .0,
                    width,
                )
            }
        };
        let facts = self.facts_of(lane);
        let is_small = facts.is_natural() && facts.max < 1 << 16 && self.type_of(lane) == Type::I32;
        (start == lane
            && is_small
            && (1..=64).contains(&width)
            && width & (width - 1) == 0
            && (0..width).contains(&mask))
        .then_some(())?;
        rule!(self, "lane-in-same-group", self.truth(true))
    }

    fn is_lane_id(&self, value: Value) -> Option<()> {
        let below = |value, count| {
            self.operands_of::<2>(value, Op::Intrinsic(count))
                .filter(|it| self.constant(it[0]) == Some(-1))
        };
        let low = if self.subtarget.wave_size() == 32 { value } else { below(value, MbcntHi)?[1] };
        (self.constant(below(low, MbcntLo)?[1]) == Some(0)).then_some(())
    }

    /// Each of these gives zero for a source lane that is not active, as the permutation does.
    pub(super) fn shuffle_by_mask(&mut self, address: Value, value: Value) -> Option<Value> {
        let (other, 2) = self.as_op_with_constant(address, Shl)? else { return None };
        let (lane, mask) = self.as_op_with_constant(other, Xor)?;
        self.is_lane_id(lane).filter(|_| self.function.is_kernel() && self.subtarget.has_dpp())?;
        let zero = self.int(Type::I32, 0);
        let moved = match mask {
            1..=3 => self.row_move(
                zero,
                value,
                (0..4).map(|lane| (lane ^ mask) << (2 * lane)).sum(),
                ALL_BANKS,
            ),
            4..=15 if self.subtarget.has_dpp_row_xmask() => {
                self.row_move(zero, value, ROW_XMASK + mask, ALL_BANKS)
            }
            4 => {
                let even_banks = self.row_move(zero, value, ROW_SHL + 4, 0b0101);
                self.row_move(even_banks, value, ROW_SHR + 4, 0b1010)
            }
            8 => self.row_move(zero, value, ROW_ROR + 8, ALL_BANKS),
            16 if op::V_PERMLANEX16_B32.is_available(self.subtarget) => {
                let [low, high] = [0x7654_3210, 0xfedc_ba98].map(|it| self.int(Type::I32, it));
                let [fetches_inactive, gives_zero] = [false, true].map(|it| self.truth(it));
                self.make(
                    Op::Intrinsic(Permlanex16),
                    Type::I32,
                    &[value, value, low, high, fetches_inactive, gives_zero],
                )
            }
            // This at least needs no address.
            5..=31 => {
                let pattern = self.int(Type::I32, mask << 10 | 31);
                self.make(Op::Intrinsic(DsSwizzle), Type::I32, &[value, pattern])
            }
            _ => return None,
        };
        rule!(self, "shuffle-by-mask", moved)
    }

    fn row_move(&mut self, old: Value, value: Value, pattern: i64, banks: i64) -> Value {
        let ([pattern, rows, banks], gives_zero) =
            ([pattern, 15, banks].map(|it| self.int(Type::I32, it)), self.truth(true));
        self.make(
            Op::Intrinsic(UpdateDpp),
            Type::I32,
            &[old, value, pattern, rows, banks, gives_zero],
        )
    }
}
