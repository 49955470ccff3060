//! The intrinsics whose result in one lane depends on other lanes. An inactive lane's value is
//! poison, unless the hardware defines what is read in its place.

use smallvec::smallvec;
use wavec_device::lanes::{Dpp, dpp8, permlane16, swizzle};
use wavec_device::set_bits;
use wavec_ir::{BinaryOp, Flags, FloatPredicate, IntPredicate, Intrinsic};
use wavec_target::{Generation, Subtarget};

use crate::compute::Computation;
use crate::value::{Scalar, Scalars, float_format, mask};
use crate::{Fault, Result, integer};

pub fn is_cross_lane(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(
        intrinsic,
        Ballot
            | Icmp
            | Fcmp
            | InverseBallot
            | Readfirstlane
            | Readlane
            | Writelane
            | WaveReduce
            | Permlane16
            | Permlanex16
            | Permlane16Var
            | Permlanex16Var
            | Permlane64
            | Permlane16Swap
            | Permlane32Swap
            | UpdateDpp
            | MovDpp
            | MovDpp8
            | DsPermute
            | DsBpermute
            | DsSwizzle
            | WqmVote
    )
}

impl Computation<'_> {
    fn filled(&self, scalar: Scalar) -> Scalars {
        smallvec![scalar; self.frame.plan.slot(self.inst.into()).count]
    }

    fn ballot_of(&self, active: u64, bit: impl Fn(usize) -> Scalar) -> Scalar {
        set_bits(active).map(|lane| (lane, bit(lane))).fold(
            Scalar::default(),
            |all, (lane, bit)| Scalar {
                bits: all.bits | (bit.bits & 1) << lane,
                undefined: all.undefined | (bit.undefined & 1) << lane,
            },
        )
    }

    fn ballot(&self, active: u64, bit: impl Fn(usize) -> Scalar) -> Scalars {
        smallvec![self.ballot_of(active, bit).map(|bits| bits & mask(self.image.width(self.ty())))]
    }

    /// `active` are the lanes that execute the call.
    pub fn cross_lane(
        &self,
        intrinsic: Intrinsic,
        active: u64,
        subtarget: &Subtarget,
    ) -> Result<Scalars> {
        use Intrinsic::*;
        let (frame, lane, lanes) = (self.frame, self.lane, subtarget.wave_size() as usize);
        let scalar = |operand: usize, lane: usize| frame.operand(self.inst, operand, lane);
        let number = |operand: usize| {
            scalar(operand, lane).need("a lane selector").map(|bits| bits as usize)
        };
        let is_active = |lane: usize| lane < 64 && active >> lane & 1 != 0;
        let from = |operand: usize, lane: usize| {
            is_active(lane).then(|| {
                Scalars::from_slice(frame.get(frame.function.operands(self.inst)[operand], lane))
            })
        };
        let (own, zero, poison) = (
            |operand| Scalars::from_slice(self.operand(operand)),
            || self.filled(Scalar::default()),
            || self.poison(),
        );
        let span = if matches!(subtarget.generation(), Generation::Gfx10 | Generation::Gfx11) {
            32
        } else {
            lanes
        };
        let addressed = |lane: usize| {
            scalar(0, lane).get().map(|address| lane / span * span + address as usize / 4 % span)
        };
        let permute = |select: usize, flags: usize| -> Result<Scalars> {
            let source =
                permlane16(lane, select as u64, matches!(intrinsic, Permlanex16 | Permlanex16Var));
            let (fetch_inactive, reads_zero) = (number(flags)? != 0, number(flags + 1)? != 0);
            Ok(from(1, source).unwrap_or_else(|| {
                if fetch_inactive {
                    poison()
                } else if reads_zero {
                    zero()
                } else {
                    own(0)
                }
            }))
        };
        Ok(match intrinsic {
            Ballot => self.ballot(active, |lane| scalar(0, lane)),
            Icmp | Fcmp => {
                let (ty, code) = (self.operand_type(0), number(2)?);
                self.ballot(active, |lane| {
                    match (
                        float_format(ty),
                        FloatPredicate::ALL.get(code),
                        IntPredicate::ALL.get(code.wrapping_sub(32)),
                    ) {
                        (Some(format), Some(&predicate), _) => {
                            self.floats.compare(predicate, format, scalar(0, lane), scalar(1, lane))
                        }
                        (None, _, Some(&predicate)) => integer::compare(
                            predicate,
                            Flags::empty(),
                            self.image.width(ty),
                            scalar(0, lane),
                            scalar(1, lane),
                        ),
                        _ => Scalar::POISON,
                    }
                })
            }
            InverseBallot => smallvec![scalar(0, lane).map(|bits| bits >> lane & 1)],
            Readfirstlane => from(0, active.trailing_zeros() as usize).unwrap_or_else(poison),
            Readlane => from(0, number(1)? % lanes).unwrap_or_else(poison),
            Writelane => own(if number(1)? % lanes == lane { 0 } else { 2 }),
            WaveReduce => smallvec![self.reduce(active)?],
            Permlane16 | Permlanex16 => permute(number(2 + lane / 8 % 2)? >> (4 * (lane % 8)), 4)?,
            Permlane16Var | Permlanex16Var => permute(number(2)?, 3)?,
            Permlane64 if lanes == 64 => from(0, lane ^ 32).unwrap_or_else(poison),
            Permlane16Swap | Permlane32Swap => {
                let size = if intrinsic == Permlane16Swap { 16 } else { 32 };
                let other =
                    |operand| from(operand, lane ^ size).map_or(Scalar::POISON, |value| value[0]);
                if lane & size != 0 {
                    smallvec![other(1), scalar(1, lane)]
                } else {
                    smallvec![scalar(0, lane), other(0)]
                }
            }
            UpdateDpp | MovDpp => {
                let source = usize::from(intrinsic == UpdateDpp);
                let field = |index: usize| number(source + index);
                let dpp = Dpp {
                    control: field(1)? as u16,
                    row_mask: field(2)? as u8,
                    bank_mask: field(3)? as u8,
                    bound_control: field(4)? != 0,
                };
                let moved = dpp
                    .source(lane)
                    .and_then(|lane| from(source, lane))
                    .or_else(|| dpp.bound_control.then(zero));
                moved
                    .filter(|_| dpp.writes(lane))
                    .unwrap_or_else(|| if intrinsic == UpdateDpp { own(0) } else { poison() })
            }
            MovDpp8 => from(0, dpp8(lane, number(1)? as u32)).unwrap_or_else(zero),
            DsSwizzle => from(0, swizzle(lane, number(1)? as u16)).unwrap_or_else(zero),
            DsBpermute => {
                addressed(lane).map_or_else(poison, |source| from(1, source).unwrap_or_else(zero))
            }
            DsPermute if set_bits(active).any(|sender| addressed(sender).is_none()) => poison(),
            DsPermute => set_bits(active)
                .filter(|&sender| addressed(sender) == Some(lane))
                .last()
                .and_then(|sender| from(1, sender))
                .unwrap_or_else(zero),
            WqmVote => {
                let votes = self.ballot_of(active & 15 << (lane & !3), |lane| scalar(0, lane));
                let is_open = votes.bits & !votes.undefined == 0 && votes.undefined != 0;
                smallvec![Scalar { bits: (votes.bits != 0).into(), undefined: is_open.into() }]
            }
            _ => poison(),
        })
    }

    fn reduce(&self, active: u64) -> Result<Scalar> {
        let name = self.image.module.intrinsic_name(&self.frame.function[self.inst]);
        let (word, width) =
            (name.split('.').nth(3).unwrap_or_default(), self.image.width(self.ty()));
        let extreme = |intrinsic, a, b| {
            Ok(integer::intrinsic(intrinsic, width, width, &[a, b]).unwrap_or(Scalar::POISON))
        };
        let mut values = set_bits(active).map(|lane| self.frame.operand(self.inst, 0, lane));
        let first = values.next().unwrap_or(Scalar::POISON);
        values.try_fold(first, |a, b| match (word, BinaryOp::from_keyword(word.as_bytes())) {
            ("umin", _) => extreme(Intrinsic::Umin, a, b),
            ("umax", _) => extreme(Intrinsic::Umax, a, b),
            ("min", _) => extreme(Intrinsic::Smin, a, b),
            ("max", _) => extreme(Intrinsic::Smax, a, b),
            (_, Some(op @ (BinaryOp::Add | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor))) => {
                integer::binary(op, Flags::empty(), width, a, b)
            }
            _ => Err(Fault::unsupported(format!("`llvm.{name}`"))),
        })
    }
}
