//! Finds which hidden arguments a function can read, by following the pointer to them.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use wavec_ir::{BinaryOp, CastOp, Function, GepStep, Inst, Intrinsic, Module, Op, Value};
use wavec_target::inputs::Services;

/// A value with more possibilities than this is not followed.
const MOST_CHOICES: usize = 16;
/// How many selects, phis and extensions an index is followed through.
const INDEX_DEPTH: u32 = 3;
/// A pointer that still gains offsets after so many sweeps is moving in a loop.
const SWEEPS: u32 = 4;

/// Every value that a number may have.
type Choices = SmallVec<[i64; 2]>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HiddenReads {
    /// What loads at known offsets reach.
    pub services: Services,
    /// The pointer also goes where it cannot be followed.
    pub escapes: bool,
}

impl HiddenReads {
    pub(super) fn of(module: &Module, function: &Function) -> Self {
        let mut tracer =
            Tracer { module, function, offsets: FxHashMap::default(), reads: Self::default() };
        let sweep = |_| !function.all_insts().fold(false, |grew, inst| tracer.visit(inst) | grew);
        let has_settled = (0..SWEEPS).any(sweep);
        Self { escapes: tracer.reads.escapes || !has_settled, ..tracer.reads }
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self { services: self.services | other.services, escapes: self.escapes || other.escapes }
    }
}

struct Tracer<'a> {
    module: &'a Module,
    function: &'a Function,
    /// For each pointer into the hidden arguments, where it may point.
    offsets: FxHashMap<Value, Choices>,
    reads: HiddenReads,
}

impl Tracer<'_> {
    /// Says whether the instruction's result has gained an offset.
    fn visit(&mut self, inst: Inst) -> bool {
        let (data, operands) = (&self.function[inst], self.function.operands(inst));
        let known = operands.iter().filter_map(|operand| self.offsets.get(operand));
        let incoming: Choices = known.flatten().copied().collect();
        let derived = match data.op {
            Op::Intrinsic(Intrinsic::ImplicitargPtr) => Some(smallvec![0]),
            _ if incoming.is_empty() => return false,
            Op::ICmp(_) => return false,
            Op::Load(_) => return self.read(&incoming, self.module.types.store_size(data.ty)),
            Op::Intrinsic(Intrinsic::Memcpy | Intrinsic::MemcpyInline | Intrinsic::Memmove) => {
                match self.module.const_u64(operands[2]) {
                    Some(bytes) => return self.read(&incoming, bytes),
                    None => None,
                }
            }
            _ if data.ty.addr_space().is_none() => None,
            Op::Gep(_) => self.advanced(incoming, inst),
            Op::Phi | Op::Select | Op::Freeze | Op::Cast(_) => Some(incoming),
            _ => None,
        };
        let Some(derived) = derived else {
            self.reads.escapes = true;
            return false;
        };
        let offsets = self.offsets.entry(inst.into()).or_default();
        let before = offsets.len();
        offsets.extend(derived);
        offsets.sort_unstable();
        offsets.dedup();
        self.reads.escapes |= offsets.len() > MOST_CHOICES;
        offsets.truncate(MOST_CHOICES);
        offsets.len() > before
    }

    /// Notes a read, which gives no further pointer.
    fn read(&mut self, offsets: &[i64], bytes: u64) -> bool {
        for &offset in offsets {
            let end = offset.saturating_add_unsigned(bytes);
            self.reads.services |= Services::within(offset.max(0) as u64..end.max(0) as u64);
        }
        false
    }

    fn advanced(&self, offsets: Choices, gep: Inst) -> Option<Choices> {
        self.module.gep_steps(self.function, gep).try_fold(offsets, |offsets, step| {
            let (indices, stride) = match step {
                GepStep::Bytes(bytes) => (smallvec![bytes], 1),
                GepStep::Scaled(index, stride) => {
                    (self.choices(index, INDEX_DEPTH)?, stride as i64)
                }
            };
            let moved = |&offset: &i64| {
                indices.iter().map(move |index| offset.wrapping_add(index.wrapping_mul(stride)))
            };
            let sums: Choices = offsets.iter().flat_map(moved).collect();
            (sums.len() <= MOST_CHOICES).then_some(sums)
        })
    }

    /// The values of an index, if they are few and read the same with and without a sign.
    fn choices(&self, index: Value, depth: u32) -> Option<Choices> {
        let number = |value: Value| {
            let number = self.module.consts.as_int(&self.module.types, value.as_const()?)?;
            i64::try_from(number).ok().filter(|&number| number >= 0)
        };
        let Some(inst) = index.as_inst() else { return Some(smallvec![number(index)?]) };
        let operands = self.function.operands(inst);
        let is_flag = |value| self.module.value_type(self.function, value) == wavec_ir::Type::I1;
        let sources = match self.function[inst].op {
            Op::Cast(CastOp::ZExt) if is_flag(operands[0]) => return Some(smallvec![0, 1]),
            Op::Binary(BinaryOp::And) => {
                let mask = number(operands[1]).filter(|&mask| mask < MOST_CHOICES as i64)?;
                return Some((0..=mask).filter(|value| value & !mask == 0).collect());
            }
            Op::Select => &operands[1..],
            Op::Phi | Op::Cast(CastOp::ZExt | CastOp::SExt) => operands,
            _ => return None,
        };
        sources.iter().try_fold(Choices::new(), |mut all, &source| {
            all.extend(self.choices(source, depth.checked_sub(1)?)?);
            (all.len() <= MOST_CHOICES).then_some(all)
        })
    }
}
