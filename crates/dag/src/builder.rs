//! Short ways to call `get_node`, so that a lowering reads like its algorithm.
//!
//! Where a node is expected, a number stands for a constant of the operation's type.

use rustc_apfloat::ieee::{Double, Half};
use rustc_apfloat::{Float, FloatConvert};
use smallvec::SmallVec;

use crate::{Dag, Flags, Machine, Op, Ty, Value, low_bits};

/// A node, or a number that becomes one.
pub trait Operand: Copy {
    fn value(self, dag: &mut Dag, ty: Ty) -> Value;
}

impl Operand for Value {
    #[inline]
    fn value(self, _: &mut Dag, _: Ty) -> Value {
        self
    }
}

macro_rules! integer_operands {
    ($($integer:ty)*) => {$(
        impl Operand for $integer {
            fn value(self, dag: &mut Dag, ty: Ty) -> Value {
                dag.constant(ty, self as u64)
            }
        }
    )*};
}
integer_operands!(i32 u32 i64 u64);

impl Operand for f64 {
    fn value(self, dag: &mut Dag, ty: Ty) -> Value {
        dag.constant(ty, float_bits(ty, self))
    }
}

/// A tuple of operands.
pub trait Operands {
    type Values: AsRef<[Value]>;
    fn values(self, dag: &mut Dag, ty: Ty) -> Self::Values;
}

impl Operands for Value {
    type Values = [Value; 1];
    fn values(self, _: &mut Dag, _: Ty) -> [Value; 1] {
        [self]
    }
}

impl<A: Operand, B: Operand> Operands for (A, B) {
    type Values = [Value; 2];
    fn values(self, dag: &mut Dag, ty: Ty) -> [Value; 2] {
        [self.0.value(dag, ty), self.1.value(dag, ty)]
    }
}

impl<A: Operand, B: Operand, C: Operand> Operands for (A, B, C) {
    type Values = [Value; 3];
    fn values(self, dag: &mut Dag, ty: Ty) -> [Value; 3] {
        [self.0.value(dag, ty), self.1.value(dag, ty), self.2.value(dag, ty)]
    }
}

/// The bits of the float of type `ty` nearest to `x`.
pub fn float_bits(ty: Ty, x: f64) -> u64 {
    let half = || {
        let half: Half = Double::from_bits(x.to_bits().into()).convert(&mut false).value;
        half.to_bits() as u64
    };
    match ty {
        Ty::F16 => half(),
        Ty::V2F16 => half() * 0x1_0001,
        Ty::F64 | Ty::I64 => x.to_bits(),
        _ => (x as f32).to_bits().into(),
    }
}

/// The number that `bits` stand for in a scalar float type.
pub fn float_value(ty: Ty, bits: u64) -> Option<f64> {
    match ty {
        Ty::F16 => {
            let wide: Double = Half::from_bits((bits as u16).into()).convert(&mut false).value;
            Some(f64::from_bits(wide.to_bits() as u64))
        }
        Ty::F32 => Some(f32::from_bits(bits as u32).into()),
        Ty::F64 => Some(f64::from_bits(bits)),
        _ => None,
    }
}

macro_rules! in_the_type_of_the_first {
    ($($name:ident $op:ident,)*) => {$(
        pub fn $name(&mut self, left: Value, right: impl Operand) -> Value {
            self.make(Op::$op, self.ty(left), (left, right))
        }
    )*};
}

macro_rules! shifts {
    ($($name:ident $op:ident,)*) => {$(
        pub fn $name(&mut self, value: Value, amount: impl Operand) -> Value {
            let amount = amount.value(self, Ty::I32);
            self.make(Op::$op, self.ty(value), (value, amount))
        }
    )*};
}

impl Dag {
    #[inline]
    pub fn make(&mut self, op: Op, ty: Ty, operands: impl Operands) -> Value {
        self.make_with(op, ty, operands, Flags::empty())
    }

    #[inline]
    pub fn make_with(&mut self, op: Op, ty: Ty, operands: impl Operands, flags: Flags) -> Value {
        let values = operands.values(self, ty);
        self.get_node(op, ty, values.as_ref(), 0, flags)
    }

    /// One instruction without side effects, with a result of type `ty`.
    pub fn instruction(&mut self, machine: impl Into<Machine>, ty: Ty, of: impl Operands) -> Value {
        let values = of.values(self, ty);
        self.machine_node(Op::Machine, ty, values.as_ref(), machine.into())
    }

    pub fn i32(&mut self, bits: u32) -> Value {
        self.constant(Ty::I32, bits.into())
    }

    pub fn boolean(&mut self, holds: bool) -> Value {
        self.constant(Ty::I1, holds.into())
    }

    pub fn undef(&mut self, ty: Ty) -> Value {
        self.get_node(Op::Undef, ty.storage(), &[], 0, Flags::empty())
    }

    in_the_type_of_the_first! {
        add Add, sub Sub, mul Mul, mulhu MulHiU, mulhs MulHiS, and And, or Or, xor Xor,
        smin SMin, smax SMax, umin UMin, umax UMax,
        eq Eq, ne Ne, ult Ult, ule Ule, slt Slt, sle Sle,
    }

    shifts! { shl Shl, lshr Lshr, ashr Ashr, }

    pub fn not(&mut self, value: Value) -> Value {
        self.xor(value, -1)
    }

    pub fn neg(&mut self, value: Value) -> Value {
        self.make(Op::Sub, self.ty(value), (0, value))
    }

    /// `a` where `condition` holds, else `b`; `ty` gives numbers their meaning.
    pub fn select(&mut self, ty: Ty, condition: Value, a: impl Operand, b: impl Operand) -> Value {
        let (a, b) = (a, b).values(self, ty).into();
        self.make(Op::Select, ty.storage(), (condition, a, b))
    }

    /// All ones for a negative value, else zero.
    pub fn sign_mask(&mut self, value: Value) -> Value {
        self.ashr(value, self.ty(value).bits() - 1)
    }

    /// `-value` where `mask` is all ones, and `value` where it is zero.
    pub fn negate_if(&mut self, value: Value, mask: Value) -> Value {
        let flipped = self.xor(value, mask);
        self.sub(flipped, mask)
    }

    /// Bits of `a` where `mask` has ones, and of `b` elsewhere.
    pub fn blend(&mut self, mask: u64, a: Value, b: Value) -> Value {
        let (a, b) = (self.and(a, mask), self.and(b, !mask));
        self.or(a, b)
    }

    pub fn build(&mut self, dwords: &[Value]) -> Value {
        self.get_node(Op::Build, Ty::dwords(dwords.len() as u32), dwords, 0, Flags::empty())
    }

    pub fn extract(&mut self, tuple: Value, dword: u32) -> Value {
        self.get_node(Op::Extract, Ty::I32, &[tuple], dword.into(), Flags::empty())
    }

    pub fn dwords(&mut self, tuple: Value) -> SmallVec<[Value; 8]> {
        (0..self.ty(tuple).dword_count()).map(|dword| self.extract(tuple, dword)).collect()
    }

    pub fn low(&mut self, value: Value) -> Value {
        self.extract(value, 0)
    }

    pub fn halves(&mut self, value: Value) -> (Value, Value) {
        (self.extract(value, 0), self.extract(value, 1))
    }

    pub fn pair(&mut self, low: Value, high: impl Operand) -> Value {
        let high = high.value(self, Ty::I32);
        self.build(&[low, high])
    }

    /// From 32 to 64 bits.
    pub fn widen(&mut self, value: Value, signed: bool) -> Value {
        let high = if signed { self.sign_mask(value) } else { self.i32(0) };
        self.pair(value, high)
    }

    /// Fills the bits above the low `bits` with zeros, or with copies of the sign.
    pub fn extend_in_reg(&mut self, value: Value, bits: u32, signed: bool) -> Value {
        let ty = self.ty(value);
        if bits >= ty.bits() {
            value
        } else if !signed {
            self.and(value, low_bits(bits))
        } else if ty == Ty::I32 {
            self.make(Op::BfeS, ty, (value, 0, bits))
        } else {
            let (low, high) = self.halves(value);
            if bits <= 32 {
                let low = self.extend_in_reg(low, bits, true);
                return self.widen(low, true);
            }
            let high = self.extend_in_reg(high, bits - 32, true);
            self.pair(low, high)
        }
    }

    /// `count` bits of a tuple from bit `start` on, in the low bits of a dword whose other bits
    /// are unspecified.
    pub fn field(&mut self, tuple: Value, start: u32, count: u32) -> Value {
        let low = self.extract(tuple, start / 32);
        if start % 32 + count <= 32 {
            return self.lshr(low, start % 32);
        }
        let high = self.extract(tuple, start / 32 + 1);
        self.make(Op::Fshr, Ty::I32, (high, low, start % 32))
    }

    /// The dwords that hold, one after another, the low bits of each `(dword, bit count)`. The
    /// bits after the last field are unspecified.
    pub fn concatenate(&mut self, fields: &[(Value, u32)]) -> SmallVec<[Value; 8]> {
        let mut dwords = SmallVec::new();
        let mut pending = SmallVec::<[(Value, u32); 8]>::new();
        let mut filled = 0;
        for &(mut value, mut count) in fields {
            if filled + count >= 32 {
                pending.push((value, 32 - filled));
                dwords.push(self.join_fields(&pending));
                pending.clear();
                count -= 32 - filled;
                if count > 0 {
                    value = self.lshr(value, 32 - filled);
                }
                filled = 0;
            }
            if count > 0 {
                pending.push((value, count));
                filled += count;
            }
        }
        if !pending.is_empty() {
            dwords.push(self.join_fields(&pending));
        }
        dwords
    }

    fn join_fields(&mut self, fields: &[(Value, u32)]) -> Value {
        let [(mut joined, mut filled), ref rest @ ..] = *fields else { return self.undef(Ty::I32) };
        if let Some(whole) = self.common_source(fields) {
            return whole;
        }
        for (index, &(value, count)) in rest.iter().enumerate() {
            if filled == 16 {
                let high = self.join_fields(&rest[index..]);
                return self.make(Op::Pack, Ty::I32, (joined, high));
            }
            if self.op(value) != Op::Undef {
                let (low, high) = (self.and(joined, low_bits(filled)), self.shl(value, filled));
                joined = self.or(low, high);
            }
            filled += count;
        }
        joined
    }

    /// The value that the fields are, in order, the low bits of.
    fn common_source(&self, fields: &[(Value, u32)]) -> Option<Value> {
        let position = |value| self.as_op_with_constant(value, Op::Lshr).unwrap_or((value, 0));
        let (source, mut next) = position(fields[0].0);
        let adjacent = fields.iter().all(|&(value, count)| {
            next += u64::from(count);
            position(value) == (source, next - u64::from(count))
        });
        adjacent.then_some(fields[0].0)
    }
}
