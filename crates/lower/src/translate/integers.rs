//! Integer arithmetic and comparisons of any width.

use wavec_dag::{Flags, Machine, Op, Ty, Value};
use wavec_ir::{self as ir, BinaryOp, Inst, IntPredicate};
use wavec_target::{Modifiers, Opcode, op};

use super::{Element, Parts, Result, Translator, carries, wide};

impl Translator<'_> {
    pub(super) fn integer_binary(&mut self, inst: Inst, mut op: BinaryOp) -> Result<Parts> {
        let (data, operands) = (&self.function[inst], self.function.operands(inst));
        let bits = self.element(data.ty)?.bits();
        let mut flags = Flags::empty();
        // Promises about a narrow result say nothing of the dword that holds it.
        if bits == 32 || bits == 64 {
            flags.set(Flags::NUW, data.flags.contains(ir::Flags::NUW));
            flags.set(Flags::NSW, data.flags.contains(ir::Flags::NSW));
            // As a sum, a constant can join others and end up in an address's offset.
            let adds = data.flags.contains(ir::Flags::DISJOINT);
            if adds && (bits == 32 || operands[1].as_const().is_some()) {
                (op, flags) = (BinaryOp::Add, Flags::NUW | Flags::NSW);
            }
        } else if self.is_packed(data.ty) {
            let node = node_op(op);
            if matches!(node, Op::And | Op::Or | Op::Xor) {
                return self
                    .dwordwise(operands, |this, it| this.dag.make(node, Ty::I32, (it[0], it[1])));
            }
            if self.pairs_up(data.ty) && packed_instruction(node).is_some() {
                return self.dwordwise(operands, |this, it| this.on_halves(node, it[0], it[1]));
            }
        }
        self.elementwise(operands, |this, [a, b]| {
            let power =
                this.dag.as_constant(b).filter(|it| it.is_power_of_two() && it.ilog2() + 1 < bits);
            if let Some(power) =
                power.filter(|_| op == BinaryOp::SDiv && data.flags.contains(ir::Flags::EXACT))
            {
                let amount = this.dag.constant(this.dag.ty(b), power.ilog2().into());
                return this.integer_element(BinaryOp::AShr, bits, a, amount, Flags::empty());
            }
            let result = this.integer_element(op, bits, a, b, flags)?;
            // Whatever unit the long way takes, it must not draw the short way's result there.
            let is_long_way = matches!(op, BinaryOp::UDiv | BinaryOp::SDiv)
                && this.dag.cfg.block(this.dag.block).is_rare;
            if !is_long_way || bits != 64 || this.dag.is_divergent(result) {
                return Ok(result);
            }
            let halves: Parts = this
                .dag
                .dwords(result)
                .into_iter()
                .map(|it| this.dag.make(Op::Uniform, Ty::I32, it))
                .collect();
            Ok(this.dag.build(&halves))
        })
    }

    /// Whether one instruction can work on two elements of this type.
    pub(super) fn pairs_up(&self, ty: ir::Type) -> bool {
        let types = &self.module.types;
        types.bits(types.scalar(ty)) == 16 && types.bits(ty) > 16 && self.subtarget.has_packed_16()
    }

    /// `op` on both halves of two dwords, where `packed_instruction` has it. It is no generic node,
    /// because the folds of those assume that carries and shifts cross the middle.
    pub(super) fn on_halves(&mut self, op: Op, a: Value, b: Value) -> Value {
        let Some(opcode) = packed_instruction(op) else { return self.dag.undef(Ty::I32) };
        let clamp = matches!(op, Op::UAddSat | Op::USubSat | Op::SAddSat | Op::SSubSat);
        let modifiers = Modifiers { clamp, ..Modifiers::packed() };
        let operands = if matches!(op, Op::Shl | Op::Lshr | Op::Ashr) { (b, a) } else { (a, b) };
        self.dag.instruction(Machine { modifiers, ..opcode.into() }, Ty::I32, operands)
    }

    pub(super) fn integer_element(
        &mut self,
        op: BinaryOp,
        bits: u32,
        a: Value,
        b: Value,
        flags: Flags,
    ) -> Result<Value> {
        if op.is_float() {
            return self.refuse("a float constant expression");
        }
        Ok(self.arithmetic(node_op(op), bits, a, b, flags))
    }

    /// A binary operation on integers of `bits`, each extended as far as the operation needs.
    pub(super) fn arithmetic(
        &mut self,
        op: Op,
        bits: u32,
        a: Value,
        b: Value,
        flags: Flags,
    ) -> Value {
        if matches!(op, Op::And | Op::Or | Op::Xor) && bits == 1 {
            let mut orders = [(a, b), (b, a)].into_iter().filter(|_| op != Op::And);
            let carry = orders.find_map(|(a, b)| carries::either_overflow(self.dag, a, b));
            return carry.unwrap_or_else(|| self.dag.make(op, Ty::I1, (a, b)));
        }
        let signed = matches!(op, Op::Ashr | Op::SDiv | Op::SRem | Op::SMin | Op::SMax);
        let (mut a, mut b) = (self.as_number(a), self.as_number(b));
        let is_shift = matches!(op, Op::Shl | Op::Lshr | Op::Ashr);
        if !matches!(op, Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor) {
            if op != Op::Shl {
                a = self.extended(a, bits, signed);
            }
            b = self.extended(b, bits, signed && !is_shift);
        }
        if is_shift {
            b = self.dag.low(b);
        }
        let result = match self.dag.ty(a) {
            ty if ty.is_tuple() => wide::binary(self.dag, op, a, b),
            ty => self.dag.make_with(op, ty, (a, b), flags),
        };
        self.as_element(result, bits)
    }

    /// A number of `bits`, extended to fill its dwords.
    pub(super) fn extended(&mut self, number: Value, bits: u32, signed: bool) -> Value {
        match self.dag.ty(number) {
            ty if ty.is_tuple() => wide::resize(self.dag, number, bits, ty, signed),
            _ => self.dag.extend_in_reg(number, bits, signed),
        }
    }

    /// Truncates or extends an integer element.
    pub(super) fn resize(&mut self, value: Value, from: u32, to: u32, signed: bool) -> Value {
        let ty = Element::Int(to.max(2)).storage();
        let number = match (from, self.dag.ty(value)) {
            _ if from == to => return value,
            (1, _) => self.dag.select(Ty::I32, value, if signed { -1 } else { 1 }, 0),
            (_, own) if own.is_tuple() => {
                return {
                    let number = wide::resize(self.dag, value, from, ty, signed);
                    self.as_element(number, to)
                };
            }
            _ if from < to => self.dag.extend_in_reg(value, from, signed),
            _ => value,
        };
        let number = match (self.dag.ty(number), ty) {
            (own, _) if own == ty => number,
            (_, Ty::I32) => self.dag.low(number),
            (_, Ty::I64) => self.dag.widen(number, signed),
            (own, _) => wide::resize(self.dag, number, own.bits(), ty, signed),
        };
        self.as_element(number, to)
    }

    pub(super) fn integer_compare(
        &mut self,
        predicate: IntPredicate,
        operands: &[ir::Value],
    ) -> Result<Parts> {
        let bits = self.element_of(operands[0])?.bits();
        self.elementwise(operands, |this, [a, b]| Ok(this.compare_elements(predicate, bits, a, b)))
    }

    pub(super) fn compare_elements(
        &mut self,
        predicate: IntPredicate,
        bits: u32,
        a: Value,
        b: Value,
    ) -> Value {
        use IntPredicate::*;
        let op = match predicate {
            Eq => Op::Eq,
            Ne => Op::Ne,
            Ult | Ugt => Op::Ult,
            Ule | Uge => Op::Ule,
            Slt | Sgt => Op::Slt,
            Sle | Sge => Op::Sle,
        };
        let (a, b) = if matches!(predicate, Ugt | Uge | Sgt | Sge) { (b, a) } else { (a, b) };
        self.compare(op, bits, a, b)
    }

    pub(super) fn compare(&mut self, op: Op, bits: u32, a: Value, b: Value) -> Value {
        if bits == 1 && matches!(op, Op::Eq | Op::Ne) {
            let differ = self.dag.xor(a, b);
            return self.dag.xor(differ, u32::from(op == Op::Eq));
        }
        let [a, b] = [a, b].map(|element| {
            let number = self.as_number(element);
            self.extended(number, bits, matches!(op, Op::Slt | Op::Sle))
        });
        match self.dag.ty(a) {
            ty if ty.is_tuple() => wide::compare(self.dag, op, a, b),
            ty => self.dag.make(op, ty, (a, b)),
        }
    }
}

fn packed_instruction(operation: Op) -> Option<Opcode> {
    Some(match operation {
        Op::Add | Op::UAddSat => op::V_PK_ADD_U16,
        Op::Sub | Op::USubSat => op::V_PK_SUB_U16,
        Op::SAddSat => op::V_PK_ADD_I16,
        Op::SSubSat => op::V_PK_SUB_I16,
        Op::Mul => op::V_PK_MUL_LO_U16,
        Op::Shl => op::V_PK_LSHLREV_B16,
        Op::Lshr => op::V_PK_LSHRREV_B16,
        Op::Ashr => op::V_PK_ASHRREV_I16,
        Op::SMin => op::V_PK_MIN_I16,
        Op::SMax => op::V_PK_MAX_I16,
        Op::UMin => op::V_PK_MIN_U16,
        Op::UMax => op::V_PK_MAX_U16,
        _ => return None,
    })
}

fn node_op(op: BinaryOp) -> Op {
    match op {
        BinaryOp::Add => Op::Add,
        BinaryOp::Sub => Op::Sub,
        BinaryOp::Mul => Op::Mul,
        BinaryOp::UDiv => Op::UDiv,
        BinaryOp::SDiv => Op::SDiv,
        BinaryOp::URem => Op::URem,
        BinaryOp::SRem => Op::SRem,
        BinaryOp::Shl => Op::Shl,
        BinaryOp::LShr => Op::Lshr,
        BinaryOp::AShr => Op::Ashr,
        BinaryOp::And => Op::And,
        BinaryOp::Or => Op::Or,
        BinaryOp::Xor => Op::Xor,
        BinaryOp::FAdd | BinaryOp::FSub => Op::FAdd,
        BinaryOp::FMul => Op::FMul,
        BinaryOp::FDiv => Op::FDiv,
        BinaryOp::FRem => Op::FRem,
    }
}
