//! The generic integer intrinsics, at any width.

use smallvec::{SmallVec, smallvec};
use wavec_dag::{Flags, Op, Ty, Value};
use wavec_ir::Intrinsic::{self, *};

use super::Call;
use crate::translate::{Element, Parts, Result, Translator, carries, wide};

fn binary_op(intrinsic: Intrinsic) -> Option<Op> {
    Some(match intrinsic {
        Smin | VectorReduceSmin => Op::SMin,
        Smax | VectorReduceSmax => Op::SMax,
        Umin | VectorReduceUmin => Op::UMin,
        Umax | VectorReduceUmax => Op::UMax,
        SaddSat => Op::SAddSat,
        UaddSat => Op::UAddSat,
        SsubSat => Op::SSubSat,
        UsubSat => Op::USubSat,
        VectorReduceAdd => Op::Add,
        VectorReduceMul => Op::Mul,
        VectorReduceAnd => Op::And,
        VectorReduceOr => Op::Or,
        VectorReduceXor => Op::Xor,
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn integer_intrinsic(&mut self, call: Call) -> Result<Option<Parts>> {
        let Call { intrinsic, args, ty, .. } = call;
        let Some(Ok(Element::Int(bits))) = args.first().map(|&arg| self.element_of(arg)) else {
            return Ok(None);
        };
        Ok(Some(match (intrinsic, binary_op(intrinsic)) {
            (_, Some(op)) if args.len() == 1 => {
                let terms = self.get(args[0])?;
                smallvec![
                    terms[1..].iter().fold(terms[0], |sum, &term| self.op(op, bits, sum, term))
                ]
            }
            (_, Some(op)) if self.pairs_up(ty) => {
                self.dwordwise(args, |this, it| this.on_halves(op, it[0], it[1]))?
            }
            (SaddSat | UaddSat | SsubSat | UsubSat, Some(op)) => {
                self.elementwise(args, |this, [a, b]| Ok(this.saturating(op, bits, a, b)))?
            }
            (_, Some(op)) => self.elementwise(args, |this, [a, b]| Ok(this.op(op, bits, a, b)))?,
            (Abs, _) if self.pairs_up(ty) => self.dwordwise(&args[..1], |this, it| {
                let zero = this.dag.i32(0);
                let negated = this.on_halves(Op::Sub, zero, it[0]);
                this.on_halves(Op::SMax, it[0], negated)
            })?,
            (Abs, _) => self.elementwise(args, |this, [x]| {
                let zero = this.integer(bits, 0);
                let negated = this.op(Op::Sub, bits, zero, x);
                Ok(this.op(Op::SMax, bits, x, negated))
            })?,
            (Ctlz | Cttz | Ctpop, _) => {
                let zero_is_poison =
                    args.get(1).and_then(|&arg| self.module.const_u64(arg)) == Some(1);
                self.elementwise(args, |this, [x]| {
                    Ok(this.count_bits(intrinsic, bits, x, zero_is_poison))
                })?
            }
            (Bswap | Bitreverse, _) => {
                self.elementwise(args, |this, [x]| Ok(this.reverse(intrinsic, bits, x)))?
            }
            (Fshl | Fshr, _) => {
                self.elementwise(args, |this, it| Ok(this.funnel(intrinsic == Fshl, bits, it)))?
            }
            (SshlSat | UshlSat, _) => self.elementwise(args, |this, [x, by]| {
                Ok(this.saturating_shift(intrinsic == SshlSat, bits, x, by))
            })?,
            (Scmp | Ucmp, _) => {
                let (op, result) =
                    (if intrinsic == Scmp { Op::Slt } else { Op::Ult }, self.element(ty)?.bits());
                self.elementwise(args, |this, [a, b]| {
                    let (less, greater) =
                        (this.compare(op, bits, a, b), this.compare(op, bits, b, a));
                    let not_less = this.dag.select(Ty::I32, greater, 1, 0);
                    let order = this.dag.select(Ty::I32, less, -1, not_less);
                    Ok(this.resize(order, 32, result, true))
                })?
            }
            (
                SaddWithOverflow | UaddWithOverflow | SsubWithOverflow | UsubWithOverflow
                | SmulWithOverflow | UmulWithOverflow,
                _,
            ) => self.with_overflow(call, bits)?,
            (Ptrmask, _) => {
                let mask_bits = self.element_of(args[1])?.bits();
                self.elementwise(args, |this, [pointer, mask]| {
                    let mask = this.resize(mask, mask_bits, bits, true);
                    Ok(this.op(Op::And, bits, pointer, mask))
                })?
            }
            _ => return Ok(None),
        }))
    }

    fn op(&mut self, op: Op, bits: u32, a: Value, b: Value) -> Value {
        self.arithmetic(op, bits, a, b, Flags::empty())
    }

    /// A constant element of any width.
    pub(super) fn integer(&mut self, bits: u32, value: i32) -> Value {
        let dword = self.dag.i32(value as u32);
        self.resize(dword, 32, bits, true)
    }

    /// The least and the greatest integer of a width.
    pub(super) fn integer_range(&mut self, bits: u32, signed: bool) -> (Value, Value) {
        let [sign, top, ones] =
            [i32::from(signed), bits as i32 - 1, -1].map(|it| self.integer(bits, it));
        let least = self.op(Op::Shl, bits, sign, top);
        (least, self.op(Op::Xor, bits, least, ones))
    }

    fn saturating(&mut self, op: Op, bits: u32, a: Value, b: Value) -> Value {
        let signed = matches!(op, Op::SAddSat | Op::SSubSat);
        let plain = if matches!(op, Op::SAddSat | Op::UAddSat) { Op::Add } else { Op::Sub };
        match bits {
            32 | 64 => return self.dag.make(op, self.dag.ty(a), (a, b)),
            16 if self.subtarget.has_packed_16() => {
                return self.on_halves(op, a, b);
            }
            _ => {}
        }
        let (least, greatest) = self.integer_range(bits, signed);
        if bits < 32 {
            let [a, b, least, greatest] =
                [a, b, least, greatest].map(|it| self.resize(it, bits, 32, signed));
            let exact = self.dag.make(plain, Ty::I32, (a, b));
            // An unsigned sum of 31-bit numbers may reach the sign bit.
            let within = if op == Op::UAddSat {
                self.dag.umin(exact, greatest)
            } else {
                let above = self.dag.smax(exact, least);
                self.dag.smin(above, greatest)
            };
            return self.as_element(within, bits);
        }
        let (result, overflows) = self.overflowing_sum(plain, signed, bits, a, b);
        let zero = self.integer(bits, 0);
        let falls = if signed {
            self.compare(Op::Slt, bits, a, zero)
        } else {
            self.dag.boolean(plain == Op::Sub)
        };
        let limit = self.choose(falls, least, greatest);
        self.choose(overflows, limit, result)
    }

    fn saturating_shift(&mut self, signed: bool, bits: u32, x: Value, amount: Value) -> Value {
        let shifted = self.op(Op::Shl, bits, x, amount);
        let back = self.op(if signed { Op::Ashr } else { Op::Lshr }, bits, shifted, amount);
        let ((least, greatest), zero) = (self.integer_range(bits, signed), self.integer(bits, 0));
        let falls =
            if signed { self.compare(Op::Slt, bits, x, zero) } else { self.dag.boolean(false) };
        let (overflows, limit) =
            (self.compare(Op::Ne, bits, back, x), self.choose(falls, least, greatest));
        self.choose(overflows, limit, shifted)
    }

    fn overflowing_sum(
        &mut self,
        op: Op,
        signed: bool,
        bits: u32,
        a: Value,
        b: Value,
    ) -> (Value, Value) {
        if (signed, bits) == (false, 32)
            && let Some(step) = carries::take_carry(self.dag, op, a, b)
        {
            return step;
        }
        let (result, zero) = (self.op(op, bits, a, b), self.integer(bits, 0));
        let overflows = match (signed, op) {
            (false, Op::Add) => self.compare(Op::Ult, bits, result, a),
            (false, _) => self.compare(Op::Ult, bits, a, b),
            (true, _) => {
                let (x, y) = if op == Op::Add { (b, zero) } else { (zero, b) };
                let (fell, should_fall) =
                    (self.compare(Op::Slt, bits, result, a), self.compare(Op::Slt, bits, x, y));
                self.dag.xor(fell, should_fall)
            }
        };
        (result, overflows)
    }

    fn with_overflow(&mut self, call: Call, bits: u32) -> Result<Parts> {
        let signed =
            matches!(call.intrinsic, SaddWithOverflow | SsubWithOverflow | SmulWithOverflow);
        let mut overflows = Parts::new();
        let mut parts = self.elementwise(call.args, |this, [a, b]| {
            let (result, overflow) = match call.intrinsic {
                SaddWithOverflow | UaddWithOverflow => {
                    this.overflowing_sum(Op::Add, signed, bits, a, b)
                }
                SsubWithOverflow | UsubWithOverflow => {
                    this.overflowing_sum(Op::Sub, signed, bits, a, b)
                }
                _ => {
                    let [a, b] = [a, b].map(|factor| this.resize(factor, bits, 2 * bits, signed));
                    let exact = this.op(Op::Mul, 2 * bits, a, b);
                    let result = this.resize(exact, 2 * bits, bits, signed);
                    let back = this.resize(result, bits, 2 * bits, signed);
                    (result, this.compare(Op::Ne, 2 * bits, exact, back))
                }
            };
            overflows.push(overflow);
            Ok(result)
        })?;
        parts.extend(overflows);
        Ok(parts)
    }

    fn count_bits(
        &mut self,
        intrinsic: Intrinsic,
        bits: u32,
        x: Value,
        zero_is_poison: bool,
    ) -> Value {
        let number = self.as_number(x);
        let number = self.extended(number, bits, false);
        let width = self.dag.ty(number).bits();
        let count = if intrinsic == Ctpop {
            let zero = self.dag.i32(0);
            self.dag.dwords(number).into_iter().fold(zero, |sum, dword| {
                let count = self.dag.make(Op::Ctpop, Ty::I32, dword);
                self.dag.add(sum, count)
            })
        } else {
            let leading = intrinsic == Ctlz;
            let mut count =
                wide::count_zeros(self.dag, if leading { Op::Clz } else { Op::Ctz }, number);
            if !zero_is_poison {
                count = self.dag.umin(count, if leading { width } else { bits });
            }
            self.dag.sub(count, if leading { width - bits } else { 0 })
        };
        self.resize(count, 32, bits, false)
    }

    fn reverse(&mut self, intrinsic: Intrinsic, bits: u32, x: Value) -> Value {
        let number = self.as_number(x);
        let width = self.dag.ty(number).bits();
        let reversed: SmallVec<[Value; 4]> = (self.dag.dwords(number).into_iter().rev())
            .map(|dword| match intrinsic {
                Bswap if !self.dag.target.has_byte_permute => {
                    let [even, odd] =
                        [24, 8].map(|by| self.dag.make(Op::Fshr, Ty::I32, (dword, dword, by)));
                    self.dag.blend(0x00ff_00ff, even, odd)
                }
                Bswap => self.dag.make(Op::Perm, Ty::I32, (0, dword, 0x0001_0203)),
                _ => self.dag.make(Op::BitReverse, Ty::I32, dword),
            })
            .collect();
        let (reversed, unused) =
            (self.dag.build(&reversed), self.integer(width, (width - bits) as i32));
        let result = self.op(Op::Lshr, width, reversed, unused);
        self.as_element(result, bits)
    }

    fn funnel(&mut self, left: bool, bits: u32, [high, low, amount]: [Value; 3]) -> Value {
        match (bits, left) {
            (1, _) => return if left { high } else { low },
            (32, true) => return wide::funnel_left(self.dag, high, low, amount),
            (32, false) => return self.dag.make(Op::Fshr, Ty::I32, (high, low, amount)),
            // Both parts fit one dword, so one shift moves them together.
            (8 | 16, _) => {
                let joined = self.dag.concatenate(&[(low, bits), (high, bits)])[0];
                let amount = self.dag.and(amount, bits - 1);
                if !left {
                    return self.dag.lshr(joined, amount);
                }
                let shifted = self.dag.shl(joined, amount);
                return self.dag.lshr(shifted, bits);
            }
            _ => {}
        }
        // The part that comes in is shifted by one first, so that no amount reaches the width.
        let [one, last, width] = [1, bits as i32 - 1, bits as i32].map(|it| self.integer(bits, it));
        let amount = self.op(Op::URem, bits, amount, width);
        let rest = self.op(Op::Sub, bits, last, amount);
        let (main, other) = if left {
            ((Op::Shl, high), (Op::Lshr, low))
        } else {
            ((Op::Lshr, low), (Op::Shl, high))
        };
        let (kept, nudged) =
            (self.op(main.0, bits, main.1, amount), self.op(other.0, bits, other.1, one));
        let incoming = self.op(other.0, bits, nudged, rest);
        self.op(Op::Or, bits, kept, incoming)
    }
}
